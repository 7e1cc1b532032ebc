//! Baked models, beside the same files as Bevy loads them.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy_wold::objects::{ModelAnimations, StandIn};
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::{HeadlessApp, Pose};

use wold_testkit::desk::{Desk, sample_models};
use wold_testkit::desk::{
    add_sun, count, difference, flat_world, pose, settled_picture, stage, stage_on, with_objects,
};

const SIZE: [u32; 2] = [480, 320];

/// Places the models four to a row, and returns each one's path in the world and its transform.
fn arrange(desk: &Desk, models: &[(PathBuf, f32)]) -> Vec<(String, Transform)> {
    let placed = models.iter().zip(0_u8..).map(|((model, scale), index)| {
        let at = vec3(96.0 + 2.7 * f32::from(index % 4), 0.5, 100.0 - 3.0 * f32::from(index / 4));
        let mut object = wold_source::layers::NewObject::new(model, at.xz().as_dvec2().to_array());
        object.height = Some(at.y.into());
        object.yaw = 25.0;
        object.scale = f64::from(*scale);
        object.zone = Some("village".into());
        wold_source::editing::change(&desk.path("w"), |draft| draft.place(&object)).unwrap();
        let transform = Transform::from_translation(at)
            .with_rotation(Quat::from_rotation_y(25_f32.to_radians()))
            .with_scale(Vec3::splat(*scale));
        (format!("assets/{}", model.file_name().unwrap().display()), transform)
    });
    let placed = placed.collect();
    desk.bake("w");
    placed
}

fn studio(desk: &Desk) -> HeadlessApp {
    let mut stage = stage_on(App::new(), (desk, "w", "baked/world.wold"), SIZE, DebugView::Lit);
    add_sun(&mut stage);
    stage
}

