//! Gives each of the ground's materials its texture, from the user's images or a generated look.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{BakedMaterial, FileKind, GroundTexture, TexelEncoding, TextureLayout};
use wold_source::{GeneratedTexture, Material, SourceWorld};
use wold_stream::Pool;
use wold_terrain::SlopeRule;

use crate::BAKE_VERSION;
use crate::cache::Shareable;
use crate::index::Index;
use crate::store::{Store, StoredFile};
use crate::texture::{self, ImageFile, MaterialImages, Recipe, TextureMeans};

/// Texels along the side of a texture, unless its material's images are larger.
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
    means: TextureMeans,
}

impl Shareable for TextureEntry {
    const KIND: &str = "textures";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        vec![(FileKind::Texture.extension(), self.file)]
    }
}

pub(crate) struct BakedMaterials {
    pub(crate) baked: Vec<BakedMaterial>,
    /// The textures, by the hash of their inputs.
    pub(crate) entries: BTreeMap<ContentId, TextureEntry>,
}

/// Finds the images of each of a world's materials, and reads their sizes and hashes.
pub(crate) fn open(world: &SourceWorld) -> Result<Vec<MaterialSource<'_>>> {
    let mut sources = Vec::new();
    for material in world.materials() {
        let [albedo, normal, height, roughness, occlusion, arm] = open_images(world, material);
        let images = MaterialImages {
            albedo: albedo?,
            normal: normal?,
            height: height?,
            roughness: roughness?,
            occlusion: occlusion?,
            arm: arm?,
        };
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

/// Opens a material's images, as far as it names them, in the order of [`Material::IMAGE_KEYS`].
fn open_images(world: &SourceWorld, material: &Material) -> [Result<Option<ImageFile>>; 6] {
    let Material { albedo, normal, height, roughness_map, occlusion, arm, .. } = material;
    [albedo, normal, height, roughness_map, occlusion, arm].map(|path| {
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
    let textures: Vec<(ContentId, TextureEntry)> =
        sources.par_iter().map(|source| source.bake_texture(store, old)).collect::<Result<_>>()?;

    let mut baked = Vec::new();
    for (source, (_, texture)) in sources.iter().zip(&textures) {
        let defaults = texture::defaults(source.look());
        let mut material = BakedMaterial::new(
            &source.material.name,
            texture.file.id,
            source.texture_size(),
            texture.means.color,
        );
        material.repeat = source.material.repeat.unwrap_or(defaults.repeat);
        material.roughness =
            source.material.roughness.or(texture.means.roughness).unwrap_or(defaults.roughness);
        material.follows_roads = source.material.follows_roads;
        baked.push(material);
    }
    Ok(BakedMaterials { baked, entries: textures.into_iter().collect() })
}

/// All of a world's rules that could give a material to a slope that stamps make, from the top material down.
fn all_slope_rules(world: &SourceWorld) -> Vec<SlopeRule> {
    SlopeRule::of_materials(world.materials().iter().map(|material| &material.rules[..]))
}

/// As many of a world's slope rules as the ground's shader has room for. [`warnings`] tells of the rest.
pub(crate) fn slope_rules(world: &SourceWorld) -> Vec<SlopeRule> {
    all_slope_rules(world).into_iter().take(SlopeRule::MAX_COUNT).collect()
}

/// A warning for each way in which a world's ground will not look as it was authored.
pub(crate) fn warnings(world: &SourceWorld) -> Vec<Error> {
    let Ok(sources) = open(world) else { return Vec::new() };
    let manifest_file = world.folder().join("world.toml");
    let mut warnings: Vec<Error> = sources.iter().flat_map(MaterialSource::warnings).collect();

    let pool = Pool::GROUND_TEXTURES;
    let budget = world.budgets().get(pool.name()).copied().unwrap_or(pool.default_limits());
    let sizes: Vec<u32> = sources.iter().map(MaterialSource::texture_size).collect();
    let layout = TextureLayout::new(&sizes, TexelEncoding::Blocks, budget.hard);
    let names = sources.iter().map(|source| source.material.name.as_str());
    if let Some((cause, help)) = layout.lowering(names.zip(sizes.iter().copied())) {
        warnings.push(Error::new(&manifest_file, cause, help));
    }

    if all_slope_rules(world).len() > SlopeRule::MAX_COUNT {
        let cause =
            format!("only the top {} rules by slope apply to stamped ground", SlopeRule::MAX_COUNT);
        warnings.push(Error::new(&manifest_file, cause, "merge some of the materials' rules"));
    }
    warnings
}

impl MaterialSource<'_> {
    fn look(&self) -> GeneratedTexture {
        self.material.look.unwrap_or(GeneratedTexture::Plain)
    }

    /// Texels along the side of its texture: the least power of two that loses nothing of its largest image.
    fn texture_size(&self) -> u32 {
        let sides = self.images.each().into_iter().flatten().map(|image| image.side);
        sides.fold(GENERATED_SIZE, u32::max).next_power_of_two().min(GroundTexture::MAX_SIZE)
    }

    /// A warning for each of its images that is shrunk, and for a normal map that seems to be of the other kind.
    fn warnings(&self) -> Vec<Error> {
        let mut warnings = Vec::new();
        let size = self.texture_size();
        for image in self.images.each().into_iter().flatten().filter(|image| image.side > size) {
            let cause = format!("this image is baked at {size} texels a side, which is the most");
            warnings.push(Error::new(&image.path, cause, "shrink it, to choose how that is done"));
        }
        if let Some(normal) = &self.images.normal
            && wold_source::is_named_as_directx(&normal.path)
            && !self.material.normal_directx
        {
            let cause = "this normal map is named as a DirectX one, and is read with green up";
            let help = format!("give `{}` the key `normal_directx = true`", self.material.name);
            warnings.push(Error::new(&normal.path, cause, help));
        }
        warnings
    }

    /// Returns the hash of the texture's inputs, and its entry.
    fn bake_texture(&self, store: &Store, old: &Index) -> Result<(ContentId, TextureEntry)> {
        let recipe = Recipe {
            size: self.texture_size(),
            look: self.look(),
            color: self.material.color(),
            is_normal_directx: self.material.normal_directx,
        };
        let images = self.images.each().map(|image| image.map(|image| image.id));
        let input_hash = ContentId::of_value(&(BAKE_VERSION, recipe, images));
        if let Some(old) = old.textures.get(&input_hash)
            && store.has(FileKind::Texture, old.file)
        {
            return Ok((input_hash, *old));
        }
        if let Some(shared) = store.fetch(input_hash) {
            return Ok((input_hash, shared));
        }
        let (texture, means) = texture::make(recipe, &self.images)?;
        let file = store.put(FileKind::Texture, texture.encode())?;
        Ok((input_hash, TextureEntry { file, means }))
    }
}
