//! The shadows of far mountains and woods, and of clouds.

use bevy::prelude::*;
use bevy_wold::LiveReload;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Clouds, Sunlight};
use image::Rgb32FImage;
use wold_core::{Raster, Rect};
use wold_testkit::level;
use wold_testkit::prelude::*;

use crate::Meter;

/// Two pictures, which tell how much shadows darken each place.
struct Shade {
    with: Rgb32FImage,
    without: Rgb32FImage,
}

impl Shade {
    fn of(meter: &mut Meter, name: &str) -> Self {
        meter.app.resource_mut::<SkySettings>().shadows = false;
        let without = meter.picture("no shadows");
        meter.app.resource_mut::<SkySettings>().shadows = true;
        Self { with: meter.picture(name), without }
    }

    /// The share of its red light that shadows leave a place.
    fn light_at(&self, meter: &Meter, place: Vec3) -> f32 {
        meter.color_at(&self.with, place).x / meter.color_at(&self.without, place).x
    }

    /// The x at which a shadow that covers `from` ends, on level ground to the east of there.
    fn end(&self, meter: &Meter, from: Vec3, step: f32) -> f32 {
        // Under a low sun the ground's grain shades single pixels, so a few side by side are averaged.
        let light_around = |place: Vec3| {
            let beside =
                [-2.0, -1.0, 0.0, 1.0, 2.0].map(|index| place + Vec3::Z * 2.5 * step * index);
            beside.iter().map(|&place| self.light_at(meter, place)).sum::<f32>() / 5.0
        };
        let in_shadow = light_around(from);
        assert!(in_shadow < 0.75, "{from} has {in_shadow} of its light");
        let mut places = (0..).map(|index| from + Vec3::X * step * index as f32);
        places.find(|&place| light_around(place) > in_shadow.midpoint(1.0)).unwrap().x
    }
}

/// Puts the sun in the west, so low that a shadow is some times as long as its caster is high.
fn set_sun(meter: &mut Meter, length_per_height: f32) {
    let elevation = Some(length_per_height.recip().atan().to_degrees());
    *meter.app.resource_mut::<Sunlight>() =
        Sunlight { azimuth: Some(270.0), elevation, ..default() };
}

#[test]
fn a_peaks_shadow_ends_ten_kilometres_off_where_geometry_says_and_follows_sculpting() {
    let peak = |height: f32| {
        move |x: f32, z: f32| (height - x.hypot(0.3 * z) * 0.7).clamp(0.0, height - 40.0)
    };
    let world = ScratchWorld::from_heights(40.0, 320, "", peak(1540.0));
    let mut meter = Meter::new(&world, uvec2(256, 256));
    meter.app.world_mut().init_resource::<LiveReload>();
    set_sun(&mut meter, 10_000.0 / 1500.0);
    // The summit is a cap 57 m in radius.
    let assert_ends_at = |meter: &mut Meter, expected: f32| {
        meter.app.look(pose([9000.0, 3000.0, 9500.0], [9000.0, 0.0, 0.0]));
        let end = Shade::of(meter, "peak").end(meter, vec3(6000.0, 0.0, 0.0), 20.0);
        assert!((end / expected - 1.0).abs() < 0.02, "it ends at {end}, and not at {expected}");
    };
    assert_ends_at(&mut meter, 10_057.0);

    let lowered = peak(1240.0);
    let heights = Raster::from_fn(Rect::sized([-320; 2], 641, 641), |[x, z]| {
        lowered(40.0 * x as f32, 40.0 * z as f32)
    });
    world.import(&heights, [-12_800.0; 2], 40.0);
    world.bake();
    meter.app.activate(false);
    meter.app.wait_until(|app| {
        app.with_ground(|ground| ground.height_f64(default())).is_some_and(|height| height < 1300.0)
    });
    assert_ends_at(&mut meter, 8057.0);
}

