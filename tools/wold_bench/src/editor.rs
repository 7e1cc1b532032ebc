//! The editor's document in a large world and a small one. Its panels, which need a window, are left out.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use bevy::ecs::system::SystemState;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use serde_json::{Value, json};
use wold_baked::BakedWorld;
use wold_editor::document::{self, Document};
use wold_headless::{Backend, HeadlessApp, Pose};
use wold_source::editing::{Brush, SculptTool, TableEntry, TableKind, to_table};
use wold_source::layers::tables::{AlongTable, PathTable};

use crate::process::{execute, median_figure};
use crate::table::{compare, mebibytes};
use crate::timing::{median, milliseconds_since};

const ROUNDS: usize = 3;
/// A frame at 60 Hz.
const FRAME: Duration = Duration::from_micros(16_667);
/// How many frames are timed at rest, and how many while sculpting.
const PACED_FRAMES: usize = 180;

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new small --size 4096")?;
    execute(scratch, "wold new large --size 32768")?;
    execute(scratch, "wold new middle --size 16384")?;
    execute(scratch, "wold bake small")?;
    execute(scratch, "wold bake large")?;
    let full_bake = execute(scratch, "wold bake middle")?.seconds;
    execute(scratch, "sync")?;

    let mut large = Vec::new();
    let mut small = Vec::new();
    let mut middle = Vec::new();
    for _ in 0..ROUNDS {
        large.push(execute(scratch, "wold_bench --edit large")?);
        small.push(execute(scratch, "wold_bench --edit small")?);
        middle.push(execute(scratch, "wold_bench --edit middle")?);
    }

    for (what, unit, pointer) in [
        ("Opening, until there is ground everywhere: 32 km against 4 km", "ms", "/open_ms"),
        ("Opening, until all is loaded and checked", "ms", "/settled_ms"),
        ("Peak memory", "MiB", "/peak_mib"),
        ("From a dab to the renderer's tiles", "ms", "/dab_ms"),
    ] {
        compare(
            what,
            unit,
            [median_figure(&large, pointer)?, median_figure(&small, pointer)?],
            1.5,
        );
    }
    for (what, key) in [
        ("A frame while sculpting, against at rest", "frame_ms"),
        ("The same in CPU time of all threads, the bake's too", "cpu_ms"),
    ] {
        let sculpting = median_figure(&small, &format!("/sculpting/{key}"))?;
        let resting = median_figure(&small, &format!("/resting/{key}"))?;
        compare(what, "ms", [sculpting, resting], 2.0);
    }
    compare(
        "Save and rebake after a stroke, against the full bake of 16 km",
        "s",
        [median_figure(&middle, "/rebake_s")?, full_bake],
        0.02,
    );
    Ok(())
}

/// Opens a source world and sculpts it, and prints the figures as JSON.
pub(crate) fn edit(folder: &Path) -> Result<()> {
    let baked = BakedWorld::open(folder.join("baked"))?;
    let focus = baked.terrain().area().centre() + DVec2::new(128.0, 100.0);
    let focus_height = baked.terrain().height(focus).unwrap_or_default();
    drop(baked);

    let start = Instant::now();
    let mut editor = Editor::open(folder, DVec3::new(focus.x, focus_height, focus.y))?;
    let open_ms = milliseconds_since(start);
    editor.end_stroke()?;
    let settled_ms = milliseconds_since(start);

    let dab_ms = editor.time_dabs()?;
    editor.end_stroke()?;

    let resting = editor.time_paced_frames(false)?;
    let sculpting = editor.time_paced_frames(true)?;
    editor.end_stroke()?;

    // This bake takes in all of the above, so that the timed one has only a short stroke to do.
    editor.document().bake()?;
    editor.app.run_until(|app| app.app.world().resource::<Document>().baked.is_some())?;
    editor.document().baked.take().transpose()?;
    editor.end_stroke()?;
    let rebake_s = editor.time_rebake()?;

    let figures = json!({
        "open_ms": open_ms,
        "settled_ms": settled_ms,
        "peak_mib": peak_mebibytes()?,
        "dab_ms": dab_ms,
        "resting": resting,
        "sculpting": sculpting,
        "rebake_s": rebake_s,
    });
    println!("{figures}");
    Ok(())
}

