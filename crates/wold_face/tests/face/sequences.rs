//! What holds for any seeded sequence of events.

use wold_core::noise::{hash, unit};
use wold_face::Rig;

use super::*;

/// Uses every kind of clip, and a loop whose ends do not meet.
const AUTHORED: &str = r#"
[moods.angry]
animation = "Snarl"
repeat = true
[moods.smug]
pose = { mouthSmileLeft = 1 }
[reactions.pleased]
keys = [{ at = 0, pose = {} }, { at = 0.3, pose = { mouthSmile = 1 } }, { at = 1, pose = {} }]
[reactions.surprise]
animation = "Snarl"
[scenes.boast]
animation = "Snarl"
seconds = 2
"#;

/// What random events choose from, and a rig of two meshes to read the result with.
struct Scenario {
    rules: [Arc<Rules>; 2],
    line: Arc<Speech>,
    rig: Rig,
}

impl Scenario {
    fn new() -> Self {
        let names: Vec<_> = plain_face("").shapes().map(|(name, _)| name).collect();
        let meshes = [names, vec!["jawOpen", "eyeBlink", "Fangs"]];
        let mut rig = Rig::new(Path::new("a.glb"), &meshes, None).unwrap();
        rig.add_animation("Snarl", 1, &[0.0, 0.7], &[0.0, 0.0, 0.0, 1.0, 0.5, 1.0]).unwrap();
        Self {
            rules: [Arc::default(), rules(AUTHORED)],
            line: speech("0 B\n0.1 A\n0.12 D\n0.2 A\n0.25 F\n0.4 G\n0.5 X\n0.8 C\n1.3 H"),
            rig,
        }
    }

    /// Sends a face the event, if any, that `seed` has for `moment`.
    fn disturb(&self, face: &mut Face, seed: u32, moment: i32) {
        let amount = unit(seed, moment, 1);
        let pick = |count: usize| (amount * count as f32) as usize;
        let rules = face.rules().clone();
        match hash(seed, moment, 0) % 24 {
            0 => face.set_health(1.2 * amount - 0.1),
            1 => assert!(face.set_input("stamina", amount)),
            2 => face.fight(),
            3 => face.hit(),
            4..8 => assert!(face.react(rules.reactions().nth(pick(4)).unwrap())),
            8 => assert!(face.force_mood(rules.moods().nth(pick(30)))),
            9 => face.look((amount < 0.8).then_some([3.0 * amount - 1.2, 0.4 - amount])),
            10 => face.speak(self.line.clone()),
            11 => face.hush(),
            12 => face.set_rules(self.rules[pick(2)].clone()),
            13 => _ = face.perform("boast", (amount < 0.5).then(|| self.line.clone())),
            14 if amount < 0.2 => assert!(face.mark("victory")),
            _ => {}
        }
    }

    /// The weights after each frame of 20 s, with a chance of an event every `period` frames.
    fn record(&self, seed: u32, rate: i32, period: i32) -> Vec<[f32; 70]> {
        let mut face = Face::new(self.rules[seed as usize % 2].clone(), seed);
        let mut frames = Vec::new();
        for frame in 0..20 * rate {
            if frame % period == 0 {
                self.disturb(&mut face, seed, frame / period);
            }
            face.advance(1.0 / rate as f32);
            let mut weights = [0.0; 70];
            self.rig.write(&face, 0, &mut weights[..67]);
            self.rig.write(&face, 1, &mut weights[67..]);
            frames.push(weights);
        }
        frames
    }
}

#[test]
fn weights_stay_in_range_and_never_jump() {
    let scenario = Scenario::new();
    for (seed, period) in (0..24).zip([1, 7, 40, 150].into_iter().cycle()) {
        let frames = scenario.record(seed, 1000, period);
        assert!(frames.iter().flatten().all(|weight| (0.0..=1.0).contains(weight)), "seed {seed}");
        for (frame, [before, after]) in frames.array_windows().enumerate() {
            // The quickest things, a wince and a turn of the eyes, take some 50 ms.
            let step = largest_gap(before, after);
            assert!(step < 0.06, "seed {seed} moves {step} in millisecond {frame}");
        }
    }
}

#[test]
fn weights_agree_at_30_and_240_hz_and_with_rare_steps() {
    let scenario = Scenario::new();
    for seed in 0..24 {
        for (rate, period) in [(30, 1), (30, 6), (1, 1)] {
            let ratio = 240 / rate;
            let slow = scenario.record(seed, rate, period);
            let fast = scenario.record(seed, 240, period * ratio);
            let fast = fast.iter().skip(ratio as usize - 1).step_by(ratio as usize);
            for (frame, (slow, fast)) in slow.iter().zip(fast).enumerate() {
                let gap = largest_gap(slow, fast);
                assert!(gap < 1e-3, "seed {seed} is off by {gap} in frame {frame} at {rate} Hz");
            }
        }
    }
}

#[test]
fn the_same_events_give_the_same_bits_on_every_machine() {
    let frames = Scenario::new().record(1, 30, 6);
    let bits = frames.iter().flatten().fold(0, |sum, weight| hash(sum, weight.to_bits() as i32, 0));
    assert_eq!(bits, 3762921205, "if faces are meant to move differently, put the new number here");
}
