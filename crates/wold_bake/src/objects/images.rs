//! A model's images as mipmapped BCn KTX2 files, each with a low-resolution fallback.

use std::borrow::Cow;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use ctt::encoders::Encoder;
use ctt::{
    AlphaMode, ColorSpace, Container, ConvertSettings, Format, FormatDesc, ImageRef,
    PipelineOutput, Quality, SurfaceRef, TargetFormat, TextureKind,
};
use image::imageops::{self, FilterType};
use image::{ImageReader, RgbaImage};
use quick_cache::sync::Cache;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{FALLBACK_TEXTURE_SIZE, FileKind};
use wold_mesh::TextureSlot;

use crate::BAKE_VERSION;
use crate::inputs::BakeInputs;
use crate::store::StoredFile;

/// The most texels along the side of an image.
const MAX_SIDE: u32 = 8192;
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

/// An image file, and what it is used for.
pub(super) struct ImageUse<'a> {
    pub(super) file: &'a Path,
    pub(super) bytes: &'a [u8],
    pub(super) slot: TextureSlot,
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

    /// An image's texels.
    pub(super) fn decode(&self, image: &ImageUse) -> Result<Arc<RgbaImage>> {
        let decode = || decode_image(image.bytes, image.file).map(Arc::new);
        self.decoded.get_or_insert_with(&ContentId::of(image.bytes), decode)
    }

    /// Bakes an image, unless this bake or the last has. Returns the hash of its inputs, and its entry.
    pub(super) fn bake(&self, image: &ImageUse) -> Result<(ContentId, ImageEntry)> {
        let format = compressed_format(image.slot).value();
        let input_hash = ContentId::of_value(&(BAKE_VERSION, ContentId::of(image.bytes), format));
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
        let decoded = self.decode(image)?;
        let texels = &*in_whole_blocks(&decoded);
        let file = match self.inputs.store {
            Some(store) => {
                let bytes = compress(texels, image.slot, image.file)?;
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

/// Stretches an image to whole blocks, the only sizes in which GPUs take compressed textures.
pub(super) fn in_whole_blocks(image: &RgbaImage) -> Cow<'_, RgbaImage> {
    let [width, height] =
        [image.width(), image.height()].map(|side| side.next_multiple_of(BLOCK_SIDE));
    if (width, height) == image.dimensions() {
        Cow::Borrowed(image)
    } else {
        Cow::Owned(imageops::resize(image, width, height, FilterType::Triangle))
    }
}

/// The bytes that an image takes on the GPU once it is compressed, with all its mip levels.
pub(super) fn compressed_bytes(image: &RgbaImage) -> u64 {
    let (width, height) = image.dimensions();
    let blocks = |side: u32, level: u32| u64::from((side >> level).max(1).div_ceil(BLOCK_SIDE));
    let levels = 0..=width.max(height).ilog2();
    levels.map(|level| BLOCK_BYTES * blocks(width, level) * blocks(height, level)).sum()
}

/// Returns the bytes of a KTX2 file of an image. An error names `file`.
pub(super) fn compress(texels: &RgbaImage, slot: TextureSlot, file: &Path) -> Result<Vec<u8>> {
    encode(texels, slot).map_err(|error| {
        Error::new(file, format!("this texture cannot be compressed: {error}"), "save it as a PNG")
    })
}

/// Decodes a PNG or JPEG, after checking its size. An error names `file`.
pub(crate) fn decode_image(bytes: &[u8], file: &Path) -> Result<RgbaImage> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(
            file,
            format!("this texture cannot be read: {cause}"),
            "save it as a PNG or JPEG",
        )
    };
    let reader = || {
        ImageReader::new(Cursor::new(bytes))
            .with_guessed_format()
            .map_err(|error| unreadable(&error))
    };
    let (width, height) = reader()?.into_dimensions().map_err(|error| unreadable(&error))?;
    if width.max(height) > MAX_SIDE {
        let cause = format!("{width} by {height} texels is past the limit of {MAX_SIDE} a side");
        return Err(unreadable(&cause));
    }
    Ok(reader()?.decode().map_err(|error| unreadable(&error))?.into_rgba8())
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
fn encode(texels: &RgbaImage, slot: TextureSlot) -> ctt::Result<Vec<u8>> {
    let (width, height) = texels.dimensions();
    let is_opaque = slot == TextureSlot::Normal || texels.pixels().all(|texel| texel[3] == u8::MAX);
    let (format_in, color_space) = if slot.is_color() {
        (Format::R8G8B8A8_SRGB, ColorSpace::Srgb)
    } else {
        (Format::R8G8B8A8_UNORM, ColorSpace::Linear)
    };
    let image = ImageRef {
        surfaces: vec![vec![SurfaceRef {
            data: texels,
            width,
            height,
            depth: 1,
            stride: 4 * width,
            slice_stride: 0,
        }]],
        kind: TextureKind::Texture2D,
        desc: FormatDesc {
            format: format_in,
            color_space,
            alpha: if is_opaque { AlphaMode::Opaque } else { AlphaMode::Straight },
        },
    };
    let settings = ConvertSettings {
        format: Some(TargetFormat::Compressed {
            format: compressed_format(slot),
            encoder: Encoder::Auto,
        }),
        container: Container::ktx2(),
        quality: Quality::Fast,
        mipmap: true,
        ..ConvertSettings::default()
    };
    match ctt::convert(image, settings)? {
        PipelineOutput::Encoded(bytes) => Ok(bytes),
        PipelineOutput::Raw(_) => unreachable!("a container was asked for"),
    }
}