/// Opens a source world, dabs at it and drags a point of a long fence, and prints the times as JSON.
pub(crate) fn drag(folder: &Path) -> Result<()> {
    let baked = BakedWorld::open(folder.join("baked"))?;
    let focus = baked.terrain().area().centre() + DVec2::new(128.0, 100.0);
    let focus_height = baked.terrain().height(focus).unwrap_or_default();
    let focus = DVec3::new(focus.x, focus_height, focus.y);
    let mut editor = Editor::open(folder, focus)?;
    // The fence's pieces spawn only near the camera.
    editor.app.look(Pose { from: focus + DVec3::new(0.0, 80.0, 60.0), to: focus });
    editor.end_stroke()?;
    let dab_ms = editor.time_dabs()?;
    editor.end_stroke()?;
    let drag_ms = editor.time_drags()?;
    println!("{}", json!({ "dab_ms": dab_ms, "drag_ms": drag_ms }));
    // The next run must not find this one's edits.
    editor
        .app
        .app
        .world_mut()
        .remove_resource::<Document>()
        .context("no document")?
        .session
        .discard()?;
    Ok(())
}

/// An open world on the no-op GPU, which is sculpted along a path of 300 m.
struct Editor {
    app: HeadlessApp,
    /// The x and z that the camera looks at.
    focus: DVec2,
}

impl Editor {
    /// Opens a world, and runs until ground is drawn everywhere.
    fn open(folder: &Path, focus: DVec3) -> Result<Self> {
        let mut document = Document::open(folder)?;
        document.focus = focus.xz();
        let mut app = HeadlessApp::new(folder, [1280, 720], Backend::NoOp, |app| {
            app.add_plugins((WoldPlugins, document::plugin))
                .init_resource::<FloatingOrigin>()
                .insert_resource(document);
        })?;
        app.look(Pose { from: focus + DVec3::new(0.0, 220.0, 260.0), to: focus });
        app.run_until(|app| {
            app.status().covers_world && app.status().draws > 0 && app.is_compiled()
        })?;
        Ok(Self { app, focus: focus.xz() })
    }

