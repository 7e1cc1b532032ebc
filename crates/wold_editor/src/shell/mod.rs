//! The window as a whole: the start page, or else menus, dock and status line.

mod bars;
mod file_picker;
mod importing;
pub(crate) mod input_queue;
mod jobs;
mod mapping;
mod naming;
mod prompts;
mod recent;
mod shortcuts;
mod start;

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use bevy::window::{FileDragAndDrop, WindowCloseRequested};
use bevy_egui::{EguiContexts, egui};
use wold_flora::Dna;
use wold_source::SourceWorld;
use wold_source::editing::TableKind;

pub(crate) use self::bars::action_button;
pub(crate) use self::naming::NamePurpose;
pub(crate) use self::prompts::{FilePurpose, Prompt, default_button};
pub(crate) use self::shortcuts::TOOL_KEYS;
use self::start::StartPage;
use crate::document::Document;
use crate::editor::{EditorState, Listing};
use crate::panes::{self, Dock};
use crate::scene::Scene;
use crate::tools::Placeable;
use crate::{Editor, forms};

/// All of the editor's user interface that lasts from frame to frame.
#[derive(Resource)]
pub(crate) struct Shell {
    /// It starts afresh with each world.
    pub(crate) state: EditorState,
    dock: Dock,
    start_page: StartPage,
}

impl Shell {
    /// Starts by opening a `world`, or else on the start page.
    pub(crate) fn new(world: Option<PathBuf>) -> Self {
        Self { state: EditorState::new(), dock: Dock::default(), start_page: StartPage::new(world) }
    }
}

/// Where closing a world leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CloseTarget {
    Quit,
    StartPage,
    /// The world in another folder.
    World(PathBuf),
}

/// What the user has done to the window itself in one frame.
#[derive(Default)]
pub(crate) struct WindowRequests {
    dropped_files: Vec<PathBuf>,
    /// Whether its close button was pressed.
    closes: bool,
}

/// Shows the start page, or else the open world.
pub(crate) fn show(
    mut contexts: EguiContexts,
    mut shell: ResMut<Shell>,
    document: Option<ResMut<Document>>,
    mut scene: Scene,
    mut drops: MessageReader<FileDragAndDrop>,
    mut close_requests: MessageReader<WindowCloseRequested>,
    mut window: Single<&mut Window>,
) -> Result {
    let context = contexts.ctx_mut()?;
    set_style(context);
    let whole_window = egui::UiBuilder::new()
        .layer_id(egui::LayerId::background())
        .max_rect(context.viewport_rect());
    let mut ui = egui::Ui::new(context.clone(), "editor".into(), whole_window);

    let mut requests = WindowRequests { closes: close_requests.read().count() > 0, ..default() };
    for event in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = event {
            requests.dropped_files.push(path_buf.clone());
        }
    }

    let Some(mut document) = document else {
        show_start_page(&mut ui, &mut shell, &mut scene, requests);
        return Ok(());
    };
    let Shell { state, dock, start_page } = &mut *shell;
    let mut editor = Editor { document: &mut document, state, scene: &mut scene };
    if let Some(target) = show_world(&mut ui, &mut editor, dock, &requests) {
        *start_page = close_world(&mut editor, target);
    }
    let title = window_title(&document);
    if window.title != title {
        window.title = title;
    }
    Ok(())
}

/// The world's name, with a star while there is unsaved work.
fn window_title(document: &Document) -> String {
    let name = document.session.world().folder().file_name().unwrap_or_default();
    let star = if document.session.unsaved().is_empty() { "" } else { "*" };
    format!("{star}{} - Wold", name.display())
}

/// Gives egui a dark theme with brighter text, and lets a click take any time, since frames may be slow.
pub(crate) fn set_style(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.global_style_mut(|style| {
        style.visuals.widgets.noninteractive.fg_stroke.color = egui::Color32::from_gray(175);
        style.visuals.widgets.inactive.fg_stroke.color = egui::Color32::from_gray(205);
        // A scroll bar always shows, or nobody would know that a form goes on.
        style.spacing.scroll.dormant_handle_opacity = 0.5;
    });
    context.options_mut(|options| options.input_options.max_click_duration = f64::INFINITY);
}

/// Shows the start page for one frame, and takes on the world that it opens.
fn show_start_page(
    ui: &mut egui::Ui,
    shell: &mut Shell,
    scene: &mut Scene,
    requests: WindowRequests,
) {
    if requests.closes {
        scene.commands.write_message(AppExit::Success);
    }
    let Some(document) = shell.start_page.show(ui, &scene.plugin, requests.dropped_files) else {
        return;
    };
    shell.state = EditorState::new();
    if document.session.recovered != Ok(0) {
        shell.state.prompt = Some(Prompt::Recovered);
    }
    if let Ok(dna) = Dna::read(&lab_file(&document)) {
        scene.lab.dna = dna;
    }
    shell.state.saved_lab_plant = Some(scene.lab.dna.clone());
    crate::panes::DayPreview::default().apply(&mut scene.commands);
    scene.commands.insert_resource(document);
}

