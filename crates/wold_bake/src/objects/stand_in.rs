//! Chooses what a zone's stand-in holds, and how coarse it is.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Affine3A;
use wold_core::{Cache, ContentId, ObjectId, Placement, Reach, Result};
use wold_format::{StandInFile, ZoneInfo};
use wold_mesh::{Level, Sketch};

use super::Library;
use super::zones::Placed;
use crate::store::Store;

/// At this many times its size away, a thing is about two pixels across at 1080p.
const PIXEL_DISTANCE: f32 = 600.0;
/// An object is left out if its radius is less than this many times the error.
const SMALLEST: f32 = 2.5;
/// By default a stand-in shows until its largest object's radius is this share of the distance.
const VANISHING: f32 = 1.0 / 300.0;
const MAX_TRIANGLES: usize = 40_000;

type Sketches = Arc<Vec<Level<Sketch>>>;

pub(super) struct Sketchbook<'a> {
    store: &'a Store,
    library: &'a Library,
    read: Cache<ContentId, Result<Sketches>>,
}

impl<'a> Sketchbook<'a> {
    pub(super) fn new(store: &'a Store, library: &'a Library) -> Self {
        Self { store, library, read: Cache::new(usize::MAX) }
    }

    /// The tiers of a zone's stand-in, if anything is large enough, and the metres to which they show.
    pub(super) fn stand_ins(
        &self,
        placed: &[Placed],
        reach: Reach,
    ) -> Result<(Vec<StandInFile>, f32)> {
        let largest = placed.iter().map(|object| object.radius).fold(0.0, f32::max);
        let distance = reach.stand_in.unwrap_or((largest / VANISHING).min(1e6));
        let starts =
            [reach.load, ZoneInfo::FAR * reach.load].into_iter().filter(|&start| start < distance);
        let tiers: Vec<Option<StandInFile>> =
            starts.map(|start| self.stand_in(placed, start)).collect::<Result<_>>()?;
        Ok((tiers.into_iter().flatten().collect(), distance))
    }

    /// What looks right from `metres` on.
    fn stand_in(&self, placed: &[Placed], metres: f32) -> Result<Option<StandInFile>> {
        let mut models: Vec<(ObjectId, f32, ContentId, Sketches, Placement)> = Vec::new();
        for (object, blueprint) in
            placed.iter().filter_map(|object| Some((object, object.blueprint?)))
        {
            let parts = blueprint
                .parts
                .iter()
                .filter_map(|part| Some((part.mesh?, object.placement.then(&part.placement))));
            for (mesh, placement) in
                blueprint.mesh.map(|mesh| (mesh, object.placement)).into_iter().chain(parts)
            {
                let file = self.library.sketches[&mesh];
                models.push((
                    object.id,
                    object.radius,
                    file,
                    self.read.get(file, || self.store.get(file).map(Arc::new))?,
                    placement,
                ));
            }
        }
        let mut error = (metres / PIXEL_DISTANCE).max(0.01);
        loop {
            let origin =
                placed.first().map(|object| object.placement.position.round()).unwrap_or_default();
            let (mut file, mut indices, mut triangles) =
                (StandInFile { origin, ..StandInFile::default() }, BTreeMap::new(), 0);
            for (id, radius, source, levels, placement) in
                models.iter().filter(|model| model.1 >= SMALLEST * error)
            {
                let allowed = error / placement.scale.max_element();
                let Some(level) = levels
                    .iter()
                    .position(|level| level.error <= allowed)
                    .or(levels.len().checked_sub(1))
                else {
                    continue;
                };
                // The largest come first, and once all are at their coarsest the rest must go.
                triangles += levels[level].shape.triangles.len();
                if triangles > MAX_TRIANGLES && level == 0 && *radius < 2.0 * SMALLEST * error {
                    triangles = MAX_TRIANGLES;
                    break;
                }
                let index = *indices.entry((*source, level)).or_insert_with(|| {
                    file.sketches.push(levels[level].shape.clone());
                    file.sketches.len() as u32 - 1
                });
                let transform = Affine3A::from_scale_rotation_translation(
                    placement.scale,
                    placement.rotation,
                    (placement.position - origin).as_vec3(),
                );
                file.copies.push((*id, index, transform));
            }
            if file.triangles() <= MAX_TRIANGLES {
                return Ok((triangles > 0).then_some(file));
            }
            error *= 1.5;
        }
    }
}
