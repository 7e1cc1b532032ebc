//! Shaping, breeding, saving and exporting.

use std::ops::Range;

use bevy::prelude::*;
use bevy_egui::egui::{self, Event, PointerButton, Pos2, RawInput, Shape};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::prelude::*;
use wold_flora::{Export, GENES};
use wold_testkit::ScratchFolder;
use wold_testkit::prelude::*;

/// A piece of text on the screen.
#[derive(Debug)]
struct Label {
    text: String,
    rect: egui::Rect,
}

/// Works the lab with a pointer. It is embedded in an egui context of the test's own, as in an editor.
struct User {
    app: HeadlessApp,
    context: egui::Context,
    /// What the latest frame showed.
    labels: Vec<Label>,
}

impl User {
    /// Opens a lab whose file is `a.toml` in `folder`.
    fn new(folder: &ScratchFolder) -> Self {
        let app = HeadlessApp::new(folder.root(), [64, 64], Backend::NoOp, |app| {
            app.add_plugins(PlantLabPlugin);
        });
        let mut user = Self { app: app.unwrap(), context: default(), labels: Vec::new() };
        // The plugin's own window stays shut.
        user.lab().is_open = false;
        user.lab().file = folder.path("a.toml").display().to_string();
        user.idle(3);
        user
    }

    fn lab(&mut self) -> Mut<'_, PlantLab> {
        self.app.resource_mut()
    }

    /// Runs a frame of the user interface with some input, and then one of the app.
    fn frame(&mut self, events: Vec<Event>) {
        let screen = egui::Rect::from_min_size(Pos2::ZERO, egui::vec2(1000.0, 1700.0));
        let input = RawInput { screen_rect: Some(screen), events, ..default() };
        let mut output = self.context.clone().run_ui(input, |ui| self.lab().ui(ui));
        output.textures_delta.clear();

        self.labels.clear();
        for clipped in &output.shapes {
            if let Shape::Text(shape) = &clipped.shape {
                let text = shape.galley.text().to_owned();
                self.labels.push(Label { text, rect: shape.visual_bounding_rect() });
            }
        }
        self.app.frames(1);
    }

    fn idle(&mut self, frames: usize) {
        for _ in 0..frames {
            self.frame(Vec::new());
        }
    }

    /// Where one of the labels that read `text` is. They count from 0.
    #[track_caller]
    fn find(&self, text: &str, nth: usize) -> egui::Rect {
        let label = self.labels.iter().filter(|label| label.text == text).nth(nth);
        label.unwrap_or_else(|| panic!("no `{text}` among {:?}", self.labels)).rect
    }

    /// Moves the pointer, and presses or releases its button.
    fn set_button(&mut self, pos: Pos2, pressed: bool) {
        self.frame(vec![Event::PointerMoved(pos)]);
        let button = PointerButton::Primary;
        self.frame(vec![Event::PointerButton { pos, button, pressed, modifiers: default() }]);
        self.idle(2);
    }

    fn release_at(&mut self, pos: Pos2) {
        self.set_button(pos, false);
    }

    fn click_at(&mut self, pos: Pos2) {
        self.set_button(pos, true);
        self.release_at(pos);
    }

    #[track_caller]
    fn click(&mut self, text: &str) {
        self.click_at(self.find(text, 0).center());
    }

    /// Drags a slider far past its right end, without letting go. Returns where the pointer is.
    #[track_caller]
    fn drag_past_end(&mut self, slider: &str) -> Pos2 {
        let on_rail = self.find(slider, 0).left_center() - egui::vec2(100.0, 0.0);
        let past_end = on_rail + egui::vec2(400.0, 0.0);
        self.set_button(on_rail, true);
        self.frame(vec![Event::PointerMoved(past_end)]);
        past_end
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl Fn(&mut Self) -> bool) {
        let has_happened = (0..20_000).any(|_| {
            self.idle(1);
            is_done(self)
        });
        assert!(has_happened, "{:?}", self.labels);
    }

    /// Waits until the lab's plant, which has the component `Kind`, has grown to one of some heights.
    #[track_caller]
    fn wait_for_height<Kind: Component>(&mut self, metres: Range<f32>) {
        self.wait_until(|user| {
            let plant = user.app.entity_with::<Kind>();
            let status = user.app.get::<PlantStatus>(plant);
            matches!(status, PlantStatus::Grown { bounds: [_, top] } if metres.contains(&top.y))
        });
    }
}

#[test]
fn sliders_hold_their_range_regrow_the_plant_and_can_be_undone() {
    let folder = ScratchFolder::default();
    let mut user = User::new(&folder);
    for gene in GENES {
        user.find(&gene.name.replace('_', " "), 0);
    }
    user.wait_for_height::<Plant>(13.0..19.0);
    assert_eq!(user.lab().dna, Dna::species("oak").unwrap(), "showing it changes nothing");

    let pointer = user.drag_past_end("height");
    user.wait_for_height::<Plant>(42.0..60.0);
    user.release_at(pointer);
    assert_eq!(user.lab().dna.height, 50.0);
    user.click("Undo");
    assert_eq!(user.lab().dna.height, 16.0);

    user.click("2D");
    user.lab().age = 0.3;
    user.wait_for_height::<Plant2d>(1.0..7.0);
    let pointer = user.drag_past_end("wind");
    user.release_at(pointer);
    assert_eq!(user.app.resource::<Wind>().strength, 1.0);
}

#[test]
fn two_picked_plants_breed_and_a_child_is_saved_loaded_and_exported() {
    let folder = ScratchFolder::default();
    folder.write("a.toml", "height = 3 # somebody's work");
    let mut user = User::new(&folder);
    for button in ["Pick", "Species", "cherry", "Pick this", "Breed"] {
        user.click(button);
    }
    // Each child's picture is above its button.
    let children: [Dna; 6] = std::array::from_fn(|nth| {
        user.click_at(user.find("Pick", nth).center() - egui::vec2(0.0, 50.0));
        user.lab().dna.clone()
    });
    for (index, child) in children.iter().enumerate() {
        assert!(!children[..index].contains(child), "child {index} has a twin");
    }
    let takes_after_both = |child: &Dna| child.blossom > 0.3 && child.height > 9.0;
    assert!(children.iter().any(takes_after_both));

    user.click("Save");
    assert!(folder.read("a.toml").starts_with(b"height = 3 "), "it asks first");
    user.click("Save");
    user.lab().dna = Dna::default();
    user.click("Load");
    assert_eq!(Some(&user.lab().dna), children.last());

    for extension in ["glb", "png"] {
        user.click(&format!("Export .{extension}"));
        let tells_of_it =
            |label: &Label| label.text.starts_with("Exported") && label.text.ends_with(extension);
        user.wait_until(|user| user.labels.iter().any(tells_of_it));
    }
    // It is the model that `wold plant export` writes from the saved file.
    let export = Export { seed: user.lab().seed, ..default() };
    export.write(&Dna::read(&folder.path("a.toml")).unwrap(), &folder.path("b.glb")).unwrap();
    assert!(folder.read("a.glb") == folder.read("b.glb"));
}
