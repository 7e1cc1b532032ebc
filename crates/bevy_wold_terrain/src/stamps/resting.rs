//! Keeps things on the ground while stamps move it.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_world::{InWorld, WorldAnchor, WorldOrigin};
use wold_core::ObjectId;
use wold_terrain::Area;
use wold_terrain::primitives::{PrimitiveSource, SpatialIndex};
use wold_terrain::stamps::Owner;

use crate::StreamedTerrain;

/// Keeps an entity that has no parent on the ground, wherever it is moved and whatever stamps do.
///
/// It ignores holes, and what the entity's own stamps dig. On an object it is saved, and following
/// the ground is no change. Baked objects whose `at` is `[x, z]` rest without it, until moved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::stamps::resting"]
#[require(Transform, Resting)]
pub struct RestOnGround {
    /// Metres above the ground.
    pub lift: f32,
}

/// The state of an entity that may follow the ground. Streamed objects and [`RestOnGround`] bring it.
#[derive(Component, Debug, Default)]
pub struct Resting {
    /// The object that the entity is, whose own stamps it does not sink into.
    pub object: Option<ObjectId>,
    /// How the bake put the object on the ground, until the game moves it.
    pub baked: Option<BakedRest>,
    /// Whether its height is final, until something changes.
    is_settled: bool,
}

/// How the bake put an object on the ground.
#[derive(Clone, Copy, Debug)]
pub struct BakedRest {
    /// Metres above the ground.
    pub lift: f32,
    /// The height that this came to, on the ground as it was baked.
    pub height: f32,
}

impl Resting {
    /// The state of an object that has just spawned.
    pub fn of_object(id: ObjectId, baked: Option<BakedRest>) -> Self {
        Self { object: Some(id), baked, is_settled: false }
    }
}

/// A height to rest at.
struct RestingHeight {
    height: f32,
    /// Whether the loading of finer ground can no longer change it.
    is_final: bool,
}

type Rester<'a> = (
    Entity,
    &'a mut Transform,
    &'a mut Resting,
    Option<Ref<'a, RestOnGround>>,
    Option<&'a mut WorldAnchor>,
    Option<&'a InWorld>,
);

/// Sets the height of each resting entity that is new, has moved, or whose ground has changed.
pub(crate) fn follow_ground(
    mut resters: Query<Rester, Without<ChildOf>>,
    worlds: Query<&StreamedTerrain>,
    origin: Res<WorldOrigin>,
    children: Query<&Children>,
    mut global_transforms: Query<&mut GlobalTransform>,
    mut latest_generation: Local<u64>,
) {
    let generation = worlds.iter().map(StreamedTerrain::generation).max().unwrap_or(0);
    let has_new_ground = generation != *latest_generation;
    *latest_generation = generation;
    if resters.is_empty() {
        return;
    }
    let reshaped = reshaped_areas(&worlds);

    for (entity, mut transform, mut resting, rest_on_ground, anchor, in_world) in &mut resters {
        let mut position = transform.translation.xz().as_dvec2() + origin.0;
        let has_moved =
            rest_on_ground.as_ref().is_some_and(|rest| rest.is_changed() || transform.is_changed());
        let mut is_due = !resting.is_settled || has_new_ground || has_moved;
        reshaped.visit(Area::around(position, 0.0), 0.0, |()| is_due = true);
        if !is_due {
            continue;
        }

        // An entity is an object only for as long as it is anchored.
        let mut owner = Owner::Other(entity.to_bits());
        if let Some((id, anchor)) = resting.object.zip(anchor.as_ref()) {
            owner = Owner::Object(id);
            position = anchor.position().xz();
        }
        let lift = rest_on_ground.map(|rest| rest.lift);
        let height_in = |world| resting_height(world, position, owner, lift, resting.baked);
        let found = match in_world {
            Some(&InWorld(world)) => worlds.get(world).ok().and_then(height_in),
            None => worlds.iter().find_map(height_in),
        };
        let never_rests = lift.is_none() && resting.baked.is_none();
        resting.is_settled = never_rests || found.as_ref().is_some_and(|found| found.is_final);

        let Some(RestingHeight { height, .. }) = found else { continue };
        if height == transform.translation.y {
            continue;
        }
        let rise = GlobalTransform::from_xyz(0.0, height - transform.translation.y, 0.0);
        transform.translation.y = height;
        if let Some(mut anchor) = anchor {
            anchor.set_height(height);
        }
        // Transforms have propagated already, and the picture must follow in this frame.
        for member in children.iter_descendants(entity).chain([entity]) {
            if let Ok(mut global) = global_transforms.get_mut(member) {
                *global = rise * *global;
            }
        }
    }
}

/// A spatial index of the areas in which any world's heights have changed in this frame.
fn reshaped_areas(worlds: &Query<&StreamedTerrain>) -> SpatialIndex<()> {
    let mut areas = SpatialIndex::default();
    for world in worlds {
        for region in world.stream.stamps.dirty_regions().iter().filter(|region| region.reshapes) {
            let area = region.area.grown(world.lattice_cell());
            areas.insert(area, area.size().max_element() as f32, ());
        }
    }
    areas
}

/// The height at which something rests, by its own `lift` or else as it was baked.
///
/// It is `None` if it has neither, or if the stamps there are still loading.
fn resting_height(
    world: &StreamedTerrain,
    position: DVec2,
    owner: Owner,
    lift: Option<f32>,
    baked: Option<BakedRest>,
) -> Option<RestingHeight> {
    let stamps = &world.stream.stamps;
    let around = Area::around(position, world.lattice_cell());
    if !stamps.is_complete(around) {
        return None;
    }
    // The bake used the finest ground, which may not have loaded here, so its height is the better one.
    if lift.is_none() && baked.is_some() && !stamps.is_edited(around) {
        return baked.map(|baked| RestingHeight { height: baked.height, is_final: true });
    }
    let lift = lift.or(baked.map(|baked| baked.lift))?;
    let terrain = world.stream.terrain();
    Some(RestingHeight {
        height: terrain.resting_height(position, owner)? as f32 + lift,
        is_final: terrain.is_exact(position),
    })
}
