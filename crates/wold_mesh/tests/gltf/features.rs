//! The corners of glTF 2.0, its extensions, and artists' conventions.

use std::path::Path;

use glam::{Affine2, Vec2, Vec3};
use image::ImageFormat;
use serde_json::json;
use wold_mesh::tools::{Scene, decode_image, solids};
use wold_mesh::{Collision, Solid, TextureSlot, Track};

use crate::quad::{Quad, UVS};
use crate::{read, sample};

/// The first texel of the first material's texture in a slot.
fn texel(scene: &Scene, slot: TextureSlot) -> [u8; 4] {
    let image = &scene.images[scene.materials[0].1.map(slot).unwrap().image];
    decode_image(&image.bytes, Path::new("image")).unwrap().get_pixel(0, 0).0
}

/// The largest coordinates at which the first material's texture in a slot is sampled.
fn farthest_uv(scene: &Scene, slot: TextureSlot) -> Vec2 {
    let material = &scene.materials[0].1;
    let uvs = &scene.geometries[0].uvs[usize::from(material.map(slot).unwrap().uses_second_uv)];
    let transform = Affine2::from_cols_array(&material.uv_transform);
    uvs.iter().map(|&uv| transform.transform_point2(uv.into())).reduce(Vec2::max).unwrap()
}

#[track_caller]
fn assert_warns_once(scene: &Scene, words: &str) {
    let [warning] = &scene.warnings[..] else { panic!("{:?}", scene.warnings) };
    assert!(warning.file == Path::new("quad.gltf") && warning.cause.contains(words), "{warning}");
}

#[test]
fn what_gltf_leaves_optional_may_be_left_out() {
    let mut quad = Quad::new();
    quad.push("scenes", json!({}));
    let zeros =
        quad.push("accessors", json!({ "componentType": 5126, "count": 4, "type": "VEC3" }));
    quad.primitive()["targets"] = json!([{ "POSITION": zeros }]);
    quad.primitive()["attributes"]["EXT_example:ID"] = json!(zeros);
    let scene = quad.read();
    assert_eq!(scene.geometries[0].morphs[0].offsets[0], [[0.0; 3]; 4]);
    assert_eq!(scene.warnings, []);

    quad.0.as_object_mut().unwrap().remove("scenes");
    assert_eq!(quad.read().model, scene.model);
}

#[test]
fn an_animation_pointer_moves_a_node_and_warns_of_anything_else() {
    let mut quad = Quad::new();
    let sampler =
        json!({ "input": quad.accessor(&[[0.0]]), "output": quad.accessor(&[[1.0, 2.0, 3.0]]) });
    let channel = |pointer: &str| {
        let extensions = json!({ "KHR_animation_pointer": { "pointer": pointer } });
        json!({ "sampler": 0, "target": { "path": "pointer", "extensions": extensions } })
    };
    let channels = [channel("/nodes/0/scale"), channel("/materials/0/emissiveFactor")];
    quad.0["animations"] = json!([{ "samplers": [sampler], "channels": channels }]);
    let scene = quad.read();
    let [moved] = &scene.model.animations[0].channels[..] else { panic!() };
    assert_eq!((moved.node, moved.track), (0, Track::Scale));
    assert_warns_once(&scene, "emissiveFactor");
}

#[test]
fn an_unknown_extension_is_refused_only_if_the_shape_depends_on_it() {
    let mut quad = Quad::new();
    quad.0["extensionsRequired"] = json!(["KHR_materials_sheen"]);
    assert_warns_once(&quad.read(), "KHR_materials_sheen");
    quad.0["extensionsRequired"] = json!(["EXT_mesh_folding"]);
    assert!(quad.try_read().unwrap_err().cause.contains("EXT_mesh_folding"));
}

#[test]
fn each_instance_is_drawn_and_a_hidden_node_is_not() {
    let mut quad = Quad::new();
    let translations = quad.accessor(&[[0.0; 3], [2.0, 0.0, 0.0], [4.0, 0.0, 0.0]]);
    quad.0["nodes"][0]["scale"] = json!([10, 10, 10]);
    quad.0["nodes"][0]["extensions"] =
        json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": translations } } });
    let placed = quad.read().primitives_at_rest(0);
    assert_eq!(
        Vec::from_iter(placed.iter().map(|(transform, _)| transform.w_axis.x)),
        [0.0, 20.0, 40.0]
    );

    quad.0["nodes"][0]["extensions"]["KHR_node_visibility"] = json!({ "visible": false });
    assert_eq!(quad.read().primitives_at_rest(0), []);
}

