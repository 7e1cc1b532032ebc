//! Imports elevation beside where a world is to go, shows the result, and moves it into place if it pleases.

use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use bevy_egui::egui::{self, DragValue, Ui};
use wold_core::{Error, IoContext, Result};
use wold_elevation::{Encoding, ReadOptions, Sample};
use wold_source::SourceWorld;

use crate::document::chart::Chart;

#[derive(Default)]
pub(super) struct Import {
    pub(super) files: Vec<PathBuf>,
    options: ReadOptions,
    /// All that the latest attempt was made from.
    asked: String,
    running: Option<JoinHandle<Result<Trial>>>,
    done: Option<Result<Trial>>,
    picture: Option<egui::TextureHandle>,
}

struct Trial {
    scratch: tempfile::TempDir,
    chart: Chart,
    notes: Vec<String>,
}

fn attempt(
    parent: &Path,
    files: &[PathBuf],
    options: &ReadOptions,
    is_bare: bool,
) -> Result<Trial> {
    std::fs::create_dir_all(parent).in_file(parent)?;
    let scratch =
        tempfile::Builder::new().prefix(".wold-import").tempdir_in(parent).in_file(parent)?;
    let (folder, import) = (
        scratch.path().join("world"),
        if is_bare { wold_import::import_bare } else { wold_import::import },
    );
    let mut notes = import(&folder, files, options, &|_, _, _| ())?;
    let world = SourceWorld::open(folder)?;
    let (chart, [width, depth], spacing) =
        (Chart::of_source(&world)?, world.grid().size(), world.grid().spacing);
    notes.insert(0, format!("{width:.0} by {depth:.0} m, with {spacing:.2} m between samples, from {:.0} to {:.0} m high", chart.heights[0], chart.heights[1]));
    Ok(Trial { scratch, chart, notes })
}

/// A setting that the files give, unless it is ticked.
fn optional<T>(
    ui: &mut Ui,
    (label, hint): (&str, &str),
    value: &mut Option<T>,
    first: T,
    body: impl FnOnce(&mut Ui, &mut T),
) {
    ui.horizontal(|ui| {
        if ui.checkbox(&mut value.is_some(), label).on_hover_text(hint).changed() {
            *value = value.is_none().then_some(first);
        }
        if let Some(value) = value {
            body(ui, value);
        }
    });
}

fn one_of<T: Copy + PartialEq + std::fmt::Debug>(ui: &mut Ui, value: &mut T, all: &[T]) {
    all.iter().for_each(|&one| _ = ui.selectable_value(value, one, format!("{one:?}")));
}

impl Import {
    /// Gives how making the world went, once it is asked for.
    pub(super) fn form(&mut self, ui: &mut Ui, folder: &Path, is_bare: bool) -> Option<Result<()>> {
        let first = self.files.first()?.file_name().unwrap_or_default().to_string_lossy();
        ui.label(if self.files.len() == 1 {
            first.into()
        } else {
            format!("{first} and {} more", self.files.len() - 1)
        });
        let options = &mut self.options;
        let metres = |ui: &mut Ui, value: &mut f64| {
            _ = ui.add(DragValue::new(value).suffix(" m").update_while_editing(false))
        };
        optional(ui, ("spacing", "Between the files' samples"), &mut options.spacing, 1.0, metres);
        optional(
            ui,
            ("range", "What the lowest and highest possible value mean"),
            &mut options.range,
            [0.0, 500.0],
            |ui, range| range.iter_mut().for_each(|end| metres(ui, end)),
        );
        optional(ui, ("resample", "To another spacing"), &mut options.resample, 2.0, metres);
        optional(
            ui,
            ("size", "Of a RAW file, in samples"),
            &mut options.size,
            [1025; 2],
            |ui, size| {
                size.iter_mut()
                    .for_each(|side| _ = ui.add(DragValue::new(side).update_while_editing(false)))
            },
        );
        optional(
            ui,
            ("sample", "The type of a RAW file's numbers"),
            &mut options.sample,
            Sample::U16,
            |ui, sample| one_of(ui, sample, &[Sample::U8, Sample::U16, Sample::I16, Sample::F32]),
        );
        optional(
            ui,
            ("big-endian", "A RAW file's byte order"),
            &mut options.big_endian,
            true,
            |_, _| (),
        );
        optional(
            ui,
            ("encoding", "How a colour image holds heights"),
            &mut options.encoding,
            Encoding::TerrainRgb,
            |ui, encoding| one_of(ui, encoding, &[Encoding::TerrainRgb, Encoding::Terrarium]),
        );
        optional(
            ui,
            ("no data", "A value that marks a gap"),
            &mut options.nodata,
            0.0,
            |ui, value| _ = ui.add(DragValue::new(value).update_while_editing(false)),
        );
        ui.checkbox(&mut options.flip, "flip").on_hover_text("The south row comes first");

        let parent = std::path::absolute(folder)
            .ok()?
            .parent()?
            .ancestors()
            .find(|parent| parent.is_dir())?
            .to_owned();
        let asked = format!("{:?}", (&self.files, &self.options, &parent, is_bare));
        if let Some(Ok(done)) =
            self.running.take_if(|thread| thread.is_finished()).map(JoinHandle::join)
        {
            (self.done, self.picture) = (Some(done), None);
        }
        if self.running.is_none()
            && asked != self.asked
            && !ui.input(|input| input.pointer.any_down())
        {
            let (files, options) = (self.files.clone(), self.options.clone());
            (self.asked, self.running) = (
                asked.clone(),
                Some(thread::spawn(move || attempt(&parent, &files, &options, is_bare))),
            );
        }
        let trial = self
            .done
            .as_ref()
            .and_then(|done| done.as_ref().ok())
            .filter(|_| self.running.is_none() && asked == self.asked);
        let button = egui::Button::new("Create").selected(true).min_size(egui::vec2(120.0, 28.0));
        let trial = ui.add_enabled(trial.is_some(), button).clicked().then_some(trial).flatten()?;
        if folder.exists() && std::fs::remove_dir(folder).is_err() {
            return Some(Err(Error::new(folder, "this folder is not empty", "choose another")));
        }
        folder.parent().map(std::fs::create_dir_all);
        Some(wold_source::imports::move_world(&trial.scratch.path().join("world"), folder))
    }

    /// Returns whether there was anything to show.
    pub(super) fn preview(&mut self, ui: &mut Ui) -> bool {
        if self.running.is_some() {
            ui.horizontal(|ui| {
                ui.spinner();
                ui.label("Reading…")
            });
        }
        match &self.done {
            Some(Ok(Trial { chart, notes, .. })) => {
                let picture = self.picture.get_or_insert_with(|| {
                    ui.ctx().load_texture(
                        "import",
                        chart.image.clone(),
                        egui::TextureOptions::LINEAR,
                    )
                });
                ui.add(egui::Image::new(&*picture).fit_to_exact_size(egui::Vec2::splat(400.0)));
                notes.iter().for_each(|note| _ = ui.label(note));
            }
            Some(Err(fault)) => {
                _ = ui.colored_label(ui.visuals().error_fg_color, fault.to_string())
            }
            None => {}
        }
        self.running.is_some() || self.done.is_some()
    }
}
