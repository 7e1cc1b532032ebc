//! Saving, loading and exporting.

use std::path::{Path, PathBuf};

use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use bevy_egui::egui;
use wold_flora::{Export, Result};

use crate::PlantLab;

#[derive(Default)]
pub(crate) struct Files {
    /// Those that the lab has loaded or written, or been told twice to replace.
    owned: Vec<PathBuf>,
    exporting: Option<Task<Result<String>>>,
    outcome: Option<Result<String>>,
}

impl Files {
    pub(crate) fn own(&mut self, file: impl Into<PathBuf>) {
        self.owned.push(file.into());
    }

    /// Another's file is replaced only at the second asking.
    fn may_write(&mut self, file: &Path) -> bool {
        let may = self.owned.iter().any(|owned| owned == file) || !file.exists();
        self.outcome = (!may).then(|| {
            Err(wold_flora::Error::new(
                file,
                "this file is there already",
                "click again to replace it, or choose another name",
            ))
        });
        self.own(file);
        may
    }

    pub(crate) fn report(&mut self, ui: &mut egui::Ui) {
        if let Some(outcome) = self.exporting.as_mut().and_then(check_ready) {
            (self.outcome, self.exporting) = (Some(outcome), None);
        }
        match &self.outcome {
            Some(Ok(done)) => _ = ui.label(done),
            Some(Err(error)) => {
                _ = ui.colored_label(ui.visuals().error_fg_color, error.to_string())
            }
            None => {}
        }
    }
}

pub(crate) fn buttons(lab: &mut PlantLab, ui: &mut egui::Ui) {
    ui.add(egui::TextEdit::singleline(&mut lab.file).desired_width(240.0));
    let file = PathBuf::from(lab.file.trim());
    if ui.button("Load").clicked() {
        lab.files.outcome = Some(lab.load(&file).map(|()| format!("Loaded {}", file.display())));
    }
    if ui.button("Save").clicked() && lab.files.may_write(&file) {
        lab.files.outcome =
            Some(lab.dna.write(&file).map(|()| format!("Saved {}", file.display())));
    }
    for kind in ["glb", "png"] {
        let (button, file) =
            (egui::Button::new(format!("Export .{kind}")), file.with_extension(kind));
        if ui.add_enabled(lab.files.exporting.is_none(), button).clicked()
            && lab.files.may_write(&file)
        {
            let (mut export, dna) = (Export::default(), lab.dna.clone());
            (export.space, export.seed, export.age) = (lab.space, lab.seed, lab.age);
            let work = async move {
                export.write(&dna, &file).map(|()| format!("Exported {}", file.display()))
            };
            lab.files.exporting = Some(AsyncComputeTaskPool::get().spawn(work));
        }
    }
}
