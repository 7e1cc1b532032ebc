//! One shape with its effects, and how strong those are at a place.
//!
//! `draw_masks.wgsl` evaluates the same formulas on the GPU, so change both together.

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::ContentId;

use super::DirtyRegion;
use super::sum::{FIXED_ONE, to_fixed};
use crate::Area;
use crate::stamps::{Owner, Painting};

/// How many steps make a metre in the heights that stamps level the ground to.
pub const LEVEL_STEPS_PER_METRE: f64 = 4096.0;
/// A hard edge still fades over this many metres, so that rounding cannot flip a point on it.
const MIN_FALLOFF: f32 = 0.002;
/// Metres over which one segment of a road gives way to the next.
const JOINT_WIDTH: f32 = 0.5;
/// A painted stamp counts as present where its image is stronger than this.
const PAINTED_THRESHOLD: f32 = 0.4;

/// One shape of a stamp in its place in the world, with its effects on the ground.
///
/// Most stamps have one primitive. A road has one for each segment, and a painted stamp one for
/// each channel that it uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StampPrimitive {
    /// What the stamp belongs to.
    pub owner: Owner,
    /// The origin of its shape, as `x, z` in world metres.
    pub centre: DVec2,
    /// Its outline.
    pub shape: PrimitiveShape,
    /// Its bounds. It has no effect outside them.
    pub area: Area,
    /// Metres across, for judging from how far it shows.
    pub size: f32,
    /// Metres across the narrow way, of what its material covers.
    pub thickness: f32,
    /// Metres inside the outline over which it fades in.
    pub soft: f32,
    /// Metres by which it lowers the ground.
    pub depth: f32,
    /// The heights that it levels the ground to, at the start and the end of a segment, in 4096ths
    /// of a metre. They are equal in other shapes.
    pub level: Option<[i32; 2]>,
    /// Whether it makes a hole.
    pub hole: bool,
    /// How far it shifts the colour of what grows and lies on the ground, from 0 to 1.
    pub tint: f32,
    /// An index into the world's materials, and its opacity.
    pub material: Option<(u8, f32)>,
    /// The image of a painted shape. A file holds each image just once, apart from its primitives.
    #[serde(skip)]
    pub painting: Option<Painting>,
}

/// The outline of a stamp primitive, in metres from its centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum PrimitiveShape {
    /// A rectangle, or with enough rounding a circle.
    Box {
        /// The unit direction of its own x axis.
        axis: Vec2,
        /// Half the length of its sides.
        half: Vec2,
        /// The radius of its corners.
        round: f32,
    },
    /// A polygon, by its corners.
    Polygon(Vec<Vec2>),
    /// A straight piece of road.
    Segment {
        /// Where it ends. It starts at `-end`.
        end: Vec2,
        /// Metres from its middle line to the outside of its shoulders.
        radius: f32,
        /// The direction of the road at its start and its end, where another segment joins it.
        joints: [Option<Vec2>; 2],
    },
    /// A rectangle that one channel of an image weights.
    Painted {
        /// The unit direction of its own x axis.
        axis: Vec2,
        /// Half the length of its sides, negative along an axis on which it is mirrored.
        half: Vec2,
        /// The id of the image.
        painting: ContentId,
        /// The channel of the image, from 0 for red to 3 for alpha.
        channel: u8,
    },
}

/// How strongly a primitive acts at one place.
#[derive(Clone, Copy)]
pub(crate) struct Influence {
    /// What its effects are multiplied by, from 0 to 1. A road segment's is down to −1 inside a tight bend.
    pub(crate) weight: f32,
    /// How far along a road segment the place is, from 0 at its start to 1 at its end. It runs on
    /// past a joint, and is 0 in other shapes.
    pub(crate) along: f32,
}

impl StampPrimitive {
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

    /// The region that is out of date when an edit adds or removes this primitive.
    pub fn dirty_region(&self) -> DirtyRegion {
        DirtyRegion { area: self.area, size: self.size, reshapes: self.reshapes(), is_edit: true }
    }

