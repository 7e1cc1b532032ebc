//! Keeps the GPU's instances in step with the stream, and tells the renderer of each frame.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::render_resource::{Buffer, BufferDescriptor, BufferUsages};
use range_alloc::RangeAllocator;
use wold_runtime::vegetation::VegetationStream;
use wold_vegetation::Instance;
use wold_vegetation::cull::{DrawableCell, LayerCuller};

use super::{SpeciesGpu, Uploader};
use crate::{StreamedVegetation, VegetationSettings};
use bevy_wold_flora::WindUniform;
use bevy_wold_terrain::lookup::{GroundBindings, Lookup};
use bevy_wold_terrain::{DebugView, StreamedTerrain, TerrainSettings};
use bevy_wold_world::WorldOrigin;

/// Instances are allotted in pairs, since a buffer is written in fours of bytes.
const PAIR_BYTES: u64 = 2 * size_of::<Instance>() as u64;
const FIRST_PAIRS: u32 = 1 << 14;
/// As many as every GPU can bind.
const MOST_PAIRS: u32 = ((128 << 20) / PAIR_BYTES) as u32;

/// What was drawn in a frame.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drawn {
    pub(crate) instances: [u64; 5],
    pub(crate) draws: u32,
    pub(crate) triangles: u64,
}

#[derive(Default)]
struct LayerPlots {
    plots: BTreeMap<[i32; 2], DrawableCell>,
    /// Made again whenever they change.
    stand: Option<Arc<LayerCuller>>,
}

pub(crate) struct Scenery {
    uploader: Uploader,
    instances: Option<Buffer>,
    pairs: RangeAllocator<u32>,
    layers: BTreeMap<usize, LayerPlots>,
    /// The plots that the GPU has yet to be given.
    unwritten: BTreeSet<(usize, [i32; 2])>,
    origin: DVec2,
    drawn: Arc<Mutex<Drawn>>,
}

/// What the renderer is told.
pub(super) struct Frame {
    pub(super) uploader: Uploader,
    pub(super) ground: GroundBindings,
    pub(super) lookup: Lookup,
    pub(super) instances: Buffer,
    /// They wait for their frame, since an earlier one may still draw what they replace.
    unwritten: Vec<DrawableCell>,
    pub(super) stands: Vec<(Arc<LayerCuller>, Arc<SpeciesGpu>)>,
    /// Each camera, its eye relative to the origin, and its focal length.
    pub(super) eyes: Vec<(Entity, Vec3, f32)>,
    pub(super) levels: [usize; 2],
    pub(super) reach: f32,
    pub(super) wind: WindUniform,
    /// Now, and a frame ago.
    pub(super) times: [f32; 2],
    pub(super) drawn: Arc<Mutex<Drawn>>,
}

impl Frame {
    /// What to write into the buffer of instances, each with its offset.
    pub(super) fn writes(&self) -> impl Iterator<Item = (u64, Vec<Instance>)> {
        self.unwritten.iter().map(|plot| {
            let mut instances = plot.changes.applied(&plot.cell);
            instances.resize(2 * pairs_of(plot).len(), instances[0]);
            (u64::from(pairs_of(plot).start) * PAIR_BYTES, instances)
        })
    }
}

/// On a world's entity: what draws its meshes and its impostors, and their latest frame.
#[derive(Component)]
pub(super) struct Proxies {
    pub(super) entities: [Entity; 2],
    pub(super) frame: Option<Arc<Frame>>,
}

fn pairs_of(plot: &DrawableCell) -> Range<u32> {
    plot.first / 2..plot.first / 2 + (plot.cell.instances.len() as u32).div_ceil(2)
}

impl Scenery {
    pub(crate) fn new(uploader: &Uploader) -> Self {
        Self {
            uploader: uploader.clone(),
            instances: None,
            pairs: RangeAllocator::new(0..FIRST_PAIRS),
            layers: BTreeMap::new(),
            unwritten: BTreeSet::new(),
            origin: DVec2::ZERO,
            drawn: default(),
        }
    }

