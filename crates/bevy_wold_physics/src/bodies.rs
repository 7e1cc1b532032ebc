//! Where bodies are, and keeping them out of ground that loads or rises.

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::{DVec2, DVec3};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_wold_terrain::{StreamedTerrain, TerrainStatus, Views};
use bevy_wold_world::{WoldWorld, WorldOrigin};
use wold_terrain::Area;

use crate::ColliderSettings;

/// The most metres that a body's size or speed adds to its reach.
const MAX_EXTRA_REACH: f64 = 256.0;
/// The most metres that [`ColliderSettings::reach`] may be.
const MAX_REACH: f32 = 2048.0;
/// A body needs colliders at once within this many metres of where it will be in [`CLOSE_SECONDS`].
const CLOSE_METRES: f32 = 2.0;
const CLOSE_SECONDS: f32 = 0.25;
/// Bodies within a square of this many metres ask for tiles as one.
const CROWD: f64 = 16.0;
/// Ground that rises by fewer metres than this is left to the solver.
const MIN_LIFT: f64 = 0.005;
/// A body whose origin is more than this many metres beneath the ground is in a cave.
const CAVE_DEPTH: f64 = 0.25;

/// A body that is held still, keeping its velocity, until the ground beneath it has loaded.
///
/// A character controller that moves its body itself should leave it alone meanwhile.
// `RigidBodyDisabled` will not do: in Avian 0.7, a body that has had it can panic the solver.
#[derive(Component, Clone, Copy, Debug)]
pub struct AwaitsGround {
    /// Whether the game itself had taken over the integration of its velocity.
    had_custom_velocity: bool,
    /// Whether the game itself had taken over the integration of its position.
    had_custom_position: bool,
}

impl AwaitsGround {
    fn begin(mut body: EntityWorldMut) {
        let awaits = Self {
            had_custom_velocity: body.contains::<CustomVelocityIntegration>(),
            had_custom_position: body.contains::<CustomPositionIntegration>(),
        };
        body.insert((awaits, CustomVelocityIntegration, CustomPositionIntegration));
    }

    fn end(mut body: EntityWorldMut) {
        let Some(awaits) = body.take::<Self>() else { return };
        if !awaits.had_custom_velocity {
            body.remove::<CustomVelocityIntegration>();
        }
        if !awaits.had_custom_position {
            body.remove::<CustomPositionIntegration>();
        }
        body.remove::<Sleeping>();
    }
}

/// A dynamic or kinematic body, in world metres.
pub(crate) struct Body {
    entity: Entity,
    position: DVec3,
    /// The height of its lowest point.
    bottom: f64,
    /// It needs colliders here at once.
    pub(crate) close: Area,
    /// It will need colliders here soon.
    pub(crate) reach: Area,
}

/// This frame's dynamic and kinematic bodies.
#[derive(Resource, Default)]
pub(crate) struct Bodies {
    pub(crate) all: Vec<Body>,
    /// Whether the worlds have been asked for the bodies' tiles, which needs their coarsest ones.
    has_requested_tiles: bool,
}

type BodyParts<'a> = (
    Entity,
    &'a RigidBody,
    &'a GlobalTransform,
    &'a LinearVelocity,
    Option<&'a RigidBodyColliders>,
);
type ColliderBounds<'w, 's> = Query<'w, 's, (&'static ColliderAabb, &'static Position)>;

/// Lists the bodies, and has the ground load its finest tiles under them.
pub(crate) fn find(
    rigid_bodies: Query<BodyParts, Without<RigidBodyDisabled>>,
    bounds: ColliderBounds,
    worlds: Query<&StreamedTerrain>,
    origin: Res<WorldOrigin>,
    settings: Res<ColliderSettings>,
    mut bodies: ResMut<Bodies>,
    mut views: ResMut<Views>,
) {
    bodies.all.clear();
    for (entity, rigid_body, transform, velocity, colliders) in &rigid_bodies {
        if rigid_body.is_static() || !transform.translation().is_finite() {
            continue;
        }
        let position = origin.to_world(transform.translation());
        let [low, high] = extent(entity, transform, colliders, &bounds);
        let offset_position = |offset: Vec3| {
            let limit = DVec2::splat(MAX_EXTRA_REACH);
            position.xz() + offset.xz().as_dvec2().max(-limit).min(limit)
        };
        let footprint = Area::new(offset_position(low), offset_position(high));
        // Written this way, a NaN gives the least reach.
        let reach = if settings.reach > CLOSE_METRES {
            settings.reach.min(MAX_REACH)
        } else {
            CLOSE_METRES
        };
        let swept = |seconds: f32, margin: f32| {
            let ahead = Area::around(offset_position(velocity.0 * seconds), 0.0);
            footprint.union(&ahead).grown(margin.into())
        };
        bodies.all.push(Body {
            entity,
            position,
            bottom: position.y + f64::from(low.y),
            close: swept(CLOSE_SECONDS, CLOSE_METRES),
            reach: swept(1.0, reach),
        });
    }

    let mut crowds = HashSet::new();
    views.bodies.clear();
    for place in bodies.all.iter().flat_map(|body| [body.position.xz(), body.reach.centre()]) {
        if crowds.insert((place / CROWD).floor().as_ivec2()) {
            let ground = |world: &StreamedTerrain| world.stream().terrain().untouched_height(place);
            let height = worlds.iter().find_map(ground);
            views.bodies.extend(height.map(|height| DVec3::new(place.x, height, place.y)));
        }
    }
    views.body_areas = bodies.all.iter().map(|body| body.reach).collect();
    bodies.has_requested_tiles = !views.bodies.is_empty();
}

