//! Bevy's usual camera features each reach ground, plants and objects, with no validation error and no NaN.

use bevy::anti_alias::taa::TemporalAntiAliasing;
use bevy::core_pipeline::prepass::{DeferredPrepass, DepthPrepass};
use bevy::light::atmosphere::ScatteringMedium;
use bevy::light::{
    Atmosphere, AtmosphereEnvironmentMapLight, ClusteredDecal, GeneratedEnvironmentMapLight,
};
use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{
    AtmosphereSettings, DefaultOpaqueRendererMethod, ScreenSpaceAmbientOcclusion,
    ScreenSpaceReflections,
};
use bevy::post_process::bloom::Bloom;
use bevy::prelude::*;
use bevy::render::camera::MipBias;
use bevy::render::occlusion_culling::OcclusionCulling;
use bevy_wold::prelude::*;
use image::{DynamicImage, Rgb32FImage};
use wold_testkit::prelude::*;
use wold_testkit::{HdrTarget, keep, spawn_world, texture};

const SIZE: UVec2 = uvec2(192, 108);

/// A hut, a bush and a Cook-Torrance ball stand in a row before a hill, under Wold's sky.
const LAYER: &str = "
    object = [{ id = 'hut', model = 'assets/hut.glb', at = [-6, 0] }]
    plant = [{ id = 'bush', vegetation = 'bushes', at = [1.5, 0], scale = 2 }]
";
const BUSHES: &str =
    "[[vegetation]]\nname = 'bushes'\nspecies = 'bush'\nvariants = 1\ndensity = 0\n";

/// The pixels that show each kind of thing, by their indices.
struct Masks {
    ground: Vec<usize>,
    plant: Vec<usize>,
    hut: Vec<usize>,
    ball: Vec<usize>,
}

impl Masks {
    fn each(&self) -> [(&str, &[usize]); 4] {
        [("ground", &self.ground), ("plant", &self.plant), ("hut", &self.hut), ("ball", &self.ball)]
    }
}

struct Scene {
    _world: ScratchWorld,
    app: HeadlessApp,
    target: HdrTarget,
    ball: Entity,
}

impl Scene {
    fn new(build: impl FnOnce(&mut App)) -> Self {
        let hill = |_, z: f32| (-0.6 * (z + 5.0)).clamp(0.0, 30.0);
        let world =
            ScratchWorld::from_heights(1.0, 60, "", hill).with_tables(BUSHES).with_layer(LAYER);
        let mut app = HeadlessApp::new(&world.baked(), SIZE.into(), Backend::Gpu, |app| {
            app.add_plugins(WoldPlugins);
            build(app);
        })
        .unwrap();
        app.pause();
        app.resource_mut::<SkySettings>().shadows = false;
        app.resource_mut::<TerrainSettings>().morph = false;
        spawn_world(app.world_mut(), "world.wold");
        let target = HdrTarget::attach(&mut app, SIZE);
        app.look(pose([0.0, 3.0, 16.0], [0.0, 1.0, 0.0]));

        let base = StandardMaterial::from(Color::srgb(0.6, 0.3, 0.2));
        let material = MeshMaterial3d(app.add_asset(CookTorrance::default().over(base)));
        let mesh = Mesh3d(app.add_asset(Mesh::from(Sphere::new(1.6))));
        let ball = app.spawn((mesh, material, Transform::from_xyz(7.0, 1.2, 0.0)));
        Self { _world: world, app, target, ball }
    }

    /// A settled picture, in which every value is a number and none is blown out.
    #[track_caller]
    fn picture(&mut self, name: &str) -> Vec<Vec3> {
        self.app.settle().unwrap();
        // Some features take a few frames to make their textures, and then ask for more shaders.
        self.app.wait_until_steady(4, |app| app.is_compiled());
        let picture: Rgb32FImage = self.target.read(&mut self.app);
        let mut shown = picture.clone();
        for value in shown.iter_mut() {
            *value = value.powf(1.0 / 2.2);
        }
        keep(&format!("camera {name}"), &[&DynamicImage::from(shown).into_rgb8()]);

        let pixels: Vec<Vec3> = picture.pixels().map(|pixel| pixel.0.into()).collect();
        let bad = pixels.iter().filter(|pixel| !pixel.is_finite() || pixel.max_element() > 1000.0);
        assert_eq!(bad.count(), 0, "{name}");
        pixels
    }

