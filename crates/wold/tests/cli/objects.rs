//! Baking objects: what is shared, in which order it loads, and what is baked again.

use std::collections::BTreeSet;

use serde_json::Value;
use wold_baked::BakedWorld;
use wold_core::ObjectId;
use wold_format::ZoneFile;

use crate::support::{Desk, bytes, hills, sample_models};

pub fn yard() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1000 --spacing 2 --flat 10");
    (0..2).for_each(|seed| desk.write(&format!("w/assets/hut{seed}.glb"), wold_sample::hut(seed)));
    desk
}

/// The resources that `deps` lists, after checking that each comes once and after its needs.
fn deps(desk: &Desk, zone: &str) -> Vec<Value> {
    let resources =
        desk.json(&format!("deps w {zone} --json"))["resources"].as_array().unwrap().clone();
    let mut seen = BTreeSet::new();
    for resource in &resources {
        assert!(
            resource["needs"]
                .as_array()
                .unwrap()
                .iter()
                .all(|need| seen.contains(need.as_str().unwrap())),
            "{resource}"
        );
        assert!(seen.insert(resource["id"].as_str().unwrap()));
    }
    assert!(resources.is_sorted_by_key(|resource| std::cmp::Reverse(resource["uses"].as_u64())));
    resources
}

fn uses(resources: &[Value], kind: &str) -> Vec<u64> {
    resources
        .iter()
        .filter(|resource| resource["kind"] == kind)
        .map(|resource| resource["uses"].as_u64().unwrap())
        .collect()
}

pub fn zone(desk: &Desk, name: &str) -> ZoneFile {
    desk.ok("bake w");
    let world = BakedWorld::open(desk.path("w/baked")).unwrap();
    let catalogue = world.catalogue().unwrap();
    world.read(catalogue.zones[catalogue.zone(name).unwrap()].file.0).unwrap()
}

#[test]
fn eleven_models_share_their_texture_file_and_three_share_an_embedded_one() {
    let Some(medieval) = sample_models("kaykit_medieval", "gltf") else { return };
    let desk = yard();
    for (zone, models) in
        [("village", medieval), ("dungeon", sample_models("kaykit_dungeon", "glb").unwrap())]
    {
        models.iter().for_each(|model| _ = desk.place(model, &format!("--at 50,50 --zone {zone}")));
        let resources = deps(&desk, zone);
        assert_eq!(
            (uses(&resources, "texture"), uses(&resources, "mesh").len()),
            (vec![models.len() as u64], models.len())
        );
    }
    assert_eq!(uses(&deps(&desk, ""), "texture"), [11, 3]);
    let is = |extension: &'static str| {
        move |file: &&std::path::PathBuf| file.extension().is_some_and(|own| own == extension)
    };
    assert_eq!(desk.files("w/assets").keys().filter(is("png")).count(), 1);
    let baked = desk.files("w/baked");
    let textures: Vec<&Vec<u8>> =
        baked.keys().filter(is("ktx2")).map(|file| &baked[file]).collect();
    // KTX2 has its Vulkan format at byte 12, where 146 is BC7 in sRGB, and its level count at 40.
    assert_eq!(
        textures.iter().map(|ktx2| (ktx2[12], ktx2[40])).collect::<Vec<_>>(),
        [(146, 11); 2]
    );
}

#[test]
fn every_other_sample_model_is_placed_and_baked() {
    let Some(mut models) = sample_models("kenney", "glb") else { return };
    for (folder, extension) in [
        ("Box With Spaces", "gltf"),
        ("SimpleSkin", "gltf"),
        ("MeshPrimitiveModes", "gltf"),
        ("AnimatedMorphCube", "glb"),
    ] {
        models.extend(sample_models(&format!("khronos/{folder}"), extension).unwrap());
    }
    let desk = yard();
    models.iter().for_each(|model| _ = desk.place(model, "--at 9,9"));
    assert_eq!(uses(&deps(&desk, "grid_0_0"), "mesh"), [1; 6]);
    assert!(desk.ok("check w").1.contains("no faults"));
}

