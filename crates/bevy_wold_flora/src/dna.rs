//! DNA as an asset.

use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, LoadState};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use wold_flora::{Dna, Grammar};

use crate::PlantStatus;

/// The genes of a species or of an individual, from a DNA file or made as the game runs.
///
/// With Bevy's `file_watcher` feature, saving the file or its grammar regrows its plants.
#[derive(Asset, TypePath, Clone, Debug, Default, Deref, DerefMut)]
pub struct PlantDna(pub Dna);

impl From<Dna> for PlantDna {
    fn from(dna: Dna) -> Self {
        Self(dna)
    }
}

/// Loads a DNA file, and the L-system grammar that it may name.
#[derive(TypePath)]
pub(crate) struct DnaLoader;

impl AssetLoader for DnaLoader {
    type Asset = PlantDna;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<PlantDna> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (mut dna, grammar_name) = Dna::parse(context.path().path(), bytes)?;
        if let Some(grammar_name) = grammar_name {
            let path = context.path().resolve_embed_str(&grammar_name)?;
            let grammar_bytes = context.read_asset_bytes(&path).await?;
            dna.grammar = Some(Arc::new(Grammar::parse(path.path(), grammar_bytes)?));
        }
        Ok(PlantDna(dna))
    }

    /// Other `.toml` files load too, by the type of their handle.
    fn extensions(&self) -> &[&str] {
        &["plant.toml"]
    }
}

/// A revision number for each DNA asset, which rises whenever the asset changes.
#[derive(Resource, Default)]
pub(crate) struct DnaRevisions {
    by_asset: HashMap<AssetId<PlantDna>, u64>,
    /// The highest number given so far. No two changes get the same one.
    latest: u64,
}

/// Gives a new revision number to each DNA asset that was added or modified.
pub(crate) fn count_revisions(
    mut events: MessageReader<AssetEvent<PlantDna>>,
    mut revisions: ResMut<DnaRevisions>,
) {
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                revisions.latest += 1;
                let revision = revisions.latest;
                revisions.by_asset.insert(id, revision);
            }
            AssetEvent::Removed { id } => {
                revisions.by_asset.remove(&id);
            }
            _ => {}
        }
    }
}

/// A DNA asset that has loaded.
#[derive(Clone, Copy)]
pub(crate) struct LoadedDna<'a> {
    pub(crate) dna: &'a Dna,
    /// Rises whenever the asset changes.
    pub(crate) revision: u64,
}

/// Reads DNA assets together with their revisions and load states.
#[derive(SystemParam)]
pub(crate) struct DnaAssets<'w> {
    assets: Res<'w, Assets<PlantDna>>,
    revisions: Res<'w, DnaRevisions>,
    server: Res<'w, AssetServer>,
}

impl DnaAssets<'_> {
    /// The DNA and its revision, or `None` until it has loaded.
    pub(crate) fn get(&self, id: AssetId<PlantDna>) -> Option<LoadedDna<'_>> {
        let asset = self.assets.get(id)?;
        let revision = *self.revisions.by_asset.get(&id)?;
        Some(LoadedDna { dna: &asset.0, revision })
    }

    /// The status of a plant whose DNA has not loaded: failed if the load has, and growing otherwise.
    pub(crate) fn status_while_missing(&self, id: AssetId<PlantDna>) -> PlantStatus {
        match self.server.load_state(id) {
            LoadState::Failed(error) => PlantStatus::Failed(error.to_string()),
            _ => PlantStatus::Growing,
        }
    }
}
