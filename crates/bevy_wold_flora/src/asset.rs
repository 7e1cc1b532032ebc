//! DNA as an asset.

use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, LoadState};
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use wold_flora::{Dna, Grammar};

/// A species or an individual: a DNA file, or one made as the game runs.
///
/// With Bevy's `file_watcher` feature, saving the file or its grammar regrows its plants.
#[derive(Asset, TypePath, Clone, Debug, Default, Deref, DerefMut)]
pub struct PlantDna(pub Dna);

impl From<Dna> for PlantDna {
    fn from(dna: Dna) -> Self {
        Self(dna)
    }
}

#[derive(TypePath)]
pub(crate) struct DnaLoader;

impl AssetLoader for DnaLoader {
    type Asset = PlantDna;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<PlantDna> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (mut dna, grammar) = Dna::parse(context.path().path(), bytes)?;
        if let Some(name) = grammar {
            let path = context.path().resolve_embed_str(&name)?;
            let text = context.read_asset_bytes(&path).await?;
            dna.grammar = Some(Arc::new(Grammar::parse(path.path(), text)?));
        }
        Ok(PlantDna(dna))
    }

    /// Other `.toml` files load too, by the type of their handle.
    fn extensions(&self) -> &[&str] {
        &["plant.toml"]
    }
}

/// A number for each DNA that changes whenever it does.
#[derive(Resource, Default)]
pub(crate) struct Revisions {
    of: HashMap<AssetId<PlantDna>, u64>,
    latest: u64,
}

pub(crate) fn count_revisions(
    mut events: MessageReader<AssetEvent<PlantDna>>,
    mut revisions: ResMut<Revisions>,
) {
    for event in events.read() {
        match *event {
            AssetEvent::Added { id } | AssetEvent::Modified { id } => {
                let Revisions { of, latest } = &mut *revisions;
                *latest += 1;
                of.insert(id, *latest);
            }
            AssetEvent::Removed { id } => _ = revisions.of.remove(&id),
            _ => {}
        }
    }
}

#[derive(SystemParam)]
pub(crate) struct Genomes<'w> {
    assets: Res<'w, Assets<PlantDna>>,
    revisions: Res<'w, Revisions>,
    server: Res<'w, AssetServer>,
}

impl Genomes<'_> {
    /// A DNA and its revision, once it has loaded.
    pub(crate) fn get(&self, id: AssetId<PlantDna>) -> Option<(&Dna, u64)> {
        Some((&self.assets.get(id)?.0, *self.revisions.of.get(&id)?))
    }

    /// What a plant whose DNA has not loaded can say for itself.
    pub(crate) fn waiting(&self, id: AssetId<PlantDna>) -> super::PlantStatus {
        match self.server.load_state(id) {
            LoadState::Failed(error) => super::PlantStatus::Failed(error.to_string()),
            _ => super::PlantStatus::Growing,
        }
    }
}
