//! The day, the weather and the shade, on a server and in pictures.

mod light;
mod parts;
mod shadows;
mod sun_and_sea;
mod weather;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Clouds, Haze};
use image::{DynamicImage, Rgb32FImage};
use wold_testkit::prelude::*;
use wold_testkit::{HdrTarget, keep, spawn_world};

/// An app with all of Wold's plugins, in which no time passes.
fn sky_app(world: &ScratchWorld, size: UVec2) -> HeadlessApp {
    let mut app = HeadlessApp::new(&world.baked(), size.into(), Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins);
    })
    .unwrap();
    app.pause();
    app.resource_mut::<TerrainSettings>().morph = false;
    app.set_on_camera(Msaa::Off);
    spawn_world(app.world_mut(), "world.wold");
    app
}

/// An app under a sky with no cloud and no haze, whose pictures are linear light.
struct Meter {
    app: HeadlessApp,
    target: HdrTarget,
}

impl Meter {
    fn new(world: &ScratchWorld, size: UVec2) -> Self {
        let mut app = sky_app(world, size);
        app.resource_mut::<Clouds>().cover = Some(0.0);
        *app.resource_mut::<Haze>() = Haze { visibility: Some(1e9), mist: 0.0, ..default() };
        let target = HdrTarget::attach(&mut app, size);
        Self { app, target }
    }

    /// A settled picture, which is kept under `name`.
    fn picture(&mut self, name: &str) -> Rgb32FImage {
        self.app.settle().unwrap();
        self.app.wait_until_steady(2, |app| app.is_compiled());
        let picture = self.target.read(&mut self.app);
        assert!(picture.iter().all(|value| value.is_finite()), "{name}");
        let mut shown = picture.clone();
        for value in shown.iter_mut() {
            *value = value.powf(1.0 / 2.2);
        }
        keep(&format!("sky {name}"), &[&DynamicImage::from(shown).into_rgb8()]);
        picture
    }

    /// The colour that a picture from the camera's present pose has at a place in the world.
    fn color_at(&self, picture: &Rgb32FImage, place: Vec3) -> Vec3 {
        let camera = self.app.get::<Camera>(self.app.camera);
        let local = self.app.resource::<WorldOrigin>().to_local(place.as_dvec3());
        let pixel = camera.world_to_viewport(self.app.get(self.app.camera), local).unwrap();
        picture.get_pixel(pixel.x as u32, pixel.y as u32).0.into()
    }

    /// Spawns a matte, grey box, as a game would.
    fn add_box(&mut self, size: Vec3, at: Vec3) -> Entity {
        let mesh = Mesh3d(self.app.add_asset(Mesh::from(Cuboid::from_size(size))));
        let grey = StandardMaterial {
            perceptual_roughness: 1.0,
            reflectance: 0.0,
            ..Color::linear_rgb(0.2, 0.2, 0.2).into()
        };
        let material = MeshMaterial3d(self.app.add_asset(grey));
        self.app.spawn((mesh, material, Transform::from_translation(at)))
    }
}
