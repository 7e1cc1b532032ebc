//! Bakes the material files that objects put in their models' slots, with their textures and films.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, IoContext, Result, WorldPath, closest_word};
use wold_film::Film;
use wold_format::{Resource, ResourceKind, data_path};
use wold_material::{
    BakedMaterial, BakedTexture, FILM_EXTENSION, FileUsage, MaterialDefinition, Texture,
    resolve_in_world,
};
use wold_mesh::TextureSlot;
use wold_mesh::tools::AlphaUse;
use wold_source::layers::{LayerFile, Object, ObjectSource, slot_materials};
use wold_terrain::codec::compress;

use super::library::errors_at_first_users;
use super::models::RECORD_BYTES;
use super::{Library, images};
use crate::BAKE_VERSION;
use crate::cache::Shareable;
use crate::inputs::{BakeInputs, UnplacedError};
use crate::store::StoredFile;

/// Stands for every slot that has no material of its own.
const ANY_SLOT: &str = "*";
/// A playing film holds this many pictures: the decoder's references, those that wait, and the one on the GPU.
const FILM_PICTURES: u64 = 12;

/// The names of the material slots of each mesh.
type SlotsByMesh<'a> = BTreeMap<ContentId, BTreeSet<&'a str>>;

/// The index's entry for a texture or film that a material file names.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct MediaEntry {
    pub(super) file: StoredFile,
    memory_bytes: u64,
    is_film: bool,
}

impl Shareable for MediaEntry {
    const KIND: &str = "media";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        vec![(if self.is_film { FILM_EXTENSION } else { BakedTexture::EXTENSION }, self.file)]
    }
}

/// The extension of the baked file for a use.
fn extension_for(usage: FileUsage) -> &'static str {
    if usage == FileUsage::Film { FILM_EXTENSION } else { BakedTexture::EXTENSION }
}

/// Converts a clip, unless it is in Wold's format already, and stores it.
fn bake_film(inputs: &BakeInputs, file: &Path) -> Result<MediaEntry> {
    (inputs.progress)("films", 0, 1);
    let is_converted = file.extension().is_some_and(|ending| ending == FILM_EXTENSION);
    let bytes =
        if is_converted { fs::read(file).in_file(file)? } else { wold_film::convert(file)? };
    let [width, height] = Film::decode(&bytes, file)?.size().map(u64::from);
    // A picture in 4:2:0 takes a byte and a half for each pixel.
    let memory_bytes = bytes.len() as u64 + FILM_PICTURES * width * height * 3 / 2;
    let id = Film::FORMAT.stated_id(&bytes, file)?;
    Ok(MediaEntry {
        is_film: true,
        file: inputs.put_as(FILM_EXTENSION, (bytes, id))?,
        memory_bytes,
    })
}

/// Stores an image: block-compressed if it is an albedo or a normal map, and otherwise exactly.
fn bake_texture(inputs: &BakeInputs, usage: FileUsage, file: &Path) -> Result<MediaEntry> {
    let image = wold_material::decode(usage, &fs::read(file).in_file(file)?, file)?;
    let write = |texture: BakedTexture| {
        inputs.put_as(BakedTexture::EXTENSION, BakedTexture::FORMAT.encode(&texture))
    };
    if matches!(usage, FileUsage::Albedo | FileUsage::Normal) {
        let is_color = usage == FileUsage::Albedo;
        let alpha = if is_color { AlphaUse::Blended } else { AlphaUse::Ignored };
        let image = images::prepared(&image, alpha);
        let slot = if is_color { TextureSlot::BaseColor } else { TextureSlot::Normal };
        let ktx2 = images::compress(&image, slot, alpha, file)?;
        let file = write(BakedTexture::Ktx2 { is_color, bytes: &ktx2 })?;
        Ok(MediaEntry { is_film: false, file, memory_bytes: images::compressed_bytes(&image) })
    } else {
        let Texture { size, levels, texels, .. } = Texture::new(usage, &image);
        let file = write(BakedTexture::Exact { size, levels, packed: &compress(&texels) })?;
        Ok(MediaEntry { is_film: false, file, memory_bytes: texels.len() as u64 })
    }
}

