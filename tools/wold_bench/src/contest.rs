//! The same flight over the same ground, really rendered in several ways.
//!
//! Each contestant has its own process, and the same camera, picture size and unshadowed sun.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::Flight;
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect};
use wold_headless::{Backend, HeadlessApp};

use crate::island::{self, Setting};
use crate::run::{self, MEBIBYTE, compare, report};

const SECONDS: f64 = 16.0;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Contestant {
    /// An app with no ground, whose cost all the others include.
    Nothing,
    Wold,
    Chunks,
    #[cfg(feature = "peers")]
    Jackdaw,
}

pub(crate) fn run(scratch: &Path, setting: Setting) -> Result<()> {
    // No peer draws objects or vegetation.
    setting.make_bare(scratch, "bare", "--size 4096")?;
    run::run(scratch, "wold bake bare")?;
    let measure_in = |world: &str, contestant: &str| -> Result<[f64; 2]> {
        let flight = run::run(
            scratch,
            &format!("wold_bench --world {world}/baked --contestant {contestant}"),
        )?;
        Ok([flight.figure("/frame_ms/p50")?, flight.figure("/peak_rss_bytes")? / MEBIBYTE])
    };
    let measure = |contestant: &str| measure_in("bare", contestant);
    let (ours, chunks, nothing) = (measure("wold")?, measure("chunks")?, measure("nothing")?);
    compare("Median rendered frame, against chunk meshes", "ms", [ours[0], chunks[0]], 0.25);
    let unlit = [measure("wold --unlit")?[0], measure("chunks --unlit")?[0]];
    compare("The same with both unlit, which leaves geometry", "ms", unlit, 0.25);
    compare("Peak memory, against chunk meshes", "MiB", [ours[1], chunks[1]], 0.25);
    compare(
        "The same, less an empty app's",
        "MiB",
        [ours[1] - nothing[1], chunks[1] - nothing[1]],
        0.25,
    );
    if cfg!(feature = "peers") {
        let theirs = measure("jackdaw")?;
        compare("Median rendered frame, against jackdaw_terrain", "ms", [ours[0], theirs[0]], 1.0);
        compare("Peak memory, against jackdaw_terrain", "MiB", [ours[1], theirs[1]], 1.0);
    } else {
        report("jackdaw_terrain", "not built: it needs `--features peers`");
    }
    if setting == Setting::Island {
        island::make(&scratch.join("whole"))?;
        run::run(scratch, "wold bake whole")?;
        let [frame, memory] = measure_in("whole", "wold")?;
        report("With villages and woods too", &format!("{frame:.0} ms and {memory:.0} MiB"));
    }
    Ok(())
}

/// Flies one contestant, and prints what `wold fly --json` would.
pub(crate) fn fly(contestant: Contestant, baked: &Path, unlit: bool) -> Result<()> {
    let flight = Flight::new(baked, 100.0, SECONDS)?;
    let world = BakedWorld::open(baked)?.with_cached_tiles(24);
    let start = Instant::now();
    let mut stage = HeadlessApp::new(baked, [1280, 720], Backend::Gpu, |app| match contestant {
        Contestant::Wold => _ = app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>()),
        Contestant::Nothing | Contestant::Chunks => _ = app.init_resource::<WorldOrigin>(),
        #[cfg(feature = "peers")]
        Contestant::Jackdaw => {
            _ = app.init_resource::<WorldOrigin>().add_plugins(crate::jackdaw::plugin)
        }
    })?;
    let scene = stage.app.world_mut();
    // Multisampling makes a software driver take 40 s over the chunks' tiny triangles, which no GPU would.
    scene.entity_mut(stage.camera).insert(Msaa::Off);
    scene.spawn((
        DirectionalLight { illuminance: 5000.0, ..default() },
        Transform::default().looking_to(vec3(0.7, -0.5, -0.5), Vec3::Y),
    ));
    match contestant {
        Contestant::Nothing => {}
        Contestant::Wold => {
            scene.spawn(WoldWorld(scene.load_asset("world.wold")));
            scene.resource_mut::<TerrainSettings>().show =
                if unlit { DebugView::Coverage } else { DebugView::Lit };
        }
        Contestant::Chunks => crate::chunks::spawn(&mut stage, &world, unlit)?,
        #[cfg(feature = "peers")]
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
    let inside = rect.intersection(&grid.samples).context("outside the world")?;
    Ok(world.heights(inside)?.reframed(rect).map(|steps| steps as f32 * grid.step()))
}
