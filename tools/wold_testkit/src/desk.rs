//! Scratch folders, and apps with a floating origin.
#![allow(missing_docs, clippy::new_without_default, reason = "test set-up")]

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;
use wold_core::Raster;
use wold_source::SourceWorld;

use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_headless::{Backend, HeadlessApp, Pose};

/// The baked world in `folder`, with no sky, against black. Each frame is a thirtieth of a second.
pub fn stage(desk: &Desk, folder: &str, size: [u32; 2], show: DebugView) -> HeadlessApp {
    stage_on(App::new(), (desk, folder, "world.wold"), size, show)
}

/// The same, with an asset folder and a manifest of the caller's choice.
pub fn stage_on(
    app: App,
    (desk, folder, manifest): (&Desk, &str, &'static str),
    size: [u32; 2],
    show: DebugView,
) -> HeadlessApp {
    let mut stage = HeadlessApp::on(app, &desk.path(folder), size, Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
            .init_resource::<FloatingOrigin>()
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(33)));
    })
    .unwrap();
    let world = stage.app.world_mut();
    world.resource_mut::<TerrainSettings>().show = show;
    world.spawn(WoldWorld(world.load_asset(manifest)));
    world.entity_mut(stage.camera).insert((Msaa::Off, Tonemapping::None, DebandDither::Disabled));
    stage
}

/// A flat world `w` of 4 km, with three huts in its assets and `layer` as its one layer.
pub fn flat_world(layer: &str) -> Desk {
    let desk = Desk::new();
    desk.create(4000.0, 20.0);
    (0..3).for_each(|seed| desk.write(&format!("w/assets/{seed}.glb"), wold_sample::hut(seed)));
    desk.write("w/layers/a.toml", layer);
    desk
}

pub fn add_sun(stage: &mut HeadlessApp) {
    let sun = DirectionalLight { illuminance: 3000.0, ..default() };
    stage
        .app
        .world_mut()
        .spawn((sun, Transform::default().looking_to(vec3(-0.4, -0.6, -1.0), Vec3::Y)));
}

pub fn count<F: bevy::ecs::query::QueryFilter>(stage: &mut HeadlessApp) -> usize {
    stage.app.world_mut().query_filtered::<(), F>().iter(stage.app.world()).count()
}

/// Runs `work` as a game's system would.
pub fn with_objects<T: 'static>(world: &mut World, work: impl FnOnce(&mut Objects) -> T) -> T {
    work(&mut bevy::ecs::system::SystemState::<Objects>::new(world).get_mut(world).unwrap())
}

pub fn pose(from: [f64; 3], to: [f64; 3]) -> Pose {
    Pose { from: DVec3::from(from), to: DVec3::from(to) }
}

pub fn settled_picture(stage: &mut HeadlessApp, pose: Pose) -> RgbImage {
    stage.look(pose);
    stage.settle().unwrap();
    stage.picture().unwrap()
}

/// The mean difference of two pictures' channels, from 0 to 255.
pub fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

pub fn black_pixels(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == [0; 3]).count()
}

/// Writes pictures side by side for people to look at, if `WOLD_PICTURES` names a folder.
pub fn keep(name: &str, pictures: &[&RgbImage]) {
    let Some(folder) = std::env::var_os("WOLD_PICTURES") else { return };
    let (width, height) = pictures[0].dimensions();
    let sheet = RgbImage::from_fn(width * pictures.len() as u32, height, |x, y| {
        pictures[(x / width) as usize][(x % width, y)]
    });
    sheet.save(std::path::Path::new(&folder).join(name).with_extension("png")).unwrap();
}
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes its folder if need be.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs ffmpeg, which must succeed.
    #[track_caller]
    pub fn ffmpeg(&self, arguments: &[&str]) {
        let output = Command::new("ffmpeg")
            .args(["-v", "error", "-y"])
            .args(arguments)
            .current_dir(self.0.path())
            .output()
            .expect("these tests need ffmpeg");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// All of a source world's heights, in metres.
    pub fn heights(&self, world: &str) -> Raster<f32> {
        let world = SourceWorld::open(self.path(world)).unwrap();
        world.heights(world.grid().samples).unwrap().map(|steps| steps as f32 * world.grid().step())
    }

    pub fn create(&self, size: f64, spacing: f64) {
        let mut settings = wold_source::NewWorld::default();
        settings.size = size;
        settings.spacing = spacing;
        settings.flat = Some(0.0);
        settings.bare = true;
        wold_source::create(&self.path("w"), &settings).unwrap();
    }

    pub fn import(
        &self,
        world: &str,
        heights: &Raster<f32>,
        origin: Option<[f64; 2]>,
        spacing: Option<f64>,
    ) {
        self.write("a.r32", bytes(heights, f32::to_le_bytes));
        let mut options = wold_elevation::ReadOptions::default();
        options.size = Some([heights.rect().width(), heights.rect().height()]);
        options.origin = origin;
        options.spacing = spacing;
        wold_import::import_bare(&self.path(world), &[self.path("a.r32")], &options, &|_, _, _| ())
            .unwrap();
        self.bake(world);
    }

    pub fn bake(&self, world: &str) {
        crate::land::bake(&self.path(world));
    }
}

/// The folder of real files from other people, which `WOLD_SAMPLES` must name.
pub fn samples_folder() -> PathBuf {
    std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the folder of sample files").into()
}

/// The files with an extension in one of the folders of sample models, in order.
pub fn sample_models(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = samples_folder().join("models").join(folder);
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}

/// Heights as a RAW file has them, row by row.
pub fn bytes<const N: usize>(heights: &Raster<f32>, encode: impl Fn(f32) -> [u8; N]) -> Vec<u8> {
    heights.values().iter().flat_map(|&height| encode(height)).collect()
}

/// Twice as wide as it is high, and of odd size. It is orange for a second and then blue, with a white left quarter.
pub fn clip(desk: &Desk, name: &str) {
    let picture = "color=c=0xe08020:s=126x63:r=10:d=2,format=rgb24,drawbox=c=0x2040c0:t=fill:enable='gte(t,1)',drawbox=w=31:c=white:t=fill";
    desk.ffmpeg(&[
        "-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=2", "-c:v", "png", name,
    ]);
}
