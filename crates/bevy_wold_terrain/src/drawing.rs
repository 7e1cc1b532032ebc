//! Hands each world's ground to the renderer, once in each frame.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_wold_render::terrain::{
    CanopyColors, DrawnTerrain, SeasonUniform, TerrainFrame, TerrainRenderPlugin, TerrainScene,
};
use bevy_wold_world::{OriginShifted, Quality, Season, SnowCover, WorldOrigin};

use crate::{StreamedTerrain, TerrainSettings, TerrainSystems, Views};

/// Has the ground drawn, if the app has a renderer.
pub(crate) fn build(app: &mut App) {
    if bevy_wold_render::has_renderer(app) {
        app.add_plugins(TerrainRenderPlugin)
            .add_systems(PostUpdate, publish_frames.in_set(TerrainSystems::Follow));
    }
}

/// Gives each world's [`DrawnTerrain`] this frame's ground, or nothing if the world has none.
fn publish_frames(
    mut worlds: Query<(Option<&mut StreamedTerrain>, &mut DrawnTerrain, Option<&CanopyColors>)>,
    origin: Res<WorldOrigin>,
    settings: Res<TerrainSettings>,
    quality: Res<Quality>,
    views: Res<Views>,
    (season, snow): (Res<Season>, Res<SnowCover>),
    mut origin_shifts: MessageReader<OriginShifted>,
) {
    let origin_shift: Vec3 = origin_shifts.read().map(|shift| shift.offset).sum();
    for (terrain, mut drawn, canopy) in &mut worlds {
        drawn.0 = None;
        let Some(mut terrain) = terrain else { continue };
        let mask_work = terrain.masks.work.take();
        let Some(gpu) = &terrain.gpu else { continue };
        let Some(textures) = &terrain.textures else { continue };
        let scene = TerrainScene {
            manifest: &terrain.manifest,
            stream: &terrain.stream,
            gpu,
            materials: &textures.gpu,
            masks: terrain.masks.gpu.as_ref(),
            clipmap_levels: terrain.masks.clipmap.levels_in_use(),
            textured_materials: textures.uploaded,
            origin: origin.0,
            origin_shift,
            texel_pixels: settings.detail(*quality).texel_pixels,
            max_rows: quality.max_rows(),
            viewers: views.cameras().map(|(camera, _)| camera).collect(),
            has_simple_shading: *quality == Quality::Low,
            is_culled: settings.culling,
            season: SeasonUniform::new(
                season.state(),
                canopy.copied().unwrap_or_default(),
                snow.depth,
                snow.line,
            ),
            debug_view: settings.show,
        };
        drawn.0 = Some(Arc::new(TerrainFrame::new(&scene, mask_work)));
    }
}
