//! Derives rivers and lakes from the ground.
//!
//! Routing water a region at a time would cut rivers at the seams. So the whole world is first
//! reduced to a [`Plan`] of bounded size, and water is routed on that:
//!
//! 1. A priority flood from the sea and the world's edge gives each cell the neighbour that it drains to.
//! 2. Large hollows on a stream become lakes. Streams cut through the small ones.
//! 3. Cells whose catchment is large enough become rivers, each of which follows its largest tributary to its source.

mod drainage;
mod lakes;
mod plan;
mod streams;
mod thinning;

pub use self::plan::Plan;

use self::drainage::Drainage;
use crate::{LakeDesign, RiverDesign};

/// Unless the caller says otherwise, a stream has at least this many square metres of catchment.
const USUAL_CATCHMENT: f64 = 400_000.0;
/// That is kept between these shares of all the ground, so that a small world has streams and a large one not too many.
const USUAL_SHARES: [f64; 2] = [1.0 / 400.0, 1.0 / 40.0];
/// It is never less than this many square metres.
const MIN_USUAL_CATCHMENT: f64 = 60_000.0;

/// The rivers and lakes that some ground would have.
#[derive(Debug, Default)]
pub struct Derived {
    /// Each comes after the one that it flows into.
    pub rivers: Vec<RiverDesign>,
    /// Each fills the ground as that is.
    pub lakes: Vec<LakeDesign>,
}

impl Plan {
    /// The square metres that drain to a river's source, unless the user says otherwise.
    pub fn usual_catchment(&self) -> f64 {
        let area = self.heights.rect().area() as f64 * self.cell_size().powi(2);
        let [least, most] = USUAL_SHARES.map(|share| share * area);
        USUAL_CATCHMENT.clamp(least, most).max(MIN_USUAL_CATCHMENT)
    }

    /// The rivers to which at least `min_catchment` square metres drain, and their lakes.
    pub fn derive(&self, sea_level: Option<f32>, min_catchment: f64) -> Derived {
        let drainage = Drainage::of(self, sea_level);
        let min_cells = (min_catchment / self.cell_size().powi(2)).max(4.0) as u32;
        let lakes = lakes::find(self, &drainage, min_cells);
        let rivers = streams::trace(self, &drainage, &lakes, min_cells);
        Derived { rivers, lakes: lakes.designs }
    }
}
