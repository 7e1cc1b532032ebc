//! Films on meshes, and their sound.

use std::time::Duration;

use bevy::asset::LoadState;
use bevy::audio::AudioPlugin;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::shading::MaterialFile;
use bevy_wold::video::{Film, FilmSound, Fit};
use wold_testkit::prelude::*;
use wold_testkit::{HdrScene, ScratchFolder, write_clip};

/// The colours that a screen can show, by name. Green is that of the material beneath the film.
const PALETTE: [(&str, [u8; 3]); 5] = [
    ("white", [255, 255, 255]),
    ("orange", [224, 128, 32]),
    ("blue", [32, 64, 192]),
    ("green", [0, 255, 0]),
    ("black", [0, 0, 0]),
];

/// Loads a film that is orange for a second and then blue, with a white left quarter.
fn load_film(scene: &mut HdrScene) -> Handle<Film> {
    let clip = scene.assets.path("a.mov");
    write_clip(&clip);
    scene.assets.write("a.wfilm", wold_film::convert(&clip).unwrap());
    let film = scene.load("a.wfilm");
    scene.wait_until(|app| app.resource::<Assets<Film>>().contains(&film));
    film
}

/// Spawns a square screen that fills the picture.
fn spawn_screen(scene: &mut HdrScene, video: Video) -> Entity {
    let base =
        StandardMaterial { emissive: LinearRgba::GREEN, reflectance: 0.0, ..Color::BLACK.into() };
    scene.spawn_mesh(Rectangle::from_length(2.0), video.over(base), default())
}

/// The name of a linear colour in the [`PALETTE`], or else its sRGB numbers.
fn color_name(linear: [f32; 3]) -> String {
    let srgb = Srgba::from(LinearRgba::from_f32_array_no_alpha(linear)).to_u8_array_no_alpha();
    let is_close = |known: &[u8; 3]| known.iter().zip(srgb).all(|(a, b)| a.abs_diff(b) <= 4);
    match PALETTE.iter().find(|(_, known)| is_close(known)) {
        Some((name, _)) => name.to_string(),
        None => format!("{srgb:?}"),
    }
}

/// The names of the colours of some pixels of the next picture.
fn colors_at<const N: usize>(scene: &mut HdrScene, pixels: [[u32; 2]; N]) -> [String; N] {
    let picture = scene.hdr_picture();
    pixels.map(|[x, y]| color_name(picture.get_pixel(x, y).0))
}

#[test]
fn the_picture_is_stretched_fitted_cropped_or_kept_to_a_rectangle() {
    let left_middle_top_and_right = [[8, 32], [35, 32], [40, 4], [60, 40]];
    let mut scene = HdrScene::new(64);
    scene.pause();
    let film = load_film(&mut scene);
    let video = || Video::new(film.clone());

    let stretched = ["white", "orange", "orange", "orange"];
    let lower_right = vec4(0.5, 0.25, 1.0, 1.0);
    for (video, expected) in [
        (video(), stretched),
        (Video { fit: Fit::Fit, ..video() }, ["white", "orange", "black", "orange"]),
        (Video { fit: Fit::Crop, ..video() }, ["orange"; 4]),
        (Video { fit: Fit::Fit, aspect: Some(2.0), ..video() }, stretched),
        (Video { rect: lower_right, ..video() }, ["green", "white", "green", "orange"]),
        (Video { glow: 0.0, ..video() }, ["black"; 4]),
    ] {
        let screen = spawn_screen(&mut scene, video);
        assert_eq!(colors_at(&mut scene, left_middle_top_and_right), expected);
        scene.despawn(screen);
    }
}

#[test]
fn the_base_does_not_fringe_a_multisampled_screen() {
    let mut scene = HdrScene::new(64);
    scene.pause();
    scene.set_on_camera(Msaa::Sample4);
    let film = load_film(&mut scene);
    let screen = spawn_screen(&mut scene, Video::new(film));
    let askew = Transform::from_rotation(Quat::from_rotation_z(0.2)).with_scale(Vec3::splat(0.7));
    scene.insert(screen, askew);

    assert_eq!(colors_at(&mut scene, [[32, 32], [1, 1]]), ["orange", "black"]);
    let is_greenish = |[red, green, _]: [f32; 3]| green > red + 0.1;
    assert!(!scene.hdr_picture().pixels().any(|pixel| is_greenish(pixel.0)));
}

