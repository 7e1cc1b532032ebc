//! Finds what a camera or a shadow cascade sees: by block, plot, chunk and then instance.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, Vec2, Vec3, Vec3A, Vec3Swizzles, Vec4};

use crate::{Chunk, Cuts, Instance, Layer, Plot, Ranges};

/// Plots along the side of a block.
const BLOCK_PLOTS: i32 = 4;
/// No vertex moves more than this many times its sway, in the strongest gust.
const MOST_SWAY: f32 = 2.5;
/// Coarse ground strays from the true by up to this share of its distance.
const GROUND_ERROR: f32 = 0.012;
/// As details thin out, those that are left grow up to this many times wider.
const MOST_WIDENING: f32 = 2.6;
/// The steepest rise over run that a plant's foot follows.
const MOST_SLOPE: f32 = 1.2;

/// A plot that is ready to draw.
#[derive(Clone, Debug)]
pub struct Standing {
    /// Which.
    pub at: [i32; 2],
    /// Its instances.
    pub plot: Arc<Plot>,
    /// What has happened to them.
    pub cuts: Arc<Cuts>,
    /// The lowest and highest ground beneath them.
    heights: [f32; 2],
    /// Where they start among all that the GPU holds.
    pub first: u32,
}

impl Standing {
    /// A plot that the GPU does not hold yet.
    pub fn new(at: [i32; 2], plot: Arc<Plot>, cuts: Arc<Cuts>) -> Self {
        let each = plot
            .chunks
            .iter()
            .enumerate()
            .map(|(number, chunk)| heights(chunk, cuts.moves(number)));
        let heights =
            each.fold([f32::MAX, f32::MIN], |all, own| [all[0].min(own[0]), all[1].max(own[1])]);
        Self { at, plot, cuts, heights, first: 0 }
    }

    /// The same, once the GPU holds it.
    #[must_use]
    pub fn starting_at(self, first: u32) -> Self {
        Self { first, ..self }
    }
}

#[inline]
fn heights(chunk: &Chunk, [down, up]: [f32; 2]) -> [f32; 2] {
    [chunk.heights[0] - chunk.slack - down, chunk.heights[1] + chunk.slack + up]
}

/// A box round the feet of some instances.
#[derive(Clone, Copy, Debug)]
struct Feet {
    low: Vec3A,
    high: Vec3A,
}

impl Feet {
    #[inline]
    fn new([low, high]: [Vec2; 2], heights: [f32; 2]) -> Self {
        Self {
            low: Vec3A::new(low.x, heights[0], low.y),
            high: Vec3A::new(high.x, heights[1], high.y),
        }
    }

    /// The least and greatest metres from `eye`, allowing for coarse ground.
    #[inline]
    fn distances(&self, eye: Vec3A) -> [f32; 2] {
        let (past_low, past_high) = (self.low - eye, eye - self.high);
        [
            past_low.max(past_high).max(Vec3A::ZERO).length() * (1.0 - GROUND_ERROR),
            past_low.abs().max(past_high.abs()).length() * (1.0 + GROUND_ERROR),
        ]
    }
}

#[derive(Debug)]
struct Block {
    feet: Feet,
    largest: f32,
    /// Each with its north-west corner.
    plots: Vec<(Vec2, Standing)>,
}

/// A layer's plots, relative to an origin.
#[derive(Debug)]
pub struct Stand {
    /// Whose they are.
    pub layer: Arc<Layer>,
    blocks: Vec<Block>,
    /// Metres by which an instance of scale 1 may reach past its foot: sideways, down and up.
    extent: Vec3,
}

/// What is seen, relative to the same origin.
#[derive(Clone, Copy, Debug)]
pub struct Sight {
    /// Each has its inside where `plane · (x, y, z, 1)` is not negative.
    pub planes: [Vec4; 5],
    /// What distances count from. For a shadow that is its camera.
    pub eye: Vec3,
    /// The layer's.
    pub ranges: Ranges,
}

/// Instances that follow one another on the GPU. `placing.wgsl` mirrors this.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    /// The north-west corner of their plot.
    pub corner: [f32; 2],
    /// The first among all that the GPU holds.
    pub first: u32,
    /// How many.
    pub count: u32,
    /// How many their chunk has.
    pub total: u32,
    /// For the renderer: the number of their draw, and of their first among all that are drawn.
    pub slots: [u32; 2],
    padding: u32,
}