    /// The plain picture, and which of its pixels show what.
    fn plain_with_masks(&mut self) -> (Vec<Vec3>, Masks) {
        let plain = self.picture("plain");
        let hut = self.app.object("hut").unwrap();
        let [hut, ball] = [hut, self.ball].map(|entity| {
            self.app.insert(entity, Visibility::Hidden);
            let without = self.picture("hidden");
            self.app.insert(entity, Visibility::Inherited);
            changed(&plain, &without, 0.001)
        });
        self.app.resource_mut::<VegetationSettings>().visible = false;
        let plant = changed(&plain, &self.picture("hidden"), 0.001);
        self.app.resource_mut::<VegetationSettings>().visible = true;

        // The hill fills all the rest.
        let is_ground =
            |index: &usize| ![&hut, &ball, &plant].iter().any(|mask| mask.contains(index));
        let masks =
            Masks { ground: (0..plain.len()).filter(is_ground).collect(), plant, hut, ball };
        for (name, mask) in masks.each() {
            assert!(mask.len() > 150, "the {name} has {} pixels", mask.len());
        }
        (plain, masks)
    }

    /// Has Bevy's atmosphere drawn, at a quality that a software driver can bear.
    fn add_atmosphere(&mut self) {
        let medium = self.app.add_asset(ScatteringMedium::earth(32, 32));
        self.app.spawn(Atmosphere::earth(medium));
        self.app.set_on_camera(AtmosphereSettings {
            transmittance_lut_size: uvec2(64, 32),
            multiscattering_lut_size: uvec2(8, 8),
            sky_view_lut_size: uvec2(40, 20),
            aerial_view_lut_size: uvec3(8, 8, 8),
            ..default()
        });
        // Bevy panics if the camera is inactive in its atmosphere's first frame, as it is while it settles.
        self.app.frames(1);
    }

    /// Covers all that is in view with a decal of pure blue.
    fn add_blue_decal(&mut self) {
        let blue = self.app.add_asset(texture(uvec2(4, 4), |_, _| [0, 0, 255, 255]));
        let decal = ClusteredDecal { base_color_texture: Some(blue), ..default() };
        self.app.spawn((decal, Transform::from_scale(Vec3::splat(150.0))));
    }
}

/// The indices of the pixels that differ by more than a share of their brightness.
fn changed(before: &[Vec3], after: &[Vec3], share: f32) -> Vec<usize> {
    let differs =
        |&index: &usize| before[index].distance(after[index]) > share * before[index].length();
    (0..before.len()).filter(differs).collect()
}

fn mean(picture: &[Vec3], mask: &[usize]) -> Vec3 {
    mask.iter().map(|&index| picture[index]).sum::<Vec3>() / mask.len() as f32
}

/// Asserts that each kind of thing is between `least` and `most` times as bright as it was.
#[track_caller]
fn assert_brightness(masks: &Masks, before: &[Vec3], after: &[Vec3], [least, most]: [f32; 2]) {
    for (name, mask) in masks.each() {
        let ratio = mean(after, mask).length() / mean(before, mask).length();
        assert!((least..most).contains(&ratio), "the {name} is {ratio} times as bright");
    }
}

