//! Reads the generated models back, and checks what their materials and faces rely on.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use glam::{Vec2, Vec3, vec2};
use wold_mesh::Geometry;
use wold_mesh::tools::{GltfFile, Scene};

static CHARACTER: LazyLock<Scene> = LazyLock::new(|| read("character", &crate::character()));

/// Parses a `.glb`, by way of a temporary file whose name has `name` in it.
fn read(name: &str, glb: &[u8]) -> Scene {
    let folder = std::env::temp_dir();
    let path = folder.join(format!("wold-sample-{}-{name}.glb", std::process::id()));
    std::fs::write(&path, glb).unwrap();
    let scene = GltfFile::open(&path, &folder).and_then(|file| file.read());
    std::fs::remove_file(path).unwrap();
    scene.unwrap()
}

/// The named node's geometries, by slot.
fn parts<'a>(scene: &'a Scene, node: &str) -> BTreeMap<&'a str, &'a Geometry> {
    let node = scene.model.nodes.iter().find(|it| it.name == node).unwrap();
    (node.parts.iter())
        .map(|part| (scene.materials[part.material].0.as_str(), &scene.geometries[part.geometry]))
        .collect()
}

/// A geometry's triangles, with each morph whose name starts with one of `shapes` at full weight.
fn triangles(geometry: &Geometry, shapes: &[&str]) -> Vec<[Vec3; 3]> {
    let morphs = geometry.morphs.iter();
    let morphs =
        Vec::from_iter(morphs.filter(|it| shapes.iter().any(|name| it.name.starts_with(name))));
    let posed = |index: u32| {
        let offsets = morphs.iter().map(|morph| Vec3::from(morph.offsets[0][index as usize]));
        Vec3::from(geometry.positions[index as usize]) + offsets.sum::<Vec3>()
    };
    geometry.indices.as_chunks::<3>().0.iter().map(|three| three.map(posed)).collect()
}

/// The z of the nearest triangle that faces the front, at each whole millimetre of x and y that one covers.
fn depth_map(triangles: &[[Vec3; 3]]) -> BTreeMap<[i32; 2], f32> {
    let mut nearest = BTreeMap::new();
    for corners in triangles {
        // The offset keeps samples off the edges that lie on the axes.
        let [a, b, c] = corners.map(|corner| corner.truncate() * 1000.0 + 0.37);
        let depths = Vec3::from(corners.map(|corner| corner.z));
        let low = a.min(b).min(c).ceil().as_ivec2();
        let high = a.max(b).max(c).floor().as_ivec2();
        for x in low.x..=high.x {
            for y in low.y..=high.y {
                let at = vec2(x as f32, y as f32);
                let area = |from: Vec2, to: Vec2| (from - at).perp_dot(to - at);
                let weights = Vec3::new(area(b, c), area(c, a), area(a, b));
                if weights.min_element() >= 0.0 && weights.element_sum() > 0.0 {
                    let z = weights.dot(depths) / weights.element_sum();
                    let known = nearest.entry([x, y]).or_insert(z);
                    *known = z.max(*known);
                }
            }
        }
    }
    nearest
}

/// The square millimetres of a slot that the skin leaves in sight from the front.
fn in_sight(slot: &str, shapes: &[&str]) -> usize {
    let head = parts(&CHARACTER, "Head");
    let skin = depth_map(&triangles(head["skin"], shapes));
    let part = depth_map(&triangles(head[slot], shapes));
    part.iter().filter(|&(at, z)| skin.get(at).is_none_or(|skin_z| z > skin_z)).count()
}

/// Every edge is used as often in one direction as in the other, and the triangles face outwards.
fn assert_closed(geometry: &Geometry) {
    let mut edges = BTreeMap::new();
    let mut volume = 0.0;
    for [a, b, c] in triangles(geometry, &[]) {
        volume += a.dot(b.cross(c));
        for ends in [[a, b], [b, c], [c, a]] {
            let [from, to] = ends.map(|end| (end * 1e6).as_ivec3().to_array());
            *edges.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
        }
    }
    assert!(edges.values().all(|&balance| balance == 0), "an edge has no opposite");
    assert!(volume > 0.0, "it is inside out");
}

