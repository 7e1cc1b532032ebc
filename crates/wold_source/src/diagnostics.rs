//! Turns what the checks of a TOML file have found into errors with lines and suggestions.

use wold_core::{Error, TextFile, closest_word};
use wold_schema::{KeyError, KeyErrors};

/// Fails with each of `errors` at its line in `source`, if there are any.
pub(crate) fn report(errors: KeyErrors, source: &TextFile) -> Result<(), Vec<Error>> {
    if errors.is_empty() {
        return Ok(());
    }
    let with_keys = |KeyError { keys, cause }: KeyError| {
        (keys, Error::new(&source.file, cause, "correct the value"))
    };
    Err(source.all_at_keys(errors.into_iter().map(with_keys).collect()))
}

/// The first of some errors, of which there is at least one.
pub(crate) fn first(mut errors: Vec<Error>) -> Error {
    errors.swap_remove(0)
}

/// The help for a `typed` name that is not among the `known` ones.
pub(crate) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match closest_word(typed, known.clone()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("use one of: {}", known.collect::<Vec<_>>().join(", ")),
    }
}
