//! One decoded picture.

use std::fmt;

/// One picture, in BT.709's limited range.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    /// Its place in the film, from 0.
    pub index: u32,
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// Y, U and V: a byte a sample, in rows from the top, with no padding.
    pub planes: [Vec<u8>; 3],
}

impl Frame {
    /// The width and height of each plane. U and V have half of Y's, rounded up.
    pub fn plane_sizes(&self) -> [[u32; 2]; 3] {
        let chroma = self.size.map(|side| side.div_ceil(2));
        [self.size, chroma, chroma]
    }

    /// A pixel's colour, still gamma-encoded, from the nearest U and V. `x` and `y` must be inside.
    pub fn rgb(&self, x: u32, y: u32) -> [u8; 3] {
        let [width, height] = self.size;
        assert!(x < width && y < height, "({x}, {y}) is outside a frame of {width}x{height}");
        let luma = (f32::from(self.planes[0][(y * width + x) as usize]) - 16.0) / 219.0;
        let chroma_at = (y / 2 * width.div_ceil(2) + x / 2) as usize;
        let [u, v] = [1, 2].map(|plane| (f32::from(self.planes[plane][chroma_at]) - 128.0) / 224.0);
        [luma + 1.5748 * v, luma - 0.187_324 * u - 0.468_124 * v, luma + 1.8556 * u]
            .map(|channel| (channel * 255.0).round() as u8)
    }
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Frame({}, {}x{})", self.index, self.size[0], self.size[1])
    }
}
