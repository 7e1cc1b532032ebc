//! `wold rivers`, which derives rivers and lakes from the ground.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wold_baked::glam::{DVec2, DVec3, Vec3Swizzles};
use wold_baked::{BakedWorld, Curve, CurvePoint};
use wold_core::{Raster, Rect};
use wold_source::layers::{GeneratorShape, Layers};
use wold_source::{Fingerprints, SourceWorld};

use crate::levels::level;
use crate::support::{Desk, samples_folder};

/// The line on the map of each river in the world `w`.
fn courses(desk: &Desk) -> Vec<Curve> {
    let world = SourceWorld::open(desk.path("w")).unwrap();
    let layers = Layers::open(&world, &Fingerprints::empty(world.folder())).unwrap();
    let generators = layers.files().iter().flat_map(|file| file.generators());
    let to_curve = |shape: &GeneratorShape| {
        let GeneratorShape::River(river, _) = shape else { return None };
        let on_map = |position: DVec3, width| CurvePoint { position: position.with_y(0.0), width };
        let points: Vec<_> =
            river.points.iter().map(|point| on_map(point.position, point.width)).collect();
        Some(Curve::smooth(&points, 4.0))
    };
    generators.filter_map(|generator| to_curve(&generator.shape)).collect()
}

/// How many samples drain through each sample, by the textbook's method and none of Wold's code:
/// hollows are filled to a slight slope, and each sample then drains to its steepest neighbour.
fn flow_accumulation(heights: &Raster<i32>, sea_steps: i32) -> Raster<u32> {
    let rect = heights.rect();
    let neighbours = |at: [i32; 2]| {
        Rect { first: at, last: at }
            .grown(1)
            .points()
            .filter(move |&other| other != at && rect.contains(other))
    };
    let scaled = |at: [i32; 2]| i64::from(heights[at]) << 16;
    let mut filled = Raster::filled(rect, i64::MIN);
    let mut queue = BinaryHeap::new();
    for at in rect.points().filter(|&at| heights[at] < sea_steps || !rect.grown(-1).contains(at)) {
        filled[at] = scaled(at);
        queue.push(Reverse((filled[at], at)));
    }
    let mut rising = Vec::new();
    while let Some(Reverse((height, at))) = queue.pop() {
        rising.push(at);
        for other in neighbours(at) {
            if filled[other] == i64::MIN {
                filled[other] = scaled(other).max(height + 1);
                queue.push(Reverse((filled[other], other)));
            }
        }
    }

    let mut counts = Raster::filled(rect, 1);
    for at @ [x, z] in rising.into_iter().rev() {
        let slope = |&other: &[i32; 2]| {
            (filled[at] - filled[other]) as f64
                / f64::from(other[0] - x).hypot(f64::from(other[1] - z))
        };
        if let Some(lowest) = neighbours(at)
            .max_by(|a, b| slope(a).total_cmp(&slope(b)))
            .filter(|other| slope(other) > 0.0)
        {
            counts[lowest] += counts[at];
        }
    }
    counts
}

/// Checks that a river is wet all the way, never rises, and ends in other water or at the world's edge.
fn assert_runs_down(world: &BakedWorld, course: &Curve, others: &[Curve]) {
    let terrain = world.terrain();
    let mouth = course.at(course.length()).position.xz();
    let width_at_mouth = |other: &Curve| {
        let nearest = other.at(other.nearest(mouth));
        let width = f64::from(nearest.width);
        (other != course && nearest.position.xz().distance(mouth) <= width).then_some(width)
    };
    let near = others.iter().filter(|other| other.area().grown(50.0).distance(mouth) == 0.0);
    let receivers_width = near.filter_map(width_at_mouth).reduce(f64::max);

    // Its last metres lie in the river that it joins, whose surface that is.
    let own_length = course.length() - receivers_width.unwrap_or_default();
    let mut lowest = f32::MAX;
    for metres in (0..own_length as u32).step_by(5) {
        let at = terrain.nearest_inside(course.at(metres.into()).position.xz());
        let here = world.water(at).unwrap_or_else(|| panic!("a river is dry at {at}"));
        assert!(
            here.surface <= lowest + 0.02,
            "a river rises from {lowest} to {} at {at}",
            here.surface
        );
        lowest = lowest.min(here.surface);
    }

    // Sectors, and the squares that water is stored in, meet on lines at multiples of this.
    let grid = world.manifest().grid;
    for (spacing, origin) in
        [(256.0 * grid.spacing, DVec2::from(grid.origin)), (1024.0, DVec2::ZERO)]
    {
        for [from, to] in
            course.points().array_windows().map(|pair| pair.map(|point| point.position.xz()))
        {
            let [before, after] = [from, to].map(|at| ((at - origin) / spacing).floor());
            for axis in (0..2).filter(|&axis| before[axis] != after[axis]) {
                let border = origin[axis] + spacing * before[axis].max(after[axis]);
                let crossing = from.lerp(to, (border - from[axis]) / (to[axis] - from[axis]));
                let sides = [-0.002, 0.002].map(|metres| {
                    terrain.nearest_inside(crossing + (to - from).normalize() * metres)
                });
                let [near, far] = sides
                    .map(|at| world.water(at).unwrap_or_else(|| panic!("a gap at {at}")).surface);
                assert!((near - far).abs() < 0.02, "a step at {crossing}");
            }
        }
    }

    let at_edge = terrain.area().grown(-1.0).distance(mouth) > 0.0;
    let is_at_sea_level =
        |height: f32| world.manifest().sky.sea_level.is_some_and(|level| height - level < 0.02);
    let in_still_water = world
        .water(mouth)
        .is_some_and(|here| here.flow.length() < 0.05 || is_at_sea_level(here.surface));
    assert!(at_edge || in_still_water || receivers_width.is_some(), "a river ends at {mouth}");
}

