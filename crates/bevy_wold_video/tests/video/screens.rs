//! Films on meshes, and their sound.

use std::time::Duration;

use bevy::audio::AudioPlugin;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::video::{Film, FilmSound, Fit};
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::desk::{Desk, clip};
use wold_testkit::set::Set;

fn screen(set: &mut Set, change: impl FnOnce(&mut Video)) -> (Entity, Handle<Film>) {
    if !set.desk.path("a.wfilm").exists() {
        clip(&set.desk, "a.mov");
        set.desk.write("a.wfilm", wold_film::convert(&set.desk.path("a.mov")).unwrap());
    }
    let film: Handle<Film> = set.world().load_asset("a.wfilm");
    set.stage
        .run_until(|stage| stage.app.world().resource::<Assets<Film>>().contains(&film))
        .unwrap();
    let mut video = Video::new(film.clone());
    change(&mut video);
    let base =
        StandardMaterial { emissive: LinearRgba::GREEN, reflectance: 0.0, ..Color::BLACK.into() };
    (set.spawn(Rectangle::from_length(2.0), video.over(base), default()), film)
}

/// A letter for the colour at each of some pixels: white, orange, blue, the base's green, or none.
fn colors(set: &mut Set, pixels: &[(u32, u32)]) -> String {
    let (picture, known) = (
        set.picture(),
        [
            ('w', [255, 255, 255]),
            ('o', [224, 128, 32]),
            ('b', [32, 64, 192]),
            ('g', [0, 255, 0]),
            ('-', [0, 0, 0]),
        ],
    );
    let letter = |at: &(u32, u32)| {
        let found =
            Srgba::from(LinearRgba::from_f32_array_no_alpha(picture[*at].0)).to_u8_array_no_alpha();
        known
            .iter()
            .find(|(_, rgb)| rgb.iter().zip(found).all(|(own, found)| found.abs_diff(*own) <= 4))
            .map_or(format!("{found:?}"), |(letter, _)| letter.to_string())
    };
    pixels.iter().map(letter).collect()
}

fn films(set: &mut Set) -> Mut<'_, Films> {
    set.world().resource_mut()
}

#[test]
fn the_picture_is_stretched_fitted_cropped_or_kept_to_a_rectangle() {
    let mut set = Set::new(64, |_| ());
    set.world().resource_mut::<Time<Virtual>>().pause();
    type Setting = fn(&mut Video);
    let cases: [(Setting, &str); 6] = [
        (|_| (), "wooo"),
        (|video| video.fit = Fit::Fit, "wo-o"),
        (|video| video.fit = Fit::Crop, "oooo"),
        (|video| (video.fit, video.aspect) = (Fit::Fit, Some(2.0)), "wooo"),
        (|video| video.rect = vec4(0.5, 0.25, 1.0, 1.0), "gwgo"),
        (|video| video.glow = 0.0, "----"),
    ];
    for (change, expected) in cases {
        let (entity, _film) = screen(&mut set, change);
        assert_eq!(colors(&mut set, &[(8, 32), (35, 32), (40, 4), (60, 40)]), expected);
        set.world().despawn(entity);
    }
}

#[test]
fn the_base_does_not_fringe_a_multisampled_screen() {
    let mut set = Set::new(64, |_| ());
    set.world().resource_mut::<Time<Virtual>>().pause();
    set.camera().insert(Msaa::Sample4);
    let (entity, _film) = screen(&mut set, |_| ());
    let askew = Transform::from_rotation(Quat::from_rotation_z(0.2)).with_scale(Vec3::splat(0.7));
    set.world().entity_mut(entity).insert(askew);
    assert_eq!(colors(&mut set, &[(32, 32), (1, 1)]), "o-");
    assert_eq!(set.picture().pixels().filter(|pixel| pixel[1] > pixel[0] + 0.1).count(), 0);
}

#[test]
fn with_no_audio_device_it_plays_pauses_seeks_and_loops_on_one_decoder() {
    let mut set = Set::new(64, |_| ());
    let ((first, film), (second, _)) = (screen(&mut set, |_| ()), screen(&mut set, |_| ()));
    let reaches = |set: &mut Set, color: &str| {
        (0..200).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            colors(set, &[(40, 32)]) == color
        })
    };
    assert!(reaches(&mut set, "b") && reaches(&mut set, "o") && reaches(&mut set, "b"));
    films(&mut set).set_paused(&film, true);
    films(&mut set).seek(&film, 0.5);
    assert!(reaches(&mut set, "o"));
    set.frames(30);
    assert_eq!(
        (films(&mut set).position(&film), films(&mut set).decoded_frames().len()),
        (Some(0.5), 1)
    );

    set.camera().insert(Transform::from_xyz(50.0, 0.0, 10.0));
    films(&mut set).set_paused(&film, false);
    set.frames(3);
    let decoded = films(&mut set).decoded_frames();
    set.frames(20);
    assert!(
        films(&mut set).position(&film).unwrap() > 1.5
            && films(&mut set).decoded_frames() == decoded
    );
    [first, second].into_iter().for_each(|entity| _ = set.world().despawn(entity));
    set.frames(1);
    assert_eq!(films(&mut set).position(&film), None);
}

#[test]
fn a_screen_to_the_left_is_louder_on_the_left_and_a_far_one_is_silent() {
    let mut set = Set::new(16, |app| _ = app.add_plugins(AudioPlugin::default()));
    let (entity, _film) = screen(&mut set, |_| ());
    set.world()
        .spawn((SpatialListener::default(), Transform::default().looking_to(Vec3::X, Vec3::Y)));
    let mut loudness = |z: f32| {
        set.world().entity_mut(entity).insert(Transform::from_xyz(1.0, 0.0, z));
        set.frames(2);
        let world = set.world();
        let sound = world.query::<&AudioPlayer<FilmSound>>().single(world).unwrap().0.clone();
        let samples: Vec<f32> = world
            .resource::<Assets<FilmSound>>()
            .get(&sound)
            .unwrap()
            .decoder()
            .take(16_000)
            .collect();
        [0, 1].map(|ear| {
            samples[8000 + ear..].iter().step_by(2).fold(0.0, |most, sample| sample.abs().max(most))
        })
    };
    let [left, right, farther, gone] = [-3.0, 3.0, -12.0, -50.0].map(&mut loudness);
    assert!(
        left[0] > 0.1 && left[0] > 3.0 * left[1] && right[1] > 3.0 * right[0],
        "{left:?} and {right:?}"
    );
    assert!(
        farther[0] > 0.0 && farther[0] < 0.5 * left[0] && gone == [0.0; 2],
        "{farther:?} and {gone:?}"
    );
}

#[test]
fn a_film_s_material_fails_to_load_with_advice_when_the_plugin_is_missing() {
    let desk = Desk::new();
    desk.write("a.material.toml", "kind = 'video'\nfilm = 'a.wfilm'");
    let mut stage = HeadlessApp::new(&desk.path(""), [8; 2], Backend::NoOp, |app| {
        _ = app.add_plugins(ShadingPlugin)
    })
    .unwrap();
    let assets = stage.app.world().resource::<AssetServer>().clone();
    let file: Handle<bevy_wold::shading::MaterialFile> = assets.load("a.material.toml");
    stage.run_until(|_| !assets.load_state(&file).is_loading()).unwrap();
    let bevy::asset::LoadState::Failed(fault) = assets.load_state(&file) else {
        panic!("it loaded")
    };
    assert!(fault.to_string().contains("add `VideoPlugin`"), "{fault}");
}
