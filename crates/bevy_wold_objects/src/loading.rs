//! The jobs that read objects' files and convert them to Bevy's types, all off the main thread.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::asset::{AssetPath, RenderAssetUsages, UntypedHandle};
use bevy::camera::primitives::Aabb;
use bevy::image::CompressedImageFormats;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold_world::{Job, WorldFiles};
use wold_core::{ContentId, Error};
use wold_format::{
    Catalogue, CustomFile, GeometryFile, MaterialFile, ModelFile, REBAKE, ResourceKind,
    StandInFile, ZoneFile, verify,
};
use wold_mesh::LodLevel;
use wold_runtime::Landmarks;
use wold_runtime::objects::{ObjectKey, ObjectStream};

use crate::{ObjectId, convert};

/// What a job gives, and leaves for the main thread to finish.
pub(crate) enum Loaded {
    /// A stream over the catalogue that a world starts with.
    Stream(Box<ObjectStream>),
    /// The catalogue of a later bake.
    Catalogue(Box<Catalogue>),
    Landmarks(Landmarks),
    Zone(ZoneFile),
    /// A zone's HLOD mesh, unless all its objects are gone, and the sorted ids of those objects.
    StandIn {
        mesh: Option<(Mesh, Aabb)>,
        origin: DVec3,
        objects: Vec<ObjectId>,
    },
    /// A primitive's LODs, from the finest, and its bounds.
    Geometry(Vec<LodLevel<Mesh>>, Aabb),
    Texture(Image),
    Material(Box<MaterialFile>),
    Model(Box<ModelFile>, Vec<AnimationClip>),
    /// An example of a kind of material, whose pipelines are to be compiled ahead.
    Shader(Box<wold_mesh::Material>),
    /// A file that one of the game's loaders has loaded, or `None` if no loader takes such files.
    Asset(Option<UntypedHandle>),
}

/// What the GPU can do with textures.
#[derive(Clone, Copy)]
pub(crate) struct TextureSupport {
    pub(crate) formats: CompressedImageFormats,
    /// The most samples along a texture that is seen edge on.
    pub(crate) anisotropy: u16,
}

/// Loads a world's first catalogue, and indexes its zones. With no `id`, the world has no objects.
pub(crate) fn catalogue(
    files: &WorldFiles,
    id: Option<ContentId>,
    draws: bool,
    keeps_meshes: bool,
) -> Job<Loaded> {
    let files = files.retrying_forever();
    Job::from_future(async move {
        let catalogue: Catalogue = files.decode_or_default(id).await?;
        let mut stream = ObjectStream::new(Arc::new(catalogue), draws);
        stream.keeps_geometry = keeps_meshes;
        Ok(Loaded::Stream(Box::new(stream)))
    })
}

/// Loads and indexes a bake's landmarks. With no `id`, it has none.
pub(crate) fn landmarks(files: &WorldFiles, id: Option<ContentId>) -> Job<Loaded> {
    let files = files.retrying_forever();
    Job::from_future(async move {
        let Some(id) = id else { return Ok(Loaded::Landmarks(Landmarks::default())) };
        let (file, bytes) = files.read(CustomFile::path(id)).await?;
        Ok(Loaded::Landmarks(Landmarks::new(CustomFile::decode(&bytes, &file, id)?)))
    })
}

/// Loads the catalogue of a later bake.
pub(crate) fn rebaked_catalogue(files: &WorldFiles, id: Option<ContentId>) -> Job<Loaded> {
    let files = files.clone();
    Job::from_future(
        async move { Ok(Loaded::Catalogue(Box::new(files.decode_or_default(id).await?))) },
    )
}

