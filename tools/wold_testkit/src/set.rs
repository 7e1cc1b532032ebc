//! A scene with no world, whose light is read back as floats with no tone mapping.
#![allow(missing_docs, reason = "test set-up")]

use std::sync::mpsc;
use std::time::Duration;

use bevy::asset::RenderAssetUsages;
use bevy::camera::{Exposure, Hdr, RenderTarget, ScalingMode};
use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
use bevy::prelude::*;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat, TextureUsages};
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::Rgb32FImage;
use wold_headless::{Backend, HeadlessApp};

use crate::desk::Desk;

pub struct Set {
    pub stage: HeadlessApp,
    pub desk: Desk,
    target: Handle<Image>,
    side: u32,
}

/// A texture of sharp texels.
pub fn texture([width, height]: [u32; 2], texel: impl Fn(u32, u32) -> [u8; 4]) -> Image {
    let texels = (0..width * height).flat_map(|index| texel(index % width, index / width));
    let image = Image::new(
        Extent3d { width, height, depth_or_array_layers: 1 },
        TextureDimension::D2,
        texels.collect(),
        TextureFormat::Rgba8Unorm,
        RenderAssetUsages::default(),
    );
    Image { sampler: bevy::image::ImageSampler::nearest(), ..image }
}

impl Set {
    /// An orthographic camera sees two metres across, down −z. It exposes a light of 1 lux as 1.
    pub fn new(side: u32, build: impl FnOnce(&mut App)) -> Self {
        let desk = Desk::new();
        let stage = HeadlessApp::new(&desk.path(""), [side; 2], Backend::Gpu, |app| {
            build(app);
            app.add_plugins((ShadingPlugin, VideoPlugin, FacePlugin))
                .insert_resource(ClearColor(Color::BLACK))
                .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(50)));
        });
        let (mut stage, mut image) = (
            stage.unwrap(),
            Image::new_target_texture(side, side, TextureFormat::Rgba32Float, None),
        );
        image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let (target, lens) = (
            stage.app.world_mut().resource_mut::<Assets<Image>>().add(image),
            OrthographicProjection {
                scaling_mode: ScalingMode::Fixed { width: 2.0, height: 2.0 },
                far: 100.0,
                ..OrthographicProjection::default_3d()
            },
        );
        stage.app.world_mut().entity_mut(stage.camera).insert((
            (
                RenderTarget::from(target.clone()),
                Projection::Orthographic(lens),
                Transform::from_xyz(0.0, 0.0, 10.0),
            ),
            (
                Hdr,
                Msaa::Off,
                Tonemapping::None,
                DebandDither::Disabled,
                bevy::render::view::ColorGrading::default(),
            ),
            (Exposure { ev100: -1.2_f32.log2() }, AmbientLight { brightness: 0.0, ..default() }),
        ));
        Self { stage, desk, target, side }
    }

    pub fn world(&mut self) -> &mut World {
        self.stage.app.world_mut()
    }

    pub fn camera(&mut self) -> EntityWorldMut<'_> {
        self.stage.app.world_mut().entity_mut(self.stage.camera)
    }

    pub fn add<A: Asset>(&mut self, asset: A) -> Handle<A> {
        self.world().resource_mut::<Assets<A>>().add(asset)
    }

    pub fn spawn<M: Material>(
        &mut self,
        mesh: impl Into<Mesh>,
        material: M,
        transform: Transform,
    ) -> Entity {
        let bundle = (Mesh3d(self.add(mesh.into())), MeshMaterial3d(self.add(material)), transform);
        self.world().spawn(bundle).id()
    }

    pub fn frames(&mut self, count: usize) {
        (0..count).for_each(|_| self.stage.frame().unwrap());
    }

    pub fn picture(&mut self) -> Rgb32FImage {
        let mut calm = 0;
        self.stage
            .run_until(|stage| {
                calm = if stage.is_compiled() { calm + 1 } else { 0 };
                calm == 4
            })
            .unwrap();
        let ((sender, receiver), readback, mut bytes) =
            (mpsc::channel(), Readback::texture(self.target.clone()), None);
        let reader = self
            .world()
            .spawn(readback)
            .observe(move |done: On<ReadbackComplete>| _ = sender.send(done.data.clone()))
            .id();
        self.stage
            .run_until(|_| {
                bytes = receiver.try_recv().ok();
                bytes.is_some()
            })
            .unwrap();
        self.world().despawn(reader);
        let (bytes, side) = (bytes.unwrap(), self.side);
        let row = bytes.len() / side as usize;
        Rgb32FImage::from_fn(side, side, |x, y| {
            [0, 1, 2]
                .map(|channel| {
                    f32::from_le_bytes(
                        *bytes[y as usize * row + 16 * x as usize + 4 * channel..]
                            .first_chunk()
                            .unwrap(),
                    )
                })
                .into()
        })
    }

    pub fn middle(&mut self) -> Vec3 {
        self.picture()[(self.side / 2, self.side / 2)].0.into()
    }
}
