//! What comes from terrain tools: heights and maps, and doing it all again when they have changed.

mod again;
pub(crate) mod heights;
mod maps;
mod record;

pub use self::again::{Forecast, reimport};
pub use self::maps::{Channel, describe_map, import_map, remove_maps};
pub(crate) use self::record::Record;
pub use self::record::{MapImport, move_world};
