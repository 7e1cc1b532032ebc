//! The render pass that draws back faces.

use bevy::asset::load_embedded_asset;
use bevy::core_pipeline::core_3d::main_opaque_pass_3d;
use bevy::core_pipeline::schedule::{Core3d, Core3dSystems};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::main_transmissive_pass_3d;
use bevy::prelude::*;
use bevy::render::mesh::RenderMesh;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, ViewQuery};
use bevy::render::texture::GpuImage;
use bevy::render::view::{ExtractedView, ViewTarget};
use bevy::render::{Extract, GpuResourceAppExt, Render, RenderSystems};
use bytemuck::{Pod, Zeroable};

use super::{BACK_FACES_IMAGE, COLOR_FORMAT, DEPTH_FORMAT, DEPTH_IMAGE};
use crate::mesh_drawer::MeshDrawer;

const LABEL: &str = "back faces";

pub(super) fn build<M: Material>(render_app: &mut SubApp) {
    render_app
        .init_resource::<VisibleMeshes>()
        .init_gpu_resource::<BackFacesPipeline>()
        .init_gpu_resource::<SpecializedMeshPipelines<BackFacesPipeline>>()
        .add_systems(ExtractSchedule, extract_meshes::<M>)
        .add_systems(Render, specialize_pipelines.in_set(RenderSystems::Queue))
        .add_systems(
            Core3d,
            back_faces_pass
                .after(main_opaque_pass_3d)
                .before(main_transmissive_pass_3d)
                .in_set(Core3dSystems::MainPass),
        );
}

/// The meshes whose back faces are drawn in this frame.
#[derive(Resource, Default)]
struct VisibleMeshes(Vec<VisibleMesh>);

struct VisibleMesh {
    mesh: AssetId<Mesh>,
    world_from_local: Mat4,
    /// `None` if the mesh is not on the GPU yet, or is not a list of triangles with normals.
    pipeline: Option<CachedRenderPipelineId>,
}

/// Meshes with the material `M` that no skeleton deforms.
type IsRigid<M> = (With<MeshMaterial3d<M>>, Without<SkinnedMesh>);
type MeshComponents = (&'static Mesh3d, &'static GlobalTransform, &'static ViewVisibility);

fn extract_meshes<M: Material>(
    meshes: Extract<Query<MeshComponents, IsRigid<M>>>,
    mut visible: ResMut<VisibleMeshes>,
) {
    visible.0.clear();
    for (mesh, transform, visibility) in &meshes {
        if visibility.get() {
            visible.0.push(VisibleMesh {
                mesh: mesh.id(),
                world_from_local: transform.to_matrix(),
                pipeline: None,
            });
        }
    }
}

/// The per-instance vertex data of one mesh in one view. `back_faces.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MeshInstance {
    clip_from_local: Mat4,
    /// Its dot product with a local position is that position's metres along the view.
    depth_from_local: Vec4,
    /// Turns a local normal into a world one.
    normal_matrix: Mat3,
    /// 1 if the transform mirrors the mesh, which swaps its front and back faces, and else 0.
    is_mirrored: f32,
    padding: Vec2,
}

impl MeshInstance {
    fn new(view: &ExtractedView, world_from_local: Mat4) -> Self {
        let view_from_local = view.world_from_view.to_matrix().inverse() * world_from_local;
        Self {
            clip_from_local: view.clip_from_view * view_from_local,
            depth_from_local: -view_from_local.row(2),
            normal_matrix: Mat3::from_mat4(world_from_local).inverse().transpose(),
            is_mirrored: f32::from(world_from_local.determinant() < 0.0),
            padding: Vec2::ZERO,
        }
    }

    /// Its attributes, which follow the mesh's position and normal.
    fn layout() -> VertexBufferLayout {
        use VertexFormat::{Float32, Float32x3, Float32x4};
        let formats = [
            &[Float32x4; 4][..], // clip_from_local
            &[Float32x4],        // depth_from_local
            &[Float32x3; 3],     // normal_matrix
            &[Float32],          // is_mirrored
        ];
        let layout =
            VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats.concat());
        VertexBufferLayout { array_stride: size_of::<Self>() as u64, ..layout }
            .offset_locations_by(2)
    }
}

