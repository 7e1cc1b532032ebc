//! Random flights over slow, reordered and failing reads.

use std::time::Duration;

use glam::{DVec2, DVec3};
use wold_baked::BakedWorld;
use wold_core::TileKey;
use wold_format::{FileKind, TileFile};
use wold_runtime::terrain::{TerrainStream, TileLoad};
use wold_terrain::lod::{KeyMap, Lens, LodTolerance, LodView, Patch};

use crate::{LoadOutcome, baked, random_numbers, rough_ground};

const DETAIL: LodTolerance = LodTolerance { error_pixels: 2.0, texel_pixels: 3.0 };
/// The seconds that a frame takes.
const FRAME: f32 = 1.0 / 30.0;

/// A camera and its terrain stream, with a clock and loads that the test drives.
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

    /// Flies some frames at one place, in which every load succeeds.
    fn hover(&mut self, position: DVec3, frames: usize) {
        for _ in 0..frames {
            self.frame(position, |_| LoadOutcome::Succeeds);
        }
    }

    /// Ends the loads that `outcome` says, and then streams for a camera at `position`.
    fn frame(&mut self, position: DVec3, mut outcome: impl FnMut(TileLoad) -> LoadOutcome) {
        self.now += Duration::from_secs_f32(FRAME);
        self.loads.retain(|&load| {
            let file = self.world.folder().join(FileKind::Tile.path(load.id));
            match outcome(load) {
                LoadOutcome::TakesLonger => return true,
                LoadOutcome::Fails => {
                    self.stream.failed(load, self.now);
                }
                LoadOutcome::Succeeds => {
                    let bytes = std::fs::read(&file).unwrap();
                    let (tile, children) =
                        TileFile::decode(&bytes, &file, load.id, load.key.level).unwrap();
                    self.stream.loaded(load, tile, children);
                }
            }
            false
        });
        let views = [LodView { position, lens: Lens::Perspective { focal_pixels: 200.0 } }];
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
    let (_folder, world) = baked(&rough_ground(), true);
    for capacity in [4, 7, 16, 100] {
        let mut flight = Flight::new(&world, capacity);
        let mut random = random_numbers(capacity);
        let mut load_random = random_numbers(99);
        let mut position = DVec3::ZERO;
        let mut morphing = 0;
        flight.hover(position, 2);
        for frame in 0..400 {
            position += DVec3::new(random(0.0, 12.0), 0.0, random(-6.0, 6.0));
            if frame % 50 == 0 {
                position =
                    DVec3::new(random(-400.0, 1100.0), random(0.0, 150.0), random(-700.0, 400.0));
            }
            flight.frame(position, |_| LoadOutcome::random(load_random(0.0, 1.0), 0.3));
            let stream = &flight.stream;
            assert!(stream.covers_world(), "frame {frame}");
            assert!(stream.held_bytes() <= capacity.into(), "frame {frame}");
            assert!(stream.patches().iter().all(|patch| stream.slot(patch.shading).is_some()));
            assert_seamless(&flight.patches());
            morphing += usize::from(flight.stream.patches().iter().any(|patch| patch.morph > 0.0));
        }
        assert!(capacity == 4 || morphing > 20, "a budget of {capacity} hardly morphed");
        flight.hover(DVec3::new(900.0, 30.0, 100.0), 300);
        assert!(
            capacity < 16 || flight.stream.terrain().is_exact(DVec2::new(900.0, 100.0)),
            "a budget of {capacity} starved"
        );
    }
}

#[test]
fn in_steady_flight_patches_emerge_from_their_parents_without_a_pop() {
    let (_folder, world) = baked(&rough_ground(), true);
    let mut flight = Flight::new(&world, 100);
    flight.hover(DVec3::new(0.0, 90.0, 0.0), 150);
    let mut before = flight.patches();
    let mut changes = 0;
    for frame in 0..300 {
        flight.frame(DVec3::new(f64::from(frame) * 2.0, 90.0, 0.0), |_| LoadOutcome::Succeeds);
        let after = flight.patches();
        for (from, to) in [(&before, &after), (&after, &before)] {
            for patch in to.values() {
                // A patch that takes over from its parent starts fully morphed.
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
    let (_folder, world) = baked(&rough_ground(), true);
    let mut flight = Flight::new(&world, 100);
    let broken = TileKey { level: 0, x: 1, z: 0 };
    for _ in 0..200 {
        flight.frame(DVec3::new(300.0, 40.0, 100.0), |load| {
            LoadOutcome::fails_if(load.key == broken)
        });
    }
    assert!(flight.stream.covers_world() && flight.stream.missing() == 0);
    assert_seamless(&flight.patches());
    let is_exact = |x: f64| flight.stream.terrain().is_exact(DVec2::new(x, 100.0));
    assert_eq!([250.0, 300.0].map(is_exact), [true, false]);
}
