//! The build grid and the placement preview, drawn by extending the ground's shader.

use bevy::asset::embedded_asset;
use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold::terrain::{TerrainExtension, TerrainExtensionPlugin};

use crate::tools::{GRID, Preview};
use crate::{Cursor, Tool};

/// Metres around the pointer in which the grid shows.
const GRID_RADIUS: f32 = 16.0;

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
        .add_systems(Update, show.after(crate::tools::click));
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
        overlay.color = if preview.refusal.is_some() || *tool == Tool::Demolish {
            LinearRgba::rgb(0.9, 0.06, 0.03)
        } else {
            LinearRgba::rgb(0.1, 0.55, 0.9)
        };
    }
    if extension.0 != overlay {
        extension.0 = overlay;
    }
}
