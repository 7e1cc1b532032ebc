//! What a material file says, once it is checked. Colours are linear.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Ramp;

/// Which highlight a Cook-Torrance material shows. The others are for comparison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Highlight {
    /// Diffuse light alone.
    None,
    /// Phong's, of the same size and peak, with no Fresnel term.
    Phong,
    /// Cook and Torrance's, with Beckmann's distribution.
    #[default]
    CookTorrance,
}

/// How a picture fills a screen of another shape.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    /// It takes the screen's shape.
    #[default]
    Stretch,
    /// All of it shows, between black bars.
    Fit,
    /// It covers the screen, and loses two edges.
    Crop,
}

/// What a file that a material names is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is named as its key is")]
pub enum Usage {
    Albedo,
    Normal,
    Rtnl,
    Ramp,
    Film,
}

impl Usage {
    /// The key that names it.
    pub fn key(self) -> &'static str {
        ["albedo", "normal", "rtnl", "ramp", "film"][self as usize]
    }
}

/// A Cook-Torrance material.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the manual has each key")]
pub struct Shiny {
    pub color: Option<[f32; 3]>,
    pub roughness: f32,
    pub tint: f32,
    pub reflectance: f32,
    pub lightwarp: f32,
    pub diffuse: f32,
    pub rim: f32,
    pub rim_power: f32,
    pub ramp: Option<Ramp>,
    pub highlight: Highlight,
}

impl Default for Shiny {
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

/// A solid that bends light.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the manual has each key")]
pub struct Glass {
    pub ior: f32,
    pub color: [f32; 3],
    pub depth: f32,
    pub cloudiness: f32,
    pub roughness: f32,
}

impl Default for Glass {
    fn default() -> Self {
        Self { ior: 1.5, color: [1.0; 3], depth: 0.1, cloudiness: 0.0, roughness: 0.05 }
    }
}

/// A screen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the manual has each key")]
pub struct Video {
    pub fit: Fit,
    pub rect: [f32; 4],
    pub aspect: Option<f32>,
    pub glow: f32,
    pub loops: bool,
    pub volume: f32,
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

/// A material of any kind.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each is its kind")]
pub enum Definition {
    CookTorrance(Shiny),
    Glass(Glass),
    Video(Video),
}

/// The files that one names, as it writes them.
pub(crate) type Named = BTreeMap<Usage, String>;
