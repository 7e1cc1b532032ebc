//! Agents and queries in an app with no renderer and no viewer.

use std::time::{Duration, Instant};

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::navigation::{FoundMesh, FoundRoute, MeshQuery, RouteError, RouteQuery};
use bevy_wold::prelude::*;
use wold_testkit::prelude::*;
use wold_testkit::web_server::{Reply, WebServer};
use wold_testkit::{server_app, settle_server, spawn_world};

const FRAME: Duration = Duration::from_millis(50);
/// It keeps the block among the world's models, so that a game can place it.
const FAR_BLOCK: &str = "[[object]]\nid = 'far'\nmodel = 'assets/block.glb'\nat = [2, 2]\n";

/// A world of gentle hills that reaches 200 m each way, whose `assets/block.glb` is 10 m wide and 4 m high.
fn hills(layer: &str) -> ScratchWorld {
    let world =
        ScratchWorld::from_heights(2.0, 100, "", |x, z| 20.0 + 3.0 * (x / 30.0).sin() + z / 20.0);
    world.write("assets/block.glb", wold_sample::block([10.0, 4.0, 10.0]));
    world.with_layer(&(FAR_BLOCK.replace("[2, 2]", "[190, 190]") + layer))
}

fn game(folder: &std::path::Path) -> App {
    let mut app = server_app(folder);
    app.add_plugins(WoldPlugins);
    app.set_frame_time(FRAME);
    spawn_world(app.world_mut(), "world.wold");
    settle_server(&mut app);
    app
}

/// Spawns an agent at a height of zero, which is beneath the ground.
fn send(app: &mut App, from: [f32; 2], to: [f64; 2]) -> Entity {
    let agent = NavAgent { speed: 4.0, ..NavAgent::going_to(Spot::Ground(to.into())) };
    app.spawn((agent, Transform::from_xyz(from[0], 0.0, from[1])))
}

fn state(app: &App, agent: Entity) -> AgentState {
    app.get::<AgentStatus>(agent).state().clone()
}

/// Runs frames until something holds.
#[track_caller]
fn run_until(app: &mut App, mut holds: impl FnMut(&mut App) -> bool) {
    let start = Instant::now();
    while !holds(app) {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came about");
        app.update();
        std::thread::yield_now();
    }
}

/// Lets the worker catch up while the game's clock stands still, until an agent's route passes a test.
#[track_caller]
fn wait_for_route(app: &mut App, agent: Entity, is_right: impl Fn(&[DVec3]) -> bool) {
    app.resource_mut::<Time<Virtual>>().pause();
    run_until(app, |app| {
        app.get::<AgentStatus>(agent).route().is_some_and(|route| is_right(route.points()))
    });
    app.resource_mut::<Time<Virtual>>().unpause();
}

/// Runs until an agent has arrived, and returns where it was in each frame after it set out.
///
/// The test's frames come far faster than a game's, so the clock waits for the worker.
fn walk(app: &mut App, agent: Entity) -> Vec<Vec3> {
    let mut trail = Vec::new();
    run_until(app, |app| {
        if app.get::<AgentStatus>(agent).is_replanning() {
            app.resource_mut::<Time<Virtual>>().pause();
        } else {
            app.resource_mut::<Time<Virtual>>().unpause();
        }
        if app.get::<AgentStatus>(agent).velocity() != Vec3::ZERO {
            trail.push(app.resource::<WorldOrigin>().to_world(app.position(agent)).as_vec3());
        }
        state(app, agent) == AgentState::Arrived
    });
    trail
}

