//! Rules, mappings and cues as assets. With Bevy's `file_watcher` feature, saving one shows at once.

use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use wold_face::{Mapping, Rules, Speech, TextFile};

/// A rules file, laid over the built-in moods and reactions.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct FaceRules(pub Arc<Rules>);

/// A file that says what a model's morph targets mean.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct FaceMapping(pub Mapping);

/// The mouth shapes of a line: Rhubarb's TSV or JSON, or timed visemes.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct Cues(pub Arc<Speech>);

/// Files with other endings load too, by the type of their handle.
#[derive(TypePath)]
struct Loader<A: Asset> {
    parse: fn(&TextFile) -> wold_face::Result<A>,
    extensions: &'static [&'static str],
}

impl<A: Asset> AssetLoader for Loader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<A> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok((self.parse)(&TextFile::decode(context.path().path(), &bytes)?)?)
    }

    fn extensions(&self) -> &[&str] {
        self.extensions
    }
}

pub(crate) fn plugin(app: &mut App) {
    fn add<A: Asset>(
        app: &mut App,
        extensions: &'static [&'static str],
        parse: fn(&TextFile) -> wold_face::Result<A>,
    ) {
        app.init_asset::<A>().register_asset_loader(Loader { parse, extensions });
    }
    add(app, &["face.toml"], |text| Ok(FaceRules(Rules::parse(text)?.into())));
    add(app, &["mapping.toml"], |text| Mapping::parse(text).map(FaceMapping));
    add(app, &["cues.tsv", "cues.json"], |text| Ok(Cues(Speech::parse(text)?.into())));
}
