//! Maps HDR video to SDR, as a 3D lookup table that any ffmpeg can apply.
//!
//! ffmpeg's own tone mapping needs libzimg, which many builds lack.

use std::fmt::Write;

/// The points along each side of the table.
const TABLE_SIDE: usize = 65;
/// The luminance of diffuse white in HDR, which becomes SDR's white. It is from ITU-R BT.2408.
const REFERENCE_WHITE_NITS: f64 = 203.0;
/// Up to this share of white, light is left as it is. Anything brighter is squeezed into the rest.
const KNEE: f64 = 0.75;
/// From linear BT.2020 to linear BT.709, as in ITU-R BT.2407.
const BT709_FROM_BT2020: [[f64; 3]; 3] =
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]];

/// One of the two transfer functions of ITU-R BT.2100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HdrTransfer {
    /// Hybrid log-gamma, which phones record.
    Hlg,
    /// The perceptual quantizer of HDR10.
    Pq,
}

impl HdrTransfer {
    /// Recognises ffprobe's `color_transfer`. It is `None` for SDR.
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "arib-std-b67" => Some(Self::Hlg),
            "smpte2084" => Some(Self::Pq),
            _ => None,
        }
    }

    /// The luminance that a display shows for a signal from 0 to 1.
    fn nits(self, signal: f64) -> f64 {
        match self {
            Self::Hlg => {
                const A: f64 = 0.178_832_77;
                const B: f64 = 0.284_668_92;
                const C: f64 = 0.559_910_73;
                let scene_light = if signal <= 0.5 {
                    signal * signal / 3.0
                } else {
                    (((signal - C) / A).exp() + B) / 12.0
                };
                // The system gamma of a display of 1,000 nits.
                1000.0 * scene_light.powf(1.2)
            }
            Self::Pq => {
                const M1: f64 = 2610.0 / 16384.0;
                const M2: f64 = 2523.0 / 32.0;
                const C1: f64 = 3424.0 / 4096.0;
                const C2: f64 = 2413.0 / 128.0;
                const C3: f64 = 2392.0 / 128.0;
                let power = signal.powf(1.0 / M2);
                10_000.0 * ((power - C1).max(0.0) / (C2 - C3 * power)).powf(1.0 / M1)
            }
        }
    }
}

/// How an HDR clip's colours are encoded.
#[derive(Clone, Copy, Debug)]
pub(super) struct HdrColors {
    pub transfer: HdrTransfer,
    /// Whether the primaries are BT.2020's, as they nearly always are, and not BT.709's.
    pub is_wide_gamut: bool,
}

impl HdrColors {
    /// The text of a `.cube` file that leads from this RGB signal to BT.709's.
    pub(super) fn lookup_table(self) -> String {
        let mut text = format!("LUT_3D_SIZE {TABLE_SIDE}\n");
        for index in 0..TABLE_SIDE.pow(3) {
            // Red changes fastest.
            let steps = [index, index / TABLE_SIDE, index / TABLE_SIDE.pow(2)];
            let signal = steps.map(|step| (step % TABLE_SIDE) as f64 / (TABLE_SIDE - 1) as f64);
            let [red, green, blue] = self.to_sdr(signal);
            writeln!(text, "{red:.4} {green:.4} {blue:.4}")
                .expect("writing to a string cannot fail");
        }
        text
    }

    fn to_sdr(self, signal: [f64; 3]) -> [f64; 3] {
        let mut light = signal.map(|channel| self.transfer.nits(channel) / REFERENCE_WHITE_NITS);
        if self.is_wide_gamut {
            light = BT709_FROM_BT2020.map(|row| {
                row.iter()
                    .zip(light)
                    .map(|(weight, channel)| weight * channel)
                    .sum::<f64>()
                    .max(0.0)
            });
        }
        // All channels are dimmed alike, which keeps a highlight's hue.
        let brightest = light.into_iter().fold(0.0, f64::max);
        let gain = if brightest > KNEE { rolled_off(brightest) / brightest } else { 1.0 };
        // A display for BT.709 has a gamma of 2.4.
        light.map(|channel| (channel * gain).powf(1.0 / 2.4))
    }
}

/// Squeezes light above the knee towards 1, with no kink at the knee.
fn rolled_off(light: f64) -> f64 {
    let excess = (light - KNEE) / (1.0 - KNEE);
    KNEE + (1.0 - KNEE) * excess / (1.0 + excess)
}
