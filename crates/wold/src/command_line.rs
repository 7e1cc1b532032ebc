//! The program as a whole, with what a game has added to it.

use std::process::ExitCode;
use std::sync::OnceLock;

#[cfg(feature = "gui")]
use bevy::app::App;
use wold_bake::{BakeStep, BakeSteps};

/// The command line that this process runs. Nearly every command may bake, so it is not passed to each.
static RUNNING: OnceLock<CommandLine> = OnceLock::new();

/// A game's addition to the editor's app.
#[cfg(feature = "gui")]
type EditorSetup = Box<dyn Fn(&mut App) + Send + Sync>;

/// The `wold` program, with a game's own extensions. By default it has none.
#[derive(Default)]
#[must_use]
pub struct CommandLine {
    bake_steps: BakeSteps,
    #[cfg(feature = "gui")]
    editor_setups: Vec<EditorSetup>,
}

impl CommandLine {
    /// Adds a step to every bake and check.
    ///
    /// # Panics
    ///
    /// If one of Wold's own sections or an earlier step has the name of its section.
    pub fn with_bake_step(mut self, step: impl BakeStep + 'static) -> Self {
        self.bake_steps = self.bake_steps.with(step);
        self
    }

    /// Has `wold edit` call `setup` with the editor's app, once that has all of Wold's plugins and before it runs.
    #[cfg(feature = "gui")]
    pub fn with_editor(mut self, setup: impl Fn(&mut App) + Send + Sync + 'static) -> Self {
        self.editor_setups.push(Box::new(setup));
        self
    }

    /// Runs the command that the process's arguments name, and reports any error.
    ///
    /// # Panics
    ///
    /// If a command line has run in this process already.
    pub fn run(self) -> ExitCode {
        assert!(RUNNING.set(self).is_ok(), "a process can run only one command line");
        crate::commands::main()
    }
}

/// The bake steps that the game has added to the running command line.
pub(crate) fn bake_steps() -> BakeSteps {
    RUNNING.get().map(|running| running.bake_steps.clone()).unwrap_or_default()
}

/// Lets the game add to the editor's app.
#[cfg(feature = "gui")]
pub(crate) fn set_up_editor(app: &mut App) {
    for setup in RUNNING.get().into_iter().flat_map(|running| &running.editor_setups) {
        setup(app);
    }
}
