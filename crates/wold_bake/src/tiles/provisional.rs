//! Estimates a coarse tile from the source alone, for ground whose sectors have not been baked yet.

use glam::Vec2;
use wold_core::{Grid, Rect, Result, SECTOR_CELLS, TileKey};
use wold_source::SourceWorld;
use wold_terrain::{RuleGround, Tile, apply_rules};
use wold_vegetation::{SectorGround, SectorMaps};

use super::TileSettings;

/// About what the tile `key` will be, at about the cost of one sector. It has the rules and the areas, but no paint.
///
/// The tile is made as a sector of a coarser grid, whose cells are as wide as the tile's.
pub(super) fn estimate(world: &SourceWorld, settings: &TileSettings, key: TileKey) -> Result<Tile> {
    let TileSettings { rules, habitats, palette, canopies, overlay, .. } = settings;
    let grid = coarsened(world.grid(), key.level);
    let sector = TileKey { level: 0, ..key };
    let heights =
        world.heights_at_level(settings.samples_read_by(&grid, sector), key.level.into())?;
    let samples =
        sector.samples(SECTOR_CELLS).intersection(&grid.samples).expect("the tile exists");

    let mut weights = None;
    let mut maps = None;
    if !palette.is_empty() {
        let for_rules = RuleGround { heights: &heights, water: None };
        let weights = weights.insert(apply_rules(&grid, world.seed(), rules, for_rules, samples));
        // Only trees show from afar.
        if let Some(last_layer) = canopies.iter().map(|crowns| crowns.layer).max() {
            let of_areas = overlay.area_paint(&grid, samples, |_| None);
            let ground = SectorGround { for_rules, flooded: None, stamped: None };
            let paint_of = |layer: usize| of_areas.get(&layer);
            maps = Some(SectorMaps::new(
                &grid,
                world.seed(),
                &habitats[..=last_layer],
                ground,
                weights,
                paint_of,
            ));
        }
    }

    let uv = |cells: Vec2| cells / SECTOR_CELLS as f32;
    let maps = maps.filter(|maps| !maps.is_bare());
    let canopy_color = |cells| {
        maps.as_ref().map_or([0.0; 4], |maps| maps.canopy_color(canopies, uv(cells)).into())
    };
    let canopy_at = maps.as_ref().map(|maps| move |cells| maps.canopy(canopies, uv(cells)));
    Ok(Tile::sector(sector, &heights, weights.as_ref()).to_provisional(
        &grid,
        sector,
        palette,
        canopy_color,
        canopy_at,
    ))
}

/// The grid whose cells are `2^level` of those of `grid` wide, and which covers that.
fn coarsened(grid: &Grid, level: u8) -> Grid {
    let samples = Rect {
        first: grid.samples.first.map(|index| index >> level),
        last: grid.samples.last.map(|index| -(-index >> level)),
    };
    Grid { spacing: grid.spacing * f64::from(1 << level), samples, ..*grid }
}
