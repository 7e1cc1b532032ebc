//! Baked ground, as servers query it and renderers stream it.

mod clearing;
mod culling;
mod custom;
mod previews;
mod queries;
mod scattering;
mod simulation;
mod streaming;
mod tuning;
mod zones;

use wold_bake::{BakeOptions, bake};
use wold_baked::{BakedWorld, Change};
use wold_core::{Raster, Rect, noise};
use wold_elevation::ReadOptions;
use wold_source::SourceWorld;

/// A progress callback that does nothing.
fn no_progress(_stage: &str, _done: u64, _total: u64) {}

/// What becomes of a load in one frame of a simulation.
#[derive(Clone, Copy, PartialEq)]
enum LoadOutcome {
    Succeeds,
    Fails,
    TakesLonger,
}

impl LoadOutcome {
    /// The outcome for a random `draw` from 0 to 1: 3% of loads fail, and `ending_share` end one way or the other.
    fn random(draw: f64, ending_share: f64) -> Self {
        if draw >= ending_share {
            Self::TakesLonger
        } else if draw > 0.03 {
            Self::Succeeds
        } else {
            Self::Fails
        }
    }

    fn fails_if(is_broken: bool) -> Self {
        if is_broken { Self::Fails } else { Self::Succeeds }
    }
}

/// Applies some of a game's changes to a world.
fn apply_all(world: &mut BakedWorld, changes: impl IntoIterator<Item = Change>) {
    for change in changes {
        world.apply(&change);
    }
}

/// Bakes `heights` at one metre a sample, where its rectangle says.
fn baked(heights: &Raster<f32>, heights_only: bool) -> (tempfile::TempDir, BakedWorld) {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("source");
    let file = folder.path().join("a.r32");
    // Importing onto a tiny world keeps sample 0,0 at the origin, so that indices can be negative.
    let tiny =
        wold_source::NewWorld { size: 1.0, flat: Some(0.0), bare: true, ..Default::default() };
    wold_source::create(&source, &tiny).unwrap();
    let bytes: Vec<u8> = heights.values().iter().flat_map(|height| height.to_le_bytes()).collect();
    std::fs::write(&file, bytes).unwrap();

    let options = ReadOptions {
        size: Some([heights.rect().width(), heights.rect().height()]),
        origin: Some(heights.rect().first.map(f64::from)),
        ..Default::default()
    };
    wold_import::import(&source, &[file], &options, &no_progress).unwrap();

    let options = BakeOptions { heights_only, ..Default::default() };
    bake(&SourceWorld::open(source).unwrap(), &folder.path().join("baked"), options, &no_progress)
        .unwrap();
    let world = BakedWorld::open(folder.path().join("baked")).unwrap();
    (folder, world)
}

/// Rough ground around 0,0, whose edges lie on no tile's.
fn rough_ground() -> Raster<f32> {
    Raster::from_fn(Rect { first: [-333, -701], last: [1201, 419] }, |[x, z]| {
        (60.0 * noise::fractal(5, x as f32 / 170.0, z as f32 / 170.0, 7) * 64.0).round() / 64.0
    })
}

/// A function that gives the next seeded number from `low` to `high`.
fn random_numbers(seed: u32) -> impl FnMut(f64, f64) -> f64 {
    let mut drawn = 0;
    move |low, high| {
        drawn += 1;
        low + (high - low) * f64::from(noise::unit(seed, drawn, 0))
    }
}
