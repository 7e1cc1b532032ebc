//! Starts the game at the camera, once a bake is done and the user has agreed to the command.

mod approvals;
mod words;

use std::process::Command;

use bevy::math::DVec3;
use bevy_egui::egui::{self, Ui};
use wold_core::{Error, Result};

pub(crate) use self::approvals::Approvals;
use crate::Editor;
use crate::actions::Action;
use crate::forms::clicked_once;
use crate::shell::{Prompt, default_button};

/// `{to}` is a place this many metres ahead of the camera.
const LOOK_DISTANCE: f64 = 100.0;
/// A walk starts with the eyes this many metres above the ground.
const WALK_START_HEIGHT: f64 = 2.0;

impl Editor<'_, '_, '_> {
    /// Says how a bake went, and plays if that was asked for.
    pub(crate) fn finish_bake(&mut self) {
        let Some(outcome) = self.document.baked.take() else { return };
        let next = self.state.after_bake.take();
        let Some(report) = self.ok_or_report(outcome) else { return };
        match report.errors.len() {
            0 => self.say(format!("Baked into {}", self.document.baked_folder().display())),
            count => self.say(format!("Baked, with placeholders for {count} problems")),
        }
        match next {
            Some(Action::Play) => self.play_or_ask(),
            Some(Action::Walk) => self.walk(),
            _ => {}
        }
    }

    /// Starts the viewer on foot, at the place in the middle of the view.
    fn walk(&mut self) {
        let Some(wold) = &self.scene.plugin.wold else { return };
        let from = self.looked_at() + DVec3::Y * WALK_START_HEIGHT;
        let to = from
            + LOOK_DISTANCE * self.state.camera.forward().with_y(0.0).normalize_or(DVec3::NEG_Z);
        let words = [
            &*wold.to_string_lossy(),
            "view",
            "{baked}",
            "--walk",
            "--from",
            &written(from),
            "--to",
            &written(to),
            "{switches}",
        ];
        let outcome = self.start_words(&words.map(String::from));
        self.state.notice = Some(outcome.map(|_| "Started to walk".into()));
    }

    /// Starts the game, unless the world names a command that the user has yet to agree to.
    ///
    /// The command is looked at only now, since a pull may have changed it during the bake.
    fn play_or_ask(&mut self) {
        let world = self.draft().world();
        let command = world.play_command().filter(|line| !line.trim().is_empty()).map(String::from);
        match command {
            Some(command) if !self.state.play_approvals.allow(world.folder(), &command) => {
                self.state.prompt = Some(Prompt::Play(command));
            }
            command => self.play(command.as_deref()),
        }
    }

    /// Starts `command`, or with `None` the editor's own.
    fn play(&mut self, command: Option<&str>) {
        self.state.notice = Some(self.start(command).map(|program| format!("Started {program}")));
    }

    /// Starts `command`, or with `None` the editor's own, and returns the name of the program.
    fn start(&self, command: Option<&str>) -> Result<String> {
        match command {
            Some(line) => {
                let words = words::split(line, cfg!(windows))
                    .ok_or_else(|| self.play_error("a quote in the play command is not closed"))?;
                self.start_words(&words)
            }
            None => self.start_words(&self.scene.plugin.play),
        }
    }

    fn play_error(&self, cause: &str) -> Error {
        let file = self.draft().world().folder().join(wold_source::MANIFEST_FILE);
        Error::new(file, cause, "set the play command in the World panel")
    }

    /// Starts a program with its arguments, in which placeholders are yet to be filled in, and returns its name.
    fn start_words(&self, words: &[String]) -> Result<String> {
        let folder = self.draft().world().folder();
        let mut words = words.iter().flat_map(|word| self.fill_in(word));
        let program = words
            .next()
            .ok_or_else(|| self.play_error("there is no command that starts the game"))?;
        let file = if program.contains(std::path::is_separator) {
            folder.join(&program)
        } else {
            program.clone().into()
        };
        let mut game =
            Command::new(file).args(words).current_dir(folder).spawn().map_err(|cause| {
                self.play_error(&format!("`{program}` does not start: {cause}"))
            })?;
        // A child that nobody waits for would stay in the process table.
        std::thread::spawn(move || game.wait());
        Ok(program)
    }

    /// What one `word` of the play command becomes. `{from}`, `{to}` and `{baked}` are filled in, and
    /// `{switches}` becomes `--set NAME` for each switch that is on in the view.
    fn fill_in(&self, word: &str) -> Vec<String> {
        if word == "{switches}" {
            let known = self.document.manifest.iter().flat_map(|manifest| manifest.switches());
            let chosen = known.filter(|&name| self.state.outliner.filters.switches.contains(name));
            return chosen.flat_map(|name| ["--set", name]).map(String::from).collect();
        }
        let camera = self.state.camera;
        let word = word
            .replace("{from}", &written(camera.eye))
            .replace("{to}", &written(camera.eye + LOOK_DISTANCE * camera.forward()))
            .replace("{baked}", &self.document.baked_folder().to_string_lossy());
        vec![word]
    }
}

/// A place, as a command line takes it.
fn written(at: DVec3) -> String {
    format!("{:.2},{:.2},{:.2}", at.x, at.y, at.z)
}

/// Shows a play command that the user has not agreed to, and returns whether they have answered.
pub(crate) fn ask(ui: &mut Ui, editor: &mut Editor, command: &str) -> bool {
    ui.heading("Run this command?");
    ui.label(
        "The world's world.toml names it for Play. You have not run it here, or it has changed.",
    );
    egui::Frame::canvas(ui.style()).inner_margin(6).show(ui, |ui| {
        ui.set_width(ui.available_width());
        egui::ScrollArea::vertical().max_height(240.0).show(ui, |ui| {
            ui.add(egui::Label::new(egui::RichText::new(readable(command)).monospace()).wrap());
        });
    });
    ui.label("It can do all that you can on this computer, so run it only if you trust the world.");
    let buttons = ui.horizontal(|ui| {
        let agrees = clicked_once(&ui.button("Run it"));
        if agrees {
            editor.state.play_approvals.approve(editor.draft().world().folder(), command);
            editor.play(Some(command));
        }
        default_button(ui, "Cancel") || agrees
    });
    buttons.inner
}

/// A command with nothing hidden: no run of spaces or lines to scroll past, and no invisible character.
fn readable(command: &str) -> String {
    let words: Vec<&str> = command.split_ascii_whitespace().collect();
    let escaped = |letter: char| match letter {
        '"' | '\'' | '\\' => letter.to_string(),
        _ => letter.escape_debug().to_string(),
    };
    words.join(" ").chars().map(escaped).collect()
}