/// The lowest and highest corners of a body's colliders, as offsets from the body.
fn extent(
    body: Entity,
    transform: &GlobalTransform,
    colliders: Option<&RigidBodyColliders>,
    bounds: &ColliderBounds,
) -> [Vec3; 2] {
    // Bounds are as of the last step, and so is `Position`, even if the body has since leapt.
    let stepped = bounds.get(body).map_or(transform.translation(), |(_, position)| position.0);
    let mut low = Vec3::ZERO;
    let mut high = Vec3::ZERO;
    for (aabb, _) in bounds.iter_many(colliders.into_iter().flat_map(|colliders| colliders.iter()))
    {
        if aabb.min.is_finite() {
            low = low.min(aabb.min - stepped);
            high = high.max(aabb.max - stepped);
        }
    }
    [low, high]
}

/// Holds still each body whose ground has not loaded, and frees it once that and its floors have.
pub(crate) fn hold(
    mut commands: Commands,
    mut bodies: ResMut<Bodies>,
    held: Query<(), With<AwaitsGround>>,
    worlds: Query<(Option<&StreamedTerrain>, &TerrainStatus), With<WoldWorld>>,
    #[cfg(feature = "objects")] objects: Option<Res<bevy_wold_objects::ObjectStatus>>,
    #[cfg(feature = "objects")] models: Query<&crate::models::ModelColliders>,
) {
    // A body may be meant to stand on an object, and not on the ground.
    #[cfg(feature = "objects")]
    let awaits_floors = objects.is_some_and(|objects| objects.arrival.is_some())
        || models.iter().any(|models| models.is_loading());
    #[cfg(not(feature = "objects"))]
    let awaits_floors = false;

    let has_requested_tiles = bodies.has_requested_tiles;
    let lacks_ground_at = |place: DVec2| {
        worlds.iter().any(|(world, status)| {
            let Some(world) = world else { return true };
            let terrain = world.stream().terrain();
            let is_inside = terrain.area().distance(place) == 0.0;
            let may_get_finer = status.loading > 0 || !has_requested_tiles;
            is_inside && may_get_finer && !terrain.is_exact(place)
        })
    };
    // A body that is held gets no colliders, since coarse ones would push it about.
    bodies.all.retain(|body| {
        let was_held = held.contains(body.entity);
        let is_held = lacks_ground_at(body.position.xz()) || was_held && awaits_floors;
        if is_held && !was_held {
            commands.entity(body.entity).queue_silenced(AwaitsGround::begin);
        } else if was_held && !is_held {
            commands.entity(body.entity).queue_silenced(AwaitsGround::end);
        }
        !is_held
    });
}

/// Wakes the bodies whose ground has changed, and carries up those that it has risen through.
///
/// A body that was beneath the ground already, in a cave, is left there.
pub(crate) fn lift(
    mut commands: Commands,
    bodies: Res<Bodies>,
    worlds: Query<&StreamedTerrain>,
    mut roots: Query<(&mut Transform, &mut Position), Without<ChildOf>>,
    mut ground_heights: Local<EntityHashMap<f64>>,
) {
    let earlier_heights = std::mem::take(&mut *ground_heights);
    for body in &bodies.all {
        for world in &worlds {
            let mut regions = world.stream().stamps.dirty_regions().iter();
            let is_reshaped =
                regions.any(|region| region.reshapes && region.area.overlaps(&body.close));
            if is_reshaped {
                commands.entity(body.entity).try_remove::<Sleeping>();
            }
            let Some(ground) = world.stream().terrain().height(body.position.xz()) else {
                continue;
            };
            let rise = match earlier_heights.get(&body.entity) {
                Some(earlier) if is_reshaped => ground - earlier.max(body.bottom),
                _ => 0.0,
            };
            if rise > MIN_LIFT
                && let Ok((mut transform, mut position)) = roots.get_mut(body.entity)
            {
                transform.translation.y += rise as f32;
                position.0 = transform.translation;
            }
            if body.position.y + rise.max(0.0) > ground - CAVE_DEPTH {
                ground_heights.insert(body.entity, ground);
            }
        }
    }
}
