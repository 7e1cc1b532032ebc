//! Heightfield colliders around bodies, which follow the stamps.

use avian3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags, SharedShape};
use avian3d::parry::utils::Array2;
use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec3;
use bevy::prelude::*;
use wold_core::TileKey;
use wold_terrain::lod::KeyMap;
use wold_terrain::marks::MarkSource;
use wold_terrain::{Area, Heightfield, Terrain};

use super::bodies::Bodies;
use crate::WorldOrigin;
use crate::terrain::Streaming;

/// The most pieces that are made in a frame for bodies that do not need them yet.
const PIECES_PER_FRAME: usize = 12;
/// Frames for which a block outlives the last body's need of it.
const LINGER: u32 = 120;
/// The most metres by which a collider strays from the ground.
const TOLERANCE: f64 = 0.004;

/// Marks a static collider that is a piece of the ground.
///
/// Pieces come and go, so a game gives them its layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug)]
pub struct GroundCollider {
    pub(super) centre: DVec3,
}

#[derive(Default)]
struct Block {
    pieces: Vec<(TileKey, Entity)>,
    /// Where its pieces are out of date.
    stale: Option<Area>,
    /// The ground that it was made from, which changes when finer tiles come.
    tiles: [Option<(f64, bool)>; 5],
    idle_frames: u32,
}

impl Block {
    fn despawn(&self, commands: &mut Commands) {
        self.pieces.iter().for_each(|&(_, entity)| commands.entity(entity).try_despawn());
    }

    fn soil(&mut self, area: Area) {
        self.stale = Some(self.stale.map_or(area, |stale| stale.union(&area)));
    }
}

/// A world's blocks, with the number of its stream and the revision of its tiles.
#[derive(Default)]
pub(super) struct Blocks(KeyMap<Block>, u64, u64);

fn tiles_under(terrain: &Terrain, area: Area) -> [Option<(f64, bool)>; 5] {
    let places = [
        area.low,
        area.high,
        area.low.with_x(area.high.x),
        area.high.with_x(area.low.x),
        area.centre(),
    ];
    places
        .map(|place| terrain.nearest_inside(place))
        .map(|place| Some((terrain.untouched_height(place)?, terrain.untouched().is_exact(place))))
}

pub(super) fn stream(
    mut commands: Commands,
    worlds: Query<(Entity, &Streaming)>,
    bodies: Res<Bodies>,
    origin: Res<WorldOrigin>,
    mut all: Local<EntityHashMap<Blocks>>,
) {
    all.retain(|&entity, Blocks(blocks, number, _)| {
        let is_current = worlds.get(entity).is_ok_and(|(_, world)| world.number == *number);
        blocks.values().filter(|_| !is_current).for_each(|block| block.despawn(&mut commands));
        is_current
    });
    for (entity, world) in &worlds {
        let Blocks(blocks, _, revision) =
            all.entry(entity).or_insert_with(|| Blocks(default(), world.number, 0));
        let (terrain, lattice) = (world.stream.terrain(), world.stream.stamps.lattice());
        let has_new_tiles =
            std::mem::replace(revision, world.stream.streamer().revision()) != *revision;
        for (&key, block) in blocks.iter_mut() {
            let area = Heightfield::area_of(lattice, key);
            let changes = world
                .stream
                .stamps
                .dirt()
                .iter()
                .filter(|dirt| dirt.reshapes && dirt.area.overlaps(&area));
            changes.for_each(|dirt| block.soil(dirt.area));
            if has_new_tiles && block.tiles != tiles_under(&terrain, area) {
                block.soil(area);
            }
            block.idle_frames += 1;
        }
        let mut made = 0;
        let close = bodies.all.iter().map(|body| (body.close, true));
        for (area, is_urgent) in close.chain(bodies.all.iter().map(|body| (body.reach, false))) {
            for key in Heightfield::blocks(lattice, area) {
                let area = Heightfield::area_of(lattice, key);
                let block =
                    blocks.entry(key).or_insert_with(|| Block { stale: Some(area), ..default() });
                block.idle_frames = 0;
                let Some(stale) = block.stale.take_if(|_| is_urgent || made < PIECES_PER_FRAME)
                else {
                    continue;
                };
                let (old, wanted) = (std::mem::take(&mut block.pieces), terrain.pieces(key));
                for (piece, entity) in old {
                    match wanted.contains(&piece)
                        && !Heightfield::area_of(lattice, piece).overlaps(&stale)
                    {
                        true => block.pieces.push((piece, entity)),
                        false => commands.entity(entity).try_despawn(),
                    }
                }
                for piece in wanted {
                    if let Some(field) = block
                        .pieces
                        .iter()
                        .all(|kept| kept.0 != piece)
                        .then(|| terrain.heightfield(piece, TOLERANCE))
                        .flatten()
                    {
                        block.pieces.push((piece, commands.spawn(collider(&field, *origin)).id()));
                        made += 1;
                    }
                }
                block.tiles = tiles_under(&terrain, area);
            }
        }
        blocks.retain(|_, block| {
            let is_kept =
                block.idle_frames == 0 || block.idle_frames < LINGER && block.stale.is_none();
            if !is_kept {
                block.despawn(&mut commands);
            }
            is_kept
        });
    }
}

/// Avian's own constructor takes no holes, so this makes Parry's shape.
fn collider(field: &Heightfield, origin: WorldOrigin) -> impl Bundle {
    let (points, middle, size) =
        (field.heights.rect(), field.area.centre(), field.area.size().as_vec2());
    let centre = DVec3::new(middle.x, field.heights.values()[0].round(), middle.y);
    let heights = Array2::from_fn(points.height(), points.width(), |z, x| {
        (field.heights[[x as i32, z as i32]] - centre.y) as f32
    });
    let mut shape = HeightField::with_flags(
        heights,
        vec3(size.x, 1.0, size.y),
        HeightFieldFlags::FIX_INTERNAL_EDGES,
    );
    for [x, z] in field.holes.rect().points().filter(|&cell| field.holes[cell]) {
        shape.set_cell_status(z as usize, x as usize, HeightFieldCellStatus::CELL_REMOVED);
    }
    (
        GroundCollider { centre },
        RigidBody::Static,
        Collider::from(SharedShape::new(shape)),
        Transform::from_translation(origin.to_local(centre)),
    )
}
