//! Loads a world's manifest again: when a new bake has replaced it, or a web server failed to give it.

use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::asset::io::AssetReaderError;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{IoTaskPool, Task};
use wold_format::Manifest;

use crate::{WoldWorld, WorldAsset};

const WEB_PAUSE: Duration = Duration::from_secs(1);

/// While this resource is there, worlds follow new bakes, such as those of `wold bake --watch`.
///
/// Only the tiles, textures and zones that differ are loaded again. It needs no `file_watcher`.
#[derive(Resource, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LiveReload {
    /// How often each manifest is read.
    pub period: Duration,
}

impl Default for LiveReload {
    fn default() -> Self {
        Self { period: Duration::from_millis(100) }
    }
}

pub(crate) fn is_on_the_web(path: &AssetPath) -> bool {
    matches!(path.source().as_str(), Some("http" | "https"))
}

/// A failure gives its cause.
pub(crate) async fn read_whole(
    assets: &AssetServer,
    path: &AssetPath<'_>,
) -> Result<Vec<u8>, String> {
    let source = assets.get_source(path.source()).map_err(|error| error.to_string())?;
    let mut reader = source.reader().read(path.path()).await.map_err(|error| match error {
        AssetReaderError::NotFound(_) => "this baked file is missing".into(),
        _ => error.to_string(),
    })?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await.map_err(|error| error.to_string())?;
    Ok(bytes)
}

#[derive(Default)]
pub(crate) struct Polling {
    next: Duration,
    reads: Vec<(AssetId<WorldAsset>, Task<Option<Manifest>>)>,
}

pub(crate) fn follow_bakes(
    worlds: Query<&WoldWorld>,
    (mut assets, server): (ResMut<Assets<WorldAsset>>, Res<AssetServer>),
    (live, time): (Res<LiveReload>, Res<Time<Real>>),
    mut polling: Local<Polling>,
) {
    polling.reads.retain_mut(|(id, read)| {
        let Some(outcome) = check_ready(read) else { return true };
        if let Some((new, old)) =
            outcome.zip(assets.get(*id)).filter(|(new, old)| new != old.manifest())
        {
            let asset = WorldAsset::new(new, old.path().clone());
            assets.insert(*id, asset).ok();
        }
        false
    });
    if polling.reads.is_empty() && time.elapsed() >= polling.next {
        polling.next = time.elapsed() + live.period;
        for (id, path) in
            worlds.iter().filter_map(|world| Some((world.0.id(), world.0.path()?.clone())))
        {
            let server = server.clone();
            let read = async move {
                Manifest::decode(&read_whole(&server, &path).await.ok()?, path.path()).ok()
            };
            polling.reads.push((id, IoTaskPool::get().spawn(read)));
        }
    }
}

pub(crate) fn ask_servers_again(
    worlds: Query<&WoldWorld>,
    server: Res<AssetServer>,
    time: Res<Time<Real>>,
    mut next: Local<Duration>,
) {
    if time.elapsed() < *next {
        return;
    }
    for path in worlds.iter().filter_map(|world| {
        world.0.path().filter(|path| is_on_the_web(path) && server.load_state(&world.0).is_failed())
    }) {
        *next = time.elapsed() + WEB_PAUSE;
        // This loads into the handle that the world holds.
        drop(server.load::<WorldAsset>(path));
    }
}
