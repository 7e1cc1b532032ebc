//! The stages of a bake, in their order.

use std::collections::BTreeSet;
use std::path::{MAIN_SEPARATOR, Path};

use parking_lot::Mutex;
use wold_baked::BakedWorld;
use wold_core::{Error, ErrorKind, Progress, Result, TileKey};
use wold_format::{FileKind, Manifest};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};

use crate::ground::{Ground, GroundTiles, MixedTiles, SourceTiles};
use crate::index::Index;
use crate::inputs::BakeInputs;
use crate::level::{Generated, LandmarkStep, Level, switched_content};
use crate::materials::{self, BakedMaterials, MaterialSource};
use crate::navigation::NavigationStep;
use crate::objects::{Library, ObjectStep};
use crate::scope::Scope;
use crate::store::Store;
use crate::tiles::{self, GrowthOverlay, TileEntries, TileSettings};
use crate::vegetation::VegetationStep;
use crate::water::ShoreOverlay;
use crate::{BakeContext, BakeOptions, BakeReport, BakeStep};

/// A game reads the manifest first, so it keeps the messages of only this many errors.
const MAX_RECORDED_ERRORS: usize = 20;

/// One run of the bake, with all that is read before anything is written.
pub(crate) struct Pipeline<'a> {
    pub(crate) world: &'a SourceWorld,
    options: &'a BakeOptions,
    materials: Vec<MaterialSource<'a>>,
    fingerprints: Fingerprints,
    pub(crate) layers: Layers,
}

/// What the first stage makes: all that does not depend on the ground.
pub(crate) struct BakedAssets {
    library: Library,
    pub(crate) vegetation: VegetationStep,
    materials: BakedMaterials,
}

impl BakedAssets {
    /// An index that has the assets alone.
    pub(crate) fn index(&self) -> Index {
        Index {
            textures: self.materials.entries.clone(),
            objects: self.library.entries.clone(),
            vegetation: self.vegetation.species_entries(),
            ..Index::default()
        }
    }
}

/// The ground that the second stage has made.
pub(crate) struct BakedTiles<'a> {
    pub(crate) entries: TileEntries,
    /// The sectors whose tiles are out of date, which only a preview has.
    pub(crate) waiting_sectors: &'a BTreeSet<[i32; 2]>,
    /// Whether they are of unsaved edits, and will not be published.
    pub(crate) is_preview: bool,
    /// The part of the level to bake, if the tiles cover only a part of the world.
    pub(crate) scope: Option<&'a Scope>,
}

/// A whole bake, whose files are in the store.
pub(crate) struct FinishedBake {
    pub(crate) manifest: Manifest,
    pub(crate) index: Index,
}

impl<'a> Pipeline<'a> {
    /// Reads the layer files, and the sizes and hashes of the ground's images.
    pub(crate) fn new(world: &'a SourceWorld, options: &'a BakeOptions) -> Result<Self> {
        let materials = if options.heights_only { Vec::new() } else { materials::open(world)? };
        let fingerprints = if options.force {
            Fingerprints::empty(world.folder())
        } else {
            Fingerprints::load(world.folder())
        };
        let fingerprints = fingerprints.with_unsaved(world);
        let layers =
            Layers::open(world, &fingerprints).map_err(|mut errors| errors.swap_remove(0))?;
        Ok(Self { world, options, materials, fingerprints, layers })
    }

    /// Bakes all that `old` lacks, and swaps the manifest in. A failure leaves the folder as it was.
    pub(crate) fn bake_and_publish(
        self,
        store: &Store,
        old: &Index,
        progress: Progress,
    ) -> Result<(FinishedBake, BakeReport)> {
        let outcome = self.run_all_stages(store, old, progress).inspect_err(|_| store.roll_back());
        self.close();
        outcome
    }

    fn run_all_stages(
        &self,
        store: &Store,
        old: &Index,
        progress: Progress,
    ) -> Result<(FinishedBake, BakeReport)> {
        // This opens every paint file, so a preview of unsaved edits goes without it.
        let orphaned_paint = self.world.orphaned_paint();
        self.stop_at(&orphaned_paint)?;

        let (assets, settings) = self.bake_assets(store, old, progress)?;
        let (entries, mut report) =
            tiles::bake(self.world, &settings, None, store, &old.tiles, progress)?;
        let tiles = BakedTiles {
            entries,
            waiting_sectors: &BTreeSet::new(),
            is_preview: false,
            scope: None,
        };
        let mut baked = self.bake_sections(assets, tiles, store, old, &mut report, progress)?;

        report.errors.extend(orphaned_paint);
        self.record_errors(&mut baked.manifest, &report.errors);
        publish(&mut baked, store)?;
        Ok((baked, report))
    }

