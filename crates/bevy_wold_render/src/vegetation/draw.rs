//! The pipelines and draw calls of vegetation's meshes and impostors.
//!
//! Leaves are cut out, and levels cross-faded, only where depth is written. The main pass then draws
//! with a depth test of `Equal` and no discard, so the GPU rejects each hidden pixel before shading it.

use bevy::core_pipeline::core_3d::Opaque3d;
use bevy::material::key::ErasedMaterialKey;
use bevy::mesh::VertexBufferLayout;
use bevy::pbr::{MATERIAL_BIND_GROUP_INDEX, MeshPipelineKey};
use bevy::prelude::*;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::*;
use bevy::shader::ShaderDefVal;
use wold_vegetation::species::{AZIMUTHS, ELEVATIONS};

use super::LABEL;
use super::bindings::{DRAW_BIND_GROUP_INDEX, draw_layout};
use super::buffers::InstanceTransform;
use super::draw_count::LoggedDraw;
use super::renderer::VegetationRenderer;
use crate::phases::{Geometry, GeometryView, Pass, PipelineBuilder, Subset, ViewKind};

/// In a cascade whose texels are more metres than this, the shadow's bias hides a crown's depth, so flat impostors do.
const MAX_SELF_SHADOWING_TEXEL: f32 = 0.6;

/// The plants and rocks that are drawn as meshes, or with `IS_IMPOSTOR` as one quad each that faces the view.
pub(super) struct Plants<const IS_IMPOSTOR: bool>;
pub(super) type Meshes = Plants<false>;
pub(super) type Impostors = Plants<true>;

/// What tells vegetation's pipelines apart, besides the pass and the view.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct VegetationPipelineKey {
    /// Whether a depth pass fills the G-buffer, so that screen-space reflections show plants.
    ///
    /// The main pass shades them all the same, since the G-buffer cannot hold the light that leaves let through.
    writes_gbuffer: bool,
    /// Whether the dither between levels changes in every frame, for temporal anti-aliasing to blend.
    has_temporal_dither: bool,
    /// Whether impostors write their baked depth, so that they shade themselves as their meshes do.
    has_impostor_depth: bool,
    /// The bind group data of the game's extension.
    extension: ErasedMaterialKey,
}

impl<const IS_IMPOSTOR: bool> Geometry for Plants<IS_IMPOSTOR> {
    type Renderer = VegetationRenderer;
    type Key = VegetationPipelineKey;
    type MainPhase = Opaque3d;

    const LABEL: &'static str = LABEL;
    const IS_ALPHA_TESTED: bool = true;
    // They come after the two sets of the ground's patches.
    const DEPTH_ORDER: u8 = 2 + IS_IMPOSTOR as u8;

    /// They are queued even while none is loaded, so that their pipelines are ready for the first.
    fn key(renderer: &VegetationRenderer, pass: Pass, view: &GeometryView) -> Option<Self::Key> {
        let extension = &renderer.extension.as_ref()?.prepared;
        let is_seen =
            renderer.worlds.values().any(|world| world.visibility.is_seen_by(&view.layers));
        // An extension cannot turn the depth passes off, since the main pass draws only what they have.
        let is_drawn = pass == Pass::Depth || extension.is_drawn_in(pass);
        (is_seen && is_drawn).then(|| VegetationPipelineKey {
            writes_gbuffer: pass == Pass::Depth && view.features().has_reflections,
            has_temporal_dither: pass == Pass::Depth && view.features().is_jittered,
            has_impostor_depth: IS_IMPOSTOR
                && view.kind == ViewKind::Cascade
                && view.pixel_metres(0.0) < MAX_SELF_SHADOWING_TEXEL,
            extension: extension.key.clone(),
        })
    }

    fn specialize(
        renderer: &VegetationRenderer,
        key: &Self::Key,
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let shared = renderer.shared.as_ref().expect("there is a key only once there is a world");
        let extension = renderer.extension.as_ref().expect("the key was made from it");
        let custom = &extension.prepared.shaders;

        let fragment_shader = if builder.pass == Pass::Main || key.writes_gbuffer {
            custom.fragment.as_ref().unwrap_or(&shared.fragment_shader)
        } else {
            &shared.depth_fragment_shader
        };
        builder
            .set_shaders(custom.vertex.as_ref().unwrap_or(&shared.vertex_shader), fragment_shader);
        define_shader_features(builder, key, IS_IMPOSTOR);
        builder.emulate_early_depth();

        let descriptor = &mut builder.descriptor;
        descriptor.layout[DRAW_BIND_GROUP_INDEX] = draw_layout();
        descriptor.layout[MATERIAL_BIND_GROUP_INDEX] = extension.layout.clone();
        descriptor.vertex.buffers = if IS_IMPOSTOR { Vec::new() } else { mesh_vertex_layouts() };
        descriptor.primitive.cull_mode = None;
        if builder.pass == Pass::Main
            && let Some(depth) = &mut descriptor.depth_stencil
        {
            depth.depth_compare = Some(CompareFunction::Equal);
            depth.depth_write_enabled = Some(false);
        }
        (extension.prepared.specialize)(builder, &key.extension)
    }

