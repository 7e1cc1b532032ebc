//! The shape of paths and roads: a curve through points, with gates and spans on it.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use wold_placement::Side;
use wold_schema::Schema;
use wold_source::editing::{Defaults, TableEntry};
use wold_source::layers::tables::{AlongTable, GateTable, PathTable, RoadTable, SpanTable};
use wold_terrain::{Curve, CurvePoint};

use super::tables::{mean, move_pair, move_point, remove_if_there, set_point, x_and_z};
use super::{Motion, Shape, rounded_pair};

/// The keys that a path and a road have in common.
pub(crate) struct Route<'a> {
    pub(crate) points: &'a mut Vec<Vec<f64>>,
    /// The width of each point that has none of its own.
    pub(crate) width: f32,
    pub(crate) widths: &'a mut Vec<f64>,
    pub(crate) along: &'a mut Vec<AlongTable>,
    pub(crate) gates: &'a mut Vec<GateTable>,
    /// A path has none.
    pub(crate) spans: &'a mut [SpanTable],
}

/// A `[[path]]` or a `[[road]]`.
pub(crate) trait RouteTable: Schema + Send + Sync {
    /// Its keys, for editing.
    fn route(&mut self) -> Route<'_>;

    fn points(&self) -> &[Vec<f64>];

    /// The x and z of each gate, and then of both ends of each span.
    fn markers(&self) -> Vec<DVec2>;

    fn is_smooth(&self) -> bool;

    /// Its line on the map, unless it has no points.
    fn curve(&self) -> Option<Curve> {
        let places = self.points().iter().filter_map(|point| x_and_z(point));
        let points: Vec<CurvePoint> = places
            .map(|at| CurvePoint { position: DVec3::new(at.x, 0.0, at.y), width: 0.0 })
            .collect();
        (!points.is_empty()).then(|| Curve::through(&points, self.is_smooth()))
    }
}

impl RouteTable for PathTable {
    fn route(&mut self) -> Route<'_> {
        let Self { points, width, widths, along, gates, .. } = self;
        Route { points, width: *width, widths, along, gates, spans: &mut [] }
    }

    fn points(&self) -> &[Vec<f64>] {
        &self.points
    }

    fn markers(&self) -> Vec<DVec2> {
        self.gates.iter().map(|gate| gate.at.into()).collect()
    }

    fn is_smooth(&self) -> bool {
        self.smooth
    }
}

impl RouteTable for RoadTable {
    fn route(&mut self) -> Route<'_> {
        let Self { points, width, widths, along, gates, spans, .. } = self;
        Route { points, width: *width, widths, along, gates, spans }
    }

    fn points(&self) -> &[Vec<f64>] {
        &self.points
    }

    fn markers(&self) -> Vec<DVec2> {
        let ends = self.spans.iter().flat_map(|span| [span.from, span.to]);
        self.gates.iter().map(|gate| gate.at).chain(ends).map(DVec2::from).collect()
    }

    fn is_smooth(&self) -> bool {
        true
    }
}

impl Route<'_> {
    /// The x and z of each gate, and then of both ends of each span.
    fn markers(&mut self) -> impl Iterator<Item = &mut [f64; 2]> {
        let ends = self.spans.iter_mut().flat_map(|span| [&mut span.from, &mut span.to]);
        self.gates.iter_mut().map(|gate| &mut gate.at).chain(ends)
    }

    /// Whether it ends at its first point.
    pub(crate) fn is_loop(&self) -> bool {
        self.points.len() > 3 && self.points.first() == self.points.last()
    }
}

/// Puts each gate and each end of a span at the nearest place on the line.
fn keep_markers_on_line(table: &mut impl RouteTable) {
    let Some(curve) = table.curve() else { return };
    for marker in table.route().markers() {
        let on_line = curve.at(curve.nearest((*marker).into())).position.xz();
        if on_line.distance((*marker).into()) > Curve::SAME_POINT {
            *marker = rounded_pair(on_line);
        }
    }
}

/// Its handles are its points, and then its markers.
impl<T: RouteTable> Shape for T {
    fn anchor(&self) -> Option<DVec2> {
        mean(&self.points().iter().filter_map(|point| x_and_z(point)).collect::<Vec<_>>())
    }

    fn handles(&self) -> Vec<DVec2> {
        self.points().iter().filter_map(|point| x_and_z(point)).chain(self.markers()).collect()
    }

    fn first_marker(&self) -> Option<usize> {
        Some(self.points().len())
    }

    fn outline(&self) -> Vec<DVec2> {
        self.curve().iter().flat_map(Curve::points).map(|point| point.position.xz()).collect()
    }

    fn midpoints(&self) -> Vec<DVec2> {
        let Some(curve) = self.curve() else { return Vec::new() };
        let knots = curve.knot_distances();
        knots.array_windows().map(|&[from, to]| curve.at(from.midpoint(to)).position.xz()).collect()
    }

    fn move_handle(&mut self, index: usize, to: DVec2) {
        let mut route = self.route();
        let count = route.points.len();
        if let Some(number) = index.checked_sub(count) {
            if let Some(marker) = route.markers().nth(number) {
                *marker = rounded_pair(to);
            }
        } else if route.is_loop() && (index == 0 || index == count - 1) {
            set_point(&mut route.points[0], to, 0.0);
            set_point(&mut route.points[count - 1], to, 0.0);
        } else {
            set_point(&mut route.points[index], to, 0.0);
        }
        keep_markers_on_line(self);
    }

    fn has_points(&self) -> bool {
        true
    }

    fn insert_point(&mut self, index: usize, at: DVec2) {
        // The new point takes the height and the width of the one before it, if that has them.
        let Route { points, widths, .. } = self.route();
        let index = index.min(points.len());
        let mut point = points.get(index.saturating_sub(1)).cloned().unwrap_or_default();
        set_point(&mut point, at, 0.0);
        points.insert(index, point);
        if let Some(&width) = widths.get(index.saturating_sub(1)) {
            widths.insert(index, width);
        }
    }

    fn remove_point(&mut self, index: usize) {
        let route = self.route();
        let count = route.points.len();
        if let Some(gate) = index.checked_sub(count) {
            return remove_if_there(route.gates, gate);
        }
        // A loop that loses its first point closes on its second.
        if route.is_loop() && index == 0 && count > 4 {
            route.points[count - 1] = route.points[1].clone();
        }
        remove_if_there(route.points, index);
        remove_if_there(route.widths, index);
        keep_markers_on_line(self);
    }

    fn transform(&mut self, motion: &Motion) {
        let mut route = self.route();
        for point in route.points.iter_mut() {
            move_point(point, motion);
        }
        for marker in route.markers() {
            move_pair(marker, motion);
        }
        for row in route.along.iter_mut().filter(|_| motion.mirrors) {
            match row.side.0 {
                Side::Left => row.side.0 = Side::Right,
                Side::Right => row.side.0 = Side::Left,
                Side::Middle => row.offset = 0.0 - row.offset,
                Side::Both => {}
            }
        }
    }

    fn write_to(&self, entry: &mut TableEntry) {
        entry.write(self, Defaults::LeaveOut);
    }
}
