//! Compresses a mip level of a ground texture into BC7 and BC5 blocks.

use ctt::encoders::Encoder;
use ctt::{
    AlphaMode, ColorSpace, Container, ConvertSettings, Format, FormatDesc, ImageRef,
    PipelineOutput, Quality, SurfaceRef, TargetFormat, TextureKind,
};
use wold_format::TextureLevel;

/// Texels along the side of a block.
const BLOCK_SIDE: u32 = 4;

/// Compresses a level of plain texels.
pub(super) fn compress(plain: &TextureLevel, quality: Quality) -> TextureLevel {
    let size = plain.size;
    let two_channels = |texels: &[u8]| {
        compress_image(texels, size, [Format::R8G8_UNORM, Format::BC5_UNORM_BLOCK], quality)
    };
    let four_channels = [Format::R8G8B8A8_UNORM, Format::BC7_UNORM_BLOCK];
    TextureLevel {
        size,
        color_and_height: compress_image(&plain.color_and_height, size, four_channels, quality),
        normals: two_channels(&plain.normals),
        occlusion_and_roughness: two_channels(&plain.occlusion_and_roughness),
    }
}

/// Compresses a square image of `size` texels a side from one format to another.
fn compress_image(texels: &[u8], size: u32, [from, to]: [Format; 2], quality: Quality) -> Vec<u8> {
    if size < BLOCK_SIDE {
        // The texture wraps, so a level that is smaller than a block is repeated to fill one.
        let rows = texels.chunks(texels.len() / size as usize);
        let doubled = rows.flat_map(|row| row.repeat(2)).collect::<Vec<u8>>().repeat(2);
        return compress_image(&doubled, 2 * size, [from, to], quality);
    }
    let stride = texels.len() as u32 / size;
    let surface =
        SurfaceRef { data: texels, width: size, height: size, depth: 1, stride, slice_stride: 0 };
    let image = ImageRef {
        surfaces: vec![vec![surface]],
        kind: TextureKind::Texture2D,
        // The fourth channel is a height. Calling it premultiplied alpha has all four compressed as they are.
        desc: FormatDesc {
            format: from,
            color_space: ColorSpace::Linear,
            alpha: AlphaMode::Premultiplied,
        },
    };
    let settings = ConvertSettings {
        format: Some(TargetFormat::Compressed { format: to, encoder: Encoder::Auto }),
        container: Container::Raw,
        quality,
        mipmap: false,
        ..ConvertSettings::default()
    };
    match ctt::convert(image, settings).expect("whole blocks of these formats can be compressed") {
        PipelineOutput::Raw(mut image) => image.surfaces.swap_remove(0).swap_remove(0).data,
        PipelineOutput::Encoded(_) => unreachable!("no container was asked for"),
    }
}
