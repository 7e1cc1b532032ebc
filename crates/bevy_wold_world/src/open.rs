//! Opens a world when its manifest has loaded, and follows changes to that manifest.

use std::sync::Arc;

use bevy::prelude::*;
use wold_format::Manifest;

use crate::{BakedWorldAsset, WebSettings, WoldWorld, WorldFiles, WorldStatus};

/// A [`WoldWorld`] has this from when its manifest has loaded until it is replaced or removed.
#[derive(Component)]
pub struct OpenWorld {
    asset: AssetId<BakedWorldAsset>,
    manifest: Arc<Manifest>,
    files: WorldFiles,
    /// Changes whenever nothing that is loaded can be kept, so that every stream starts afresh.
    pub(crate) generation: u64,
    /// How many times the game has despawned root entities wholesale.
    pub(crate) sweeps: u32,
    /// Whether the world has a living sweep detector.
    pub(crate) has_sweep_detector: bool,
}

impl OpenWorld {
    /// The manifest of the latest bake.
    pub fn manifest(&self) -> &Arc<Manifest> {
        &self.manifest
    }

    /// The reader of the world's data files.
    pub fn files(&self) -> &WorldFiles {
        &self.files
    }

    /// How many times the game has despawned root entities wholesale, as it may to leave a level.
    ///
    /// Entities that vanish as this rises were cleared away, and not destroyed by a player.
    pub fn sweeps(&self) -> u32 {
        self.sweeps
    }

    /// Whether what is loaded can stay while `asset`, a later bake, takes over piece by piece.
    fn can_hot_reload(&self, asset: &BakedWorldAsset) -> bool {
        self.files.manifest_path() == asset.path()
            && self.manifest.grid == asset.manifest().grid
            && self.manifest.links == asset.manifest().links
    }
}

/// Closes each world whose [`WoldWorld`] has been removed or given another handle.
pub(crate) fn close_replaced_worlds(
    mut commands: Commands,
    worlds: Query<(Entity, &OpenWorld, Option<&WoldWorld>)>,
) {
    for (entity, open, world) in &worlds {
        if world.is_none_or(|world| world.0.id() != open.asset) {
            commands.entity(entity).try_remove::<OpenWorld>().try_insert(WorldStatus::default());
        }
    }
}

/// Opens each world whose manifest has loaded, and hands open ones their latest bake.
pub(crate) fn open_worlds(
    mut commands: Commands,
    mut worlds: Query<(Entity, &WoldWorld, Option<&mut OpenWorld>)>,
    assets: Res<Assets<BakedWorldAsset>>,
    server: Res<AssetServer>,
    web: Res<WebSettings>,
    mut latest_generation: Local<u64>,
) {
    for (entity, world, open) in &mut worlds {
        let Some(asset) = assets.get(&world.0) else { continue };
        match open {
            None => {
                *latest_generation += 1;
                commands.entity(entity).try_insert(OpenWorld {
                    asset: world.0.id(),
                    manifest: Arc::clone(&asset.manifest),
                    files: WorldFiles::new(&server, asset, *web),
                    generation: *latest_generation,
                    sweeps: 0,
                    has_sweep_detector: false,
                });
            }
            Some(open) if Arc::ptr_eq(&open.manifest, &asset.manifest) => {}
            Some(mut open) => {
                if !open.can_hot_reload(asset) {
                    *latest_generation += 1;
                    open.generation = *latest_generation;
                    open.files = WorldFiles::new(&server, asset, *web);
                }
                open.manifest = Arc::clone(&asset.manifest);
            }
        }
    }
}
