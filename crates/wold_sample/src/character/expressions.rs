//! How each of ARKit's shapes moves the face.

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::smoothstep;

use super::skull::lip_line;
use super::vertex::{CORNER_FOLLOWS, FaceVertex, Lip, Motion, Role};

/// A blend shape's name, and what it does to a vertex.
type BlendShape = (&'static str, fn(&FaceVertex) -> Motion);

/// How far the jaw moves when it is wide open.
const JAW_DROP: Vec3 = vec3(0.0, -0.042, -0.008);
/// How far an iris moves when the eye looks fully to one side.
const GAZE: f32 = 0.0105;

/// The blend shapes that come in pairs. Each is given for the left, and is mirrored for the right.
pub(super) const PAIRED: [BlendShape; 20] = [
    ("eyeBlink", |v| Motion::slide(v.lids(-0.031, 0.009))),
    ("eyeSquint", |v| Motion::slide(v.lids(-0.002, 0.011))),
    ("eyeWide", |v| Motion {
        slide: v.lids(0.0105, -0.004),
        push: Vec3::Z * v.lids(0.0025, 0.0005).y,
    }),
    ("eyeLookUp", |v| Motion::slide(v.iris() * Vec2::Y * 0.8 * GAZE)),
    ("eyeLookDown", |v| Motion::slide(v.iris() * Vec2::NEG_Y * 0.8 * GAZE + v.lids(-0.005, 0.0))),
    ("eyeLookIn", |v| Motion::slide(v.iris() * Vec2::NEG_X * GAZE)),
    ("eyeLookOut", |v| Motion::slide(v.iris() * Vec2::X * GAZE)),
    ("browDown", |v| {
        let lid = v.slanted_lid(-0.013, 0.0);
        Motion {
            slide: v.brow(vec2(-0.008, -0.029), vec2(-0.003, 0.002)) + lid,
            push: Vec3::Z * -0.1 * lid.y,
        }
    }),
    ("browOuterUp", |v| {
        let arch = Vec2::Y * 0.005 * smoothstep(0.055, 0.0, (v.at.x - 0.05).abs());
        Motion::slide(v.brow(vec2(0.0, 0.008) + arch, vec2(-0.003, 0.02) + arch))
    }),
    ("cheekSquint", |v| {
        let cheek = v.near(vec2(0.062, -0.035), vec2(0.055, 0.05));
        Motion {
            slide: Vec2::Y * 0.009 * cheek + v.lids(0.0, 0.005),
            push: Vec3::Z * 0.005 * cheek,
        }
    }),
    ("noseSneer", |v| {
        let nose = if v.role == Role::Nose { smoothstep(-0.015, 0.015, v.at.x) } else { 0.0 };
        let beside = v.near(vec2(0.022, -0.038), vec2(0.04, 0.04));
        let brow = v.brow(vec2(-0.001, -0.004), Vec2::ZERO);
        Motion {
            slide: Vec2::Y * 0.008 * beside + brow,
            push: vec3(0.0, 0.007 * nose, 0.003 * beside),
        }
    }),
    ("mouthSmile", |v| {
        let cheek = v.near(vec2(0.062, -0.045), vec2(0.045, 0.04));
        Motion {
            slide: vec2(0.016, 0.018) * v.corner() + Vec2::Y * 0.003 * cheek,
            push: Vec3::Z * 0.006 * cheek,
        }
    }),
    ("mouthFrown", |v| {
        Motion::slide(vec2(0.003, -0.019) * v.corner() + Vec2::Y * 0.003 * v.half_lips())
    }),
    ("mouthDimple", |v| Motion {
        slide: vec2(0.008, 0.003) * v.corner(),
        push: Vec3::Z * -0.003 * v.corner(),
    }),
    ("mouthStretch", |v| {
        Motion::slide(vec2(0.017, -0.008) * v.corner() + v.curl(Lip::Lower) * 0.3)
    }),
    ("mouthPress", |v| {
        let thinner = (lip_line(v.at.x) - v.at.y) * 0.6 * v.lips(0.02) * v.left();
        Motion {
            slide: vec2(0.003 * v.corner(), thinner),
            push: Vec3::Z * -0.002 * v.lips(0.02) * v.left(),
        }
    }),
    ("mouthLowerDown", |v| Motion::slide(v.curl(Lip::Lower))),
    ("mouthUpperUp", |v| Motion::slide(v.curl(Lip::Upper))),
    ("mouth", |v| Motion::slide(vec2(0.018, 0.003 * v.across) * v.lips(0.06))),
    ("jaw", |v| Motion::push(Vec3::X * 0.014 * v.sealed_jaw())),
];

/// The blend shapes that move both sides of the face at once.
pub(super) const SINGLE: [BlendShape; 12] = [
    ("browInnerUp", |v| {
        let half = |v: &FaceVertex| {
            // The brow sags in its middle, which is what tells worry from surprise.
            let sag = vec2(0.0, -0.007) * smoothstep(0.036, 0.0, (v.at.x - 0.05).abs());
            v.brow(vec2(-0.002, 0.023) + sag, vec2(0.0, -0.009) + sag) + v.slanted_lid(0.0, -0.006)
        };
        Motion::slide(half(v) + half(&v.mirrored()) * vec2(-1.0, 1.0))
    }),
    ("cheekPuff", |v| {
        // Each cheek stretches over a ball.
        let out = v.at - vec3(0.066_f32.copysign(v.at.x), -0.064, 0.06);
        let inside = 0.057 - out.length();
        let fillet = (0.015 - inside.abs()).max(0.0);
        let swell = inside.max(0.0) + fillet * fillet / 0.06;
        let is_free = f32::from(v.role == Role::Skin) * smoothstep(0.0, 0.03, v.from_lips);
        Motion::push(out.normalize() * swell * is_free * smoothstep(-0.01, -0.055, v.at.y))
    }),
    ("jawOpen", |v| Motion::push(JAW_DROP * v.jaw())),
    ("jawForward", |v| Motion::push(Vec3::Z * 0.012 * v.sealed_jaw())),
    // At the lips, this undoes exactly the gap that `jawOpen` makes.
    ("mouthClose", |v| Motion::push(JAW_DROP * (CORNER_FOLLOWS - v.jaw()) * v.lips(0.05))),
    ("mouthFunnel", |v| {
        let ring = vec2(-0.016 * v.across, 0.006 * v.above) * v.lips(0.055);
        Motion { slide: ring, push: Vec3::Z * 0.012 * v.lips(0.035) }
    }),
    ("mouthPucker", |v| {
        let fuller = (v.at.y - lip_line(v.at.x)) * 0.5 * v.lips(0.025);
        Motion {
            slide: vec2(-0.017 * v.across * v.lips(0.06), fuller),
            push: Vec3::Z * 0.015 * v.lips(0.035),
        }
    }),
    ("mouthRollLower", |v| v.roll(Lip::Lower)),
    ("mouthRollUpper", |v| v.roll(Lip::Upper)),
    ("mouthShrugLower", |v| v.shrug(Lip::Lower)),
    ("mouthShrugUpper", |v| v.shrug(Lip::Upper)),
    ("tongueOut", |v| {
        let tip = if v.role == Role::Tongue { smoothstep(0.05, 0.11, v.at.z) } else { 0.0 };
        Motion::push(vec3(0.0, 0.003 - 0.004 * tip, 0.04) * tip.sqrt())
    }),
];
