use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_core::{ObjectId, Outline, Placement, noise};
use wold_terrain::{Band, Curve, CurvePoint};

use super::*;

const WALL: usize = 0;
const POST: usize = 1;
const TOWER: usize = 2;
const GATE: usize = 3;
const NO_MODEL: usize = 4;

/// A bumpy hillside, with a road along x = 0.
struct Hillside;

impl Site for Hillside {
    fn height(&self, position: DVec2) -> f64 {
        0.3 * position.x + (position.y / 5.0).sin()
    }

    fn bounds(&self, prototype: usize) -> Option<[Vec3; 2]> {
        match prototype {
            // The wall's origin is at one end, and off its middle line. The gate runs along z.
            WALL => Some([Vec3::new(0.0, 0.0, 0.1), Vec3::new(2.0, 3.0, 0.5)]),
            GATE => Some([Vec3::new(-0.2, 0.0, -2.0), Vec3::new(0.2, 4.0, 2.0)]),
            NO_MODEL => None,
            _ => Some([Vec3::splat(-0.5), Vec3::splat(0.5)]),
        }
    }

    fn road_distance(&self, position: DVec2, limit: f32) -> f32 {
        (position.x.abs() as f32).min(limit)
    }

    fn object_distance(&self, _: DVec2, limit: f32) -> f32 {
        limit
    }
}

fn points(places: &[[f64; 2]]) -> Vec<CurvePoint> {
    let point = |&[x, z]: &[f64; 2]| CurvePoint { position: DVec3::new(x, 0.0, z), width: 4.0 };
    places.iter().map(point).collect()
}

fn row(prototype: usize, arrangement: Arrangement) -> Row {
    Row { style: Style::plain(prototype), arrangement, side: Side::Middle, offset: 0.0 }
}

fn wall(tilts: bool) -> Row {
    row(WALL, Arrangement::EndToEnd { post: Some(POST), corner: Some(TOWER), tilts, length: None })
}

fn place(curve: &Curve, row: Row, gates: &[Gate]) -> Vec<Item> {
    let items = along(ObjectId::new("a"), curve, true, &[], &[row], gates, &Hillside).unwrap();
    assert_eq!(items.iter().map(|item| item.id).collect::<BTreeSet<_>>().len(), items.len());
    items
}

/// The middles of the lower edges of a wall's or a gate's two ends.
fn ends(item: &Item) -> Option<[DVec3; 2]> {
    let own = match item.prototype {
        WALL => [DVec3::new(0.0, 0.0, 0.3), DVec3::new(2.0, 0.0, 0.3)],
        GATE => [DVec3::Z * -2.0, DVec3::Z * 2.0],
        _ => return None,
    };
    Some(own.map(|end| item.placement.then(&Placement::at(end)).position))
}

const YARD: [[f64; 2]; 6] =
    [[0.0, 0.0], [31.3, 2.0], [40.0, 27.7], [11.0, 35.0], [-6.0, 18.1], [0.0, 0.0]];

#[test]
fn a_wall_around_a_hillside_has_no_gap_or_overlap_and_never_floats() {
    let gate = Gate { position: DVec2::new(14.0, -3.0), prototype: Some(GATE), length: None };
    for curve in [Curve::straight(&points(&YARD)), Curve::smooth(&points(&YARD), 1.0)] {
        for tilts in [false, true] {
            let items = place(&curve, wall(tilts), &[gate]);
            // The yard runs clockwise, so its pieces are turned about to face outwards.
            let pieces: Vec<[DVec3; 2]> =
                items.iter().filter_map(ends).map(|[first, last]| [last, first]).collect();
            assert!(pieces.len() > 55);
            for (&[start, end], &[next, _]) in pieces.iter().zip(pieces.iter().cycle().skip(1)) {
                let gap = if tilts { end.distance(next) } else { end.xz().distance(next.xz()) };
                assert!(gap < 0.001, "{gap}");
                assert!(start.y < Hillside.height(start.xz()) + 0.001);
                assert!(tilts || (start.y - end.y).abs() < 1e-4);
            }
            let gates: Vec<&Item> = items.iter().filter(|item| item.prototype == GATE).collect();
            assert!(gates.len() == 1 && (gates[0].placement.position.x - 14.0).abs() < 1.0);
        }
    }
    let items = place(&Curve::straight(&points(&YARD)), wall(false), &[]);
    let count = |prototype: usize| items.iter().filter(|item| item.prototype == prototype).count();
    assert_eq!([count(TOWER), count(POST) + 5], [5, count(WALL)]);
    assert!(items.iter().all(|item| (item.placement.max_scale() - 1.0).abs() < 0.06));
}

#[test]
fn a_wall_around_a_yard_faces_outwards_whichever_way_it_was_drawn() {
    let mut reversed = YARD;
    reversed.reverse();
    for corners in [YARD, reversed] {
        let items = place(&Curve::straight(&points(&corners)), wall(false), &[]);
        for Item { placement, .. } in items.iter().filter(|item| item.prototype == WALL) {
            let outwards = placement.position.xz() - DVec2::new(15.0, 17.0);
            assert!((placement.rotation * Vec3::Z).xz().as_dvec2().dot(outwards) > 0.0);
        }
    }
}