#[test]
fn each_texture_has_its_own_uv_set_and_transform() {
    let mut quad = Quad::new();
    let texture = quad.texture([255; 4]);
    quad.primitive()["attributes"]["TEXCOORD_2"] =
        quad.accessor(&UVS.map(|[u, v]| [3.0 * u, v])).into();
    let tiled = json!({ "KHR_texture_transform": { "scale": [5, 5] } });
    quad.0["materials"][0] = json!({
        "pbrMetallicRoughness": { "baseColorTexture": { "index": texture, "extensions": tiled } },
        "emissiveTexture": { "index": texture, "texCoord": 2 },
    });
    let scene = quad.read();
    assert_eq!(farthest_uv(&scene, TextureSlot::BaseColor), Vec2::new(5.0, 5.0));
    assert_eq!(farthest_uv(&scene, TextureSlot::Emissive), Vec2::new(3.0, 1.0));
    assert_eq!(scene.warnings, []);

    quad.0["materials"][0]["occlusionTexture"] = json!({ "index": texture });
    assert_warns_once(&quad.read(), "Occlusion");
}

#[test]
fn normal_scale_occlusion_strength_and_specular_glossiness_go_into_the_images() {
    let mut quad = Quad::new();
    let extension = json!({
        "diffuseTexture": { "index": quad.texture([20, 180, 40, 255]) },
        "specularFactor": [0.04, 0.04, 0.04],
        "glossinessFactor": 0.2,
    });
    quad.0["materials"][0] = json!({
        "normalTexture": { "index": quad.texture([218, 128, 218, 255]), "scale": 0.5 },
        "occlusionTexture": { "index": quad.texture([55, 0, 0, 255]), "strength": 0.25 },
        "extensions": { "KHR_materials_pbrSpecularGlossiness": extension },
    });
    let scene = quad.read();
    // A slope of 1 becomes one of a half.
    assert_eq!(texel(&scene, TextureSlot::Normal), [185, 128, 242, 255]);
    assert_eq!(texel(&scene, TextureSlot::Occlusion)[0], 205);
    assert_eq!(texel(&scene, TextureSlot::BaseColor), [20, 180, 40, 255]);
    assert_eq!(texel(&scene, TextureSlot::MetallicRoughness), [0, 204, 0, 255]);
}

