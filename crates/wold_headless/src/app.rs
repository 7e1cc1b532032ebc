//! A Bevy app with no window, stepped by hand.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use bevy::app::TerminalCtrlCHandlerPlugin;
use bevy::asset::{AssetMetaCheck, RenderAssetUsages};
use bevy::camera::RenderTarget;
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::render::render_resource::{
    Extent3d, PollType, TextureDimension, TextureFormat, TextureUsages,
};
use bevy::render::renderer::{RenderAdapterInfo, RenderDevice};
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_wold_objects::ObjectStatus;
use bevy_wold_render::headless::{PipelineWatch, mesh_triangles, no_op_renderer};
use bevy_wold_sky::SkyStatus;
use bevy_wold_terrain::TerrainStatus;
use bevy_wold_vegetation::VegetationStatus;
use bevy_wold_world::{FloatingOrigin, WoldWorld, WorldOrigin, WorldStatus};
use image::RgbImage;

use crate::{Pose, engine};

/// Loading that makes no progress for this long has hung.
const STALL_TIMEOUT: Duration = Duration::from_secs(300);

/// In the app that [`HeadlessApp::on`] is given, has Bevy ask for `.meta` files, as it does by default in a game.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct ReadMetaFiles;

/// What a [`HeadlessApp`] draws with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Backend {
    /// The machine's graphics adapter, which may be a software one.
    Gpu,
    /// The machine's graphics adapter, with rendering a frame behind on a thread of its own, as in a game.
    PipelinedGpu,
    /// Nothing, which leaves the CPU's share of the work.
    NoOp,
}

/// An app whose one camera draws to an image. Each frame runs to its end, the GPU's work too.
pub struct HeadlessApp {
    /// The app.
    pub app: App,
    /// The camera's entity.
    pub camera: Entity,
    target: Handle<Image>,
    pipelines: PipelineWatch,
}

impl HeadlessApp {
    /// An app that reads assets from `folder`. `build` adds its plugins.
    pub fn new(
        folder: &Path,
        size: [u32; 2],
        backend: Backend,
        build: impl FnOnce(&mut App),
    ) -> Result<Self> {
        Self::on(App::new(), folder, size, backend, build)
    }

    /// Builds on an `app` that may have asset sources of its own, and otherwise does as [`Self::new`].
    pub fn on(
        mut app: App,
        folder: &Path,
        [width, height]: [u32; 2],
        backend: Backend,
        build: impl FnOnce(&mut App),
    ) -> Result<Self> {
        let render_creation = match backend {
            Backend::Gpu | Backend::PipelinedGpu => engine::find_adapter().map(|_| default())?,
            Backend::NoOp => no_op_renderer().map_err(anyhow::Error::from_boxed)?,
        };
        let no_window = WindowPlugin {
            primary_window: None,
            exit_condition: ExitCondition::DontExit,
            ..default()
        };
        let reads_meta_files = app.world().contains_resource::<ReadMetaFiles>();
        let meta_check =
            if reads_meta_files { AssetMetaCheck::Always } else { AssetMetaCheck::Never };
        let mut plugins = engine::plugins(folder, meta_check)?
            .set(no_window)
            .set(RenderPlugin {
                render_creation,
                synchronous_pipeline_compilation: true,
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<bevy::audio::AudioPlugin>()
            .disable::<TerminalCtrlCHandlerPlugin>();
        if backend != Backend::PipelinedGpu {
            plugins = plugins.disable::<PipelinedRenderingPlugin>();
        }
        app.add_plugins(plugins);
        let pipelines = PipelineWatch::install(&mut app);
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
            app.world_mut().spawn((crate::camera(), RenderTarget::from(target.clone()))).id();
        Ok(Self { app, camera, target, pipelines })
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

    /// The triangles of ground, vegetation and meshes in the latest frame, in all passes together.
    pub fn triangles(&mut self) -> u64 {
        self.status().triangles + self.vegetation().triangles + mesh_triangles(&mut self.app)
    }

    /// Whether every shader that the latest frame asked for is ready.
    pub fn is_compiled(&self) -> bool {
        self.pipelines.are_all_compiled()
    }

    /// Runs frames until `done`. It fails if loading stalls, or if a world can have no ground at all.
    pub fn run_until(&mut self, mut done: impl FnMut(&mut Self) -> bool) -> Result<()> {
        let mut progress = self.world_statuses();
        let mut deadline = Instant::now() + STALL_TIMEOUT;
        loop {
            self.frame()?;
            if done(self) {
                return Ok(());
            }
            let ground = self.status();
            if ground.is_settled && !ground.covers_world {
                bail!(
                    "the world's coarsest ground cannot be read\n  help: run `wold bake --force` on the source world"
                );
            }
            let latest = self.world_statuses();
            if latest != progress {
                progress = latest;
                deadline = Instant::now() + STALL_TIMEOUT;
            }
            ensure!(
                Instant::now() < deadline,
                "loading has stalled\n  help: the log above may say why"
            );
        }
    }

    /// Loads all that the camera wants of every world, and its shaders, drawing as little as it can meanwhile.
    pub fn settle(&mut self) -> Result<()> {
        self.activate(false);
        // The first frames may not know the camera's size yet, nor what has just been done to the app.
        let mut frames = 0;
        let mut is_shaded_before = false;
        let settled = self.run_until(|app| {
            frames += 1;
            let is_loaded = app.world_statuses().iter().all(WorldStatus::is_settled);
            let is_shaded = app.app.world().get_resource().is_none_or(SkyStatus::is_settled);
            // The exposure follows the shade a frame later.
            let was_shaded = std::mem::replace(&mut is_shaded_before, is_loaded && is_shaded);
            frames >= 3 && is_loaded && is_shaded && was_shaded && app.status().covers_world
        });
        self.activate(true);
        settled?;
        // With pipelined rendering, the answer is about the frame before.
        if self.app.is_plugin_added::<PipelinedRenderingPlugin>() {
            self.frame()?;
        }
        self.run_until(|app| app.is_compiled())
    }

    /// Turns the camera on or off. Frames without it are much quicker.
    pub fn activate(&mut self, is_active: bool) {
        if let Some(mut camera) = self.app.world_mut().get_mut::<Camera>(self.camera) {
            camera.is_active = is_active;
        }
    }

    fn world_statuses(&mut self) -> Vec<WorldStatus> {
        let world = self.app.world_mut();
        world.query_filtered::<&WorldStatus, With<WoldWorld>>().iter(world).cloned().collect()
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
