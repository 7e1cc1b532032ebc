//! The column and row in the name of a tile, as terrain tools write them.

use std::path::{Component, Path, PathBuf};

/// The labels of a column and of a row, in the order in which they are tried.
const LABELS: [[&str; 2]; 4] = [["x", "y"], ["col", "row"], ["column", "row"], ["c", "r"]];
/// What stands between the words of a name.
const SEPARATORS: [char; 4] = ['_', '-', ' ', '.'];

/// What a tile's path says of its place.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TileName {
    /// Its column and row or, if they have no labels, its two numbers in their order.
    pub(crate) numbers: [i32; 2],
    /// Whether letters say which number is the column.
    pub(crate) is_labelled: bool,
    /// The path without those numbers, which all tiles of one set share.
    pub(crate) set: PathBuf,
}

/// A number in a name, with the letters just before it.
struct NumberedWord<'a> {
    label: &'a str,
    number: i32,
    /// Where its digits, and any minus sign, lie in the name.
    digits: std::ops::Range<usize>,
}

impl TileName {
    /// Reads names such as `land_x0_y1`, `land-x0-y1`, `land_x0y1`, `land_R2C1` and `Terrain_0_1`.
    /// The file's own name comes first, and then its folder's, as in `Tile_y1_x0/Height.r16`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let stem = path.file_stem()?.to_string_lossy().to_lowercase();
        let folder = match path.parent()?.components().next_back() {
            Some(Component::Normal(name)) => name.to_string_lossy().to_lowercase(),
            _ => String::new(),
        };
        for is_labelled in [true, false] {
            let read = if is_labelled { labelled_numbers } else { bare_numbers };
            if let Some((numbers, rest)) = read(&stem) {
                return Some(Self { numbers, is_labelled, set: path.with_file_name(rest) });
            }
            if let Some((numbers, rest)) = read(&folder) {
                let set = path.parent()?.with_file_name(rest).join(&stem);
                return Some(Self { numbers, is_labelled, set });
            }
        }
        None
    }
}

/// The last column and row that are labelled in a name, and the name without them.
fn labelled_numbers(name: &str) -> Option<([i32; 2], String)> {
    let words = numbered_words(name);
    let last = |label: &str| words.iter().rfind(|word| word.label == label);
    let (column, row) = LABELS.iter().find_map(|[column, row]| last(column).zip(last(row)))?;
    let is_kept = |at: &usize| !column.digits.contains(at) && !row.digits.contains(at);
    let rest = name.char_indices().filter(|(at, _)| is_kept(at)).map(|(_, letter)| letter);
    Some(([column.number, row.number], rest.collect()))
}

/// Each number in a name that follows letters. A separator may stand between them, as in `x_0`.
fn numbered_words(name: &str) -> Vec<NumberedWord<'_>> {
    let mut words = Vec::new();
    let mut end = 0;
    while let Some(start) = name[end..].find(|c: char| c.is_ascii_digit()).map(|at| end + at) {
        end = name[start..].find(|c: char| !c.is_ascii_digit()).map_or(name.len(), |at| start + at);
        let start = start - usize::from(name[..start].ends_with('-'));
        let before = name[..start].strip_suffix('_').unwrap_or(&name[..start]);
        let label = &before[before.trim_end_matches(char::is_alphabetic).len()..];
        if let Ok(number) = name[start..end].parse::<i16>() {
            words.push(NumberedWord { label, number: number.into(), digits: start..end });
        }
    }
    words
}

/// The last two numbers in a name that are words of their own and side by side, and the name
/// without them.
fn bare_numbers(name: &str) -> Option<([i32; 2], String)> {
    let mut words: Vec<&str> = name.split(SEPARATORS).collect();
    let number = |word: &str| word.parse::<u8>().ok().map(i32::from);
    for second in (1..words.len()).rev() {
        let first = second - 1;
        if let Some(first_number) = number(words[first])
            && let Some(second_number) = number(words[second])
        {
            words.drain(first..=second);
            return Some(([first_number, second_number], words.join("_") + " tiles"));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_names_give_their_column_and_row() {
        for (path, expected) in [
            ("land_x2_y1.r16", Some(([2, 1], true))),
            ("land-x2-y1.r16", Some(([2, 1], true))),
            ("land_X02Y01.png", Some(([2, 1], true))),
            ("land_x-2_y-1.png", Some(([-2, -1], true))),
            ("land_x_2_y_1.png", Some(([2, 1], true))),
            ("land_R1C2.png", Some(([2, 1], true))),
            ("Tile_y1_x2/Height.r16", Some(([2, 1], true))),
            ("2024_06/Terrain_2_1.raw", Some(([2, 1], false))),
            ("Terrain_2_1_height.raw", Some(([2, 1], false))),
            ("max2_grey1.png", None),
            ("land_4.png", None),
        ] {
            let name = TileName::of(Path::new(path));
            assert_eq!(name.map(|name| (name.numbers, name.is_labelled)), expected, "{path}");
        }
    }

    #[test]
    fn tiles_of_one_image_are_one_set() {
        let set = |path: &str| TileName::of(Path::new(path)).unwrap().set;
        assert_eq!(set("Tile_y0_x0/Rock.png"), set("Tile_y10_x1/Rock.png"));
        assert_ne!(set("Tile_y0_x0/Rock.png"), set("Tile_y0_x0/Snow.png"));
        assert_eq!(set("rock_x0y0.png"), set("rock_x-1y12.png"));
        assert_ne!(set("rock_0_0.png"), set("snow_0_0.png"));
    }
}
