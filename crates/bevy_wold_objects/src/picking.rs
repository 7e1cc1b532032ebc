//! Lets Bevy's `MeshPickingPlugin` hit streamed objects, and the ground that hides them.

use bevy::camera::visibility::RenderLayers;
use bevy::picking::PickingSystems;
use bevy::picking::backend::ray::RayMap;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::prelude::*;
use bevy_wold_terrain::Ground;
use bevy_wold_world::WoldWorld;

use crate::settings::KeepMeshesForPicking;

/// Metres along a pointer's ray within which the ground is found.
const MAX_DISTANCE: f32 = 100_000.0;

/// Does nothing unless the app has mesh picking, so it is called once all plugins have been built.
pub(crate) fn finish(app: &mut App) {
    if app.is_plugin_added::<MeshPickingPlugin>() {
        app.init_resource::<KeepMeshesForPicking>()
            .add_systems(PreUpdate, pick_ground.in_set(PickingSystems::Backend));
    }
}

type PickingCamera = (&'static Camera, Option<&'static RenderLayers>, Has<MeshPickingCamera>);
type PickableWorld = (
    Entity,
    &'static InheritedVisibility,
    Option<&'static RenderLayers>,
    Option<&'static Pickable>,
);

/// Reports where each pointer's ray meets a world's ground, as a hit on that world's entity.
///
/// It follows the same settings, markers and render layers as Bevy's picking of meshes.
fn pick_ground(
    rays: Res<RayMap>,
    settings: Res<MeshPickingSettings>,
    cameras: Query<PickingCamera, With<Camera3d>>,
    worlds: Query<PickableWorld, With<WoldWorld>>,
    ground: Ground,
    mut pointer_hits: MessageWriter<PointerHits>,
) {
    for (ray_id, &ray) in rays.iter() {
        let Ok((camera, camera_layers, is_marked)) = cameras.get(ray_id.camera) else { continue };
        let mut hits = Vec::new();
        for (world, visibility, layers, pickable) in &worlds {
            let has_markers = is_marked && pickable.is_some();
            let is_seen = visibility.get()
                && camera_layers.unwrap_or_default().intersects(layers.unwrap_or_default());
            if is_seen
                && (has_markers || !settings.require_markers)
                && let Some(hit) =
                    ground.of(world).and_then(|ground| ground.cast_ray(ray, MAX_DISTANCE))
            {
                let data =
                    HitData::new(ray_id.camera, hit.distance, Some(hit.position), Some(hit.normal));
                hits.push((world, data));
            }
        }
        if !hits.is_empty() {
            pointer_hits.write(PointerHits::new(ray_id.pointer, hits, camera.order as f32));
        }
    }
}
