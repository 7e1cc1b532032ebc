//! Baked ground, as servers query it and renderers stream it.

mod clearing;
mod culling;
mod previews;
mod queries;
mod scattering;
mod simulation;
mod streaming;
mod tuning;
mod zones;

use wold_bake::{BakeOptions, bake};
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect, noise};
use wold_elevation::ReadOptions;
use wold_source::SourceWorld;

/// Bakes `heights` at one metre a sample, where its rectangle says.
fn baked(heights: &Raster<f32>, heights_only: bool) -> (tempfile::TempDir, BakedWorld) {
    let folder = tempfile::tempdir().unwrap();
    let (source, file) = (folder.path().join("source"), folder.path().join("a.r32"));
    // Importing onto a tiny world keeps sample 0,0 at the origin, so that indices can be negative.
    let mut seed = wold_source::NewWorld::default();
    (seed.size, seed.flat, seed.bare) = (1.0, Some(0.0), true);
    wold_source::create(&source, &seed).unwrap();
    std::fs::write(
        &file,
        heights.values().iter().flat_map(|height| height.to_le_bytes()).collect::<Vec<_>>(),
    )
    .unwrap();
    let mut options = ReadOptions::default();
    options.size = Some([heights.rect().width(), heights.rect().height()]);
    options.origin = Some(heights.rect().first.map(f64::from));
    wold_import::import(&source, &[file], &options, &|_, _, _| ()).unwrap();
    let mut options = BakeOptions::default();
    options.heights_only = heights_only;
    bake(&SourceWorld::open(source).unwrap(), &folder.path().join("baked"), options, &|_, _, _| ())
        .unwrap();
    let world = BakedWorld::open(folder.path().join("baked")).unwrap();
    (folder, world)
}

/// Rough ground around 0,0, whose edges lie on no tile's.
fn crags() -> Raster<f32> {
    Raster::from_fn(Rect { first: [-333, -701], last: [1201, 419] }, |[x, z]| {
        (60.0 * noise::fractal(5, x as f32 / 170.0, z as f32 / 170.0, 7) * 64.0).round() / 64.0
    })
}

/// Seeded numbers from `low` to `high`.
fn lots(seed: u32) -> impl FnMut(f64, f64) -> f64 {
    let mut drawn = 0;
    move |low, high| {
        drawn += 1;
        low + (high - low) * f64::from(noise::unit(seed, drawn, 0))
    }
}
