//! The widgets for the colours of a game's components, and for their references to objects.

use bevy::color::{ColorToComponents, LinearRgba, Srgba};
use bevy::reflect::TypeInfo;
use bevy_egui::egui::Ui;
use toml::Value;

use super::drop_down;

/// The fields of Bevy's `Srgba` and `LinearRgba`.
const CHANNELS: [&str; 4] = ["red", "green", "blue", "alpha"];
/// What a reference's list shows for no object.
const NOTHING: &str = "nothing";

/// Shows a colour picker if `value` is one of Bevy's RGB colours, and returns whether it is.
pub(super) fn color_widget(ui: &mut Ui, info: Option<&TypeInfo>, value: &mut Value) -> bool {
    let mut is_linear = info.is_some_and(|info| info.type_path().ends_with("LinearRgba"));
    let Some(mut fields) = value.as_table_mut() else { return false };
    // A `Color` is written as its variant.
    if let Some(variant) = ["Srgba", "LinearRgba"]
        .into_iter()
        .find(|&name| fields.len() == 1 && fields.contains_key(name))
    {
        is_linear = variant == "LinearRgba";
        let Some(inner) = fields[variant].as_table_mut() else { return false };
        fields = inner;
    }
    let channel =
        |name: &str| fields.get(name).and_then(|value| value.clone().try_into::<f32>().ok());
    let [Some(red), Some(green), Some(blue), Some(alpha)] = CHANNELS.map(channel) else {
        return false;
    };

    let written = [red, green, blue, alpha];
    let mut linear = if is_linear {
        written
    } else {
        LinearRgba::from(Srgba::from_f32_array(written)).to_f32_array()
    };
    if ui.color_edit_button_rgba_unmultiplied(&mut linear).changed() {
        let new = if is_linear {
            linear
        } else {
            Srgba::from(LinearRgba::from_f32_array(linear)).to_f32_array()
        };
        for (name, share) in CHANNELS.into_iter().zip(new) {
            fields.insert(name.into(), ((f64::from(share) * 1e4).round() / 1e4).into());
        }
    }
    true
}

/// Shows a list of the named `objects` if `value` is like `{ object_id = "gate" }`, and returns whether it is.
pub(super) fn reference_widget(
    ui: &mut Ui,
    objects: &dyn Fn() -> Vec<(String, String)>,
    value: &mut Value,
) -> bool {
    let only_field = value
        .as_table_mut()
        .filter(|fields| fields.len() == 1)
        .and_then(|fields| fields.get_mut("object_id"));
    let Some(Value::String(id)) = only_field else { return false };

    let mut known = vec![(String::new(), NOTHING.to_owned())];
    known.extend(objects());
    let shown = known
        .iter()
        .find(|(known_id, _)| known_id == id)
        .map_or(id.clone(), |(_, name)| name.clone());
    if let Some(picked) =
        drop_down(ui, Some(&shown), || known.iter().map(|(_, name)| name.clone()).collect())
        && let Some((picked_id, _)) = known.into_iter().find(|(_, name)| *name == picked)
    {
        *id = picked_id;
    }
    true
}
