//! Starts the game at the camera, once a bake is done.

use std::process::Command;

use wold_core::{Error, Result};

use crate::state::Work;

impl Work<'_, '_, '_> {
    /// Says how a bake went, and plays if that was asked for.
    pub(crate) fn finish_bake(&mut self) {
        let Some(outcome) = self.document.baked.take() else { return };
        let plays = std::mem::take(&mut self.state.plays_after_bake);
        self.state.notice = Some(outcome.and_then(|report| match report.faults.len() {
            _ if plays => self.play().map(|program| format!("Started {program}")),
            0 => Ok(format!("Baked into {}", self.document.baked_folder().display())),
            count => Ok(format!("Baked, with placeholders for {count} problems")),
        }));
    }

    fn play(&self) -> Result<String> {
        let (world, rig) = (self.draft().world(), self.state.rig);
        let refusal = |cause: &str| {
            Error::new(
                world.folder().join(wold_source::MANIFEST_FILE),
                cause,
                "set the play command in the World panel",
            )
        };
        let words = match world.play_command().filter(|line| !line.trim().is_empty()) {
            Some(line) => shlex::split(line)
                .ok_or_else(|| refusal("a quote in the play command is not closed"))?,
            None => self.scene.plugin.play.clone(),
        };
        let [from, to] = [rig.eye, rig.eye + 100.0 * rig.forward()]
            .map(|at| format!("{:.2},{:.2},{:.2}", at.x, at.y, at.z));
        let baked = self.document.baked_folder().to_string_lossy().into_owned();
        let mut words = words.iter().map(|word| {
            word.replace("{from}", &from).replace("{to}", &to).replace("{baked}", &baked)
        });
        let program =
            words.next().ok_or_else(|| refusal("there is no command that starts the game"))?;
        let file = if program.contains('/') {
            world.folder().join(&program)
        } else {
            program.clone().into()
        };
        let mut game = Command::new(file)
            .args(words)
            .current_dir(world.folder())
            .spawn()
            .map_err(|cause| refusal(&format!("`{program}` does not start: {cause}")))?;
        std::thread::spawn(move || game.wait());
        Ok(program)
    }
}
