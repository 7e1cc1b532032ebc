//! A sync never pushes a world that is more broken than the remote's.

use crate::studio::Studio;
use crate::support::assert_says;

/// One triangle, whose vertices are in `hut.bin`.
const GLTF: &str = r#"{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
"nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
"bufferViews": [{"buffer": 0, "byteLength": 36}], "buffers": [{"uri": "hut.bin", "byteLength": 36}]}"#;

#[track_caller]
fn assert_refused(studio: &Studio, user: &str, words: &[&str]) {
    let before = studio.remote_tip("main");
    let log = studio.fails(user, "wold sync w", words);
    assert_eq!(studio.remote_tip("main"), before);
    assert!(!log.contains("wold-check"), "it names the scratch copy:\n{log}");
}

#[test]
fn a_syntax_error_is_not_pushed_whether_or_not_it_is_committed() {
    for file in ["layers/village.toml", "world.toml"] {
        let studio = Studio::local("");
        let good = studio.get("bob", file);
        studio.put("bob", file, &format!("{good}\n[[broken\n"));
        assert_refused(&studio, "bob", &[&format!("w/{file}:"), "nothing was committed"]);
        studio.commit("bob");
        assert_refused(&studio, "bob", &[&format!("w/{file}:"), "1 error"]);
        studio.put("bob", file, &format!("{good}\n# Corrected.\n"));
        assert_says(&studio.bob("wold sync w"), &["pushed"]);
    }
}

#[test]
fn a_model_whose_buffer_git_ignores_is_not_pushed() {
    let studio = Studio::local("");
    let corners = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];
    studio.write("bob/my game/w/assets/hut.bin", corners.map(f32::to_le_bytes).concat());
    studio.put("bob", "assets/hut.gltf", GLTF);
    studio.write("bob/.gitignore", "*.bin\n");
    studio.bob("wold place w w/assets/hut.gltf --at 9,9");
    studio.bob("wold check w");
    assert_refused(&studio, "bob", &["git ignores assets/hut.bin"]);

    studio.bob("git add --force w/assets/hut.bin");
    studio.sync(&["bob", "ann"]);
    studio.ann("wold check w");
}

#[test]
fn a_stamp_whose_material_a_teammate_renamed_is_not_pushed() {
    let studio = Studio::local("");
    studio.put(
        "ann",
        "world.toml",
        &studio.get("ann", "world.toml").replace("name = \"gravel\"", "name = \"grit\""),
    );
    studio.sync(&["ann"]);
    studio.bob("wold stamp w --at 9,9 --radius 3 --material gravel");
    assert_refused(&studio, "bob", &["w/layers/stamps.toml:", "gravel"]);

    studio.put(
        "bob",
        "layers/stamps.toml",
        &studio.get("bob", "layers/stamps.toml").replace("gravel", "grit"),
    );
    studio.sync(&["bob", "ann"]);
    studio.ann("wold check w");
}

#[test]
fn an_error_that_the_remote_has_blocks_nobody_but_another_one_does() {
    let studio = Studio::local("");
    // This error suggests another id each time.
    studio.put("ann", "layers/old.toml", "[[object]]\nat = [1, 1]\n");
    studio.commit("ann");
    studio.ann("git push -q");
    studio.add_object("bob", "village", "barn");
    assert_says(&studio.bob("wold sync w"), &["pushed"]);

    studio.put("bob", "layers/old.toml", &studio.get("bob", "layers/old.toml").repeat(2));
    assert_refused(&studio, "bob", &["old.toml", "1 error"]);
}

#[test]
fn a_new_branch_is_checked_too() {
    let studio = Studio::local("");
    studio.bob("git switch -qc trial");
    studio.add_object("bob", "copy", "mill");
    studio.fails("bob", "wold sync w", &["has this id"]);
    studio.fails(".", "git -C remote rev-parse --verify trial", &[]);
}
