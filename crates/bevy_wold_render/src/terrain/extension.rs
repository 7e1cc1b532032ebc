//! The ground's material, which a game can extend with a fragment shader and bindings of its own.

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::ecs::system::StaticSystemParam;
use bevy::material::key::ErasedMaterialKey;
use bevy::pbr::{MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline};
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::RenderDevice;
use bevy::render::{Extract, Render, RenderApp, RenderSystems};
use bevy::shader::ShaderRef;

use super::bindings::material_layout;
use super::renderer::TerrainRenderer;
use crate::gpu_data::Binding;
use crate::phases::{GeometryMaterial, Pass, PipelineBuilder};

const LABEL: &str = "wold terrain";
const VERTEX_SHADER: &str = "embedded://bevy_wold_render/terrain/shaders/vertex.wgsl";
const FRAGMENT_SHADER: &str = "embedded://bevy_wold_render/terrain/shaders/forward.wgsl";
const PREPASS_FRAGMENT_SHADER: &str = "embedded://bevy_wold_render/terrain/shaders/prepass.wgsl";

/// Gives the ground a fragment shader of the game's, with the bindings of a [`TerrainExtension`].
///
/// `E` numbers its bindings from 100, and names only a fragment shader. That starts like this, and
/// changes `pbr` as it would a `StandardMaterial`'s:
///
/// ```wgsl
/// #import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}
///
/// @fragment
/// fn fragment(in: Varyings) -> @location(0) vec4<f32> {
///     var pbr = ground_pbr(in);
///     return ground_color(in, pbr);
/// }
/// ```
///
/// `in.world_position` is relative to the origin. An app has at most one extension.
#[derive(Debug)]
pub struct TerrainExtensionPlugin<E>(PhantomData<E>);

impl<E> Default for TerrainExtensionPlugin<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// The values that a [`TerrainExtensionPlugin`]'s shader gets. Changes apply at once.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct TerrainExtension<E: MaterialExtension>(pub E);

impl<E: MaterialExtension + Default> Plugin for TerrainExtensionPlugin<E>
where
    E::Data: Copy + Eq + Hash,
{
    fn build(&self, app: &mut App) {
        app.init_resource::<TerrainExtension<E>>();
        if crate::has_renderer(app) {
            let render_app = app.sub_app_mut(RenderApp);
            render_app.insert_resource(IsExtended);
            add_material_systems::<E, _>(render_app, resource_exists::<TerrainRenderer>);
        }
    }
}

/// Is in the render world if the game has an extension.
#[derive(Resource)]
struct IsExtended;

/// The extension of a game that has none.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
struct NoExtension {}

impl MaterialExtension for NoExtension {}

/// Has the ground drawn with its own fragment shader, unless the game adds an extension.
pub(super) fn add_default_material(app: &mut App) {
    app.init_resource::<TerrainExtension<NoExtension>>();
    let is_unextended = |extended: Option<Res<IsExtended>>| extended.is_none();
    add_material_systems::<NoExtension, _>(app.sub_app_mut(RenderApp), is_unextended);
}

/// Keeps the ground's material up to date with `E`, while `condition` holds.
fn add_material_systems<E, M>(render_app: &mut SubApp, condition: impl SystemCondition<M> + Copy)
where
    E: MaterialExtension<Data: Clone + Eq + Hash>,
{
    render_app
        .insert_resource(UnpreparedExtension::<E>(None))
        .add_systems(ExtractSchedule, extract_extension::<E>.run_if(condition))
        .add_systems(
            Render,
            prepare_material::<E>
                .run_if(condition)
                .after(RenderSystems::PrepareAssets)
                .before(RenderSystems::Queue),
        );
}

