//! What vegetation costs in whole worlds, and what each level of detail saves.

use std::path::Path;

use anyhow::{Context, Result};
use bevy::math::{DVec2, DVec3};
use bevy_wold::prelude::*;
use wold::gui::show_world;
use wold_baked::BakedWorld;
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::island::{self, Setting};
use crate::run::{self, compare, median, report};
use crate::vegetation::{frame_time, plant};

/// Metres in a frame, which is a run at 60 frames a second.
const STRIDE: f64 = 0.1;

fn stage(scratch: &Path, world: &str, backend: Backend) -> Result<HeadlessApp> {
    HeadlessApp::new(&scratch.join(world).join("baked"), [1280, 720], backend, show_world)
}

/// Each stage's median frame, and its draws of ground and of vegetation. They take turns to walk north from `start`.
fn walk(stages: &mut [HeadlessApp; 2], ground: &BakedWorld, start: DVec2) -> Result<[[f64; 3]; 2]> {
    let pose = |frame: usize| {
        let at = start - DVec2::Y * STRIDE * frame as f64;
        let from = DVec3::new(at.x, ground.terrain().height(at).unwrap_or_default() + 1.7, at.y);
        Pose { from, to: from + DVec3::new(0.3, 0.0, -1.0) }
    };
    let mut times = [Vec::new(), Vec::new()];
    for stage in stages.iter_mut() {
        stage.look(pose(0));
        stage.settle()?;
    }
    // Short turns, so that the machine's drift falls on both alike.
    for round in 0..30 {
        for (stage, times) in stages.iter_mut().zip(&mut times) {
            times.push(frame_time(stage, 10, |frame| pose(10 * round + frame))?);
        }
    }
    Ok([0, 1].map(|index| {
        [
            median(times[index].clone()),
            stages[index].status().draws.into(),
            stages[index].vegetation().draws.into(),
        ]
    }))
}

pub(crate) fn run(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "wooded", "")?;
    setting.make_bare(scratch, "bare", "")?;
    against_bare(scratch)?;
    if setting == Setting::Own { ten_million(scratch) } else { Ok(()) }
}

fn against_bare(scratch: &Path) -> Result<()> {
    for line in ["wold bake wooded", "wold bake bare"] {
        run::run(scratch, line)?;
    }
    let ground = BakedWorld::open(scratch.join("wooded/baked"))?;
    let trees = ground.vegetation(ground.terrain().area())?;
    let mut stages =
        [stage(scratch, "wooded", Backend::NoOp)?, stage(scratch, "bare", Backend::NoOp)?];
    // Beside eight instances from all over the island, which is where it has the most.
    let walks = trees.iter().step_by(trees.len().div_ceil(8)).map(|tree| {
        walk(
            &mut stages,
            &ground,
            DVec2::new(tree.placement.position.x + 2.0, tree.placement.position.z),
        )
    });
    let walks = walks.collect::<Result<Vec<_>>>()?;
    let [wooded, bare] = walks
        .iter()
        .max_by(|a, b| (a[0][0] / a[1][0]).total_cmp(&(b[0][0] / b[1][0])))
        .context("there are no trees")?;
    compare(
        "A wooded world's frame at walking height, against a bare one's: the worst of 8 walks",
        "ms",
        [wooded[0], bare[0]],
        2.0,
    );
    compare(
        "The most draws in those, against the limit",
        "",
        [walks.iter().map(|[wooded, _]| wooded[1] + wooded[2]).fold(0.0, f64::max), 500.0],
        1.0,
    );
    Ok(())
}

fn ten_million(scratch: &Path) -> Result<()> {
    // The worlds are the same size, and alike as far as the camera sees.
    plant(scratch, "ten", 14_336, "density = 0.05\ndistance = 2000\n")?;
    plant(scratch, "one", 14_336, "density = 0.05\ndistance = 2000\nprobability = 0\n")?;
    for line in ["wold paint one trees --at 7000,7000 --radius 2800", "wold bake one"] {
        run::run(scratch, line)?;
    }
    let [ten, one] =
        ["ten", "one"].map(|world| BakedWorld::open(scratch.join(world).join("baked")));
    let (ten, one) = (ten?, one?);
    let mut stages = [stage(scratch, "ten", Backend::NoOp)?, stage(scratch, "one", Backend::NoOp)?];
    let [many, few] = walk(&mut stages, &ten, DVec2::splat(7000.0))?;
    let counts = format!(
        "{} instances in the world, against {}",
        ten.manifest().instance_count(),
        one.manifest().instance_count()
    );
    compare(&format!("A frame with {counts}"), "ms", [many[0], few[0]], 1.1);
    compare("Their draws", "", [many[1] + many[2], few[1] + few[2]], 1.0);
    Ok(())
}

pub(crate) fn trees(scratch: &Path, setting: Setting) -> Result<()> {
    let pose = if setting == Setting::Island {
        island::make(&scratch.join("forest"))?;
        run::run(scratch, "wold bake forest")?;
        island::camera(&scratch.join("forest/baked"), "forest")?
    } else {
        plant(scratch, "forest", 448, "density = 0.01\n")?;
        Pose { from: DVec3::new(224.0, 30.0, 460.0), to: DVec3::new(224.0, 0.0, 300.0) }
    };
    let count = BakedWorld::open(scratch.join("forest/baked"))?.manifest().instance_count();
    let mut stage = stage(scratch, "forest", Backend::Gpu)?;
    let mut choices = vec![
        ("all levels and impostors", Some([0, 4])),
        ("full meshes", Some([0, 0])),
        ("meshes 0 and 1", Some([0, 1])),
        ("meshes 0 to 2", Some([0, 2])),
        ("meshes 0 to 3", Some([0, 3])),
        ("no trees", None),
    ];
    if setting == Setting::Island {
        // Those would be billions of triangles. Beating the cheapest meshes is the harder test.
        choices.drain(1..4);
    }
    let (mut times, rival) = (Vec::new(), choices[1].0);
    for (name, levels) in choices {
        let mut settings = stage.app.world_mut().resource_mut::<VegetationSettings>();
        (settings.visible, settings.levels) = (levels.is_some(), levels.unwrap_or([0, 4]));
        stage.look(pose);
        if times.is_empty() {
            stage.settle()?;
        }
        // The status tells of the frame before, so there must be two.
        times.push(frame_time(&mut stage, 2, |_| pose)?);
        let status = stage.vegetation();
        report(
            &format!("{count} trees rendered with {name}"),
            &format!(
                "{:.0} ms, {} triangles, instances by level {:?}",
                times[times.len() - 1],
                status.triangles,
                status.instances
            ),
        );
        if let [ours, theirs] = times[..] {
            compare(
                &format!("With levels and impostors, against {rival}"),
                "ms",
                [ours, theirs],
                0.2,
            );
        }
    }
    Ok(())
}
