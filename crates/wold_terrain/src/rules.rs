//! Which materials lie where.
//!
//! Materials are laid in order, each over those before it, as far as its strongest rule holds.

use multiversion::multiversion;
use wold_core::{Grid, Raster, Rect, noise};
use wold_schema::{KeyErrors, schema};

use crate::slopes::{extended, gradients};
use crate::weights::{Weights, round_small};

/// How many samples around a place its materials depend on.
pub const RULE_APRON: i32 = 8;

/// The distance from water of a place that has none within reach of any rule, in metres.
pub const FAR_FROM_WATER: f32 = 1e4;
/// A [`Rule::water`] band reaches no more than this many metres from a waterline.
const MAX_WATER_REACH: f32 = 250.0;

/// The distance over which [`Rule::bulge`] is measured, where the spacing allows.
const BULGE_METRES: f64 = 12.0;

schema! {
    /// A range of values with soft ends.
    #[derive(Copy)]
    #[non_exhaustive]
    pub struct Band {
        /// Where the band starts, at half strength. Without one it has no lower end.
        pub from: Option<f32>,
        /// Where the band ends, at half strength. Without one it has no upper end.
        pub to: Option<f32>,
        /// The width of each soft end.
        #[key(range(0.0..=1e6))]
        pub fade: f32 = 0.0,
        /// How far the rule's noise moves the ends to and fro.
        pub jitter: f32 = 0.0,
    }
}

schema! {
    /// Where a material or a plant is found: the places where all of the given bands hold.
    #[derive(Copy)]
    #[non_exhaustive]
    pub struct Rule {
        /// A band of degrees from level.
        #[key(form_range(0.0..=90.0))]
        pub slope: Option<Band>,
        /// A band of heights, in metres.
        #[key(form_range(-1e4..=1e4))]
        pub height: Option<Band>,
        /// A band of degrees by which the ground falls away all round: above 0 on ridges, and
        /// below 0 in hollows.
        #[key(form_range(-90.0..=90.0))]
        pub bulge: Option<Band>,
        /// A band of metres from the waterline of the nearest river or lake, up to 200. They are below 0 in the water.
        #[key(form_range(-200.0..=200.0))]
        pub water: Option<Band>,
        /// A band of the rule's noise, which runs from about −1 to 1.
        #[key(form_range(-1.0..=1.0))]
        pub noise: Option<Band>,
        /// Metres across the blotches of the noise. Rules with the same size share their noise.
        #[key(range(Rule::NOISE_SIZES), unit(" m"))]
        pub noise_size: f32 = Rule::DEFAULT_NOISE_SIZE,
        /// The share of what lies beneath that is covered.
        #[key(range(0.0..=1.0))]
        pub strength: f32 = 1.0,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        Band::check_ends(self.slope, "slope", errors);
        Band::check_ends(self.height, "height", errors);
        Band::check_ends(self.bulge, "bulge", errors);
        Band::check_ends(self.noise, "noise", errors);
        Band::check_water(self.water, errors);
    }
}

impl Rule {
    /// The metres that [`Self::noise_size`] may be.
    pub const NOISE_SIZES: std::ops::RangeInclusive<f64> = 0.01..=1e7;
    /// The metres that [`Self::noise_size`] is if it is left out.
    pub const DEFAULT_NOISE_SIZE: f32 = 50.0;

    /// Whether any of the rule's bands reads the noise.
    fn uses_noise(&self) -> bool {
        let jitters = |band: Option<Band>| band.is_some_and(|band| band.jitter != 0.0);
        self.noise.is_some()
            || [self.slope, self.height, self.bulge, self.water].into_iter().any(jitters)
    }

    /// The metres from a waterline within which the distance to it matters to this rule.
    pub fn water_reach(&self) -> f32 {
        self.water.map_or(0.0, |band| band.reach())
    }

