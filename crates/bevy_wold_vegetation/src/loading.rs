//! The jobs that read, scatter, grow and upload vegetation, all off the main thread.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use bevy_wold_render::vegetation::{SpeciesGpu, SpeciesUploader};
use bevy_wold_world::{Job, WorldFiles};
use wold_core::ContentId;
use wold_format::{
    BakedFile, DirectoryKind, FileKind, VegetationCellFile, VegetationDirectory, VegetationIndex,
};
use wold_runtime::vegetation::{
    CellBuilder, LoadedVegetation, VegetationKey, VegetationLoad, VegetationStream,
};
use wold_vegetation::species::Species;
use wold_vegetation::{PackedMaps, VegetationLayer};

/// What one of vegetation's loads gives.
pub struct VegetationLoaded(pub(crate) Arrival);

pub(crate) enum Arrival {
    /// The index that the world starts with.
    Index(VegetationIndex),
    /// The index of a later bake, and those of its directories that replace loaded ones.
    RebakedIndex(VegetationIndex, BTreeMap<(DirectoryKind, [i32; 2]), VegetationDirectory>),
    /// What the stream takes, and for a species what the renderer does.
    Resource(LoadedVegetation, Option<Arc<SpeciesGpu>>),
}

impl From<LoadedVegetation> for VegetationLoaded {
    fn from(loaded: LoadedVegetation) -> Self {
        Self(Arrival::Resource(loaded, None))
    }
}

/// Where a species goes on the GPU, for which layer and how coarse.
struct SpeciesUpload {
    uploader: SpeciesUploader,
    layer: Arc<VegetationLayer>,
    coarseness: u32,
}

/// Uploads a species, if there is a GPU.
fn upload_species(species: &Species, upload: Option<SpeciesUpload>) -> VegetationLoaded {
    let gpu =
        upload.map(|upload| upload.uploader.upload(&upload.layer, species, upload.coarseness));
    VegetationLoaded(Arrival::Resource(LoadedVegetation::Species, gpu.map(Arc::new)))
}

/// Loads the index that a world starts with.
pub(crate) fn index(files: &WorldFiles, id: ContentId) -> Job<VegetationLoaded> {
    files.retrying_forever().load(id, |index| VegetationLoaded(Arrival::Index(index)))
}

/// Loads the index of a later bake, and the directories that `stream` needs to swap to it at once.
pub(crate) fn rebaked_index(
    files: &WorldFiles,
    stream: &VegetationStream,
    id: Option<ContentId>,
) -> Job<VegetationLoaded> {
    let files = files.clone();
    let changed_directories = stream.directories_to_reload();
    Job::from_future(async move {
        let index = files.decode_or_default(id).await?;
        let mut directories = BTreeMap::new();
        for (place, id) in changed_directories(&index) {
            directories.insert(place, files.decode_or_default(Some(id)).await?);
        }
        Ok(VegetationLoaded(Arrival::RebakedIndex(index, directories)))
    })
}

/// Does the `load` that the stream has asked for under `key`.
pub(crate) fn resource(
    files: &WorldFiles,
    uploader: Option<&SpeciesUploader>,
    layers: &[Arc<VegetationLayer>],
    key: VegetationKey,
    load: VegetationLoad,
) -> Job<VegetationLoaded> {
    let upload = match (key, uploader) {
        (VegetationKey::Species(layer, coarseness), Some(uploader)) => Some(SpeciesUpload {
            uploader: uploader.clone(),
            layer: Arc::clone(&layers[layer]),
            coarseness,
        }),
        _ => None,
    };
    match (key, load) {
        (VegetationKey::Directory(..), VegetationLoad::File(id)) => {
            files.load(id, |directory| LoadedVegetation::Directory(directory).into())
        }
        (VegetationKey::Maps(_), VegetationLoad::File(id)) => maps(files, id),
        (_, VegetationLoad::File(id)) => baked_species(files, id, upload),
        (_, VegetationLoad::Grow(recipe)) => Job::spawn(async { Ok(()) }, move |()| {
            let (_, species) = recipe.meshes()?.finish(recipe.textures(), None);
            Ok(upload_species(&species, upload))
        }),
        (_, VegetationLoad::BuildCell(id, builder)) => cell(files, id, builder),
    }
}

/// Loads a sector's probability maps.
fn maps(files: &WorldFiles, id: ContentId) -> Job<VegetationLoaded> {
    Job::spawn(files.read(FileKind::Maps.path(id)), move |(file, bytes)| {
        let packed = PackedMaps::decode(&bytes, &file, id)?;
        let maps = packed.unpack().map_err(|error| PackedMaps::FORMAT.damaged(&file, error))?;
        Ok(LoadedVegetation::Maps(maps).into())
    })
}

/// Loads a layer's meshes and textures, and uploads them.
fn baked_species(
    files: &WorldFiles,
    id: ContentId,
    upload: Option<SpeciesUpload>,
) -> Job<VegetationLoaded> {
    Job::spawn(files.read(FileKind::Species.path(id)), move |(file, bytes)| {
        let species = Species::decode(&bytes, &file, id)?;
        if upload.as_ref().is_some_and(|upload| !species.is_valid_for(&upload.layer.summary)) {
            return Err(Species::FORMAT.damaged(&file, "it does not fit its layer"));
        }
        Ok(upload_species(&species, upload))
    })
}

/// Makes one layer's instances in one cell: from its file if it has one, and by scattering if need be.
fn cell(files: &WorldFiles, id: Option<ContentId>, builder: CellBuilder) -> Job<VegetationLoaded> {
    let read = id.map(|id| files.read(FileKind::Cell.path(id)));
    let read_if_stored = async {
        match read {
            Some(read) => read.await,
            None => Ok((PathBuf::new(), Vec::new())),
        }
    };
    Job::spawn(read_if_stored, move |(file, bytes)| {
        let stored = id.map(|id| VegetationCellFile::decode(&bytes, &file, id)).transpose()?;
        Ok(LoadedVegetation::Cell(builder.build(stored, &file)?).into())
    })
}
