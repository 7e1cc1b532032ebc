//! Each teleport policy, by pictures taken while some files are held back.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::asset::io::file::FileAssetReader;
use bevy::asset::io::{AssetReader, AssetReaderError, AssetSourceBuilder, PathStream, Reader};
use bevy::prelude::*;
use bevy::tasks::futures_lite::future::yield_now;
use bevy_wold::objects::StandIn;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{
    Pose, add_plugins_without_sky, difference, keep, left_half, plain_camera, right_half,
    spawn_world,
};

use crate::farm::set_up_as_game;

/// The picture has `quick` in its left half, and `slow` in its right.
const TWO_HUTS: &str = "
zone = [{ name = 'farm', box = [0, 0, 200, 200] }]
object = [
    { id = 'quick', model = 'assets/0.glb', at = [96, 100] },
    { id = 'slow', model = 'assets/1.glb', at = [104, 100] },
]";

/// The endings of the paths that a [`SlowDisk`] holds back.
#[derive(Clone, Default)]
struct HeldFiles(Arc<Mutex<Vec<String>>>);

impl HeldFiles {
    fn set(&self, endings: &[&str]) {
        *self.0.lock().unwrap() = endings.iter().map(|&ending| ending.into()).collect();
    }

    fn contains(&self, path: &Path) -> bool {
        self.0.lock().unwrap().iter().any(|ending| path.to_string_lossy().ends_with(ending))
    }
}

/// A disk on which some files take as long as the test likes.
struct SlowDisk {
    files: FileAssetReader,
    held: HeldFiles,
}

impl AssetReader for SlowDisk {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        while self.held.contains(path) {
            yield_now().await;
        }
        self.files.read(path).await
    }

    async fn read_meta<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        self.files.read_meta(path).await
    }

    async fn read_directory<'a>(
        &'a self,
        path: &'a Path,
    ) -> Result<Box<PathStream>, AssetReaderError> {
        self.files.read_directory(path).await
    }

    async fn is_directory<'a>(&'a self, path: &'a Path) -> Result<bool, AssetReaderError> {
        self.files.is_directory(path).await
    }
}

fn view_of_huts() -> Pose {
    pose([100.0, 4.0, 112.0], [100.0, 2.5, 100.0])
}

/// A game that reads its world from a [`SlowDisk`], and frees what it does not use at once.
struct Traveller {
    app: HeadlessApp,
    held: HeldFiles,
}

impl Traveller {
    fn new(world: &ScratchWorld) -> Self {
        let held = HeldFiles::default();
        let disks_held = held.clone();
        let folder = world.baked();
        let source = AssetSourceBuilder::new(move || {
            Box::new(SlowDisk { files: FileAssetReader::new(&folder), held: disks_held.clone() })
        });
        let mut app = App::new();
        app.register_asset_source("slow", source);
        let mut app = HeadlessApp::on(
            app,
            &world.source(),
            [400, 200],
            Backend::Gpu,
            add_plugins_without_sky,
        )
        .unwrap();
        app.set_on_camera(plain_camera());
        set_up_as_game(&mut app);
        app.resource_mut::<Budgets>().keep_unused = Duration::ZERO;
        spawn_world(app.world_mut(), "slow://world.wold");
        Self { app, held }
    }

    /// Leaves until nothing of the huts is loaded, and jumps back with some files held.
    fn teleport(&mut self, policy: TeleportPolicy, held_endings: &[&str]) {
        self.app.settle_at(pose([3900.0, 4.0, 3900.0], Vec3::ZERO));
        self.app.wait_until(|app| app.objects().resident_bytes == 0);
        self.app.resource_mut::<ObjectSettings>().teleport = policy;
        self.held.set(held_endings);
        self.app.look(view_of_huts());
    }

    /// The picture once `spawned` objects are there, and only `loading` resources are left.
    ///
    /// Those are the ones that are held, and the ones that need them.
    fn stalled_picture(&mut self, spawned: usize, loading: usize) -> RgbImage {
        let deadline = Instant::now() + Duration::from_secs(200);
        self.app.wait_until_steady(5, |app| {
            let objects = app.objects();
            let ground = app.status();
            assert!(Instant::now() < deadline, "{spawned} {loading}: {objects:?} {ground:?}");
            let is_stalled = objects.spawned == spawned && objects.loading == loading;
            is_stalled && ground.is_settled && app.is_compiled()
        });
        self.app.picture().unwrap()
    }

