//! Finds the zones that reach a place, without visiting the others.

use std::collections::BTreeSet;

use glam::DVec2;
use wold_stream::QuickMap;

/// Metres along the side of the finest grid's cells.
const MIN_CELL_SIZE: u64 = 64;

/// A hierarchical hash grid. Its cells' sides are powers of two, and each zone is in the level that suits its reach.
#[derive(Debug, Default)]
pub(super) struct ZoneGrid {
    /// The levels that have any zone. A level is the base-2 logarithm of its cells' side.
    levels: BTreeSet<u32>,
    /// The indices of the zones that touch each cell of each level.
    cells: QuickMap<(u32, [i64; 2]), Vec<u32>>,
}

fn cell_at(level: u32, position: DVec2) -> [i64; 2] {
    position.to_array().map(|metres| metres.floor() as i64 >> level)
}

impl ZoneGrid {
    /// Adds a zone that matters within the rectangle from `low` to `high`.
    pub(super) fn insert(&mut self, zone: usize, low: DVec2, high: DVec2) {
        let level = ((high - low).max_element() as u64).max(MIN_CELL_SIZE).ilog2();
        self.levels.insert(level);
        let [west, north] = cell_at(level, low);
        let [east, south] = cell_at(level, high);
        for x in west..=east {
            for z in north..=south {
                self.cells.entry((level, [x, z])).or_default().push(zone as u32);
            }
        }
    }

    /// Every zone whose rectangle holds `position`, and some that are close.
    pub(super) fn around(&self, position: DVec2) -> impl Iterator<Item = usize> {
        let keys = self.levels.iter().map(move |&level| (level, cell_at(level, position)));
        keys.filter_map(|key| self.cells.get(&key)).flatten().map(|&zone| zone as usize)
    }
}
