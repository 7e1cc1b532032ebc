//! Reads, scatters, grows and uploads, all off the main thread.

use std::path::PathBuf;
use std::sync::Arc;

use wold_format::{Directory, Kind, Packed, PlotFile};
use wold_runtime::vegetation::{Key, Load, Loaded};
use wold_vegetation::species::Species;
use wold_vegetation::{Layer, PackedMaps};

use super::render::{SpeciesGpu, Uploader};
use crate::files::{Files, Job};

/// What the stream takes, and what the renderer does.
pub(super) type Outcome = (Loaded, Option<SpeciesGpu>);

/// Puts a species on the GPU, if there is one, for a layer and at a coarseness.
fn uploaded(species: &Species, upload: Option<(Uploader, Arc<Layer>, u32)>) -> Outcome {
    let gpu =
        upload.map(|(uploader, layer, coarseness)| uploader.species(&layer, species, coarseness));
    (Loaded::Species, gpu)
}

pub(super) fn start(
    files: &Files,
    uploader: Option<&Uploader>,
    layers: &[Arc<Layer>],
    key: Key,
    load: Load,
) -> Job<Outcome> {
    let upload = match key {
        Key::Species(layer, coarseness) => {
            uploader.cloned().map(|uploader| (uploader, Arc::clone(&layers[layer]), coarseness))
        }
        _ => None,
    };
    match (key, load) {
        (Key::Directory(..), Load::File(id)) => {
            files.unpack(id, |directory: Directory| (Loaded::Directory(directory), None))
        }
        (Key::Maps(_), Load::File(id)) => {
            Job::spawn(files.reading(Kind::Maps.path(id)), move |(file, bytes)| {
                let maps = PackedMaps::decode(&bytes, &file, id)?
                    .unpack()
                    .map_err(|error| PackedMaps::FORMAT.damaged(&file, error))?;
                Ok((Loaded::Maps(maps), None))
            })
        }
        (_, Load::File(id)) => {
            Job::spawn(files.reading(Kind::Species.path(id)), move |(file, bytes)| {
                let species = Species::decode(&bytes, &file, id)?;
                if upload.as_ref().is_some_and(|(_, layer, _)| !species.fits(&layer.summary)) {
                    return Err(Species::FORMAT.damaged(&file, "it does not fit its layer"));
                }
                Ok(uploaded(&species, upload))
            })
        }
        (_, Load::Grow(growing)) => Job::spawn(async { Ok(()) }, move |()| {
            let (_, species) = growing.form()?.finish(growing.textures(), None);
            Ok(uploaded(&species, upload))
        }),
        (_, Load::Sow(id, sowing)) => {
            let reading = id.map(|id| files.reading(Kind::Plot.path(id)));
            let read = async {
                match reading {
                    Some(reading) => reading.await,
                    None => Ok((PathBuf::new(), Vec::new())),
                }
            };
            Job::spawn(read, move |(file, bytes)| {
                let stored = id.map(|id| PlotFile::decode(&bytes, &file, id)).transpose()?;
                Ok((Loaded::Plot(sowing.plot(stored, &file)?), None))
            })
        }
    }
}
