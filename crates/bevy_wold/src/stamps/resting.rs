//! Keeps things on the ground while stamps move it.

use bevy::math::DVec2;
use bevy::prelude::*;
use wold_terrain::Area;
use wold_terrain::marks::{Index, MarkSource};
use wold_terrain::stamps::Owner;

use crate::WorldOrigin;
#[cfg(feature = "objects")]
use crate::objects::{WorldObject, tracking::Anchor};
use crate::terrain::Streaming;

/// Keeps an entity that has no parent on the ground, wherever it is moved and whatever stamps do.
///
/// It ignores holes, and what the entity's own stamps dig. On an object it is saved, and following
/// the ground is no change. Baked objects whose `at` is `[x, z]` rest without it, until moved.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Component, Default)]
#[require(Transform, Resting)]
pub struct RestOnGround {
    /// Metres above the ground.
    pub lift: f32,
}

#[derive(Component, Default)]
pub(crate) struct Resting {
    /// The lift of a baked object, and the height that the bake gave it.
    pub(crate) baked: Option<(f32, f32)>,
    /// Whether its height is final, until something changes.
    is_settled: bool,
}

#[cfg(feature = "objects")]
impl Resting {
    pub(crate) fn new(baked: Option<(f32, f32)>) -> Self {
        Self { baked, is_settled: false }
    }
}

type Rester =
    (Entity, &'static mut Transform, &'static mut Resting, Option<Ref<'static, RestOnGround>>);

pub(crate) fn follow_ground(
    mut resters: Query<Rester, Without<ChildOf>>,
    (worlds, mut newest): (Query<&Streaming>, Local<u64>),
    origin: Res<WorldOrigin>,
    (children, mut globals): (Query<&Children>, Query<&mut GlobalTransform>),
    #[cfg(feature = "objects")] mut objects: Query<(&WorldObject, &mut Anchor)>,
) {
    let number = worlds.iter().map(|world| world.number).max().unwrap_or(0);
    let (mut changed, has_new_world) =
        (Index::default(), std::mem::replace(&mut *newest, number) != number);
    for world in worlds.iter().filter(|_| !resters.is_empty()) {
        for area in world
            .stream
            .stamps
            .dirt()
            .iter()
            .filter(|dirt| dirt.reshapes)
            .map(|dirt| dirt.area.grown(world.lattice_cell()))
        {
            changed.insert(area, area.size().max_element() as f32, ());
        }
    }
    for (entity, mut transform, mut resting, own) in &mut resters {
        let mut is_due = !resting.is_settled
            || has_new_world
            || own.as_ref().is_some_and(|own| own.is_changed() || transform.is_changed());
        let position = transform.translation.xz().as_dvec2() + origin.0;
        changed.visit(Area::around(position, 0.0), 0.0, |()| is_due = true);
        if !is_due {
            continue;
        }
        let owner = Owner::Other(entity.to_bits());
        #[cfg(feature = "objects")]
        let (owner, position) =
            objects.get(entity).map_or((owner, position), |(object, anchor)| {
                (Owner::Object(object.id()), anchor.position.xz())
            });
        let found = worlds.iter().find_map(|world| {
            height_in(world, position, owner, own.as_ref().map(|own| own.lift), resting.baked)
        });
        resting.is_settled =
            found.is_some_and(|(_, is_final)| is_final) || own.is_none() && resting.baked.is_none();
        let Some((height, _)) = found.filter(|&(height, _)| height != transform.translation.y)
        else {
            continue;
        };
        let rise = height - std::mem::replace(&mut transform.translation.y, height);
        #[cfg(feature = "objects")]
        objects.get_mut(entity).into_iter().for_each(|(_, mut anchor)| anchor.set_height(height));
        // Transforms have propagated already, and the picture must follow in this frame.
        for member in children.iter_descendants(entity).chain([entity]) {
            if let Ok(mut global) = globals.get_mut(member) {
                *global = GlobalTransform::from_xyz(0.0, rise, 0.0) * *global;
            }
        }
    }
}

/// The height at which something rests, and whether finer ground can no longer change that.
fn height_in(
    world: &Streaming,
    position: DVec2,
    owner: Owner,
    lift: Option<f32>,
    baked: Option<(f32, f32)>,
) -> Option<(f32, bool)> {
    let (stamps, terrain, around) = (
        &world.stream.stamps,
        world.stream.terrain(),
        Area::around(position, world.lattice_cell()),
    );
    match (lift, baked) {
        _ if !stamps.is_complete(around) => None,
        (None, Some((_, height))) if !stamps.is_edited(around) => Some((height, true)),
        (Some(lift), _) | (None, Some((lift, _))) => Some((
            terrain.resting_height(position, owner)? as f32 + lift,
            terrain.is_exact(position),
        )),
        (None, None) => None,
    }
}
