//! One small declaration, and all that follows from it.

use serde::{Deserialize, Serialize};

use crate::{AnyTable, FieldMut, KeyErrors, Schema, markdown_table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Fuel {
    Oil,
    Gas,
}
crate::choice!(Fuel);

crate::schema! {
    struct Lamp {
        /// What it is
        /// called.
        name: String,
        /// How far it shines.
        #[key(range(0.01..=50.0), unit(" m"))]
        reach: f32 = 0.4,
        /// What it burns.
        fuel: Option<Fuel>,
        /// Its wicks.
        wicks as "wick": Vec<Wick>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        errors.require(self.reach != 99.0, "reach", "99 is unlucky");
    }
}

crate::schema! {
    struct Wick {
        #[key(range(1.0..=3.0))]
        strands: [u8; 2] = [1, 2],
    }
}

fn errors_in(text: &str) -> Vec<String> {
    let lamp: Lamp = toml::from_str(text).unwrap();
    lamp.errors().iter().map(|error| format!("{}: {}", error.keys, error.cause)).collect()
}

#[test]
fn keys_that_are_left_out_get_their_defaults_and_unknown_or_missing_ones_are_refused() {
    let lamp: Lamp = toml::from_str("name = 'a'\n[[wick]]").unwrap();
    assert_eq!(lamp, Lamp { name: "a".into(), wicks: vec![Wick::default()], ..Lamp::default() });

    let missing = toml::from_str::<Lamp>("reach = 1").unwrap_err();
    assert_eq!(missing.message(), "missing field `name`");
    let unknown = toml::from_str::<Lamp>("name = 'a'\nraech = 1").unwrap_err();
    assert!(unknown.message().starts_with("unknown field `raech`, expected one of `name`"));
    assert_eq!(unknown.span(), Some(11..16));
}

#[test]
fn ranges_include_their_ends_and_are_checked_in_inner_tables() {
    assert!(errors_in("name = 'a'\nreach = 0.01").is_empty());
    assert_eq!(
        errors_in("name = 'a'\nreach = nan\nwick = [{}, { strands = [4, 0] }]"),
        ["reach: `reach` is not from 0.01 to 50", "wick.1.strands: `strands` is not from 1 to 3"]
    );
}

#[test]
fn a_cross_check_has_the_only_word_on_its_key() {
    assert_eq!(errors_in("name = 'a'\nreach = 99"), ["reach: 99 is unlucky"]);
}

#[test]
fn binary_formats_get_the_fields_in_order() {
    let lamp = Lamp { fuel: Some(Fuel::Gas), wicks: vec![Wick::default()], ..Lamp::default() };
    let bytes = postcard::to_stdvec(&lamp).unwrap();
    assert_eq!(
        bytes,
        postcard::to_stdvec(&("", 0.4_f32, Some(Fuel::Gas), vec![[1_u8, 2]])).unwrap()
    );
    assert_eq!(postcard::from_bytes::<Lamp>(&bytes).unwrap(), lamp);
}

#[test]
fn a_visitor_edits_and_resets_fields() {
    let mut lamp = Lamp::default();
    for field in lamp.fields() {
        assert_eq!(field.is_default, field.key.name != "name");
        match field.value {
            FieldMut::Numbers(reach) => reach.set_numbers(&[2.0 * reach.numbers()[0]]),
            FieldMut::Optional(fuel) => {
                let FieldMut::Text(fuel) = fuel.value_or_blank() else { panic!() };
                assert_eq!(fuel.text(), "oil");
                fuel.set_text("gas");
            }
            _ => {}
        }
    }
    assert_eq!(lamp, Lamp { reach: 0.8, fuel: Some(Fuel::Gas), ..Lamp::default() });
    lamp.reset("fuel");
    assert_eq!(lamp.fuel, None);
}

#[test]
fn the_manual_has_each_key() {
    let expected = "\
| Key | Default | Values | Means |
|---|---|---|---|
| `name` | required |  | What it is called |
| `reach` | 0.4 | 0.01 to 50 m | How far it shines |
| `fuel` |  | `oil`, `gas` | What it burns |
| `wick` |  |  | Its wicks |
";
    assert_eq!(markdown_table::<Lamp>(), expected);
}
