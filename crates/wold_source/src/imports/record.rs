//! `imports.toml`: the files and settings of each import, in their order.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use wold_core::{Error, IoContext, Result, TextFile, replace_file, retry_while_in_use};
use wold_elevation::ReadOptions;

use crate::SourceWorld;
use crate::editing::tables;
use crate::files::Files;
use crate::manifest::FORMAT;

/// The path of the record within a world.
pub const FILE: &str = "imports.toml";

/// One import of elevation files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HeightImport {
    /// One file, or the tiles of a mosaic.
    pub files: Vec<PathBuf>,
    /// How the files are read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: ReadOptions,
    /// For files with no scale of their own: what they covered, so that a finer export can cover the same.
    pub seen: Option<Seen>,
}

/// The ground that files with no scale of their own covered when they were imported.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Seen {
    /// Their width and height.
    pub samples: [usize; 2],
    /// Metres between their samples.
    pub spacing: f64,
}

/// Some images, and what their channels mean.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MapImport {
    /// Whole images, or their tiles.
    pub files: Vec<PathBuf>,
    /// One for each image, or else for each channel in turn.
    #[serde(rename = "as")]
    pub names: Vec<String>,
    /// Two opposite corners of what they cover, as x, z, x, z. `None` is by their georeference, or the whole world.
    pub region: Option<[f64; 4]>,
    /// Whether weights that add up to less than 1 leave the rest to the rules.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partial: bool,
    /// Only `flip`, `size`, `sample` and `big_endian` count.
    #[serde(default, skip_serializing_if = "is_default")]
    pub options: ReadOptions,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    format: i64,
    #[serde(default)]
    heights: Vec<HeightImport>,
    #[serde(default)]
    map: Vec<MapImport>,
}

/// The file's text, and its imports with paths that can be opened.
pub struct Record {
    folder: PathBuf,
    text: TextFile,
    /// The imports of elevation files, the earliest first.
    pub heights: Vec<HeightImport>,
    /// The imports of maps, the earliest first.
    pub maps: Vec<MapImport>,
}

/// A path with no links or dots in its folders, as far as those exist.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or(path.to_owned());
    path.parent().zip(path.file_name()).map_or_else(
        || path.canonicalize().unwrap_or(path.clone()),
        |(folder, name)| folder.canonicalize().unwrap_or_else(|_| real(folder)).join(name),
    )
}

/// From the world's folder, with forward slashes, so that it holds in a colleague's checkout. Another drive's stays whole.
fn relative(world: &Path, file: &Path) -> PathBuf {
    let (world, file) = (world.canonicalize().unwrap_or_else(|_| real(world)), real(file));
    let shared = world
        .components()
        .zip(file.components())
        .take_while(|(ours, theirs)| ours == theirs)
        .count();
    let parts = world
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared));
    if shared == 0 {
        file.clone()
    } else {
        parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/").into()
    }
}

impl SourceWorld {
    /// Reads the world's `imports.toml`, saved or not.
    pub fn imports(&self) -> Result<Record> {
        Record::read(&self.files)
    }
}

impl Record {
    /// Reads the `imports.toml` in `folder`, which need not hold a world yet.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::read(&Files::on_disk(folder))
    }

    /// The file's bytes with `new` as the latest map. It replaces one of the same names over the same place.
    pub fn with_map(&self, new: &MapImport) -> Result<Vec<u8>> {
        let files: Vec<PathBuf> = new.files.iter().map(|file| real(file)).collect();
        let is_replaced = |old: &MapImport| {
            // With no region, the place is the one that the files state.
            let is_same_place =
                old.region == new.region && (old.region.is_some() || old.files == files);
            old.names == new.names && is_same_place
        };
        let stale: Vec<usize> =
            (0..self.maps.len()).filter(|&index| is_replaced(&self.maps[index])).collect();
        self.edited("map", &stale, Some((new, &new.files)))
    }

    /// The file's bytes without the maps at these indices, which are in rising order.
    pub fn without_maps(&self, indices: &[usize]) -> Result<Vec<u8>> {
        self.edited("map", indices, None::<(&MapImport, _)>)
    }

    /// It is empty for a world that has no such file.
    pub(crate) fn read(files: &Files) -> Result<Self> {
        let text = match files.has(FILE) {
            true => files.text(FILE)?,
            false => TextFile {
                file: files.folder.join(FILE),
                text: format!(
                    "# What `wold reimport` reads again, in this order. Paths count from this folder.\nformat = {FORMAT}\n"
                ),
            },
        };
        let Written { mut heights, map: mut maps, .. } =
            text.parse(FORMAT, |written: &Written| written.format)?;
        for (index, import) in heights.iter().enumerate() {
            let ReadOptions { spacing, resample, range, origin, .. } = import.options;
            let is_sound = [spacing, resample, import.seen.map(|seen| seen.spacing)]
                .iter()
                .flatten()
                .all(|metres| (1e-6..1e9).contains(metres))
                && range.is_none_or(|[low, high]| low < high && high - low < 1e6)
                && origin.iter().flatten().all(|metres| metres.is_finite());
            if !is_sound {
                return Err(text.at_keys(
                    &format!("heights.{index}.options"),
                    Error::new(
                        &text.file,
                        "a spacing is not above 0, or a range does not rise",
                        "correct it",
                    ),
                ));
            }
        }
        for file in heights
            .iter_mut()
            .flat_map(|import| &mut import.files)
            .chain(maps.iter_mut().flat_map(|import| &mut import.files))
        {
            if file.is_relative() {
                *file = real(&files.folder.join(file.to_string_lossy().replace('\\', "/")));
            }
        }
        Ok(Self { folder: files.folder.clone(), text, heights, maps })
    }

    /// The text without the tables of a kind at the indices in `stale`, and with `new` as its last.
    fn edited(
        &self,
        kind: &str,
        stale: &[usize],
        new: Option<(&impl Serialize, &[PathBuf])>,
    ) -> Result<Vec<u8>> {
        let table = new
            .map(|(new, files)| {
                let mut table = toml::Table::try_from(new).map_err(|error| {
                    Error::new(&self.text.file, error, "give the files names in Unicode")
                })?;
                let files: Vec<String> = files
                    .iter()
                    .map(|file| relative(&self.folder, file).to_string_lossy().into())
                    .collect();
                table.insert("files".into(), files.into());
                Ok::<_, Error>(tables::written(&table))
            })
            .transpose()?;
        self.text
            .edited(|document| {
                stale.iter().rev().for_each(|&index| _ = tables::take_out(document, kind, index));
                table.into_iter().for_each(|table| tables::append(document, kind, table, true));
            })
            .map(String::into_bytes)
    }

    /// The text with an import of heights as the latest. It replaces one of the same files at the same place.
    pub fn with_heights(&self, new: &HeightImport) -> Result<Vec<u8>> {
        let files: Vec<PathBuf> = new.files.iter().map(|file| real(file)).collect();
        let stale: Vec<usize> = (0..self.heights.len())
            .filter(|&index| {
                self.heights[index].files == files
                    && self.heights[index].options.origin == new.options.origin
            })
            .collect();
        self.edited("heights", &stale, Some((new, &files)))
    }
}

/// Renames the folder of a world that has only just been imported, and keeps its imports' paths true.
pub fn move_world(from: &Path, to: &Path) -> Result<()> {
    let record = Record { folder: to.to_owned(), ..Record::read(&Files::on_disk(from))? };
    if let Some(import) = record.heights.last() {
        replace_file(&from.join(FILE), &record.with_heights(import)?)?;
    }
    retry_while_in_use(|| std::fs::rename(from, to)).in_file(to)
}
