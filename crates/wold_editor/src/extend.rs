//! The registry of tools, panes and kinds of table. The built-in ones are in it too.

use bevy::prelude::*;
use bevy_egui::egui::{Ui, WidgetText};
use wold_schema::Schema;
use wold_source::CustomContent;
use wold_source::editing::{TableEntry, TableKind};
use wold_source::layers::tables::{
    AreaTable, ClearingTable, LakeTable, ObjectTable, PathTable, PlantTable, RiverTable, RoadTable,
    StampTable, ZoneTable,
};

use crate::panes::{self, inspector, placing_forms, water_forms};
use crate::shapes::{self, Placed, ReadShape, Shape};
use crate::viewport::{Overlay, Pointer};
use crate::{Editor, tools};

/// Adds a game's own tools, panes and kinds of content to the editor.
///
/// The calls may come before or after [`EditorPlugin`](crate::EditorPlugin) is added.
pub trait EditorAppExt {
    /// Adds a tool after the others. One with the name of an earlier tool replaces that.
    fn add_editor_tool(&mut self, tool: EditorTool) -> &mut Self;

    /// Adds a pane to the dock. One with the name of an earlier pane replaces that.
    fn add_editor_pane(&mut self, pane: EditorPane) -> &mut Self;

    /// Lets the editor place, outline, select, inspect, move and delete the tables of a custom kind.
    ///
    /// The kind gets a tool of its name, which places one with each click. Placing the first adds the
    /// kind to `content` in `world.toml`.
    fn add_editor_content<T: CustomContent>(&mut self) -> &mut Self;
}

impl EditorAppExt for App {
    fn add_editor_tool(&mut self, tool: EditorTool) -> &mut Self {
        let mut registry = self.world_mut().get_resource_or_init::<Registry>();
        replace_or_push(&mut registry.tools, tool, |other| other.name == tool.name);
        self
    }

    fn add_editor_pane(&mut self, pane: EditorPane) -> &mut Self {
        let mut registry = self.world_mut().get_resource_or_init::<Registry>();
        replace_or_push(&mut registry.panes, pane, |other| other.name == pane.name);
        self
    }

    fn add_editor_content<T: CustomContent>(&mut self) -> &mut Self {
        let table_type = TableType {
            kind: TableKind::Custom(T::TABLE),
            read_shape: Some(shapes::read_custom::<T>),
            inspect: inspector::plain_form::<T>,
        };
        let mut registry = self.world_mut().get_resource_or_init::<Registry>();
        replace_or_push(&mut registry.types, table_type, |other| other.kind == table_type.kind);
        self.add_editor_tool(tools::custom::tool::<T>())
    }
}

fn replace_or_push<T>(list: &mut Vec<T>, new: T, is_replaced: impl Fn(&T) -> bool) {
    match list.iter().position(is_replaced) {
        Some(index) => list[index] = new,
        None => list.push(new),
    }
}

/// Something that the pointer does in the view, with a button under Tools.
///
/// A tool keeps its settings in [`Editor::memory`].
///
/// ```
/// use wold_editor::EditorTool;
///
/// let probe = EditorTool::new("Probe", "Click to read the ground's height", |editor, pointer, _| {
///     if let Some(ground) = pointer.pressed_ground() {
///         editor.say(format!("{:.2} m", ground.y));
///     }
/// });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct EditorTool {
    /// The label of the tool's button. No two tools have the same name.
    pub name: &'static str,
    /// A symbol of egui's fonts, which stands before the name. It may be empty.
    pub icon: &'static str,
    /// The button's tooltip.
    pub description: &'static str,
    /// Runs in each frame in which the tool is in hand.
    pub update: fn(&mut Editor, &Pointer, &Overlay),
    /// Shows the tool's settings, beneath the buttons.
    pub settings: fn(&mut Ui, &mut Editor),
    /// What the top of the view says while the tool is in hand. With `None`, it is the description.
    pub hint: Option<fn(&Editor) -> &'static str>,
    /// Whether the outlines of stamps, roads, zones and the selection show while the tool is in hand.
    pub shows_outlines: bool,
}

impl EditorTool {
    /// A tool with no settings.
    pub const fn new(
        name: &'static str,
        description: &'static str,
        update: fn(&mut Editor, &Pointer, &Overlay),
    ) -> Self {
        Self {
            name,
            icon: "",
            description,
            update,
            settings: |_, _| {},
            hint: None,
            shows_outlines: true,
        }
    }
}

/// A tab in the editor's dock.
///
/// ```
/// use wold_editor::{DockArea, EditorPane};
///
/// let pane = EditorPane::new("Selection", DockArea::RightBottom, |ui, editor| {
///     ui.label(format!("{} things", editor.selection().len()));
/// });
/// ```
#[derive(Clone, Copy, Debug)]
pub struct EditorPane {
    /// The label of the pane's tab. No two panes have the same name.
    pub name: &'static str,
    /// Where the pane is until the user moves it.
    pub area: DockArea,
    /// Draws the pane's contents.
    pub show: fn(&mut Ui, &mut Editor),
    /// Which ways the contents scroll.
    pub scrolling: Scrolling,
    /// A label for the tab in place of its name, while the pane needs attention.
    pub alert: fn(&Editor) -> Option<WidgetText>,
}

