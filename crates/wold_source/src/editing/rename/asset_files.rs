//! Moves a file or a folder of them, and follows it in each file that names it.

use std::borrow::Cow;
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use relative_path::RelativePath;
use serde::Deserialize;
use serde_json::value::RawValue;
use toml_edit::Item;
use wold_core::{Error, Result, TextFile, WorldPath};

use super::paint::{IMPORTS_FILE, for_each_import_list};
use super::references::{FileMove, Retarget};
use crate::assets::{self, is_model};
use crate::editing::Draft;
use crate::editing::tables::set_value;
use crate::names::forbidden_on_windows;

/// The folders whose files can be renamed, and in which files that name others are looked for.
const FOLDERS: [&str; 2] = [assets::FOLDER, "plants"];
/// The keys of material files and DNA that hold a path from the file's own folder.
const PATH_KEYS: [&str; 5] = ["albedo", "normal", "rtnl", "film", "grammar"];
/// What a path in a URI must escape.
const URI_ESCAPES: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-').remove(b'~');

impl Draft {
    /// The path of the asset or folder of assets that `name` means, with or without its `assets/`.
    pub fn asset_named(&self, name: &str) -> Result<Option<String>> {
        let name = String::from(WorldPath::new(name.trim().trim_start_matches(['/', '\\'])));
        let files = self.asset_files()?;
        let exists = |path: &String| {
            path.contains('/') && files.iter().any(|file| Path::new(file).starts_with(path))
        };
        let under_assets = format!("{}/{name}", assets::FOLDER);
        Ok([name, under_assets].into_iter().find(exists))
    }

    /// Renames or moves a file or folder under `assets/` or `plants/`, and returns its new path.
    ///
    /// Layers, `world.toml`, `imports.toml`, material files, DNA and glTF models follow it. A `new`
    /// name without a slash leaves it in its folder.
    pub fn rename_asset(&mut self, old: &str, new: &str) -> Result<String> {
        let file_move = FileMove { old: old.to_owned(), new: self.new_asset_path(old, new)? };
        let files = self.asset_files()?;
        let is_moved = |path: &&String| file_move.destination(path).is_some();
        // Only a model that moves, or one that may need a file that moves, has to be read.
        let moves_only_models = files.iter().filter(is_moved).all(is_model);
        for path in &files {
            let destination = file_move.destination(path);
            let links = Links { file_move: &file_move, file: path };
            if is_toml(path) {
                self.follow_in_toml(&links)?;
            } else if is_model(path) && (destination.is_some() || !moves_only_models) {
                self.follow_in_model(&links)?;
            }
            if let Some(destination) = destination {
                self.refuse_link(path)?;
                let bytes = self.world.files.read(path)?;
                self.write(path, None);
                self.write(&destination, bytes);
            }
        }
        self.follow_in_imports(&file_move)?;
        let changed = self.referrers(&Retarget::File(&file_move))?.changed;
        self.replace(&changed)?;
        Ok(file_move.new)
    }

    /// The path of each file under `assets/` and `plants/`.
    fn asset_files(&self) -> Result<Vec<String>> {
        let lists = FOLDERS.into_iter().map(|folder| self.files_in(folder));
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }

    /// The path within the world that `new` means, if the file or folder `old` can go there.
    fn new_asset_path(&self, old: &str, new: &str) -> Result<String> {
        let refuse =
            |cause: &str, help: &str| Error::new(self.world.folder().join(old), cause, help);
        let path = if assets::baked_name(new).contains('/') {
            WorldPath::new(new)
        } else {
            WorldPath::new(old).sibling(new)
        };
        let top_folder = old.split('/').next().unwrap_or_default();
        if !path.is_beneath(top_folder) {
            let help = format!("give a path that starts with {top_folder}/");
            return Err(refuse(&format!("it must stay under {top_folder}/"), &help));
        }
        if let Some(cause) = path.split('/').find_map(forbidden_on_windows) {
            return Err(refuse(&cause, "give another name"));
        }
        if path.split('/').any(|name| name.starts_with('.')) {
            return Err(refuse("a name that starts with a dot is hidden", "give another name"));
        }
        let files = self.asset_files()?;
        let extension = RelativePath::new(old).extension();
        let is_file = files.iter().any(|file| file == old);
        let new_extension = RelativePath::new(path.as_str()).extension();
        if is_file && new_extension.map(str::to_lowercase) != extension.map(str::to_lowercase) {
            let help = format!("end the new name in .{}", extension.unwrap_or_default());
            return Err(refuse("a new extension would not convert the file", &help));
        }
        // Some disks take names that differ only by case for one.
        let lower = path.as_str().to_lowercase();
        let is_taken = |file: &String| Path::new(&file.to_lowercase()).starts_with(&lower);
        if files.iter().any(is_taken) || self.world.files.has(path.as_str()) {
            return Err(refuse(&format!("there is a `{path}` already"), "give another name"));
        }
        Ok(path.into())
    }