/// The runs of each level, by variant. Impostors of all variants are among those of the first.
#[derive(Debug, Default)]
pub struct Seen(pub [[Vec<Run>; Instance::MAX_VARIANTS]; Ranges::IMPOSTOR + 1]);

/// Adds all of a chunk to the runs of a level.
fn take_whole(instances: &[Instance], mut run: Run, variants: &mut [Vec<Run>]) {
    for alike in instances.chunk_by(|a, b| a.variant() == b.variant()) {
        run.count = alike.len() as u32;
        variants[alike[0].variant()].push(run);
        run.first += run.count;
    }
}

impl Stand {
    /// Sorts plots into blocks.
    pub fn new(layer: Arc<Layer>, origin: DVec2, mut plots: Vec<Standing>) -> Self {
        let block_of = |plot: &Standing| plot.at.map(|index| index.div_euclid(BLOCK_PLOTS));
        plots.retain(|plot| !plot.plot.chunks.is_empty());
        plots.sort_unstable_by_key(|plot| (block_of(plot), plot.at));
        let blocks = plots.chunk_by(|a, b| block_of(a) == block_of(b)).map(|plots| {
            let mut block = Block {
                feet: Feet { low: Vec3A::MAX, high: Vec3A::MIN },
                largest: 0.0,
                plots: Vec::with_capacity(plots.len()),
            };
            for plot in plots {
                let corner = (layer.area(plot.at).low - origin).as_vec2();
                let own = Feet::new([corner, corner + layer.plot_metres() as f32], plot.heights);
                block.feet =
                    Feet { low: block.feet.low.min(own.low), high: block.feet.high.max(own.high) };
                block.largest = block.largest.max(plot.plot.largest);
                block.plots.push((corner, plot.clone()));
            }
            block
        });
        let summary = &layer.summary;
        let (sway, radius) = (
            MOST_SWAY * summary.sway.element_sum(),
            summary.radius() * if layer.is_detail { MOST_WIDENING } else { 1.0 },
        );
        let [low, high] = summary.shapes.iter().fold([0.0_f32; 2], |[low, high], shape| {
            [low.min(shape.heights[0]), high.max(shape.heights[1])]
        });
        // An impostor's quad leans back past the top, and the foot follows the slope.
        let extent = Vec3::new(
            radius.max(if summary.has_impostor { radius.hypot((high - low) / 2.0) } else { 0.0 }),
            radius * MOST_SLOPE - low,
            high + radius * MOST_SLOPE,
        ) + sway;
        Self { blocks: blocks.collect(), layer, extent }
    }

    /// The least and greatest distance of some instances, unless all are out of sight.
    #[inline]
    fn sees(&self, sight: &Sight, feet: Feet, scale: f32) -> Option<[f32; 2]> {
        let [near, far] = feet.distances(sight.eye.into());
        if near >= sight.ranges.reach {
            return None;
        }
        let (Vec3 { x: side, y: down, z: up }, error) =
            (self.extent * scale, far.min(sight.ranges.reach) * GROUND_ERROR);
        let (low, high) = (
            feet.low - Vec3A::new(side, down + error, side),
            feet.high + Vec3A::new(side, up + error, side),
        );
        let is_inside = |plane: &Vec4| {
            let normal = Vec3A::from_vec4(*plane);
            normal.dot(Vec3A::select(normal.cmpge(Vec3A::ZERO), high, low)) + plane.w >= 0.0
        };
        sight.planes.iter().all(is_inside).then_some([near, far])
    }

    /// The one level of mesh at which all of some instances show, if all their feet are in sight.
    #[inline]
    fn only_level(sight: &Sight, feet: Feet, [near, far]: [f32; 2], largest: f32) -> Option<usize> {
        let mut levels = (0..=Ranges::IMPOSTOR)
            .filter(|&level| sight.ranges.shows(level, near / largest, far / Instance::SCALES[0]));
        let level =
            levels.next().filter(|&level| level < Ranges::IMPOSTOR && levels.next().is_none())?;
        let holds = |plane: &Vec4| {
            let normal = Vec3A::from_vec4(*plane);
            normal.dot(Vec3A::select(normal.cmpge(Vec3A::ZERO), feet.low, feet.high)) + plane.w
                >= 0.0
        };
        sight.planes.iter().all(holds).then_some(level)
    }

