//! The view of the world, and the tools that work in it.

mod brushing;
mod drawing;
mod gizmo;
mod holdings;
pub(crate) mod leading;
mod navigation;
mod overlay;
mod picking;
mod selecting;
mod tools;

use std::sync::Arc;

use bevy::math::{DVec2, DVec3};
use bevy_egui::egui::{self, PointerButton};
use wold_source::editing::{Entry, Item};

use self::overlay::Overlay;
pub(crate) use self::tools::{Asset, Figure, Mode, Sculpting, Tools};
use crate::camera::View;
use crate::shapes::Motion;
use crate::state::Work;

/// What the viewport keeps between frames.
#[derive(Default)]
pub(crate) struct Memory {
    pub(crate) drag: Option<Drag>,
    /// The stamps, roads, zones and plants near the camera.
    pub(crate) nearby: Arc<[Entry]>,
    /// The revision, the address of the layers, and the place that those were gathered for.
    gathered: Option<(u64, usize, DVec2)>,
    /// The points of a road or a polygon that has too few to exist yet.
    pub(crate) points: Vec<DVec2>,
    /// The road or polygon that further clicks add to.
    pub(crate) growing: Option<Item>,
    leads: leading::Leads,
    /// What the camera turns about.
    orbit: Option<DVec3>,
    /// Each doubles the speed of flight.
    speed_doublings: f32,
    /// Whether the primary button went down in the viewport, for a tool.
    is_held: bool,
}

/// What the primary button is doing.
pub(crate) enum Drag {
    /// A stroke, from where it began. It has the place and time of its latest dab.
    Stroke { start: DVec3, last: (DVec2, f64) },
    /// A ramp or a shape, from a place.
    Span(DVec3),
    /// A box to select by.
    Frame(egui::Pos2),
    /// Things as they were, sliding over the ground from a place.
    Slide { originals: Vec<Entry>, from: DVec3, pressed: egui::Pos2, has_moved: bool },
    /// One of a shape's handles.
    Handle(Entry, usize),
    /// Things as they were, and what the gizmo has done to them about a pivot.
    Gizmo(Vec<Entry>, Motion),
    /// An object that has just been placed, and turns to face the pointer.
    Turn(Entry, egui::Pos2),
}

/// The primary button, as a tool sees it.
struct Pointer {
    /// Where it is, unless that is elsewhere and it is not held.
    at: Option<egui::Pos2>,
    /// The ground there.
    hit: Option<DVec3>,
    /// Where it went down in this frame. A slow frame may have moved it on already.
    pressed: Option<(egui::Pos2, Option<DVec3>)>,
    /// The places that it has passed through in this frame.
    path: Vec<egui::Pos2>,
    is_down: bool,
    modifiers: egui::Modifiers,
}

pub(crate) fn show(ui: &mut egui::Ui, work: &mut Work) {
    let (rect, response) =
        ui.allocate_exact_size(ui.available_size(), egui::Sense::click_and_drag());
    let view = View { rig: work.state.shown, rect };
    if work.document.manifest.is_none() {
        let waiting = work.document.faults.first().map_or(
            "This world has not been baked yet. That is under way.".into(),
            ToString::to_string,
        );
        ui.painter().rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
        return drop(ui.put(rect.shrink(40.0), egui::Label::new(waiting)));
    }
    work.state.pixels = Some(rect * ui.pixels_per_point());
    let hit = |work: &Work, at: egui::Pos2| work.scene.hit(view.rig.eye, view.direction(at));
    let (press, is_down, latest, modifiers) = ui.input(|input| {
        let press = input.events.iter().find_map(|event| match *event {
            egui::Event::PointerButton {
                pos,
                button: PointerButton::Primary,
                pressed: true,
                modifiers,
            } => Some((pos, modifiers)),
            _ => None,
        });
        (
            press,
            input.pointer.primary_down(),
            input.pointer.latest_pos(),
            press.map_or(input.modifiers, |press| press.1),
        )
    });
    let is_own =
        response.is_pointer_button_down_on() || response.clicked() || response.drag_stopped();
    let pressed = press
        .filter(|(at, _)| is_own && rect.contains(*at) && !modifiers.alt)
        .map(|(at, _)| (at, hit(work, at)));
    work.state.viewport.is_held |= pressed.is_some();
    let at = latest.filter(|_| response.contains_pointer() || work.state.viewport.is_held);
    work.state.viewport.is_held &= is_down;
    let path = ui.input(|input| {
        input
            .events
            .iter()
            .filter_map(
                |event| if let egui::Event::PointerMoved(at) = *event { Some(at) } else { None },
            )
            .collect()
    });
    let pointer = Pointer {
        path,
        at,
        hit: at.and_then(|at| hit(work, at)),
        pressed,
        is_down: work.state.viewport.is_held,
        modifiers,
    };

    navigation::steer(ui, &response, &view, pointer.hit, work);
    picking::gather(work);
    let shows_plants = work.scene.greenery.visible;
    let overlay = Overlay { painter: ui.painter_at(rect), view, shows_plants };
    holdings::show(work, &overlay);
    let is_on_gizmo = gizmo::follow(work, response.contains_pointer() && !modifiers.alt);
    if !matches!(work.state.tools.mode, Mode::Sculpt | Mode::Paint) {
        overlay.things(work);
    }
    match work.state.tools.mode {
        Mode::Select if is_on_gizmo => {}
        Mode::Select => selecting::run(work, &pointer, &overlay),
        Mode::Sculpt | Mode::Paint => brushing::run(work, &pointer, &overlay),
        Mode::Place => drawing::place(work, &pointer, &overlay),
        Mode::Stamp | Mode::Road | Mode::Zone => drawing::draw(work, &pointer, &overlay),
    }
    leading::update(work);
    if !pointer.is_down && !work.scene.gizmo.1.active {
        work.state.viewport.drag = None;
    }
    overlay.caption(work.state.tools.hint(), pointer.hit);
}
