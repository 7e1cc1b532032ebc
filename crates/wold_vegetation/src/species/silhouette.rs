//! Stretches a variant's coarser levels of detail, so that its silhouette stays the same when they switch.

use std::f32::consts::TAU;

use glam::Vec2;
use wold_mesh::Bitmap;

use super::render::{ColorTally, VariantRenderer};
use super::{SpeciesMesh, VariantBounds};

/// The level views that a silhouette is averaged over, an eighth of a turn apart.
const VIEWS: u32 = 4;
/// Texels along a side of each view.
const TEXELS: usize = 48;
const MIN_STRETCH: f32 = 0.7;
const MAX_STRETCH: f32 = 1.4;

/// The moments of a mesh's silhouette, seen from all round.
struct Silhouette {
    /// The samples that it covers.
    area: f32,
    /// The root mean square of their distance from the middle, side to side.
    spread: f32,
    /// Their mean height.
    height: f32,
}

impl Silhouette {
    fn measure(renderer: &VariantRenderer) -> Self {
        let mut area = 0.0_f32;
        let mut squared_offsets = 0.0_f32;
        let mut heights = 0.0_f32;
        for view in 0..VIEWS {
            let azimuth = view as f32 * TAU / 8.0;
            let texels = renderer.render(TEXELS, azimuth, 0.0, &mut ColorTally::default());
            for (index, texel) in texels.iter().enumerate() {
                let uv = (Vec2::new((index % TEXELS) as f32, (index / TEXELS) as f32) + 0.5)
                    / TEXELS as f32;
                area += texel.count();
                squared_offsets += (uv.x - 0.5).powi(2) * texel.count();
                heights += (1.0 - uv.y) * texel.count();
            }
        }
        let area = area.max(1e-6);
        Self {
            area,
            spread: (squared_offsets.max(1e-6) / area).sqrt(),
            height: heights.max(1e-6) / area,
        }
    }
}

/// Stretches each level after the first, within the variant's bounds, to the silhouette of the first.
pub(super) fn match_to_finest(
    levels: &mut [SpeciesMesh],
    bounds: &VariantBounds,
    mipmaps: &[Vec<Bitmap>],
) {
    let wanted = Silhouette::measure(&VariantRenderer { mesh: &levels[0], bounds, mipmaps });
    let [bottom, top] = bounds.heights;
    let stretch = |wanted: f32, found: f32| (wanted / found).clamp(MIN_STRETCH, MAX_STRETCH);
    for mesh in &mut levels[1..] {
        let found = Silhouette::measure(&VariantRenderer { mesh, bounds, mipmaps });
        let heightening = stretch(wanted.height, found.height);
        // The width is a compromise between what restores the spread and what restores the area.
        let widening_for_area = stretch(wanted.area, found.area) / heightening;
        let widening = stretch(wanted.spread, found.spread).midpoint(widening_for_area);
        for vertex in &mut mesh.vertices {
            let [x, y, z] = vertex.position;
            let sideways = (Vec2::new(x, z) * widening).clamp_length_max(bounds.radius);
            vertex.position = [sideways.x, (y * heightening).clamp(bottom, top), sideways.y];
        }
    }
}
