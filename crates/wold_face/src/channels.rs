//! The shapes that a face is worked out in: ARKit's 52 and the 15 Oculus visemes.

pub(crate) const COUNT: usize = 67;

/// A weight for every channel.
pub(crate) type Weights = [f32; COUNT];

/// Sorted by [`Part`], with each right side straight after its left.
#[rustfmt::skip]
pub(crate) const NAMES: [&str; COUNT] = [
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

/// The pieces of a face that layers share out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Brows,
    Lids,
    Gaze,
    Cheeks,
    Corners,
    Lips,
    Jaw,
    /// Targets that only a model's own animations move.
    Other,
}

/// A number for every [`Part`].
pub(crate) type Shares = [f32; 8];

impl Part {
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
pub(crate) fn named(name: &str) -> Option<std::ops::Range<usize>> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    NAMES.iter().enumerate().find_map(|(channel, known)| {
        // `mouthLeft` and `jawLeft` are directions, not sides.
        let pair = known.strip_suffix("Left").filter(|stem| !matches!(*stem, "mouth" | "jaw"));
        if letters(known).eq(letters(name)) {
            Some(channel..channel + 1)
        } else {
            pair.filter(|stem| letters(stem).eq(letters(name))).map(|_| channel..channel + 2)
        }
    })
}

/// The cause and the mend for a name that [`named`] does not know.
pub(crate) fn unknown(name: &str) -> (String, String) {
    let known = NAMES.iter().flat_map(|name| [*name, name.trim_end_matches("Left")]);
    let or_else = "use an ARKit name such as `jawOpen`, or a viseme such as `viseme_aa`";
    let help = crate::suggestion(name, known.filter(|name| named(name).is_some()), or_else);
    (format!("unknown shape `{name}`"), help)
}
