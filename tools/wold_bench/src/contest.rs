//! The same flight over the same ground, really rendered in several ways.
//!
//! Each contestant has its own process, and the same camera, picture size and unshadowed sun.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::Flight;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp};

use crate::process::execute;
use crate::table::{compare, mebibytes, report};

const FLIGHT_SECONDS: f64 = 16.0;

/// What draws the ground.
#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Contestant {
    /// An app with no ground, whose cost all the others include.
    Nothing,
    Wold,
    /// Wold at `Quality::Low`.
    WoldLow,
    Chunks,
    #[cfg(feature = "peers")]
    Jackdaw,
}

/// What one flight cost.
struct Cost {
    median_frame_ms: f64,
    peak_mebibytes: f64,
}

/// Flies a contestant over a world in a process of its own. `contestant` may have flags after its name.
fn measure(scratch: &Path, world: &str, contestant: &str) -> Result<Cost> {
    let line = format!("wold_bench --world {world}/baked --contestant {contestant}");
    let flight = execute(scratch, &line)?;
    Ok(Cost {
        median_frame_ms: flight.figure("/frame_ms/p50")?,
        peak_mebibytes: mebibytes(flight.figure("/peak_rss_bytes")?),
    })
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    // No peer draws objects or vegetation.
    execute(scratch, "wold new bare --bare --size 4096")?;
    execute(scratch, "wold bake bare")?;
    let ours = measure(scratch, "bare", "wold")?;
    let chunks = measure(scratch, "bare", "chunks")?;
    let nothing = measure(scratch, "bare", "nothing")?;
    let frames = [ours.median_frame_ms, chunks.median_frame_ms];
    compare("Median rendered frame, against chunk meshes", "ms", frames, 0.25);

    let ours_unlit = measure(scratch, "bare", "wold --unlit")?;
    let chunks_unlit = measure(scratch, "bare", "chunks --unlit")?;
    let frames = [ours_unlit.median_frame_ms, chunks_unlit.median_frame_ms];
    compare("The same with both unlit, which leaves geometry", "ms", frames, 0.25);

    let memory = [ours.peak_mebibytes, chunks.peak_mebibytes];
    compare("Peak memory, against chunk meshes", "MiB", memory, 0.25);
    let added_memory = memory.map(|peak| peak - nothing.peak_mebibytes);
    compare("The same, less an empty app's", "MiB", added_memory, 0.25);

    if cfg!(feature = "peers") {
        let jackdaw = measure(scratch, "bare", "jackdaw")?;
        let frames = [ours.median_frame_ms, jackdaw.median_frame_ms];
        report(
            "Median rendered frame at `high`, and jackdaw_terrain's",
            &format!("{frames:.0?} ms"),
        );
        let low = measure(scratch, "bare", "wold-low")?;
        let frames = [low.median_frame_ms, jackdaw.median_frame_ms];
        compare("Median rendered frame at `low`, against jackdaw_terrain", "ms", frames, 1.0);
        let memory = [ours.peak_mebibytes, jackdaw.peak_mebibytes];
        compare("Peak memory, against jackdaw_terrain", "MiB", memory, 1.0);
    } else {
        report("jackdaw_terrain", "not built: it needs `--features peers`");
    }

    Ok(())
}

fn add_plugins(app: &mut App, contestant: Contestant) {
    match contestant {
        Contestant::Wold | Contestant::WoldLow => {
            app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
        }
        Contestant::Nothing | Contestant::Chunks => app.init_resource::<WorldOrigin>(),
        #[cfg(feature = "peers")]
        Contestant::Jackdaw => {
            app.init_resource::<WorldOrigin>().add_plugins(crate::jackdaw::plugin)
        }
    };
}

/// Flies one contestant, and prints what `wold fly --json` would.
pub(crate) fn fly(contestant: Contestant, baked: &Path, unlit: bool) -> Result<()> {
    let flight = Flight::new(baked, 100.0, FLIGHT_SECONDS)?;
    let world = BakedWorld::open(baked)?.with_cached_tiles(24);
    let start = Instant::now();
    let mut app =
        HeadlessApp::new(baked, [1280, 720], Backend::Gpu, |app| add_plugins(app, contestant))?;
    let scene = app.app.world_mut();
    // Multisampling makes a software driver take 40 s over the chunks' tiny triangles, which no GPU would.
    scene.entity_mut(app.camera).insert(Msaa::Off);
    scene.spawn((
        DirectionalLight { illuminance: 5000.0, ..default() },
        Transform::default().looking_to(vec3(0.7, -0.5, -0.5), Vec3::Y),
    ));
    match contestant {
        Contestant::Nothing => {}
        Contestant::Wold | Contestant::WoldLow => {
            if matches!(contestant, Contestant::WoldLow) {
                scene.insert_resource(Quality::Low);
            }
            scene.spawn(WoldWorld(scene.load_asset("world.wold")));
            scene.resource_mut::<TerrainSettings>().show =
                if unlit { DebugView::Coverage } else { DebugView::Lit };
        }
        Contestant::Chunks => crate::chunks::spawn(&mut app, &world, unlit)?,
        #[cfg(feature = "peers")]
        Contestant::Jackdaw => crate::jackdaw::spawn(scene, &world)?,
    }
    drop(world);

    let figures = wold::gui::fly(&mut app, start, |seconds| flight.pose(seconds), FLIGHT_SECONDS)?;
    println!("{}", serde_json::to_string(&figures)?);
    // For checking that each contestant really draws the ground.
    if let Some(file) = std::env::var_os("WOLD_BENCH_PICTURE") {
        app.picture()?.save(file)?;
    }
    Ok(())
}
