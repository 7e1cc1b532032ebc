//! Lays a level out on the ground: its stamps and roads, and what its paths and areas place.
//!
//! Each step rests on the ground that those before it leave:
//!
//! 1. The layers' stamps, roads, rivers and lakes take their heights from the untouched ground.
//! 2. Prefabs' stamps take theirs from that ground with the layers' stamps, so a house's pad agrees
//!    with the terrace that it stands on. Paths and areas that place such prefabs run now.
//! 3. All other paths and areas run, unless nothing that they depend on has changed.
//!
//! The bake has the things of every state of the switches. What depends on a switch rests on the
//! ground of its own state.

mod footprints;
mod generated;
mod landmarks;
mod placer;
mod switches;

pub(crate) use self::footprints::{Footprint, Footprints, corners_of, outlines_of};
pub(crate) use self::generated::{Generated, GeneratedShare, GeneratorEntries, GeneratorRun};
pub(crate) use self::landmarks::LandmarkStep;
pub(crate) use self::switches::switched_content;

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use wold_core::{Condition, Error, ObjectId, Result};
use wold_source::layers::{Generator, GeneratorShape, LayerFile, Layers};

use self::placer::{Output, Placer};
use crate::ground::Ground;
use crate::inputs::BakeInputs;
use crate::objects::Library;
use crate::stamps::{Roads, StampStep};
use crate::water::WaterStep;

/// A path, a road, an area, a river, a lake or a zone with properties, with the file that it is in.
#[derive(Clone, Copy)]
pub(crate) struct GeneratorSource<'a> {
    pub(crate) file: &'a LayerFile,
    table: GeneratorTable,
    pub(crate) generator: &'a Generator,
}

/// The table of a layer file that a generator comes from.
#[derive(Clone, Copy)]
enum GeneratorTable {
    /// Its own, by its index among the file's generators.
    Own(usize),
    /// That of the object with this index, whose prefab brings it.
    Object(usize),
}

impl<'a> GeneratorSource<'a> {
    /// Every generator of a world, in the order of its files.
    pub(crate) fn all(layers: &'a Layers) -> impl Iterator<Item = Self> {
        layers.files().iter().flat_map(|file| {
            let own = (0..).map(GeneratorTable::Own).zip(file.generators());
            let of_prefabs = file.generators_of_prefabs().iter();
            let of_prefabs =
                of_prefabs.map(|(index, generator)| (GeneratorTable::Object(*index), generator));
            own.chain(of_prefabs).map(move |(table, generator)| Self { file, table, generator })
        })
    }

    /// Every generator that a bake works on, in the order of its files.
    pub(crate) fn in_scope(inputs: &BakeInputs<'a>) -> impl Iterator<Item = Self> + use<'a> {
        let scope = inputs.scope;
        Self::all(inputs.layers).filter(move |source| {
            scope.is_none_or(|scope| scope.has_generator(source.generator.id))
        })
    }

    /// What must hold for it to be there. A zone is there in every state.
    pub(crate) fn condition(&self) -> Option<&'a Condition> {
        self.file.condition().filter(|_| !matches!(self.generator.shape, GeneratorShape::Zone(_)))
    }

    /// An error at the line of one of its keys.
    pub(crate) fn error(&self, key: &str, cause: &str, help: &str) -> Error {
        match self.table {
            GeneratorTable::Own(index) => self.file.generator_error(index, key, cause, help),
            GeneratorTable::Object(index) => {
                let cause = format!("a {} of its prefab: {cause}", self.generator.kind());
                self.file.object_error(index, &cause, help)
            }
        }
    }
}

/// A level whose stamps are all on the ground.
pub(crate) struct Level<'a> {
    pub(crate) stamps: StampStep<'a>,
    pub(crate) roads: Roads<'a>,
    pub(crate) water: WaterStep<'a>,
    pub(crate) footprints: Footprints<'a>,
    /// What each generator that places prefabs with stamps has made, by its id.
    stamped_outputs: BTreeMap<ObjectId, Result<Arc<Output>>>,
}

impl<'a> Level<'a> {
    /// Puts every stamp on `ground`. One that has an error is left out, and added to `errors`.
    pub(crate) fn place(
        inputs: &BakeInputs<'a>,
        library: &'a Library,
        ground: &mut Ground<'a>,
        errors: &mut Vec<Error>,
    ) -> Result<Self> {
        let mut water = WaterStep::lay_out(inputs, &ground.untouched(), errors);
        let mut roads = Roads::lay_out(inputs, &ground.untouched());
        roads.cross(&mut water.network);
        let footprints = Footprints::new(inputs.layers, library);
        let mut stamps = StampStep::new(inputs, &library.stamps);
        stamps.carve(&water, ground);
        stamps.place_layer_stamps(inputs, &roads, ground, errors)?;

        let sources: Vec<GeneratorSource> = GeneratorSource::in_scope(inputs)
            .filter(|source| {
                source.generator.sources().any(|source| library.stamps.of(source).is_some())
            })
            .collect();
        let placer = Placer::new(inputs, library, ground, &roads, &footprints);
        let outputs: Vec<_> =
            sources.par_iter().map(|source| placer.run(source).map(Arc::new)).collect();

        let mut copies = stamps.written_copies(inputs, ground)?;
        for (source, output) in sources.iter().zip(&outputs) {
            let objects = output.iter().flat_map(|output| output.objects.values().flatten());
            copies.extend(stamps.generated_copies(source, objects, ground));
        }
        stamps.place_copies(copies, ground, errors);
        ground.check_reads()?;

        let ids = sources.iter().map(|source| source.generator.id);
        Ok(Self { stamps, roads, water, footprints, stamped_outputs: ids.zip(outputs).collect() })
    }
}
