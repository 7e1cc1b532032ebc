//! What all of a world's paths, roads and areas place.
//!
//! The index keeps a summary of each one's output. An unchanged generator runs again only if a zone
//! or a vegetation cell that it has a share in must be baked.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use glam::Vec3Swizzles;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, ObjectId, Result};
use wold_format::Landmark;
use wold_source::layers::Object;
use wold_terrain::Area;

use super::placer::{Output, Placer};
use super::{Footprints, GeneratorSource, Level};
use crate::ground::Ground;
use crate::inputs::BakeInputs;
use crate::objects::Library;

/// The index's entry for each generator, by its id.
pub(crate) type GeneratorEntries = BTreeMap<ObjectId, GeneratorEntry>;

/// What a bake needs to know of a generator's output, without making it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GeneratorEntry {
    /// The hash of all that went into the output.
    pub(crate) input_hash: ContentId,
    /// The name of each zone that it has objects in, with those.
    pub(crate) shares: Vec<(String, GeneratedShare)>,
    pub(super) landmark: Option<Landmark>,
    /// The ids of its objects, if they depend on a switch.
    pub(super) switched_ids: Vec<ObjectId>,
}

/// The objects that one generator gives to one zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct GeneratedShare {
    /// A hash that changes whenever the objects or their blueprints do.
    pub(crate) digest: ContentId,
    pub(crate) count: u32,
    /// A rectangle that holds their footprints.
    pub(crate) area: Area,
}

/// One generator in one bake.
pub(crate) struct GeneratorRun<'a> {
    pub(crate) source: GeneratorSource<'a>,
    pub(crate) entry: GeneratorEntry,
    output: OnceLock<Result<Arc<Output>>>,
}

/// The generators of a world that have no error.
pub(crate) struct Generated<'a> {
    placer: Placer<'a>,
    /// The footprints of the objects that no generator has made.
    pub(crate) footprints: &'a Footprints<'a>,
    pub(crate) runs: Vec<GeneratorRun<'a>>,
}

impl<'a> Generated<'a> {
    /// Runs each generator whose inputs have changed. One that fails is left out, and added to `errors`.
    pub(crate) fn new(
        inputs: &BakeInputs<'a>,
        library: &'a Library,
        level: &'a Level<'a>,
        ground: &'a Ground<'a>,
        errors: &mut Vec<Error>,
    ) -> Result<Self> {
        let placer = Placer::new(inputs, library, ground, &level.roads, &level.footprints);
        let start = |source: GeneratorSource<'a>| {
            placer.check_vegetation(&source)?;
            let id = source.generator.id;
            let input_hash = placer.input_hash(&source);
            let output = match (level.stamped_outputs.get(&id), inputs.old.generators.get(&id)) {
                (Some(output), _) => output.clone()?,
                (None, Some(old)) if old.input_hash == input_hash => {
                    return Ok(GeneratorRun {
                        source,
                        entry: old.clone(),
                        output: OnceLock::new(),
                    });
                }
                (None, _) => Arc::new(placer.run(&source)?),
            };
            let entry = GeneratorEntry::of(&output, &source, &placer, input_hash);
            Ok(GeneratorRun { source, entry, output: OnceLock::from(Ok(output)) })
        };
        let sources: Vec<GeneratorSource> = GeneratorSource::in_scope(inputs)
            .filter(|source| !source.generator.is_water())
            .collect();
        let outcomes: Vec<Result<GeneratorRun>> = sources.into_par_iter().map(start).collect();
        ground.check_reads()?;

        let mut runs = Vec::with_capacity(outcomes.len());
        for outcome in outcomes {
            match outcome {
                Ok(run) => runs.push(run),
                Err(error) => errors.push(error),
            }
        }
        Ok(Self { placer, footprints: &level.footprints, runs })
    }

    pub(crate) fn library(&self) -> &'a Library {
        self.placer.library
    }

    /// What a generator makes. It runs now, unless it has in this bake.
    pub(crate) fn output<'b>(&self, run: &'b GeneratorRun) -> Result<&'b Output> {
        let output = run.output.get_or_init(|| self.placer.run(&run.source).map(Arc::new));
        output.as_deref().map_err(Clone::clone)
    }

    /// The objects that a generator gives to the zone with a name.
    pub(crate) fn objects_in<'b>(&self, run: &'b GeneratorRun, zone: &str) -> Result<&'b [Object]> {
        Ok(self.output(run)?.objects.get(zone).map_or(&[], Vec::as_slice))
    }

    /// The entries for the next bake's index.
    pub(crate) fn into_entries(self) -> GeneratorEntries {
        self.runs.into_iter().map(|run| (run.source.generator.id, run.entry)).collect()
    }
}

impl GeneratorEntry {
    fn of(
        output: &Output,
        source: &GeneratorSource,
        placer: &Placer,
        input_hash: ContentId,
    ) -> Self {
        let blueprints = placer.blueprints_hash(source);
        let area_of = |object: &Object| {
            let radius =
                placer.library.blueprint(&object.source).map_or(0.0, |blueprint| blueprint.radius);
            // A box's corners lie further out than any point of its model.
            let reach = 2.0 * radius * object.placement.max_scale();
            Area::around(object.placement.position.xz(), reach.into())
        };
        let shares = output.objects.iter().filter_map(|(zone, objects)| {
            let area = objects.iter().map(area_of).reduce(|all, area| all.union(&area))?;
            let digest = ContentId::of_value(&(objects, blueprints, source.condition()));
            Some((zone.clone(), GeneratedShare { digest, count: objects.len() as u32, area }))
        });
        let switched = output.objects.values().flatten().filter(|_| source.condition().is_some());
        Self {
            input_hash,
            shares: shares.collect(),
            landmark: output.landmark.clone(),
            switched_ids: switched.map(|object| object.id).collect(),
        }
    }
}
