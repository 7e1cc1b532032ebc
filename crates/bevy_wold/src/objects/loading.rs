//! Reads resources and converts them to Bevy's types, all off the main thread.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use bevy::asset::{AssetPath, UntypedHandle};
use bevy::camera::primitives::Aabb;
use bevy::image::CompressedImageFormats;
use bevy::math::DVec3;
use bevy::prelude::*;
use wold_core::{ContentId, Error};
use wold_format::{
    Catalogue, GeometryFile, MaterialFile, ModelFile, ResourceKind, StandInFile, ZoneFile, verify,
};
use wold_mesh::Level;
use wold_runtime::objects::{Key, ObjectStream};

use super::{ObjectId, convert};
use crate::files::{Files, Job};

/// What is left for the main thread to create.
pub(super) enum Loaded {
    Zone(ZoneFile),
    StandIn {
        mesh: Option<(Mesh, Aabb)>,
        origin: DVec3,
        objects: Vec<ObjectId>,
    },
    Geometry(Vec<Level<Mesh>>, Aabb),
    Texture(Image),
    Material(Box<MaterialFile>),
    Model(Box<ModelFile>, Vec<AnimationClip>),
    Shader(Box<wold_mesh::Material>),
    /// With `None`, no loader takes such files.
    Asset(Option<UntypedHandle>),
}

pub(super) fn catalogue(files: &Files, id: Option<ContentId>, draws: bool) -> Job<ObjectStream> {
    let stream = move |catalogue: Catalogue| ObjectStream::new(Arc::new(catalogue), draws);
    match id {
        Some(id) => files.unpack(id, stream),
        None => Job::spawn(async { Ok(Catalogue::default()) }, move |none| Ok(stream(none))),
    }
}

/// Loads anything but a [`Key::Game`]. `gone` is left out of stand-ins, and `gpu` has the formats
/// and anisotropy for textures.
pub(super) fn start(
    files: &Files,
    catalogue: &Catalogue,
    key: Key,
    gone: &Arc<BTreeSet<ObjectId>>,
    gpu: (CompressedImageFormats, u16),
) -> Option<Job<Loaded>> {
    let id = match key {
        Key::Game(_) => return None,
        Key::Zone(zone) => return Some(files.unpack(catalogue.zones[zone].file.0, Loaded::Zone)),
        Key::StandIn(zone, tier, _) => {
            let gone = Arc::clone(gone);
            return Some(files.unpack(
                catalogue.zones[zone].stand_ins[tier].0,
                move |file: StandInFile| {
                    let mut objects: Vec<ObjectId> =
                        file.copies.iter().map(|&(id, ..)| id).collect();
                    objects.sort_unstable();
                    Loaded::StandIn {
                        mesh: convert::stand_in(file.merge(&gone)),
                        origin: file.origin,
                        objects,
                    }
                },
            ));
        }
        Key::Full(id) | Key::Draft(id) => id,
    };
    let resource = &catalogue.resources[&id];
    Some(match resource.kind.clone() {
        ResourceKind::Geometry => files.unpack(id, |GeometryFile(levels)| {
            let [low, high] = levels.first().map_or([Vec3::ZERO; 2], |level| level.shape.bounds());
            let levels = levels
                .into_iter()
                .map(|Level { error, shape }| Level { error, shape: convert::geometry(shape) });
            Loaded::Geometry(levels.collect(), Aabb::from_min_max(low, high))
        }),
        ResourceKind::Material => files.unpack(id, |file| Loaded::Material(Box::new(file))),
        ResourceKind::Mesh => files.unpack(id, |mut file: ModelFile| {
            let clips = convert::clips(&mut file.model);
            Loaded::Model(Box::new(file), clips)
        }),
        ResourceKind::Texture { sampler, is_color, .. } => {
            let (content, path) = resource.file(id)?;
            Job::spawn(files.reading(path), move |(file, bytes)| {
                verify(&bytes, &file, content)?;
                let unusable =
                    |error| Error::new(&file, error, "use a GPU that has BC texture compression");
                convert::texture(&bytes, sampler, is_color, gpu)
                    .map(Loaded::Texture)
                    .map_err(unusable)
            })
        }
        ResourceKind::Shader(example) => {
            Job::spawn(async { Ok(example) }, |example| Ok(Loaded::Shader(example)))
        }
        ResourceKind::Asset { .. } => {
            asset(&files.assets, files.asset_path(&resource.file(id)?.1), true)
        }
    })
}

/// Loads a file with whichever of the game's loaders takes it.
pub(super) fn asset(
    assets: &AssetServer,
    path: AssetPath<'static>,
    may_lack_loader: bool,
) -> Job<Loaded> {
    let assets = assets.clone();
    let load = async move {
        if may_lack_loader && assets.get_path_asset_loader(&path).await.is_err() {
            return Ok(None);
        }
        let file: &Path = path.path();
        let loaded = assets.load_builder().load_untyped_async(&path).await;
        loaded.map(Some).map_err(|error| {
            Error::new(file, error, "check the file, and that the game has a loader for it")
        })
    };
    Job::spawn(load, |handle| Ok(Loaded::Asset(handle)))
}
