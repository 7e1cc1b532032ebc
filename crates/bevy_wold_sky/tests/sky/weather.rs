//! Rain and snow.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::Season;
use bevy_wold::prelude::*;
use bevy_wold::sky::{Clock, Daylight, Weather, WeatherKind};
use wold_testkit::prelude::*;
use wold_testkit::{level, server_app};

use crate::Meter;

#[test]
fn rain_darkens_and_snow_whitens_ground_and_roofs_but_nothing_beneath_a_roof() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut meter = Meter::new(&world, uvec2(192, 108));
    meter.add_box(vec3(10.0, 0.3, 10.0), vec3(7.0, 3.0, 0.0));
    meter.app.look(pose([0.0, 5.0, 26.0], [0.0; 3]));
    meter.app.resource_mut::<SkySettings>().visible = false;

    let mut seen_in = |kind: WeatherKind| {
        meter.app.world_mut().insert_resource(Weather::steady(kind));
        let picture = meter.picture(&format!("{kind:?}"));
        let places = [vec3(-3.0, 0.0, 4.0), vec3(7.0, 3.15, 0.0), vec3(7.0, 0.0, 1.0)];
        let [ground, roof, indoors] = places.map(|place| meter.color_at(&picture, place).z);
        vec2(ground, roof) / indoors
    };
    let dry = seen_in(WeatherKind::Overcast);
    let wet = seen_in(WeatherKind::Rain) / dry;
    let snowy = seen_in(WeatherKind::Snow) / dry;
    assert!(wet.y < 0.8, "{wet}");
    assert!(snowy.x > 5.0 && snowy.y > 3.0, "{snowy}");
}

#[test]
fn no_drop_or_flake_falls_indoors() {
    let world = ScratchWorld::from_heights(1.0, 100, "", level);
    let mut meter = Meter::new(&world, uvec2(192, 108));
    // The camera faces a wall, beyond the box that rain falls in.
    meter.add_box(vec3(40.0, 30.0, 0.2), vec3(0.0, 0.0, -12.0));
    meter.app.look(pose([0.0, 6.0, 0.0], [0.0, 6.0, -1.0]));
    let pixels_with_drops = |meter: &mut Meter, kind: WeatherKind| {
        meter.app.world_mut().insert_resource(Weather::steady(kind));
        let [hidden, shown] = [false, true].map(|visible| {
            meter.app.resource_mut::<SkySettings>().visible = visible;
            meter.picture(&format!("falling {kind:?}"))
        });
        hidden.pixels().zip(shown.pixels()).filter(|(a, b)| (a.0[1] - b.0[1]).abs() > 0.01).count()
    };
    for kind in [WeatherKind::Rain, WeatherKind::Snow] {
        assert!(pixels_with_drops(&mut meter, kind) > 300, "{kind:?}");
    }
    meter.add_box(vec3(30.0, 0.3, 30.0), vec3(0.0, 15.0, 0.0));
    for kind in [WeatherKind::Rain, WeatherKind::Snow] {
        assert_eq!(pixels_with_drops(&mut meter, kind), 0, "{kind:?}");
    }
}

#[test]
fn a_server_that_has_run_for_days_and_a_client_that_joins_have_one_sky_wind_and_season() {
    let world = ScratchWorld::flat(64.0, 0.0, "");
    let [mut server, mut client] = [(); 2].map(|()| server_app(&world.baked()));
    server.add_plugins(WoldPlugins);
    client.add_plugins(WoldPlugins);
    server
        .insert_resource(Clock { speed: 36_000.0, ..default() })
        .insert_resource(Weather::changing(7));
    server.set_frame_time(Duration::from_millis(100));
    client.set_frame_time(Duration::ZERO);

    let mut strongest_wind = 0.0_f32;
    for _ in 0..120 {
        server.update();
        client
            .insert_resource(*server.resource::<Clock>())
            .insert_resource(server.resource::<Weather>().clone());
        client.update();
        let state = |app: &App| {
            let daylight = app.resource::<Daylight>();
            (daylight.heavens, daylight.weather, *app.resource::<Wind>(), *app.resource::<Season>())
        };
        assert_eq!(state(&server), state(&client));
        strongest_wind = strongest_wind.max(server.resource::<Wind>().strength);
    }
    assert_eq!(server.resource::<Clock>().day, 201);
    assert!(strongest_wind > 0.7 && server.resource::<Season>().day > 200.0);

    // What a game sets stays.
    server.resource_mut::<Wind>().strength = 0.123;
    server.insert_resource(Season::WINTER);
    for _ in 0..20 {
        server.update();
    }
    assert_eq!(
        (server.resource::<Wind>().strength, *server.resource::<Season>()),
        (0.123, Season::WINTER)
    );
}
