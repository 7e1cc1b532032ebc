//! Colliders for the trunks and rocks around bodies.

use std::collections::BTreeMap;
use std::time::Duration;

use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_vegetation::StreamedVegetation;
use bevy_wold_world::{
    ContentStream, InWorld, ResourceRow, StreamContext, StreamProgress, WorldOrigin,
};
use wold_core::{ObjectId, Placement, Rect};
use wold_mesh::Solid;
use wold_terrain::Area;

use crate::bodies::Bodies;
use crate::budget;

/// Colliders come and go by squares of this many metres.
const SQUARE: f64 = 16.0;
/// A collider may reach this many metres from its foot.
const MARGIN: f64 = 4.0;

/// Marks the static collider of a trunk or a rock.
///
/// These come and go, so a game gives them its layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug)]
pub struct VegetationCollider(ObjectId);

impl VegetationCollider {
    /// The id of the tree or rock. Destroying this fells it.
    pub fn id(&self) -> ObjectId {
        self.0
    }
}

/// The colliders of one world's vegetation, by square.
#[derive(Component, Default)]
pub(crate) struct TrunkColliders {
    squares: BTreeMap<[i32; 2], Square>,
}

/// The revisions of what colliders were made from.
#[derive(Clone, Copy, PartialEq)]
struct Revisions {
    vegetation: u64,
    tiles: u64,
}

/// The collider of one instance.
struct Trunk {
    entity: Entity,
    placement: Placement,
    bytes: u64,
}

#[derive(Default)]
struct Square {
    trunks: BTreeMap<ObjectId, Trunk>,
    made_from: Option<Revisions>,
    /// Frames since a body last needed it.
    idle_frames: u32,
}

/// What vegetation's colliders need from the ECS.
#[derive(SystemParam)]
pub(crate) struct TrunkParam<'w, 's> {
    commands: Commands<'w, 's>,
    worlds: Query<'w, 's, (&'static StreamedTerrain, &'static StreamedVegetation)>,
    bodies: Res<'w, Bodies>,
    origin: Res<'w, WorldOrigin>,
}

impl Square {
    fn bytes(&self) -> u64 {
        self.trunks.values().map(|trunk| trunk.bytes).sum()
    }

    /// Gives a collider to each instance in the square `at`. Those that have not moved keep theirs.
    fn rebuild(&mut self, at: [i32; 2], world: Entity, param: &mut TrunkParam) {
        let Ok((ground, vegetation)) = param.worlds.get(world) else { return };
        let low = DVec2::from(at.map(f64::from)) * SQUARE;
        // An instance on the far edge belongs to the next square.
        let area = Area { low, high: low + SQUARE - 1e-6 };
        let mut old = std::mem::take(&mut self.trunks);
        for instance in vegetation.standing_near_bodies(area, ground) {
            let Some(Solid::Hull(points)) = instance.solid else { continue };
            let placement = instance.placement;
            if old.get(&instance.id).is_some_and(|trunk| trunk.placement == placement) {
                self.trunks.extend(old.remove_entry(&instance.id));
                continue;
            }
            let bytes = budget::hull_bytes(points.len());
            let scaled_points = points.into_iter().map(|point| point * placement.scale).collect();
            let Some(collider) = Collider::convex_hull(scaled_points) else { continue };
            let transform = Transform::from_translation(param.origin.to_local(placement.position))
                .with_rotation(placement.rotation);
            let marker = VegetationCollider(instance.id);
            let bundle = (marker, InWorld(world), RigidBody::Static, collider, transform);
            let entity = param.commands.spawn(bundle).id();
            self.trunks.insert(instance.id, Trunk { entity, placement, bytes });
        }
        despawn(&old, &mut param.commands);
    }
}

fn despawn(trunks: &BTreeMap<ObjectId, Trunk>, commands: &mut Commands) {
    for trunk in trunks.values() {
        commands.entity(trunk.entity).try_despawn();
    }
}

/// The squares whose colliders may reach into `area`.
fn squares_around(area: Area) -> impl Iterator<Item = [i32; 2]> {
    let square_of = |corner: DVec2| (corner / SQUARE).floor().as_ivec2().into();
    Rect { first: square_of(area.low - MARGIN), last: square_of(area.high + MARGIN) }.points()
}

impl TrunkColliders {
    fn bytes(&self) -> u64 {
        self.squares.values().map(Square::bytes).sum()
    }
}

impl ContentStream for TrunkColliders {
    const NAME: &'static str = "vegetation colliders";
    const SPAWNS_ENTITIES: bool = true;

    type Key = ();
    type Loaded = ();
    type Param = TrunkParam<'static, 'static>;

    fn open(_context: &mut StreamContext<Self>, _param: &mut TrunkParam) -> Option<Self> {
        Some(Self::default())
    }

    fn close(&mut self, _world: Entity, param: &mut TrunkParam) {
        for square in self.squares.values() {
            despawn(&square.trunks, &mut param.commands);
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut TrunkParam,
    ) -> StreamProgress {
        let world = context.entity();
        let with_layers = param.worlds.get(world).ok().filter(|(_, plants)| plants.has_layers());
        let revisions = with_layers.map(|(ground, vegetation)| Revisions {
            vegetation: vegetation.revision(),
            tiles: ground.stream().streamer().revision(),
        });
        for square in self.squares.values_mut() {
            square.idle_frames += 1;
        }

        if revisions.is_some() {
            let needed: Vec<[i32; 2]> =
                param.bodies.all.iter().flat_map(|body| squares_around(body.reach)).collect();
            for at in needed {
                let square = self.squares.entry(at).or_default();
                square.idle_frames = 0;
                if square.made_from != revisions {
                    square.made_from = revisions;
                    square.rebuild(at, world, param);
                }
            }
        }

        // A square that no body needs is not kept up to date, so it goes as soon as it might be wrong.
        let linger_frames = budget::linger_frames(context, self.bytes());
        let vegetation_of = |revisions: Option<Revisions>| revisions.map(|all| all.vegetation);
        self.squares.retain(|_, square| {
            let is_current = vegetation_of(square.made_from) == vegetation_of(revisions);
            let is_kept =
                square.idle_frames == 0 || is_current && square.idle_frames < linger_frames;
            if !is_kept {
                despawn(&square.trunks, &mut param.commands);
            }
            is_kept
        });
        budget::report(context, 0, self.bytes())
    }

    fn resource_rows(&self, _world: Entity, _now: Duration, _: &TrunkParam) -> Vec<ResourceRow> {
        let occupied = self.squares.iter().filter(|(_, square)| !square.trunks.is_empty());
        let rows = occupied.map(|([x, z], square)| {
            let name = format!("{} trunks in square {x},{z}", square.trunks.len());
            ResourceRow::resident("collider", name, square.bytes(), "bodies")
        });
        rows.collect()
    }
}
