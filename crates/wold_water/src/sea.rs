//! The sea's waves, and the map that says where it is and how deep.
//!
//! `waves.wgsl` has the same formulas, so change both together.

use std::f64::consts::TAU;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::Raster;
use wold_core::noise::{mix, smoothstep};
use wold_terrain::Area;

use crate::{Surface, floor_to_index};

/// The metres from crest to crest of each size of wave.
const WAVELENGTHS: [f64; 3] = [38.0, 22.0, 13.0];
/// Waves of each size run in this many fixed directions. Those within a right angle of the wind have any height.
const DIRECTIONS: usize = 6;
/// In a gale, the waves of each size add up to an amplitude of this share of their length.
const GALE_STEEPNESS: f32 = 0.014;
const GRAVITY: f64 = 9.81;
/// Every wave repeats after this many seconds, as Bevy's clock for shaders does.
const CLOCK_PERIOD: f64 = 3600.0;
/// Waves are gone in this many metres of water.
const SHALLOW: f32 = 0.3;

/// One sine wave.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Wave {
    /// Its cycles for each metre along x and z.
    pub wave_number: DVec2,
    /// Its cycles for each second.
    pub frequency: f64,
    /// The metres from its mean to its crest.
    pub amplitude: f32,
}

/// The waves that a wind raises on deep water. They depend on nothing else, so every machine has the same.
///
/// Their directions are fixed, and the wind only sets their heights. So the sea does not jump or
/// race when the wind turns.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waves(pub [Wave; Waves::COUNT]);

impl Waves {
    /// How many waves a wind raises.
    pub const COUNT: usize = WAVELENGTHS.len() * DIRECTIONS / 2;

    /// The waves of a wind that blows in a unit `direction`, with a `strength` from 0, a calm, to 1, a gale.
    pub fn new(direction: Vec2, strength: f32) -> Self {
        let strength = if strength > 0.0 { strength.min(1.0) } else { 0.0 };
        let mut waves = Self::default();
        for (index, wave) in waves.0.iter_mut().enumerate() {
            let size = index % WAVELENGTHS.len();
            let turn = (index / WAVELENGTHS.len()) as f64 + size as f64 / WAVELENGTHS.len() as f64;
            let (sin, cos) = libm::sincos(TAU * turn / DIRECTIONS as f64 + 0.3);
            // Of each two opposite directions, the one that runs with the wind counts.
            let alignment = direction.dot(Vec2::new(cos as f32, sin as f32));
            // Waves of one size differ a little in length, or they would form a lattice.
            let length = WAVELENGTHS[size] * (1.0 + 0.09 * turn.floor());
            let frequency = (GRAVITY / (TAU * length)).sqrt();
            *wave = Wave {
                wave_number: DVec2::new(cos, sin) * f64::from(alignment.signum()) / length,
                frequency: (frequency * CLOCK_PERIOD).round() / CLOCK_PERIOD,
                amplitude: GALE_STEEPNESS
                    * length as f32
                    * strength
                    * strength.sqrt()
                    * alignment
                    * alignment
                    / 1.5,
            };
        }
        waves
    }

    /// The metres by which deep water stands above its mean, at an x and z in world metres and at a time.
    pub fn height(&self, position: DVec2, seconds: f64) -> f32 {
        // Doing each step for all waves at once lets it vectorise.
        let cycles =
            self.0.each_ref().map(|wave| wave.wave_number.dot(position) - wave.frequency * seconds);
        let sines = cycles.map(sine_of_cycles);
        self.0.iter().zip(sines).map(|(wave, sine)| wave.amplitude * sine).sum()
    }
}

/// The sine of a number of whole turns, within 0.0011. It is several times as fast as `sin`.
#[inline]
fn sine_of_cycles(cycles: f64) -> f32 {
    /// Adding this and taking it away again rounds to a whole number, without the call that `round` may be.
    const ROUNDER: f64 = (3_u64 << 51) as f64;
    let within = (cycles - ((cycles + ROUNDER) - ROUNDER)) as f32;
    let parabola = 8.0 * within * (1.0 - 2.0 * within.abs());
    parabola * (0.775 + 0.225 * parabola.abs())
}

/// The sea at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Sea<'a> {
    /// The height of its mean surface.
    pub level: f32,
    /// Where it is. Without this it is flat, and lies under all the land.
    pub bed: Option<&'a SeaBed>,
    /// Its waves and the seconds on their clock, unless it is calm.
    pub waves: Option<(&'a Waves, f64)>,
}

impl Sea<'_> {
    /// Its surface at an x and z in world metres, unless that is inland.
    #[inline]
    pub fn surface(&self, position: DVec2) -> Option<Surface> {
        let mut height = self.level;
        if let Some(bed) = self.bed {
            if !bed.has_sea(position, self.level) {
                return None;
            }
            if let Some((waves, seconds)) = self.waves {
                height += bed.wave_share(position, self.level) * waves.height(position, seconds);
            }
        }
        Some(Surface::still(height.into()))
    }
}

/// The lowest ground in each square of a coarse grid over the world.
///
/// There is sea only where that is below its level, so none shows through a hole inland. Waves die
/// where it is shallow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeaBed {
    /// The x and z of the grid's north-west corner.
    pub corner: DVec2,
    /// The metres along the side of a square.
    pub square_size: f64,
    /// The squares from west to east, and from north to south. Neither is 0.
    pub size: [u32; 2],
    /// Each square's height, in [steps](Self::STEP), row by row.
    steps: Vec<i16>,
}

