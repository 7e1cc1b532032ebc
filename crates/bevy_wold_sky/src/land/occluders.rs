//! Finds the meshes that stand still near the camera, and so hide the sky and keep rain off.

use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::light::NotShadowCaster;
use bevy::math::DAffine3;
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use bevy_wold_render::outdoors::{OCCLUDER_LEVELS, Occluder};
use bevy_wold_world::WorldOrigin;
use wold_sky::land::{FINEST_TEXEL, LEVEL_TEXELS};
use wold_terrain::Area;

use super::{LandAround, SkyStatus};
use crate::world_sky::WorldSky;

/// The frames from one search to the next.
const SEARCH_PERIOD: u32 = 30;
/// Nothing narrower than this many metres counts.
const MIN_WIDTH: f64 = 0.9;
/// The most occluders. Those that look largest from the focus are kept.
const MAX_OCCLUDERS: usize = 2048;

/// When the meshes were last searched.
#[derive(Resource, Default)]
pub(super) struct OccluderSearch {
    frames_since: u32,
    has_new_mesh: bool,
    /// The focus and the origin at that time.
    focus: bevy::math::DVec2,
    origin: WorldOrigin,
}

pub(super) fn note_new_mesh(_added: On<Add, Mesh3d>, mut search: ResMut<OccluderSearch>) {
    search.has_new_mesh = true;
}

#[derive(QueryData)]
pub(super) struct MeshEntity {
    entity: Entity,
    mesh: &'static Mesh3d,
    transform: Ref<'static, GlobalTransform>,
    bounds: &'static Aabb,
    visibility: &'static InheritedVisibility,
    layers: Option<&'static RenderLayers>,
}

/// Lists the occluders, twice a second. What has moved in the last frame is left out.
pub(super) fn find_occluders(
    mut around: ResMut<LandAround>,
    mut search: ResMut<OccluderSearch>,
    mut status: ResMut<SkyStatus>,
    meshes: Query<MeshEntity, (Without<NotShadowCaster>, Without<SkinnedMesh>)>,
    layers: Query<&RenderLayers>,
    world: Res<WorldSky>,
    origin: Res<WorldOrigin>,
) {
    search.frames_since += 1;
    // A shift of the origin moves everything.
    let has_shifted = std::mem::replace(&mut search.origin, *origin) != *origin;
    let is_due = search.frames_since >= SEARCH_PERIOD || !around.is_seen;
    let Some(world) = world.entity else { return };
    if !is_due || has_shifted {
        status.is_shading |= search.has_new_mesh || search.focus.distance(around.focus) > 50.0;
        return;
    }
    *search = OccluderSearch { focus: around.focus, origin: *origin, ..default() };

    let world_layers = layers.get(world).ok().unwrap_or_default();
    let mut found = Vec::new();
    for mesh in &meshes {
        let is_moving = mesh.transform.is_changed() && !mesh.transform.is_added();
        if is_moving
            || !mesh.visibility.get()
            || !world_layers.intersects(mesh.layers.unwrap_or_default())
        {
            continue;
        }
        let area = ground_under(&mesh, *origin);
        let width = area.size().max_element();
        // The finest level that reaches the mesh says how wide it must be to show.
        let distance = area.distance(around.focus);
        let texel = (2.0 * distance / f64::from(LEVEL_TEXELS)).max(FINEST_TEXEL);
        if width >= MIN_WIDTH.max(0.5 * texel)
            && texel <= FINEST_TEXEL * f64::from(1 << OCCLUDER_LEVELS)
        {
            let world_from_local = DAffine3::from_translation(origin.to_world(Vec3::ZERO))
                * mesh.transform.affine().as_daffine3();
            let occluder = Occluder { mesh: mesh.mesh.id(), world_from_local, area };
            found.push((mesh.entity, distance / width, occluder));
        }
    }
    if found.len() > MAX_OCCLUDERS {
        found.select_nth_unstable_by(MAX_OCCLUDERS, |(_, a, _), (_, b, _)| a.total_cmp(b));
        found.truncate(MAX_OCCLUDERS);
    }
    // One order lets the renderer see that nothing has changed.
    found.sort_unstable_by_key(|&(entity, ..)| entity);
    around.occluders = found.into_iter().map(|(.., occluder)| occluder).collect();
}

/// The ground that a mesh's bounds cover.
fn ground_under(mesh: &MeshEntityItem, origin: WorldOrigin) -> Area {
    let affine = mesh.transform.affine();
    let centre = origin.to_world(affine.transform_point3a(mesh.bounds.center).into()).xz();
    let half_size = (affine.matrix3.abs() * mesh.bounds.half_extents).xz().as_dvec2();
    Area { low: centre - half_size, high: centre + half_size }
}