    pub(crate) fn last_frame(&self) -> Drawn {
        *self.drawn.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn follow(
        &mut self,
        stream: &VegetationStream,
        changed: BTreeSet<(usize, [i32; 2])>,
    ) {
        for (layer, at) in changed {
            let own = self.layers.entry(layer).or_default();
            let (old, held) = (
                own.plots.remove(&at),
                stream.resident_cell(layer, at).filter(|held| !held.cell.instances.is_empty()),
            );
            own.stand = None;
            let mut new = held
                .map(|held| DrawableCell::new(at, Arc::clone(&held.cell), Arc::clone(&held.cuts)));
            match (old, &mut new) {
                (Some(old), Some(new)) if Arc::ptr_eq(&old.cell, &new.cell) => {
                    new.first = old.first;
                    self.unwritten.extend(
                        (!old.changes.removes_same_as(&new.changes)).then_some((layer, at)),
                    );
                }
                (old, _) => {
                    old.iter().for_each(|old| self.pairs.free_range(pairs_of(old)));
                    new = new.and_then(|new| {
                        self.allot(pairs_of(&new).len() as u32, stream.wanted_instances)
                            .map(|pair| new.starting_at(2 * pair))
                    });
                    self.unwritten.insert((layer, at));
                }
            }
            self.layers.entry(layer).or_default().plots.extend(new.map(|new| (at, new)));
        }
    }

    /// Growing means writing every plot again, so it makes room at once for all that are coming.
    fn allot(&mut self, pairs: u32, wanted_instances: u64) -> Option<u32> {
        let range = self.pairs.allocate_range(pairs).or_else(|_| {
            let end = self.pairs.initial_range().end;
            let wanted = u32::try_from(wanted_instances / 2).unwrap_or(MOST_PAIRS);
            self.pairs.grow_to((end + pairs.max(end / 4)).max(wanted).min(MOST_PAIRS));
            self.pairs.allocate_range(pairs)
        });
        range
            .inspect_err(|_| {
                warn_once!("the GPU can hold no more vegetation, so some is not drawn")
            })
            .ok()
            .map(|range| range.start)
    }

    /// The buffer of instances, and what to write into it.
    fn take_writes(&mut self) -> (Buffer, Vec<DrawableCell>) {
        let size = u64::from(self.pairs.initial_range().end) * PAIR_BYTES;
        self.instances.take_if(|buffer| buffer.size() != size);
        let buffer = self.instances.get_or_insert_with(|| {
            self.unwritten.extend(
                self.layers
                    .iter()
                    .flat_map(|(&layer, own)| own.plots.keys().map(move |&at| (layer, at))),
            );
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            self.uploader.device.create_buffer(&BufferDescriptor {
                label: Some("wold instances"),
                size,
                usage,
                mapped_at_creation: false,
            })
        });
        let plots = std::mem::take(&mut self.unwritten)
            .into_iter()
            .filter_map(|(layer, at)| self.layers.get(&layer)?.plots.get(&at));
        (buffer.clone(), plots.cloned().collect())
    }
}

pub(super) fn describe(
    mut worlds: Query<(&StreamedTerrain, &mut StreamedVegetation, &mut Proxies)>,
    (settings, terrain_settings): (Res<VegetationSettings>, Res<TerrainSettings>),
    (origin, wind, time): (Res<WorldOrigin>, Res<WindUniform>, Res<Time>),
) {
    for (world, growth, mut proxies) in &mut worlds {
        let StreamedVegetation { stream, species, scenery, eyes, .. } = growth.into_inner();
        proxies.frame = None;
        let Some((scenery, ground)) = scenery.as_mut().zip(world.ground_bindings()) else {
            continue;
        };
        scenery.layers.retain(|_, own| !own.plots.is_empty());
        if !settings.visible || terrain_settings.show != DebugView::Lit || scenery.layers.is_empty()
        {
            scenery.drawn = default();
            continue;
        }
        let has_shifted = std::mem::replace(&mut scenery.origin, origin.0) != origin.0;
        let stands = scenery.layers.iter_mut().filter_map(|(&layer, own)| {
            own.stand.take_if(|_| has_shifted);
            let stand = own.stand.get_or_insert_with(|| {
                Arc::new(LayerCuller::new(
                    Arc::clone(&stream.layers[layer]),
                    origin.0,
                    own.plots.values().cloned().collect(),
                ))
            });
            Some((
                Arc::clone(stand),
                Arc::clone(species.range((layer, 0)..(layer + 1, 0)).next()?.1),
            ))
        });
        let (stands, (instances, unwritten)) = (stands.collect(), scenery.take_writes());
        let now = time.elapsed_secs_wrapped();
        proxies.frame = Some(Arc::new(Frame {
            uploader: scenery.uploader.clone(),
            ground,
            lookup: world.lookup(origin.0),
            instances,
            unwritten,
            stands,
            eyes: eyes
                .iter()
                .map(|(camera, eye)| (*camera, origin.to_local(eye.position), eye.focal_pixels))
                .collect(),
            levels: settings.levels,
            reach: stream.distance_share,
            wind: *wind,
            times: [now, now - time.delta_secs()],
            drawn: Arc::clone(&scenery.drawn),
        }));
    }
}
