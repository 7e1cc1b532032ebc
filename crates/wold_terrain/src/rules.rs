//! Which materials lie where.
//!
//! Materials are laid in order, each over those before it, as far as its strongest rule holds.

use multiversion::multiversion;
use serde::{Deserialize, Serialize};
use wold_core::{Grid, Raster, Rect, noise};

use crate::slopes::{extended, gradients};
use crate::weights::{Weights, round_small};

/// How many samples around a place its materials depend on.
pub const RULE_APRON: i32 = 8;

/// The distance over which [`Rule::bulge`] is measured, where the spacing allows.
const BULGE_METRES: f64 = 12.0;

/// A range of values with soft ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Band {
    /// Where the range starts, at half strength. None means no lower end.
    pub from: Option<f32>,
    /// Where the range ends, at half strength. None means no upper end.
    pub to: Option<f32>,
    /// The width of each soft end.
    pub fade: f32,
    /// How far the rule's noise pushes the ends to and fro.
    pub jitter: f32,
}

/// Where a material lies: the places where all of the given bands hold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Rule {
    /// Degrees from level.
    pub slope: Option<Band>,
    /// Metres.
    pub height: Option<Band>,
    /// Degrees by which the ground falls away all round: above 0 on ridges, below 0 in hollows.
    pub bulge: Option<Band>,
    /// The rule's noise, from about −1 to 1.
    pub noise: Option<Band>,
    /// Metres across the blotches of the noise. Rules with the same size share their noise.
    pub noise_size: f32,
    /// How much of what lies beneath is covered, from 0 to 1.
    pub strength: f32,
}

impl Default for Rule {
    fn default() -> Self {
        Self {
            slope: None,
            height: None,
            bulge: None,
            noise: None,
            noise_size: 50.0,
            strength: 1.0,
        }
    }
}

impl Rule {
    /// Says what is wrong with the numbers, if anything is.
    pub fn validate(&self) -> Result<(), String> {
        let bands = [
            ("slope", self.slope),
            ("height", self.height),
            ("bulge", self.bulge),
            ("noise", self.noise),
        ];
        for (name, band) in bands {
            let Some(Band { from, to, fade, jitter }) = band else { continue };
            if [from, to].iter().flatten().any(|end| end.is_nan()) || !jitter.is_finite() {
                return Err(format!("`{name}` holds a value that is not a number"));
            } else if from.zip(to).is_some_and(|(from, to)| from > to) {
                return Err(format!("`{name}` has its `from` above its `to`"));
            } else if !(0.0..=1e6).contains(&fade) {
                return Err(format!("the `fade` of `{name}` is not from 0 to 1000000"));
            }
        }
        if !(0.01..=1e7).contains(&self.noise_size) {
            Err("`noise_size` is not from 0.01 to 10000000".into())
        } else if !(0.0..=1.0).contains(&self.strength) {
            Err("`strength` is not from 0 to 1".into())
        } else {
            Ok(())
        }
    }

    fn uses_noise(&self) -> bool {
        let jitters = |band: Option<Band>| band.is_some_and(|band| band.jitter != 0.0);
        self.noise.is_some() || jitters(self.slope) || jitters(self.height) || jitters(self.bulge)
    }

    /// Whether the rule can hold anywhere between two heights.
    fn reaches(&self, low: f32, high: f32) -> bool {
        self.height.is_none_or(|band| {
            // No value of the noise is as large as 3.
            let margin = band.fade + 3.0 * band.jitter.abs() + 1.0;
            band.from.is_none_or(|from| high > from - margin)
                && band.to.is_none_or(|to| low < to + margin)
        })
    }
}

impl Band {
    /// Scales each cover by how far its value is inside the band.
    #[inline]
    fn narrow(&self, covers: &mut [f32], values: &[f32], noise: &[f32]) {
        let (from, to) = (self.from.unwrap_or(f32::MIN), self.to.unwrap_or(f32::MAX));
        // A hard end still takes in its own value: `from = 0` holds on level ground.
        let (sharpness, at_end) =
            if self.fade > 0.0 { (1.0 / self.fade.max(1e-6), 0.5) } else { (1e6, 1.0) };
        for ((cover, value), noise) in covers.iter_mut().zip(values).zip(noise) {
            let value = value + noise * self.jitter;
            let t = ((value - from).min(to - value) * sharpness + at_end).clamp(0.0, 1.0);
            *cover *= t * t * (3.0 - 2.0 * t);
        }
    }
}

/// The materials at each sample of `rect`, which lies inside the world.
///
/// `heights` covers `rect` and [`RULE_APRON`] around it, as far as the world goes. `materials`
/// holds each material's rules; the first material lies under all the others.
pub fn apply_rules(
    grid: &Grid,
    seed: u32,
    materials: &[Vec<Rule>],
    heights: &Raster<i32>,
    rect: Rect,
) -> Raster<Weights> {
    let sets = materials.iter().map(Vec::as_slice).enumerate().skip(1).rev();
    let (heights, layers, noises) = prepare(grid, seed, sets, heights, rect);
    weigh(grid, &layers, &noises, &heights, rect)
}

