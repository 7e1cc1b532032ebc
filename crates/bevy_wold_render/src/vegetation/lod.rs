//! Chooses the distances at which a layer's levels of detail show in each kind of view.

use bevy::prelude::*;
use wold_vegetation::{LodRanges, VegetationLayer};

use super::{LodCamera, VegetationScene};
use crate::phases::{GeometryView, ViewKind};

/// A plant that is smaller than this many texels of a cascade casts no shadow in it.
const MIN_SHADOW_TEXELS: f32 = 3.0;
/// A lamp's shadows are dimmer than the sun's, so its levels follow from this share of its texels.
const LAMP_DETAIL: f32 = 0.3;
/// No lamp's shadow takes a finer level than this, since a tree beside it is in most of its six faces.
const FINEST_LAMP_LEVEL: usize = 2;

/// How a view chooses a layer's levels of detail.
pub(super) struct LayerLod {
    /// The point that distances count from.
    pub(super) eye: Vec3,
    pub(super) ranges: LodRanges,
}

/// How a view chooses a layer's levels of detail, or `None` if the layer does not show there.
pub(super) fn layer_lod(
    scene: &VegetationScene,
    layer: &VegetationLayer,
    view: &GeometryView,
) -> Option<LayerLod> {
    if layer.is_detail && view.is_shadow_map() {
        return None;
    }
    let camera = camera_of(scene, view)?;
    let ranges_from = |focal_pixels: f32, finest: usize, coarsest: usize| {
        let finest = finest.min(coarsest).min(LodRanges::IMPOSTOR);
        LodRanges::new(layer, focal_pixels, [finest, coarsest], scene.distance_share)
    };
    let camera_ranges = ranges_from(camera.focal_pixels, scene.finest_level, scene.coarsest_level);

    Some(match view.kind {
        ViewKind::Camera(_) => LayerLod { eye: camera.eye, ranges: camera_ranges },
        ViewKind::Cascade => {
            // A cascade has one level throughout, and ends where its camera's plants do.
            let level = cascade_level(layer, view.focal_pixels, scene.shadow_detail)?;
            let level = level.max(scene.finest_level).min(scene.coarsest_level);
            let draw_distance = camera_ranges.draw_distance;
            let ranges =
                LodRanges { draw_distance, ..ranges_from(camera.focal_pixels, level, level) };
            LayerLod { eye: camera.eye, ranges }
        }
        ViewKind::Lamp => {
            // A lamp's texels grow with distance, as a camera's pixels do. Its range ends its plants.
            let focal_pixels = view.focal_pixels * scene.shadow_detail * LAMP_DETAIL;
            let finest = scene.finest_level.max(FINEST_LAMP_LEVEL);
            let ranges = ranges_from(focal_pixels, finest, scene.coarsest_level);
            let draw_distance = layer.summary.size() * view.focal_pixels / MIN_SHADOW_TEXELS;
            LayerLod { eye: view.position, ranges: LodRanges { draw_distance, ..ranges } }
        }
    })
}

/// The camera that a view is, or is a cascade for. A lamp has none, and gets the first.
fn camera_of<'a>(scene: &'a VegetationScene, view: &GeometryView) -> Option<&'a LodCamera> {
    let own = scene.cameras.iter().find(|camera| Some(camera.entity) == view.camera());
    own.or(scene.cameras.first())
}

/// The level of detail that suits a cascade's texels, or `None` if the layer's plants are too small for it.
fn cascade_level(layer: &VegetationLayer, texels_per_metre: f32, detail: f32) -> Option<usize> {
    let texels = layer.summary.size() * texels_per_metre;
    let is_large_enough = |&min_pixels: &f32| texels * detail >= min_pixels;
    let mesh_level = layer.summary.min_pixels.iter().position(is_large_enough);
    (texels >= MIN_SHADOW_TEXELS).then_some(mesh_level.unwrap_or(LodRanges::IMPOSTOR))
}
