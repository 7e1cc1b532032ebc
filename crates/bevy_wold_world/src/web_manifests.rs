//! Fetches the manifests that Bevy has failed to load from a web server.
//!
//! Bevy first asks for `world.wold.meta`, and gives up if a server answers that with 403 or an index
//! page. It also waits for ever on a silent one. So Wold then asks for the manifest alone.

use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{IoTaskPool, Task};
use wold_core::Result;
use wold_format::Manifest;

use crate::read::{is_on_the_web, read_asset};
use crate::{BakedWorldAsset, OpenWorld, WebSettings, WoldWorld, WorldStatus};

/// The pause after a request for a manifest has failed.
const RETRY_PERIOD: Duration = Duration::from_secs(1);

/// The requests for one world's manifest.
pub(crate) struct Fetching {
    asset: AssetId<BakedWorldAsset>,
    /// When Bevy's own load counts as stuck.
    stuck_at: Duration,
    next_request_at: Duration,
    failures: u32,
    request: Option<Task<Result<Manifest>>>,
}

/// Asks for the manifest of each world on the web that has none, or that may have been baked anew.
pub(crate) fn fetch_manifests(
    mut worlds: Query<(Entity, &WoldWorld, Option<&OpenWorld>, &mut WorldStatus)>,
    mut assets: ResMut<Assets<BakedWorldAsset>>,
    server: Res<AssetServer>,
    settings: Res<WebSettings>,
    time: Res<Time<Real>>,
    mut fetches: Local<EntityHashMap<Fetching>>,
) {
    fetches.retain(|&entity, fetching| {
        worlds.get(entity).is_ok_and(|(_, world, ..)| world.0.id() == fetching.asset)
    });
    let now = time.elapsed();
    for (entity, WoldWorld(handle), open, mut status) in &mut worlds {
        let Some(path) = handle.path().filter(|path| is_on_the_web(path)) else { continue };
        let fetching = fetches.entry(entity).or_insert_with(|| Fetching {
            asset: handle.id(),
            stuck_at: now.saturating_add(settings.timeout),
            next_request_at: now,
            failures: 0,
            request: None,
        });

        if let Some(request) = &mut fetching.request {
            let Some(outcome) = check_ready(request) else { continue };
            fetching.request = None;
            match outcome {
                Ok(manifest) => {
                    fetching.failures = 0;
                    if assets.get(handle).is_none_or(|old| *old.manifest() != manifest) {
                        assets.insert(handle, BakedWorldAsset::new(manifest, path.clone())).ok();
                    }
                }
                Err(error) => {
                    fetching.failures += 1;
                    fetching.next_request_at = now + RETRY_PERIOD;
                    if !assets.contains(handle) && status.open_error() != Some(&error) {
                        error!("{error}");
                        status.set_open_error(Some(error));
                    }
                }
            }
        }
        if assets.contains(handle) && status.open_error().is_some() {
            status.set_open_error(None);
        }

        let is_wanted = now >= fetching.next_request_at
            && if assets.contains(handle) {
                open.is_some_and(|open| open.files().take_request_for_manifest())
            } else {
                server.load_state(handle).is_failed() || now >= fetching.stuck_at
            };
        if is_wanted {
            let server = server.clone();
            let path = path.clone();
            let timeout = settings.timeout_after(fetching.failures);
            fetching.request = Some(IoTaskPool::get().spawn(async move {
                Manifest::decode(&read_asset(&server, &path, timeout).await?, path.path())
            }));
        }
    }
}
