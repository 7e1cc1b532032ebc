//! One shape with its effects, and how strong it is at a place. `draw_masks.wgsl` does the same sums.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::ContentId;

use super::Dirt;
use crate::Area;
use crate::stamps::{Owner, Painting};

/// The fixed-point 1 of pulls and depths.
pub const FULL: u32 = 65_535;
/// Levels are whole numbers of steps, and this many make a metre.
pub const LEVEL_STEPS: f64 = 4096.0;
/// A hard edge still fades over this many metres, so that rounding cannot flip a point on it.
const HARDEST_EDGE: f32 = 0.002;
/// Metres over which one piece of a road gives way to the next.
const JOINT: f32 = 0.5;

/// A stamp, or a part of one, in its place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// Whose it is.
    pub owner: Owner,
    /// What its form counts from.
    pub centre: DVec2,
    /// Its outline.
    pub form: Form,
    /// It does nothing outside this.
    pub area: Area,
    /// Metres across, for judging from how far it shows.
    pub size: f32,
    /// Metres across the narrow way, of what its material covers.
    pub thickness: f32,
    /// Metres inside the outline over which it fades in.
    pub soft: f32,
    /// In metres.
    pub depth: f32,
    /// In [`LEVEL_STEPS`], at the start and the end of a segment.
    pub level: Option<[i32; 2]>,
    /// Whether it makes a hole.
    pub hole: bool,
    /// From 0 to 1.
    pub tint: f32,
    /// An index into the world's materials, and its opacity.
    pub material: Option<(u8, f32)>,
    /// The image of a [`Form::Painted`]. A file holds each just once, apart from its marks.
    #[serde(skip)]
    pub painting: Option<Painting>,
}

/// The outline of a [`Mark`], in metres from its centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Form {
    /// A rectangle, or with enough rounding a circle.
    Box {
        /// The unit direction of its own x.
        axis: Vec2,
        /// Half its sides.
        half: Vec2,
        /// The radius of its corners.
        round: f32,
    },
    /// Its corners.
    Polygon(Vec<Vec2>),
    /// A straight piece of road.
    Segment {
        /// Where it ends. It starts at the opposite.
        end: Vec2,
        /// To the outside of its shoulders.
        radius: f32,
        /// At each end that meets another piece, the direction of the road there.
        joints: [Option<Vec2>; 2],
    },
    /// A rectangle that one channel of an image weights.
    Painted {
        /// The unit direction of its own x.
        axis: Vec2,
        /// Half its sides, negative where it is mirrored.
        half: Vec2,
        /// Which image.
        painting: ContentId,
        /// Which channel.
        channel: u8,
    },
}

