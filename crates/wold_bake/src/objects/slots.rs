//! Bakes the material files that objects put in their models' slots, with their textures and films.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use wold_core::{ContentId, Error, IoContext, Result, closest_word};
use wold_format::{Resource, ResourceKind, data_path};
use wold_material::{BakedMaterial, BakedTexture, Definition, FILM_EXTENSION, Texture, Usage};
use wold_mesh::Slot;
use wold_source::layers::{LayerFile, Object, Source, slot_materials};

use super::blueprints::Fault;
use super::library::errors_at_first_users;
use super::{Inputs, Library, images};
use crate::RECIPE;
use crate::store::Stored;

/// Stands for every slot that has no material of its own.
const ANY: &str = "*";

/// The names of the material slots of each mesh.
type SlotsByMesh<'a> = BTreeMap<ContentId, BTreeSet<&'a str>>;

fn extension(usage: Usage) -> &'static str {
    if usage == Usage::Film { FILM_EXTENSION } else { BakedTexture::EXTENSION }
}

fn put(inputs: &Inputs, extension: &str, (bytes, id): (Vec<u8>, ContentId)) -> Result<Stored> {
    inputs.store.map_or(Ok(Stored { id, bytes: 0 }), |store| store.put_as(extension, (bytes, id)))
}

/// The baked file, and the bytes that it takes in memory.
fn convert(inputs: &Inputs, usage: Usage, file: &Path) -> Result<(Stored, u64)> {
    if usage == Usage::Film {
        (inputs.progress)("films", 0, 1);
        let is_converted = file.extension().is_some_and(|ending| ending == FILM_EXTENSION);
        let bytes =
            if is_converted { fs::read(file).in_file(file)? } else { wold_film::convert(file)? };
        let [width, height] = wold_film::Film::decode(&bytes, file)?.size().map(u64::from);
        // The decoder's reference pictures, those that wait, and the one on the GPU.
        let (in_memory, id) = (
            bytes.len() as u64 + 12 * width * height * 3 / 2,
            wold_film::Film::FORMAT.stated_id(&bytes, file)?,
        );
        return Ok((put(inputs, FILM_EXTENSION, (bytes, id))?, in_memory));
    }
    let image = wold_material::decode(usage, &fs::read(file).in_file(file)?, file)?;
    let (encoded, in_memory) = if matches!(usage, Usage::Albedo | Usage::Normal) {
        let (image, is_color) = (images::in_whole_blocks(&image), usage == Usage::Albedo);
        let bytes =
            images::compress(&image, if is_color { Slot::BaseColor } else { Slot::Normal }, file)?;
        (
            BakedTexture::FORMAT.encode(&BakedTexture::Ktx2 { is_color, bytes: &bytes }),
            images::compressed_bytes(&image),
        )
    } else {
        let Texture { size, levels, texels, .. } = Texture::new(usage, &image);
        (
            BakedTexture::FORMAT.encode(&BakedTexture::Exact {
                size,
                levels,
                packed: &wold_terrain::codec::compress(&texels),
            }),
            texels.len() as u64,
        )
    };
    Ok((put(inputs, BakedTexture::EXTENSION, encoded)?, in_memory))
}

