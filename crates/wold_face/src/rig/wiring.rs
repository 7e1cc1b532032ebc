//! Decides which channels drive each target of a mesh, and makes up for the shapes that it lacks.

use super::Mapping;
use super::names::{MatchKind, Meaning, Term, recognise};
use crate::channels::{AA, BLINK, CHANNEL_NAMES, JAW_OPEN, PP, SMILE, find_channels};

/// The weight of the vowel "aa" that stands for a fully open jaw.
const JAW_AS_VOWEL: f32 = 0.7;

/// The names of some shapes, each with its weight.
type Shapes = &'static [(&'static str, f32)];

/// Approximations of each viseme from PP on: first in ARKit's shapes, and then in VRM's five vowels.
#[rustfmt::skip]
const VISEME_FALLBACKS: [(Shapes, Shapes); 14] = [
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

/// A channel that also drives the targets of another, mostly because the mesh has none of its own.
struct Redirect {
    from: usize,
    to: usize,
    gain: f32,
}

/// The terms of each of a mesh's targets, or `None` for a target that is left alone.
pub(super) fn wire(names: &[&str], mapping: Option<&Mapping>) -> Vec<Option<Vec<Term>>> {
    let meanings = assign_meanings(names, mapping);
    let redirects = redirects(&meanings);
    meanings.into_iter().map(|meaning| Some(with_redirects(meaning?, &redirects))).collect()
}

/// A target's own terms, followed by those that `redirects` bring to it.
fn with_redirects(meaning: Meaning, redirects: &[Redirect]) -> Vec<Term> {
    let mut terms = meaning.terms.clone();
    if meaning.kind != MatchKind::Emotion {
        for own in meaning.terms {
            for redirect in redirects.iter().filter(|redirect| redirect.to == own.channel) {
                terms.push(Term { channel: redirect.from, gain: own.gain * redirect.gain });
            }
        }
    }
    terms
}

/// The redirects that make up for the shapes which a mesh with these targets lacks.
fn redirects(meanings: &[Option<Meaning>]) -> Vec<Redirect> {
    let (emotions, shapes): (Vec<&Meaning>, Vec<&Meaning>) =
        meanings.iter().flatten().partition(|meaning| meaning.kind == MatchKind::Emotion);
    let has_shape = |channel: usize| shapes.iter().any(|shape| shape.reads(channel));
    let has_only_vowels = has_shape(AA) && !has_shape(JAW_OPEN);

    let mut redirects = Vec::new();
    for (viseme, (arkit_shapes, vowels)) in (PP..).zip(VISEME_FALLBACKS) {
        if has_shape(viseme) {
            continue;
        }
        let fallback = if has_only_vowels { vowels } else { arkit_shapes };
        for &(name, gain) in fallback {
            let channels = find_channels(name).unwrap_or_default();
            redirects.extend(channels.map(|to| Redirect { from: viseme, to, gain }));
        }
    }
    if has_only_vowels {
        redirects.push(Redirect { from: JAW_OPEN, to: AA, gain: JAW_AS_VOWEL });
    }
    // VRM's `happy` shuts the eyes itself, so each blink loses the mean of the smile's two sides.
    if emotions.iter().any(|emotion| emotion.main_channel() == SMILE) {
        for eye in [BLINK, BLINK + 1] {
            for smile in [SMILE, SMILE + 1] {
                redirects.push(Redirect { from: smile, to: eye, gain: -0.5 });
            }
        }
    }
    redirects
}

/// What each target means. A shape goes to one target only, since two that did the same would double it.
fn assign_meanings(names: &[&str], mapping: Option<&Mapping>) -> Vec<Option<Meaning>> {
    // The mapping has the first say. Other targets are candidates, by what their names mean.
    let mut assigned: Vec<Option<Meaning>> = vec![None; names.len()];
    let mut candidates = Vec::new();
    for (target, name) in names.iter().enumerate() {
        if let Some(terms) = mapping.and_then(|mapping| mapping.terms(name)) {
            if !terms.is_empty() {
                assigned[target] = Some(Meaning { terms: terms.to_vec(), kind: MatchKind::Exact });
            }
        } else if let Some(meaning) = recognise(name) {
            candidates.push((target, meaning));
        }
    }

    // Closer matches choose first. Among equals, a VRM expression does, since the avatar's maker
    // chose its shapes, and then the standard name: `jawOpen` before `mouthOpen`.
    candidates.sort_by_key(|(target, meaning)| {
        let rank = match meaning.kind {
            MatchKind::Exact => 0,
            MatchKind::Combined | MatchKind::Half { .. } => 1,
            MatchKind::Emotion => 2,
        };
        let standard_name = CHANNEL_NAMES[meaning.main_channel()].to_lowercase();
        let is_alias = !names[*target].to_lowercase().contains(&standard_name);
        let is_plain_target = !names[*target].starts_with("VRM.");
        (rank, is_plain_target, is_alias)
    });
    for (target, meaning) in candidates {
        if !assigned.iter().flatten().any(|other| makes_redundant(other, &meaning)) {
            assigned[target] = Some(meaning);
        }
    }
    assigned
}

/// Whether a target that is `assigned` already shows what `candidate` would.
fn makes_redundant(assigned: &Meaning, candidate: &Meaning) -> bool {
    match (assigned.kind, candidate.kind) {
        // Different emotions share channels, and so do the two halves of one shape.
        (MatchKind::Emotion, _) | (MatchKind::Half { .. }, MatchKind::Half { .. }) => {
            assigned == candidate
        }
        _ => assigned.reads(candidate.main_channel()),
    }
}
