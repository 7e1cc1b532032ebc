//! The part of a preview's window that tells a face what happens to it, and shows how it responds.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_wold::face::{Cues, Face, Layers, Rules, Speak};
use egui_plot::{Corner, Legend, Line, Plot};

/// How far back the plot of the layers goes.
const SECONDS_SHOWN: f64 = 8.0;
/// The events that have controls of their own: the `hit` reaction, and the fight's checkbox.
const EVENTS_WITH_OWN_CONTROLS: [&str; 2] = ["hit", "combat"];

/// The state of the face's controls.
#[derive(Resource, Default)]
pub(super) struct FacePanel {
    /// The mouth shapes of the line that was given on the command line.
    cues: Option<Handle<Cues>>,
    /// The sound of that line.
    sound: Option<Handle<AudioSource>>,
    /// The entity that plays `sound`, once the line has been said.
    audio_player: Option<Entity>,
    requested_line: Option<LineRequest>,
    /// The value of each input's slider, by the input's name.
    inputs: BTreeMap<String, f32>,
    is_fighting: bool,
    /// The recent weights of the face's layers, the oldest first.
    history: VecDeque<LayerSample>,
}

/// How the line is to be said.
enum LineRequest {
    /// With the mouth alone.
    Plain,
    /// Acted as the scene of this name says.
    InScene(String),
}

/// The weights of a face's layers at one moment.
struct LayerSample {
    seconds: f64,
    layers: Layers,
}

impl FacePanel {
    /// A panel whose face starts by saying the line of `cues` and `sound`, if there is either.
    pub(super) fn new(cues: Option<Handle<Cues>>, sound: Option<Handle<AudioSource>>) -> Self {
        Self { cues, sound, requested_line: Some(LineRequest::Plain), ..default() }
    }

    /// Draws the controls, the moods' scores and the plot. `now` is the app's elapsed seconds.
    pub(super) fn show(&mut self, ui: &mut Ui, face: &mut Face, camera: Entity, now: f64) {
        let rules = Arc::clone(face.rules());
        ui.separator();
        self.show_inputs(ui, face, &rules);
        ui.horizontal(|ui| self.show_checkboxes(ui, face, camera));
        ui.horizontal_wrapped(|ui| self.show_buttons(ui, face, &rules));
        ui.separator();
        show_moods(ui, face);
        self.history.push_back(LayerSample { seconds: now, layers: face.layers() });
        self.history.retain(|sample| now - sample.seconds < SECONDS_SHOWN);
        self.show_layer_plot(ui, now);
    }

    /// Draws a slider for each of the rules' inputs. Moving one releases a mood that is being held.
    fn show_inputs(&mut self, ui: &mut Ui, face: &mut Face, rules: &Rules) {
        for (name, default_value) in rules.inputs() {
            let value = self.inputs.entry(name.into()).or_insert(default_value);
            let slider = egui::Slider::new(value, 0.0..=1.0)
                .clamping(egui::SliderClamping::Never)
                .text(name);
            if ui.add(slider).changed() {
                face.set_input(name, *value);
                face.force_mood(None);
            }
        }
    }

    /// Draws the checkboxes that keep the face in a fight, and its eyes on `camera`.
    fn show_checkboxes(&mut self, ui: &mut Ui, face: &mut Face, camera: Entity) {
        if ui.checkbox(&mut self.is_fighting, "In a fight").changed() {
            face.force_mood(None);
        }
        if self.is_fighting {
            face.fight();
        }
        let mut looks_at_camera = face.target.is_some();
        ui.checkbox(&mut looks_at_camera, "Looks at you");
        face.target = looks_at_camera.then_some(camera);
    }

    /// Draws a button for each of the rules' reactions, events and scenes, and one for the line.
    fn show_buttons(&mut self, ui: &mut Ui, face: &mut Face, rules: &Rules) {
        for name in rules.reactions() {
            if !ui.button(name).clicked() {
                continue;
            }
            if name == "hit" {
                face.hit();
            } else {
                face.react(name);
            }
        }
        for name in rules.events() {
            if !EVENTS_WITH_OWN_CONTROLS.contains(&name) && ui.button(name).clicked() {
                face.mark(name);
                face.force_mood(None);
            }
        }
        let has_line = self.cues.is_some() || self.sound.is_some();
        if has_line && ui.button("speak").clicked() {
            self.requested_line = Some(LineRequest::Plain);
        }
        for name in rules.scenes() {
            if ui.button(name).clicked() {
                self.requested_line = Some(LineRequest::InScene(name.into()));
            }
        }
    }

    /// Plots the weight of each layer over the seconds before `now`.
    fn show_layer_plot(&self, ui: &mut Ui, now: f64) {
        let line = |name: &str, weight: fn(&Layers) -> f32| {
            let point =
                |sample: &LayerSample| [sample.seconds - now, weight(&sample.layers).into()];
            Line::new(name, self.history.iter().map(point).collect::<Vec<[f64; 2]>>())
        };
        let plot = Plot::new("layers")
            .height(130.0)
            .legend(Legend::default().position(Corner::LeftTop))
            .include_x(-SECONDS_SHOWN)
            .include_y(0.0)
            .include_y(1.0)
            .allow_drag(false)
            .allow_scroll(false)
            .allow_zoom(false);
        plot.show(ui, |plot| {
            plot.line(line("mood", |layers| layers.mood));
            plot.line(line("reaction", |layers| layers.reaction));
            plot.line(line("speech", |layers| layers.speech));
            plot.line(line("blink", |layers| layers.blink));
        });
    }
}

/// Draws each mood's name and a bar of its score. Clicking a name holds that mood.
fn show_moods(ui: &mut Ui, face: &mut Face) {
    let mut clicked_mood = None;
    egui::Grid::new("moods").show(ui, |ui| {
        for mood in face.moods() {
            let label = ui.selectable_label(face.mood() == mood.name, mood.name);
            if label.on_hover_text("Hold it, until the state changes").clicked() {
                clicked_mood = Some(mood.name.to_owned());
            }
            let score_text = format!("{:.2}", mood.score);
            ui.add(egui::ProgressBar::new(mood.score).desired_width(170.0).text(score_text));
            ui.end_row();
        }
    });
    if let Some(name) = clicked_mood {
        face.force_mood(Some(&name));
    }
}

/// Has the face say the line that the panel asks for, in place of any that it is saying.
pub(super) fn start_requested_line(
    mut commands: Commands,
    mut panel: ResMut<FacePanel>,
    face: Single<Entity, With<Face>>,
) {
    let Some(request) = panel.requested_line.take() else { return };
    if let Some(old_player) = panel.audio_player.take() {
        commands.entity(old_player).try_despawn();
    }
    let mut line = panel.cues.clone().map(Speak::cues).unwrap_or_default();
    if let Some(sound) = panel.sound.clone() {
        let player = commands.spawn(AudioPlayer(sound)).id();
        panel.audio_player = Some(player);
        line = line.with_sound(player);
    }
    if let LineRequest::InScene(scene) = request {
        line = line.in_scene(&scene);
    }
    commands.entity(*face).insert(line);
}
