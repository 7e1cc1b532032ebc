//! The Assets pane: all that can be placed.

use bevy_egui::egui::{self, Ui};
use wold_schema::Target;
use wold_source::editing::{TableKind, TableRef};
use wold_source::layers::ObjectSource;

use crate::Editor;
use crate::forms::names_of;
use crate::shell::{FilePurpose, NamePurpose, Prompt};
use crate::tools::Placeable;

/// The points that each row is high, and its thumbnail wide.
const ROW_HEIGHT: f32 = 32.0;

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    ui.horizontal(|ui| {
        let tooltip = "Copy models, images or sounds into the world. Dropping them on the window does the same";
        if ui.button("Add…").on_hover_text(tooltip).clicked() {
            editor.state.prompt = Some(Prompt::files(FilePurpose::Assets));
        }
        ui.menu_button("Rename…", |ui| rename_menu(ui, editor));
        ui.add(egui::TextEdit::singleline(&mut editor.state.panes.asset_search).hint_text("Search"));
    });

    let search = editor.state.panes.asset_search.to_lowercase();
    let mut found = placeables(editor);
    found
        .retain(|one| label_of(one).to_lowercase().contains(&search) || category_of(one) == search);
    egui::ScrollArea::vertical().auto_shrink(false).show_rows(
        ui,
        ROW_HEIGHT,
        found.len(),
        |ui, rows| {
            for placeable in &found[rows] {
                row(ui, editor, placeable);
            }
        },
    );
}

/// Every prefab, model and vegetation layer, and then the marker and the trigger.
fn placeables(editor: &Editor) -> Vec<Placeable> {
    let prefabs = names_of(editor, Target::Prefab).into_iter().map(Placeable::Prefab);
    let models = names_of(editor, Target::MODEL).into_iter().map(Placeable::Model);
    let plants = names_of(editor, Target::Vegetation).into_iter().map(Placeable::Plant);
    prefabs.chain(models).chain(plants).chain([Placeable::Marker, Placeable::Trigger]).collect()
}

fn label_of(placeable: &Placeable) -> &str {
    match placeable {
        Placeable::Model(path) => path.trim_start_matches("assets/"),
        Placeable::Prefab(name) | Placeable::Plant(name) => name,
        Placeable::Marker => "marker",
        Placeable::Trigger => "trigger",
    }
}

/// The word at the end of a row. Searching for it finds all such rows.
fn category_of(placeable: &Placeable) -> &'static str {
    match placeable {
        Placeable::Prefab(_) => "prefab",
        Placeable::Model(_) => "model",
        Placeable::Plant(_) => "plant",
        Placeable::Marker | Placeable::Trigger => "place",
    }
}

/// Shows one thing to place. A click takes up the Place tool, and shows a prefab in the inspector.
fn row(ui: &mut Ui, editor: &mut Editor, placeable: &Placeable) {
    let picture_id = ui.next_auto_id().with("picture");
    let picture = egui::Atom::custom(picture_id, egui::Vec2::splat(ROW_HEIGHT - 4.0));
    let button = egui::Button::selectable(
        editor.state.tools.is_placing(placeable),
        (picture, label_of(placeable)),
    )
    .right_text(egui::RichText::new(category_of(placeable)).weak())
    .min_size(egui::vec2(ui.available_width(), ROW_HEIGHT))
    .truncate();
    let shown = button.atom_ui(ui);
    if let Some(rect) = shown.rect(picture_id) {
        paint_picture(ui, editor, rect, placeable);
    }
    let response = shown.response.on_hover_ui(|ui| {
        let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(160.0), egui::Sense::hover());
        paint_picture(ui, editor, rect, placeable);
        ui.label(format!("{}\nThen click in the view to place it", label_of(placeable)));
    });
    if response.clicked() {
        editor.state.tools.place(placeable.clone());
        let prefab = prefab_item(editor, placeable);
        editor.select(prefab);
    }
}

/// Draws the thumbnail of a model or a prefab, or else a symbol.
fn paint_picture(ui: &Ui, editor: &mut Editor, rect: egui::Rect, placeable: &Placeable) {
    let symbol = match placeable.clone() {
        Placeable::Model(path) => {
            return editor.paint_thumbnail(ui.painter(), rect, &ObjectSource::Model(path));
        }
        Placeable::Prefab(name) => {
            return editor.paint_thumbnail(ui.painter(), rect, &ObjectSource::Prefab(name));
        }
        Placeable::Plant(_) => "🌳",
        Placeable::Marker => "🚩",
        Placeable::Trigger => "⚡",
    };
    let font = egui::FontId::proportional(0.7 * rect.height());
    ui.painter().text(
        rect.center(),
        egui::Align2::CENTER_CENTER,
        symbol,
        font,
        ui.visuals().text_color(),
    );
}

/// The table of a `placeable` that is a prefab.
fn prefab_item(editor: &Editor, placeable: &Placeable) -> Option<TableRef> {
    let Placeable::Prefab(name) = placeable else { return None };
    let (_, file) =
        editor.document.layers.as_ref()?.prefabs().find(|(prefab, _)| prefab.name == *name)?;
    Some(TableRef { file: file.path().into(), kind: TableKind::Prefab, name: name.clone() })
}

/// Lists the files under `assets/` that the search finds, and asks for a new name for the one clicked.
fn rename_menu(ui: &mut Ui, editor: &mut Editor) {
    let search = editor.state.panes.asset_search.to_lowercase();
    let mut paths = editor.state.listing.assets.clone();
    paths.retain(|path| path.to_lowercase().contains(&search));
    if paths.is_empty() {
        ui.weak("There is no such file under assets/");
    }
    let row_height = ui.spacing().interact_size.y;
    egui::ScrollArea::vertical().max_height(320.0).show_rows(
        ui,
        row_height,
        paths.len(),
        |ui, rows| {
            for path in &paths[rows] {
                let name = path.strip_prefix("assets/").unwrap_or(path);
                if ui.button(name).clicked() {
                    editor.state.prompt =
                        Some(Prompt::name(NamePurpose::RenameAsset(path.clone()), name));
                }
            }
        },
    );
}
