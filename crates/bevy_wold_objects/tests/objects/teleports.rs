//! Each teleport policy, by pictures taken while some files are held back.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use bevy::asset::io::file::FileAssetReader;
use bevy::asset::io::{AssetReader, AssetReaderError, AssetSourceBuilder, PathStream, Reader};
use bevy::prelude::*;
use bevy_wold::objects::StandIn;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_baked::BakedWorld;
use wold_testkit::HeadlessApp;

use wold_testkit::desk::{
    add_sun, count, difference, flat_world, keep, pose, settled_picture, stage_on, with_objects,
};

/// A disk on which the files whose names end in something take as long as the test likes.
struct SlowDisk {
    files: FileAssetReader,
    held: Arc<Mutex<Vec<String>>>,
}

impl AssetReader for SlowDisk {
    async fn read<'a>(&'a self, path: &'a Path) -> Result<impl Reader + 'a, AssetReaderError> {
        while self
            .held
            .lock()
            .unwrap()
            .iter()
            .any(|ending| path.to_string_lossy().ends_with(ending))
        {
            bevy::tasks::futures_lite::future::yield_now().await;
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

/// The mean difference in the left half of two pictures, and in the right.
fn differences(a: &RgbImage, b: &RgbImage) -> [f64; 2] {
    let half =
        |picture: &RgbImage, x: u32| image::imageops::crop_imm(picture, x, 0, 200, 200).to_image();
    [0, 200].map(|x| difference(&half(a, x), &half(b, x)))
}

#[test]
fn each_policy_shows_what_it_promises_in_mid_load() {
    let desk = flat_world(
        "zone = [{ name = 'farm', box = [0, 0, 200, 200] }]
        object = [{ id = 'quick', model = 'assets/0.glb', at = [96, 100] }, { id = 'slow', model = 'assets/1.glb', at = [104, 100] }]",
    );
    desk.bake("w");
    let catalogue = BakedWorld::open(desk.path("w/baked")).unwrap().catalogue().unwrap();
    let (&id, texture) = catalogue
        .resources
        .iter()
        .find(|(_, resource)| resource.label() == "texture" && resource.name.contains("1.glb"))
        .unwrap();
    let slow_texture = texture.file(id).unwrap().1.display().to_string();

    let (mut app, held, folder) =
        (App::new(), Arc::new(Mutex::new(Vec::new())), desk.path("w/baked"));
    let hold = |endings: &[&str]| {
        *held.lock().unwrap() = endings.iter().map(|&ending| ending.into()).collect()
    };
    let shared = Arc::clone(&held);
    app.register_asset_source(
        "slow",
        AssetSourceBuilder::new(move || {
            Box::new(SlowDisk { files: FileAssetReader::new(&folder), held: Arc::clone(&shared) })
        }),
    );
    let mut stage = stage_on(app, (&desk, "w", "slow://world.wold"), [400, 200], DebugView::Lit);
    add_sun(&mut stage);
    stage.app.world_mut().resource_mut::<Budgets>().keep_unused = std::time::Duration::ZERO;
    let (there, away) =
        (pose([100.0, 4.0, 112.0], [100.0, 2.5, 100.0]), pose([3900.0, 4.0, 3900.0], [0.0; 3]));
    let loaded = settled_picture(&mut stage, there);
    with_objects(stage.app.world_mut(), |objects| objects.order("farm", Order::Destroy)).unwrap();
    let empty = settled_picture(&mut stage, there);
    let whole = differences(&empty, &loaded);
    assert!(whole[0] > 3.0 && whole[1] > 3.0, "{whole:?}");
    with_objects(stage.app.world_mut(), |objects| objects.release("farm")).unwrap();

    let teleport = |stage: &mut HeadlessApp, policy: TeleportPolicy, slow: &[&str]| {
        stage.look(away);
        stage.settle().unwrap();
        stage.run_until(|stage| stage.objects().resident_bytes == 0).unwrap();
        stage.app.world_mut().resource_mut::<ObjectSettings>().teleport = policy;
        hold(slow);
        stage.look(there);
    };
    // Once all that can arrive has, `loading` is left with what is held and what needs it.
    let picture_with = |stage: &mut HeadlessApp, spawned: usize, loading: usize| {
        let (mut calm, start) = (0, Instant::now());
        let is_stalled = |stage: &mut HeadlessApp| {
            let is_still = (stage.objects().spawned, stage.objects().loading) == (spawned, loading)
                && stage.status().is_settled
                && stage.is_compiled();
            calm = if is_still { calm + 1 } else { 0 };
            assert!(
                start.elapsed().as_secs() < 200,
                "{spawned} {loading}: {:?} {:?}",
                stage.objects(),
                stage.status()
            );
            calm == 5
        };
        stage.run_until(is_stalled).unwrap();
        stage.picture().unwrap()
    };
    let finish = |stage: &mut HeadlessApp| {
        hold(&[]);
        assert!(difference(&settled_picture(stage, there), &loaded) < 0.01);
        assert!(
            stage.objects().arrival.is_none()
                && !stage.app.world().resource::<Time<Virtual>>().is_paused()
        );
    };

    teleport(&mut stage, TeleportPolicy::Replacements, &[".wgeo", &slow_texture]);
    let sketched = picture_with(&mut stage, 0, 8);
    let off = differences(&sketched, &loaded);
    assert!(
        count::<With<StandIn>>(&mut stage) == 1 && off[0] > 0.5 && off[0] < 0.8 * whole[0],
        "{off:?} {whole:?}"
    );
    hold(&[&slow_texture]);
    let blurred = picture_with(&mut stage, 2, 3);
    let off = differences(&blurred, &loaded);
    assert!(off[0] < 0.01 && off[1] > 0.01 && off[1] < 0.1 * whole[1], "{off:?}");
    finish(&mut stage);

    teleport(&mut stage, TeleportPolicy::AsReady, &[&slow_texture]);
    let partial = picture_with(&mut stage, 1, 3);
    assert!(differences(&partial, &loaded)[0] < 0.01 && differences(&partial, &empty)[1] < 0.01);
    finish(&mut stage);

    teleport(&mut stage, TeleportPolicy::Pause, &[&slow_texture]);
    let paused = picture_with(&mut stage, 0, 3);
    assert!(
        difference(&paused, &empty) < 0.01
            && stage.app.world().resource::<Time<Virtual>>().is_paused()
    );
    assert!((0.4..0.8).contains(&stage.objects().arrival.unwrap()), "{:?}", stage.objects());
    finish(&mut stage);
    keep("teleports", &[&sketched, &blurred, &partial, &paused]);
}