    fn document(&mut self) -> Mut<'_, Document> {
        self.app.app.world_mut().resource_mut()
    }

    /// The place at a share of the way along the path, which crosses a border between sectors.
    fn along_path(&self, share: f64) -> DVec2 {
        self.focus + DVec2::X * 300.0 * (share - 0.3)
    }

    /// Raises the ground a little, with a brush of 64 m.
    fn dab(&mut self, at: DVec2) -> Result<()> {
        let mut document = self.document();
        document.is_sculpting = true;
        let brush = Brush::new(at.into(), 64.0);
        document.session.edit("raise", |draft| draft.sculpt(SculptTool::Raise(0.1), &brush))?;
        Ok(())
    }

    /// Ends the undo step, and runs until all of it shows.
    fn end_stroke(&mut self) -> Result<()> {
        self.document().session.end_step()?;
        self.app.run_until(|app| app.app.world().resource::<Document>().shows_all())?;
        self.app.settle()
    }

    /// The median milliseconds from a dab until the renderer's tiles have it.
    fn time_dabs(&mut self) -> Result<f64> {
        let mut ground = SystemState::<Ground>::new(self.app.app.world_mut());
        let mut times = Vec::new();
        for step in 0..=30 {
            let at = self.along_path(f64::from(step) / 30.0);
            // Coarser tiles have a sample here too.
            let sample = (at / 4.0).round() * 4.0;
            let mut height =
                |app: &HeadlessApp| ground.get(app.app.world()).ok()?.height_f64(sample);
            let before = height(&self.app);
            let start = Instant::now();
            self.dab(at)?;
            self.app.run_until(|app| height(app) != before)?;
            times.push(milliseconds_since(start));
        }
        Ok(median(times))
    }

    /// Adds a fence of 1 km, and gives the median milliseconds from a move of its middle point until a post has spawned there.
    fn time_drags(&mut self) -> Result<f64> {
        let points = (-10..=10)
            .map(|index| (self.focus + DVec2::X * 50.0 * f64::from(index)).to_array().to_vec());
        let row = AlongTable {
            model: Some("assets/panel.glb".into()),
            post: Some("assets/crate.glb".into()),
            ..default()
        };
        let mut fence = PathTable { points: points.collect(), along: vec![row], ..default() };
        let item = self
            .document()
            .session
            .edit("add", |draft| draft.add("fence", TableKind::Path, to_table(&fence)))?;
        fence.id = Some(item.name.clone());
        self.end_stroke()?;

        let mut objects =
            self.app.app.world_mut().query_filtered::<&Transform, With<WorldObject>>();
        let mut times = Vec::new();
        for step in 1..=30 {
            let to = self.focus + DVec2::Y * f64::from(step);
            fence.points[10] = to.to_array().to_vec();
            let entry = TableEntry { item: item.clone(), table: to_table(&fence) };
            let start = Instant::now();
            self.document().session.edit("reshape", |draft| draft.replace(&[entry]))?;
            self.app.run_until(|app| {
                let ecs = app.app.world();
                let origin = ecs.resource::<WorldOrigin>();
                objects
                    .iter(ecs)
                    .any(|post| origin.to_world(post.translation).xz().distance(to) < 0.01)
            })?;
            times.push(milliseconds_since(start));
        }
        Ok(median(times))
    }

    /// Runs at 60 Hz, and gives the median frame and the mean CPU time of a frame, as JSON.
    fn time_paced_frames(&mut self, is_sculpting: bool) -> Result<Value> {
        let cpu_before = cpu_milliseconds()?;
        let mut times = Vec::new();
        for frame in 0..PACED_FRAMES {
            let start = Instant::now();
            // The viewport dabs 30 times a second.
            if is_sculpting && frame % 2 == 0 {
                self.dab(self.along_path(frame as f64 / PACED_FRAMES as f64))?;
            }
            self.app.frame()?;
            times.push(milliseconds_since(start));
            std::thread::sleep(FRAME.saturating_sub(start.elapsed()));
        }
        let cpu_ms = (cpu_milliseconds()? - cpu_before) / PACED_FRAMES as f64;
        Ok(json!({ "frame_ms": median(times), "cpu_ms": cpu_ms }))
    }

    /// The seconds that saving and baking take after a stroke of ten dabs.
    fn time_rebake(&mut self) -> Result<f64> {
        for step in 0..10 {
            self.dab(self.along_path(f64::from(step) / 30.0))?;
        }
        let start = Instant::now();
        self.document().bake()?;
        while self.document().baked.is_none() {
            std::thread::sleep(FRAME);
            self.app.frame()?;
        }
        let seconds = start.elapsed().as_secs_f64();
        self.document().baked.take().transpose()?;
        Ok(seconds)
    }
}

/// The CPU time that all of this process's threads have taken so far.
fn cpu_milliseconds() -> Result<f64> {
    const MILLISECONDS_PER_TICK: f64 = 10.0;
    let stat = fs::read_to_string("/proc/self/stat")?;
    // The program's name is in brackets. The 12th and 13th fields after it are user and system time.
    let (_, fields) = stat.rsplit_once(')').context("no times")?;
    let mut ticks = 0.0;
    for field in fields.split_whitespace().skip(11).take(2) {
        ticks += field.parse::<f64>()?;
    }
    Ok(MILLISECONDS_PER_TICK * ticks)
}

/// The most memory that this process has had resident.
fn peak_mebibytes() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let (_, rest) = status.split_once("VmHWM:").context("no peak")?;
    let kibibytes: f64 = rest.split_whitespace().next().context("no peak")?.parse()?;
    Ok(mebibytes(kibibytes * 1024.0))
}
