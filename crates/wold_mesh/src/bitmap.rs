//! Eight-bit RGBA images, and their mipmaps.

use crate::srgb::{LINEAR_OF_SRGB, SRGB_OF_LINEAR, linear_step};

/// The least alpha that passes the alpha test of a masked material.
const ALPHA_CUTOFF: u8 = 128;

/// An eight-bit RGBA image, in rows from the top.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Bitmap {
    /// The width and height, in pixels.
    pub size: [usize; 2],
    /// Each pixel's red, green, blue and alpha. Alpha is not premultiplied.
    pub pixels: Vec<[u8; 4]>,
}

/// The rounded mean of four pixels, channel by channel.
///
/// Each channel is spread over 16 bits of one integer, so that all four are summed at once.
#[inline(always)]
fn mean([a, b, c, d]: [[u8; 4]; 4]) -> [u8; 4] {
    const LOW_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    const ROUNDING: u64 = 0x0002_0002_0002_0002;
    let spread = |pixel: [u8; 4]| {
        let bits = u64::from(u32::from_le_bytes(pixel));
        (bits | bits << 24) & LOW_BYTES
    };
    let sums = spread(a) + spread(b) + spread(c) + spread(d) + ROUNDING;
    let means = sums >> 2 & LOW_BYTES;
    ((means | means >> 24) as u32).to_le_bytes()
}

impl Bitmap {
    /// A transparent image of the given width and height.
    pub fn new(size: [usize; 2]) -> Self {
        let [width, height] = size;
        Self { size, pixels: vec![[0; 4]; width * height] }
    }

    /// Copies `other` into this image, with its top left corner at `x`, `y`. It must fit.
    pub fn paste(&mut self, other: &Self, [x, y]: [usize; 2]) {
        let target_rows = self.pixels.chunks_mut(self.size[0]).skip(y);
        let source_rows = other.pixels.chunks(other.size[0]);
        for (target, source) in target_rows.zip(source_rows) {
            target[x..][..source.len()].copy_from_slice(source);
        }
    }

    /// The mip chain: this image, and each half of the last, down to one pixel.
    ///
    /// The colours of an sRGB image are averaged in linear light.
    pub fn mipmaps(&self, is_srgb: bool) -> Vec<Self> {
        std::iter::successors(Some(self.clone()), |last| {
            (last.size != [1, 1]).then(|| last.halved(is_srgb))
        })
        .collect()
    }

    /// The mip chain of an sRGB image that is alpha-tested at one half.
    ///
    /// Every level keeps the alpha coverage of the first, so leaves do not thin out with distance.
    pub fn masked_mipmaps(&self) -> Vec<Self> {
        let mut levels = self.mipmaps(true);
        let covered = self.pixels.iter().filter(|&&[.., alpha]| alpha >= ALPHA_CUTOFF).count();
        let is_partly_covered = covered > 0 && covered < self.pixels.len();
        if is_partly_covered {
            for level in &mut levels[1..] {
                let wanted = (covered * level.pixels.len()).div_ceil(self.pixels.len());
                level.scale_alpha_to_coverage(wanted);
            }
        }
        levels
    }

    /// Scales alpha, so that the `wanted` most opaque pixels pass the alpha test.
    fn scale_alpha_to_coverage(&mut self, wanted: usize) {
        let mut histogram = [0_usize; 256];
        for &[.., alpha] in &self.pixels {
            histogram[usize::from(alpha)] += 1;
        }

        // Go down from opaque to the faintest alpha that has to pass.
        let mut faintest = 255;
        let mut passing = histogram[faintest];
        while passing < wanted && faintest > 1 {
            faintest -= 1;
            passing += histogram[faintest];
        }

        let scaled: [u8; 256] = std::array::from_fn(|alpha| {
            (alpha * usize::from(ALPHA_CUTOFF) / faintest).min(255) as u8
        });
        for [.., alpha] in &mut self.pixels {
            *alpha = scaled[usize::from(*alpha)];
        }
    }

    /// The next mip level, by a 2×2 box filter.
    fn halved(&self, is_srgb: bool) -> Self {
        let [width, height] = self.size;
        // The tables are taken out of their locks once, not for each pixel.
        let linear_of_srgb = &*LINEAR_OF_SRGB;
        let srgb_of_linear = &*SRGB_OF_LINEAR;
        let row = |y: usize| &self.pixels[y.min(height - 1) * width..][..width];

        let mut half = Self::new(self.size.map(|side| (side / 2).max(1)));
        for (y, pixels) in half.pixels.chunks_mut(half.size[0]).enumerate() {
            let upper = row(2 * y);
            let lower = row(2 * y + 1);
            for (x, pixel) in pixels.iter_mut().enumerate() {
                let left = 2 * x;
                let right = (2 * x + 1).min(width - 1);
                let block = [upper[left], upper[right], lower[left], lower[right]];
                *pixel = mean(block);

                // A uniform block needs no decoding, and most of a foliage texture is uniform.
                let [a, b, c, d] = block;
                if is_srgb && block != [a; 4] {
                    for channel in 0..3 {
                        let linear = |pixel: [u8; 4]| linear_of_srgb[usize::from(pixel[channel])];
                        let sum = linear(a) + linear(b) + linear(c) + linear(d);
                        pixel[channel] = srgb_of_linear[linear_step(sum / 4.0)];
                    }
                }
            }
        }
        half
    }

    /// Encodes the image as a PNG file. An image with no pixels gives no bytes.
    #[cfg(feature = "tools")]
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let [width, height] = self.size;
        let mut encoder = png::Encoder::new(&mut bytes, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgba);
        let written = encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        if written.is_ok() { bytes } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mipmap_is_the_mean_of_values_or_of_light() {
        let pixels = vec![[255, 0, 10, 255], [255, 0, 11, 0], [255, 255, 12, 0], [255, 255, 13, 0]];
        let square = Bitmap { size: [2, 2], pixels };
        assert_eq!(square.mipmaps(false)[1].pixels, [[255, 128, 12, 64]]);
        assert_eq!(square.mipmaps(true)[1].pixels, [[255, 188, 12, 64]]);
        for size in [[1, 4], [4, 1]] {
            let strip = Bitmap { size, ..square.clone() };
            assert_eq!(strip.mipmaps(false)[1].pixels, [[255, 0, 11, 128], [255, 255, 13, 0]]);
        }
    }

    #[test]
    fn mipmaps_keep_sparse_cover() {
        let mut bitmap = Bitmap::new([128, 128]);
        for (index, pixel) in bitmap.pixels.iter_mut().enumerate() {
            let bits = (index as u32).wrapping_pow(3).wrapping_mul(0x9e37_79b9) >> 24;
            pixel[3] = bits.saturating_sub(64) as u8;
        }
        for level in &bitmap.masked_mipmaps()[..4] {
            let share = level.pixels.iter().filter(|pixel| pixel[3] >= 128).count() as f32
                / level.pixels.len() as f32;
            assert!((0.23..0.33).contains(&share), "{:?}: {share}", level.size);
        }
    }
}
