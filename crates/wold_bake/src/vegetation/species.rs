//! Makes a layer's meshes, textures and impostors.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Result, WorldPath};
use wold_flora::{Dna, GENES};
use wold_format::FileKind;
use wold_mesh::tools::GltfFile;
use wold_source::{Fingerprints, MeshSource, SourceWorld, Vegetation};
use wold_vegetation::species::{
    self, GrowthRecipe, RockKind, SeasonalFoliage, SpeciesMeshes, SpeciesSummary, SpeciesTexture,
};

use super::model;
use crate::BAKE_VERSION;
use crate::cache::Shareable;
use crate::store::{Store, StoredFile};

/// No plant or rock reaches farther than this many metres from its foot.
const MAX_METRES: f32 = 200.0;
/// Every plant or rock reaches at least this many metres from its foot.
const MIN_METRES: f32 = MAX_METRES / 1e5;

/// The index's entry for a species.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SpeciesEntry {
    pub(super) file: StoredFile,
    pub(super) summary: SpeciesSummary,
}

impl Shareable for SpeciesEntry {
    const KIND: &str = "species";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        vec![(FileKind::Species.extension(), self.file)]
    }
}

/// What a species' shapes are made from.
enum ShapeSource {
    Rock(RockKind),
    Log,
    Dna(Box<Dna>),
    Model(PathBuf),
}

/// All that goes into the species of one vegetation layer.
pub(super) struct SpeciesSource<'a> {
    /// The hash of it all.
    pub(super) input_hash: ContentId,
    world: &'a SourceWorld,
    /// The index of the layer.
    index: usize,
    shapes: ShapeSource,
}

impl<'a> SpeciesSource<'a> {
    /// Finds and hashes what the layer with an index names.
    pub(super) fn read(
        world: &'a SourceWorld,
        index: usize,
        fingerprints: &Fingerprints,
    ) -> Result<Self> {
        let layer = &world.vegetation()[index];
        let shapes;
        let content_hash;
        match layer.mesh_source() {
            MeshSource::Rock => {
                content_hash = ContentId::of(&[]);
                shapes = ShapeSource::Rock(RockKind::Boulder);
            }
            MeshSource::Crag => {
                content_hash = ContentId::of(b"crag");
                shapes = ShapeSource::Rock(RockKind::Crag);
            }
            MeshSource::Log => {
                content_hash = ContentId::of(b"log");
                shapes = ShapeSource::Log;
            }
            MeshSource::Species(name) => {
                let dna = Dna::species(&name).expect("opening the world checked the name");
                content_hash = dna_hash(&dna);
                shapes = ShapeSource::Dna(Box::new(dna));
            }
            MeshSource::Dna(path) => {
                let dna = read_dna(world, index, &path)?;
                content_hash = dna_hash(&dna);
                shapes = ShapeSource::Dna(Box::new(dna));
            }
            MeshSource::Model(path) => {
                let file = find_file(world, index, &path)?;
                let dependencies = GltfFile::open(&file, world.folder())?.dependencies()?;
                let mut paths: Vec<_> =
                    dependencies.iter().map(|path| WorldPath::from_path(path)).collect();
                paths.push(WorldPath::new(&path));
                content_hash = files_hash(world, fingerprints, &paths);
                shapes = ShapeSource::Model(file);
            }
        }

        let Vegetation { detail, blades, collider, sway, wind_weights, align, sink, .. } = layer;
        let input_hash = ContentId::of_value(&(
            BAKE_VERSION,
            content_hash,
            (detail, blades, collider, sway, wind_weights, *align > 0.0, sink),
            model_scale(layer),
            layer.ages(),
            layer.variants(),
        ));
        Ok(Self { input_hash, world, index, shapes })
    }

    fn layer(&self) -> &Vegetation {
        &self.world.vegetation()[self.index]
    }

    /// What the seasons do to the species. Tufts of blades follow the ground instead.
    pub(super) fn seasons(&self) -> SeasonalFoliage {
        match &self.shapes {
            ShapeSource::Dna(dna) if self.layer().blades.is_none() => SeasonalFoliage::of(dna),
            _ => SeasonalFoliage::default(),
        }
    }

    /// Fails if the species could not be baked. It draws no impostors.
    pub(super) fn check(&self) -> Result<()> {
        self.make_shapes().map(drop)
    }

