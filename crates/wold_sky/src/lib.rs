//! The sky over a world, with no engine.
//!
//! - [`Heavens`] places the sun, moon and stars for a date, an hour and a latitude.
//! - [`Forecast`] gives the weather at any hour, and [`SeasonState`] the state of plants and snow on any day.
//! - [`Lighting`] turns those into light, in physical units, and an exposure to see it with.
//! - [`land`] keeps a clipmap of the ground and the canopy, from which the GPU finds far shadows and shade.
//! - [`DistantLand`] continues a world beyond its edge.
//!
//! North is −z, east is +x and up is +y.

mod astronomy;
mod atmosphere;
mod clouds;
mod distant_land;
pub mod land;
mod lighting;
mod season;
mod sky_table;
mod weather;

pub use astronomy::{DAYS_PER_YEAR, Heavens, direction_of};
pub use atmosphere::Atmosphere;
pub use clouds::cloud_map;
pub use distant_land::{DistantLand, WorldOverview};
pub use lighting::{LightSources, Lighting};
pub use season::SeasonState;
pub use sky_table::SkyTable;
pub use weather::{Conditions, Forecast, WeatherKind};

/// The share that red, green and blue each have in luminance.
const LUMINANCE: glam::Vec3 = glam::Vec3::new(0.2126, 0.7152, 0.0722);

/// The value at `at` of a curve that joins some points, which are in order. It is level beyond its ends.
fn piecewise_linear(points: &[(f32, f32)], at: f32) -> f32 {
    let next = points.partition_point(|&(x, _)| x <= at).clamp(1, points.len() - 1);
    let (from_x, from_y) = points[next - 1];
    let (to_x, to_y) = points[next];
    wold_core::noise::mix(from_y, to_y, ((at - from_x) / (to_x - from_x)).clamp(0.0, 1.0))
}