fn ease(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn to_segment(from_start: Vec2, along: Vec2) -> f32 {
    (from_start
        - along * (from_start.dot(along) / along.length_squared().max(1e-12)).clamp(0.0, 1.0))
    .length()
}

fn to_box(at: Vec2, axis: Vec2, half: Vec2, round: f32) -> f32 {
    let past = Vec2::new(at.dot(axis), axis.perp_dot(at)).abs() - half.abs() + round;
    past.max(Vec2::ZERO).length() + past.max_element().min(0.0) - round
}

impl Mark {
    /// Whether it moves the ground.
    #[inline]
    pub fn has_relief(&self) -> bool {
        self.depth > 0.0 || self.level.is_some()
    }

    /// Whether it moves the ground or makes a hole.
    #[inline]
    pub fn reshapes(&self) -> bool {
        self.has_relief() || self.hole
    }

    /// What its coming or going leaves to do.
    pub fn dirt(&self) -> Dirt {
        Dirt { area: self.area, size: self.size, reshapes: self.reshapes(), is_edit: true }
    }

    /// Metres from `position` to its outline, negative inside.
    pub fn distance(&self, position: DVec2) -> f32 {
        self.outside(self.local(position), 0.0)
    }

    /// Whether its outline comes within `metres` of a place, and any image of its is strong there.
    pub fn is_near(&self, position: DVec2, metres: f32) -> bool {
        let is_painted = matches!(self.form, Form::Painted { .. });
        self.distance(position) <= metres
            && (!is_painted || self.share(self.local(position)).0 > 0.4)
    }

    fn local(&self, position: DVec2) -> Vec2 {
        (position - self.centre).as_vec2()
    }

    /// `rounding` keeps a rectangle's soft edge from creasing at the corners.
    fn outside(&self, at: Vec2, rounding: f32) -> f32 {
        match &self.form {
            Form::Box { axis, half, round } => to_box(at, *axis, *half, round.max(rounding)),
            Form::Painted { axis, half, .. } => to_box(at, *axis, *half, rounding),
            Form::Segment { end, radius, .. } => to_segment(at + *end, 2.0 * *end) - radius,
            Form::Polygon(corners) => {
                let (mut is_inside, mut nearest) = (false, f32::INFINITY);
                for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                    let (edge, offset) = (to - from, at - from);
                    is_inside ^=
                        (from.y > at.y) != (to.y > at.y) && offset.x < edge.x * offset.y / edge.y;
                    nearest = nearest.min(to_segment(offset, edge));
                }
                if is_inside { -nearest } else { nearest }
            }
        }
    }

    /// What multiplies its effects at a place, and how far along a segment that is.
    ///
    /// The pieces of a road share the ground out at their joints, so that they add up to one.
    fn share(&self, at: Vec2) -> (f32, f32) {
        match (&self.form, &self.painting) {
            (Form::Painted { axis, half, channel, .. }, Some(painting)) => (
                painting.sample(
                    Vec2::new(at.dot(*axis), axis.perp_dot(at)) / *half * 0.5 + 0.5,
                    *channel,
                ),
                0.0,
            ),
            (Form::Segment { end, joints, .. }, _) => {
                let forward = end.normalize_or_zero();
                let past = [
                    (at + *end).dot(joints[0].unwrap_or(forward)),
                    (at - *end).dot(joints[1].unwrap_or(forward)),
                ];
                let begun = joints[0].map_or(1.0, |_| (past[0] / JOINT + 0.5).clamp(0.0, 1.0));
                let ended = joints[1].map_or(0.0, |_| (past[1] / JOINT + 0.5).clamp(0.0, 1.0));
                let slack = joints.map(|joint| joint.map_or(0.0, |_| 0.5));
                (
                    (begun - ended).max(0.0),
                    (past[0] / (past[0] - past[1]).max(0.01)).clamp(-slack[0], 1.0 + slack[1]),
                )
            }
            _ => (1.0, 0.0),
        }
    }

    /// The strength of its depth, level and tint, and how far along a segment the place is.
    pub(crate) fn weight(&self, position: DVec2) -> (f32, f32) {
        let at = self.local(position);
        let inside = (HARDEST_EDGE - self.soft).max(0.0) - self.outside(at, self.soft);
        if inside <= 0.0 {
            return (0.0, 0.0);
        }
        let (share, along) = self.share(at);
        (share * ease(inside / self.soft.max(HARDEST_EDGE)), along)
    }

    /// How much of a hole it makes, out of [`FULL`].
    pub(crate) fn hole_at(&self, position: DVec2) -> u32 {
        let at = self.local(position);
        match self.form {
            _ if !self.hole => 0,
            Form::Segment { .. } => FULL * u32::from(self.outside(at, 0.0) + self.soft <= 0.0),
            _ if self.outside(at, 0.0) > 0.0 => 0,
            _ => fixed(self.share(at).0),
        }
    }

    /// How much of the ground its material covers.
    pub(crate) fn cover(&self, position: DVec2) -> f32 {
        let at = self.local(position);
        let (inset, fade) = self.paint_edge();
        let inside = -self.outside(at, self.soft) - inset;
        self.material.map_or(0.0, |(_, opacity)| opacity)
            * self.share(at).0
            * ease(inside / fade.max(HARDEST_EDGE) + 0.5)
    }

    /// Metres from the outline to the middle of the material's edge, and that edge's width.
    pub fn paint_edge(&self) -> (f32, f32) {
        match self.form {
            Form::Segment { .. } => (self.soft, (self.thickness / 4.0).min(2.0 * self.soft)),
            _ => (self.soft / 2.0, self.soft),
        }
    }
}

fn fixed(share: f32) -> u32 {
    (share.min(1.0) * FULL as f32 + 0.5) as u32
}

/// What marks do to the height of one place. It is all integers, so their order cannot matter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sum {
    pull: i64,
    levels: i64,
    depth: i64,
}

impl Sum {
    /// With a `max_depth` of infinity the mark only levels.
    #[inline]
    pub(crate) fn add(&mut self, mark: &Mark, position: DVec2, max_depth: f32) {
        let (weight, along) = mark.weight(position);
        self.depth += i64::from(fixed(weight * (mark.depth / max_depth)));
        if let Some([start, end]) = mark.level {
            let pull = i64::from(fixed(weight));
            self.pull += pull;
            self.levels += pull * (i64::from(start) + (along * (end - start) as f32) as i64);
        }
    }

    /// From 0 to 1: how far the ground is pulled.
    pub(crate) fn pull(&self) -> f64 {
        (self.pull as f64 / f64::from(FULL)).min(1.0)
    }

    /// The metres that they add to ground at `height`.
    #[inline]
    pub(crate) fn rise(&self, height: f64, max_depth: f32) -> f64 {
        let level = self.levels as f64 / self.pull.max(1) as f64 / LEVEL_STEPS;
        self.pull() * (level - height)
            - (self.depth as f64 / f64::from(FULL)).min(1.0) * f64::from(max_depth)
    }
}
