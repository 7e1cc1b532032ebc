//! A vertex of the face, and how strongly each muscle holds it.

use glam::{Vec2, Vec3, vec2, vec3};
use wold_core::noise::{mix, smoothstep};

use super::features::PUPIL;
use super::skull::{MOUTH, bump, eyeball, face, lip_line};

/// The share of the jaw's movement that the corners of the mouth follow.
pub(super) const CORNER_FOLLOWS: f32 = 0.35;

/// What a vertex belongs to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Skin,
    /// `direction` is from the eye's middle, with x towards the ear. `grip` is 1 at the lid's edge.
    Lid {
        direction: Vec2,
        grip: f32,
    },
    Eye,
    Brow,
    Nose,
    Jaw,
    Tongue,
    Fixed,
}

/// A vertex at rest, and how much each muscle has to do with it.
pub(super) struct FaceVertex {
    pub(super) at: Vec3,
    pub(super) role: Role,
    /// 1 on the skin, and 0 on what the skin does not drag.
    skin: f32,
    /// From −1 at the right corner of the mouth to 1 at the left.
    pub(super) across: f32,
    /// From −1 under the middle of the mouth to 1 over it, and 0 beside it.
    pub(super) above: f32,
    /// Metres from where the lips meet.
    pub(super) from_lips: f32,
}

/// How a blend shape moves a vertex.
pub(super) struct Motion {
    /// The metres in x and y that it slides over the face, whose height it follows.
    pub(super) slide: Vec2,
    /// The metres that it is then pushed.
    pub(super) push: Vec3,
}

impl Motion {
    pub(super) fn slide(slide: Vec2) -> Self {
        Self { slide, push: Vec3::ZERO }
    }

    pub(super) fn push(push: Vec3) -> Self {
        Self { slide: Vec2::ZERO, push }
    }
}

/// Picks one of the two lips.
#[derive(Clone, Copy)]
pub(super) enum Lip {
    Upper,
    Lower,
}

impl Lip {
    /// 1 for the upper lip, and −1 for the lower.
    fn sign(self) -> f32 {
        match self {
            Self::Upper => 1.0,
            Self::Lower => -1.0,
        }
    }
}

impl FaceVertex {
    pub(super) fn new(at: Vec3, role: Role) -> Self {
        // Elliptic coordinates about the mouth's corners are smooth everywhere but between the lips.
        let level = vec2(at.x, at.y - lip_line(at.x));
        let [left, right] = [MOUTH.x, -MOUTH.x].map(|x| level.distance(Vec2::X * x));
        let across = (right - left) / (2.0 * MOUTH.x);
        let out = (right + left) / 2.0;
        let skin = match role {
            Role::Skin => smoothstep(0.0, 0.05, at.z),
            Role::Lid { grip, .. } => 1.0 - grip.sqrt(),
            _ => 0.0,
        };
        let above = (1.0 - across * across).max(0.0).sqrt().copysign(level.y);
        let from_lips = (out * out - MOUTH.x * MOUTH.x).max(0.0).sqrt();
        Self { at, role, skin, across, above, from_lips }
    }

    /// The matching vertex on the other side of the face.
    pub(super) fn mirrored(&self) -> Self {
        Self { at: self.at * vec3(-1.0, 1.0, 1.0), across: -self.across, ..*self }
    }

    /// 1 on the skin at `centre`, falling to 0 at `reach` from it.
    pub(super) fn near(&self, centre: Vec2, reach: Vec2) -> f32 {
        self.skin * bump(self.at.truncate(), centre, reach)
    }

    /// Raises the middles of the left eye's lids by so many metres.
    pub(super) fn lids(&self, upper: f32, lower: f32) -> Vec2 {
        match self.role {
            Role::Lid { direction: Vec2 { y, .. }, grip } if self.at.x > 0.0 => {
                Vec2::Y * grip * if y > 0.0 { upper * y } else { lower * -y }
            }
            _ => Vec2::ZERO,
        }
    }

    /// Raises the upper lid by one amount near the nose and another near the ear.
    pub(super) fn slanted_lid(&self, inner: f32, outer: f32) -> Vec2 {
        let Role::Lid { direction, .. } = self.role else { return Vec2::ZERO };
        self.lids(mix(inner, outer, smoothstep(-0.9, 0.9, direction.x)), 0.0)
    }

