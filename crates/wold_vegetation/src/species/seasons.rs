//! How a species changes through the year.

use glam::Vec3;
use serde::{Deserialize, Serialize};
use wold_flora::Dna;

/// The index of the texture that takes the foliage's place as leaves fall, in a species that sheds them.
pub const BARE_FOLIAGE_TEXTURE: usize = 3;

/// What the seasons do to a species. The default is nothing, as for a rock or a model.
///
/// Each colour is linear, and is divided by the luminance of the leaves in summer. So the luminance
/// of a pixel in summer, times one of these, is that pixel's colour in another season.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SeasonalFoliage {
    /// The share of the leaves that turn in autumn and are gone in winter.
    pub leaf_fall: f32,
    /// How thickly it blossoms in spring, from 0 to 1.
    pub spring_blossom: f32,
    /// The leaves in summer.
    pub summer: Vec3,
    /// The leaves once they have turned.
    pub autumn: Vec3,
    /// The petals in spring.
    pub blossom: Vec3,
    /// The twigs.
    pub twigs: Vec3,
}

impl SeasonalFoliage {
    /// What the genes say.
    pub fn of(dna: &Dna) -> Self {
        const LUMINANCE: Vec3 = Vec3::new(0.2126, 0.7152, 0.0722);
        let colors = dna.seasonal_colors();
        let luminance = colors.summer.dot(LUMINANCE);
        Self {
            leaf_fall: dna.leaf_fall.clamp(0.0, 1.0),
            spring_blossom: dna.spring_blossom.clamp(0.0, 1.0),
            summer: colors.summer / luminance,
            autumn: colors.autumn / luminance,
            blossom: colors.blossom / luminance,
            twigs: colors.twigs / luminance,
        }
    }
}