#[test]
fn the_most_used_come_first_and_then_the_most_visible_and_named_files_are_needed_too() {
    let desk = yard();
    desk.write("w/assets/same.glb", wold_sample::hut(0));
    desk.write("w/assets/hut2.glb", wold_sample::hut(2));
    desk.write("w/assets/bell.ogg", "ding");
    desk.write(
        "w/layers/a.toml",
        r#"object = [
            { id = "a", model = "assets/hut1.glb", at = [1, 1] },
            { id = "b", model = "assets/hut2.glb", at = [1, 1], scale = 3 },
            { id = "c", model = "assets/hut0.glb", at = [1, 1], importance = 9 },
            { id = "d", model = "assets/same.glb", at = [1, 1], scale = 0.5, properties.Bell.sounds = ["assets/bell.ogg"] },
        ]"#,
    );
    let resources = deps(&desk, "");
    let names = resources
        .iter()
        .filter(|resource| resource["kind"] == "mesh" || resource["kind"] == "asset")
        .map(|resource| &resource["name"]);
    assert_eq!(
        names.collect::<Vec<_>>(),
        ["assets/hut0.glb", "assets/hut2.glb", "assets/hut1.glb", "assets/bell.ogg"]
    );
    assert_eq!(
        (uses(&resources, "shader"), uses(&resources, "geometry")),
        (vec![4], vec![2, 1, 1])
    );
    assert_eq!(
        zone(&desk, "grid_0_0").objects.iter().map(|object| object.id).collect::<Vec<_>>(),
        ["c", "b", "a", "d"].map(ObjectId::new)
    );
    assert!(desk.ok("check w").1.contains("should be one: assets/hut0.glb, assets/same.glb"));
    desk.refuses("deps w gird_0_0", &["did you mean `grid_0_0`"]);
}

#[test]
fn only_the_zones_that_an_edit_touches_are_baked_again_and_to_the_bytes_of_a_fresh_bake() {
    let desk = yard();
    let layer = |x: u32| {
        let object = |id: &str, model: u32, at: &str| {
            format!("[[object]]\nid = '{id}'\nmodel = 'assets/hut{model}.glb'\nat = [{at}]\n")
        };
        [
            object("a", 0, &format!("{x}, 20")),
            object("b", 1, "900, 900"),
            object("c", 0, "900, 50, 600"),
        ]
        .concat()
    };
    let baked_and_reused = || {
        let report = desk.json("bake w --json");
        desk.ok("bake w --force --jobs 1 -o fresh");
        assert!(desk.files("w/baked") == desk.files("fresh"));
        ["zones_baked", "zones_reused"].map(|key| report[key].as_u64().unwrap())
    };
    desk.write("w/layers/a.toml", layer(20));
    assert_eq!([baked_and_reused(), baked_and_reused()], [[3, 0], [0, 3]]);
    desk.write("w/layers/a.toml", layer(21));
    assert_eq!(baked_and_reused(), [1, 2]);
    desk.write("w/assets/hut0.glb", wold_sample::hut(5));
    assert_eq!(baked_and_reused(), [2, 1]);

    desk.write("a.r32", bytes(&hills(200, 200), f32::to_le_bytes));
    desk.ok("import w --bare a.r32 --spacing 2 --origin 580,580");
    assert_eq!(baked_and_reused(), [1, 2]);
    let heights =
        ["grid_3_3", "grid_3_2"].map(|name| zone(&desk, name).objects[0].placement.position.y);
    assert_eq!(heights, [f64::from(hills(200, 200)[[160, 160]]), 50.0]);
    assert_eq!(desk.json("info w --json")["objects"], 3);

    let geometry = desk
        .files("w/baked")
        .into_keys()
        .find(|file| file.extension().is_some_and(|own| own == "wgeo"))
        .unwrap();
    desk.write(&format!("w/baked/{}", geometry.display()), "spoilt");
    desk.refuses("check w/baked", &[&geometry.file_name().unwrap().to_string_lossy(), "corrupt"]);
    assert_eq!(baked_and_reused(), [0, 3]);
}

