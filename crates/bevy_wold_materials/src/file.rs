//! A material file as an asset, baked or as it is written.

use std::collections::BTreeMap;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use wold_core::{Error, TextFile};
use wold_material::{BakedMaterial, FileUsage, MaterialDefinition, Texture};

/// A material file, for [`SlotMaterials`](super::SlotMaterials).
///
/// With Bevy's `file_watcher` feature, saving it or one of its textures shows at once.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct MaterialFile {
    #[doc(hidden)]
    pub definition: MaterialDefinition,
    /// Its images, and its film.
    #[doc(hidden)]
    pub files: BTreeMap<FileUsage, UntypedHandle>,
}

impl MaterialFile {
    pub(crate) fn file<A: Asset>(&self, usage: FileUsage) -> Option<Handle<A>> {
        self.files.get(&usage)?.clone().try_typed().ok()
    }
}

#[derive(TypePath)]
pub(crate) struct MaterialLoader {
    pub(crate) plays_films: bool,
}

impl MaterialLoader {
    pub(crate) const EXTENSIONS: &[&str] = &[BakedMaterial::EXTENSION, "material.toml"];

    fn load_film(
        &self,
        context: &mut LoadContext,
        path: AssetPath<'static>,
    ) -> Result<UntypedHandle> {
        if path.path().extension().is_none_or(|ending| ending != wold_material::FILM_EXTENSION) {
            let help = "bake it with a world, or run `wold material film`";
            return Err(Error::new(path.path(), "a game plays only converted films", help).into());
        }
        if self.plays_films {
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
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<MaterialFile> {
        let (mut bytes, own, mut files) = (Vec::new(), context.path().clone(), BTreeMap::new());
        reader.read_to_end(&mut bytes).await?;
        let is_baked =
            own.path().extension().is_some_and(|ending| ending == BakedMaterial::EXTENSION);
        let (definition, named) = match is_baked {
            true => BakedMaterial::FORMAT
                .decode(&bytes, own.path())
                .map(|baked: BakedMaterial| (baked.definition, baked.files))?,
            false => MaterialDefinition::parse(&TextFile::decode(own.path(), &bytes)?)?,
        };
        for (usage, written) in named {
            // A game's paths count from within its assets.
            let file = written
                .strip_prefix("assets/")
                .map_or_else(|| wold_material::resolve(own.path(), &written), Into::into);
            let path = AssetPath::from(file).with_source(own.source().clone_owned());
            let handle = match usage {
                FileUsage::Film => self.load_film(context, path)?,
                _ if is_baked => context.load::<Image>(path).untyped(),
                _ => {
                    let image = wold_material::decode(
                        usage,
                        &context.read_asset_bytes(&path).await?,
                        path.path(),
                    )?;
                    context
                        .add_labeled_asset(
                            usage.key().to_owned(),
                            super::image(Texture::new(usage, &image)),
                        )
                        .untyped()
                }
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
