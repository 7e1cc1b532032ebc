//! The questions that the editor asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy_egui::egui::{self, Ui};
use wold_core::{Error, Raster, Rect, Result};
use wold_source::editing::BrushTip;
use wold_team::{Job, Lock};

use super::file_picker::{self, FilePicker};
use super::jobs::{self, JobPrompt};
use super::mapping::{self, MapPrompt};
use super::{CloseTarget, NamePurpose, naming};
use crate::removing::Removal;
use crate::{Editor, playing};

/// The most overlaps that the question about a conflicting file lists.
const MAX_OVERLAPS: usize = 6;

/// A question that is waiting for the user's answer.
pub(crate) enum Prompt {
    /// Asks for a name.
    Name { purpose: NamePurpose, typed: String },
    /// Asks for some files.
    Files { purpose: FilePurpose, picker: FilePicker },
    /// Shows how a command of `wold` is going.
    Job(JobPrompt),
    /// Asks whether to save before the world closes.
    Close(CloseTarget),
    /// Asks what the channels of a map mean.
    Map(Box<MapPrompt>),
    /// Says that unsaved work has come back after a crash.
    Recovered,
    /// Asks whether to release or break a lock.
    Unlock(Lock),
    /// Asks whether to remove something that is in use.
    Remove(Removal),
    /// Asks whether to run this play command.
    Play(String),
}

/// What files are asked for.
#[derive(Clone, Copy)]
pub(crate) enum FilePurpose {
    Assets,
    Material,
    BrushTip,
    Map,
    Export,
}

impl Prompt {
    /// Asks for a name, with a `suggestion` typed in.
    pub(crate) fn name(purpose: NamePurpose, suggestion: &str) -> Self {
        Self::Name { purpose, typed: suggestion.into() }
    }

    /// Asks for any number of files.
    pub(crate) fn files(purpose: FilePurpose) -> Self {
        let picker = match purpose {
            FilePurpose::Assets => FilePicker::files("Add assets", file_picker::MODELS),
            FilePurpose::Material => {
                FilePicker::files("Choose a material's images", file_picker::IMAGES)
            }
            FilePurpose::BrushTip => {
                FilePicker::files("Choose a brush's image", file_picker::IMAGES)
            }
            FilePurpose::Map => FilePicker::files("Choose a map's images", file_picker::MAPS),
            FilePurpose::Export => {
                FilePicker::output("Export as .tif, .png, .r16 or .glb", "heights.tif")
            }
        };
        Self::Files { purpose, picker }
    }
}

/// Shows the question that is waiting, if any. It gives where to go, once the world may be closed.
pub(super) fn show(context: &egui::Context, editor: &mut Editor) -> Option<CloseTarget> {
    // A conflict with the disk comes before all else, and cannot be dismissed.
    if let Some(path) = editor.document.session.conflicts().first().cloned() {
        modal(context, |ui| {
            ask_about_conflict(ui, editor, &path);
            false
        });
        return None;
    }

    let mut prompt = editor.state.prompt.take()?;
    let mut may_close = false;
    let is_done = match &mut prompt {
        Prompt::Close(_) if editor.document.session.unsaved().is_empty() => {
            may_close = true;
            true
        }
        Prompt::Close(_) => modal(context, |ui| ask_to_save(ui, editor, &mut may_close)),
        Prompt::Name { purpose, typed } => {
            modal(context, |ui| naming::ask(ui, editor, purpose, typed))
        }
        Prompt::Map(map) => modal(context, |ui| map.show(ui, editor)),
        Prompt::Unlock(lock) => modal(context, |ui| ask_to_unlock(ui, editor, lock)),
        Prompt::Remove(removal) => modal(context, |ui| removal.show(ui, editor)),
        Prompt::Play(command) => modal(context, |ui| playing::ask(ui, editor, command)),
        Prompt::Recovered => modal(context, |ui| tell_of_recovery(ui, editor)),
        Prompt::Job(job) => modal(context, |ui| job.show(ui, editor)),
        Prompt::Files { purpose, picker } => {
            let picked = picker.update(context);
            if let Some(files) = picked.as_ref().filter(|files| !files.is_empty()) {
                take_files(editor, *purpose, files);
            }
            picked.is_some()
        }
    };
    match prompt {
        Prompt::Close(target) if may_close => return Some(target),
        _ if is_done => {}
        _ => editor.state.prompt = Some(prompt),
    }
    None
}

