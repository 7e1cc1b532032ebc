//! Where the tables of layer files lie on the ground, and how moving or reshaping them changes their keys.

mod custom;
mod motion;
mod routes;
mod tables;
#[cfg(test)]
mod tests;
mod water;

use std::f64::consts::TAU;
use std::sync::Arc;

use bevy::math::{DVec2, DVec3};
use wold_schema::Schema;
use wold_source::editing::{TableEntry, TableKind, TableRef};

pub(crate) use self::custom::{closed_outline, read_custom};
pub(crate) use self::motion::Motion;
pub(crate) use self::routes::RouteTable;
pub(crate) use self::tables::{narrowed, object_rotation, set_rotation};

/// The straight pieces that a circle is drawn with.
const CIRCLE_SEGMENTS: u32 = 48;

/// A typed table that lies somewhere in the world. Places are world x and z, in metres.
pub(crate) trait Shape: Send + Sync {
    /// The place that stands for the whole: its `at`, or else the middle of its points.
    fn anchor(&self) -> Option<DVec2>;

    /// The anchor at its own height, or else on the `ground`.
    fn position(&self, ground: &dyn Fn(DVec2) -> DVec3) -> Option<DVec3> {
        self.anchor().map(ground)
    }

    /// The places that can be dragged to reshape it.
    fn handles(&self) -> Vec<DVec2> {
        Vec::new()
    }

    /// The index of the first handle that marks a place on its line, such as a gate, and does not shape it.
    fn first_marker(&self) -> Option<usize> {
        None
    }

    /// The line that shows it. A closed one ends at its first point. A mere place has none.
    fn outline(&self) -> Vec<DVec2> {
        closed(self.handles())
    }

    /// Moves the handle at `index` to a place.
    fn move_handle(&mut self, _index: usize, _to: DVec2) {}

    /// Whether its handles are a list of points, to which more can be added.
    fn has_points(&self) -> bool {
        false
    }

    /// The places between its points at which another can be added. The first is before point 1.
    fn midpoints(&self) -> Vec<DVec2> {
        let outline = if self.has_points() { self.outline() } else { Vec::new() };
        outline.array_windows().map(|&[from, to]| from.midpoint(to)).collect()
    }

    /// Adds a point before the one at `index`, or else at the end.
    fn insert_point(&mut self, _index: usize, _at: DVec2) {}

    /// Removes the point at `index`.
    fn remove_point(&mut self, _index: usize) {}

    /// Moves, turns and scales it, as far as its keys allow.
    fn transform(&mut self, motion: &Motion);

    /// Writes the keys that have changed into the `entry` that it was read from.
    fn write_to(&self, entry: &mut TableEntry);
}

/// Reads a table as the [`Shape`] of one kind, unless it is not a valid one.
pub(crate) type ReadShape = fn(&TableEntry) -> Option<Box<dyn Shape>>;

/// The [`ReadShape`] of a built-in kind of table.
pub(crate) fn read_table<T: Schema + Shape>(entry: &TableEntry) -> Option<Box<dyn Shape>> {
    Some(Box::new(entry.read::<T>()?))
}

/// A table of a layer file that lies somewhere, both as it is written and as a shape.
#[derive(Clone)]
pub(crate) struct Placed {
    pub(crate) entry: TableEntry,
    pub(crate) shape: Arc<dyn Shape>,
    /// The shape's [anchor](Shape::anchor).
    pub(crate) anchor: DVec2,
    read: ReadShape,
}

impl Placed {
    /// Reads an `entry`. It gives `None` for one that lies nowhere, such as a zone with no outline.
    pub(crate) fn new(entry: TableEntry, read: ReadShape) -> Option<Self> {
        let shape = read(&entry)?;
        let anchor = shape.anchor().filter(|anchor| anchor.is_finite())?;
        Some(Self { entry, shape: shape.into(), anchor, read })
    }

    pub(crate) fn item(&self) -> &TableRef {
        &self.entry.item
    }

    pub(crate) fn kind(&self) -> TableKind {
        self.entry.item.kind
    }

    /// The shape's handles, and then its anchor.
    pub(crate) fn key_points(&self) -> impl Iterator<Item = DVec2> {
        self.shape.handles().into_iter().chain([self.anchor])
    }

    /// A copy with an `edit` made to it. Nothing is written to the world.
    pub(crate) fn edited(&self, edit: impl FnOnce(&mut dyn Shape)) -> Self {
        let mut copy = self.clone();
        if let Some(mut shape) = (self.read)(&self.entry) {
            edit(&mut *shape);
            shape.write_to(&mut copy.entry);
            copy.anchor = shape.anchor().unwrap_or(self.anchor);
            copy.shape = shape.into();
        }
        copy
    }

    /// The table as it would be after a `motion`.
    pub(crate) fn moved(&self, motion: &Motion) -> TableEntry {
        self.edited(|shape| shape.transform(motion)).entry
    }
}

/// Rounds a number for a file: to a thousandth, or to five decimals below 0.1.
pub(crate) fn rounded(number: f64) -> f64 {
    let scale = if number.abs() < 0.1 { 1e5 } else { 1e3 };
    // Adding zero turns −0 into 0.
    (number * scale).round() / scale + 0.0
}

/// The x and z of a place, [rounded] for a file.
pub(crate) fn rounded_pair(place: DVec2) -> [f64; 2] {
    place.to_array().map(rounded)
}

/// A closed line around a `centre`.
pub(crate) fn circle(centre: DVec2, radius: f64) -> Vec<DVec2> {
    let angle = |step: u32| f64::from(step) * TAU / f64::from(CIRCLE_SEGMENTS);
    (0..=CIRCLE_SEGMENTS).map(|step| centre + DVec2::from_angle(angle(step)) * radius).collect()
}

/// A `line` with its first point at its end too.
fn closed(mut line: Vec<DVec2>) -> Vec<DVec2> {
    if let Some(&first) = line.first() {
        line.push(first);
    }
    line
}
