//! Draws the depth of buildings and other still meshes from straight above, for one level of the land's clipmap.

use bevy::asset::load_embedded_asset;
use bevy::ecs::system::SystemParam;
use bevy::math::{DAffine3, DMat4, DVec3};
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::prelude::*;
use bevy::render::mesh::RenderMesh;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderContext;
use wold_sky::land::LandLevel;
use wold_terrain::Area;

use crate::mesh_drawer::MeshDrawer;

/// The levels of the land's clipmap that have meshes in them. The last has texels of 16 m.
pub const OCCLUDER_LEVELS: usize = 6;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
/// A depth from 0 to 1 spans this many metres, round the level's base height. `land.wgsl` has it too.
const DEPTH_METRES: f64 = 8192.0;
const LABEL: &str = "wold occluders";

/// A mesh that hides the sky, and keeps rain off what is beneath it.
#[derive(Clone, Copy, Debug)]
pub struct Occluder {
    /// Its mesh.
    pub mesh: AssetId<Mesh>,
    /// Its transform, in world metres.
    pub world_from_local: DAffine3,
    /// The ground that it covers.
    pub area: Area,
}

/// A change of LOD changes the mesh, but too little of its shape to count.
impl PartialEq for Occluder {
    fn eq(&self, other: &Self) -> bool {
        self.world_from_local == other.world_from_local && self.area == other.area
    }
}

impl Occluder {
    /// Whether it is within a level, and wide enough to show in it.
    pub fn shows_in(&self, level_area: Area, texel_metres: f64) -> bool {
        self.area.size().max_element() > 0.75 * texel_metres && self.area.overlaps(&level_area)
    }
}

/// One mesh, ready to draw into one level.
pub(super) struct OccluderDraw {
    mesh: AssetId<Mesh>,
    pipeline: CachedRenderPipelineId,
    /// The first three rows of the matrix from the mesh to clip space.
    rows: [Vec4; 3],
}

#[derive(Resource)]
pub(super) struct OccluderPipeline {
    shader: Handle<Shader>,
}

impl FromWorld for OccluderPipeline {
    fn from_world(world: &mut World) -> Self {
        Self { shader: load_embedded_asset!(world, "occluders.wgsl") }
    }
}

impl SpecializedMeshPipeline for OccluderPipeline {
    type Key = ();

    fn specialize(
        &self,
        _key: (),
        layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let vertices = layout.0.get_layout(&[Mesh::ATTRIBUTE_POSITION.at_shader_location(0)])?;
        let rows = [VertexFormat::Float32x4; 3];
        let instances = VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, rows);
        Ok(RenderPipelineDescriptor {
            label: Some(LABEL.into()),
            vertex: VertexState {
                shader: self.shader.clone(),
                buffers: vec![vertices, instances.offset_locations_by(1)],
                ..default()
            },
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

/// Finds the pipelines of occluders.
#[derive(SystemParam)]
pub(super) struct OccluderPlanner<'w> {
    pipeline: Res<'w, OccluderPipeline>,
    variants: ResMut<'w, SpecializedMeshPipelines<OccluderPipeline>>,
    pipeline_cache: Res<'w, PipelineCache>,
    meshes: Res<'w, RenderAssets<RenderMesh>>,
}

impl OccluderPlanner<'_> {
    /// Whether an occluder's mesh has reached the GPU.
    pub(super) fn can_draw(&self, occluder: &Occluder) -> bool {
        self.meshes.get(occluder.mesh).is_some()
    }

    /// The draws of the occluders that show in a level, and whether all their pipelines have been compiled.
    pub(super) fn plan(
        &mut self,
        occluders: &[Occluder],
        level: &LandLevel,
    ) -> (Vec<OccluderDraw>, bool) {
        let area = level.area();
        let centre = DVec3::new(area.centre().x, level.middle().height.into(), area.centre().y);
        let scale = 2.0 / area.size().x;
        // North is up in clip space, and a greater depth is higher.
        let clip_from_centred = DMat4::from_cols_array_2d(&[
            [scale, 0.0, 0.0, 0.0],
            [0.0, 0.0, 1.0 / DEPTH_METRES, 0.0],
            [0.0, -scale, 0.0, 0.0],
            [0.0, 0.0, 0.5, 1.0],
        ]);
        let clip_from_world = clip_from_centred * DMat4::from_translation(-centre);

        let mut draws = Vec::new();
        let mut are_compiled = true;
        for occluder in
            occluders.iter().filter(|occluder| occluder.shows_in(area, level.texel_metres))
        {
            if let Some(mesh) = self.meshes.get(occluder.mesh)
                && mesh.primitive_topology() == PrimitiveTopology::TriangleList
                && let Ok(pipeline) =
                    self.variants.specialize(&self.pipeline_cache, &self.pipeline, (), &mesh.layout)
            {
                are_compiled &= self.pipeline_cache.get_render_pipeline(pipeline).is_some();
                let clip_from_local = (clip_from_world * occluder.world_from_local).as_mat4();
                let rows = [0, 1, 2].map(|row| clip_from_local.row(row));
                draws.push(OccluderDraw { mesh: occluder.mesh, pipeline, rows });
            }
        }
        (draws, are_compiled)
    }
}

/// Clears a level's depth, and draws its occluders.
pub(super) fn draw_occluders(
    context: &mut RenderContext,
    drawer: &MeshDrawer,
    depth: &TextureView,
    draws: &[OccluderDraw],
) {
    // A buffer cannot be bound if it is empty.
    let rows: Vec<[Vec4; 3]> = draws.iter().map(|draw| draw.rows).chain([default()]).collect();
    let instances = context.render_device().create_buffer_with_data(&BufferInitDescriptor {
        label: Some(LABEL),
        contents: bytemuck::cast_slice(&rows),
        usage: BufferUsages::VERTEX,
    });
    let mut pass = context.begin_tracked_render_pass(RenderPassDescriptor {
        label: Some(LABEL),
        depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
            view: depth,
            depth_ops: Some(Operations { load: LoadOp::Clear(0.0), store: StoreOp::Store }),
            stencil_ops: None,
        }),
        ..default()
    });
    pass.set_vertex_buffer(1, instances.slice(..));
    for (instance, draw) in (0..).zip(draws) {
        drawer.draw(&mut pass, draw.mesh, draw.pipeline, instance);
    }
}