/// How far the strongest rule of each set holds at each sample, unless none can anywhere.
///
/// The arguments are those of [`apply_rules`].
#[doc(hidden)]
pub fn rule_covers(
    grid: &Grid,
    seed: u32,
    sets: &[&[Rule]],
    heights: &Raster<i32>,
    rect: Rect,
) -> Vec<Option<Raster<f32>>> {
    let (heights, layers, noises) =
        prepare(grid, seed, sets.iter().copied().enumerate(), heights, rect);
    let mut covers = vec![None; sets.len()];
    for (layer, cover) in layers.iter().zip(cover_each(grid, &layers, &noises, &heights, rect)) {
        covers[layer.index as usize] = Some(cover);
    }
    covers
}

/// Each noise, by the bits of its size.
type Noises = Vec<(u32, Raster<f32>)>;

/// The heights with their apron, the sets of rules that can hold, and those rules' noises.
fn prepare<'a>(
    grid: &Grid,
    seed: u32,
    sets: impl Iterator<Item = (usize, &'a [Rule])>,
    heights: &Raster<i32>,
    rect: Rect,
) -> (Raster<i32>, Vec<Layer>, Noises) {
    let heights = extended(heights, grid.samples, rect.grown(RULE_APRON));
    let (low, high) = crate::patch::extremes(heights.values());
    let mut noises = Noises::new();
    let mut noise_index = |rule: &Rule| {
        let size = rule.noise_size.to_bits();
        noises.iter().position(|(known, _)| *known == size).unwrap_or_else(|| {
            let samples = (rule.noise_size / grid.spacing as f32).max(2.0);
            noises.push((size, noise::field(noise::hash(seed, size as i32, 0), rect, samples)));
            noises.len() - 1
        })
    };
    let layers: Vec<Layer> = sets
        .map(|(index, rules)| Layer {
            index: index as i32,
            rules: (rules.iter())
                .filter(|rule| rule.reaches(low as f32 * grid.step(), high as f32 * grid.step()))
                .map(|rule| (*rule, rule.uses_noise().then(|| noise_index(rule))))
                .collect(),
        })
        .filter(|layer| !layer.rules.is_empty())
        .collect();
    (heights, layers, noises)
}

/// A material's rules that can hold here, each with the index of its noise.
struct Layer {
    index: i32,
    rules: Vec<(Rule, Option<usize>)>,
}

