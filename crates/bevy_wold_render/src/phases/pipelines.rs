//! Derives the pipelines of geometry from Bevy's mesh and prepass pipelines.

use std::any::TypeId;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::material::MaterialProperties;
use bevy::material::key::{ErasedMaterialPipelineKey, ErasedMeshPipelineKey};
use bevy::mesh::{MeshVertexBufferLayoutRef, MeshVertexBufferLayouts};
use bevy::pbr::{
    LightKeyCache, MATERIAL_BIND_GROUP_INDEX, MeshPipeline, MeshPipelineKey, PrepassFragmentShader,
    PrepassPipeline, PrepassPipelineSpecializer, PrepassVertexShader, ViewKeyCache,
    ViewKeyPrepassCache,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::view::RetainedViewEntity;
use bevy::shader::ShaderDefVal;

use super::{Geometry, GeometryPhase, Pass};

/// The index of the bind group in which Bevy keeps a mesh's transform.
const MESH_BIND_GROUP_INDEX: usize = 2;

/// What a `Material` would give a mesh's pipelines.
pub(crate) struct GeometryMaterial {
    /// Names its pipelines in error messages and GPU captures.
    pub(crate) label: &'static str,
    /// The layout of bind group 3.
    pub(crate) layout: BindGroupLayoutDescriptor,
    pub(crate) vertex_shader: Handle<Shader>,
    pub(crate) fragment_shader: Handle<Shader>,
    /// The vertex shader of the prepass and of shadow maps.
    pub(crate) prepass_vertex_shader: Handle<Shader>,
    /// The fragment shader of the prepass and of shadow maps. Bevy leaves it out where depth alone will do.
    pub(crate) prepass_fragment_shader: Handle<Shader>,
}

/// A pipeline that is being specialized, and what Bevy derived it from.
pub(crate) struct PipelineBuilder<'a> {
    pub(crate) descriptor: RenderPipelineDescriptor,
    /// The view's features, such as its sample count and its prepasses.
    pub(crate) mesh_key: MeshPipelineKey,
    pub(crate) mesh_pipeline: &'a MeshPipeline,
    /// The vertex layout of the mesh that Bevy takes the pipeline to be for.
    pub(crate) mesh_layout: MeshVertexBufferLayoutRef,
}

/// Every pipeline of `G` that a view has needed. One that could not be specialized is `None`.
#[derive(Resource)]
pub(super) struct PipelineVariants<G: Geometry>(
    HashMap<(Pass, MeshPipelineKey, G::Key), Option<CachedRenderPipelineId>>,
);

impl<G: Geometry> Default for PipelineVariants<G> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

/// Finds the pipelines of `G`, and queues those that are new for compiling.
#[derive(SystemParam)]
pub(super) struct GeometryPipelines<'w, G: Geometry> {
    variants: ResMut<'w, PipelineVariants<G>>,
    cache: Res<'w, PipelineCache>,
    base: BasePipelines<'w>,
    main_keys: Res<'w, ViewKeyCache>,
    prepass_keys: Res<'w, ViewKeyPrepassCache>,
    shadow_keys: Res<'w, LightKeyCache>,
}

impl<G: Geometry> GeometryPipelines<'_, G> {
    /// The pipeline that draws `G` in one pass of a view.
    pub(super) fn get(
        &mut self,
        renderer: &G::Renderer,
        key: G::Key,
        pass: Pass,
        view: RetainedViewEntity,
    ) -> Option<CachedRenderPipelineId> {
        let material = G::material(renderer)?;
        let view_key = match pass {
            Pass::Main => self.main_keys.get(&view),
            Pass::Prepass => self.prepass_keys.get(&view),
            Pass::Shadow => self.shadow_keys.get(&view),
        };
        let mut mesh_key = *view_key?;
        mesh_key |= MeshPipelineKey::from_primitive_topology_and_strip_index(
            PrimitiveTopology::TriangleList,
            None,
        );
        mesh_key.set(MeshPipelineKey::MAY_DISCARD, G::MainPhase::IS_ALPHA_MASK);

        let specialize = || -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
            let mut builder = self.base.builder(material, pass, mesh_key)?;
            G::specialize(renderer, &key, &mut builder)?;
            Ok(builder.descriptor)
        };
        *self.variants.0.entry((pass, mesh_key, key.clone())).or_insert_with(|| {
            match specialize() {
                Ok(descriptor) => Some(self.cache.queue_render_pipeline(descriptor)),
                Err(error) => {
                    error!("{}: {error}", material.label);
                    None
                }
            }
        })
    }
}

/// Bevy's pipelines for meshes.
#[derive(SystemParam)]
struct BasePipelines<'w> {
    mesh: Res<'w, MeshPipeline>,
    prepass: Res<'w, PrepassPipeline>,
}

impl BasePipelines<'_> {
    /// Starts a pipeline as Bevy would make it for a plain mesh with `material`.
    fn builder(
        &self,
        material: &GeometryMaterial,
        pass: Pass,
        mesh_key: MeshPipelineKey,
    ) -> Result<PipelineBuilder<'_>, SpecializedMeshPipelineError> {
        // Bevy's shader libraries expect the definitions of a mesh with positions, normals and UVs.
        let mesh_layout = Mesh::from(Triangle3d::default())
            .get_mesh_vertex_buffer_layout(&mut MeshVertexBufferLayouts::default());
        let mut descriptor = match pass {
            Pass::Main => self.main_descriptor(material, mesh_key, &mesh_layout)?,
            Pass::Prepass | Pass::Shadow => {
                self.prepass_descriptor(material, mesh_key, &mesh_layout)?
            }
        };
        descriptor.label = Some(material.label.into());
        descriptor.layout[MESH_BIND_GROUP_INDEX] = self.prepass.empty_layout.clone();
        Ok(PipelineBuilder { descriptor, mesh_key, mesh_pipeline: &self.mesh, mesh_layout })
    }

    fn main_descriptor(
        &self,
        material: &GeometryMaterial,
        mesh_key: MeshPipelineKey,
        mesh_layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let material_bind_group =
            ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), MATERIAL_BIND_GROUP_INDEX as u32);
        let mut descriptor = self.mesh.specialize(mesh_key, mesh_layout)?;
        descriptor.layout.insert(MATERIAL_BIND_GROUP_INDEX, material.layout.clone());
        descriptor.vertex.shader = material.vertex_shader.clone();
        descriptor.vertex.shader_defs.push(material_bind_group.clone());
        if let Some(fragment) = &mut descriptor.fragment {
            fragment.shader = material.fragment_shader.clone();
            fragment.shader_defs.push(material_bind_group);
        }
        Ok(descriptor)
    }

    fn prepass_descriptor(
        &self,
        material: &GeometryMaterial,
        mesh_key: MeshPipelineKey,
        mesh_layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let mut properties =
            MaterialProperties { material_layout: Some(material.layout.clone()), ..default() };
        properties.add_shader(PrepassVertexShader, material.prepass_vertex_shader.clone());
        properties.add_shader(PrepassFragmentShader, material.prepass_fragment_shader.clone());
        let specializer = PrepassPipelineSpecializer {
            pipeline: self.prepass.clone(),
            properties: Arc::new(properties),
        };
        let key = ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(mesh_key),
            material_key: default(),
            type_id: TypeId::of::<GeometryMaterial>(),
        };
        specializer.specialize(key, mesh_layout)
    }
}
