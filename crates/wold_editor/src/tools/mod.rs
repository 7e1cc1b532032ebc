//! The built-in tools, which tool is in hand, and the settings of each.

mod brush;
pub(crate) mod custom;
mod draw;
mod place;
pub(crate) mod route;
mod select;
mod surfaces;
mod water;

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use bevy_egui::egui::{self, Ui};
use wold_schema::Target;
use wold_source::layers::tables::{AreaTable, Level, PathTable, RoadTable, StampTable};

pub(crate) use self::brush::{BrushSettings, SculptMode};
pub(crate) use self::draw::DrawnShape;
pub(crate) use self::place::Placeable;
pub(crate) use self::select::is_on_handle;
use crate::forms::names_of;
use crate::{Editor, EditorTool};

/// The name of the tool that selects, moves and reshapes things.
pub(crate) const SELECT: &str = select::TOOL.name;

/// The built-in tools, in the order of their number keys, which the last goes without.
pub(crate) const BUILT_IN: [EditorTool; 11] = [
    select::TOOL,
    brush::SCULPT_TOOL,
    brush::PAINT_TOOL,
    place::TOOL,
    draw::STAMP_TOOL,
    draw::ROAD_TOOL,
    draw::ZONE_TOOL,
    draw::PATH_TOOL,
    draw::AREA_TOOL,
    water::TOOL,
    route::TOOL,
];

/// Which tool is in hand, and the settings of the built-in ones.
pub(crate) struct ToolSettings {
    /// The name of the tool in hand.
    pub(crate) active: &'static str,
    pub(crate) snapping: Snapping,
    /// Whether each axis of the gizmo scales all three.
    pub(crate) scales_evenly: bool,
    pub(crate) brush: BrushSettings,
    pub(crate) sculpt_mode: SculptMode,
    /// The material or the vegetation layer that is painted.
    pub(crate) paint: String,
    /// The share of a vegetation layer's density that grows where it is painted.
    pub(crate) probability: f32,
    /// What the Place tool puts down.
    pub(crate) placeable: Option<Placeable>,
    /// Whether each placed object gets a random yaw.
    pub(crate) turns_at_random: bool,
    /// Whether the Place tool puts things on the objects under the pointer, and not only on the ground.
    pub(crate) places_onto_objects: bool,
    /// Whether each placed object leans with the surface that it is put on.
    pub(crate) aligns_to_surface: bool,
    /// Whether an object that is slid comes to rest end to end with its neighbours.
    pub(crate) snaps_ends: bool,
    /// Whether the Paint tool clears all vegetation, in place of painting.
    pub(crate) clears_all: bool,
    pub(crate) stamp_shape: DrawnShape,
    pub(crate) zone_shape: DrawnShape,
    /// What a new stamp starts as, before it has a place and a shape.
    pub(crate) stamp: StampTable,
    /// What a new road starts as, before it has points.
    pub(crate) road: RoadTable,
    /// What a new path starts as, before it has points.
    pub(crate) path: PathTable,
    /// What a new area starts as, before it has corners.
    pub(crate) area: AreaTable,
    pub(crate) water: water::WaterToolSettings,
    pub(crate) route: route::RouteToolSettings,
}

impl Default for ToolSettings {
    fn default() -> Self {
        Self {
            active: SELECT,
            snapping: Snapping { is_on: false, metres: 1.0, degrees: 15.0 },
            scales_evenly: true,
            brush: BrushSettings::default(),
            sculpt_mode: SculptMode::Raise,
            paint: String::new(),
            probability: 1.0,
            placeable: None,
            turns_at_random: false,
            places_onto_objects: true,
            aligns_to_surface: false,
            snaps_ends: false,
            clears_all: false,
            path: PathTable::default(),
            area: AreaTable::default(),
            water: water::WaterToolSettings::default(),
            route: route::RouteToolSettings::default(),
            stamp_shape: DrawnShape::Circle,
            zone_shape: DrawnShape::Rectangle,
            stamp: StampTable { level: Level::Own(true), ..StampTable::default() },
            road: RoadTable { width: 5.0, ..RoadTable::default() },
        }
    }
}

impl ToolSettings {
    /// Takes up the Paint tool, with the material or the vegetation layer `name`.
    pub(crate) fn paint_with(&mut self, name: &str) {
        self.active = brush::PAINT_TOOL.name;
        self.paint = name.into();
        self.clears_all = false;
    }

    /// Takes up the Place tool, with something to put down.
    pub(crate) fn place(&mut self, placeable: Placeable) {
        self.active = place::TOOL.name;
        self.placeable = Some(placeable);
    }

    /// Whether the Place tool is in hand, with this to put down.
    pub(crate) fn is_placing(&self, placeable: &Placeable) -> bool {
        self.active == place::TOOL.name && self.placeable.as_ref() == Some(placeable)
    }
}

/// Whether places keep to a grid and turns to whole steps, and how large those are.
#[derive(Clone, Copy)]
pub(crate) struct Snapping {
    pub(crate) is_on: bool,
    pub(crate) metres: f64,
    pub(crate) degrees: f64,
}

impl Snapping {
    /// The x and z of a `place` on the grid, or to the nearest centimetre while snapping is off.
    pub(crate) fn place(self, place: DVec3) -> DVec2 {
        let step = if self.is_on { self.metres } else { 0.01 };
        (place.xz() / step).round() * step
    }

    /// An angle in whole steps, or in whole degrees while snapping is off.
    pub(crate) fn angle(self, degrees: f64) -> f64 {
        let step = if self.is_on { self.degrees } else { 1.0 };
        (degrees / step).round() * step
    }

    /// Shows the row of settings that every tool that places things ends with.
    fn show(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_on, "Snap")
                .on_hover_text("Keep places to a grid, and turns to whole steps (X)");
            let metres = egui::DragValue::new(&mut self.metres).range(0.01..=1000.0).speed(0.05);
            ui.add_enabled(self.is_on, metres.suffix(" m"));
            let degrees = egui::DragValue::new(&mut self.degrees).range(1.0..=90.0);
            ui.add_enabled(self.is_on, degrees.suffix("°"));
        });
    }
}

impl Editor<'_, '_, '_> {
    /// The tool in hand.
    pub(crate) fn active_tool(&self) -> EditorTool {
        self.scene.registry.tool(self.state.tools.active)
    }

    /// Takes up the tool with this `name`, and finishes whatever was being drawn.
    pub fn switch_tool(&mut self, name: &'static str) {
        self.state.tools.active = name;
        let viewport = &mut self.state.viewport;
        viewport.drag = None;
        viewport.growing_shape = None;
        viewport.first_points.clear();
    }

    /// Fits the tools' settings to a world that has just opened.
    pub(crate) fn fit_tools_to_world(&mut self) {
        let materials = names_of(self, Target::Material);
        let preferred = ["track", "gravel", "soil"].map(String::from);
        let bare_ground =
            preferred.iter().find(|name| materials.contains(name)).or(materials.last());
        let spacing = self.draft().world().grid().spacing;

        let tools = &mut self.state.tools;
        tools.paint = bare_ground.cloned().unwrap_or_default();
        tools.road.material = bare_ground.cloned();
        tools.brush.radius = 32.0 * spacing;
    }
}
