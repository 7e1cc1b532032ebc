//! Where an island has sea, plains and mountains, before water shapes them.

use wold_core::noise::{fractal, gradient, hash, mix, smoothstep};

/// The value of [`Site::inland`] along the edge of the world, where there is always sea.
pub(crate) const OPEN_SEA: f32 = -0.3;

/// The large-scale layout of an island, as noise fields that can be sampled anywhere.
pub(crate) struct Land {
    pub(crate) seed: u32,
    /// Metres along each side of the square that the island and its sea fill.
    pub(crate) size: f32,
    /// The height of the highest mountain, in metres.
    pub(crate) peak: f32,
    /// Metres between mountain ranges.
    range_width: f32,
}

/// What the land is like at one place.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// Above 0 on land and below 0 at sea; about 0.5 at the island's heart.
    pub(crate) inland: f32,
    /// How fast the ground rises: near 0 on plains, 1 in the mountains.
    pub(crate) uplift: f32,
    /// The steepest rise over run that the stone holds: the tangent of its angle of repose.
    pub(crate) repose: f32,
}

impl Site {
    pub(crate) fn is_land(self) -> bool {
        self.inland > 0.0
    }
}

/// The noise fields of the land. Each one's number goes into its seed, and must never change.
#[derive(Clone, Copy)]
enum NoiseField {
    WarpX = 1,
    WarpZ = 2,
    Coves = 3,
    Ridges = 4,
    RidgeGaps = 5,
    Foothills = 6,
    Hills = 7,
    Hardness = 8,
}

impl Land {
    pub(crate) fn new(seed: u32, size: f32, peak: f32) -> Self {
        Self { seed, size, peak, range_width: (size * 0.42).min(12_000.0) }
    }

    /// Samples the land at a position in metres.
    pub(crate) fn site(&self, x: f32, z: f32) -> Site {
        let seed = |field: NoiseField| hash(self.seed, field as i32, 0);

        // `u` and `v` run from -1 to 1 across the world. Domain warping bends all that follows.
        let u = 2.0 * x / self.size - 1.0;
        let v = 2.0 * z / self.size - 1.0;
        let warp = |field| 0.2 * fractal(seed(field), u * 1.3 + 0.3, v * 1.3 + 0.6, 2);
        let warped_u = u + warp(NoiseField::WarpX);
        let warped_v = v + warp(NoiseField::WarpZ);

        // The coast is a circle with coves, which gives way to open sea near the world's edge.
        let from_centre = (warped_u * warped_u + warped_v * warped_v).sqrt();
        let coves =
            0.24 * fractal(seed(NoiseField::Coves), warped_u * 2.4 + 0.2, warped_v * 2.4 + 0.7, 6);
        let near_edge = smoothstep(0.76, 1.0, u.abs().max(v.abs()));
        let inland = mix(0.76 - from_centre + 1.25 * coves, OPEN_SEA, near_edge * near_edge);

        // Mountain ranges follow ridged noise, in coordinates that count range widths.
        let scale = self.size / 2.0 / self.range_width;
        let range_u = warped_u * scale;
        let range_v = warped_v * scale;
        let ridge =
            1.0 - gradient(seed(NoiseField::Ridges), range_u + 0.1, range_v - 0.1).abs() * 1.5;
        let gaps =
            fractal(seed(NoiseField::RidgeGaps), range_u * 2.3 + 0.4, range_v * 2.3 + 0.2, 2);
        let ranges = smoothstep(0.2, 0.95, ridge + 0.3 * gaps);

        // Mountains reach the sea along part of the coast, and leave wide plains elsewhere.
        let foothills =
            0.16 + 0.4 * gradient(seed(NoiseField::Foothills), u * 1.1 + 0.5, v * 1.1 + 0.5);
        let mountains =
            smoothstep(foothills - 0.15, foothills + 0.55, inland) * mix(0.22, 1.0, ranges);

        // Low hills roll over the plains, and stop short of the beach.
        let hills = fractal(seed(NoiseField::Hills), range_u * 4.0 + 0.3, range_v * 4.0 + 0.8, 2);
        let hills = smoothstep(-0.1, 0.7, hills);
        let past_beach = smoothstep(0.0, 0.07, inland);

        let crag_size = self.size.min(8000.0) / 14.0;
        let hardness = fractal(seed(NoiseField::Hardness), x / crag_size, z / crag_size, 3);
        Site {
            inland,
            uplift: 0.012 + 0.09 * hills * past_beach + mountains,
            repose: 0.8 + 0.4 * hardness,
        }
    }

    /// The height of the sea bed at a site that is at sea, in metres.
    pub(crate) fn sea_bed(&self, site: Site) -> f32 {
        let offshore = -site.inland;
        let depth = (70.0 * offshore + 330.0 * offshore * offshore).min(45.0);
        let scale = (self.size / 8000.0).sqrt().clamp(0.3, 2.0);
        -scale * depth
    }
}
