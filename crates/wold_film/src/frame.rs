//! One decoded picture.

use std::fmt;

/// One decoded picture of a film, as 4:2:0 YUV in BT.709's limited range.
#[derive(Clone, PartialEq, Eq)]
pub struct VideoFrame {
    /// The frame's place in the film, from 0.
    pub index: u32,
    /// Width and height in pixels.
    pub size: [u32; 2],
    /// The Y, U and V planes: a byte a sample, in rows from the top, with no padding.
    pub planes: [Vec<u8>; 3],
}

impl VideoFrame {
    /// The width and height of each plane. U and V have half of Y's, rounded up.
    pub fn plane_sizes(&self) -> [[u32; 2]; 3] {
        let chroma = self.size.map(|side| side.div_ceil(2));
        [self.size, chroma, chroma]
    }

    /// A pixel's colour, still gamma-encoded, from the nearest U and V. `x` and `y` must be inside.
    pub fn rgb(&self, x: u32, y: u32) -> [u8; 3] {
        let [width, height] = self.size;
        assert!(x < width && y < height, "({x}, {y}) is outside a frame of {width}x{height}");
        let [y_plane, u_plane, v_plane] = &self.planes;
        let luma_index = (y * width + x) as usize;
        let chroma_index = (y / 2 * width.div_ceil(2) + x / 2) as usize;

        // In the limited range, Y runs from 16 to 235, and U and V from 16 to 240.
        let luma = (f32::from(y_plane[luma_index]) - 16.0) / 219.0;
        let u = (f32::from(u_plane[chroma_index]) - 128.0) / 224.0;
        let v = (f32::from(v_plane[chroma_index]) - 128.0) / 224.0;

        // BT.709's matrix from YUV to RGB.
        [luma + 1.5748 * v, luma - 0.187_324 * u - 0.468_124 * v, luma + 1.8556 * u]
            .map(|channel| (channel * 255.0).round() as u8)
    }
}

impl fmt::Debug for VideoFrame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size;
        write!(f, "Frame({}, {width}x{height})", self.index)
    }
}
