//! One octave of gullies and outcrops.

use wold_core::noise::{gradient, hash, mix, smoothstep};
use wold_core::{Raster, Rect};

/// How many samples around a rectangle an octave reads.
pub(super) const APRON: i32 = 3;
/// The cosine and sine of the angle by which the lattice of the noise is turned off the grid.
const TURN: [f64; 2] = [0.891, 0.454];
/// Wavelengths between the lattice points of the gullies.
const LATTICE_WAVES: f64 = 1.6;
/// Half the depth of a gully on a steep slope, as a share of its wavelength.
const GULLY_AMPLITUDE: f32 = 0.155;
/// Patches of gullies for each lattice point.
const PATCH_SCALE: f32 = 0.45;
/// The height of the lumps on any slope, as a share of their wavelength.
const LUMP_AMPLITUDE: f32 = 0.022;
/// The height of an outcrop on a cliff, as a share of its wavelength.
const OUTCROP_AMPLITUDE: f32 = 0.075;
/// No octave's gullies are deeper than this share of a coarse cell, since they must not move its mean.
const MAX_GULLY_AMPLITUDE: f32 = 0.073;
/// The mean of the absolute value of gradient noise.
const MEAN_NOISE: f32 = 0.27;

/// Relief of one wavelength.
pub(super) struct Octave {
    pub(super) seed: u32,
    /// Metres from one gully to the next.
    pub(super) wavelength: f64,
    /// Metres between the samples that it is added to.
    pub(super) spacing: f64,
    /// Metres between the coarse samples.
    pub(super) coarse_spacing: f32,
}

impl Octave {
    /// The ground `smooth` over `rect`, with gullies down its slopes and outcrops where it is steep.
    pub(super) fn add_to(&self, smooth: &Raster<f32>, rect: Rect) -> Raster<f32> {
        let wavelength = self.wavelength as f32;
        let run = 2.0 * APRON as f32 * self.spacing as f32;
        let lattice_per_sample = self.spacing / (self.wavelength * LATTICE_WAVES);
        let [cos, sin] = TURN;
        // Soil creeps, and fills the narrowest gullies.
        let gully_amplitude =
            (GULLY_AMPLITUDE * wavelength * mix(0.18, 1.0, smoothstep(8.0, 44.0, wavelength)))
                .min(MAX_GULLY_AMPLITUDE * self.coarse_spacing);
        // Noise as broad as a coarse cell would move that cell's mean.
        let noise_size = wavelength * smoothstep(0.9, 0.2, wavelength / self.coarse_spacing);

        Raster::from_fn(rect, |[x, z]| {
            let height = smooth[[x, z]];
            let [west, east] = [smooth[[x - APRON, z]], smooth[[x + APRON, z]]];
            let [north, south] = [smooth[[x, z - APRON]], smooth[[x, z + APRON]]];
            // The gentler side counts, so that level ground at the foot of a slope stays level.
            let gentler =
                |behind: f32, ahead: f32| (height - behind).abs().min((ahead - height).abs());
            let least_slope = 2.0 * (gentler(west, east) + gentler(north, south)) / run;
            if least_slope < 0.02 {
                return height;
            }
            let slope_x = (east - west) / run;
            let slope_z = (south - north) / run;
            let slope = (slope_x * slope_x + slope_z * slope_z).sqrt().max(1e-6);
            let presence = smoothstep(0.02, 0.12, least_slope);

            // Work on the turned lattice, in which the contour has a direction of its own.
            let u = (cos * f64::from(x) - sin * f64::from(z)) * lattice_per_sample;
            let v = (sin * f64::from(x) + cos * f64::from(z)) * lattice_per_sample;
            let along_contour = [
                (-slope_z * cos as f32 - slope_x * sin as f32) / slope,
                (-slope_z * sin as f32 + slope_x * cos as f32) / slope,
            ];

            // Water gathers in hollows and cuts deeper there, while rock stands out on spurs.
            let bulge = (4.0 * height - west - east - north - south) / run;
            let in_hollow = smoothstep(0.15, -0.15, bulge);
            let gullies = gully_amplitude * smoothstep(0.06, 0.7, slope) * mix(0.6, 1.0, in_hollow);
            // Gullies come in patches, and the ground between those is only lumpy.
            let patch = gradient(self.seed ^ 1, PATCH_SCALE * u as f32, PATCH_SCALE * v as f32);
            let in_patch = smoothstep(-0.4, 0.15, patch);
            let noise = gradient(!self.seed, 1.3 * u as f32, 1.3 * v as f32);
            let lumps = LUMP_AMPLITUDE * noise_size * smoothstep(0.06, 0.5, slope);
            let mut relief = lumps * noise;
            if in_patch > 0.0 {
                relief += gullies * in_patch * gully_profile(self.seed, [u, v], along_contour);
            }
            if slope > 0.55 {
                let outcrops = OUTCROP_AMPLITUDE
                    * noise_size
                    * smoothstep(0.55, 1.1, slope)
                    * mix(1.0, 0.5, in_hollow);
                relief += outcrops * 2.0 * (MEAN_NOISE - noise.abs());
            }
            height + relief * presence
        })
    }
}

/// Ridges and gullies from −1 to 1 at a place on the lattice, which alternate in the unit direction `across`.
///
/// Each lattice point starts a wave of its own, so the gullies can turn without bunching up.
fn gully_profile(seed: u32, place: [f64; 2], across: [f32; 2]) -> f32 {
    // A cast rounds down above zero, and is much faster than `floor`.
    const SHIFT: f64 = 16_777_216.0;
    let [column, row] = place.map(|coordinate| (coordinate + SHIFT) as i32);
    let fraction_u = (place[0] + SHIFT - f64::from(column)) as f32;
    let fraction_v = (place[1] + SHIFT - f64::from(row)) as f32;

    // A triangle wave with rounded tips from one corner of the lattice cell, of random frequency and phase.
    let wave = |du: i32, dv: i32| {
        let bits = hash(seed, column + du, row + dv);
        let frequency = LATTICE_WAVES as f32 * (0.95 + (bits >> 16) as f32 / 160_000.0);
        let distance = (fraction_u - du as f32) * across[0] + (fraction_v - dv as f32) * across[1];
        let phase = distance * frequency + (bits & 0xffff) as f32 / 65_536.0 + 8.0;
        let triangle = (2.0 * (phase - phase as i32 as f32) - 1.0).abs();
        triangle + smoothstep(0.0, 1.0, triangle) - 1.0
    };

    let weight_u = smoothstep(0.0, 1.0, fraction_u);
    let weight_v = smoothstep(0.0, 1.0, fraction_v);
    mix(mix(wave(0, 0), wave(1, 0), weight_u), mix(wave(0, 1), wave(1, 1), weight_u), weight_v)
}
