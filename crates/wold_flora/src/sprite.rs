//! Pictures of plants, and how they are framed.

use glam::Vec2;
use wold_mesh::{Bitmap, Canvas};

/// A plant's picture, on a clear ground.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sprite {
    /// In sRGB.
    pub bitmap: Bitmap,
    /// Its bottom left and top right corners, in metres from the plant's foot.
    pub bounds: [Vec2; 2],
}

/// A rectangle of the plane, and the pixels that show it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    bounds: [Vec2; 2],
    size: [usize; 2],
    /// Samples along each side of a pixel.
    samples: usize,
}

impl Frame {
    /// One that holds `bounds` with a little room, and has `pixels` along its longer side.
    pub(crate) fn round([low, high]: [Vec2; 2], pixels: usize) -> Self {
        let pixels = pixels.clamp(1, 8192);
        let pixel = (high - low).max_element().max(1e-6) * 1.03 / pixels as f32;
        let size =
            ((high - low) * 1.03 / pixel).round().clamp(Vec2::ONE, Vec2::splat(pixels as f32));
        let (middle, size_in_pixels) = (low.midpoint(high), [size.x as usize, size.y as usize]);
        Self {
            bounds: [middle - size * pixel * 0.5, middle + size * pixel * 0.5],
            size: size_in_pixels,
            samples: (2048 / pixels).clamp(1, 3),
        }
    }

    #[cfg(feature = "export")]
    pub(crate) fn size(&self) -> [usize; 2] {
        self.size
    }

    pub(crate) fn canvas_size(&self) -> [usize; 2] {
        self.size.map(|side| side * self.samples)
    }

    pub(crate) fn canvas(&self) -> Canvas {
        Canvas::new(self.canvas_size())
    }

    /// Where a place in the plane lies on the canvas.
    pub(crate) fn on_canvas(&self, at: Vec2) -> Vec2 {
        let [low, high] = self.bounds;
        Vec2::new(at.x - low.x, high.y - at.y)
            * ((self.size[0] * self.samples) as f32 / (high.x - low.x))
    }

    pub(crate) fn finish(&self, canvas: &Canvas) -> Sprite {
        Sprite { bitmap: canvas.finish(self.samples), bounds: self.bounds }
    }
}

/// The least and greatest corner of some places. With none, both are the origin.
pub(crate) fn bounds_of(places: impl IntoIterator<Item = Vec2>) -> [Vec2; 2] {
    places
        .into_iter()
        .map(|at| [at; 2])
        .reduce(|[low, high], [at, _]| [low.min(at), high.max(at)])
        .unwrap_or_default()
}
