//! Gives each of the ground's materials its texture, from the user's images or a generated look.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{BakedMaterial, FileKind, GroundTexture};
use wold_source::{GeneratedTexture, Material, SourceWorld};

use crate::BAKE_VERSION;
use crate::index::Index;
use crate::store::{Store, StoredFile};
use crate::texture::{self, ImageFile, MaterialImages};

/// Texels along the side of the textures, unless a user's are larger.
const GENERATED_SIZE: u32 = 512;

/// A material, with the images that it names.
pub(crate) struct MaterialSource<'a> {
    material: &'a Material,
    images: MaterialImages,
}

/// The index's entry for a ground texture.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct TextureEntry {
    pub(crate) file: StoredFile,
    /// The texture's mean colour, in linear red, green and blue.
    color: [f32; 3],
}

pub(crate) struct BakedMaterials {
    pub(crate) baked: Vec<BakedMaterial>,
    /// The textures, by the hash of their inputs.
    pub(crate) entries: BTreeMap<ContentId, TextureEntry>,
    /// Texels along the side of every texture.
    pub(crate) texture_size: u32,
}

/// Finds the images of each of a world's materials, and reads their sizes and hashes.
pub(crate) fn open(world: &SourceWorld) -> Result<Vec<MaterialSource<'_>>> {
    let mut sources = Vec::new();
    for material in world.materials() {
        let [albedo, normal, height] = open_images(world, material);
        let images = MaterialImages { albedo: albedo?, normal: normal?, height: height? };
        sources.push(MaterialSource { material, images });
    }
    Ok(sources)
}

/// An error for each image of a world's materials that cannot be found or decoded.
pub(crate) fn check(world: &SourceWorld) -> Vec<Error> {
    let mut errors = Vec::new();
    for image in world.materials().iter().flat_map(|material| open_images(world, material)) {
        match image {
            Ok(Some(image)) => errors.extend(image.decode(1).err()),
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    errors
}

/// Opens a material's albedo, normal and height images, as far as it names them.
fn open_images(world: &SourceWorld, material: &Material) -> [Result<Option<ImageFile>>; 3] {
    [&material.albedo, &material.normal, &material.height].map(|path| {
        let Some(path) = path else { return Ok(None) };
        ImageFile::open(&world.asset(path)?).map(Some)
    })
}

/// Bakes each material's texture, unless `old` has it.
pub(crate) fn bake(
    sources: &[MaterialSource],
    store: &Store,
    old: &Index,
) -> Result<BakedMaterials> {
    let texture_size = texture_size(sources);
    let textures: Vec<(ContentId, TextureEntry)> = sources
        .par_iter()
        .map(|source| source.bake_texture(texture_size, store, old))
        .collect::<Result<_>>()?;

    let mut baked = Vec::new();
    for (source, (_, texture)) in sources.iter().zip(&textures) {
        let defaults = texture::defaults(source.look());
        let mut material =
            BakedMaterial::new(&source.material.name, texture.file.id, texture.color);
        material.repeat = source.material.repeat.unwrap_or(defaults.repeat);
        material.roughness = source.material.roughness.unwrap_or(defaults.roughness);
        baked.push(material);
    }
    Ok(BakedMaterials { baked, entries: textures.into_iter().collect(), texture_size })
}

/// The side that all textures share: the power of two that is nearest to that of the largest image.
fn texture_size(sources: &[MaterialSource]) -> u32 {
    let images = sources.iter().flat_map(|source| source.images.each()).flatten();
    let largest = images.map(|image| image.side).fold(GENERATED_SIZE, u32::max);
    let largest = largest.min(GroundTexture::MAX_SIZE);
    1 << (largest + largest / 2).ilog2().min(GroundTexture::MAX_SIZE.ilog2())
}

impl MaterialSource<'_> {
    fn look(&self) -> GeneratedTexture {
        self.material.look.unwrap_or(GeneratedTexture::Plain)
    }

    /// Returns the hash of the texture's inputs, and its entry.
    fn bake_texture(
        &self,
        size: u32,
        store: &Store,
        old: &Index,
    ) -> Result<(ContentId, TextureEntry)> {
        let images = self.images.each().map(|image| image.map(|image| image.id));
        let color = self.material.color();
        let input_hash = ContentId::of_value(&(BAKE_VERSION, size, self.look(), color, images));
        if let Some(old) = old.textures.get(&input_hash)
            && store.has(FileKind::Texture, old.file)
        {
            return Ok((input_hash, *old));
        }
        let (texture, mean_color) = texture::make(size, self.look(), color, &self.images)?;
        let file = store.put(FileKind::Texture, texture.encode())?;
        Ok((input_hash, TextureEntry { file, color: mean_color }))
    }
}
