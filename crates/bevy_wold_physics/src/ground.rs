//! Heightfield colliders around bodies, which follow the stamps.
//!
//! The ground is cut into square blocks. A block is one piece, or several where stamps need finer ones.

use std::time::Duration;

use avian3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags, SharedShape};
use avian3d::parry::utils::Array2;
use avian3d::prelude::*;
use bevy::ecs::system::SystemParam;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
use bevy_wold_world::{
    ContentStream, InWorld, ResourceRow, StreamContext, StreamProgress, WorldOrigin,
};
use wold_core::TileKey;
use wold_terrain::lod::KeyMap;
use wold_terrain::primitives::PrimitiveSource;
use wold_terrain::{Area, Heightfield, Terrain};

use crate::bodies::Bodies;
use crate::budget;

/// The most pieces that are made in a frame for bodies that do not need them yet.
const PIECES_PER_FRAME: usize = 12;
/// The most metres by which a collider strays from the ground.
const TOLERANCE: f64 = 0.004;
/// Parry keeps an `f32` for each point of a heightfield, and a byte for each cell.
const BYTES_PER_POINT: u64 = 5;

/// Marks a static collider that is a piece of the ground.
///
/// Pieces come and go, so a game gives them its layers or friction with an observer on this.
#[derive(Component, Clone, Copy, Debug)]
pub struct GroundCollider {
    /// The piece's origin, in world metres.
    pub(crate) centre: DVec3,
}

/// The colliders of one world's ground.
#[derive(Component)]
pub(crate) struct GroundColliders {
    blocks: KeyMap<Block>,
    terrain_generation: u64,
    /// The revision of the ground's tiles in the frame before.
    terrain_revision: u64,
}

/// One heightfield collider.
struct Piece {
    key: TileKey,
    entity: Entity,
    bytes: u64,
}

/// The height of the ground at a block's corners and centre, and whether that is from the finest tile.
///
/// It changes when other tiles take over.
type TileFingerprint = [Option<(f64, bool)>; 5];

#[derive(Default)]
struct Block {
    pieces: Vec<Piece>,
    /// Where its pieces are out of date.
    dirty: Option<Area>,
    /// The tiles that it was made from.
    tiles: TileFingerprint,
    /// Frames since a body last needed it.
    idle_frames: u32,
}

impl Block {
    fn mark_dirty(&mut self, area: Area) {
        self.dirty = Some(self.dirty.map_or(area, |dirty| dirty.union(&area)));
    }

    fn bytes(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.bytes).sum()
    }

    fn despawn(&self, commands: &mut Commands) {
        for piece in &self.pieces {
            commands.entity(piece.entity).try_despawn();
        }
    }

    /// Replaces the pieces that are dirty or no longer the right size. Returns how many it spawned.
    fn rebuild(&mut self, key: TileKey, ground: &StreamedTerrain, spawner: &mut Spawner) -> usize {
        let Some(dirty) = self.dirty.take() else { return 0 };
        let terrain = ground.stream().terrain();
        let lattice = ground.stream().stamps.lattice();
        let wanted = terrain.pieces(key);
        self.pieces.retain(|piece| {
            let is_dirty = Heightfield::area_of(lattice, piece.key).overlaps(&dirty);
            let is_kept = wanted.contains(&piece.key) && !is_dirty;
            if !is_kept {
                spawner.commands.entity(piece.entity).try_despawn();
            }
            is_kept
        });
        let kept = self.pieces.len();
        for key in wanted {
            if self.pieces.iter().all(|piece| piece.key != key)
                && let Some(field) = terrain.heightfield(key, TOLERANCE)
            {
                let bundle = (collider(&field, spawner.origin), InWorld(spawner.world));
                let entity = spawner.commands.spawn(bundle).id();
                let bytes = field.heights.values().len() as u64 * BYTES_PER_POINT;
                self.pieces.push(Piece { key, entity, bytes });
            }
        }
        self.tiles = fingerprint(&terrain, Heightfield::area_of(lattice, key));
        self.pieces.len() - kept
    }
}

/// What it takes to spawn a piece.
struct Spawner<'a, 'w, 's> {
    commands: &'a mut Commands<'w, 's>,
    world: Entity,
    origin: WorldOrigin,
}

fn fingerprint(terrain: &Terrain, area: Area) -> TileFingerprint {
    let north_east = area.low.with_x(area.high.x);
    let south_west = area.high.with_x(area.low.x);
    [area.low, area.high, north_east, south_west, area.centre()].map(|place: DVec2| {
        let place = terrain.nearest_inside(place);
        Some((terrain.untouched_height(place)?, terrain.untouched().is_exact(place)))
    })
}

/// What the ground's colliders need from the ECS.
#[derive(SystemParam)]
pub(crate) struct GroundParam<'w, 's> {
    commands: Commands<'w, 's>,
    terrains: Query<'w, 's, &'static StreamedTerrain>,
    bodies: Res<'w, Bodies>,
    origin: Res<'w, WorldOrigin>,
}

