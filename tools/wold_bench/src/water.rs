//! What water costs to draw, to derive and to ask about.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_core::noise::unit;
use wold_headless::Pose;
use wold_testkit::prelude::*;
use wold_testkit::{keep, run_with, server_app, settle_server, spawn_world};

use crate::process::execute;
use crate::table::{compare, report};
use crate::timing::{median, time_frame};

const SIZE: [u32; 2] = [640, 360];
const ROUNDS: usize = 5;
const QUERIES: i32 = 200_000;
const INLAND_WATER: &str = "
river = [{ id = 'beck', points = [[-390, -30], [-300, 20], [-200, 0], [-20, 0]], width = 8 }]
lake = [{ id = 'mere', polygon = [[-300, 150], [-220, 150], [-220, 230], [-300, 230]], level = 10, depth = 3 }]
";
const ROAD_AND_PIT: &str = "
road = [{ id = 'lane', points = [[-390, -30], [-300, 20], [-200, 0], [-20, 0]], width = 8, depth = 1, material = 'gravel' }]
stamp = [{ id = 'pit', at = [-260, 10, 190], size = [80, 80], level = true, depth = 3, material = 'gravel' }]
";

/// Rolling land in the west, and sea east of about x = 0.
fn coast(x: f32, z: f32) -> f32 {
    -x / 20.0 - x.max(0.0) / 6.0 + (z / 23.0).sin() * (x / 31.0).cos()
}

fn coast_world(layer: &str, has_sea: bool) -> ScratchWorld {
    let world = ScratchWorld::from_heights(1.0, 400, "", coast);
    if has_sea {
        world.edit_manifest(|text| text.replace("# sea_level = 0.0", "sea_level = 0.0"));
    }
    world.with_layer(layer)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    let wet = coast_world(INLAND_WATER, true);
    let dry = coast_world("", false);
    compare_drawing(&wet, &dry)?;
    compare_queries(&wet)?;

    execute(scratch, "wold new large --size 16384")?;
    let rivers = execute(scratch, "wold rivers large")?;
    let bake = execute(scratch, "wold bake large")?;
    compare(
        "`wold rivers` on a 16 km world, against its bake",
        "s",
        [rivers.seconds, bake.seconds],
        0.5,
    );
    compare("Its memory, against the target", "MiB", [rivers.peak_mebibytes, 512.0], 1.0);
    Ok(())
}

/// A game under Wold's sky that has settled at a pose. `build` may add more plugins.
fn game(world: &ScratchWorld, pose: Pose, build: impl FnOnce(&mut App)) -> Result<HeadlessApp> {
    let mut app = HeadlessApp::new(&world.baked(), SIZE, Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins);
        build(app);
    })?;
    spawn_world(app.world_mut(), "world.wold");
    app.look(pose);
    app.settle()?;
    Ok(app)
}

/// The median milliseconds of a frame of each of some games, which take turns.
fn frame_times<const N: usize>(mut games: [HeadlessApp; N], name: &str) -> Result<[f64; N]> {
    for app in &mut games {
        app.wait_until_steady(5, |app| app.is_compiled());
    }
    let mut times = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for (app, times) in games.iter_mut().zip(&mut times) {
            // The first frames of a turn overlap with the other game's last.
            app.frames(2);
            for _ in 0..4 {
                times.push(time_frame(app)?);
            }
        }
    }
    for (index, app) in games.iter_mut().enumerate() {
        keep(&format!("{name} {index}"), &[&app.picture()?]);
    }
    Ok(times.map(median))
}

fn compare_drawing(wet: &ScratchWorld, dry: &ScratchWorld) -> Result<()> {
    let inland = pose([-150.0, 11.0, -120.0], [-400.0, 15.0, -330.0]);
    // Beds are stamps, and any stamp makes the ground dearer to draw.
    let with_road = coast_world(ROAD_AND_PIT, false);
    let inland_only = coast_world(INLAND_WATER, false);
    for (world, what) in [(&inland_only, "rivers and lakes"), (wet, "those and a sea")] {
        let games = [
            game(world, inland, |_| ())?,
            game(dry, inland, |_| ())?,
            game(&with_road, inland, |_| ())?,
        ];
        let [ours, plain, stamped] = frame_times(games, "dry view")?;
        compare(
            &format!(
                "A frame with no water in view, in a world with {what}, against one with none"
            ),
            "ms",
            [ours, plain],
            1.03,
        );
        compare(
            "The same, against one with a road and a pit in their places",
            "ms",
            [ours, stamped],
            1.03,
        );
    }

    let offshore = pose([70.0, 2.5, 60.0], [0.0, 2.5, 40.0]);
    let mut ours = game(wet, offshore, |_| ())?;
    add_posts(&mut ours, ());
    match peer(dry, offshore)? {
        Some(theirs) => compare(
            "A view half filled by water, against bevy-aqua",
            "ms",
            frame_times([ours, theirs], "sea")?,
            1.0,
        ),
        None => report(
            "A view half filled by water, against bevy-aqua",
            "not measured: it needs the feature `peers`",
        ),
    }
    Ok(())
}