    /// Whether the rule holds only near a river or a lake.
    fn needs_water(&self) -> bool {
        self.water.is_some_and(|band| band.to.is_some())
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
    /// Checks that the `band` under `key`, if there is one, has numbers for ends, in the right order.
    pub fn check_ends(band: Option<Self>, key: &str, errors: &mut KeyErrors) {
        let Some(Self { from, to, jitter, .. }) = band else { return };
        let from = from.unwrap_or(f32::NEG_INFINITY);
        let to = to.unwrap_or(f32::INFINITY);
        if from.is_nan() || to.is_nan() || !jitter.is_finite() {
            errors.add(key, format_args!("`{key}` holds a value that is not a number"));
        } else if from > to {
            errors.add(key, format_args!("`{key}` has its `from` above its `to`"));
        }
    }

    /// Checks the band of a `water` key, if there is one.
    pub fn check_water(band: Option<Self>, errors: &mut KeyErrors) {
        Self::check_ends(band, "water", errors);
        let is_too_far = band.is_some_and(|band| band.reach() > MAX_WATER_REACH);
        let cause =
            format!("with its `fade` and `jitter`, `water` reaches past {MAX_WATER_REACH} m");
        errors.require(!is_too_far, "water", cause);
    }

    /// How far from 0 a value can be, and still lie in one of the band's soft ends.
    fn reach(&self) -> f32 {
        let farthest = [self.from, self.to].into_iter().flatten().map(f32::abs).fold(0.0, f32::max);
        // No value of the noise is as large as 3.
        farthest + self.fade + 3.0 * self.jitter.abs()
    }

    /// Multiplies each cover by a smoothstep of how far its value is inside the band.
    #[inline]
    fn narrow(&self, covers: &mut [f32], values: &[f32], noise: &[f32]) {
        let from = self.from.unwrap_or(f32::MIN);
        let to = self.to.unwrap_or(f32::MAX);
        // A hard end still takes in its own value: `from = 0` holds on level ground.
        let is_soft = self.fade > 0.0;
        let sharpness = if is_soft { 1.0 / self.fade.max(1e-6) } else { 1e6 };
        let at_end = if is_soft { 0.5 } else { 1.0 };
        for ((cover, value), noise) in covers.iter_mut().zip(values).zip(noise) {
            let value = value + noise * self.jitter;
            let t = ((value - from).min(to - value) * sharpness + at_end).clamp(0.0, 1.0);
            *cover *= t * t * (3.0 - 2.0 * t);
        }
    }
}

/// What rules read about some ground. It covers the samples that they are applied to, and
/// [`RULE_APRON`] around those, as far as the world goes.
#[derive(Clone, Copy, Debug)]
pub struct RuleGround<'a> {
    /// Each sample's height, in steps.
    pub heights: &'a Raster<i32>,
    /// Each sample's metres from the waterline of a river or a lake, unless all are [`FAR_FROM_WATER`].
    pub water: Option<&'a Raster<f32>>,
}

/// The materials at each sample of `rect`, which lies inside the world.
///
/// `materials` holds each material's rules; the first material lies under all the others.
pub fn apply_rules(
    grid: &Grid,
    seed: u32,
    materials: &[Vec<Rule>],
    ground: RuleGround,
    rect: Rect,
) -> Raster<Weights> {
    let top_down = materials.iter().map(Vec::as_slice).enumerate().skip(1).rev();
    let inputs = RuleInputs::new(grid, seed, top_down, ground, rect);
    weigh(grid, &inputs, rect)
}

/// For each set of rules, how far its strongest holds at each sample of `rect`, from 0 to 1.
///
/// A set whose rules cannot hold anywhere in `rect` gives `None`.
pub fn rule_covers(
    grid: &Grid,
    seed: u32,
    sets: &[&[Rule]],
    ground: RuleGround,
    rect: Rect,
) -> Vec<Option<Raster<f32>>> {
    let inputs = RuleInputs::new(grid, seed, sets.iter().copied().enumerate(), ground, rect);
    let mut covers = vec![None; sets.len()];
    for (set, cover) in inputs.sets.iter().zip(cover_each(grid, &inputs, rect)) {
        covers[set.index as usize] = Some(cover);
    }
    covers
}

/// All that is needed to evaluate some sets of rules over one rectangle.
struct RuleInputs<'a> {
    /// The heights, with a full apron. Past the world's edge they are extrapolated.
    heights: Raster<i32>,
    /// The metres from water, unless all is far from any.
    water: Option<&'a Raster<f32>>,
    /// The sets that have a rule that can hold here.
    sets: Vec<RuleSet>,
    /// The noises that those rules read.
    noises: Vec<NoiseField>,
}

/// The noise of all rules with one `noise_size`.
struct NoiseField {
    size_bits: u32,
    values: Raster<f32>,
}

/// The rules of one material or vegetation layer that can hold in a rectangle.
struct RuleSet {
    /// Which material or layer it is.
    index: i32,
    /// Each rule, with the index of its noise if it reads one.
    rules: Vec<(Rule, Option<usize>)>,
}