/// Takes Wold's objects away, and returns the empty picture. Then has Bevy load the same files.
fn load_directly(stage: &mut HeadlessApp, models: &[(String, Transform)], view: Pose) -> RgbImage {
    with_objects(stage.app.world_mut(), |objects| objects.order("village", Order::Destroy))
        .unwrap();
    let empty = settled_picture(stage, view);
    for (path, transform) in models {
        let scene = stage.app.world().load_asset(format!("{path}#Scene0"));
        stage.app.world_mut().spawn((WorldAssetRoot(scene), *transform));
    }
    let is_in = |stage: &mut HeadlessApp| {
        let (mut roots, world) =
            (stage.app.world_mut().query::<(&WorldAssetRoot, Has<Children>)>(), stage.app.world());
        roots.iter(world).all(|(root, has_spawned)| {
            has_spawned && world.resource::<AssetServer>().is_loaded_with_dependencies(&root.0)
        })
    };
    stage.run_until(is_in).unwrap();
    empty
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn a_village_of_sample_files_looks_as_it_does_when_bevy_loads_it_and_each_texture_loads_once() {
    let mut files = sample_models("kaykit_medieval", "gltf");
    files.extend(
        [("kaykit_dungeon", "glb"), ("kenney", "glb")]
            .into_iter()
            .flat_map(|(folder, extension)| sample_models(folder, extension)),
    );
    let (desk, view) = (flat_world(""), pose([100.0, 8.0, 108.0], [100.0, 0.5, 96.5]));
    let models = arrange(&desk, &files.into_iter().map(|file| (file, 1.0)).collect::<Vec<_>>());
    let mut stage = studio(&desk);
    let baked = settled_picture(&mut stage, view);
    let (mut materials, world) =
        (stage.app.world_mut().query::<&MeshMaterial3d<StandardMaterial>>(), stage.app.world());
    let textures = materials.iter(world).filter_map(|material| {
        world.resource::<Assets<StandardMaterial>>().get(material)?.base_color_texture.as_ref()
    });
    assert_eq!(textures.map(Handle::id).collect::<std::collections::HashSet<_>>().len(), 3);

    let empty = load_directly(&mut stage, &models, view);
    let direct = settled_picture(&mut stage, view);
    wold_testkit::desk::keep("village", &[&baked, &direct]);
    assert!(
        difference(&baked, &direct) < 0.04 * difference(&empty, &direct),
        "{} {}",
        difference(&baked, &direct),
        difference(&empty, &direct)
    );
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn skins_morphs_animations_and_normal_maps_of_sample_files_survive_the_bake() {
    let skin = sample_models("khronos/SimpleSkin", "gltf");
    let [cube, logo] =
        [("AnimatedMorphCube", "glb"), ("Box With Spaces", "gltf")].map(|(folder, extension)| {
            sample_models(&format!("khronos/{folder}"), extension).remove(0)
        });
    let (desk, view) = (flat_world(""), pose([99.0, 3.0, 107.5], [99.0, 1.0, 100.0]));
    let models = arrange(&desk, &[(skin[0].clone(), 1.0), (cube, 0.9), (logo, 0.9)]);
    let mut stage = studio(&desk);
    let resting = settled_picture(&mut stage, view);
    let world = stage.app.world_mut();
    for (mut player, clips) in
        world.query::<(&mut AnimationPlayer, &ModelAnimations)>().iter_mut(world)
    {
        player.play(clips.iter().next().unwrap().1).set_seek_time(1.2).set_speed(0.0);
    }
    let baked = settled_picture(&mut stage, view);

    load_directly(&mut stage, &models, view);
    let world = stage.app.world_mut();
    for player in
        world.query_filtered::<Entity, With<AnimationPlayer>>().iter(world).collect::<Vec<_>>()
    {
        let mut ancestors = std::iter::successors(Some(player), |&entity| {
            Some(world.get::<ChildOf>(entity)?.parent())
        });
        let file = ancestors
            .find_map(|entity| world.get::<WorldAssetRoot>(entity))
            .unwrap()
            .0
            .path()
            .unwrap()
            .without_label()
            .into_owned();
        let (graph, clip) =
            AnimationGraph::from_clip(world.load_asset(file.with_label("Animation0")));
        let graph = AnimationGraphHandle(world.add_asset(graph));
        world
            .entity_mut(player)
            .insert(graph)
            .get_mut::<AnimationPlayer>()
            .unwrap()
            .play(clip)
            .set_seek_time(1.2)
            .set_speed(0.0);
    }
    let is_alike = |stage: &mut HeadlessApp| {
        let direct = settled_picture(stage, view);
        wold_testkit::desk::keep("animated", &[&resting, &baked, &direct]);
        difference(&baked, &direct) < 0.15 * difference(&baked, &resting)
    };
    // Bevy loads the clips anew, which takes a while.
    assert!((0..20).any(|_| is_alike(&mut stage)));
}

#[test]
fn far_objects_get_lighter_meshes_and_then_a_stand_in_that_looks_like_them() {
    let desk = flat_world(
        "zone = [{ name = 'keep', load_distance = 300 }]\nobject = [{ id = 'a', model = 'assets/keep.glb', at = [100, 100], zone = 'keep' }]",
    );
    wold_sample::files()
        .iter()
        .filter(|(path, _)| path.contains("keep") || path.contains("textures"))
        .for_each(|(path, bytes)| desk.write(&format!("w/{path}"), bytes));
    desk.bake("w");
    let mut stage = stage(&desk, "w/baked", [200, 200], DebugView::Lit);
    add_sun(&mut stage);
    let mut meshes_from = |z: f64| {
        settled_picture(&mut stage, pose([100.0, 30.0, z], [100.0, 20.0, 100.0]));
        stage
            .app
            .world_mut()
            .query_filtered::<&Mesh3d, With<WorldObject>>()
            .single(stage.app.world())
            .unwrap()
            .id()
    };
    let [near, far, near_again] = [101.0, 390.0, 101.0].map(&mut meshes_from);
    assert!(near != far && near == near_again);

    let lens = PerspectiveProjection { fov: 0.1, far: 1e4, ..default() };
    stage.app.world_mut().entity_mut(stage.camera).insert(Projection::Perspective(lens));
    let [stand_in, real, none] = [None, Some(Order::Pin), Some(Order::Destroy)].map(|order| {
        order.into_iter().for_each(|order| {
            with_objects(stage.app.world_mut(), |objects| objects.order("keep", order)).unwrap()
        });
        let picture = settled_picture(&mut stage, pose([300.0, 60.0, 700.0], [100.0, 24.0, 100.0]));
        assert_eq!(
            [count::<With<StandIn>>(&mut stage), count::<With<WorldObject>>(&mut stage)],
            [order.is_none(), order == Some(Order::Pin)].map(usize::from)
        );
        picture
    });
    wold_testkit::desk::keep("stand_in", &[&stand_in, &real]);
    assert!(
        difference(&stand_in, &real) < 0.25 * difference(&none, &real),
        "{} {}",
        difference(&stand_in, &real),
        difference(&none, &real)
    );
}
