use glam::{DVec2, DVec3};

use super::*;
use crate::CurvePoint;

fn road(points: &[[f64; 3]], spans: &[[[f64; 2]; 2]], max_grade: Option<f64>) -> RoadProfile {
    let points: Vec<CurvePoint> = points
        .iter()
        .map(|&point| CurvePoint { position: DVec3::from(point), width: 4.0 })
        .collect();
    let spans: Vec<[DVec2; 2]> = spans.iter().map(|span| span.map(DVec2::from)).collect();
    RoadProfile::new(&points, None, &spans, max_grade)
}

fn height(road: &RoadProfile, at: [f64; 2]) -> f64 {
    road.curve().at(road.curve().nearest(at.into())).position.y
}

const OVER_A_HILL: [[f64; 3]; 5] =
    [[0.0, 0.0, 0.0], [80.0, 0.0, 0.0], [100.0, 12.0, 0.0], [120.0, 0.0, 0.0], [200.0, 2.0, 0.0]];

#[test]
fn a_greatest_grade_cuts_and_fills_and_keeps_the_ends() {
    assert!(road(&OVER_A_HILL, &[], None).steepest().0 > 0.5);
    let graded = road(&OVER_A_HILL, &[], Some(0.1));
    assert!(graded.steepest().0 < 0.1001);
    assert_eq!([0.0, 200.0].map(|x| height(&graded, [x, 0.0])), [0.0, 2.0]);
    assert!(height(&graded, [100.0, 0.0]) < 8.0 && height(&graded, [80.0, 0.0]) > 2.0);

    // Its ends alone need 1%, so it climbs evenly.
    let impossible = road(&OVER_A_HILL, &[], Some(0.001));
    assert!((impossible.steepest().0 - 0.01).abs() < 1e-6);
}

#[test]
fn a_span_is_straight() {
    let bridged = road(&OVER_A_HILL, &[[[130.0, 3.0], [70.0, -2.0]]], None);
    let [span] = bridged.spans() else { panic!() };
    assert!((span.start - 70.0).abs() < 0.3 && (span.end - 130.0).abs() < 0.3, "{span:?}");
    let [start, middle, end] = [70.0, 100.0, 130.0].map(|x| height(&bridged, [x, 0.0]));
    assert!((middle - start.midpoint(end)).abs() < 0.01, "{start}, {middle}, {end}");
}

#[test]
fn crossing_roads_meet_halfway_and_ease_back() {
    let low = road(&[[-100.0, 0.0, 0.0], [100.0, 0.0, 0.0]], &[], None);
    let high = road(&[[0.0, 3.0, -100.0], [0.0, 3.0, 100.0]], &[], None);
    let mut roads = [low.clone(), high.clone()];
    let junctions = join(&mut roads, |_, _| Precedence::Equal);
    assert_eq!(junctions.iter().map(|junction| junction.gap).collect::<Vec<_>>(), [3.0]);
    for road in &roads {
        assert_eq!([[2.0; 2], [-2.0; 2]].map(|at| height(road, at)), [1.5; 2]);
        assert!(road.steepest().0 < 0.065);
    }
    assert_eq!(height(&roads[0], [60.0, 0.0]), 0.0);

    let mut roads = [low.clone(), high.clone()];
    join(&mut roads, |_, _| Precedence::Second);
    assert!(roads[1] == high && height(&roads[0], [0.0; 2]) == 3.0);

    let flyover =
        road(&[[0.0, 3.0, -100.0], [0.0, 3.0, 100.0]], &[[[0.0, -9.0], [0.0, 9.0]]], None);
    assert_eq!(join(&mut [low, flyover], |_, _| Precedence::Equal), []);
}

#[test]
fn a_road_that_ends_on_another_comes_to_it() {
    let through = road(&[[-100.0, 0.0, 0.0], [100.0, 0.0, 0.0]], &[], None);
    let side = road(&[[7.0, 2.0, 100.0], [7.0, 2.0, 1.0]], &[], Some(0.03));
    let mut roads = [through.clone(), side];
    assert_eq!(join(&mut roads, |_, _| Precedence::Equal).len(), 1);
    assert!(roads[0] == through);
    assert_eq!([1.0, 100.0].map(|z| height(&roads[1], [7.0, z])), [0.0, 2.0]);
    assert!(roads[1].steepest().0 < 0.0301);
}
