//! Git LFS: what goes into it, and that it reaches the remote.

use crate::studio::Studio;
use crate::support::assert_says;

const POINTER: &str = "version https://git-lfs";

#[test]
fn a_replaced_pre_push_hook_stays_and_a_sync_uploads_all_the_same() {
    let studio = Studio::local("");
    studio.write_script("ann/.git/hooks/pre-push", "echo linted > ../linted");
    let hook = studio.read("ann/.git/hooks/pre-push");
    assert_says(&studio.ann("wold git-setup w --lfs"), &["pre-push does not upload"]);
    studio.ann("wold sculpt w raise --at 30,30 --radius 5");
    assert_says(&studio.ann("wold sync w"), &["pushed"]);
    assert_eq!(studio.read("ann/.git/hooks/pre-push"), hook);
    assert!(studio.path("linted").exists());

    // Bob was set up before the world moved into LFS.
    studio.sync(&["bob"]);
    studio.fails("bob", "wold sync w", &["not set up for Git LFS"]);
    studio.bob("wold git-setup w");
    assert!(studio.ground("bob") == studio.ground("ann"));
}

#[test]
fn a_failed_upload_pushes_nothing() {
    let studio = Studio::local("--lfs");
    studio.write_script("ann/.git/hooks/pre-push", "exit 0");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    studio.ann("wold sculpt w raise --at 30,30 --radius 5");
    studio.ann(&format!("git config lfs.url http://{closed}/"));
    studio.ann("git config lfs.transfer.maxretries 1");
    let before = studio.remote_tip("main");
    studio.fails("ann", "wold sync w", &["not shared"]);
    assert_eq!(studio.remote_tip("main"), before);
}

#[test]
fn models_textures_and_films_go_into_lfs() {
    let studio = Studio::local("");
    let old = ["assets/hut.glb", "assets/hut/Wall.PNG"];
    let new = ["assets/inn.gltf", "assets/inn.bin", "assets/bark.jpg", "assets/films/a b.mp4"];
    for path in old {
        studio.put("ann", path, path);
    }
    studio.commit("ann");
    assert_says(&studio.ann("wold git-setup w --lfs"), &["2 files are staged"]);
    for path in new {
        studio.put("ann", path, path);
    }
    studio.sync(&["ann", "bob"]);
    studio.bob("wold git-setup w");
    for path in old.into_iter().chain(new) {
        assert_says(&studio.bob(&format!("git cat-file blob 'HEAD:./w/{path}'")), &[POINTER]);
        assert_eq!(studio.get("bob", path), path);
    }
    assert!(!studio.bob("git cat-file blob HEAD:./w/world.toml").contains(POINTER));
    assert_eq!(studio.bob("git status --porcelain"), "");
}

#[test]
fn a_model_in_lfs_that_both_changed_is_a_choice_between_whole_files() {
    let studio = Studio::local("--lfs");
    for user in ["ann", "bob"] {
        studio.put(user, "assets/hut.glb", &format!("glTF\0{user}"));
    }
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["all of assets/hut.glb"]);
    studio.bob("wold resolve w --theirs");
    studio.sync(&["bob"]);
    assert_eq!(studio.get("bob", "assets/hut.glb"), "glTF\0ann");
}
