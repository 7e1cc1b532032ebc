//! The component that stamps the ground.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Effect, Painting, Shape, StampData};

/// Levels, digs, holes or paints the ground under its entity, for as long as it is there.
///
/// The entity's transform gives it a place, a turn about the vertical, and a scale along x and z.
/// One that makes no sense is logged and left out. Its fields are those of [`StampData`].
#[derive(Component, Clone, Debug, PartialEq, Deref, DerefMut, Reflect, Serialize, Deserialize)]
#[reflect(opaque)]
#[reflect(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_wold"]
#[serde(transparent)]
#[require(Transform)]
#[must_use]
pub struct Stamp(pub StampData);

impl Stamp {
    /// A disc.
    pub fn circle(radius: f32) -> Self {
        Self(StampData::new(Shape::Circle { radius }))
    }

    /// A rectangle around the entity, of these metres along its x and z.
    pub fn rectangle(x: f32, z: f32) -> Self {
        Self(StampData::new(Shape::Rectangle { size: vec2(x, z) }))
    }

    /// A polygon, with corners as x and z from the entity.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self(StampData::new(Shape::Polygon { corners: corners.into_iter().collect() }))
    }

    /// A rectangle in which red, green, blue and alpha each drive an effect. An effect that no
    /// channel drives follows red.
    pub fn painted(size: Vec2, painting: Painting, channels: [Option<Effect>; 4]) -> Self {
        Self(StampData::new(Shape::Painted { size, painting, channels }))
    }

    /// A road that curves through points relative to the entity, and levels the ground to them.
    /// [`Ground::drape`](crate::Ground::drape) gives points that follow the ground.
    pub fn road(points: impl IntoIterator<Item = Vec3>, width: f32) -> Self {
        Self(StampData::new(Shape::Road { points: points.into_iter().collect(), width }))
    }

    /// Fades in over this many metres inside its outline.
    pub fn soft(mut self, metres: f32) -> Self {
        self.0.soft = Some(metres);
        self
    }

    /// A road returns to the ground over this many metres on each side.
    pub fn shoulders(self, metres: f32) -> Self {
        self.soft(metres)
    }

    /// Lowers the ground by this many metres.
    pub fn depth(mut self, metres: f32) -> Self {
        self.0.depth = metres;
        self
    }

    /// Pulls the ground up or down to the entity's own height.
    pub fn level(mut self) -> Self {
        self.0.level = Some(0.0);
        self
    }

    /// Takes the ground away.
    pub fn hole(mut self) -> Self {
        self.0.hole = true;
        self
    }

    /// Shifts the colour of what grows and lies on the ground, from 0 to 1.
    pub fn tint(mut self, share: f32) -> Self {
        self.0.tint = share;
        self
    }

    /// Lays one of the world's materials.
    pub fn material(mut self, name: impl Into<String>) -> Self {
        self.0.material = Some(name.into());
        self
    }

    /// Its materials cover this share of the ground, from 0 to 1.
    pub fn opacity(mut self, share: f32) -> Self {
        self.0.opacity = share;
        self
    }
}