#[test]
fn each_fault_names_object_file_and_cause_and_leaves_the_last_bake() {
    let desk = yard();
    desk.write("secret.glb", wold_sample::hut(3));
    let gltf = |more: &str| {
        let triangle = r#""scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
            "accessors": [{"bufferView": 0, "componentType": 5121, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0]}],
            "bufferViews": [{"buffer": 0, "byteLength": 9}], "buffers": [{"byteLength": 9, "uri": "data:;base64,AAAAAQAAAAEA"}],
            "materials": [{"emissiveTexture": {"index": 0}}], "textures": [{"source": 0}]"#;
        format!(r#"{{"asset": {{"version": "2.0"}}, {triangle}, {more}}}"#)
    };
    let models = [
        ("bald", r#""images": [{"uri": "lost%20skin.png"}]"#),
        ("nosy", r#""images": [{"uri": "../../secret.glb"}]"#),
        ("odd", r#""images": [{"uri": "hut0.glb"}]"#),
        ("draco", r#""extensionsRequired": ["KHR_draco_mesh_compression"]"#),
        ("basis", r#""extensionsRequired": ["KHR_texture_basisu"]"#),
    ];
    models.iter().for_each(|(name, more)| desk.write(&format!("w/assets/{name}.gltf"), gltf(more)));
    let layer = |what: &str, more: &str| {
        format!(
            "[[object]]\nid = 'sound'\nmodel = 'assets/hut0.glb'\nat = [5, 5]\n[[object]]\nid = 'culprit'\nat = [9, 9]\n{what}\n{more}"
        )
    };
    desk.write("w/layers/a.toml", layer("", ""));
    desk.ok("bake w");
    let (before, cycle) = (
        desk.files("w/baked"),
        "[[prefab]]\nname = 'egg'\nprefab = 'hen'\n[[prefab]]\nname = 'hen'\npart = [{ prefab = 'egg' }]",
    );
    let faults: [(&str, &str, &[&str]); 11] = [
        ("model = 'assets/lost.glb'", "", &["assets/lost.glb", "does not exist"]),
        ("model = '../secret.glb'", "", &["../secret.glb", "outside"]),
        ("model = 'assets/bald.gltf'", "", &["bald.gltf", "lost skin.png", "missing"]),
        ("model = 'assets/nosy.gltf'", "", &["nosy.gltf", "outside"]),
        ("model = 'assets/odd.gltf'", "", &["hut0.glb", "texture cannot be read"]),
        ("model = 'assets/draco.gltf'", "", &["draco.gltf", "Draco"]),
        ("model = 'assets/basis.gltf'", "", &["basis.gltf", "KHR_texture_basisu"]),
        ("prefab = 'egg'", cycle, &["cycle: egg -> hen -> egg"]),
        ("prefab = 'towr'", "[[prefab]]\nname = 'tower'", &["did you mean `tower`"]),
        ("properties.Bell = 'assets/lost.ogg'", "", &["lost.ogg", "does not exist"]),
        ("properties.Bell = 'assets/../../secret.glb'", "", &["outside"]),
    ];
    for (what, more, words) in faults {
        desk.write("w/layers/a.toml", layer(what, more));
        ["bake w", "check w"].iter().for_each(|line| {
            desk.refuses(line, &[words, &["a.toml:5: object `culprit`"]].concat())
        });
        assert!(desk.files("w/baked") == before);
    }
    desk.write("w/layers/a.toml", layer(faults[0].0, ""));
    assert!(desk.ok("bake w --keep-going").1.contains("warning: w/layers/a.toml:5"));
    desk.refuses("bake w", &["lost.glb"]);

    desk.write("w/layers/a.toml", layer("model = 'assets/hut1.glb'", ""));
    desk.write(
        "w/world.toml",
        desk.text("w/world.toml") + "\n[budgets]\ntextures = { hard = 0.03 }\n",
    );
    ["bake w", "check w"].iter().for_each(|line| {
        desk.refuses(
            line,
            &["a.toml:", "object `", "zone `grid_0_0`", "hard limit of 0.03 MiB", "assets/hut"],
        )
    });
}