    /// Adds to `seen` every instance that may show.
    pub fn cull(&self, sight: &Sight, seen: &mut Seen) {
        let metres = self.layer.plot_metres() as f32;
        for block in
            self.blocks.iter().filter(|block| self.sees(sight, block.feet, block.largest).is_some())
        {
            for (corner, standing) in &block.plots {
                let (plot, feet) =
                    (&standing.plot, Feet::new([*corner, *corner + metres], standing.heights));
                if self.sees(sight, feet, plot.largest).is_none() {
                    continue;
                }
                for (number, chunk) in plot.chunks.iter().enumerate() {
                    let feet = Feet::new(
                        chunk.offsets(metres).map(|offset| *corner + offset),
                        heights(chunk, standing.cuts.moves(number)),
                    );
                    let Some([near, far]) = self.sees(sight, feet, plot.largest) else { continue };
                    let total = chunk.instances.len() as u32;
                    let run = Run {
                        corner: corner.to_array(),
                        first: standing.first + chunk.instances.start,
                        count: total,
                        total,
                        ..Run::default()
                    };
                    if self.layer.is_detail {
                        let (count, variant) = (
                            (sight.ranges.kept(near) * total as f32 + 0.5) as u32,
                            plot.instances[chunk.indices().start].variant(),
                        );
                        let levels = (0..Ranges::IMPOSTOR)
                            .filter(|&level| count > 0 && sight.ranges.shows(level, near, far));
                        levels.for_each(|level| seen.0[level][variant].push(Run { count, ..run }));
                        continue;
                    }
                    if sight.ranges.shows(Ranges::IMPOSTOR, 0.0, far / Instance::SCALES[0]) {
                        seen.0[Ranges::IMPOSTOR][0].push(run);
                    }
                    if near >= sight.ranges.start(Ranges::IMPOSTOR) * plot.largest {
                        continue;
                    }
                    match Self::only_level(sight, feet, [near, far], plot.largest)
                        .filter(|_| standing.cuts.gone(number) == 0)
                    {
                        Some(level) => {
                            take_whole(&plot.instances[chunk.indices()], run, &mut seen.0[level])
                        }
                        None => self.cull_each(sight, standing, number, run, seen),
                    }
                }
            }
        }
    }

    /// Adds the meshes of a chunk.
    fn cull_each(
        &self,
        sight: &Sight,
        Standing { plot, cuts, .. }: &Standing,
        number: usize,
        run: Run,
        seen: &mut Seen,
    ) {
        let (chunk, gone, [down, up]) =
            (&plot.chunks[number], cuts.gone(number), cuts.moves(number));
        let last_mesh = sight.ranges.start(Ranges::IMPOSTOR) / (1.0 - GROUND_ERROR);
        for (bit, index) in chunk.indices().enumerate().filter(|(bit, _)| gone >> bit & 1 == 0) {
            let instance = plot.instances[index];
            let (at, scale) = (
                Vec2::from(run.corner) + instance.offset(self.layer.plot_metres() as f32),
                instance.scale(),
            );
            if at.distance_squared(sight.eye.xz()) >= (last_mesh * scale).powi(2) {
                continue;
            }
            let height = plot.height(chunk, index);
            let Some([near, far]) = self.sees(
                sight,
                Feet::new([at; 2], [height - chunk.slack - down, height + chunk.slack + up]),
                scale,
            ) else {
                continue;
            };
            for level in (0..Ranges::IMPOSTOR)
                .filter(|&level| sight.ranges.shows(level, near / scale, far / scale))
            {
                let (runs, first) =
                    (&mut seen.0[level][instance.variant()], run.first + bit as u32);
                match runs
                    .last_mut()
                    .filter(|last| last.first + last.count == first && last.corner == run.corner)
                {
                    Some(last) => last.count += 1,
                    None => runs.push(Run { first, count: 1, ..run }),
                }
            }
        }
    }
}
