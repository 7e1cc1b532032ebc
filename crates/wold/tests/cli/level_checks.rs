//! What `wold check` says of a level's mistakes.

use crate::levels::{hillside, level, stony_level};
use crate::support::assert_says;

#[test]
fn each_mistake_gets_one_warning_at_its_line_and_a_sound_level_gets_none() {
    let sound = r#"
        object = [
            { id = "a", model = "assets/hut.glb", at = [0, 0] },
            { id = "b", model = "assets/post.glb", at = [0, 0], lift = -1.5 },
            { id = "c", at = [0, 9.5, 0], properties.Lever = { opens = { object_id = "a" } } },
        ]
        road = [{ id = "r", points = [[-90, 30], [90, 30]], width = 5, max_grade = 5 }]
        plant = [{ id = "p", vegetation = "crops", at = [0, 40] }]"#;
    let desk = stony_level(sound);
    desk.write("w/layers/.gitkeep", "");
    assert!(!desk.stderr("check w").contains("warning"));

    for (layer, cause) in [
        ("object = [{ id = \"x\", at = [170, 0] }]", "20.0 m outside the world"),
        (
            "object = [{ id = \"x\", model = \"assets/post.glb\", at = [9, 5, 9] }]",
            "beneath the ground, by 3.0 m",
        ),
        ("object = [{ id = \"x\", model = \"assets/hut.glb\", at = [0.001, 0] }]", "same place"),
        ("plant = [{ id = \"x\", vegetation = \"crops\", at = [0, 30] }]", "hides it"),
        (
            "path = [{ id = \"x\", points = [[-9, 30], [9, 30]], along = [{ vegetation = \"crops\", spacing = 2 }] }]",
            "hides all",
        ),
        (
            "road = [{ id = \"x\", points = [[0, 0, 90], [10, 20, 90]], width = 3 }]",
            "grade is 200%",
        ),
    ] {
        desk.write("w/layers/b.toml", format!("\n{layer}"));
        let said = desk.stderr("check w");
        assert_says(&said, &["b.toml:2", cause]);
        assert_eq!(said.matches("warning").count(), 1, "{said}");
    }
}

#[test]
fn a_grade_that_cannot_be_kept_a_stray_file_and_a_lost_import_are_warned_of() {
    let desk = level(
        hillside,
        "\nroad = [{ id = \"r\", points = [[0, -50], [0, 50]], width = 5, max_grade = 10 }]",
    );
    desk.write("w/layers/village.toml.txt", "");
    std::fs::remove_file(desk.path("a.r32")).unwrap();
    let said = desk.stderr("check w");
    assert_says(
        &said,
        &["a.toml:2", "too far apart in height", "village.toml.txt", "not read", "a.r32 has gone"],
    );
    assert_eq!(said.matches("warning").count(), 3, "{said}");
}

#[test]
fn a_reference_to_an_object_that_is_not_there_is_an_error() {
    let lever = "\nobject = [{ id = \"lever\", at = [0, 0], properties.Lever = { opens = [{ object_id = \"gate\" }] } }]";
    let desk = level(hillside, lever);
    desk.refuses("check w", &["a.toml:2", "refers to `gate`"]);
    desk.write("w/layers/b.toml", "object = [{ id = \"gate\", at = [5, 0] }]");
    desk.ok("check w");
}
