//! Drives each world's vegetation, frame by frame.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use wold_core::{ContentId, Error};
use wold_format::{Directory, Shelf, VegetationIndex, sections};
use wold_runtime::vegetation::{Key, VegetationStream};
use wold_save::Save;
use wold_stream::{Limits, Pool};
use wold_terrain::Area;
use wold_vegetation::Eye;

use super::loading::{self, Outcome};
use super::render::{Scenery, SpeciesGpu, Uploader};
use super::{VegetationSettings, VegetationStatus};
use crate::Budgets;
use crate::files::{Files, Job};
use crate::objects::runtime::Runtime;
use crate::terrain::Streaming;
use crate::terrain::streaming::Renderer;
use crate::terrain::views::Views;

type Renewal = (VegetationIndex, BTreeMap<(Shelf, [i32; 2]), Directory>);

/// A world's vegetation.
#[derive(Component)]
pub(crate) struct Growth {
    /// That of the terrain's stream, with which it starts afresh. Setting it to 0 starts afresh too.
    number: u64,
    limits: Limits,
    /// While this is there, the stream has no layers.
    index: Option<Job<VegetationIndex>>,
    /// The index that was asked for last, and its load if that is a later bake's.
    asked: Option<ContentId>,
    renewal: Option<Job<Renewal>>,
    pub(crate) stream: VegetationStream,
    /// It goes up whenever any instance but a detail has come, gone or moved.
    pub(crate) revision: u64,
    jobs: Vec<(Key, Job<Outcome>)>,
    logged: HashSet<String>,
    uploader: Option<Uploader>,
    /// By layer and coarseness.
    pub(super) species: BTreeMap<(usize, u32), Arc<SpeciesGpu>>,
    pub(super) scenery: Option<Scenery>,
    /// Each camera's.
    pub(super) eyes: Vec<(Entity, Eye)>,
    lacks_save: bool,
    /// The revision of the terrain's tiles in the frame before.
    tiles: u64,
}

/// Starts afresh whenever the terrain does, or the budget changes.
pub(super) fn restart(
    mut commands: Commands,
    mut worlds: Query<(Entity, Option<&Streaming>, Option<&Growth>, &mut VegetationStatus)>,
    budgets: Res<Budgets>,
    renderer: Option<Renderer>,
) {
    for (entity, world, old, mut status) in &mut worlds {
        let Some(world) = world else {
            old.into_iter().for_each(|_| _ = commands.entity(entity).remove::<Growth>());
            continue;
        };
        let limits = budgets.limits(Pool::VEGETATION, &world.manifest);
        if old.is_none_or(|old| (old.number, old.limits) != (world.number, limits)) {
            let uploader = renderer.as_ref().map(Uploader::new);
            commands.entity(entity).insert(Growth {
                number: world.number,
                limits,
                asked: world.manifest.section(sections::VEGETATION),
                renewal: None,
                index: world.manifest.section(sections::VEGETATION).map(|id| {
                    world.loader.files.insistent().unpack(id, |index: VegetationIndex| index)
                }),
                stream: VegetationStream::new(
                    &world.manifest,
                    default(),
                    limits,
                    uploader.is_some(),
                ),
                revision: old.map_or(0, |old| old.revision + 1),
                jobs: Vec::new(),
                logged: HashSet::new(),
                scenery: uploader.as_ref().map(Scenery::new),
                uploader,
                species: BTreeMap::new(),
                eyes: Vec::new(),
                lacks_save: true,
                tiles: 0,
            });
            *status = VegetationStatus::default();
        }
    }
}

