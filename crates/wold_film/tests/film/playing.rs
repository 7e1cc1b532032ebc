//! The player, with this thread standing in for both the game and the audio device.

use std::thread;
use std::time::Duration;

use wold_film::{Player, Sound};

use crate::clips::*;

/// A player of the [`COUNTING`] film.
fn counting(loops: bool) -> Player {
    Player::new(film_of(&COUNTING), loops)
}

fn pull(sound: &mut Sound, count: usize) -> Vec<f32> {
    sound.take(count).collect()
}

/// Updates, and then waits as a game with time to spare would. Gives the new frame's number.
fn show(player: &mut Player, seconds: f64) -> Option<u32> {
    let early = player.update(seconds, true);
    let frame = player.wait_for_frame().or(early)?;
    assert_eq!(number_on(&frame), frame.index);
    Some(frame.index)
}

/// Waits for another thread. The bound is only there to end a failing test.
fn eventually(mut holds: impl FnMut() -> bool) {
    for _ in 0..60_000 {
        thread::sleep(Duration::from_millis(1));
        if holds() {
            return;
        }
    }
    panic!("the condition never held");
}

#[test]
fn picture_and_sound_stay_together_for_100_loops_and_through_stalls() {
    let mut player = counting(true);
    let mut sound = player.sound().unwrap();
    let mut heard = Vec::new();
    let mut shown = show(&mut player, 0.0).unwrap();
    for update in 1.. {
        let is_stalled = update % 500 == 0;
        let samples = if is_stalled { 70_001 } else { 1601 };
        heard.extend(pull(&mut sound, samples));
        // The game's clock runs a tenth fast, and must not matter.
        if let Some(new) = show(&mut player, 1.1 * samples as f64 / RATE as f64) {
            assert!(is_stalled || new == (shown + 1) % 20, "{new} followed {shown}");
            shown = new;
        }
        let due = (heard.len() * 10 / RATE % 20) as u32;
        assert!(shown == due || shown == (due + 1) % 20, "frame {shown} with the sound of {due}");
        if heard.len() > 202 * RATE {
            break;
        }
    }
    let starts = beep_starts(&heard);
    assert!(starts.len() > 200);
    for (second, start) in starts.into_iter().enumerate() {
        assert!(start.abs_diff(second * RATE) < RATE / 1000, "beep {second} at {start}");
    }
}

#[test]
fn a_frame_of_no_whole_number_of_samples_does_not_drift() {
    let options = format!("{} {} -c:a pcm_s16le", numbers("30000/1001", 0.23), beeps(1.0));
    let film = Clip::new("ntsc.mov", &options).film();
    assert_eq!((film.frames(), film.frame_rate()), (7, 30000.0 / 1001.0));
    let first_loop = sound_of(&film);
    let mut player = Player::new(film, true);
    let mut sound = player.sound().unwrap();
    for _ in 0..100 {
        assert!(pull(&mut sound, first_loop.len()) == first_loop);
    }
    assert_eq!(show(&mut player, 0.0), Some(0));
    assert!(player.position() < 0.003);
}

#[test]
fn the_next_loop_is_decoded_before_it_is_due() {
    let mut player = counting(true);
    player.seek(1.9);
    assert_eq!(show(&mut player, 0.0), Some(19));
    // Ten frames from the keyframe; a twelfth begun means that the eleventh is ready.
    eventually(|| player.decoded_frames() >= 12);
    assert_eq!(player.update(0.1, true).as_ref().map(number_on), Some(0));
}

#[test]
fn with_no_listener_the_game_keeps_time_and_the_last_frame_stays() {
    let mut player = counting(false);
    let mut never_pulled = player.sound().unwrap();
    let shown: Vec<_> = (0..150).filter_map(|_| show(&mut player, 1.0 / 60.0)).collect();
    assert_eq!(shown, Vec::from_iter(0..20));
    assert!(player.has_ended());
    assert_eq!(player.position(), 2.0);
    assert_eq!(pull(&mut never_pulled, 512), [0.0; 512]);
    player.seek(0.0);
    assert_eq!((show(&mut player, 0.0), player.has_ended()), (Some(0), false));
}

#[test]
fn update_alone_catches_up_after_a_stall() {
    let mut player = counting(true);
    show(&mut player, 0.0);
    let mut stall = 7.55;
    eventually(|| {
        let frame = player.update(stall, true);
        stall = 0.0;
        frame.is_some_and(|frame| number_on(&frame) == 15)
    });
    assert!(player.decoded_frames() < 25, "it skips what was missed");
}

