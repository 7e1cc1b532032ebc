//! The option `--quality`.

use bevy::prelude::*;
use bevy_wold::Quality;

#[derive(clap::Args, Clone, Copy, Default)]
pub(super) struct QualityArgs {
    /// The graphics preset; `low` is for integrated graphics, and has no antialiasing
    #[arg(long, value_name = "PRESET", default_value = "high")]
    quality: Preset,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Preset {
    Low,
    Medium,
    #[default]
    High,
    Ultra,
}

impl QualityArgs {
    pub(super) fn preset(self) -> Quality {
        match self.quality {
            Preset::Low => Quality::Low,
            Preset::Medium => Quality::Medium,
            Preset::High => Quality::High,
            Preset::Ultra => Quality::Ultra,
        }
    }

    /// Gives an app the preset, and its camera the antialiasing that goes with it.
    pub(super) fn apply(self, world: &mut World, camera: Entity) {
        world.insert_resource(self.preset());
        if self.preset() == Quality::Low {
            world.entity_mut(camera).insert(Msaa::Off);
        }
    }
}
