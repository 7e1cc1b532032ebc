//! How each of ARKit's shapes moves the face.

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::smoothstep;

use super::point::{CORNER_FOLLOWS, Motion, Point, Role};
use super::skull::lip_line;

/// A shape's name, and what it does to a vertex.
type Muscle = (&'static str, fn(&Point) -> Motion);

const JAW_DROP: Vec3 = vec3(0.0, -0.042, -0.008);
const GAZE: f32 = 0.0105;

fn slide(by: Vec2) -> Motion {
    (by, Vec3::ZERO)
}

fn push(by: Vec3) -> Motion {
    (Vec2::ZERO, by)
}

/// Given for the left. Each is mirrored for the right.
pub(super) const PAIRED: [Muscle; 20] = [
    ("eyeBlink", |p| slide(p.lids(-0.031, 0.009))),
    ("eyeSquint", |p| slide(p.lids(-0.002, 0.011))),
    ("eyeWide", |p| (p.lids(0.0105, -0.004), Vec3::Z * p.lids(0.0025, 0.0005).y)),
    ("eyeLookUp", |p| slide(p.iris() * Vec2::Y * 0.8 * GAZE)),
    ("eyeLookDown", |p| slide(p.iris() * Vec2::NEG_Y * 0.8 * GAZE + p.lids(-0.005, 0.0))),
    ("eyeLookIn", |p| slide(p.iris() * Vec2::NEG_X * GAZE)),
    ("eyeLookOut", |p| slide(p.iris() * Vec2::X * GAZE)),
    ("browDown", |p| {
        let lid = p.slanted_lid(-0.013, 0.0);
        (p.brow(vec2(-0.008, -0.029), vec2(-0.003, 0.002)) + lid, Vec3::Z * -0.1 * lid.y)
    }),
    ("browOuterUp", |p| {
        let arch = Vec2::Y * 0.005 * smoothstep(0.055, 0.0, (p.at.x - 0.05).abs());
        slide(p.brow(vec2(0.0, 0.008) + arch, vec2(-0.003, 0.02) + arch))
    }),
    ("cheekSquint", |p| {
        let cheek = p.near(vec2(0.062, -0.035), vec2(0.055, 0.05));
        (Vec2::Y * 0.009 * cheek + p.lids(0.0, 0.005), Vec3::Z * 0.005 * cheek)
    }),
    ("noseSneer", |p| {
        let nose = if p.role == Role::Nose { smoothstep(-0.015, 0.015, p.at.x) } else { 0.0 };
        let beside = p.near(vec2(0.022, -0.038), vec2(0.04, 0.04));
        let brow = p.brow(vec2(-0.001, -0.004), Vec2::ZERO);
        (Vec2::Y * 0.008 * beside + brow, vec3(0.0, 0.007 * nose, 0.003 * beside))
    }),
    ("mouthSmile", |p| {
        let cheek = p.near(vec2(0.062, -0.045), vec2(0.045, 0.04));
        (vec2(0.016, 0.018) * p.corner() + Vec2::Y * 0.003 * cheek, Vec3::Z * 0.006 * cheek)
    }),
    ("mouthFrown", |p| slide(vec2(0.003, -0.019) * p.corner() + Vec2::Y * 0.003 * p.half_lips())),
    ("mouthDimple", |p| (vec2(0.008, 0.003) * p.corner(), Vec3::Z * -0.003 * p.corner())),
    ("mouthStretch", |p| slide(vec2(0.017, -0.008) * p.corner() + p.curl(-1.0) * 0.3)),
    ("mouthPress", |p| {
        let thinner = (lip_line(p.at.x) - p.at.y) * 0.6 * p.lips(0.02) * p.left();
        (vec2(0.003 * p.corner(), thinner), Vec3::Z * -0.002 * p.lips(0.02) * p.left())
    }),
    ("mouthLowerDown", |p| slide(p.curl(-1.0))),
    ("mouthUpperUp", |p| slide(p.curl(1.0))),
    ("mouth", |p| slide(vec2(0.018, 0.003 * p.across) * p.lips(0.06))),
    ("jaw", |p| push(Vec3::X * 0.014 * p.sealed_jaw())),
];

pub(super) const SINGLE: [Muscle; 12] = [
    ("browInnerUp", |p| {
        let half = |p: &Point| {
            // The brow sags in its middle, which is what tells worry from surprise.
            let sag = vec2(0.0, -0.007) * smoothstep(0.036, 0.0, (p.at.x - 0.05).abs());
            p.brow(vec2(-0.002, 0.023) + sag, vec2(0.0, -0.009) + sag) + p.slanted_lid(0.0, -0.006)
        };
        slide(half(p) + half(&p.mirrored()) * vec2(-1.0, 1.0))
    }),
    ("cheekPuff", |p| {
        // Each cheek stretches over a ball.
        let out = p.at - vec3(0.066_f32.copysign(p.at.x), -0.064, 0.06);
        let inside = 0.057 - out.length();
        let fillet = (0.015 - inside.abs()).max(0.0);
        let swell = inside.max(0.0) + fillet * fillet / 0.06;
        let is_free = f32::from(p.role == Role::Skin) * smoothstep(0.0, 0.03, p.from_lips);
        push(out.normalize() * swell * is_free * smoothstep(-0.01, -0.055, p.at.y))
    }),
    ("jawOpen", |p| push(JAW_DROP * p.jaw())),
    ("jawForward", |p| push(Vec3::Z * 0.012 * p.sealed_jaw())),
    // At the lips, this undoes exactly the gap that `jawOpen` makes.
    ("mouthClose", |p| push(JAW_DROP * (CORNER_FOLLOWS - p.jaw()) * p.lips(0.05))),
    ("mouthFunnel", |p| {
        let ring = vec2(-0.016 * p.across, 0.006 * p.above) * p.lips(0.055);
        (ring, Vec3::Z * 0.012 * p.lips(0.035))
    }),
    ("mouthPucker", |p| {
        let fuller = (p.at.y - lip_line(p.at.x)) * 0.5 * p.lips(0.025);
        (vec2(-0.017 * p.across * p.lips(0.06), fuller), Vec3::Z * 0.015 * p.lips(0.035))
    }),
    ("mouthRollLower", |p| p.roll(-1.0)),
    ("mouthRollUpper", |p| p.roll(1.0)),
    ("mouthShrugLower", |p| p.shrug(-1.0)),
    ("mouthShrugUpper", |p| p.shrug(1.0)),
    ("tongueOut", |p| {
        let tip = if p.role == Role::Tongue { smoothstep(0.05, 0.11, p.at.z) } else { 0.0 };
        push(vec3(0.0, 0.003 - 0.004 * tip, 0.04) * tip.sqrt())
    }),
];
