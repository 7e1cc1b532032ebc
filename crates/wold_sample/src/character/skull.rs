//! The form of the head, and where its features lie.
//!
//! The face is a height over x and y. Lids, lips and brows slide over that height, so that no mix
//! of shapes sinks them into it.

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::smoothstep;

use crate::math::unit_circle;

const HALF_HEIGHT: f32 = 0.155;
/// The middle of the left eye.
pub(super) const EYE: Vec2 = vec2(0.051, 0.008);
/// Half the width and height between its lids.
pub(super) const EYE_OPENING: Vec2 = vec2(0.028, 0.019);
/// The left corner of the mouth.
pub(super) const MOUTH: Vec2 = vec2(0.034, -0.078);

/// 1 at `centre`, falling to 0 at `reach` from it.
pub(super) fn bump(at: Vec2, centre: Vec2, reach: Vec2) -> f32 {
    let inside = (1.0 - ((at - centre) / reach).length_squared()).max(0.0);
    inside * inside * inside
}

/// The height of a superellipse: a unit circle that is squarer as `power` rises past 2.
fn arch(across: f32, power: f32) -> f32 {
    libm::powf((1.0 - libm::powf(across.abs(), power)).max(0.0), 1.0 / power)
}

/// A level cut through the head.
struct Section {
    half_width: f32,
    /// The z at which it is widest.
    middle: f32,
    /// How far it reaches in front of `middle`.
    front: f32,
    /// How far it reaches behind `middle`.
    back: f32,
}

fn section(y: f32) -> Section {
    let up = y / HALF_HEIGHT;
    let down = (-up).max(0.0);
    let middle = 0.045 * down * down;
    Section {
        half_width: 0.124 * arch(up, if y > 0.0 { 2.4 } else { 2.25 }),
        middle,
        front: (0.116 - 0.8 * middle) * arch(up, if y > 0.0 { 2.6 } else { 3.0 }),
        back: 0.13 * arch(up, 2.2),
    }
}

/// The z of the face, were it an egg.
fn egg(at: Vec2) -> f32 {
    let cut = section(at.y);
    cut.middle + cut.front * arch(at.x / cut.half_width.max(1e-6), 2.35)
}

/// The z of the eyeballs. They are shallow, because a morph moves a lid in a straight line.
pub(super) fn eyeball(at: Vec2) -> f32 {
    egg(at) + 0.0005 - 5.5 * vec2(at.x.abs(), at.y).distance_squared(EYE)
}

/// The z of the skin, as if it covered the eyes.
pub(super) fn face(at: Vec2) -> f32 {
    let left = vec2(at.x.abs(), at.y);
    let eye_socket = 0.006 * bump(left, EYE, vec2(0.051, 0.06));
    let cheek = 0.008 * bump(left, vec2(0.064, -0.048), vec2(0.052, 0.046));
    let nose = 0.014 * bump(at, vec2(0.0, -0.022), vec2(0.022, 0.052));
    let muzzle = 0.006 * bump(at, vec2(0.0, -0.074), vec2(0.06, 0.045));
    let chin = 0.008 * bump(at, vec2(0.0, -0.126), vec2(0.045, 0.028));
    let flesh = egg(at) - eye_socket + cheek + nose + muzzle + chin;

    // A smooth maximum keeps the skin in front of the eyeballs.
    let lid = eyeball(at) + 0.0028;
    let blend = 0.003;
    let overlap = (blend - (flesh - lid).abs()).max(0.0);
    flesh.max(lid) + overlap * overlap / (4.0 * blend)
}

/// The point that is `lift` in front of the skin.
pub(super) fn on_face(at: Vec2, lift: f32) -> Vec3 {
    at.extend(face(at) + lift)
}

/// The skin at an angle from the nose towards the left ear, and an angle up from level.
pub(super) fn scalp(longitude: f32, latitude: f32) -> Vec3 {
    let turned = unit_circle(longitude);
    let y = HALF_HEIGHT * unit_circle(latitude).y;
    let cut = section(y);
    let x = cut.half_width * turned.y;
    let is_on_face = turned.x > 1e-4 && cut.half_width > 0.0;
    if is_on_face { on_face(vec2(x, y), 0.0) } else { vec3(x, y, cut.middle + cut.back * turned.x) }
}

/// The y at which the lips meet, in a faint smile.
pub(super) fn lip_line(x: f32) -> f32 {
    MOUTH.y + 0.006 * smoothstep(0.0, 1.8 * MOUTH.x, x.abs())
}
