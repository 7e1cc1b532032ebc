//! Saving, loading and exporting.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use bevy_egui::egui;
use wold_flora::{Error, Export, Result};

use crate::PlantLab;

/// The state of the file buttons.
#[derive(Default)]
pub(crate) struct FileState {
    /// The files that the lab has loaded, has written, or has warned about once.
    overwritable: BTreeSet<PathBuf>,
    /// Gives the status to show when it is done.
    export_task: Option<Task<Result<String>>>,
    /// What the last button did, or why it failed.
    status: Option<Result<String>>,
}

impl FileState {
    /// Lets Save and Export replace `file` without asking.
    pub(crate) fn allow_overwrite(&mut self, file: &Path) {
        self.overwritable.insert(file.to_owned());
    }

    /// Whether `file` may be written now. A file that the lab does not know is refused with a
    /// warning the first time, and replaced the second.
    fn confirm_write(&mut self, file: &Path) -> bool {
        let is_allowed = self.overwritable.contains(file) || !file.exists();
        self.allow_overwrite(file);
        self.status = None;
        if !is_allowed {
            let help = "click again to replace it, or choose another name";
            self.status = Some(Err(Error::new(file, "this file is there already", help)));
        }
        is_allowed
    }

    /// Draws the line that says what the last button did, or why it failed.
    pub(crate) fn show_status(&mut self, ui: &mut egui::Ui) {
        if let Some(status) = self.export_task.as_mut().and_then(check_ready) {
            self.status = Some(status);
            self.export_task = None;
        }
        let Some(status) = &self.status else { return };
        match status {
            Ok(message) => ui.label(message),
            Err(error) => ui.colored_label(ui.visuals().error_fg_color, error.to_string()),
        };
    }
}

/// Draws the file's name and the Load, Save and Export buttons, and acts on them.
pub(crate) fn show_buttons(ui: &mut egui::Ui, lab: &mut PlantLab) {
    ui.add(egui::TextEdit::singleline(&mut lab.file).desired_width(240.0));
    let file = PathBuf::from(lab.file.trim());
    if ui.button("Load").clicked() {
        let loaded = lab.load(&file);
        lab.state.files.status = Some(loaded.map(|()| format!("Loaded {}", file.display())));
    }
    if ui.button("Save").clicked() && lab.state.files.confirm_write(&file) {
        let saved = lab.dna.write(&file);
        lab.state.files.status = Some(saved.map(|()| format!("Saved {}", file.display())));
    }
    for extension in ["glb", "png"] {
        let is_idle = lab.state.files.export_task.is_none();
        let button = ui.add_enabled(is_idle, egui::Button::new(format!("Export .{extension}")));
        let export_file = file.with_extension(extension);
        if button.clicked() && lab.state.files.confirm_write(&export_file) {
            lab.state.files.export_task = Some(start_export(lab, export_file));
        }
    }
}

/// Starts a task that writes the previewed plant to `file`, in the format that its extension names.
fn start_export(lab: &PlantLab, file: PathBuf) -> Task<Result<String>> {
    let export =
        Export { space: lab.state.space, seed: lab.seed, age: lab.age, ..Export::default() };
    let dna = lab.dna.clone();
    AsyncComputeTaskPool::get().spawn(async move {
        export.write(&dna, &file)?;
        Ok(format!("Exported {}", file.display()))
    })
}
