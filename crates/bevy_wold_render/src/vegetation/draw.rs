//! The pipelines and draw calls of vegetation's meshes and impostors.

use bevy::camera::visibility::RenderLayers;
use bevy::core_pipeline::core_3d::AlphaMask3d;
use bevy::core_pipeline::prepass::AlphaMask3dPrepass;
use bevy::mesh::VertexBufferLayout;
use bevy::pbr::{MATERIAL_BIND_GROUP_INDEX, MeshPipelineKey};
use bevy::prelude::*;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::{
    IndexFormat, SpecializedMeshPipelineError, VertexFormat, VertexStepMode,
};
use bevy::shader::ShaderDefVal;
use wold_vegetation::cull::InstanceRun;
use wold_vegetation::species::{AZIMUTHS, ELEVATIONS};
use wold_vegetation::{InstanceChunk, LodRanges};

use super::renderer::{QUAD_INDICES, VegetationRenderer};
use super::transforms::InstanceTransform;
use crate::phases::{Geometry, GeometryMaterial, Pass, PipelineBuilder};

/// The plants and rocks that are near enough to be drawn as meshes.
pub(super) struct Meshes;

impl Geometry for Meshes {
    type Renderer = VegetationRenderer;
    type Key = ();
    type MainPhase = AlphaMask3d;
    type PrepassPhase = AlphaMask3dPrepass;

    fn key(renderer: &VegetationRenderer, _pass: Pass, layers: &RenderLayers) -> Option<()> {
        is_any_world_seen(renderer, layers).then_some(())
    }

    fn material(renderer: &VegetationRenderer) -> Option<&GeometryMaterial> {
        renderer.shared.as_ref().map(|shared| &shared.mesh_material)
    }

    fn specialize(
        _renderer: &VegetationRenderer,
        _key: &(),
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let transforms = InstanceTransform::vertex_layout();
        // The fields of a `SpeciesVertex`.
        let formats = [
            VertexFormat::Float32x3, // position
            VertexFormat::Float32x2, // uv
            VertexFormat::Snorm8x4,  // normal
            VertexFormat::Unorm8x4,  // color
            VertexFormat::Uint8x4,   // wind_and_textures
        ];
        let vertices = VertexBufferLayout::from_vertex_formats(VertexStepMode::Vertex, formats)
            .offset_locations_by(transforms.attributes.len() as u32);
        builder.descriptor.vertex.buffers = vec![transforms, vertices];
        specialize_for_foliage(builder);

        // Where the GPU cannot keep what lies before a cascade's near plane, the shader has to.
        let depth_emulation = ShaderDefVal::from("UNCLIPPED_DEPTH_ORTHO_EMULATION");
        if builder.descriptor.vertex.shader_defs.contains(&depth_emulation) {
            define(builder, "WRITES_DEPTH".into());
        }
        Ok(())
    }

    fn draw<'w>(renderer: &'w VegetationRenderer, view: Entity, pass: &mut TrackedRenderPass<'w>) {
        for world in renderer.worlds.values() {
            let Some(draws) = world.buffers.batches.views.get(&view) else { continue };
            let Some(frame) = &world.frame else { continue };
            let Some(bind_groups) = &world.bind_groups else { continue };
            let Some(transforms) = world.buffers.transforms.buffer() else { continue };

            let mut count = world.draw_count.lock();
            pass.set_vertex_buffer(0, transforms.slice(..));
            for draw in &draws.meshes {
                let species = &frame.layers[draw.layer].species;
                let Some(mesh) = species.meshes[draw.variant].get(draw.level) else { continue };
                pass.set_bind_group(
                    MATERIAL_BIND_GROUP_INDEX,
                    &bind_groups.of(species).meshes,
                    &[],
                );
                pass.set_vertex_buffer(1, species.vertices.slice(..));
                pass.set_index_buffer(species.indices.slice(..), IndexFormat::Uint32);
                pass.draw_indexed(mesh.indices.clone(), mesh.base_vertex, draw.transforms.clone());

                let instances = draw.transforms.len() as u64;
                count.draws += 1;
                count.instances[draw.level] += instances;
                count.triangles += mesh.indices.len() as u64 / 3 * instances;
            }
        }
    }
}

