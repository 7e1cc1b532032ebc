//! Recognises the names that tools give to morph targets.

use crate::channels::{SILENCE, find_channels, find_viseme};

/// One channel's contribution to a morph target's weight.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Term {
    pub channel: usize,
    /// What the channel's weight is multiplied by.
    pub gain: f32,
}

/// What a morph target's name says that it does.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Meaning {
    /// The sum that gives the target's weight. It is never empty, and its first term is the main one.
    pub terms: Vec<Term>,
    pub kind: MatchKind,
}

impl Meaning {
    /// The channel that the target is mostly about.
    pub(super) fn main_channel(&self) -> usize {
        self.terms[0].channel
    }

    /// Whether any term reads `channel`.
    pub(super) fn reads(&self, channel: usize) -> bool {
        self.terms.iter().any(|term| term.channel == channel)
    }
}

/// How closely a morph target matches a channel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MatchKind {
    /// The target is the channel's own shape.
    Exact,
    /// The target does the work of two channels, such as both sides. It gives way to exact ones.
    Combined,
    /// The target is one side of a channel that has no sides.
    Half { is_left: bool },
    /// The target is a VRM expression of the whole face.
    Emotion,
}

/// Other names for ARKit's shapes, from VRM, VRoid and avatar makers, each before ARKit's name.
const ALIASES: [(&str, &str); 6] = [
    ("blink", "eyeblink"),
    ("eyeclose", "eyeblink"),
    ("eyesclosed", "eyeblink"),
    ("lookup", "eyelookup"),
    ("lookdown", "eyelookdown"),
    ("mouthopen", "jawopen"),
];

/// The terms for some shapes' names and gains. A name without its side takes the mean of the two.
pub(super) fn terms_of(shapes: &[(&str, f32)]) -> Vec<Term> {
    let mut terms = Vec::new();
    for &(name, total_gain) in shapes {
        let channels = find_channels(name).unwrap_or_default();
        let gain = total_gain / channels.len() as f32;
        terms.extend(channels.map(|channel| Term { channel, gain }));
    }
    terms
}

/// What a morph target's name means, whatever its case, prefix or way of writing a side.
pub(super) fn recognise(name: &str) -> Option<Meaning> {
    let mut words = words(name);
    // Blender numbers a copy as `.001`.
    if name.contains(".0") {
        words.pop_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
    }
    // The longest ending that means something wins, and what comes before it is a prefix.
    (0..words.len()).find_map(|first| {
        let (prefix, ending) = words.split_at(first);
        recognise_ending(&ending.concat(), prefix.last().map(String::as_str))
    })
}

/// What the last words of a name mean, run together in `ending`, given the word before them.
fn recognise_ending(ending: &str, word_before: Option<&str>) -> Option<Meaning> {
    // Some tools put the side first, as in `L_eyeBlink`.
    if let Some(side @ ("left" | "right")) = word_before
        && let Some(meaning) = arkit_shape(&format!("{ending}{side}"))
    {
        return Some(meaning);
    }
    arkit_shape(ending)
        .or_else(|| vowel_or_viseme(ending, word_before))
        .or_else(|| emotion(ending, word_before))
}

/// Splits a name at punctuation and at capitals into lower-case words, and spells `l` and `r` out.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut follows_lower_case = false;
    for letter in name.chars() {
        if letter.is_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = letter.is_lowercase() || letter.is_ascii_digit();
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    let spelled_out = |word| match word {
        "l" => "left",
        "r" => "right",
        other => other,
    };
    spaced.split_whitespace().map(|word| spelled_out(word).to_owned()).collect()
}

/// The meaning of a channel's lower-case name or of an alias, with or without a side at its end.
fn arkit_shape(name: &str) -> Option<Meaning> {
    let stem = name.strip_suffix("left").or(name.strip_suffix("right")).unwrap_or(name);
    let side = &name[stem.len()..];

    // VRM's `lookLeft` turns one eye out and the other in.
    if stem == "look" && !side.is_empty() {
        let other_side = if side == "left" { "right" } else { "left" };
        let outward = format!("eyelookout{side}");
        let inward = format!("eyelookin{other_side}");
        let terms = terms_of(&[(&outward, 0.5), (&inward, 0.5)]);
        return Some(Meaning { terms, kind: MatchKind::Combined });
    }
    if let Some(meaning) = channel_meaning(name, MatchKind::Exact) {
        return Some(meaning);
    }
    if let Some((_, arkit_stem)) = ALIASES.iter().find(|(alias, _)| *alias == stem)
        && let Some(meaning) = channel_meaning(&format!("{arkit_stem}{side}"), MatchKind::Exact)
    {
        return Some(meaning);
    }
    channel_meaning(stem, MatchKind::Half { is_left: side == "left" })
}

/// The meaning of a channel's name. It is of the given `kind`, unless the name covers both sides.
fn channel_meaning(name: &str, kind: MatchKind) -> Option<Meaning> {
    let terms = terms_of(&[(name, 1.0)]);
    match terms.len() {
        0 => None,
        1 => Some(Meaning { terms, kind }),
        _ => Some(Meaning { terms, kind: MatchKind::Combined }),
    }
}

/// The meaning of one of VRM's vowels, or of an Oculus viseme's bare name.
fn vowel_or_viseme(name: &str, word_before: Option<&str>) -> Option<Meaning> {
    let can_precede_vowel = |word: &str| {
        matches!(word, "viseme" | "v" | "mth" | "mouth" | "face" | "vrm" | "preset")
            || word.starts_with("shape")
            || word.starts_with("blendshape")
    };
    // `Corrective_A` is not a vowel.
    if name.len() == 1 && !word_before.is_none_or(can_precede_vowel) {
        return None;
    }
    let channel = match name {
        "a" => find_viseme("aa")?,
        "ee" => find_viseme("e")?,
        "silence" => SILENCE,
        _ => find_viseme(name)?,
    };
    Some(Meaning { terms: vec![Term { channel, gain: 1.0 }], kind: MatchKind::Exact })
}

/// The meaning of one of VRM's expressions of the whole face.
///
/// Each follows its most telling action unit, less those of the others, so that they do not pile up.
fn emotion(name: &str, word_before: Option<&str>) -> Option<Meaning> {
    // VRoid repeats each emotion for the brows, eyes and mouth alone.
    if matches!(word_before, Some("brw" | "brow" | "eye" | "eyes" | "mth" | "mouth")) {
        return None;
    }
    let shapes: &[(&str, f32)] = match name {
        "happy" | "joy" => &[("mouthSmile", 1.0)],
        "angry" => &[("browDown", 1.0), ("browInnerUp", -1.0), ("mouthSmile", -1.0)],
        "sad" | "sorrow" => &[("browInnerUp", 1.0), ("browOuterUp", -1.0), ("mouthSmile", -1.0)],
        "surprised" => &[("browOuterUp", 1.0), ("browDown", -1.0), ("mouthSmile", -1.0)],
        _ => return None,
    };
    Some(Meaning { terms: terms_of(shapes), kind: MatchKind::Emotion })
}
