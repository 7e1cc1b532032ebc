//! Finds what overlaps an area, without visiting the rest.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use glam::DVec2;
use wold_core::Rect;

use crate::Area;

/// What an [`Index`] calls one of its items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u32);

#[derive(Clone, Copy, Debug)]
struct Entry {
    area: Area,
    size: f32,
    slot: Slot,
}

type Cells = HashMap<[i32; 2], Vec<Entry>, FixedState>;

/// Items in grids by their size, so that a search for large ones never meets the small.
#[derive(Clone, Debug)]
pub struct Index<T> {
    items: Vec<Option<(Entry, T)>>,
    free: Vec<Slot>,
    /// Class `n` has items up to 4ⁿ metres, in cells of twice that.
    classes: Vec<Cells>,
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new(), classes: Vec::new() }
    }
}

fn class_of(size: f32) -> usize {
    (size.ceil() as u32).clamp(1, 1 << 28).next_power_of_two().ilog2().div_ceil(2) as usize
}

#[inline]
fn cell_of(class: usize, at: DVec2) -> [i32; 2] {
    // Unlike `floor`, which is a call on older processors, this stays inline.
    let cell =
        |metres: f64| (metres as i32).saturating_sub((metres < 0.0).into()) >> (2 * class + 1);
    [cell(at.x), cell(at.y)]
}

#[inline]
fn cells_of(class: usize, area: &Area) -> Rect {
    Rect { first: cell_of(class, area.low), last: cell_of(class, area.high) }
}

impl<T> Index<T> {
    /// Whether it holds nothing.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items it holds.
    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    /// Adds an item, whose `size` is at least the longer side of its `area`.
    pub fn insert(&mut self, area: Area, size: f32, item: T) -> Slot {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            Slot(self.items.len() as u32 - 1)
        });
        let (entry, class) = (Entry { area, size, slot }, class_of(size));
        self.items[slot.0 as usize] = Some((entry, item));
        self.classes.resize_with(self.classes.len().max(class + 1), Cells::default);
        cells_of(class, &area)
            .points()
            .for_each(|cell| self.classes[class].entry(cell).or_default().push(entry));
        slot
    }

    /// The item in a slot.
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.items.get(slot.0 as usize)?.as_ref().map(|(_, item)| item)
    }

    /// All that it holds.
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().flatten().map(|(_, item)| item)
    }

    /// Takes an item out.
    pub fn remove(&mut self, slot: Slot) -> Option<T> {
        let (entry, item) = self.items.get_mut(slot.0 as usize)?.take()?;
        let class = class_of(entry.size);
        for cell in cells_of(class, &entry.area).points() {
            let cells = &mut self.classes[class];
            if cells.get_mut(&cell).is_some_and(|list| {
                list.retain(|other| other.slot != slot);
                list.is_empty()
            }) {
                cells.remove(&cell);
            }
        }
        self.free.push(slot);
        Some(item)
    }

    /// Calls `each` once for each item that overlaps `area`, and whose size is at least `smallest`.
    #[inline]
    pub fn visit<'a>(&'a self, area: Area, smallest: f32, mut each: impl FnMut(&'a T)) {
        let classes = self.classes.iter().enumerate().filter(|(class, cells)| {
            !cells.is_empty() && (1_u64 << (2 * class)) as f32 >= smallest
        });
        for (class, cells) in classes {
            let range = cells_of(class, &area);
            let mut scan = |cell: [i32; 2], list: &[Entry]| {
                for entry in
                    list.iter().filter(|entry| entry.area.overlaps(&area) && entry.size >= smallest)
                {
                    // Of the cells that an item and the area share, the north-west one speaks.
                    if range.first == range.last
                        || cell_of(class, entry.area.low.max(area.low)) == cell
                    {
                        self.get(entry.slot).into_iter().for_each(&mut each);
                    }
                }
            };
            if range.first == range.last {
                cells.get(&range.first).into_iter().for_each(|list| scan(range.first, list));
            } else if range.area() > cells.len() {
                cells
                    .iter()
                    .filter(|(cell, _)| range.contains(**cell))
                    .for_each(|(cell, list)| scan(*cell, list));
            } else {
                range.points().for_each(|cell| {
                    cells.get(&cell).into_iter().for_each(|list| scan(cell, list))
                });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use wold_core::noise;

    use super::*;

    #[test]
    fn a_search_finds_just_what_looking_at_everything_does() {
        let area = |seed: u32, number: i32| {
            let lot = |which: i32| f64::from(noise::unit(seed, number, which));
            // Whole metres put many edges exactly on the cells' borders.
            let low = (DVec2::new(lot(0), lot(1)) * 600.0 - 300.0).round();
            Area::new(low, low + (DVec2::new(lot(2), lot(3)) * 300.0 * lot(4).powi(4)).round())
        };
        let size = |area: Area| area.size().max_element() as f32;
        let mut index = Index::default();
        let slots: Vec<Slot> = (0..2000)
            .map(|number| index.insert(area(1, number), size(area(1, number)), number))
            .collect();
        slots.iter().step_by(3).for_each(|&slot| assert!(index.remove(slot).is_some()));
        let mut total = 0;
        for number in 0..300 {
            let (asked, smallest, mut found) =
                (area(2, number), (number % 7).pow(2) as f32, Vec::new());
            index.visit(asked, smallest, |&item| found.push(item));
            found.sort_unstable();
            let all = (0..2000).filter(|&item| {
                item % 3 != 0 && area(1, item).overlaps(&asked) && size(area(1, item)) >= smallest
            });
            assert_eq!(found, all.collect::<Vec<_>>());
            total += found.len();
        }
        assert!(total > 3000);
    }
}