/// Checks every river of the world `w`, whose sources have `catchment` square kilometres. `stride` thins the samples of the reference.
fn assert_sound_network(desk: &Desk, catchment: f64, stride: i32) {
    desk.ok(&format!("rivers w --catchment {catchment}"));
    let world = desk.bake();
    let courses = courses(desk);
    assert!(courses.len() >= 3);
    for course in &courses {
        assert_runs_down(&world, course, &courses);
    }

    let grid = world.manifest().grid;
    let heights = world.heights(grid.samples).unwrap();
    let thinned = Raster::from_fn(grid.samples.in_blocks_of(stride), |at| {
        heights[grid.samples.clamp(at.map(|index| index * stride))]
    });
    let sea_steps = world.manifest().sky.sea_level.map_or(i32::MIN, |level| grid.to_steps(level));
    let counts = flow_accumulation(&thinned, sea_steps);
    let cell_size = grid.spacing * f64::from(stride);
    let least_count = (0.5 * catchment * 1e6 / cell_size.powi(2)) as u32;
    let is_by_a_stream = |at: &DVec2| {
        let cell =
            grid.to_samples((*at).into()).map(|index| (index / f64::from(stride)).round() as i32);
        let around = Rect { first: cell, last: cell }.grown(3).intersection(&counts.rect());
        around.is_some_and(|around| around.points().any(|other| counts[other] >= least_count))
    };
    let places: Vec<DVec2> =
        courses.iter().flat_map(Curve::points).map(|point| point.position.xz()).collect();
    let share = places.iter().filter(|at| is_by_a_stream(at)).count() as f64 / places.len() as f64;
    assert!(
        share > 0.85,
        "only {share:.2} of the rivers' length is where the reference has a stream"
    );

    let is_widening = |course: &Curve| {
        course.points().array_windows().all(|[above, below]| below.width >= above.width - 0.01)
    };
    assert!(courses.iter().all(is_widening));
}

#[test]
fn the_rivers_of_generated_islands_run_down_to_the_sea() {
    for seed in [2, 5, 9] {
        let desk = Desk::new();
        desk.ok(&format!("new w --bare --size 3000 --spacing 2 --seed {seed}"));
        assert_sound_network(&desk, 0.08, 4);
    }
}

#[test]
fn sample_files_of_real_ground_get_rivers_that_run_down() {
    for (file, catchment) in [("bigtujunga_utm.tif", 2.0), ("N44W072.hgt", 30.0)] {
        let desk = Desk::new();
        desk.write(file, std::fs::read(samples_folder().join("elevation").join(file)).unwrap());
        desk.ok(&format!("import w --bare {file}"));
        assert_sound_network(&desk, catchment, 1);
        desk.ok("rivers w");
        desk.ok("check w");
    }
}

#[test]
fn a_new_island_has_rivers_and_a_bare_or_a_flat_world_has_none() {
    let desk = Desk::new();
    for (world, flags, has_rivers) in
        [("w", "", true), ("bare", "--bare", false), ("flat", "--flat 5", false)]
    {
        desk.ok(&format!("new {world} --size 2048 --spacing 8 {flags}"));
        assert_eq!(desk.path(world).join("layers/rivers.toml").exists(), has_rivers);
    }
    desk.ok("check w");
}

#[test]
fn a_hollow_becomes_a_lake_and_an_edited_layer_is_not_replaced_unasked() {
    let valley =
        |x: f32, z: f32| 20.0 - x / 30.0 + z.abs() / 10.0 - (9.0 - x.hypot(z) / 12.0).max(0.0);
    let desk = level(valley, "");
    assert!(desk.stderr("rivers w --catchment 0.004").contains("lakes 1"));
    assert!(desk.stdout("water w 0,0").ends_with(" 0.000 0.000\n"));
    let derived = desk.text("w/layers/rivers.toml");

    // Git may have given it other line endings.
    desk.write("w/layers/rivers.toml", derived.replace('\n', "\r\n"));
    desk.ok("rivers w --catchment 0.004");
    assert_eq!(desk.text("w/layers/rivers.toml"), derived);

    desk.append("w/layers/rivers.toml", "name = 'Tarn'\n");
    desk.refuses("rivers w", &["rivers.toml", "has been edited", "--force"]);
    assert!(desk.text("w/layers/rivers.toml").contains("Tarn"));
    desk.ok("rivers w --catchment 0.004 --force");
    assert_eq!(desk.text("w/layers/rivers.toml"), derived);
}
