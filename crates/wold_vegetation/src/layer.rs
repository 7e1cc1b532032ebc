//! One kind of plant or rock in a world.

use glam::{DVec2, IVec2, Vec3};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Rect};
use wold_terrain::Area;

use crate::Pattern;
use crate::species::Summary;

/// The most layers in a world.
pub const MAX_LAYERS: usize = 64;

/// What placing and drawing need to know of a `[[vegetation]]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// What games and commands call it.
    pub name: String,
    /// What its seed and its instances' ids follow from. It outlasts a rename.
    pub key: u32,
    /// The points that its instances are picked from.
    pub pattern: Pattern,
    /// The seed of its pattern.
    pub seed: u32,
    /// Instances on a square metre, where its probability is 1.
    pub density: f32,
    /// The least metres between two of them.
    pub spacing: f32,
    /// The least and greatest size, as factors of its meshes'.
    pub scale: [f32; 2],
    /// Whether it is grass or the like: near the camera only, and no part of play.
    pub is_detail: bool,
    /// Whether the bake places it. Any other is placed from the maps as the game runs.
    pub is_stored: bool,
    /// The most metres from which it shows.
    pub distance: Option<f32>,
    /// A bit for each material that takes it away where a stamp lays it.
    pub hidden_by: u32,
    /// What multiplies its colour with no tint, and with full tint.
    pub gains: [Vec3; 2],
    /// What stands around each of its instances.
    pub companions: Option<Companions>,
    /// Its shapes.
    pub summary: Summary,
    /// The file of its meshes and textures.
    pub species: ContentId,
    /// The most instances in any stored plot.
    pub fullest_plot: u32,
}

/// Smaller things around each large one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Companions {
    /// The index of their layer.
    pub layer: usize,
    /// How many there are on average, room allowing.
    pub count: f32,
    /// None is farther than this many metres.
    pub radius: f32,
}

impl Layer {
    /// The plots of any layer but a detail are this many metres wide.
    pub const PLOT_METRES: f64 = 512.0;

    /// A layer with nothing but instances that are placed one by one.
    pub fn new(name: &str, summary: Summary, species: ContentId) -> Self {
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
            fullest_plot: 0,
        }
    }

    /// The [key](Self::key) of the layer with this `id` in `world.toml`, or else with this name.
    pub fn key_of(id: &str) -> u32 {
        id.bytes().fold(0, |key, byte| wold_core::noise::hash(key, byte.into(), 1))
    }

    /// Metres along the side of its plots. Plot 0,0 starts at the world's 0,0.
    pub fn plot_metres(&self) -> f64 {
        if self.is_detail { 32.0 } else { Self::PLOT_METRES }
    }

    /// The ground of a plot.
    pub fn area(&self, plot: [i32; 2]) -> Area {
        let low = IVec2::from(plot).as_dvec2() * self.plot_metres();
        Area { low, high: low + self.plot_metres() }
    }

    /// The plots that `area` touches.
    pub fn plots(&self, area: Area) -> Rect {
        Rect { first: self.plot_at(area.low), last: self.plot_at(area.high) }
    }

    /// The plot that holds a place.
    pub fn plot_at(&self, position: DVec2) -> [i32; 2] {
        (position / self.plot_metres())
            .floor()
            .clamp(DVec2::splat(-1e9), DVec2::splat(1e9))
            .as_ivec2()
            .into()
    }

    /// The x and z in the world of a [place](crate::Instance::place) in a plot.
    pub fn position(&self, plot: [i32; 2], place: [u16; 2]) -> DVec2 {
        self.area(plot).low + DVec2::from(place.map(f64::from)) * (self.plot_metres() / 65_536.0)
    }

    /// Where a position lies in a plot, as [`Instance::place`](crate::Instance::place) has it.
    #[inline]
    pub fn place_in(&self, plot: [i32; 2], position: DVec2) -> [u16; 2] {
        let across = (position - self.area(plot).low) / self.plot_metres();
        (across * 65_536.0).to_array().map(|at| at as u16)
    }
}
