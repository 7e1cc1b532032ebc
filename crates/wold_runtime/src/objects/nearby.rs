//! Finds the zones that reach a place, without visiting the others.

use std::collections::BTreeSet;

use glam::DVec2;
use wold_stream::QuickMap;

/// Grids of cells whose sides are powers of two. Each zone is in the one that suits its reach.
#[derive(Debug, Default)]
pub(super) struct Nearby {
    levels: BTreeSet<u32>,
    cells: QuickMap<(u32, [i64; 2]), Vec<u32>>,
}

fn cell(level: u32, at: DVec2) -> [i64; 2] {
    at.to_array().map(|metres| metres.floor() as i64 >> level)
}

impl Nearby {
    pub(super) fn insert(&mut self, zone: usize, low: DVec2, high: DVec2) {
        let level = ((high - low).max_element() as u64).max(64).ilog2();
        let ([west, north], [east, south]) = (cell(level, low), cell(level, high));
        self.levels.insert(level);
        for at in (west..=east).flat_map(|x| (north..=south).map(move |z| [x, z])) {
            self.cells.entry((level, at)).or_default().push(zone as u32);
        }
    }

    /// Every zone whose rectangle holds `at`, and some that are close.
    pub(super) fn around(&self, at: DVec2) -> impl Iterator<Item = usize> {
        let lists =
            self.levels.iter().filter_map(move |&level| self.cells.get(&(level, cell(level, at))));
        lists.flatten().map(|&zone| zone as usize)
    }
}
