//! Places things end to end, as the pieces of a wall, a fence or a bridge are.

use std::f64::consts::FRAC_PI_2;
use std::ops::Range;

use glam::{DVec3, Vec3, Vec3Swizzles};
use wold_core::{ObjectId, Placement};
use wold_terrain::{Curve, CurvePoint};

use crate::item::{Key, rotation_about};
use crate::row::{Line, check_room};
use crate::{Arrangement, Item, PlacementError, Side, Site, Style};

/// A line has a corner where it turns by more than the angle with this cosine: 15°.
const CORNER_COSINE: f64 = 0.966;
/// A gate takes in what is left beside it, if that is less than this share of a piece.
const MIN_PIECE_SHARE: f64 = 0.3;
/// A model that is shorter than this many metres has no length.
const MIN_LENGTH: f32 = 1e-3;
/// An upright piece stands on the lowest of this many places along it.
const GROUND_SAMPLES: u32 = 5;

/// The parts of a stretch that its items' keys tell apart.
#[derive(Clone, Copy)]
enum Part {
    Piece = 1,
    Joint = 2,
    Gate = 3,
}

/// A prototype, as a thing with two ends.
#[derive(Clone, Copy)]
struct Piece {
    style: Style,
    /// Whether it is longer along its own x than along its z.
    runs_along_x: bool,
    /// The x and z of its middle, at its own size.
    middle: Vec3,
    /// The metres between its ends, at its own size.
    length: f32,
}

impl Piece {
    /// Measures a prototype. `length` is the metres of it that count, if not all do.
    fn new(style: Style, length: Option<f32>, site: &dyn Site) -> Result<Self, PlacementError> {
        let no_length = PlacementError::NoLength(style.prototype);
        let [low, high] = site.bounds(style.prototype).ok_or(no_length)?;
        let size = high - low;
        // A quarter turn is for a piece that is wider than it is long.
        let is_turned = (style.yaw / 90.0).round() as i32 % 2 != 0;
        let runs_along_x = (size.x >= size.z) != is_turned;
        let length = length.unwrap_or(if runs_along_x { size.x } else { size.z });
        if length < MIN_LENGTH {
            return Err(no_length);
        }
        Ok(Self { style, runs_along_x, middle: low.midpoint(high).with_y(0.0), length })
    }

    /// The metres between its ends, at its style's size.
    fn scaled_length(&self) -> f64 {
        f64::from(self.length * self.style.scale)
    }

    /// Whether its yaw swaps its two ends.
    fn is_turned_about(&self) -> bool {
        (self.style.yaw.rem_euclid(360.0) / 180.0 + 0.25) as i32 % 2 != 0
    }

    /// A copy that is stretched and turned so that the middles of its two ends lie at `from` and `to`.
    fn between(&self, key: Key, [from, to]: [DVec3; 2], is_reversed: bool) -> Item {
        let along = if is_reversed == self.is_turned_about() { to - from } else { from - to };
        let yaw = rotation_about(DVec3::Y, libm::atan2(along.x, along.z));
        let pitch = rotation_about(DVec3::X, -libm::atan2(along.y, along.xz().length()));
        let mut rotation = yaw * pitch;
        let mut scale = Vec3::splat(self.style.scale);
        let stretch = along.length() as f32 / self.length;
        if self.runs_along_x {
            rotation *= rotation_about(DVec3::Y, -FRAC_PI_2);
            scale.x = stretch;
        } else {
            scale.z = stretch;
        }
        let position = from.midpoint(to) - rotation * (self.middle * scale).as_dvec3()
            + DVec3::Y * f64::from(self.style.lift);
        let placement = Placement { position, rotation: rotation.as_quat(), scale };
        Item { id: key.id(), prototype: self.style.prototype, placement, lift: None }
    }
}

/// Lays out one line.
struct Wall<'a> {
    line: &'a Line<'a>,
    piece: Piece,
    post: Option<usize>,
    corner: Option<usize>,
    tilts: bool,
    /// Whether the pieces' fronts face to the left of the line, and not to the right.
    faces_left: bool,
}

/// Adds a line's pieces, posts, corners and gates to `items`. Its row must go end to end.
pub(crate) fn place(line: &Line, items: &mut Vec<Item>) -> Result<(), PlacementError> {
    let Arrangement::EndToEnd { post, corner, tilts, length } = line.row.arrangement else {
        return Ok(());
    };
    let piece = Piece::new(line.row.style, length, line.site)?;
    // A wall around a yard faces outwards, whichever way it was drawn.
    let faces_left =
        line.is_left || (line.row.side == Side::Middle && is_clockwise_loop(&line.curve));
    let wall = Wall { line, piece, post, corner, tilts, faces_left };
    let gate_yaw = if piece.is_turned_about() { 180.0 } else { 0.0 };
    let last_index = line.knots.len() - 1;
    for (index, &[(from, key), (to, _)]) in line.knots.array_windows().enumerate() {
        let is_last = index + 1 == last_index;
        let gates =
            line.gates.iter().filter(|(metres, _)| *metres >= from && (*metres < to || is_last));
        let mut start = from;
        let mut start_key = key;
        for (number, &(metres, gate)) in (0..).zip(gates) {
            let style = |prototype| Style { prototype, yaw: gate_yaw, ..piece.style };
            let filling =
                gate.prototype.map(|prototype| Piece::new(style(prototype), None, line.site));
            let filling = filling.transpose()?;
            let length = gate.length.map_or(filling.unwrap_or(piece).scaled_length(), f64::from);
            let opening = wall.opening(start..to, metres, length);
            if opening.is_empty() {
                continue;
            }
            wall.add_pieces(start..opening.start, start_key, items)?;
            let gate_key = key.with(Part::Gate as i64).with(number);
            items.extend(wall.joint(opening.start, gate_key.with(0)));
            items.extend(
                filling.map(|filling| wall.fit(&filling, opening.clone(), gate_key.with(1))),
            );
            start = opening.end;
            start_key = gate_key.with(2);
        }
        wall.add_pieces(start..to, start_key, items)?;
    }
    if !line.curve.is_loop() {
        let (end, key) = line.knots[last_index];
        items.extend(wall.joint(end, key.with(Part::Joint as i64).with(0)));
    }
    Ok(())
}