    /// Rewrites the paths in a material file or a DNA file.
    fn follow_in_toml(&mut self, links: &Links) -> Result<()> {
        self.edit_text(links.file, |document| {
            for key in PATH_KEYS {
                let Some(value) = document.get_mut(key).and_then(Item::as_value_mut) else {
                    continue;
                };
                let written = assets::baked_name(value.as_str().unwrap_or_default());
                if written.is_empty() {
                    continue;
                }
                // A material file may count a path from the world's folder instead of its own.
                let new = if key != "grammar" && written.starts_with("assets/") {
                    links.file_move.destination(&written)
                } else {
                    links.relative_path(&written)
                };
                if let Some(new) = new {
                    set_value(value, new);
                }
            }
        })
    }

    /// Rewrites the URIs in a glTF model.
    fn follow_in_model(&mut self, links: &Links) -> Result<()> {
        let bytes = self.world.files.read(links.file)?.unwrap_or_default();
        let rewritten = links.rewrite_model(&bytes).map_err(|error| {
            let cause = format!("this model may name what is renamed, and cannot be read: {error}");
            Error::new(self.world.folder().join(links.file), cause, "repair it, or move it away")
        })?;
        if let Some(bytes) = rewritten {
            self.write(links.file, Some(bytes));
        }
        Ok(())
    }

    /// Rewrites the `files` and the `rules` of each import in `imports.toml`.
    fn follow_in_imports(&mut self, file_move: &FileMove) -> Result<()> {
        if !self.world.files.has(IMPORTS_FILE) {
            return Ok(());
        }
        self.edit_text(IMPORTS_FILE, |document| {
            for kind in ["heights", "map", "features"] {
                for_each_import_list(document, kind, "files", |files| {
                    for file in files.iter_mut() {
                        if let Some(new) = file.as_str().and_then(|old| file_move.destination(old))
                        {
                            set_value(file, new);
                        }
                    }
                });
            }
            let features =
                document.get_mut("features").and_then(toml_edit::Item::as_array_of_tables_mut);
            for import in features.into_iter().flat_map(|imports| imports.iter_mut()) {
                if let Some(rules) = import.get_mut("rules").and_then(toml_edit::Item::as_value_mut)
                    && let Some(new) = rules.as_str().and_then(|old| file_move.destination(old))
                {
                    set_value(rules, new);
                }
            }
        })
    }
}

fn is_toml(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The paths that one file writes from its own folder, while it or they move.
struct Links<'a> {
    file_move: &'a FileMove,
    /// The file's path within the world, before the move.
    file: &'a str,
}

/// The parts of a glTF document that name other files.
#[derive(Deserialize)]
struct GltfFiles<'a> {
    #[serde(default, borrow)]
    buffers: Vec<GltfFile<'a>>,
    #[serde(default, borrow)]
    images: Vec<GltfFile<'a>>,
}

/// A buffer or an image of a glTF document. Its URI is kept as raw text, which tells where that lies.
#[derive(Deserialize)]
struct GltfFile<'a> {
    #[serde(borrow)]
    uri: Option<&'a RawValue>,
}

type ModelResult<T> = std::result::Result<T, Box<dyn std::error::Error>>;

impl Links<'_> {
    /// What the file must write in place of `written`, if that would lead elsewhere after the move.
    fn relative_path(&self, written: &str) -> Option<String> {
        if written.starts_with('/') || written.contains(':') {
            return None;
        }
        let moved = |path: &str| self.file_move.destination(path).unwrap_or(path.to_owned());
        let target = moved(&WorldPath::new(self.file).sibling(written));
        let folder = WorldPath::new(&moved(self.file)).parent();
        if folder.join(written).as_str() == target {
            return None;
        }
        Some(RelativePath::new(folder.as_str()).relative(&target).into_string())
    }

    /// The bytes of a `.gltf` or `.glb` with its URIs changed, if any must change.
    fn rewrite_model(&self, bytes: &[u8]) -> ModelResult<Option<Vec<u8>>> {
        if !bytes.starts_with(b"glTF") {
            let text = TextFile::decode(self.file.as_ref(), bytes)?.text;
            return Ok(self.rewrite_uris(&text)?.map(String::into_bytes));
        }
        let mut glb = gltf::Glb::from_slice(bytes)?;
        let Some(json) = self.rewrite_uris(str::from_utf8(&glb.json)?)? else { return Ok(None) };
        glb.json = Cow::Owned(json.into_bytes());
        Ok(Some(glb.to_vec()?))
    }

    /// A glTF document's JSON with its URIs changed and all other text as it was, if any must change.
    fn rewrite_uris(&self, json: &str) -> ModelResult<Option<String>> {
        let GltfFiles { buffers, images } = serde_json::from_str(json.trim_end_matches('\0'))?;
        let mut replacements = Vec::new();
        for literal in buffers.iter().chain(&images).filter_map(|file| file.uri) {
            let uri: String = serde_json::from_str(literal.get())?;
            let written = percent_decode_str(&uri).decode_utf8_lossy().replace('\\', "/");
            if let Some(path) = self.relative_path(&written) {
                let start = literal.get().as_ptr().addr() - json.as_ptr().addr();
                let new_literal = format!("\"{}\"", utf8_percent_encode(&path, URI_ESCAPES));
                replacements.push((start..start + literal.get().len(), new_literal));
            }
        }
        if replacements.is_empty() {
            return Ok(None);
        }
        // Going from the end keeps the earlier ranges true.
        replacements.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut json = json.to_owned();
        for (range, new_literal) in replacements {
            json.replace_range(range, &new_literal);
        }
        Ok(Some(json))
    }
}
