//! Random flights over slow, reordered and failing reads.

use std::time::Duration;

use glam::{DVec2, DVec3};
use wold_baked::BakedWorld;
use wold_core::TileKey;
use wold_format::{Kind, TileFile};
use wold_runtime::terrain::{TerrainStream, TileLoad};
use wold_terrain::lod::{Detail, KeyMap, Lens, Patch, View};

use crate::{baked, crags, lots};

const DETAIL: Detail = Detail { error_pixels: 2.0, texel_pixels: 3.0 };
const FRAME: f32 = 1.0 / 30.0;

struct Flight<'a> {
    world: &'a BakedWorld,
    stream: TerrainStream,
    loads: Vec<TileLoad>,
    now: Duration,
}

impl<'a> Flight<'a> {
    fn new(world: &'a BakedWorld, capacity: u32) -> Self {
        Self {
            world,
            stream: TerrainStream::new(world.manifest(), capacity, 1),
            loads: Vec::new(),
            now: Duration::ZERO,
        }
    }

    /// `outcome` says of each load whether it succeeds, fails, or takes longer.
    fn frame(&mut self, position: DVec3, mut outcome: impl FnMut(TileLoad) -> Option<bool>) {
        self.now += Duration::from_secs_f32(FRAME);
        self.loads.retain(|&load| {
            let file = self.world.folder().join(Kind::Tile.path(load.id));
            match outcome(load) {
                None => return true,
                Some(false) => _ = self.stream.failed(load, self.now),
                Some(true) => {
                    let (tile, children) = TileFile::decode(
                        &std::fs::read(&file).unwrap(),
                        &file,
                        load.id,
                        load.key.level,
                    )
                    .unwrap();
                    self.stream.loaded(load, tile, children);
                }
            }
            false
        });
        let views = [View { position, lens: Lens::Perspective { focal_pixels: 200.0 } }];
        self.loads.extend(self.stream.request(self.now, &views, DETAIL));
        self.stream.select(FRAME, &views, DETAIL);
    }

    fn patches(&self) -> KeyMap<Patch> {
        self.stream.patches().iter().map(|patch| (patch.key, *patch)).collect()
    }
}

/// Both sides of every edge must describe the same line.
fn assert_seamless(patches: &KeyMap<Patch>) {
    for patch in patches.values() {
        for (side, [dx, dz]) in [[-1, 0], [1, 0], [0, -1], [0, 1]].into_iter().enumerate() {
            let beside = TileKey { x: patch.key.x + dx, z: patch.key.z + dz, ..patch.key };
            let Some(other) =
                (beside.level..12).find_map(|level| patches.get(&beside.ancestor(level)))
            else {
                continue;
            };
            let is_stitched = patch.coarser >> side & 1 == 1;
            match other.key.level - patch.key.level {
                0 => assert!(
                    !is_stitched && patch.edge_morphs[side] == other.edge_morphs[side ^ 1],
                    "{patch:?} {other:?}"
                ),
                1 => assert!(
                    is_stitched && other.edge_morphs[side ^ 1] == 0.0,
                    "{patch:?} {other:?}"
                ),
                _ => panic!("{patch:?} and {other:?} are two levels apart"),
            }
        }
    }
}

#[test]
fn the_ground_is_whole_and_seamless_in_every_frame_under_any_budget() {
    let (_folder, world) = baked(&crags(), true);
    for capacity in [4, 7, 16, 100] {
        let (mut flight, mut lot, mut fate) =
            (Flight::new(&world, capacity), lots(capacity), lots(99));
        let (mut position, mut morphing) = (DVec3::ZERO, 0);
        (0..2).for_each(|_| flight.frame(position, |_| Some(true)));
        for frame in 0..400 {
            position += DVec3::new(lot(0.0, 12.0), 0.0, lot(-6.0, 6.0));
            if frame % 50 == 0 {
                position = DVec3::new(lot(-400.0, 1100.0), lot(0.0, 150.0), lot(-700.0, 400.0));
            }
            flight.frame(position, |_| {
                Some(fate(0.0, 1.0)).filter(|&fate| fate < 0.3).map(|fate| fate > 0.03)
            });
            assert!(
                flight.stream.covers_world() && flight.stream.held_bytes() <= capacity.into(),
                "frame {frame}"
            );
            assert!(
                flight
                    .stream
                    .patches()
                    .iter()
                    .all(|patch| flight.stream.slot(patch.shading).is_some())
            );
            assert_seamless(&flight.patches());
            morphing += usize::from(flight.stream.patches().iter().any(|patch| patch.morph > 0.0));
        }
        assert!(capacity == 4 || morphing > 20, "a budget of {capacity} hardly morphed");
        (0..300).for_each(|_| flight.frame(DVec3::new(900.0, 30.0, 100.0), |_| Some(true)));
        assert!(
            capacity < 16 || flight.stream.terrain().is_exact(DVec2::new(900.0, 100.0)),
            "a budget of {capacity} starved"
        );
    }
}

#[test]
fn in_steady_flight_patches_emerge_from_their_parents_without_a_pop() {
    let (_folder, world) = baked(&crags(), true);
    let mut flight = Flight::new(&world, 100);
    (0..150).for_each(|_| flight.frame(DVec3::new(0.0, 90.0, 0.0), |_| Some(true)));
    let (mut before, mut changes) = (flight.patches(), 0);
    for frame in 0..300 {
        flight.frame(DVec3::new(f64::from(frame) * 2.0, 90.0, 0.0), |_| Some(true));
        let after = flight.patches();
        for (from, to) in [(&before, &after), (&after, &before)] {
            for patch in to.values() {
                let was = from
                    .get(&patch.key)
                    .map(|old| old.morph)
                    .or(from.get(&patch.key.parent()).map(|_| 1.0));
                assert!(
                    was.is_none_or(|was| (patch.morph - was).abs() < 0.35),
                    "frame {frame}: {was:?} to {patch:?}"
                );
                changes += usize::from(!from.contains_key(&patch.key));
            }
        }
        before = after;
    }
    assert!(changes > 100, "only {changes} patches came or went");
}

#[test]
fn a_tile_that_cannot_be_read_leaves_its_parent() {
    let (_folder, world) = baked(&crags(), true);
    let (mut flight, broken) = (Flight::new(&world, 100), TileKey { level: 0, x: 1, z: 0 });
    (0..200).for_each(|_| {
        flight.frame(DVec3::new(300.0, 40.0, 100.0), |load| Some(load.key != broken))
    });
    assert!(flight.stream.covers_world() && flight.stream.missing() == 0);
    assert_seamless(&flight.patches());
    let is_exact = |x: f64| flight.stream.terrain().is_exact(DVec2::new(x, 100.0));
    assert_eq!([250.0, 300.0].map(is_exact), [true, false]);
}
