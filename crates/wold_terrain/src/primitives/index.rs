//! A spatial index: finds the items that overlap an area, without visiting the rest.

use std::collections::HashMap;

use foldhash::fast::FixedState;
use glam::DVec2;
use wold_core::Rect;

use crate::Area;

/// Names an item of a spatial index, from its insertion until its removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemHandle(u32);

/// What a grid cell holds for each item that overlaps it.
#[derive(Clone, Copy, Debug)]
struct ItemBounds {
    area: Area,
    size: f32,
    handle: ItemHandle,
}

/// The occupied cells of one size class.
type HashGrid = HashMap<[i32; 2], Vec<ItemBounds>, FixedState>;

/// A hierarchical hash grid. Items lie in grids by their size, so that a search for large ones
/// never meets the small.
#[derive(Clone, Debug)]
pub struct SpatialIndex<T> {
    items: Vec<Option<(ItemBounds, T)>>,
    /// The places in `items` that are empty.
    free: Vec<ItemHandle>,
    /// The grid of size class `n` has items of up to 4ⁿ metres, in cells of twice that.
    grids: Vec<HashGrid>,
}

impl<T> Default for SpatialIndex<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new(), grids: Vec::new() }
    }
}

/// The size class of an item: the least `n` for which 4ⁿ metres is at least `size`.
fn class_of(size: f32) -> usize {
    (size.ceil() as u32).clamp(1, 1 << 28).next_power_of_two().ilog2().div_ceil(2) as usize
}

/// The cell of a size class's grid that holds a point.
#[inline]
fn cell_of(class: usize, at: DVec2) -> [i32; 2] {
    // Unlike `floor`, which is a call on older CPUs, this stays inline.
    let cell =
        |metres: f64| (metres as i32).saturating_sub((metres < 0.0).into()) >> (2 * class + 1);
    [cell(at.x), cell(at.y)]
}

/// The cells of a size class's grid that `area` overlaps.
#[inline]
fn cells_of(class: usize, area: &Area) -> Rect {
    Rect { first: cell_of(class, area.low), last: cell_of(class, area.high) }
}

impl<T> SpatialIndex<T> {
    /// Whether the index holds no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many items the index holds.
    pub fn len(&self) -> usize {
        self.items.len() - self.free.len()
    }

    /// Adds an item, whose `size` is at least the longer side of its `area`.
    pub fn insert(&mut self, area: Area, size: f32, item: T) -> ItemHandle {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.items.push(None);
            ItemHandle(self.items.len() as u32 - 1)
        });
        let bounds = ItemBounds { area, size, handle };
        self.items[handle.0 as usize] = Some((bounds, item));

        let class = class_of(size);
        if self.grids.len() <= class {
            self.grids.resize_with(class + 1, HashGrid::default);
        }
        for cell in cells_of(class, &area).points() {
            self.grids[class].entry(cell).or_default().push(bounds);
        }
        handle
    }

    /// The item that [`Self::insert`] returned `handle` for.
    pub fn get(&self, handle: ItemHandle) -> Option<&T> {
        self.items.get(handle.0 as usize)?.as_ref().map(|(_, item)| item)
    }

    /// Every item in the index.
    pub fn items(&self) -> impl Iterator<Item = &T> {
        self.items.iter().flatten().map(|(_, item)| item)
    }

    /// Takes an item out. A later item may be given the same handle.
    pub fn remove(&mut self, handle: ItemHandle) -> Option<T> {
        let (bounds, item) = self.items.get_mut(handle.0 as usize)?.take()?;
        let class = class_of(bounds.size);
        let grid = &mut self.grids[class];
        for cell in cells_of(class, &bounds.area).points() {
            let Some(list) = grid.get_mut(&cell) else { continue };
            list.retain(|other| other.handle != handle);
            if list.is_empty() {
                grid.remove(&cell);
            }
        }
        self.free.push(handle);
        Some(item)
    }

    /// Calls `each` once for each item that overlaps `area`, and whose size is at least `min_size`.
    #[inline]
    pub fn visit<'a>(&'a self, area: Area, min_size: f32, mut each: impl FnMut(&'a T)) {
        for (class, grid) in self.grids.iter().enumerate() {
            let may_match = !grid.is_empty() && (1_u64 << (2 * class)) as f32 >= min_size;
            if !may_match {
                continue;
            }
            let range = cells_of(class, &area);
            let is_one_cell = range.first == range.last;
            let mut scan = |cell: [i32; 2], list: &[ItemBounds]| {
                for bounds in list {
                    let matches = bounds.area.overlaps(&area) && bounds.size >= min_size;
                    // An item may share several cells with the area. The north-west one reports it.
                    if matches
                        && (is_one_cell || cell_of(class, bounds.area.low.max(area.low)) == cell)
                        && let Some(item) = self.get(bounds.handle)
                    {
                        each(item);
                    }
                }
            };

            if is_one_cell {
                if let Some(list) = grid.get(&range.first) {
                    scan(range.first, list);
                }
            } else if range.area() > grid.len() {
                // Fewer cells are occupied than the area covers.
                for (&cell, list) in grid {
                    if range.contains(cell) {
                        scan(cell, list);
                    }
                }
            } else {
                for cell in range.points() {
                    if let Some(list) = grid.get(&cell) {
                        scan(cell, list);
                    }
                }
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
            let random = |which: i32| f64::from(noise::unit(seed, number, which));
            // Whole metres put many edges exactly on the cells' borders.
            let low = (DVec2::new(random(0), random(1)) * 600.0 - 300.0).round();
            let extent = (DVec2::new(random(2), random(3)) * 300.0 * random(4).powi(4)).round();
            Area::new(low, low + extent)
        };
        let size = |area: Area| area.size().max_element() as f32;
        let mut index = SpatialIndex::default();
        let handles: Vec<ItemHandle> = (0..2000)
            .map(|number| index.insert(area(1, number), size(area(1, number)), number))
            .collect();
        for &handle in handles.iter().step_by(3) {
            assert!(index.remove(handle).is_some());
        }
        let mut total = 0;
        for number in 0..300 {
            let asked = area(2, number);
            let min_size = (number % 7).pow(2) as f32;
            let mut found = Vec::new();
            index.visit(asked, min_size, |&item| found.push(item));
            found.sort_unstable();
            let all = (0..2000).filter(|&item| {
                item % 3 != 0 && area(1, item).overlaps(&asked) && size(area(1, item)) >= min_size
            });
            assert_eq!(found, all.collect::<Vec<_>>());
            total += found.len();
        }
        assert!(total > 3000);
    }
}
