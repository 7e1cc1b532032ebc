//! Recognises the names that tools give to morph targets.

use crate::channels::{self, SILENCE};

/// Channels, each with the amount of it that goes into a target.
pub(super) type Terms = Vec<(usize, f32)>;

/// What a target's name says that it does.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Meaning {
    pub terms: Terms,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// The channel's own shape.
    Exact,
    /// Both sides in one, or the like. It gives way to exact shapes.
    StandIn,
    /// One side of a channel that has no sides.
    Half { is_left: bool },
    /// A VRM expression of the whole face.
    Emotion,
}

/// Other names for ARKit's shapes, from VRM, VRoid and avatar makers.
const ALIASES: [(&str, &str); 6] = [
    ("blink", "eyeblink"),
    ("eyeclose", "eyeblink"),
    ("eyesclosed", "eyeblink"),
    ("lookup", "eyelookup"),
    ("lookdown", "eyelookdown"),
    ("mouthopen", "jawopen"),
];

/// The terms for a list of names. A name without its side takes the mean of the two.
pub(super) fn terms(shapes: &[(&str, f32)]) -> Terms {
    let each = |&(name, amount): &(&str, f32)| {
        let channels = channels::named(name).unwrap_or_default();
        let share = amount / channels.len() as f32;
        channels.map(move |channel| (channel, share))
    };
    shapes.iter().flat_map(each).collect()
}

/// The channel of an Oculus viseme's bare name, in lower case.
pub(crate) fn viseme(name: &str) -> Option<usize> {
    let name = match name {
        "ih" => "i",
        "oh" => "o",
        "ou" => "u",
        other => other,
    };
    channels::named(&format!("viseme{name}")).map(|channels| channels.start)
}

pub(super) fn recognise(name: &str) -> Option<Meaning> {
    let mut words = words(name);
    // Blender numbers a copy as `.001`.
    words.pop_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()) && name.contains(".0"));
    // The longest ending that means something wins, and what comes before it is a prefix.
    (0..words.len()).find_map(|first| {
        let before = first.checked_sub(1).map(|before| words[before].as_str());
        let ending = words[first..].concat();
        let side = before.filter(|word| matches!(*word, "left" | "right"));
        side.and_then(|side| shape(&format!("{ending}{side}")))
            .or_else(|| shape(&ending))
            .or_else(|| vowel_or_viseme(&ending, before))
            .or_else(|| emotion(&ending, before))
    })
}

/// Splits at punctuation and at capitals, into lower case, and spells sides out.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower) = (String::new(), false);
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower {
            spaced.push(' ');
        }
        follows_lower = letter.is_lowercase() || letter.is_ascii_digit();
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let spelled = |word| match word {
        "l" => "left",
        "r" => "right",
        other => other,
    };
    spaced.split_whitespace().map(|word| spelled(word).to_owned()).collect()
}

fn shape(name: &str) -> Option<Meaning> {
    let meaning = |name: &str, kind| {
        let terms = terms(&[(name, 1.0)]);
        let kind = if terms.len() == 2 { Kind::StandIn } else { kind };
        (!terms.is_empty()).then_some(Meaning { terms, kind })
    };
    let stem = name.strip_suffix("left").or(name.strip_suffix("right")).unwrap_or(name);
    let side = &name[stem.len()..];
    if stem == "look" && !side.is_empty() {
        let other = if side == "left" { "right" } else { "left" };
        let (out, inward) = (format!("eyelookout{side}"), format!("eyelookin{other}"));
        return Some(Meaning { terms: terms(&[(&out, 0.5), (&inward, 0.5)]), kind: Kind::StandIn });
    }
    let alias = ALIASES.iter().find(|(alias, _)| *alias == stem);
    meaning(name, Kind::Exact)
        .or_else(|| meaning(&format!("{}{side}", alias?.1), Kind::Exact))
        .or_else(|| meaning(stem, Kind::Half { is_left: side == "left" }))
}

fn vowel_or_viseme(name: &str, before: Option<&str>) -> Option<Meaning> {
    // `Corrective_A` is not a vowel.
    let is_of_mouth = |word: &str| {
        matches!(word, "viseme" | "v" | "mth" | "mouth" | "face" | "vrm" | "preset")
            || word.starts_with("shape")
            || word.starts_with("blendshape")
    };
    let channel = match name {
        _ if name.len() == 1 && !before.is_none_or(is_of_mouth) => None,
        "a" => viseme("aa"),
        "ee" => viseme("e"),
        "silence" => Some(SILENCE),
        _ => viseme(name),
    }?;
    Some(Meaning { terms: vec![(channel, 1.0)], kind: Kind::Exact })
}

/// Each emotion follows its telling action unit, less those of the others, so they do not pile up.
fn emotion(name: &str, before: Option<&str>) -> Option<Meaning> {
    let terms = match name {
        // VRoid repeats each emotion for the brows, eyes and mouth alone.
        _ if matches!(before, Some("brw" | "brow" | "eye" | "eyes" | "mth" | "mouth")) => None,
        "happy" | "joy" => Some(terms(&[("mouthSmile", 1.0)])),
        "angry" => Some(terms(&[("browDown", 1.0), ("browInnerUp", -1.0), ("mouthSmile", -1.0)])),
        "sad" | "sorrow" => {
            Some(terms(&[("browInnerUp", 1.0), ("browOuterUp", -1.0), ("mouthSmile", -1.0)]))
        }
        "surprised" => {
            Some(terms(&[("browOuterUp", 1.0), ("browDown", -1.0), ("mouthSmile", -1.0)]))
        }
        _ => None,
    }?;
    Some(Meaning { terms, kind: Kind::Emotion })
}
