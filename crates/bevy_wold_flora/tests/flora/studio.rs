//! An app that shows plants from the side against blue, and measures of its pictures.

use std::ops::Range;
use std::time::Duration;

use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{ScratchFolder, count_pixels, plain_camera};

const SIDE: u32 = 192;
/// The metres that a picture spans each way.
const SPAN: f32 = 24.0;
const CAMERA_PLACE: Transform = Transform::from_xyz(0.0, 10.0, 30.0);

/// Heights in metres that take in all of a tree.
pub const WHOLE_TREE: Range<f32> = 0.0..20.0;
/// A direction of sunlight that lights a plant's front.
pub const FRONT_LIGHT: Vec3 = vec3(0.3, -0.6, -1.0);

/// An app with an orthographic camera and a blue background, which no plant here has. Its clock stands still.
#[derive(Deref, DerefMut)]
pub struct Studio {
    #[deref]
    headless: HeadlessApp,
    /// The folder that it reads assets from.
    pub assets: ScratchFolder,
}

impl Studio {
    pub fn new_3d() -> Self {
        let assets = ScratchFolder::default();
        let mut headless = HeadlessApp::new(assets.root(), [SIDE; 2], Backend::Gpu, |app| {
            app.add_plugins(FloraPlugin).insert_resource(ClearColor(Color::srgb(0.0, 0.0, 1.0)));
        })
        .unwrap();
        headless.set_frame_time(Duration::ZERO);
        headless.set_orthographic(SPAN);
        headless.set_on_camera((CAMERA_PLACE, plain_camera()));
        Self { headless, assets }
    }

    pub fn new_2d() -> Self {
        let mut studio = Self::new_3d();
        let camera_3d = studio.camera;
        let target = studio.get::<RenderTarget>(camera_3d).clone();
        let lens = studio.get::<Projection>(camera_3d).clone();
        studio.despawn(camera_3d);
        studio.camera = studio.spawn((Camera2d, target, lens, CAMERA_PLACE, Msaa::Sample4));
        studio
    }

    /// Adds a sun that casts shadows, and shines along `direction`.
    pub fn light(&mut self, direction: Vec3) {
        let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
        self.spawn((sun, Transform::default().looking_to(direction, Vec3::X)));
    }

    /// Adds a built-in species' DNA as an asset.
    pub fn species(&mut self, name: &str) -> Handle<PlantDna> {
        self.add_asset(PlantDna(Dna::species(name).unwrap()))
    }

    /// Waits for every plant to grow and every shader to compile, and takes a picture.
    pub fn grown_picture(&mut self) -> RgbImage {
        self.wait_until_steady(4, |app| {
            app.is_compiled() && !plant_statuses(app).contains(&PlantStatus::Growing)
        });
        self.picture().unwrap()
    }

    /// Sets the wind's strength, moves the clock on, and takes a [grown picture](Self::grown_picture).
    pub fn picture_in_wind(&mut self, strength: f32, seconds_later: f32) -> RgbImage {
        self.resource_mut::<Wind>().strength = strength;
        self.resource_mut::<Time<Virtual>>().advance_by(Duration::from_secs_f32(seconds_later));
        self.grown_picture()
    }

    /// A [grown picture](Self::grown_picture) with no wind.
    pub fn calm_picture(&mut self) -> RgbImage {
        self.picture_in_wind(0.0, 0.0)
    }
}

pub fn plant_statuses(app: &mut HeadlessApp) -> Vec<PlantStatus> {
    let plants = app.entities_with::<PlantStatus>();
    plants.into_iter().map(|plant| app.get::<PlantStatus>(plant).clone()).collect()
}

/// Whether a pixel shows something other than the blue background.
fn is_covered([_, _, blue]: [u8; 3]) -> bool {
    blue < 200
}

pub fn covered_pixels(picture: &RgbImage) -> usize {
    count_pixels(picture, is_covered)
}

pub fn green_pixels(picture: &RgbImage) -> usize {
    count_pixels(picture, |[red, green, blue]| green > red.max(blue).saturating_add(4))
}

/// Of the pixels that either picture covers between two heights in metres, the share that only one does.
pub fn moved_share(a: &RgbImage, b: &RgbImage, heights: Range<f32>) -> f32 {
    let top = CAMERA_PLACE.translation.y + SPAN / 2.0;
    let mut in_either = 0;
    let mut in_one = 0;
    for (x, y, pixel) in a.enumerate_pixels() {
        let height = top - (y as f32 + 0.5) * SPAN / SIDE as f32;
        if heights.contains(&height) {
            let in_a = is_covered(pixel.0);
            let in_b = is_covered(b.get_pixel(x, y).0);
            in_either += u32::from(in_a || in_b);
            in_one += u32::from(in_a != in_b);
        }
    }
    in_one as f32 / in_either as f32
}