    /// Metres from `position` to its outline, negative inside.
    pub fn distance(&self, position: DVec2) -> f32 {
        self.signed_distance(self.to_local(position), 0.0)
    }

    /// Whether its outline comes within `metres` of `position`, and its image, if it has one, is
    /// strong there.
    pub fn is_near(&self, position: DVec2, metres: f32) -> bool {
        let is_painted = matches!(self.shape, PrimitiveShape::Painted { .. });
        self.distance(position) <= metres
            && (!is_painted || self.interior(self.to_local(position)).weight > PAINTED_THRESHOLD)
    }

    /// Metres from the outline to the middle of its material's edge, and that edge's width.
    pub fn paint_edge(&self) -> (f32, f32) {
        match self.shape {
            PrimitiveShape::Segment { .. } => {
                (self.soft, (self.thickness / 4.0).min(2.0 * self.soft))
            }
            _ => (self.soft / 2.0, self.soft),
        }
    }

    /// The heights in metres that it levels the ground to at its start and its end, if it levels.
    #[inline]
    pub(crate) fn level_heights(&self) -> impl Iterator<Item = f64> {
        self.level.into_iter().flatten().map(|steps| f64::from(steps) / LEVEL_STEPS_PER_METRE)
    }

    /// The strength of its depth, level and tint at `position`. Only levelling counts a negative one.
    pub(crate) fn influence(&self, position: DVec2) -> Influence {
        let at = self.to_local(position);
        // A hard edge has its falloff outside the outline, so that the outline has full strength.
        let inside = (MIN_FALLOFF - self.soft).max(0.0) - self.signed_distance(at, self.soft);
        if inside <= 0.0 {
            return Influence { weight: 0.0, along: 0.0 };
        }
        let Influence { weight, along } = self.interior(at);
        Influence { weight: weight * smoothstep(inside / self.soft.max(MIN_FALLOFF)), along }
    }

    /// How much of a hole it makes at `position`, in fixed point.
    pub(crate) fn hole_at(&self, position: DVec2) -> u32 {
        if !self.hole {
            return 0;
        }
        let at = self.to_local(position);
        let distance = self.signed_distance(at, 0.0);
        if let PrimitiveShape::Segment { .. } = self.shape {
            // A road's hole leaves its shoulders standing.
            FIXED_ONE * u32::from(distance + self.soft <= 0.0)
        } else if distance > 0.0 {
            0
        } else {
            to_fixed(self.interior(at).weight)
        }
    }

    /// How much of the ground at `position` its material covers, from 0 to 1.
    pub fn coverage(&self, position: DVec2) -> f32 {
        let at = self.to_local(position);
        let opacity = self.material.map_or(0.0, |(_, opacity)| opacity);
        let (inset, falloff) = self.paint_edge();
        let inside = -self.signed_distance(at, self.soft) - inset;
        opacity
            * self.interior(at).weight.max(0.0)
            * smoothstep(inside / falloff.max(MIN_FALLOFF) + 0.5)
    }

    fn to_local(&self, position: DVec2) -> Vec2 {
        (position - self.centre).as_vec2()
    }

    /// Metres from a local point to the outline, negative inside. A rectangle's corners have a
    /// radius of at least `rounding`, which keeps its soft edge from creasing there.
    fn signed_distance(&self, at: Vec2, rounding: f32) -> f32 {
        match &self.shape {
            PrimitiveShape::Box { axis, half, round } => {
                distance_to_box(at, *axis, *half, round.max(rounding))
            }
            PrimitiveShape::Painted { axis, half, .. } => {
                distance_to_box(at, *axis, *half, rounding)
            }
            PrimitiveShape::Segment { end, radius, .. } => {
                distance_to_segment(at + *end, 2.0 * *end) - radius
            }
            PrimitiveShape::Polygon(corners) => distance_to_polygon(at, corners),
        }
    }

