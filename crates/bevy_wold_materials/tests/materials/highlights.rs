//! The Cook-Torrance shader's own pixels.

use std::f32::consts::PI;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;

use wold_testkit::set::{Set, texture};

/// A plane that faces +z, and a sun of 1 lux.
struct Bench {
    set: Set,
    plane: Entity,
    sun: Entity,
}

fn at(degrees: f32) -> Transform {
    Transform::from_translation(Quat::from_rotation_y(degrees.to_radians()) * Vec3::Z * 10.0)
        .looking_at(Vec3::ZERO, Vec3::Y)
}

fn shiny(roughness: f32, reflectance: f32) -> CookTorrance {
    let mut own = CookTorrance::default();
    (own.roughness, own.reflectance) = (roughness, reflectance);
    own
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3) {
    assert!(
        (found - expected).abs().cmple(0.01 * expected + 1e-4).all(),
        "{found} is not {expected}"
    );
}

impl Bench {
    fn new() -> Self {
        let mut set = Set::new(17, |_| ());
        let plane = set.spawn(
            Rectangle::from_length(40.0),
            CookTorrance::default().over(default()),
            default(),
        );
        Self {
            sun: set.world().spawn(DirectionalLight { illuminance: 1.0, ..default() }).id(),
            set,
            plane,
        }
    }

    fn see(&mut self, material: CookTorranceMaterial, [light, view]: [f32; 2]) -> Vec3 {
        let material = MeshMaterial3d(self.set.add(material));
        self.set.world().entity_mut(self.plane).insert(material);
        self.set.world().entity_mut(self.sun).insert(at(light));
        self.set.camera().insert(at(view));
        self.set.middle()
    }
}

#[test]
fn pixels_match_the_known_answers() {
    let mut bench = Bench::new();
    // The last three follow from Mitsuba's D, with light and view together.
    let head_on = |roughness: f32, degrees: f32, d: f32| {
        (
            roughness,
            1.0,
            [degrees; 2],
            d * (2.0 * degrees.to_radians().cos().powi(2)).min(1.0)
                / (4.0 * degrees.to_radians().cos().powi(2)),
        )
    };
    for (roughness, reflectance, angles, specular) in [
        (0.3, 0.04, [0.0, 0.0], 0.035368),
        (0.3, 0.04, [60.0, -20.0], 0.022527),
        (0.8, 1.0, [80.0, 10.0], 0.182761),
        (0.3, 10.0, [70.0, -70.0], 67.19674),
        head_on(0.3, 20.0, 1.040903),
        head_on(0.115, 5.0, 13.699974),
        head_on(0.8, 45.0, 0.417009),
    ] {
        assert_near(
            bench.see(shiny(roughness, reflectance).over(Color::BLACK.into()), angles),
            Vec3::splat(specular * angles[0].to_radians().cos()),
        );
    }
    for (highlight, peak) in [(Highlight::Phong, 0.035368), (Highlight::None, 0.0)] {
        let mut own = shiny(0.3, 0.04);
        own.highlight = highlight;
        assert_near(bench.see(own.over(Color::BLACK.into()), [0.0; 2]), Vec3::splat(peak));
    }
}

#[test]
fn it_is_finite_at_grazing_angles_and_at_both_ends_of_roughness() {
    let mut bench = Bench::new();
    let ball = Mesh3d(bench.set.add(Sphere::new(1.0).mesh().uv(48, 24)));
    bench.set.world().entity_mut(bench.plane).insert(ball);
    for (roughness, light) in [0.0, 1.0]
        .into_iter()
        .flat_map(|roughness| [0.0, 90.0, 179.0, 180.0].map(|light| (roughness, light)))
    {
        let mut own = shiny(roughness, 10.0);
        (own.rim, own.ramp) = (1.0, Some(CookTorrance::SKIN_RAMP));
        bench.see(own.over(default()), [light, 0.0]);
        let picture = bench.set.picture();
        assert!(
            picture.iter().all(|light| light.is_finite() && *light >= 0.0)
                && (light > 90.0 || picture.iter().any(|light| *light > 0.1)),
            "{roughness} at {light}"
        );
    }
}

