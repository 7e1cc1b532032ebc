//! Colliders for the trunks and rocks around bodies.

use std::collections::BTreeMap;

use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec2;
use bevy::prelude::*;
use wold_core::Rect;
use wold_core::{ObjectId, Placement};
use wold_mesh::Solid;
use wold_terrain::Area;

use super::bodies::Bodies;
use crate::WorldOrigin;
use crate::terrain::Streaming;
use crate::vegetation::Growth;

/// Colliders come and go by squares of this many metres.
const SQUARE: f64 = 16.0;
/// A collider may reach this many metres from its foot.
const MARGIN: f64 = 4.0;
/// Frames for which a square outlives the last body's need of it.
const LINGER: u32 = 120;

/// Marks the static collider of a trunk or a rock.
///
/// These come and go, so a game gives them its layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug)]
pub struct VegetationCollider(ObjectId);

impl VegetationCollider {
    /// That of its instance. Destroying this fells it.
    pub fn id(&self) -> ObjectId {
        self.0
    }
}

#[derive(Default)]
pub(super) struct Square {
    colliders: BTreeMap<ObjectId, (Placement, Entity)>,
    /// The revisions of the vegetation and of the ground that they were made from.
    made_from: Option<[u64; 2]>,
    idle_frames: u32,
}

impl Square {
    fn despawn(&self, commands: &mut Commands) {
        self.colliders.values().for_each(|&(_, entity)| commands.entity(entity).try_despawn());
    }
}

pub(super) fn stream(
    mut commands: Commands,
    worlds: Query<(Entity, &Streaming, &Growth)>,
    bodies: Res<Bodies>,
    origin: Res<WorldOrigin>,
    mut all: Local<EntityHashMap<BTreeMap<[i32; 2], Square>>>,
) {
    all.retain(|&entity, squares| {
        squares.retain(|_, square| {
            square.idle_frames += 1;
            // One that nobody needs is not kept up to date, so it goes as soon as it might be wrong.
            let is_current = worlds.get(entity).is_ok_and(|(_, _, growth)| {
                square.idle_frames == 1
                    || square.made_from.is_some_and(|made| made[0] == growth.revision)
            });
            let is_kept = is_current && square.idle_frames < LINGER;
            if !is_kept {
                square.despawn(&mut commands);
            }
            is_kept
        });
        !squares.is_empty()
    });
    for (entity, world, growth) in
        worlds.iter().filter(|(_, _, growth)| !growth.stream.layers.is_empty())
    {
        let (squares, revisions) = (
            all.entry(entity).or_default(),
            Some([growth.revision, world.stream.streamer().revision()]),
        );
        let around = |area: Area| {
            let [first, last] = [area.low - MARGIN, area.high + MARGIN]
                .map(|corner| (corner / SQUARE).floor().as_ivec2().into());
            Rect { first, last }.points()
        };
        for at in bodies.all.iter().flat_map(|body| around(body.reach)) {
            let square = squares.entry(at).or_default();
            square.idle_frames = 0;
            if std::mem::replace(&mut square.made_from, revisions) == revisions {
                continue;
            }
            let low = DVec2::from(at.map(f64::from)) * SQUARE;
            let mut old = Square { colliders: std::mem::take(&mut square.colliders), ..default() };
            for one in growth.standing(Area { low, high: low + SQUARE - 1e-6 }, world) {
                let Some(Solid::Hull(points)) = one.solid else { continue };
                let Placement { position, rotation, scale } = one.placement;
                let is_as_before = old
                    .colliders
                    .get(&one.id)
                    .is_some_and(|(placement, _)| *placement == one.placement);
                let kept = is_as_before.then(|| old.colliders.remove(&one.id)).flatten();
                let made = || {
                    let collider = Collider::convex_hull(
                        points.into_iter().map(|point| point * scale).collect(),
                    )?;
                    let transform = Transform::from_translation(origin.to_local(position))
                        .with_rotation(rotation);
                    Some((
                        one.placement,
                        commands
                            .spawn((
                                VegetationCollider(one.id),
                                RigidBody::Static,
                                collider,
                                transform,
                            ))
                            .id(),
                    ))
                };
                square.colliders.extend(kept.or_else(made).map(|both| (one.id, both)));
            }
            old.despawn(&mut commands);
        }
    }
}
