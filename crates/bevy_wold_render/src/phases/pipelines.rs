//! Derives the pipelines of geometry from Bevy's mesh and prepass pipelines.

use std::any::TypeId;
use std::sync::Arc;

use bevy::ecs::system::SystemParam;
use bevy::material::MaterialProperties;
use bevy::material::key::{ErasedMaterialPipelineKey, ErasedMeshPipelineKey};
use bevy::mesh::{MeshVertexBufferLayoutRef, MeshVertexBufferLayouts};
use bevy::pbr::{
    LightKeyCache, MATERIAL_BIND_GROUP_INDEX, MeshPipeline, MeshPipelineKey, PrepassFragmentShader,
    PrepassPipeline, PrepassPipelineSpecializer, ViewKeyCache, ViewKeyPrepassCache,
};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderAdapterInfo;
use bevy::shader::ShaderDefVal;

use super::{Geometry, GeometryPhase, GeometryView, Pass};

/// A pipeline that is being specialized, and what Bevy derived it from.
///
/// Bind groups 2 and 3 start empty.
pub(crate) struct PipelineBuilder<'a> {
    pub(crate) descriptor: RenderPipelineDescriptor,
    pub(crate) pass: Pass,
    /// The view's features, such as its sample count and its prepasses.
    pub(crate) mesh_key: MeshPipelineKey,
    pub(crate) mesh_pipeline: &'a MeshPipeline,
    /// The vertex layout of the mesh that Bevy takes the pipeline to be for.
    pub(crate) mesh_layout: MeshVertexBufferLayoutRef,
    is_software: bool,
}

impl PipelineBuilder<'_> {
    /// Sets the shaders. Bevy leaves the fragment stage out where depth alone will do.
    pub(crate) fn set_shaders(&mut self, vertex: &Handle<Shader>, fragment: &Handle<Shader>) {
        self.descriptor.vertex.shader = vertex.clone();
        if let Some(stage) = &mut self.descriptor.fragment {
            stage.shader = fragment.clone();
        }
    }

    /// Has `early_depth.wgsl` skip hidden fragments, where the driver would shade them. The geometry must be in the depth passes.
    pub(crate) fn emulate_early_depth(&mut self) {
        let samples = self.descriptor.multisample.count;
        let can_read_depth = self.mesh_key.contains(MeshPipelineKey::DEPTH_PREPASS);
        if self.pass == Pass::Main && self.is_software && samples > 1 && can_read_depth {
            self.define(ShaderDefVal::Int("EMULATE_EARLY_DEPTH".into(), samples as i32));
        }
    }

    /// Adds a shader definition to both stages.
    pub(crate) fn define(&mut self, shader_def: impl Into<ShaderDefVal>) {
        let shader_def = shader_def.into();
        if let Some(fragment) = &mut self.descriptor.fragment {
            fragment.shader_defs.push(shader_def.clone());
        }
        self.descriptor.vertex.shader_defs.push(shader_def);
    }
}

/// Every pipeline of `G` that a view has needed.
#[derive(Resource)]
pub(super) struct PipelineVariants<G: Geometry> {
    /// One that could not be specialized is `None`.
    all: HashMap<(Pass, MeshPipelineKey, G::Key), Option<CachedRenderPipelineId>>,
    /// The latest compiled one for each kind of target. It stands in while its successor compiles,
    /// so that a change of quality does not blank the ground.
    latest: HashMap<(Pass, MeshPipelineKey), CachedRenderPipelineId>,
}

impl<G: Geometry> Default for PipelineVariants<G> {
    fn default() -> Self {
        Self { all: HashMap::new(), latest: HashMap::new() }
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
    /// The pipeline that draws `G` in one pass of a view, or `None` if it is not drawn there.
    pub(super) fn get(
        &mut self,
        renderer: &G::Renderer,
        pass: Pass,
        view: &GeometryView,
    ) -> Option<CachedRenderPipelineId> {
        let key = G::key(renderer, pass, view)?;
        let mesh_key = self.mesh_key(pass, view)?;

        let specialize = || -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
            let mut builder = self.base.builder(pass, mesh_key)?;
            builder.descriptor.label = Some(G::LABEL.into());
            G::specialize(renderer, &key, &mut builder)?;
            Ok(builder.descriptor)
        };
        let queue = || match specialize() {
            Ok(descriptor) => Some(self.cache.queue_render_pipeline(descriptor)),
            Err(error) => {
                error!("{}: {error}", G::LABEL);
                None
            }
        };
        let pipeline =
            (*self.variants.all.entry((pass, mesh_key, key.clone())).or_insert_with(queue))?;

        let latest = self.variants.latest.entry((pass, mesh_key)).or_insert(pipeline);
        if self.cache.get_render_pipeline(pipeline).is_some() {
            *latest = pipeline;
        }
        Some(*latest)
    }

