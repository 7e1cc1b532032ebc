//! Splits a layer's file before commands that add to it make it too large to edit or to read.

use wold_core::{Error, Result, TextFile};

use super::chunks::chunks;
use super::{FOLDER, condition_line, layer_of, paths};
use crate::editing::Draft;
use crate::manifest::FORMAT;

/// Editing a file takes about 55 times its size in memory, so one of this size is split first.
const SPLIT_BYTES: u64 = 8 << 20;

impl Draft {
    /// The files of a layer that adding to it will split, since they have grown too large.
    pub fn oversized_files(&self, layer: &str) -> Result<Vec<String>> {
        let files = &self.world().files;
        let layer = layer.to_lowercase();
        let mut oversized = Vec::new();
        for path in paths(files)? {
            if layer_of(&path).to_lowercase() != layer || !receives_new_tables(&path) {
                continue;
            }
            let bytes = match files.unsaved.get(&path) {
                Some(_) => files.text_bytes(&path)?.len() as u64,
                None => files.folder.join(&path).metadata().map_or(0, |file| file.len()),
            };
            if bytes >= SPLIT_BYTES {
                oversized.push(path);
            }
        }
        Ok(oversized)
    }

    /// Replaces each of a layer's [oversized files](Self::oversized_files) by numbered parts in the
    /// layer's folder. All of its text is kept, in order.
    pub(crate) fn split_oversized_files(&mut self, layer: &str) -> Result<()> {
        for path in self.oversized_files(layer)? {
            self.split_file(&path)?;
        }
        Ok(())
    }

    /// Replaces the layer file at `path` by one part for each of its chunks.
    fn split_file(&mut self, path: &str) -> Result<()> {
        let whole = self.world().files.text(path)?;
        let line_end = if whole.text.contains("\r\n") { "\r\n" } else { "\n" };
        let prefix = format!("{FOLDER}/{}/{}_part", layer_of(path), file_stem(path));
        let mut part_paths = (1_u64..).map(|number| format!("{prefix}_{number:03}.toml"));
        let condition = condition_line(&whole.text).replace('\n', line_end);
        for chunk in chunks(&whole.text) {
            let mut text = chunk.text;
            if condition_line(&text).is_empty() {
                text.insert_str(0, &condition);
            }
            if !chunk.has_format {
                text.insert_str(0, &format!("format = {FORMAT}{line_end}"));
            }
            if text.len() as u64 > TextFile::MAX_BYTES {
                return Err(Error::new(
                    &whole.file,
                    "this file is too near the limit of 64 MiB to add to, and cannot be split",
                    "shorten its longest table, or add to another layer",
                ));
            }
            let free_path = part_paths.find(|path| !self.world().files.has(path));
            self.write(&free_path.expect("numbers do not run out"), Some(text.into_bytes()));
        }
        self.write(path, None);
        Ok(())
    }
}

/// Whether commands add to this file: a layer's only one, or that of a square kilometre, `X_Z.toml`.
fn receives_new_tables(path: &str) -> bool {
    let is_whole_layer = path.matches('/').count() == 1;
    let is_square = file_stem(path)
        .split_once('_')
        .is_some_and(|(x, z)| x.parse::<i64>().is_ok() && z.parse::<i64>().is_ok());
    is_whole_layer || is_square
}

/// The name of the file at `path`, without its extension.
fn file_stem(path: &str) -> &str {
    let name = path.rsplit_once('/').map_or(path, |(_, name)| name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
