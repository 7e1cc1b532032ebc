//! The same flight over the same 4 km of ground, really rendered in several ways.
//!
//! Each contestant has its own process, and the same camera, picture size and unshadowed sun.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::{Backend, Flight, Stage};
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect};

use crate::run::{self, MEBIBYTE, compare, report};

const SECONDS: f64 = 16.0;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Contestant {
    Wold,
    Chunks,
    #[cfg(feature = "jackdaw")]
    Jackdaw,
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    run::run(scratch, "wold new island --size 4096")?;
    run::run(scratch, "wold bake island")?;
    let measure = |name: &str| -> Result<[f64; 2]> {
        let flight =
            run::run(scratch, &format!("wold_bench --contestant {name} --world island/baked"))?;
        Ok([flight.figure("/frame_ms/p50")?, flight.figure("/peak_rss_bytes")? / MEBIBYTE])
    };
    let ours = measure("wold")?;
    let peers = [("chunks", "chunk meshes", 0.25), ("jackdaw", "jackdaw_terrain", 1.0)];
    for (name, title, target) in peers {
        if name == "jackdaw" && !cfg!(feature = "jackdaw") {
            report(title, "not built: it needs `--features jackdaw`");
            continue;
        }
        let theirs = measure(name)?;
        compare(
            &format!("Median rendered frame, against {title}"),
            "ms",
            [ours[0], theirs[0]],
            target,
        );
        compare(&format!("Peak memory, against {title}"), "MiB", [ours[1], theirs[1]], target);
    }
    Ok(())
}

/// Flies one contestant, and prints what `wold fly --json` would.
pub(crate) fn fly(contestant: Contestant, baked: &Path) -> Result<()> {
    let flight = Flight::new(baked, 100.0, SECONDS)?;
    let world = BakedWorld::open(baked)?.with_cached_tiles(24);
    let start = Instant::now();
    let mut stage = Stage::new(baked, [1280, 720], Backend::Gpu, |app| match contestant {
        Contestant::Wold => _ = app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>()),
        Contestant::Chunks => _ = app.init_resource::<WorldOrigin>(),
        #[cfg(feature = "jackdaw")]
        Contestant::Jackdaw => {
            _ = app.init_resource::<WorldOrigin>().add_plugins(crate::jackdaw::plugin)
        }
    })?;
    let scene = stage.app.world_mut();
    scene.spawn((
        DirectionalLight { illuminance: 5000.0, ..default() },
        Transform::default().looking_to(vec3(0.7, -0.5, -0.5), Vec3::Y),
    ));
    match contestant {
        Contestant::Wold => _ = scene.spawn(WoldWorld(scene.load_asset("world.wold"))),
        Contestant::Chunks => crate::chunks::spawn(&mut stage, &world)?,
        #[cfg(feature = "jackdaw")]
        Contestant::Jackdaw => crate::jackdaw::spawn(scene, &world)?,
    }
    drop(world);
    println!("{}", serde_json::to_string(&wold::gui::fly(&mut stage, start, &flight, SECONDS)?)?);
    // For checking that each contestant really draws the ground.
    if let Some(file) = std::env::var_os("WOLD_BENCH_PICTURE") {
        stage.picture()?.save(file)?;
    }
    Ok(())
}

/// The heights over `rect` in metres, repeating the world's edge.
pub(crate) fn heights(world: &BakedWorld, rect: Rect) -> Result<Raster<f32>> {
    let grid = world.manifest().grid;
    let height =
        |at: [i32; 2]| world.terrain().height(DVec2::from(grid.position(grid.samples.clamp(at))));
    let values: Option<Vec<f32>> = rect.points().map(|at| Some(height(at)? as f32)).collect();
    Ok(Raster::new(rect, values.context("the world cannot be read")?))
}
