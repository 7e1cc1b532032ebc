//! Eight-bit pictures, and their mipmaps.

use std::sync::LazyLock;

/// A picture, in rows from the top.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Bitmap {
    /// Pixels across and down.
    pub size: [usize; 2],
    /// Red, green, blue and alpha, which is not multiplied in.
    pub pixels: Vec<[u8; 4]>,
}

static LIGHTS: LazyLock<[f32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|index| match index as f32 / 255.0 {
        value @ ..=0.04045 => value / 12.92,
        value => libm::powf((value + 0.055) / 1.055, 2.4),
    })
});

static SRGB_VALUES: LazyLock<[u8; 8192]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let value = match index as f32 / 8191.0 {
            light @ ..=0.003_130_8 => light * 12.92,
            light => 1.055 * libm::powf(light, 1.0 / 2.4) - 0.055,
        };
        (value * 255.0 + 0.5) as u8
    })
});

#[inline]
fn step_of(light: f32) -> usize {
    ((light * 8191.0 + 0.5) as u32).min(8191) as usize
}

/// The linear light of an sRGB value.
#[inline]
pub fn from_srgb(value: u8) -> f32 {
    LIGHTS[usize::from(value)]
}

/// The sRGB value of linear light.
#[inline]
pub fn to_srgb(light: f32) -> u8 {
    SRGB_VALUES[step_of(light)]
}

/// Each channel's rounded mean. Spread over 16 bits each, all four are summed at once.
#[inline(always)]
fn mean([a, b, c, d]: [[u8; 4]; 4]) -> [u8; 4] {
    const LOW_BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    let spread = |pixel: [u8; 4]| {
        let bits = u64::from(u32::from_le_bytes(pixel));
        (bits | bits << 24) & LOW_BYTES
    };
    let sums = spread(a) + spread(b) + spread(c) + spread(d) + 0x0002_0002_0002_0002;
    let means = sums >> 2 & LOW_BYTES;
    ((means | means >> 24) as u32).to_le_bytes()
}

impl Bitmap {
    /// A clear one.
    pub fn new(size: [usize; 2]) -> Self {
        Self { size, pixels: vec![[0; 4]; size[0] * size[1]] }
    }

    /// Copies in `other`, which must fit, with its top left corner at `x`, `y`.
    pub fn paste(&mut self, other: &Self, [x, y]: [usize; 2]) {
        for (row, from) in
            self.pixels.chunks_mut(self.size[0]).skip(y).zip(other.pixels.chunks(other.size[0]))
        {
            row[x..][..from.len()].copy_from_slice(from);
        }
    }

    /// Itself, and each half of that down to one pixel.
    pub fn mipmaps(&self, is_srgb: bool) -> Vec<Self> {
        std::iter::successors(Some(self.clone()), |last| {
            (last.size != [1, 1]).then(|| last.halved(is_srgb))
        })
        .collect()
    }

    /// The same, of an sRGB picture that is drawn only where it is half opaque. In each level as large
    /// a share is drawn as in the first, so leaves do not thin out with distance.
    pub fn masked_mipmaps(&self) -> Vec<Self> {
        let mut levels = self.mipmaps(true);
        let covered = self.pixels.iter().filter(|pixel| pixel[3] >= 128).count();
        if (1..self.pixels.len()).contains(&covered) {
            for level in &mut levels[1..] {
                level.cover((covered * level.pixels.len()).div_ceil(self.pixels.len()));
            }
        }
        levels
    }

    /// Scales its alphas, so that the `wanted` most opaque pixels are at least half opaque.
    fn cover(&mut self, wanted: usize) {
        let (mut counts, mut found) = ([0_usize; 256], 0);
        self.pixels.iter().for_each(|pixel| counts[usize::from(pixel[3])] += 1);
        let faintest = (1..256).rev().find(|&alpha| {
            found += counts[alpha];
            found >= wanted
        });
        let scaled: [u8; 256] =
            std::array::from_fn(|alpha| (alpha * 128 / faintest.unwrap_or(1)).min(255) as u8);
        self.pixels.iter_mut().for_each(|pixel| pixel[3] = scaled[usize::from(pixel[3])]);
    }

    fn halved(&self, is_srgb: bool) -> Self {
        let ([width, height], lights, values) = (self.size, &*LIGHTS, &*SRGB_VALUES);
        let mut half = Self::new(self.size.map(|side| (side / 2).max(1)));
        let row = |y: usize| &self.pixels[y.min(height - 1) * width..][..width];
        for (y, pixels) in half.pixels.chunks_mut(half.size[0]).enumerate() {
            let (upper, lower) = (row(2 * y), row(2 * y + 1));
            for (x, pixel) in pixels.iter_mut().enumerate() {
                let (left, right) = (2 * x, (2 * x + 1).min(width - 1));
                let four @ [a, b, c, d] = [upper[left], upper[right], lower[left], lower[right]];
                *pixel = mean(four);
                // Most of a foliage texture is one clear colour.
                if is_srgb && four != [a; 4] {
                    for channel in 0..3 {
                        let light = |pixel: [u8; 4]| lights[usize::from(pixel[channel])];
                        let sum = light(a) + light(b) + light(c) + light(d);
                        pixel[channel] = values[step_of(sum / 4.0)];
                    }
                }
            }
        }
        half
    }

    /// The bytes of a PNG file. It is empty for a picture with no pixels.
    #[cfg(feature = "tools")]
    pub fn to_png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size[0] as u32, self.size[1] as u32);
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
    fn srgb_goes_there_and_back() {
        assert!((0..=255).all(|value| to_srgb(from_srgb(value)) == value));
    }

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
