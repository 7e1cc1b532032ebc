//! The start page: new, open, recent and import.

use std::path::{Path, PathBuf};

use bevy_egui::egui::{self, DragValue, RichText, Ui};
use wold_core::{Error, Result};
use wold_source::{NewWorld, SourceWorld};

use super::file_picker::{self, FilePicker};
use super::importing::ImportPage;
use super::recent;
use crate::EditorPlugin;
use crate::document::Document;

/// The most points that the page takes, in the middle of the window.
const MAX_PAGE_SIZE: egui::Vec2 = egui::vec2(860.0, 640.0);
/// The metres across a new world, until the user changes that.
const DEFAULT_WORLD_SIZE: f64 = 2048.0;

/// Where the ground of a new world comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tab {
    New,
    Import,
}

/// What the file dialog is open for.
#[derive(Clone, Copy)]
enum DialogPurpose {
    WorldToOpen,
    ParentFolder,
    ElevationFiles,
}

/// What the editor shows while no world is open.
pub(super) struct StartPage {
    /// The world to open in the next frame.
    world_to_open: Option<PathBuf>,
    /// Why the last world could not be made or opened.
    error: Option<Error>,
    recent_worlds: Vec<PathBuf>,
    tab: Tab,
    /// The folder that a new world goes into, as it is typed.
    folder: String,
    new_world: NewWorld,
    has_props: bool,
    import: ImportPage,
    dialog: Option<(DialogPurpose, FilePicker)>,
}

/// The first path like `my_world` or `my_world_2` in `parent` that does not exist.
fn free_folder(parent: &Path) -> PathBuf {
    let mut folder = parent.join("my_world");
    let mut number = 1;
    while folder.exists() {
        number += 1;
        folder = parent.join(format!("my_world_{number}"));
    }
    folder
}

/// The button that makes a world.
pub(super) fn create_button() -> egui::Button<'static> {
    egui::Button::new("Create").selected(true).min_size(egui::vec2(120.0, 28.0))
}

impl StartPage {
    /// A page that opens `world` at once. One that is not there yet is offered as the place for a new one.
    pub(super) fn new(world: Option<PathBuf>) -> Self {
        let folder = match &world {
            Some(folder) if !folder.exists() => folder.clone(),
            _ => free_folder(&std::env::current_dir().unwrap_or_default()),
        };
        let new_world = NewWorld { size: DEFAULT_WORLD_SIZE, ..Default::default() };
        Self {
            world_to_open: world.filter(|folder| folder.exists()),
            error: None,
            recent_worlds: recent::list(),
            tab: Tab::New,
            folder: folder.to_string_lossy().into(),
            new_world,
            has_props: true,
            import: ImportPage::default(),
            dialog: None,
        }
    }

