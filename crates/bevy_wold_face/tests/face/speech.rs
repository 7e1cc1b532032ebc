//! What keeps time for a speaking face.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_testkit::HdrScene;
use wold_testkit::prelude::*;

use crate::{spawn_character, weight};

/// The mouth is shut for two seconds, and then wide open for one.
const CUES: &str = "0.0\tX\r\n2.0\tD\r\n3.0\tX\r\n";

/// Gives a character a line, and runs frames of 50 ms until its files have loaded and it has begun.
fn start_speaking(scene: &mut HdrScene, character: Entity, line: Speak) {
    scene.insert(character, line);
    scene.wait_until(|app| {
        std::thread::sleep(Duration::from_millis(5));
        app.get::<Face>(character).is_speaking()
    });
}

/// Checks that a new face's jaw is shut at first and open after `open_frame`, and that its line then ends.
fn assert_speaks_alone(scene: &mut HdrScene, character: Entity, line: Speak, open_frame: usize) {
    scene.insert(character, Face::new(1));
    start_speaking(scene, character, line);
    scene.frames(10);
    assert!(weight(scene, "jawOpen") < 0.05);
    scene.frames(open_frame - 10);
    assert!(weight(scene, "jawOpen") > 0.2);
    scene.frames(25);
    assert!(!scene.has::<Speak>(character));
}

#[test]
fn speech_follows_its_sounds_clock_or_its_loudness_or_goes_on_alone() {
    let mut scene = HdrScene::with_plugins(16, |app| {
        app.init_asset::<AudioSource>();
    });
    let character = spawn_character(&mut scene, &wold_sample::character(), Face::new(1));
    scene.assets.write("a.tsv", CUES);
    let cues = scene.load("a.tsv");

    // With a sound that only this test plays, the cues wait for it.
    let (player, mut output) = rodio::Player::new();
    player.append(rodio::source::SineWave::new(200.0));
    let sink = scene.spawn(AudioSink::new(player));
    start_speaking(&mut scene, character, Speak::cues(cues.clone()).with_sound(sink));
    scene.frames(50);
    assert!(weight(&mut scene, "jawOpen") < 0.05);
    // These samples are 2.5 seconds.
    assert_eq!(output.by_ref().take(120_000).count(), 120_000);
    scene.frames(8);
    assert!(weight(&mut scene, "jawOpen") > 0.3);

    // With no sound, the cues go by the game's clock.
    assert_speaks_alone(&mut scene, character, Speak::cues(cues), 50);

    // With no cues, the jaw follows the loudness of a second of silence and a second of tone.
    scene.assets.ffmpeg(&["-f", "lavfi", "-i", "sine=d=1,adelay=1000", "a.ogg"]);
    let source = AudioSource { bytes: scene.assets.read("a.ogg").into() };
    let player = AudioPlayer(scene.add_asset(source));
    let sound = scene.spawn(player);
    assert_speaks_alone(&mut scene, character, Speak::default().with_sound(sound), 30);
}
