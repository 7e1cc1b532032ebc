//! Loads a world's manifest again: when a new bake has replaced it, or a web server failed to give it.

use std::time::Duration;

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{IoTaskPool, Task};
use wold_format::Manifest;

use crate::files::{is_on_the_web, read_asset};
use crate::{BakedWorldAsset, WoldWorld};

/// The pause between requests for a manifest that a web server has failed to give.
const WEB_RETRY_PERIOD: Duration = Duration::from_secs(1);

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
        // A manifest that cannot be read now is passed over, and the last good one stays.
        let read = async move {
            let bytes = read_asset(&server, &path).await.ok()?;
            Manifest::decode(&bytes, path.path()).ok()
        };
        polling.reads.push((handle.id(), IoTaskPool::get().spawn(read)));
    }
}

/// Asks web servers again for the manifests that they have failed to give.
pub(crate) fn retry_web_manifests(
    worlds: Query<&WoldWorld>,
    server: Res<AssetServer>,
    time: Res<Time<Real>>,
    mut next_retry: Local<Duration>,
) {
    if time.elapsed() < *next_retry {
        return;
    }
    for WoldWorld(handle) in &worlds {
        if let Some(path) = handle.path()
            && is_on_the_web(path)
            && server.load_state(handle).is_failed()
        {
            *next_retry = time.elapsed() + WEB_RETRY_PERIOD;
            // This loads into the handle that the world holds.
            drop(server.load::<BakedWorldAsset>(path));
        }
    }
}
