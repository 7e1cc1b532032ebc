//! Draws the nearest back faces of all glass, just before each camera draws the glass itself.
//!
//! A material has one bind group for all cameras, so they take turns with one picture.

use bevy::asset::{RenderAssetUsages, uuid_handle};
use bevy::camera::visibility::VisibilitySystems;
use bevy::core_pipeline::core_3d::main_opaque_pass_3d;
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::core_pipeline::schedule::{Core3d, Core3dSystems};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::main_transmissive_pass_3d;
use bevy::prelude::*;
use bevy::render::mesh::allocator::MeshAllocator;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice, ViewQuery};
use bevy::render::texture::GpuImage;
use bevy::render::view::{ExtractedView, ViewTarget};
use bevy::render::{Extract, Render, RenderApp, RenderSystems};

use crate::GlassMaterial;

pub(crate) const PICTURE: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a14");
const DEPTH: Handle<Image> = uuid_handle!("0b6f3c0e-7d0a-4b53-9c43-5f1f0a7e2a15");
const TARGETS: [(Handle<Image>, TextureFormat); 2] =
    [(PICTURE, TextureFormat::Rgba32Float), (DEPTH, TextureFormat::Depth32Float)];

/// What `back_faces.wgsl` takes for each mesh.
type Instance = [[f32; 4]; 8];

pub(crate) fn plugin(app: &mut App) {
    resize(&mut app.world_mut().resource_mut::<Assets<Image>>(), UVec2::ONE);
    let shader = app.world().load_asset("embedded://bevy_wold_materials/back_faces.wgsl");
    app.add_systems(
        PostUpdate,
        fit_cameras
            .after(super::slots::assign)
            .before(bevy::asset::AssetEventSystems)
            .before(VisibilitySystems::CheckVisibility),
    )
    .sub_app_mut(RenderApp)
    .insert_resource(Pipeline(shader))
    .init_resource::<SpecializedMeshPipelines<Pipeline>>()
    .init_resource::<Solids>()
    .add_systems(ExtractSchedule, extract)
    .add_systems(Render, specialize.in_set(RenderSystems::Queue))
    .add_systems(
        Core3d,
        draw.after(main_opaque_pass_3d)
            .before(main_transmissive_pass_3d)
            .in_set(Core3dSystems::MainPass),
    );
}

fn resize(images: &mut Assets<Image>, size: UVec2) {
    for (handle, format) in TARGETS {
        let mut image = Image::new_uninit(
            Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            TextureDimension::D2,
            format,
            RenderAssetUsages::default(),
        );
        image.texture_descriptor.usage =
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        images.insert(&handle, image).ok();
    }
}

type Lens<'a> = (Entity, &'a Camera, Has<DepthPrepass>);

fn fit_cameras(
    mut commands: Commands,
    cameras: Query<Lens, With<Camera3d>>,
    glass: Query<(), With<MeshMaterial3d<GlassMaterial>>>,
    (mut images, mut materials): (ResMut<Assets<Image>>, ResMut<Assets<GlassMaterial>>),
) {
    let mut size = UVec2::ONE;
    for (entity, camera, has_depth) in cameras.iter().filter(|_| !glass.is_empty()) {
        size = size.max(camera.physical_viewport_size().unwrap_or_default());
        if !has_depth {
            commands.entity(entity).try_insert(DepthPrepass);
        }
    }
    if images.get(&PICTURE).is_none_or(|image| image.size() != size) {
        resize(&mut images, size);
        // Their bind groups hold the old picture.
        materials.iter_mut().for_each(drop);
    }
}

struct Solid {
    mesh: AssetId<Mesh>,
    world_from_local: Mat4,
    pipeline: Option<CachedRenderPipelineId>,
}

#[derive(Resource, Default)]
struct Solids(Vec<Solid>);

type Rigid = (With<MeshMaterial3d<GlassMaterial>>, Without<SkinnedMesh>);

fn extract(
    mut solids: ResMut<Solids>,
    glass: Extract<Query<(&Mesh3d, &GlobalTransform, &ViewVisibility), Rigid>>,
) {
    let seen = glass.iter().filter(|(.., visibility)| visibility.get());
    solids.0 = seen
        .map(|(mesh, transform, _)| Solid {
            mesh: mesh.id(),
            world_from_local: transform.to_matrix(),
            pipeline: None,
        })
        .collect();
}

#[derive(Resource)]
struct Pipeline(Handle<Shader>);

impl SpecializedMeshPipeline for Pipeline {
    type Key = ();

