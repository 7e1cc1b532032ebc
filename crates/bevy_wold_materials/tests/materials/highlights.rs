//! The Cook-Torrance shader's own pixels.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, texture};

/// A plane that faces +z, under a sun of 1 lux.
struct LitPlane {
    scene: HdrScene,
    plane: Entity,
    sun: Entity,
}

impl LitPlane {
    fn new() -> Self {
        let mut scene = HdrScene::new(17);
        let material = CookTorrance::default().over(default());
        let plane = scene.spawn_mesh(Rectangle::from_length(40.0), material, default());
        let sun = scene.spawn(DirectionalLight { illuminance: 1.0, ..default() });
        Self { scene, plane, sun }
    }

    /// The light that a material sends to the camera. Both angles are degrees from the plane's normal.
    fn reflected(&mut self, material: CookTorranceMaterial, light: f32, view: f32) -> Vec3 {
        let material = self.scene.add_asset(material);
        self.scene.insert(self.plane, MeshMaterial3d(material));
        self.scene.insert(self.sun, facing_plane(light));
        self.scene.set_on_camera(facing_plane(view));
        self.scene.middle_pixel()
    }

    fn set_mesh(&mut self, mesh: Mesh) {
        let mesh = self.scene.add_asset(mesh);
        self.scene.insert(self.plane, Mesh3d(mesh));
    }

    /// Replaces the sun with another light, 60° from the normal.
    fn set_light(&mut self, light: impl Bundle) {
        self.scene.despawn(self.sun);
        self.sun = self.scene.spawn((light, facing_plane(60.0)));
    }
}

/// Faces the plane's middle from 10 m away, at some degrees from its normal.
fn facing_plane(degrees: f32) -> Transform {
    let place = Quat::from_rotation_y(degrees.to_radians()) * Vec3::Z * 10.0;
    Transform::from_translation(place).looking_at(Vec3::ZERO, Vec3::Y)
}

fn shiny(roughness: f32, reflectance: f32) -> CookTorrance {
    CookTorrance { roughness, reflectance, ..default() }
}

/// Checks that each channel is within 1% of what is expected.
#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    let tolerance = 0.01 * expected + 1e-4;
    assert!((found - expected).abs().cmple(tolerance).all(), "{found} is not {expected}");
}

/// The specular BRDF for one material, light and view. Angles are degrees from the normal.
struct KnownAnswer {
    roughness: f32,
    reflectance: f32,
    light: f32,
    view: f32,
    brdf: f32,
}

impl KnownAnswer {
    /// With light and view together and a reflectance of 1, given the value of Mitsuba's distribution D.
    fn from_distribution(roughness: f32, degrees: f32, distribution: f32) -> Self {
        let cos_squared = degrees.to_radians().cos().powi(2);
        let geometry = (2.0 * cos_squared).min(1.0);
        let brdf = distribution * geometry / (4.0 * cos_squared);
        Self { roughness, reflectance: 1.0, light: degrees, view: degrees, brdf }
    }
}

#[test]
fn pixels_match_the_known_answers() {
    let mut plane = LitPlane::new();
    for KnownAnswer { roughness, reflectance, light, view, brdf } in [
        KnownAnswer { roughness: 0.3, reflectance: 0.04, light: 0.0, view: 0.0, brdf: 0.035368 },
        KnownAnswer { roughness: 0.3, reflectance: 0.04, light: 60.0, view: -20.0, brdf: 0.022527 },
        KnownAnswer { roughness: 0.8, reflectance: 1.0, light: 80.0, view: 10.0, brdf: 0.182761 },
        KnownAnswer { roughness: 0.3, reflectance: 10.0, light: 70.0, view: -70.0, brdf: 67.19674 },
        KnownAnswer::from_distribution(0.3, 20.0, 1.040903),
        KnownAnswer::from_distribution(0.115, 5.0, 13.699974),
        KnownAnswer::from_distribution(0.8, 45.0, 0.417009),
    ] {
        let material = shiny(roughness, reflectance).over(Color::BLACK.into());
        let expected = Vec3::splat(brdf * light.to_radians().cos());
        assert_near(plane.reflected(material, light, view), expected);
    }
    for (highlight, peak) in [(Highlight::Phong, 0.035368), (Highlight::None, 0.0)] {
        let material = CookTorrance { highlight, ..shiny(0.3, 0.04) }.over(Color::BLACK.into());
        assert_near(plane.reflected(material, 0.0, 0.0), Vec3::splat(peak));
    }
}

#[test]
fn it_is_finite_at_grazing_angles_and_at_both_ends_of_roughness() {
    let mut ball = LitPlane::new();
    ball.set_mesh(Sphere::new(1.0).mesh().uv(48, 24));
    for roughness in [0.0, 1.0] {
        for light in [0.0, 90.0, 179.0, 180.0] {
            let ramp = Some(CookTorrance::SKIN_RAMP);
            let material = CookTorrance { rim: 1.0, ramp, ..shiny(roughness, 10.0) };
            ball.reflected(material.over(default()), light, 0.0);
            let picture = ball.scene.hdr_picture();
            let is_valid = picture.iter().all(|value| value.is_finite() && *value >= 0.0);
            assert!(is_valid, "{roughness} at {light}");
            let is_lit = picture.iter().any(|value| *value > 0.1);
            assert!(is_lit || light > 90.0, "{roughness} at {light}");
        }
    }
}

