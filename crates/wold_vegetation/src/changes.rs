//! What stamps and players have done to a plot.

use wold_terrain::Area;
use wold_terrain::marks::{LEVEL_STEPS, Mark, MarkSource};

use crate::{Instance, Layer, Plot};

/// What is levelled is a road or a building's pad if it is no wider than this many metres.
const WIDEST_PAD: f32 = 48.0;
/// A plant keeps this share of its crown's radius from a pad.
const CLEARANCE: f32 = 0.45;

/// Which of a plot's instances are gone, and how far stamps have moved the rest.
///
/// None of a detail's go, since the GPU reads the masks for those.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cuts {
    /// For each chunk, a bit for each instance. It is empty while all stand.
    gone: Vec<u64>,
    /// For each chunk, the most metres by which its ground has moved down and up. Likewise.
    moves: Vec<[f32; 2]>,
}

fn paves(mark: &Mark, layer: &Layer) -> bool {
    mark.material
        .is_some_and(|(material, opacity)| layer.hidden_by >> material & 1 == 1 && opacity >= 0.4)
}

fn clears(
    mark: &Mark,
    layer: &Layer,
    position: glam::DVec2,
    instance: Instance,
    is_placed: bool,
) -> bool {
    let shape = &layer.summary.shapes[instance.variant()];
    let (foot, crown) = (shape.foot * instance.scale(), shape.radius * instance.scale());
    // A designer may well plant on a terrace, but nothing wild is left on one.
    let is_pad = mark.level.is_some() && (!is_placed || mark.thickness <= WIDEST_PAD);
    let clearance = if is_placed { 0.0 } else { (CLEARANCE * crown).max(foot) };
    is_pad && mark.is_near(position, clearance - mark.soft)
        || paves(mark, layer)
            && mark.is_near(position, clearance.min(2.0 * foot) - mark.paint_edge().0)
        || mark.hole && mark.is_near(position, foot)
}

/// A bit for each of a chunk's instances that passes a test.
#[inline]
fn bits(instances: &[Instance], passes: impl Fn(Instance) -> bool) -> u64 {
    instances.iter().rev().fold(0, |bits, &instance| bits << 1 | u64::from(passes(instance)))
}

impl Cuts {
    /// Brings the chunks that `areas` may touch into line with the marks, and with the places of those that are felled.
    pub fn update(
        &mut self,
        layer: &Layer,
        (at, plot): ([i32; 2], &Plot),
        areas: &[Area],
        marks: &dyn MarkSource,
        felled: &[[u16; 2]],
    ) {
        let (corner, metres) = (layer.area(at).low, layer.plot_metres() as f32);
        let margin = f64::from(layer.summary.radius() * plot.largest);
        for (number, chunk) in plot.chunks.iter().enumerate() {
            let [low, high] = chunk.offsets(metres).map(|offset| corner + offset.as_dvec2());
            let around = Area { low, high }.grown(margin);
            if !areas.iter().any(|area| around.overlaps(area)) {
                continue;
            }
            let instances =
                if layer.is_detail { &[][..] } else { &plot.instances[chunk.indices()] };
            let mut gone = bits(instances, |instance| {
                !felled.is_empty() && felled.binary_search(&instance.place).is_ok()
            });
            let (mut depth, mut moves) = (0.0, [0.0_f32; 2]);
            marks.visit(around, 0.0, &mut |mark| {
                depth += mark.depth;
                for level in mark
                    .level
                    .into_iter()
                    .flatten()
                    .map(|steps| (f64::from(steps) / LEVEL_STEPS) as f32)
                {
                    moves = [
                        moves[0].max(chunk.heights[1] - level + 1.0),
                        moves[1].max(level - chunk.heights[0] + 1.0),
                    ];
                }
                if instances.is_empty()
                    || !(mark.level.is_some() || mark.hole || paves(mark, layer))
                {
                    return;
                }
                let reach = mark.area.grown(margin);
                let [first, last] =
                    [reach.low, reach.high].map(|corner| layer.place_in(at, corner));
                let is_within = |[x, z]: [u16; 2]| {
                    (x >= first[0]) & (x <= last[0]) & (z >= first[1]) & (z <= last[1])
                };
                let mut near = bits(instances, |instance| is_within(instance.place)) & !gone;
                while near != 0 {
                    let bit = near.trailing_zeros() as usize;
                    near &= near - 1;
                    let position = corner + instances[bit].offset(metres).as_dvec2();
                    let is_placed = plot.is_placed(chunk.indices().start + bit);
                    gone |=
                        u64::from(clears(mark, layer, position, instances[bit], is_placed)) << bit;
                }
            });
            moves[0] += f32::min(depth, marks.max_depth());
            set(&mut self.gone, plot.chunks.len(), number, gone);
            set(&mut self.moves, plot.chunks.len(), number, moves);
        }
    }

    /// A bit for each of a chunk's instances that is gone.
    #[inline]
    pub fn gone(&self, chunk: usize) -> u64 {
        self.gone.get(chunk).copied().unwrap_or(0)
    }

    #[inline]
    pub(crate) fn moves(&self, chunk: usize) -> [f32; 2] {
        self.moves.get(chunk).copied().unwrap_or_default()
    }

    /// Whether the same instances are gone.
    pub fn leaves_the_same(&self, other: &Self) -> bool {
        (0..self.gone.len().max(other.gone.len()))
            .all(|chunk| self.gone(chunk) == other.gone(chunk))
    }

    /// A plot's instances as the GPU gets them.
    pub fn applied(&self, plot: &Plot) -> Vec<Instance> {
        let mut instances = plot.instances.clone();
        for (chunk, &gone) in plot.chunks.iter().zip(&self.gone).filter(|(_, gone)| **gone != 0) {
            let cut = instances[chunk.indices()]
                .iter_mut()
                .enumerate()
                .filter(|(bit, _)| gone >> bit & 1 == 1);
            cut.for_each(|(_, instance)| *instance = instance.hidden());
        }
        instances
    }
}

fn set<T: Copy + Default + PartialEq>(values: &mut Vec<T>, count: usize, index: usize, value: T) {
    if value != T::default() || !values.is_empty() {
        values.resize(count, T::default());
        values[index] = value;
    }
}
