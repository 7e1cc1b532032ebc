//! Finds which tiles, stamps and trees have changed, so that only those parts of the clipmap are filled again.

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use bevy_wold_terrain::StreamedTerrain;
#[cfg(feature = "vegetation")]
use bevy_wold_vegetation::StreamedVegetation;
use wold_core::{ContentId, SECTOR_CELLS, TileKey};
use wold_runtime::terrain::TerrainStream;
use wold_sky::land::{Crown, LandClipmap, MAX_CROWN_REACH, MAX_STAMPED_TEXEL, MAX_TREE_TEXEL};
use wold_terrain::Area;

/// Trees are listed up to this many metres from the focus along x and z, which covers the levels that have them.
const TREE_REACH: f64 = 270.0;
/// They are listed again once the focus has moved this many metres.
const MAX_TREE_STRAY: f64 = 40.0;
/// While trees come and go, they are listed once in this many frames.
const TREE_PERIOD: u32 = 20;

/// The tiles that the clipmap has been told of.
#[derive(Default)]
pub(super) struct KnownTiles(Vec<(TileKey, ContentId)>);

impl KnownTiles {
    /// Marks as dirty the ground of each tile that has come, gone or changed, and of each such stamp.
    pub(super) fn mark_changes(&mut self, stream: &TerrainStream, clipmap: &mut LandClipmap) {
        for region in stream.stamps.dirty_regions().iter().filter(|region| region.reshapes) {
            clipmap.mark_dirty(region.area, MAX_STAMPED_TEXEL);
        }
        // The order of the tiles stays as it is until one comes or goes.
        if stream.resident_tiles().eq(self.0.iter().copied()) {
            return;
        }
        let before: HashSet<(TileKey, ContentId)> = self.0.drain(..).collect();
        self.0.extend(stream.resident_tiles());
        let now: HashSet<(TileKey, ContentId)> = self.0.iter().copied().collect();

        let grid = stream.terrain().grid();
        for (key, _) in now.symmetric_difference(&before) {
            let samples = key.samples(SECTOR_CELLS);
            let area =
                Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
            // A level reads the tiles whose cells are about as wide as its texels, and coarser ones.
            let is_root = key.level == grid.top_level();
            let max_texel =
                if is_root { f64::MAX } else { grid.spacing * f64::from(2 << key.level) };
            clipmap.mark_dirty(area, max_texel);
        }
    }
}

/// The trees of all worlds, where there is vegetation.
#[derive(SystemParam)]
pub(super) struct Trees<'w, 's> {
    #[cfg(feature = "vegetation")]
    worlds: Query<'w, 's, &'static StreamedVegetation>,
    #[cfg(not(feature = "vegetation"))]
    _none: Query<'w, 's, ()>,
}

#[cfg(feature = "vegetation")]
impl Trees<'_, '_> {
    /// A number that rises whenever one of a world's trees has come or gone.
    fn revision(&self, world: Entity) -> u64 {
        self.worlds.get(world).map_or(0, StreamedVegetation::revision)
    }

    /// The crowns of a world's trees that stand in an area.
    fn crowns(&self, world: Entity, terrain: &StreamedTerrain, area: Area) -> Vec<Crown> {
        let Ok(vegetation) = self.worlds.get(world) else { return Vec::new() };
        let crowns = vegetation.standing(area, terrain).into_iter().filter_map(|tree| {
            let layer = vegetation.layers().iter().find(|layer| layer.name == tree.layer)?;
            let leaf_fall = wold_vegetation::Crowns::of(0, layer)?.leaf_fall;
            let position = tree.placement.position.xz();
            Some(Crown { position, radius: tree.radius, height: tree.height, leaf_fall })
        });
        crowns.collect()
    }
}

#[cfg(not(feature = "vegetation"))]
impl Trees<'_, '_> {
    fn revision(&self, _world: Entity) -> u64 {
        0
    }

    fn crowns(&self, _world: Entity, _terrain: &StreamedTerrain, _area: Area) -> Vec<Crown> {
        Vec::new()
    }
}

/// The trees that the clipmap has been told of.
#[derive(Default)]
pub(super) struct KnownTrees {
    /// From west to east.
    crowns: Vec<Crown>,
    /// The revision of the vegetation, and the focus, when they were listed.
    listed_at: Option<(u64, DVec2)>,
    frames_since_listed: u32,
}

impl KnownTrees {
    /// Lists the trees again if that is due, and marks as dirty the ground under those that have come or gone.
    ///
    /// It returns whether the list is up to date.
    pub(super) fn mark_changes(
        &mut self,
        trees: &Trees,
        world: Entity,
        terrain: &StreamedTerrain,
        focus: DVec2,
        is_seen: bool,
        clipmap: &mut LandClipmap,
    ) -> bool {
        self.frames_since_listed = self.frames_since_listed.saturating_add(1);
        let revision = trees.revision(world);
        if let Some((listed_revision, listed_focus)) = self.listed_at
            && (focus - listed_focus).abs().max_element() < MAX_TREE_STRAY
        {
            let is_current = listed_revision == revision;
            if is_current || (is_seen && self.frames_since_listed < TREE_PERIOD) {
                return is_current;
            }
        }
        self.listed_at = Some((revision, focus));
        self.frames_since_listed = 0;

        let mut crowns = trees.crowns(world, terrain, Area::around(focus, TREE_REACH));
        let order = |a: &Crown, b: &Crown| {
            a.position.x.total_cmp(&b.position.x).then(a.position.y.total_cmp(&b.position.y))
        };
        crowns.sort_unstable_by(order);
        for (these, others) in [(&crowns, &self.crowns), (&self.crowns, &crowns)] {
            for crown in these {
                if others.binary_search_by(|other| order(other, crown)).is_err() {
                    clipmap
                        .mark_dirty(Area::around(crown.position, MAX_CROWN_REACH), MAX_TREE_TEXEL);
                }
            }
        }
        self.crowns = crowns;
        true
    }

    /// The crowns whose trunks stand in an area.
    pub(super) fn within(&self, area: Area) -> Vec<Crown> {
        let first = self.crowns.partition_point(|crown| crown.position.x < area.low.x);
        let in_band =
            self.crowns[first..].iter().take_while(|crown| crown.position.x <= area.high.x);
        in_band.filter(|crown| area.distance(crown.position) == 0.0).copied().collect()
    }
}
