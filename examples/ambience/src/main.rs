//! The game's own `wold`: every command of the stock one, and the editor, with areas of sound added.

use std::process::ExitCode;

use ambience::source::{Ambience, bake_step};
use wold_editor::EditorAppExt;

fn main() -> ExitCode {
    wold::CommandLine::default()
        .with_bake_step(bake_step())
        .with_editor(|editor| {
            editor.add_editor_content::<Ambience>();
        })
        .run()
}