#[test]
fn a_texture_may_be_webp() {
    let mut quad = Quad::new();
    let image = quad.image([0, 200, 0, 255], ImageFormat::WebP);
    quad.push("textures", json!({ "extensions": { "EXT_texture_webp": { "source": image } } }));
    quad.0["materials"][0]["emissiveTexture"] = json!({ "index": 0 });
    quad.0["extensionsRequired"] = json!(["EXT_texture_webp"]);
    assert_eq!(texel(&quad.read(), TextureSlot::Emissive), [0, 200, 0, 255]);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn sample_files_may_have_basis_universal_textures() {
    let [red, green, blue, alpha] =
        texel(&read(&sample("../cases/models/basisu.gltf")).unwrap(), TextureSlot::BaseColor);
    assert!(red > green && green > blue && blue > 0 && alpha == 255, "the cliff is brown");
}

#[test]
fn a_vertex_keeps_its_four_strongest_joints() {
    let mut quad = Quad::new();
    let joints: Vec<usize> = (0..5).map(|_| quad.push("nodes", json!({}))).collect();
    quad.0["nodes"][0]["children"] = json!(joints);
    quad.0["nodes"][0]["skin"] = json!(0);
    quad.0["skins"] = json!([{ "joints": joints }]);
    for (name, values) in [
        ("JOINTS_0", [0.0, 1.0, 2.0, 3.0]),
        ("WEIGHTS_0", [0.125, 0.125, 0.0625, 0.125]),
        ("JOINTS_1", [4.0, 0.0, 0.0, 0.0]),
        ("WEIGHTS_1", [0.5625, 0.0, 0.0, 0.0]),
    ] {
        quad.primitive()["attributes"][name] = quad.accessor(&[values; 4]).into();
    }
    let scene = quad.read();
    assert_eq!(scene.geometries[0].joints[0], [0, 1, 4, 3]);
    assert_eq!(scene.geometries[0].weights[0], [2.0 / 15.0, 2.0 / 15.0, 0.6, 2.0 / 15.0]);
    assert_warns_once(&scene, "four joints");
}

#[test]
fn colliders_are_hidden_unless_a_col_node_is_all_there_is() {
    let mut quad = Quad::new();
    for (name, is_drawn) in [("wall-col", true), ("wall-colonly", false), ("UCX_wall_00", false)] {
        quad.0["nodes"][0]["name"] = json!(name);
        let scene = quad.read();
        assert_eq!(scene.primitives_at_rest(0).len(), usize::from(is_drawn), "{name}");
        assert_eq!(solids(&scene, Collision::Authored).len(), 1, "{name}");
    }
    quad.0["nodes"] = json!([{ "name": "wall", "mesh": 0, "children": [1] }, { "name": "wall-col.001", "mesh": 0 }]);
    assert_eq!(quad.read().primitives_at_rest(0).len(), 1);

    // An open, bent sheet becomes a solid hull when its name asks for one.
    let bent = quad.accessor(&[[0.0; 3], [1.0, 0.0, 1.0], [1.0, 1.0, 0.0], [0.0, 1.0, 1.0]]);
    quad.primitive()["attributes"]["POSITION"] = json!(bent);
    quad.0["nodes"][1]["name"] = json!("UBX_wall");
    assert!(
        matches!(&solids(&quad.read(), Collision::Authored)[..], [Solid::Hull(points)] if points.len() == 4)
    );
}

#[test]
fn the_expressions_of_both_versions_of_vrm_become_morph_targets() {
    let mut quad = Quad::new();
    let targets =
        [0.1, 0.4].map(|rise| json!({ "POSITION": quad.accessor(&[[0.0, rise, 0.0]; 4]) }));
    quad.primitive()["targets"] = json!(targets);
    quad.primitive()["extras"] = json!({ "targetNames": ["Key 1", "Key 2"] });
    let version_0 = json!({ "VRM": { "humanoid": {}, "blendShapeMaster": { "blendShapeGroups": [{
        "presetName": "angry",
        "binds": [{ "mesh": 0, "index": 0, "weight": 100 }, { "mesh": 0, "index": 1, "weight": 50 }],
    }] } } });
    let version_1 = json!({ "VRMC_vrm": { "expressions": { "preset": { "angry": {
        "morphTargetBinds": [{ "node": 0, "index": 0, "weight": 1 }, { "node": 0, "index": 1, "weight": 0.5 }],
    } } } } });
    for (extensions, quad_faces) in [(version_0, Vec3::NEG_Z), (version_1, Vec3::Z)] {
        quad.0["extensions"] = extensions;
        let scene = quad.read();
        let morphs = &scene.geometries[0].morphs;
        assert_eq!(
            Vec::from_iter(morphs.iter().map(|morph| &morph.name)),
            ["Key 1", "Key 2", "VRM.angry"]
        );
        assert!((morphs[2].offsets[0][0][1] - 0.3).abs() < 1e-6);
        assert_eq!(scene.primitives_at_rest(0)[0].0.transform_vector3(Vec3::Z), quad_faces);
    }
}

#[test]
fn compressed_data_past_the_limit_or_with_an_impossible_stride_is_refused() {
    for (count, stride, words) in [(1_u64 << 40, 4, "limit"), (4, 3, "damaged"), (4, 12, "damaged")]
    {
        let mut quad = Quad::new();
        quad.0["bufferViews"][0]["extensions"] = json!({ "EXT_meshopt_compression": {
            "buffer": 0, "byteLength": 48, "byteStride": stride, "count": count, "mode": "ATTRIBUTES",
        } });
        assert!(quad.try_read().unwrap_err().cause.contains(words), "{count} of {stride}");
    }
}