impl SeaBed {
    /// The metres that heights are rounded down to.
    pub const STEP: f32 = 0.25;
    /// Waves have their full height in this many metres of water.
    pub const DEEP: f32 = 5.0;

    /// A map of the `lowest` height in each square.
    pub fn new(corner: DVec2, square_size: f64, lowest: &Raster<f32>) -> Self {
        let size = [lowest.rect().width(), lowest.rect().height()].map(|count| count as u32);
        let steps =
            lowest.values().iter().map(|metres| (metres / Self::STEP).floor() as i16).collect();
        Self { corner, square_size, size, steps }
    }

    /// The ground that it covers. Beyond that, the sea is deep.
    pub fn area(&self) -> Area {
        Area {
            low: self.corner,
            high: self.corner + DVec2::from(self.size.map(f64::from)) * self.square_size,
        }
    }

    /// About the bytes that it takes, in main and graphics memory together.
    pub fn bytes(&self) -> u64 {
        3 * size_of_val(&self.steps[..]) as u64
    }

    /// Each square's lowest height in [steps](Self::STEP), row by row, unless a damaged file has too few or too many.
    pub fn steps(&self) -> Option<&[i16]> {
        let [width, height] = self.size.map(|count| count as usize);
        (!self.steps.is_empty() && self.steps.len() == width * height).then_some(&self.steps)
    }

    /// Whether a sea at some `level` may reach an x and z.
    #[inline]
    pub fn has_sea(&self, position: DVec2, level: f32) -> bool {
        self.height_of(floor_to_index((position - self.corner) / self.square_size)) < level
    }

    /// The share of their height that the waves of a sea at some `level` have at an x and z.
    pub fn wave_share(&self, position: DVec2, level: f32) -> f32 {
        let in_squares = (position - self.corner) / self.square_size - 0.5;
        let [x, z] = floor_to_index(in_squares);
        let within = (in_squares - DVec2::new(x.into(), z.into())).as_vec2();
        let depths = [[x, z], [x + 1, z], [x, z + 1], [x + 1, z + 1]]
            .map(|square| level - self.height_of(square));
        let [north_west, north_east, south_west, south_east] =
            depths.map(|depth| smoothstep(SHALLOW, Self::DEEP, depth));
        mix(mix(north_west, north_east, within.x), mix(south_west, south_east, within.x), within.y)
    }

    #[inline]
    fn height_of(&self, [x, z]: [i32; 2]) -> f32 {
        let [width, height] = self.size;
        // A negative index wraps around to a large one.
        let is_inside = (x as u32) < width && (z as u32) < height;
        let index = is_inside.then(|| z as usize * width as usize + x as usize);
        let steps = index.and_then(|index| self.steps.get(index).copied());
        f32::from(steps.unwrap_or(i16::MIN)) * Self::STEP
    }
}

#[cfg(test)]
mod tests {
    use wold_core::Rect;

    use super::*;

    #[test]
    fn the_fast_sine_is_close_to_the_true_one_however_many_turns_it_has() {
        for step in -2000..2000 {
            let cycles = f64::from(step) * 37.013;
            assert!(
                (sine_of_cycles(cycles) - (TAU * cycles).sin() as f32).abs() < 0.0011,
                "{cycles}"
            );
        }
    }

    #[test]
    fn waves_run_with_the_wind_grow_with_it_and_do_not_jump_when_the_clock_wraps() {
        let place = DVec2::new(100_000.0, -40.0);
        for degrees in (0..360).step_by(15) {
            let direction = Vec2::from_angle((degrees as f32).to_radians());
            let [calm, breeze, gale] =
                [f32::NAN, 0.3, 1.0].map(|strength| Waves::new(direction, strength));
            assert!(gale.0.iter().all(|wave| wave.wave_number.dot(direction.as_dvec2()) > -1e-6));
            let total = |waves: Waves| waves.0.iter().map(|wave| wave.amplitude).sum::<f32>();
            assert!(total(calm) == 0.0 && total(gale) > 3.0 * total(breeze));
            assert!((gale.height(place, 0.0) - gale.height(place, CLOCK_PERIOD)).abs() < 1e-4);
        }
    }

    #[test]
    fn waves_die_in_the_shallows_and_there_is_no_sea_inland() {
        let beach = Raster::from_fn(Rect::sized([0, 0], 20, 4), |[x, _]| x as f32 - 10.0);
        let bed = SeaBed::new(DVec2::ZERO, 10.0, &beach);
        let shares = [-50.0, 15.0, 75.0, 105.0].map(|x| bed.wave_share(DVec2::new(x, 20.0), 0.0));
        assert!(matches!(shares, [1.0, 1.0, 0.3..0.9, 0.0]), "{shares:?}");
        let sea = Sea { level: 0.0, bed: Some(&bed), waves: None };
        assert_eq!(sea.surface(DVec2::new(95.0, 20.0)), Some(Surface::still(0.0)));
        assert_eq!(sea.surface(DVec2::new(105.0, 20.0)), None);
    }
}
