//! Other people's models, as `place`, `check` and `export` take them.

use std::path::Path;

use wold_baked::glam::Vec3;
use wold_mesh::tools::{EncodedImage, GltfFile, Scene, write_glb};
use wold_mesh::{Bitmap, Geometry, Material, MeshPrimitive, Node, Solid, TextureMap, TextureSlot};

use crate::support::{Desk, assert_says, samples_folder};

/// A tetrahedron with edges of `side` metres along the axes, at a node with each of `names`.
fn corner_pieces(names: &[(&str, f32)]) -> Scene {
    let geometry = Geometry {
        positions: vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        normals: vec![[0.0, 1.0, 0.0]; 4],
        uvs: [vec![[0.0; 2]; 4], Vec::new()],
        indices: vec![0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
        ..Geometry::default()
    };
    let materials = vec![("paint".into(), Material::default())];
    let mut scene = Scene { geometries: vec![geometry], materials, ..Scene::default() };
    for &(name, side) in names {
        let mut node = Node::new(name.into());
        node.parts.push(MeshPrimitive { geometry: 0, material: 0 });
        node.transform.0 = Vec3::splat(side);
        scene.model.nodes.push(node);
    }
    scene
}

/// A model whose texture is the file at `uri`.
fn textured(uri: &str) -> Vec<u8> {
    let mut scene = corner_pieces(&[("sign", 1.0)]);
    scene.images.push(EncodedImage { uri: Some(uri.into()), ..EncodedImage::default() });
    scene.materials[0].1.maps.push(TextureMap::new(TextureSlot::BaseColor, 0));
    write_glb(&scene)
}

fn flat_world() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --flat 0 --size 64");
    desk
}

/// The highest point of all but the ground, in an export of the world `w`.
fn exported_top(desk: &Desk) -> f32 {
    desk.ok("export w -o scene.glb --region 0,0,64,64");
    let scene = GltfFile::open_standalone(&desk.path("scene.glb")).unwrap().read().unwrap();
    let mut top = 0.0_f32;
    for (transform, part) in scene.primitives_at_rest(0) {
        for &position in &scene.geometries[part.geometry].positions {
            top = top.max(transform.transform_point3(position.into()).y);
        }
    }
    top
}

#[test]
fn a_pack_brings_its_shared_textures_and_nothing_else() {
    let desk = flat_world();
    desk.write("pack/models/sign.glb", textured("../textures/green.png"));
    desk.write("pack/textures/green.png", Bitmap::new([4, 4]).to_png());
    desk.write("pack/textures/unused.png", Bitmap::new([4, 4]).to_png());
    desk.ok("place w pack/models/sign.glb --at 9,9");
    let copied = Vec::from_iter(desk.files("w/assets").into_keys());
    assert_eq!(copied, ["models/sign.glb", "textures/green.png"].map(Path::new));
    desk.ok("bake w");

    desk.write("pack/notes.txt", "not for the world");
    desk.write("pack/models/nosy.glb", textured("../notes.txt"));
    desk.refuses("place w pack/models/nosy.glb --at 9,9", &["nosy.glb", "notes.txt", "outside"]);
    assert_eq!(desk.files("w/assets").len(), 2);
}

#[test]
fn place_and_check_both_name_what_is_not_shown() {
    let desk = flat_world();
    desk.write("sofa.gltf", r#"{ "asset": { "version": "2.0" }, "nodes": [{}], "extensionsUsed": ["KHR_materials_sheen"] }"#);
    let words = ["warning: ", "sofa.gltf", "KHR_materials_sheen"];
    assert_says(&desk.stderr("place w sofa.gltf --at 9,9"), &words);
    assert_says(&desk.stderr("check w"), &words);
}

#[test]
fn an_export_has_only_the_finest_authored_level() {
    let desk = flat_world();
    let pieces = corner_pieces(&[("Rock_LOD0", 1.0), ("Rock_LOD1", 2.0), ("UCX_Rock_00", 3.0)]);
    desk.write("rock.vrm", write_glb(&pieces));
    desk.ok("place w rock.vrm --at 9,9");
    assert_eq!(exported_top(&desk), 1.0);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn skinned_sample_files_keep_their_size_in_an_export() {
    let desk = flat_world();
    let file = samples_folder().join("models/khronos/SimpleSkin/SimpleSkin.gltf");
    let mut json: serde_json::Value =
        serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    // glTF ignores the transform of a skinned mesh's own node, and heeds those of its joints.
    json["nodes"][0]["scale"] = serde_json::json!([0.01, 0.01, 0.01]);
    json["nodes"][1]["scale"] = serde_json::json!([3, 3, 3]);
    desk.write("skinned.gltf", json.to_string());
    desk.ok("place w skinned.gltf --at 9,9");
    assert!((exported_top(&desk) - 6.0).abs() < 0.01);
}

#[test]
fn a_plant_takes_its_authored_collider_and_does_not_draw_it() {
    let desk = flat_world();
    desk.write("w/assets/bush.glb", write_glb(&corner_pieces(&[("bush", 1.0), ("UCX_bush", 2.0)])));
    desk.append(
        "w/world.toml",
        "\n[[vegetation]]\nname = 'bushes'\nmodel = 'assets/bush.glb'\ndensity = 1\nscale = [1, 1]\n",
    );
    let layers = desk.bake().vegetation_layers().unwrap().to_vec();
    let bounds = &layers[0].summary.variant_bounds[0];
    assert_eq!(bounds.heights[1], 1.0);
    assert!(
        matches!(&bounds.solid, Some(Solid::Hull(points)) if points.contains(&Vec3::new(0.0, 2.0, 0.0)))
    );
}
