//! Imports elevation beside where a world is to go, shows the result, and moves it into place if it pleases.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use bevy_egui::egui::{self, DragValue, Ui};
use wold_core::{Error, IoContext, Result};
use wold_elevation::{ColorEncoding, RawSampleType, ReadOptions, TileOrder, TileOrigin};
use wold_source::SourceWorld;

use super::start::create_button;
use crate::document::overview::Overview;

/// The Import half of the start page.
#[derive(Default)]
pub(super) struct ImportPage {
    /// The elevation files.
    pub(super) files: Vec<PathBuf>,
    options: ReadOptions,
    /// All that the latest trial was made from, as text that can be compared.
    trial_inputs: String,
    /// The trial that is under way.
    running: Option<JoinHandle<Result<Trial>>>,
    /// The latest trial that has ended.
    finished: Option<Result<Trial>>,
    /// The texture of that trial's overview.
    texture: Option<egui::TextureHandle>,
}

/// A world that has been imported into a temporary folder.
struct Trial {
    scratch: tempfile::TempDir,
    overview: Overview,
    /// What there is to say about it, a line each.
    notes: Vec<String>,
}

impl Trial {
    /// Imports `files` into a temporary folder in `parent`, from where the world can be moved without a copy.
    fn run(parent: &Path, files: &[PathBuf], options: &ReadOptions, is_bare: bool) -> Result<Self> {
        fs::create_dir_all(parent).in_file(parent)?;
        let scratch =
            tempfile::Builder::new().prefix(".wold-import").tempdir_in(parent).in_file(parent)?;
        let folder = scratch.path().join("world");
        let import = if is_bare { wold_import::import_bare } else { wold_import::import };
        let mut notes = import(&folder, files, options, &|_, _, _| ())?;

        let world = SourceWorld::open(folder)?;
        let overview = Overview::of_source(&world)?;
        let [width, depth] = world.grid().size();
        let [low, high] = overview.height_range;
        let summary = format!(
            "{width:.0} by {depth:.0} m, with {:.2} m between samples, from {low:.0} to {high:.0} m high",
            world.grid().spacing
        );
        notes.insert(0, summary);
        Ok(Self { scratch, overview, notes })
    }

    /// Moves the world to `folder`, which must be empty or not exist.
    fn move_to(&self, folder: &Path) -> Result<()> {
        if folder.exists() && fs::remove_dir(folder).is_err() {
            return Err(Error::new(folder, "this folder is not empty", "choose another"));
        }
        if let Some(parent) = folder.parent() {
            // If this fails, so does the move, which says why.
            fs::create_dir_all(parent).ok();
        }
        wold_source::imports::move_world(&self.scratch.path().join("world"), folder)
    }
}

impl ImportPage {
    /// Chooses other files. The settings were for the old ones, so they start afresh.
    pub(super) fn set_files(&mut self, files: Vec<PathBuf>) {
        self.files = files;
        self.options = ReadOptions::default();
    }

    /// Shows the settings, and tries them out in the background.
    ///
    /// Once the user asks for the world, it is made in `folder`, and this gives how that went.
    pub(super) fn form(&mut self, ui: &mut Ui, folder: &Path, is_bare: bool) -> Option<Result<()>> {
        let (first, others) = self.files.split_first()?;
        let name = first.file_name().unwrap_or_default().display();
        ui.label(if others.is_empty() {
            name.to_string()
        } else {
            format!("{name} and {} more", others.len())
        });
        options_form(ui, &mut self.options);
        if !others.is_empty() {
            tile_options_form(ui, &mut self.options);
        }

        let absolute = std::path::absolute(folder).ok()?;
        let parent = absolute.parent()?.ancestors().find(|parent| parent.is_dir())?;
        let is_dragging = ui.input(|input| input.pointer.any_down());
        let trial = self.current_trial(parent, is_bare, is_dragging);
        let is_clicked = ui.add_enabled(trial.is_some(), create_button()).clicked();
        if is_clicked { Some(trial?.move_to(folder)) } else { None }
    }

    /// The trial of the settings as they are now, once it has succeeded.
    ///
    /// If they have changed, another starts in `parent`, unless the user `is_dragging` a number.
    fn current_trial(&mut self, parent: &Path, is_bare: bool, is_dragging: bool) -> Option<&Trial> {
        if let Some(thread) = self.running.take_if(|thread| thread.is_finished())
            && let Ok(outcome) = thread.join()
        {
            self.finished = Some(outcome);
            self.texture = None;
        }
        if self.running.is_some() {
            return None;
        }

        let inputs = format!("{:?}", (&self.files, &self.options, parent, is_bare));
        if inputs == self.trial_inputs {
            return self.finished.as_ref()?.as_ref().ok();
        }
        if !is_dragging {
            let parent = parent.to_owned();
            let files = self.files.clone();
            let options = self.options.clone();
            self.running =
                Some(thread::spawn(move || Trial::run(&parent, &files, &options, is_bare)));
            self.trial_inputs = inputs;
        }
        None
    }

