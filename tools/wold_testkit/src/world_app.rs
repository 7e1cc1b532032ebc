//! Apps that show a scratch world.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::WebSettings;
use bevy_wold::prelude::*;
use wold_headless::{Backend, HeadlessApp, ReadMetaFiles};

use crate::web_server::WebServer;
use crate::{ScratchWorld, Viewing, WorldAccess, plain_camera, spawn_world};

/// One step of Bevy's fixed clock, and so of physics.
pub const PHYSICS_STEP: Duration = Duration::from_micros(15_625);

/// Adds all of Wold but its sky, so that the background is black. Each frame lasts one [`PHYSICS_STEP`].
pub fn add_plugins_without_sky(app: &mut App) {
    app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>());
    app.insert_resource(ClearColor(Color::BLACK));
    app.set_frame_time(PHYSICS_STEP);
}

impl ScratchWorld {
    /// An app that shows this world's bake through a [plain camera](plain_camera), with no sky and no light.
    ///
    /// Its pictures have `size` pixels, and each frame lasts one [`PHYSICS_STEP`].
    pub fn app(&self, backend: Backend, size: [u32; 2], show: DebugView) -> HeadlessApp {
        self.app_with(backend, size, show, |_| ())
    }

    /// An app as [`Self::app`] makes it, to which `build` adds more plugins.
    pub fn app_with(
        &self,
        backend: Backend,
        size: [u32; 2],
        show: DebugView,
        build: impl FnOnce(&mut App),
    ) -> HeadlessApp {
        let app = HeadlessApp::new(&self.baked(), size, backend, |app| {
            add_plugins_without_sky(app);
            build(app);
        });
        let mut app = app.expect("there is a graphics adapter");
        app.resource_mut::<TerrainSettings>().show = show;
        app.set_on_camera(plain_camera());
        spawn_world(app.world_mut(), "world.wold");
        app
    }
}

/// An app with no sky on the no-op GPU, which streams a world from a web server with Bevy's default asset settings.
///
/// Its clock is the real one, which time limits go by.
pub fn web_game(server: &WebServer, settings: WebSettings) -> (HeadlessApp, Entity) {
    let mut app = App::new();
    app.init_resource::<ReadMetaFiles>();
    let app = HeadlessApp::on(
        app,
        "no assets".as_ref(),
        [64, 64],
        Backend::NoOp,
        add_plugins_without_sky,
    );
    let mut app = app.expect("the no-op GPU is always there");
    let world = app.app.world_mut();
    world.insert_resource(TimeUpdateStrategy::Automatic);
    world.insert_resource(settings);
    let entity = spawn_world(world, &server.manifest_url());
    (app, entity)
}
