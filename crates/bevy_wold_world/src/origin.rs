//! The floating origin, which keeps `f32` positions small however far the viewer goes.

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use wold_core::Placement;

use crate::{OpenWorld, Viewer, WoldWorld};

/// Shifts are multiples of this many metres, so that they round no position that they shrink.
const SHIFT_STEP: f32 = 256.0;

/// Where `Transform`'s zero lies, as x and z in world metres.
///
/// Worlds that are loaded together share it, as they share `Transform`'s space. It returns to zero
/// when the last of them goes, and entities that outlive that world keep their translations.
/// A game may insert it before spawning a world, to start far out.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct WorldOrigin(pub DVec2);

impl WorldOrigin {
    /// Converts a translation to world metres.
    pub fn to_world(&self, translation: Vec3) -> DVec3 {
        translation.as_dvec3() + DVec3::new(self.0.x, 0.0, self.0.y)
    }

    /// Converts a position in world metres to a translation.
    pub fn to_local(&self, position: DVec3) -> Vec3 {
        (position - DVec3::new(self.0.x, 0.0, self.0.y)).as_vec3()
    }

    /// Converts a transform to a placement in world metres.
    pub fn to_placement(&self, transform: Transform) -> Placement {
        let Transform { translation, rotation, scale } = transform;
        Placement { position: self.to_world(translation), rotation, scale }
    }

    /// Converts a placement in world metres to a transform.
    pub fn to_transform(&self, placement: Placement) -> Transform {
        let Placement { position, rotation, scale } = placement;
        Transform { translation: self.to_local(position), rotation, scale }
    }
}

/// Insert this to make the [`WorldOrigin`] follow the [`Viewer`]s while there is a world.
///
/// At each shift, every entity with a `Transform` and no parent is moved to stay where it was in
/// the world, and [`OriginShifted`] is sent for positions that are kept elsewhere.
#[derive(Resource, Clone, Copy, Debug, Reflect)]
#[reflect(Resource, Default)]
pub struct FloatingOrigin {
    /// How many metres the viewers' centre may stray before the origin follows. If any viewer has a camera, only those count.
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
#[type_path = "bevy_wold::origin"]
pub struct IgnoreOrigin;

/// The floating origin has moved, and root entities with it.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OriginShifted {
    /// What was added to each translation.
    pub offset: Vec3,
}

/// The origin as the latest frame left it. If [`WorldOrigin`] differs, the game has just set that.
#[derive(Resource, Default)]
pub(crate) struct SettledOrigin(WorldOrigin);

type Movable = (Without<ChildOf>, Without<IgnoreOrigin>);

/// Moves the origin to the viewers once they have strayed too far from it.
pub(crate) fn shift(
    floating: Option<Res<FloatingOrigin>>,
    worlds: Query<(), With<WoldWorld>>,
    viewers: Query<(Entity, Has<Camera>), With<Viewer>>,
    mut transforms: ParamSet<(TransformHelper, Query<&mut Transform, Movable>)>,
    mut origin: ResMut<WorldOrigin>,
    mut settled: ResMut<SettledOrigin>,
    mut shifts: MessageWriter<OriginShifted>,
) {
    if let Some(floating) = floating
        && !worlds.is_empty()
        && let Some(centre) = centre_of(viewers, &transforms.p0())
        && centre.length() > floating.radius.max(SHIFT_STEP)
    {
        let step = (centre / SHIFT_STEP).round() * SHIFT_STEP;
        let offset = Vec3::new(-step.x, 0.0, -step.y);
        origin.0 += step.as_dvec2();
        for mut transform in &mut transforms.p1() {
            transform.translation += offset;
        }
        shifts.write(OriginShifted { offset });
    }
    settled.0 = *origin;
}

/// The mean x and z of the viewers that have cameras, or of all if none has, provided that it is finite.
///
/// So a host's picture does not shake because a guest is far away.
fn centre_of(
    viewers: Query<(Entity, Has<Camera>), With<Viewer>>,
    transforms: &TransformHelper,
) -> Option<Vec2> {
    let has_cameras = viewers.iter().any(|(_, is_camera)| is_camera);
    let mut sum = Vec2::ZERO;
    let mut count = 0.0;
    for (entity, _) in viewers.iter().filter(|&(_, is_camera)| is_camera == has_cameras) {
        if let Ok(transform) = transforms.compute_global_transform(entity) {
            sum += transform.translation().xz();
            count += 1.0;
        }
    }
    let centre = sum / count;
    centre.is_finite().then_some(centre)
}

/// Returns the origin to zero when the last open world goes, so that the next starts at its own coordinates.
pub(crate) fn reset_after_last_world(
    closed: On<Remove, OpenWorld>,
    worlds: Query<Entity, With<OpenWorld>>,
    mut origin: ResMut<WorldOrigin>,
    settled: Res<SettledOrigin>,
) {
    let is_last = worlds.iter().all(|world| world == closed.entity);
    let is_set_for_next_world = *origin != settled.0;
    if is_last && !is_set_for_next_world {
        origin.set_if_neq(WorldOrigin::default());
    }
}