    fn draw<'w>(
        renderer: &'w VegetationRenderer,
        view: Entity,
        subset: Subset,
        pass: &mut TrackedRenderPass<'w>,
    ) {
        // Plants are culled only once there is a depth pyramid.
        if subset == Subset::Early {
            return;
        }
        let Some(shared) = &renderer.shared else { return };
        let Some(extension) = &renderer.extension else { return };
        pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, &extension.bind_group, &[]);

        for world in renderer.worlds.values() {
            let Some(draws) = world.buffers.batches.views.get(&view) else { continue };
            let Some(frame) = &world.frame else { continue };
            let Some(bind_groups) = &world.bind_groups else { continue };
            let Some(commands) = world.buffers.batches.commands.buffer() else { continue };
            let Some(transforms) = world.buffers.mesh_transforms.buffer() else { continue };

            let mut log = world.draw_log.lock();
            for draw in if IS_IMPOSTOR { &draws.impostors } else { &draws.meshes } {
                let species = &frame.layers[draw.layer].species;
                let bind_groups = bind_groups.of(species);
                if IS_IMPOSTOR {
                    pass.set_bind_group(DRAW_BIND_GROUP_INDEX, &bind_groups.impostors, &[]);
                    pass.set_index_buffer(shared.quad_indices.slice(..), IndexFormat::Uint16);
                } else {
                    // Not every GPU lets an indirect draw say its first instance, so the buffer starts there.
                    let start = u64::from(draw.first_output) * InstanceTransform::SHADER_SIZE.get();
                    pass.set_bind_group(DRAW_BIND_GROUP_INDEX, &bind_groups.meshes, &[]);
                    pass.set_vertex_buffer(0, transforms.slice(start..));
                    pass.set_vertex_buffer(1, species.vertices.slice(..));
                    pass.set_index_buffer(species.indices.slice(..), IndexFormat::Uint32);
                }
                shared.indirect.draw(pass, commands, draw.command..draw.command + 1);
                log.push(LoggedDraw { command: draw.command, level: draw.level });
            }
        }
    }
}

/// A mesh's two vertex buffers: the transforms of its instances, and its vertices.
fn mesh_vertex_layouts() -> Vec<VertexBufferLayout> {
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
    vec![transforms, vertices]
}

/// Tells the shaders what they draw, and what the pass has them write.
fn define_shader_features(
    builder: &mut PipelineBuilder,
    key: &VegetationPipelineKey,
    is_impostor: bool,
) {
    let descriptor = &builder.descriptor;
    let samples = descriptor.multisample.count;
    let has_targets = descriptor.fragment.as_ref().is_some_and(|stage| !stage.targets.is_empty());
    let is_shadow_map = builder.pass == Pass::Shadow;
    let writes_sample_mask = builder.pass == Pass::Depth && samples > 1;
    // Where the GPU cannot keep what lies before a cascade's near plane, the shader has to.
    let is_cascade = builder.mesh_key.contains(MeshPipelineKey::UNCLIPPED_DEPTH_ORTHO);
    let writes_depth =
        key.has_impostor_depth || (is_cascade && !descriptor.primitive.unclipped_depth);

    builder.define(ShaderDefVal::UInt("SAMPLES".into(), samples));
    builder.define(ShaderDefVal::UInt("AZIMUTHS".into(), AZIMUTHS as u32));
    builder.define(ShaderDefVal::UInt("ELEVATIONS".into(), ELEVATIONS as u32));
    for (name, is_on) in [
        ("IMPOSTOR", is_impostor),
        ("SHADOW_MAP", is_shadow_map),
        ("TEMPORAL_DITHER", key.has_temporal_dither),
        ("WRITES_DEPTH", writes_depth),
        ("WRITES_GBUFFER", key.writes_gbuffer),
        ("WRITES_SAMPLE_MASK", writes_sample_mask),
        ("HAS_OUTPUT", has_targets || writes_depth || writes_sample_mask),
    ] {
        if is_on {
            builder.define(name);
        }
    }
}