#[test]
fn a_pause_holds_the_picture_and_loses_no_sound() {
    let mut player = counting(true);
    let whole = sound_of(player.film());
    let mut sound = player.sound().unwrap();
    assert!(pull(&mut sound, 1024) == whole[..1024]);
    assert_eq!(show(&mut player, 0.02), Some(0));
    player.pause();
    let position = player.position();
    assert!(pull(&mut sound, 10_240).iter().all(|&sample| sample == 0.0));
    assert_eq!([show(&mut player, 0.5), show(&mut player, 0.5)], [None; 2]);
    assert_eq!((player.position(), player.is_paused()), (position, true));
    player.resume();
    assert!(pull(&mut sound, 1024) == whole[1024..2048]);
}

#[test]
fn a_seek_lands_on_the_exact_frame_and_sample() {
    let mut player = counting(true);
    let whole = sound_of(player.film());
    let mut sound = player.sound().unwrap();
    for (seconds, frame) in [(1.05, 10), (0.3, 3), (0.0, 0), (1.7, 17), (5.0, 10), (-1.0, 0)] {
        player.seek(seconds);
        let mut first = None;
        eventually(|| {
            first = player.update(0.0, true);
            first.is_some()
        });
        assert_eq!(first.as_ref().map(number_on), Some(frame));
        let at = (seconds * RATE as f64).round() as usize % whole.len();
        assert!(pull(&mut sound, 2048) == whole[at..at + 2048], "at {seconds} s");
    }
}

#[test]
fn unseen_it_decodes_nothing_and_then_resumes_from_a_keyframe() {
    let mut player = counting(true);
    let hide = |player: &mut Player| {
        for _ in 0..53 {
            assert!(player.update(0.1, false).is_none());
        }
    };
    hide(&mut player);
    assert_eq!(player.decoded_frames(), 0);
    assert_eq!(show(&mut player, 0.0), Some(13));
    player.update(0.0, false);
    let decoded = player.decoded_frames();
    assert!((4..=10).contains(&decoded), "frames 10 to 13, and at most six ahead: {decoded}");
    hide(&mut player);
    assert_eq!(player.decoded_frames(), decoded);
    assert_eq!(player.update(0.0, true), None, "what was decoded ahead is stale");
    assert_eq!(show(&mut player, 0.0), Some(6));
}

#[test]
fn listeners_hear_the_same_and_late_ones_join_in() {
    let player = counting(true);
    let whole = sound_of(player.film());
    let mut first = player.sound().unwrap();
    let mut second = player.sound().unwrap();
    let mut slow = player.sound().unwrap();
    assert_eq!((first.rate(), slow.next()), (48_000, Some(whole[0])));
    for &sample in &whole[..RATE + 77] {
        assert_eq!([first.next(), second.next()], [Some(sample); 2]);
    }
    assert!((player.position() - 1.0).abs() < 0.005, "two listeners do not double the speed");
    let present = &whole[RATE + 77..][..500];
    assert!(pull(&mut first.clone(), 500) == present);
    assert!(pull(&mut first, 500) == present);
    // One that stopped for long finishes its block, and then skips to the others.
    assert!(pull(&mut slow, 627)[127..] == whole[RATE + 577..][..500]);
}

#[test]
fn dropping_a_player_ends_its_thread_and_its_sound() {
    let film = film_of(&COUNTING);
    let mut busy = Player::new(film.clone(), true);
    let idle = Player::new(film.clone(), false);
    let mut sound = busy.sound().unwrap();
    assert!(sound.next().is_some());
    let audio_thread = thread::spawn(move || sound.count());
    show(&mut busy, 0.0);
    assert_eq!(film.live_workers(), 2);
    drop(busy);
    drop(idle);
    eventually(|| film.live_workers() == 0 && audio_thread.is_finished());
}

#[test]
fn a_film_of_one_frame_is_decoded_once() {
    let mut player = Player::new(Clip::new("still.mp4", &numbers("10", 0.1)).film(), true);
    let shown: Vec<_> = (0..20).filter_map(|_| show(&mut player, 0.07)).collect();
    assert_eq!((shown, player.decoded_frames()), (vec![0], 1));
}
