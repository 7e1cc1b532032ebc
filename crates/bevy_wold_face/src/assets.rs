//! Rules, mappings and cues as assets. With Bevy's `file_watcher` feature, saving one shows at once.

use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use wold_face::{Mapping, Rules, Speech, TextFile};

/// A rules file, which adds to the built-in moods and reactions or overrides them.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct FaceRules(pub Arc<Rules>);

/// A mapping file, which says what a model's morph targets mean when their names are not standard.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct FaceMapping(pub Mapping);

/// The mouth shapes of a spoken line: Rhubarb's TSV or JSON, or timed visemes.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct Cues(pub Arc<Speech>);

/// Registers the three assets and their loaders.
pub(crate) fn plugin(app: &mut App) {
    app.init_asset::<FaceRules>().register_asset_loader(TextLoader {
        extensions: &["face.toml"],
        parse: |text| Ok(FaceRules(Arc::new(Rules::parse(text)?))),
    });
    app.init_asset::<FaceMapping>().register_asset_loader(TextLoader {
        extensions: &["mapping.toml"],
        parse: |text| Ok(FaceMapping(Mapping::parse(text)?)),
    });
    app.init_asset::<Cues>().register_asset_loader(TextLoader {
        extensions: &["cues.tsv", "cues.json"],
        parse: |text| Ok(Cues(Arc::new(Speech::parse(text)?))),
    });
}

/// Loads an asset `A` by decoding a file as text and parsing it.
#[derive(TypePath)]
struct TextLoader<A: Asset> {
    /// Files with other extensions load too, by the type of their handle.
    extensions: &'static [&'static str],
    parse: fn(&TextFile) -> wold_face::Result<A>,
}

impl<A: Asset> AssetLoader for TextLoader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<A> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let text = TextFile::decode(context.path().path(), &bytes)?;
        Ok((self.parse)(&text)?)
    }

    fn extensions(&self) -> &[&str] {
        self.extensions
    }
}
