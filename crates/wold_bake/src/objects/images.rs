//! A model's images as mipmapped BCn KTX2 files, each with a low-resolution fallback.

use std::path::Path;
use std::sync::Arc;

use ctt::encoders::Encoder;
use ctt::{
    AlphaMode, ColorSpace, Container, ConvertSettings, Format, FormatDesc, ImageRef,
    PipelineOutput, Quality, SurfaceRef, TargetFormat, TextureKind,
};
use image::RgbaImage;
use image::imageops::{self, FilterType};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{FALLBACK_TEXTURE_SIZE, FileKind};
use wold_mesh::tools::{AlphaUse, decode_image, texture_mipmaps};
use wold_mesh::{Bitmap, TextureSlot};

use crate::BAKE_VERSION;
use crate::cache::Shareable;
use crate::inputs::BakeInputs;
use crate::store::StoredFile;

/// Models that share a texture tend to be baked one after another.
const CACHED_IMAGES: usize = 6;
/// Room for the entry of every image of a very large world. They are small.
const CACHED_ENTRIES: usize = 1 << 16;
/// Texels along the side of a compressed block.
const BLOCK_SIDE: u32 = 4;
/// The bytes of a BC5 or BC7 block.
const BLOCK_BYTES: u64 = 16;

/// The index's entry for a model's image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ImageEntry {
    pub(super) file: StoredFile,
    /// The bytes that all its mip levels take on the GPU.
    pub(super) bytes: u64,
    /// The RGBA texels of its low-resolution fallback.
    pub(super) fallback: Vec<u8>,
}

impl Shareable for ImageEntry {
    const KIND: &str = "images";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        vec![(FileKind::Image.extension(), self.file)]
    }
}

/// An image file, and what it is used for.
pub(super) struct ImageUse<'a> {
    pub(super) file: &'a Path,
    pub(super) bytes: &'a [u8],
    pub(super) slot: TextureSlot,
    pub(super) alpha: AlphaUse,
}

/// Decodes and encodes each different image once, whichever models hold it.
pub(super) struct ImageBaker<'a> {
    inputs: &'a BakeInputs<'a>,
    /// By the id of the image's file.
    decoded: Cache<ContentId, Arc<RgbaImage>>,
    /// By the hash of their inputs.
    baked: Cache<ContentId, ImageEntry>,
}

impl<'a> ImageBaker<'a> {
    pub(super) fn new(inputs: &'a BakeInputs<'a>) -> Self {
        Self { inputs, decoded: Cache::new(CACHED_IMAGES), baked: Cache::new(CACHED_ENTRIES) }
    }

    /// The texels in the `bytes` of an image. An error names `file`.
    pub(super) fn decode(&self, bytes: &[u8], file: &Path) -> Result<Arc<RgbaImage>> {
        let decode = || decode_image(bytes, file).map(Arc::new);
        self.decoded.get_or_insert_with(&ContentId::of(bytes), decode)
    }

    /// Bakes an image, unless this bake or the last has. Returns the hash of its inputs, and its entry.
    pub(super) fn bake(&self, image: &ImageUse) -> Result<(ContentId, ImageEntry)> {
        let format = compressed_format(image.slot).value();
        let content = ContentId::of(image.bytes);
        let input_hash = ContentId::of_value(&(BAKE_VERSION, content, format, image.alpha));
        if let Some(old) = self.inputs.old.objects.images.get(&input_hash)
            && self.inputs.has(FileKind::Image.extension(), old.file)
        {
            return Ok((input_hash, old.clone()));
        }
        let entry =
            self.baked.get_or_insert_with(&input_hash, || self.bake_anew(image, input_hash))?;
        Ok((input_hash, entry))
    }

    fn bake_anew(&self, image: &ImageUse, input_hash: ContentId) -> Result<ImageEntry> {
        if let Some(shared) = self.inputs.fetch(input_hash) {
            return Ok(shared);
        }
        let decoded = self.decode(image.bytes, image.file)?;
        let texels = &prepared(&decoded, image.alpha);
        let file = match self.inputs.store {
            Some(store) => {
                let bytes = compress(texels, image.slot, image.alpha, image.file)?;
                let id = ContentId::of(&bytes);
                store.put(FileKind::Image, (bytes, id))?
            }
            // Compressing is slow, and a check only has to tell images apart.
            None => StoredFile { id: input_hash, bytes: 0 },
        };
        let fallback = imageops::resize(
            texels,
            FALLBACK_TEXTURE_SIZE,
            FALLBACK_TEXTURE_SIZE,
            FilterType::Triangle,
        )
        .into_raw();
        Ok(ImageEntry { file, bytes: compressed_bytes(texels), fallback })
    }
}

