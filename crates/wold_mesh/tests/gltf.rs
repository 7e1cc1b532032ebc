//! Reading, writing and simplifying models.

use std::fs;
use std::path::{Path, PathBuf};

use glam::{Mat4, Quat, Vec3, Vec4};
use serde_json::{Value, json};
use wold_core::noise;
use wold_mesh::tools::{GltfFile, Picture, Scene, levels_of_detail, sketches, solids, write_glb};
use wold_mesh::{
    Collision, Geometry, Map, Material, Node, Part, Sampler, Skin, Slot, Solid, Topology, Wrap,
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
        geometry.indices.extend(
            [at, at + 33, at + 1, at + 1, at + 33, at + 34].iter().filter(|_| x < 32 && z < 32),
        );
    }
    let mut scene = Scene {
        geometries: vec![geometry],
        materials: vec![("turf".into(), Material::default())],
        ..Scene::default()
    };
    scene
        .model
        .nodes
        .push(Node { parts: vec![Part { geometry: 0, material: 0 }], ..Node::new("hill".into()) });
    scene
}

fn read(file: &Path) -> wold_core::Result<Scene> {
    GltfFile::open(file, file.parent().unwrap())?.read()
}

fn sample(name: &str) -> Option<PathBuf> {
    Some(Path::new(&std::env::var_os("WOLD_SAMPLES")?).join(name))
}

#[test]
fn a_written_model_reads_back_and_a_cut_off_one_is_refused() {
    let (folder, scene) = (tempfile::tempdir().unwrap(), hill());
    let (file, bytes) = (folder.path().join("a.glb"), write_glb(&scene));
    fs::write(&file, &bytes).unwrap();
    let again = read(&file).unwrap();
    assert!(
        again.model == scene.model
            && again.geometries == scene.geometries
            && again.materials == scene.materials
    );
    for length in (0..40).chain((40..bytes.len()).step_by(997)) {
        fs::write(&file, &bytes[..length]).unwrap();
        assert_eq!(read(&file).unwrap_err().file, file);
    }
}

