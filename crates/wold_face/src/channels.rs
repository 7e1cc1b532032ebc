//! The channels that a face is computed in: ARKit's 52 blendshapes and the 15 Oculus visemes.

use std::ops::Range;

pub(crate) const CHANNEL_COUNT: usize = 67;

/// A weight for every channel.
pub(crate) type ChannelWeights = [f32; CHANNEL_COUNT];

/// The name of each channel. They are sorted by [`FacePart`], with each right side straight after its left.
#[rustfmt::skip]
pub(crate) const CHANNEL_NAMES: [&str; CHANNEL_COUNT] = [
    "browDownLeft", "browDownRight", "browOuterUpLeft", "browOuterUpRight", "browInnerUp",
    "eyeBlinkLeft", "eyeBlinkRight", "eyeSquintLeft", "eyeSquintRight", "eyeWideLeft",
    "eyeWideRight",
    "eyeLookInLeft", "eyeLookInRight", "eyeLookOutLeft", "eyeLookOutRight", "eyeLookUpLeft",
    "eyeLookUpRight", "eyeLookDownLeft", "eyeLookDownRight",
    "cheekSquintLeft", "cheekSquintRight", "noseSneerLeft", "noseSneerRight", "cheekPuff",
    "mouthSmileLeft", "mouthSmileRight", "mouthFrownLeft", "mouthFrownRight", "mouthDimpleLeft",
    "mouthDimpleRight", "mouthStretchLeft", "mouthStretchRight", "mouthLeft", "mouthRight",
    "mouthUpperUpLeft", "mouthUpperUpRight", "mouthLowerDownLeft", "mouthLowerDownRight",
    "mouthPressLeft", "mouthPressRight", "mouthFunnel", "mouthPucker", "mouthRollLower",
    "mouthRollUpper", "mouthShrugLower", "mouthShrugUpper",
    "mouthClose", "jawOpen", "jawForward", "jawLeft", "jawRight", "tongueOut",
    "viseme_sil", "viseme_PP", "viseme_FF", "viseme_TH", "viseme_DD", "viseme_kk", "viseme_CH",
    "viseme_SS", "viseme_nn", "viseme_RR", "viseme_aa", "viseme_E", "viseme_I", "viseme_O",
    "viseme_U",
];

// Channels that the code names. For a pair, this is the left side, and the right is the next.
pub(crate) const BLINK: usize = 5;
pub(crate) const SQUINT: usize = 7;
pub(crate) const WIDE: usize = 9;
pub(crate) const LOOK_IN: usize = 11;
pub(crate) const LOOK_OUT: usize = 13;
pub(crate) const LOOK_UP: usize = 15;
pub(crate) const LOOK_DOWN: usize = 17;
pub(crate) const SMILE: usize = 24;
pub(crate) const MOUTH_CLOSE: usize = 46;
pub(crate) const JAW_OPEN: usize = 47;
/// The first viseme; the rest run to the end.
pub(crate) const SILENCE: usize = 52;
pub(crate) const PP: usize = 53;
pub(crate) const FF: usize = 54;
pub(crate) const AA: usize = 62;
pub(crate) const OH: usize = 65;
pub(crate) const OU: usize = 66;

/// The parts of a face that layers share out. Each of the manual's regions is one or more of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FacePart {
    Brows,
    Lids,
    Gaze,
    Cheeks,
    /// The corners of the mouth.
    Corners,
    Lips,
    /// The jaw, the tongue and the visemes.
    Jaw,
    /// Targets that only a model's own animations move.
    Other,
}

/// A weight for every [`FacePart`], indexed by `part as usize`.
pub(crate) type PartWeights = [f32; FacePart::COUNT];

impl FacePart {
    pub(crate) const COUNT: usize = Self::Other as usize + 1;

    /// The part that a channel moves, by its place in [`CHANNEL_NAMES`].
    pub(crate) fn of(channel: usize) -> Self {
        match channel {
            0..5 => Self::Brows,
            5..11 => Self::Lids,
            11..19 => Self::Gaze,
            19..24 => Self::Cheeks,
            24..34 => Self::Corners,
            34..46 => Self::Lips,
            _ => Self::Jaw,
        }
    }
}

/// The channel of a name, or both channels of a name without its side. Case and `_` do not count.
pub(crate) fn find_channels(name: &str) -> Option<Range<usize>> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    let matches_name = |known: &str| letters(known).eq(letters(name));

    for (channel, known) in CHANNEL_NAMES.iter().enumerate() {
        if matches_name(known) {
            return Some(channel..channel + 1);
        }
        // `mouthLeft` and `jawLeft` are directions, not sides.
        if let Some(stem) = known.strip_suffix("Left")
            && !matches!(stem, "mouth" | "jaw")
            && matches_name(stem)
        {
            return Some(channel..channel + 2);
        }
    }
    None
}

/// The channel of an Oculus viseme, from its lower-case name without `viseme_`.
pub(crate) fn find_viseme(name: &str) -> Option<usize> {
    let name = match name {
        "ih" => "i",
        "oh" => "o",
        "ou" => "u",
        other => other,
    };
    find_channels(&format!("viseme{name}")).map(|channels| channels.start)
}

/// The cause and the help of the error for a name that [`find_channels`] does not know.
pub(crate) fn unknown_shape(name: &str) -> (String, String) {
    let known_names = CHANNEL_NAMES
        .iter()
        .flat_map(|name| [*name, name.trim_end_matches("Left")])
        .filter(|name| find_channels(name).is_some());
    let or_else = "use an ARKit name such as `jawOpen`, or a viseme such as `viseme_aa`";
    (format!("unknown shape `{name}`"), crate::suggestion(name, known_names, or_else))
}
