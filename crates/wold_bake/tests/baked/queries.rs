//! Heights, normals, materials, rays, and the pyramid's promises.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{Raster, Rect, SECTOR_CELLS, TileKey};
use wold_format::{FileKind, TileFile};
use wold_terrain::{PATCH_CELLS, Surface, Terrain, Tile, TileSource};

use crate::{baked, random_numbers, rough_ground};

const STEPS_PER_METRE: f64 = 64.0;

#[test]
fn a_tilted_plane_has_one_normal_everywhere_and_at_every_level() {
    let rect = Rect { first: [-300, -520], last: [530, 270] };
    let (_folder, world) =
        baked(&Raster::from_fn(rect, |[x, z]| 0.5 * x as f32 - 0.25 * z as f32), false);
    let grid = world.manifest().grid;
    let normal = Vec3::new(-0.5, 1.0, 0.25).normalize();
    let places = [-300.0, -256.0, -255.5, -0.25, 0.0, 255.9, 256.0, 270.0];
    for place in places.iter().flat_map(|&x| places.map(|z| DVec2::new(x, z))) {
        assert!(world.terrain().normal(place).unwrap().abs_diff_eq(normal, 1e-6), "at {place}");
    }

    let encoded = [normal.x, normal.z].map(|value| (128.0 + 127.0 * value).round() as u8);
    let mut unread: Vec<_> = grid.roots().zip(world.manifest().roots.clone()).collect();
    while let Some((key, id)) = unread.pop() {
        let file = world.folder().join(FileKind::Tile.path(id));
        let (tile, children) =
            TileFile::decode(&std::fs::read(&file).unwrap(), &file, id, key.level).unwrap();
        let normals = match tile.surface() {
            Surface::Filtered { normals, .. } => normals.clone(),
            _ => tile.sector_normals(&grid, key),
        };
        assert!(normals.values().iter().all(|texel| *texel == encoded), "{key:?}");
        for (quadrant, id) in children.into_iter().enumerate() {
            if let Some(id) = id {
                unread.push((key.children()[quadrant], id));
            }
        }
    }
}

#[test]
fn a_saddle_splits_along_the_stated_diagonal() {
    let (_folder, world) =
        baked(&Raster::new(Rect::sized([0, 0], 2, 2), vec![0.0, 8.0, 8.0, 0.0]), true);
    assert_eq!(world.terrain().height(DVec2::splat(0.5)), Some(8.0));
    assert_eq!(
        world.terrain().cast_ray(DVec3::new(0.5, 20.0, 0.5), DVec3::NEG_Y, 99.0).unwrap().distance,
        12.0
    );
}

#[test]
fn steep_ground_is_rock_and_level_ground_is_not() {
    let ground =
        Raster::from_fn(Rect::sized([0, 0], 100, 20), |[x, _]| 3.0 * (x - 50).max(0) as f32);
    let (_folder, world) = baked(&ground, false);
    let is_rock = |x: f64| {
        world.manifest().materials[world.terrain().material(DVec2::new(x, 9.0)).unwrap()].name
            == "rock"
    };
    assert_eq!([10.0, 80.0].map(is_rock), [false, true]);
}

#[test]
fn a_ray_stops_at_the_first_ground_that_small_steps_find() {
    let (_folder, world) = baked(&rough_ground(), true);
    let terrain = world.terrain();
    let mut random = random_numbers(1);
    let mut hits = 0;
    for _ in 0..300 {
        let start = DVec3::new(random(-500.0, 1300.0), random(40.0, 120.0), random(-800.0, 500.0));
        let direction =
            DVec3::new(random(-1.0, 1.0), random(-0.5, 0.05), random(-1.0, 1.0)).normalize();
        let clearance = |distance: f64| {
            let at = start + direction * distance;
            terrain.height(at.xz()).map_or(1.0, |height| at.y - height)
        };
        let hit = terrain.cast_ray(start, direction, 600.0);
        let reach = hit.map_or(600.0, |hit| hit.distance - 0.01);
        assert!(
            (0..(reach * 4.0) as u32).all(|step| clearance(f64::from(step) / 4.0) > 0.0),
            "{start} {direction}"
        );
        assert!(hit.is_none_or(|hit| clearance(hit.distance) < 1e-6), "{start} {direction}");
        hits += usize::from(hit.is_some());
    }
    assert!(hits > 100, "only {hits} rays hit");
}

/// A world's tiles, without those that are finer than a level.
struct FromLevel<'a> {
    world: &'a dyn TileSource,
    level: u8,
}

impl TileSource for FromLevel<'_> {
    fn tile(&self, key: TileKey) -> Option<std::sync::Arc<Tile>> {
        if key.level >= self.level { self.world.tile(key) } else { None }
    }
}

#[test]
fn no_coarse_patch_strays_farther_than_its_stated_error() {
    let ground = rough_ground();
    let (_folder, world) = baked(&ground, true);
    let grid = world.manifest().grid;
    for level in 0..=grid.top_level() {
        let coarse = FromLevel { world: &world, level };
        let mut tightest = 0.0_f64;
        for [x, z] in grid.cells().points().step_by(5) {
            let shift = u32::from(level) + PATCH_CELLS.ilog2();
            let tile =
                TileKey { level: 0, x: x.div_euclid(SECTOR_CELLS), z: z.div_euclid(SECTOR_CELLS) }
                    .ancestor(level);
            let bounds =
                world.tile(tile).unwrap().patch(TileKey { level, x: x >> shift, z: z >> shift });
            let truth = f64::from(ground[[x, z]]) * STEPS_PER_METRE;
            let height = Terrain::new(&grid, &coarse).height([x, z].map(f64::from).into()).unwrap();
            let miss = (height * STEPS_PER_METRE - truth).abs();
            assert!(miss <= f64::from(bounds.error), "level {level} at {x},{z}");
            assert!((f64::from(bounds.low)..=f64::from(bounds.high)).contains(&truth));
            tightest = tightest.max(miss / f64::from(bounds.error));
        }
        assert!(level == 0 || tightest > 0.5, "the errors of level {level} are far too cautious");
    }
}

#[test]
fn a_tile_that_could_not_be_read_is_tried_again_once_its_error_is_taken() {
    let (folder, world) = baked(&rough_ground(), true);
    // No coarser level has a sample here.
    let [x, z] = [901, -603];
    let terrain = world.terrain();
    let height = || terrain.height(DVec2::new(x.into(), z.into())).unwrap();
    assert!(terrain.height(DVec2::new(700.0, -300.0)).is_some(), "this reads a common ancestor");
    let away = folder.path().join("away");
    std::fs::rename(world.folder(), &away).unwrap();
    let coarse = height();
    assert!(!world.take_faults().is_empty());
    assert!(height() == coarse && !world.take_faults().is_empty(), "it is told again");
    std::fs::rename(&away, world.folder()).unwrap();
    assert!(height() != coarse && world.take_faults().is_empty());
    assert_eq!(height(), f64::from(rough_ground()[[x, z]]));
}