/// Stands a row of posts in the sea, to be mirrored. Each gets `more` components.
fn add_posts(app: &mut HeadlessApp, more: impl Bundle + Clone) {
    let mesh = Mesh3d(app.add_asset(Mesh::from(Cuboid::new(0.6, 9.0, 0.6))));
    let material =
        MeshMaterial3d(app.add_asset(StandardMaterial::from(Color::srgb(0.5, 0.3, 0.2))));
    for index in 0..8 {
        let transform = Transform::from_xyz(45.0, 0.0, 42.0 + 3.0 * index as f32);
        app.spawn((mesh.clone(), material.clone(), transform, more.clone()));
    }
}

/// The same ground and sky with bevy-aqua's ocean, at its defaults. Its mirror has only the posts to draw.
#[cfg(feature = "peers")]
fn peer(dry: &ScratchWorld, pose: Pose) -> Result<Option<HeadlessApp>> {
    let mut app = game(dry, pose, |app| {
        app.insert_resource(bevy_aqua::Ocean::default()).add_plugins(bevy_aqua::AquaPlugin);
    })?;
    app.set_on_camera(bevy::core_pipeline::prepass::DepthPrepass);
    add_posts(&mut app, bevy_aqua::ReflectedInWater);
    Ok(Some(app))
}

#[cfg(not(feature = "peers"))]
fn peer(_dry: &ScratchWorld, _pose: Pose) -> Result<Option<HeadlessApp>> {
    Ok(None)
}

/// The nanoseconds that `ask` takes for each of some places, and how many of those it has an answer for.
fn time_queries(places: &[Vec2], ask: impl Fn(Vec2) -> Option<f32>) -> (f64, usize) {
    let start = Instant::now();
    let count = places.iter().filter_map(|&at| black_box(ask(black_box(at)))).count();
    (start.elapsed().as_secs_f64() * 1e9 / places.len() as f64, count)
}

fn compare_queries(world: &ScratchWorld) -> Result<()> {
    let squares = [
        ("on dry land", Rect::new(-200.0, -200.0, -100.0, -100.0), false),
        ("in a river", Rect::new(-70.0, -1.5, -30.0, 1.5), true),
        ("in a lake", Rect::new(-290.0, 160.0, -230.0, 220.0), true),
        ("at sea", Rect::new(100.0, 100.0, 200.0, 200.0), true),
    ];
    for (place, square, is_wet) in squares {
        let mut app = server_app(&world.baked());
        app.add_plugins(WoldPlugins);
        app.spawn((
            Viewer::default(),
            Transform::from_xyz(square.center().x, 10.0, square.center().y),
        ));
        spawn_world(app.world_mut(), "world.wold");
        settle_server(&mut app);

        let places: Vec<Vec2> = (0..QUERIES)
            .map(|index| square.min + square.size() * vec2(unit(1, index, 0), unit(1, index, 1)))
            .collect();
        let rounds = run_with::<(Water, Ground), _>(app.world_mut(), |(water, ground)| {
            let round = |_| {
                [
                    time_queries(&places, |at| Some(water.sample(at)?.surface)),
                    time_queries(&places, |at| ground.height(at)),
                ]
            };
            (0..ROUNDS).map(round).collect::<Vec<_>>()
        });
        let [(_, wet_count), _] = rounds[0];
        ensure!(
            wet_count == usize::from(is_wet) * places.len(),
            "{wet_count} places {place} are wet"
        );
        let times = [0, 1].map(|which| median(rounds.iter().map(|round| round[which].0)));
        compare(&format!("A water query {place}, against a height query there"), "ns", times, 3.0);
    }
    Ok(())
}