    /// Bakes the species, unless `old` is its entry from the last bake and its file is still whole.
    pub(super) fn bake(&self, store: &Store, old: Option<&SpeciesEntry>) -> Result<SpeciesEntry> {
        if let Some(old) = old
            && store.has(FileKind::Species, old.file)
        {
            return Ok(old.clone());
        }
        if let Some(shared) = store.fetch(self.input_hash) {
            return Ok(shared);
        }
        let (form, textures) = self.make_shapes()?;
        let (summary, species) = form.finish(textures, self.layer().collider());
        Ok(SpeciesEntry { file: store.write(&species)?, summary })
    }

    /// Grows or reads the meshes of every variant, at the layer's scale, with their textures.
    fn make_shapes(&self) -> Result<(SpeciesMeshes, Vec<SpeciesTexture>)> {
        let layer = self.layer();
        let (mut form, textures) = match &self.shapes {
            ShapeSource::Rock(kind) => species::rocks(*kind, layer.variants(), layer.detail),
            ShapeSource::Log => species::logs(layer.variants()),
            ShapeSource::Dna(dna) => match layer.blades {
                Some(blades) => species::grass_tufts(dna, blades as usize, layer.variants()),
                None => {
                    let growing =
                        GrowthRecipe::pool(dna, layer.variants(), layer.ages(), layer.detail);
                    (growing.meshes()?, growing.textures())
                }
            },
            ShapeSource::Model(file) => model::read(file, self.world.folder(), layer)?,
        };
        form.scale(model_scale(layer));
        form.sink(layer.sink);
        if layer.align > 0.0 {
            // An impostor's views are of an upright plant.
            form.impostor_texels = 0;
        }
        form.sway *= layer.sway.unwrap_or(1.0);
        self.check_size(&form)?;
        Ok((form, textures))
    }

    /// Refuses a species that is absurdly large or small, as one in the wrong units is.
    fn check_size(&self, form: &SpeciesMeshes) -> Result<()> {
        let finest_vertices = form.variants.iter().flat_map(|levels| &levels[0].vertices);
        let coordinates = finest_vertices.flat_map(|vertex| vertex.position);
        let metres = coordinates.map(f32::abs).fold(0.0, f32::max);
        if (MIN_METRES..=MAX_METRES).contains(&metres) {
            return Ok(());
        }
        let cause = format!(
            "at this `scale` it reaches {metres} m from its foot, which is not from {MIN_METRES} to {MAX_METRES}"
        );
        let help = "change `scale`; a model in centimetres takes [0.008, 0.012]";
        Err(self.world.vegetation_error(self.index, "scale", &cause, help))
    }
}

/// The part of a layer's `scale` that is baked into its meshes. Instances vary around that.
pub(super) fn model_scale(layer: &Vegetation) -> f32 {
    let (baked, _of_instances) = layer.sizes();
    baked
}

/// The file at `path`, which the layer with an index names. An error is at that layer's key.
fn find_file(world: &SourceWorld, index: usize, path: &str) -> Result<PathBuf> {
    let key = world.vegetation()[index].mesh_source_key();
    world.find(path).map_err(|error| world.vegetation_error(index, key, &error.cause, error.help))
}

/// Reads the DNA file that the layer with an index names. Its grammar must lie in the world too.
fn read_dna(world: &SourceWorld, index: usize, path: &str) -> Result<Dna> {
    find_file(world, index, path)?;
    let dna = Dna::from_source(&world.text(path)?)?;
    let root = world.folder().join(".").canonicalize().unwrap_or_default();
    if let Some(grammar) = &dna.grammar
        && !grammar.file().canonicalize().is_ok_and(|real| real.starts_with(&root))
    {
        let cause = format!("the grammar of `{path}` is outside the world's folder");
        let help = "copy it beside the DNA, and name it there";
        return Err(world.vegetation_error(index, "species", &cause, help));
    }
    Ok(dna)
}

/// The hash of a DNA's genes and grammar.
fn dna_hash(dna: &Dna) -> ContentId {
    let genes: Vec<f32> = GENES.iter().map(|gene| gene.get(dna)).collect();
    ContentId::of_value(&(genes, dna.grammar.as_ref().map(|grammar| grammar.text())))
}

/// A hash of some files' contents, which also changes when one appears or goes.
fn files_hash(world: &SourceWorld, fingerprints: &Fingerprints, paths: &[WorldPath]) -> ContentId {
    let content_of = |path: &WorldPath| {
        world.find(path).ok()?;
        fingerprints.of(path).ok()
    };
    ContentId::of_value(&paths.iter().map(content_of).collect::<Vec<_>>())
}
