//! Takes imported maps out of a world again.

use wold_core::{Error, Result};
use wold_source::SourceWorld;
use wold_source::editing::Draft;
use wold_source::imports::{self, Channel, ImportRecord};
use wold_source::paint_channels::{COLORS, IMPORTED_HOLE, MASK, VEGETATION, WEIGHT};
use wold_source::sector::{HOLES, MAPS};

use super::parse_channels;

/// Takes what was imported under some names out of a world, and out of its `imports.toml`.
///
/// Names that were imported together must be removed together.
pub fn remove_maps(draft: &mut Draft, names: &[String]) -> Result<()> {
    let world = draft.world().clone();
    let removed = parse_channels(&world, names)?;
    let record = world.imports()?;
    let stale = imports_of(&world, &record, &removed)?;

    let stored: Vec<String> =
        removed.iter().flat_map(|&channel| stored_names(&world, channel)).collect();
    for folder in [MAPS, HOLES] {
        for sector in world.sectors_in(&folder)? {
            let mut paint = world.read_paint(&folder, sector)?;
            let channels_before = paint.0.len();
            paint.0.retain(|name, _| !stored.contains(name));
            if paint.0.len() < channels_before {
                draft.write(&folder.path(sector), paint.encode(world.grid(), sector));
            }
        }
    }
    if !stale.is_empty() {
        draft.write(imports::FILE, Some(record.without_maps(&stale)?));
    }
    Ok(())
}

/// The indices of the recorded maps that hold the `removed` channels. It fails if one holds others too.
fn imports_of(
    world: &SourceWorld,
    record: &ImportRecord,
    removed: &[Channel],
) -> Result<Vec<usize>> {
    let mut indices = Vec::new();
    for (index, import) in record.maps.iter().enumerate() {
        let mut channels = parse_channels(world, &import.names).unwrap_or_default();
        channels.retain(|&channel| channel != Channel::Unused);
        if !channels.iter().any(|channel| removed.contains(channel)) {
            continue;
        }
        if !channels.iter().all(|channel| removed.contains(channel)) {
            return Err(Error::new(
                world.folder().join(imports::FILE),
                "these names were imported along with others",
                format!("remove them together: --as {}", import.names.join(",")),
            ));
        }
        indices.push(index);
    }
    Ok(indices)
}

/// The names under which sector files may hold an imported channel.
fn stored_names(world: &SourceWorld, channel: Channel) -> Vec<String> {
    match channel {
        Channel::Material(index) => {
            let name = &world.materials()[index].name;
            vec![format!("{WEIGHT}{name}"), format!("{MASK}{name}")]
        }
        Channel::Vegetation(index) => {
            vec![format!("{VEGETATION}{}", world.vegetation()[index].name)]
        }
        Channel::Color => COLORS.map(String::from).into(),
        Channel::Holes => vec![IMPORTED_HOLE.into()],
        Channel::Unused => Vec::new(),
    }
}
