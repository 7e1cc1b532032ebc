use glam::DVec2;
use wold_core::{Grid, TileKey};
use wold_terrain::{Terrain, Tile, TileSource};

use super::*;

/// One sector that rises by a metre in every ten towards the east.
struct Ramp(Arc<Tile>);

impl TileSource for Ramp {
    fn tile(&self, _key: TileKey) -> Option<Arc<Tile>> {
        Some(Arc::clone(&self.0))
    }
}

fn ramp() -> (Grid, Ramp) {
    let grid =
        Grid { spacing: 1.0, origin: [0.0; 2], samples: Tile::SAMPLES, steps_per_metre: 100 };
    let heights = Raster::from_fn(Tile::SAMPLES, |[x, _]| 10 * x);
    (grid, Ramp(Arc::new(Tile::sector(TileKey { level: 0, x: 0, z: 0 }, &heights, None))))
}

#[test]
fn a_clipmap_that_has_followed_the_eye_equals_one_made_there() {
    let (grid, tiles) = ramp();
    let tree =
        Crown { position: DVec2::new(150.0, 120.0), radius: 5.0, height: 16.0, leaf_fall: 1.0 };
    let crowns = |area: Area| Vec::from_iter((area.distance(tree.position) == 0.0).then_some(tree));
    let land = Land { terrain: Terrain::new(&grid, &tiles), floor: -1.0, crowns: &crowns };

    let mut followed = LandClipmap::default();
    let mut eye = DVec2::new(20.0, 30.0);
    for _ in 0..40 {
        eye += DVec2::new(3.1, 2.3);
        followed.update(&land, eye, 0, 200);
    }
    assert!(followed.is_settled());
    let mut fresh = LandClipmap::default();
    fresh.update(&land, eye, 0, usize::MAX);

    let (finest, levels) = followed.usable_levels(eye);
    assert_eq!(finest, 0);
    for (followed, fresh) in levels.iter().zip(fresh.usable_levels(eye).1) {
        let shared = followed.texels.rect().intersection(&fresh.texels.rect()).unwrap();
        assert!(followed.texels.reframed(shared) == fresh.texels.reframed(shared));
    }
    let under_tree = levels[0].nearest(tree.position);
    assert!((under_tree.height - 15.0).abs() < 1e-3);
    assert!(under_tree.cover(0.0) > 0.7 && under_tree.cover(1.0) < 0.3);
    assert_eq!(levels[0].nearest(tree.position + 8.0).cover(0.0), 0.0);
    assert_eq!(levels.last().unwrap().nearest(DVec2::splat(-40.0)).height, -1.0);
}

#[test]
fn after_a_leap_no_level_is_used_until_it_is_whole() {
    let (grid, tiles) = ramp();
    let land = Land { terrain: Terrain::new(&grid, &tiles), floor: 0.0, crowns: &|_| Vec::new() };
    let mut clipmap = LandClipmap::default();
    clipmap.update(&land, DVec2::ZERO, 0, usize::MAX);
    let far = DVec2::splat(250.0);
    clipmap.update(&land, far, 0, 1);
    assert!(!clipmap.is_settled() && clipmap.usable_levels(far).1.is_empty());
}
