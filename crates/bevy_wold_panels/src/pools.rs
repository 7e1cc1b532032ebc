//! A plot of each memory pool against its limits, over the last minute.

use std::collections::{BTreeMap, VecDeque};

use bevy_egui::egui::{Color32, Ui};
use egui_plot::{HLine, Line, LineStyle, Plot};
use wold_stream::Pool;

use crate::bytes::format_bytes;
use crate::snapshot::PoolUsage;

/// How far back the plots go.
const SECONDS_SHOWN: f64 = 60.0;

/// How full one pool was at one moment.
struct Sample {
    seconds: f64,
    bytes: u64,
}

/// The recent samples of every pool.
#[derive(Default)]
pub(crate) struct PoolHistory {
    /// The pools of the latest sample, in the order in which they are shown.
    latest: Vec<PoolUsage>,
    /// When the latest sample was taken.
    latest_seconds: f64,
    /// Each pool's samples, the oldest first.
    samples: BTreeMap<Pool, VecDeque<Sample>>,
}

impl PoolHistory {
    /// Adds a sample of `pools` at a time of `seconds`, and drops those that are too old to show.
    pub(crate) fn record(&mut self, seconds: f64, pools: Vec<PoolUsage>) {
        for usage in &pools {
            let samples = self.samples.entry(usage.pool).or_default();
            samples.push_back(Sample { seconds, bytes: usage.bytes });
            samples.retain(|sample| seconds - sample.seconds <= SECONDS_SHOWN);
        }
        self.latest = pools;
        self.latest_seconds = seconds;
    }

    /// Draws each pool's numbers and its plot.
    pub(crate) fn show(&self, ui: &mut Ui) {
        for usage in &self.latest {
            let held = format_bytes(usage.bytes);
            let soft = format_bytes(usage.limits.soft);
            let hard = format_bytes(usage.limits.hard);
            ui.label(format!("{}: {held} (soft {soft}, hard {hard})", usage.pool.name()));
            self.show_plot(ui, usage);
        }
    }

    /// Draws a pool's bytes over time as a filled line, with a level line at each limit.
    fn show_plot(&self, ui: &mut Ui, usage: &PoolUsage) {
        let samples = &self.samples[&usage.pool];
        let points: Vec<[f64; 2]> =
            samples.iter().map(|sample| [sample.seconds, sample.bytes as f64]).collect();
        let held = Line::new("held", points).fill(0.0).color(Color32::LIGHT_BLUE);
        let soft = HLine::new("soft", usage.limits.soft as f64)
            .color(Color32::GOLD)
            .style(LineStyle::dashed_loose());
        let hard = HLine::new("hard", usage.limits.hard as f64).color(Color32::LIGHT_RED);

        let plot = Plot::new(usage.pool.name())
            .height(36.0)
            .show_axes(false)
            .show_grid(false)
            .show_x(false)
            .show_y(false)
            .allow_drag(false)
            .allow_zoom(false)
            .allow_scroll(false)
            .allow_boxed_zoom(false)
            .include_x(self.latest_seconds - SECONDS_SHOWN)
            .include_x(self.latest_seconds)
            .include_y(0.0);
        plot.show(ui, |plot| {
            plot.line(held);
            plot.hline(soft);
            plot.hline(hard);
        });
    }
}
