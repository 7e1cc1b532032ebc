//! File names that would not survive a copy to Windows or macOS.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use wold_core::Error;

/// Why Windows cannot have a file or folder of this name, if it cannot.
pub(crate) fn forbidden_on_windows(name: &str) -> Option<String> {
    if let Some(sign) = name.chars().find(|&sign| sign < ' ' || r#"<>:"\|?*"#.contains(sign)) {
        return Some(format!("Windows forbids {sign:?} in a name"));
    }
    if name.ends_with(['.', ' ']) {
        return Some("Windows forbids a name that ends in a dot or a space".into());
    }
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_uppercase();
    is_device(&stem).then(|| format!("Windows keeps the name `{stem}` for a device"))
}

/// Whether a name, in capitals and with no extension, is that of one of Windows's devices.
fn is_device(stem: &str) -> bool {
    match stem.strip_prefix("COM").or(stem.strip_prefix("LPT")) {
        Some(port) => port.chars().count() == 1 && "123456789¹²³".contains(port),
        None => ["CON", "PRN", "AUX", "NUL"].contains(&stem),
    }
}

/// An error for each name in a `world` that Windows or macOS could not have.
///
/// The world's bake and its hidden files are left out.
pub(crate) fn unportable_names(world: &Path) -> Vec<Error> {
    let is_source = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_bake = entry.depth() == 1 && entry.file_name() == "baked";
        !is_hidden && !is_bake
    };
    let entries = WalkDir::new(world).min_depth(1).sort_by_file_name().into_iter();

    let mut errors = Vec::new();
    // The latest name that each folder has for each name in lower case.
    let mut seen: BTreeMap<PathBuf, String> = BTreeMap::new();
    for entry in entries.filter_entry(is_source).flatten() {
        let name = entry.file_name().to_string_lossy();
        let twin = seen.insert(entry.path().with_file_name(name.to_lowercase()), name.to_string());
        let cause = if let Some(cause) = forbidden_on_windows(&name) {
            cause
        } else if let Some(twin) = twin {
            format!(
                "this name differs only by case from `{twin}`, and Windows and macOS take the two for one"
            )
        } else if entry.file_name().to_str().is_none() {
            "this name is not Unicode".into()
        } else {
            continue;
        };
        errors.push(Error::new(entry.path(), cause, "rename it, and whatever names it"));
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::forbidden_on_windows;

    #[test]
    fn devices_signs_and_endings_are_forbidden_and_their_lookalikes_are_not() {
        for name in [
            "con",
            "Aux.glb",
            "NUL.tar.gz",
            "com1.toml",
            "LPT9",
            "a:b",
            "what?",
            "end.",
            "end ",
            "a\\b",
            "tab\t",
        ] {
            assert!(forbidden_on_windows(name).is_some(), "{name}");
        }
        for name in ["console.glb", "com10", "com", "aux_1.png", "a b.glb", "tür.glb", "my.con"] {
            assert_eq!(forbidden_on_windows(name), None);
        }
    }
}
