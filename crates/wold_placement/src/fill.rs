//! Fills a polygon with things, in rows or at random.
//!
//! Both patterns are fixed to the world and not to the polygon, which only picks among their
//! places. So reshaping it moves nothing that stays inside.

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use wold_core::noise::smoothstep;
use wold_core::{ObjectId, Outline, Rect};
use wold_terrain::Band;

use crate::item::{Key, Random};
use crate::{Item, Site, Style};

/// The ground's slope is measured over this many metres.
const SLOPE_BASE: f64 = 1.0;

/// The places at which a [`Fill`] may put things.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    /// Random places, no two of which are nearer than so many metres.
    Scattered(f64),
    /// Straight rows.
    Rows {
        /// The metres from one thing to the next in a row.
        spacing: f64,
        /// The metres from one row to the next.
        row_spacing: f64,
        /// The degrees by which the rows are turned from running along x, anticlockwise from above.
        yaw: f64,
    },
}

/// One of the things that a [`Fill`] picks among.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What it places.
    pub style: Style,
    /// How often it is picked, against the others' weights.
    pub weight: f32,
}

/// The bands within which a [`Fill`] places things. They thin out over a band's `fade`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filters {
    /// Degrees from level.
    pub slope: Option<Band>,
    /// Metres from the edge of the nearest road.
    pub road_distance: Option<Band>,
    /// Metres from the footprint of the nearest object.
    pub object_distance: Option<Band>,
}

/// A polygon, and what fills it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fill {
    /// The polygon.
    pub outline: Outline,
    /// Where things may stand.
    pub pattern: Pattern,
    /// What may stand there.
    pub choices: Vec<Choice>,
    /// Which of those places are used.
    pub filters: Filters,
}

impl Pattern {
    /// The metres along and across a cell of its grid, and the unit direction along which the first runs.
    fn grid(self) -> (DVec2, DVec2) {
        match self {
            Self::Scattered(spacing) => (DVec2::splat(spacing), DVec2::X),
            Self::Rows { spacing, row_spacing, yaw } => {
                let (sin, cos) = libm::sincos(yaw.to_radians());
                (DVec2::new(spacing, row_spacing), DVec2::new(cos, -sin))
            }
        }
    }

    /// The place that one cell of its grid offers, if it offers any.
    fn place_in(self, owner: Key, [x, z]: [i64; 2]) -> Option<DVec2> {
        let (size, axis) = self.grid();
        let Self::Scattered(spacing) = self else {
            return Some(axis.rotate((DVec2::new(x as f64, z as f64) + 0.5) * size));
        };
        let candidate = |x: i64, z: i64| {
            let key = owner.with(x).with(z);
            let within = DVec2::new(key.unit(Random::X).into(), key.unit(Random::Z).into());
            (key, (DVec2::new(x as f64, z as f64) + within) * size)
        };
        // Of two candidates that are too near, the lower key gives way (Matérn's second hard-core process).
        let (key, place) = candidate(x, z);
        let mut neighbours = Rect { first: [-1; 2], last: [1; 2] }.points();
        let gives_way = neighbours.any(|[east, south]| {
            let (other_key, other) = candidate(x + i64::from(east), z + i64::from(south));
            other_key > key && other.distance(place) < spacing
        });
        (!gives_way).then_some(place)
    }
}

impl Filters {
    /// The most metres from a place at which a road or an object can matter to a band.
    pub fn reach(band: Option<Band>) -> f32 {
        band.map_or(0.0, |band| band.to.or(band.from).unwrap_or(0.0) + band.fade + 1.0)
    }

    /// The chance that a place is used, from 0 to 1.
    fn share(&self, position: DVec2, site: &dyn Site) -> f32 {
        let road = || site.road_distance(position, Self::reach(self.road_distance));
        let object = || site.object_distance(position, Self::reach(self.object_distance));
        share_of(self.slope, || slope_degrees(position, site))
            * share_of(self.road_distance, road)
            * share_of(self.object_distance, object)
    }
}

/// How far a value is inside a band, from 0 to 1. With no band it is 1, and the value is not worked out.
fn share_of(band: Option<Band>, value: impl FnOnce() -> f32) -> f32 {
    let Some(band) = band else { return 1.0 };
    let value = value();
    let above = band.from.map_or(f32::MAX, |from| value - from);
    let below = band.to.map_or(f32::MAX, |to| to - value);
    if band.fade == 0.0 {
        return f32::from(above.min(below) >= 0.0);
    }
    smoothstep(-band.fade / 2.0, band.fade / 2.0, above.min(below))
}

fn slope_degrees(position: DVec2, site: &dyn Site) -> f32 {
    let rise_along = |axis: DVec2| {
        let half = axis * SLOPE_BASE / 2.0;
        site.height(position + half) - site.height(position - half)
    };
    let rise = DVec2::new(rise_along(DVec2::X), rise_along(DVec2::Y)).length();
    libm::atan2(rise, SLOPE_BASE).to_degrees() as f32
}

impl Fill {
    /// The least and the greatest corner of the polygon, in cells of its pattern's grid.
    fn cell_bounds(&self) -> [DVec2; 2] {
        let (size, axis) = self.pattern.grid();
        let Outline(corners) = &self.outline;
        let to_cells =
            |corner: &DVec2| (DVec2::new(axis.dot(*corner), axis.perp_dot(*corner)) / size).floor();
        Outline(corners.iter().map(to_cells).collect()).bounds()
    }

    /// How many places [`Self::items`] tries. Keep it within [`MAX_ITEMS`](crate::MAX_ITEMS).
    pub fn places_tried(&self) -> f64 {
        let [low, high] = self.cell_bounds();
        (high - low + 1.0).element_product()
    }

    /// The things that fill the polygon of the area `owner`.
    pub fn items(&self, owner: ObjectId, site: &dyn Site) -> Vec<Item> {
        let owner = Key::of(owner);
        let (_, axis) = self.pattern.grid();
        let [low, high] = self.cell_bounds().map(|corner| corner.as_i64vec2());
        let mut items = Vec::new();
        for z in low.y..=high.y {
            for x in low.x..=high.x {
                let key = owner.with(x).with(z);
                if let Some(place) = self.pattern.place_in(owner, [x, z])
                    && self.outline.contains(place)
                    && key.unit(Random::Filter) < self.filters.share(place, site)
                    && let Some(style) = self.pick(key.unit(Random::Choice))
                {
                    let foot = DVec3::new(place.x, site.height(place), place.y);
                    items.push(style.standing(key, foot, axis.perp(), true));
                }
            }
        }
        items
    }

    /// The choice that a random number from 0 up to 1 picks.
    fn pick(&self, random: f32) -> Option<&Style> {
        let mut left = random * self.choices.iter().map(|choice| choice.weight).sum::<f32>();
        let picked = self.choices.iter().find(|choice| {
            left -= choice.weight;
            left < 0.0
        });
        picked.map(|choice| &choice.style)
    }
}
