//! The `[[material]]` table of `world.toml`: a kind of ground.

use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_schema::{KeyErrors, Target, choice, schema};
use wold_terrain::Rule;

/// A ground texture that Wold generates, which a material names as its `look`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum GeneratedTexture {
    /// Blades in tufts.
    Grass,
    /// Low leafy growth and moss.
    Heath,
    /// Earth with small stones.
    Soil,
    /// Loose stones.
    Gravel,
    /// Cracked, layered stone.
    Rock,
    /// Rippled sand.
    Sand,
    /// Drifted snow.
    Snow,
    /// One even colour.
    Plain,
}
choice!(GeneratedTexture);

schema! {
    /// A `[[material]]`: a kind of ground, and where it lies. Paths count from the world's folder.
    #[non_exhaustive]
    pub struct Material {
        /// What games and commands call the material.
        #[key(hidden)]
        pub name: String,
        /// The texture to generate where there is no `albedo`.
        pub look: Option<GeneratedTexture>,
        /// The mean colour that the texture is brought to, as `"#rrggbb"`. Beside a `look` it
        /// belongs to that, so an `albedo` replaces both.
        #[key(color)]
        color: Option<String>,
        /// A colour image, as PNG or JPEG.
        #[key(refers_to(Target::IMAGE))]
        pub albedo: Option<String>,
        /// A tangent-space normal map, with green up as in OpenGL.
        #[key(refers_to(Target::IMAGE))]
        pub normal: Option<String>,
        /// Whether the normal map has green down, as in DirectX.
        pub normal_directx: bool = false,
        /// A grey image whose bright parts show first in a blend. Without one, the albedo's
        /// brightness serves.
        #[key(refers_to(Target::IMAGE))]
        pub height: Option<String>,
        /// A grey image that is white where the ground is matt.
        #[key(refers_to(Target::IMAGE))]
        pub roughness_map: Option<String>,
        /// A grey image that is dark where little ambient light arrives.
        #[key(refers_to(Target::IMAGE))]
        pub occlusion: Option<String>,
        /// A packed image with occlusion in red and roughness in green, often called ARM or ORM.
        /// Ground is no metal, so its blue is not used.
        #[key(refers_to(Target::IMAGE))]
        pub arm: Option<String>,
        /// Metres across one copy of the texture.
        #[key(range(0.05..=1024.0), unit(" m"), initial(&[4.0]))]
        pub repeat: Option<f32>,
        /// Perceptual roughness, from shiny to matt. A map is brought to this mean.
        #[key(range(0.0..=1.0), initial(&[1.0]))]
        pub roughness: Option<f32>,
        /// Whether the texture turns with a road that lays it, so that its top-to-bottom runs along the road.
        pub follows_roads: bool = false,
        /// The material lies wherever any of these rules holds, and where it is painted.
        pub rules as "rule": Vec<Rule>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        if self.color.is_some() && self.color.as_deref().and_then(parse_color).is_none() {
            errors.add("color", "`color` is not six hexadecimal digits, like \"#6b8e3a\"");
        }
        let has_separate_maps = self.roughness_map.is_some() || self.occlusion.is_some();
        let cause = "`arm` takes the place of `roughness_map` and `occlusion`, so give one or the other";
        errors.require(self.arm.is_none() || !has_separate_maps, "arm", cause);
    }
}

impl Material {
    /// The keys that name images.
    pub const IMAGE_KEYS: [&str; 6] =
        ["albedo", "normal", "height", "roughness_map", "occlusion", "arm"];

    /// The sRGB colour that the texture's mean is brought to, if there is one.
    ///
    /// A photo does not take the colour of the generated texture that it replaces.
    pub fn color(&self) -> Option<[u8; 3]> {
        if self.look.is_some() && self.albedo.is_some() {
            return None;
        }
        parse_color(self.color.as_ref()?)
    }

    /// Keeps an edit from `old` to this from being a surprise: a new photo starts in its own
    /// colours, and a colour that is chosen for a photo shows.
    pub fn settle_color_after_edit(&mut self, old: &Self) {
        if self.albedo.is_none() {
            return;
        }
        if self.albedo != old.albedo {
            self.color = None;
        } else if self.color != old.color {
            self.look = None;
        }
    }
}

/// The red, green and blue of a colour that is written as `#rrggbb`.
pub fn parse_color(written: &str) -> Option<[u8; 3]> {
    let digits = written.trim().trim_start_matches('#');
    if digits.len() != 6 {
        return None;
    }
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

/// The words of an image file's name, in lower case. Texture libraries say there what each image is.
pub fn words_of_image_name(file: &Path) -> Vec<String> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = stem.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Whether a normal map's name says that its green is down, as in `rock_nor_dx_2k.png` or `Rock_NormalDX.jpg`.
pub fn is_named_as_directx(file: &Path) -> bool {
    let is_directx = |word: &String| ["dx", "normaldx", "directx"].contains(&word.as_str());
    words_of_image_name(file).iter().any(is_directx)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn material(keys: &str) -> Material {
        toml::from_str(&format!("name = 'a'\n{keys}")).unwrap()
    }

    #[test]
    fn a_photo_has_its_own_colours_until_one_is_chosen_for_it() {
        let generated = material("look = 'grass'\ncolor = '#00ff00'");
        assert_eq!(generated.color(), Some([0, 255, 0]));
        assert_eq!(material("look = 'grass'\ncolor = '#00ff00'\nalbedo = 'a.png'").color(), None);

        let mut photo = Material { albedo: Some("a.png".into()), ..generated.clone() };
        photo.settle_color_after_edit(&generated);
        assert_eq!(photo.color(), None);

        let mut tinted = Material { color: Some("#0000ff".into()), ..photo.clone() };
        tinted.settle_color_after_edit(&photo);
        assert_eq!(tinted.color(), Some([0, 0, 255]));

        let mut replaced = Material { albedo: Some("b.png".into()), ..tinted.clone() };
        replaced.settle_color_after_edit(&tinted);
        assert_eq!(replaced.color(), None);
    }
}
