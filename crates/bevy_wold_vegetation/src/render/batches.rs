//! Culls a frame's vegetation for each view, into one draw for each mesh.

use std::ops::Range;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::view::ExtractedView;
use bytemuck::{Pod, Zeroable};
use wold_vegetation::cull::{CullView, InstanceRun, VisibleRuns};
use wold_vegetation::{LodRanges, VegetationLayer};

use super::scenery::Frame;
use bevy_wold_render::instancing::{orthographic_texel, planes};

/// The most meshes in all of a frame's views together.
pub(super) const MOST_SEATS: u32 = 1 << 20;
/// Below this many texels of a shadow map, a plant casts no shadow.
const LEAST_SHADOW_TEXELS: f32 = 3.0;
/// Shadows are blurred, so a plant casts that of a level for this share of its size.
const SHADOW_DETAIL: f32 = 0.6;
/// What casts the shadows of lamps.
const LAMP_LEVEL: usize = 2;

/// What the instances of a level of a layer share, in one view. `placing.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Batch {
    eye: [f32; 3],
    reach: f32,
    /// Where the level before ends, and where this one does.
    ends: [f32; 2],
    plot_metres: f32,
    /// A detail's radius, and 0 for any other layer.
    detail_radius: f32,
    hidden_by: [u32; 4],
}

pub(super) struct Draw {
    /// An index into the frame's.
    pub(super) stand: usize,
    pub(super) level: usize,
    pub(super) variant: usize,
    /// Seats, or runs of impostors.
    pub(super) range: Range<u32>,
    pub(super) instances: u32,
}

/// All of a frame's.
#[derive(Default)]
pub(super) struct Batches {
    pub(super) batches: Vec<Batch>,
    /// Those of meshes, in the order of their seats; and those of impostors.
    pub(super) runs: [Vec<InstanceRun>; 2],
    pub(super) seats: u32,
    /// For each view, the same two.
    pub(super) draws: EntityHashMap<[Vec<Draw>; 2]>,
    seen: VisibleRuns,
}

/// A layer's distances in a view, unless it does not show there. A shadow has one level throughout.
fn ranges(
    frame: &Frame,
    layer: &VegetationLayer,
    focal_pixels: f32,
    shadow: Option<&ExtractedView>,
) -> Option<LodRanges> {
    let ranges = |[finest, coarsest]: [usize; 2]| {
        LodRanges::new(
            layer,
            focal_pixels,
            [finest.min(coarsest).min(LodRanges::IMPOSTOR), coarsest],
            frame.reach,
        )
    };
    let seen = ranges(frame.levels);
    let Some(view) = shadow else { return Some(seen) };
    let (texels, least) =
        (layer.summary.size() / orthographic_texel(view), &layer.summary.min_pixels);
    let (level, reach) = match texels.is_finite() {
        true => (
            least
                .iter()
                .position(|least| texels * SHADOW_DETAIL >= *least)
                .unwrap_or(LodRanges::IMPOSTOR),
            seen.draw_distance,
        ),
        false => (LAMP_LEVEL, seen.draw_distance.min(2.0 * seen.start(LodRanges::IMPOSTOR))),
    };
    let level = level.max(frame.levels[0]).min(frame.levels[1]);
    (!layer.is_detail && texels >= LEAST_SHADOW_TEXELS)
        .then(|| LodRanges { draw_distance: reach, ..ranges([level; 2]) })
}

impl Batches {
    /// Each view comes with whether it is a shadow's.
    pub(super) fn fill<'a>(
        &mut self,
        frame: &Frame,
        views: impl Iterator<Item = (Entity, &'a ExtractedView, bool)>,
    ) {
        self.batches.clear();
        self.runs.iter_mut().for_each(Vec::clear);
        self.draws.clear();
        self.seats = 0;
        for (entity, view, is_shadow) in views {
            let retained = view.retained_view_entity;
            let camera =
                if is_shadow { retained.auxiliary_entity } else { retained.main_entity }.id();
            // A camera that is no viewer sees what the first one has.
            let Some(&(_, eye, focal_pixels)) =
                frame.eyes.iter().find(|eye| eye.0 == camera).or(frame.eyes.first())
            else {
                continue;
            };
            let (planes, mut draws) = (planes(view), <[Vec<Draw>; 2]>::default());
            for (number, (stand, _)) in frame.stands.iter().enumerate() {
                if let Some(ranges) =
                    ranges(frame, &stand.layer, focal_pixels, is_shadow.then_some(view))
                {
                    let sight = CullView { planes, eye, ranges };
                    stand.cull(&sight, &mut self.seen);
                    self.take_seen(number, &stand.layer, &sight, &mut draws);
                }
            }
            // Finer levels are nearer, and go first to save shading what they hide.
            draws[0].sort_by_key(|draw| draw.level);
            self.draws.insert(entity, draws);
        }
    }

    fn take_seen(
        &mut self,
        stand: usize,
        layer: &VegetationLayer,
        CullView { eye, ranges, .. }: &CullView,
        draws: &mut [Vec<Draw>; 2],
    ) {
        for (level, variants) in self
            .seen
            .0
            .iter_mut()
            .enumerate()
            .filter(|(_, variants)| variants.iter().any(|runs| !runs.is_empty()))
        {
            let (batch, kind) =
                (self.batches.len() as u32, usize::from(level == LodRanges::IMPOSTOR));
            self.batches.push(Batch {
                eye: eye.to_array(),
                reach: ranges.draw_distance,
                ends: [ranges.start(level), ranges.ends[level]],
                plot_metres: layer.cell_metres() as f32,
                detail_radius: if layer.is_detail { layer.summary.radius() } else { 0.0 },
                hidden_by: [layer.hidden_by; 4],
            });
            for (variant, runs) in
                variants.iter_mut().enumerate().filter(|(_, runs)| !runs.is_empty())
            {
                let (start, mut instances) = (self.runs[kind].len() as u32, 0);
                for mut run in runs.drain(..) {
                    if kind == 0 && self.seats + instances + run.count > MOST_SEATS {
                        warn_once!(
                            "there are over {MOST_SEATS} plants close by, so some are not drawn"
                        );
                        break;
                    }
                    run.slots = [batch, self.seats + instances];
                    instances += run.count;
                    self.runs[kind].push(run);
                }
                let range = if kind == 0 {
                    self.seats..self.seats + instances
                } else {
                    start..self.runs[kind].len() as u32
                };
                self.seats += if kind == 0 { instances } else { 0 };
                draws[kind].push(Draw { stand, level, variant, range, instances });
            }
        }
    }
}
