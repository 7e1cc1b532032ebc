//! The Place tool, which puts down objects and single plants.

use bevy::math::{DQuat, DVec2, DVec3, Vec3Swizzles};
use bevy_egui::egui::{self, Ui};
use wold_core::ObjectId;
use wold_source::editing::{Defaults, TableKind, TableRef};
use wold_source::layers::tables::{ObjectTable, PlantTable, Scale, VolumeTable};

use super::surfaces::Surface;
use crate::forms::number::NumberField;
use crate::shapes::{Placed, object_rotation, rounded, rounded_pair, set_rotation};
use crate::viewport::{Drag, picking};
use crate::{Editor, EditorTool, Overlay, Pointer};

/// Metres around a click in which a detail is erased.
const DETAIL_ERASER_RADIUS: f32 = 0.5;
/// What was just placed turns to face the pointer once that has moved this many points.
const TURN_THRESHOLD: f32 = 12.0;

pub(super) const TOOL: EditorTool = EditorTool {
    icon: "🏠",
    settings,
    hint: Some(hint),
    ..EditorTool::new("Place", "Place models, prefabs and single plants", update)
};

/// Something that the Place tool puts down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Placeable {
    /// An object with the model at this path.
    Model(String),
    /// A copy of the prefab with this name.
    Prefab(String),
    /// One instance of the vegetation layer with this name.
    Plant(String),
    /// An object that is only a place with properties.
    Marker,
    /// A marker with a volume.
    Trigger,
}

fn settings(ui: &mut Ui, editor: &mut Editor) {
    let tools = &mut editor.state.tools;
    ui.checkbox(&mut tools.turns_at_random, "Turn each at random");
    ui.checkbox(&mut tools.places_onto_objects, "Onto objects")
        .on_hover_text("A click on an object puts it there, and not on the ground behind");
    ui.checkbox(&mut tools.aligns_to_surface, "Lean with the surface");
    tools.snapping.show(ui);
    if let Some(Placeable::Model(path)) = tools.placeable.clone() {
        scale_row(ui, editor, path);
    }
}

/// Shows the scale that each new copy of the model at `path` gets, which the world keeps.
fn scale_row(ui: &mut Ui, editor: &mut Editor, path: String) {
    let scale = editor.draft().world().manifest().editor.scale_of(&path);
    let mut change = None;
    ui.horizontal(|ui| {
        ui.label("usual scale")
            .on_hover_text("For each new copy of this model, in rows and areas too");
        change = NumberField::new(&[scale], 1e-3..=1e3).float(ui).map(|new| (path.clone(), new));
        if ui
            .button("For all")
            .on_hover_text("Give it to every model that has none of its own")
            .clicked()
        {
            change = Some(("assets".to_owned(), scale));
        }
    });
    if let Some((key, scale)) = change {
        editor.edit("set a usual scale", |draft| {
            draft.edit_manifest(Defaults::LeaveOut, |manifest| {
                _ = manifest.editor.scales.insert(key, scale)
            })
        });
    }
}

fn hint(editor: &Editor) -> &'static str {
    match editor.state.tools.placeable {
        None => "Choose something under Assets, or drop a model on the window",
        Some(Placeable::Plant(_)) => "Click to plant one. Ctrl-click erases one",
        Some(_) => "Click to place, and drag to turn",
    }
}

