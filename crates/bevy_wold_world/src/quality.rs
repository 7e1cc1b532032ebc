//! The one setting that a game's graphics menu needs.

use bevy::prelude::*;

/// A graphics preset for ground, vegetation, objects and the sun's shadows. Changes apply at once.
///
/// It scales each plugin's own settings, which say what [`High`](Self::High) is. So a game can tune
/// those once, and leave this to its players. Anti-aliasing stays the camera's own.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_wold_world::Quality;
/// fn save_battery(mut quality: ResMut<Quality>) {
///     *quality = Quality::Low;
/// }
/// ```
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Reflect)]
#[reflect(Resource, Default)]
pub enum Quality {
    /// For integrated graphics: simple shading of the ground, sparse plants and short shadows.
    Low,
    /// For older GPUs.
    Medium,
    /// Each plugin's settings as they are.
    #[default]
    High,
    /// For the fastest GPUs, and for screenshots.
    Ultra,
}

impl Quality {
    /// Every preset, from the lowest.
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::Ultra];

    /// The one of four values, from the lowest preset's to the highest's, that is this preset's.
    pub fn pick<T: Copy>(self, values: [T; 4]) -> T {
        values[self as usize]
    }

    /// What multiplies the pixels by which a level of detail may stray from the original.
    pub fn error_scale(self) -> f32 {
        self.pick([2.5, 1.5, 1.0, 0.7])
    }

    /// A picture with more rows than this gets the levels of detail of one that has this many.
    ///
    /// Pixels beyond that are too small to tell apart, and would cost triangles and memory by their square.
    pub fn max_rows(self) -> f32 {
        self.pick([1080.0, 1080.0, 1440.0, 2160.0])
    }
}
