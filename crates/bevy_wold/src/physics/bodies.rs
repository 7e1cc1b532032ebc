//! Where bodies are, and keeping them out of ground that loads or rises.

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::{DVec2, DVec3};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use wold_terrain::Area;

use super::ColliderSettings;
use crate::terrain::views::Views;
use crate::terrain::{Streaming, TerrainStatus};
use crate::{WoldWorld, WorldOrigin};

/// The most metres that a body's size or speed adds to its reach.
const MOST_EXTRA_REACH: f64 = 256.0;
/// Bodies within a square of this many metres ask for tiles as one.
const CROWD: f64 = 16.0;

/// A body that is held still, keeping its velocity, until the ground beneath it has loaded.
///
/// A character controller that moves its body itself should leave it alone meanwhile.
// `RigidBodyDisabled` will not do: in Avian 0.7, a body that has had it can panic the solver.
#[derive(Component, Clone, Copy, Debug)]
pub struct AwaitsGround {
    /// Whether the game itself had taken over its velocity, and its position.
    was_custom: [bool; 2],
}

impl AwaitsGround {
    fn begin(mut body: EntityWorldMut) {
        let was_custom = [
            body.contains::<CustomVelocityIntegration>(),
            body.contains::<CustomPositionIntegration>(),
        ];
        body.insert((Self { was_custom }, CustomVelocityIntegration, CustomPositionIntegration));
    }

    fn end(mut body: EntityWorldMut) {
        let Some(Self { was_custom }) = body.take() else { return };
        if !was_custom[0] {
            body.remove::<CustomVelocityIntegration>();
        }
        if !was_custom[1] {
            body.remove::<CustomPositionIntegration>();
        }
        body.remove::<Sleeping>();
    }
}

pub(super) struct Body {
    entity: Entity,
    position: DVec3,
    /// The height of its lowest point.
    bottom: f64,
    /// It needs colliders here at once.
    pub(super) close: Area,
    /// It needs them here soon.
    pub(super) reach: Area,
}

/// This frame's dynamic and kinematic bodies.
#[derive(Resource, Default)]
pub(super) struct Bodies {
    pub(super) all: Vec<Body>,
    /// Whether any model's collider is still loading.
    pub(super) awaits_models: bool,
    /// Whether the worlds have been asked for the bodies' tiles, which needs their coarsest.
    has_asked: bool,
}

type Found = (
    Entity,
    &'static RigidBody,
    &'static GlobalTransform,
    &'static LinearVelocity,
    Option<&'static RigidBodyColliders>,
);

pub(super) fn find(
    found: Query<Found, Without<RigidBodyDisabled>>,
    bounds: Query<(&ColliderAabb, &Position)>,
    worlds: Query<&Streaming>,
    (origin, settings): (Res<WorldOrigin>, Res<ColliderSettings>),
    (mut bodies, mut views): (ResMut<Bodies>, ResMut<Views>),
) {
    let moving = found.iter().filter(|(_, body, transform, ..)| {
        !body.is_static() && transform.translation().is_finite()
    });
    bodies.all = moving
        .map(|(entity, _, transform, velocity, colliders)| {
            let position = origin.to_world(transform.translation());
            // Bounds are as of the last step, and so is `Position`, even if the body has since leapt.
            let stepped =
                bounds.get(entity).map_or(transform.translation(), |(_, position)| position.0);
            let own = bounds
                .iter_many(colliders.into_iter().flat_map(|colliders| colliders.iter()))
                .filter(|(bounds, _)| bounds.min.is_finite());
            let (low, high) = own.fold((Vec3::ZERO, Vec3::ZERO), |(low, high), (bounds, _)| {
                (low.min(bounds.min - stepped), high.max(bounds.max - stepped))
            });
            let limited = |offset: Vec3| {
                offset
                    .xz()
                    .as_dvec2()
                    .max(DVec2::splat(-MOST_EXTRA_REACH))
                    .min(DVec2::splat(MOST_EXTRA_REACH))
            };
            let own = Area::new(position.xz() + limited(low), position.xz() + limited(high));
            let within = |seconds: f32, metres: f32| {
                own.union(&Area::around(position.xz() + limited(velocity.0 * seconds), 0.0))
                    .grown(metres.clamp(0.0, 2048.0).into())
            };
            Body {
                entity,
                position,
                bottom: position.y + f64::from(low.y),
                close: within(0.25, 2.0),
                reach: within(1.0, settings.reach.max(2.0)),
            }
        })
        .collect();
    let mut seen = HashSet::new();
    let places = bodies
        .all
        .iter()
        .flat_map(|body| [body.position.xz(), body.reach.centre()])
        .filter(|place| seen.insert((*place / CROWD).floor().as_ivec2()));
    let on_ground = |place: DVec2| {
        Some(DVec3::new(
            place.x,
            worlds.iter().find_map(|world| world.stream.terrain().untouched_height(place))?,
            place.y,
        ))
    };
    views.bodies = places.filter_map(on_ground).collect();
    bodies.has_asked = !views.bodies.is_empty();
}

