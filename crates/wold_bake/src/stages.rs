//! The stages of a bake, in their order.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use wold_baked::BakedWorld;
use wold_core::{Error, Progress, Result};
use wold_format::{Kind, Manifest, Section, sections};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};

use crate::index::Index;
use crate::materials::{self, BakedMaterials};
use crate::objects::{self, Inputs, Library};
use crate::store::Store;
use crate::tiles::{self, Entries, Settings};
use crate::vegetation::Flora;
use crate::{BakeOptions, BakeReport};

/// A game reads the manifest first, so it keeps the messages of only this many errors.
const MAX_RECORDED_ERRORS: usize = 20;

/// What is read before anything is written.
pub(crate) struct Survey<'a> {
    world: &'a SourceWorld,
    keeps_going: bool,
    sources: Vec<materials::Source<'a>>,
    fingerprints: Fingerprints,
    layers: Layers,
}

/// All that does not depend on the ground.
pub(crate) struct Prepared {
    library: Library,
    pub(crate) flora: Flora,
    materials: BakedMaterials,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(world: &'a SourceWorld, options: BakeOptions) -> Result<Self> {
        let sources = materials::sources(world, options.heights_only)?;
        let fingerprints =
            if options.force { Fingerprints::forgotten } else { Fingerprints::recall }(
                world.folder(),
            )
            .with_unsaved(world);
        let layers =
            Layers::open(world, &fingerprints).map_err(|mut faults| faults.swap_remove(0))?;
        Ok(Self { world, keeps_going: options.keep_going, sources, fingerprints, layers })
    }

    fn inputs<'b>(
        &'b self,
        store: &'b Store,
        old: &'b Index,
        progress: Progress<'b>,
    ) -> Inputs<'b> {
        Inputs {
            world: self.world,
            layers: &self.layers,
            fingerprints: &self.fingerprints,
            store: Some(store),
            old: &old.objects,
            progress,
        }
    }

    /// Models come first, since their faults are the likeliest and the ground takes longest.
    pub(crate) fn prepare(
        &self,
        store: &Store,
        old: &Index,
        progress: Progress,
    ) -> Result<(Prepared, Settings)> {
        let library = Library::gather(&self.inputs(store, old, progress))?;
        if let Some(fault) = library.faults.first().filter(|_| !self.keeps_going) {
            return Err(fault.clone());
        }
        let flora =
            Flora::bake(self.world, &self.layers, &self.fingerprints, store, &old.vegetation)?;
        let materials = materials::bake(&self.sources, store, old)?;
        let settings = Settings::new(
            self.world,
            materials.baked.iter().map(|material| material.color).collect(),
            flora.crowns(),
        );
        Ok((Prepared { library, flora, materials }, settings))
    }

    /// Bakes what stands on the ground, of which some sectors may be `waiting` for their turn.
    pub(crate) fn furnish(
        &self,
        Prepared { library, flora, materials }: Prepared,
        (tiles, waiting): (Entries, &BTreeSet<[i32; 2]>),
        (store, old): (&Store, &Index),
        report: &mut BakeReport,
        progress: Progress,
    ) -> Result<(Manifest, Index)> {
        let world = self.world;
        let mut manifest = Manifest::new(*world.grid(), Vec::new());
        name_roots(&mut manifest, &tiles);
        (manifest.sky, manifest.cameras) = (*world.sky(), world.cameras().to_vec());
        (manifest.materials, manifest.texture_size) = (materials.baked, materials.size);
        manifest.height_bytes = tiles
            .iter()
            .filter(|(key, _)| key.level == 0)
            .map(|(_, entry)| u64::from(entry.height_bytes))
            .sum();
        (manifest.budgets, manifest.max_depth) = (world.budgets(), world.max_depth());

        let ground = BakedWorld::new(store.folder(), manifest.clone());
        let objects = objects::bake(
            &self.inputs(store, old, progress),
            store,
            library,
            (&ground, &tiles),
            report,
        )?;
        if let Some(fault) = report.faults.first().filter(|_| !self.keeps_going) {
            return Err(fault.clone());
        }
        if let Some(file) = objects.catalogue {
            let (object_count, zone_count) = objects.counts();
            let section = Section::new(file.id)
                .with_count(sections::OBJECT_COUNT, object_count)
                .with_count(sections::ZONE_COUNT, zone_count);
            manifest.sections.insert(sections::OBJECTS.to_owned(), section);
        }
        if let Some(file) = objects.stamps.index {
            manifest.sections.insert(sections::STAMPS.to_owned(), Section::new(file.id));
        }

        let vegetation =
            flora.finish((&ground, &tiles), waiting, store, &old.vegetation, progress)?;
        if let Some(file) = vegetation.index {
            let section =
                Section::new(file.id).with_count(sections::INSTANCE_COUNT, vegetation.instances);
            manifest.sections.insert(sections::VEGETATION.to_owned(), section);
        }
        Ok((manifest, Index { tiles, textures: materials.entries, objects, vegetation }))
    }

    /// Keeps what was learnt of the source's files, for the next bake.
    pub(crate) fn close(self) -> Layers {
        self.fingerprints.keep();
        self.layers
    }
}

