//! Bakes the rest of a large world around the viewer's camera, while the viewer shows what there is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::BakedWorldAsset;
use bevy_wold::prelude::*;
use parking_lot::Mutex;
use wold_core::SECTOR_CELLS;
use wold_format::{MANIFEST_FILE, Manifest};

use crate::on_demand::LargeWorld;

/// How long the renderer may still ask for a file that the manifest has stopped naming.
const GRACE: Duration = Duration::from_secs(30);
/// With nothing left to bake, the thread looks this often whether the camera has moved.
const IDLE_PERIOD: Duration = Duration::from_millis(100);

/// What the thread and the app pass to each other.
#[derive(Default)]
struct Exchange {
    /// The x and z of the camera.
    camera: DVec2,
    /// The latest manifest, until the app takes it.
    manifest: Option<Manifest>,
}

/// A thread that bakes until the world is whole, or until this is dropped.
pub(super) struct BackgroundBake {
    exchange: Arc<Mutex<Exchange>>,
    is_cancelled: Arc<AtomicBool>,
    thread: Option<JoinHandle<LargeWorld>>,
}

impl BackgroundBake {
    /// Starts around the x and z of a `camera`.
    pub(super) fn start(mut world: LargeWorld, camera: DVec2) -> Self {
        world.preview.grace = GRACE;
        let is_cancelled = Arc::clone(&world.preview.is_cancelled);
        let exchange = Arc::new(Mutex::new(Exchange { camera, manifest: None }));
        let threads_exchange = Arc::clone(&exchange);
        let thread = thread::spawn(move || {
            if let Err(error) = fill_in(&mut world, &threads_exchange)
                && !world.preview.is_cancelled.load(Relaxed)
            {
                eprintln!("warning: baking has stopped: {error}");
            }
            // The viewer reads the preview's files for as long as it runs.
            world
        });
        Self { exchange, is_cancelled, thread: Some(thread) }
    }

    /// Has an app tell the thread where its viewer is, and show each new manifest.
    pub(super) fn follow_in(&self, app: &mut App) {
        let exchange = Arc::clone(&self.exchange);
        let follow = move |viewer: Single<&GlobalTransform, (With<Viewer>, With<Camera>)>,
                           world: Single<&WoldWorld>,
                           origin: Res<WorldOrigin>,
                           mut assets: ResMut<Assets<BakedWorldAsset>>| {
            let mut exchange = exchange.lock();
            exchange.camera = origin.to_world(viewer.translation()).xz();
            if let Some(manifest) = exchange.manifest.take() {
                assets.insert(&world.0, BakedWorldAsset::new(manifest, MANIFEST_FILE.into())).ok();
            }
        };
        app.add_systems(Last, follow);
    }
}

impl Drop for BackgroundBake {
    /// Waits for the thread, so that what it has baked is kept for next time.
    fn drop(&mut self) {
        self.is_cancelled.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}

/// Bakes around the camera until the world is whole or the bake is cancelled.
fn fill_in(world: &mut LargeWorld, exchange: &Mutex<Exchange>) -> wold_core::Result<()> {
    let LargeWorld { source, preview, .. } = world;
    let sector_metres = source.grid().spacing * f64::from(SECTOR_CELLS);
    let mut finished_at: Option<DVec2> = None;
    while preview.is_partial() && !preview.is_cancelled.load(Relaxed) {
        let camera = exchange.lock().camera;
        if finished_at.is_some_and(|place| place.distance(camera) < sector_metres) {
            thread::sleep(IDLE_PERIOD);
            continue;
        }
        preview.update(source, camera, &|_, _, _| ())?;
        exchange.lock().manifest = preview.manifest().cloned();
        finished_at = (preview.waiting_sectors() == 0).then_some(camera);
    }
    Ok(())
}