fn update(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    let Some(placeable) = editor.state.tools.placeable.clone() else { return };
    if let Some(ground) = pointer.ground {
        overlay.dot(editor.on_ground(editor.snapped(ground)), 5.0, Overlay::BRIGHT.color);
    }
    if let Some(press) = pointer.press {
        match (placeable, press.ground) {
            (Placeable::Plant(layer), Some(ground)) if pointer.modifiers.command => {
                erase(editor, overlay, &layer, press.point, ground);
            }
            (placeable, ground) => {
                let takes_objects = editor.state.tools.places_onto_objects
                    && !matches!(placeable, Placeable::Plant(_));
                let surface =
                    takes_objects.then(|| Surface::of_objects(editor, overlay, press)).flatten();
                let surface =
                    surface.or_else(|| Some(Surface::of_ground(editor, editor.snapped(ground?))));
                let placed = surface
                    .and_then(|surface| add(editor, placeable, &surface))
                    .and_then(|item| editor.placed(&item));
                editor.state.viewport.drag =
                    placed.map(|placed| Drag::Turn { placed, pressed: press.point });
            }
        }
    }
    if let Some(Drag::Turn { placed, pressed }) = &editor.state.viewport.drag
        && let Some(ground) = pointer.ground
        && pointer.point.is_some_and(|point| point.distance(*pressed) > TURN_THRESHOLD)
    {
        let placed = placed.clone();
        turn_towards(editor, placed, ground.xz());
    }
}

/// Adds an object or a plant on a `surface`, and selects it.
fn add(editor: &mut Editor, placeable: Placeable, surface: &Surface) -> Option<TableRef> {
    let at = rounded_pair(surface.position.xz());
    let random_yaw = (ObjectId::random().to_bits() % 360) as f32;
    let mut object = ObjectTable { at: at.to_vec(), ..ObjectTable::default() };
    if editor.state.tools.turns_at_random {
        object.yaw = random_yaw.into();
    }
    if !surface.is_ground {
        object.at.insert(1, rounded(surface.position.y));
    }
    if editor.state.tools.aligns_to_surface {
        let rotation =
            DQuat::from_rotation_arc(DVec3::Y, surface.normal) * object_rotation(&object);
        set_rotation(&mut object, rotation);
    }
    match placeable {
        Placeable::Model(path) => {
            object.scale = Scale::Even(editor.draft().world().manifest().editor.scale_of(&path));
            object.model = Some(path);
        }
        Placeable::Trigger => {
            object.volume = Some(VolumeTable { size: Some([6.0; 2]), ..VolumeTable::default() })
        }
        Placeable::Prefab(name) => object.prefab = Some(name),
        Placeable::Marker => {}
        Placeable::Plant(vegetation) => {
            // A new plant must show, as a hidden layer does when something goes into it.
            editor.scene.vegetation_settings.visible = true;
            let plant = PlantTable { vegetation, at, yaw: random_yaw, ..PlantTable::default() };
            return editor.add(TableKind::Plant, &plant);
        }
    }
    editor.add(TableKind::Object, &object)
}

/// Erases the plant that shows at a `point`, behind which is the `ground`. For a detail `layer`, it clears a small disc.
fn erase(editor: &mut Editor, overlay: &Overlay, layer: &str, point: egui::Pos2, ground: DVec3) {
    let layers = editor.draft().world().vegetation();
    let is_detail = layers.iter().any(|known| known.name == layer && known.detail);
    if !overlay.shows_plants {
        editor.refuse("vegetation is hidden", "show it with V");
    } else if is_detail {
        editor.clear_disc(layer, ground.xz(), DETAIL_ERASER_RADIUS);
    } else if let Some(plant) = picking::plant_at(editor, &overlay.view, point, ground) {
        editor.erase_plant(&plant);
    }
}

/// Gives an object or a plant the yaw with which it faces a `target`.
fn turn_towards(editor: &mut Editor, placed: Placed, target: DVec2) {
    let direction = target - placed.anchor;
    let yaw =
        rounded(editor.state.tools.snapping.angle(direction.x.atan2(direction.y).to_degrees()));
    let mut entry = placed.entry;
    if let Some(mut object) = entry.read::<ObjectTable>() {
        // One that leans keeps leaning the same way.
        let lean = DQuat::from_rotation_arc(DVec3::Y, object_rotation(&object) * DVec3::Y);
        set_rotation(&mut object, lean * DQuat::from_rotation_y(yaw.to_radians()));
        entry.write(&object, Defaults::Keep);
    } else if let Some(plant) = entry.read::<PlantTable>() {
        entry.write(&PlantTable { yaw: yaw as f32, ..plant }, Defaults::Keep);
    }
    editor.edit("turn", |draft| draft.replace(&[entry]));
}
