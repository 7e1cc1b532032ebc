//! Three glass bottles on a table.

use std::f32::consts::TAU;

use glam::{Vec3, vec2, vec3};
use wold_mesh::{Alpha, Material};

use crate::math::cylindrical;
use crate::model_builder::{ModelBuilder, dielectric};
use crate::shape::Shape;
use crate::surfaces::Surface;

const TABLE_HEIGHT: f32 = 0.8;

struct Bottle {
    /// The name of its material slot.
    slot: &'static str,
    /// A linear colour and an alpha.
    color: [f32; 4],
    /// Where it stands, from the middle of the table top.
    place: Vec3,
    /// Radii and heights, up to the foot of the lip.
    profile: &'static [(f32, f32)],
}

const BOTTLES: [Bottle; 3] = [
    Bottle {
        slot: "green glass",
        color: [0.04, 0.36, 0.1, 0.75],
        place: vec3(-0.2, 0.0, 0.0),
        profile: &[
            (0.035, 0.0),
            (0.046, 0.0),
            (0.046, 0.02),
            (0.046, 0.17),
            (0.046, 0.205),
            (0.017, 0.235),
            (0.015, 0.31),
        ],
    },
    Bottle {
        slot: "amber glass",
        color: [0.7, 0.27, 0.02, 0.75],
        place: vec3(0.19, 0.0, -0.02),
        profile: &[
            (0.055, 0.0),
            (0.075, 0.0),
            (0.072, 0.03),
            (0.04, 0.14),
            (0.018, 0.2),
            (0.017, 0.27),
        ],
    },
    Bottle {
        slot: "clear glass",
        color: [0.85, 0.93, 0.95, 0.35],
        place: vec3(-0.01, 0.0, 0.09),
        profile: &[
            (0.03, 0.0),
            (0.045, 0.0),
            (0.088, 0.045),
            (0.088, 0.115),
            (0.045, 0.16),
            (0.018, 0.168),
            (0.018, 0.25),
        ],
    },
];

/// Three bottles about 0.3 m tall on a round table of 0.8 m, as a `.glb`.
///
/// The slots are `green glass`, `amber glass`, `clear glass`, `cork` and `wood`. Each bottle is one
/// closed surface.
pub fn bottles() -> Vec<u8> {
    let mut model = ModelBuilder::new("Bottles");
    let mut corks = Vec::new();
    for Bottle { slot, color, place, profile } in BOTTLES {
        // Just clear of the table, so that the two do not fight over a depth.
        let foot = place + Vec3::Y * (TABLE_HEIGHT + 0.001);
        let material =
            Material { base_color: color, alpha: Alpha::Blend, ..dielectric([1.0; 3], 0.05) };
        model.add(slot, material, [glass(profile).moved(foot)]);
        let (neck_radius, neck_top) = profile[profile.len() - 1];
        corks.push(cork(neck_radius).moved(foot + Vec3::Y * (neck_top + 0.0185)));
    }
    model.add("cork", dielectric([0.5, 0.31, 0.15], 0.95), corks);
    let wood = model.surface(Surface::Wood);
    model.add("wood", wood, [table()]);
    model.into_glb()
}

/// A bottle with this profile, closed by a bottom and a lip.
fn glass(profile: &[(f32, f32)]) -> Shape {
    let (neck, y) = profile[profile.len() - 1];
    let lip = [
        (neck, y + 0.002),
        (neck + 0.007, y + 0.003),
        (neck + 0.007, y + 0.018),
        (neck - 0.004, y + 0.018),
        (0.0, y + 0.018),
    ];
    Shape::lathe(32, 2, &[&[(0.0, 0.0)], profile, &lip].concat())
}

/// The part of a cork that stands out of a neck of this radius.
fn cork(neck: f32) -> Shape {
    let profile = [
        (0.0, 0.0),
        (neck - 0.004, 0.0),
        (neck - 0.003, 0.004),
        (neck - 0.001, 0.022),
        (neck - 0.002, 0.025),
        (0.0, 0.025),
    ];
    Shape::lathe(14, 1, &profile)
}

/// A round table on three splayed legs.
fn table() -> Shape {
    let top = [
        (0.0, -0.045),
        (0.36, -0.045),
        (0.39, -0.045),
        (0.39, 0.0),
        (0.37, 0.0),
        (0.36, 0.0),
        (0.0, 0.0),
    ];
    let mut top = Shape::lathe(36, 1, &top).moved(Vec3::Y * TABLE_HEIGHT);
    top.uvs = top.positions.iter().map(|at| vec2(at.z, at.x) * 0.5).collect();
    let legs = (0..3).map(|leg| {
        let at = |radius: f32, y: f32| cylindrical(TAU * (leg as f32 + 0.5) / 3.0, radius, y);
        let path = [at(0.34, -0.01).extend(0.022), at(0.2, TABLE_HEIGHT - 0.03).extend(0.034)];
        let stretcher = [at(0.0, 0.3).extend(0.018), at(0.285, 0.3).extend(0.015)];
        Shape::from_iter([Shape::tube(10, 0, &path), Shape::tube(8, 0, &stretcher)])
            .with_uvs(|uv| uv * 0.1)
    });
    legs.chain([top]).collect()
}
