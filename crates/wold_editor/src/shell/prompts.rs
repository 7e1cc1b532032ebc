//! The questions that the editor asks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::math::DVec2;
use bevy_egui::egui::{self, Ui};
use egui_file_dialog::{DialogState, FileDialog};
use toml::{Table, toml};
use wold_core::{Error, Raster, Rect, Result};
use wold_source::editing::{Item, Kind, Tip};

use super::Exit;
use crate::removing::Removal;
use crate::state::Work;
use crate::{playing, shapes};

/// The most conflicts that the question about a file lists.
const MOST_OVERLAPS: usize = 6;

pub(crate) enum Prompt {
    /// With what has been typed.
    Name(Purpose, String),
    Files(Want, Box<FileDialog>),
    Close(Exit),
    Map(Box<super::mapping::Mapping>),
    Recovered,
    Unlock(wold_team::Lock),
    Remove(Removal),
    /// With the play command that the user has yet to agree to.
    Play(String),
}

/// What a name is for.
pub(crate) enum Purpose {
    NewLayer,
    RenameLayer(String),
    Rename(Item),
    /// With its path within the world.
    RenameAsset(String),
    Prefab,
    Camera,
    Material,
    Species,
}

/// What files are for.
#[derive(Clone, Copy)]
pub(crate) enum Want {
    Assets,
    Material,
    Tip,
    Map,
}

pub(super) fn file_dialog(title: &str) -> FileDialog {
    FileDialog::new()
        .title(title)
        .anchor(egui::Align2::CENTER_CENTER, egui::Vec2::ZERO)
        .default_size([720.0, 440.0])
}

impl Prompt {
    pub(crate) fn name(purpose: Purpose, first: &str) -> Self {
        Self::Name(purpose, first.into())
    }

    pub(crate) fn files(want: Want) -> Self {
        let mut dialog = file_dialog(
            [
                "Add assets",
                "Choose a material's images",
                "Choose a brush's image",
                "Choose a map's images",
            ][want as usize],
        );
        dialog.pick_multiple();
        Self::Files(want, Box::new(dialog))
    }
}

/// Gives where to go, once the world may be closed.
pub(super) fn show(context: &egui::Context, work: &mut Work) -> Option<Exit> {
    if let Some(path) = work.document.session.conflicts().first().cloned() {
        modal(context, |ui| conflict(ui, work, &path));
        return None;
    }
    let mut prompt = work.state.prompt.take()?;
    let is_answered = match &mut prompt {
        Prompt::Close(exit) => match work.document.session.unsaved().is_empty() {
            true => return Some(exit.clone()),
            false => match modal(context, |ui| unsaved(ui, work)) {
                Some(Some(true)) => return Some(exit.clone()),
                answer => answer != Some(None),
            },
        },
        Prompt::Name(purpose, typed) => {
            modal(context, |ui| name(ui, work, purpose, typed)) != Some(false)
        }
        Prompt::Map(mapping) => modal(context, |ui| mapping.show(ui, work)) != Some(false),
        Prompt::Unlock(lock) => modal(context, |ui| unlock(ui, work, lock)) != Some(false),
        Prompt::Remove(removal) => modal(context, |ui| removal.show(ui, work)) != Some(false),
        Prompt::Play(command) => {
            modal(context, |ui| playing::ask(ui, work, command)) != Some(false)
        }
        Prompt::Recovered => modal(context, |ui| recovered(ui, work)) != Some(false),
        Prompt::Files(want, dialog) => {
            dialog.update(context);
            dialog
                .take_picked_multiple()
                .into_iter()
                .for_each(|files| take_files(work, *want, &files));
            *dialog.state() != DialogState::Open
        }
    };
    if !is_answered {
        work.state.prompt = Some(prompt);
    }
    None
}

