//! The floating origin, which keeps `f32` positions small however far the viewer goes.

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
#[cfg(any(feature = "terrain", feature = "objects"))]
use wold_core::Placement;

use crate::Viewer;

/// Shifts are multiples of this many metres, so that they round no position that they shrink.
const SHIFT_STEP: f32 = 256.0;

/// Where `Transform`'s zero lies in the world. It moves only sideways.
///
/// A game may insert it before spawning anything, to start far out.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct WorldOrigin(pub DVec2);

impl WorldOrigin {
    /// A translation, in world metres.
    pub fn to_world(&self, translation: Vec3) -> DVec3 {
        translation.as_dvec3() + DVec3::new(self.0.x, 0.0, self.0.y)
    }

    /// A place in world metres, as a translation.
    pub fn to_local(&self, position: DVec3) -> Vec3 {
        (position - DVec3::new(self.0.x, 0.0, self.0.y)).as_vec3()
    }

    /// A transform, in world metres.
    #[cfg(any(feature = "terrain", feature = "objects"))]
    pub(crate) fn placement(&self, transform: Transform) -> Placement {
        let Transform { translation, rotation, scale } = transform;
        Placement { position: self.to_world(translation), rotation, scale }
    }

    /// A placement in world metres, as a transform.
    #[cfg(feature = "objects")]
    pub(crate) fn transform(&self, placement: Placement) -> Transform {
        let Placement { position, rotation, scale } = placement;
        Transform { translation: self.to_local(position), rotation, scale }
    }
}

/// Insert this to make the [`WorldOrigin`] follow the [`Viewer`]s.
///
/// At each shift, every entity with a `Transform` and no parent is moved to stay where it was in
/// the world, and [`OriginShifted`] is sent for positions that are kept elsewhere.
#[derive(Resource, Clone, Copy, Debug, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct FloatingOrigin {
    /// How many metres the viewers' centre may stray before the origin follows.
    pub radius: f32,
}

impl Default for FloatingOrigin {
    fn default() -> Self {
        Self { radius: 512.0 }
    }
}

/// An entity that a shift of the origin leaves alone, such as a 2D camera and its sprites.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct IgnoreOrigin;

/// The origin has moved.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OriginShifted {
    /// What was added to each translation.
    pub offset: Vec3,
}

type Movable = (Without<ChildOf>, Without<IgnoreOrigin>);

pub(crate) fn shift(
    floating: Option<Res<FloatingOrigin>>,
    viewers: Query<Entity, With<Viewer>>,
    mut transforms: ParamSet<(TransformHelper, Query<&mut Transform, Movable>)>,
    mut origin: ResMut<WorldOrigin>,
    mut shifts: MessageWriter<OriginShifted>,
) {
    let Some(floating) = floating else { return };
    let helper = transforms.p0();
    let places = viewers.iter().filter_map(|viewer| helper.compute_global_transform(viewer).ok());
    let (sum, count) = places.fold((Vec2::ZERO, 0.0), |(sum, count), place| {
        (sum + place.translation().xz(), count + 1.0)
    });
    let centre = sum / count;
    if !centre.is_finite() || centre.length() <= floating.radius.max(SHIFT_STEP) {
        return;
    }
    let step = (centre / SHIFT_STEP).round() * SHIFT_STEP;
    let offset = Vec3::new(-step.x, 0.0, -step.y);
    origin.0 += step.as_dvec2();
    transforms.p1().iter_mut().for_each(|mut transform| transform.translation += offset);
    shifts.write(OriginShifted { offset });
}
