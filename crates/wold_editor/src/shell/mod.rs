//! The window as a whole: the start page, or else menus, dock and status line.

mod bars;
mod importing;
mod mapping;
pub(crate) mod pacing;
mod prompts;
mod recent;
mod shortcuts;
mod start;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy::window::{FileDragAndDrop, WindowCloseRequested};
use bevy_egui::{EguiContexts, egui};
use wold_flora::Dna;
use wold_source::editing::{Item, Kind};
use wold_source::layers::layer_of;

pub(crate) use self::bars::button;
pub(crate) use self::prompts::{Prompt, Purpose, Want, default_button};
use self::start::Start;
use crate::document::Document;
use crate::forms;
use crate::panels::{self, Pane};
use crate::state::{Listing, Scene, State, Work};
use crate::viewport::Asset;

#[derive(Resource)]
pub(crate) struct Shell {
    pub(crate) state: State,
    dock: egui_tiles::Tree<Pane>,
    start: Start,
}

/// Where closing a world leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Quit,
    Start,
    Open(PathBuf),
}

impl Shell {
    pub(crate) fn new(world: Option<PathBuf>) -> Self {
        Self { state: State::default(), dock: panels::usual_layout(), start: Start::new(world) }
    }
}

type Input<'w, 's> =
    (MessageReader<'w, 's, FileDragAndDrop>, MessageReader<'w, 's, WindowCloseRequested>);

pub(crate) fn show(
    mut contexts: EguiContexts,
    (shell, document): (ResMut<Shell>, Option<ResMut<Document>>),
    mut scene: Scene,
    (mut drops, mut closes): Input,
    mut window: Single<&mut Window>,
) -> Result {
    let (context, Shell { state, dock, start }) = (contexts.ctx_mut()?.clone(), shell.into_inner());
    set_options(&context);
    let whole = egui::UiBuilder::new()
        .layer_id(egui::LayerId::background())
        .max_rect(context.viewport_rect());
    let (mut ui, closes) =
        (egui::Ui::new(context.clone(), "editor".into(), whole), closes.read().count() > 0);
    let dropped: Vec<PathBuf> = drops
        .read()
        .filter_map(|event| match event {
            FileDragAndDrop::DroppedFile { path_buf, .. } => Some(path_buf.clone()),
            _ => None,
        })
        .collect();
    let Some(mut document) = document else {
        if closes {
            scene.commands.write_message(AppExit::Success);
        }
        if let Some(document) = start.show(&mut ui, &scene.plugin, dropped) {
            *state = State { layer: "main".into(), ..default() };
            state.prompt = (document.session.recovered != Ok(0)).then_some(Prompt::Recovered);
            Dna::read(&bench_file(&document)).into_iter().for_each(|dna| scene.lab.dna = dna);
            state.kept_plant = Some(scene.lab.dna.clone());
            scene.sky.sky = None;
            scene.commands.insert_resource(document);
        }
        return Ok(());
    };
    let work = &mut Work { document: &mut document, state, scene: &mut scene };
    if let Some(exit) = frame(&mut ui, work, dock, &dropped, closes) {
        keep_plant(work);
        // The next world opens a frame later, when this one's lock is free.
        *start =
            Start::new(if let Exit::Open(folder) = &exit { Some(folder.clone()) } else { None });
        work.scene.commands.queue(close);
        if exit == Exit::Quit {
            work.scene.commands.write_message(AppExit::Success);
        }
    }
    let (name, is_saved) = (
        document.session.world().folder().file_name().unwrap_or_default().to_string_lossy(),
        document.session.unsaved().is_empty(),
    );
    let title = format!("{}{name} - Wold", if is_saved { "" } else { "*" });
    if window.title != title {
        window.title = title;
    }
    Ok(())
}

pub(crate) fn set_options(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(175);
        style.visuals.widgets.inactive.fg_stroke.color = egui::Color32::from_gray(205);
    });
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
}

