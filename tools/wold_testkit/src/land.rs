//! Baked worlds of given heights, and apps with physics.
#![allow(missing_docs, ambiguous_glob_reexports, reason = "test set-up")]

pub use std::fs;
pub use std::path::{Path, PathBuf};
pub use std::time::Duration;

pub use avian3d::prelude::*;
pub use bevy::core_pipeline::tonemapping::{DebandDither, Tonemapping};
pub use bevy::ecs::system::SystemState;
pub use bevy::prelude::*;
pub use bevy::time::TimeUpdateStrategy;
pub use bevy_wold::prelude::*;
pub use image::RgbImage;
pub use wold_core::noise;
pub use wold_headless::{Backend, HeadlessApp, Pose};
pub use wold_source::SourceWorld;

/// One step of physics.
pub const FRAME: Duration = Duration::from_micros(15_625);

/// A baked world.
pub struct Land(tempfile::TempDir);

impl Land {
    /// It reaches `reach` metres each way from 0,0, on a grid of 1 m.
    pub fn new(reach: i32, layer: &str, height: impl Fn(f32, f32) -> f32) -> Self {
        Self::spaced(1.0, reach, layer, height)
    }

    /// `reach` counts cells.
    pub fn spaced(spacing: f64, reach: i32, layer: &str, height: impl Fn(f32, f32) -> f32) -> Self {
        let (land, side) = (Self(tempfile::tempdir().unwrap()), 2 * reach as usize + 1);
        let heights =
            wold_core::Rect::sized([-reach; 2], side, side).points().flat_map(|[x, z]| {
                height(x as f32 * spacing as f32, z as f32 * spacing as f32).to_le_bytes()
            });
        fs::write(land.path("a.r32"), heights.collect::<Vec<u8>>()).unwrap();
        // Importing into this keeps sample 0,0 at 0,0, so there are negative sectors.
        let mut seed = wold_source::NewWorld::default();
        (seed.size, seed.spacing, seed.flat, seed.bare) = (spacing, spacing, Some(0.0), true);
        wold_source::create(&land.path("w"), &seed).unwrap();
        let mut options = wold_elevation::ReadOptions::default();
        (options.size, options.origin) = (Some([side; 2]), Some([-f64::from(reach) * spacing; 2]));
        options.spacing = Some(spacing);
        wold_import::import(&land.path("w"), &[land.path("a.r32")], &options, &|_, _, _| ())
            .unwrap();
        land.write("assets/hut.glb", wold_sample::hut(0));
        land.write("layers/a.toml", layer);
        bake(&land.path("w"));
        land
    }

    /// Takes version 1 of `scatter`, for a view that is composed around where its trees stand.
    pub fn with_first_scatter(self) -> Self {
        let text = fs::read_to_string(self.path("w/world.toml")).unwrap();
        self.write("world.toml", text.replace("scatter = 2", "scatter = 1"));
        self
    }

    /// Adds tables to `world.toml`, and bakes again.
    pub fn with(self, tables: &str) -> Self {
        self.write("world.toml", fs::read_to_string(self.path("w/world.toml")).unwrap() + tables);
        bake(&self.path("w"));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = self.path("w").join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }

    /// With physics and no sky, against black.
    pub fn stage(&self, backend: Backend, size: [u32; 2], show: DebugView) -> HeadlessApp {
        self.stage_with(backend, size, show, |_| ())
    }

    pub fn stage_with(
        &self,
        backend: Backend,
        size: [u32; 2],
        show: DebugView,
        build: impl FnOnce(&mut App),
    ) -> HeadlessApp {
        let mut stage = HeadlessApp::new(&self.path("w/baked"), size, backend, |app| {
            app.add_plugins((
                WoldPlugins.build().disable::<SkyPlugin>(),
                PhysicsPlugins::default(),
            ))
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME));
            build(app);
        })
        .unwrap();
        let world = stage.app.world_mut();
        world.resource_mut::<TerrainSettings>().show = show;
        world.spawn(WoldWorld(world.load_asset("world.wold")));
        world.entity_mut(stage.camera).insert((
            Msaa::Off,
            Tonemapping::None,
            DebandDither::Disabled,
        ));
        stage
    }
}

pub fn bake(world: &Path) {
    wold_bake::bake(
        &SourceWorld::open(world).unwrap(),
        &world.join("baked"),
        default(),
        &|_, _, _| (),
    )
    .unwrap();
}

