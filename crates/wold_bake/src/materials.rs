//! Gives each material its texture, from the user's images or a generated look.

use std::collections::BTreeMap;

use rayon::prelude::*;
use wold_core::{ContentId, Error, Result};
use wold_format::{BakedMaterial, GroundTexture, Kind};
use wold_source::{Look, Material, SourceWorld};

use crate::RECIPE;
use crate::index::{Index, TextureEntry};
use crate::store::Store;
use crate::texture::{self, ImageFile};

/// Texels along the side of the textures, unless a user's are larger.
const GENERATED_SIZE: u32 = 512;

/// A material, with its albedo, normal and height images.
pub(crate) struct Source<'a> {
    material: &'a Material,
    images: [Option<ImageFile>; 3],
}

pub(crate) struct BakedMaterials {
    pub(crate) baked: Vec<BakedMaterial>,
    pub(crate) entries: BTreeMap<ContentId, TextureEntry>,
    pub(crate) size: u32,
}

pub(crate) fn sources(world: &SourceWorld, heights_only: bool) -> Result<Vec<Source<'_>>> {
    let source = |material| {
        let [albedo, normal, height] = open_images(world, material);
        Ok(Source { material, images: [albedo?, normal?, height?] })
    };
    world.materials().iter().filter(|_| !heights_only).map(source).collect()
}

pub(crate) fn check(world: &SourceWorld) -> Vec<Error> {
    let images = world.materials().iter().flat_map(|material| open_images(world, material));
    images
        .filter_map(|image| {
            image.and_then(|image| image.map(|image| image.decode(1)).transpose()).err()
        })
        .collect()
}

fn open_images(world: &SourceWorld, material: &Material) -> [Result<Option<ImageFile>>; 3] {
    [&material.albedo, &material.normal, &material.height]
        .map(|path| path.as_ref().map(|path| ImageFile::open(&world.asset(path)?)).transpose())
}

pub(crate) fn bake(sources: &[Source], store: &Store, old: &Index) -> Result<BakedMaterials> {
    let widths =
        sources.iter().flat_map(|source| source.images.iter().flatten()).map(|image| image.side);
    let size = widths.fold(GENERATED_SIZE, u32::max).min(GroundTexture::MAX_SIZE);
    let size = 1 << (size + size / 2).ilog2().min(GroundTexture::MAX_SIZE.ilog2());
    let textures: Vec<(ContentId, TextureEntry)> =
        sources.par_iter().map(|source| source.texture(size, store, old)).collect::<Result<_>>()?;
    let baked = sources.iter().zip(&textures).map(|(source, (_, entry))| {
        let defaults = texture::defaults(source.look());
        let mut baked = BakedMaterial::new(&source.material.name, entry.file.id, entry.color);
        baked.repeat = source.material.repeat.unwrap_or(defaults.repeat);
        baked.roughness = source.material.roughness.unwrap_or(defaults.roughness);
        baked
    });
    Ok(BakedMaterials { baked: baked.collect(), entries: textures.into_iter().collect(), size })
}

impl Source<'_> {
    fn look(&self) -> Look {
        self.material.look.unwrap_or(Look::Plain)
    }

    fn texture(&self, size: u32, store: &Store, old: &Index) -> Result<(ContentId, TextureEntry)> {
        let images = self.images.each_ref().map(|image| image.as_ref().map(|image| image.id));
        let input =
            ContentId::of_value(&(RECIPE, size, self.look(), self.material.color(), images));
        if let Some(old) = old.textures.get(&input).filter(|old| store.has(Kind::Texture, old.file))
        {
            return Ok((input, *old));
        }
        let (texture, color) =
            texture::make(size, self.look(), self.material.color(), &self.images)?;
        Ok((input, TextureEntry { file: store.put(Kind::Texture, texture.encode())?, color }))
    }
}
