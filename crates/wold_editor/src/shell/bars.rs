//! The menu bar and the status line.

use bevy_egui::egui::{self, Align, Button, Label, Layout, RichText, Ui};

use super::{CloseTarget, FilePurpose, Prompt, jobs, recent, shortcuts};
use crate::Editor;
use crate::actions::Action;
use crate::panes::Dock;

/// Shows a button that runs an `action`. Its shortcut is in its tooltip.
pub(crate) fn action_button(ui: &mut Ui, editor: &mut Editor, action: Action) {
    let tooltip =
        format!("{} ({})", action.tooltip(), ui.ctx().format_shortcut(&action.shortcut()));
    let response = ui.add_enabled(editor.can(action), Button::new(action.label()));
    if response.on_hover_text(tooltip).clicked() {
        editor.run(action);
    }
}

/// Shows a line of a menu that runs an `action`. Undo and Redo say which step they are for.
fn menu_item(ui: &mut Ui, editor: &mut Editor, action: Action) {
    let label = match editor.step_label(action) {
        Some(step) => format!("{} {step}", action.label()),
        None => action.label().to_owned(),
    };
    let button = Button::new(label).shortcut_text(ui.ctx().format_shortcut(&action.shortcut()));
    if ui.add_enabled(editor.can(action), button).on_hover_text(action.tooltip()).clicked() {
        editor.run(action);
    }
}

/// Shows the menu bar, and gives where to go if the user has chosen to close the world.
pub(super) fn menus(ui: &mut Ui, editor: &mut Editor, dock: &mut Dock) -> Option<CloseTarget> {
    let bar = egui::MenuBar::new().ui(ui, |ui| {
        let target = ui.menu_button("File", |ui| file_menu(ui, editor)).inner.flatten();
        ui.menu_button("Edit", |ui| edit_menu(ui, editor));
        ui.menu_button("View", |ui| view_menu(ui, editor, dock));
        ui.menu_button("Help", help_menu);
        ui.separator();
        for action in
            [Action::Save, Action::Undo, Action::Redo, Action::Bake, Action::Play, Action::Walk]
        {
            action_button(ui, editor, action);
        }
        if editor.document.team.is_some() {
            action_button(ui, editor, Action::Sync);
        }
        editor.show_prefab_bar(ui);
        target
    });
    bar.inner
}

fn file_menu(ui: &mut Ui, editor: &mut Editor) -> Option<CloseTarget> {
    let mut target = None;
    if ui.button("New, open or import…").clicked() {
        target = Some(CloseTarget::StartPage);
    }
    ui.menu_button("Recent", |ui| {
        for folder in recent::list() {
            if ui.button(folder.display().to_string()).clicked() {
                target = Some(CloseTarget::World(folder));
            }
        }
    });
    menu_item(ui, editor, Action::Save);
    if ui.button("Add assets…").clicked() {
        editor.state.prompt = Some(Prompt::files(FilePurpose::Assets));
    }
    if ui
        .button("Import a map…")
        .on_hover_text("Material weights, colour, holes or vegetation")
        .clicked()
    {
        editor.state.prompt = Some(Prompt::files(FilePurpose::Map));
    }
    ui.add_enabled_ui(editor.scene.plugin.wold.is_some(), |ui| {
        if ui
            .button("Reimport…")
            .on_hover_text("Save, and read the imported files again. Every edit stays on top")
            .clicked()
        {
            jobs::forecast_reimport(editor);
        }
        if ui
            .button("Export…")
            .on_hover_text("Save, and write heights as .tif, .png or .r16, or all as .glb")
            .clicked()
        {
            editor.state.prompt = Some(Prompt::files(FilePurpose::Export));
        }
    });
    let quit = Button::new("Quit").shortcut_text(ui.ctx().format_shortcut(&shortcuts::QUIT));
    if ui.add(quit).clicked() {
        target = Some(CloseTarget::Quit);
    }
    target
}

fn edit_menu(ui: &mut Ui, editor: &mut Editor) {
    let actions = [
        Action::Undo,
        Action::Redo,
        Action::Copy,
        Action::Paste,
        Action::PasteInPlace,
        Action::Duplicate,
        Action::DuplicateInPlace,
        Action::Mirror,
        Action::Delete,
        Action::MakePrefab,
        Action::EditPrefab,
        Action::Unpack,
        Action::Convert,
        Action::Frame,
    ];
    for action in actions {
        menu_item(ui, editor, action);
    }
}

fn view_menu(ui: &mut Ui, editor: &mut Editor, dock: &mut Dock) {
    // Any write marks the sky's settings as changed, so that is done only for a change.
    let mut shadows = editor.scene.sky_settings.shadows;
    if ui.checkbox(&mut shadows, "Shadows").changed() {
        editor.scene.sky_settings.shadows = shadows;
    }
    let vegetation = &mut editor.scene.vegetation_settings;
    ui.checkbox(&mut vegetation.visible, "Vegetation")
        .on_hover_text("Hide it to see the ground beneath (V)");
    ui.add(egui::Slider::new(&mut vegetation.detail, 0.1..=2.0).text("its detail"));
    if ui.button("Put the panels back").on_hover_text("Drag a tab to dock it elsewhere").clicked() {
        *dock = Dock::default();
    }
}

fn help_menu(ui: &mut Ui) {
    egui::Grid::new("keys").show(ui, |ui| {
        for (keys, effect) in shortcuts::HELP {
            ui.strong(keys);
            ui.label(effect);
            ui.end_row();
        }
    });
}

/// Shows the status line: the active layer and the bake at the right, and the latest news in what room is left.
pub(super) fn status_line(ui: &mut Ui, editor: &Editor) {
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.weak(format!("layer: {}", editor.state.active_layer));
        if let Some(error) = editor.team().and_then(|report| report.offline.as_ref()) {
            ui.colored_label(ui.visuals().warn_fg_color, "no locks").on_hover_text(&error.cause);
        }
        bake_status(ui, editor);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| notice(ui, editor));
    });
}

fn bake_status(ui: &mut Ui, editor: &Editor) {
    let document = &editor.document;
    if document.is_baking
        && ui.button("Cancel").on_hover_text("The last bake stays as it was").clicked()
    {
        document.cancel_bake();
    }
    if let Some(progress) = document.bake_progress() {
        ui.add(egui::ProgressBar::new(progress.share).desired_width(220.0).text(progress.stage));
    } else if document.waiting_sectors > 0 {
        ui.weak(format!("{} sectors to update", document.waiting_sectors));
    }
}

fn notice(ui: &mut Ui, editor: &Editor) {
    match &editor.state.notice {
        Some(Ok(news)) => {
            ui.add(Label::new(news).truncate());
        }
        Some(Err(error)) => {
            let text = RichText::new(format!("{}: {}", error.cause, error.help));
            let label = Label::new(text.color(ui.visuals().error_fg_color)).truncate();
            ui.add(label).on_hover_text(error.to_string());
        }
        None => {}
    }
}
