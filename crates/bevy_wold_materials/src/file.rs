//! A material file as an asset, whether baked or as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use wold_core::{Error, TextFile, WorldPath};
use wold_material::{BakedMaterial, FILM_EXTENSION, FileUsage, MaterialDefinition, Texture};

use crate::texture_to_image;

/// A material file, which [`SlotMaterials`](crate::SlotMaterials) puts on a model.
///
/// With Bevy's `file_watcher` feature, saving it or one of its textures shows at once.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct MaterialFile {
    /// The material's kind and settings.
    pub definition: MaterialDefinition,
    /// The assets that the file names: a `Film` for [`FileUsage::Film`], and an `Image` for any other usage.
    pub files: BTreeMap<FileUsage, UntypedHandle>,
}

impl MaterialFile {
    /// The asset that the file names for `usage`, if there is one and it is an `A`.
    pub(crate) fn handle<A: Asset>(&self, usage: FileUsage) -> Option<Handle<A>> {
        self.files.get(&usage)?.clone().try_typed().ok()
    }
}

/// Loads a [`MaterialFile`], with the textures and the film that it names.
#[derive(TypePath)]
// The `.meta` files of packs name it.
#[type_path = "bevy_wold"]
pub(crate) struct MaterialLoader {
    /// Whether the app has the video plugin.
    pub(crate) can_play_films: bool,
}

impl MaterialLoader {
    pub(crate) const EXTENSIONS: &[&str] = &[BakedMaterial::EXTENSION, "material.toml"];

    /// Starts to load the film at `path`. It fails, with advice, if the game could not play it.
    fn load_film(
        &self,
        context: &mut LoadContext,
        path: AssetPath<'static>,
    ) -> Result<UntypedHandle> {
        if path.path().extension().is_none_or(|extension| extension != FILM_EXTENSION) {
            let help = "bake it with a world, or run `wold material film`";
            return Err(Error::new(path.path(), "a game plays only converted films", help).into());
        }
        if self.can_play_films {
            #[cfg(feature = "video")]
            return Ok(context.load::<bevy_wold_video::Film>(path).untyped());
        }
        let help = "turn on bevy_wold's `video` feature, and add `VideoPlugin`";
        Err(Error::new(context.path().path(), "this game plays no films", help).into())
    }
}

impl AssetLoader for MaterialLoader {
    type Asset = MaterialFile;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<MaterialFile> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let material_path = context.path().clone();
        let file = material_path.path();

        let is_baked =
            file.extension().is_some_and(|extension| extension == BakedMaterial::EXTENSION);
        let (definition, written_paths) = if is_baked {
            let baked: BakedMaterial = BakedMaterial::FORMAT.decode(&bytes, file)?;
            (baked.definition, baked.files)
        } else {
            MaterialDefinition::parse(&TextFile::decode(file, &bytes)?)?
        };

        let mut files = BTreeMap::new();
        for (usage, written) in written_paths {
            let path = resolve(&material_path, &written);
            let handle = if usage == FileUsage::Film {
                self.load_film(context, path)?
            } else if is_baked {
                context.load::<Image>(path).untyped()
            } else {
                load_source_image(context, usage, &path).await?.untyped()
            };
            files.insert(usage, handle);
        }
        Ok(MaterialFile { definition, files })
    }

    /// Other `.toml` files load too, by the type of their handle.
    fn extensions(&self) -> &[&str] {
        Self::EXTENSIONS
    }
}

/// The asset that the path `written` names in the material file at `material`.
///
/// It counts from the material's folder, or from the root of the game's assets if it starts with `assets/`.
fn resolve(material: &AssetPath, written: &str) -> AssetPath<'static> {
    let file = match written.strip_prefix("assets/") {
        Some(in_assets) => {
            PathBuf::from(WorldPath::new(in_assets.trim_start_matches('/')).as_str())
        }
        None => wold_material::resolve(material.path(), written),
    };
    AssetPath::from(file).with_source(material.source().clone_owned())
}

/// Reads an image that has not been baked, checks that it suits `usage`, and makes its mipmaps.
async fn load_source_image(
    context: &mut LoadContext<'_>,
    usage: FileUsage,
    path: &AssetPath<'static>,
) -> Result<Handle<Image>> {
    let bytes = context.read_asset_bytes(path).await?;
    let pixels = wold_material::decode(usage, &bytes, path.path())?;
    let image = texture_to_image(Texture::new(usage, &pixels));
    Ok(context.add_labeled_asset(usage.key().to_owned(), image))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_count_from_the_material_or_from_the_assets_however_they_are_spelled() {
        let material = AssetPath::from("mods://looks/gold.toml");
        for written in ["../maps/a.png", "assets/maps/a.png", "assets//maps/./a.png"] {
            assert_eq!(resolve(&material, written), AssetPath::from("mods://maps/a.png"));
        }
    }
}
