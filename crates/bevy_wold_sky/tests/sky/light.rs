//! Light and exposure, by day and by night.

use std::f32::consts::PI;

use bevy::camera::Exposure;
use bevy::prelude::*;
use bevy_wold::sky::{Clock, Sunlight};
use bevy_wold::{LitAtNight, Season};
use wold_testkit::prelude::*;
use wold_testkit::{keep, level, mean_color, pixel_share};

use crate::{Meter, sky_app};

/// A dense wood that covers the eastern half of the ground.
const WOOD: &str = "[[vegetation]]\nname = 'oaks'\nspecies = 'oak'\nvariants = 1\ndensity = 0.007\nspacing = 9\nprobability = 0\n";
const WOODED_AREA: &str = "area = [{ id = 'wood', polygon = [[0, -90], [180, -90], [180, 90], [0, 90]], grow = ['oaks'] }]";

#[test]
fn noon_dusk_and_full_moon_are_readable_in_the_open_and_in_a_wood() {
    let world =
        ScratchWorld::from_heights(1.0, 200, "", level).with_tables(WOOD).with_layer(WOODED_AREA);
    let mut app = sky_app(&world, uvec2(192, 108));
    let mut unreadable = Vec::new();
    for (place, x) in [("open", -120.0), ("wood", 90.0)] {
        app.settle_at(pose([x, 1.7, 0.0], [x + 4.0, 1.2, 20.0]));
        let trees = app.plants_near(vec2(x, 0.0), 25.0).len();
        assert_eq!(trees > 8, place == "wood", "{trees}");
        for (time, hour, band) in
            [("noon", 12.0, 45.0..170.0), ("dusk", 19.4, 28.0..150.0), ("moon", 0.0, 14.0..80.0)]
        {
            app.world_mut().insert_resource(Clock::stopped_at(hour, Season::SUMMER));
            let picture = app.settled_picture();
            keep(&format!("sky {place} {time}"), &[&picture]);
            let brightness = mean_color(&picture).dot(vec3(0.2126, 0.7152, 0.0722));
            let clipped = pixel_share(&picture, |pixel| {
                pixel.iter().all(|&value| value < 3) || pixel.iter().all(|&value| value > 252)
            });
            if !band.contains(&brightness) || clipped >= 0.02 {
                unreadable
                    .push(format!("{place} at {time}: mean {brightness:.0}, {clipped:.3} clipped"));
            }
        }
    }
    assert!(unreadable.is_empty(), "{unreadable:#?}");
}

#[test]
fn a_lamp_comes_on_at_dusk_and_lights_the_ground_by_the_inverse_square() {
    const CANDELA: f32 = 300.0;
    let world = ScratchWorld::from_heights(1.0, 60, "", level);
    let mut meter = Meter::new(&world, uvec2(128, 128));
    meter.app.look(pose([0.0, 30.0, 0.01], [0.0; 3]));
    meter.add_box(vec3(3.0, 0.1, 3.0), vec3(-8.0, 0.0, 0.0));
    let light = PointLight { intensity: 4.0 * PI * CANDELA, range: 200.0, ..default() };
    let post = meter.app.spawn((LitAtNight, Transform::default(), Visibility::Visible));
    let lamp = meter.app.spawn((light, Transform::default(), ChildOf(post)));
    let glowing = StandardMaterial { emissive: LinearRgba::RED, ..default() };
    let pane = meter.app.add_asset(glowing);
    meter.app.spawn((MeshMaterial3d(pane.clone()), ChildOf(post)));

    meter.app.frames(3);
    assert_eq!(meter.app.get::<PointLight>(lamp).intensity, 0.0);
    assert_eq!(meter.app.asset(&pane).emissive.red, 0.0);

    meter.app.world_mut().insert_resource(Clock::stopped_at(0.0, Season::SUMMER));
    meter.app.insert(lamp, Transform::from_xyz(0.0, 1e4, 0.0));
    let moonlit = meter.picture("no lamp");
    assert_eq!(meter.app.asset(&pane).emissive.red, 1.0);
    let mut added_at = |place: Vec3, height: f32| {
        meter.app.insert(lamp, Transform::from_translation(place + Vec3::Y * height));
        let lit = meter.picture("lamp");
        let exposure = meter.app.get::<Exposure>(meter.app.camera).exposure();
        let added = meter.color_at(&lit, place).y - meter.color_at(&moonlit, place).y;
        (added / exposure, added / meter.color_at(&moonlit, place).y)
    };
    let [(near, against_moon), (middle, _), (far, _)] =
        [3.0, 6.0, 12.0].map(|height| added_at(Vec3::ZERO, height));
    assert!((near / middle / 4.0 - 1.0).abs() < 0.03, "{near} and {middle}");
    assert!((middle / far / 4.0 - 1.0).abs() < 0.03, "{middle} and {far}");
    assert!(against_moon > 10.0, "{against_moon}");

    // A grey of 0.2 under 300 cd at 5 m has the luminance that a meter would show.
    let (luminance, _) = added_at(vec3(-8.0, 0.05, 0.0), 5.0);
    assert!((luminance / (0.2 / PI * CANDELA / 25.0) - 1.0).abs() < 0.12, "{luminance}");
}

