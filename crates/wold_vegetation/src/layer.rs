//! One kind of plant or rock in a world.

use glam::{DVec2, IVec2, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Rect};
use wold_terrain::Area;

use crate::Pattern;
use crate::instance::POSITION_STEPS;
use crate::species::{SeasonalFoliage, SpeciesSummary};

/// The most layers in a world.
pub const MAX_LAYERS: usize = 64;
/// The cells of a detail layer are this many metres wide.
const DETAIL_CELL_METRES: f64 = 32.0;

/// What placing and drawing need to know of one `[[vegetation]]` table: a species, and how it is spread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct VegetationLayer {
    /// What games and commands call the layer.
    pub name: String,
    /// The hash that the layer's seed and its instances' ids follow from. It outlasts a rename.
    pub key: u32,
    /// The points that the layer's instances are picked from.
    pub pattern: Pattern,
    /// The seed of the layer's pattern.
    pub seed: u32,
    /// Instances on a square metre, where its probability is 1.
    pub density: f32,
    /// The least metres between two instances.
    pub spacing: f32,
    /// The least and greatest size of an instance, as factors of its mesh's.
    pub scale: [f32; 2],
    /// Whether the layer is grass or the like: near the camera only, and no part of play.
    pub is_detail: bool,
    /// Whether the bake stores the layer's cells. If not, they are scattered from the maps as the game runs.
    pub is_stored: bool,
    /// The most metres from which the layer shows.
    pub distance: Option<f32>,
    /// A bit for each ground material that hides the layer where a stamp lays it.
    pub hidden_by: u32,
    /// What multiplies the layer's colour with no tint, and with full tint.
    pub gains: [Vec3; 2],
    /// What stands around each of the layer's instances.
    pub companions: Option<Companions>,
    /// The sizes, colour and memory of the layer's species.
    pub summary: SpeciesSummary,
    /// The baked file of the species' meshes and textures.
    pub species: ContentId,
    /// The most instances in any stored cell.
    pub fullest_cell: u32,
    /// How far an instance leans with the ground, from 0 for upright to 1 for at right angles to it.
    pub alignment: f32,
    /// What the seasons do to the layer's species.
    pub seasons: SeasonalFoliage,
}

/// Instances of another layer that stand in a ring around each instance of a host layer.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Companions {
    /// The index of the companions' layer.
    pub layer: usize,
    /// How many companions each host has on average, room allowing.
    pub count: f32,
    /// The most metres from a host to its companions.
    pub radius: f32,
}

impl VegetationLayer {
    /// The cells of any layer but a detail are this many metres wide.
    pub const CELL_METRES: f64 = 512.0;
    /// A scattered plant keeps this share of its crown's radius from a pad or an object.
    pub const CROWN_CLEARANCE: f32 = 0.45;

    /// A layer with nothing but instances that are placed one by one.
    pub fn new(name: &str, summary: SpeciesSummary, species: ContentId) -> Self {
        Self {
            name: name.to_owned(),
            key: Self::key_of(name),
            pattern: Pattern::Progressive,
            seed: 0,
            density: 0.0,
            spacing: 1.0,
            scale: [1.0; 2],
            is_detail: false,
            is_stored: true,
            distance: None,
            hidden_by: 0,
            gains: [Vec3::ONE; 2],
            companions: None,
            summary,
            species,
            fullest_cell: 0,
            alignment: 0.0,
            seasons: SeasonalFoliage::default(),
        }
    }

    /// The [key](Self::key) of the layer with this `id` in `world.toml`, or else with this name.
    pub fn key_of(id: &str) -> u32 {
        id.bytes().fold(0, |key, byte| wold_core::noise::hash(key, byte.into(), 1))
    }

    /// Metres along the side of the layer's cells. Cell 0,0 starts at the world's 0,0.
    pub fn cell_metres(&self) -> f64 {
        if self.is_detail { DETAIL_CELL_METRES } else { Self::CELL_METRES }
    }

    /// The ground that a cell covers.
    pub fn area(&self, cell: [i32; 2]) -> Area {
        let low = IVec2::from(cell).as_dvec2() * self.cell_metres();
        Area { low, high: low + self.cell_metres() }
    }

    /// The cells that `area` touches.
    pub fn cells_in(&self, area: Area) -> Rect {
        Rect { first: self.cell_at(area.low), last: self.cell_at(area.high) }
    }

    /// The cell that holds an x and z in the world.
    pub fn cell_at(&self, position: DVec2) -> [i32; 2] {
        let cell = (position / self.cell_metres()).floor();
        // The clamp leaves room to add to the result without overflow.
        cell.clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2().into()
    }

    /// The x and z in the world of a [place](crate::Instance::place) in a cell.
    pub fn position(&self, cell: [i32; 2], place: [u16; 2]) -> DVec2 {
        let step = self.cell_metres() / f64::from(POSITION_STEPS);
        self.area(cell).low + DVec2::from(place.map(f64::from)) * step
    }

    /// Where a position lies in a cell, as [`Instance::place`](crate::Instance::place) has it.
    #[inline]
    pub fn place_in(&self, cell: [i32; 2], position: DVec2) -> [u16; 2] {
        let across = (position - self.area(cell).low) / self.cell_metres();
        (across * f64::from(POSITION_STEPS)).to_array().map(|at| at as u16)
    }

    /// Metres to add to a spacing, so that it still holds once positions are rounded to their cell's steps.
    pub(crate) fn rounding_margin(&self) -> f64 {
        1.5 * self.cell_metres() / f64::from(POSITION_STEPS)
    }
}