    /// Shows the latest trial, and returns whether there was anything to show.
    pub(super) fn preview(&mut self, ui: &mut Ui) -> bool {
        if self.running.is_some() {
            ui.horizontal(|ui| {
                ui.spinner();
                ui.label("Reading…");
            });
        }
        match &self.finished {
            Some(Ok(trial)) => {
                let texture = self.texture.get_or_insert_with(|| {
                    ui.ctx().load_texture(
                        "import",
                        trial.overview.image.clone(),
                        egui::TextureOptions::LINEAR,
                    )
                });
                ui.add(egui::Image::new(&*texture).fit_to_exact_size(egui::Vec2::splat(400.0)));
                for note in &trial.notes {
                    ui.label(note);
                }
            }
            Some(Err(error)) => {
                ui.colored_label(ui.visuals().error_fg_color, error.to_string());
            }
            None => {}
        }
        self.running.is_some() || self.finished.is_some()
    }
}

/// Shows a row for each of the `options`.
fn options_form(ui: &mut Ui, options: &mut ReadOptions) {
    let row = |label, tooltip| OverrideRow { label, tooltip };
    row("spacing", "Between the files' samples").show(ui, &mut options.spacing, 1.0, metres_field);
    row("range", "What the lowest and highest possible value mean").show(
        ui,
        &mut options.range,
        [0.0, 500.0],
        |ui, [low, high]| {
            metres_field(ui, low);
            metres_field(ui, high);
        },
    );
    row("height unit", "Metres in one unit of the files' heights; negative for depths").show(
        ui,
        &mut options.height_unit,
        0.3048,
        metres_field,
    );
    row("system", "The files' coordinate system, as EPSG:CODE").show(
        ui,
        &mut options.crs,
        "EPSG:4326".to_owned(),
        |ui, text| _ = ui.add(egui::TextEdit::singleline(text).desired_width(110.0)),
    );
    row("resample", "To another spacing").show(ui, &mut options.resample, 2.0, metres_field);
    row("size", "Of a RAW file, in samples").show(
        ui,
        &mut options.size,
        [1025; 2],
        |ui, [width, height]| {
            number_field(ui, width);
            number_field(ui, height);
        },
    );
    row("sample", "The type of a RAW file's numbers").show(
        ui,
        &mut options.sample,
        RawSampleType::U16,
        |ui, sample| {
            choice_buttons(
                ui,
                sample,
                &[RawSampleType::U8, RawSampleType::U16, RawSampleType::I16, RawSampleType::F32],
            );
        },
    );
    row("big-endian", "A RAW file's byte order").show(ui, &mut options.big_endian, true, |_, _| {});
    row("encoding", "How a colour image holds heights").show(
        ui,
        &mut options.encoding,
        ColorEncoding::TerrainRgb,
        |ui, encoding| {
            choice_buttons(ui, encoding, &[ColorEncoding::TerrainRgb, ColorEncoding::Terrarium])
        },
    );
    row("no data", "A value that marks a gap").show(ui, &mut options.nodata, 0.0, number_field);
    ui.checkbox(&mut options.flip, "flip").on_hover_text("The south row comes first");
}

/// Shows a row for each of the `options` that say how tiles join.
pub(super) fn tile_options_form(ui: &mut Ui, options: &mut ReadOptions) {
    let row = |label, tooltip| OverrideRow { label, tooltip };
    row("overlap", "How many rows or columns neighbouring tiles have in common").show(
        ui,
        &mut options.overlap,
        1,
        number_field,
    );
    row("tile order", "Whether the column or the row comes first in a name such as Terrain_1_0")
        .show(ui, &mut options.tile_order, TileOrder::Xy, |ui, order| {
            choice_buttons(ui, order, &[TileOrder::Xy, TileOrder::Yx])
        });
    row("tile origin", "The corner from which the names of tiles count").show(
        ui,
        &mut options.tile_origin,
        TileOrigin::NorthWest,
        |ui, origin| choice_buttons(ui, origin, &[TileOrigin::NorthWest, TileOrigin::SouthWest]),
    );
}

/// The row of a setting that the files give, unless it is ticked.
struct OverrideRow {
    label: &'static str,
    tooltip: &'static str,
}

impl OverrideRow {
    /// Shows the checkbox, which sets `value` to `initial`, and then the `widget` for a value that is set.
    fn show<T>(
        self,
        ui: &mut Ui,
        value: &mut Option<T>,
        initial: T,
        widget: impl FnOnce(&mut Ui, &mut T),
    ) {
        ui.horizontal(|ui| {
            let mut is_set = value.is_some();
            if ui.checkbox(&mut is_set, self.label).on_hover_text(self.tooltip).changed() {
                *value = is_set.then_some(initial);
            }
            if let Some(value) = value {
                widget(ui, value);
            }
        });
    }
}

fn metres_field(ui: &mut Ui, metres: &mut f64) {
    ui.add(DragValue::new(metres).suffix(" m").update_while_editing(false));
}

fn number_field<T: egui::emath::Numeric>(ui: &mut Ui, number: &mut T) {
    ui.add(DragValue::new(number).update_while_editing(false));
}

fn choice_buttons<T: Copy + PartialEq + Debug>(ui: &mut Ui, value: &mut T, choices: &[T]) {
    for &choice in choices {
        ui.selectable_value(value, choice, format!("{choice:?}"));
    }
}
