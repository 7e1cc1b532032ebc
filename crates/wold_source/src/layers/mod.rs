//! Layer files: the objects, stamps, roads, paths, areas, rivers, lakes, single plants, zones and
//! prefabs of a world, and the tables of a game's own kinds.
//!
//! [`Layers::open`] surveys them all. [`tables`] declares the keys of each built-in table, and
//! [`CustomContent`] adds a kind. [`place`], [`stamp`], [`erase`] and [`remove`] change them.

mod chunks;
mod custom;
mod edit;
mod file;
mod gather;
mod generators;
mod locations;
mod objects;
mod plantings;
mod properties;
mod read;
mod split;
mod stamps;
mod survey;
pub mod tables;
#[cfg(test)]
mod tests;
mod zone_finder;

use wold_core::{Error, Result};

pub use self::custom::{CustomContent, CustomItem};
pub(crate) use self::custom::{CustomKinds, check_content_kinds};
pub use self::edit::{NewClearing, NewObject, NewStamp, erase, place, remove, stamp};
pub(crate) use self::edit::{check_inside, check_name};
pub use self::file::{LayerFile, ZoneShare};
pub(crate) use self::gather::gather;
pub use self::generators::{AreaCover, Generator, GeneratorShape, Prototype, RoadDetails, Route};
pub(crate) use self::objects::why_not_a_name;
pub use self::objects::{Object, ObjectSource, Prefab, PrefabPart, Zone};
pub use self::plantings::{Planting, PlantingKind};
pub use self::properties::{merged, named_assets, named_objects, slot_materials};
pub(crate) use self::read::{condition_line, is_valid_layer, read};
pub use self::stamps::LayerStamp;
pub use self::survey::Layers;
pub use self::zone_finder::ZoneFinder;
use crate::files::Files;

/// The folder of a world that holds its layer files.
pub(crate) const FOLDER: &str = "layers";

/// What reading layer files gives. A failure has every error that was found, and at least one.
pub type LayerResult<T> = std::result::Result<T, Vec<Error>>;

/// The path of every layer file, in order.
pub(crate) fn paths(files: &Files) -> Result<Vec<String>> {
    let mut paths = files.list(FOLDER)?;
    paths.retain(|path| path.to_ascii_lowercase().ends_with(".toml"));
    Ok(paths)
}

/// The name of the layer that a file belongs to: `roads` for `layers/roads.toml` or `layers/roads/0_0.toml`.
pub fn layer_of(path: &str) -> &str {
    let within = path.split_once('/').map_or(path, |(_, within)| within);
    if let Some((folder, _)) = within.split_once('/') {
        return folder;
    }
    within.rsplit_once('.').map_or(within, |(stem, _)| stem)
}