#[test]
fn every_part_of_the_head_has_the_same_52_shapes_and_each_moves_something() {
    let head = parts(&CHARACTER, "Head");
    let names =
        |part: &Geometry| Vec::from_iter(part.morphs.iter().map(|morph| morph.name.clone()));
    assert_eq!(BTreeSet::from_iter(names(head["skin"])).len(), 52);
    assert!(head.values().all(|part| names(part) == names(head["skin"])));
    for (index, name) in names(head["skin"]).iter().enumerate() {
        let offsets = head.values().flat_map(|part| &part.morphs[index].offsets[0]);
        let most = offsets.map(|&offset| Vec3::from(offset).length()).fold(0.0, f32::max);
        assert!((0.003..0.06).contains(&most), "{name} moves {most} m");
    }
}

#[test]
fn left_is_towards_positive_x() {
    let skin = parts(&CHARACTER, "Head")["skin"];
    let blink = skin.morphs.iter().find(|morph| morph.name == "eyeBlinkLeft").unwrap();
    assert!(
        skin.positions.iter().zip(&blink.offsets[0]).all(|(at, by)| at[0] > 0.0 || *by == [0.0; 3])
    );
}

#[test]
fn a_blink_covers_the_eyes_whatever_else_the_face_does() {
    assert!(in_sight("eyes", &[]) > 2000);
    let others: [&[&str]; 7] = [
        &[],
        &["eyeSquint", "cheekSquint", "browDown", "noseSneer"],
        &["browInnerUp", "browOuterUp"],
        &["mouthSmile", "cheekPuff", "jawOpen"],
        &["eyeLookUp", "eyeLookInLeft"],
        &["eyeLookDown", "eyeLookOutLeft"],
        &["browDown"],
    ];
    for others in others {
        assert_eq!(in_sight("eyes", &[&["eyeBlink"], others].concat()), 0, "with {others:?}");
    }
}

#[test]
fn closed_lips_hide_the_teeth() {
    assert!(in_sight("teeth", &["jawOpen", "mouthUpperUp"]) > 200);
    let poses: [&[&str]; 8] = [
        &[],
        &["jawOpen", "mouthClose"],
        &["jawOpen", "mouthClose", "mouthSmile"],
        &["mouthSmile", "mouthDimple", "mouthPress"],
        &["mouthFrown", "mouthShrug"],
        &["mouthPucker"],
        &["mouthRoll", "mouthPress"],
        &["jawLeft", "jawForward", "mouthRight"],
    ];
    for pose in poses {
        // A few samples fall in the hairline between the lips.
        assert!(in_sight("teeth", pose) < 8, "{} mm² with {pose:?}", in_sight("teeth", pose));
    }
}

#[test]
fn ice_and_glass_are_closed() {
    assert_closed(parts(&read("ice", &crate::ice_statue()), "IceStatue")["ice"]);
    let bottles = read("bottles", &crate::bottles());
    for slot in ["green glass", "amber glass", "clear glass"] {
        assert_closed(parts(&bottles, "Bottles")[slot]);
    }
}

#[test]
fn the_armour_is_tinted_where_it_is_gold() {
    let scene = read("armour", &crate::armour());
    assert!(parts(&scene, "Armour").into_keys().eq(["armour", "plume", "stand"]));
    let [color, rtnl] = [&scene.images[0].bytes, &crate::armour_rtnl()]
        .map(|png| image::load_from_memory(png).unwrap().into_rgba8());
    for (color, rtnl) in color.pixels().zip(rtnl.pixels()) {
        let is_yellow = color[0].saturating_sub(color[2]) > 60;
        match rtnl.0 {
            [_, 255, reflectance, 0] => assert!(is_yellow && reflectance == 24),
            [smoothness, 60, reflectance, 0] => {
                assert!(!is_yellow && reflectance == 14 && smoothness <= 102)
            }
            [.., lightwarp] => assert_eq!(lightwarp, 0),
        }
    }
}

#[test]
fn the_picture_starts_at_the_top_left() {
    let scene = read("screen", &crate::screen());
    let picture = parts(&scene, "Screen")["screen"];
    for (&[x, y, _], &uv) in picture.positions.iter().zip(&picture.uvs[0]) {
        assert_eq!(uv, [f32::from(x > 0.0), f32::from(y < 2.0)]);
    }
}
