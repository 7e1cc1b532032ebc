//! Counts the triangles that Bevy draws for its own meshes, such as a world's objects.

use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::ecs::system::{RunSystemOnce, SystemParam};
use bevy::material::{MaterialProperties, RenderPhaseType};
use bevy::mesh::PrimitiveTopology;
use bevy::pbr::{LightEntity, PreparedMaterial, RenderMaterialInstances, RenderMeshInstances};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::erased_render_asset::ErasedRenderAssets;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::sync_world::MainEntity;
use bevy::render::view::{ExtractedView, RenderShadowMapVisibleEntities, RenderVisibleEntities};

/// The triangles of all `Mesh3d` entities in the latest frame, summed over every pass and shadow map.
///
/// Those that Bevy's `OcclusionCulling` drops on the GPU count too. It is 0 with pipelined
/// rendering, since the render world is then on another thread.
pub fn mesh_triangles(app: &mut App) -> u64 {
    let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return 0 };
    render_app.world_mut().run_system_once(count).unwrap_or(0)
}

type IsCamera = (With<Camera3d>, With<ExtractedView>);
type HasPrepass =
    AnyOf<(&'static DepthPrepass, &'static NormalPrepass, &'static MotionVectorPrepass)>;

fn count(
    cameras: Query<(&RenderVisibleEntities, Option<HasPrepass>), IsCamera>,
    shadow_maps: Query<(&ExtractedView, &LightEntity)>,
    lights: Query<&RenderShadowMapVisibleEntities>,
    meshes: DrawnMeshes,
) -> u64 {
    let mut triangles = 0;
    for (visible, prepass) in &cameras {
        triangles += meshes.triangles(visible, |_| true);
        if prepass.is_some() {
            triangles += meshes.triangles(visible, is_in_prepass);
        }
    }
    for (view, light) in &shadow_maps {
        let (LightEntity::Directional { light_entity, .. }
        | LightEntity::Point { light_entity, .. }
        | LightEntity::Spot { light_entity }) = light;
        if let Ok(casters) = lights.get(*light_entity)
            && let Some(visible) = casters.subviews.get(&view.retained_view_entity)
        {
            triangles += meshes.triangles(visible, |material| material.shadows_enabled);
        }
    }
    triangles
}

fn is_in_prepass(material: &MaterialProperties) -> bool {
    let phase = material.render_phase_type;
    material.prepass_enabled
        && matches!(phase, RenderPhaseType::Opaque | RenderPhaseType::AlphaMask)
}

/// The render world's meshes and materials, by entity.
#[derive(SystemParam)]
struct DrawnMeshes<'w> {
    mesh_instances: Res<'w, RenderMeshInstances>,
    meshes: Res<'w, RenderAssets<RenderMesh>>,
    material_instances: Res<'w, RenderMaterialInstances>,
    materials: Res<'w, ErasedRenderAssets<PreparedMaterial>>,
}

impl DrawnMeshes<'_> {
    /// The triangles of the visible entities whose material `is_drawn` in some pass.
    fn triangles(
        &self,
        visible: &RenderVisibleEntities,
        is_drawn: impl Fn(&MaterialProperties) -> bool,
    ) -> u64 {
        let Some(entities) = visible.get::<Mesh3d>() else { return 0 };
        let mut triangles = 0;
        for (_, &entity) in entities.iter_visible() {
            if self.material_of(entity).is_some_and(&is_drawn) {
                triangles += self.triangles_of(entity).unwrap_or(0);
            }
        }
        triangles
    }

    fn material_of(&self, entity: MainEntity) -> Option<&MaterialProperties> {
        let instance = self.material_instances.instances.get(&entity)?;
        Some(&self.materials.get(instance.asset_id)?.properties)
    }

    fn triangles_of(&self, entity: MainEntity) -> Option<u64> {
        let mesh = self.meshes.get(self.mesh_instances.mesh_asset_id(entity)?)?;
        let corners = match mesh.buffer_info {
            RenderMeshBufferInfo::Indexed { count, .. } => count,
            RenderMeshBufferInfo::NonIndexed => mesh.vertex_count,
        };
        let is_list = mesh.primitive_topology() == PrimitiveTopology::TriangleList;
        is_list.then_some(u64::from(corners / 3))
    }
}
