//! Other people's models from `WOLD_SAMPLES`: baked, beside the same files as Bevy loads them.

use std::collections::HashSet;
use std::path::Path;

use bevy::prelude::*;
use bevy_wold::objects::{ModelAnimations, StandaloneModel};
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_mesh::tools::{GltfFile, Scene, authored_levels, take_mipmapped_images};
use wold_source::layers::NewObject;
use wold_testkit::prelude::*;
use wold_testkit::{
    add_plugins_without_sky, difference, keep, plain_camera, sample_models, spawn_world,
};

use crate::farm::set_up_as_game;

const YAW_DEGREES: f32 = 25.0;
/// The moment at which animations are compared.
const POSE_SECONDS: f32 = 1.2;

/// A world whose zone `village` has models in rows of four.
struct Village {
    world: ScratchWorld,
    /// Each model's asset path, and where it stands.
    models: Vec<(String, Transform)>,
}

impl Village {
    fn new() -> Self {
        Self { world: ScratchWorld::wide_plain(), models: Vec::new() }
    }

    /// Copies a model into the world, and puts it in the next place.
    fn place(&mut self, file: &Path, scale: f32) {
        let column = self.models.len() % 4;
        let row = self.models.len() / 4;
        let at = vec3(96.0 + 2.7 * column as f32, 0.5, 100.0 - 3.0 * row as f32);
        let mut object = NewObject::new(file, at.xz().as_dvec2().to_array());
        object.height = Some(at.y.into());
        object.yaw = YAW_DEGREES.into();
        object.scale = scale.into();
        object.zone = Some("village".into());
        wold_source::editing::change(&self.world.source(), |draft| draft.place(&object)).unwrap();

        let transform = Transform::from_translation(at)
            .with_rotation(Quat::from_rotation_y(YAW_DEGREES.to_radians()))
            .with_scale(Vec3::splat(scale));
        self.models.push((format!("assets/{}", file.file_name().unwrap().display()), transform));
    }

    /// Bakes, and starts a game whose asset folder is the source world, so that it can load the models too.
    fn start_game(&self) -> HeadlessApp {
        self.world.bake();
        let folder = self.world.source();
        let mut app =
            HeadlessApp::new(&folder, [480, 320], Backend::Gpu, add_plugins_without_sky).unwrap();
        app.set_on_camera(plain_camera());
        set_up_as_game(&mut app);
        spawn_world(app.world_mut(), "baked/world.wold");
        app
    }

    /// Takes the baked objects away, and has Bevy load the same files. Returns the picture in between.
    fn swap_for_bevys_own(&self, app: &mut HeadlessApp) -> RgbImage {
        app.with_objects(|objects| objects.order("village", Order::Destroy)).unwrap();
        let empty = app.settled_picture();
        let mut roots = Vec::new();
        for (path, transform) in &self.models {
            let scene = app.load(&format!("{path}#Scene0"));
            roots.push(app.spawn((WorldAssetRoot(scene), *transform)));
        }
        app.wait_until(|app| {
            roots.iter().all(|&root| {
                let WorldAssetRoot(scene) = app.get(root);
                let is_loaded = app.resource::<AssetServer>().is_loaded_with_dependencies(scene);
                is_loaded && app.has::<Children>(root)
            })
        });
        empty
    }
}

