//! Lays a sector's paint over its imported maps.

use wold_core::noise::mix;
use wold_core::{Raster, Rect};

use crate::paint::MATERIAL;
pub use crate::paint::VEGETATION;
use crate::{Paint, SourceWorld};

/// Before the name of a material whose weight was imported along with others.
pub const WEIGHT: &str = "weight/";
/// Before that of one that was imported alone, and lies over those.
pub const MASK: &str = "mask/";
/// In sRGB.
pub const COLORS: [&str; 3] = ["color/red", "color/green", "color/blue"];
/// It shares a file with the holes that are painted.
pub const IMPORTED_HOLE: &str = "imported hole";

fn thin(map: &mut Raster<[u8; 2]>, cover: &Raster<u8>) {
    map.merge(cover, |texel, cover| {
        texel[1] = (u16::from(texel[1]) * u16::from(255 - cover) / 255) as u8
    });
}

impl Paint {
    /// Replaces a part of one sector's channel.
    pub fn set(&mut self, name: &str, part: &Raster<[u8; 2]>) {
        let whole = Rect::of_sector(part.rect().sectors().first);
        self.0.entry(name.to_owned()).or_insert_with(|| Raster::filled(whole, [0; 2])).paste(part);
    }

    fn add_material(&mut self, name: &str, map: &Raster<[u8; 2]>) {
        let own =
            self.0.entry(name.to_owned()).or_insert_with(|| Raster::filled(map.rect(), [255, 0]));
        own.merge(map, |texel, [_, opacity]| texel[1] = texel[1].saturating_add(opacity));
    }

    /// One sector's paint, with its imported `maps` beneath.
    pub(crate) fn over(self, mut maps: Self, world: &SourceWorld) -> Self {
        let Some(rect) = maps.0.values().next().map(Raster::rect) else { return self };
        let mut all = Self::default();
        for kind in [WEIGHT, MASK] {
            for name in world.materials().iter().map(|material| &material.name) {
                let Some(map) = maps.0.remove(&format!("{kind}{name}")) else { continue };
                if kind == MASK {
                    let cover = map.map(|texel| texel[1]);
                    all.0.values_mut().for_each(|beneath| thin(beneath, &cover));
                }
                all.add_material(&format!("{MATERIAL}{name}"), &map);
            }
        }
        all.0.extend(maps.0.extract_if(.., |name, _| COLORS.contains(&name.as_str())));
        let mut cover = Raster::filled(rect, 0_u8);
        self.0.iter().filter(|(name, _)| name.starts_with(MATERIAL)).for_each(|(_, map)| {
            cover.merge(map, |cover, texel| *cover = cover.saturating_add(texel[1]))
        });
        all.0.values_mut().for_each(|beneath| thin(beneath, &cover));
        all.0.extend(maps.0.extract_if(.., |name, _| name.starts_with(VEGETATION)));
        for (name, map) in self.0 {
            match all.0.get_mut(&name) {
                Some(beneath) if name.starts_with(VEGETATION) => {
                    beneath.merge(&map, |texel, [value, opacity]| {
                        let ([old, old_opacity], opacity) =
                            (texel.map(f32::from), f32::from(opacity));
                        let total = opacity + old_opacity * (1.0 - opacity / 255.0);
                        *texel = [mix(old, value.into(), opacity / total.max(1.0)), total]
                            .map(|byte| (byte + 0.5) as u8);
                    })
                }
                Some(_) => all.add_material(&name, &map),
                None => _ = all.0.insert(name, map),
            }
        }
        all
    }

    /// Whether a colour map reaches it.
    pub fn has_colors(&self) -> bool {
        self.0.contains_key(COLORS[0])
    }

    /// That map over the rectangle that this paint covers, in sRGB with its opacity.
    pub fn colors(&self, rect: Rect) -> Raster<[u8; 4]> {
        let mut colors = Raster::filled(rect, [0; 4]);
        for (index, map) in
            COLORS.iter().enumerate().filter_map(|(index, name)| Some((index, self.0.get(*name)?)))
        {
            colors
                .merge(map, |color, [value, opacity]| (color[index], color[3]) = (value, opacity));
        }
        colors
    }

    /// How far each of a sector's samples is a hole, if any can be.
    pub(crate) fn into_holes(mut self, painted: &str) -> Option<Raster<u8>> {
        let (imported, painted) = (self.0.remove(IMPORTED_HOLE), self.0.remove(painted));
        let mut holes = imported
            .map(|map| map.map(|texel| texel[1]))
            .or_else(|| Some(Raster::filled(painted.as_ref()?.rect(), 0)))?;
        painted.iter().for_each(|painted| {
            holes.merge(painted, |hole, [value, opacity]| {
                *hole =
                    (mix(f32::from(*hole), value.into(), f32::from(opacity) / 255.0) + 0.5) as u8
            })
        });
        Some(holes)
    }
}