#[test]
fn an_atmosphere_and_environment_maps_of_the_games_light_everything() {
    let mut scene = Scene::new(|_| ());
    let (plain, masks) = scene.plain_with_masks();

    // A generated map comes while the camera has the sky's light.
    let red = LinearRgba::RED;
    let mut images = scene.app.resource_mut::<Assets<Image>>();
    let one_texel = EnvironmentMapLight::solid_color(&mut images, red).diffuse_map;
    let mut cube = images.remove(&one_texel).unwrap();
    let texel = cube.data.as_ref().unwrap()[..8].to_vec();
    cube.texture_descriptor.size.width = 32;
    cube.texture_descriptor.size.height = 32;
    cube.data = Some(texel.repeat(6 * 32 * 32));
    let environment_map = images.add(cube);
    scene.app.set_on_camera(GeneratedEnvironmentMapLight {
        environment_map,
        intensity: 52_000.0,
        ..default()
    });
    let reddened = scene.picture("generated");
    for (name, mask) in masks.each() {
        assert!(mean(&reddened, mask).x > 1.5 * mean(&plain, mask).x, "{name}");
    }

    // The sky's light returns when the game's goes.
    scene.app.remove::<(GeneratedEnvironmentMapLight, EnvironmentMapLight)>(scene.app.camera);
    assert_brightness(&masks, &plain, &scene.picture("returned"), [0.99, 1.01]);

    // Glass, like Cook-Torrance, asks Bevy how much sun the atmosphere lets through.
    let glass = MeshMaterial3d(scene.app.add_asset(GlassMaterial::default()));
    let mesh = Mesh3d(scene.app.add_asset(Mesh::from(Sphere::new(0.5))));
    scene.app.spawn((mesh, glass, Transform::from_xyz(-1.0, 0.5, 8.0)));
    scene.add_atmosphere();
    for sun_azimuth in [235.0, 200.0, 170.0, 141.0, 123.0] {
        let sky = bevy_wold::sky::Sky { sun_azimuth, ..default() };
        scene.app.resource_mut::<SkySettings>().sky = Some(sky);
        assert_brightness(&masks, &plain, &scene.picture("atmosphere"), [0.3, 2.0]);
    }

    let unlit_by_sky = scene.picture("atmosphere");
    let size = UVec2::splat(32);
    scene.app.set_on_camera(AtmosphereEnvironmentMapLight { intensity: 30.0, size, ..default() });
    assert_brightness(&masks, &unlit_by_sky, &scene.picture("atmosphere light"), [1.3, 40.0]);
}

#[test]
fn ambient_occlusion_mip_bias_and_decals_reach_everything() {
    let mut scene = Scene::new(|_| ());
    let sun = scene
        .app
        .world_mut()
        .spawn((bevy_wold::sky::Sun, DirectionalLight { illuminance: 0.0, ..default() }))
        .id();
    let (plain, masks) = scene.plain_with_masks();
    assert_eq!(scene.app.get::<DirectionalLight>(sun).illuminance, 0.0);

    scene.app.set_on_camera(MipBias(4.0));
    let blurred = changed(&plain, &scene.picture("mip bias"), 0.03);
    for (name, mask) in [("ground", &masks.ground), ("plant", &masks.plant)] {
        assert!(
            mask.iter().filter(|index| blurred.contains(index)).count() > mask.len() / 4,
            "{name}"
        );
    }
    scene.app.set_on_camera(MipBias(0.0));

    scene.app.set_on_camera(ScreenSpaceAmbientOcclusion::default());
    let occluded = scene.picture("ambient occlusion");
    for (name, mask) in masks.each() {
        let is_darker = |&&index: &&usize| occluded[index].length() < 0.85 * plain[index].length();
        assert!(mask.iter().filter(is_darker).count() > 10, "{name}");
    }
    assert_brightness(&masks, &plain, &occluded, [0.3, 1.0]);

    scene.add_blue_decal();
    let painted = scene.picture("decal");
    for (name, mask) in masks.each() {
        let color = mean(&painted, mask);
        assert!(color.z > 4.0 * color.x.max(color.y), "the {name} is {color}");
    }
}

#[test]
fn reflections_show_ground_plants_and_objects_and_deferred_lighting_matches_forward() {
    let mut scene = Scene::new(|_| ());
    let (forward, masks) = scene.plain_with_masks();

    let mut scene =
        Scene::new(|app| _ = app.insert_resource(DefaultOpaqueRendererMethod::deferred()));
    scene.app.set_on_camera((DepthPrepass, DeferredPrepass));
    assert_brightness(&masks, &forward, &scene.picture("deferred"), [0.93, 1.07]);

    // A mirror lies on the ground before the row.
    let mirror = StandardMaterial {
        metallic: 1.0,
        perceptual_roughness: 0.13,
        opaque_render_method: OpaqueRendererMethod::Deferred,
        ..default()
    };
    let material = MeshMaterial3d(scene.app.add_asset(mirror));
    let mesh = Mesh3d(scene.app.add_asset(Mesh::from(Plane3d::new(Vec3::Y, vec2(15.0, 5.0)))));
    scene.app.spawn((mesh, material, Transform::from_xyz(0.0, 0.05, 9.0)));
    let unreflecting = scene.picture("mirror");
    scene.app.set_on_camera(ScreenSpaceReflections {
        linear_steps: 64,
        thickness: 2.0,
        ..default()
    });
    let reflecting = scene.picture("reflections");
    let in_mirror = |changed: Vec<usize>| {
        let first_of_mirror = (SIZE.x * (SIZE.y * 3 / 4)) as usize;
        changed.into_iter().filter(|&index| index >= first_of_mirror).count()
    };

    // Hiding a thing changes its reflection, and the hill's shows where the sky's did.
    assert!(in_mirror(changed(&unreflecting, &reflecting, 0.3)) > 1500);
    scene.app.resource_mut::<VegetationSettings>().visible = false;
    let without_plant = scene.picture("reflections without plant");
    assert!(in_mirror(changed(&reflecting, &without_plant, 0.1)) > 40);
    let hut = scene.app.object("hut").unwrap();
    scene.app.insert(hut, Visibility::Hidden);
    assert!(
        in_mirror(changed(&without_plant, &scene.picture("reflections without hut"), 0.1)) > 40
    );
}

