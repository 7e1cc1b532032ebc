//! What a material file says, once it is checked. Colours are linear.

use serde::{Deserialize, Serialize};

use crate::Ramp;

/// The specular model of a Cook-Torrance material. All but the default are for comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Highlight {
    /// Diffuse light alone.
    None,
    /// A Phong highlight of the same size and peak, with no Fresnel term.
    Phong,
    /// A Cook-Torrance highlight, with the Beckmann distribution.
    #[default]
    CookTorrance,
}

/// How a picture fills a screen of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// The picture is stretched to the screen's shape.
    #[default]
    Stretch,
    /// All of the picture shows, between black bars.
    Fit,
    /// The picture covers the screen, and loses two edges.
    Crop,
}

/// The role of a file that a material names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum FileUsage {
    /// The base colour texture, in sRGB.
    Albedo,
    /// The tangent-space normal map.
    Normal,
    /// The texture whose channels are roughness, tint, reflectance and lightwarp.
    Rtnl,
    /// The lightwarp ramp, which gives diffuse light by the angle to the light.
    Ramp,
    /// The clip that a screen plays.
    Film,
}

impl FileUsage {
    /// The key under which a material file names a file of this role.
    pub fn key(self) -> &'static str {
        match self {
            Self::Albedo => "albedo",
            Self::Normal => "normal",
            Self::Rtnl => "rtnl",
            Self::Ramp => "ramp",
            Self::Film => "film",
        }
    }
}

/// The settings of a Cook-Torrance material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CookTorranceSettings {
    /// The base colour, or `None` if the file states none.
    pub color: Option<[f32; 3]>,
    /// The Beckmann roughness, from 0 to 1, where there is no RTNL texture.
    pub roughness: f32,
    /// How far highlights take the base colour, from 0 to 1, where there is no RTNL texture.
    pub tint: f32,
    /// The reflectance at normal incidence, from 0 to 10, where there is no RTNL texture.
    pub reflectance: f32,
    /// How far the ramp replaces Lambert's falloff, from 0 to 1, where there is no RTNL texture.
    pub lightwarp: f32,
    /// The strength of diffuse light, from 0 to 1.
    pub diffuse: f32,
    /// The strength of the rim light, from 0 to 10.
    pub rim: f32,
    /// The exponent of the rim light's falloff, from 0.5 to 64. A higher one gives a thinner rim.
    pub rim_power: f32,
    /// The built-in ramp, if the file names one. A ramp image is listed among its files.
    pub ramp: Option<Ramp>,
    /// The specular model.
    pub highlight: Highlight,
}

impl Default for CookTorranceSettings {
    fn default() -> Self {
        Self {
            color: None,
            roughness: 0.3,
            tint: 0.0,
            reflectance: 0.04,
            lightwarp: 1.0,
            diffuse: 1.0,
            rim: 0.0,
            rim_power: 4.0,
            ramp: None,
            highlight: Highlight::CookTorrance,
        }
    }
}

/// The settings of a glass material: a solid that refracts light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Glass {
    /// The index of refraction, from 1 to 4.
    pub ior: f32,
    /// The colour that white light has after passing through `depth` of the solid.
    pub color: [f32; 3],
    /// The metres of the solid that turn white light into `color`.
    pub depth: f32,
    /// The share of light that `depth` of the solid scatters, as frost does.
    pub cloudiness: f32,
    /// The roughness of the surface, from 0 to 1.
    pub roughness: f32,
}

impl Default for Glass {
    fn default() -> Self {
        Self { ior: 1.5, color: [1.0; 3], depth: 0.1, cloudiness: 0.0, roughness: 0.05 }
    }
}

/// The settings of a video material: a screen that plays a film.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Video {
    /// How the picture fills a screen of another shape.
    pub fit: Fit,
    /// The texture coordinates that the picture covers: left, top, right and bottom.
    pub rect: [f32; 4],
    /// The screen's width over its height, or `None` to measure it from the mesh.
    pub aspect: Option<f32>,
    /// How brightly the picture shines, up to 100. At 0 it is lit like paint.
    pub glow: f32,
    /// Whether the film starts again at its end.
    pub loops: bool,
    /// The loudness of the sound, from 0 to 10.
    pub volume: f32,
    /// The metres within which the sound is heard.
    pub reach: f32,
}

impl Default for Video {
    fn default() -> Self {
        Self {
            fit: Fit::Stretch,
            rect: [0.0, 0.0, 1.0, 1.0],
            aspect: None,
            glow: 1.0,
            loops: true,
            volume: 1.0,
            reach: 40.0,
        }
    }
}

/// The checked contents of a material file, of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum MaterialDefinition {
    /// A file with `kind = "cook-torrance"`.
    CookTorrance(CookTorranceSettings),
    /// A file with `kind = "glass"`.
    Glass(Glass),
    /// A file with `kind = "video"`.
    Video(Video),
}
