//! Places things along a line at a spacing, as lamps and hedges are.

use crate::item::Key;
use crate::row::{Line, check_room};
use crate::{Item, PlacementError};

/// Adds a line's things to `items`.
///
/// Each stretch between two of the curve's points is divided evenly, so an edit shifts nothing
/// beyond it. Points that lie nearer than `spacing` to both their neighbours start no stretch.
pub(crate) fn place(
    line: &Line,
    spacing: f64,
    items: &mut Vec<Item>,
) -> Result<(), PlacementError> {
    let stretches = stretch_ends(line, spacing);
    for &[(from, key), (to, _)] in stretches.array_windows() {
        let first = line.knots.partition_point(|&(metres, _)| metres < from);
        let segments = line.knots[first..].array_windows().take_while(|&&[_, (end, _)]| end <= to);
        let length: f64 = segments.map(|&[(start, _), (end, _)]| line.chord(start, end)).sum();
        let count = (length / spacing).round().max(1.0);
        check_room(items, count)?;
        for index in 0..count as i64 {
            items.push(item_at(line, key.with(index), from + (to - from) * index as f64 / count));
        }
    }
    if let Some(&(end, key)) = stretches.last().filter(|_| !line.curve.is_loop()) {
        items.push(item_at(line, key.with(0), end));
    }
    Ok(())
}

/// The line's two ends, and each of its points that has a long segment beside it and room before it.
fn stretch_ends(line: &Line, spacing: f64) -> Vec<(f64, Key)> {
    let mut ends = vec![line.knots[0]];
    for &[(before, _), knot @ (metres, _), (after, _)] in line.knots.array_windows() {
        let is_beside_long = line.chord(before, metres).max(line.chord(metres, after)) >= spacing;
        let (last, _) = ends[ends.len() - 1];
        let has_room = (metres - last).min(line.curve.length() - metres) >= spacing / 2.0;
        if is_beside_long && has_room {
            ends.push(knot);
        }
    }
    ends.extend(line.knots.last());
    ends
}

fn item_at(line: &Line, key: Key, metres: f64) -> Item {
    let direction = if line.is_left { -line.direction(metres) } else { line.direction(metres) };
    line.row.style.standing(key, line.foot(metres), direction, line.rests_at(metres))
}
