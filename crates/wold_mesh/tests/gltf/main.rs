//! Reading, writing and simplifying models.

mod features;
mod quad;

use std::fs;
use std::path::{Path, PathBuf};

use glam::{Mat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};
use wold_core::noise;
use wold_mesh::tools::{
    EncodedImage, GltfFile, Scene, levels_of_detail, proxy_meshes, solids, write_glb,
};
use wold_mesh::{
    Collision, Geometry, Material, MeshPrimitive, Morph, Node, Sampler, Skin, Solid, TextureMap,
    TextureSlot, Topology, Wrap,
};

/// A hill 32 m wide and 4 m high, red to the west and blue to the east.
fn hill() -> Scene {
    let mut geometry = Geometry::default();
    for (x, z) in (0..33).flat_map(|z| (0..33).map(move |x| (x, z))) {
        let [east, south] = [x, z].map(|index| index as f32 - 16.0);
        geometry.positions.push([east, 4.0 * (-(east * east + south * south) / 60.0).exp(), south]);
        geometry.normals.push([0.0, 1.0, 0.0]);
        geometry.uvs[0].push([0.0; 2]);
        geometry.colors.push(if x < 16 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 0.0, 1.0, 1.0] });
        let at = z * 33 + x;
        if x < 32 && z < 32 {
            geometry.indices.extend([at, at + 33, at + 1, at + 1, at + 33, at + 34]);
        }
    }
    let mut scene = Scene {
        geometries: vec![geometry],
        materials: vec![("turf".into(), Material::default())],
        ..Scene::default()
    };
    let primitive = MeshPrimitive { geometry: 0, material: 0 };
    scene.model.nodes.push(Node { parts: vec![primitive], ..Node::new("hill".into()) });
    scene
}

fn read(file: &Path) -> wold_core::Result<Scene> {
    GltfFile::open(file, file.parent().unwrap())?.read()
}

/// The path of one of the sample files.
fn sample(name: &str) -> PathBuf {
    let folder = std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the sample files");
    Path::new(&folder).join(name)
}

#[test]
fn a_written_model_reads_back_and_a_cut_off_one_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let scene = hill();
    let file = folder.path().join("a.glb");
    let bytes = write_glb(&scene);
    fs::write(&file, &bytes).unwrap();
    let again = read(&file).unwrap();
    assert_eq!(again.model, scene.model);
    assert!(again.geometries == scene.geometries);
    assert_eq!(again.materials, scene.materials);
    for length in (0..40).chain((40..bytes.len()).step_by(997)) {
        fs::write(&file, &bytes[..length]).unwrap();
        assert_eq!(read(&file).unwrap_err().file, file);
    }
}

#[test]
fn written_points_and_lines_do_not_become_triangles() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.glb");
    let mut scene = hill();
    for topology in [Topology::Points, Topology::Lines] {
        scene.geometries[0].topology = topology;
        fs::write(&file, write_glb(&scene)).unwrap();
        assert!(read(&file).unwrap().geometries == scene.geometries, "{topology:?}");
    }
}

#[test]
fn a_written_morph_target_moves_only_the_attributes_that_its_mesh_has() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.glb");
    let mut scene = hill();
    let mut rise = vec![[0.0; 3]; scene.geometries[0].positions.len()];
    rise[40] = [0.0, 0.5, 0.0];
    let offsets = [rise.clone(), rise.clone(), rise.clone()];
    scene.geometries[0].morphs.push(Morph { name: "rise".into(), offsets });
    fs::write(&file, write_glb(&scene)).unwrap();
    let without_tangents = Morph { name: "rise".into(), offsets: [rise.clone(), rise, Vec::new()] };
    assert!(read(&file).unwrap().geometries[0].morphs == [without_tangents]);
}