    /// The key that Bevy would give a plain mesh in one pass of a view.
    fn mesh_key(&self, pass: Pass, view: &GeometryView) -> Option<MeshPipelineKey> {
        let mut key = *match pass {
            Pass::Depth => self.prepass_keys.get(&view.retained),
            Pass::Main => self.main_keys.get(&view.retained),
            Pass::Shadow => self.shadow_keys.get(&view.retained),
        }?;
        key |= MeshPipelineKey::from_primitive_topology_and_strip_index(
            PrimitiveTopology::TriangleList,
            None,
        );
        if pass == Pass::Depth && view.features().has_gbuffer {
            key |= MeshPipelineKey::DEFERRED_PREPASS;
        }
        let may_discard =
            if pass == Pass::Main { G::MainPhase::IS_ALPHA_MASK } else { G::IS_ALPHA_TESTED };
        key.set(MeshPipelineKey::MAY_DISCARD, may_discard);
        Some(key)
    }
}

/// Bevy's pipelines for meshes.
#[derive(SystemParam)]
struct BasePipelines<'w> {
    mesh: Res<'w, MeshPipeline>,
    prepass: Res<'w, PrepassPipeline>,
    adapter: Res<'w, RenderAdapterInfo>,
}

impl BasePipelines<'_> {
    /// Starts a pipeline as Bevy would make it for a plain mesh.
    fn builder(
        &self,
        pass: Pass,
        mesh_key: MeshPipelineKey,
    ) -> Result<PipelineBuilder<'_>, SpecializedMeshPipelineError> {
        // Bevy's shader libraries expect the definitions of a mesh with positions, normals and UVs.
        let mesh_layout = Mesh::from(Triangle3d::default())
            .get_mesh_vertex_buffer_layout(&mut MeshVertexBufferLayouts::default());
        let mut descriptor = match pass {
            Pass::Main => self.mesh.specialize(mesh_key, &mesh_layout)?,
            Pass::Depth | Pass::Shadow => self.prepass_descriptor(mesh_key, &mesh_layout)?,
        };
        const VIEW_BIND_GROUPS: usize = 2;
        descriptor.layout.truncate(VIEW_BIND_GROUPS);
        descriptor.layout.resize(MATERIAL_BIND_GROUP_INDEX + 1, self.prepass.empty_layout.clone());

        let is_software = crate::filtering::is_software(&self.adapter);
        let mut builder = PipelineBuilder {
            descriptor,
            pass,
            mesh_key,
            mesh_pipeline: &self.mesh,
            mesh_layout,
            is_software,
        };
        if pass == Pass::Main {
            let index = MATERIAL_BIND_GROUP_INDEX as u32;
            builder.define(ShaderDefVal::UInt("MATERIAL_BIND_GROUP".into(), index));
        }
        Ok(builder)
    }

    fn prepass_descriptor(
        &self,
        mesh_key: MeshPipelineKey,
        mesh_layout: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        // Bevy gives a pipeline that may discard a fragment stage only if the material names a shader.
        let material_layout = Some(self.prepass.empty_layout.clone());
        let mut properties = MaterialProperties { material_layout, ..default() };
        properties.add_shader(PrepassFragmentShader, Handle::default());
        let specializer = PrepassPipelineSpecializer {
            pipeline: self.prepass.clone(),
            properties: Arc::new(properties),
        };
        let key = ErasedMaterialPipelineKey {
            mesh_key: ErasedMeshPipelineKey::new(mesh_key),
            material_key: default(),
            type_id: TypeId::of::<Pass>(),
        };
        specializer.specialize(key, mesh_layout)
    }
}