#[test]
fn the_usual_features_work_together() {
    let mut scene = Scene::new(|_| ());
    let (plain, masks) = scene.plain_with_masks();
    scene.app.resource_mut::<SkySettings>().shadows = true;
    scene.add_atmosphere();
    scene.app.set_on_camera((
        AtmosphereEnvironmentMapLight { size: UVec2::splat(32), ..default() },
        TemporalAntiAliasing::default(),
        ScreenSpaceAmbientOcclusion::default(),
        OcclusionCulling,
        Bloom::default(),
    ));
    assert_brightness(&masks, &plain, &scene.picture("forward together"), [0.3, 1.5]);

    scene.app.set_on_camera(ScreenSpaceReflections::default());
    assert_brightness(&masks, &plain, &scene.picture("reflections together"), [0.3, 1.5]);
}

#[test]
fn a_camera_that_is_no_viewer_is_lit_as_a_viewer_is_and_draws_for_its_own_pixels() {
    let spruces =
        "[[vegetation]]\nname = 'spruces'\nspecies = 'spruce'\nvariants = 1\ndensity = 0.01\n";
    let world = ScratchWorld::from_heights(1.0, 150, "", wold_testkit::hills).with_tables(spruces);
    let mut app = HeadlessApp::new(&world.baked(), [768, 384], Backend::Gpu, |app| {
        _ = app.add_plugins(WoldPlugins)
    })
    .unwrap();
    app.pause();
    app.resource_mut::<SkySettings>().shadows = false;
    app.resource_mut::<TerrainSettings>().morph = false;
    spawn_world(app.world_mut(), "world.wold");
    app.set_on_camera(wold_testkit::plain_camera());
    app.use_left_viewport(uvec2(384, 384));
    app.settle_at(pose([0.0, wold_testkit::hills(0.0, 0.0) + 2.0, 0.0], [0.0, 2.0, -50.0]));
    app.frames(2);
    let alone = app.triangles();

    let minimap = app.add_right_camera(uvec2(384, 128), pose([0.0, 150.0, 0.0], [0.0, 0.0, 0.0]));
    let map_of =
        |app: &mut HeadlessApp| wold_testkit::crop(&app.settled_picture(), 384..768, 0..128);
    app.remove::<Viewer>(minimap);
    let as_onlooker = map_of(&mut app);
    app.frames(2);
    let added = app.triangles() - alone;
    assert!(added < 60_000, "{added} triangles are added to {alone}");

    app.insert(minimap, Viewer::default());
    let as_viewer = map_of(&mut app);
    keep("minimap", &[&as_onlooker, &as_viewer]);
    let apart = wold_testkit::difference(&as_onlooker, &as_viewer);
    assert!(apart < 4.0, "{apart}");
}

#[test]
fn a_hole_shows_what_is_beneath_it_with_multisampling_and_a_depth_prepass() {
    let hole = "stamp = [{ id = 'shaft', at = [0, 0], size = [8, 8], hole = true }]";
    let world = ScratchWorld::from_heights(1.0, 30, hole, wold_testkit::level);
    let mut app = world.app(Backend::Gpu, [32, 32], DebugView::Lit);
    app.world_mut().insert_resource(ClearColor(Color::WHITE));
    app.set_on_camera((Msaa::Sample4, DepthPrepass));
    let picture = app.picture_from(pose([0.0, 20.0, 0.0], [0.0; 3]));
    let [red, ..] = picture.get_pixel(16, 16).0;
    assert!(red > 150, "{red}");
}