#[test]
fn a_written_material_keeps_its_maps_samplers_and_extensions() {
    let folder = tempfile::tempdir().unwrap();
    let mut scene = hill();
    let uvs: Vec<[f32; 2]> =
        scene.geometries[0].positions.iter().map(|at| [at[0], at[2]]).collect();
    scene.geometries[0].uvs = [uvs.clone(), uvs];
    scene.images.push(EncodedImage { bytes: b"\x89PNG".to_vec(), ..EncodedImage::default() });
    let slots = [
        TextureSlot::BaseColor,
        TextureSlot::Emissive,
        TextureSlot::MetallicRoughness,
        TextureSlot::Occlusion,
        TextureSlot::Normal,
    ];
    let file = folder.path().join("a.glb");
    for uses_second_uv in [false, true] {
        scene.materials[0].1.maps =
            slots.map(|slot| TextureMap { uses_second_uv, ..TextureMap::new(slot, 0) }).to_vec();
        fs::write(&file, write_glb(&scene)).unwrap();
        assert_eq!(read(&file).unwrap().materials, scene.materials);
    }
    let turned =
        glam::Affine2::from_scale_angle_translation([2.0, -3.0].into(), 0.4, [0.5, 0.25].into());
    let mut rich = Material {
        emissive: [8.0, 2.0, 0.5],
        uv_transform: turned.to_cols_array(),
        ior: 1.31,
        transmission: 0.9,
        thickness: 0.2,
        attenuation: ([0.5, 0.75, 1.0], 3.0),
        specular: (0.5, [1.0, 0.5, 0.25]),
        clearcoat: [0.7, 0.1],
        ..scene.materials[0].1.clone()
    };
    rich.maps[1].sampler = Sampler { wrap: [Wrap::Clamp, Wrap::Mirror], is_nearest: true };
    scene.materials[0].1 = rich.clone();
    fs::write(&file, write_glb(&scene)).unwrap();
    let again = read(&file).unwrap().materials.remove(0).1;
    assert!(glam::Affine2::from_cols_array(&again.uv_transform).abs_diff_eq(turned, 1e-5));
    assert_eq!(Material { uv_transform: rich.uv_transform, ..again }, rich);
}

#[test]
fn each_level_is_lighter_and_keeps_near_the_summit() {
    let levels = levels_of_detail(&hill().geometries[0]);
    assert!(levels.len() >= 3);
    assert_eq!(levels[0].shape.indices.len(), 6 * 32 * 32);
    for [finer, coarser] in levels.array_windows() {
        assert!(coarser.shape.indices.len() < finer.shape.indices.len());
        assert!(coarser.error >= finer.error);
        let [_, summit] = coarser.shape.bounds();
        assert!(4.0 - summit.y <= 2.0 * coarser.error, "{}", coarser.error);
    }
}

#[test]
fn a_proxy_mesh_keeps_the_colours_where_they_were() {
    let (radius, levels) = proxy_meshes(&hill(), |_, _| Vec4::ONE);
    assert!((radius - 16.0 * 2_f32.sqrt()).abs() < 0.01);
    assert!(levels[0].shape.triangles.len() < 20);
    let finest = &levels.last().unwrap().shape;
    let mut checked = 0;
    for (corners, color) in &finest.triangles {
        let xs = Vec3::from(corners.map(|index| finest.positions[usize::from(index)][0]));
        if xs.max_element() < -2.0 || xs.min_element() > 2.0 {
            assert_eq!(*color, if xs.x < 0.0 { [255, 0, 0] } else { [0, 0, 255] });
            checked += 1;
        }
    }
    assert!(checked > 10);
}