#[test]
fn a_written_material_keeps_its_maps_samplers_and_extensions() {
    let (folder, mut scene) = (tempfile::tempdir().unwrap(), hill());
    let uvs: Vec<[f32; 2]> =
        scene.geometries[0].positions.iter().map(|at| [at[0], at[2]]).collect();
    scene.geometries[0].uvs = [uvs.clone(), uvs];
    scene.images.push(Picture { bytes: b"\x89PNG".to_vec(), ..Picture::default() });
    let slots =
        [Slot::BaseColor, Slot::Emissive, Slot::MetallicRoughness, Slot::Occlusion, Slot::Normal];
    let file = folder.path().join("a.glb");
    for uses_second_uv in [false, true] {
        scene.materials[0].1.maps =
            slots.map(|slot| Map { uses_second_uv, ..Map::new(slot, 0) }).to_vec();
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
    rich.maps[1].sampler = Sampler { wrap: [Wrap::Clamp, Wrap::Mirror], is_blocky: true };
    scene.materials[0].1 = rich.clone();
    fs::write(&file, write_glb(&scene)).unwrap();
    let again = read(&file).unwrap().materials.remove(0).1;
    assert!(glam::Affine2::from_cols_array(&again.uv_transform).abs_diff_eq(turned, 1e-5));
    assert_eq!(Material { uv_transform: rich.uv_transform, ..again }, rich);
}

#[test]
fn each_level_is_lighter_and_keeps_near_the_summit() {
    let levels = levels_of_detail(&hill().geometries[0]);
    assert!(levels.len() >= 3 && levels[0].shape.indices.len() == 6 * 32 * 32);
    for pair in levels.windows(2) {
        assert!(
            pair[1].shape.indices.len() < pair[0].shape.indices.len()
                && pair[1].error >= pair[0].error
        );
        assert!(4.0 - pair[1].shape.bounds()[1].y <= 2.0 * pair[1].error, "{}", pair[1].error);
    }
}

#[test]
fn a_sketch_keeps_the_colours_where_they_were() {
    let (radius, levels) = sketches(&hill(), |_, _| Vec4::ONE);
    assert!((radius - 16.0 * 2_f32.sqrt()).abs() < 0.01 && levels[0].shape.triangles.len() < 20);
    let (finest, mut checked) = (&levels.last().unwrap().shape, 0);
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
fn a_skinned_models_collider_and_sketch_stand_where_its_joints_put_it() {
    let mut scene = hill();
    scene.model.nodes[0].transform.2 = Vec3::Z * 500.0;
    scene.model.nodes[0].skin = Some(0);
    let transform = (Vec3::splat(0.5), Quat::IDENTITY, Vec3::X * 100.0);
    scene.model.nodes.push(Node { transform, ..Node::new("bone".into()) });
    scene.model.skins.push(Skin { joints: vec![(1, Mat4::from_translation(Vec3::X * -20.0))] });
    let [Solid::Box { centre, size }] = solids(&scene, Collision::Box)[..] else { panic!() };
    assert!(centre.abs_diff_eq(Vec3::new(90.0, 1.0, 0.0), 0.01), "{centre}");
    assert!(size.abs_diff_eq(Vec3::new(16.0, 2.0, 16.0), 0.01), "{size}");
    assert!((sketches(&scene, |_, _| Vec4::ONE).0 - 98_f32.hypot(8.0)).abs() < 0.01);
}

#[test]
fn real_files_keep_their_points_lines_skins_and_sparse_morphs() {
    let Some(modes) = sample("models/khronos/MeshPrimitiveModes/MeshPrimitiveModes.gltf") else {
        return;
    };
    let shapes: Vec<_> = read(&modes)
        .unwrap()
        .geometries
        .iter()
        .map(|shape| (shape.topology, shape.indices.len()))
        .collect();
    let [points, lines, triangles] = [Topology::Points, Topology::Lines, Topology::Triangles];
    assert_eq!(
        shapes,
        [
            (points, 7),
            (lines, 12),
            (lines, 14),
            (lines, 12),
            (triangles, 18),
            (triangles, 12),
            (triangles, 18)
        ]
    );

    let skinned =
        read(&sample("models/khronos/SimpleSkin/SimpleSkin.gltf").unwrap()).unwrap().model;
    assert_eq!(
        (skinned.skins[0].joints.len(), skinned.animations[0].channels[0].times.len()),
        (2, 12)
    );

    let head = read(&sample("faces/makehuman_head.glb").unwrap()).unwrap();
    let face = &levels_of_detail(
        head.geometries.iter().max_by_key(|shape| shape.positions.len()).unwrap(),
    )[0]
    .shape;
    let jaw = face.morphs.iter().find(|morph| morph.name == "jawOpen").unwrap();
    assert!(face.morphs.len() == 67 && jaw.offsets[0].iter().any(|offset| offset[1] < -0.005));
}

fn pointers(value: &Value, path: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| pointers(item, format!("{path}/{index}"), all)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, field)| pointers(field, format!("{path}/{key}"), all))
        }
        _ => {}
    }
    all.push(path);
}

#[test]
fn no_wrong_value_in_a_file_causes_a_panic() {
    let Some(source) = sample("models/khronos/SimpleSkin/SimpleSkin.gltf") else { return };
    let (folder, sound): (_, Value) =
        (tempfile::tempdir().unwrap(), serde_json::from_slice(&fs::read(source).unwrap()).unwrap());
    let (file, mut places, mut refused) = (folder.path().join("a.gltf"), Vec::new(), 0);
    pointers(&sound, String::new(), &mut places);
    let wrong = [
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
    for (index, place) in places.iter().enumerate() {
        for (number, value) in wrong
            .iter()
            .enumerate()
            .filter(|(number, _)| noise::unit(1, index as i32, *number as i32) < 0.8)
        {
            let mut damaged = sound.clone();
            *damaged.pointer_mut(place).unwrap() = value.clone();
            fs::write(&file, damaged.to_string()).unwrap();
            println!("{place} = {}", wrong[number]);
            match read(&file) {
                Ok(scene) => {
                    scene
                        .geometries
                        .iter()
                        .for_each(|shape| assert!(!levels_of_detail(shape).is_empty()));
                    assert!(sketches(&scene, |_, _| Vec4::ONE).0.is_finite());
                }
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 500, "{refused}");
}
