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

use crate::heightfield::heights;
use crate::island;
use crate::process::execute;
use crate::table::{compare, report};
use crate::timing::median;

const PLACES: i32 = 200_000;
const ROUNDS: usize = 9;
/// The height from which rays start, in metres.
const RAY_HEIGHT: f32 = 2000.0;
/// The heightfield's own collision layer, so that rays pass through roofs.
const HEIGHTFIELD_LAYER: LayerMask = LayerMask(1 << 31);

pub(crate) fn run(scratch: &Path) -> Result<()> {
    island::make(&scratch.join("island"))?;
    execute(scratch, "wold bake island")?;
    let baked = scratch.join("island/baked");

    let mut open_country = Sector::load(&baked, ivec2(4096, 4096))?;
    open_country.compare_queries("open country")?;
    open_country.time_with_pads()?;
    drop(open_country);
    Sector::load(&baked, ivec2(4352, 6144))?.compare_queries("a village")
}

/// One way of finding heights, tried at every place.
#[derive(Debug)]
struct Trial {
    nanoseconds_each: f64,
    /// The sum of the answers.
    sum: f64,
}

impl Trial {
    fn run(places: &[Vec2], height: impl Fn(Vec2) -> Option<f32>) -> Self {
        let start = Instant::now();
        let sum = places.iter().filter_map(|&at| height(black_box(at))).map(f64::from).sum();
        Self { nanoseconds_each: start.elapsed().as_secs_f64() * 1e9 / places.len() as f64, sum }
    }

    /// Whether its mean answer is within some metres of another trial's.
    fn agrees_with(&self, other: &Self, metres: f64) -> bool {
        (self.sum - other.sum).abs() < metres * f64::from(PLACES)
    }
}

/// A square of 256 m, which an app has both as Wold's ground and as an Avian heightfield.
struct Sector {
    app: HeadlessApp,
    heightfield: Collider,
    /// Where the heightfield's middle is.
    middle: Vec3,
    /// The places to ask about.
    places: Vec<Vec2>,
}

impl Sector {
    /// Loads the sector whose north-west corner is at `corner`.
    fn load(baked: &Path, corner: IVec2) -> Result<Self> {
        let heights = heights(&BakedWorld::open(baked)?, Rect::sized(corner.into(), 257, 257))?;
        let height = |x: i32, z: i32| heights[[corner.x + x, corner.y + z]];
        let columns = (0..257).map(|x| (0..257).map(|z| height(x, z)).collect()).collect();
        let heightfield = Collider::heightfield(columns, vec3(256.0, 1.0, 256.0));
        let middle = vec3(corner.x as f32 + 128.0, 0.0, corner.y as f32 + 128.0);

        let mut app = HeadlessApp::new(baked, [1280, 720], Backend::NoOp, |app| {
            app.add_plugins((WoldPlugins, PhysicsPlugins::default()));
        })?;
        let world = app.app.world_mut();
        world.spawn(WoldWorld(world.load_asset("world.wold")));
        world.spawn((
            RigidBody::Static,
            heightfield.clone(),
            CollisionLayers::new(HEIGHTFIELD_LAYER, LayerMask::ALL),
            Transform::from_translation(middle),
        ));
        let eye = middle.with_y(height(128, 128) + 10.0).as_dvec3();
        app.look(Pose { from: eye, to: eye + 1.0 });
        app.settle()?;

        let place = |number: i32| {
            corner.as_vec2() + 256.0 * vec2(noise::unit(1, number, 0), noise::unit(1, number, 1))
        };
        Ok(Self { app, heightfield, middle, places: (0..PLACES).map(place).collect() })
    }

    fn compare_queries(&mut self, country: &str) -> Result<()> {
        let Self { app, heightfield, middle, places } = self;
        let mut state = SystemState::<(Ground, SpatialQuery)>::new(app.app.world_mut());
        let filter = SpatialQueryFilter::from_mask(HEIGHTFIELD_LAYER);
        let above = |at: Vec2| vec3(at.x, RAY_HEIGHT, at.y);

        let mut our_times = Vec::new();
        let mut spatial_times = Vec::new();
        let mut collider_times = Vec::new();
        for _ in 0..ROUNDS {
            let (ground, colliders) =
                state.get(app.app.world()).ok().context("the app lacks a plugin")?;
            let ours = Trial::run(places, |at| ground.height(at));
            let spatial = Trial::run(places, |at| {
                let hit = colliders.cast_ray(above(at), Dir3::NEG_Y, 1e4, true, &filter)?;
                Some(RAY_HEIGHT - hit.distance)
            });
            let collider = Trial::run(places, |at| {
                let (distance, _) = heightfield.cast_ray(
                    *middle,
                    Quat::IDENTITY,
                    above(at),
                    Vec3::NEG_Y,
                    1e4,
                    true,
                )?;
                Some(RAY_HEIGHT - distance)
            });

            // The heightfield has no stamps, which spares the rays work.
            let untouched = Trial::run(places, |at| ground.untouched_height(at));
            let all_agree = spatial.agrees_with(&untouched, 0.01)
                && collider.agrees_with(&untouched, 0.01)
                && ours.agrees_with(&untouched, 1.0);
            ensure!(
                all_agree,
                "the answers differ: {ours:?}, {spatial:?}, {collider:?}, {untouched:?}"
            );
            our_times.push(ours.nanoseconds_each);
            spatial_times.push(spatial.nanoseconds_each);
            collider_times.push(collider.nanoseconds_each);
        }

        let [ours, spatial, collider] = [our_times, spatial_times, collider_times].map(median);
        let what = format!("A height query in {country}, against Avian's `SpatialQuery::cast_ray`");
        compare(&what, "ns", [ours, spatial], 0.2);
        let what = "The same, against `Collider::cast_ray` on the heightfield alone";
        compare(what, "ns", [ours, collider], 0.2);
        Ok(())
    }

    /// Levels a pad at each of the first hundred places, and times our query again.
    fn time_with_pads(&mut self) -> Result<()> {
        let Self { app, places, .. } = self;
        let pad = |at: &Vec2| {
            (Stamp::rectangle(12.0, 10.0).level(), Transform::from_xyz(at.x, 0.0, at.y))
        };
        app.app.world_mut().spawn_batch(places[..100].iter().map(pad));
        app.frame()?;

        let mut state = SystemState::<Ground>::new(app.app.world_mut());
        let ground = state.get(app.app.world()).ok().context("the app lacks a plugin")?;
        let trials = (0..ROUNDS).map(|_| Trial::run(places, |at| ground.height(at)));
        let nanoseconds = median(trials.map(|trial| trial.nanoseconds_each));
        let what = "A height query with 100 pads of 12 by 10 m on that sector";
        report(what, &format!("{nanoseconds:.0} ns"));
        Ok(())
    }
}