impl<'a> RuleInputs<'a> {
    /// Leaves out the rules that cannot hold at these heights, and makes the others' noises.
    fn new<'b>(
        grid: &Grid,
        seed: u32,
        all_sets: impl Iterator<Item = (usize, &'b [Rule])>,
        RuleGround { heights, water }: RuleGround<'a>,
        rect: Rect,
    ) -> Self {
        let heights = extended(heights, grid.samples, rect.grown(RULE_APRON));
        let (lowest_steps, highest_steps) = crate::patch::extremes(heights.values());
        let low = lowest_steps as f32 * grid.step();
        let high = highest_steps as f32 * grid.step();

        let mut inputs = Self { heights, water, sets: Vec::new(), noises: Vec::new() };
        let can_hold =
            |rule: &&Rule| rule.reaches(low, high) && (water.is_some() || !rule.needs_water());
        for (index, all_rules) in all_sets {
            let mut rules = Vec::new();
            for rule in all_rules.iter().filter(can_hold) {
                let noise = rule.uses_noise().then(|| inputs.noise_index(grid, seed, rule, rect));
                rules.push((*rule, noise));
            }
            if !rules.is_empty() {
                inputs.sets.push(RuleSet { index: index as i32, rules });
            }
        }
        inputs
    }

    /// The index of the noise that `rule` reads, which is made if no earlier rule has read it.
    fn noise_index(&mut self, grid: &Grid, seed: u32, rule: &Rule, rect: Rect) -> usize {
        let size_bits = rule.noise_size.to_bits();
        if let Some(index) = self.noises.iter().position(|noise| noise.size_bits == size_bits) {
            return index;
        }
        let samples_across = (rule.noise_size / grid.spacing as f32).max(2.0);
        let values = noise::field(noise::hash(seed, size_bits as i32, 0), rect, samples_across);
        self.noises.push(NoiseField { size_bits, values });
        self.noises.len() - 1
    }
}

/// What rules read along one row of samples. Working row by row lets the loops vectorise.
struct RowMeasures {
    /// The row's first sample.
    start: [i32; 2],
    slope: Vec<f32>,
    height: Vec<f32>,
    bulge: Vec<f32>,
    water: Vec<f32>,
    /// Stands in for the noise of a rule that reads none.
    zeros: Vec<f32>,
}

impl RowMeasures {
    fn new(width: usize) -> Self {
        let row = || vec![0.0; width];
        let water = vec![FAR_FROM_WATER; width];
        Self { start: [0; 2], slope: row(), height: row(), bulge: row(), water, zeros: row() }
    }

    /// Measures the row that begins at `start`.
    #[inline(always)]
    fn measure(&mut self, grid: &Grid, inputs: &RuleInputs, start: [i32; 2]) {
        self.start = start;
        let width = self.slope.len();
        if let Some(water) = inputs.water {
            self.water.copy_from_slice(water.run(start, width));
        }

        let heights = &inputs.heights;
        let gradients = gradients(grid, heights, start, width);
        for (slope, [east, south]) in self.slope.iter_mut().zip(gradients) {
            *slope = degrees_of((east * east + south * south).sqrt());
        }

        let step = grid.step();
        let here = heights.run(start, width);
        for (height, steps) in self.height.iter_mut().zip(here) {
            *height = *steps as f32 * step;
        }

        // Bulge is the mean angle down to four samples around, by the small-angle approximation.
        let reach = ((BULGE_METRES / grid.spacing) as i32).clamp(2, RULE_APRON);
        let scale = (step / (4.0 * reach as f32 * grid.spacing as f32)).to_degrees();
        self.bulge.fill(0.0);
        for [dx, dz] in [[reach, 0], [-reach, 0], [0, reach], [0, -reach]] {
            let around = heights.run([start[0] + dx, start[1] + dz], width);
            for ((bulge, here), around) in self.bulge.iter_mut().zip(here).zip(around) {
                *bulge += here.wrapping_sub(*around) as f32 * scale;
            }
        }
    }
}

