//! Baking objects: what is shared, in which order it loads, and what is baked again.

use std::collections::BTreeSet;

use serde_json::Value;
use wold_core::ObjectId;
use wold_format::ZoneFile;

use crate::support::{Desk, bytes, hills};

/// A flat world `w`, with two models of huts among its assets.
pub fn yard() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 1000 --spacing 2 --flat 10");
    for seed in 0..2 {
        desk.write(&format!("w/assets/hut{seed}.glb"), wold_sample::hut(seed));
    }
    desk
}

/// The resources that `deps` lists, after checking that each comes once and after its needs.
fn deps(desk: &Desk, zone: &str) -> Vec<Value> {
    let resources =
        desk.json(&format!("deps w {zone} --json"))["resources"].as_array().unwrap().clone();
    let mut seen = BTreeSet::new();
    for resource in &resources {
        for need in resource["needs"].as_array().unwrap() {
            assert!(seen.contains(need.as_str().unwrap()), "{resource}");
        }
        assert!(seen.insert(resource["id"].as_str().unwrap()));
    }
    assert!(resources.is_sorted_by_key(|resource| std::cmp::Reverse(resource["uses"].as_u64())));
    resources
}

/// How many objects use each of the resources of a kind.
fn uses(resources: &[Value], kind: &str) -> Vec<u64> {
    resources
        .iter()
        .filter(|resource| resource["kind"] == kind)
        .map(|resource| resource["uses"].as_u64().unwrap())
        .collect()
}

/// Bakes the world `w`, and reads the zone with a name.
pub fn zone(desk: &Desk, name: &str) -> ZoneFile {
    let world = desk.bake();
    let catalogue = world.catalogue().unwrap();
    world.read(catalogue.zones[catalogue.zone(name).unwrap()].file.0).unwrap()
}

mod sample_files {
    use super::*;
    use crate::support::sample_models;

    /// Where a KTX2 file has its Vulkan format.
    const KTX2_FORMAT_OFFSET: usize = 12;
    /// Where a KTX2 file has its number of mip levels.
    const KTX2_LEVELS_OFFSET: usize = 40;
    const VULKAN_BC7_SRGB: u8 = 146;

    #[test]
    #[ignore = "needs the sample files in WOLD_SAMPLES"]
    fn eleven_models_share_their_texture_file_and_three_share_an_embedded_one() {
        let desk = yard();
        let village = sample_models("kaykit_medieval", "gltf");
        let dungeon = sample_models("kaykit_dungeon", "glb");
        for (zone, models) in [("village", village), ("dungeon", dungeon)] {
            for model in &models {
                desk.place(model, &format!("--at 50,50 --zone {zone}"));
            }
            let resources = deps(&desk, zone);
            assert_eq!(uses(&resources, "texture"), [models.len() as u64]);
            assert_eq!(uses(&resources, "mesh").len(), models.len());
        }
        assert_eq!(uses(&deps(&desk, ""), "texture"), [11, 3]);
        assert_eq!(desk.files_of_kind("w/assets", "png").len(), 1);
        let textures = desk.files_of_kind("w/baked", "ktx2");
        assert_eq!(textures.len(), 2);
        for ktx2 in textures.values() {
            assert_eq!(ktx2[KTX2_FORMAT_OFFSET], VULKAN_BC7_SRGB);
            assert_eq!(ktx2[KTX2_LEVELS_OFFSET], 11);
        }
    }

    #[test]
    #[ignore = "needs the sample files in WOLD_SAMPLES"]
    fn every_other_sample_model_is_placed_and_baked() {
        let desk = yard();
        for (folder, extension) in [
            ("kenney", "glb"),
            ("khronos/Box With Spaces", "gltf"),
            ("khronos/SimpleSkin", "gltf"),
            ("khronos/MeshPrimitiveModes", "gltf"),
            ("khronos/AnimatedMorphCube", "glb"),
        ] {
            for model in sample_models(folder, extension) {
                desk.place(&model, "--at 9,9");
            }
        }
        assert_eq!(uses(&deps(&desk, "grid_0_0"), "mesh"), [1; 6]);
        assert!(desk.stderr("check w").contains("no errors"));
    }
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
    assert_eq!(uses(&resources, "shader"), vec![4]);
    assert_eq!(uses(&resources, "geometry"), vec![2, 1, 1]);
    assert_eq!(
        zone(&desk, "grid_0_0").objects.iter().map(|object| object.id).collect::<Vec<_>>(),
        ["c", "b", "a", "d"].map(ObjectId::new)
    );
    assert!(desk.stderr("check w").contains("should be one: assets/hut0.glb, assets/same.glb"));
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

