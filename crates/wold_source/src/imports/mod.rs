//! What comes from terrain tools: heights and maps, and doing it all again when they have changed.

mod again;
mod gaps;
pub(crate) mod heights;
mod maps;
mod record;

pub use self::again::{Forecast, reimport};
pub use self::gaps::fill_missing_ground;
pub use self::maps::{Channel, describe_map, import_map, remove_maps};
pub use self::record::{MapImport, move_world};
pub(crate) use self::record::{Record, identity};