#[test]
fn an_agent_walks_a_packed_world_on_its_ground_through_shifts_of_the_origin() {
    let world = hills("").with_tables("\n[[agent]]\nname = 'villager'");
    wold_bake::pack(&world.open_baked(), &world.path("packed"), &|_, _, _| ()).unwrap();
    let mut app = game(&world.path("packed"));
    app.insert_resource(FloatingOrigin { radius: 1.0 });
    let agent = send(&mut app, [-190.0, -150.0], [190.0, 120.0]);
    wait_for_route(&mut app, agent, |_| true);
    assert!(!app.get::<AgentStatus>(agent).route().unwrap().is_exact());
    app.spawn((Viewer::default(), Transform::from_xyz(600.0, 0.0, 0.0)));

    let trail = walk(&mut app, agent);
    assert_eq!(app.resource::<WorldOrigin>().0.x, 512.0);
    assert!(trail.last().unwrap().xz().distance(vec2(190.0, 120.0)) < 0.1);
    let length: f32 = trail.array_windows().map(|[a, b]| a.distance(*b)).sum();
    assert!(length < 1.03 * 466.2, "{length}");
    let baked = world.open_baked();
    for at in trail {
        let ground = baked.terrain().height(at.xz().as_dvec2()).unwrap() as f32;
        assert!((at.y - ground).abs() < 0.15, "{at} is not at {ground}");
    }
}

#[test]
fn an_agent_goes_around_a_house_and_a_pit_that_appear_in_its_way() {
    let world = hills("");
    let mut app = game(&world.baked());
    let agent = send(&mut app, [-40.0, 0.0], [60.0, 0.0]);
    wait_for_route(&mut app, agent, |points| points.iter().all(|point| point.z.abs() < 0.1));

    app.with_objects(|objects| {
        objects.place("assets/block.glb", Transform::from_xyz(0.0, 19.0, 0.0))
    });
    app.stamp(Stamp::circle(6.0).hole(), vec3(35.0, 0.0, 0.0));
    wait_for_route(&mut app, agent, |points| {
        points.iter().any(|point| point.x > 30.0 && point.z.abs() > 6.0)
    });
    for at in walk(&mut app, agent) {
        assert!(
            at.xz().abs().max_element() > 5.2 && at.xz().distance(vec2(35.0, 0.0)) > 5.9,
            "{at}"
        );
    }
}

#[test]
fn a_stuck_agent_says_why_and_sets_out_once_a_switch_opens_the_way() {
    let world = hills("");
    world.write(
        "layers/b.toml",
        "when = '!open'\n[[stamp]]\nid = 'gorge'\nat = [0, 0]\nsize = [12, 500]\nhole = true",
    );
    world.bake();
    let mut app = game(&world.baked());
    let agent = send(&mut app, [-100.0, 0.0], [100.0, 0.0]);
    let horse = app.spawn(NavAgent {
        kind: Some("horse".into()),
        ..NavAgent::going_to(Spot::Ground(DVec2::ZERO))
    });
    run_until(&mut app, |app| state(app, agent) == AgentState::Stuck(RouteError::NoWay));
    run_until(&mut app, |app| {
        state(app, horse) == AgentState::Stuck(RouteError::NoSuchAgent("horse".into()))
    });

    app.with_objects(|objects| objects.set_switch("open", true));
    assert!(walk(&mut app, agent).last().unwrap().x > 99.9);
    app.get_mut::<NavAgent>(agent).destination = None;
    app.update();
    assert_eq!(state(&app, agent), AgentState::Idle);
}

#[test]
fn agents_who_cross_a_ring_keep_apart_and_step_around_a_player() {
    let world = hills("");
    let mut app = game(&world.baked());
    let player = app.spawn((NavObstacle { radius: 0.5 }, Transform::from_xyz(16.0, 22.3, 16.0)));
    let agents: Vec<Entity> = (0..6)
        .map(|index| Vec2::from_angle(index as f32 * 1.05) * 10.0)
        .map(|offset| send(&mut app, (16.0 + offset).into(), (16.0 - offset).as_dvec2().into()))
        .collect();
    for &agent in &agents {
        app.get_mut::<NavAgent>(agent).speed = 1.4;
        wait_for_route(&mut app, agent, |_| true);
    }
    run_until(&mut app, |app| {
        let places: Vec<Vec2> =
            agents.iter().chain([&player]).map(|&entity| app.position(entity).xz()).collect();
        for (index, place) in places.iter().enumerate() {
            assert!(places[..index].iter().all(|other| other.distance(*place) > 0.7), "{places:?}");
        }
        agents.iter().all(|&agent| state(app, agent) == AgentState::Arrived)
    });
}

