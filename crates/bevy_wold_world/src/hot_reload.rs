//! Loads a world's manifest again when a new bake has replaced it.

use std::time::Duration;

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{IoTaskPool, Task};
use wold_format::Manifest;

use crate::read::read_asset;
use crate::{BakedWorldAsset, WebSettings, WoldWorld};

/// While this resource is there, worlds follow new bakes, such as those of `wold bake --watch`.
///
/// Only the tiles, textures and zones that differ are loaded again. It needs no `file_watcher`.
#[derive(Resource, Clone, Copy, Debug)]
pub struct LiveReload {
    /// How often each manifest is read.
    pub period: Duration,
}

impl Default for LiveReload {
    fn default() -> Self {
        Self { period: Duration::from_millis(100) }
    }
}

/// The reads of manifests that are under way, and when to start the next ones.
#[derive(Default)]
pub(crate) struct Polling {
    next_poll: Duration,
    reads: Vec<(AssetId<BakedWorldAsset>, Task<Option<Manifest>>)>,
}

/// Reads each world's manifest now and then, and replaces its asset if the file has changed.
pub(crate) fn poll_manifests(
    worlds: Query<&WoldWorld>,
    mut assets: ResMut<Assets<BakedWorldAsset>>,
    server: Res<AssetServer>,
    settings: Res<LiveReload>,
    web: Res<WebSettings>,
    time: Res<Time<Real>>,
    mut polling: Local<Polling>,
) {
    polling.reads.retain_mut(|(id, read)| {
        let Some(manifest) = check_ready(read) else { return true };
        if let Some(manifest) = manifest
            && let Some(old) = assets.get(*id)
            && manifest != *old.manifest()
        {
            let asset = BakedWorldAsset::new(manifest, old.path().clone());
            assets.insert(*id, asset).ok();
        }
        false
    });
    if !polling.reads.is_empty() || time.elapsed() < polling.next_poll {
        return;
    }
    polling.next_poll = time.elapsed() + settings.period;
    for WoldWorld(handle) in &worlds {
        let Some(path) = handle.path().cloned() else { continue };
        let server = server.clone();
        let timeout = web.timeout;
        // A manifest that cannot be read now is passed over, and the last good one stays.
        let read = async move {
            let bytes = read_asset(&server, &path, timeout).await.ok()?;
            Manifest::decode(&bytes, path.path()).ok()
        };
        polling.reads.push((handle.id(), IoTaskPool::get().spawn(read)));
    }
}
