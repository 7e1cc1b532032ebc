//! Bakes one share of a world into a shared cache, so that several machines can split a bake.
//!
//! The world is cut into square blocks of sectors, which are dealt out in turn. A share has the
//! tiles of its blocks, and the vegetation cells that depend on those alone. A plain bake with the
//! same cache then gathers all shares, and makes the little that joins them.

use std::fmt::{self, Display};
use std::fs;
use std::str::FromStr;
use std::sync::Arc;

use wold_cache::SharedCache;
use wold_core::{Grid, IoContext, Progress, Result, TileKey, noise};
use wold_source::SourceWorld;

use crate::cache::ResultCache;
use crate::pipeline::Pipeline;
use crate::store::Store;
use crate::{BakeOptions, BakeReport};

/// Blocks are as large as leaves each share about this many. Fewer would be uneven, and more have longer edges.
const BLOCKS_PER_SHARD: usize = 6;

/// One of several equal shares of a bake. It is written `I/N`, and counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(number, count)| {
            Some((number.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            Some((number, count)) if (1..=count).contains(&number) => Ok(Self { number, count }),
            _ => Err("write I/N, such as 3/8, with I from 1 to N".to_owned()),
        }
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl Shard {
    /// The tile at the top of each of the share's blocks.
    pub(crate) fn blocks(self, grid: &Grid) -> Vec<TileKey> {
        let count = self.count as usize;
        let has_enough = |&level: &u8| grid.tiles(level).area() >= BLOCKS_PER_SHARD * count;
        let level = (0..=grid.top_level()).rev().find(has_enough).unwrap_or(0);

        // Blocks at the world's edge are smaller, so blocks are dealt by their size. Shuffling those
        // of one size spreads sea and woods, which differ in cost.
        let sectors_in = |key: TileKey| crate::tiles::sectors_under(grid, key).count();
        let mut blocks: Vec<TileKey> =
            grid.tiles(level).points().map(|[x, z]| TileKey { level, x, z }).collect();
        blocks.sort_by_cached_key(|&key| {
            (usize::MAX - sectors_in(key), noise::hash(0, key.x, key.z), key)
        });
        blocks.into_iter().skip(self.number as usize - 1).step_by(count).collect()
    }
}

/// Bakes one share of `world` into a shared `cache`, on the current rayon thread pool. It leaves no baked world.
pub fn bake_shard(
    world: &SourceWorld,
    shard: Shard,
    options: BakeOptions,
    cache: Arc<SharedCache>,
    progress: Progress,
) -> Result<BakeReport> {
    let _no_saves = world.lock_for_reading();
    let pipeline = Pipeline::new(world, &options)?;
    let scratch = world.folder().join(".wold");
    fs::create_dir_all(&scratch).in_file(&scratch)?;
    let folder = tempfile::Builder::new().prefix("shard").tempdir_in(&scratch).in_file(&scratch)?;
    let mut store = Store::open(folder.path())?;
    store.cache = Some(ResultCache::new(cache, options.force));

    let (index, mut report) =
        pipeline.bake_blocks(&shard.blocks(world.grid()), &store, progress)?;
    if let Some(cache) = &store.cache {
        cache.share(&store, index.offers(), &mut report, progress);
    }
    pipeline.close();
    Ok(report)
}

#[cfg(test)]
mod tests {
    use wold_core::Rect;

    use super::*;

    #[test]
    fn the_shares_hold_each_sector_once_and_are_about_equal() {
        let samples = Rect { first: [-700, 0], last: [16_300, 15_100] };
        let grid = Grid { spacing: 2.0, origin: [0.0; 2], samples, steps_per_metre: 64 };
        for count in [1, 3, 8, 50] {
            let mut all = Vec::new();
            for number in 1..=count {
                let blocks = Shard { number, count }.blocks(&grid);
                let own: Vec<_> = blocks
                    .into_iter()
                    .flat_map(|key| crate::tiles::sectors_under(&grid, key))
                    .collect();
                assert!(
                    own.len() as f64 <= 1.2 * grid.tiles(0).area() as f64 / f64::from(count),
                    "{number}/{count}"
                );
                all.extend(own);
            }
            all.sort_by_key(|&[x, z]| [z, x]);
            assert_eq!(all, Vec::from_iter(grid.tiles(0).points()));
        }
    }
}
