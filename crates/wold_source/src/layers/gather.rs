//! Brings a model or another asset, and the files that it needs, into a world.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{Error, IoContext, Result};
use wold_mesh::tools::GltfFile;

use crate::assets;

/// The path within the world of a file, and the files that must be written there.
pub(crate) type Gathered = (String, Vec<(String, Vec<u8>)>);

/// Finds a place in `assets/` for a file, and for all that it needs if it `is_model`.
pub(crate) fn gather(world: &Path, model: &Path, is_model: bool) -> Result<Gathered> {
    let (real, root) =
        (model.canonicalize().in_file(model)?, world.join(".").canonicalize().in_file(world)?);
    if let Ok(within) = real.strip_prefix(&root) {
        if is_model {
            GltfFile::open(&world.join(within), world)?.read()?;
        }
        return Ok((assets::tidy(&within.to_string_lossy()), Vec::new()));
    }
    let (folder, name) =
        (model.with_file_name(""), PathBuf::from(model.file_name().unwrap_or_default()));
    let gltf = is_model.then(|| GltfFile::open(model, &folder)).transpose()?;
    let named = gltf
        .map(|gltf| gltf.read().and_then(|_| gltf.dependencies()))
        .transpose()?
        .or_else(|| material_files(model));
    // What reading did not miss is unused, and need not be there. Links that lead away are left too.
    let inside = folder.join(".").canonicalize().in_file(&folder)?;
    let needed = named.into_iter().flatten().filter(|path| {
        folder.join(path).canonicalize().is_ok_and(|real| real.starts_with(&inside))
    });
    let files = needed
        .chain([name.clone()])
        .map(|path| Ok((fs::read(folder.join(&path)).in_file(folder.join(&path))?, path)));
    let files: Vec<(Vec<u8>, PathBuf)> = files.collect::<Result<_>>()?;

    // Models lie side by side, so that they share files. One whose names are taken gets a folder.
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let own_folders =
        (1..1000).map(|number| Path::new(assets::FOLDER).join(format!("{stem}_{number}")));
    let fits = |target: &PathBuf| {
        let is_free =
            |file: &Path| !file.exists() && file.ancestors().all(|folder| !folder.is_file());
        files.iter().all(|(bytes, path)| {
            let file = world.join(target).join(path);
            is_free(&file) || fs::read(&file).is_ok_and(|old| old == *bytes)
        })
    };
    let target = [PathBuf::from(assets::FOLDER)].into_iter().chain(own_folders).find(fits);
    let target = target.ok_or_else(|| {
        Error::new(
            world.join(assets::FOLDER),
            "the file cannot be copied here",
            "make this a folder",
        )
    })?;
    let within = |path: PathBuf| assets::tidy(&target.join(path).to_string_lossy());
    Ok((within(name), files.into_iter().map(|(bytes, path)| (within(path), bytes)).collect()))
}

/// What a file names beside itself, if it is a material.
fn material_files(file: &Path) -> Option<Vec<PathBuf>> {
    let text = wold_core::TextFile::read(
        file.extension().filter(|ending| ending.eq_ignore_ascii_case("toml")).and(Some(file))?,
    )
    .ok()?;
    Some(wold_material::Definition::parse(&text).ok()?.1.into_values().map(PathBuf::from).collect())
}
