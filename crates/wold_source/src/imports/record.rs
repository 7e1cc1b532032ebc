//! Reads and edits `imports.toml`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wold_core::{Error, IoContext, Result, TextFile, replace_file, retry_while_in_use};
use wold_elevation::ReadOptions;

use super::paths;
use crate::SourceWorld;
use crate::editing::tables;
use crate::files::Files;
use crate::manifest::FORMAT;

/// The path of the record within a world.
pub const FILE: &str = "imports.toml";

const HEADING: &str =
    "# What `wold reimport` reads again, in this order. Paths count from this folder.";
/// The key of the list of [`HeightImport`]s.
const HEIGHTS_KEY: &str = "heights";
/// The key of the list of [`MapImport`]s.
const MAP_KEY: &str = "map";
/// The key of the list of [`FeatureImport`]s.
const FEATURES_KEY: &str = "features";

/// One import of elevation files: a `[[heights]]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeightImport {
    /// One file, or the tiles of a mosaic.
    pub files: Vec<PathBuf>,
    /// How the files are read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: ReadOptions,
    /// What the files covered, if they have no scale of their own. A finer export covers the same.
    pub seen: Option<UnscaledExtent>,
}

impl HeightImport {
    /// Whether its spacings are above 0, its range rises, its unit is not 0, and its origin is finite.
    fn is_valid(&self) -> bool {
        let ReadOptions { spacing, resample, range, origin, height_unit, .. } = self.options;
        let spacings = [spacing, resample, self.seen.map(|seen| seen.spacing)];
        spacings.iter().flatten().all(|metres| (1e-6..1e9).contains(metres))
            && range.is_none_or(|[low, high]| low < high && high - low < 1e6)
            && height_unit.is_none_or(f64::is_normal)
            && origin.iter().flatten().all(|metres| metres.is_finite())
    }
}

/// The ground that files with no scale of their own covered when they were imported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnscaledExtent {
    /// The width and height of the files together, in samples.
    pub samples: [usize; 2],
    /// Metres between those samples.
    pub spacing: f64,
}

/// One import of images, and what their channels mean: a `[[map]]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapImport {
    /// Whole images, or their tiles.
    pub files: Vec<PathBuf>,
    /// A name for each image, or else for each channel in turn. See [`Channel`](super::Channel).
    #[serde(rename = "as")]
    pub names: Vec<String>,
    /// For an image of classes, such as a land-cover map, the classes that each name lies on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub classes: Vec<Vec<u32>>,
    /// Two opposite corners of what the images cover, as x, z, x, z.
    ///
    /// With `None` they are placed by their georeference, or else cover the whole world.
    pub region: Option<[f64; 4]>,
    /// Whether weights that add up to less than 1 leave the rest to the rules.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// How the files are read. What concerns heights does not count.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: ReadOptions,
}

/// One import of OpenStreetMap or GeoJSON files: a `[[features]]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FeatureImport {
    /// What the names of its layers start with. It replaces an earlier import of this name.
    pub name: String,
    /// The files, which are read as one map.
    pub files: Vec<PathBuf>,
    /// The file of rules, unless that is the world's own.
    pub rules: Option<PathBuf>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// `imports.toml` as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RecordFile {
    format: i64,
    #[serde(default)]
    heights: Vec<HeightImport>,
    #[serde(default)]
    map: Vec<MapImport>,
    #[serde(default)]
    features: Vec<FeatureImport>,
}

/// A world's `imports.toml`, with paths that can be opened. It is empty if there is no such file.
#[derive(Debug)]
pub struct ImportRecord {
    /// The world's folder, which written paths count from.
    folder: PathBuf,
    text: TextFile,
    /// The imports of elevation files, the earliest first.
    pub heights: Vec<HeightImport>,
    /// The imports of maps, the earliest first.
    pub maps: Vec<MapImport>,
    /// The imports of features, the earliest first.
    pub features: Vec<FeatureImport>,
}

impl SourceWorld {
    /// Reads the world's `imports.toml`, saved or not.
    pub fn imports(&self) -> Result<ImportRecord> {
        ImportRecord::read(&self.files)
    }
}