#[test]
fn each_rtnl_channel_changes_only_its_own_effect() {
    let (mut bench, base) = (Bench::new(), vec3(0.8, 0.4, 0.1));
    let ramp = bench.set.add(texture([4, 1], |_, _| [255, 51, 0, 255]));
    let mut parts = |texel: [u8; 4]| {
        let mut own = CookTorrance::default();
        (own.rtnl, own.ramp) =
            (Some(bench.set.add(texture([1, 1], |_, _| texel))), Some(ramp.clone()));
        [(Highlight::None, 1.0), (Highlight::CookTorrance, 0.0)].map(|(highlight, diffuse)| {
            (own.highlight, own.diffuse) = (highlight, diffuse);
            bench.see(own.clone().over(Color::from(LinearRgba::from_vec3(base)).into()), [0.0; 2])
        })
    };
    // Head on, a Phong exponent n peaks at F0 (4n + 2) / 8π.
    let peak = |exponent: f32, reflectance: f32| {
        Vec3::splat(reflectance * (4.0 * exponent + 2.0) / (8.0 * PI))
    };
    for (texel, diffuse, specular) in [
        ([0, 0, 51, 0], base, peak(1.0, 2.0)),
        ([255, 0, 51, 0], base, peak(150.0, 2.0)),
        ([0, 255, 51, 0], base, peak(1.0, 2.0) * base),
        ([0, 0, 1, 0], base, peak(1.0, 10.0 / 255.0)),
        ([0, 0, 51, 255], base * vec3(2.0, 0.4, 0.0), peak(1.0, 2.0)),
    ] {
        parts(texel)
            .into_iter()
            .zip([diffuse / PI, specular])
            .for_each(|(found, expected)| assert_near(found, expected));
    }
}

#[test]
fn it_takes_lamps_shadows_surroundings_and_fog() {
    let mut bench = Bench::new();
    let mut matt = shiny(1.0, 0.0);
    matt.highlight = Highlight::None;
    let white = matt.over(default());
    assert_near(bench.see(white.clone(), [60.0, 0.0]), Vec3::splat(0.5 / PI));
    let blocker = bench.set.spawn(
        Sphere::new(0.4),
        StandardMaterial::default(),
        at(60.0).with_translation(0.3 * at(60.0).translation),
    );
    let lumens = 400.0 * PI;
    for kind in 0..3 {
        for casts in [false, true] {
            bench.set.world().despawn(bench.sun);
            let mut light = bench.set.world().spawn(at(60.0));
            bench.sun = match kind {
                0 => light.insert(DirectionalLight {
                    illuminance: 1.0,
                    shadow_maps_enabled: casts,
                    ..default()
                }),
                1 => light.insert(PointLight {
                    intensity: lumens,
                    range: 90.0,
                    shadow_maps_enabled: casts,
                    ..default()
                }),
                _ => light.insert(SpotLight {
                    intensity: lumens,
                    range: 90.0,
                    inner_angle: 0.2,
                    outer_angle: 0.3,
                    shadow_maps_enabled: casts,
                    ..default()
                }),
            }
            .id();
            assert_near(bench.set.middle(), Vec3::splat(if casts { 0.0 } else { 0.5 / PI }));
        }
    }
    bench.set.world().despawn(blocker);
    bench.set.world().entity_mut(bench.sun).insert(at(60.0).looking_at(Vec3::Y * 9.0, Vec3::Y));
    assert_near(bench.set.middle(), Vec3::ZERO);
    let around = EnvironmentMapLight::solid_color(
        &mut bench.set.world().resource_mut::<Assets<Image>>(),
        LinearRgba::rgb(0.5, 0.0, 0.0),
    );
    bench.set.camera().insert((
        around,
        AmbientLight { color: Color::linear_rgb(0.0, 1.0, 0.0), brightness: 0.25, ..default() },
    ));
    assert_near(bench.set.middle(), vec3(0.5, 0.25, 0.0));
    bench.set.camera().insert(DistanceFog {
        color: Color::linear_rgb(0.0, 0.0, 1.0),
        falloff: FogFalloff::Linear { start: 0.0, end: 20.0 },
        ..default()
    });
    assert_near(bench.set.middle(), vec3(0.25, 0.125, 0.5));
}

#[test]
fn a_normal_map_bends_light_alike_with_tangents_and_without() {
    let mut bench = Bench::new();
    let base = StandardMaterial {
        normal_map_texture: Some(bench.set.add(texture([1, 1], |_, _| [190, 170, 230, 255]))),
        ..default()
    };
    let without = bench.see(CookTorrance::default().over(base), [50.0, 0.0]);
    bench
        .set
        .world()
        .entity_mut(bench.sun)
        .insert(Transform::default().looking_to(vec3(0.0, -1.0, -0.3), Vec3::Z));
    let from_above = bench.set.middle();
    let mesh = Mesh3d(
        bench.set.add(Mesh::from(Rectangle::from_length(40.0)).with_generated_tangents().unwrap()),
    );
    bench.set.world().entity_mut(bench.plane).insert(mesh);
    assert_near(from_above, bench.set.middle());
    bench.set.world().entity_mut(bench.sun).insert(at(50.0));
    assert_near(without, bench.set.middle());
    assert!(without.x > 1.2 * 50_f32.to_radians().cos() / PI);
}
