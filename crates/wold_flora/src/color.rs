//! The colours that genes give.

use glam::Vec3;
use wold_mesh::from_srgb;

use crate::Dna;

/// A hue in degrees, and a saturation and a value from 0 to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hsv(pub(crate) f32, pub(crate) f32, pub(crate) f32);

impl Hsv {
    pub(crate) fn srgb(self) -> [u8; 4] {
        let (saturation, value) = (self.1.clamp(0.0, 1.0), self.2.clamp(0.0, 1.0));
        let [red, green, blue] = [5.0, 3.0, 1.0].map(|offset| {
            let sixths = self.0 / 60.0 + offset + 6.0;
            let sixths = sixths - (sixths / 6.0) as i32 as f32 * 6.0;
            (value * (1.0 - saturation * sixths.min(4.0 - sixths).clamp(0.0, 1.0)) * 255.0 + 0.5)
                as u8
        });
        [red, green, blue, 255]
    }

    pub(crate) fn linear(self) -> Vec3 {
        linear(self.srgb())
    }

    /// As a painter would light it: paler and yellower towards 1, and darker and bluer towards −1.
    pub(crate) fn lit(self, light: f32, hue_swing: f32) -> Self {
        let to_yellow = if (60.0..240.0).contains(&self.0) { -1.0 } else { 1.0 };
        Self(
            self.0 + to_yellow * light * hue_swing,
            self.1 * (1.0 - 0.06 * light),
            self.2 * (1.0 + 0.3 * light),
        )
    }
}

pub(crate) fn linear([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::from([red, green, blue].map(from_srgb))
}

impl Dna {
    pub(crate) fn leaf_hsv(&self) -> Hsv {
        Hsv(self.base_color, self.saturation, self.lightness)
    }

    pub(crate) fn bark_hsv(&self) -> Hsv {
        Hsv(self.bark_color, self.bark_saturation, self.bark_lightness)
    }

    /// Inner layers of petals are paler.
    pub(crate) fn petal_hsv(&self, layer: u32) -> Hsv {
        let layer = layer as f32;
        Hsv(
            self.petal_color + layer * 9.0,
            self.petal_saturation * (1.0 - 0.2 * layer),
            (0.97 + 0.02 * layer - 0.08 * self.petal_saturation).min(1.0),
        )
    }
}

pub(crate) const POLLEN: Hsv = Hsv(46.0, 0.82, 0.96);