/// Whether a curve is a loop that runs clockwise as seen from above, and so has its inside to its right.
fn is_clockwise_loop(curve: &Curve) -> bool {
    let start = curve.points()[0].position.xz();
    let swept_area = |[from, to]: &[CurvePoint; 2]| {
        (from.position.xz() - start).perp_dot(to.position.xz() - start)
    };
    curve.is_loop() && curve.points().array_windows().map(swept_area).sum::<f64>() > 0.0
}

impl Wall<'_> {
    /// Where a gate of some `length` goes, as near to `middle` as the `room` allows. All are metres along the line.
    fn opening(&self, room: Range<f64>, middle: f64, length: f64) -> Range<f64> {
        let sliver = MIN_PIECE_SHARE * self.piece.scaled_length();
        let start = (middle - length / 2.0).min(room.end - length);
        let start = if start - room.start < sliver { room.start } else { start };
        let end = if room.end - (start + length) < sliver { room.end } else { start + length };
        start..end
    }

    /// Fills a stretch of the line with the whole number of pieces that fits best, with a joint before each.
    fn add_pieces(
        &self,
        stretch: Range<f64>,
        key: Key,
        items: &mut Vec<Item>,
    ) -> Result<(), PlacementError> {
        if stretch.is_empty() {
            return Ok(());
        }
        let length = self.line.chord(stretch.start, stretch.end);
        let count = (length / self.piece.scaled_length()).round().max(1.0);
        check_room(items, 2.0 * count)?;
        let joint =
            |index: i64| stretch.start + (stretch.end - stretch.start) * index as f64 / count;
        for index in 0..count as i64 {
            items.extend(self.joint(joint(index), key.with(Part::Joint as i64).with(index)));
            let piece_key = key.with(Part::Piece as i64).with(index);
            items.push(self.fit(&self.piece, joint(index)..joint(index + 1), piece_key));
        }
        Ok(())
    }

    /// A copy of a piece that covers a stretch of the line.
    fn fit(&self, piece: &Piece, stretch: Range<f64>, key: Key) -> Item {
        let mut ends = [stretch.start, stretch.end].map(|metres| self.line.foot(metres));
        if !self.tilts {
            // It stands on the lowest ground beneath it, so that no daylight shows under it.
            let height_at = |sample: u32| {
                let share = f64::from(sample) / f64::from(GROUND_SAMPLES - 1);
                self.line.foot(stretch.start + (stretch.end - stretch.start) * share).y
            };
            let lowest = (0..GROUND_SAMPLES).map(height_at).fold(f64::MAX, f64::min);
            ends = ends.map(|end| end.with_y(lowest));
        }
        piece.between(key, ends, self.faces_left)
    }

    /// The corner or the post that stands some metres along the line, if the row has any.
    fn joint(&self, metres: f64, key: Key) -> Option<Item> {
        let line = self.line;
        let [before, after] = line.directions_around(metres);
        let is_end = !line.curve.is_loop() && (metres == 0.0 || metres == line.curve.length());
        let is_corner = is_end || before.dot(after) < CORNER_COSINE;
        let prototype = self.corner.filter(|_| is_corner).or(self.post)?;
        let style = Style {
            scale: self.piece.style.scale,
            lift: self.piece.style.lift,
            ..Style::plain(prototype)
        };
        Some(style.standing(key, line.foot(metres), after, false))
    }
}

/// The pieces of a bridge, which follow a `span` of a road's curve at its heights. `number` tells the road's spans apart.
pub fn bridge(
    owner: ObjectId,
    number: usize,
    curve: &Curve,
    span: Range<f64>,
    style: Style,
    site: &dyn Site,
) -> Result<Vec<Item>, PlacementError> {
    let piece = Piece::new(style, None, site)?;
    let count = ((span.end - span.start) / piece.scaled_length()).round().max(1.0);
    check_room(&[], count)?;
    // Rows count up from 0, so spans count down.
    let key = Key::of(owner).with(-1 - number as i64);
    let joint =
        |index: i64| curve.at(span.start + (span.end - span.start) * index as f64 / count).position;
    let fit = |index: i64| piece.between(key.with(index), [joint(index), joint(index + 1)], false);
    Ok((0..count as i64).map(fit).collect())
}
