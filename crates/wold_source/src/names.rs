//! File names that would not survive a copy to Windows or macOS.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use wold_core::Error;

/// Why Windows cannot have a file or folder of this name, if it cannot.
pub(crate) fn forbidden_on_windows(name: &str) -> Option<String> {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port =
        port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number));
    if let Some(sign) = name.chars().find(|&sign| sign < ' ' || r#"<>:"\|?*"#.contains(sign)) {
        Some(format!("Windows forbids {sign:?} in a name"))
    } else if name.ends_with(['.', ' ']) {
        Some("Windows forbids a name that ends in a dot or a space".into())
    } else {
        (is_port || ["CON", "PRN", "AUX", "NUL"].contains(&&*stem))
            .then(|| format!("Windows keeps the name `{stem}` for a device"))
    }
}

/// A fault for each such name in a world. Its bake and its hidden folders are left out.
pub(crate) fn faults(world: &Path) -> Vec<Error> {
    let (mut faults, mut unread) = (Vec::new(), vec![world.to_owned()]);
    while let Some(folder) = unread.pop() {
        let mut entries: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        let mut seen = BTreeMap::new();
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            if name.starts_with('.') || folder == world && name == "baked" {
                continue;
            }
            let twin = seen.insert(name.to_lowercase(), name.clone()).map(|twin| format!("this name differs only by case from `{twin}`, and Windows and macOS take the two for one"));
            let unreadable =
                entry.file_name().to_str().is_none().then(|| "this name is not Unicode".to_owned());
            faults.extend(
                forbidden_on_windows(&name)
                    .or(twin)
                    .or(unreadable)
                    .map(|cause| Error::new(&path, cause, "rename it, and whatever names it")),
            );
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                unread.push(path);
            }
        }
    }
    faults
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
