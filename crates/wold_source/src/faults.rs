//! Gathers the values in a TOML file that make no sense.

use wold_core::{Error, Reach, TextFile, closest_word};

/// For each fault, the dotted keys that lead to it, and its cause.
#[derive(Default)]
pub(crate) struct Faults(pub(crate) Vec<(String, String)>);

impl Faults {
    /// Each as an error at its line in `source`, if there are any.
    pub(crate) fn report(self, source: &TextFile) -> Result<(), Vec<Error>> {
        if self.0.is_empty() {
            return Ok(());
        }
        let errors = self
            .0
            .into_iter()
            .map(|(keys, cause)| (keys, Error::new(&source.file, cause, "correct the value")));
        Err(source.all_at_keys(errors.collect()))
    }

    pub(crate) fn require(&mut self, holds: bool, keys: &str, cause: &str) {
        if !holds {
            self.0.push((keys.to_owned(), cause.to_owned()));
        }
    }

    pub(crate) fn within(&mut self, keys: &str, value: Option<f32>, low: f32, high: f32) {
        if value.is_some_and(|value| !(low..=high).contains(&value)) {
            let name = keys.rsplit('.').next().unwrap_or(keys);
            self.require(false, keys, &format!("`{name}` is not from {low} to {high}"));
        }
    }

    pub(crate) fn reach(&mut self, table: &str, reach: Reach) {
        self.within(&format!("{table}.load_distance"), Some(reach.load), 0.0, 1e6);
        if (0.0..=1e6).contains(&reach.load) {
            self.within(
                &format!("{table}.precache_distance"),
                Some(reach.precache),
                reach.load,
                2e6,
            );
        }
        self.within(&format!("{table}.stand_in_distance"), reach.stand_in, 0.0, 1e6);
    }
}

/// The mend for a name that is not among the known ones.
pub(crate) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest_word(typed, known.clone()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
