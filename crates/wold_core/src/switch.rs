//! Switches: named flags of a game's, on which whole layers depend.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::ObjectId;

/// A state of one switch. A layer file writes it as `when = "burnt"` or `when = "!burnt"`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Condition {
    /// The switch's name.
    pub switch: String,
    /// Whether the condition holds while the switch is on, or else while it is off. Every switch starts off.
    pub is_on: bool,
}

impl Condition {
    /// Reads a switch's name, with a `!` before it for its off state.
    pub fn parse(written: &str) -> Self {
        match written.trim().strip_prefix('!') {
            Some(switch) => Self { switch: switch.trim().to_owned(), is_on: false },
            None => Self { switch: written.trim().to_owned(), is_on: true },
        }
    }

    /// The other state of the same switch.
    #[must_use]
    pub fn opposite(&self) -> Self {
        Self { switch: self.switch.clone(), is_on: !self.is_on }
    }

    /// Whether this holds in a world where `state` does, and every other switch is off.
    pub fn holds_with(&self, state: Option<&Self>) -> bool {
        let is_switch_on = state.is_some_and(|state| state.switch == self.switch && state.is_on);
        self.is_on == is_switch_on
    }
}

impl Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_on { "" } else { "!" }, self.switch)
    }
}

/// The baked things that are there only while a condition holds.
///
/// The bake has every state's things. Those whose condition does not hold count as destroyed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SwitchedContent {
    /// What must hold.
    pub condition: Condition,
    /// The ids of the objects, stamps, roads and paths.
    pub objects: Vec<ObjectId>,
    /// The ids of the instances of vegetation.
    pub plants: Vec<ObjectId>,
}
