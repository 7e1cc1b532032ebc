//! Layer files: reading them as people write them, `place` and `remove`.

use std::path::Path;

use wold_baked::glam::{DVec3, Vec3};
use wold_core::ObjectId;

use crate::objects::{yard, zone};

const HUT: &str = "[[object]]\nid = 'hut'\nmodel = 'assets/hut0.glb'\nat = [5, 5]\n";

#[test]
fn place_and_remove_leave_all_other_text_as_it_was() {
    let desk = yard();
    let before = format!(
        "# The farm\n{HUT}[object.properties]\nDoor = {{}} # creaks\n\n\
         [[zone]]\nname = 'farm'\n# The end\n"
    );
    let before = before.replace('\n', "\r\n");
    desk.write("w/layers/farm.toml", &before);
    desk.write("hut0.glb", wold_sample::hut(7));
    let id = desk.place(Path::new("hut0.glb"), "--at -20,35,7.5 --yaw 90 --layer farm --zone farm");
    let added = format!(
        "\n[[object]]\nid = \"{id}\"\nmodel = \"assets/hut0_1/hut0.glb\"\n\
         at = [-20.0, 35.0, 7.5]\nyaw = 90.0\nzone = \"farm\"\n"
    );
    assert_eq!(desk.text("w/layers/farm.toml"), before.clone() + &added.replace('\n', "\r\n"));
    assert!(desk.read("w/assets/hut0.glb") == wold_sample::hut(0));
    let placement = zone(&desk, "farm").objects[0].placement;
    assert!(placement.position == DVec3::new(-20.0, 35.0, 7.5));
    assert!((placement.rotation * Vec3::Z).abs_diff_eq(Vec3::X, 1e-6));

    desk.ok(&format!("remove w {id}"));
    assert_eq!(desk.text("w/layers/farm.toml").trim_end(), before.trim_end());
    desk.refuses(&format!("remove w {id}"), &[&id]);
    desk.ok("remove w hut");
    assert!(desk.text("w/layers/farm.toml").starts_with("# The farm"));
    assert!(desk.json("info w --json")["objects"] == 0);
}

#[test]
fn a_model_is_copied_once_a_split_layer_stays_split_and_a_refusal_writes_nothing() {
    let desk = yard();
    desk.write("mill.glb", wold_sample::hut(7));
    desk.write(
        "w/layers/croft/prefabs.toml",
        "[[prefab]]\nname = 'home'\nmodel = 'assets/hut1.glb'",
    );
    let ids = ["mill.glb", "mill.glb", "w/assets/mill.glb", "assets/mill.glb", "home"]
        .map(|model| desk.place(Path::new(model), "--at 1,2 --layer croft --zone new"));
    for id in ids {
        assert_eq!(id.len(), 16);
        assert_eq!(desk.text("w/layers/croft/0_0.toml").matches(&id).count(), 1);
    }
    assert_eq!(desk.files("w/assets").len(), 3);
    assert_eq!(zone(&desk, "new").blueprints.len(), 2);

    desk.write("bad.glb", &wold_sample::hut(8)[..900]);
    let sources = || ["w/assets", "w/layers"].map(|folder| desk.files(folder));
    let before = sources();
    desk.refuses("place w bad.glb --at 1,1", &["bad.glb", "cut off"]);
    desk.refuses("place w lost.glb --at 1,1", &["lost.glb"]);
    desk.refuses("place w mill.glb --at 1001,1", &["outside the world"]);
    desk.refuses("place w mill.glb --at 1,1 --layer ../up", &["`../up` is not a name"]);
    desk.refuses("place w mill.glb --at 1,1 --scale 1e9", &["`scale`"]);
    assert!(sources() == before);
}

#[test]
fn an_object_is_in_the_zone_that_it_names_or_the_first_that_holds_it_or_the_grid() {
    let desk = yard();
    desk.write(
        "w/layers/a.toml",
        r#"zone = [
            { name = "field", box = [100, 100, 0, 0] },
            { name = "cote\u0301", polygon = [[0, 0], [50, 0], [0, 50]], priority = 1 },
        ]
        object = [
            { id = "cote\u0301", at = [10, 10] },
            { id = "field", at = [40, 40], lift = 2 },
            { id = "field too", at = [10, 10], zone = "field" },
            { id = "grid_-1_1", at = [-1, 256] },
        ]"#,
    );
    for (name, count) in [("cote\u{301}", 1), ("field", 2), ("grid_-1_1", 1)] {
        let objects = zone(&desk, name).objects;
        let object = objects.iter().find(|object| object.id == ObjectId::new(name)).unwrap();
        assert_eq!(objects.len(), count);
        assert_eq!(object.placement.position.y, if name == "field" { 12.0 } else { 10.0 });
    }
}

#[test]
fn a_layer_reads_the_same_however_it_was_saved() {
    let desk = yard();
    desk.write("w/layers/a.toml", HUT);
    let clean = zone(&desk, "grid_0_0");
    let utf16: Vec<u8> =
        format!("\u{feff}{HUT}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{feff}{}", HUT.replace('\n', " \r\n")),
        HUT.replace(" = ", "\t=").replace("assets/", ".\\assets\\"),
        HUT.replace("5, 5", "5.0,5e0,"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        desk.write("w/layers/a.toml", bytes);
        assert_eq!(zone(&desk, "grid_0_0"), clean);
    }
}

#[test]
fn a_mistake_in_a_layer_gets_its_line() {
    let desk = yard();
    let mistakes: [(&str, &[&str]); 10] = [
        ("yow = 3", &["a.toml:5", "did you mean `yaw`"]),
        ("scale = 0", &["a.toml:5", "`scale`"]),
        ("yaw = nan", &["a.toml:5", "angle"]),
        ("prefab = 'b'", &["a.toml:5", "not both"]),
        ("zone = 'nowhere'", &["a.toml:1", "no zone `nowhere`"]),
        (HUT, &["a.toml:5", "object `hut`", "has this id"]),
        ("[[object]]\nat = [1, 1]", &["a.toml:5", "id = "]),
        ("[[zone]]\nname = 'a'\npolygon = [[0, 0], [1, 1]]", &["a.toml:7", "corners"]),
        ("[[zone]]\nname = 'a'\n[[zone]]\nname = 'a'", &["a.toml:8", "already"]),
        ("<<<<<<< ours", &["a.toml:5", "conflict"]),
    ];
    for (mistake, words) in mistakes {
        desk.write("w/layers/a.toml", format!("{HUT}{mistake}"));
        desk.refuses("bake w", words);
    }
    for file in ["a", "b"] {
        desk.write(&format!("w/layers/{file}.toml"), HUT);
        assert_eq!(desk.run("bake w").status.success(), file == "a");
    }
    desk.refuses("bake w", &["b.toml:1", "layers/a.toml has this id"]);
    desk.write("w/layers/a.toml", "format = 2\nnovelty = true");
    desk.refuses("bake w", &["a.toml:1", "update Wold"]);
}
