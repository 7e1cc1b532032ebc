//! A scene with no world, whose light is read back as floats with no tone mapping.

use std::time::Duration;

use bevy::asset::RenderAssetUsages;
use bevy::camera::{Exposure, ScalingMode};
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use bevy::render::view::ColorGrading;
use bevy_wold::prelude::*;
use image::Rgb32FImage;
use wold_headless::{Backend, HeadlessApp};

use crate::{HdrTarget, ScratchFolder, Viewing, WorldAccess};

/// An app with materials, films and faces, whose pixels are the shaders' own linear values.
///
/// Its orthographic camera stands at z = 10, looks along −z, and sees 2 m by 2 m. It exposes a light
/// of 1 lux as 1. There is no ambient light, and each frame lasts 50 ms.
#[derive(Deref, DerefMut)]
pub struct HdrScene {
    #[deref]
    headless: HeadlessApp,
    /// The folder that it reads assets from.
    pub assets: ScratchFolder,
    target: HdrTarget,
    side: u32,
}

impl HdrScene {
    /// An empty scene, whose pictures have `side` pixels each way.
    pub fn new(side: u32) -> Self {
        Self::with_plugins(side, |_| ())
    }

    /// An empty scene to which `build` adds plugins, before Wold's.
    pub fn with_plugins(side: u32, build: impl FnOnce(&mut App)) -> Self {
        let assets = ScratchFolder::default();
        let headless = HeadlessApp::new(assets.root(), [side; 2], Backend::Gpu, |app| {
            build(app);
            app.add_plugins((ShadingPlugin, VideoPlugin, FacePlugin));
            app.insert_resource(ClearColor(Color::BLACK));
            app.set_frame_time(Duration::from_millis(50));
        });
        let mut headless = headless.expect("there is a graphics adapter");

        let target = HdrTarget::attach(&mut headless, UVec2::splat(side));
        let lens = OrthographicProjection {
            scaling_mode: ScalingMode::Fixed { width: 2.0, height: 2.0 },
            far: 100.0,
            ..OrthographicProjection::default_3d()
        };
        headless.set_on_camera((
            Projection::Orthographic(lens),
            Transform::from_xyz(0.0, 0.0, 10.0),
            ColorGrading::default(),
            // Bevy multiplies light by 1 / (1.2 × 2^ev100).
            Exposure { ev100: -1.2_f32.log2() },
            AmbientLight { brightness: 0.0, ..default() },
        ));
        Self { headless, assets, target, side }
    }

    /// Spawns a mesh with a material.
    pub fn spawn_mesh(
        &mut self,
        mesh: impl Into<Mesh>,
        material: impl Material,
        transform: Transform,
    ) -> Entity {
        let mesh = Mesh3d(self.add_asset(mesh.into()));
        let material = MeshMaterial3d(self.add_asset(material));
        self.spawn((mesh, material, transform))
    }

    /// Waits for the shaders to compile, and reads the picture back.
    pub fn hdr_picture(&mut self) -> Rgb32FImage {
        self.wait_until_steady(4, |app| app.is_compiled());
        self.target.read(&mut self.headless)
    }

    /// The red, green and blue in the middle of the [picture](Self::hdr_picture).
    pub fn middle_pixel(&mut self) -> Vec3 {
        let middle = self.side / 2;
        self.hdr_picture().get_pixel(middle, middle).0.into()
    }
}

/// A linear texture with no filtering, whose red, green, blue and alpha `texel` gives for x and y.
pub fn texture(size: UVec2, texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let texels = (0..size.x * size.y).flat_map(|index| texel(index % size.x, index / size.x));
    let image = Image::new(
        Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        TextureDimension::D2,
        texels.collect(),
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::default(),
    );
    Image { sampler: ImageSampler::nearest(), ..image }
}
