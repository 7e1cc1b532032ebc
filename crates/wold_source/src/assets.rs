//! The files that a world's text names.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use wold_core::{ContentId, IoContext, Result};

pub(crate) const FOLDER: &str = "assets";

/// Why a written path leads to no usable file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct AssetFault {
    /// What is wrong.
    pub cause: String,
    /// What to do.
    pub mend: &'static str,
}

/// One spelling for each path: forward slashes, and no `./`.
pub(crate) fn tidy(written: &str) -> String {
    let path = written.trim().replace('\\', "/").replace("/./", "/");
    path.trim_start_matches("./").to_owned()
}

pub(crate) fn find(world: &Path, written: &str) -> std::result::Result<PathBuf, AssetFault> {
    let fault = |cause: &str, mend: &'static str| {
        Err(AssetFault { cause: format!("`{written}` {cause}"), mend })
    };
    let within = PathBuf::from(tidy(written));
    let file = world.join(&within);
    let is_plain = within.components().all(|part| matches!(part, Component::Normal(_)));
    match (file.canonicalize(), world.join(".").canonicalize()) {
        (Ok(real), Ok(root)) if real.starts_with(&root) && within.is_relative() => {
            // Such a path works on Windows and macOS, and then fails on a colleague's Linux.
            let on_disk = tidy(&real.strip_prefix(&root).unwrap_or(&real).to_string_lossy());
            match on_disk != tidy(written) && on_disk.eq_ignore_ascii_case(&tidy(written)) {
                true => fault(&format!("is `{on_disk}` on disk"), "write it in the same case"),
                false => Ok(file),
            }
        }
        (Err(_), _) if is_plain => {
            fault("does not exist", "correct the path, which counts from the world's folder")
        }
        _ => {
            fault("is outside the world's folder", "copy the file into assets/, and name it there")
        }
    }
}

/// The files beneath one of a world's folders, by their paths within the world, in order.
///
/// Hidden files, such as editors' backups, are left out, and links to folders are not followed.
pub(crate) fn list(world: &Path, folder: &str) -> Result<Vec<String>> {
    let (mut files, mut unread) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = unread.pop().filter(|folder| world.join(folder).is_dir()) {
        let path = world.join(&folder);
        for entry in fs::read_dir(&path).in_file(&path)? {
            let entry = entry.in_file(&path)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') {
                let is_folder = entry.file_type().in_file(&path)?.is_dir();
                if is_folder { &mut unread } else { &mut files }.push(format!("{folder}/{name}"));
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Each set of files under a world's `assets/` that hold the same bytes.
pub fn duplicate_assets(world: &Path) -> Result<Vec<Vec<String>>> {
    let mut by_length: BTreeMap<u64, Vec<String>> = BTreeMap::new();
    for path in list(world, FOLDER)? {
        let length = fs::metadata(world.join(&path))
            .ok()
            .filter(fs::Metadata::is_file)
            .map_or(0, |file| file.len());
        by_length.entry(length).or_default().push(path);
    }
    let mut by_content: BTreeMap<ContentId, Vec<String>> = BTreeMap::new();
    for path in by_length
        .into_iter()
        .filter(|(length, paths)| *length > 0 && paths.len() > 1)
        .flat_map(|(_, paths)| paths)
    {
        let file = world.join(&path);
        by_content.entry(ContentId::of(&fs::read(&file).in_file(&file)?)).or_default().push(path);
    }
    let mut sets: Vec<Vec<String>> =
        by_content.into_values().filter(|paths| paths.len() > 1).collect();
    sets.sort();
    Ok(sets)
}
