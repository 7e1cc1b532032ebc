//! The time of day, the weather and the season that the view shows. The world keeps none of them but the sun.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_wold::Season;
use bevy_wold::sky::{Clock, Sky, Weather, WeatherKind};

use crate::Editor;

const SEASONS: [(&str, Season); 4] = [
    ("Spring", Season::SPRING),
    ("Summer", Season::SUMMER),
    ("Autumn", Season::AUTUMN),
    ("Winter", Season::WINTER),
];
/// The degrees that the sun's bearing moves in an hour, on average.
const DEGREES_PER_HOUR: f64 = 15.0;
/// While the day runs, it takes a minute.
const RUNNING_SPEED: f32 = 1440.0;

/// What is being tried out.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct DayPreview {
    /// Without an hour, the sun stands where the world has it.
    hour: Option<f64>,
    is_running: bool,
    weather: WeatherKind,
    season: Season,
}

impl DayPreview {
    /// Has the view show it.
    pub(crate) fn apply(self, commands: &mut Commands) {
        commands.insert_resource(self.season);
        commands.insert_resource(Weather::steady(self.weather));
        match self.clock() {
            Some(clock) => commands.insert_resource(clock),
            None => commands.remove_resource::<Clock>(),
        }
    }

    fn clock(self) -> Option<Clock> {
        let speed = if self.is_running { RUNNING_SPEED } else { 0.0 };
        Some(Clock { speed, ..Clock::stopped_at(self.hour?, self.season) })
    }
}

/// Shows the controls of the view's day. The world's `sky` gets its sun only if the user keeps that.
pub(super) fn day_controls(ui: &mut Ui, editor: &mut Editor, sky: &mut Sky) {
    let mut shown = editor.state.panes.day;
    if shown.is_running {
        shown.hour = editor.scene.clock.as_ref().map(|clock| clock.hour);
    }
    let mut day = shown;
    time_of_day(ui, &mut day, sky);
    ui.horizontal_wrapped(|ui| {
        for kind in WeatherKind::ALL {
            ui.selectable_value(&mut day.weather, kind, format!("{kind:?}"));
        }
    });
    ui.horizontal_wrapped(|ui| {
        for (name, season) in SEASONS {
            ui.selectable_value(&mut day.season, season, name);
        }
    });
    let slider =
        egui::Slider::new(&mut day.season.day, 1.0..=365.0).integer().text("day of the year");
    ui.add(slider).on_hover_text("Only for this view");

    editor.state.panes.day = day;
    if day != shown {
        day.apply(&mut editor.scene.commands);
    }
}

/// Shows the slider of the hour, and the buttons that run the day, keep its sun and put the world's back.
fn time_of_day(ui: &mut Ui, day: &mut DayPreview, sky: &mut Sky) {
    let of_world = f64::from(sky.sun_azimuth.rem_euclid(360.0)) / DEGREES_PER_HOUR;
    let mut hour = day.hour.unwrap_or(of_world);
    let slider = egui::Slider::new(&mut hour, 0.0..=24.0)
        .clamping(egui::SliderClamping::Edits)
        .max_decimals(1)
        .text("time of day");
    if ui.add(slider).on_hover_text("Only for this view, until you keep it").changed() {
        day.hour = Some(hour);
    }

    ui.horizontal(|ui| {
        if ui.checkbox(&mut day.is_running, "Run").on_hover_text("A day in a minute").changed() {
            day.hour = Some(hour);
        }
        let Some(clock) = day.clock() else { return };
        let keeps = ui.button("Keep").on_hover_text("Make this the world's sun").clicked();
        if keeps {
            sky.sun_azimuth = clock.heavens().sun_azimuth().round();
            sky.sun_elevation = clock.heavens().sun_elevation().round();
        }
        if ui.button("Put back").clicked() || keeps {
            day.hour = None;
            day.is_running = false;
        }
    });
}
