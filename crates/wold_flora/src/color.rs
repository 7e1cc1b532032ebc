//! The colours that genes give.

use glam::Vec3;
use wold_mesh::from_srgb;

use crate::Dna;

/// The colour of a flower's centre.
pub(crate) const POLLEN: Hsv = Hsv { hue: 46.0, saturation: 0.82, value: 0.96 };

/// A colour as hue, saturation and value, over sRGB.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Hsv {
    /// In degrees: 0 is red, 120 green and 240 blue.
    pub(crate) hue: f32,
    /// From 0 to 1. It is clamped on conversion.
    pub(crate) saturation: f32,
    /// From 0 to 1. It is clamped on conversion.
    pub(crate) value: f32,
}

impl Hsv {
    /// The colour as opaque sRGB bytes.
    pub(crate) fn srgb(self) -> [u8; 4] {
        let saturation = self.saturation.clamp(0.0, 1.0);
        let value = self.value.clamp(0.0, 1.0);
        // Each channel is the same trapezium wave of the hue, at its own offset in sixths of the wheel.
        let channel = |offset: f32| {
            let sixths = self.hue / 60.0 + offset + 6.0;
            let sixths = sixths - (sixths / 6.0) as i32 as f32 * 6.0;
            let absence = sixths.min(4.0 - sixths).clamp(0.0, 1.0);
            (value * (1.0 - saturation * absence) * 255.0 + 0.5) as u8
        };
        [channel(5.0), channel(3.0), channel(1.0), 255]
    }

    /// The colour as linear RGB.
    pub(crate) fn linear(self) -> Vec3 {
        srgb_to_linear(self.srgb())
    }

    /// The colour as a painter would light it: paler and yellower as `light` nears 1, and darker and
    /// bluer as it nears −1. At either, the hue has moved by `hue_shift` degrees.
    pub(crate) fn lit(self, light: f32, hue_shift: f32) -> Self {
        let to_yellow = if (60.0..240.0).contains(&self.hue) { -1.0 } else { 1.0 };
        Self {
            hue: self.hue + to_yellow * light * hue_shift,
            saturation: self.saturation * (1.0 - 0.06 * light),
            value: self.value * (1.0 + 0.3 * light),
        }
    }
}

/// The linear RGB of sRGB bytes. Alpha is dropped.
pub(crate) fn srgb_to_linear([red, green, blue, _]: [u8; 4]) -> Vec3 {
    Vec3::from([red, green, blue].map(from_srgb))
}

impl Dna {
    pub(crate) fn leaf_hsv(&self) -> Hsv {
        Hsv { hue: self.base_color, saturation: self.saturation, value: self.lightness }
    }

    pub(crate) fn bark_hsv(&self) -> Hsv {
        Hsv { hue: self.bark_color, saturation: self.bark_saturation, value: self.bark_lightness }
    }

    /// The colour of the thinnest wood, which is dark even on a tree with white bark.
    pub(crate) fn twig_hsv(&self) -> Hsv {
        Hsv {
            hue: self.bark_color,
            saturation: self.bark_saturation.max(0.3),
            value: self.bark_lightness.min(0.36),
        }
    }

    /// The colour of twigs in winter. It is paler than in summer, when they lie in the shade of leaves.
    pub(crate) fn bare_twig_hsv(&self) -> Hsv {
        Hsv { hue: self.bark_color, saturation: 0.24, value: 0.46 }
    }

    /// The colour of a layer of petals, counted from the outermost. Inner layers are paler.
    pub(crate) fn petal_hsv(&self, layer: u32) -> Hsv {
        let layer = layer as f32;
        Hsv {
            hue: self.petal_color + layer * 9.0,
            saturation: self.petal_saturation * (1.0 - 0.2 * layer),
            value: (0.97 + 0.02 * layer - 0.08 * self.petal_saturation).min(1.0),
        }
    }
}
