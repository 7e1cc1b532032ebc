//! Which material or vegetation layer each channel of paint belongs to, and the paint that has none.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::noise::mix;
use wold_core::{ContentId, Error, Result};

use crate::caches::{read_cache, write_cache};
use crate::editing::TableKind;
use crate::paint_channels::{MASK, MATERIAL, VEGETATION, WEIGHT};
use crate::sector::{MAPS, PAINT, SectorFolder};
use crate::{MANIFEST_FILE, Paint, SourceWorld};

/// The cache that holds the names of each paint file's channels, by the id in its header.
const CACHE: &str = "paint_channels";

/// The material or vegetation layer that a channel is named for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Owner<'a> {
    pub(crate) kind: TableKind,
    pub(crate) name: &'a str,
}

impl<'a> Owner<'a> {
    /// Reads the owner from a channel's name. Colour and holes have none.
    fn of(channel: &'a str) -> Option<Self> {
        let prefixes = [
            (MATERIAL, TableKind::Material),
            (WEIGHT, TableKind::Material),
            (MASK, TableKind::Material),
            (VEGETATION, TableKind::Vegetation),
        ];
        prefixes
            .into_iter()
            .find_map(|(prefix, kind)| Some(Self { kind, name: channel.strip_prefix(prefix)? }))
    }
}

/// A sector's file of paint or of imported maps.
pub(crate) struct PaintFile {
    pub(crate) shelf: &'static SectorFolder,
    pub(crate) sector: [i32; 2],
    channels: Vec<String>,
}

impl PaintFile {
    /// The owner of each of the file's channels that has one.
    pub(crate) fn owners(&self) -> impl Iterator<Item = Owner<'_>> {
        self.channels.iter().filter_map(|channel| Owner::of(channel))
    }
}

impl Paint {
    /// Gives the channels of `owner` to the name `new`, or with `None` removes them.
    ///
    /// Where `new` has paint of its own too, the two add up.
    pub(crate) fn retarget(&mut self, owner: Owner, new: Option<&str>) {
        let taken: Vec<_> =
            self.0.extract_if(.., |channel, _| Owner::of(channel) == Some(owner)).collect();
        let Some(new) = new else { return };
        for (channel, mut map) in taken {
            let prefix = channel.strip_suffix(owner.name).unwrap_or_default();
            let channel = format!("{prefix}{new}");
            if let Some(own) = self.0.get(&channel) {
                map.merge(own, add_texel);
            }
            self.0.insert(channel, map);
        }
    }
}

/// Adds the opacities of two texels, and weights their values by them.
fn add_texel(texel: &mut [u8; 2], [other_value, other_opacity]: [u8; 2]) {
    let [value, opacity] = *texel;
    let total = (f32::from(opacity) + f32::from(other_opacity)).max(1.0);
    let mean = mix(value.into(), other_value.into(), f32::from(other_opacity) / total);
    *texel = [mean.round() as u8, opacity.saturating_add(other_opacity)];
}

impl SourceWorld {
    /// An error for each name that has paint or an imported map, and no material or vegetation layer.
    pub fn orphaned_paint(&self) -> Vec<Error> {
        // A file that cannot be read gets its own error when its sector is checked or baked.
        let files = self.paint_files().unwrap_or_default();
        let mut orphans: BTreeMap<Owner, &PaintFile> = BTreeMap::new();
        for file in &files {
            for owner in file.owners().filter(|&owner| !self.has_owner(owner)) {
                orphans.entry(owner).or_insert(file);
            }
        }
        let error = |(Owner { kind, name }, file): (Owner, &PaintFile)| {
            let cause = format!(
                "there is paint of `{name}` here, and {MANIFEST_FILE} has no such {}",
                kind.noun()
            );
            let help = format!(
                "if it has a new name, run `wold rename WORLD \"{name}\" NEW`; \
                 if it is gone for good, run `wold unpaint WORLD \"{name}\"`"
            );
            Error::new(self.folder().join(file.shelf.path(file.sector)), cause, help)
        };
        orphans.into_iter().map(error).collect()
    }

    /// Whether `world.toml` has this material or vegetation layer.
    fn has_owner(&self, Owner { kind, name }: Owner) -> bool {
        match kind {
            TableKind::Material => self.materials().iter().any(|material| material.name == name),
            _ => self.vegetation().iter().any(|layer| layer.name == name),
        }
    }

    /// Whether a material or a vegetation layer has `name`.
    pub(crate) fn has_paint_owner_named(&self, name: &str) -> bool {
        [TableKind::Material, TableKind::Vegetation]
            .into_iter()
            .any(|kind| self.has_owner(Owner { kind, name }))
    }

    /// How many sectors have paint or an imported map of a material or vegetation layer.
    pub(crate) fn sectors_painted_with(&self, kind: TableKind, name: &str) -> Result<usize> {
        let files = self.paint_files()?;
        let painted =
            files.iter().filter(|file| file.owners().any(|owner| owner == Owner { kind, name }));
        Ok(painted.map(|file| file.sector).collect::<BTreeSet<_>>().len())
    }

    /// Lists every file of paint and of imported maps.
    ///
    /// Of a file that has been seen before, only the header is read.
    pub(crate) fn paint_files(&self) -> Result<Vec<PaintFile>> {
        let known: BTreeMap<ContentId, Vec<String>> =
            read_cache(self.folder(), CACHE).unwrap_or_default();
        let mut seen = BTreeMap::new();
        let mut files = Vec::new();
        for shelf in [&PAINT, &MAPS] {
            for sector in self.sectors_in(shelf)? {
                let path = shelf.path(sector);
                let Some((id, _)) = self.files.header_id_and_length(&path, &shelf.format)? else {
                    continue;
                };
                let channels = match known.get(&id) {
                    Some(channels) => channels.clone(),
                    None => {
                        let bytes = self.files.read(&path)?.unwrap_or_default();
                        Paint::channel_names(&bytes, &self.folder().join(&path))?
                    }
                };
                seen.insert(id, channels.clone());
                files.push(PaintFile { shelf, sector, channels });
            }
        }
        if seen != known {
            write_cache(self.folder(), CACHE, &seen);
        }
        Ok(files)
    }
}