/// The ground's shaders and bindings, with those of an extension whose type is erased.
pub(super) struct TerrainMaterial {
    pub(super) geometry: GeometryMaterial,
    /// What the extension adds to each world's bind group.
    pub(super) extension_bindings: Vec<Binding>,
    /// The extension's bind group data.
    pub(super) extension_key: ErasedMaterialKey,
    /// Calls the extension's `specialize` with its bind group data.
    pub(super) specialize_extension: SpecializeExtension,
    has_prepass: bool,
    casts_shadows: bool,
}

type SpecializeExtension =
    fn(&mut PipelineBuilder, &ErasedMaterialKey) -> Result<(), SpecializedMeshPipelineError>;

impl TerrainMaterial {
    /// Whether the extension lets the ground be drawn in a pass.
    pub(super) fn is_drawn_in(&self, pass: Pass) -> bool {
        match pass {
            Pass::Main => true,
            Pass::Prepass => self.has_prepass,
            Pass::Shadow => self.casts_shadows,
        }
    }
}

/// The extension's latest values, until the material has been made from them.
#[derive(Resource)]
struct UnpreparedExtension<E: MaterialExtension>(Option<E>);

fn extract_extension<E: MaterialExtension>(
    extension: Extract<Res<TerrainExtension<E>>>,
    renderer: Res<TerrainRenderer>,
    mut unprepared: ResMut<UnpreparedExtension<E>>,
) {
    if extension.is_changed() || renderer.material.is_none() {
        unprepared.0 = Some(extension.0.clone());
    }
}

/// Makes the ground's material from the extension's latest values, once the images that they name are on the GPU.
fn prepare_material<E: MaterialExtension<Data: Clone + Eq + Hash>>(
    mut unprepared: ResMut<UnpreparedExtension<E>>,
    mut renderer: ResMut<TerrainRenderer>,
    mut extension_param: StaticSystemParam<E::Param>,
    device: Res<RenderDevice>,
    pipeline_cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    const NO_BINDLESS: bool = true;
    let Some(extension) = unprepared.0.take() else { return };

    // The extension's bindings share one bind group with the ground's.
    let mut entries = material_layout();
    entries.extend(E::bind_group_layout_entries(&device, NO_BINDLESS));
    let layout = BindGroupLayoutDescriptor::new(LABEL, &entries);
    let gpu_layout = pipeline_cache.get_bind_group_layout(&layout);
    let bind_group =
        extension.unprepared_bind_group(&gpu_layout, &device, &mut extension_param, NO_BINDLESS);
    let mut extension_bindings = match bind_group {
        Ok(bind_group) => bind_group.bindings.0,
        Err(AsBindGroupError::RetryNextUpdate) => {
            unprepared.0 = Some(extension);
            return;
        }
        Err(error) => {
            error_once!("the terrain extension `{}` cannot be bound: {error}", E::type_path());
            return;
        }
    };
    upload_plain_data(&mut extension_bindings, &device);

    let shader = |own: ShaderRef, default_path: &'static str| match own {
        ShaderRef::Default => assets.load(default_path),
        ShaderRef::Handle(handle) => handle,
        ShaderRef::Path(path) => assets.load(path),
    };
    renderer.material = Some(TerrainMaterial {
        geometry: GeometryMaterial {
            label: LABEL,
            layout,
            vertex_shader: shader(E::vertex_shader(), VERTEX_SHADER),
            fragment_shader: shader(E::fragment_shader(), FRAGMENT_SHADER),
            prepass_vertex_shader: shader(E::prepass_vertex_shader(), VERTEX_SHADER),
            prepass_fragment_shader: shader(E::prepass_fragment_shader(), PREPASS_FRAGMENT_SHADER),
        },
        extension_bindings,
        extension_key: ErasedMaterialKey::new(extension.bind_group_data()),
        specialize_extension: specialize_extension::<E>,
        has_prepass: E::enable_prepass(),
        casts_shadows: E::enable_shadows(),
    });
    for world in renderer.worlds.values_mut() {
        world.bind_group = None;
    }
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

fn specialize_extension<E: MaterialExtension<Data: Clone>>(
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
