//! Says what a reader needs of a world, and so which tiles are baked first.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3Swizzles};
use wold_core::{Grid, Rect, TileKey};
use wold_terrain::Area;
use wold_vegetation::VegetationLayer;

use crate::tiles::area_of_tile;

/// The most pixels that a texel of a tile's maps covers before a finer tile loads, at the default quality.
const TEXEL_PIXELS: f64 = 2.25;
/// A view gets the roads, rivers, stamps and objects within this many metres.
const LEVEL_DISTANCE: f64 = 6000.0;
/// It gets the lakes within this many. Each costs the exact ground along its shore.
const LAKE_DISTANCE: f64 = 20_000.0;
/// A view's part of the level moves in steps of this many metres, so that a moving camera seldom changes it.
const LEVEL_STEP: f64 = 512.0;
/// The most metres around a vegetation cell whose ground decides what grows in it.
const CELL_APRON: f64 = 64.0;

/// What a reader needs of a world that is too large to bake at once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// The areas whose ground, stamps, water and objects must be exact.
    pub areas: Vec<Area>,
    /// Whether the vegetation of those areas must be there too.
    pub has_vegetation: bool,
    /// A camera, for which all that it can make out is baked.
    pub view: Option<View>,
    /// Whether all other ground is estimated, as it is for a view. If not, that must not be read.
    pub has_distant_ground: bool,
    /// Whether the stamps, water and objects of the whole world are baked.
    pub has_whole_level: bool,
}

/// A camera that may look in any direction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    /// Where it is, in world metres.
    pub position: DVec3,
    /// The pixels that one metre covers at a distance of one metre.
    pub focal_pixels: f32,
}

impl Focus {
    /// The exact ground, stamps, water and objects of some areas.
    pub fn on(areas: impl IntoIterator<Item = Area>) -> Self {
        Self { areas: areas.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn needs_distant_ground(&self) -> bool {
        self.has_distant_ground || self.view.is_some()
    }

    /// The areas whose stamps, water and objects are needed.
    pub(crate) fn level_areas(&self, grid: &Grid) -> Vec<Area> {
        if self.has_whole_level {
            let corners =
                [grid.samples.first, grid.samples.last].map(|sample| grid.position(sample).into());
            // Objects may stand outside the world.
            return vec![Area::new(corners[0], corners[1]).grown(1e8)];
        }
        let mut areas = self.exact_areas();
        areas.extend(self.around_view(LEVEL_DISTANCE));
        areas
    }

    /// The area whose lakes a view shows. They can be made out from farther away than the rest of the level.
    pub(crate) fn lake_area(&self) -> Option<Area> {
        self.around_view(LAKE_DISTANCE)
    }

    /// The square that reaches about `distance` metres from the view, if there is one.
    fn around_view(&self, distance: f64) -> Option<Area> {
        let steps = (self.view?.position.xz() / LEVEL_STEP).round();
        Some(Area::around(steps * LEVEL_STEP, distance))
    }

    /// The areas whose sectors are needed.
    fn exact_areas(&self) -> Vec<Area> {
        self.areas
            .iter()
            .map(|&area| if self.has_vegetation { with_its_cells(area) } else { area })
            .collect()
    }

    /// The tiles that are needed. `height_range` holds all the ground, and a view draws plants to `plant_distance` metres.
    pub(crate) fn tiles(
        &self,
        grid: &Grid,
        height_range: [f32; 2],
        plant_distance: f64,
    ) -> BTreeSet<TileKey> {
        let mut keys = BTreeSet::new();
        for area in self.exact_areas() {
            // A sample more all round gives the normals and the cells at the area's edge.
            let [first, last] = [area.low, area.high].map(|corner| {
                grid.to_samples(corner.into()).map(|index| index.floor().clamp(-1e9, 1e9) as i32)
            });
            let cells = Rect { first, last }.grown(1).intersection(&grid.cells());
            keys.extend(
                cells
                    .into_iter()
                    .flat_map(|cells| cells.sectors().points())
                    .map(|[x, z]| TileKey { level: 0, x, z }),
            );
        }
        let Some(view) = self.view else { return keys };

        let [low, high] = height_range.map(f64::from);
        let altitude = (view.position.y - high).max(low - view.position.y).max(0.0);
        let mut unvisited: Vec<TileKey> = grid.roots().collect();
        while let Some(key) = unvisited.pop() {
            let area = area_of_tile(grid, key);
            let coarser_texel = grid.spacing * f64::from(2 << key.level);
            let is_made_out = area.distance(view.position.xz()).hypot(altitude) * TEXEL_PIXELS
                < coarser_texel * f64::from(view.focal_pixels);
            let has_plants = plant_distance > 0.0
                && with_its_cells(area.grown(CELL_APRON))
                    .grown(-CELL_APRON)
                    .distance(view.position.xz())
                    .hypot(altitude)
                    < plant_distance;
            if is_made_out || has_plants {
                keys.insert(key);
                if key.level > 0 {
                    unvisited
                        .extend(key.children().into_iter().filter(|&child| grid.has_tile(child)));
                }
            }
        }
        keys
    }
}

/// The ground that the vegetation cells of an area depend on.
fn with_its_cells(area: Area) -> Area {
    let side = VegetationLayer::CELL_METRES;
    Area { low: (area.low / side).floor() * side, high: (area.high / side).floor() * side + side }
        .grown(CELL_APRON)
}