pub fn hills(x: f32, z: f32) -> f32 {
    12.0 * noise::fractal(5, x / 90.0, z / 90.0, 5)
}

pub fn pose(from: Vec3, to: Vec3) -> Pose {
    Pose { from: from.as_dvec3(), to: to.as_dvec3() }
}

pub fn settle_at(stage: &mut HeadlessApp, from: Vec3, to: Vec3) {
    stage.look(pose(from, to));
    stage.settle().unwrap();
}

pub fn frames(stage: &mut HeadlessApp, count: usize) {
    (0..count).for_each(|_| stage.frame().unwrap());
}

pub fn put(stage: &mut HeadlessApp, stamp: Stamp, at: Vec3) -> Entity {
    stage.app.world_mut().spawn((stamp, Transform::from_translation(at))).id()
}

pub fn with_ground<T>(stage: &mut HeadlessApp, work: impl FnOnce(&Ground) -> T) -> T {
    let world = stage.app.world_mut();
    work(&SystemState::<Ground>::new(world).get(world).unwrap())
}

pub fn with_objects<T>(stage: &mut HeadlessApp, work: impl FnOnce(&mut Objects) -> T) -> T {
    let world = stage.app.world_mut();
    work(&mut SystemState::<Objects>::new(world).get_mut(world).unwrap())
}

pub fn height(stage: &mut HeadlessApp, x: f32, z: f32) -> Option<f32> {
    with_ground(stage, |ground| ground.height(vec2(x, z)))
}

pub fn place_of(stage: &HeadlessApp, entity: Entity) -> Vec3 {
    stage.app.world().get::<GlobalTransform>(entity).unwrap().translation()
}

pub fn drain<M: Message>(stage: &mut HeadlessApp) -> Vec<M> {
    stage.app.world_mut().resource_mut::<Messages<M>>().drain().collect()
}

pub fn add_sun(stage: &mut HeadlessApp, towards: Vec3) {
    let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
    stage.app.world_mut().spawn((sun, Transform::default().looking_to(towards, Vec3::Z)));
}

/// Looks straight down on `metres` of ground from top to bottom.
pub fn look_down(stage: &mut HeadlessApp, at: Vec3, metres: f32) {
    let scaling_mode = bevy::camera::ScalingMode::FixedVertical { viewport_height: metres };
    stage.app.world_mut().entity_mut(stage.camera).insert(Projection::Orthographic(
        OrthographicProjection { scaling_mode, ..OrthographicProjection::default_3d() },
    ));
    settle_at(stage, at + Vec3::Y * 60.0, at);
}

/// A stamp of any shape with any effects but holes, and its place within `reach` of 0,0.
pub fn random_stamp(seed: u32, number: i32, reach: f32) -> (Stamp, Transform) {
    let lot = |which: i32| noise::unit(seed, number, which);
    let size = 0.3 + 9.0 * lot(0) * lot(0);
    let mut stamp = match number % 4 {
        0 => Stamp::circle(size),
        1 => Stamp::rectangle(size, 1.0 + 5.0 * lot(1)),
        2 => Stamp::polygon([vec2(-size, -1.0), vec2(size, -2.0), vec2(0.2, 0.0), vec2(1.0, size)]),
        _ => Stamp::road(
            [Vec3::ZERO, vec3(size + 2.0, 0.4, 2.0), vec3(2.0 * size + 5.0, 1.0, -3.0)],
            1.0 + lot(1),
        ),
    };
    stamp = if lot(2) < 0.4 { stamp.level() } else { stamp.depth(2.0 * lot(3)) };
    stamp = if lot(4) < 0.7 {
        stamp
            .material(["gravel", "soil", "rock", "snow", "heath"][number as usize % 5])
            .tint(lot(5))
    } else {
        stamp
    };
    let at = (vec2(lot(6), lot(7)) * 2.0 - 1.0) * reach;
    (
        stamp,
        Transform::from_xyz(at.x, hills(at.x, at.y) + 2.0 * lot(8) - 1.0, at.y)
            .with_rotation(Quat::from_rotation_y(7.0 * lot(9))),
    )
}

/// Writes a picture for people to look at, if `WOLD_PICTURES` names a folder.
pub fn keep(name: &str, picture: &RgbImage) {
    if let Some(folder) = std::env::var_os("WOLD_PICTURES") {
        picture.save(Path::new(&folder).join(name).with_extension("png")).unwrap();
    }
}