impl GroundColliders {
    /// Marks the blocks that a stamp has reshaped, or that other tiles have come under.
    fn mark_dirty_blocks(&mut self, ground: &StreamedTerrain) {
        let stream = ground.stream();
        let has_new_tiles = self.terrain_revision != stream.streamer().revision();
        self.terrain_revision = stream.streamer().revision();
        for (&key, block) in &mut self.blocks {
            let area = Heightfield::area_of(stream.stamps.lattice(), key);
            for region in stream.stamps.dirty_regions() {
                if region.reshapes && region.area.overlaps(&area) {
                    block.mark_dirty(region.area);
                }
            }
            if has_new_tiles && block.tiles != fingerprint(&stream.terrain(), area) {
                block.mark_dirty(area);
            }
            block.idle_frames += 1;
        }
    }

    /// Builds every block that a body is close to, and a few of those that bodies will reach soon.
    fn build_around(&mut self, bodies: &Bodies, ground: &StreamedTerrain, spawner: &mut Spawner) {
        let lattice = ground.stream().stamps.lattice();
        let urgent = bodies.all.iter().map(|body| (body.close, true));
        let soon = bodies.all.iter().map(|body| (body.reach, false));
        let mut spawned = 0;
        for (area, is_urgent) in urgent.chain(soon) {
            for key in Heightfield::blocks(lattice, area) {
                let block = self.blocks.entry(key).or_insert_with(|| Block {
                    dirty: Some(Heightfield::area_of(lattice, key)),
                    ..default()
                });
                block.idle_frames = 0;
                if is_urgent || spawned < PIECES_PER_FRAME {
                    spawned += block.rebuild(key, ground, spawner);
                }
            }
        }
    }

    fn bytes(&self) -> u64 {
        self.blocks.values().map(Block::bytes).sum()
    }
}

impl ContentStream for GroundColliders {
    const NAME: &'static str = "ground colliders";
    const SPAWNS_ENTITIES: bool = true;

    type Key = ();
    type Loaded = ();
    type Param = GroundParam<'static, 'static>;

    fn open(context: &mut StreamContext<Self>, param: &mut GroundParam) -> Option<Self> {
        let terrain_generation = param.terrains.get(context.entity()).ok()?.generation();
        Some(Self { blocks: KeyMap::default(), terrain_generation, terrain_revision: 0 })
    }

    fn must_restart(&self, context: &StreamContext<Self>, param: &GroundParam) -> bool {
        let generation = param.terrains.get(context.entity()).map(StreamedTerrain::generation);
        generation != Ok(self.terrain_generation)
    }

    fn close(&mut self, _world: Entity, param: &mut GroundParam) {
        for block in self.blocks.values() {
            block.despawn(&mut param.commands);
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut GroundParam,
    ) -> StreamProgress {
        let world = context.entity();
        let Ok(ground) = param.terrains.get(world) else { return default() };
        self.mark_dirty_blocks(ground);
        let mut spawner = Spawner { commands: &mut param.commands, world, origin: *param.origin };
        self.build_around(&param.bodies, ground, &mut spawner);

        // A block that no body needs is not kept up to date, so it goes as soon as it is dirty.
        let linger_frames = budget::linger_frames(context, self.bytes());
        self.blocks.retain(|_, block| {
            let may_linger = block.idle_frames < linger_frames && block.dirty.is_none();
            let is_kept = block.idle_frames == 0 || may_linger;
            if !is_kept {
                block.despawn(&mut param.commands);
            }
            is_kept
        });
        budget::report(context, 0, self.bytes())
    }

    fn resource_rows(&self, _world: Entity, _now: Duration, _: &GroundParam) -> Vec<ResourceRow> {
        let rows = self.blocks.iter().map(|(key, block)| {
            let name = format!("ground block {},{}", key.x, key.z);
            ResourceRow::resident("collider", name, block.bytes(), "bodies")
        });
        rows.collect()
    }
}

/// The components of a piece. Avian's own constructor takes no holes, so this makes Parry's shape.
fn collider(field: &Heightfield, origin: WorldOrigin) -> impl Bundle {
    let points = field.heights.rect();
    let middle = field.area.centre();
    let size = field.area.size().as_vec2();
    // Heights count from near the piece's own, which keeps them exact as `f32` on a high mountain.
    let centre = DVec3::new(middle.x, field.heights.values()[0].round(), middle.y);
    let heights = Array2::from_fn(points.height(), points.width(), |z, x| {
        (field.heights[[x as i32, z as i32]] - centre.y) as f32
    });
    let scale = vec3(size.x, 1.0, size.y);
    let mut shape = HeightField::with_flags(heights, scale, HeightFieldFlags::FIX_INTERNAL_EDGES);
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
