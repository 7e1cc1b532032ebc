//! The sky's radiance in every direction, as a small table.

use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::LazyLock;

use glam::Vec3;

/// The radiance of the sky over the horizon, in a frame whose x axis points to the sun's bearing.
///
/// Its columns turn from the sun to the opposite side, and its rows rise from the horizon. Both are
/// spaced by the square of their index, since the sky changes fastest near the sun and the horizon.
/// `sky.wgsl` reads it so.
#[derive(Clone, Debug, PartialEq)]
pub struct SkyTable(pub Vec<Vec3>);

/// The direction of each entry of a table, and the solid angle that it and its mirror image cover.
static ENTRIES: LazyLock<Vec<(Vec3, f32)>> = LazyLock::new(|| {
    let angle = |index: f32, count: usize, most: f32| {
        most * (index / (count - 1) as f32).clamp(0.0, 1.0).powi(2)
    };
    let azimuth = |column: f32| angle(column, SkyTable::COLUMNS, PI);
    let elevation = |row: f32| angle(row, SkyTable::ROWS, FRAC_PI_2);
    let entry = |index: usize| {
        let column = (index % SkyTable::COLUMNS) as f32;
        let row = (index / SkyTable::COLUMNS) as f32;
        let (across, sunward) = libm::sincosf(azimuth(column));
        let (up, level) = libm::sincosf(elevation(row));
        let width = azimuth(column + 0.5) - azimuth(column - 0.5);
        let height = libm::sinf(elevation(row + 0.5)) - libm::sinf(elevation(row - 0.5));
        (Vec3::new(sunward * level, up, across * level), 2.0 * width * height)
    };
    (0..SkyTable::COLUMNS * SkyTable::ROWS).map(entry).collect()
});

impl SkyTable {
    /// The entries in each row.
    pub const COLUMNS: usize = 16;
    /// The entries in each column.
    pub const ROWS: usize = 16;

    /// The table of a function of direction.
    pub(crate) fn from_fn(radiance: impl Fn(Vec3) -> Vec3) -> Self {
        Self(ENTRIES.iter().map(|&(direction, _)| radiance(direction)).collect())
    }

    /// Replaces each entry by a function of its direction and its radiance.
    pub(crate) fn update(&mut self, change: impl Fn(Vec3, Vec3) -> Vec3) {
        for (radiance, &(direction, _)) in self.0.iter_mut().zip(ENTRIES.iter()) {
            *radiance = change(direction, *radiance);
        }
    }

    /// The illuminance that the sky gives a surface, whose unit `normal` has no z.
    pub(crate) fn illuminance(&self, normal: Vec3) -> Vec3 {
        let entries = self.0.iter().zip(ENTRIES.iter());
        entries
            .map(|(radiance, &(direction, solid_angle))| {
                radiance * direction.dot(normal).max(0.0) * solid_angle
            })
            .sum()
    }

    /// The radiance at the horizon, at right angles to the sun.
    pub fn horizon(&self) -> Vec3 {
        self.0[Self::COLUMNS * 7 / 10]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_even_sky_gives_pi_times_its_radiance_and_half_of_that_to_a_wall() {
        let sky = SkyTable::from_fn(|_| Vec3::ONE);
        assert!((sky.illuminance(Vec3::Y).x / PI - 1.0).abs() < 0.02);
        assert!((sky.illuminance(Vec3::NEG_X).x / PI - 0.5).abs() < 0.02);
    }
}
