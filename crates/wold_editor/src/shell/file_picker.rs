//! A file dialog that lists only the files that suit, and also takes a typed path.

use std::path::PathBuf;

use bevy_egui::egui;
use egui_file_dialog::{DialogState, FileDialog};

/// What a list of extensions is called, and those extensions.
pub(super) type FileFilter = (&'static str, &'static [&'static str]);

pub(super) const IMAGES: FileFilter = ("Images", &["png", "jpg", "jpeg"]);
pub(super) const MAPS: FileFilter =
    ("Maps", &["png", "jpg", "jpeg", "tga", "tif", "tiff", "exr", "raw", "r16", "r32"]);
pub(super) const MODELS: FileFilter = ("Models", &["glb", "gltf", "vrm"]);
pub(super) const ELEVATION: FileFilter = (
    "Elevation",
    &[
        "tif", "tiff", "hgt", "asc", "bil", "xyz", "png", "tga", "exr", "raw", "r16", "r32", "zip",
        "gz",
    ],
);

/// An open dialog in the middle of the window.
pub(crate) struct FilePicker {
    dialog: Box<FileDialog>,
    /// The path that is being typed, in a dialog that picks files.
    typed: Option<String>,
}

impl FilePicker {
    fn dialog(title: &str) -> FileDialog {
        FileDialog::new()
            .title(title)
            .anchor(egui::Align2::CENTER_CENTER, egui::Vec2::ZERO)
            .default_size([820.0, 440.0])
    }

    /// Asks for any number of files. The user can lift the `filter`.
    pub(super) fn files(title: &str, (name, extensions): FileFilter) -> Self {
        let suits = move |path: &std::path::Path| {
            path.extension().is_some_and(|own| {
                extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension))
            })
        };
        let mut dialog = Self::dialog(title)
            .add_file_filter(name, egui_file_dialog::Filter::new(suits))
            .default_file_filter(name);
        dialog.pick_multiple();
        Self { dialog: Box::new(dialog), typed: Some(String::new()) }
    }

    /// Asks for one folder.
    pub(super) fn folder(title: &str) -> Self {
        let mut dialog = Self::dialog(title);
        dialog.pick_directory();
        Self { dialog: Box::new(dialog), typed: None }
    }

    /// Asks for one file to write, with a `name` typed in.
    pub(super) fn output(title: &str, name: &str) -> Self {
        let mut dialog = Self::dialog(title).default_file_name(name);
        dialog.save_file();
        Self { dialog: Box::new(dialog), typed: None }
    }

    /// Shows the dialog for one frame. Once that closes, it gives what was picked, which is nothing if it was cancelled.
    pub(super) fn update(&mut self, context: &egui::Context) -> Option<Vec<PathBuf>> {
        let mut typed_file = None;
        match &mut self.typed {
            Some(typed) => self.dialog.update_with_right_panel_ui(context, &mut |ui, _| {
                typed_file = path_field(ui, typed)
            }),
            None => self.dialog.update(context),
        };
        match (typed_file, self.dialog.state()) {
            (Some(file), _) => Some(vec![file]),
            (None, DialogState::Open) => None,
            (None, DialogState::Picked(path)) => Some(vec![path.clone()]),
            (None, DialogState::PickedMultiple(paths)) => Some(paths.clone()),
            (None, _) => Some(Vec::new()),
        }
    }
}

/// Shows a field for a file's path, and gives that file once the user takes it.
fn path_field(ui: &mut egui::Ui, typed: &mut String) -> Option<PathBuf> {
    ui.label("Or type a file's path");
    let field = ui.add(
        egui::TextEdit::multiline(typed).desired_rows(2).desired_width(170.0).return_key(None),
    );
    // A file manager may put quotes round a path that it copies.
    let file = PathBuf::from(typed.trim().trim_matches('"'));
    let is_entered = field.has_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
    let is_clicked = ui.add_enabled(file.is_file(), egui::Button::new("Take this file")).clicked();
    (file.is_file() && (is_entered || is_clicked)).then_some(file)
}