/// An image as it is compressed: opaque if its alpha is ignored, and stretched to whole blocks, the
/// only sizes in which GPUs take compressed textures.
pub(super) fn prepared(image: &RgbaImage, alpha: AlphaUse) -> RgbaImage {
    let [width, height] =
        [image.width(), image.height()].map(|side| side.next_multiple_of(BLOCK_SIDE));
    // To its own size, this only copies.
    let mut texels = imageops::resize(image, width, height, FilterType::Triangle);
    if alpha == AlphaUse::Ignored {
        for texel in texels.pixels_mut() {
            texel[3] = u8::MAX;
        }
    }
    texels
}

/// The bytes that an image takes on the GPU once it is compressed, with all its mip levels.
pub(super) fn compressed_bytes(image: &RgbaImage) -> u64 {
    let (width, height) = image.dimensions();
    let blocks = |side: u32, level: u32| u64::from((side >> level).max(1).div_ceil(BLOCK_SIDE));
    let levels = 0..=width.max(height).ilog2();
    levels.map(|level| BLOCK_BYTES * blocks(width, level) * blocks(height, level)).sum()
}

/// Returns the bytes of a KTX2 file of a [`prepared`] image. An error names `file`.
pub(super) fn compress(
    texels: &RgbaImage,
    slot: TextureSlot,
    alpha: AlphaUse,
    file: &Path,
) -> Result<Vec<u8>> {
    encode(texels, slot, alpha).map_err(|error| {
        Error::new(file, format!("this texture cannot be compressed: {error}"), "save it as a PNG")
    })
}

/// The block format that suits a use: two channels for normals, and four for all else.
fn compressed_format(slot: TextureSlot) -> Format {
    match slot {
        TextureSlot::Normal => Format::BC5_UNORM_BLOCK,
        _ if slot.is_color() => Format::BC7_SRGB_BLOCK,
        _ => Format::BC7_UNORM_BLOCK,
    }
}

/// Makes mip levels, compresses them, and wraps them in KTX2.
fn encode(texels: &RgbaImage, slot: TextureSlot, alpha: AlphaUse) -> ctt::Result<Vec<u8>> {
    let bitmap = Bitmap::from(texels);
    let is_opaque = bitmap.pixels.iter().all(|&[.., alpha]| alpha == u8::MAX);
    // The compressor makes the mip levels of an opaque image.
    let levels = if is_opaque { vec![bitmap] } else { texture_mipmaps(bitmap, true, alpha) };
    let surfaces = levels.iter().map(|level| {
        let [width, height] = level.size.map(|side| side as u32);
        let data = level.pixels.as_flattened();
        SurfaceRef { data, width, height, depth: 1, stride: 4 * width, slice_stride: 0 }
    });
    let (format_in, color_space) = if slot.is_color() {
        (Format::R8G8B8A8_SRGB, ColorSpace::Srgb)
    } else {
        (Format::R8G8B8A8_UNORM, ColorSpace::Linear)
    };
    let image = ImageRef {
        surfaces: vec![surfaces.collect()],
        kind: TextureKind::Texture2D,
        desc: FormatDesc {
            format: format_in,
            color_space,
            // The colours are not premultiplied. Saying that they are has them compressed as they
            // are, where straight alpha is multiplied in and out again, which blackens clear texels.
            alpha: if is_opaque { AlphaMode::Opaque } else { AlphaMode::Premultiplied },
        },
    };
    let settings = ConvertSettings {
        format: Some(TargetFormat::Compressed {
            format: compressed_format(slot),
            encoder: Encoder::Auto,
        }),
        container: Container::ktx2(),
        quality: Quality::Fast,
        mipmap: is_opaque,
        ..ConvertSettings::default()
    };
    match ctt::convert(image, settings)? {
        PipelineOutput::Encoded(bytes) => Ok(bytes),
        PipelineOutput::Raw(_) => unreachable!("a container was asked for"),
    }
}