impl Library {
    pub(super) fn add_material(
        &mut self,
        inputs: &Inputs,
        path: &str,
    ) -> std::result::Result<(), Fault> {
        inputs.world.find(path)?;
        let text = inputs.world.text(path)?;
        let (definition, named) = Definition::parse(&text)?;
        let (mut baked, mut needs) =
            (BakedMaterial { definition, files: Default::default() }, BTreeSet::new());
        for (usage, written) in named {
            let within = wold_material::resolve(Path::new(path), &written)
                .to_string_lossy()
                .replace('\\', "/");
            let file = inputs.world.find(&within).map_err(|fault| {
                text.at_keys(
                    usage.key(),
                    Error::new(
                        &text.file,
                        fault.cause,
                        "name a file in assets/, counting from the material's folder",
                    ),
                )
            })?;
            let input = ContentId::of_value(&(RECIPE, usage, inputs.fingerprints.of(&within)?));
            let known = self.index.converted.get(&input).or(inputs
                .old
                .converted
                .get(&input)
                .filter(|(file, _)| inputs.has(extension(usage), *file)));
            let (stored, bytes) =
                known.copied().map_or_else(|| convert(inputs, usage, &file), Ok)?;
            self.index.converted.insert(input, (stored, bytes));
            let kind = ResourceKind::Asset { extension: extension(usage).into() };
            self.catalogue.resources.entry(stored.id).or_insert(Resource {
                kind,
                name: within,
                bytes,
                needs: Vec::new(),
            });
            baked.files.insert(
                usage,
                format!("../../{}", data_path(stored.id, extension(usage)).display()),
            );
            needs.insert(stored.id);
        }
        let file = put(inputs, BakedMaterial::EXTENSION, BakedMaterial::FORMAT.encode(&baked))?;
        let kind = ResourceKind::Asset { extension: BakedMaterial::EXTENSION.into() };
        self.catalogue.resources.entry(file.id).or_insert(Resource {
            kind,
            name: path.into(),
            bytes: 512,
            needs: needs.into_iter().collect(),
        });
        self.catalogue.assets.insert(path.into(), file.id);
        self.index.assets.insert(path.into(), file);
        Ok(())
    }

    /// Why a source's models have no such slot. One that is at fault has been reported already.
    fn missing_slot(&self, by_mesh: &SlotsByMesh, source: &Source, slot: &str) -> Option<Fault> {
        let meshes: BTreeSet<ContentId> = self.blueprint(source)?.meshes().collect();
        let slots: BTreeSet<&str> =
            meshes.iter().filter_map(|mesh| by_mesh.get(mesh)).flatten().copied().collect();
        (slot != ANY && !slots.contains(slot)).then(|| Fault {
            cause: format!("`{}` has no material slot `{slot}`", source.name()),
            help: closest_word(slot, slots.iter().copied()).map_or_else(
                || {
                    format!(
                        "use `{ANY}` or one of: {}",
                        Vec::from_iter(slots.iter().copied()).join(", ")
                    )
                },
                |word| format!("did you mean `{word}`?"),
            ),
        })
    }

    /// Reports each material that is given to a slot which its model does not have.
    pub(super) fn check_slots(&mut self, inputs: &Inputs) -> Result<()> {
        let mut by_mesh = SlotsByMesh::new();
        for model in self.index.models.values() {
            by_mesh.entry(model.mesh).or_default().extend(model.slots.iter().map(String::as_str));
        }

        for (prefab, file) in inputs.layers.prefabs() {
            let whole = Source::Prefab(prefab.name.clone());
            let parts = prefab.parts.iter().map(|part| (&part.source, &part.properties));
            for (source, properties) in parts.chain([(&whole, &prefab.properties)]) {
                for slot in slot_materials(properties).keys() {
                    if let Some(Fault { cause, help }) = self.missing_slot(&by_mesh, source, slot) {
                        self.faults.push(file.prefab_fault(&prefab.name, &cause, &help));
                    }
                }
            }
        }

        let used_in_file = |file: &LayerFile| -> Vec<(Source, String)> {
            file.slots().iter().map(|(source, slot, _)| (source.clone(), slot.clone())).collect()
        };
        let used_by_object = |object: &Object| {
            let slots = slot_materials(&object.properties).into_keys();
            slots.map(|slot| (object.source.clone(), slot)).collect()
        };
        let used: BTreeSet<_> = inputs.layers.files().iter().flat_map(used_in_file).collect();
        let mut missing = BTreeMap::new();
        for (source, slot) in used {
            if let Some(error) = self.missing_slot(&by_mesh, &source, &slot) {
                missing.insert((source, slot), error);
            }
        }
        let errors = errors_at_first_users(inputs, &missing, used_in_file, used_by_object)?;
        self.faults.extend(errors.into_values());
        Ok(())
    }
}