pub(super) fn stream(
    mut worlds: Query<(&Streaming, &mut Growth, &mut VegetationStatus)>,
    (views, runtime): (Res<Views>, Option<Res<Runtime>>),
    (settings, budgets): (Res<VegetationSettings>, Res<Budgets>),
    time: Res<Time<Real>>,
) {
    let no_save = Save::default();
    for (world, growth, mut status) in &mut worlds {
        let (growth, terrain, files) =
            (growth.into_inner(), world.stream.terrain(), &world.loader.files);
        if let Some(job) = &mut growth.index {
            let Some(outcome) = job.poll().flatten() else { continue };
            let index = outcome.map_err(|fault| growth.report(files, &fault)).unwrap_or_default();
            (growth.index, growth.stream) = (
                None,
                VegetationStream::new(
                    &world.manifest,
                    index,
                    growth.limits,
                    growth.uploader.is_some(),
                ),
            );
        }
        growth.follow(world.manifest.section(sections::VEGETATION), files);
        let own = runtime.as_ref().filter(|runtime| {
            runtime.world.as_ref().is_some_and(|open| open.files.manifest == files.manifest)
        });
        let save = own.map_or(&no_save, |runtime| runtime.stream.save());
        let is_new = own.is_some() && std::mem::take(&mut growth.lacks_save);
        growth.stream.note(save, (!is_new).then_some(&world.stamps.saved));
        growth.take_finished(files, time.elapsed());
        let tiles = world.stream.streamer().revision();
        let has_new_ground = std::mem::replace(&mut growth.tiles, tiles) != tiles;
        growth.stream.follow(
            save,
            (&terrain, has_new_ground),
            &world.stream.stamps,
            world.stream.stamps.dirt(),
        );

        let (mut eyes, mut cameras) =
            if growth.stream.layers.is_empty() { default() } else { views.eyes(&terrain) };
        let detail = if settings.detail > 0.1 { settings.detail.min(4.0) } else { 0.1 };
        eyes.iter_mut()
            .chain(cameras.iter_mut().map(|(_, eye)| eye))
            .for_each(|eye| eye.focal_pixels *= detail);
        (growth.eyes, growth.stream.streamer.keep_unused) = (cameras, budgets.keep_unused);
        for (key, load) in growth.stream.request(time.elapsed(), &eyes, &terrain) {
            growth.jobs.push((
                key,
                loading::start(files, growth.uploader.as_ref(), &growth.stream.layers, key, load),
            ));
        }
        growth.pass_changes_on(world);

        let (loading, drawn) = (
            growth.stream.missing()
                + usize::from(growth.renewal.is_some() || growth.number != world.number),
            growth.scenery.as_ref().map(Scenery::last_frame).unwrap_or_default(),
        );
        *status = VegetationStatus {
            is_settled: loading == 0,
            loading,
            faults: growth.logged.len(),
            resident_bytes: growth.stream.streamer.held_bytes(Pool::VEGETATION),
            resident_instances: growth.stream.instances(),
            density: growth.stream.kept_share,
            reach: growth.stream.reach_share,
            instances: drawn.instances,
            draws: drawn.draws,
            triangles: drawn.triangles,
        };
    }
}

impl Growth {
    pub(crate) fn standing(
        &self,
        area: Area,
        world: &Streaming,
    ) -> Vec<wold_runtime::vegetation::Standing> {
        self.stream.standing(area, &world.stream.terrain())
    }

    /// Turns to the index of a new bake.
    fn follow(&mut self, id: Option<ContentId>, files: &Files) {
        match self.renewal.as_mut().and_then(Job::poll).flatten().inspect(|_| self.renewal = None) {
            Some(Ok((index, directories))) => match self.stream.renew(index, directories) {
                Some(stale) => self.jobs.retain(|(key, _)| !stale.contains(key)),
                None => self.number = 0,
            },
            Some(Err(fault)) => self.report(files, &fault),
            None => {}
        }
        if self.renewal.is_none() && std::mem::replace(&mut self.asked, id) != id {
            let (files, to_renew) = (files.clone(), self.stream.directories_to_renew());
            let read = async move {
                let (index, mut directories) =
                    (files.unpack_or_default(id).await?, BTreeMap::new());
                for (place, id) in to_renew(&index) {
                    directories.insert(place, files.unpack_or_default(Some(id)).await?);
                }
                Ok((index, directories))
            };
            self.renewal = Some(Job::spawn(read, Ok));
        }
    }

    fn report(&mut self, files: &Files, fault: &Error) {
        if self.logged.insert(fault.to_string()) {
            files.report(fault);
        }
    }

    fn take_finished(&mut self, files: &Files, now: Duration) {
        let mut faults = Vec::new();
        self.jobs.retain_mut(|(key, job)| {
            match job.poll() {
                None => return true,
                Some(None) => self.stream.streamer.cancelled(*key),
                Some(Some(Err(fault))) => {
                    faults.extend(self.stream.streamer.failed(*key, now).then_some(fault))
                }
                Some(Some(Ok((loaded, species)))) => {
                    if let (Key::Species(layer, coarseness), Some(species)) = (*key, species) {
                        self.species.insert((layer, coarseness), Arc::new(species));
                    }
                    self.stream.loaded(*key, loaded);
                }
            }
            false
        });
        faults.iter().for_each(|fault| self.report(files, fault));
    }

    fn pass_changes_on(&mut self, world: &Streaming) {
        for fault in self
            .stream
            .take_faults()
            .into_iter()
            .filter(|fault| self.logged.insert(fault.to_string()))
        {
            warn!("a plant is left out: {fault}");
        }
        for key in self.stream.unloaded.drain(..) {
            if let Key::Species(layer, coarseness) = key {
                self.species.remove(&(layer, coarseness));
            }
        }
        let changed = std::mem::take(&mut self.stream.changed);
        let has_moved = world.stream.stamps.dirt().iter().any(|dirt| dirt.reshapes);
        self.revision += u64::from(
            has_moved || changed.iter().any(|&(layer, _)| !self.stream.layers[layer].is_detail),
        );
        if let Some(scenery) = &mut self.scenery {
            scenery.follow(&self.stream, changed);
        }
    }
}
