//! Where an island has sea, plains and mountains, before water shapes them.

use wold_core::noise::{fractal, gradient, hash, mix, smoothstep};

pub(super) struct Land {
    pub(super) seed: u32,
    pub(super) size: f32,
    pub(super) peak: f32,
    /// Metres between mountain ranges.
    range_width: f32,
}

/// What the land is like at one place.
#[derive(Clone, Copy)]
pub(super) struct Site {
    /// Above 0 on land and below 0 at sea; about 0.5 at the island's heart.
    pub(super) inland: f32,
    /// How fast the ground rises: near 0 on plains, 1 in the mountains.
    pub(super) uplift: f32,
    /// The steepest rise over run that its stone holds.
    pub(super) repose: f32,
}

impl Land {
    pub(super) fn new(seed: u32, size: f32, peak: f32) -> Self {
        Self { seed, size, peak, range_width: (size * 0.42).min(12_000.0) }
    }

    pub(super) fn site(&self, x: f32, z: f32) -> Site {
        let seed = |purpose: i32| hash(self.seed, purpose, 0);
        let (u, v) = (2.0 * x / self.size - 1.0, 2.0 * z / self.size - 1.0);
        let bend = |purpose: i32| 0.2 * fractal(seed(purpose), u * 1.3 + 0.3, v * 1.3 + 0.6, 2);
        let (bent_u, bent_v) = (u + bend(1), v + bend(2));
        let from_centre = (bent_u * bent_u + bent_v * bent_v).sqrt();
        let coves = 0.24 * fractal(seed(3), bent_u * 2.4 + 0.2, bent_v * 2.4 + 0.7, 6);
        let near_edge = smoothstep(0.76, 1.0, u.abs().max(v.abs()));
        let inland = mix(0.76 - from_centre + 1.25 * coves, -0.3, near_edge * near_edge);

        let scale = self.size / 2.0 / self.range_width;
        let (a, b) = (bent_u * scale, bent_v * scale);
        let spine = 1.0 - gradient(seed(4), a + 0.1, b - 0.1).abs() * 1.5;
        let ranges =
            smoothstep(0.2, 0.95, spine + 0.3 * fractal(seed(5), a * 2.3 + 0.4, b * 2.3 + 0.2, 2));
        // Mountains reach the sea along part of the coast, and leave wide plains elsewhere.
        let foothills = 0.16 + 0.4 * gradient(seed(6), u * 1.1 + 0.5, v * 1.1 + 0.5);
        let mountains =
            smoothstep(foothills - 0.15, foothills + 0.55, inland) * mix(0.22, 1.0, ranges);
        let hills = smoothstep(-0.1, 0.7, fractal(seed(7), a * 4.0 + 0.3, b * 4.0 + 0.8, 2));
        let beach = smoothstep(0.0, 0.07, inland);
        let crag = self.size.min(8000.0) / 14.0;
        Site {
            inland,
            uplift: 0.012 + 0.09 * hills * beach + mountains,
            repose: 0.8 + 0.4 * fractal(seed(8), x / crag, z / crag, 3),
        }
    }

    /// The height of the sea bed, in metres.
    pub(super) fn sea_bed(&self, site: Site) -> f32 {
        let out = -site.inland;
        -(self.size / 8000.0).sqrt().clamp(0.3, 2.0) * (70.0 * out + 330.0 * out * out).min(45.0)
    }
}
