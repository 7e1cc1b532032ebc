//! Turns keys, the pointer and clicks into actions.

use std::f32::consts::FRAC_PI_4;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::garden::PARENT_PAIRS;
use crate::picking::REACH;
use crate::preview::{Preview, update_preview};
use crate::{Action, Design, Orbit};

/// Metres between the lines of the build grid.
pub(crate) const GRID_SPACING: f32 = 1.0;

/// The prefabs that the house key goes through.
const HOUSES: [&str; 4] = ["cottage", "townhouse", "longhouse", "barn"];

/// The systems that read input. After them, the frame's [`Action`]s are written and the [`Preview`] is up to date.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InputSystems;

/// What a click does.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub enum Tool {
    /// Nothing.
    #[default]
    Hands,
    /// Builds a prefab.
    Prefab(&'static str),
    /// Starts a road, or carries one on from a place in world metres.
    Road(Option<DVec2>),
    /// Picks a building or a road up, or puts down the one that it holds.
    Move(Option<(ObjectId, Design)>),
    /// Takes a building, a road or a tree away.
    Demolish,
    /// Plants a child of two species.
    Sow([&'static str; 2]),
}

/// What the pointer is over.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Cursor {
    /// The point of the build grid that is nearest to the ground under the pointer.
    pub at: Option<Vec2>,
    /// The turn that the next building gets, in radians.
    pub yaw: f32,
    /// The ray under the pointer.
    pub ray: Option<Ray3d>,
}

pub(crate) fn plugin(app: &mut App) {
    let systems = (choose_tool, act_on_keys, update_cursor, update_preview, act_on_click);
    app.init_resource::<Tool>()
        .init_resource::<Cursor>()
        .init_resource::<Preview>()
        .add_systems(Update, systems.chain().in_set(InputSystems));
}

fn choose_tool(
    keys: Res<ButtonInput<KeyCode>>,
    mut tool: ResMut<Tool>,
    mut cursor: ResMut<Cursor>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Escape => *tool = Tool::Hands,
            KeyCode::Digit1 => *tool = next_among(&HOUSES.map(Tool::Prefab), &tool),
            KeyCode::Digit2 => *tool = Tool::Road(None),
            KeyCode::Digit3 => *tool = Tool::Prefab("pool"),
            KeyCode::Digit4 => *tool = Tool::Move(None),
            KeyCode::Digit5 => *tool = Tool::Demolish,
            KeyCode::Digit6 => *tool = next_among(&PARENT_PAIRS.map(Tool::Sow), &tool),
            KeyCode::Digit7 => *tool = Tool::Prefab("pond"),
            KeyCode::KeyR => cursor.yaw += FRAC_PI_4,
            _ => {}
        }
    }
}

/// The tool after `current` among `tools`, going round. If `current` is not among them, it is the first.
fn next_among(tools: &[Tool], current: &Tool) -> Tool {
    let next = tools.iter().position(|tool| tool == current).map_or(0, |index| index + 1);
    tools[next % tools.len()].clone()
}

fn act_on_keys(
    keys: Res<ButtonInput<KeyCode>>,
    mut actions: MessageWriter<Action>,
    mut journeys: Local<usize>,
) {
    for key in keys.get_just_pressed() {
        let action = match key {
            KeyCode::KeyF => Action::Fly,
            KeyCode::KeyT => {
                *journeys += 1;
                Action::Travel(*journeys)
            }
            KeyCode::KeyQ => Action::Strike,
            KeyCode::KeyE => Action::Give,
            KeyCode::KeyB => Action::Throw,
            KeyCode::KeyZ => Action::Undo,
            KeyCode::KeyY => Action::Redo,
            KeyCode::F5 => Action::Save,
            KeyCode::F9 => Action::Load,
            _ => continue,
        };
        actions.write(action);
    }
}

fn update_cursor(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform), With<Orbit>>,
    ground: Ground,
    mut cursor: ResMut<Cursor>,
) {
    let (camera, transform) = *camera;
    let pixel = window.cursor_position();
    cursor.ray = pixel.and_then(|pixel| camera.viewport_to_world(transform, pixel).ok());
    let hit = cursor.ray.and_then(|ray| ground.cast_ray(ray, REACH));
    cursor.at = hit.map(|hit| (hit.position.xz() / GRID_SPACING).round() * GRID_SPACING);
}

/// On a click, does what the preview has promised.
fn act_on_click(
    buttons: Res<ButtonInput<MouseButton>>,
    preview: Res<Preview>,
    mut tool: ResMut<Tool>,
    mut cursor: ResMut<Cursor>,
    mut actions: MessageWriter<Action>,
) {
    if !buttons.just_pressed(MouseButton::Left) {
        return;
    }
    if let Some(action) = &preview.action {
        actions.write(action.clone());
    }
    // What is picked up keeps its turn.
    if *tool == Tool::Move(None)
        && let Some(outline) = preview.outline
    {
        cursor.yaw = outline.site.yaw;
    }
    if let Some(next_tool) = &preview.next_tool {
        *tool = next_tool.clone();
    }
}
