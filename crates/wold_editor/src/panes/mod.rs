//! The built-in panes, and the dock that holds all panes.

mod assets;
mod day;
pub(crate) mod inspector;
mod layers;
mod map;
pub(crate) mod outliner;
pub(crate) mod placing_forms;
mod plants;
mod problems;
mod slots;
pub(crate) mod team;
mod tools;
pub(crate) mod water_forms;
pub(crate) mod world;
mod zone;

use bevy_egui::egui::{self, Ui};
use egui_tiles::{Container, Linear, LinearDir, Tile, TileId, Tiles, Tree};
use serde::{Deserialize, Serialize};
use wold_source::editing::TableRef;

pub(crate) use self::day::DayPreview;
use crate::{DockArea, Editor, EditorPane, Scrolling, viewport};

// The names of the panes that other code brings to the front.
pub(crate) const VIEW: &str = "View";
pub(crate) const PLANT_LAB: &str = "Plant lab";
pub(crate) const ASSETS: &str = "Assets";
pub(crate) const INSPECTOR: &str = "Inspector";
pub(crate) const WORLD: &str = "World";
pub(crate) const TEAM: &str = "Team";

/// The built-in panes. Those of one area are its tabs, in this order.
pub(crate) const BUILT_IN: [EditorPane; 11] = {
    use DockArea::{Centre, LeftBottom, LeftTop, RightBottom, RightTop};

    const fn with(scrolling: Scrolling, pane: EditorPane) -> EditorPane {
        EditorPane { scrolling, ..pane }
    }
    [
        with(Scrolling::None, EditorPane::new("Tools", LeftTop, tools::show)),
        with(Scrolling::None, EditorPane::new(ASSETS, LeftBottom, assets::show)),
        EditorPane::new("Layers", LeftBottom, layers::show),
        with(Scrolling::None, EditorPane::new(VIEW, Centre, viewport::show)),
        with(Scrolling::None, EditorPane::new(PLANT_LAB, Centre, plants::show)),
        with(Scrolling::None, EditorPane::new("Resources", Centre, show_resources)),
        with(Scrolling::Both, EditorPane::new(INSPECTOR, RightTop, inspector::show)),
        with(Scrolling::Both, EditorPane::new(WORLD, RightTop, world::show)),
        EditorPane { alert: team::alert, ..EditorPane::new(TEAM, RightTop, team::show) },
        with(Scrolling::None, EditorPane::new("Map", RightBottom, map::show)),
        EditorPane {
            alert: problems::alert,
            ..EditorPane::new("Problems", RightBottom, problems::show)
        },
    ]
};

fn show_resources(ui: &mut Ui, editor: &mut Editor) {
    editor.scene.resource_panel.ui(ui);
}

/// What the built-in panes keep between frames.
#[derive(Default)]
pub(crate) struct PaneState {
    /// What is typed into the search field under Assets.
    asset_search: String,
    /// What is typed into the search field under Layers.
    layer_search: String,
    /// The selection that the inspector showed last.
    inspected: Vec<TableRef>,
    map_texture: Option<map::MapTexture>,
    zone_costs: zone::ZoneCosts,
    model_slots: slots::ModelSlots,
    /// The vegetation layer whose DNA was put into the lab.
    layer_in_lab: Option<String>,
    /// The time of day, the weather and the season that are being tried out.
    day: DayPreview,
    /// What is typed for the next sync's commit.
    pub(crate) commit_message: String,
}

/// Where each pane is. The default is the layout that the panes ask for.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Dock {
    /// The panes by their names. It is built when it is first shown, since a game may add panes until then.
    tree: Option<Tree<String>>,
}

