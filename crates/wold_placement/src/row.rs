//! The rows of things that run along a curve.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{DVec2, DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;
use wold_terrain::Curve;

use crate::item::Key;
use crate::{Item, MAX_ITEMS, PlacementError, Site, Style, pieces, spaced};

/// Places are rounded to this many metres. Distances along a line add up from its start, so an
/// edit there would else change the last bits of every later place, and each would be baked again.
const PLACE_STEP: f64 = 1.0 / 65_536.0;

/// Where across a curve a row runs, for someone who walks from its first point to its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// On its middle line.
    Middle,
    /// At its left edge.
    Left,
    /// At its right edge.
    Right,
    /// At both edges.
    Both,
}

/// How a row's things follow one another.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Arrangement {
    /// About so many metres apart, as lamps are.
    Spaced(f64),
    /// Each from where the one before ends, as the pieces of a wall are.
    EndToEnd {
        /// The prototype that stands at each joint.
        post: Option<usize>,
        /// The prototype that stands at each corner and end, in place of a post.
        corner: Option<usize>,
        /// Whether pieces lean to follow the slope. Otherwise they stay upright, and go up it in steps.
        tilts: bool,
        /// The metres of a piece that count, at its own size. By default that is all of it.
        length: Option<f32>,
    },
}

/// One row of things along a curve.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What it places.
    pub style: Style,
    /// How they follow one another.
    pub arrangement: Arrangement,
    /// Where across the curve it runs.
    pub side: Side,
    /// Metres beyond the curve's edge, or for a row in the middle, metres to the right.
    pub offset: f32,
}

/// An opening in the nearest row that goes end to end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gate {
    /// The x and z that it is nearest to.
    pub position: DVec2,
    /// The prototype that fills it. With none it stays open.
    pub prototype: Option<usize>,
    /// The metres along it. By default that is the length of its prototype, or else of one piece.
    pub length: Option<f32>,
}

/// The line that one row follows, on one side of a curve.
pub(crate) struct Line<'a> {
    pub(crate) curve: Curve,
    pub(crate) row: &'a Row,
    pub(crate) site: &'a dyn Site,
    /// Whether its things stand on the ground. Otherwise they are at the curve's own heights.
    pub(crate) rests: bool,
    /// The stretches of a road that do not lie on the ground, in metres along this line.
    spans: Vec<Range<f64>>,
    /// Whether it lies to the left, where things are turned about so that they face the curve alike.
    pub(crate) is_left: bool,
    /// The metres along it and the key of each point that the curve was made through.
    pub(crate) knots: Vec<(f64, Key)>,
    /// The metres along it to each gate.
    pub(crate) gates: Vec<(f64, Gate)>,
}

impl Line<'_> {
    /// Whether what stands some metres along it rests on the ground.
    pub(crate) fn rests_at(&self, metres: f64) -> bool {
        self.rests && !self.spans.iter().any(|span| span.contains(&metres))
    }

    /// The place some metres along it, at the height at which things stand there.
    pub(crate) fn foot(&self, metres: f64) -> DVec3 {
        let position = (self.curve.at(metres).position / PLACE_STEP).round() * PLACE_STEP;
        if self.rests_at(metres) {
            position.with_y(self.site.height(position.xz()))
        } else {
            position
        }
    }

    /// The unit direction in which it runs. At a corner, that is halfway between those in and out.
    pub(crate) fn direction(&self, metres: f64) -> DVec2 {
        let [before, after] = self.directions_around(metres);
        (before + after).normalize_or(after)
    }

    /// The unit directions just before and just after a place.
    pub(crate) fn directions_around(&self, metres: f64) -> [DVec2; 2] {
        [-1e-3, 1e-3].map(|step| self.curve.at(metres + step).direction)
    }

    /// The metres as the crow flies between two places along it.
    ///
    /// Counts go by this, since moving a point of a smooth curve bends it beyond that point's neighbours.
    pub(crate) fn chord(&self, from: f64, to: f64) -> f64 {
        let [from, to] = [from, to].map(|metres| self.curve.at(metres).position.xz());
        from.distance(to)
    }
}

/// Places `rows` along a `curve`, for the path or road `owner`.
///
/// If it `rests`, things stand on the ground, but for those on its `spans`, which are in metres along it.
pub fn along(
    owner: ObjectId,
    curve: &Curve,
    rests: bool,
    spans: &[Range<f64>],
    rows: &[Row],
    gates: &[Gate],
    site: &dyn Site,
) -> Result<Vec<Item>, PlacementError> {
    let mut lines = Vec::new();
    for (index, row) in (0..).zip(rows) {
        let signs: &[i64] = match row.side {
            Side::Middle => &[0],
            Side::Left => &[-1],
            Side::Right => &[1],
            Side::Both => &[-1, 1],
        };
        for &sign in signs {
            let own = curve.beside(|width| match sign {
                0 => f64::from(row.offset),
                _ => sign as f64 * f64::from(width / 2.0 + row.offset),
            });
            let to_own = |metres: f64| own.nearest(curve.at(metres).position.xz());
            let spans = spans.iter().map(|span| to_own(span.start)..to_own(span.end)).collect();
            let keys = knot_keys(Key::of(owner).with(index).with(sign), curve);
            let knots = own.knot_distances().into_iter().zip(keys).collect();
            let is_left = sign < 0;
            lines.push(Line {
                curve: own,
                row,
                site,
                rests,
                spans,
                is_left,
                knots,
                gates: Vec::new(),
            });
        }
    }
    for gate in gates {
        add_to_nearest(&mut lines, *gate);
    }

    let mut items = Vec::new();
    for line in &lines {
        match line.row.arrangement {
            Arrangement::Spaced(spacing) => spaced::place(line, spacing, &mut items)?,
            Arrangement::EndToEnd { .. } => pieces::place(line, &mut items)?,
        }
    }
    Ok(items)
}

/// Fails if there is no room for `count` more among some `items`.
pub(crate) fn check_room(items: &[Item], count: f64) -> Result<(), PlacementError> {
    if items.len() as f64 + count <= MAX_ITEMS as f64 {
        Ok(())
    } else {
        Err(PlacementError::TooMany)
    }
}

/// A key for each point that a curve was made through.
///
/// It follows from the point's place and not from its number, so adding a point changes no other's.
fn knot_keys(line: Key, curve: &Curve) -> Vec<Key> {
    let mut visits: BTreeMap<Key, i64> = BTreeMap::new();
    let key_of = |metres: f64| {
        let key = line.at(curve.at(metres).position.xz());
        let visit = visits.entry(key).and_modify(|visits| *visits += 1).or_default();
        key.with(*visit)
    };
    curve.knot_distances().into_iter().map(key_of).collect()
}

/// Gives a gate to the nearest of the lines that go end to end.
fn add_to_nearest(lines: &mut [Line], gate: Gate) {
    let walls =
        lines.iter_mut().filter(|line| !matches!(line.row.arrangement, Arrangement::Spaced(_)));
    let candidates = walls.map(|line| {
        let metres = line.curve.nearest(gate.position);
        (line.curve.at(metres).position.xz().distance(gate.position), metres, line)
    });
    if let Some((_, metres, line)) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)) {
        line.gates.push((metres, gate));
        line.gates.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}
