//! Moods, layers, speech and rigs, through the public API.

mod layers;
mod moods;
mod rigs;
mod rules;
mod sequences;
mod speech;

use std::path::Path;
use std::sync::Arc;

use wold_face::{Error, Face, Rules, Speech, TextFile};

/// Rules for a face that neither blinks, darts nor leans, so that weights are the authored ones.
const LIFELESS: &str = "life = { blinks_per_minute = 0, darts = 0, asymmetry = 0 }\n";

/// A text file called `a.txt`.
fn text(text: &str) -> TextFile {
    TextFile::decode(Path::new("a.txt"), text.as_bytes()).unwrap()
}

/// The built-in rules, with `toml` laid over them.
fn rules(toml: &str) -> Arc<Rules> {
    Arc::new(Rules::parse(&text(toml)).unwrap())
}

fn speech(cues: &str) -> Arc<Speech> {
    Arc::new(Speech::parse(&text(cues)).unwrap())
}

/// A lifeless face under the built-in rules and some more.
fn plain_face(toml: &str) -> Face {
    Face::new(rules(&format!("{LIFELESS}{toml}")), 1)
}

/// The face, forced into `mood` with no fade.
fn in_mood(mut face: Face, mood: &str) -> Face {
    assert!(face.force_mood(Some(mood)));
    face.settle();
    face
}

/// The weight of the ARKit shape or viseme that is called `name`.
fn shape(face: &Face, name: &str) -> f32 {
    let (_, weight) = face.shapes().find(|(known, _)| *known == name).unwrap();
    weight
}

/// The weight of every shape.
fn weights(face: &Face) -> Vec<f32> {
    face.shapes().map(|(_, weight)| weight).collect()
}

/// The largest difference between two lists of weights.
fn largest_gap(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

#[track_caller]
fn assert_near(found: f32, expected: f32) {
    assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
}

/// Asserts that `error` is at `line`, and that its cause and help contain the given words.
#[track_caller]
fn assert_error(error: &Error, line: Option<usize>, cause: &str, help: &str) {
    let is_right = error.line == line && error.cause.contains(cause) && error.help.contains(help);
    assert!(is_right, "expected {line:?}, {cause:?} and {help:?} in: {error}");
}
