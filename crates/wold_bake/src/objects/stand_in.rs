//! Chooses what a zone's stand-in (its HLOD) holds, and how coarse it is.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, DVec3};
use quick_cache::sync::Cache;
use wold_core::{ContentId, ObjectId, Placement, Reach, Result};
use wold_format::{StandInFile, ZoneInfo};
use wold_mesh::{LodLevel, ProxyMesh};

use super::Library;
use super::zones::PlacedObject;
use crate::store::Store;

/// At this many times its size away, a thing is about two pixels across at 1080p.
const PIXEL_DISTANCE: f32 = 600.0;
/// The least error in metres that a stand-in is made for.
const MIN_ERROR: f32 = 0.01;
/// An object is left out if its radius is less than this many times the error.
const MIN_RADIUS_IN_ERRORS: f32 = 2.5;
/// By default a stand-in shows until its largest object's radius is this share of the distance.
const VANISHING_SHARE: f32 = 1.0 / 300.0;
/// By default no stand-in shows from farther than this many metres.
const MAX_DISTANCE: f32 = 1e6;
const MAX_TRIANGLES: usize = 40_000;
/// What the error is multiplied by each time that a stand-in has too many triangles.
const ERROR_GROWTH: f32 = 1.5;
/// Room for the proxy meshes of every model of a very large world. They are small.
const CACHED_MODELS: usize = 1 << 16;

/// A model's proxy meshes, from the coarsest to the finest.
type ProxyLevels = Arc<Vec<LodLevel<ProxyMesh>>>;

/// Makes stand-ins, and reads each model's proxy meshes once.
pub(super) struct StandInBaker<'a> {
    store: &'a Store,
    library: &'a Library,
    /// By the id of their file.
    proxies: Cache<ContentId, ProxyLevels>,
}

/// One model of one object in a zone.
struct ModelCopy {
    object: ObjectId,
    /// The radius of the whole object.
    radius: f32,
    proxy_file: ContentId,
    levels: ProxyLevels,
    placement: Placement,
}

impl<'a> StandInBaker<'a> {
    pub(super) fn new(store: &'a Store, library: &'a Library) -> Self {
        Self { store, library, proxies: Cache::new(CACHED_MODELS) }
    }

    /// The tiers of a zone's stand-in, if anything is large enough, and the metres to which they show.
    ///
    /// `objects` has the most prominent first.
    pub(super) fn bake(
        &self,
        objects: &[PlacedObject],
        reach: Reach,
    ) -> Result<(Vec<StandInFile>, f32)> {
        let largest = objects.iter().map(|object| object.radius).fold(0.0, f32::max);
        let distance = reach.stand_in.unwrap_or((largest / VANISHING_SHARE).min(MAX_DISTANCE));
        let origin =
            objects.first().map(|object| object.placement.position.round()).unwrap_or_default();
        let mut tiers = Vec::new();
        for start in [reach.load, ZoneInfo::FAR * reach.load] {
            if start < distance {
                tiers.extend(tier_from(start, &self.model_copies(objects)?, origin));
            }
        }
        Ok((tiers, distance))
    }

    /// Every model of every object, with its proxy meshes.
    fn model_copies(&self, objects: &[PlacedObject]) -> Result<Vec<ModelCopy>> {
        let mut copies = Vec::new();
        for object in objects {
            let Some(blueprint) = object.blueprint else { continue };
            if let Some(mesh) = blueprint.mesh {
                copies.push(self.model_copy(object, mesh, object.placement)?);
            }
            for part in &blueprint.parts {
                if let Some(mesh) = part.mesh {
                    let placement = object.placement.then(&part.placement);
                    copies.push(self.model_copy(object, mesh, placement)?);
                }
            }
        }
        Ok(copies)
    }

    fn model_copy(
        &self,
        object: &PlacedObject,
        mesh: ContentId,
        placement: Placement,
    ) -> Result<ModelCopy> {
        let proxy_file = self.library.proxy_files[&mesh];
        let read = || self.store.get(proxy_file).map(Arc::new);
        let levels = self.proxies.get_or_insert_with(&proxy_file, read)?;
        Ok(ModelCopy { object: object.id, radius: object.radius, proxy_file, levels, placement })
    }
}

/// A stand-in that looks right from `metres` on, unless nothing shows from there.
///
/// The allowed error grows until the triangles are within their limit.
fn tier_from(metres: f32, copies: &[ModelCopy], origin: DVec3) -> Option<StandInFile> {
    let mut error = (metres / PIXEL_DISTANCE).max(MIN_ERROR);
    loop {
        let (file, has_triangles) = stand_in_at_error(error, copies, origin);
        if file.triangles() <= MAX_TRIANGLES {
            return has_triangles.then_some(file);
        }
        error *= ERROR_GROWTH;
    }
}

/// Gives each large enough model the coarsest proxy within `error` metres. Also returns whether any has triangles.
fn stand_in_at_error(error: f32, copies: &[ModelCopy], origin: DVec3) -> (StandInFile, bool) {
    let mut file = StandInFile { origin, ..StandInFile::default() };
    // The index in the file of each level of each model that it has so far.
    let mut indices = BTreeMap::new();
    let mut triangles = 0;
    for copy in copies.iter().filter(|copy| copy.radius >= MIN_RADIUS_IN_ERRORS * error) {
        let ModelCopy { levels, placement, .. } = copy;
        let Some(finest) = levels.len().checked_sub(1) else { continue };
        let allowed = error / placement.max_scale();
        let level = levels.iter().position(|level| level.error <= allowed).unwrap_or(finest);
        let proxy = &levels[level].shape;

        // The largest come first, and once all are at their coarsest the rest must go.
        triangles += proxy.triangles.len();
        let is_barely_visible = copy.radius < 2.0 * MIN_RADIUS_IN_ERRORS * error;
        if triangles > MAX_TRIANGLES && level == 0 && is_barely_visible {
            break;
        }
        let index = *indices.entry((copy.proxy_file, level)).or_insert_with(|| {
            file.proxies.push(proxy.clone());
            file.proxies.len() as u32 - 1
        });
        let transform = Affine3A::from_scale_rotation_translation(
            placement.scale,
            placement.rotation,
            (placement.position - origin).as_vec3(),
        );
        file.copies.push((copy.object, index, transform));
    }
    (file, triangles > 0)
}