/// Shows an open world for one frame, and gives where to go once the user has closed it.
pub(crate) fn show_world(
    ui: &mut egui::Ui,
    editor: &mut Editor,
    dock: &mut Dock,
    requests: &WindowRequests,
) -> Option<CloseTarget> {
    let context = ui.ctx().clone();
    editor.restore_workspace(dock);
    begin_frame(editor);
    for file in &requests.dropped_files {
        take_dropped_file(editor, file);
    }

    let from_menu = egui::Panel::top("menus").show(ui, |ui| bars::menus(ui, editor, dock)).inner;
    let from_keys = shortcuts::handle(&context, editor);
    egui::Panel::bottom("status").show(ui, |ui| bars::status_line(ui, editor));
    egui::CentralPanel::default().frame(egui::Frame::NONE).show(ui, |ui| dock.show(ui, editor));

    // Closing goes by way of a prompt, which asks only if there is unsaved work.
    let from_window = requests.closes.then_some(CloseTarget::Quit);
    if let Some(target) = from_menu.or(from_keys).or(from_window) {
        editor.state.prompt = Some(Prompt::Close(target));
    }
    let target = prompts::show(&context, editor);
    end_frame(&context, editor);
    editor.save_workspace(dock, target.is_some());
    target
}

/// Closes the world at the end of this frame, and gives the start page that leads on to the `target`.
///
/// Another world opens a frame later, when this one's lock is free.
fn close_world(editor: &mut Editor, target: CloseTarget) -> StartPage {
    save_lab_plant(editor);
    editor.scene.commands.queue(discard_document);
    match target {
        CloseTarget::World(folder) => StartPage::new(Some(folder)),
        CloseTarget::StartPage => StartPage::new(None),
        CloseTarget::Quit => {
            editor.scene.commands.write_message(AppExit::Success);
            StartPage::new(None)
        }
    }
}

/// Removes the document. Whatever is still unsaved in it has been given up by the user.
fn discard_document(world: &mut World) {
    if let Some(document) = world.remove_resource::<Document>()
        && let Err(error) = document.session.discard()
    {
        warn!("{error}");
    }
}

/// The file in which the lab's plant is kept while the world is closed.
fn lab_file(document: &Document) -> PathBuf {
    document.session.world().folder().join(".wold").join("lab.toml")
}

/// Writes the lab's plant to its file, if it has changed.
fn save_lab_plant(editor: &mut Editor) {
    let dna = &editor.scene.lab.dna;
    if editor.state.saved_lab_plant.as_ref() == Some(dna) {
        return;
    }
    if let Err(error) = dna.write(&lab_file(editor.document)) {
        warn!("{error}");
    }
    editor.state.saved_lab_plant = Some(dna.clone());
}

/// Catches up with all that has happened to the world since the last frame.
fn begin_frame(editor: &mut Editor) {
    if editor.state.tools.paint.is_empty() {
        editor.fit_tools_to_world();
    }
    if !editor.state.is_camera_placed {
        editor.place_camera();
    }
    refresh_listing(editor);
    editor.follow_open_prefab();
    editor.apply_filters();
    deselect_hidden(editor);
    editor.finish_bake();
    editor.show_team_news();
    if let Some(path) = std::mem::take(&mut editor.document.session.merged).pop() {
        editor.say(format!("{path} has changed on disk, and is merged with your edits"));
    }
    if let Some(warning) = editor.document.recovery_warning.take() {
        editor.state.notice = Some(Err(warning));
    }
}

/// Lists the world's folders again after a change, and deselects what has gone. It waits for the end of a step.
fn refresh_listing(editor: &mut Editor) {
    let revision = Some(editor.document.revision);
    if editor.state.listing.revision == revision || editor.document.session.is_in_step() {
        return;
    }
    editor.state.listing = Listing {
        revision,
        layers: editor.draft().layer_names().unwrap_or_default(),
        assets: editor.draft().files_in("assets").unwrap_or_default(),
    };
    editor.state.selection =
        editor.selected_entries().into_iter().map(|entry| entry.item).collect();
}

/// Deselects what cannot be seen, so that Delete never takes it unseen.
fn deselect_hidden(editor: &mut Editor) {
    if !editor.scene.vegetation_settings.visible {
        if editor.state.selected_plant.is_some() {
            editor.select([]);
        }
        editor.state.selection.retain(|item| item.kind != TableKind::Plant);
    }
    let mut selection = std::mem::take(&mut editor.state.selection);
    selection.retain(|item| !editor.is_out_of_sight(item));
    editor.state.selection = selection;
}

/// Ends the step under way once the pointer is let go, so that a drag is one step to undo.
fn end_frame(context: &egui::Context, editor: &mut Editor) {
    if let Some(refusal) = forms::take_refusal(context) {
        editor.state.notice = Some(Err(refusal));
    }
    if context.input(|input| input.pointer.any_down()) || editor.scene.gizmo_state.active {
        return;
    }
    save_lab_plant(editor);
    if editor.document.session.is_in_step() {
        let outcome = editor.document.session.end_step();
        editor.ok_or_report(outcome);
    }
}

/// Opens a dropped world, or else copies a `file` into this one. A model is then ready to place.
fn take_dropped_file(editor: &mut Editor, file: &Path) {
    if SourceWorld::exists(file) {
        editor.state.prompt = Some(Prompt::Close(CloseTarget::World(file.into())));
        return;
    }
    if let Some(path) = editor.import(file)
        && wold_source::is_model(&path)
    {
        editor.state.tools.place(Placeable::Model(path));
    }
    editor.state.pane_to_reveal = Some(panes::ASSETS);
}
