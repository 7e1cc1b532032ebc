//! Hands each world's vegetation to the renderer, once in each frame.

use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_flora::WindPlugin;
use bevy_wold_render::terrain::CanopyColors;
use bevy_wold_render::vegetation::{
    DrawnVegetation, LodCamera, VegetationFrame, VegetationRenderPlugin, VegetationScene,
};
use bevy_wold_render::wind::WindUniform;
use bevy_wold_terrain::{DebugView, TerrainSettings, TerrainSystems};
use bevy_wold_world::{ContentStream, Quality, StreamSystems, WorldOrigin};

use wold_vegetation::Crowns;

use crate::{StreamedVegetation, VegetationSettings};

/// Has vegetation drawn, if the app has a renderer.
pub(crate) fn build(app: &mut App) {
    if bevy_wold_render::has_renderer(app) {
        app.register_required_components::<DrawnVegetation, CanopyColors>();
        app.add_plugins((WindPlugin, VegetationRenderPlugin)).add_systems(
            PostUpdate,
            (publish_frames, publish_canopy_colors)
                .in_set(TerrainSystems::Follow)
                .after(StreamSystems::Update(StreamedVegetation::NAME)),
        );
    }
}

/// Gives each world's [`DrawnVegetation`] this frame's vegetation, or nothing if the world has none.
fn publish_frames(
    mut worlds: Query<(Option<&mut StreamedVegetation>, &mut DrawnVegetation)>,
    inputs: FrameInputs,
) {
    for (vegetation, mut drawn) in &mut worlds {
        *drawn = match vegetation {
            Some(mut vegetation) => DrawnVegetation {
                has_layers: vegetation.has_layers(),
                frame: inputs.frame(&mut vegetation).map(Arc::new),
            },
            None => DrawnVegetation::default(),
        };
    }
}

/// Tells each world's ground what its deciduous woods look like from afar, in autumn and in winter.
fn publish_canopy_colors(mut worlds: Query<(&StreamedVegetation, &mut CanopyColors)>) {
    for (vegetation, mut colors) in &mut worlds {
        let mut sum = CanopyColors::default();
        let mut total_weight = 1e-9;
        for layer in vegetation.layers() {
            let weight = Crowns::of(0, layer).map_or(0.0, |crowns| crowns.depth * crowns.leaf_fall);
            sum.autumn += weight * layer.seasons.autumn;
            sum.twigs += weight * layer.seasons.twigs;
            total_weight += weight;
        }
        *colors =
            CanopyColors { autumn: sum.autumn / total_weight, twigs: sum.twigs / total_weight };
    }
}

/// What the frames of all worlds share.
#[derive(SystemParam)]
struct FrameInputs<'w> {
    settings: Res<'w, VegetationSettings>,
    terrain_settings: Res<'w, TerrainSettings>,
    quality: Res<'w, Quality>,
    origin: Res<'w, WorldOrigin>,
    wind: Res<'w, WindUniform>,
    time: Res<'w, Time>,
}

impl FrameInputs<'_> {
    /// One world's frame, or `None` if it has no instances or vegetation is hidden, as in the ground's debug views.
    fn frame(&self, vegetation: &mut StreamedVegetation) -> Option<VegetationFrame> {
        let StreamedVegetation { stream, species, instances, eyes, .. } = vegetation;
        let instances = instances.as_mut()?;
        let is_shown = self.settings.visible && self.terrain_settings.show == DebugView::Lit;
        if !is_shown || instances.is_empty() {
            instances.reset_draw_count();
            return None;
        }

        let cameras = eyes.iter().map(|&(entity, eye)| LodCamera {
            entity,
            eye: self.origin.to_local(eye.position),
            focal_pixels: eye.focal_pixels,
        });
        let [finest_level, coarsest_level] = self.settings.levels;
        let time = self.time.elapsed_secs_wrapped();
        let scene = VegetationScene {
            origin: self.origin.0,
            cameras: cameras.collect(),
            finest_level: finest_level.max(self.quality.pick([1, 0, 0, 0])),
            coarsest_level,
            distance_share: stream.distance_share,
            // Shadows are blurred, so they need less detail than their texels could show.
            shadow_detail: self.quality.pick([0.25, 0.45, 0.6, 1.0]),
            wind: *self.wind,
            time,
            previous_time: time - self.time.delta_secs(),
        };
        // A layer's species may be on the GPU at more than one coarseness, and the finest is drawn.
        let finest_species = |layer: usize| {
            let (_, finest) = species.range((layer, 0)..(layer + 1, 0)).next()?;
            Some(Arc::clone(finest))
        };
        Some(instances.frame(stream, scene, finest_species))
    }
}
