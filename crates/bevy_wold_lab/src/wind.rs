//! The sliders that move the world's wind.

use bevy::prelude::*;
use bevy_egui::egui;
use bevy_wold_flora::Wind;

use crate::PlantLab;

/// A copy of the [`Wind`] for the sliders, since the lab is drawn without access to the world.
#[derive(Default)]
pub(crate) struct WindSliders {
    wind: Wind,
    /// Whether a slider has changed the copy since it was last synchronised.
    is_edited: bool,
}

impl WindSliders {
    /// Draws the sliders for the strength and the gusts.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui) {
        let strength = ui.add(egui::Slider::new(&mut self.wind.strength, 0.0..=1.0).text("wind"));
        let gusts = ui.add(egui::Slider::new(&mut self.wind.gusts, 0.0..=1.0).text("gusts"));
        self.is_edited |= strength.changed() || gusts.changed();
    }
}

/// Copies the sliders' wind to the world if one was moved, and otherwise the world's to the sliders.
pub(crate) fn sync_wind(mut lab: ResMut<PlantLab>, mut wind: ResMut<Wind>) {
    let sliders = &mut lab.state.wind;
    if sliders.is_edited {
        *wind = sliders.wind;
        sliders.is_edited = false;
    } else {
        sliders.wind = *wind;
    }
}
