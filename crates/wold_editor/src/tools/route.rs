//! The tool that shows the navigation mesh and tries a route on it.

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Stroke, Ui};
use bevy_wold::navigation::{
    FoundMesh, FoundRoute, MeshPolygon, MeshQuery, RouteQuery, Spot, TILE_SIZE,
};

use crate::{Editor, EditorTool, Overlay, Pointer};

pub(super) const TOOL: EditorTool = EditorTool {
    icon: "👣",
    settings,
    hint: Some(|editor| match editor.state.tools.route.ends.len() {
        1 => "Click where the route goes to",
        _ => "Click where a route starts",
    }),
    ..EditorTool::new("Route", "See where agents can walk, and try a route", update)
};

/// The mesh shows within about this many metres of the middle of the view.
const MESH_REACH: f64 = 1.5 * TILE_SIZE;
const WALL: Stroke = Stroke { width: 1.5, color: Color32::from_rgb(255, 90, 70) };

/// The settings of the Route tool.
#[derive(Default)]
pub(crate) struct RouteToolSettings {
    /// The name of the agent, or `None` for the first.
    agent: Option<String>,
    /// The start and then the goal, as far as they have been clicked.
    ends: Vec<DVec3>,
}

/// Marks an entity with one of the tool's queries. The tool inserts it anew in each frame that it is in hand.
#[derive(Component)]
pub(crate) struct RouteToolQuery;

/// The tool's query for a route, with its latest answer.
pub(crate) type RouteAnswer<'a> = (Entity, &'a RouteQuery, Option<&'a FoundRoute>);
/// The tool's query for the mesh, with its latest answer.
pub(crate) type MeshAnswer<'a> = (Entity, &'a MeshQuery, Option<&'a FoundMesh>);

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Last, drop_unused_queries);
}

/// Despawns the queries that the tool no longer renews, so that edits build no tiles while it is put away.
fn drop_unused_queries(mut commands: Commands, queries: Query<(Entity, Ref<RouteToolQuery>)>) {
    for (entity, _) in queries.iter().filter(|(_, marker)| !marker.is_changed()) {
        commands.entity(entity).despawn();
    }
}

fn settings(ui: &mut Ui, editor: &mut Editor) {
    let names: Vec<String> =
        editor.draft().world().agents().iter().map(|agent| agent.name.clone()).collect();
    let chosen = &mut editor.state.tools.route.agent;
    if chosen.as_ref().is_none_or(|name| !names.contains(name)) {
        *chosen = names.first().cloned();
    }
    if let Some(chosen) = chosen {
        egui::ComboBox::from_label("Agent").selected_text(chosen.as_str()).show_ui(ui, |ui| {
            for name in names {
                ui.selectable_value(chosen, name.clone(), name);
            }
        });
    } else {
        ui.weak("For a person. Add [[agent]] tables to world.toml for others");
    }
    ui.weak("Red edges are walls. Green is cheap, and violet dear");
    match editor.scene.route_answers.iter().next() {
        Some((_, _, Some(FoundRoute(Ok(route))))) => {
            ui.label(format!("The route is {:.0} m long", route.length()))
        }
        Some((_, _, Some(FoundRoute(Err(error))))) => {
            ui.colored_label(ui.visuals().warn_fg_color, error.to_string())
        }
        Some((_, _, None)) => ui.label("Searching…"),
        None => return,
    };
}

fn update(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if let Some(ground) = pointer.pressed_ground() {
        let ends = &mut editor.state.tools.route.ends;
        if ends.len() == 2 {
            ends.clear();
        }
        ends.push(ground);
    }
    ask_for_mesh(editor);
    ask_for_route(editor);

    if let Some((_, _, Some(FoundMesh(Ok(polygons))))) = editor.scene.mesh_answers.iter().next() {
        for polygon in polygons {
            show_polygon(polygon, overlay);
        }
    }
    if let Some((_, _, Some(FoundRoute(Ok(route))))) = editor.scene.route_answers.iter().next() {
        overlay.line(route.points().iter().copied(), Stroke { width: 3.0, ..Overlay::BRIGHT });
    }
    for &end in &editor.state.tools.route.ends {
        overlay.dot(end, 5.0, Overlay::BRIGHT.color);
    }
}

fn ask_for_mesh(editor: &mut Editor) {
    // The middle of a tile, so that a small move of the camera asks for nothing new.
    let centre = ((editor.looked_at().xz() / TILE_SIZE).floor() + DVec2::splat(0.5)) * TILE_SIZE;
    let query =
        MeshQuery { kind: editor.state.tools.route.agent.clone(), centre, reach: MESH_REACH };
    let scene = &mut editor.scene;
    let asked =
        scene.mesh_answers.iter().next().map(|(entity, asked, _)| (entity, *asked == query));
    let entity = asked.map_or_else(|| scene.commands.spawn_empty().id(), |(entity, _)| entity);
    let is_new = asked.is_none_or(|(_, is_same)| !is_same);
    scene.commands.entity(entity).try_insert(RouteToolQuery).try_insert_if(query, || is_new);
}

fn ask_for_route(editor: &mut Editor) {
    let RouteToolSettings { agent, ends } = &editor.state.tools.route;
    let &[from, to] = &ends[..] else { return };
    let query = RouteQuery { kind: agent.clone(), from: Spot::Floor(from), to: Spot::Floor(to) };
    let scene = &mut editor.scene;
    // Another route gets another entity, so that the last one's answer is not shown for it.
    let asked = scene.route_answers.iter().find(|&(_, asked, _)| *asked == query);
    let entity = asked.map_or_else(|| scene.commands.spawn(query).id(), |(entity, ..)| entity);
    scene.commands.entity(entity).try_insert(RouteToolQuery);
}

fn show_polygon(polygon: &MeshPolygon, overlay: &Overlay) {
    let color = match polygon.cost {
        ..1.0 => Color32::from_rgba_unmultiplied(110, 255, 130, 170),
        1.0 => Color32::from_rgba_unmultiplied(170, 225, 255, 70),
        _ => Color32::from_rgba_unmultiplied(205, 130, 255, 170),
    };
    let next_corners = polygon.corners.iter().cycle().skip(1);
    for ((&start, &end), &is_wall) in polygon.corners.iter().zip(next_corners).zip(&polygon.walls) {
        overlay.line([start, end], if is_wall { WALL } else { Stroke { width: 1.0, color } });
    }
}
