//! Compares and combines components field by field, as JSON objects.

use serde_json::{Map, Value};
use wold_core::Properties;

/// The fields of a JSON object, or `None` for any other text.
fn fields(json: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(json).ok()
}

/// The fields of `over` laid on those of `base`. Unless both are objects, that is `over` alone.
pub fn merge_fields(base: &str, over: &str) -> String {
    let Some((mut merged, over)) = fields(base).zip(fields(over)) else {
        return over.to_owned();
    };
    merged.extend(over);
    Value::Object(merged).to_string()
}

/// The fields of `new` that `base` lacks or has another value for. Unless both are objects, that is `new`.
pub fn changed_fields(base: &str, new: &str) -> String {
    let Some((base, mut changed)) = fields(base).zip(fields(new)) else {
        return new.to_owned();
    };
    changed.retain(|field, value| base.get(field) != Some(value));
    Value::Object(changed).to_string()
}

/// The components of `over` laid on those of `base`, field by field.
pub fn merge_properties(base: &Properties, over: &Properties) -> Properties {
    let mut merged = base.clone();
    for (name, json) in over {
        let value = match base.get(name) {
            Some(base_json) => merge_fields(base_json, json),
            None => json.clone(),
        };
        merged.insert(name.clone(), value);
    }
    merged
}

/// The components and fields of `new` that differ from those of `base`.
pub fn changed_properties(base: &Properties, new: &Properties) -> Properties {
    let mut changed = Properties::new();
    for (name, json) in new {
        let value = match base.get(name) {
            Some(base_json) if base_json == json => continue,
            Some(base_json) => changed_fields(base_json, json),
            None => json.clone(),
        };
        changed.insert(name.clone(), value);
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_changed_fields_are_kept_and_the_others_follow_a_new_base() {
        let changed = changed_fields(r#"{"locked":true,"key":1}"#, r#"{"locked":false,"key":1}"#);
        assert_eq!(changed, r#"{"locked":false}"#);
        let merged = fields(&merge_fields(r#"{"locked":true,"key":2}"#, &changed));
        assert_eq!(merged, fields(r#"{"locked":false,"key":2}"#));
    }

    #[test]
    fn a_value_without_fields_is_kept_whole() {
        assert_eq!(changed_fields("7", "8"), "8");
        assert_eq!(merge_fields(r#"{"Open":1}"#, r#""Shut""#), r#""Shut""#);
    }
}