/// Shows a `body` over all else, and returns whether it is done with: it says so, or Esc is pressed.
fn modal(context: &egui::Context, body: impl FnOnce(&mut Ui) -> bool) -> bool {
    let shown = egui::Modal::new("prompt".into()).show(context, |ui| {
        ui.set_width(380.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        body(ui)
    });
    shown.inner || context.input(|input| input.key_pressed(egui::Key::Escape))
}

/// Repeats the status line's error, which a prompt hides.
pub(super) fn show_latest_error(ui: &mut Ui, editor: &Editor) {
    if let Some(Err(error)) = &editor.state.notice {
        ui.colored_label(ui.visuals().error_fg_color, format!("{}: {}", error.cause, error.help));
    }
}

/// Shows a prompt's highlighted button, and returns whether it was clicked or Enter was pressed.
pub(crate) fn default_button(ui: &mut Ui, label: &str) -> bool {
    ui.add(egui::Button::new(label).selected(true)).clicked()
        || ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// Asks what becomes of unsaved work, and returns whether it is answered. Unless by Cancel, the world `may_close`.
fn ask_to_save(ui: &mut Ui, editor: &mut Editor, may_close: &mut bool) -> bool {
    ui.heading("Save your work first?");
    ui.label(format!("{} files have changed.", editor.document.session.unsaved().len()));
    show_latest_error(ui, editor);
    let buttons = ui.horizontal(|ui| {
        let has_saved = default_button(ui, "Save") && editor.save();
        let discards = ui.button("Don't save").clicked();
        let cancels = ui.button("Cancel").clicked();
        *may_close = (has_saved || discards) && !cancels;
        *may_close || cancels
    });
    buttons.inner
}

/// Says what came of the work that a crash left unsaved, and returns whether the user has read it.
fn tell_of_recovery(ui: &mut Ui, editor: &Editor) -> bool {
    match &editor.document.session.recovered {
        Ok(count) => {
            ui.heading("Unsaved work is back");
            ui.label(format!(
                "The editor ended last time with changes to {count} files. They are as you left them, \
                 and not saved yet. Undo gives them up."
            ));
        }
        Err(error) => {
            ui.heading("Unsaved work could not be brought back");
            ui.label(error.to_string());
        }
    }
    default_button(ui, "OK")
}

/// Asks whether to release one's own `lock` or break another's, and returns whether it is answered.
fn ask_to_unlock(ui: &mut Ui, editor: &mut Editor, lock: &Lock) -> bool {
    let Lock { part, owner, since, is_mine, .. } = lock;
    ui.heading(if *is_mine {
        format!("Unlock {part}?")
    } else {
        format!("Break {owner}'s lock on {part}?")
    });
    ui.label(format!(
        "It has been held since {since}. Any work there that is not synced may then conflict with another's."
    ));
    let buttons = ui.horizontal(|ui| {
        let agrees = ui.button(if *is_mine { "Unlock" } else { "Break it" }).clicked();
        if agrees {
            editor.ask_team(Job::Unlock(part.clone()));
        }
        default_button(ui, "Cancel") || agrees
    });
    buttons.inner
}

/// Asks which version stays where the file at `path` has changed both in the editor and on disk.
fn ask_about_conflict(ui: &mut Ui, editor: &mut Editor, path: &str) {
    ui.heading("A file has changed on disk");
    ui.label(format!("It has changed where you have unsaved edits to {path}."));
    for overlap in editor.document.overlaps(path).iter().take(MAX_OVERLAPS) {
        let [mine, on_disk] = &overlap.sides;
        ui.label(format!("{}\n    mine: {mine}\n    on disk: {on_disk}", overlap.what));
    }
    ui.label("Which stays there? All else is merged, and Undo gives the other choice.");

    let all: Vec<String> = editor.document.session.conflicts().iter().cloned().collect();
    resolve_buttons(ui, editor, &[path.to_owned()], "");
    if all.len() > 1 {
        resolve_buttons(ui, editor, &all, &format!(" for all {}", all.len()));
    }
}

/// Shows the two buttons that settle the conflicts in some `paths`. Their labels end in `suffix`.
fn resolve_buttons(ui: &mut Ui, editor: &mut Editor, paths: &[String], suffix: &str) {
    ui.horizontal(|ui| {
        for (label, keeps_own) in [("Keep mine", true), ("Take the disk's", false)] {
            if ui.button(format!("{label}{suffix}")).clicked() {
                let session = &mut editor.document.session;
                let outcome = paths.iter().try_for_each(|path| session.resolve(path, keeps_own));
                editor.ok_or_report(outcome);
            }
        }
    });
}

/// Does what some `files` were asked for.
fn take_files(editor: &mut Editor, purpose: FilePurpose, files: &[PathBuf]) {
    match purpose {
        FilePurpose::Assets => {
            for file in files {
                super::take_dropped_file(editor, file);
            }
        }
        FilePurpose::Export => jobs::export(editor, &files[0]),
        FilePurpose::Map => mapping::ask(editor, files),
        FilePurpose::Material => {
            editor.add_material(files);
        }
        FilePurpose::BrushTip => {
            for file in files {
                if let Some(tip) = editor.ok_or_report(read_tip(file)) {
                    let name = file.file_stem().unwrap_or_default().to_string_lossy();
                    editor.state.tools.brush.add_tip(name.into(), tip);
                }
            }
        }
    }
}

/// Reads an image as a brush's tip, whose strength is the image's brightness times its alpha.
fn read_tip(file: &Path) -> Result<BrushTip> {
    let image =
        image::open(file).map_err(|cause| Error::new(file, cause, "choose a PNG or JPEG image"))?;
    let image = image.to_luma_alpha32f();
    let strengths = image.pixels().map(|&image::LumaA([brightness, alpha])| brightness * alpha);
    let rect = Rect::sized([0; 2], image.width() as usize, image.height() as usize);
    Ok(BrushTip(Arc::new(Raster::new(rect, strengths.collect()))))
}
