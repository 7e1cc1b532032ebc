//! Gives spawned objects their models' baked colliders.

use avian3d::parry::shape::TriMeshFlags;
use avian3d::prelude::*;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use wold_core::ContentId;
use wold_format::ColliderFile;
use wold_mesh::Solid;

use super::bodies::Bodies;
use crate::files::Job;
use crate::objects::WorldObject;
use crate::objects::runtime::Runtime;

/// The most entities that get their colliders in a frame.
const PER_FRAME: usize = 400;
/// Every so many frames, the shapes that no object has are dropped.
const SWEEP_FRAMES: u32 = 256;

/// The file of the collider of the model on this entity, if it has one.
#[derive(Component)]
pub(crate) struct BakedCollider(pub(crate) Option<ContentId>);

/// Marks a child that holds a part of a model's collider.
///
/// It is a static body, unless its object has a `RigidBody`; then it belongs to that. A game gives
/// it layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
pub struct ModelCollider;

type Shapes = Vec<(Vec3, Collider)>;

#[derive(Default)]
pub(super) struct Store {
    loading: HashMap<ContentId, Job<Shapes>>,
    loaded: HashMap<ContentId, Shapes>,
    waiting: Vec<Entity>,
    frames: u32,
}

fn shapes(ColliderFile(solids): ColliderFile) -> Shapes {
    let shape = |solid: Solid| match solid {
        Solid::Box { centre, size } => Some((centre, Collider::cuboid(size.x, size.y, size.z))),
        Solid::Hull(points) => Some((Vec3::ZERO, Collider::convex_hull(points)?)),
        Solid::Mesh { positions, triangles } => {
            let mesh = avian3d::parry::shape::SharedShape::trimesh_with_flags(
                positions,
                triangles,
                TriMeshFlags::MERGE_DUPLICATE_VERTICES,
            );
            Some((Vec3::ZERO, mesh.ok()?.into()))
        }
        _ => None,
    };
    solids.into_iter().filter_map(shape).collect()
}

type NewBody = (With<WorldObject>, Added<RigidBody>);

pub(super) fn attach(
    mut commands: Commands,
    (wearers, new): (Query<&BakedCollider>, Query<Entity, Added<BakedCollider>>),
    (gained, mut lost): (Query<Entity, NewBody>, RemovedComponents<RigidBody>),
    (children, parents): (Query<&Children>, Query<&ChildOf>),
    (with_body, parts): (Query<(), With<RigidBody>>, Query<(), With<ModelCollider>>),
    (runtime, mut bodies): (Option<Res<Runtime>>, ResMut<Bodies>),
    mut store: Local<Store>,
) {
    let Store { loading, loaded, waiting, frames } = &mut *store;
    waiting.extend(&new);
    for object in gained.iter().chain(lost.read()).filter(|&object| wearers.contains(object)) {
        for member in children.iter_descendants(object).chain([object]) {
            if parts.contains(member) {
                commands.entity(member).try_despawn();
            }
            waiting
                .extend((wearers.contains(member) && !waiting.contains(&member)).then_some(member));
        }
    }
    let Some(world) = runtime.as_ref().and_then(|runtime| runtime.world.as_ref()) else { return };
    loading.retain(|&id, job| {
        let Some(outcome) = job.poll().flatten() else { return true };
        loaded.insert(id, outcome.map_err(|fault| world.files.report(&fault)).unwrap_or_default());
        false
    });
    let mut left = PER_FRAME;
    waiting.retain(|&wearer| {
        let Ok(&BakedCollider(Some(id))) = wearers.get(wearer) else { return false };
        let Some(shapes) = loaded.get(&id) else {
            loading.entry(id).or_insert_with(|| world.files.insistent().unpack(id, shapes));
            return true;
        };
        if left == 0 {
            return true;
        }
        left -= 1;
        let has_body =
            parents.iter_ancestors(wearer).chain([wearer]).any(|entity| with_body.contains(entity));
        for (centre, collider) in shapes {
            let part = (
                ModelCollider,
                ChildOf(wearer),
                Transform::from_translation(*centre),
                collider.clone(),
            );
            if has_body {
                commands.spawn(part);
            } else {
                commands.spawn((part, RigidBody::Static));
            }
        }
        false
    });
    bodies.awaits_models = !waiting.is_empty();
    *frames = frames.wrapping_add(1);
    if frames.is_multiple_of(SWEEP_FRAMES) {
        let worn: bevy::platform::collections::HashSet<ContentId> =
            wearers.iter().filter_map(|wearer| wearer.0).collect();
        loaded.retain(|id, _| worn.contains(id));
    }
}
