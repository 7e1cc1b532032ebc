//! Lays a sector's paint over its imported maps.

use wold_core::Raster;
use wold_core::noise::mix;

use super::{Paint, PaintMap, round_to_byte};
use crate::SourceWorld;
use crate::paint_channels::{COLORS, MASK, MATERIAL, VEGETATION, WEIGHT};

/// Composites one sector from the bottom up: imported weights, masks and colour, and then paint.
///
/// In the result, imported weights and masks have become channels of materials.
pub(super) fn paint_over_maps(world: &SourceWorld, painted: Paint, mut imported: Paint) -> Paint {
    let Some(rect) = imported.0.values().next().map(Raster::rect) else { return painted };
    let mut all = Paint::default();

    // Weights share the ground between them. Each mask covers whatever is there before it.
    for prefix in [WEIGHT, MASK] {
        for material in world.materials() {
            let name = &material.name;
            let Some(map) = imported.0.remove(&format!("{prefix}{name}")) else { continue };
            if prefix == MASK {
                all.cover(&map.map(|[_, opacity]| opacity));
            }
            all.add_material(&format!("{MATERIAL}{name}"), &map);
        }
    }
    all.0.extend(imported.0.extract_if(.., |name, _| COLORS.contains(&name.as_str())));

    // Painted materials cover the imported materials and colour, but not the imported vegetation.
    let mut coverage = Raster::filled(rect, 0_u8);
    for (name, map) in &painted.0 {
        if name.starts_with(MATERIAL) {
            coverage.merge(map, |sum, [_, opacity]| *sum = sum.saturating_add(opacity));
        }
    }
    all.cover(&coverage);
    all.0.extend(imported.0.extract_if(.., |name, _| name.starts_with(VEGETATION)));

    for (name, map) in painted.0 {
        match all.0.get_mut(&name) {
            Some(beneath) if name.starts_with(VEGETATION) => beneath.merge(&map, blend_over),
            Some(_) => all.add_material(&name, &map),
            None => {
                all.0.insert(name, map);
            }
        }
    }
    all
}

impl Paint {
    /// Adds the opacity of `map` to that of a material's channel.
    fn add_material(&mut self, name: &str, map: &PaintMap) {
        let channel =
            self.0.entry(name.to_owned()).or_insert_with(|| Raster::filled(map.rect(), [255, 0]));
        channel.merge(map, |[_, sum], [_, opacity]| *sum = sum.saturating_add(opacity));
    }

    /// Lowers the opacity of every channel to what still shows through `coverage`.
    fn cover(&mut self, coverage: &Raster<u8>) {
        for map in self.0.values_mut() {
            map.merge(coverage, |[_, opacity], coverage| {
                *opacity = (u16::from(*opacity) * u16::from(255 - coverage) / 255) as u8;
            });
        }
    }
}

/// Blends one texel over another by the "over" operator, with straight alpha.
fn blend_over(beneath: &mut [u8; 2], above: [u8; 2]) {
    let [old_value, old_opacity] = beneath.map(f32::from);
    let [value, opacity] = above.map(f32::from);
    let total = opacity + old_opacity * (1.0 - opacity / 255.0);
    *beneath = [mix(old_value, value, opacity / total.max(1.0)), total].map(round_to_byte);
}