#[test]
fn moving_or_adding_a_point_changes_nothing_beyond_its_two_segments() {
    let zigzag: Vec<[f64; 2]> = (0..20)
        .map(|index| [50.0 * f64::from(index), 20.0 * f64::from(noise::unit(3, index, 0))])
        .collect();
    let mut moved = zigzag.clone();
    moved[10] = [512.0, 37.0];
    let mut longer = zigzag.clone();
    longer.insert(10, [480.0, 30.0]);

    for row in [wall(true), row(POST, Arrangement::Spaced(7.0))] {
        for is_smooth in [false, true] {
            let far_items = |places: &[[f64; 2]]| -> BTreeMap<ObjectId, Item> {
                let points = points(places);
                let curve =
                    if is_smooth { Curve::smooth(&points, 1.0) } else { Curve::straight(&points) };
                let mut items = place(&curve, row, &[]);
                items.retain(|item| !(449.99..549.99).contains(&item.placement.position.x));
                items.retain(|item| {
                    ends(item).is_none_or(|[start, _]| !(449.99..549.99).contains(&start.x))
                });
                items.into_iter().map(|item| (item.id, item)).collect()
            };
            let before = far_items(&zigzag);
            for after in [far_items(&moved), far_items(&longer)] {
                assert!(before.len() > 100 && before.keys().eq(after.keys()));
                for (old, new) in before.values().zip(after.values()) {
                    // A smooth curve bends for one segment more on either side.
                    let may_move = is_smooth && (395.0..605.0).contains(&old.placement.position.x);
                    assert!(
                        may_move || old.placement.position.distance(new.placement.position) < 1e-6
                    );
                }
            }
        }
    }
}

#[test]
fn lamps_keep_their_spacing_however_close_the_points_are() {
    let lamps = row(POST, Arrangement::Spaced(10.0));
    let close: Vec<[f64; 2]> = (5..=55).map(|step| [2.0 * f64::from(step), 10.0]).collect();
    for places in [&[[10.0, 10.0], [110.0, 10.0]][..], &close] {
        let items = place(&Curve::straight(&points(places)), lamps, &[]);
        let xs: Vec<f64> = items.iter().map(|item| item.placement.position.x.round()).collect();
        assert_eq!(xs, (1..=11).map(|step| 10.0 * f64::from(step)).collect::<Vec<_>>());
    }

    let both = Row { side: Side::Both, offset: 1.0, ..lamps };
    for item in place(&Curve::straight(&points(&close)), both, &[]) {
        let Placement { position, rotation, .. } = item.placement;
        assert_eq!(position.y, Hillside.height(position.xz()));
        // On either side, a lamp's own +x points at the path.
        let reached = position + (rotation * Vec3::X).as_dvec3() * 3.0;
        assert!((reached.z - 10.0).abs() < 1e-4, "{reached}");
    }
}

#[test]
fn a_piece_with_no_length_and_a_million_pieces_are_refused() {
    let curve = Curve::straight(&points(&[[0.0, 0.0], [90_000.0, 0.0]]));
    let outcome = |row: Row| along(ObjectId::new("a"), &curve, true, &[], &[row], &[], &Hillside);
    let of_nothing = Row { style: Style::plain(NO_MODEL), ..wall(false) };
    assert_eq!(outcome(of_nothing), Err(PlacementError::NoLength(NO_MODEL)));
    let tiny = Row { style: Style { scale: 0.001, ..Style::plain(WALL) }, ..wall(false) };
    assert_eq!(outcome(tiny), Err(PlacementError::TooMany));
}

fn fill(east: f64, pattern: Pattern, filters: Filters) -> Vec<Item> {
    let choice = |prototype, weight| Choice { style: Style::plain(prototype), weight };
    let outline = Outline::rectangle(DVec2::new(-50.0, 0.0), DVec2::new(east, 100.0));
    let choices = vec![choice(POST, 3.0), choice(NO_MODEL, 0.0), choice(TOWER, 1.0)];
    Fill { outline, pattern, choices, filters }.items(ObjectId::new("a"), &Hillside)
}

#[test]
fn a_scatter_keeps_its_spacing_and_weights_and_reshaping_moves_nothing() {
    let items = fill(50.0, Pattern::Scattered(2.0), Filters::default());
    for (index, item) in items.iter().enumerate() {
        let distance =
            |other: &Item| other.placement.position.xz().distance(item.placement.position.xz());
        assert!(items[..index].iter().all(|other| distance(other) >= 2.0));
    }
    let towers = items.iter().filter(|item| item.prototype == TOWER).count();
    assert!(items.len() > 700 && (towers as f64 / items.len() as f64 - 0.25).abs() < 0.04);
    assert!(items.iter().all(|item| item.prototype != NO_MODEL));

    let mut west = items;
    west.retain(|item| item.placement.position.x <= 20.0);
    assert_eq!(fill(20.0, Pattern::Scattered(2.0), Filters::default()), west);
}

#[test]
fn rows_run_at_their_angle_and_filters_leave_places_out() {
    let rows = Pattern::Rows { spacing: 1.0, row_spacing: 5.0, yaw: 90.0 };
    let items = fill(50.0, rows, Filters::default());
    let xs: BTreeSet<i64> =
        items.iter().map(|item| (item.placement.position.x * 10.0).round() as i64).collect();
    assert_eq!([items.len(), xs.len()], [2000, 20]);

    let mut beside_road = Band::default();
    beside_road.from = Some(5.0);
    beside_road.to = Some(20.0);
    let filtered =
        fill(50.0, rows, Filters { road_distance: Some(beside_road), ..Filters::default() });
    assert_eq!(filtered.len(), 600);

    let mut gentle = Band::default();
    gentle.to = Some(18.0);
    let filtered = fill(50.0, rows, Filters { slope: Some(gentle), ..Filters::default() });
    let is_gentle = |item: &Item| (item.placement.position.z / 5.0).cos().abs() < 0.64;
    assert!(filtered.len() > 700 && filtered.iter().all(is_gentle));
}
