//! The build grid and the placement preview, drawn by extending the ground's shader, and staked out above the grass.

use bevy::asset::embedded_asset;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use bevy_wold::terrain::{TerrainExtension, TerrainExtensionPlugin};

use crate::preview::{Outline, Preview};
use crate::tools::{GRID_SPACING, InputSystems};
use crate::{Cursor, Tool};

/// Metres around the pointer in which the grid shows.
const GRID_RADIUS: f32 = 16.0;
/// The height of the stakes at an outline's corners, in metres.
const STAKE_HEIGHT: f32 = 1.1;
const RED: LinearRgba = LinearRgba::rgb(0.9, 0.06, 0.03);
const BLUE: LinearRgba = LinearRgba::rgb(0.1, 0.55, 0.9);

/// The uniforms of `overlay.wgsl`. Places are x and z, relative to the floating origin.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default, PartialEq)]
struct Overlay {
    #[uniform(100)]
    grid_centre: Vec2,
    /// It is zero while there is no grid.
    #[uniform(100)]
    grid_radius: f32,
    #[uniform(100)]
    grid_spacing: f32,
    #[uniform(100)]
    outline_centre: Vec2,
    /// The direction of the outline's own x.
    #[uniform(100)]
    outline_axis: Vec2,
    /// It is clear while there is no outline.
    #[uniform(100)]
    outline_color: LinearRgba,
    #[uniform(100)]
    outline_half_size: Vec2,
}

impl MaterialExtension for Overlay {
    fn fragment_shader() -> ShaderRef {
        "embedded://outpost/overlay.wgsl".into()
    }

    fn deferred_fragment_shader() -> ShaderRef {
        Self::fragment_shader()
    }
}

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "overlay.wgsl");
    app.add_plugins(TerrainExtensionPlugin::<Overlay>::default())
        .add_systems(Update, (update_overlay, draw_stakes).after(InputSystems));
}

/// Red if a click would destroy something or be refused, and blue otherwise.
fn outline_color(tool: &Tool, preview: &Preview) -> LinearRgba {
    if preview.refusal.is_some() || *tool == Tool::Demolish { RED } else { BLUE }
}

fn update_overlay(
    tool: Res<Tool>,
    cursor: Res<Cursor>,
    preview: Res<Preview>,
    mut extension: ResMut<TerrainExtension<Overlay>>,
) {
    let mut overlay = Overlay { outline_color: LinearRgba::NONE, ..default() };
    if let Some(at) = cursor.at
        && *tool != Tool::Hands
    {
        overlay.grid_centre = at;
        overlay.grid_radius = GRID_RADIUS;
        overlay.grid_spacing = GRID_SPACING;
    }
    if let Some(Outline { site, size }) = preview.outline {
        overlay.outline_centre = site.at;
        overlay.outline_axis = site.axis();
        overlay.outline_half_size = size / 2.0;
        overlay.outline_color = outline_color(&tool, &preview);
    }
    // Writing it would upload it again.
    if extension.0 != overlay {
        extension.0 = overlay;
    }
}

/// Draws a stake at each corner of the outline, and a string that follows the ground between them.
fn draw_stakes(tool: Res<Tool>, preview: Res<Preview>, ground: Ground, mut gizmos: Gizmos) {
    let Some(Outline { site, size }) = preview.outline else { return };
    let color = outline_color(&tool, &preview);
    let stake = Vec3::Y * STAKE_HEIGHT;
    let on_ground = |at: Vec2| Some(vec3(at.x, ground.height(at)?, at.y));

    let [a, b, c, d] = [vec2(-0.5, -0.5), vec2(0.5, -0.5), vec2(0.5, 0.5), vec2(-0.5, 0.5)]
        .map(|corner| site.at + site.axis().rotate(corner * size));
    for [from, to] in [[a, b], [b, c], [c, d], [d, a]] {
        // The string has a point in each metre.
        let steps = from.distance(to).ceil().max(1.0);
        let points = (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps));
        gizmos.linestrip(points.filter_map(on_ground).map(|foot| foot + stake), color);
        if let Some(foot) = on_ground(from) {
            gizmos.ray(foot, stake, color);
        }
    }
}
