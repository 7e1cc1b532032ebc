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

/// The linear light of an sRGB value.
#[inline]
pub fn from_srgb(value: u8) -> f32 {
    static TABLE: LazyLock<[f32; 256]> = LazyLock::new(|| {
        std::array::from_fn(|index| match index as f32 / 255.0 {
            value @ ..=0.04045 => value / 12.92,
            value => libm::powf((value + 0.055) / 1.055, 2.4),
        })
    });
    TABLE[usize::from(value)]
}

/// The sRGB value of linear light.
#[inline]
pub fn to_srgb(light: f32) -> u8 {
    static TABLE: LazyLock<[u8; 8192]> = LazyLock::new(|| {
        std::array::from_fn(|index| {
            let value = match index as f32 / 8191.0 {
                light @ ..=0.003_130_8 => light * 12.92,
                light => 1.055 * libm::powf(light, 1.0 / 2.4) - 0.055,
            };
            (value * 255.0 + 0.5) as u8
        })
    });
    TABLE[((light * 8191.0 + 0.5) as usize).min(8191)]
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
        for level in &mut levels[1..] {
            let mut alphas: Vec<u8> = level.pixels.iter().map(|pixel| pixel[3]).collect();
            let wanted = (covered * alphas.len()).div_ceil(self.pixels.len());
            if (1..self.pixels.len()).contains(&covered) {
                let faintest =
                    u32::from(*alphas.select_nth_unstable_by(wanted - 1, |a, b| b.cmp(a)).1).max(1);
                level.pixels.iter_mut().for_each(|pixel| {
                    pixel[3] = (u32::from(pixel[3]) * 128 / faintest).min(255) as u8
                });
            }
        }
        levels
    }

    fn halved(&self, is_srgb: bool) -> Self {
        let [width, height] = self.size;
        let mut half = Self::new(self.size.map(|side| (side / 2).max(1)));
        let across = half.size[0];
        for (index, pixel) in half.pixels.iter_mut().enumerate() {
            let (x, y) = (index % across * 2, index / across * 2);
            let four = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[dx, dy]| {
                self.pixels[(y + dy).min(height - 1) * width + (x + dx).min(width - 1)]
            });
            *pixel = std::array::from_fn(|channel| {
                if is_srgb && channel < 3 {
                    to_srgb(four.iter().map(|pixel| from_srgb(pixel[channel])).sum::<f32>() / 4.0)
                } else {
                    ((four.iter().map(|pixel| u32::from(pixel[channel])).sum::<u32>() + 2) / 4)
                        as u8
                }
            });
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