impl ImportRecord {
    /// Reads the `imports.toml` in `folder`, which need not hold a world yet.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::read(&Files::on_disk(folder))
    }

    /// Reads the `imports.toml` among a world's files.
    pub(crate) fn read(files: &Files) -> Result<Self> {
        let text = if files.has(FILE) {
            files.text(FILE)?
        } else {
            let text = format!("{HEADING}\nformat = {FORMAT}\n");
            TextFile { file: files.folder.join(FILE), text }
        };
        let RecordFile { heights, map, features, .. } =
            text.parse(FORMAT, |file: &RecordFile| file.format)?;
        if let Some(index) = heights.iter().position(|import| !import.is_valid()) {
            let cause = "a spacing is not above 0, a range does not rise, or a unit is 0";
            let error = Error::new(&text.file, cause, "correct it");
            return Err(text.at_keys(&format!("{HEIGHTS_KEY}.{index}.options"), error));
        }

        let mut record = Self { folder: files.folder.clone(), text, heights, maps: map, features };
        let height_files = record.heights.iter_mut().flat_map(|import| &mut import.files);
        let map_files = record.maps.iter_mut().flat_map(|import| &mut import.files);
        let feature_files = record
            .features
            .iter_mut()
            .flat_map(|import| import.files.iter_mut().chain(&mut import.rules));
        for file in height_files.chain(map_files).chain(feature_files) {
            *file = paths::from_written(&files.folder, file);
        }
        Ok(record)
    }

    /// Every file that the imports read.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let height_files = self.heights.iter().flat_map(|import| &import.files);
        let map_files = self.maps.iter().flat_map(|import| &import.files);
        let feature_files =
            self.features.iter().flat_map(|import| import.files.iter().chain(&import.rules));
        height_files.chain(map_files).chain(feature_files)
    }

    /// The file's bytes with `new` as the latest import of heights.
    ///
    /// It replaces an import of the same files at the same place.
    pub fn with_heights(&self, new: &HeightImport) -> Result<Vec<u8>> {
        let files: Vec<PathBuf> = new.files.iter().map(|file| paths::resolved(file)).collect();
        let replaced = indices_where(&self.heights, |old| {
            old.files == files
                && old.options.origin == new.options.origin
                && old.options.region == new.options.region
        });
        self.edited(HEIGHTS_KEY, &replaced, Some(self.to_table(new, &files)?))
    }

    /// The file's bytes with `new` as the latest map.
    ///
    /// It replaces a map of the same names over the same place.
    pub fn with_map(&self, new: &MapImport) -> Result<Vec<u8>> {
        let files: Vec<PathBuf> = new.files.iter().map(|file| paths::resolved(file)).collect();
        let replaced = indices_where(&self.maps, |old| {
            // With no region, the place is the one that the files state.
            let is_same_place =
                old.region == new.region && (old.region.is_some() || old.files == files);
            old.names == new.names && is_same_place
        });
        self.edited(MAP_KEY, &replaced, Some(self.to_table(new, &files)?))
    }

    /// The file's bytes with `new` as the latest import of features. It replaces one of the same name.
    pub fn with_features(&self, new: &FeatureImport) -> Result<Vec<u8>> {
        let files: Vec<PathBuf> = new.files.iter().map(|file| paths::resolved(file)).collect();
        let mut table = self.to_table(new, &files)?;
        if let Some(rules) = &new.rules {
            table.insert(
                "rules".into(),
                paths::to_written(&self.folder, &paths::resolved(rules)).into(),
            );
        }
        let replaced = indices_where(&self.features, |old| old.name == new.name);
        self.edited(FEATURES_KEY, &replaced, Some(table))
    }

    /// The file's bytes without the maps at these indices, which are in rising order.
    pub fn without_maps(&self, indices: &[usize]) -> Result<Vec<u8>> {
        self.edited(MAP_KEY, indices, None)
    }

    /// An import as it is written, with the paths of its `files` counted from the world.
    fn to_table(&self, import: &impl Serialize, files: &[PathBuf]) -> Result<toml::Table> {
        let mut table = toml::Table::try_from(import).map_err(|error| {
            Error::new(&self.text.file, error, "give the files names in Unicode")
        })?;
        let written = files.iter().map(|file| paths::to_written(&self.folder, file));
        table.insert("files".into(), Vec::from_iter(written).into());
        Ok(table)
    }

    /// The file's bytes without some tables of the list `key`, and with `new` at its end.
    fn edited(&self, key: &str, removed: &[usize], new: Option<toml::Table>) -> Result<Vec<u8>> {
        let text = self.text.edited(|document| {
            for &index in removed.iter().rev() {
                tables::take_out(document, key, index);
            }
            if let Some(new) = &new {
                tables::append(document, key, tables::written(new), true);
            }
        })?;
        Ok(text.into_bytes())
    }
}

fn indices_where<T>(items: &[T], matches: impl Fn(&T) -> bool) -> Vec<usize> {
    (0..items.len()).filter(|&index| matches(&items[index])).collect()
}

/// Renames the folder of a world that has only just been imported, and keeps its import's paths true.
pub fn move_world(from: &Path, to: &Path) -> Result<()> {
    let record = ImportRecord { folder: to.to_owned(), ..ImportRecord::open(from)? };
    if let Some(import) = record.heights.last() {
        replace_file(&from.join(FILE), &record.with_heights(import)?)?;
    }
    retry_while_in_use(|| std::fs::rename(from, to)).in_file(to)
}
