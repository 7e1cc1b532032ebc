//! The start page: new, open, recent and import.

use std::path::{Path, PathBuf};

use bevy_egui::egui::{self, DragValue, Ui};
use egui_file_dialog::FileDialog;
use wold_core::{Error, Result};
use wold_source::{NewWorld, SourceWorld};

use super::importing::Import;
use super::prompts::file_dialog;
use super::recent;
use crate::EditorPlugin;
use crate::document::Document;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Page {
    New,
    Import,
}

/// What the file dialog is open for.
#[derive(Clone, Copy)]
enum Choice {
    World,
    Parent,
    Elevation,
}

pub(super) struct Start {
    to_open: Option<PathBuf>,
    fault: Option<Error>,
    recent: Vec<PathBuf>,
    page: Page,
    /// Where a new world goes.
    folder: String,
    new: NewWorld,
    has_props: bool,
    import: Import,
    dialog: Option<(Choice, FileDialog)>,
}

fn free_folder(parent: &Path) -> String {
    let names =
        ["my_world".to_owned()].into_iter().chain((2..).map(|number| format!("my_world_{number}")));
    names
        .map(|name| parent.join(name))
        .find(|folder| !folder.exists())
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}

impl Start {
    /// A `world` that is not there yet is offered as the place for a new one.
    pub(super) fn new(world: Option<PathBuf>) -> Self {
        let (unmade, mut new) =
            (world.as_ref().filter(|folder| !folder.exists()), NewWorld::default());
        let folder = unmade.map_or_else(
            || free_folder(&std::env::current_dir().unwrap_or_default()),
            |folder| folder.to_string_lossy().into(),
        );
        new.size = 2048.0;
        Self {
            to_open: world.filter(|folder| folder.exists()),
            fault: None,
            recent: recent::list(),
            page: Page::New,
            folder,
            new,
            has_props: true,
            import: Import::default(),
            dialog: None,
        }
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        plugin: &EditorPlugin,
        dropped: Vec<PathBuf>,
    ) -> Option<Document> {
        for file in dropped {
            if SourceWorld::exists(&file) || file.ends_with(wold_source::MANIFEST_FILE) {
                self.to_open = Some(file);
            } else {
                self.page = Page::Import;
                self.import.files.push(file);
            }
        }
        if let Some(folder) = self.to_open.take() {
            match Document::open_with_steps(&folder, plugin.bake_steps.clone()) {
                Ok(document) => {
                    recent::add(document.session.world().folder());
                    return Some(document);
                }
                Err(fault) => self.fault = Some(fault),
            }
        }
        egui::CentralPanel::default().show(ui, |ui| {
            let room = ui.max_rect();
            let page = egui::Rect::from_center_size(
                room.center(),
                room.size().min(egui::vec2(860.0, 640.0)),
            );
            ui.scope_builder(egui::UiBuilder::new().max_rect(page), |ui| {
                ui.spacing_mut().item_spacing = egui::vec2(12.0, 8.0);
                ui.label(egui::RichText::new("Wold").size(34.0).strong());
                self.fault.iter().for_each(|fault| {
                    _ = ui.colored_label(ui.visuals().error_fg_color, fault.to_string())
                });
                ui.separator();
                ui.columns_const(|[left, right]| {
                    self.making(left, plugin);
                    self.opening(right);
                });
            });
        });
        self.browse(ui.ctx());
        None
    }

    fn opening(&mut self, ui: &mut Ui) {
        if self.page == Page::Import && self.import.preview(ui) {
            return;
        }
        ui.heading("Open");
        if ui.button("Choose a world's folder…").clicked() {
            self.ask(Choice::World);
        }
        for folder in &self.recent {
            if ui
                .add(egui::Button::new(folder.display().to_string()).frame(false).truncate())
                .clicked()
            {
                self.to_open = Some(folder.clone());
            }
        }
    }

    fn making(&mut self, ui: &mut Ui, plugin: &EditorPlugin) {
        ui.horizontal(|ui| {
            for (page, label) in [(Page::New, "New"), (Page::Import, "Import")] {
                ui.selectable_value(&mut self.page, page, egui::RichText::new(label).heading());
            }
        });
        ui.horizontal(|ui| {
            ui.label("folder");
            ui.add(egui::TextEdit::singleline(&mut self.folder).desired_width(290.0));
            if ui.button("…").on_hover_text("Choose the folder that it goes into").clicked() {
                self.ask(Choice::Parent);
            }
        });
        let (folder, mut has_plants) = (PathBuf::from(self.folder.trim()), !self.new.bare);
        ui.checkbox(&mut has_plants, "Woods, grass and rocks");
        self.new.bare = !has_plants;
        let made = match self.page {
            Page::New => self.form(ui, plugin).then(|| self.create(&folder, plugin)),
            Page::Import => {
                if ui
                    .button("Choose elevation files…")
                    .on_hover_text("GeoTIFF, PNG, RAW, EXR, ASC or HGT. Or drop them here")
                    .clicked()
                {
                    self.ask(Choice::Elevation);
                }
                self.import.form(ui, &folder, self.new.bare)
            }
        };
        match made {
            Some(Ok(())) => self.to_open = Some(folder),
            Some(Err(fault)) => self.fault = Some(fault),
            None => {}
        }
    }

    /// Returns whether to make the world.
    fn form(&mut self, ui: &mut Ui, plugin: &EditorPlugin) -> bool {
        let new = &mut self.new;
        if plugin.props.is_some() {
            ui.checkbox(&mut self.has_props, "Sample props")
                .on_hover_text("Houses, walls and a pool to build with");
        }
        ui.horizontal(|ui| {
            ui.radio_value(&mut new.flat, None, "Island");
            if ui.radio(new.flat.is_some(), "Flat").clicked() {
                new.flat = Some(0.0);
            }
            ui.add_enabled(
                new.flat.is_none(),
                DragValue::new(&mut new.seed).prefix("seed ").speed(0.1),
            )
            .on_hover_text("Each gives another island");
        });
        ui.horizontal(|ui| {
            ui.add(DragValue::new(&mut new.size).range(16.0..=1e6).speed(16).suffix(" m across"));
            ui.add(
                DragValue::new(&mut new.spacing)
                    .range(0.01..=1000.0)
                    .speed(0.05)
                    .suffix(" m between samples"),
            );
        });
        ui.add(egui::Button::new("Create").selected(true).min_size(egui::vec2(120.0, 28.0)))
            .clicked()
    }

    fn create(&self, folder: &Path, plugin: &EditorPlugin) -> Result<()> {
        let mut new = self.new.clone();
        plugin.props.filter(|_| self.has_props).into_iter().for_each(|add| add(&mut new));
        wold_source::create(folder, &new).map(drop)
    }

    fn ask(&mut self, choice: Choice) {
        let mut dialog = file_dialog(
            ["Open a world", "Choose a folder", "Choose elevation files"][choice as usize],
        );
        if let Choice::Elevation = choice {
            dialog.pick_multiple()
        } else {
            dialog.pick_directory()
        }
        self.dialog = Some((choice, dialog));
    }

    fn browse(&mut self, context: &egui::Context) {
        let Some((choice, dialog)) = &mut self.dialog else { return };
        dialog.update(context);
        match choice {
            Choice::World => self.to_open = dialog.take_picked().or(self.to_open.take()),
            Choice::Parent => dialog
                .take_picked()
                .into_iter()
                .for_each(|parent| self.folder = free_folder(&parent)),
            Choice::Elevation => dialog
                .take_picked_multiple()
                .into_iter()
                .for_each(|files| self.import.files = files),
        }
    }
}
