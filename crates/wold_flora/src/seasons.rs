//! The colours that a species has through the year.

use glam::Vec3;

use crate::Dna;
use crate::color::Hsv;

/// The mean linear colours of a species' parts in each season.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeasonalColors {
    /// The sprays in summer, with any blossom that they have then.
    pub summer: Vec3,
    /// The leaves once they have turned.
    pub autumn: Vec3,
    /// The petals in spring.
    pub blossom: Vec3,
    /// The twigs, which are most of a bare crown.
    pub twigs: Vec3,
}

impl Dna {
    /// The colours that the genes give the species through the year.
    pub fn seasonal_colors(&self) -> SeasonalColors {
        let dna = self.clamped();
        let petals = dna.petal_hsv(0);
        // Blossom among green leaves must be pale, or from afar the two mix to brown.
        let blossom = Hsv { saturation: 0.3 * petals.saturation, ..petals }.linear();
        SeasonalColors {
            summer: dna.leaf_hsv().linear().lerp(petals.linear(), dna.blossom),
            autumn: Hsv { hue: dna.autumn_color, saturation: 0.76, value: 0.58 }.linear(),
            blossom,
            twigs: dna.bare_twig_hsv().linear(),
        }
    }
}