    /// Shows the page for one frame, or else gives the world that it has opened.
    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        plugin: &EditorPlugin,
        dropped_files: Vec<PathBuf>,
    ) -> Option<Document> {
        let is_world = |file: &PathBuf| {
            SourceWorld::exists(file) || file.ends_with(wold_source::MANIFEST_FILE)
        };
        let (mut worlds, elevation): (Vec<PathBuf>, Vec<PathBuf>) =
            dropped_files.into_iter().partition(is_world);
        self.world_to_open = worlds.pop().or(self.world_to_open.take());
        if !elevation.is_empty() {
            self.tab = Tab::Import;
            self.import.set_files(elevation);
        }
        if let Some(folder) = self.world_to_open.take() {
            match Document::open_with_steps(&folder, plugin.bake_steps.clone()) {
                Ok(document) => {
                    recent::add(document.session.world().folder());
                    return Some(document);
                }
                Err(error) => self.error = Some(error),
            }
        }

        egui::CentralPanel::default().show(ui, |ui| {
            let room = ui.max_rect();
            let page = egui::Rect::from_center_size(room.center(), room.size().min(MAX_PAGE_SIZE));
            ui.scope_builder(egui::UiBuilder::new().max_rect(page), |ui| self.contents(ui, plugin));
        });
        self.update_dialog(ui.ctx());
        None
    }

    fn contents(&mut self, ui: &mut Ui, plugin: &EditorPlugin) {
        ui.spacing_mut().item_spacing = egui::vec2(12.0, 8.0);
        ui.label(RichText::new("Wold").size(34.0).strong());
        if let Some(error) = &self.error {
            ui.colored_label(ui.visuals().error_fg_color, error.to_string());
        }
        ui.separator();
        ui.columns_const(|[left, right]| {
            self.create_column(left, plugin);
            // An import's preview takes the place of the recent worlds.
            let shows_preview = self.tab == Tab::Import && self.import.preview(right);
            if !shows_preview {
                self.open_column(right);
            }
        });
    }

    /// Shows the column in which an existing world is chosen.
    fn open_column(&mut self, ui: &mut Ui) {
        ui.heading("Open");
        if ui.button("Choose a world's folder…").clicked() {
            self.open_dialog(DialogPurpose::WorldToOpen);
        }
        for folder in &self.recent_worlds {
            let button = egui::Button::new(folder.display().to_string()).frame(false).truncate();
            if ui.add(button).clicked() {
                self.world_to_open = Some(folder.clone());
            }
        }
    }

    /// Shows the column in which a world is generated or imported.
    fn create_column(&mut self, ui: &mut Ui, plugin: &EditorPlugin) {
        ui.horizontal(|ui| {
            ui.selectable_value(&mut self.tab, Tab::New, RichText::new("New").heading());
            ui.selectable_value(&mut self.tab, Tab::Import, RichText::new("Import").heading());
        });
        ui.horizontal(|ui| {
            ui.label("folder");
            ui.add(egui::TextEdit::singleline(&mut self.folder).desired_width(290.0));
            if ui.button("…").on_hover_text("Choose the folder that it goes into").clicked() {
                self.open_dialog(DialogPurpose::ParentFolder);
            }
        });
        let mut has_vegetation = !self.new_world.bare;
        ui.checkbox(&mut has_vegetation, "Woods, grass and rocks");
        self.new_world.bare = !has_vegetation;

        let folder = PathBuf::from(self.folder.trim());
        let outcome = match self.tab {
            Tab::New => self.new_tab(ui, &folder, plugin),
            Tab::Import => self.import_tab(ui, &folder),
        };
        match outcome {
            Some(Ok(())) => self.world_to_open = Some(folder),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    /// Shows the settings of a generated world. Once that is asked for, it gives how making it in `folder` went.
    fn new_tab(&mut self, ui: &mut Ui, folder: &Path, plugin: &EditorPlugin) -> Option<Result<()>> {
        if plugin.props.is_some() {
            ui.checkbox(&mut self.has_props, "Sample props")
                .on_hover_text("Houses, walls and a pool to build with");
        }
        let new = &mut self.new_world;
        ui.horizontal(|ui| {
            ui.radio_value(&mut new.flat, None, "Island");
            if ui.radio(new.flat.is_some(), "Flat").clicked() {
                new.flat = Some(0.0);
            }
            let seed = DragValue::new(&mut new.seed).prefix("seed ").speed(0.1);
            ui.add_enabled(new.flat.is_none(), seed).on_hover_text("Each gives another island");
        });
        ui.horizontal(|ui| {
            ui.add(DragValue::new(&mut new.size).range(16.0..=1e6).speed(16).suffix(" m across"));
            let spacing = DragValue::new(&mut new.spacing).range(0.01..=1000.0).speed(0.05);
            ui.add(spacing.suffix(" m between samples"));
        });
        if !ui.add(create_button()).clicked() {
            return None;
        }

        let mut new = self.new_world.clone();
        if self.has_props
            && let Some(add_props) = plugin.props
        {
            add_props(&mut new);
        }
        Some(wold_source::create(folder, &new).map(drop))
    }

    /// Shows the settings of an import. Once the world is asked for, it gives how making it in `folder` went.
    fn import_tab(&mut self, ui: &mut Ui, folder: &Path) -> Option<Result<()>> {
        let button = ui.button("Choose elevation files…");
        if button
            .on_hover_text("GeoTIFF, PNG, TGA, RAW, EXR, ASC, BIL, XYZ or HGT. Or drop them here")
            .clicked()
        {
            self.open_dialog(DialogPurpose::ElevationFiles);
        }
        self.import.form(ui, folder, self.new_world.bare)
    }

    fn open_dialog(&mut self, purpose: DialogPurpose) {
        let picker = match purpose {
            DialogPurpose::WorldToOpen => FilePicker::folder("Open a world"),
            DialogPurpose::ParentFolder => FilePicker::folder("Choose a folder"),
            DialogPurpose::ElevationFiles => {
                FilePicker::files("Choose elevation files", file_picker::ELEVATION)
            }
        };
        self.dialog = Some((purpose, picker));
    }

    /// Shows the file dialog if it is open, and takes what is picked in it.
    fn update_dialog(&mut self, context: &egui::Context) {
        let Some((purpose, picker)) = &mut self.dialog else { return };
        let Some(paths) = picker.update(context) else { return };
        match (purpose, paths.first()) {
            (_, None) => {}
            (DialogPurpose::WorldToOpen, Some(folder)) => self.world_to_open = Some(folder.clone()),
            (DialogPurpose::ParentFolder, Some(parent)) => {
                self.folder = free_folder(parent).to_string_lossy().into()
            }
            (DialogPurpose::ElevationFiles, _) => self.import.set_files(paths),
        }
        self.dialog = None;
    }
}
