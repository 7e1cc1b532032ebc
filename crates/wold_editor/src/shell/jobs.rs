//! Runs `wold reimport` and `wold export` on the saved world, and shows what they say.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Output};
use std::thread::{self, JoinHandle};

use bevy_egui::egui::{self, Ui};

use super::Prompt;
use super::prompts::default_button;
use crate::Editor;

/// One run of the `wold` program.
pub(crate) struct JobPrompt {
    heading: &'static str,
    /// Whether this is the trial of a reimport, which the real one may follow.
    offers_reimport: bool,
    running: Option<JoinHandle<std::io::Result<Output>>>,
    /// What the program has said, once it has ended.
    report: String,
}

/// Shows how much a reimport would change, and offers to do it.
pub(super) fn forecast_reimport(editor: &mut Editor) {
    start(editor, "What a reimport would change", "reimport", &["--dry-run".as_ref()], true);
}

/// Writes the world to a `file`, whose extension says how.
pub(super) fn export(editor: &mut Editor, file: &Path) {
    start(editor, "Export", "export", &["-o".as_ref(), file.as_os_str()], false);
}

/// Saves the world, and starts a command on it.
fn start(
    editor: &mut Editor,
    heading: &'static str,
    command: &str,
    arguments: &[&OsStr],
    offers_reimport: bool,
) {
    let Some(wold) = editor.scene.plugin.wold.clone() else { return };
    if !editor.save() {
        return;
    }
    let mut program = Command::new(wold);
    program.arg(command).arg(editor.draft().world().folder()).args(arguments);
    let running = Some(thread::spawn(move || program.output()));
    editor.state.prompt =
        Some(Prompt::Job(JobPrompt { heading, offers_reimport, running, report: String::new() }));
}

impl JobPrompt {
    /// Shows how the job is going, and returns whether the user is done with it.
    pub(super) fn show(&mut self, ui: &mut Ui, editor: &mut Editor) -> bool {
        ui.heading(self.heading);
        if let Some(Ok(outcome)) =
            self.running.take_if(|thread| thread.is_finished()).map(JoinHandle::join)
        {
            self.offers_reimport &= outcome.as_ref().is_ok_and(|output| output.status.success());
            self.report = match outcome {
                Ok(output) => {
                    String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned()
                }
                Err(cause) => format!("`wold` does not start: {cause}"),
            };
        }
        if self.running.is_some() {
            ui.spinner();
            return false;
        }
        egui::ScrollArea::vertical().max_height(300.0).show(ui, |ui| ui.label(self.report.trim()));
        let buttons = ui.horizontal(|ui| {
            if self.offers_reimport && ui.button("Reimport").clicked() {
                start(editor, "Reimport", "reimport", &[], false);
                return true;
            }
            default_button(ui, "Close")
        });
        buttons.inner
    }
}
