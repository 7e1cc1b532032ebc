//! A model's images as mipmapped BCn KTX2 files, each with a tiny replacement.

use std::io::Cursor;
use std::sync::Arc;

use ctt::encoders::Encoder;
use ctt::{
    AlphaMode, ColorSpace, Container, ConvertSettings, Format, FormatDesc, ImageRef,
    PipelineOutput, Quality, SurfaceRef, TargetFormat, TextureKind,
};
use image::imageops::{self, FilterType};
use image::{ImageReader, RgbaImage};
use serde::{Deserialize, Serialize};
use wold_core::{Cache, ContentId, Error, Result};
use wold_format::{Kind, TINY_SIZE};
use wold_mesh::Slot;

use super::Inputs;
use crate::RECIPE;
use crate::store::Stored;

const MAX_SIDE: u32 = 8192;
/// Models that share a texture tend to be baked one after another.
const CACHED_IMAGES: usize = 6;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ImageEntry {
    pub(super) file: Stored,
    /// Of all its levels, on the GPU.
    pub(super) bytes: u64,
    pub(super) tiny: Vec<u8>,
}

/// An image file, and what it is used for.
pub(super) struct Use<'a> {
    pub(super) file: &'a std::path::Path,
    pub(super) bytes: &'a [u8],
    pub(super) slot: Slot,
}

/// Decodes and encodes each different image once, whichever models hold it.
pub(super) struct Images<'a> {
    inputs: &'a Inputs<'a>,
    decoded: Cache<ContentId, std::result::Result<Arc<RgbaImage>, String>>,
    encoded: Cache<ContentId, Result<ImageEntry>>,
}

impl<'a> Images<'a> {
    pub(super) fn new(inputs: &'a Inputs<'a>) -> Self {
        Self { inputs, decoded: Cache::new(CACHED_IMAGES), encoded: Cache::new(usize::MAX) }
    }

    pub(super) fn decode(&self, image: &Use) -> Result<Arc<RgbaImage>> {
        let read = || decode_image(image.bytes).map(Arc::new);
        self.decoded.get(ContentId::of(image.bytes), read).map_err(|cause| {
            Error::new(
                image.file,
                format!("this texture cannot be read: {cause}"),
                "save it as a PNG or JPEG",
            )
        })
    }

    /// The id of all that goes into an image's file, and that file.
    pub(super) fn bake(&self, image: &Use) -> Result<(ContentId, ImageEntry)> {
        let input =
            ContentId::of_value(&(RECIPE, ContentId::of(image.bytes), format(image.slot).value()));
        if let Some(old) = self
            .inputs
            .old
            .images
            .get(&input)
            .filter(|old| self.inputs.has(Kind::Image.extension(), old.file))
        {
            return Ok((input, old.clone()));
        }
        let make = || {
            let decoded = self.decode(image)?;
            let texels = &*in_whole_blocks(&decoded);
            let file = match self.inputs.store {
                None => Stored { id: input, bytes: 0 },
                Some(store) => {
                    let bytes = compress(texels, image.slot, image.file)?;
                    let id = ContentId::of(&bytes);
                    store.put(Kind::Image, (bytes, id))?
                }
            };
            let tiny =
                imageops::resize(texels, TINY_SIZE, TINY_SIZE, FilterType::Triangle).into_raw();
            Ok(ImageEntry { file, bytes: compressed_bytes(texels), tiny })
        };
        Ok((input, self.encoded.get(input, make)?))
    }
}

/// GPUs take block-compressed textures only in whole blocks.
pub(super) fn in_whole_blocks(image: &RgbaImage) -> std::borrow::Cow<'_, RgbaImage> {
    let [width, height] = [image.width(), image.height()].map(|side| side.next_multiple_of(4));
    if (width, height) == image.dimensions() {
        std::borrow::Cow::Borrowed(image)
    } else {
        std::borrow::Cow::Owned(imageops::resize(image, width, height, FilterType::Triangle))
    }
}

/// Of all levels, on the GPU.
pub(super) fn compressed_bytes(image: &RgbaImage) -> u64 {
    let (width, height) = image.dimensions();
    (0..=width.max(height).ilog2())
        .map(|level| {
            16 * [width, height]
                .iter()
                .map(|side| u64::from((side >> level).max(1).div_ceil(4)))
                .product::<u64>()
        })
        .sum()
}

pub(super) fn compress(texels: &RgbaImage, slot: Slot, file: &std::path::Path) -> Result<Vec<u8>> {
    encode(texels, slot).map_err(|error| {
        Error::new(file, format!("this texture cannot be compressed: {error}"), "save it as a PNG")
    })
}

/// A failure gives its cause.
pub(crate) fn decode_image(bytes: &[u8]) -> std::result::Result<RgbaImage, String> {
    let reader = || {
        ImageReader::new(Cursor::new(bytes))
            .with_guessed_format()
            .map_err(|error| error.to_string())
    };
    let (width, height) = reader()?.into_dimensions().map_err(|error| error.to_string())?;
    if width.max(height) > MAX_SIDE {
        return Err(format!("{width} by {height} texels is past the limit of {MAX_SIDE} a side"));
    }
    Ok(reader()?.decode().map_err(|error| error.to_string())?.into_rgba8())
}

fn format(slot: Slot) -> Format {
    match slot {
        Slot::Normal => Format::BC5_UNORM_BLOCK,
        _ if slot.is_color() => Format::BC7_SRGB_BLOCK,
        _ => Format::BC7_UNORM_BLOCK,
    }
}

fn encode(texels: &RgbaImage, slot: Slot) -> ctt::Result<Vec<u8>> {
    let (width, height) = texels.dimensions();
    let is_opaque = slot == Slot::Normal || texels.pixels().all(|texel| texel[3] == u8::MAX);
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
        format: Some(TargetFormat::Compressed { format: format(slot), encoder: Encoder::Auto }),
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
