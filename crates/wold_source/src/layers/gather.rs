//! Brings a model, and the files that it needs, into a world.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{Error, IoContext, Result};
use wold_mesh::tools::GltfFile;

use crate::assets;
use crate::save::Save;

/// Stages whatever the world lacks, and returns the model's path within the world.
pub(super) fn gather(save: &Save, world: &Path, model: &Path) -> Result<String> {
    let (real, root) =
        (model.canonicalize().in_file(model)?, world.join(".").canonicalize().in_file(world)?);
    if let Ok(within) = real.strip_prefix(&root) {
        GltfFile::open(&world.join(within), world)?.read()?;
        return Ok(assets::tidy(&within.to_string_lossy()));
    }
    let (folder, name) =
        (model.with_file_name(""), PathBuf::from(model.file_name().unwrap_or_default()));
    let gltf = GltfFile::open(model, &folder)?;
    gltf.read()?;
    // What reading did not miss is unused, and need not be there. Links that lead away are left too.
    let inside = folder.join(".").canonicalize().in_file(&folder)?;
    let needed = gltf.dependencies()?.into_iter().filter(|path| {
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
            "the model cannot be copied here",
            "make this a folder",
        )
    })?;
    files.iter().try_for_each(|(bytes, path)| save.write(&target.join(path), bytes))?;
    Ok(assets::tidy(&target.join(name).to_string_lossy()))
}
