//! Turns a character's state into blendshape weights, with no engine.
//!
//! ```
//! use std::{path::Path, sync::Arc};
//! use wold_face::{Face, Rig, Rules};
//!
//! let rig = Rig::new(Path::new("guard.glb"), &[["browDown_L", "browDown_R", "jawOpen"]], None)?;
//! let mut face = Face::new(Arc::new(Rules::default()), 7);
//! face.fight();
//! face.advance(1.0);
//! assert_eq!(face.mood(), "angry");
//!
//! let mut weights = [0.0; 3];
//! rig.write(&face, 0, &mut weights);
//! assert!(weights[0] > 0.7);
//! # Ok::<(), wold_face::Error>(())
//! ```
//!
//! [`Rules`] say what a [`Face`] does with the game's events, a [`Speech`] moves its mouth, and a
//! [`Rig`] turns the result into one model's morph weights. Every layer is a function of the clock
//! and of the times of events, so the size of a step does not change where the face ends up.

mod channels;
mod face;
mod keyframes;
mod rig;
mod rules;
mod speech;

pub use face::{Face, Layers, MoodStatus};
pub use rig::{Mapping, Rig};
pub use rules::Rules;
pub use speech::Speech;
pub use wold_core::{Error, Result, TextFile};

/// The help for an unknown word: the closest of the `known` ones, or `or_else` if none is close.
fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>, or_else: &str) -> String {
    wold_core::closest_word(typed, known)
        .map_or_else(|| or_else.to_owned(), |word| format!("did you mean `{word}`?"))
}
