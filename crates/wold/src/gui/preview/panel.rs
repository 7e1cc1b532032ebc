//! A preview's panel: the highlight's switch, and what a face is told and makes of it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass};
use bevy_wold::face::Cues;
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;
use egui_plot::{Legend, Line, Plot};
use wold_face::Speech;

use super::files::Files;
use super::studio::View;

const SECONDS_SHOWN: f64 = 8.0;

#[derive(Resource, Default)]
struct Panel {
    cues: Option<Handle<Cues>>,
    sound: Option<Handle<AudioSource>>,
    speaker: Option<Entity>,
    /// With the scene that it is acted in.
    line_due: Option<Option<String>>,
    inputs: BTreeMap<String, f32>,
    is_fighting: bool,
    history: VecDeque<(f64, [f32; 4])>,
}

pub(super) fn add(app: &mut App, speech: Option<Arc<Speech>>, sound: Option<AudioSource>) {
    let world = app.world_mut();
    let (cues, sound) = (
        speech.map(|speech| world.add_asset(Cues(speech))),
        sound.map(|sound| world.add_asset(sound)),
    );
    app.insert_resource(Panel { cues, sound, line_due: Some(None), ..default() })
        .add_plugins(EguiPlugin::default())
        .add_systems(EguiPrimaryContextPass, show);
}

fn show(
    (mut contexts, mut commands): (EguiContexts, Commands),
    (mut panel, mut files, mut view, time): (ResMut<Panel>, ResMut<Files>, ResMut<View>, Res<Time>),
    mut face: Option<Single<(Entity, &mut Face)>>,
    camera: Single<Entity, With<Camera3d>>,
) -> Result {
    let context = contexts.ctx_mut()?;
    egui::Window::new("Preview").default_pos([8.0, 8.0]).default_width(270.0).show(context, |ui| {
        ui.weak("Drag to turn, and turn the wheel to zoom.");
        files
            .faults()
            .for_each(|fault| _ = ui.colored_label(ui.visuals().error_fg_color, fault.to_string()));
        ui.horizontal(|ui| {
            for (label, highlight) in [
                ("No highlight", Highlight::None),
                ("Phong", Highlight::Phong),
                ("Cook-Torrance", Highlight::CookTorrance),
            ] {
                if ui.selectable_label(files.highlight == Some(highlight), label).clicked() {
                    (files.highlight, files.is_stale) = (Some(highlight), true);
                }
            }
        });
        if let Some((_, face)) = face.as_deref_mut() {
            ui.separator();
            controls(ui, &mut panel, face, *camera);
            ui.separator();
            readings(ui, &mut panel, face, time.elapsed_secs_f64());
        }
    });
    if !context.egui_wants_pointer_input() && !context.is_pointer_over_egui() {
        let (drag, wheel) = context.input(|input| {
            (
                if input.pointer.primary_down() { input.pointer.delta() } else { egui::Vec2::ZERO },
                input.smooth_scroll_delta.y,
            )
        });
        view.turn =
            vec2(view.turn.x - 0.008 * drag.x, (view.turn.y - 0.008 * drag.y).clamp(-1.5, 1.5));
        view.zoom = (view.zoom * (-0.003 * wheel).exp()).clamp(0.05, 10.0);
    }
    if let Some(((entity, _), scene)) = face.as_deref().zip(panel.line_due.take()) {
        panel.speaker.take().into_iter().for_each(|speaker| commands.entity(speaker).try_despawn());
        panel.speaker = panel.sound.clone().map(|sound| commands.spawn(AudioPlayer(sound)).id());
        let line = panel
            .speaker
            .into_iter()
            .fold(panel.cues.clone().map(Speak::cues).unwrap_or_default(), Speak::with_sound);
        commands
            .entity(*entity)
            .insert(scene.iter().fold(line, |line, scene| line.in_scene(scene)));
    }
    Ok(())
}

fn controls(ui: &mut Ui, panel: &mut Panel, face: &mut Face, camera: Entity) {
    let rules = Arc::clone(face.rules());
    for (name, usual) in rules.inputs() {
        let value = panel.inputs.entry(name.into()).or_insert(usual);
        if ui
            .add(
                egui::Slider::new(value, 0.0..=1.0)
                    .clamping(egui::SliderClamping::Never)
                    .text(name),
            )
            .changed()
        {
            face.set_input(name, *value);
            face.force_mood(None);
        }
    }
    ui.horizontal(|ui| {
        if ui.checkbox(&mut panel.is_fighting, "In a fight").changed() {
            face.force_mood(None);
        }
        let mut looks = face.target.is_some();
        ui.checkbox(&mut looks, "Looks at you");
        face.target = looks.then_some(camera);
    });
    if panel.is_fighting {
        face.fight();
    }
    ui.horizontal_wrapped(|ui| {
        for name in rules.reactions().filter(|name| ui.button(*name).clicked()) {
            if name == "hit" { face.hit() } else { _ = face.react(name) }
        }
        for name in rules
            .events()
            .filter(|name| !["hit", "combat"].contains(name) && ui.button(*name).clicked())
        {
            face.mark(name);
            face.force_mood(None);
        }
        if (panel.cues.is_some() || panel.sound.is_some()) && ui.button("speak").clicked() {
            panel.line_due = Some(None);
        }
        rules
            .scenes()
            .filter(|name| ui.button(*name).clicked())
            .for_each(|name| panel.line_due = Some(Some(name.into())));
    });
}

fn readings(ui: &mut Ui, panel: &mut Panel, face: &mut Face, now: f64) {
    let moods: Vec<(String, f32)> =
        face.moods().map(|mood| (mood.name.into(), mood.score)).collect();
    egui::Grid::new("moods").show(ui, |ui| {
        for (name, score) in moods {
            if ui
                .selectable_label(face.mood() == name, &name)
                .on_hover_text("Hold it, until the state changes")
                .clicked()
            {
                face.force_mood(Some(&name));
            }
            ui.add(egui::ProgressBar::new(score).desired_width(170.0).text(format!("{score:.2}")));
            ui.end_row();
        }
    });
    let layers = face.layers();
    panel.history.push_back((now, [layers.mood, layers.reaction, layers.speech, layers.blink]));
    panel.history.retain(|(then, _)| now - then < SECONDS_SHOWN);
    let plot = Plot::new("layers")
        .height(130.0)
        .legend(Legend::default().position(egui_plot::Corner::LeftTop))
        .include_x(-SECONDS_SHOWN)
        .include_y(0.0)
        .include_y(1.0);
    plot.allow_drag(false).allow_scroll(false).allow_zoom(false).show(ui, |plot| {
        for (index, name) in ["mood", "reaction", "speech", "blink"].into_iter().enumerate() {
            plot.line(Line::new(
                name,
                Vec::from_iter(
                    panel.history.iter().map(|(then, weights)| [then - now, weights[index].into()]),
                ),
            ));
        }
    });
}
