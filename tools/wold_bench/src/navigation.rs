//! Long routes against short ones, and rebuilding after one house against regenerating a square kilometre.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use bevy::math::{DVec2, DVec3, UVec3, Vec3, Vec3A};
use rerecast::{Aabb3d, AreaType, ConfigBuilder, DetailNavmesh, HeightfieldBuilder, TriMesh};
use wold_baked::{Area, BakedWorld, Change, ObjectId, Placement};
use wold_navigation::{AgentKind, Navigator, Route};

use crate::process::execute;
use crate::table::{compare, report};
use crate::timing::{median, milliseconds_since};

const ROUNDS: usize = 5;
/// An agent's route is exact for this many metres at first.
const EXACT_METRES: f64 = 100.0;
/// A lake that lies across the long route, so that the shortest way goes by its corners.
const LAKE: [[f64; 2]; 4] =
    [[3500.0, 3300.0], [4500.0, 3300.0], [4500.0, 5500.0], [3500.0, 5500.0]];
const START: DVec2 = DVec2::new(1200.0, 4000.0);
const FAR_GOAL: DVec2 = DVec2::new(6950.0, 4300.0);
const NEAR_GOAL: DVec2 = DVec2::new(1488.0, 3916.0);

pub(crate) fn run(scratch: &Path) -> Result<()> {
    make_world(scratch)?;
    let baked = scratch.join("w/baked");
    compare_routes(&baked)?;
    compare_rebuilding(&baked)
}

/// A level, wooded world of 8 km with a lake, and one hut so that more can be placed.
fn make_world(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new w --size 8192 --spacing 2 --flat 10 --bare")?;
    let tables = "\n[[agent]]\nname = 'person'\n\n[[vegetation]]\nname = 'pines'\nspecies = 'pine'\ndensity = 0.005\n";
    let manifest = scratch.join("w/world.toml");
    fs::write(&manifest, fs::read_to_string(&manifest)? + tables)?;
    fs::create_dir_all(scratch.join("w/assets"))?;
    fs::create_dir_all(scratch.join("w/layers"))?;
    fs::write(scratch.join("w/assets/hut.glb"), wold_sample::hut(0))?;
    let lake = format!("[[lake]]\nid = 'lake'\npolygon = {LAKE:?}\nlevel = 9.7\ndepth = 4\n");
    let hut = "[[object]]\nid = 'hut'\nmodel = 'assets/hut.glb'\nat = [20, 20]\n";
    fs::write(scratch.join("w/layers/a.toml"), lake + hut)?;
    execute(scratch, "wold bake w")?;
    Ok(())
}

/// The median milliseconds of a route with nothing loaded or built, and that route.
fn time_route(baked: &Path, goal: DVec2, exact_metres: f64) -> Result<(f64, Route)> {
    let mut times = Vec::new();
    let mut route = Route::default();
    for _ in 0..ROUNDS {
        let start = Instant::now();
        let mut navigator = Navigator::new(BakedWorld::open(baked)?)?;
        route = navigator.start_route(
            0,
            navigator.on_ground(START),
            navigator.on_ground(goal),
            exact_metres,
        )?;
        times.push(milliseconds_since(start));
    }
    Ok((median(times), route))
}

fn compare_routes(baked: &Path) -> Result<()> {
    let corners = [START, LAKE[0].into(), LAKE[1].into(), FAR_GOAL];
    let shortest: f64 = corners.array_windows().map(|[a, b]| a.distance(*b)).sum();
    for (how, exact_metres) in
        [("as an agent gets it", EXACT_METRES), ("exact all the way", f64::INFINITY)]
    {
        let (long_time, route) = time_route(baked, FAR_GOAL, exact_metres)?;
        let (short_time, _) = time_route(baked, NEAR_GOAL, exact_metres)?;
        compare(
            &format!("A 6 km route {how}, against a 300 m one"),
            "ms",
            [long_time, short_time],
            10.0,
        );
        compare(
            "Its length, against the shortest way round the lake",
            "m",
            [route.length(), shortest],
            1.1,
        );
    }
    Ok(())
}

fn compare_rebuilding(baked: &Path) -> Result<()> {
    let mut navigator = Navigator::new(BakedWorld::open(baked)?)?;
    let square = Area { low: DVec2::splat(1024.0), high: DVec2::splat(2024.0) };
    let mut times = Vec::new();
    for round in 0..ROUNDS {
        // It stands on the corner of four tiles, which is the worst place.
        let site = square.low + DVec2::splat(128.0 * (round + 1) as f64);
        let [from, to] = [-20.0, 20.0].map(|x| navigator.on_ground(site + DVec2::X * x));
        navigator.route(0, from, to)?;
        let placement = Placement::at(navigator.on_ground(site));
        let house = Change::Place {
            id: ObjectId::new(&round.to_string()),
            prefab: "assets/hut.glb".into(),
            placement,
        };
        let start = Instant::now();
        navigator.apply(&house)?;
        navigator.route(0, from, to)?;
        times.push(milliseconds_since(start));
    }

    let triangles = ground_triangles(navigator.world(), square);
    let start = Instant::now();
    let outcome = regenerate(triangles);
    let whole = milliseconds_since(start);
    compare(
        "A house placed and a route round it, against regenerating that square kilometre",
        "ms",
        [median(times), whole],
        0.02,
    );
    if let Err(error) = outcome {
        report("The regeneration stopped early", &error.to_string());
    }
    Ok(())
}

/// The bare ground of an area. The peer gets neither houses nor trunks, which only makes it quicker.
fn ground_triangles(world: &BakedWorld, area: Area) -> TriMesh {
    let ground = world.terrain().triangles(area, 0.05, DVec3::new(area.low.x, 0.0, area.low.y));
    TriMesh {
        vertices: ground.positions.iter().copied().map(Vec3A::from).collect(),
        area_types: vec![AreaType::NOT_WALKABLE; ground.indices.len()],
        indices: ground.indices.into_iter().map(UVec3::from).collect(),
    }
}

/// Runs the steps of `bevy_rerecast`'s generator, which has no tiles, with voxels as wide as Wold's.
fn regenerate(mut triangles: TriMesh) -> Result<()> {
    let person = AgentKind::person();
    let config = ConfigBuilder {
        agent_radius: person.radius,
        agent_height: person.height,
        cell_size_fraction: person.radius / 0.25,
        aabb: Aabb3d { min: Vec3::ZERO, max: Vec3::new(1000.0, 20.0, 1000.0) },
        ..Default::default()
    }
    .build();
    triangles.mark_walkable_triangles(config.walkable_slope_angle);
    let mut field = HeightfieldBuilder {
        aabb: config.aabb,
        cell_size: config.cell_size,
        cell_height: config.cell_height,
    }
    .build()?;
    field.populate_from_trimesh(triangles, config.walkable_height, config.walkable_climb)?;
    let mut field = field.into_compact(config.walkable_height, config.walkable_climb)?;
    field.erode_walkable_area(config.walkable_radius);
    field.build_distance_field();
    field.build_regions(config.border_size, config.min_region_area, config.merge_region_area)?;
    let contours = field.build_contours(
        config.max_simplification_error,
        config.max_edge_len,
        config.contour_flags,
    );
    let mesh = contours.into_polygon_mesh(config.max_vertices_per_polygon)?;
    DetailNavmesh::new(&mesh, &field, config.detail_sample_dist, config.detail_sample_max_error)?;
    Ok(())
}
