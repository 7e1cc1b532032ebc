//! The tools that draw stamps, roads, zones, paths and areas.

use bevy::math::DVec2;
use bevy_egui::egui::Ui;
use wold_source::editing::{TableKind, TableRef};
use wold_source::layers::tables::{
    AreaTable, LakeTable, Level, PathTable, RoadTable, StampTable, ZoneTable,
};

use crate::panes::placing_forms::{settle_area, settle_route};
use crate::panes::water_forms::fill_to_brim;
use crate::shapes::{Shape, narrowed, rounded, rounded_pair};
use crate::viewport::Drag;
use crate::viewport::picking::PICK_RADIUS;
use crate::{Editor, EditorTool, Overlay, Pointer, forms};

/// A drag of fewer metres than this draws nothing.
const MIN_DRAG_METRES: f64 = 0.3;
/// A click within this many points of the last one finishes a road or a polygon.
const FINISH_DISTANCE: f32 = 6.0;
const LINE_HINT: &str =
    "Click each point. Enter finishes, and a click on the first point closes a loop";

pub(super) const STAMP_TOOL: EditorTool = EditorTool {
    icon: "⭕",
    settings: stamp_settings,
    hint: Some(|editor| editor.state.tools.stamp_shape.hint()),
    ..EditorTool::new(
        "Stamp",
        "Draw pads, pits and patches that can be moved afterwards",
        draw_stamp,
    )
};

pub(super) const ROAD_TOOL: EditorTool = EditorTool {
    icon: "🚗",
    settings: road_settings,
    hint: Some(|_| LINE_HINT),
    ..EditorTool::new("Road", "Draw roads", draw_road)
};

pub(super) const ZONE_TOOL: EditorTool = EditorTool {
    icon: "⛶",
    settings: zone_settings,
    hint: Some(|editor| editor.state.tools.zone_shape.hint()),
    ..EditorTool::new("Zone", "Draw zones, whose objects load together", draw_zone)
};

pub(super) const PATH_TOOL: EditorTool = EditorTool {
    icon: "〰",
    settings: path_settings,
    hint: Some(|_| LINE_HINT),
    ..EditorTool::new("Path", "Draw walls, fences, rows of lamps and patrol routes", draw_path)
};

pub(super) const AREA_TOOL: EditorTool = EditorTool {
    icon: "🌾",
    settings: area_settings,
    hint: Some(|_| DrawnShape::Polygon.hint()),
    ..EditorTool::new("Area", "Draw fields, orchards, clearings and scattered props", draw_area)
};

/// The shape of a new stamp or zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DrawnShape {
    Circle,
    Rectangle,
    Polygon,
}

impl DrawnShape {
    /// How one is drawn.
    fn hint(self) -> &'static str {
        match self {
            Self::Circle | Self::Rectangle => "Drag it out on the ground",
            Self::Polygon => "Click each point. Enter finishes",
        }
    }

    /// Shows a button for each of some `choices`.
    fn choose(&mut self, ui: &mut Ui, choices: &[Self]) {
        ui.horizontal(|ui| {
            for &choice in choices {
                ui.selectable_value(self, choice, format!("{choice:?}"));
            }
        });
    }
}

fn stamp_settings(ui: &mut Ui, editor: &mut Editor) {
    let shapes = [DrawnShape::Circle, DrawnShape::Rectangle, DrawnShape::Polygon];
    editor.state.tools.stamp_shape.choose(ui, &shapes);

    let mut template = editor.state.tools.stamp.clone();
    ui.horizontal(|ui| {
        for (name, preset) in stamp_presets(editor) {
            ui.selectable_value(&mut template, preset, name);
        }
    });
    forms::template_form(ui, editor, &mut template);
    editor.state.tools.stamp = template;
    editor.state.tools.snapping.show(ui);
}

