//! A Bevy app with no window, stepped by hand.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::asset::RenderAssetUsages;
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{
    Extent3d, PipelineCache, PollType, TextureDimension, TextureFormat, TextureUsages,
};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_wold::prelude::*;
use image::RgbImage;

use super::{Pose, engine};

/// Loading that makes no progress for this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

/// What a [`Stage`] draws with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The machine's graphics adapter, which may be a software one.
    Gpu,
    /// Nothing, which leaves the processor's share of the work.
    NoOp,
}

/// An app whose one camera draws to an image. Each frame runs to its end, the GPU's work too.
pub struct Stage {
    /// The app.
    pub app: App,
    /// The camera's entity.
    pub camera: Entity,
    target: Handle<Image>,
}

impl Stage {
    /// An app that reads assets from `folder`. `build` adds its plugins.
    pub fn new(
        folder: &Path,
        size: [u32; 2],
        backend: Backend,
        build: impl FnOnce(&mut App),
    ) -> Result<Self> {
        Self::on(App::new(), folder, size, backend, build)
    }

    /// The same, on an app that may have asset sources of its own.
    pub fn on(
        mut app: App,
        folder: &Path,
        [width, height]: [u32; 2],
        backend: Backend,
        build: impl FnOnce(&mut App),
    ) -> Result<Self> {
        let render_creation = match backend {
            Backend::Gpu => engine::find_adapter().map(|_| default())?,
            Backend::NoOp => engine::no_op_renderer()?,
        };
        app.add_plugins(
            engine::plugins(folder)?
                .set(WindowPlugin {
                    primary_window: None,
                    exit_condition: ExitCondition::DontExit,
                    ..default()
                })
                .set(RenderPlugin {
                    render_creation,
                    synchronous_pipeline_compilation: true,
                    ..default()
                })
                .disable::<WinitPlugin>()
                .disable::<bevy::audio::AudioPlugin>()
                .disable::<PipelinedRenderingPlugin>()
                .disable::<TerminalCtrlCHandlerPlugin>(),
        );
        build(&mut app);
        app.finish();
        app.cleanup();

        let size = Extent3d { width, height, depth_or_array_layers: 1 };
        let mut image = Image::new_uninit(
            size,
            TextureDimension::D2,
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage |= TextureUsages::RENDER_ATTACHMENT;
        let target = app.world_mut().resource_mut::<Assets<Image>>().add(image);
        let camera =
            app.world_mut().spawn((super::camera(), RenderTarget::from(target.clone()))).id();
        Ok(Self { app, camera, target })
    }

    /// The name of what it draws with.
    pub fn adapter(&self) -> String {
        self.app.world().resource::<RenderAdapterInfo>().name.clone()
    }

    /// Moves the camera.
    pub fn look(&mut self, pose: Pose) {
        let world = self.app.world_mut();
        let mut origin = *world.resource::<WorldOrigin>();
        // An `f32` leap would round the place, so the origin goes there first.
        if world.contains_resource::<FloatingOrigin>() && pose.from.xz().distance(origin.0) > 2048.0
        {
            origin = WorldOrigin((pose.from.xz() / 256.0).round() * 256.0);
            world.insert_resource(origin);
        }
        world.entity_mut(self.camera).insert(pose.transform(origin));
    }

    /// Runs one frame.
    pub fn frame(&mut self) -> Result<()> {
        self.app.update();
        self.app.world().resource::<RenderDevice>().poll(PollType::wait_indefinitely())?;
        ensure!(
            self.app.should_exit().is_none(),
            "the renderer stopped\n  help: the log above says why; a newer graphics driver may help"
        );
        Ok(())
    }

    /// How the ground is doing.
    pub fn status(&mut self) -> TerrainStatus {
        let world = self.app.world_mut();
        world.query::<&TerrainStatus>().iter(world).next().copied().unwrap_or_default()
    }

    /// How the objects are doing.
    pub fn objects(&self) -> ObjectStatus {
        self.app.world().get_resource().copied().unwrap_or_default()
    }

    /// How the vegetation is doing.
    pub fn vegetation(&mut self) -> VegetationStatus {
        let world = self.app.world_mut();
        world.query::<&VegetationStatus>().iter(world).next().copied().unwrap_or_default()
    }

    /// Whether every shader that the latest frame asked for is ready.
    pub fn is_compiled(&self) -> bool {
        let render_world = self.app.sub_app(bevy::render::RenderApp).world();
        render_world.resource::<PipelineCache>().waiting_pipelines().next().is_none()
    }

    /// Runs frames until `done`.
    pub fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> Result<()> {
        let mut deadline =
            (Instant::now() + PATIENCE, (self.status(), self.objects(), self.vegetation().loading));
        loop {
            self.frame()?;
            let status = self.status();
            if done(self) {
                return Ok(());
            } else if status.is_settled && !status.covers_world {
                bail!(
                    "the world's coarsest ground cannot be read\n  help: run `wold bake --force` on the source world"
                );
            } else if (status, self.objects(), self.vegetation().loading) != deadline.1 {
                deadline = (
                    Instant::now() + PATIENCE,
                    (status, self.objects(), self.vegetation().loading),
                );
            }
            ensure!(
                Instant::now() < deadline.0,
                "loading has stalled\n  help: the log above may say why"
            );
        }
    }

    /// Loads all that the camera wants, and its shaders, drawing as little as it can meanwhile.
    pub fn settle(&mut self) -> Result<()> {
        self.activate(false);
        // The first frames may not know the camera's size yet.
        let mut calm = 0;
        let settled = self.run_until(|stage| {
            let status = stage.status();
            let is_loaded = stage.objects().is_settled && stage.vegetation().is_settled;
            calm = if status.is_settled && status.covers_world && is_loaded { calm + 1 } else { 0 };
            calm == 3
        });
        self.activate(true);
        settled?;
        self.run_until(|stage| stage.is_compiled())
    }

    pub(super) fn activate(&mut self, is_active: bool) {
        if let Some(mut camera) = self.app.world_mut().get_mut::<Camera>(self.camera) {
            camera.is_active = is_active;
        }
    }

    /// The picture of the next frame.
    pub fn picture(&mut self) -> Result<RgbImage> {
        let (sender, receiver) = mpsc::channel();
        let screenshot = Screenshot::image(self.target.clone());
        self.app.world_mut().spawn(screenshot).observe(move |captured: On<ScreenshotCaptured>| {
            sender.send(captured.image.clone()).ok();
        });
        self.frame()?;
        // The picture takes some frames to come back, and they need not be drawn.
        self.activate(false);
        let mut image = None;
        self.run_until(|_| {
            image = receiver.try_recv().ok();
            image.is_some()
        })?;
        self.activate(true);
        Ok(image.context("no picture came back")?.try_into_dynamic()?.into_rgb8())
    }
}
