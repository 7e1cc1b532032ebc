//! Pictures of plants, and the viewport that frames them.

use glam::Vec2;
use wold_mesh::{Bitmap, Canvas};

/// The most pixels along a side of a sprite.
const MAX_PIXELS: usize = 8192;
/// A viewport is this many times as large as what it frames.
const PADDING: f32 = 1.03;
/// Supersampling is reduced to keep a canvas within this many samples a side.
const MAX_SUPERSAMPLED_SIDE: usize = 2048;
/// The most samples along a side of a pixel.
const MAX_SUPERSAMPLING: usize = 3;

/// A plant's picture, on a transparent background.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sprite {
    /// The pixels, in sRGB.
    pub bitmap: Bitmap,
    /// The picture's bottom left and top right corners, in metres from the plant's foot.
    pub bounds: [Vec2; 2],
}

/// A rectangle of the plane, and the pixels that show it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Viewport {
    /// The bottom left and top right corners.
    bounds: [Vec2; 2],
    /// Pixels across and down.
    pub(crate) size: [usize; 2],
    /// Samples along each side of a pixel.
    supersampling: usize,
}

impl Viewport {
    /// A viewport that holds some bounds with a little room, and has `pixels` along its longer side.
    pub(crate) fn fit([low, high]: [Vec2; 2], pixels: usize) -> Self {
        let pixels = pixels.clamp(1, MAX_PIXELS);
        let extent = high - low;
        let pixel_width = extent.max_element().max(1e-6) * PADDING / pixels as f32;
        let size =
            (extent * PADDING / pixel_width).round().clamp(Vec2::ONE, Vec2::splat(pixels as f32));
        let middle = low.midpoint(high);
        let half_extent = size * pixel_width * 0.5;
        Self {
            bounds: [middle - half_extent, middle + half_extent],
            size: [size.x as usize, size.y as usize],
            supersampling: (MAX_SUPERSAMPLED_SIDE / pixels).clamp(1, MAX_SUPERSAMPLING),
        }
    }

    /// The samples across and down the supersampled canvas.
    pub(crate) fn canvas_size(&self) -> [usize; 2] {
        self.size.map(|side| side * self.supersampling)
    }

    /// A transparent, supersampled canvas to draw on.
    pub(crate) fn canvas(&self) -> Canvas {
        Canvas::new(self.canvas_size())
    }

    /// Where a point of the plane lies on the canvas, in samples from its top left.
    pub(crate) fn project(&self, point: Vec2) -> Vec2 {
        let [low, high] = self.bounds;
        let [canvas_width, _] = self.canvas_size();
        Vec2::new(point.x - low.x, high.y - point.y) * (canvas_width as f32 / (high.x - low.x))
    }

    /// Averages a canvas's samples into the finished sprite.
    pub(crate) fn resolve(&self, canvas: &Canvas) -> Sprite {
        Sprite { bitmap: canvas.finish(self.supersampling), bounds: self.bounds }
    }
}

/// The least and greatest corner of some points. With none, both are the origin.
pub(crate) fn bounds_of(points: impl IntoIterator<Item = Vec2>) -> [Vec2; 2] {
    let mut points = points.into_iter();
    let first = points.next().unwrap_or_default();
    points.fold([first; 2], |[low, high], point| [low.min(point), high.max(point)])
}