/// Loads anything but a [`ObjectKey::Game`]. The objects in `gone` are left out of a stand-in.
pub(crate) fn resource(
    files: &WorldFiles,
    catalogue: &Catalogue,
    key: ObjectKey,
    gone: &Arc<BTreeSet<ObjectId>>,
    support: TextureSupport,
    keeps_meshes: bool,
) -> Option<Job<Loaded>> {
    match key {
        ObjectKey::Game(_) => None,
        ObjectKey::Zone(zone) => Some(files.load(catalogue.zones[zone].file.0, Loaded::Zone)),
        ObjectKey::StandIn(zone, tier, _) => {
            let gone = Arc::clone(gone);
            let id = catalogue.zones[zone].stand_ins[tier].0;
            Some(files.load(id, move |file| merge_stand_in(&file, &gone)))
        }
        ObjectKey::Full(id) | ObjectKey::Fallback(id) => {
            catalogue_resource(files, catalogue, id, support, keeps_meshes)
        }
    }
}

/// Loads a node of the catalogue's dependency graph.
fn catalogue_resource(
    files: &WorldFiles,
    catalogue: &Catalogue,
    id: ContentId,
    support: TextureSupport,
    keeps_meshes: bool,
) -> Option<Job<Loaded>> {
    let resource = &catalogue.resources[&id];
    let job = match resource.kind.clone() {
        ResourceKind::Geometry => files.load(id, move |file| convert_geometry(file, keeps_meshes)),
        ResourceKind::Material => files.load(id, |file| Loaded::Material(Box::new(file))),
        ResourceKind::Mesh => files.load(id, |mut file: ModelFile| {
            let clips = convert::clips(&mut file.model);
            Loaded::Model(Box::new(file), clips)
        }),
        ResourceKind::Texture { sampler, is_color, .. } => {
            let (content, path) = resource.file(id)?;
            Job::spawn(files.read(path), move |(file, bytes)| {
                verify(&bytes, &file, content)?;
                let image = convert::texture(&bytes, sampler, is_color, support)
                    .map_err(|error| Error::new(&file, error, REBAKE))?;
                Ok(Loaded::Texture(image))
            })
        }
        ResourceKind::Shader(example) => Job::from_future(async { Ok(Loaded::Shader(example)) }),
        ResourceKind::Asset { .. } => {
            let (_, path) = resource.file(id)?;
            property_asset(files.server(), files.asset_path(&path))
        }
    };
    Some(job)
}

fn merge_stand_in(file: &StandInFile, gone: &BTreeSet<ObjectId>) -> Loaded {
    let mut objects: Vec<ObjectId> = file.copies.iter().map(|&(id, ..)| id).collect();
    objects.sort_unstable();
    Loaded::StandIn { mesh: convert::stand_in(file.merge(gone)), origin: file.origin, objects }
}

fn convert_geometry(GeometryFile(levels): GeometryFile, keeps_meshes: bool) -> Loaded {
    let [low, high] = levels.first().map_or([Vec3::ZERO; 2], |level| level.shape.bounds());
    let meshes = levels.into_iter().map(|LodLevel { error, shape }| {
        let mut mesh = convert::geometry(shape);
        if keeps_meshes {
            mesh.asset_usage |= RenderAssetUsages::MAIN_WORLD;
        }
        LodLevel { error, shape: mesh }
    });
    Loaded::Geometry(meshes.collect(), Aabb::from_min_max(low, high))
}

/// Loads a file that a property names. It need have no loader, since the game may read it by its path.
fn property_asset(server: &AssetServer, path: AssetPath<'static>) -> Job<Loaded> {
    let server = server.clone();
    Job::from_future(async move {
        if server.get_path_asset_loader(&path).await.is_err() {
            return Ok(Loaded::Asset(None));
        }
        load_untyped(&server, &path).await
    })
}

/// Loads the asset of a `Preload`.
pub(crate) fn preloaded_asset(server: &AssetServer, path: AssetPath<'static>) -> Job<Loaded> {
    let server = server.clone();
    Job::from_future(async move { load_untyped(&server, &path).await })
}

/// Loads a file with whichever of the game's loaders takes it.
async fn load_untyped(
    server: &AssetServer,
    path: &AssetPath<'static>,
) -> wold_core::Result<Loaded> {
    let handle = server.load_builder().load_untyped_async(path).await.map_err(|error| {
        Error::new(path.path(), error, "check the file, and that the game has a loader for it")
    })?;
    Ok(Loaded::Asset(Some(handle)))
}
