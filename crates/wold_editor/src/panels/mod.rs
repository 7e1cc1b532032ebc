//! The panes, and the dock that holds them.

mod assets;
mod inspector;
mod layers;
mod map;
mod plants;
mod problems;
mod slots;
pub(crate) mod team;
mod tools;
mod world;
mod zone;

use bevy_egui::egui::{self, Ui};
use egui_tiles::{Container, Linear, LinearDir, Tile, TileId, Tiles, Tree};
use wold_source::editing::Item;

use crate::state::Work;
use crate::viewport;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pane {
    View,
    Plants,
    Resources,
    Tools,
    Assets,
    Layers,
    Inspector,
    World,
    Map,
    Problems,
    Team,
}

/// What panes keep between frames.
#[derive(Default)]
pub(crate) struct Memory {
    filter: String,
    inspected: Vec<Item>,
    map: map::Picture,
    zone: zone::Costs,
    slots: slots::Names,
    bench: plants::Bench,
    hour: Option<f32>,
    /// For the next sync's commit.
    pub(crate) message: String,
}

pub(crate) fn usual_layout() -> Tree<Pane> {
    let mut tiles = Tiles::default();
    let mut tabs = |panes: &[Pane]| {
        let panes = panes.iter().map(|&pane| tiles.insert_pane(pane)).collect();
        tiles.insert_tab_tile(panes)
    };
    let groups = [
        &[Pane::Tools][..],
        &[Pane::Assets, Pane::Layers],
        &[Pane::View, Pane::Plants, Pane::Resources],
        &[Pane::Inspector, Pane::World, Pane::Team],
        &[Pane::Map, Pane::Problems],
    ]
    .map(&mut tabs);
    let mut split = |direction: LinearDir, parts: &[(TileId, f32)]| {
        let mut linear = Linear::new(direction, parts.iter().map(|part| part.0).collect());
        parts.iter().for_each(|&(tile, share)| linear.shares.set_share(tile, share));
        tiles.insert_container(Container::Linear(linear))
    };
    let (left, right) = (
        split(LinearDir::Vertical, &[(groups[0], 1.0), (groups[1], 1.0)]),
        split(LinearDir::Vertical, &[(groups[3], 2.0), (groups[4], 1.0)]),
    );
    let root = split(LinearDir::Horizontal, &[(left, 1.0), (groups[2], 3.7), (right, 1.25)]);
    Tree::new("dock", root, tiles)
}

pub(crate) fn show(ui: &mut Ui, tree: &mut Tree<Pane>, work: &mut Work) {
    if let Some(wanted) = work.state.reveal.take() {
        tree.make_active(|_, tile| matches!(tile, Tile::Pane(pane) if *pane == wanted));
    }
    let whole = ui.available_rect_before_wrap();
    let backdrop = ui.painter().add(egui::Shape::Noop);
    tree.ui(&mut Dock(work), ui);
    // All but the viewport is filled, since the world is drawn beneath the panels.
    let hole = work.state.pixels.map_or(egui::Rect::from_pos(whole.min), |pixels| {
        (pixels / ui.pixels_per_point()).shrink(0.5)
    });
    let sides = [
        whole.with_max_x(hole.min.x),
        whole.with_min_x(hole.max.x),
        whole.with_max_y(hole.min.y),
        whole.with_min_y(hole.max.y),
    ];
    ui.painter().set(
        backdrop,
        Vec::from(sides.map(|side| egui::Shape::rect_filled(side, 0.0, ui.visuals().panel_fill))),
    );
}

struct Dock<'a, 'b, 'w, 's>(&'a mut Work<'b, 'w, 's>);

impl egui_tiles::Behavior<Pane> for Dock<'_, '_, '_, '_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, pane: &mut Pane) -> egui_tiles::UiResponse {
        let (show, scrolls): (fn(&mut Ui, &mut Work), _) = match pane {
            Pane::View => {
                viewport::show(ui, self.0);
                return egui_tiles::UiResponse::None;
            }
            Pane::Plants => (plants::show, false),
            Pane::Resources => (|ui, work| work.scene.resources.ui(ui), false),
            Pane::Map => (map::show, false),
            Pane::Assets => (assets::show, false),
            Pane::Tools => (tools::show, true),
            Pane::Layers => (layers::show, true),
            Pane::Inspector => (inspector::show, true),
            Pane::World => (world::show, true),
            Pane::Team => (team::show, true),
            Pane::Problems => (problems::show, true),
        };
        egui::Frame::NONE.inner_margin(6).show(ui, |ui| match scrolls {
            true => {
                _ = egui::ScrollArea::new([matches!(pane, Pane::Inspector | Pane::World), true])
                    .auto_shrink(false)
                    .show(ui, |ui| show(ui, self.0))
            }
            false => show(ui, self.0),
        });
        egui_tiles::UiResponse::None
    }

    fn tab_title_for_pane(&mut self, pane: &Pane) -> egui::WidgetText {
        match (pane, problems::all(self.0).count()) {
            (Pane::Problems, count @ 1..) => egui::RichText::new(format!("Problems ({count})"))
                .color(egui::Color32::from_rgb(255, 130, 110))
                .into(),
            (Pane::Team, _) if self.0.team_needs_user() => {
                egui::RichText::new("Team (!)").color(team::CONFLICT).into()
            }
            (Pane::Plants, _) => "Plant lab".into(),
            _ => format!("{pane:?}").into(),
        }
    }

    fn simplification_options(&self) -> egui_tiles::SimplificationOptions {
        egui_tiles::SimplificationOptions { all_panes_must_have_tabs: true, ..Default::default() }
    }
}
