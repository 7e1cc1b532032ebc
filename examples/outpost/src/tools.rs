//! Turns keys, the pointer and clicks into actions.

use std::f32::consts::FRAC_PI_4;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::garden::PAIRS;
use crate::picking::{REACH, Scene};
use crate::{Action, Design, Orbit, Site};

/// Metres between the lines of the build grid.
pub(crate) const GRID: f32 = 1.0;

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
    /// Picks something up, or puts it down.
    Move(Option<(ObjectId, Design)>),
    /// Takes something away.
    Demolish,
    /// Plants a child of two species.
    Sow([&'static str; 2]),
}

/// What the pointer is over.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct Cursor {
    /// The ground, on the build grid.
    pub at: Option<Vec2>,
    /// The turn that the next building gets.
    pub yaw: f32,
    /// The ray under the pointer.
    pub ray: Option<Ray3d>,
}

/// What a click would do.
#[derive(Resource, Default)]
pub(crate) struct Preview {
    /// The outline to show, and its sides.
    pub(crate) outline: Option<(Site, Vec2)>,
    pub(crate) refusal: Option<&'static str>,
    action: Option<Action>,
    next_tool: Option<Tool>,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Tool>()
        .init_resource::<Cursor>()
        .init_resource::<Preview>()
        .add_systems(Update, (press, point, preview, click).chain());
}

fn press(
    keys: Res<ButtonInput<KeyCode>>,
    mut tool: ResMut<Tool>,
    mut cursor: ResMut<Cursor>,
    mut actions: MessageWriter<Action>,
    mut journeys: Local<usize>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Escape => *tool = Tool::Hands,
            KeyCode::Digit1 => {
                let houses = ["cottage", "townhouse", "longhouse", "barn"];
                let current = houses.iter().position(|&house| *tool == Tool::Prefab(house));
                *tool = Tool::Prefab(houses[current.map_or(0, |index| (index + 1) % houses.len())]);
            }
            KeyCode::Digit2 => *tool = Tool::Road(None),
            KeyCode::Digit3 => *tool = Tool::Prefab("pool"),
            KeyCode::Digit4 => *tool = Tool::Move(None),
            KeyCode::Digit5 => *tool = Tool::Demolish,
            KeyCode::Digit6 => {
                let current = PAIRS.iter().position(|&pair| *tool == Tool::Sow(pair));
                *tool = Tool::Sow(PAIRS[current.map_or(0, |index| (index + 1) % PAIRS.len())]);
            }
            KeyCode::KeyF => _ = actions.write(Action::Fly),
            KeyCode::KeyT => {
                *journeys += 1;
                actions.write(Action::Travel(*journeys));
            }
            KeyCode::KeyQ => _ = actions.write(Action::Strike),
            KeyCode::KeyE => _ = actions.write(Action::Give),
            KeyCode::KeyR => cursor.yaw += FRAC_PI_4,
            KeyCode::KeyZ => _ = actions.write(Action::Undo),
            KeyCode::KeyY => _ = actions.write(Action::Redo),
            KeyCode::F5 => _ = actions.write(Action::Save),
            KeyCode::F9 => _ = actions.write(Action::Load),
            _ => {}
        }
    }
}

fn point(
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform), With<Orbit>>,
    ground: Ground,
    mut cursor: ResMut<Cursor>,
) {
    let (camera, transform) = *camera;
    cursor.ray =
        window.cursor_position().and_then(|pixel| camera.viewport_to_world(transform, pixel).ok());
    cursor.at = cursor
        .ray
        .and_then(|ray| ground.cast_ray(ray, REACH))
        .map(|hit| (hit.position.xz() / GRID).round() * GRID);
}

fn fitted(
    scene: &Scene,
    design: &Design,
    site: Site,
    moved: Option<ObjectId>,
    action: Action,
    next_tool: Option<Tool>,
) -> Preview {
    let refusal = design.plan(site, moved, &scene.objects, &scene.ground).err();
    Preview {
        outline: design.size(&scene.ground).map(|size| (site, size)),
        refusal,
        action: Some(action),
        next_tool: next_tool.filter(|_| refusal.is_none()),
    }
}

fn preview(
    tool: Res<Tool>,
    cursor: Res<Cursor>,
    scene: Scene,
    origin: Res<WorldOrigin>,
    mut preview: ResMut<Preview>,
) {
    let site = cursor.at.map(|at| Site { at, yaw: cursor.yaw });
    let road_from = |site: Site| Some(Tool::Road(Some(site.at.as_dvec2() + origin.0)));
    let shown = match (&*tool, site) {
        (Tool::Prefab(name), Some(site)) => {
            let design = Design::Prefab((*name).to_owned());
            Some(fitted(&scene, &design, site, None, Action::Build(design.clone(), site), None))
        }
        (Tool::Road(None), Some(site)) => Some(Preview {
            outline: Some((site, Vec2::ONE)),
            next_tool: road_from(site),
            ..default()
        }),
        (Tool::Road(Some(start)), Some(end)) => {
            let along = end.at - (start - origin.0).as_vec2();
            let (design, site) = (
                Design::Road(along.length()),
                Site { at: end.at - along / 2.0, yaw: -along.to_angle() },
            );
            Some(fitted(
                &scene,
                &design,
                site,
                None,
                Action::Build(design.clone(), site),
                road_from(end),
            ))
        }
        (Tool::Move(Some((id, design))), Some(site)) => Some(fitted(
            &scene,
            design,
            site,
            Some(*id),
            Action::Move(*id, site),
            Some(Tool::Move(None)),
        )),
        (Tool::Demolish, _) if let Some(tree) = scene.pick_tree(&cursor) => Some(Preview {
            outline: Some((
                Site { at: tree.transform.translation.xz(), yaw: 0.0 },
                Vec2::splat(2.0),
            )),
            action: Some(Action::Fell(tree.id)),
            ..default()
        }),
        (Tool::Sow(parents), Some(site)) => Some(Preview {
            outline: Some((site, Vec2::ONE)),
            action: Some(Action::Sow(*parents, site.at)),
            ..default()
        }),
        (Tool::Move(None) | Tool::Demolish, _) => {
            scene.pick(&cursor).map(|(id, design, site)| Preview {
                outline: design.size(&scene.ground).map(|size| (site, size)),
                action: (*tool == Tool::Demolish).then_some(Action::Demolish(id)),
                next_tool: (*tool != Tool::Demolish).then_some(Tool::Move(Some((id, design)))),
                refusal: None,
            })
        }
        _ => None,
    };
    *preview = shown.unwrap_or_default();
}

pub(crate) fn click(
    buttons: Res<ButtonInput<MouseButton>>,
    preview: Res<Preview>,
    mut tool: ResMut<Tool>,
    mut cursor: ResMut<Cursor>,
    mut actions: MessageWriter<Action>,
) {
    if buttons.just_pressed(MouseButton::Left) {
        actions.write_batch(preview.action.clone());
        // What is picked up keeps its turn.
        if let (Tool::Move(None), Some((site, _))) = (&*tool, preview.outline) {
            cursor.yaw = site.yaw;
        }
        preview.next_tool.iter().for_each(|next| *tool = next.clone());
    }
}