    /// Fails with the first of `errors`, unless the bake is to keep going.
    fn stop_at(&self, errors: &[Error]) -> Result<()> {
        match errors.first() {
            Some(error) if !self.options.keep_going => Err(error.clone()),
            _ => Ok(()),
        }
    }

    fn inputs<'b>(
        &'b self,
        store: &'b Store,
        old: &'b Index,
        progress: Progress<'b>,
    ) -> BakeInputs<'b> {
        BakeInputs {
            world: self.world,
            layers: &self.layers,
            fingerprints: &self.fingerprints,
            store: Some(store),
            old,
            scope: None,
            progress,
        }
    }

    /// The first stage: bakes models, species and ground textures, and says what the tiles depend on.
    ///
    /// Models come first, since their errors are the likeliest and the ground takes longest.
    pub(crate) fn bake_assets(
        &self,
        store: &Store,
        old: &Index,
        progress: Progress,
    ) -> Result<(BakedAssets, TileSettings)> {
        self.stop_at(&self.options.steps.missing_step_errors(self.world))?;
        let inputs = self.inputs(store, old, progress);
        let library = Library::bake(&inputs)?;
        self.stop_at(&library.errors)?;
        let vegetation = VegetationStep::bake_species(&inputs, store)?;
        let materials = materials::bake(&self.materials, store, old)?;

        let palette = materials.baked.iter().map(|material| material.color).collect();
        let overlay = GrowthOverlay::new(&inputs, &library.stamps)?;
        let shores = ShoreOverlay::new(self.world, &self.layers);
        let settings =
            TileSettings::new(self.world, palette, vegetation.canopies(), overlay, shores);
        Ok((BakedAssets { library, vegetation, materials }, settings))
    }

    /// The last stage: runs every step, to bake what stands on the ground.
    pub(crate) fn bake_sections(
        &self,
        assets: BakedAssets,
        tiles: BakedTiles,
        store: &Store,
        old: &Index,
        report: &mut BakeReport,
        progress: Progress,
    ) -> Result<FinishedBake> {
        let BakedAssets { mut library, vegetation, materials } = assets;
        let inputs = BakeInputs { scope: tiles.scope, ..self.inputs(store, old, progress) };
        let mut manifest = self.manifest_of_ground(&tiles.entries, &materials);
        report.errors.extend(self.options.steps.missing_step_errors(self.world));
        report.errors.append(&mut library.errors);

        // Stamps shape the ground that every step sees.
        let tile_reader = BakedWorld::new(store.folder(), manifest.clone());
        let mixed = MixedTiles {
            baked: &tile_reader,
            entries: &tiles.entries,
            source: SourceTiles::new(self.world),
        };
        let heights: &dyn GroundTiles = if tiles.scope.is_some() { &mixed } else { &tile_reader };
        let mut ground = Ground::new(self.world, heights, &tiles.entries);
        let level = Level::place(&inputs, &library, &mut ground, &mut report.errors)?;
        let generated = Generated::new(&inputs, &library, &level, &ground, &mut report.errors)?;
        let objects = ObjectStep { library: &library };

        let mut context = BakeContext {
            inputs,
            store,
            tile_reader: &tile_reader,
            ground: &ground,
            generated: &generated,
            waiting_sectors: tiles.waiting_sectors,
            section: String::new(),
            index: Index::default(),
            report,
            jobs: Mutex::default(),
        };
        let built_in: [&dyn BakeStep; 5] =
            [&level.stamps, &level.water, &objects, &vegetation, &LandmarkStep];
        for step in built_in {
            run_step(step, &mut context, &mut manifest)?;
            self.stop_at(&context.report.errors)?;
        }
        manifest.switched = switched_content(&context)?;
        let navigation =
            NavigationStep { manifest: manifest.clone(), has_graph: !tiles.is_preview };
        run_step(&navigation, &mut context, &mut manifest)?;
        for step in self.options.steps.iter() {
            match run_step(step, &mut context, &mut manifest) {
                // An error in the content leaves the section out. One of the disk always stops the bake.
                Err(error) if error.kind == ErrorKind::Invalid && self.options.keep_going => {
                    store.check_cancelled()?;
                    context.report.errors.push(error);
                }
                outcome => outcome?,
            }
        }

        let BakeContext { mut index, jobs, .. } = context;
        index.jobs = jobs.into_inner();
        index.textures = materials.entries;
        index.generators = generated.into_entries();
        drop(ground);
        drop(mixed);
        index.tiles = tiles.entries;
        Ok(FinishedBake { manifest, index })
    }

    /// Bakes the assets, the tiles under some `tops`, and the vegetation cells that those tiles decide.
    pub(crate) fn bake_blocks(
        &self,
        tops: &[TileKey],
        store: &Store,
        progress: Progress,
    ) -> Result<(Index, BakeReport)> {
        self.stop_at(&self.world.orphaned_paint())?;
        let old = Index::default();
        let (assets, settings) = self.bake_assets(store, &old, progress)?;
        let BakedAssets { library, vegetation, .. } = &assets;
        let (tiles, mut report) =
            tiles::bake_subtrees(self.world, &settings, tops, store, &old.tiles, progress)?;

        // A cell that a path or an area places things in gets other inputs here than in a whole
        // bake, which therefore bakes it again.
        let scope = Scope::of_plain_areas(&self.layers);
        let inputs = BakeInputs { scope: Some(&scope), ..self.inputs(store, &old, progress) };
        let heights = SourceTiles::new(self.world);
        let mut ground = Ground::new(self.world, &heights, &tiles);
        let level = Level::place(&inputs, library, &mut ground, &mut report.errors)?;
        let generated = Generated::new(&inputs, library, &level, &ground, &mut report.errors)?;
        self.stop_at(&report.errors)?;
        let mut context = BakeContext {
            inputs,
            store,
            tile_reader: &BakedWorld::new(
                store.folder(),
                Manifest::new(*self.world.grid(), Vec::new()),
            ),
            ground: &ground,
            generated: &generated,
            waiting_sectors: &BTreeSet::new(),
            section: String::new(),
            index: Index::default(),
            report: &mut report,
            jobs: Mutex::default(),
        };
        vegetation.bake(&mut context)?;

        let index =
            Index { tiles: tiles.clone(), vegetation: context.index.vegetation, ..assets.index() };
        Ok((index, report))
    }

    /// A manifest with the world's settings and its ground, and no sections yet.
    fn manifest_of_ground(&self, tiles: &TileEntries, materials: &BakedMaterials) -> Manifest {
        let world = self.world;
        let mut manifest = Manifest::new(*world.grid(), Vec::new());
        set_roots(&mut manifest, tiles);
        manifest.sky = *world.sky();
        manifest.cameras = world.cameras().to_vec();
        manifest.materials = materials.baked.clone();
        if !materials.baked.is_empty() {
            manifest.slope_rules = crate::materials::slope_rules(world);
        }
        manifest.budgets = world.budgets();
        manifest.max_depth = world.max_depth();
        manifest.credits.clone_from(&world.manifest().credits);
        manifest.projection = world.projection();
        let sectors = tiles.iter().filter(|(key, _)| key.level == 0);
        manifest.height_bytes = sectors.map(|(_, entry)| u64::from(entry.height_bytes)).sum();
        manifest
    }

    /// Notes in a manifest the errors that the bake passed over.
    fn record_errors(&self, manifest: &mut Manifest, errors: &[Error]) {
        manifest.error_count = errors.len() as u64;
        let recorded = errors.iter().take(MAX_RECORDED_ERRORS);
        manifest.errors =
            recorded.map(|error| portable_message(error, self.world.folder())).collect();
    }

    /// Keeps what was learnt of the source's files for the next bake, and returns the layers.
    pub(crate) fn close(self) -> Layers {
        self.fingerprints.save();
        self.layers
    }
}