#[derive(Resource)]
struct BackFacesPipeline {
    shader: Handle<Shader>,
}

impl FromWorld for BackFacesPipeline {
    fn from_world(world: &mut World) -> Self {
        Self { shader: load_embedded_asset!(world, "back_faces.wgsl") }
    }
}

impl SpecializedMeshPipeline for BackFacesPipeline {
    type Key = ();

    fn specialize(
        &self,
        _key: (),
        layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let vertex_layout = layout.0.get_layout(&[
            Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
            Mesh::ATTRIBUTE_NORMAL.at_shader_location(1),
        ])?;
        Ok(RenderPipelineDescriptor {
            label: Some(LABEL.into()),
            vertex: VertexState {
                shader: self.shader.clone(),
                buffers: vec![vertex_layout, MeshInstance::layout()],
                ..default()
            },
            fragment: Some(FragmentState {
                shader: self.shader.clone(),
                targets: vec![Some(COLOR_FORMAT.into())],
                ..default()
            }),
            depth_stencil: Some(DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(true),
                depth_compare: Some(CompareFunction::Greater),
                stencil: default(),
                bias: default(),
            }),
            ..default()
        })
    }
}

/// Finds each visible mesh the pipeline for its vertex layout.
fn specialize_pipelines(
    mut visible: ResMut<VisibleMeshes>,
    pipeline: Res<BackFacesPipeline>,
    mut variants: ResMut<SpecializedMeshPipelines<BackFacesPipeline>>,
    pipeline_cache: Res<PipelineCache>,
    meshes: Res<RenderAssets<RenderMesh>>,
) {
    for visible in &mut visible.0 {
        if let Some(mesh) = meshes.get(visible.mesh)
            && mesh.primitive_topology() == PrimitiveTopology::TriangleList
        {
            visible.pipeline =
                variants.specialize(&pipeline_cache, &pipeline, (), &mesh.layout).ok();
        }
    }
}

/// Clears the back faces' image, and draws every visible mesh into it for the current camera.
fn back_faces_pass(
    view: ViewQuery<&ExtractedView, With<ViewTarget>>,
    visible: Res<VisibleMeshes>,
    images: Res<RenderAssets<GpuImage>>,
    drawer: MeshDrawer,
    mut context: RenderContext,
) {
    if visible.0.is_empty() {
        return;
    }
    let Some(color) = images.get(&BACK_FACES_IMAGE) else { return };
    let Some(depth) = images.get(&DEPTH_IMAGE) else { return };
    let view = view.into_inner();

    let instances: Vec<MeshInstance> =
        visible.0.iter().map(|mesh| MeshInstance::new(view, mesh.world_from_local)).collect();
    let instance_buffer = context.render_device().create_buffer_with_data(&BufferInitDescriptor {
        label: Some(LABEL),
        contents: bytemuck::cast_slice(&instances),
        usage: BufferUsages::VERTEX,
    });

    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some(LABEL),
        color_attachments: &[Some(RenderPassColorAttachment {
            view: &color.texture_view,
            depth_slice: None,
            resolve_target: None,
            ops: Operations { load: LoadOp::Clear(default()), store: StoreOp::Store },
        })],
        depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
            view: &depth.texture_view,
            depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Discard }),
            stencil_ops: None,
        }),
        ..default()
    });
    let size = view.viewport.zw().min(color.size_2d()).as_vec2();
    pass.set_viewport(0.0, 0.0, size.x, size.y, 0.0, 1.0);
    pass.set_vertex_buffer(1, instance_buffer.slice(..));
    for (instance, mesh) in (0..).zip(&visible.0) {
        if let Some(pipeline) = mesh.pipeline {
            drawer.draw(&mut pass, mesh.mesh, pipeline, instance);
        }
    }
}