#[test]
fn a_skinned_models_collider_and_proxy_mesh_stand_where_its_joints_put_it() {
    let mut scene = hill();
    scene.model.nodes[0].transform.2 = Vec3::Z * 500.0;
    scene.model.nodes[0].skin = Some(0);
    let transform = (Vec3::splat(0.5), Quat::IDENTITY, Vec3::X * 100.0);
    scene.model.nodes.push(Node { transform, ..Node::new("bone".into()) });
    scene.model.skins.push(Skin { joints: vec![(1, Mat4::from_translation(Vec3::X * -20.0))] });
    let [Solid::Box { centre, size }] = solids(&scene, Collision::Box)[..] else { panic!() };
    assert!(centre.abs_diff_eq(Vec3::new(90.0, 1.0, 0.0), 0.01), "{centre}");
    assert!(size.abs_diff_eq(Vec3::new(16.0, 2.0, 16.0), 0.01), "{size}");
    assert!((proxy_meshes(&scene, |_, _| Vec4::ONE).0 - 98_f32.hypot(8.0)).abs() < 0.01);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn sample_files_keep_their_points_lines_skins_and_sparse_morphs() {
    let modes = read(&sample("models/khronos/MeshPrimitiveModes/MeshPrimitiveModes.gltf")).unwrap();
    let index_counts: Vec<_> =
        modes.geometries.iter().map(|shape| (shape.topology, shape.indices.len())).collect();
    let expected = [
        (Topology::Points, 7),
        (Topology::Lines, 12),
        (Topology::Lines, 14),
        (Topology::Lines, 12),
        (Topology::Triangles, 18),
        (Topology::Triangles, 12),
        (Topology::Triangles, 18),
    ];
    assert_eq!(index_counts, expected);

    let skinned = read(&sample("models/khronos/SimpleSkin/SimpleSkin.gltf")).unwrap().model;
    assert_eq!(skinned.skins[0].joints.len(), 2);
    assert_eq!(skinned.animations[0].channels[0].times.len(), 12);

    let head = read(&sample("faces/makehuman_head.glb")).unwrap();
    let largest = head.geometries.iter().max_by_key(|shape| shape.positions.len()).unwrap();
    let face = &levels_of_detail(largest)[0].shape;
    assert_eq!(face.morphs.len(), 67);
    let jaw = face.morphs.iter().find(|morph| morph.name == "jawOpen").unwrap();
    let [position_offsets, ..] = &jaw.offsets;
    assert!(position_offsets.iter().any(|&[_, y, _]| y < -0.005));
}

/// Adds the JSON pointer of everything within `value` to `all`, and then its own, which is `pointer`.
fn collect_pointers(value: &Value, pointer: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                collect_pointers(item, format!("{pointer}/{index}"), all);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                collect_pointers(member, format!("{pointer}/{key}"), all);
            }
        }
        _ => {}
    }
    all.push(pointer);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn no_wrong_value_in_sample_files_causes_a_panic() {
    let source = fs::read(sample("models/khronos/SimpleSkin/SimpleSkin.gltf")).unwrap();
    let valid: Value = serde_json::from_slice(&source).unwrap();
    let mut pointers = Vec::new();
    collect_pointers(&valid, String::new(), &mut pointers);
    let wrong_values = [
        json!(0),
        json!(1),
        json!(3),
        json!(5121),
        json!(4_000_000_000_u32),
        json!(-1.5),
        json!("VEC2"),
        json!([]),
        json!([0, 0]),
        json!(null),
    ];

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.gltf");
    let mut refused = 0;
    for (pointer_number, pointer) in (0..).zip(&pointers) {
        for (value_number, value) in (0..).zip(&wrong_values) {
            if noise::unit(1, pointer_number, value_number) >= 0.8 {
                continue;
            }
            let mut damaged = valid.clone();
            *damaged.pointer_mut(pointer).unwrap() = value.clone();
            fs::write(&file, damaged.to_string()).unwrap();
            println!("{pointer} = {value}");
            let Ok(scene) = read(&file) else {
                refused += 1;
                continue;
            };
            for geometry in &scene.geometries {
                assert!(!levels_of_detail(geometry).is_empty());
            }
            let (radius, _) = proxy_meshes(&scene, |_, _| Vec4::ONE);
            assert!(radius.is_finite());
        }
    }
    assert!(refused > 500, "{refused}");
}