pub(super) fn hold(
    mut commands: Commands,
    mut bodies: ResMut<Bodies>,
    held: Query<(), With<AwaitsGround>>,
    worlds: Query<(Option<&Streaming>, &TerrainStatus), With<WoldWorld>>,
    #[cfg(feature = "objects")] objects: Option<Res<crate::objects::ObjectStatus>>,
) {
    let awaits_floors = bodies.awaits_models;
    #[cfg(feature = "objects")]
    let awaits_floors = awaits_floors || objects.is_some_and(|objects| objects.arrival.is_some());
    let has_asked = bodies.has_asked;
    // One that is held gets no colliders, since coarse ones would push it about.
    bodies.all.retain(|body| {
        let lacks_ground = worlds.iter().any(|(world, status)| {
            world.is_none_or(|world| {
                let (terrain, place) = (world.stream.terrain(), body.position.xz());
                terrain.area().distance(place) == 0.0
                    && (status.loading > 0 || !has_asked)
                    && !terrain.is_exact(place)
            })
        });
        let was_held = held.contains(body.entity);
        let is_held = lacks_ground || was_held && awaits_floors;
        if is_held != was_held {
            commands.entity(body.entity).queue_silenced(if is_held {
                AwaitsGround::begin
            } else {
                AwaitsGround::end
            });
        }
        !is_held
    });
}

/// Wakes the bodies whose ground has changed, and carries up those that it has risen through. One
/// that was beneath it already, in a cave, is left there.
pub(super) fn lift(
    mut commands: Commands,
    bodies: Res<Bodies>,
    worlds: Query<&Streaming>,
    mut roots: Query<(&mut Transform, &mut Position), Without<ChildOf>>,
    mut grounds: Local<EntityHashMap<f64>>,
) {
    let before = std::mem::take(&mut *grounds);
    for (body, world) in
        bodies.all.iter().flat_map(|body| worlds.iter().map(move |world| (body, world)))
    {
        let is_changed = world
            .stream
            .stamps
            .dirt()
            .iter()
            .any(|dirt| dirt.reshapes && dirt.area.overlaps(&body.close));
        if is_changed {
            commands.entity(body.entity).try_remove::<Sleeping>();
        }
        let Some(ground) = world.stream.terrain().height(body.position.xz()) else { continue };
        let rise = before
            .get(&body.entity)
            .filter(|_| is_changed)
            .map_or(0.0, |old| ground - old.max(body.bottom));
        if let Some((mut transform, mut position)) =
            roots.get_mut(body.entity).ok().filter(|_| rise > 0.005)
        {
            transform.translation.y += rise as f32;
            position.0 = transform.translation;
        }
        if body.position.y + rise.max(0.0) > ground - 0.25 {
            grounds.insert(body.entity, ground);
        }
    }
}
