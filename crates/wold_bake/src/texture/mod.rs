//! Ground textures: generated or read, brought to a colour, and mipmapped.

mod image_file;
mod looks;
mod painting;

pub(crate) use image_file::ImageFile;
pub(crate) use looks::defaults;

use wold_core::Result;
use wold_format::GroundTexture;
use wold_mesh::from_srgb;
use wold_source::Look;

/// Linear red, green and blue; height; the normal's x and y; occlusion; and one spare.
type Texel = [f32; 8];

/// A material's texture, and its mean linear colour.
pub(crate) fn make(
    size: u32,
    look: Look,
    color: Option<[u8; 3]>,
    [albedo, normal, height]: &[Option<ImageFile>; 3],
) -> Result<(GroundTexture, [f32; 3])> {
    let mut texels =
        looks::paint(if albedo.is_some() { Look::Plain } else { look }, size as usize).texels();
    if let Some(image) = albedo {
        for (texel, rgb) in texels.iter_mut().zip(image.decode(size)?) {
            texel[..3].copy_from_slice(&rgb.map(from_srgb));
            texel[3] = f32::from(rgb[1]);
        }
    }
    if let Some(image) = height {
        texels
            .iter_mut()
            .zip(image.decode(size)?)
            .for_each(|(texel, rgb)| texel[3] = f32::from(rgb[1]));
    }
    if let Some(image) = normal {
        for (texel, [right, up, _]) in texels.iter_mut().zip(image.decode(size)?) {
            [texel[4], texel[5]] = [f32::from(right) / 127.5 - 1.0, 1.0 - f32::from(up) / 127.5];
        }
    }
    let color = color.or(albedo.is_none().then(|| defaults(look).color));
    normalise(&mut texels, color.map(|srgb| srgb.map(from_srgb)));

    let mut levels = vec![encode(&texels)];
    while texels.len() > 1 {
        texels = halved(&texels);
        levels.push(encode(&texels));
    }
    Ok((GroundTexture::new(levels), [texels[0][0], texels[0][1], texels[0][2]]))
}

/// Brings the mean to `color`, and centres and spreads the heights, so that no material wins a
/// blend by being brighter.
fn normalise(texels: &mut [Texel], color: Option<[f32; 3]>) {
    let mean = |value: &dyn Fn(&Texel) -> f32| {
        (texels.iter().map(|texel| f64::from(value(texel))).sum::<f64>() / texels.len() as f64)
            as f32
    };
    let gains =
        [0, 1, 2].map(|c| color.map_or(1.0, |color| color[c] / mean(&|texel| texel[c]).max(1e-6)));
    let middle = mean(&|texel| texel[3]);
    let spread = mean(&|texel| (texel[3] - middle).abs()).max(1e-4);
    for texel in texels {
        (0..3).for_each(|c| texel[c] = (texel[c] * gains[c]).clamp(0.0, 1.0));
        texel[3] = (0.5 + 0.18 * (texel[3] - middle) / spread).clamp(0.0, 1.0);
    }
}

fn halved(texels: &[Texel]) -> Vec<Texel> {
    let size = texels.len().isqrt();
    let pairs_of_rows = texels.chunks_exact(2 * size).map(|rows| rows.split_at(size));
    let squares =
        pairs_of_rows.flat_map(|(north, south)| north.chunks_exact(2).zip(south.chunks_exact(2)));
    squares
        .map(|(a, b)| std::array::from_fn(|c| (a[0][c] + a[1][c] + b[0][c] + b[1][c]) / 4.0))
        .collect()
}

fn encode(texels: &[Texel]) -> Vec<u8> {
    let byte = |unit: f32| (unit * 255.0 + 0.5) as u8;
    let signed = |value: f32| (128.5 + 127.0 * value) as u8;
    let colors = texels.iter().map(|t| [t[0].sqrt(), t[1].sqrt(), t[2].sqrt(), t[3]].map(byte));
    let normals = texels.iter().map(|t| [signed(t[4]), signed(t[5]), byte(t[6]), 0]);
    colors.chain(normals).collect::<Vec<_>>().into_flattened()
}
