//! Each pool against its limits, over the last minute.

use std::collections::{BTreeMap, VecDeque};

use bevy_egui::egui::{Color32, Ui};
use egui_plot::{HLine, Line, LineStyle, Plot};
use wold_stream::{Limits, Pool};

use crate::readable;

const SECONDS: f64 = 60.0;

#[derive(Default)]
pub(crate) struct History {
    latest: Vec<(Pool, u64, Limits)>,
    /// Seconds and bytes.
    samples: BTreeMap<Pool, VecDeque<[f64; 2]>>,
    now: f64,
}

impl History {
    pub(crate) fn record(&mut self, now: f64, pools: Vec<(Pool, u64, Limits)>) {
        for &(pool, bytes, _) in &pools {
            let samples = self.samples.entry(pool).or_default();
            samples.push_back([now, bytes as f64]);
            samples.retain(|[time, _]| now - time <= SECONDS);
        }
        (self.latest, self.now) = (pools, now);
    }

    pub(crate) fn show(&self, ui: &mut Ui) {
        for &(pool, bytes, Limits { soft, hard }) in &self.latest {
            ui.label(format!(
                "{}: {} (soft {}, hard {})",
                pool.name(),
                readable(bytes),
                readable(soft),
                readable(hard)
            ));
            let plot = Plot::new(pool.name())
                .height(36.0)
                .show_axes(false)
                .show_grid(false)
                .show_x(false)
                .show_y(false);
            let plot = plot
                .allow_drag(false)
                .allow_zoom(false)
                .allow_scroll(false)
                .allow_boxed_zoom(false);
            plot.include_x(self.now - SECONDS).include_x(self.now).include_y(0.0).show(
                ui,
                |plot| {
                    plot.line(
                        Line::new("held", Vec::from_iter(self.samples[&pool].iter().copied()))
                            .fill(0.0)
                            .color(Color32::LIGHT_BLUE),
                    );
                    plot.hline(
                        HLine::new("soft", soft as f64)
                            .color(Color32::GOLD)
                            .style(LineStyle::dashed_loose()),
                    );
                    plot.hline(HLine::new("hard", hard as f64).color(Color32::LIGHT_RED));
                },
            );
        }
    }
}
