//! Assertions that hold for any plant.

use glam::{Vec2, Vec3};
use wold_flora::{Dna, FlatMesh, GENES, Geometry, PlantMesh, Scale};

/// Every gene has a value that it is allowed.
pub fn assert_in_range(dna: &Dna) {
    for gene in GENES {
        let [low, high] = gene.range;
        let value = gene.get(dna);
        assert!((low..=high).contains(&value), "{} is {value}", gene.name);
        assert!(gene.scale != Scale::Whole || value.fract() == 0.0, "{} is {value}", gene.name);
    }
}

/// A 3D mesh is complete and finite, has unit normals, and lies within `reach` metres of its foot.
pub fn assert_sound_3d(mesh: &PlantMesh, reach: f32, what: &str) {
    for part in [&mesh.wood, &mesh.foliage] {
        let Geometry { indices, positions, normals, tangents, uvs: [uvs, wind], colors, .. } = part;
        assert_eq!(
            [normals.len(), uvs.len(), wind.len(), colors.len()],
            [positions.len(); 4],
            "{what}"
        );
        assert_eq!(indices.len() % 3, 0, "{what}");
        assert!(indices.iter().all(|&index| (index as usize) < positions.len()), "{what}");
        let is_near = |&position: &[f32; 3]| Vec3::from(position).length() < reach;
        assert!(positions.iter().all(is_near), "{what}: too large, or not finite");

        let is_unit = |direction: &[f32]| (Vec3::from_slice(direction).length() - 1.0).abs() < 4e-4;
        assert!(normals.iter().all(|normal| is_unit(normal)), "{what}: a normal's length");
        assert!(tangents.iter().all(|tangent| is_unit(tangent)), "{what}: a tangent's length");
        assert!(are_finite(uvs.as_flattened()), "{what}");
        assert!(are_from_0_to_1(wind.as_flattened()), "{what}");
        assert!(are_from_0_to_1(colors.as_flattened()), "{what}");
    }
}

/// A 2D mesh is complete and finite, and lies within `reach` metres of its foot.
pub fn assert_sound_2d(mesh: &FlatMesh, reach: f32, what: &str) {
    let FlatMesh { positions, colors, distances, sways, phases, indices, .. } = mesh;
    assert_eq!(
        [colors.len(), distances.len(), sways.len(), phases.len()],
        [positions.len(); 4],
        "{what}"
    );
    assert!(indices.iter().all(|&index| (index as usize) < positions.len()), "{what}");
    let is_near = |&position: &[f32; 2]| Vec2::from(position).length() < reach;
    assert!(positions.iter().all(is_near), "{what}: too large in 2D, or not finite");
    assert!(are_from_0_to_1(distances), "{what}");
    assert!(are_finite(sways.as_flattened()), "{what}");
}

fn are_finite(values: &[f32]) -> bool {
    values.iter().all(|value| value.is_finite())
}

fn are_from_0_to_1(values: &[f32]) -> bool {
    values.iter().all(|value| (0.0..=1.0).contains(value))
}