pub(crate) fn name_roots(manifest: &mut Manifest, tiles: &Entries) {
    let roots: Vec<_> = manifest.grid.roots().map(|root| tiles[&root]).collect();
    let (low, high) = roots
        .iter()
        .fold((i32::MAX, i32::MIN), |all, root| (all.0.min(root.low), all.1.max(root.high)));
    manifest.height_range =
        [low, high].map(|steps| steps as f32 / manifest.grid.steps_per_metre as f32);
    manifest.roots = roots.iter().map(|root| root.file.id).collect();
}

/// An error's place and cause, in words that are the same wherever the source world lies.
fn portable_message(error: &Error, world: &Path) -> String {
    let file = error.file.strip_prefix(world).unwrap_or(&error.file);
    let line = error.line.map_or(String::new(), |line| format!(":{line}"));
    let place = format!("{}{line}", file.display());
    // A cause may quote an error in another file, whose path then follows a colon.
    let cause = error.cause.replace(&format!(": {}", world.join("").display()), ": ");
    let message = if place.is_empty() { cause } else { format!("{place}: {cause}") };
    message.replace(MAIN_SEPARATOR, "/")
}

/// Bakes all that `old` lacks, and swaps the manifest in. A failure leaves the folder as it was.
pub(crate) fn bake_all(
    survey: Survey,
    store: &Store,
    old: &Index,
    progress: Progress,
) -> Result<(Manifest, Index, BakeReport)> {
    let stages = || {
        // This opens every paint file, so a preview of unsaved edits goes without it.
        let orphaned_paint = survey.world.orphaned_paint();
        if let Some(error) = orphaned_paint.first().filter(|_| !survey.keeps_going) {
            return Err(error.clone());
        }
        let (prepared, settings) = survey.prepare(store, old, progress)?;
        let (tiles, mut report) =
            tiles::bake(survey.world, &settings, None, (store, &old.tiles), progress)?;
        let (mut manifest, index) = survey.furnish(
            prepared,
            (tiles, &BTreeSet::new()),
            (store, old),
            &mut report,
            progress,
        )?;
        report.faults.extend(orphaned_paint);
        manifest.error_count = report.faults.len() as u64;
        manifest.errors = report
            .faults
            .iter()
            .take(MAX_RECORDED_ERRORS)
            .map(|error| portable_message(error, survey.world.folder()))
            .collect();
        let (mut files, own) = (index.files(), store.put(Kind::Index, index.encode())?);
        files.insert(own.id, own.bytes);
        (manifest.index, manifest.data_bytes) =
            (Some(own.id), files.values().map(|&bytes| u64::from(bytes)).sum());
        store.publish(&manifest, &files)?;
        Ok((manifest, index, report))
    };
    let baked = stages().inspect_err(|_| store.roll_back());
    survey.close();
    baked
}