#[test]
fn each_rtnl_channel_changes_only_its_own_effect() {
    let albedo = vec3(0.8, 0.4, 0.1);
    let base = StandardMaterial::from_color(LinearRgba::from_vec3(albedo));
    let mut plane = LitPlane::new();
    let ramp = plane.scene.add_asset(texture(uvec2(4, 1), |_, _| [255, 51, 0, 255]));
    // Head on, a Phong exponent n peaks at F0 (4n + 2) / 8π.
    let peak = |exponent: f32, reflectance: f32| {
        Vec3::splat(reflectance * (4.0 * exponent + 2.0) / (8.0 * PI))
    };

    for (texel, diffuse_color, specular) in [
        ([0, 0, 51, 0], albedo, peak(1.0, 2.0)),
        ([255, 0, 51, 0], albedo, peak(150.0, 2.0)),
        ([0, 255, 51, 0], albedo, peak(1.0, 2.0) * albedo),
        ([0, 0, 1, 0], albedo, peak(1.0, 10.0 / 255.0)),
        ([0, 0, 51, 255], albedo * vec3(2.0, 0.4, 0.0), peak(1.0, 2.0)),
    ] {
        let rtnl = plane.scene.add_asset(texture(UVec2::ONE, |_, _| texel));
        let textured = CookTorrance { rtnl: Some(rtnl), ramp: Some(ramp.clone()), ..default() };
        let matt = CookTorrance { highlight: Highlight::None, diffuse: 1.0, ..textured.clone() };
        assert_near(plane.reflected(matt.over(base.clone()), 0.0, 0.0), diffuse_color / PI);
        let glossy = CookTorrance { highlight: Highlight::CookTorrance, diffuse: 0.0, ..textured };
        assert_near(plane.reflected(glossy.over(base.clone()), 0.0, 0.0), specular);
    }
}

#[test]
fn it_takes_lamps_shadows_surroundings_and_fog() {
    // White and matt, under 1 lux at 60°.
    let lit = Vec3::splat(0.5 / PI);
    let mut plane = LitPlane::new();
    let matt = CookTorrance { highlight: Highlight::None, ..shiny(1.0, 0.0) };
    assert_near(plane.reflected(matt.over(default()), 60.0, 0.0), lit);

    // A ball hides each kind of light, once that casts shadows.
    let before_light = Transform::from_translation(0.3 * facing_plane(60.0).translation);
    let ball = plane.scene.spawn_mesh(Sphere::new(0.4), StandardMaterial::default(), before_light);
    // These lumens give 1 lux at 10 m.
    let intensity = 400.0 * PI;
    for (shadow_maps_enabled, expected) in [(false, lit), (true, Vec3::ZERO)] {
        plane.set_light(DirectionalLight { illuminance: 1.0, shadow_maps_enabled, ..default() });
        assert_near(plane.scene.middle_pixel(), expected);
        plane.set_light(PointLight { intensity, range: 90.0, shadow_maps_enabled, ..default() });
        assert_near(plane.scene.middle_pixel(), expected);
        plane.set_light(SpotLight {
            intensity,
            range: 90.0,
            inner_angle: 0.2,
            outer_angle: 0.3,
            shadow_maps_enabled,
            ..default()
        });
        assert_near(plane.scene.middle_pixel(), expected);
    }

    // The spot light turns away.
    let LitPlane { mut scene, sun, .. } = plane;
    scene.despawn(ball);
    scene.insert(sun, facing_plane(60.0).looking_at(Vec3::Y * 9.0, Vec3::Y));
    assert_near(scene.middle_pixel(), Vec3::ZERO);

    let red = LinearRgba::rgb(0.5, 0.0, 0.0);
    let surroundings = EnvironmentMapLight::solid_color(&mut scene.resource_mut(), red);
    let ambient = AmbientLight { color: LinearRgba::GREEN.into(), brightness: 0.25, ..default() };
    scene.set_on_camera((surroundings, ambient));
    assert_near(scene.middle_pixel(), vec3(0.5, 0.25, 0.0));

    scene.set_on_camera(DistanceFog {
        color: LinearRgba::BLUE.into(),
        falloff: FogFalloff::Linear { start: 0.0, end: 20.0 },
        ..default()
    });
    assert_near(scene.middle_pixel(), vec3(0.25, 0.125, 0.5));
}

#[test]
fn a_normal_map_bends_light_alike_with_tangents_and_without() {
    let high_sun = Transform::default().looking_to(vec3(0.0, -1.0, -0.3), Vec3::Z);
    let mut plane = LitPlane::new();
    let normal_map = plane.scene.add_asset(texture(UVec2::ONE, |_, _| [190, 170, 230, 255]));
    let base = StandardMaterial { normal_map_texture: Some(normal_map), ..default() };

    let lit_from_side = plane.reflected(CookTorrance::default().over(base), 50.0, 0.0);
    let unbent = 50_f32.to_radians().cos() / PI;
    assert!(lit_from_side.x > 1.2 * unbent);
    plane.scene.insert(plane.sun, high_sun);
    let lit_from_above = plane.scene.middle_pixel();

    plane.set_mesh(Mesh::from(Rectangle::from_length(40.0)).with_generated_tangents().unwrap());
    assert_near(lit_from_above, plane.scene.middle_pixel());
    plane.scene.insert(plane.sun, facing_plane(50.0));
    assert_near(lit_from_side, plane.scene.middle_pixel());
}