impl Dock {
    /// Shows every pane.
    pub(crate) fn show(&mut self, ui: &mut Ui, editor: &mut Editor) {
        // A layout that was saved by another build may lack a pane.
        let panes = &editor.scene.registry.panes;
        self.tree.take_if(|tree| {
            panes.iter().any(|pane| tree.tiles.find_pane(&pane.name.to_owned()).is_none())
        });
        let tree = self.tree.get_or_insert_with(|| default_layout(panes));
        if let Some(wanted) = editor.state.pane_to_reveal.take() {
            tree.make_active(|_, tile| matches!(tile, Tile::Pane(name) if name == wanted));
        }
        let whole = ui.available_rect_before_wrap();
        let backdrop = ui.painter().add(egui::Shape::Noop);
        tree.ui(&mut DockBehavior { editor }, ui);

        // The world is drawn beneath the panes, so the backdrop has a hole where the view turned out to be.
        let hole = match editor.state.viewport_pixels {
            Some(pixels) => (pixels / ui.pixels_per_point()).shrink(0.5),
            None => egui::Rect::from_pos(whole.min),
        };
        let sides = [
            whole.with_max_x(hole.min.x),
            whole.with_min_x(hole.max.x),
            whole.with_max_y(hole.min.y),
            whole.with_min_y(hole.max.y),
        ];
        let fill = |side| egui::Shape::rect_filled(side, 0.0, ui.visuals().panel_fill);
        ui.painter().set(backdrop, Vec::from(sides.map(fill)));
    }
}

/// Three columns, of which the outer two are split, with each of the `panes` in its area.
fn default_layout(panes: &[EditorPane]) -> Tree<String> {
    let mut tiles = Tiles::default();
    let mut tabs = |area: DockArea| {
        let in_area = panes.iter().filter(|pane| pane.area == area);
        let ids = in_area.map(|pane| tiles.insert_pane(pane.name.to_owned())).collect();
        tiles.insert_tab_tile(ids)
    };
    let left_top = tabs(DockArea::LeftTop);
    let left_bottom = tabs(DockArea::LeftBottom);
    let centre = tabs(DockArea::Centre);
    let right_top = tabs(DockArea::RightTop);
    let right_bottom = tabs(DockArea::RightBottom);

    let mut split = |direction: LinearDir, shares: &[(TileId, f32)]| {
        let mut linear = Linear::new(direction, shares.iter().map(|&(tile, _)| tile).collect());
        for &(tile, share) in shares {
            linear.shares.set_share(tile, share);
        }
        tiles.insert_container(Container::Linear(linear))
    };
    let left = split(LinearDir::Vertical, &[(left_top, 1.0), (left_bottom, 1.0)]);
    let right = split(LinearDir::Vertical, &[(right_top, 2.0), (right_bottom, 1.0)]);
    let root = split(LinearDir::Horizontal, &[(left, 1.0), (centre, 3.7), (right, 1.25)]);
    Tree::new("dock", root, tiles)
}

/// Tells `egui_tiles` how to draw the pane with a name.
struct DockBehavior<'e, 'a, 'w, 's> {
    editor: &'e mut Editor<'a, 'w, 's>,
}

impl egui_tiles::Behavior<String> for DockBehavior<'_, '_, '_, '_> {
    fn pane_ui(&mut self, ui: &mut Ui, _: TileId, name: &mut String) -> egui_tiles::UiResponse {
        if let Some(pane) = self.editor.scene.registry.pane(name) {
            show_pane(ui, self.editor, pane);
        }
        egui_tiles::UiResponse::None
    }

    fn tab_title_for_pane(&mut self, name: &String) -> egui::WidgetText {
        let pane = self.editor.scene.registry.pane(name);
        pane.and_then(|pane| (pane.alert)(self.editor)).unwrap_or_else(|| name.into())
    }

    fn simplification_options(&self) -> egui_tiles::SimplificationOptions {
        egui_tiles::SimplificationOptions { all_panes_must_have_tabs: true, ..Default::default() }
    }
}

fn show_pane(ui: &mut Ui, editor: &mut Editor, pane: EditorPane) {
    // The picture of the world reaches the edges of its pane.
    if pane.name == VIEW {
        return (pane.show)(ui, editor);
    }
    egui::Frame::NONE.inner_margin(6).show(ui, |ui| {
        if pane.scrolling == Scrolling::None {
            return (pane.show)(ui, editor);
        }
        let scroll_area = egui::ScrollArea::new([pane.scrolling == Scrolling::Both, true]);
        scroll_area.auto_shrink(false).show(ui, |ui| (pane.show)(ui, editor));
    });
}
