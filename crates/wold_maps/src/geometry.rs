//! Cuts lines and polygons to what a world and its layer files can hold.

use geo::{
    Area as _, BooleanOps, BoundingRect, Coord, LineString, MultiPolygon, Polygon, Simplify,
};
use glam::DVec2;
use wold_core::Outline;
use wold_terrain::Area;
use wold_terrain::stamps::Stamp;

/// Polygons of fewer square metres than this are slivers.
const MIN_AREA: f64 = 1.0;
/// An outline may stray from the map's by this many metres.
const OUTLINE_TOLERANCE: f64 = 0.3;
/// A polygon is halved at most this many times over.
const MAX_CUTS: u32 = 40;
/// Points of a line that are nearer to each other than this many metres are one point.
const MIN_STEP: f64 = 0.1;
/// A curve through a corner strays from a side by about this share of its length, for each radian that it turns.
const BULGE_PER_RADIAN: f64 = 0.1;

fn to_coord(point: DVec2) -> Coord {
    Coord { x: point.x, y: point.y }
}

/// Rounds a number to the centimetre, as layer files have them.
pub(crate) fn rounded(metres: f64) -> f64 {
    // Adding zero turns −0 into 0.
    (metres * 100.0).round() / 100.0 + 0.0
}

/// The corners of a polygon's outer outline. The first is not repeated at the end.
pub(crate) fn corners_of(polygon: &Polygon) -> Vec<DVec2> {
    polygon.exterior().0.iter().skip(1).map(|corner| DVec2::new(corner.x, corner.y)).collect()
}

/// The rectangle around some points, of which there is at least one.
pub(crate) fn bounds_of(points: &[DVec2]) -> Area {
    points
        .iter()
        .fold(Area::around(points[0], 0.0), |all, &point| all.union(&Area::around(point, 0.0)))
}

/// What lies within an odd number of some rings, which may cross themselves and each other.
pub(crate) fn enclosed_by(rings: &[Vec<DVec2>]) -> MultiPolygon {
    let as_polygon = |ring: &Vec<DVec2>| {
        Polygon::new(LineString::from_iter(ring.iter().copied().map(to_coord)), Vec::new())
    };
    let all = MultiPolygon::from_iter(rings.iter().filter(|ring| ring.len() >= 3).map(as_polygon));
    // An overlay fills by the even-odd rule, and gives valid polygons.
    all.union(&MultiPolygon::new(Vec::new()))
}

/// The parts of some polygons that lie in an area.
pub(crate) fn clipped(polygons: &MultiPolygon, area: Area) -> Vec<Polygon> {
    let Some(bounds) = polygons.bounding_rect() else { return Vec::new() };
    let is_inside = [bounds.min(), bounds.max()]
        .iter()
        .all(|corner| area.distance(DVec2::new(corner.x, corner.y)) == 0.0);
    let window = geo::Rect::new(to_coord(area.low), to_coord(area.high)).to_polygon();
    let mut parts = if is_inside { polygons.0.clone() } else { polygons.intersection(&window).0 };
    parts.retain(|part| part.unsigned_area() >= MIN_AREA);
    parts
}

/// A polygon's outer outline with at most `max_corners`, as a layer file can hold it. It is `None` if that would cross itself.
pub(crate) fn simple_outline(
    polygon: &Polygon,
    max_corners: usize,
    tolerance: f64,
) -> Option<Vec<DVec2>> {
    let outer = Polygon::new(polygon.exterior().clone(), Vec::new());
    [tolerance, 0.0].into_iter().find_map(|tolerance| {
        let mut corners: Vec<DVec2> = corners_of(&outer.simplify(tolerance))
            .into_iter()
            .map(|corner| corner.map(rounded))
            .collect();
        corners.dedup();
        if corners.len() > 1 && corners.first() == corners.last() {
            corners.pop();
        }
        let outline = Outline(corners);
        ((3..=max_corners).contains(&outline.0.len()) && outline.first_crossing().is_none())
            .then_some(outline.0)
    })
}

