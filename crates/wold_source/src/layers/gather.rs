//! Brings a model or another asset, and the files that it needs, into a world.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{Error, IoContext, Result, TextFile, WorldPath};
use wold_mesh::tools::GltfFile;

use crate::assets;

/// The most folders like `assets/hut_1` that are tried for a file whose name is taken.
const MAX_OWN_FOLDERS: u32 = 999;

/// Where a file goes in a world, and what must be written for that.
pub(crate) struct Gathered {
    /// The file's path within the world.
    pub(crate) path: String,
    /// The path within the world and the bytes of each file to write. It is empty if the file is there.
    pub(crate) files: Vec<(String, Vec<u8>)>,
    /// What a model has that Wold does not show.
    pub(crate) warnings: Vec<Error>,
}

/// Finds a place in `assets/` for a `file`, and for all that it needs if it is a model or a material.
pub(crate) fn gather(world: &Path, file: &Path, is_model: bool) -> Result<Gathered> {
    let real_file = file.canonicalize().in_file(file)?;
    let real_world = world.join(".").canonicalize().in_file(world)?;
    if let Some(path) = WorldPath::within(&real_world, &real_file) {
        let mut warnings = Vec::new();
        if is_model {
            warnings = GltfFile::open(&path.to_path(world), world)?.read()?.warnings;
        }
        return Ok(Gathered { path: path.into(), files: Vec::new(), warnings });
    }

    let Bundle { folder, main_file: name, dependencies, warnings } =
        if is_model { Bundle::of_model(file)? } else { Bundle::of_other_file(file)? };
    let mut copies = Vec::new();
    for path in dependencies.into_iter().chain([name.clone()]) {
        let source = folder.join(&path);
        copies.push((path, fs::read(&source).in_file(&source)?));
    }

    let target = target_folder(world, &name, &copies)?;
    let within_world = |path: &Path| String::from(WorldPath::from_path(&target.join(path)));
    let files = copies.into_iter().map(|(path, bytes)| (within_world(&path), bytes)).collect();
    Ok(Gathered { path: within_world(&name), files, warnings })
}

/// A file, and the others that it names.
struct Bundle {
    /// The folder that holds them all. The other paths start from here.
    folder: PathBuf,
    main_file: PathBuf,
    dependencies: Vec<PathBuf>,
    warnings: Vec<Error>,
}

impl Bundle {
    /// A model with its buffers and images. It fails if the model cannot be read.
    fn of_model(file: &Path) -> Result<Self> {
        let gltf = GltfFile::open_standalone(file)?;
        Ok(Self {
            warnings: gltf.read()?.warnings,
            folder: gltf.root().to_owned(),
            main_file: gltf.path_from_root().to_owned(),
            // What reading did not miss is unused, and need not be there.
            dependencies: gltf.existing_dependencies()?,
        })
    }

    /// Any other file, with its textures if it is a material. Links that lead away are left behind.
    fn of_other_file(file: &Path) -> Result<Self> {
        let folder = file.with_file_name("");
        let real_folder = folder.join(".").canonicalize().in_file(&folder)?;
        let mut dependencies = material_textures(file).unwrap_or_default();
        dependencies.retain(|path| {
            folder.join(path).canonicalize().is_ok_and(|real| real.starts_with(&real_folder))
        });
        let main_file = file.file_name().unwrap_or_default().into();
        Ok(Self { folder, main_file, dependencies, warnings: Vec::new() })
    }
}

/// What a file names beside itself, if it is a material.
fn material_textures(file: &Path) -> Option<Vec<PathBuf>> {
    if !file.extension()?.eq_ignore_ascii_case("toml") {
        return None;
    }
    let text = TextFile::read(file).ok()?;
    let (_, paths) = wold_material::MaterialDefinition::parse(&text).ok()?;
    Some(paths.into_values().map(PathBuf::from).collect())
}

/// The folder of a world into which `copies` can go, of which the main file has this `name`.
///
/// Models lie side by side in `assets/`, so that they share files. One whose names are taken there
/// by other content gets a folder of its own.
fn target_folder(world: &Path, name: &Path, copies: &[(PathBuf, Vec<u8>)]) -> Result<PathBuf> {
    let assets = PathBuf::from(assets::FOLDER);
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    let own_folders = (1..=MAX_OWN_FOLDERS).map(|number| assets.join(format!("{stem}_{number}")));
    let has_room = |folder: &PathBuf| {
        copies.iter().all(|(path, bytes)| can_hold(&world.join(folder).join(path), bytes))
    };
    std::iter::once(assets.clone()).chain(own_folders).find(has_room).ok_or_else(|| {
        Error::new(world.join(&assets), "the file cannot be copied here", "make this a folder")
    })
}

/// Whether `file` can be made, or holds these `bytes` already.
fn can_hold(file: &Path, bytes: &[u8]) -> bool {
    let is_free = !file.exists() && file.ancestors().all(|folder| !folder.is_file());
    is_free || fs::read(file).is_ok_and(|old| old == bytes)
}
