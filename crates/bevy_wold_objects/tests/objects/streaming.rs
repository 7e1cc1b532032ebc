//! What is loaded for whom, and that all of it is freed again.

use std::time::Duration;

use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::mesh::RenderMesh;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::RenderInstance;
use bevy::render::texture::GpuImage;
use bevy_wold::objects::{Preload, Preloaded};
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{difference, left_half, right_half};

use crate::farm::{far_view, farm, farm_game, farm_view};

#[test]
fn each_half_of_a_split_screen_gets_its_own_surroundings() {
    let half_size = uvec2(80, 90);
    let world = farm();
    let mut app = farm_game(&world, Backend::PipelinedGpu);
    app.world_mut().remove_resource::<FloatingOrigin>();
    app.use_left_viewport(half_size);
    let far_alone = left_half(&app.picture_from(far_view()));
    let farm_alone = left_half(&app.picture_from(farm_view()));
    assert!(difference(&far_alone, &farm_alone) > 2.0);

    app.add_right_camera(half_size, far_view());
    let both = app.settled_picture();
    assert!(difference(&left_half(&both), &farm_alone) < 0.5);
    assert!(difference(&right_half(&both), &far_alone) < 0.5);
}

#[test]
fn a_games_own_pool_keeps_the_most_important_that_fit() {
    let world = farm();
    let mut app = farm_game(&world, Backend::NoOp);
    let posters = Pool::new("posters");
    app.set_budget(posters, Limits { soft: 150, hard: 150 });
    let [first, second] = ["a.png", "b.png"].map(|path| {
        RgbImage::new(2, 2).save(world.baked().join(path)).unwrap();
        app.spawn(Preload::new(path, posters, 100))
    });

    for (urgent, other, priority) in [(first, second, 1), (second, first, 2)] {
        app.get_mut::<Preload>(urgent).priority = priority;
        app.settle().unwrap();
        assert!(app.has::<Preloaded>(urgent));
        assert!(!app.has::<Preloaded>(other));
        assert_eq!(app.with_objects(|objects| objects.held_bytes(posters)), 100);
    }
}

/// How many there are of each thing that streaming could leak.
#[derive(Debug, PartialEq)]
struct Census {
    entities: u32,
    render_entities: u32,
    meshes: usize,
    images: usize,
    materials: usize,
    gpu_meshes: usize,
    gpu_images: usize,
    buffers: usize,
    textures: usize,
    bind_groups: usize,
}

impl Census {
    fn of(app: &HeadlessApp) -> Self {
        let render_world = app.app.sub_app(RenderApp).world();
        let wgpu = render_world.resource::<RenderInstance>().generate_report().unwrap().hub;
        Self {
            entities: app.world().entities().count_spawned(),
            render_entities: render_world.entities().count_spawned(),
            meshes: app.resource::<Assets<Mesh>>().len(),
            images: app.resource::<Assets<Image>>().len(),
            materials: app.resource::<Assets<StandardMaterial>>().len(),
            gpu_meshes: render_world.resource::<RenderAssets<RenderMesh>>().iter().count(),
            gpu_images: render_world.resource::<RenderAssets<GpuImage>>().iter().count(),
            buffers: wgpu.buffers.num_kept_from_user,
            textures: wgpu.textures.num_kept_from_user,
            bind_groups: wgpu.bind_groups.num_kept_from_user,
        }
    }

    fn has_more_of_each_asset_than(&self, other: &Self) -> bool {
        self.meshes > other.meshes
            && self.images > other.images
            && self.materials > other.materials
            && self.gpu_meshes > other.gpu_meshes
            && self.gpu_images > other.gpu_images
    }
}

/// Visits the farm, the far building and two empty places, and takes a census at the last of them.
fn fly_a_loop(app: &mut HeadlessApp) -> Census {
    let stops = [[100.0, 130.0], [900.0, 130.0], [3000.0, 3030.0], [3900.0, 100.0]];
    let [at_farm, .., at_end] = stops.map(|[x, z]| {
        app.settle_at(pose([x, 8.0, z], [x, 2.0, z - 30.0]));
        // Each link of a chain of dependencies expires in turn, and Bevy frees an asset some frames later.
        app.frames(20);
        Census::of(app)
    });
    assert!(at_farm.has_more_of_each_asset_than(&at_end), "{at_farm:?} against {at_end:?}");
    at_end
}

#[test]
fn ten_loops_leave_what_one_loop_left() {
    let world = farm();
    let mut app = farm_game(&world, Backend::Gpu);
    app.resource_mut::<Budgets>().keep_unused = Duration::from_millis(100);
    let after_one = fly_a_loop(&mut app);
    for _ in 2..10 {
        fly_a_loop(&mut app);
    }
    assert_eq!(fly_a_loop(&mut app), after_one);
}
