//! Finds the files that a material file names.

use std::path::{Path, PathBuf};

use wold_core::WorldPath;

/// The file that `written` names in the material at `material`, where both lie in a world.
///
/// `written` counts from the material's folder, unless it starts with `assets/`.
pub fn resolve_in_world(material: &WorldPath, written: &str) -> WorldPath {
    WorldPath::from_path(&resolve(Path::new(material.as_str()), written))
}

/// The file that `written` names in the material `file`, which need not lie in a world.
///
/// `written` counts from the material's folder. If it starts with `assets/`, as a world's paths do,
/// that stands for the nearest folder of that name above the material.
pub fn resolve(file: &Path, written: &str) -> PathBuf {
    let mut path = file.with_file_name("");
    let mut relative = written;
    if let Some(in_assets) = written.strip_prefix("assets/")
        && let Some(assets) = file.ancestors().skip(1).find(|folder| folder.ends_with("assets"))
    {
        path = assets.to_owned();
        relative = in_assets.trim_start_matches('/');
    }

    // Once normalised, a path has `..` only at its start.
    let relative = WorldPath::new(relative);
    for component in Path::new(relative.as_str()) {
        if component == ".." && path.file_name().is_some() {
            path.pop();
        } else {
            path.push(component);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_count_from_the_file_or_from_the_world() {
        for written in
            ["../films/a.mp4", "assets/films/a.mp4", "./../films/a.mp4", "assets//films/a.mp4"]
        {
            let on_disk = resolve("w/assets/looks/m.toml".as_ref(), written);
            assert_eq!(on_disk, Path::new("w/assets/films/a.mp4"));
            let in_world = resolve_in_world(&"assets/looks/m.toml".into(), written);
            assert_eq!(in_world.as_str(), "assets/films/a.mp4");
        }
    }

    #[test]
    fn a_path_that_leaves_the_world_stays_outside() {
        for written in ["../../a.png", "/assets/a.png", "assets/../../a.png"] {
            assert!(!resolve_in_world(&"assets/m.toml".into(), written).is_inside(), "{written}");
        }
    }
}
