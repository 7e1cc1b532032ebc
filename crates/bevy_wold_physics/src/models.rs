//! Gives spawned objects their models' baked colliders.

use std::sync::OnceLock;
use std::time::Duration;

use avian3d::parry::shape::{SharedShape, TriMeshFlags};
use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use bevy_wold_objects::{BakedCollider, WorldObject};
use bevy_wold_world::{
    ContentStream, InWorld, LoadOutcome, ResourceRow, StreamContext, StreamProgress,
};
use wold_core::ContentId;
use wold_format::ColliderFile;
use wold_mesh::Solid;

use crate::budget;

/// The most entities that get their colliders in a frame.
const ENTITIES_PER_FRAME: usize = 400;
/// About what Parry keeps for each triangle of a mesh, with its share of vertices and of the BVH.
const BYTES_PER_TRIANGLE: u64 = 100;

/// Marks a child that holds a part of a model's collider.
///
/// It is a static body, unless its object has a `RigidBody`; then it belongs to that. A game gives
/// it layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_wold::physics::models"]
pub struct ModelCollider;

/// The colliders of one world's models.
#[derive(Component, Default)]
pub(crate) struct ModelColliders {
    /// The shapes of each collider's file. One that cannot be read has none.
    loaded: HashMap<ContentId, ModelShapes>,
    /// The entities with a [`BakedCollider`] that have yet to get its shapes.
    waiting: Vec<Entity>,
    frames_since_eviction: u32,
}

/// The shapes of one model's collider.
#[derive(Default)]
pub(crate) struct ModelShapes {
    solids: Vec<Solid>,
    /// Each solid's offset and shape.
    parts: Vec<(Vec3, Collider)>,
    /// The same as a mirror across x = 0 shows them, once a mirrored object has needed them.
    mirrored_parts: OnceLock<Vec<(Vec3, Collider)>>,
}

impl ModelShapes {
    fn new(ColliderFile(solids): ColliderFile) -> Self {
        let parts = solids.iter().cloned().filter_map(offset_and_shape).collect();
        Self { solids, parts, mirrored_parts: OnceLock::new() }
    }

    fn mirrored_parts(&self) -> &[(Vec3, Collider)] {
        let mirrored =
            || self.solids.iter().map(Solid::mirrored).filter_map(offset_and_shape).collect();
        self.mirrored_parts.get_or_init(mirrored)
    }

    /// About how much memory the shapes take.
    fn bytes(&self) -> u64 {
        let of_solid = |solid: &Solid| match solid {
            Solid::Hull(points) => budget::hull_bytes(points.len()),
            Solid::Mesh { triangles, .. } => triangles.len() as u64 * BYTES_PER_TRIANGLE,
            _ => 0,
        };
        let copies = if self.mirrored_parts.get().is_some() { 2 } else { 1 };
        copies * self.solids.iter().map(of_solid).sum::<u64>()
    }
}

/// Avian's shape for a solid, after its offset from the model's origin. A degenerate solid has none.
fn offset_and_shape(solid: Solid) -> Option<(Vec3, Collider)> {
    match solid {
        Solid::Box { centre, size } => Some((centre, Collider::cuboid(size.x, size.y, size.z))),
        Solid::Hull(points) => Some((Vec3::ZERO, Collider::convex_hull(points)?)),
        Solid::Mesh { positions, triangles } => {
            let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES;
            let mesh = SharedShape::trimesh_with_flags(positions, triangles, flags).ok()?;
            Some((Vec3::ZERO, mesh.into()))
        }
        _ => None,
    }
}

/// The links between an object's entities, and to its world.
#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    parents: Query<'w, 's, &'static ChildOf>,
    memberships: Query<'w, 's, &'static InWorld>,
    models: Query<'w, 's, &'static BakedCollider>,
    parts: Query<'w, 's, (), With<ModelCollider>>,
}

type GainedBody = (With<WorldObject>, Added<RigidBody>);

/// Lists the entities that need colliders: those that have just spawned, and all of an object that
/// has gained or lost a `RigidBody`, since its parts must then change hands.
pub(crate) fn queue_entities(
    mut commands: Commands,
    spawned: Query<Entity, Added<BakedCollider>>,
    gained_body: Query<Entity, GainedBody>,
    mut lost_body: RemovedComponents<RigidBody>,
    hierarchy: Hierarchy,
    mut worlds: Query<&mut ModelColliders>,
) {
    let mut due: Vec<Entity> = spawned.iter().collect();
    let new_count = due.len();
    let changed_objects = gained_body.iter().chain(lost_body.read());
    for object in changed_objects.filter(|&object| hierarchy.models.contains(object)) {
        for member in hierarchy.children.iter_descendants(object).chain([object]) {
            if hierarchy.parts.contains(member) {
                commands.entity(member).try_despawn();
            }
            due.push(member);
        }
    }
    for (index, entity) in due.into_iter().enumerate() {
        let has_collider = hierarchy.models.get(entity).is_ok_and(|model| model.0.is_some());
        let root = hierarchy.parents.root_ancestor(entity);
        if has_collider
            && let Ok(&InWorld(world)) = hierarchy.memberships.get(root)
            && let Ok(mut colliders) = worlds.get_mut(world)
            && (index < new_count || !colliders.waiting.contains(&entity))
        {
            colliders.waiting.push(entity);
        }
    }
}

