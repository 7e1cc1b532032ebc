//! The time of year and the snow, which the ground and plants share.

use bevy::prelude::*;
use wold_sky::SeasonState;

/// The time of year, which colours leaves and grass, bares trees and moves the snow line. Changes apply at once.
///
/// The sky's `Clock` moves it on, unless a game has set it.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Reflect)]
#[reflect(Resource, Default)]
pub struct Season {
    /// The day of the year in the northern hemisphere that has this season, from 1 to 366.
    pub day: f32,
}

impl Season {
    /// Late April: young leaves, and blossom.
    pub const SPRING: Self = Self { day: 115.0 };
    /// The middle of July, when plants are as their genes and their layers say. It is the default.
    pub const SUMMER: Self = Self { day: 196.0 };
    /// Late October: most leaves have turned, and the first are falling.
    pub const AUTUMN: Self = Self { day: 293.0 };
    /// Late January: bare trees, dry grass, and snow on the hills.
    pub const WINTER: Self = Self { day: 20.0 };

    /// What it does to plants and snow.
    pub fn state(self) -> SeasonState {
        SeasonState::on(if self.day.is_finite() {
            self.day.rem_euclid(366.0)
        } else {
            Self::SUMMER.day
        })
    }
}

impl Default for Season {
    fn default() -> Self {
        Self::SUMMER
    }
}

/// Where snow lies, and so buries the grass. Wold's sky keeps it up to date.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
pub struct SnowCover {
    /// How much has settled at every height, from 0 to 1.
    pub depth: f32,
    /// The height from which it lies in any weather.
    pub line: f32,
}

impl Default for SnowCover {
    fn default() -> Self {
        Self { depth: 0.0, line: 1e9 }
    }
}

/// Has Wold's sky switch on at dusk, and off at dawn, the lamps and glowing materials of an entity and its descendants.
///
/// It works on point lights, spot lights, and the emission of `StandardMaterial`s. A material is
/// switched wherever it is used.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
pub struct LitAtNight;