/// The plants and rocks that are drawn as one quad each, which faces the view.
pub(super) struct Impostors;

impl Geometry for Impostors {
    type Renderer = VegetationRenderer;
    type Key = ();
    type MainPhase = AlphaMask3d;
    type PrepassPhase = AlphaMask3dPrepass;

    fn key(renderer: &VegetationRenderer, _pass: Pass, layers: &RenderLayers) -> Option<()> {
        is_any_world_seen(renderer, layers).then_some(())
    }

    fn material(renderer: &VegetationRenderer) -> Option<&GeometryMaterial> {
        renderer.shared.as_ref().map(|shared| &shared.impostor_material)
    }

    fn specialize(
        _renderer: &VegetationRenderer,
        _key: &(),
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError> {
        // The first fields of an `InstanceRun`.
        let formats = [
            VertexFormat::Float32x2, // corner
            VertexFormat::Uint32,    // first
            VertexFormat::Uint32,    // count
            VertexFormat::Uint32,    // total
            VertexFormat::Uint32,    // batch
        ];
        let mut runs = VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats);
        runs.array_stride = size_of::<InstanceRun>() as u64;
        builder.descriptor.vertex.buffers = vec![runs];
        specialize_for_foliage(builder);
        define(builder, ShaderDefVal::UInt("AZIMUTHS".into(), AZIMUTHS as u32));
        define(builder, ShaderDefVal::UInt("ELEVATIONS".into(), ELEVATIONS as u32));

        // An impostor gives a cascade its true depth, so that it shades itself as its mesh does.
        if builder.mesh_key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO) {
            define(builder, "WRITES_DEPTH".into());
        }
        Ok(())
    }

    fn draw<'w>(renderer: &'w VegetationRenderer, view: Entity, pass: &mut TrackedRenderPass<'w>) {
        // Each run gets the quads of a full chunk, and the vertex shader drops those that it has no plant for.
        let indices = 0..(QUAD_INDICES.len() * InstanceChunk::SIZE) as u32;
        let Some(shared) = &renderer.shared else { return };
        for world in renderer.worlds.values() {
            let Some(draws) = world.buffers.batches.views.get(&view) else { continue };
            let Some(frame) = &world.frame else { continue };
            let Some(bind_groups) = &world.bind_groups else { continue };
            let Some(runs) = world.buffers.batches.impostor_runs.buffer() else { continue };

            let mut count = world.draw_count.lock();
            pass.set_vertex_buffer(0, runs.slice(..));
            pass.set_index_buffer(shared.quad_indices.slice(..), IndexFormat::Uint16);
            for draw in &draws.impostors {
                let bind_group = &bind_groups.of(&frame.layers[draw.layer].species).impostors;
                pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, bind_group, &[]);
                pass.draw_indexed(indices.clone(), 0, draw.runs.clone());

                count.draws += 1;
                count.instances[LodRanges::IMPOSTOR] += u64::from(draw.plants);
                count.triangles += 2 * u64::from(draw.plants);
            }
        }
    }
}

/// Whether a view with these layers sees a world that has vegetation, even if none of it is loaded yet.
fn is_any_world_seen(renderer: &VegetationRenderer, view_layers: &RenderLayers) -> bool {
    renderer.worlds.values().any(|world| world.visibility.is_seen_by(view_layers))
}

/// Draws both sides of each triangle, and tells the shaders how many samples they can cross-fade with.
fn specialize_for_foliage(builder: &mut PipelineBuilder) {
    builder.descriptor.primitive.cull_mode = None;
    let samples = builder.descriptor.multisample.count;
    define(builder, ShaderDefVal::UInt("SAMPLES".into(), samples));
}

/// Adds a shader definition to both stages of a pipeline.
fn define(builder: &mut PipelineBuilder, shader_def: ShaderDefVal) {
    if let Some(fragment) = &mut builder.descriptor.fragment {
        fragment.shader_defs.push(shader_def.clone());
    }
    builder.descriptor.vertex.shader_defs.push(shader_def);
}