impl Layer {
    /// Fills in how far its strongest rule holds along the row that starts at `from`.
    #[inline(always)]
    fn cover(
        &self,
        cover: &mut [f32],
        scratch: &mut [f32],
        [slope, height, bulge, silence]: [&[f32]; 4],
        noises: &[(u32, Raster<f32>)],
        from: [i32; 2],
    ) {
        cover.fill(0.0);
        for (rule, noise) in &self.rules {
            let noise = noise.map_or(silence, |index| noises[index].1.run(from, cover.len()));
            scratch.fill(rule.strength);
            let bands = [rule.slope, rule.height, rule.bulge, rule.noise];
            for (band, values) in bands.iter().zip([slope, height, bulge, noise]) {
                if let Some(band) = band {
                    band.narrow(scratch, values, noise);
                }
            }
            cover.iter_mut().zip(&*scratch).for_each(|(most, new)| *most = most.max(*new));
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn cover_each(
    grid: &Grid,
    layers: &[Layer],
    noises: &[(u32, Raster<f32>)],
    heights: &Raster<i32>,
    rect: Rect,
) -> Vec<Raster<f32>> {
    let mut covers: Vec<_> = layers.iter().map(|_| Raster::filled(rect, 0.0)).collect();
    let [mut slope, mut height, mut bulge, mut scratch, silence] =
        [(); 5].map(|()| vec![0.0_f32; rect.width()]);
    for z in rect.first[1]..=rect.last[1] {
        let from = [rect.first[0], z];
        measure(grid, heights, from, [&mut slope, &mut height, &mut bulge]);
        for (layer, cover) in layers.iter().zip(&mut covers) {
            layer.cover(
                cover.run_mut(from, rect.width()),
                &mut scratch,
                [&slope, &height, &bulge, &silence],
                noises,
                from,
            );
        }
    }
    covers
}

#[multiversion(targets("x86_64+avx2"))]
fn weigh(
    grid: &Grid,
    top_down: &[Layer],
    noises: &[(u32, Raster<f32>)],
    heights: &Raster<i32>,
    rect: Rect,
) -> Raster<Weights> {
    let width = rect.width();
    let mut weights = Raster::filled(rect, Weights::default());
    let [mut slope, mut height, mut bulge, mut bare, mut cover, mut rule_cover, silence] =
        [(); 7].map(|()| vec![0.0_f32; width]);
    let mut ranks = [(); 4].map(|()| vec![0_i32; width]);
    for z in rect.first[1]..=rect.last[1] {
        let from = [rect.first[0], z];
        measure(grid, heights, from, [&mut slope, &mut height, &mut bulge]);
        bare.fill(1.0);
        ranks.iter_mut().for_each(|rank| rank.fill(0));
        for layer in top_down {
            layer.cover(
                &mut cover,
                &mut rule_cover,
                [&slope, &height, &bulge, &silence],
                noises,
                from,
            );
            lay(layer.index, &cover, &mut bare, &mut ranks);
        }
        cover.fill(1.0);
        lay(0, &cover, &mut bare, &mut ranks);
        let [a, b, c, d] = &ranks;
        for ((((weights, a), b), c), d) in
            weights.run_mut(from, width).iter_mut().zip(a).zip(b).zip(c).zip(d)
        {
            *weights = Weights::from_ranked([*a, *b, *c, *d]);
        }
    }
    weights
}

/// Fills in slope, height and bulge for a row of samples.
#[inline(always)]
fn measure(grid: &Grid, heights: &Raster<i32>, from: [i32; 2], rows: [&mut [f32]; 3]) {
    let [slope, height, bulge] = rows;
    let width = slope.len();
    for (slope, [east, south]) in slope.iter_mut().zip(gradients(grid, heights, from, width)) {
        *slope = degrees_of((east * east + south * south).sqrt());
    }
    let reach = ((BULGE_METRES / grid.spacing) as i32).clamp(2, RULE_APRON);
    let step = grid.step();
    let scale = (step / (4.0 * reach as f32 * grid.spacing as f32)).to_degrees();
    let here = heights.run(from, width);
    height.iter_mut().zip(here).for_each(|(height, steps)| *height = *steps as f32 * step);
    bulge.fill(0.0);
    for [dx, dz] in [[reach, 0], [-reach, 0], [0, reach], [0, -reach]] {
        let around = heights.run([from[0] + dx, from[1] + dz], width);
        for ((bulge, here), around) in bulge.iter_mut().zip(here).zip(around) {
            *bulge += here.wrapping_sub(*around) as f32 * scale;
        }
    }
}

/// Gives a material its cover of what is still bare, and sorts it into the four heaviest.
#[inline(always)]
fn lay(index: i32, cover: &[f32], bare: &mut [f32], ranks: &mut [Vec<i32>; 4]) {
    let [a, b, c, d] = ranks;
    for (((((cover, bare), a), b), c), d) in cover.iter().zip(bare).zip(a).zip(b).zip(c).zip(d) {
        let weight = cover * *bare;
        *bare -= weight;
        let mut entry = round_small(weight * 4096.0) << 5 | index;
        for rank in [a, b, c, d] {
            (*rank, entry) = ((*rank).max(entry), (*rank).min(entry));
        }
    }
}

/// The angle of a rise over run that is not negative, within 0.05°.
#[inline]
fn degrees_of(rise: f32) -> f32 {
    let t = (rise - 1.0) / (rise + 1.0);
    (45.0 + t * (57.03 + t * t * (-16.54 + 4.546 * t * t))).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weights_on_a_plane(rise: f32, materials: &[Vec<Rule>]) -> Raster<Weights> {
        let samples = Rect::sized([-20, -20], 41, 41);
        let grid = Grid { spacing: 1.0, origin: [0.0; 2], samples, steps_per_metre: 64 };
        let heights = Raster::from_fn(samples, |[x, _]| grid.to_steps(x as f32 * rise));
        apply_rules(&grid, 0, materials, &heights, samples)
    }

    fn from(from: f32) -> Option<Band> {
        Some(Band { from: Some(from), ..Band::default() })
    }

    #[test]
    fn degrees_are_close_to_the_arc_tangent() {
        for degrees in 0..90 {
            let degrees = degrees as f32;
            assert!((degrees_of(degrees.to_radians().tan()) - degrees).abs() < 0.05, "{degrees}");
        }
    }

    #[test]
    fn a_slope_rule_holds_up_to_the_edge_of_the_world() {
        let materials = [vec![], vec![Rule { slope: from(40.0), ..Rule::default() }]];
        for (rise, index) in [(0.75, 0), (1.0, 1)] {
            let weights = weights_on_a_plane(rise, &materials);
            assert!(weights.values().iter().all(|weights| weights.shares()[0] == (index, 1.0)));
        }
    }

    #[test]
    fn a_later_material_covers_an_earlier_one() {
        let above = |height| vec![Rule { height: from(height), ..Rule::default() }];
        let weights = weights_on_a_plane(1.0, &[vec![], above(0.0), above(10.0)]);
        assert_eq!([-1, 0, 9, 10].map(|x| weights[[x, 0]].shares()[0].0), [0, 1, 1, 2]);
    }

    #[test]
    fn of_32_materials_the_four_heaviest_are_kept() {
        let mut materials = vec![vec![Rule { strength: 0.02, ..Rule::default() }]; 32];
        for (index, strength) in [(31, 0.1), (20, 0.5), (9, 0.4), (4, 0.9)] {
            materials[index][0].strength = strength;
        }
        let shares = weights_on_a_plane(0.0, &materials)[[0, 0]].shares();
        assert_eq!(shares.map(|(index, _)| index), [20, 4, 9, 31]);
    }
}