/// Shows an open world for one frame, and gives where to go once the user has closed it.
///
/// `dropped` are the files that were dropped on the window, and `closes` is its close button.
pub(crate) fn frame(
    ui: &mut egui::Ui,
    work: &mut Work,
    dock: &mut egui_tiles::Tree<Pane>,
    dropped: &[PathBuf],
    closes: bool,
) -> Option<Exit> {
    let context = ui.ctx().clone();
    begin_frame(work);
    for file in dropped {
        take_drop(work, file);
    }
    let from_menu = egui::Panel::top("menus").show(ui, |ui| bars::menus(ui, work, dock)).inner;
    let from_keys = shortcuts::take(&context, work);
    egui::Panel::bottom("status").show(ui, |ui| bars::status(ui, work));
    egui::CentralPanel::default()
        .frame(egui::Frame::NONE)
        .show(ui, |ui| panels::show(ui, dock, work));
    if let Some(exit) = from_menu.or(from_keys).or(closes.then_some(Exit::Quit)) {
        work.state.prompt = Some(Prompt::Close(exit));
    }
    let exit = prompts::show(&context, work);
    end_frame(&context, work);
    exit
}

/// Where the plant in the lab is kept while the world is closed.
fn bench_file(document: &Document) -> PathBuf {
    document.session.world().folder().join(".wold").join("lab.toml")
}

fn keep_plant(work: &mut Work) {
    let dna = &work.scene.lab.dna;
    if work.state.kept_plant.as_ref() != Some(dna) {
        dna.write(&bench_file(work.document)).unwrap_or_else(|fault| warn!("{fault}"));
        work.state.kept_plant = Some(dna.clone());
    }
}

/// Whatever is still unsaved here has been given up.
fn close(world: &mut World) {
    if let Some(Err(fault)) =
        world.remove_resource::<Document>().map(|document| document.session.discard())
    {
        warn!("{fault}");
    }
}

fn begin_frame(work: &mut Work) {
    if work.state.tools.paint.is_empty() {
        work.suit_tools();
    }
    if !work.state.has_arrived {
        work.arrive();
    }
    let revision = Some(work.document.revision);
    if work.state.listing.revision != revision && !work.document.session.is_in_step() {
        work.state.listing = Listing {
            revision,
            layers: work.draft().layer_names().unwrap_or_default(),
            assets: work.draft().files_in("assets").unwrap_or_default(),
        };
        let kept = work.selected().into_iter().map(|entry| entry.item).collect();
        work.state.selection = kept;
    }
    deselect_hidden(work);
    work.finish_bake();
    work.hear_team();
    if let Some(path) = std::mem::take(&mut work.document.session.merged).pop() {
        work.say(format!("{path} has changed on disk, and is merged with your edits"));
    }
    if let Some(warning) = work.document.recovery_warning.take() {
        work.state.notice = Some(Err(warning));
    }
}

/// What cannot be seen cannot be selected, so that Delete never takes it unseen.
fn deselect_hidden(work: &mut Work) {
    if !work.scene.greenery.visible {
        if work.state.plant.is_some() {
            work.select([]);
        }
        work.state.selection.retain(|item| item.kind != Kind::Plant);
    }
    let hidden = work.document.session.hidden();
    let is_hidden =
        |item: &Item| item.kind >= Kind::Object && hidden.contains(layer_of(&item.file));
    work.state.selection.retain(|item| !is_hidden(item));
}

/// Ends the step under way once the pointer is let go, so that a drag is one step to undo.
fn end_frame(context: &egui::Context, work: &mut Work) {
    if let Some(refusal) = forms::take_refusal(context) {
        work.state.notice = Some(Err(refusal));
    }
    if !context.input(|input| input.pointer.any_down()) && !work.scene.gizmo.1.active {
        keep_plant(work);
        if work.document.session.is_in_step() {
            let outcome = work.document.session.end_step();
            work.check(outcome);
        }
    }
}

fn take_drop(work: &mut Work, file: &Path) {
    if wold_source::SourceWorld::exists(file) {
        return work.state.prompt = Some(Prompt::Close(Exit::Open(file.into())));
    }
    let is_model = |path: &String| {
        [".glb", ".gltf"].iter().any(|ending| path.to_lowercase().ends_with(ending))
    };
    if let Some(path) = work.import(file).filter(is_model) {
        work.state.tools.place(Asset::Model(path));
    }
    work.state.reveal = Some(Pane::Assets);
}