    fn specialize(
        &self,
        (): (),
        layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let vertices = layout.0.get_layout(&[
            Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
            Mesh::ATTRIBUTE_NORMAL.at_shader_location(1),
        ])?;
        let instances = VertexBufferLayout::from_vertex_formats(
            VertexStepMode::Instance,
            [VertexFormat::Float32x4; 8],
        )
        .offset_locations_by(2);
        Ok(RenderPipelineDescriptor {
            label: Some("back faces".into()),
            vertex: VertexState {
                shader: self.0.clone(),
                buffers: vec![vertices, instances],
                ..default()
            },
            fragment: Some(FragmentState {
                shader: self.0.clone(),
                targets: vec![Some(TARGETS[0].1.into())],
                ..default()
            }),
            depth_stencil: Some(DepthStencilState {
                format: TARGETS[1].1,
                depth_write_enabled: Some(true),
                depth_compare: Some(CompareFunction::Greater),
                stencil: default(),
                bias: default(),
            }),
            ..default()
        })
    }
}

fn specialize(
    mut solids: ResMut<Solids>,
    (pipeline, mut pipelines, cache): (
        Res<Pipeline>,
        ResMut<SpecializedMeshPipelines<Pipeline>>,
        Res<PipelineCache>,
    ),
    meshes: Res<RenderAssets<RenderMesh>>,
) {
    for solid in &mut solids.0 {
        let mesh = meshes
            .get(solid.mesh)
            .filter(|mesh| mesh.primitive_topology() == PrimitiveTopology::TriangleList);
        solid.pipeline =
            mesh.and_then(|mesh| pipelines.specialize(&cache, &pipeline, (), &mesh.layout).ok());
    }
}

fn instance(view: &ExtractedView, world_from_local: Mat4) -> Instance {
    let view_from_local = view.world_from_view.to_matrix().inverse() * world_from_local;
    let (clip, normal) = (
        view.clip_from_view * view_from_local,
        Mat3::from_mat4(world_from_local).inverse().transpose(),
    );
    let is_mirrored = f32::from(world_from_local.determinant() < 0.0);
    [
        clip.x_axis,
        clip.y_axis,
        clip.z_axis,
        clip.w_axis,
        -view_from_local.row(2),
        normal.x_axis.extend(is_mirrored),
        normal.y_axis.extend(0.0),
        normal.z_axis.extend(0.0),
    ]
    .map(Into::into)
}

fn draw(
    view: ViewQuery<(&ExtractedView, &ViewTarget)>,
    (solids, cache, device): (Res<Solids>, Res<PipelineCache>, Res<RenderDevice>),
    (images, meshes, allocator): (
        Res<RenderAssets<GpuImage>>,
        Res<RenderAssets<RenderMesh>>,
        Res<MeshAllocator>,
    ),
    mut context: RenderContext,
) {
    let ((view, _), Some(picture), Some(depth), false) =
        (view.into_inner(), images.get(&PICTURE), images.get(&DEPTH), solids.0.is_empty())
    else {
        return;
    };
    let instances: Vec<Instance> =
        solids.0.iter().map(|solid| instance(view, solid.world_from_local)).collect();
    let instances = device.create_buffer_with_data(&BufferInitDescriptor {
        label: Some("back faces"),
        contents: bytemuck::cast_slice(&instances),
        usage: BufferUsages::VERTEX,
    });
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some("back faces"),
        color_attachments: &[Some(RenderPassColorAttachment {
            view: &picture.texture_view,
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
    let size = view.viewport.zw().min(picture.size_2d()).as_vec2();
    pass.set_viewport(0.0, 0.0, size.x, size.y, 0.0, 1.0);
    pass.set_vertex_buffer(1, instances.slice(..));
    for (index, solid) in (0..).zip(&solids.0) {
        let pipeline = solid.pipeline.and_then(|id| cache.get_render_pipeline(id));
        let (Some(pipeline), Some(mesh), Some(vertices)) =
            (pipeline, meshes.get(solid.mesh), allocator.mesh_vertex_slice(&solid.mesh))
        else {
            continue;
        };
        pass.set_render_pipeline(pipeline);
        pass.set_vertex_buffer(0, vertices.buffer.slice(..));
        match (&mesh.buffer_info, allocator.mesh_index_slice(&solid.mesh)) {
            (&RenderMeshBufferInfo::Indexed { count, index_format }, Some(indices)) => {
                pass.set_index_buffer(indices.buffer.slice(..), index_format);
                pass.draw_indexed(
                    indices.range.start..indices.range.start + count,
                    vertices.range.start as i32,
                    index..index + 1,
                );
            }
            _ => pass.draw(vertices.range, index..index + 1),
        }
    }
}