impl Library {
    /// Bakes the material file at `path`, with every texture and film that it names.
    pub(super) fn add_material(
        &mut self,
        inputs: &BakeInputs,
        path: &str,
    ) -> std::result::Result<(), UnplacedError> {
        inputs.world.find(path)?;
        let text = inputs.world.text(path)?;
        let (definition, named_files) = MaterialDefinition::parse(&text)?;
        let mut baked = BakedMaterial { definition, files: Default::default() };
        let mut needs = BTreeSet::new();
        for (usage, written) in named_files {
            let media_path = resolve_in_world(&WorldPath::new(path), &written);
            let file = inputs.world.find(&media_path).map_err(|error| {
                let help = "name a file in assets/, counting from the material's folder";
                text.at_keys(usage.key(), Error::new(&text.file, error.cause, help))
            })?;
            let id = self.add_media(inputs, usage, &media_path, &file)?;
            // An engine's loader counts from the material's own file, which is two folders down.
            let baked_path = format!("../../{}", data_path(id, extension_for(usage)).display());
            baked.files.insert(usage, baked_path);
            needs.insert(id);
        }

        let file = inputs.put_as(BakedMaterial::EXTENSION, BakedMaterial::FORMAT.encode(&baked))?;
        self.catalogue.resources.entry(file.id).or_insert(Resource {
            kind: ResourceKind::Asset { extension: BakedMaterial::EXTENSION.into() },
            name: path.into(),
            bytes: RECORD_BYTES,
            needs: needs.into_iter().collect(),
        });
        self.catalogue.assets.insert(path.into(), file.id);
        self.entries.assets.insert(path.into(), file);
        Ok(())
    }

    /// Bakes a texture or film, unless this bake or the last has, and returns its resource. `path` leads to `file`.
    fn add_media(
        &mut self,
        inputs: &BakeInputs,
        usage: FileUsage,
        path: &WorldPath,
        file: &Path,
    ) -> Result<ContentId> {
        let extension = extension_for(usage);
        let input_hash = ContentId::of_value(&(BAKE_VERSION, usage, inputs.fingerprints.of(path)?));
        let from_last_bake = || {
            inputs.old.objects.media.get(&input_hash).filter(|old| inputs.has(extension, old.file))
        };
        let known = self.entries.media.get(&input_hash).or_else(from_last_bake).copied();
        let entry = match known.or_else(|| inputs.fetch(input_hash)) {
            Some(known) => known,
            None if usage == FileUsage::Film => bake_film(inputs, file)?,
            None => bake_texture(inputs, usage, file)?,
        };
        self.entries.media.insert(input_hash, entry);
        self.catalogue.resources.entry(entry.file.id).or_insert(Resource {
            kind: ResourceKind::Asset { extension: extension.into() },
            name: path.to_string(),
            bytes: entry.memory_bytes,
            needs: Vec::new(),
        });
        Ok(entry.file.id)
    }

    /// The error if a source's models have no such slot. A source that is broken has been reported already.
    fn missing_slot(
        &self,
        by_mesh: &SlotsByMesh,
        source: &ObjectSource,
        slot: &str,
    ) -> Option<UnplacedError> {
        let meshes: BTreeSet<ContentId> = self.blueprint(source)?.meshes().collect();
        let slots: BTreeSet<&str> =
            meshes.iter().filter_map(|mesh| by_mesh.get(mesh)).flatten().copied().collect();
        if slot == ANY_SLOT || slots.contains(slot) {
            return None;
        }
        let help = match closest_word(slot, slots.iter().copied()) {
            Some(word) => format!("did you mean `{word}`?"),
            None => format!("use `{ANY_SLOT}` or one of: {}", Vec::from_iter(slots).join(", ")),
        };
        let cause = format!("`{}` has no material slot `{slot}`", source.name());
        Some(UnplacedError { cause, help })
    }

    /// Reports each material that is given to a slot which its model does not have.
    pub(super) fn check_slots(&mut self, inputs: &BakeInputs) -> Result<()> {
        let mut by_mesh = SlotsByMesh::new();
        for model in self.entries.models.values() {
            by_mesh.entry(model.mesh).or_default().extend(model.slots.iter().map(String::as_str));
        }

        for (prefab, file) in inputs.layers.prefabs() {
            let whole = ObjectSource::Prefab(prefab.name.clone());
            let parts = prefab.parts.iter().map(|part| (&part.source, &part.properties));
            for (source, properties) in parts.chain([(&whole, &prefab.properties)]) {
                for slot in slot_materials(properties).keys() {
                    if let Some(UnplacedError { cause, help }) =
                        self.missing_slot(&by_mesh, source, slot)
                    {
                        self.errors.push(file.prefab_error(&prefab.name, &cause, &help));
                    }
                }
            }
        }

        let used_in_file = |file: &LayerFile| -> Vec<(ObjectSource, String)> {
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
        self.errors.extend(errors.into_values());
        Ok(())
    }
}