/// How many different base colour textures the spawned meshes have.
fn count_color_textures(app: &mut HeadlessApp) -> usize {
    let mut textures = HashSet::new();
    for entity in app.entities_with::<MeshMaterial3d<StandardMaterial>>() {
        let MeshMaterial3d::<StandardMaterial>(material) = app.get(entity);
        textures.extend(app.asset(material).base_color_texture.as_ref().map(Handle::id));
    }
    textures.len()
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn a_village_of_sample_files_looks_as_it_does_when_bevy_loads_it_and_each_texture_loads_once() {
    let mut village = Village::new();
    let kits = [("kaykit_medieval", "gltf"), ("kaykit_dungeon", "glb"), ("kenney", "glb")];
    for (folder, extension) in kits {
        for file in sample_models(folder, extension) {
            village.place(&file, 1.0);
        }
    }
    let mut app = village.start_game();
    let baked = app.picture_from(pose([100.0, 8.0, 108.0], [100.0, 0.5, 96.5]));
    assert_eq!(count_color_textures(&mut app), kits.len());

    let empty = village.swap_for_bevys_own(&mut app);
    let direct = app.settled_picture();
    keep("village", &[&baked, &direct]);
    let error = difference(&baked, &direct) / difference(&empty, &direct);
    assert!(error < 0.04, "{error}");
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn sample_files_look_alike_in_a_preview_and_in_a_world() {
    let kits = [
        ("kaykit_medieval", "gltf"),
        ("kaykit_dungeon", "glb"),
        ("kenney", "glb"),
        ("khronos/SimpleSkin", "gltf"),
        ("khronos/AnimatedMorphCube", "glb"),
        ("khronos/Box With Spaces", "gltf"),
        ("../../cases/models", "glb"),
        ("../../cases/models", "gltf"),
    ];
    let files: Vec<_> = kits.iter().flat_map(|(kit, ending)| sample_models(kit, ending)).collect();
    let world = ScratchWorld::wide_plain();
    // The models stand in the air, far enough apart that each has a picture to itself.
    let place = |index: usize| vec3(100.0 + 12.0 * index as f32, 300.0, 100.0);
    for (index, file) in files.iter().enumerate() {
        let mut object = NewObject::new(file, place(index).xz().as_dvec2().to_array());
        object.height = Some(place(index).y.into());
        object.zone = Some("models".into());
        wold_source::editing::change(&world.source(), |draft| draft.place(&object)).unwrap();
    }
    world.bake();
    let mut app = world.app(Backend::Gpu, [64, 64], DebugView::Lit);
    // A preview shows the finest level, which a world would not in so small a picture.
    app.resource_mut::<ObjectSettings>().error_pixels = 1e-3;
    app.add_sun(vec3(-0.4, -0.6, -1.0));
    let pictures = |app: &mut HeadlessApp| -> Vec<RgbImage> {
        let view =
            |index: usize| pose(place(index) + vec3(1.0, 2.0, 4.0), place(index) + Vec3::Y * 0.5);
        (0..files.len()).map(|index| app.picture_from(view(index))).collect()
    };
    let baked = pictures(&mut app);

    app.with_objects(|objects| objects.order("models", Order::Destroy)).unwrap();
    for (index, file) in files.iter().enumerate() {
        let mut scene = GltfFile::open_standalone(file).unwrap().read().unwrap();
        let images = take_mipmapped_images(&mut scene, file).unwrap();
        let levels = authored_levels(&scene.model);
        let Scene { model, geometries, materials, .. } = scene;
        let mut commands = app.world_mut().commands();
        let mut entity = commands.spawn(Transform::from_translation(place(index)));
        entity.queue(StandaloneModel { model, geometries, materials, images, levels });
    }
    for ((file, baked), previewed) in files.iter().zip(&baked).zip(pictures(&mut app)) {
        let error = difference(baked, &previewed) / difference(baked, &RgbImage::new(64, 64));
        assert!(error < 0.06, "{}: {error}", file.display());
    }
}

/// Holds an entity's `AnimationPlayer` at one moment of a clip.
fn hold_pose(app: &mut HeadlessApp, player: Entity, clip: AnimationNodeIndex) {
    app.get_mut::<AnimationPlayer>(player).play(clip).set_seek_time(POSE_SECONDS).set_speed(0.0);
}

/// Gives the player of a model that Bevy has loaded a graph of its file's first clip.
fn add_first_clip(app: &mut HeadlessApp, player: Entity) -> AnimationNodeIndex {
    let root = app.lineage(player).into_iter().find(|&entity| app.has::<WorldAssetRoot>(entity));
    let WorldAssetRoot(scene) = app.get(root.unwrap());
    let clip = app.load(&format!("{}#Animation0", scene.path().unwrap().without_label()));
    let (graph, node) = AnimationGraph::from_clip(clip);
    let graph = app.add_asset(graph);
    app.insert(player, AnimationGraphHandle(graph));
    node
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn skins_morphs_animations_and_normal_maps_of_sample_files_survive_the_bake() {
    let mut village = Village::new();
    for (folder, extension, scale) in [
        ("khronos/SimpleSkin", "gltf", 1.0),
        ("khronos/AnimatedMorphCube", "glb", 0.9),
        ("khronos/Box With Spaces", "gltf", 0.9),
    ] {
        village.place(sample_models(folder, extension).first().unwrap(), scale);
    }
    let mut app = village.start_game();
    let resting = app.picture_from(pose([99.0, 3.0, 107.5], [99.0, 1.0, 100.0]));
    for player in app.entities_with::<ModelAnimations>() {
        let (_, clip) = app.get::<ModelAnimations>(player).iter().next().unwrap();
        hold_pose(&mut app, player, clip);
    }
    let baked = app.settled_picture();

    village.swap_for_bevys_own(&mut app);
    for player in app.entities_with::<AnimationPlayer>() {
        let clip = add_first_clip(&mut app, player);
        hold_pose(&mut app, player, clip);
    }
    // Bevy loads the clips anew, which takes a while.
    let comes_to_agree = (0..20).any(|_| {
        let direct = app.settled_picture();
        keep("animated", &[&resting, &baked, &direct]);
        difference(&baked, &direct) < 0.15 * difference(&baked, &resting)
    });
    assert!(comes_to_agree);
}
