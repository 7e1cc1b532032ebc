//! Converts `KHR_materials_pbrSpecularGlossiness` to metallic-roughness.

use glam::{Vec3, Vec4};
use serde::Deserialize;

/// The reflectance of a surface that is no metal, in glTF.
const DIELECTRIC_SPECULAR: f32 = 0.04;

/// The factors of a specular-glossiness material, or its values at one texel. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub(super) struct SpecularGlossiness {
    #[serde(rename = "diffuseFactor")]
    pub diffuse: Vec4,
    #[serde(rename = "specularFactor")]
    pub specular: Vec3,
    #[serde(rename = "glossinessFactor")]
    pub glossiness: f32,
}

impl Default for SpecularGlossiness {
    fn default() -> Self {
        Self { diffuse: Vec4::ONE, specular: Vec3::ONE, glossiness: 1.0 }
    }
}

/// A surface in glTF's own model.
pub(super) struct MetallicRoughness {
    pub base_color: Vec4,
    pub metallic: f32,
    pub roughness: f32,
}

impl SpecularGlossiness {
    /// The metallic-roughness surface that reflects as much light, diffusely and specularly.
    ///
    /// With base colour `b` and metalness `m`, a surface's specular colour is `0.04 (1 - m) + b m`,
    /// and its diffuse one is `0.96 b (1 - m)`. Eliminating `b` leaves a quadratic in `m`.
    pub(super) fn to_metallic_roughness(self) -> MetallicRoughness {
        let unreflected = 1.0 - self.specular.max_element();
        let diffuse = self.diffuse.truncate() * unreflected / (1.0 - DIELECTRIC_SPECULAR);
        let specular_brightness = brightness(self.specular);

        let mut metallic = 0.0;
        if specular_brightness > DIELECTRIC_SPECULAR {
            let a = DIELECTRIC_SPECULAR;
            let b = brightness(diffuse) + specular_brightness - 2.0 * DIELECTRIC_SPECULAR;
            let c = DIELECTRIC_SPECULAR - specular_brightness;
            metallic = (((b * b - 4.0 * a * c).sqrt() - b) / (2.0 * a)).clamp(0.0, 1.0);
        }

        // Each equation gives a base colour. The diffuse one is the surer for a dielectric, and the
        // specular one for a metal.
        let from_diffuse = diffuse / (1.0 - metallic).max(1e-6);
        let from_specular =
            (self.specular - DIELECTRIC_SPECULAR * (1.0 - metallic)) / metallic.max(1e-6);
        let color = from_diffuse.lerp(from_specular, metallic * metallic);
        MetallicRoughness {
            base_color: color.clamp(Vec3::ZERO, Vec3::ONE).extend(self.diffuse.w),
            metallic,
            roughness: 1.0 - self.glossiness,
        }
    }
}

/// How bright a colour looks, with Rec. 601's weights.
fn brightness(color: Vec3) -> f32 {
    (color * color).dot(Vec3::new(0.299, 0.587, 0.114)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gold_becomes_a_metal_and_paint_does_not() {
        let specular = Vec3::new(1.0, 0.77, 0.34);
        let gold = SpecularGlossiness { diffuse: Vec4::W, specular, glossiness: 0.75 };
        let gold = gold.to_metallic_roughness();
        assert!(gold.metallic > 0.99 && gold.base_color.abs_diff_eq(specular.extend(1.0), 0.01));
        assert_eq!(gold.roughness, 0.25);

        let diffuse = Vec4::new(0.1, 0.6, 0.2, 0.5);
        let paint = SpecularGlossiness { diffuse, specular: Vec3::splat(0.04), glossiness: 0.0 };
        let paint = paint.to_metallic_roughness();
        assert!(paint.metallic < 0.01 && paint.base_color.abs_diff_eq(diffuse, 0.01));
    }
}