/// Runs until the film has a colour, and gives its decoder time meanwhile.
#[track_caller]
fn assert_turns(scene: &mut HdrScene, color: &str) {
    let has_turned = (0..200).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        colors_at(scene, [[40, 32]]) == [color]
    });
    assert!(has_turned, "it never turned {color}");
}

#[test]
fn with_no_audio_device_it_plays_pauses_seeks_and_loops_on_one_decoder() {
    let mut scene = HdrScene::new(64);
    let film = load_film(&mut scene);
    let first = spawn_screen(&mut scene, Video::new(film.clone()));
    let second = spawn_screen(&mut scene, Video::new(film.clone()));
    assert_turns(&mut scene, "blue");
    assert_turns(&mut scene, "orange");
    assert_turns(&mut scene, "blue");

    scene.resource_mut::<Films>().set_paused(&film, true);
    scene.resource_mut::<Films>().seek(&film, 0.5);
    assert_turns(&mut scene, "orange");
    scene.frames(30);
    assert_eq!(scene.resource::<Films>().position(&film), Some(0.5));
    assert_eq!(scene.resource::<Films>().decoded_frames().len(), 1, "one decoder serves both");

    // Out of view, its clock runs and nothing is decoded.
    scene.set_on_camera(Transform::from_xyz(50.0, 0.0, 10.0));
    scene.resource_mut::<Films>().set_paused(&film, false);
    scene.frames(3);
    let decoded = scene.resource::<Films>().decoded_frames();
    scene.frames(20);
    assert!(scene.resource::<Films>().position(&film).unwrap() > 1.5);
    assert_eq!(scene.resource::<Films>().decoded_frames(), decoded);

    scene.despawn(first);
    scene.despawn(second);
    scene.frames(1);
    assert_eq!(scene.resource::<Films>().position(&film), None);
}

/// The highest sample in each ear.
#[derive(Debug, Default, PartialEq)]
struct Peaks {
    left: f32,
    right: f32,
}

/// Listens to the one film's sound, after its volume has had time to settle.
fn listen(scene: &mut HdrScene) -> Peaks {
    let player = scene.entity_with::<AudioPlayer<FilmSound>>();
    let AudioPlayer::<FilmSound>(sound) = scene.get(player);
    let samples: Vec<f32> = scene.asset(sound).decoder().skip(8000).take(8000).collect();
    let (stereo_frames, _) = samples.as_chunks();
    let mut peaks = Peaks::default();
    for [left, right] in stereo_frames {
        peaks.left = peaks.left.max(left.abs());
        peaks.right = peaks.right.max(right.abs());
    }
    peaks
}

#[test]
fn a_screen_to_the_left_is_louder_on_the_left_and_a_far_one_is_silent() {
    let mut scene = HdrScene::with_plugins(16, |app| {
        app.add_plugins(AudioPlugin::default());
    });
    let film = load_film(&mut scene);
    let screen = spawn_screen(&mut scene, Video::new(film));
    // The listener faces +x, so −z is to its left.
    scene.spawn((SpatialListener::default(), Transform::default().looking_to(Vec3::X, Vec3::Y)));
    let [to_left, to_right, farther_left, far_away] = [-3.0, 3.0, -12.0, -50.0].map(|z| {
        scene.insert(screen, Transform::from_xyz(1.0, 0.0, z));
        scene.frames(2);
        listen(&mut scene)
    });

    assert!(to_left.left > 0.1, "{to_left:?}");
    assert!(to_left.left > 3.0 * to_left.right, "{to_left:?}");
    assert!(to_right.right > 3.0 * to_right.left, "{to_right:?}");
    assert!(farther_left.left > 0.0, "{farther_left:?}");
    assert!(farther_left.left < 0.5 * to_left.left, "{farther_left:?}");
    assert_eq!(far_away, Peaks::default());
}

#[test]
fn a_film_s_material_fails_to_load_with_advice_when_the_plugin_is_missing() {
    let folder = ScratchFolder::default();
    folder.write("a.material.toml", "kind = 'video'\nfilm = 'a.wfilm'");
    let mut app = HeadlessApp::new(folder.root(), [8; 2], Backend::NoOp, |app| {
        app.add_plugins(ShadingPlugin);
    })
    .unwrap();

    let file: Handle<MaterialFile> = app.load("a.material.toml");
    let load_state = |app: &HeadlessApp| app.resource::<AssetServer>().load_state(&file);
    app.wait_until(|app| !load_state(app).is_loading());
    let LoadState::Failed(error) = load_state(&app) else { panic!("it loaded") };
    assert!(error.to_string().contains("add `VideoPlugin`"), "{error}");
}
