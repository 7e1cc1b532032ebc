//! The build grid and the placement preview, drawn by extending the ground's shader, and staked out above the grass.

use bevy::asset::embedded_asset;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::prelude::*;
use bevy_wold::terrain::{TerrainExtension, TerrainExtensionPlugin};

use crate::tools::{GRID, Preview};
use crate::{Cursor, Tool};

/// Metres around the pointer in which the grid shows.
const GRID_RADIUS: f32 = 16.0;
/// In metres.
const STAKE_HEIGHT: f32 = 1.1;

#[derive(Asset, AsBindGroup, TypePath, Clone, Default, PartialEq)]
struct Overlay {
    /// The pointer's x and z, the grid's radius, and its spacing.
    #[uniform(100)]
    grid: Vec4,
    /// The outline's middle, and the direction of its x.
    #[uniform(100)]
    site: Vec4,
    /// It is clear while there is no outline.
    #[uniform(100)]
    color: LinearRgba,
    #[uniform(100)]
    half_size: Vec2,
}

impl MaterialExtension for Overlay {
    fn fragment_shader() -> ShaderRef {
        "embedded://outpost/overlay.wgsl".into()
    }
}

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "overlay.wgsl");
    app.add_plugins(TerrainExtensionPlugin::<Overlay>::default())
        .add_systems(Update, (show, stake_out).after(crate::tools::click));
}

fn color(tool: &Tool, preview: &Preview) -> LinearRgba {
    if preview.refusal.is_some() || *tool == Tool::Demolish {
        LinearRgba::rgb(0.9, 0.06, 0.03)
    } else {
        LinearRgba::rgb(0.1, 0.55, 0.9)
    }
}

/// Draws a stake at each corner of the outline, and a string that follows the ground between them.
fn stake_out(tool: Res<Tool>, preview: Res<Preview>, ground: Ground, mut gizmos: Gizmos) {
    let Some((site, size)) = preview.outline else { return };
    let (color, up) = (color(&tool, &preview), Vec3::Y * STAKE_HEIGHT);
    let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)]
        .map(|(x, z)| site.at + site.axis().rotate(vec2(x, z) * size));
    let on_ground = |at: Vec2| Some(vec3(at.x, ground.height(at)?, at.y));
    for &[from, to] in corners.array_windows() {
        let steps = from.distance(to).ceil().max(1.0);
        let along = (0..=steps as u32).map(|step| from.lerp(to, step as f32 / steps));
        gizmos.linestrip(along.filter_map(on_ground).map(|foot| foot + up), color);
        on_ground(from).into_iter().for_each(|foot| gizmos.ray(foot, up, color));
    }
}

fn show(
    tool: Res<Tool>,
    cursor: Res<Cursor>,
    preview: Res<Preview>,
    mut extension: ResMut<TerrainExtension<Overlay>>,
) {
    let mut overlay = Overlay { color: LinearRgba::NONE, ..default() };
    if let Some(at) = cursor.at.filter(|_| *tool != Tool::Hands) {
        overlay.grid = vec4(at.x, at.y, GRID_RADIUS, GRID);
    }
    if let Some((site, size)) = preview.outline {
        (overlay.site, overlay.half_size) = ((site.at, site.axis()).into(), size / 2.0);
        overlay.color = color(&tool, &preview);
    }
    if extension.0 != overlay {
        extension.0 = overlay;
    }
}