#[test]
fn a_ridges_shadow_runs_on_past_the_cascades_with_no_jump() {
    let ridge = |x: f32, _| (320.0 - x.abs()).clamp(0.0, 300.0);
    let world = ScratchWorld::from_heights(10.0, 400, "", ridge);
    let mut meter = Meter::new(&world, uvec2(512, 384));
    set_sun(&mut meter, 5.0);
    meter.app.look(pose([1520.0, 350.0, 1000.0], [1520.0, 0.0, 0.0]));
    let shade = Shade::of(&mut meter, "ridge");

    // The ground's own grain is averaged out over a band, which is as wide as a step of the loop below.
    let red_across = |picture: &Rgb32FImage, z: f32| {
        let band = Rect::sized([0, -10], 40, 20).points();
        let places = band.map(|[x, row]| vec3(1220.0 + 5.0 * x as f32, 0.0, z + 5.0 * row as f32));
        places.map(|place| meter.color_at(picture, place).x).sum::<f32>() / 800.0
    };
    // Under so low a sun, lit ground varies from band to band, so all are held against one mean.
    let sunlit_bands = (0..10).map(|band| red_across(&shade.without, 400.0 - 300.0 * band as f32));
    let sunlit = sunlit_bands.sum::<f32>() / 10.0;
    let light_across = |z: f32| red_across(&shade.with, z) / sunlit;
    let mut nearer = light_across(400.0);
    for metres in (700..4000).step_by(100) {
        let from = vec3(1320.0, 0.0, 1000.0 - metres as f32);
        let end = shade.end(&meter, from, 2.0);
        assert!((end / 1520.0 - 1.0).abs() < 0.02, "{metres} m off it ends at {end}");
        let light = light_across(from.z);
        let is_even = light < 0.3 && (light - nearer).abs() < 0.04;
        assert!(is_even, "{metres} m off it has {light} of its light, and before that {nearer}");
        nearer = light;
    }
}

#[test]
fn a_wood_and_a_tower_cast_shadows_far_beyond_the_cascades() {
    let trees = "[[vegetation]]\nname = 'spruces'\nspecies = 'spruce'\nvariants = 1\ndensity = 0.015\nprobability = 0\n";
    let wood = "area = [{ id = 'wood', polygon = [[-200, -900], [0, -900], [0, -600], [-200, -600]], grow = ['spruces'] }]";
    let world = ScratchWorld::from_heights(4.0, 400, "", level).with_tables(trees).with_layer(wood);
    let mut meter = Meter::new(&world, uvec2(512, 384));
    set_sun(&mut meter, 8.0);
    meter.add_box(vec3(40.0, 30.0, 60.0), vec3(-20.0, 15.0, -400.0));
    meter.app.look(pose([0.0, 600.0, 1500.0], [0.0, 0.0, -600.0]));
    let shade = Shade::of(&mut meter, "far wood");

    let behind_wood = shade.end(&meter, vec3(40.0, 0.0, -750.0), 4.0);
    assert!((80.0..200.0).contains(&behind_wood), "{behind_wood}");
    let behind_tower = shade.end(&meter, vec3(60.0, 0.0, -400.0), 4.0);
    assert!((215.0..265.0).contains(&behind_tower), "{behind_tower}");
}

#[test]
fn cloud_shadows_drift_over_the_ground_and_a_games_own_meshes_alike() {
    let world = ScratchWorld::from_heights(20.0, 150, "", level);
    let mut meter = Meter::new(&world, uvec2(160, 160));
    meter.app.resource_mut::<Clouds>().cover = Some(0.6);
    meter.app.look(pose([0.0, 6000.0, 1.0], [0.0; 3]));
    let places: Vec<Vec3> = Rect::sized([-10; 2], 21, 21)
        .points()
        .map(|[x, z]| vec3(x as f32, 0.0, z as f32) * 200.0)
        .collect();
    let is_shadowed = |meter: &mut Meter| -> Vec<bool> {
        let shade = Shade::of(meter, "clouds");
        places.iter().map(|&place| shade.light_at(meter, place) < 0.8).collect()
    };
    let differences = |a: &[bool], b: &[bool]| a.iter().zip(b).filter(|(a, b)| a != b).count();

    let on_ground = is_shadowed(&mut meter);
    let shadowed = on_ground.iter().filter(|&&is_shadowed| is_shadowed).count();
    assert!((60..300).contains(&shadowed), "{shadowed} of 441");
    meter.add_box(vec3(5000.0, 2.0, 5000.0), Vec3::ZERO);
    assert!(differences(&on_ground, &is_shadowed(&mut meter)) < 12);

    meter
        .app
        .world_mut()
        .resource_mut::<Time<Virtual>>()
        .advance_by(std::time::Duration::from_secs(60));
    assert!(differences(&on_ground, &is_shadowed(&mut meter)) > 60);
}
