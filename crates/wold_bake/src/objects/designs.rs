//! Checks the stamps of layers and prefabs against their world, and gives them their images.

use std::collections::BTreeMap;
use std::fs;

use glam::DVec3;
use wold_core::{Error, IoContext, Placement};
use wold_format::Catalogue;
use wold_source::layers::{LayerStamp, Source};
use wold_terrain::stamps::{Painting, Shape, Stamp};

use super::Inputs;
use super::blueprints::Fault;

/// The stamps that have no fault, before they meet the ground.
#[derive(Default)]
pub(super) struct Designs {
    pub(super) of_layers: Vec<LayerStamp>,
    /// For each prefab that has any, with those of the prefabs within it.
    pub(super) of_prefabs: BTreeMap<String, Vec<(Placement, Stamp)>>,
}

struct Painter<'a> {
    inputs: &'a Inputs<'a>,
    paintings: BTreeMap<String, Result<Painting, Fault>>,
}

impl Designs {
    /// `catalogue` has the prefabs that unfold with no cycle and within the limits, which bounds the work here.
    pub(super) fn gather(inputs: &Inputs, catalogue: &Catalogue, faults: &mut Vec<Error>) -> Self {
        let (mut designs, mut painter) =
            (Self::default(), Painter { inputs, paintings: BTreeMap::new() });
        for file in inputs.layers.files() {
            for (index, written) in file.stamps().iter().enumerate() {
                match painter.finish(written) {
                    Ok(stamp) => designs.of_layers.push(stamp),
                    Err((key, Fault { cause, help })) => {
                        faults.push(file.stamp_fault(index, key, &cause, &help));
                    }
                }
            }
        }
        let mut own = BTreeMap::new();
        for (prefab, file) in inputs.layers.prefabs() {
            let finished = prefab.stamps.iter().filter_map(|written| {
                painter
                    .finish(written)
                    .map_err(|(_, fault)| {
                        faults.push(file.prefab_fault(&prefab.name, &fault.cause, &fault.help))
                    })
                    .ok()
            });
            own.insert(prefab.name.as_str(), (prefab, finished.collect::<Vec<_>>()));
        }
        for &name in own.keys().filter(|name| catalogue.blueprint(name).is_some()) {
            let (mut unread, mut stamps) = (vec![(name, Placement::at(DVec3::ZERO))], Vec::new());
            while let Some(((prefab, finished), outer)) =
                unread.pop().and_then(|(name, outer)| Some((own.get(name)?, outer)))
            {
                stamps.extend(
                    finished.iter().map(|own| (outer.then(&own.placement), own.stamp.clone())),
                );
                let inner = prefab
                    .parts
                    .iter()
                    .map(|part| (&part.source, outer.then(&part.placement)))
                    .chain([(&prefab.source, outer)]);
                unread.extend(
                    inner
                        .filter(|(source, _)| matches!(source, Source::Prefab(_)))
                        .map(|(source, placement)| (source.name(), placement)),
                );
            }
            designs.of_prefabs.extend((!stamps.is_empty()).then(|| (name.to_owned(), stamps)));
        }
        designs
    }
}

impl Painter<'_> {
    /// A failure gives the key at fault.
    fn finish(&mut self, written: &LayerStamp) -> Result<LayerStamp, (&'static str, Fault)> {
        let mut finished = written.clone();
        self.inputs
            .world
            .check_stamp(&written.stamp)
            .map_err(|(key, cause)| (key, Fault { cause, help: "correct the value".into() }))?;
        if let (Some(path), Shape::Painted { painting, .. }) =
            (&written.image, &mut finished.stamp.shape)
        {
            let read =
                self.paintings.entry(path.clone()).or_insert_with(|| read(self.inputs, path));
            *painting = read.clone().map_err(|fault| ("image", fault))?;
        }
        Ok(finished)
    }
}

fn read(inputs: &Inputs, path: &str) -> Result<Painting, Fault> {
    let file = inputs.world.find(path)?;
    let bytes = fs::read(&file).in_file(&file)?;
    let reader = || {
        image::ImageReader::new(std::io::Cursor::new(&bytes)).with_guessed_format().in_file(&file)
    };
    let unreadable = |error: image::ImageError| {
        Error::new(&file, format!("this image cannot be read: {error}"), "save it as a PNG")
    };
    let (width, height) = reader()?.into_dimensions().map_err(unreadable)?;
    if width.max(height) > Painting::MAX_SIDE {
        return Err(Error::new(
            &file,
            format!(
                "{width} by {height} texels is too large: a stamp's limit is {} a side",
                Painting::MAX_SIDE
            ),
            "shrink it",
        )
        .into());
    }
    let texels = reader()?.decode().map_err(unreadable)?.into_rgba8();
    Ok(Painting::new(width, height, &texels)
        .map_err(|fault| Error::new(&file, fault, "save it again"))?)
}