/// `None` if Esc has dismissed it.
fn modal<T>(context: &egui::Context, body: impl FnOnce(&mut Ui) -> T) -> Option<T> {
    let shown = egui::Modal::new("prompt".into()).show(context, |ui| {
        ui.set_width(380.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        body(ui)
    });
    (!context.input(|input| input.key_pressed(egui::Key::Escape))).then_some(shown.inner)
}

pub(super) fn fault(ui: &mut Ui, work: &Work) {
    if let Some(Err(fault)) = &work.state.notice {
        ui.colored_label(ui.visuals().error_fg_color, format!("{}: {}", fault.cause, fault.help));
    }
}

/// Enter presses it too.
pub(crate) fn default_button(ui: &mut Ui, label: &str) -> bool {
    ui.add(egui::Button::new(label).selected(true)).clicked()
        || ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// Whether to close, once that is decided.
fn unsaved(ui: &mut Ui, work: &mut Work) -> Option<bool> {
    ui.heading("Save your work first?");
    ui.label(format!("{} files have changed.", work.document.session.unsaved().len()));
    fault(ui, work);
    let row = ui.horizontal(|ui| {
        let saves = default_button(ui, "Save") && work.save();
        let (discards, cancels) =
            (ui.button("Don't save").clicked(), ui.button("Cancel").clicked());
        (saves || discards || cancels).then_some(!cancels)
    });
    row.inner
}

fn recovered(ui: &mut Ui, work: &mut Work) -> bool {
    match work.document.session.recovered.clone() {
        Ok(count) => {
            ui.heading("Unsaved work is back");
            ui.label(format!("The editor ended last time with changes to {count} files. They are as you left them, and not saved yet. Undo gives them up."));
        }
        Err(fault) => {
            ui.heading("Unsaved work could not be brought back");
            ui.label(fault.to_string());
        }
    }
    default_button(ui, "OK")
}

/// Returns whether it is done with.
fn unlock(ui: &mut Ui, work: &mut Work, lock: &wold_team::Lock) -> bool {
    ui.heading(if lock.is_mine {
        format!("Unlock {}?", lock.part)
    } else {
        format!("Break {}'s lock on {}?", lock.owner, lock.part)
    });
    ui.label(format!("It has been held since {}. Any work there that is not synced may then conflict with another's.", lock.since));
    let row = ui.horizontal(|ui| {
        let agrees = ui.button(if lock.is_mine { "Unlock" } else { "Break it" }).clicked();
        if agrees {
            work.ask_team(wold_team::Job::Unlock(lock.part.clone()));
        }
        agrees | default_button(ui, "Cancel")
    });
    row.inner
}

fn conflict(ui: &mut Ui, work: &mut Work, path: &str) {
    ui.heading("A file has changed on disk");
    ui.label(format!("It has changed where you have unsaved edits to {path}."));
    for overlap in work.document.overlaps(path).iter().take(MOST_OVERLAPS) {
        let [mine, on_disk] = &overlap.sides;
        ui.label(format!("{}\n    mine: {mine}\n    on disk: {on_disk}", overlap.what));
    }
    ui.label("Which stays there? All else is merged, and Undo gives the other choice.");
    let all = Vec::from_iter(work.document.session.conflicts().iter().cloned());
    for (count, suffix) in [(1, String::new()), (all.len(), format!(" for all {}", all.len()))]
        .into_iter()
        .take(all.len())
    {
        ui.horizontal(|ui| {
            for (keeps_own, label) in [(true, "Keep mine"), (false, "Take the disk's")] {
                if ui.button(format!("{label}{suffix}")).clicked() {
                    let outcome = all[..count]
                        .iter()
                        .try_for_each(|path| work.document.session.resolve(path, keeps_own));
                    work.check(outcome);
                }
            }
        });
    }
}

/// Returns whether it is done with.
fn name(ui: &mut Ui, work: &mut Work, purpose: &Purpose, typed: &mut String) -> bool {
    ui.heading(match purpose {
        Purpose::NewLayer | Purpose::RenameLayer(_) => "Name the layer",
        Purpose::Rename(_) | Purpose::RenameAsset(_) => "Give a new name",
        Purpose::Prefab => "Name the prefab",
        Purpose::Camera => "Name the view",
        Purpose::Material => "Name the material",
        Purpose::Species => "Name the species",
    });
    match purpose {
        Purpose::RenameAsset(_) => {
            ui.label("The file moves at once, so this saves the world.");
        }
        Purpose::Prefab if work.state.selection.len() > 1 => {
            ui.label("These become one object, with the id of the first.");
        }
        _ => {}
    }
    let mut field = egui::TextEdit::singleline(typed).desired_width(f32::INFINITY).show(ui);
    if !field.response.has_focus() && !field.response.lost_focus() {
        field.response.request_focus();
        field
            .state
            .cursor
            .set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
        field.state.store(ui.ctx(), field.response.id);
    }
    fault(ui, work);
    ui.horizontal(|ui| {
        (default_button(ui, "OK") && use_name(work, purpose, typed.trim()).is_some())
            | ui.button("Cancel").clicked()
    })
    .inner
}

fn use_name(work: &mut Work, purpose: &Purpose, name: &str) -> Option<()> {
    match purpose {
        Purpose::NewLayer => {
            work.edit("add a layer", |draft| draft.add_layer(name))?;
            work.state.layer = name.into();
        }
        Purpose::RenameLayer(old) => {
            work.edit("rename a layer", |draft| draft.rename_layer(old, name))?;
            // The old name stays hidden too, for undo.
            let is_hidden = work.document.session.hidden().contains(old);
            work.document.session.set_hidden(name, is_hidden);
            if work.state.layer == *old {
                work.state.layer = name.into();
            }
        }
        Purpose::Rename(item) => work.rename(item, name)?,
        Purpose::RenameAsset(path) => work.rename_asset(path, name)?,
        Purpose::Prefab => {
            let (items, scene) = (work.state.selection.clone(), &*work.scene);
            let outcome = work.document.session.edit("make a prefab", |draft| {
                draft.make_prefab(name, &items, |at| scene.on_ground(DVec2::from(at)).y)
            });
            let copy = work.check(outcome)?;
            work.select([copy]);
        }
        Purpose::Camera => {
            let [from, to] =
                [work.state.rig.eye, work.looked_at()].map(|at| shapes::list(at.to_array()));
            work.add_to_world(
                Kind::Camera,
                Table::from_iter([
                    ("name".into(), name.into()),
                    ("from".into(), from),
                    ("to".into(), to),
                ]),
            )?;
        }
        Purpose::Material => {
            work.add_to_world(Kind::Material, toml! { name = name look = "soil" })?
        }
        Purpose::Species if work.free_name(name) != name => {
            work.refuse(&format!("the name `{name}` is taken"), "give another name");
            return None;
        }
        Purpose::Species => work.plant_species(name)?,
    }
    Some(())
}

fn take_files(work: &mut Work, want: Want, files: &[PathBuf]) {
    match want {
        Want::Assets => files.iter().for_each(|file| super::take_drop(work, file)),
        Want::Map => super::mapping::ask(work, files),
        Want::Material => _ = work.add_material(files),
        Want::Tip => {
            for file in files {
                let Some(tip) = work.check(read_tip(file)) else { continue };
                let tools = &mut work.state.tools;
                tools.tip = Some(tools.tips.len());
                tools
                    .tips
                    .push((file.file_stem().unwrap_or_default().to_string_lossy().into(), tip));
            }
        }
    }
}

fn read_tip(file: &Path) -> Result<Tip> {
    let image = image::open(file)
        .map_err(|cause| Error::new(file, cause, "choose a PNG or JPEG image"))?
        .to_luma_alpha32f();
    let values = image.pixels().map(|pixel| pixel.0[0] * pixel.0[1]).collect();
    Ok(Tip(Arc::new(Raster::new(
        Rect::sized([0; 2], image.width() as usize, image.height() as usize),
        values,
    ))))
}
