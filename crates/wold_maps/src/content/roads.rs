//! Roads, with their bridges and tunnels.
//!
//! A map's roads are many short ways over ground that is only roughly known. So their heights are
//! smoothed over the whole network at once, and each point gets its own.

use glam::DVec2;
use toml::{Table, Value};
use wold_core::Result;
use wold_source::SourceWorld;
use wold_source::editing::TableKind;

use super::network::{Network, Smoothing};
use super::{Line, Matched, Output, all_on_ground, at_heights, on_ground};
use crate::geometry::{densified, rounded};
use crate::ground::heights_at;
use crate::models;

/// The most metres from one point of a road to the next.
const MAX_STEP: f64 = 20.0;
/// The metres over which a road evens out the ground, unless its rule says.
const USUAL_SMOOTHING: f64 = 35.0;
const LANE_WIDTH: f64 = 3.2;
/// A width on the map that is outside these metres is a mistake, or in another unit.
const PLAUSIBLE_WIDTHS: std::ops::RangeInclusive<f64> = 0.5..=60.0;
/// A road lies at least this many metres above the sea.
const FREEBOARD: f64 = 1.5;

/// A bridge, which rivers must pass beneath.
pub(super) struct Bridge {
    pub(super) points: Vec<DVec2>,
    pub(super) heights: Vec<f64>,
}

impl Matched<'_> {
    fn is_tunnel(&self) -> bool {
        self.feature.has("tunnel")
    }

    fn is_bridge(&self) -> bool {
        self.feature.has("bridge") && !self.is_tunnel()
    }

    /// Whether the road has heights of its own. A footpath is only painted on the ground.
    fn is_graded(&self) -> bool {
        self.keys().get("level") != Some(&Value::Boolean(false))
    }

    fn road_width(&self, output: &mut Output) -> f64 {
        let of_lanes = self.feature.number("lanes").map(|lanes| (lanes * LANE_WIDTH).max(3.5));
        let stated = self
            .feature
            .number("width")
            .or(of_lanes)
            .filter(|width| PLAUSIBLE_WIDTHS.contains(width));
        if stated.is_none() && self.feature.tags.contains_key("width") {
            output.remarks.add(
                "some roads have a `width` that makes no sense, and got that of their rule",
                &self.feature.id,
            );
        }
        stated.or(self.number("width")).unwrap_or(LANE_WIDTH)
    }
}

/// Writes a `[[road]]` for each line, and returns those that are bridges.
pub(super) fn make(
    world: &SourceWorld,
    mut roads: Vec<Line>,
    output: &mut Output,
) -> Result<Vec<Bridge>> {
    let tolerance = (0.4 * world.grid().spacing).clamp(0.2, 1.0);
    let mut network = Network::default();
    let mut smoothing = Vec::new();
    for Line { matched, points, .. } in &mut roads {
        *points =
            densified(points, if matched.is_graded() { MAX_STEP } else { f64::MAX }, tolerance);
        if matched.is_graded() {
            network.add_line(points);
            let length = matched.rule.smoothing.unwrap_or(USUAL_SMOOTHING).max(0.1);
            smoothing.push(Smoothing {
                length,
                follows_ground: !matched.is_bridge() && !matched.is_tunnel(),
            });
        }
    }
    let lowest = world.sky().sea_level.map_or(f64::MIN, |level| f64::from(level) + FREEBOARD);
    let mut ground = heights_at(world, &network.positions)?;
    for height in &mut ground {
        *height = height.max(lowest);
    }
    let heights = network.smooth_heights(&ground, &smoothing);

    let mut bridges = Vec::new();
    let mut graded_heights = (0..network.lines.len()).map(|line| network.along(line, &heights));
    for Line { id, matched, points } in roads {
        let mut table = matched.keys();
        let width = matched.road_width(output);
        table.insert("width".into(), rounded(width).into());
        let own_heights = if matched.is_graded() { graded_heights.next() } else { None };
        let written = match &own_heights {
            Some(heights) => at_heights(&points, heights),
            None => all_on_ground(&points),
        };
        table.insert("points".into(), written);

        if matched.is_tunnel() || matched.is_bridge() {
            let deck = matched.is_bridge().then(|| models::add_bridge(width, &mut output.files));
            table.insert("span".into(), spans(&points, deck));
        }
        if let Some(heights) = own_heights.filter(|_| matched.is_bridge()) {
            bridges.push(Bridge { points, heights });
        }
        output.add(id, TableKind::Road, matched.feature, table);
    }
    Ok(bridges)
}

/// The spans that keep all of a road off the ground, with the model of its `deck` if it is a bridge.
fn spans(points: &[DVec2], deck: Option<String>) -> Value {
    let last = points.len() - 1;
    // The two ends of a loop are one place, which cannot say where a span ends.
    let stops = if points[0] == points[last] { vec![0, last / 2, last - 1] } else { vec![0, last] };
    let span = |&[from, to]: &[usize; 2]| {
        let mut span = Table::from_iter([
            ("from".to_owned(), on_ground(points[from])),
            ("to".to_owned(), on_ground(points[to])),
        ]);
        span.extend(deck.iter().map(|path| ("model".to_owned(), path.as_str().into())));
        Value::Table(span)
    };
    Value::Array(stops.array_windows().map(span).collect())
}