/// What the models' colliders need from the ECS.
#[derive(SystemParam)]
pub(crate) struct ModelParam<'w, 's> {
    commands: Commands<'w, 's>,
    hierarchy: Hierarchy<'w, 's>,
    bodies: Query<'w, 's, (), With<RigidBody>>,
    transforms: Query<'w, 's, &'static Transform>,
}

impl ModelParam<'_, '_> {
    /// Spawns a child of `entity` for each part of a collider.
    fn attach(&mut self, entity: Entity, shapes: &ModelShapes) {
        let lineage = || self.hierarchy.parents.iter_ancestors(entity).chain([entity]);
        let has_body = lineage().any(|member| self.bodies.contains(member));
        let scale: Vec3 =
            self.transforms.iter_many(lineage()).map(|transform| transform.scale).product();

        // Avian ignores the signs of a scale. So a mirrored model gets mirrored shapes, on entities
        // whose own scale undoes the mirror.
        let is_mirrored = scale.signum().element_product() < 0.0;
        let parts = if is_mirrored { shapes.mirrored_parts() } else { &shapes.parts };
        let own_scale = Vec3::ONE.with_x(if is_mirrored { -1.0 } else { 1.0 });
        for (offset, collider) in parts {
            let transform = Transform::from_translation(*offset * own_scale).with_scale(own_scale);
            let part = (ModelCollider, ChildOf(entity), transform, collider.clone());
            if has_body {
                self.commands.spawn(part);
            } else {
                self.commands.spawn((part, RigidBody::Static));
            }
        }
    }
}

impl ModelColliders {
    /// Whether any spawned object still lacks its colliders.
    pub(crate) fn is_loading(&self) -> bool {
        !self.waiting.is_empty()
    }

    fn bytes(&self) -> u64 {
        self.loaded.values().map(ModelShapes::bytes).sum()
    }
}

impl ContentStream for ModelColliders {
    const NAME: &'static str = "model colliders";

    type Key = ContentId;
    type Loaded = ModelShapes;
    type Param = ModelParam<'static, 'static>;

    fn open(_context: &mut StreamContext<Self>, _param: &mut ModelParam) -> Option<Self> {
        Some(Self::default())
    }

    fn finish_load(
        &mut self,
        id: ContentId,
        outcome: LoadOutcome<ModelShapes>,
        context: &mut StreamContext<Self>,
        _param: &mut ModelParam,
    ) {
        match outcome {
            LoadOutcome::Loaded(shapes) => {
                self.loaded.insert(id, shapes);
            }
            LoadOutcome::Failed(error) => {
                context.report_failed_load(&error);
                self.loaded.insert(id, ModelShapes::default());
            }
            LoadOutcome::Cancelled => {}
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut ModelParam,
    ) -> StreamProgress {
        let mut loading: HashSet<ContentId> = context.loading().collect();
        let mut attached = 0;
        self.waiting.retain(|&entity| {
            let Ok(&BakedCollider(Some(id))) = param.hierarchy.models.get(entity) else {
                return false;
            };
            match self.loaded.get(&id) {
                Some(shapes) if attached < ENTITIES_PER_FRAME => {
                    attached += 1;
                    param.attach(entity, shapes);
                    return false;
                }
                None if loading.insert(id) => {
                    context.start_load(
                        id,
                        context.files().retrying_forever().load(id, ModelShapes::new),
                    );
                }
                _ => {}
            }
            true
        });

        // Now and then, drop the shapes that no spawned object has.
        self.frames_since_eviction += 1;
        if self.frames_since_eviction > budget::linger_frames(context, self.bytes()) {
            self.frames_since_eviction = 0;
            let in_use: HashSet<ContentId> =
                param.hierarchy.models.iter().filter_map(|model| model.0).collect();
            self.loaded.retain(|id, _| in_use.contains(id));
        }
        budget::report(context, self.waiting.len(), self.bytes())
    }

    fn resource_rows(&self, _world: Entity, _now: Duration, _: &ModelParam) -> Vec<ResourceRow> {
        let rows = self.loaded.iter().map(|(id, shapes)| {
            ResourceRow::resident(
                "collider",
                format!("model {id}"),
                shapes.bytes(),
                "spawned objects",
            )
        });
        rows.collect()
    }
}
