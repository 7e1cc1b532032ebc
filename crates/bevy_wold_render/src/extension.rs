//! A game's `MaterialExtension` of the ground or of vegetation, with its type erased.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Deref;

use bevy::ecs::system::StaticSystemParam;
use bevy::material::key::ErasedMaterialKey;
use bevy::pbr::{MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use bevy::shader::ShaderRef;

use crate::gpu_data::Binding;
use crate::phases::{Pass, PipelineBuilder};

const LABEL: &str = "wold extension";

/// An extension's shaders and bindings, ready for the GPU.
pub(crate) struct PreparedExtension {
    pub(crate) layout_entries: Vec<BindGroupLayoutEntry>,
    pub(crate) bindings: Vec<Binding>,
    /// Its bind group data.
    pub(crate) key: ErasedMaterialKey,
    /// Calls its `specialize` with some bind group data.
    pub(crate) specialize: Specialize,
    pub(crate) shaders: ExtensionShaders,
    has_prepass: bool,
    casts_shadows: bool,
}

type Specialize =
    fn(&mut PipelineBuilder, &ErasedMaterialKey) -> Result<(), SpecializedMeshPipelineError>;

/// The shaders that an extension names.
#[derive(Default)]
pub(crate) struct ExtensionShaders {
    pub(crate) vertex: Option<Handle<Shader>>,
    pub(crate) fragment: Option<Handle<Shader>>,
    pub(crate) prepass_vertex: Option<Handle<Shader>>,
    pub(crate) prepass_fragment: Option<Handle<Shader>>,
    pub(crate) deferred_fragment: Option<Handle<Shader>>,
}

/// The extension of a game that has none.
impl Default for PreparedExtension {
    fn default() -> Self {
        Self {
            layout_entries: Vec::new(),
            bindings: Vec::new(),
            key: ErasedMaterialKey::new(()),
            specialize: |_, _| Ok(()),
            shaders: default(),
            has_prepass: true,
            casts_shadows: true,
        }
    }
}

impl PreparedExtension {
    /// Whether the extension lets what it extends be drawn in a pass.
    pub(crate) fn is_drawn_in(&self, pass: Pass) -> bool {
        match pass {
            Pass::Main => true,
            Pass::Depth => self.has_prepass,
            Pass::Shadow => self.casts_shadows,
        }
    }
}

/// Is in the render world if the game extends what the renderer `R` draws.
#[derive(Resource)]
pub(crate) struct ExtensionSlot<R: Resource> {
    /// The extension's latest values, until the renderer takes them.
    changed: Option<PreparedExtension>,
    renderer: PhantomData<R>,
}

impl<R: Resource> ExtensionSlot<R> {
    /// The extension that a renderer should change to, if any. `has_one` says whether it has any yet.
    pub(crate) fn take_change(
        slot: Option<ResMut<Self>>,
        has_one: bool,
    ) -> Option<PreparedExtension> {
        match slot {
            Some(mut slot) => slot.changed.take(),
            None => (!has_one).then(default),
        }
    }
}

/// The systems that fill each [`ExtensionSlot`], before geometry is queued.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PrepareExtensions;

/// Keeps the slot of the renderer `R` filled from the main world's resource `Values`.
///
/// It panics if the slot is taken. `subject` names what `R` draws, for that message.
pub(crate) fn add_extension<R, Values, E>(app: &mut App, subject: &str)
where
    R: Resource,
    Values: Resource + Deref<Target = E>,
    E: MaterialExtension<Data: Clone + Eq + Hash>,
{
    let render_app = app.sub_app_mut(RenderApp);
    assert!(
        !render_app.world().contains_resource::<ExtensionSlot<R>>(),
        "`{}` is a second extension of {subject}, and an app can have only one\n  help: merge them into one shader",
        E::type_path()
    );
    render_app
        .insert_resource(ExtensionSlot::<R> { changed: None, renderer: PhantomData })
        .insert_resource(Unprepared::<R, E> { values: None, renderer: PhantomData })
        .add_systems(ExtractSchedule, extract::<R, Values, E>)
        .add_systems(
            Render,
            prepare::<R, E>.in_set(PrepareExtensions).after(RenderSystems::PrepareAssets),
        );
}

/// An extension's latest values, until they have been prepared.
#[derive(Resource)]
struct Unprepared<R: Resource, E: MaterialExtension> {
    values: Option<E>,
    renderer: PhantomData<R>,
}

fn extract<R: Resource, Values: Resource + Deref<Target = E>, E: MaterialExtension>(
    values: Extract<Res<Values>>,
    device: Res<RenderDevice>,
    mut unprepared: ResMut<Unprepared<R, E>>,
) {
    if values.is_changed() || device.is_changed() {
        unprepared.values = Some(E::clone(&values));
    }
}

/// Prepares an extension's latest values, once the images that they name are on the GPU.
fn prepare<R: Resource, E: MaterialExtension<Data: Clone + Eq + Hash>>(
    mut unprepared: ResMut<Unprepared<R, E>>,
    mut slot: ResMut<ExtensionSlot<R>>,
    mut extension_param: StaticSystemParam<E::Param>,
    device: Res<RenderDevice>,
    pipeline_cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    const NO_BINDLESS: bool = true;
    let Some(extension) = unprepared.values.take() else { return };

    let layout_entries = E::bind_group_layout_entries(&device, NO_BINDLESS);
    let layout = pipeline_cache
        .get_bind_group_layout(&BindGroupLayoutDescriptor::new(LABEL, &layout_entries));
    let bind_group =
        extension.unprepared_bind_group(&layout, &device, &mut extension_param, NO_BINDLESS);
    let mut bindings = match bind_group {
        Ok(bind_group) => bind_group.bindings.0,
        Err(AsBindGroupError::RetryNextUpdate) => {
            unprepared.values = Some(extension);
            return;
        }
        Err(error) => {
            error_once!("the extension `{}` cannot be bound: {error}", E::type_path());
            return;
        }
    };
    upload_plain_data(&mut bindings, &device);

    let load = |shader: ShaderRef| match shader {
        ShaderRef::Default => None,
        ShaderRef::Handle(handle) => Some(handle),
        ShaderRef::Path(path) => Some(assets.load(path)),
    };
    slot.changed = Some(PreparedExtension {
        layout_entries,
        bindings,
        key: ErasedMaterialKey::new(extension.bind_group_data()),
        specialize: specialize::<E>,
        shaders: ExtensionShaders {
            vertex: load(E::vertex_shader()),
            fragment: load(E::fragment_shader()),
            prepass_vertex: load(E::prepass_vertex_shader()),
            prepass_fragment: load(E::prepass_fragment_shader()),
            deferred_fragment: load(E::deferred_fragment_shader()),
        },
        has_prepass: E::enable_prepass(),
        casts_shadows: E::enable_shadows(),
    });
}

/// Turns each binding that `#[data]` has left as bytes into a uniform buffer, as Bevy does for a material.
fn upload_plain_data(bindings: &mut [Binding], device: &RenderDevice) {
    for (_, resource) in bindings {
        if let OwnedBindingResource::Data(data) = resource {
            let buffer = device.create_buffer_with_data(&BufferInitDescriptor {
                label: Some(LABEL),
                contents: &data.0,
                usage: BufferUsages::UNIFORM,
            });
            *resource = OwnedBindingResource::Buffer(buffer);
        }
    }
}

fn specialize<E: MaterialExtension<Data: Clone>>(
    builder: &mut PipelineBuilder,
    bind_group_data: &ErasedMaterialKey,
) -> Result<(), SpecializedMeshPipelineError> {
    let pipeline = MaterialExtensionPipeline { mesh_pipeline: builder.mesh_pipeline.clone() };
    let key = MaterialExtensionKey {
        mesh_key: builder.mesh_key,
        bind_group_data: bind_group_data.to_key(),
    };
    E::specialize(&pipeline, &mut builder.descriptor, &builder.mesh_layout, key)
}