    fn is_paused(&self) -> bool {
        self.app.resource::<Time<Virtual>>().is_paused()
    }

    /// Lets every file come, and checks that the journey ends with the `loaded` picture.
    #[track_caller]
    fn assert_arrives(&mut self, loaded: &RgbImage) {
        self.held.set(&[]);
        assert!(difference(&self.app.settled_picture(), loaded) < 0.01);
        assert_eq!(self.app.objects().arrival, None);
        assert!(!self.is_paused());
    }
}

/// The baked path of the texture of the hut `slow`.
fn slow_huts_texture(world: &ScratchWorld) -> String {
    let catalogue = world.open_baked().catalogue().unwrap();
    let (&id, texture) = catalogue
        .resources
        .iter()
        .find(|(_, resource)| resource.label() == "texture" && resource.name.contains("1.glb"))
        .unwrap();
    let (_, path) = texture.file(id).unwrap();
    path.display().to_string()
}

fn quick_hut_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    difference(&left_half(a), &left_half(b))
}

fn slow_hut_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    difference(&right_half(a), &right_half(b))
}

#[test]
fn each_policy_shows_what_it_promises_in_mid_load() {
    let world = ScratchWorld::wide_plain().with_layer(TWO_HUTS);
    let slow_texture = slow_huts_texture(&world);
    let mut traveller = Traveller::new(&world);

    // The pictures with both huts, and with neither.
    let loaded = traveller.app.picture_from(view_of_huts());
    traveller.app.with_objects(|objects| objects.order("farm", Order::Destroy)).unwrap();
    let empty = traveller.app.settled_picture();
    traveller.app.with_objects(|objects| objects.release("farm")).unwrap();
    let whole_quick_hut = quick_hut_difference(&empty, &loaded);
    let whole_slow_hut = slow_hut_difference(&empty, &loaded);
    assert!(whole_quick_hut > 3.0, "{whole_quick_hut}");
    assert!(whole_slow_hut > 3.0, "{whole_slow_hut}");

    // `Replacements` shows a stand-in while there are no meshes, and then a blurred texture.
    traveller.teleport(TeleportPolicy::Replacements, &[".wgeo", &slow_texture]);
    let stand_in = traveller.stalled_picture(0, 8);
    assert_eq!(traveller.app.count::<With<StandIn>>(), 1);
    let error = quick_hut_difference(&stand_in, &loaded);
    assert!(error > 0.5 && error < 0.8 * whole_quick_hut, "{error} of {whole_quick_hut}");
    traveller.held.set(&[&slow_texture]);
    let blurred = traveller.stalled_picture(2, 3);
    assert!(quick_hut_difference(&blurred, &loaded) < 0.01);
    let error = slow_hut_difference(&blurred, &loaded);
    assert!(error > 0.01 && error < 0.1 * whole_slow_hut, "{error} of {whole_slow_hut}");
    traveller.assert_arrives(&loaded);

    // `AsReady` shows only what is complete.
    traveller.teleport(TeleportPolicy::AsReady, &[&slow_texture]);
    let partial = traveller.stalled_picture(1, 3);
    assert!(quick_hut_difference(&partial, &loaded) < 0.01);
    assert!(slow_hut_difference(&partial, &empty) < 0.01);
    traveller.assert_arrives(&loaded);

    // `Pause` shows nothing, stops the clock, and tells how far it has got.
    traveller.teleport(TeleportPolicy::Pause, &[&slow_texture]);
    let paused = traveller.stalled_picture(0, 3);
    assert!(difference(&paused, &empty) < 0.01);
    assert!(traveller.is_paused());
    let arrival = traveller.app.objects().arrival.unwrap();
    assert!((0.4..0.8).contains(&arrival), "{arrival}");
    traveller.assert_arrives(&loaded);
    keep("teleports", &[&stand_in, &blurred, &partial, &paused]);
}