/// Cuts a polygon into outlines that a stamp can have: with no holes, and within its limits.
pub(crate) fn stamp_outlines(polygon: &Polygon) -> Vec<Vec<DVec2>> {
    let mut outlines = Vec::new();
    let mut uncut = vec![(polygon.simplify(OUTLINE_TOLERANCE), 0)];
    while let Some((polygon, cuts)) = uncut.pop() {
        let bounds = bounds_of(&corners_of(&polygon));
        let is_small = bounds.size().max_element() < f64::from(Stamp::MAX_SIZE) - 1.0;
        if polygon.interiors().is_empty()
            && is_small
            && let Some(outline) = simple_outline(&polygon, Stamp::MAX_CORNERS, 0.0)
        {
            outlines.push(outline);
            continue;
        }
        if cuts == MAX_CUTS {
            continue;
        }

        // Cut across the longer side, through the middle hole if there are any.
        let axis = usize::from(bounds.size().y > bounds.size().x);
        let middle_of =
            |hole: &LineString| Some(hole.bounding_rect()?.center()).map(|at| [at.x, at.y][axis]);
        let mut holes: Vec<f64> = polygon.interiors().iter().filter_map(middle_of).collect();
        holes.sort_by(f64::total_cmp);
        // A cut that misses the world's samples leaves none of them out of both halves.
        let cut = holes.get(holes.len() / 2).copied().unwrap_or(bounds.centre()[axis]);
        let cut = (cut * 10.0).floor() / 10.0 + 0.03;
        let mut halves = [bounds.grown(1.0); 2];
        halves[0].high[axis] = cut;
        halves[1].low[axis] = cut;
        let whole = MultiPolygon::new(vec![polygon]);
        for half in halves.into_iter().rev() {
            uncut.extend(clipped(&whole, half).into_iter().map(|part| (part, cuts + 1)));
        }
    }
    outlines
}

/// The runs of a line that lie in an area. Each has at least two points, of which no two in a row are at one place.
pub(crate) fn clipped_line(line: &[DVec2], area: Area) -> Vec<Vec<DVec2>> {
    let mut runs: Vec<Vec<DVec2>> = Vec::new();
    let mut is_open = false;
    for &[from, to] in line.array_windows() {
        let Some([enters, leaves]) = shares_within(from, to, area) else {
            is_open = false;
            continue;
        };
        if !is_open {
            runs.push(vec![from.lerp(to, enters)]);
        }
        is_open = leaves == 1.0;
        let end = if is_open { to } else { from.lerp(to, leaves) };
        if let Some(run) = runs.last_mut()
            && run[run.len() - 1].distance(end) >= MIN_STEP
        {
            run.push(end);
        }
    }
    runs.retain(|run| run.len() >= 2);
    runs
}

/// The shares of the way along a segment at which it enters and leaves an area, by Liang and Barsky's method.
fn shares_within(from: DVec2, to: DVec2, area: Area) -> Option<[f64; 2]> {
    let mut enters = 0.0_f64;
    let mut leaves = 1.0_f64;
    for axis in 0..2 {
        let run = to[axis] - from[axis];
        if run == 0.0 {
            if !(area.low[axis]..=area.high[axis]).contains(&from[axis]) {
                return None;
            }
            continue;
        }
        let [at_low, at_high] =
            [area.low[axis], area.high[axis]].map(|edge| (edge - from[axis]) / run);
        enters = enters.max(at_low.min(at_high));
        leaves = leaves.min(at_low.max(at_high));
    }
    (enters < leaves).then_some([enters, leaves])
}

/// A line with points added: at most `max_step` metres apart, and so near to each corner that a smooth curve
/// through them all keeps within `tolerance` metres of the line.
pub(crate) fn densified(line: &[DVec2], max_step: f64, tolerance: f64) -> Vec<DVec2> {
    let is_loop = line.len() > 2 && line[0] == line[line.len() - 1];
    let turn_at = |index: usize| {
        let before = index.checked_sub(1).or(is_loop.then(|| line.len() - 2));
        let after = Some(index + 1).filter(|&after| after < line.len()).or(is_loop.then_some(1));
        let Some((before, after)) = before.zip(after) else { return 0.0 };
        let [arriving, leaving] = [line[index] - line[before], line[after] - line[index]];
        libm::atan2(arriving.perp_dot(leaving).abs(), arriving.dot(leaving))
    };

    let mut points = vec![line[0]];
    for (index, &[from, to]) in line.array_windows().enumerate() {
        let length = from.distance(to);
        let guard = |corner: usize| {
            let longest = tolerance / (BULGE_PER_RADIAN * turn_at(corner).max(1e-6));
            if longest < length.min(max_step) { longest.min(length / 3.0) } else { 0.0 }
        };
        let [start, end] = [guard(index), length - guard(index + 1)];
        let count = ((end - start) / max_step).ceil() as u32;
        let stops =
            (0..=count).map(|step| start + (end - start) * f64::from(step) / f64::from(count));
        let inner = stops.filter(|&metres| metres >= MIN_STEP && length - metres >= MIN_STEP);
        points.extend(inner.map(|metres| from.lerp(to, metres / length)));
        points.push(to);
    }
    points
}

