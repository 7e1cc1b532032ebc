//! Two people import at once.

use crate::studio::Studio;
use crate::support::assert_says;

/// Writes a level square of 100 samples beside the clones, and gives the flags that import it.
fn plateau(studio: &Studio, metres: u32) -> String {
    studio.write(&format!("{metres}.r32"), (metres as f32).to_le_bytes().repeat(100 * 100));
    format!("../../{metres}.r32 --size 100x100 --spacing 1")
}

/// Ann and bob share a world that is imported from one plateau, 10 m high.
fn imported_world() -> Studio {
    let studio = Studio::local("");
    std::fs::remove_dir_all(studio.world("ann")).unwrap();
    studio.ann(&format!("wold import w --bare {}", plateau(&studio, 10)));
    studio.ann("wold git-setup w");
    studio.sync(&["ann", "bob"]);
    studio
}

/// Ann imports a plateau of 20 m and bob one of 30 m. Both are there after a sync and a reimport.
fn both_stay(studio: &Studio, origins: [[i32; 2]; 2]) {
    for ((user, metres), [x, z]) in [("ann", 20), ("bob", 30)].into_iter().zip(origins) {
        studio.ok_in(user, &format!("wold import w {} --origin {x},{z}", plateau(studio, metres)));
    }
    studio.sync(&["ann", "bob", "ann"]);
    for line in ["wold check w", "wold reimport w"] {
        studio.ann(line);
        let ground = studio.ground("ann");
        assert_eq!(origins.map(|[x, z]| ground[[x + 50, z + 50]]), [20.0, 30.0], "{line}");
    }
}

#[test]
fn imports_of_different_regions_both_stay() {
    both_stay(&Studio::local(""), [[10, 10], [130, 400]]);
}

#[test]
fn both_imports_stay_where_git_merges_the_record_without_the_driver() {
    let studio = Studio::local("");
    let attributes = studio.get("ann", ".gitattributes");
    studio.put("ann", ".gitattributes", &attributes.replace("/imports.toml", "/other.toml"));
    studio.sync(&["ann", "bob"]);
    both_stay(&studio, [[10, 10], [130, 10]]);
}

#[test]
fn both_imports_stay_where_each_extends_the_world_another_way() {
    for origins in [[[100, 0], [0, 100]], [[300, 0], [0, 300]], [[-200, 0], [0, 200]]] {
        let studio = imported_world();
        both_stay(&studio, origins);
        assert_eq!(studio.ground("ann")[[50, 50]], 10.0);
    }
}

#[test]
fn a_choice_of_ground_keeps_both_imports_for_the_next_reimport() {
    let studio = imported_world();
    // Bob's import fills the gap in which ann's lies.
    studio.ann(&format!("wold import w {} --origin 100,0", plateau(&studio, 20)));
    studio.bob(&format!("wold import w {} --origin 300,0", plateau(&studio, 30)));
    studio.sync(&["ann"]);
    let log = studio.fails("bob", "wold sync w", &["imported ground"]);
    assert!(!log.contains("imports.toml") && !log.contains("world.toml"), "{log}");
    studio.bob("wold resolve w --mine");
    studio.sync(&["bob"]);
    studio.bob("wold reimport w");
    let ground = studio.ground("bob");
    assert_eq!([50, 150, 350].map(|x| ground[[x, 50]]), [10.0, 20.0, 30.0]);
}

#[test]
fn maps_of_different_regions_both_stay_and_those_of_one_region_conflict() {
    let studio = Studio::local("");
    let import = |user: &str, file: &str, region: &str| {
        image::GrayImage::from_pixel(4, 4, [255].into()).save(studio.path(file)).unwrap();
        studio.ok_in(user, &format!("wold import-map w ../../{file} --as snow --region {region}"));
    };
    import("ann", "a.png", "0,0,50,50");
    import("bob", "b.png", "100,100,150,150");
    studio.sync(&["ann", "bob", "ann"]);
    assert_says(&studio.get("ann", "imports.toml"), &["a.png", "b.png"]);

    import("ann", "c.png", "0,0,50,50");
    import("bob", "d.png", "0,0,50,50");
    studio.sync(&["ann"]);
    studio.fails("bob", "wold sync w", &["map `snow over 0,0,50,50`"]);
    studio.bob("wold resolve w --mine");
    assert_says(&studio.get("bob", "imports.toml"), &["d.png", "b.png"]);
}
