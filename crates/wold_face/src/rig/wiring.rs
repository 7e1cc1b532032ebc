//! Decides which channels drive each target of a mesh, and makes up for the shapes that it lacks.

use super::Mapping;
use super::names::{Kind, Meaning, Terms, recognise};
use crate::channels::{self, AA, BLINK, JAW_OPEN, PP, SMILE};

type Shapes = &'static [(&'static str, f32)];

/// Each viseme from PP on, first in ARKit's shapes and then in VRM's five vowels.
#[rustfmt::skip]
const SUBSTITUTES: [(Shapes, Shapes); 14] = [
    (&[("mouthPress", 0.6), ("mouthRollLower", 0.25), ("mouthRollUpper", 0.25)], &[]),
    (&[("jawOpen", 0.08), ("mouthRollLower", 0.6), ("mouthUpperUp", 0.3)], &[("viseme_I", 0.2)]),
    (&[("jawOpen", 0.2), ("tongueOut", 0.3), ("mouthUpperUp", 0.15)], &[("viseme_E", 0.4)]),
    (&[("jawOpen", 0.16), ("mouthLowerDown", 0.25)], &[("viseme_E", 0.3), ("viseme_I", 0.2)]),
    (&[("jawOpen", 0.14), ("mouthStretch", 0.2), ("mouthLowerDown", 0.3)], &[("viseme_I", 0.6)]),
    (&[("jawOpen", 0.08), ("mouthFunnel", 0.55)], &[("viseme_I", 0.4), ("viseme_U", 0.4)]),
    (&[("jawOpen", 0.04), ("mouthStretch", 0.3), ("mouthLowerDown", 0.35)], &[("viseme_I", 0.7)]),
    (&[("jawOpen", 0.22), ("mouthLowerDown", 0.15)], &[("viseme_E", 0.3), ("viseme_aa", 0.2)]),
    (&[("jawOpen", 0.12), ("mouthFunnel", 0.3), ("mouthPucker", 0.3)], &[("viseme_U", 0.5)]),
    (&[("jawOpen", 0.65), ("mouthLowerDown", 0.25)], &[]),
    (&[("jawOpen", 0.33), ("mouthStretch", 0.3), ("mouthLowerDown", 0.3)], &[("viseme_aa", 0.5)]),
    (&[("jawOpen", 0.17), ("mouthStretch", 0.3), ("mouthDimple", 0.3)], &[("viseme_aa", 0.25)]),
    (&[("jawOpen", 0.38), ("mouthFunnel", 0.6), ("mouthPucker", 0.2)], &[("viseme_aa", 0.6)]),
    (&[("jawOpen", 0.12), ("mouthFunnel", 0.3), ("mouthPucker", 0.7)], &[("viseme_aa", 0.2)]),
];

/// The terms of each target, or none for a target that is left alone.
pub(super) fn wire(names: &[&str], mapping: Option<&Mapping>) -> Vec<Option<Terms>> {
    let mut meanings = meanings(names, mapping);
    let has = |channel: usize| {
        let mut shapes = meanings.iter().flatten().filter(|meaning| meaning.kind != Kind::Emotion);
        shapes.any(|meaning| meaning.terms.iter().any(|term| term.0 == channel))
    };
    let has_only_vowels = has(AA) && !has(JAW_OPEN);
    let has_whole_smile = (meanings.iter().flatten())
        .any(|meaning| meaning.kind == Kind::Emotion && meaning.terms[0].0 == SMILE);

    // A missing channel, a channel that stands in for it, and by how much.
    let mut substitutes = Vec::new();
    for (viseme, (arkit, vowels)) in (PP..).zip(SUBSTITUTES).filter(|(viseme, _)| !has(*viseme)) {
        for &(name, amount) in if has_only_vowels { vowels } else { arkit } {
            let channels = channels::named(name).unwrap_or_default();
            substitutes.extend(channels.map(|channel| (viseme, channel, amount)));
        }
    }
    if has_only_vowels {
        substitutes.push((JAW_OPEN, AA, 0.7));
    }
    if has_whole_smile {
        // VRM's `happy` shuts the eyes itself, so a blink adds only what is left.
        for eye in [BLINK, BLINK + 1] {
            substitutes.extend([(SMILE, eye, -0.5), (SMILE + 1, eye, -0.5)]);
        }
    }
    for meaning in meanings.iter_mut().flatten().filter(|meaning| meaning.kind != Kind::Emotion) {
        for (channel, gain) in meaning.terms.clone() {
            let borrowed = substitutes.iter().filter(|substitute| substitute.1 == channel);
            meaning.terms.extend(borrowed.map(|&(missing, _, amount)| (missing, gain * amount)));
        }
    }
    meanings.into_iter().map(|meaning| Some(meaning?.terms)).collect()
}

/// Gives each shape to one target only: two that did the same would double it.
fn meanings(names: &[&str], mapping: Option<&Mapping>) -> Vec<Option<Meaning>> {
    let mapped = |name: &str| mapping?.terms(name);
    let mut chosen: Vec<Option<Meaning>> = (names.iter())
        .map(|name| mapped(name).filter(|terms| !terms.is_empty()))
        .map(|terms| Some(Meaning { terms: terms?.clone(), kind: Kind::Exact }))
        .collect();
    let mut found: Vec<(usize, Meaning)> = (names.iter().enumerate())
        .filter(|(_, name)| mapped(name).is_none())
        .filter_map(|(target, name)| Some((target, recognise(name)?)))
        .collect();
    // Among equals the standard name wins: `jawOpen` before `mouthOpen`.
    found.sort_by_key(|(target, meaning)| {
        let standard = channels::NAMES[meaning.terms[0].0].to_lowercase();
        let is_alias = !names[*target].to_lowercase().contains(&standard);
        (meaning.kind != Kind::Exact, meaning.kind == Kind::Emotion, is_alias)
    });
    for (target, meaning) in found {
        let is_taken = chosen.iter().flatten().any(|other| match (other.kind, meaning.kind) {
            (Kind::Emotion, _) | (Kind::Half { .. }, Kind::Half { .. }) => *other == meaning,
            _ => other.terms.iter().any(|term| term.0 == meaning.terms[0].0),
        });
        if !is_taken {
            chosen[target] = Some(meaning);
        }
    }
    chosen
}
