//! Makes a layer's meshes, textures and impostors.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Result};
use wold_flora::{Dna, GENES};
use wold_format::Kind;
use wold_mesh::tools::GltfFile;
use wold_source::{AssetFault, Fingerprints, Origin, SourceWorld, Vegetation};
use wold_vegetation::species::{self, Form, Growing, Summary, Texture};

use crate::RECIPE;
use crate::store::{Store, Stored};

/// No plant or rock is larger than this many metres.
const MOST_METRES: f32 = 200.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct SpeciesEntry {
    pub(super) file: Stored,
    pub(super) summary: Summary,
}

enum Source {
    Rock,
    Dna(Box<Dna>),
    Model(PathBuf),
}

/// All that goes into a species.
pub(super) struct Recipe<'a> {
    /// The id of that.
    pub(super) input: ContentId,
    world: &'a SourceWorld,
    index: usize,
    source: Source,
}

impl<'a> Recipe<'a> {
    pub(super) fn read(
        world: &'a SourceWorld,
        index: usize,
        fingerprints: &Fingerprints,
    ) -> Result<Self> {
        let layer = &world.vegetation()[index];
        let fault = |AssetFault { cause, help, .. }| {
            world.vegetation_fault(index, layer.origin_key(), &cause, help)
        };
        let grown = |dna: Dna| {
            let genes: Vec<f32> = GENES.iter().map(|gene| gene.get(&dna)).collect();
            (
                ContentId::of_value(&(genes, dna.grammar.as_ref().map(|grammar| grammar.text()))),
                Source::Dna(Box::new(dna)),
            )
        };
        let (content, source) = match layer.origin() {
            Origin::Rock => (ContentId::of(&[]), Source::Rock),
            Origin::Species(name) => {
                grown(Dna::species(&name).expect("opening the world checked the name"))
            }
            Origin::Dna(path) => {
                world.find(&path).map_err(fault)?;
                let dna = Dna::from_source(&world.text(&path)?)?;
                let root = world.folder().join(".").canonicalize().unwrap_or_default();
                if dna.grammar.as_ref().is_some_and(|grammar| {
                    !grammar.file().canonicalize().is_ok_and(|real| real.starts_with(&root))
                }) {
                    return Err(world.vegetation_fault(
                        index,
                        "species",
                        &format!("the grammar of `{path}` is outside the world's folder"),
                        "copy it beside the DNA, and name it there",
                    ));
                }
                grown(dna)
            }
            Origin::Model(path) => {
                let file = world.find(&path).map_err(fault)?;
                let others = GltfFile::open(&file, world.folder())?
                    .dependencies()?
                    .into_iter()
                    .map(|other| other.to_string_lossy().replace('\\', "/"));
                let contents: Vec<_> = others
                    .chain([path])
                    .map(|path| world.find(&path).ok().and_then(|_| fingerprints.of(&path).ok()))
                    .collect();
                (ContentId::of_value(&contents), Source::Model(file))
            }
        };
        let Vegetation { detail, blades, collider, sway, wind_weights, .. } = layer;
        let input = ContentId::of_value(&(
            RECIPE,
            content,
            (detail, blades, collider, sway, wind_weights),
            layer.sizes().0,
            layer.ages(),
            layer.variants(),
        ));
        Ok(Self { input, world, index, source })
    }

    fn form(&self) -> Result<(Form, Vec<Texture>)> {
        let layer = &self.world.vegetation()[self.index];
        let (mut form, textures) = match (&self.source, layer.blades) {
            (Source::Rock, _) => species::rocks(layer.variants(), layer.detail),
            (Source::Dna(dna), Some(blades)) => {
                species::sward(dna, blades as usize, layer.variants())
            }
            (Source::Dna(dna), None) => {
                let growing = Growing::pool(dna, layer.variants(), layer.ages(), layer.detail);
                (growing.form()?, growing.textures())
            }
            (Source::Model(file), _) => super::model::read(file, self.world.folder(), layer)?,
        };
        form.scale(layer.sizes().0);
        form.sway *= layer.sway.unwrap_or(1.0);
        let positions = form
            .variants
            .iter()
            .flat_map(|levels| &levels[0].vertices)
            .flat_map(|vertex| vertex.position);
        let metres = positions.map(f32::abs).fold(0.0, f32::max);
        if !(MOST_METRES / 1e5..=MOST_METRES).contains(&metres) {
            let cause = format!(
                "at this `scale` it reaches {metres} m from its foot, which is not from {} to {MOST_METRES}",
                MOST_METRES / 1e5
            );
            return Err(self.world.vegetation_fault(
                self.index,
                "scale",
                &cause,
                "change `scale`; a model in centimetres takes [0.008, 0.012]",
            ));
        }
        Ok((form, textures))
    }

    pub(super) fn check(&self) -> Result<()> {
        self.form().map(drop)
    }

    pub(super) fn bake(&self, store: &Store, old: Option<&SpeciesEntry>) -> Result<SpeciesEntry> {
        if let Some(old) = old.filter(|old| store.has(Kind::Species, old.file)) {
            return Ok(old.clone());
        }
        let (form, textures) = self.form()?;
        let (summary, species) =
            form.finish(textures, self.world.vegetation()[self.index].collider());
        Ok(SpeciesEntry { file: store.pack(&species)?, summary })
    }
}