    let (geometry, _) = desk.files_of_kind("w/baked", "wgeo").pop_first().unwrap();
    desk.write(&format!("w/baked/{}", geometry.display()), "spoilt");
    desk.refuses("check w/baked", &[&geometry.file_name().unwrap().to_string_lossy(), "corrupt"]);
    assert_eq!(baked_and_reused(), [0, 3]);
}

/// A glTF file of one textured triangle. `more` has its images, or whatever else it needs.
fn triangle_gltf(more: &str) -> String {
    let triangle = r#"
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "accessors": [{
            "bufferView": 0, "componentType": 5121, "count": 3, "type": "VEC3",
            "min": [0, 0, 0], "max": [1, 1, 0]
        }],
        "bufferViews": [{"buffer": 0, "byteLength": 9}],
        "buffers": [{"byteLength": 9, "uri": "data:;base64,AAAAAQAAAAEA"}],
        "materials": [{"emissiveTexture": {"index": 0}}],
        "textures": [{"source": 0}]"#;
    format!(r#"{{"asset": {{"version": "2.0"}}, {triangle}, {more}}}"#)
}

#[test]
fn each_error_names_object_file_and_cause_and_leaves_the_last_bake() {
    let desk = yard();
    desk.write("secret.glb", wold_sample::hut(3));
    let models = [
        ("bald", r#""images": [{"uri": "lost%20skin.png"}]"#),
        ("nosy", r#""images": [{"uri": "../../secret.glb"}]"#),
        ("odd", r#""images": [{"uri": "hut0.glb"}]"#),
        ("folded", r#""extensionsRequired": ["EXT_mesh_folding"]"#),
        // This image is only the start of a KTX2 file.
        ("basis", r#""images": [{"uri": "data:;base64,q0tUWCAyMLsNChoK"}]"#),
    ];
    for (name, more) in models {
        desk.write(&format!("w/assets/{name}.gltf"), triangle_gltf(more));
    }
    let layer = |what: &str, more: &str| {
        format!(
            "[[object]]\nid = 'sound'\nmodel = 'assets/hut0.glb'\nat = [5, 5]\n\
             [[object]]\nid = 'culprit'\nat = [9, 9]\n{what}\n{more}"
        )
    };
    desk.write("w/layers/a.toml", layer("", ""));
    desk.ok("bake w");
    let before = desk.files("w/baked");
    let cycle = "[[prefab]]\nname = 'egg'\nprefab = 'hen'\n\
                 [[prefab]]\nname = 'hen'\npart = [{ prefab = 'egg' }]";
    let mistakes: [(&str, &str, &[&str]); 11] = [
        ("model = 'assets/lost.glb'", "", &["assets/lost.glb", "does not exist"]),
        ("model = '../secret.glb'", "", &["../secret.glb", "outside"]),
        ("model = 'assets/bald.gltf'", "", &["bald.gltf", "lost skin.png", "missing"]),
        ("model = 'assets/nosy.gltf'", "", &["nosy.gltf", "outside"]),
        ("model = 'assets/odd.gltf'", "", &["hut0.glb", "texture cannot be read"]),
        ("model = 'assets/folded.gltf'", "", &["folded.gltf", "EXT_mesh_folding"]),
        ("model = 'assets/basis.gltf'", "", &["basis.gltf", "Basis Universal"]),
        ("prefab = 'egg'", cycle, &["cycle: egg -> hen -> egg"]),
        ("prefab = 'towr'", "[[prefab]]\nname = 'tower'", &["did you mean `tower`"]),
        ("properties.Bell = 'assets/lost.ogg'", "", &["lost.ogg", "does not exist"]),
        ("properties.Bell = 'assets/../../secret.glb'", "", &["outside"]),
    ];
    for (what, more, words) in mistakes {
        desk.write("w/layers/a.toml", layer(what, more));
        for line in ["bake w", "check w"] {
            desk.refuses(line, &[words, &["a.toml:5: object `culprit`"]].concat());
        }
        assert!(desk.files("w/baked") == before);
    }
    desk.write("w/layers/a.toml", layer("model = 'assets/lost.glb'", ""));
    assert!(
        desk.stderr("bake w --keep-going")
            .replace('\\', "/")
            .contains("warning: w/layers/a.toml:5")
    );
    desk.refuses("bake w", &["lost.glb"]);

    desk.write("w/layers/a.toml", layer("model = 'assets/hut1.glb'", ""));
    desk.append("w/world.toml", "\n[budgets]\ntextures = { hard = 0.03 }\n");
    for line in ["bake w", "check w"] {
        desk.refuses(
            line,
            &["a.toml:", "object `", "zone `grid_0_0`", "hard limit of 0.03 MiB", "assets/hut"],
        );
    }
}
