//! The plant lab, worked with a pointer.

use bevy::prelude::*;
use bevy_egui::egui::{self, Event, PointerButton, Pos2, RawInput, Shape};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::prelude::*;
use wold_testkit::{Backend, HeadlessApp};

use wold_testkit::desk::Desk;

/// The lab, embedded in an egui context of the test's own, as an editor would have it.
struct Bench {
    stage: HeadlessApp,
    context: egui::Context,
    labels: Vec<(String, egui::Rect)>,
}

impl Bench {
    fn new(desk: &Desk) -> Self {
        let stage = HeadlessApp::new(&desk.path(""), [64, 64], Backend::NoOp, |app| {
            _ = app.add_plugins(PlantLabPlugin)
        })
        .unwrap();
        let mut bench = Self { stage, context: default(), labels: Vec::new() };
        let mut lab = bench.lab();
        (lab.is_open, lab.file) = (false, desk.path("a.toml").to_string_lossy().into());
        (0..3).for_each(|_| bench.frame(None));
        bench
    }

    fn lab(&mut self) -> Mut<'_, PlantLab> {
        self.stage.app.world_mut().resource_mut()
    }

    fn frame(&mut self, event: Option<Event>) {
        let input = RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, [1000.0, 1700.0].into())),
            events: Vec::from_iter(event),
            ..default()
        };
        let mut output = self.context.clone().run_ui(input, |ui| self.lab().ui(ui));
        output.textures_delta.clear();
        let texts = output.shapes.iter().filter_map(|clipped| {
            if let Shape::Text(text) = &clipped.shape { Some(text) } else { None }
        });
        self.labels = texts
            .map(|text| (text.galley.text().to_owned(), text.visual_bounding_rect()))
            .collect();
        self.stage.frame().unwrap();
    }

    fn find(&self, label: &str, nth: usize) -> egui::Rect {
        self.labels
            .iter()
            .filter(|(text, _)| text == label)
            .nth(nth)
            .unwrap_or_else(|| panic!("no `{label}` among {:?}", self.labels))
            .1
    }

    fn button(&mut self, pos: Pos2, pressed: bool) {
        self.frame(Some(Event::PointerMoved(pos)));
        self.frame(Some(Event::PointerButton {
            pos,
            button: PointerButton::Primary,
            pressed,
            modifiers: default(),
        }));
        (0..2).for_each(|_| self.frame(None));
    }

    fn click_at(&mut self, pos: Pos2) {
        [true, false].into_iter().for_each(|pressed| self.button(pos, pressed));
    }

    fn click(&mut self, label: &str) {
        self.click_at(self.find(label, 0).center());
    }

    /// Takes hold of a slider and drags it far past its right end, without letting go.
    fn drag(&mut self, label: &str) -> Pos2 {
        let rail = self.find(label, 0).left_center() - egui::vec2(100.0, 0.0);
        self.button(rail, true);
        self.frame(Some(Event::PointerMoved(rail + egui::vec2(400.0, 0.0))));
        rail + egui::vec2(400.0, 0.0)
    }

    fn wait_until(&mut self, done: impl Fn(&mut Self) -> bool) {
        assert!(
            (0..20_000).any(|_| {
                self.frame(None);
                done(self)
            }),
            "{:?}",
            self.labels
        );
    }

    fn is_grown_to<Kind: Component>(&mut self, heights: std::ops::Range<f32>) -> bool {
        let world = self.stage.app.world_mut();
        let status = world.query_filtered::<&PlantStatus, With<Kind>>().single(world).unwrap();
        matches!(status, PlantStatus::Grown { bounds } if heights.contains(&bounds[1].y))
    }
}

#[test]
fn sliders_hold_their_range_regrow_the_plant_and_can_be_undone() {
    let mut bench = Bench::new(&Desk::new());
    for gene in wold_flora::GENES {
        bench.find(&gene.name.replace('_', " "), 0);
    }
    bench.wait_until(|bench| bench.is_grown_to::<Plant>(13.0..19.0));
    assert_eq!(bench.lab().dna, Dna::species("oak").unwrap(), "showing it changes nothing");
    let end = bench.drag("height");
    bench.wait_until(|bench| bench.is_grown_to::<Plant>(42.0..60.0));
    bench.button(end, false);
    assert_eq!(bench.lab().dna.height, 50.0);
    bench.click("Undo");
    assert_eq!(bench.lab().dna.height, 16.0);
    bench.click("2D");
    bench.lab().age = 0.3;
    bench.wait_until(|bench| bench.is_grown_to::<Plant2d>(1.0..7.0));
    let end = bench.drag("wind");
    bench.button(end, false);
    assert_eq!(bench.stage.app.world().resource::<Wind>().strength, 1.0);
}

#[test]
fn two_picked_plants_breed_and_a_child_is_saved_loaded_and_exported() {
    let desk = Desk::new();
    desk.write("a.toml", "height = 3 # somebody's work");
    let mut bench = Bench::new(&desk);
    bench.click("Pick");
    bench.click("Species");
    bench.click("cherry");
    bench.click("Pick this");
    bench.click("Breed");
    let children = [0, 1, 2, 3, 4, 5].map(|nth| {
        bench.click_at(bench.find("Pick", nth).center() - egui::vec2(0.0, 50.0));
        bench.lab().dna.clone()
    });
    assert!(
        children.iter().all(|child| children.iter().filter(|other| *other == child).count() == 1)
    );
    assert!(
        children.iter().any(|child| child.blossom > 0.3 && child.height > 9.0),
        "one has something of each"
    );

    bench.click("Save");
    assert!(desk.text("a.toml").starts_with("height = 3 "), "it asks first");
    bench.click("Save");
    bench.lab().dna = Dna::default();
    bench.click("Load");
    assert_eq!(bench.lab().dna, children[5]);
    for kind in ["glb", "png"] {
        bench.click(&format!("Export .{kind}"));
        bench.wait_until(|bench| {
            bench
                .labels
                .iter()
                .any(|(text, _)| text.starts_with("Exported") && text.ends_with(kind))
        });
    }
    let mut export = wold_flora::Export::default();
    export.seed = bench.lab().seed;
    export.write(&Dna::read(&desk.path("a.toml")).unwrap(), &desk.path("b.glb")).unwrap();
    assert!(desk.read("a.glb") == desk.read("b.glb"));
}