    /// Its influence at a local point, before the falloff towards its outline.
    fn interior(&self, at: Vec2) -> Influence {
        match (&self.shape, &self.painting) {
            (PrimitiveShape::Painted { axis, half, channel, .. }, Some(painting)) => {
                let uv = unrotate(at, *axis) / *half * 0.5 + 0.5;
                Influence { weight: painting.sample(uv, *channel), along: 0.0 }
            }
            (PrimitiveShape::Segment { end, joints, .. }, _) => {
                segment_influence(at, *end, *joints)
            }
            _ => Influence { weight: 1.0, along: 0.0 },
        }
    }
}

/// The influence at `at` of the road segment from `-end` to `end`.
///
/// Two segments cross-fade over a plane through their joint, so that their weights add up to one.
/// Inside a tight bend a segment's two planes cross. Beyond that both of its neighbours count in full,
/// and its own weight is negative to make up for them.
#[inline]
fn segment_influence(
    at: Vec2,
    end: Vec2,
    [start_joint, end_joint]: [Option<Vec2>; 2],
) -> Influence {
    let forward = end.normalize_or_zero();
    let past_start = (at + end).dot(start_joint.unwrap_or(forward));
    let past_end = (at - end).dot(end_joint.unwrap_or(forward));

    let cross_fade = |past: f32| (past / JOINT_WIDTH + 0.5).clamp(0.0, 1.0);
    let faded_in = if start_joint.is_some() { cross_fade(past_start) } else { 1.0 };
    let faded_out = if end_joint.is_some() { cross_fade(past_end) } else { 0.0 };

    // The slope carries on through a joint, and stops at an open end.
    let min_along = if start_joint.is_some() { -0.5 } else { 0.0 };
    let max_along = if end_joint.is_some() { 1.5 } else { 1.0 };
    let weight = faded_in - faded_out;
    let between = past_start - past_end;
    let along = past_start / if weight < 0.0 { between.min(-0.01) } else { between.max(0.01) };
    Influence { weight, along: along.clamp(min_along, max_along) }
}

/// Hermite easing from 0 to 1, flat beyond both.
fn smoothstep(t: f32) -> f32 {
    let t = t.clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// `at` in the frame whose x axis is the unit vector `axis`.
#[inline]
fn unrotate(at: Vec2, axis: Vec2) -> Vec2 {
    Vec2::new(at.dot(axis), axis.perp_dot(at))
}

/// The distance from `at` to the line segment from the origin to `end`.
fn distance_to_segment(at: Vec2, end: Vec2) -> f32 {
    offset_from_segment(at, end).length()
}

/// The way to `at` from the nearest point of the line segment from the origin to `end`.
fn offset_from_segment(at: Vec2, end: Vec2) -> Vec2 {
    let nearest = (at.dot(end) / end.length_squared().max(1e-12)).clamp(0.0, 1.0);
    at - end * nearest
}

/// The signed distance from `at` to a rectangle around the origin, with corners of radius `round`.
fn distance_to_box(at: Vec2, axis: Vec2, half: Vec2, round: f32) -> f32 {
    let past = unrotate(at, axis).abs() - half.abs() + round;
    past.max(Vec2::ZERO).length() + past.max_element().min(0.0) - round
}

/// The signed distance from `at` to a polygon, whose inside is given by the even-odd rule.
#[inline]
fn distance_to_polygon(at: Vec2, corners: &[Vec2]) -> f32 {
    let mut is_inside = false;
    let mut nearest_squared = f32::INFINITY;
    let mut from = corners.last().copied().unwrap_or_default();
    for &to in corners {
        let edge = to - from;
        let offset = at - from;
        // Count the edges that a ray from `at` towards +x crosses.
        let straddles = (from.y > at.y) != (to.y > at.y);
        is_inside ^= straddles && offset.x < edge.x * offset.y / edge.y;
        nearest_squared = nearest_squared.min(offset_from_segment(offset, edge).length_squared());
        from = to;
    }
    let nearest = nearest_squared.sqrt();
    if is_inside { -nearest } else { nearest }
}