impl EditorPane {
    /// A pane that scrolls up and down.
    pub const fn new(name: &'static str, area: DockArea, show: fn(&mut Ui, &mut Editor)) -> Self {
        Self { name, area, show, scrolling: Scrolling::Vertical, alert: |_| None }
    }
}

/// One of the five groups of tabs in the default layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DockArea {
    /// With Tools.
    LeftTop,
    /// With Assets and Layers.
    LeftBottom,
    /// With the view.
    Centre,
    /// With the inspector.
    RightTop,
    /// With the map.
    RightBottom,
}

/// Which ways a pane's contents scroll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scrolling {
    /// The contents fit themselves to the pane.
    None,
    /// Up and down.
    Vertical,
    /// Up and down, and sideways.
    Both,
}

/// What the editor can do with one kind of table.
#[derive(Clone, Copy)]
pub(crate) struct TableType {
    pub(crate) kind: TableKind,
    /// Reads a table as a shape, if the kind lies somewhere in the world.
    read_shape: Option<ReadShape>,
    /// Shows the inspector's form for one or more tables of the kind, and writes back what is edited.
    pub(crate) inspect: fn(&mut Ui, &mut Editor, &[TableEntry]),
}

impl TableType {
    /// A kind that lies nowhere, and has only a form.
    fn unplaced(kind: TableKind, inspect: fn(&mut Ui, &mut Editor, &[TableEntry])) -> Self {
        Self { kind, read_shape: None, inspect }
    }

    /// A kind whose tables are the shape `T`.
    fn placed<T: Schema + Shape>(
        kind: TableKind,
        inspect: fn(&mut Ui, &mut Editor, &[TableEntry]),
    ) -> Self {
        Self { kind, read_shape: Some(shapes::read_table::<T>), inspect }
    }
}

/// Every tool, pane and kind of table that the editor has, in order.
#[derive(Resource)]
pub(crate) struct Registry {
    pub(crate) tools: Vec<EditorTool>,
    pub(crate) panes: Vec<EditorPane>,
    pub(crate) types: Vec<TableType>,
}

impl Default for Registry {
    fn default() -> Self {
        use inspector::plain_form;

        let types = vec![
            TableType::unplaced(TableKind::Camera, plain_form::<wold_core::Viewpoint>),
            TableType::unplaced(TableKind::Material, inspector::material_form),
            TableType::unplaced(TableKind::Vegetation, inspector::vegetation_form),
            TableType::unplaced(TableKind::Prefab, inspector::prefab_form),
            TableType::placed::<ZoneTable>(TableKind::Zone, inspector::zone_form),
            TableType::placed::<ObjectTable>(TableKind::Object, inspector::object_form),
            TableType::placed::<StampTable>(TableKind::Stamp, plain_form::<StampTable>),
            TableType::placed::<RoadTable>(TableKind::Road, placing_forms::road_form),
            TableType::placed::<PathTable>(TableKind::Path, placing_forms::path_form),
            TableType::placed::<AreaTable>(TableKind::Area, placing_forms::area_form),
            TableType::placed::<RiverTable>(TableKind::River, water_forms::river_form),
            TableType::placed::<LakeTable>(TableKind::Lake, water_forms::lake_form),
            TableType::placed::<PlantTable>(TableKind::Plant, plain_form::<PlantTable>),
            TableType::placed::<ClearingTable>(TableKind::Clearing, plain_form::<ClearingTable>),
        ];
        Self { tools: tools::BUILT_IN.to_vec(), panes: panes::BUILT_IN.to_vec(), types }
    }
}

impl Registry {
    /// What the editor can do with a `kind`. It is `None` for a custom kind whose type is not linked.
    pub(crate) fn table_type(&self, kind: TableKind) -> Option<TableType> {
        self.types.iter().copied().find(|known| known.kind == kind)
    }

    /// Reads an `entry` as a shape, if it lies somewhere in the world.
    pub(crate) fn placed(&self, entry: TableEntry) -> Option<Placed> {
        let read = self.table_type(entry.item.kind)?.read_shape?;
        Placed::new(entry, read)
    }

    /// The tool with this name, or else the first.
    pub(crate) fn tool(&self, name: &str) -> EditorTool {
        self.tools.iter().copied().find(|tool| tool.name == name).unwrap_or(self.tools[0])
    }

    /// The pane with this name, if there is one.
    pub(crate) fn pane(&self, name: &str) -> Option<EditorPane> {
        self.panes.iter().copied().find(|pane| pane.name == name)
    }
}