    /// 1 on the left iris, falling to 0 at the rim of that eye.
    pub(super) fn iris(&self) -> f32 {
        let is_left_eye = self.role == Role::Eye && self.at.x > 0.0;
        f32::from(is_left_eye) * smoothstep(0.04, 0.017, self.at.truncate().distance(PUPIL))
    }

    /// Moves the two ends of the left brow, and the forehead with them.
    pub(super) fn brow(&self, inner: Vec2, outer: Vec2) -> Vec2 {
        let hold = match self.role {
            Role::Brow => f32::from(self.at.x > 0.0),
            _ => 0.6 * self.near(vec2(0.045, 0.06), vec2(0.07, 0.055)),
        };
        inner.lerp(outer, smoothstep(0.005, 0.095, self.at.x)) * hold
    }

    /// The share of the jaw's movement that the vertex follows.
    pub(super) fn jaw(&self) -> f32 {
        let follows = if self.above > 0.0 {
            CORNER_FOLLOWS * (1.0 - self.above)
        } else {
            mix(CORNER_FOLLOWS, 1.0, -self.above)
        };
        match self.role {
            Role::Jaw | Role::Tongue => 1.0,
            Role::Skin => {
                follows * smoothstep(-0.01, -0.07, self.at.y) * smoothstep(-0.06, 0.04, self.at.z)
            }
            _ => 0.0,
        }
    }

    /// The share of the jaw's movement that the vertex follows when both lips move alike, so that they stay together.
    pub(super) fn sealed_jaw(&self) -> f32 {
        mix(self.jaw(), 0.7, self.lips(0.04))
    }

    /// 1 where the lips meet, and 0 from `reach` away.
    pub(super) fn lips(&self, reach: f32) -> f32 {
        self.skin * smoothstep(reach, 0.0, self.from_lips)
    }

    /// 1 on the left half of the mouth, and 0 on the right.
    pub(super) fn left(&self) -> f32 {
        smoothstep(-0.6, 0.6, self.across)
    }

    /// 1 on the left half of the lips, and 0 away from it.
    pub(super) fn half_lips(&self) -> f32 {
        self.lips(0.04) * self.left()
    }

    /// 1 at the left corner of the mouth, and 0 at its middle.
    pub(super) fn corner(&self) -> f32 {
        self.across.max(0.0) * self.across * self.lips(0.075)
    }

    /// 1 at the middle of one lip, and 0 at the corners of the mouth and on the other lip.
    fn on_lip(&self, lip: Lip) -> f32 {
        (self.above * lip.sign()).max(0.0)
    }

    /// Draws the left half of one lip off the teeth.
    pub(super) fn curl(&self, lip: Lip) -> Vec2 {
        let middle = self.on_lip(lip);
        Vec2::Y * lip.sign() * 0.013 * middle * (2.0 - middle) * self.half_lips()
    }

    /// Rolls one lip in over the teeth.
    pub(super) fn roll(&self, lip: Lip) -> Motion {
        let hold = self.on_lip(lip) * self.lips(0.022);
        Motion {
            slide: Vec2::Y * (lip_line(self.at.x) - self.at.y) * 0.7 * hold,
            push: Vec3::Z * -0.0035 * hold,
        }
    }

    /// Raises both lips, and pouts one.
    pub(super) fn shrug(&self, lip: Lip) -> Motion {
        let rise = 0.006 * self.above * self.above * self.lips(0.05);
        // Where they meet they move alike, or the teeth would show between them.
        let pout = mix(self.on_lip(lip), 0.5 * self.above.abs(), self.lips(0.008));
        Motion { slide: Vec2::Y * rise, push: Vec3::Z * 0.007 * pout * self.lips(0.04) }
    }

    /// How far a motion moves the vertex, once its slide has followed the face or the eyeball.
    pub(super) fn offset(&self, Motion { slide, push }: Motion) -> Vec3 {
        if slide == Vec2::ZERO {
            return push;
        }
        // Towards the head's outline the face is too steep to slide over.
        let from = self.at.truncate();
        let freedom = smoothstep(1.0, 0.75, (from / vec2(0.124, 0.155)).length());
        let slide = if self.role == Role::Brow { slide } else { slide * freedom };
        let surface = if self.role == Role::Eye { eyeball } else { face };
        slide.extend(surface(from + slide) - surface(from)) + push
    }
}