/// Cuts a line into stretches of about `max_length` metres or less. Each starts where the one before ends.
pub(crate) fn in_stretches(line: &[DVec2], max_length: f64) -> Vec<Vec<DVec2>> {
    let mut stretches = vec![vec![line[0]]];
    let mut length = 0.0;
    for &[from, to] in line.array_windows() {
        if length > max_length {
            stretches.push(vec![from]);
            length = 0.0;
        }
        length += from.distance(to);
        stretches.last_mut().expect("there is one from the start").push(to);
    }
    stretches
}

#[cfg(test)]
mod tests {
    use wold_core::noise::unit;
    use wold_terrain::{Curve, CurvePoint};

    use super::*;

    fn square(centre: DVec2, reach: f64) -> Vec<DVec2> {
        Outline::rectangle(centre - reach, centre + reach).0
    }

    #[test]
    fn a_large_polygon_with_holes_is_cut_into_stamps_that_cover_it_and_no_hole() {
        let wobbly = (0..900).map(|step| {
            DVec2::from_angle(f64::from(step) / 900.0 * std::f64::consts::TAU)
                * f64::from(3000.0 + 40.0 * unit(1, step, 0))
        });
        let holes = [DVec2::ZERO, DVec2::new(700.0, -900.0), DVec2::new(700.0, 900.0)];
        let mut rings = vec![wobbly.collect()];
        rings.extend(holes.map(|centre| square(centre, 100.0)));
        let whole = enclosed_by(&rings).0.remove(0);
        assert_eq!(whole.interiors().len(), 3);

        let outlines = stamp_outlines(&whole);
        let area: f64 = outlines
            .iter()
            .map(|outline| enclosed_by(std::slice::from_ref(outline)).unsigned_area())
            .sum();
        assert!((area / whole.unsigned_area() - 1.0).abs() < 1e-4);
        for outline in outlines {
            assert!(outline.len() <= Stamp::MAX_CORNERS);
            assert!(holes.iter().all(|&hole| !Outline(outline.clone()).contains(hole)));
        }
    }

    #[test]
    fn a_line_that_leaves_an_area_and_returns_gives_two_runs() {
        let line = [[-5.0, 1.0], [5.0, 1.0], [20.0, 1.0], [20.0, 3.0], [5.0, 3.0]].map(DVec2::from);
        let runs = clipped_line(&line, Area::new(DVec2::ZERO, DVec2::splat(10.0)));
        let xs: Vec<Vec<f64>> =
            runs.iter().map(|run| run.iter().map(|point| point.x.round()).collect()).collect();
        assert_eq!(xs, [vec![0.0, 5.0, 10.0], vec![10.0, 5.0]]);
    }

    #[test]
    fn a_curve_through_a_densified_line_keeps_to_it() {
        let curve_of = |points: &[DVec2]| -> Vec<CurvePoint> {
            points
                .iter()
                .map(|at| CurvePoint { position: [at.x, 0.0, at.y].into(), width: 1.0 })
                .collect()
        };
        for seed in 0..20 {
            let line: Vec<DVec2> = (0..8)
                .map(|index| {
                    DVec2::new(unit(seed, index, 0).into(), unit(seed, index, 1).into()) * 200.0
                })
                .collect();
            let straight = Curve::straight(&curve_of(&line));
            for point in Curve::smooth(&curve_of(&densified(&line, 16.0, 0.5)), 0.5).points() {
                let at = DVec2::new(point.position.x, point.position.z);
                let nearest = straight.at(straight.nearest(at)).position;
                assert!(nearest.distance(point.position) < 0.6, "seed {seed} at {at}");
            }
        }
    }
}
