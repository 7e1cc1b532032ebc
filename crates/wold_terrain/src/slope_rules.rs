//! The materials of slopes that stamps make, such as an embankment or the wall of a pit.
//!
//! The bake applies a world's [`Rule`]s to the untouched ground. Those that ask only for steepness
//! and height are kept as [`SlopeRule`]s, which the picture and queries apply as the game runs.

use serde::{Deserialize, Serialize};
use wold_core::noise::smoothstep;

use crate::{Band, MAX_MATERIALS, Rule};

/// Stands for the end of a range that has none. It stays finite through a shader's sums.
const NO_END: f32 = 1e9;
/// The width that a hard end is given.
const MIN_FADE: f32 = 1e-3;

/// A range of values with soft ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SoftRange {
    /// Where it starts, at half strength.
    pub from: f32,
    /// Where it ends, at half strength.
    pub to: f32,
    /// The width of each soft end.
    pub fade: f32,
}

impl SoftRange {
    /// A band without its jitter. With none, every value is inside.
    fn new(band: Option<Band>) -> Self {
        Self {
            from: band.and_then(|band| band.from).unwrap_or(-NO_END).max(-NO_END),
            to: band.and_then(|band| band.to).unwrap_or(NO_END).min(NO_END),
            fade: band.map_or(0.0, |band| band.fade).max(MIN_FADE),
        }
    }

    /// How far a value is inside, from 0 to 1.
    fn share(&self, value: f32) -> f32 {
        smoothstep(0.0, 1.0, (value - self.from).min(self.to - value) / self.fade + 0.5)
    }
}

/// Where a material lies on ground that stamps have made steeper. `masks.wgsl` does the same sums.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlopeRule {
    /// The material's index.
    pub material: u8,
    /// The degrees from level at which it lies.
    pub degrees: SoftRange,
    /// The heights at which it lies, in metres.
    pub height: SoftRange,
    /// The share of what lies beneath that it covers.
    pub strength: f32,
}

impl SlopeRule {
    /// The most that a world can have.
    pub const MAX_COUNT: usize = 32;

    /// The slope rules among each material's rules, from the top material down.
    ///
    /// They are those with a least slope and no `bulge`, `noise` or `water` band, which describe landforms.
    pub fn of_materials<'a>(materials: impl IntoIterator<Item = &'a [Rule]>) -> Vec<Self> {
        let mut slope_rules = Vec::new();
        // The first material lies beneath all others, whatever its rules.
        for (material, rules) in (0..).zip(materials).skip(1) {
            for rule in rules {
                let has_least_slope =
                    rule.slope.and_then(|band| band.from).is_some_and(|from| from > 0.0);
                if has_least_slope && [rule.bulge, rule.noise, rule.water] == [None; 3] {
                    slope_rules.push(Self {
                        material,
                        degrees: SoftRange::new(rule.slope),
                        height: SoftRange::new(rule.height),
                        strength: rule.strength,
                    });
                }
            }
        }
        slope_rules.reverse();
        slope_rules
    }

    /// Whether it can be applied in a world that has so many materials.
    pub fn is_valid(&self, materials: usize) -> bool {
        usize::from(self.material) < materials
    }
}

/// Adds to the shares of `materials` what `rules` lay where stamps have taken the slope from `untouched_degrees` to `degrees`.
///
/// The shares that are there already are the stamps' own, which lie on top.
pub(crate) fn lay_on_stamped_slope(
    rules: &[SlopeRule],
    materials: &mut [f64; MAX_MATERIALS],
    [untouched_degrees, degrees]: [f32; 2],
    height: f32,
) {
    if degrees <= untouched_degrees {
        return;
    }
    let mut uncovered = (1.0 - materials.iter().sum::<f64>()).max(0.0);
    for rule in rules {
        let gained = (rule.degrees.share(degrees) - rule.degrees.share(untouched_degrees)).max(0.0);
        let share = uncovered * f64::from(gained * rule.height.share(height) * rule.strength);
        materials[usize::from(rule.material)] += share;
        uncovered -= share;
    }
}