impl RuleSet {
    /// Fills `cover` with how far the strongest rule holds along a row. `scratch` is as long.
    #[inline(always)]
    fn cover(
        &self,
        cover: &mut [f32],
        scratch: &mut [f32],
        row: &RowMeasures,
        noises: &[NoiseField],
    ) {
        cover.fill(0.0);
        for (rule, noise_index) in &self.rules {
            let noise = match noise_index {
                Some(index) => noises[*index].values.run(row.start, cover.len()),
                None => &row.zeros,
            };
            scratch.fill(rule.strength);
            let bands = [
                (rule.slope, &row.slope[..]),
                (rule.height, &row.height[..]),
                (rule.bulge, &row.bulge[..]),
                (rule.water, &row.water[..]),
                (rule.noise, noise),
            ];
            for (band, values) in &bands {
                if let Some(band) = band {
                    band.narrow(scratch, values, noise);
                }
            }
            for (strongest, new) in cover.iter_mut().zip(&*scratch) {
                *strongest = strongest.max(*new);
            }
        }
    }
}

/// How far each set of rules holds at each sample of `rect`.
#[multiversion(targets("x86_64+avx2"))]
fn cover_each(grid: &Grid, inputs: &RuleInputs, rect: Rect) -> Vec<Raster<f32>> {
    let width = rect.width();
    let mut covers: Vec<_> = inputs.sets.iter().map(|_| Raster::filled(rect, 0.0)).collect();
    let mut row = RowMeasures::new(width);
    let mut scratch = vec![0.0_f32; width];
    for z in rect.first[1]..=rect.last[1] {
        row.measure(grid, inputs, [rect.first[0], z]);
        for (set, cover) in inputs.sets.iter().zip(&mut covers) {
            set.cover(cover.run_mut(row.start, width), &mut scratch, &row, &inputs.noises);
        }
    }
    covers
}

/// The four heaviest materials at each sample of `rect`. The sets in `inputs` go from the top down.
///
/// This is front-to-back alpha compositing: each material takes its cover of what is still bare.
#[multiversion(targets("x86_64+avx512f+avx512vl", "x86_64+avx2"))]
fn weigh(grid: &Grid, inputs: &RuleInputs, rect: Rect) -> Raster<Weights> {
    let width = rect.width();
    let mut weights = Raster::filled(rect, Weights::default());
    let mut row = RowMeasures::new(width);
    let mut bare = vec![0.0_f32; width];
    let mut cover = vec![0.0_f32; width];
    let mut scratch = vec![0.0_f32; width];
    let mut ranks: [Vec<i32>; 4] = std::array::from_fn(|_| vec![0; width]);
    for z in rect.first[1]..=rect.last[1] {
        row.measure(grid, inputs, [rect.first[0], z]);
        bare.fill(1.0);
        for rank in &mut ranks {
            rank.fill(0);
        }
        for set in &inputs.sets {
            set.cover(&mut cover, &mut scratch, &row, &inputs.noises);
            lay(set.index, &cover, &mut bare, &mut ranks);
        }

        // The first material takes all that is left.
        cover.fill(1.0);
        lay(0, &cover, &mut bare, &mut ranks);

        let [a, b, c, d] = &ranks;
        for ((((weights, a), b), c), d) in
            weights.run_mut(row.start, width).iter_mut().zip(a).zip(b).zip(c).zip(d)
        {
            *weights = Weights::from_ranked([*a, *b, *c, *d]);
        }
    }
    weights
}

/// Gives the material `index` its cover of what is still bare, and sorts it into the four heaviest.
///
/// Each of `ranks` is a row of entries, with the heaviest in the first. An entry has a weight in
/// its high bits and a material in its low five, so that entries compare by weight.
#[inline(always)]
fn lay(index: i32, cover: &[f32], bare: &mut [f32], ranks: &mut [Vec<i32>; 4]) {
    let [a, b, c, d] = ranks;
    for (((((cover, bare), a), b), c), d) in cover.iter().zip(bare).zip(a).zip(b).zip(c).zip(d) {
        let weight = cover * *bare;
        *bare -= weight;
        // A branchless insertion sort: each rank keeps the heavier entry, and passes the other on.
        let mut entry = round_small(weight * 4096.0) << 5 | index;
        for rank in [a, b, c, d] {
            let lighter = (*rank).min(entry);
            *rank = (*rank).max(entry);
            entry = lighter;
        }
    }
}

/// The angle of a rise over run that is not negative, within 0.05°.
///
/// It uses atan(x) = 45° + atan((x − 1) / (x + 1)), with a polynomial for the second term.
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
        apply_rules(&grid, 0, materials, RuleGround { heights: &heights, water: None }, samples)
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
