//! Woods as they are seen from afar: one sheet, with a colour, a cover and a height.

use glam::{Vec2, Vec3, Vec4};
use serde::Serialize;
use wold_terrain::Canopy;

use crate::{SectorMaps, VegetationLayer};

/// Lower than this many metres, a plant is no part of the canopy.
const MIN_CANOPY_HEIGHT: f32 = 2.5;
/// Seen from afar, crowns shade one another, and have this share of their leaves' colour.
const CANOPY_SHADE: f32 = 0.6;
/// The tint of an average plant, from 0 to 1.
const MEAN_TINT: f32 = 0.25;

/// What the crowns of one vegetation layer give to the canopy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Crowns {
    /// The index of the layer.
    pub layer: usize,
    /// Their linear colour from afar.
    pub color: Vec3,
    /// How many times over they hide the ground, where the layer's probability is 1.
    pub depth: f32,
    /// The metres from the ground to their tops.
    pub height: f32,
    /// The share of their leaves that fall.
    pub leaf_fall: f32,
}

impl Crowns {
    /// The crowns of the `layer` with an `index`, unless it is too low or has no leaves.
    pub fn of(index: usize, layer: &VegetationLayer) -> Option<Self> {
        let summary = &layer.summary;
        if layer.is_detail || summary.height() < MIN_CANOPY_HEIGHT || summary.leafiness <= 0.0 {
            return None;
        }
        let [untinted, tinted] = layer.gains;
        // Far ground is seen at a slant, so a crown hides more than lies beneath it.
        let hidden_area = summary.radius() * (2.0 * summary.radius() + summary.height());
        Some(Self {
            layer: index,
            color: summary.color * untinted.lerp(tinted, MEAN_TINT) * CANOPY_SHADE,
            depth: layer.density * hidden_area,
            height: summary.height(),
            leaf_fall: layer.seasons.leaf_fall,
        })
    }
}

impl SectorMaps {
    /// The colour of the crowns over `uv`, premultiplied by their cover, and then that cover.
    pub fn canopy_color(&self, crowns: &[Crowns], uv: Vec2) -> Vec4 {
        self.covering_sum(crowns, uv, |crowns| crowns.color)
    }

    /// The cover and height of the crowns over `uv`.
    pub fn canopy(&self, crowns: &[Crowns], uv: Vec2) -> Canopy {
        let values = |crowns: &Crowns| Vec3::new(crowns.leaf_fall, crowns.height, 0.0);
        let [deciduous, mean_height, _, cover] = self.covering_sum(crowns, uv, values).to_array();
        Canopy { deciduous, evergreen: cover - deciduous, mean_height }
    }

    /// The mean of some `values` of the crowns over `uv`, premultiplied by their cover, and then that cover.
    fn covering_sum(&self, crowns: &[Crowns], uv: Vec2, values: impl Fn(&Crowns) -> Vec3) -> Vec4 {
        let weighted = |crowns: &Crowns| {
            values(crowns).extend(1.0) * crowns.depth * self.probability(crowns.layer, uv)
        };
        let sum: Vec4 = crowns.iter().map(weighted).sum();
        // This is near 1 − e⁻ˣ, which is what crowns that lie at random cover.
        sum * (1.0 + 0.7 * sum.w) / (1.0 + sum.w + 0.7 * sum.w * sum.w)
    }
}