#[test]
fn the_foot_of_a_wall_a_valley_and_a_room_are_dimmer_than_open_shade_and_not_black() {
    let gorge = |x: f32, _| ((x - 150.0).abs() * 1.2 - 2.0).clamp(0.0, 50.0) - 50.0;
    let world = ScratchWorld::from_heights(1.0, 240, "", gorge);
    let mut meter = Meter::new(&world, uvec2(192, 108));
    // With the sun just set, all light is the sky's.
    meter.app.resource_mut::<Sunlight>().elevation = Some(-2.0);
    meter.add_box(vec3(1.0, 6.0, 12.0), vec3(-10.0, 3.0, 0.0));
    meter.add_box(vec3(8.0, 0.3, 8.0), vec3(8.0, 3.0, 0.0));

    let mut dimming = |eye: Vec3, places: &[Vec3]| -> Vec<f32> {
        meter.app.look(pose(eye, places[0]));
        let shaded = meter.picture("sky visibility");
        // The same ground is seen in a world that is level and empty.
        let bare = ScratchWorld::from_heights(1.0, 240, "", |_, _| places[0].y);
        let mut open = Meter::new(&bare, uvec2(192, 108));
        open.app.resource_mut::<Sunlight>().elevation = Some(-2.0);
        open.app.look(pose(eye, places[0]));
        let unshaded = open.picture("open shade");
        places
            .iter()
            .map(|&at| meter.color_at(&shaded, at).y / open.color_at(&unshaded, at).y)
            .collect()
    };
    let ratios = dimming(
        vec3(0.0, 2.5, 24.0),
        &[vec3(-1.0, 0.0, 6.0), vec3(-9.3, 0.0, 0.0), vec3(8.0, 0.0, 0.0)],
    );
    let [in_the_open, by_wall, under_roof] = ratios[..] else { unreachable!() };
    assert!((0.9..1.05).contains(&in_the_open), "{ratios:?}");
    assert!((0.3..0.8).contains(&by_wall), "{ratios:?}");
    assert!((0.3..0.6).contains(&under_roof), "{ratios:?}");
    let in_gorge = dimming(vec3(150.0, -30.0, 20.0), &[vec3(150.0, -50.0, 0.0)])[0];
    assert!((0.25..0.75).contains(&in_gorge), "{in_gorge}");
}

#[test]
fn a_wall_has_the_light_of_the_open_under_high_eaves_and_that_of_a_room_under_a_deep_roof() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut meter = Meter::new(&world, uvec2(192, 108));
    meter.app.resource_mut::<Sunlight>().elevation = Some(-2.0);
    let walls = [(-12.0, 0.0), (0.0, 1.5), (12.0, 7.0)].map(|(x, overhang)| {
        meter.add_box(vec3(8.0, 10.0, 1.0), vec3(x, 5.0, -0.5));
        meter.add_box(vec3(8.0, 0.3, 1.0 + overhang), vec3(x, 10.0, (overhang - 1.0) / 2.0));
        vec3(x, 4.0, 0.0)
    });
    meter.app.look(pose([0.0, 4.0, 28.0], [0.0, 4.0, 0.0]));
    let picture = meter.picture("eaves");
    // A room's light is warmer than the sky's.
    let [bare, under_eaves, under_roof] = walls.map(|place| {
        let color = meter.color_at(&picture, place);
        color.x / color.z
    });
    assert!(under_eaves < 1.15 * bare, "{under_eaves} against {bare}");
    assert!(under_roof > 1.4 * bare, "{under_roof} against {bare}");
}
