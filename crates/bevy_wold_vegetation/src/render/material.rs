//! The proxies, and the material through which Bevy builds their pipelines.

use bevy::camera::visibility::RenderLayers;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::{
    MATERIAL_BIND_GROUP_INDEX, MaterialPipeline, MaterialPipelineKey, MeshPipelineKey,
};
use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::shader::{ShaderDefVal, ShaderRef};
use wold_vegetation::species::{AZIMUTHS, ELEVATIONS};

use super::bindings::drawing_layout;
use super::scenery::Proxies;
use crate::StreamedVegetation;
use bevy_wold_render::instancing::proxy;

const MESH_SHADER: &str = "embedded://bevy_wold_vegetation/render/shaders/mesh.wgsl";
const IMPOSTOR_SHADER: &str = "embedded://bevy_wold_vegetation/render/shaders/impostor.wgsl";

/// It binds nothing. Each species has a bind group of its own, which the draw sets.
#[derive(Asset, AsBindGroup, TypePath, Clone, Default)]
pub(super) struct PlantMaterial<const IS_IMPOSTOR: bool> {}

impl<const IS_IMPOSTOR: bool> Material for PlantMaterial<IS_IMPOSTOR> {
    fn vertex_shader() -> ShaderRef {
        if IS_IMPOSTOR { IMPOSTOR_SHADER } else { MESH_SHADER }.into()
    }

    fn fragment_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn prepass_vertex_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn prepass_fragment_shader() -> ShaderRef {
        Self::vertex_shader()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Mask(0.5)
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        use VertexFormat::*;
        descriptor.vertex.buffers = if IS_IMPOSTOR {
            vec![VertexBufferLayout::from_vertex_formats(
                VertexStepMode::Instance,
                [Float32x2, Uint32x2, Uint32x4],
            )]
        } else {
            let seats =
                VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, [Float32x4; 4]);
            let vertices = VertexBufferLayout::from_vertex_formats(
                VertexStepMode::Vertex,
                [Float32x3, Float32x2, Snorm8x4, Unorm8x4, Uint8x4],
            );
            vec![seats, vertices.offset_locations_by(4)]
        };
        descriptor.layout[MATERIAL_BIND_GROUP_INDEX] = drawing_layout();
        descriptor.primitive.cull_mode = None;
        let numbers = [
            ("SAMPLES", descriptor.multisample.count),
            ("AZIMUTHS", AZIMUTHS as u32),
            ("ELEVATIONS", ELEVATIONS as u32),
        ];
        let mut defs: Vec<ShaderDefVal> =
            numbers.map(|(name, value)| ShaderDefVal::UInt(name.into(), value)).into();
        // An impostor gives the sun's shadow map its true depth, so that it shades itself as its mesh does.
        let is_cascade = key.mesh_key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO);
        defs.extend(
            (IS_IMPOSTOR && is_cascade
                || descriptor
                    .vertex
                    .shader_defs
                    .contains(&"UNCLIPPED_DEPTH_ORTHO_EMULATION".into()))
            .then(|| "WRITES_DEPTH".into()),
        );
        descriptor
            .fragment
            .iter_mut()
            .for_each(|fragment| fragment.shader_defs.extend(defs.clone()));
        descriptor.vertex.shader_defs.extend(defs);
        Ok(())
    }
}

type Materials<'w> =
    (ResMut<'w, Assets<PlantMaterial<false>>>, ResMut<'w, Assets<PlantMaterial<true>>>);
type Worlds<'w, 's> = Query<
    'w,
    's,
    (
        Entity,
        Option<&'static StreamedVegetation>,
        Option<&'static Proxies>,
        Option<&'static RenderLayers>,
    ),
    Or<(With<StreamedVegetation>, With<Proxies>)>,
>;

/// Gives proxies to each world that has any vegetation, so that a bare one compiles no shaders for it.
pub(super) fn attach(
    mut commands: Commands,
    worlds: Worlds,
    own_layers: Query<&RenderLayers, With<Mesh3d>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: Materials,
) {
    for (entity, growth, old, layers) in &worlds {
        let layers = layers.cloned().unwrap_or_default();
        let is_current = |proxy: &Entity| own_layers.get(*proxy) == Ok(&layers);
        if growth.is_some() && old.is_some_and(|old| old.entities.iter().all(is_current)) {
            continue;
        }
        if let Some(old) = old {
            old.entities.iter().for_each(|&proxy| commands.entity(proxy).try_despawn());
            commands.entity(entity).remove::<Proxies>();
        }
        if growth.is_some_and(|growth| !growth.stream.layers.is_empty()) {
            let mesh = Mesh3d(meshes.add(Triangle3d::default()));
            let entities = [
                commands
                    .spawn((
                        proxy(mesh.clone(), materials.0.add(PlantMaterial {}), layers.clone()),
                        ChildOf(entity),
                    ))
                    .id(),
                commands
                    .spawn((
                        proxy(mesh, materials.1.add(PlantMaterial {}), layers),
                        ChildOf(entity),
                    ))
                    .id(),
            ];
            commands
                .entity(entity)
                .insert(Proxies { entities, frame: None })
                .insert_if_new(Visibility::default());
        }
    }
}