/// The usual kinds of stamp, by name.
fn stamp_presets(editor: &Editor) -> [(&'static str, StampTable); 4] {
    let mut names = editor.draft().world().materials().iter().map(|material| &material.name);
    let bare_ground = names.find(|name| matches!(name.as_str(), "soil" | "gravel")).cloned();
    let pad = StampTable { level: Level::Own(true), ..StampTable::default() };
    let pit = StampTable { depth: 2.0, material: bare_ground.clone(), ..pad.clone() };
    let patch = StampTable { material: bare_ground, ..StampTable::default() };
    let hole = StampTable { hole: true, ..StampTable::default() };
    [("Pad", pad), ("Pit", pit), ("Patch", patch), ("Hole", hole)]
}

fn road_settings(ui: &mut Ui, editor: &mut Editor) {
    let mut template = editor.state.tools.road.clone();
    forms::template_form(ui, editor, &mut template);
    settle_route(editor, &editor.state.tools.road, &mut template);
    editor.state.tools.road = template;
    editor.state.tools.snapping.show(ui);
}

fn path_settings(ui: &mut Ui, editor: &mut Editor) {
    let mut template = editor.state.tools.path.clone();
    forms::template_form(ui, editor, &mut template);
    settle_route(editor, &editor.state.tools.path, &mut template);
    editor.state.tools.path = template;
    editor.state.tools.snapping.show(ui);
}

fn area_settings(ui: &mut Ui, editor: &mut Editor) {
    let mut template = editor.state.tools.area.clone();
    forms::template_form(ui, editor, &mut template);
    settle_area(editor, &editor.state.tools.area, &mut template);
    editor.state.tools.area = template;
    editor.state.tools.snapping.show(ui);
}

fn zone_settings(ui: &mut Ui, editor: &mut Editor) {
    let tools = &mut editor.state.tools;
    tools.zone_shape.choose(ui, &[DrawnShape::Rectangle, DrawnShape::Polygon]);
    tools.snapping.show(ui);
}

fn draw_stamp(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    let mut stamp = editor.state.tools.stamp.clone();
    let shape = editor.state.tools.stamp_shape;
    if shape == DrawnShape::Polygon {
        return draw_points(editor, pointer, overlay, 3, |editor, points| {
            let origin = points[0];
            stamp.at = rounded_pair(origin).to_vec();
            stamp.polygon = Some(points.iter().map(|&point| narrowed(point - origin)).collect());
            editor.add(TableKind::Stamp, &stamp)
        });
    }

    let Some(span) = Span::follow(editor, pointer) else { return };
    if shape == DrawnShape::Circle {
        stamp.at = rounded_pair(span.from).to_vec();
        stamp.radius = Some(rounded(span.from.distance(span.to)) as f32);
    } else {
        stamp.at = rounded_pair(span.from.midpoint(span.to)).to_vec();
        stamp.size = Some(narrowed((span.to - span.from).abs()));
    }
    overlay.ground_line(editor, &stamp.outline(), Overlay::BRIGHT);
    if span.is_finished {
        editor.add(TableKind::Stamp, &stamp);
    }
}

fn draw_road(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    draw_points(editor, pointer, overlay, 2, |editor, points| {
        let points = points.iter().map(|&point| rounded_pair(point).to_vec()).collect();
        let road = RoadTable { points, ..editor.state.tools.road.clone() };
        editor.add(TableKind::Road, &road)
    });
}

fn draw_path(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    draw_points(editor, pointer, overlay, 2, |editor, points| {
        let points = points.iter().map(|&point| rounded_pair(point).to_vec()).collect();
        let path = PathTable { points, ..editor.state.tools.path.clone() };
        editor.add(TableKind::Path, &path)
    });
}

fn draw_area(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    draw_points(editor, pointer, overlay, 3, |editor, points| {
        let polygon = points.iter().copied().map(rounded_pair).collect();
        let area = AreaTable { polygon, ..editor.state.tools.area.clone() };
        editor.add(TableKind::Area, &area)
    });
}

fn draw_zone(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if editor.state.tools.zone_shape == DrawnShape::Polygon {
        return draw_points(editor, pointer, overlay, 3, |editor, points| {
            let polygon = Some(points.iter().copied().map(rounded_pair).collect());
            add_zone(editor, ZoneTable { polygon, ..ZoneTable::default() })
        });
    }

    let Some(span) = Span::follow(editor, pointer) else { return };
    let [west, north] = rounded_pair(span.from.min(span.to));
    let [east, south] = rounded_pair(span.from.max(span.to));
    let zone = ZoneTable { rectangle: Some([west, north, east, south]), ..ZoneTable::default() };
    overlay.ground_line(editor, &Shape::outline(&zone), Overlay::BRIGHT);
    if span.is_finished {
        add_zone(editor, zone);
    }
}

/// Adds a `zone`, with the first name like `zone 1` that is free.
fn add_zone(editor: &mut Editor, zone: ZoneTable) -> Option<TableRef> {
    let layers = editor.draft().layers();
    let layers = editor.ok_or_report(layers)?;
    let is_free = |name: &String| layers.zones().all(|(other, _)| other.name != *name);
    let name = (1_u64..).map(|number| format!("zone {number}")).find(is_free)?;
    editor.add(TableKind::Zone, &ZoneTable { name, ..zone })
}

/// A drag over the ground that draws a circle or a rectangle.
struct Span {
    from: DVec2,
    to: DVec2,
    /// Whether the button has been let go, far enough from where it went down.
    is_finished: bool,
}

impl Span {
    /// Starts a drag at a press, and gives the one that is under way.
    fn follow(editor: &mut Editor, pointer: &Pointer) -> Option<Self> {
        if let Some(start) = pointer.pressed_ground() {
            editor.state.viewport.drag = Some(Drag::Span { start });
        }
        let Some(Drag::Span { start }) = editor.state.viewport.drag else { return None };
        let from = editor.snapped(start);
        let to = editor.snapped(pointer.ground?);
        Some(Self {
            from,
            to,
            is_finished: !pointer.is_down && from.distance(to) > MIN_DRAG_METRES,
        })
    }
}

/// Draws a road or a polygon, with a point for each click.
///
/// Once there are `least_points`, `add` makes the table of them. Later clicks add to that table.
pub(super) fn draw_points(
    editor: &mut Editor,
    pointer: &Pointer,
    overlay: &Overlay,
    least_points: usize,
    add: impl FnOnce(&mut Editor, &[DVec2]) -> Option<TableRef>,
) {
    // Show the points that are in no table yet, or else the table's last, and the way on to the pointer.
    let growing = editor.state.viewport.growing_shape.as_ref().and_then(|item| editor.placed(item));
    let mut preview: Vec<DVec2> = match &growing {
        Some(placed) => placed.shape.handles().pop().into_iter().collect(),
        None => editor.state.viewport.first_points.clone(),
    };
    let last_point = preview.last().and_then(|&last| overlay.project(editor.on_ground(last)));
    preview.extend(pointer.ground.map(|ground| editor.snapped(ground)));
    overlay.ground_line(editor, &preview, Overlay::BRIGHT);
    for &at in &preview {
        overlay.dot(editor.on_ground(at), 4.0, Overlay::BRIGHT.color);
    }

    let Some(press) = pointer.press else { return };
    let Some(at) = press.ground.map(|ground| editor.snapped(ground)) else { return };
    if last_point.is_some_and(|last| last.distance(press.point) < FINISH_DISTANCE) {
        editor.state.viewport.growing_shape = None;
    } else if let Some(placed) = growing {
        // A click on the first point finishes a polygon, and makes a line a loop.
        let handles = placed.shape.handles();
        let first_point = overlay.project(editor.on_ground(handles[0]));
        let closes = handles.len() > 2
            && first_point.is_some_and(|first| first.distance(press.point) < PICK_RADIUS);
        if closes {
            editor.state.viewport.growing_shape = None;
            if !matches!(placed.kind(), TableKind::Path | TableKind::Road) {
                return;
            }
        }
        let mut longer = placed
            .edited(|shape| shape.insert_point(usize::MAX, if closes { handles[0] } else { at }));
        // A lake's level follows its shore for as long as that is being drawn.
        if longer.kind() == TableKind::Lake
            && editor.state.tools.water.fills_to_brim()
            && let Some(mut lake) = longer.entry.read::<LakeTable>()
        {
            fill_to_brim(editor, &mut lake);
            lake.write_to(&mut longer.entry);
        }
        editor.edit("add a point", |draft| draft.replace(&[longer.entry]));
    } else {
        editor.state.viewport.first_points.push(at);
        if editor.state.viewport.first_points.len() >= least_points {
            let points = std::mem::take(&mut editor.state.viewport.first_points);
            editor.state.viewport.growing_shape = add(editor, &points);
        }
    }
}
