//! What an import of features did, and what it left out.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// How many features a note names.
const NAMED_FEATURES: usize = 3;

/// What an import of features did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FeatureReport {
    /// How many of each kind of thing the map gave, by the kind's name.
    pub counts: BTreeMap<&'static str, usize>,
    /// How many features of the map no rule matches.
    pub unmatched: usize,
    /// How many features lie outside the world.
    pub outside: usize,
    /// What was assumed or left out, for the user to read.
    pub notes: Vec<String>,
}

impl Display for FeatureReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<String> =
            self.counts.iter().map(|(kind, count)| format!("{kind} {count}")).collect();
        write!(f, "{}", if counts.is_empty() { "nothing".to_owned() } else { counts.join(", ") })?;
        if self.unmatched > 0 {
            write!(f, "; no rule matches {}", self.unmatched)?;
        }
        if self.outside > 0 {
            write!(f, "; {} lie outside the world", self.outside)?;
        }
        Ok(())
    }
}

/// The ids of the features that each remark is about.
#[derive(Debug, Default)]
pub(crate) struct Remarks(BTreeMap<String, Vec<String>>);

impl Remarks {
    /// Notes a remark, which must make sense before a list of features, such as "these were left out".
    pub(crate) fn add(&mut self, remark: impl Into<String>, id: &str) {
        self.0.entry(remark.into()).or_default().push(id.to_owned());
    }

    /// One line for each remark, which names the first few of its features.
    pub(crate) fn into_notes(self) -> impl Iterator<Item = String> {
        self.0.into_iter().map(|(remark, ids)| {
            let named = ids
                .iter()
                .take(NAMED_FEATURES)
                .map(|id| id.escape_debug().to_string())
                .collect::<Vec<_>>()
                .join(", ");
            match ids.len().saturating_sub(NAMED_FEATURES) {
                0 => format!("{remark} ({named})"),
                others => format!("{remark} ({named} and {others} more)"),
            }
        })
    }
}
