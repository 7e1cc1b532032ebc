//! `Ground::height` against Avian's downward ray, at random places on two sectors of the sample island.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use avian3d::prelude::*;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Rect, noise};
use wold_headless::{Backend, HeadlessApp, Pose};

use crate::run::{self, compare, median, report};

const PLACES: i32 = 200_000;
const ROUNDS: usize = 9;
const ABOVE: f32 = 2000.0;
/// The heightfield's own layer, so that rays pass through roofs.
const FIELD: LayerMask = LayerMask(1 << 31);

/// Nanoseconds for each place, and the sum of the answers.
fn timed(places: &[Vec2], height: impl Fn(Vec2) -> Option<f32>) -> (f64, f64) {
    let start = Instant::now();
    let sum = places.iter().filter_map(|&at| height(black_box(at))).map(f64::from).sum();
    (start.elapsed().as_secs_f64() * 1e9 / places.len() as f64, sum)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    crate::island::make(&scratch.join("island"))?;
    run::run(scratch, "wold bake island")?;
    let folder = scratch.join("island/baked");
    let (mut stage, places) = race(&folder, "open country", [4096, 4096])?;
    with_pads(&mut stage, &places)?;
    drop(stage);
    race(&folder, "a village", [4352, 6144]).map(drop)
}

/// Compares the queries on the sector that begins at `corner`, and returns the stage and the places.
fn race(folder: &Path, country: &str, corner: [i32; 2]) -> Result<(HeadlessApp, Vec<Vec2>)> {
    let (sector, [west, north]) = (Rect::sized(corner, 257, 257), corner);
    let heights = crate::contest::heights(&BakedWorld::open(folder)?, sector)?;
    let columns =
        (0..257).map(|x| (0..257).map(|z| heights[[west + x, north + z]]).collect()).collect();
    let (field, middle) = (
        Collider::heightfield(columns, vec3(256.0, 1.0, 256.0)),
        vec3(west as f32 + 128.0, 0.0, north as f32 + 128.0),
    );

    let mut stage = HeadlessApp::new(folder, [1280, 720], Backend::NoOp, |app| {
        _ = app.add_plugins((WoldPlugins, PhysicsPlugins::default()))
    })?;
    let world = stage.app.world_mut();
    world.spawn(WoldWorld(world.load_asset("world.wold")));
    let layers = CollisionLayers::new(FIELD, LayerMask::ALL);
    world.spawn((RigidBody::Static, field.clone(), layers, Transform::from_translation(middle)));
    let eye = middle.with_y(heights[[west + 128, north + 128]] + 10.0).as_dvec3();
    stage.look(Pose { from: eye, to: eye + 1.0 });
    stage.settle()?;

    let place = |number: i32| {
        ivec2(west, north).as_vec2()
            + 256.0 * vec2(noise::unit(1, number, 0), noise::unit(1, number, 1))
    };
    let places: Vec<Vec2> = (0..PLACES).map(place).collect();
    let mut state = SystemState::<(Ground, SpatialQuery)>::new(stage.app.world_mut());
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (ground, solids) =
            state.get(stage.app.world()).ok().context("the app lacks a plugin")?;
        let (from, filter) =
            (|at: Vec2| vec3(at.x, ABOVE, at.y), SpatialQueryFilter::from_mask(FIELD));
        let results = [
            timed(&places, |at| ground.height(at)),
            timed(&places, |at| {
                Some(ABOVE - solids.cast_ray(from(at), Dir3::NEG_Y, 1e4, true, &filter)?.distance)
            }),
            timed(&places, |at| {
                Some(
                    ABOVE
                        - field
                            .cast_ray(middle, Quat::IDENTITY, from(at), Vec3::NEG_Y, 1e4, true)?
                            .0,
                )
            }),
        ];
        // The heightfield has no stamps, which spares the rays work.
        let untouched = timed(&places, |at| ground.untouched_height(at)).1;
        ensure!(
            results[1..].iter().all(|ray| (ray.1 - untouched).abs() < 0.01 * f64::from(PLACES))
                && (results[0].1 - untouched).abs() < f64::from(PLACES),
            "the answers differ: {results:?} against {untouched}"
        );
        rounds.push(results.map(|result| result.0));
    }
    let [ours, spatial, bare] =
        [0, 1, 2].map(|which| median(rounds.iter().map(|round| round[which])));
    let what = format!("A height query in {country}, against Avian's `SpatialQuery::cast_ray`");
    compare(&what, "ns", [ours, spatial], 0.2);
    compare(
        "The same, against `Collider::cast_ray` on the heightfield alone",
        "ns",
        [ours, bare],
        0.2,
    );
    Ok((stage, places))
}

fn with_pads(stage: &mut HeadlessApp, places: &[Vec2]) -> Result<()> {
    let pad =
        |at: &Vec2| (Stamp::rectangle(12.0, 10.0).level(), Transform::from_xyz(at.x, 0.0, at.y));
    stage.app.world_mut().spawn_batch(places[..100].iter().map(pad));
    stage.frame()?;
    let mut state = SystemState::<Ground>::new(stage.app.world_mut());
    let ground = state.get(stage.app.world()).ok().context("the app lacks a plugin")?;
    let stamped = median((0..ROUNDS).map(|_| timed(places, |at| ground.height(at)).0));
    report(
        "A height query with 100 pads of 12 by 10 m on that sector",
        &format!("{stamped:.0} ns"),
    );
    Ok(())
}