#[test]
fn queries_are_answered_again_after_a_new_bake() {
    let world = hills("");
    let mut app = game(&world.baked());
    let [from, to] = [-20.0, 20.0].map(|z| Spot::Ground(DVec2::new(0.0, z)));
    let route = app.spawn(RouteQuery { kind: None, from, to });
    let mesh = app.spawn(MeshQuery { kind: None, centre: DVec2::ZERO, reach: 10.0 });
    let length = |app: &App| Some(app.world().get::<FoundRoute>(route)?.0.as_ref().ok()?.length());
    let has_walls = |app: &App| {
        let polygons = app.world().get::<FoundMesh>(mesh)?.0.as_ref().ok()?;
        Some(polygons.iter().any(|polygon| polygon.walls.contains(&true)))
    };
    run_until(&mut app, |app| length(app).is_some() && has_walls(app).is_some());
    assert!(length(&app).unwrap() < 40.1 && has_walls(&app) == Some(false));

    let _world = world.with_layer(FAR_BLOCK);
    app.resource::<AssetServer>().reload("world.wold");
    run_until(&mut app, |app| length(app).unwrap() > 40.5 && has_walls(app) == Some(true));
}

#[test]
fn a_route_is_found_while_a_viewer_streams_the_same_pack_from_a_slow_server() {
    let world = hills("");
    let pack = world.path("pack");
    wold_bake::pack(&world.open_baked(), &pack, &|_, _, _| ()).unwrap();
    let server = WebServer::start(&pack, |_: &str| Reply::Slow).unwrap();
    let mut app = App::new();
    app.add_plugins(bevy::asset::io::web::WebAssetPlugin { silence_startup_warning: true });
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default(), WoldPlugins));
    spawn_world(app.world_mut(), &server.manifest_url());
    app.spawn((Viewer::default(), Transform::from_xyz(0.0, 25.0, 0.0)));

    let [from, to] = [-20.0, 20.0].map(|z| Spot::Ground(DVec2::new(0.0, z)));
    let query = app.spawn(RouteQuery { kind: None, from, to });
    run_until(&mut app, |app| app.has::<FoundRoute>(query));
    assert!(app.get::<FoundRoute>(query).0.as_ref().unwrap().length() < 40.1);
}

#[test]
fn work_in_steps_as_in_a_browser_finds_the_same_routes_before_and_after_changes() {
    let world = hills("[[object]]\nid = 'near'\nmodel = 'assets/block.glb'\nat = [-60, 0]\n");
    let pack = world.path("pack");
    wold_bake::pack(&world.open_baked(), &pack, &|_, _, _| ()).unwrap();

    let [on_a_thread, in_steps] = [false, true].map(|works_in_steps| {
        let mut app = game(&pack);
        if works_in_steps {
            app.insert_resource(bevy_wold::navigation::NavigationInSteps);
        }
        // It is made before anything has been read, so applying it lacks files.
        app.with_objects(|objects| {
            objects.move_to(ObjectId::new("far"), Transform::from_xyz(60.0, 21.0, 0.0))
        });
        let [from, to] = [-150.0, 150.0].map(|x| Spot::Ground(DVec2::new(x, 0.0)));
        let query = app.spawn(RouteQuery { kind: None, from, to });
        let points = |app: &App| {
            let found = app.world().get::<FoundRoute>(query)?;
            Some(found.0.as_ref().unwrap().points().to_vec())
        };
        let turns_aside_at = |app: &App, x: f64| {
            points(app).is_some_and(|points| {
                points.iter().any(|at| (at.x - x).abs() < 7.0 && at.z.abs() > 5.0)
            })
        };
        run_until(&mut app, |app| turns_aside_at(app, -60.0) && turns_aside_at(app, 60.0));
        let first = points(&app);

        app.with_objects(|objects| objects.destroy(ObjectId::new("near")));
        run_until(&mut app, |app| !turns_aside_at(app, -60.0));
        [first, points(&app)]
    });
    assert_eq!(in_steps, on_a_thread);
}
