//! `Ground::height` against Avian's downward ray, at random places on one sector of the sample island.

use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use avian3d::prelude::*;
use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold::gui::{Backend, Pose, Stage};
use wold_baked::BakedWorld;
use wold_core::{Rect, noise};

use crate::run::{self, compare, median, report};

const CORNER: i32 = 4096;
const PLACES: i32 = 200_000;
const ROUNDS: usize = 9;
const ABOVE: f32 = 2000.0;

/// Nanoseconds for each place, and the sum of the answers.
fn timed(places: &[Vec2], height: impl Fn(Vec2) -> Option<f32>) -> (f64, f64) {
    let start = Instant::now();
    let sum = places.iter().filter_map(|&at| height(black_box(at))).map(f64::from).sum();
    (start.elapsed().as_secs_f64() * 1e9 / places.len() as f64, sum)
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    wold::gui::make_island(&scratch.join("island"), false)?;
    run::run(scratch, "wold bake island")?;
    let folder = scratch.join("island/baked");
    let heights =
        crate::contest::heights(&BakedWorld::open(&folder)?, Rect::sized([CORNER; 2], 257, 257))?;
    let columns =
        (0..257).map(|x| (0..257).map(|z| heights[[CORNER + x, CORNER + z]]).collect()).collect();
    let (field, middle) = (
        Collider::heightfield(columns, vec3(256.0, 1.0, 256.0)),
        vec3(CORNER as f32 + 128.0, 0.0, CORNER as f32 + 128.0),
    );

    let mut stage = Stage::new(&folder, [1280, 720], Backend::NoOp, |app| {
        _ = app.add_plugins((WoldPlugins, PhysicsPlugins::default()))
    })?;
    let world = stage.app.world_mut();
    world.spawn(WoldWorld(world.load_asset("world.wold")));
    world.spawn((RigidBody::Static, field.clone(), Transform::from_translation(middle)));
    let eye = middle.with_y(heights[[CORNER + 128; 2]] + 10.0).as_dvec3();
    stage.look(Pose { from: eye, to: eye + 1.0 });
    stage.settle()?;

    let place = |seed: u32, number: i32| {
        CORNER as f32 + 256.0 * vec2(noise::unit(seed, number, 0), noise::unit(seed, number, 1))
    };
    let places: Vec<Vec2> = (0..PLACES).map(|number| place(1, number)).collect();
    let mut state = SystemState::<(Ground, SpatialQuery)>::new(stage.app.world_mut());
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        let (ground, solids) =
            state.get(stage.app.world()).ok().context("the app lacks a plugin")?;
        let (from, filter) = (|at: Vec2| vec3(at.x, ABOVE, at.y), SpatialQueryFilter::default());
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
        ensure!(
            results.iter().all(|result| (result.1 - results[0].1).abs() < 0.01 * f64::from(PLACES)),
            "the answers differ: {results:?}"
        );
        rounds.push(results.map(|result| result.0));
    }
    let [ours, spatial, bare] =
        [0, 1, 2].map(|which| median(rounds.iter().map(|round| round[which])));
    compare("A height query, against Avian's `SpatialQuery::cast_ray`", "ns", [ours, spatial], 0.2);
    compare(
        "The same, against `Collider::cast_ray` on the heightfield alone",
        "ns",
        [ours, bare],
        0.2,
    );

    let pad = |number: i32| {
        (
            Stamp::rectangle(12.0, 10.0).level(),
            Transform::from_translation(place(2, number).extend(0.0).xzy()),
        )
    };
    stage.app.world_mut().spawn_batch((0..100).map(pad));
    stage.frame()?;
    let (ground, _) = state.get(stage.app.world()).ok().context("the app lacks a plugin")?;
    let stamped = median((0..ROUNDS).map(|_| timed(&places, |at| ground.height(at)).0));
    report(
        "A height query with 100 pads of 12 by 10 m on that sector",
        &format!("{stamped:.0} ns"),
    );
    Ok(())
}
