//! The prompt that asks for a name, and what is done with the answer.

use bevy_egui::egui::{self, Ui};
use wold_core::{Condition, Viewpoint};
use wold_source::editing::{TableKind, TableRef};
use wold_source::{GeneratedTexture, Material};

use super::prompts::{default_button, show_latest_error};
use crate::Editor;
use crate::shapes::rounded;

/// What a name is asked for.
pub(crate) enum NamePurpose {
    NewLayer,
    /// A new name for the layer with this one.
    RenameLayer(String),
    /// The `when` of the layer with this name.
    Condition(String),
    /// A new name for a camera, material, vegetation layer, zone or prefab.
    Rename(TableRef),
    /// A new path for the file with this path within the world.
    RenameAsset(String),
    /// A prefab of the selection.
    Prefab,
    /// A saved view from where the camera is.
    Camera,
    /// A material with a generated texture.
    Material,
    /// A vegetation layer with the lab's plant.
    Species,
}

/// Asks for a name, of which `typed` is what has been typed so far. Returns whether the prompt is done with.
pub(super) fn ask(
    ui: &mut Ui,
    editor: &mut Editor,
    purpose: &NamePurpose,
    typed: &mut String,
) -> bool {
    ui.heading(match purpose {
        NamePurpose::NewLayer | NamePurpose::RenameLayer(_) => "Name the layer",
        NamePurpose::Rename(_) | NamePurpose::RenameAsset(_) => "Give a new name",
        NamePurpose::Condition(_) => "Name the switch",
        NamePurpose::Prefab => "Name the prefab",
        NamePurpose::Camera => "Name the view",
        NamePurpose::Material => "Name the material",
        NamePurpose::Species => "Name the species",
    });
    if matches!(purpose, NamePurpose::RenameAsset(_)) {
        ui.label("The file moves at once, so this saves the world.");
    }
    if matches!(purpose, NamePurpose::Prefab) && editor.selection().len() > 1 {
        ui.label("These become one object, with the id of the first.");
    }
    if matches!(purpose, NamePurpose::Condition(_)) {
        ui.label("With a name like burnt, the layer is there while that switch is on. With !burnt, it is there while that is off. With none, it is always there.");
    }
    focused_field(ui, typed);
    show_latest_error(ui, editor);
    let buttons = ui.horizontal(|ui| {
        let is_taken =
            default_button(ui, "OK") && use_name(editor, purpose, typed.trim()).is_some();
        let is_cancelled = ui.button("Cancel").clicked();
        is_taken || is_cancelled
    });
    buttons.inner
}

/// Shows a text field that takes the focus, with all of its text selected.
fn focused_field(ui: &mut Ui, text: &mut String) {
    let mut field = egui::TextEdit::singleline(text).desired_width(f32::INFINITY).show(ui);
    if !field.response.has_focus() && !field.response.lost_focus() {
        field.response.request_focus();
        let all = egui::text::CCursorRange::select_all(&field.galley);
        field.state.cursor.set_char_range(Some(all));
        field.state.store(ui.ctx(), field.response.id);
    }
}

/// Does what a `name` was asked for. It gives `None` if that was refused.
fn use_name(editor: &mut Editor, purpose: &NamePurpose, name: &str) -> Option<()> {
    match purpose {
        NamePurpose::NewLayer => {
            editor.edit("add a layer", |draft| draft.add_layer(name))?;
            editor.state.active_layer = name.into();
            Some(())
        }
        NamePurpose::RenameLayer(old) => rename_layer(editor, old, name),
        NamePurpose::Condition(layer) => {
            let condition = (!name.is_empty()).then(|| Condition::parse(name));
            editor.edit("set a layer's switch", |draft| {
                draft.set_layer_condition(layer, condition.as_ref())
            })?;
            if let Some(condition) = &condition {
                editor.preview_state(condition);
            }
            Some(())
        }
        NamePurpose::Rename(item) => editor.rename(item, name),
        NamePurpose::RenameAsset(path) => editor.rename_asset(path, name),
        NamePurpose::Prefab => editor.make_prefab(name),
        NamePurpose::Camera => {
            let mut camera = Viewpoint::default();
            camera.name = name.into();
            camera.from = editor.state.camera.eye.to_array().map(rounded);
            camera.to = editor.looked_at().to_array().map(rounded);
            editor.add_to_world(TableKind::Camera, &camera)
        }
        NamePurpose::Material => {
            let mut material = Material::default();
            material.name = name.into();
            material.look = Some(GeneratedTexture::Soil);
            editor.add_to_world(TableKind::Material, &material)
        }
        NamePurpose::Species if editor.free_name(name) != name => {
            editor.refuse(&format!("the name `{name}` is taken"), "give another name");
            None
        }
        NamePurpose::Species => editor.plant_species(name),
    }
}

/// Renames a layer, which stays hidden or active if it was.
fn rename_layer(editor: &mut Editor, old: &str, new: &str) -> Option<()> {
    editor.edit("rename a layer", |draft| draft.rename_layer(old, new))?;
    // The old name stays hidden too, for undo.
    let is_hidden = editor.document.session.hidden().contains(old);
    editor.document.session.set_hidden(new, is_hidden);
    if editor.state.active_layer == old {
        editor.state.active_layer = new.into();
    }
    Some(())
}