/// Runs a step, and adds its section to the manifest if it has one.
fn run_step(step: &dyn BakeStep, context: &mut BakeContext, manifest: &mut Manifest) -> Result<()> {
    context.section = step.section().to_owned();
    if let Some(section) = step.bake(context)? {
        manifest.sections.insert(step.section().to_owned(), section);
    }
    Ok(())
}

/// Writes a bake's index, swaps its manifest in, and removes the files that it does not use.
fn publish(baked: &mut FinishedBake, store: &Store) -> Result<()> {
    let FinishedBake { manifest, index } = baked;
    let mut files = index.files_in_use(manifest, store)?;
    let index_file = store.put(FileKind::Index, index.encode())?;
    files.insert(index_file.id, index_file.bytes);
    manifest.index = Some(index_file.id);
    manifest.data_bytes = files.values().map(|&bytes| u64::from(bytes)).sum();
    store.publish(manifest, &files)
}

/// Sets a manifest's root tiles, and the range of heights that they span.
pub(crate) fn set_roots(manifest: &mut Manifest, tiles: &TileEntries) {
    let roots: Vec<_> = manifest.grid.roots().map(|root| tiles[&root]).collect();
    let lowest = roots.iter().map(|root| root.low).fold(i32::MAX, i32::min);
    let highest = roots.iter().map(|root| root.high).fold(i32::MIN, i32::max);
    manifest.height_range =
        [lowest, highest].map(|steps| steps as f32 / manifest.grid.steps_per_metre as f32);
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
