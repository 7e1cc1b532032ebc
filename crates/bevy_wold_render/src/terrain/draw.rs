//! The pipelines and draw calls of the ground's patches.
//!
//! A fragment shader that may discard is slower, so only the patches with holes get one.

use bevy::core_pipeline::core_3d::{AlphaMask3d, Opaque3d};
use bevy::material::key::ErasedMaterialKey;
use bevy::pbr::MATERIAL_BIND_GROUP_INDEX;
use bevy::prelude::*;
use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::{Face, IndexFormat, SpecializedMeshPipelineError};

use super::DebugView;
use super::cull::{PatchDraws, ViewDraws};
use super::patches::PatchInstance;
use super::renderer::{LABEL, RenderTerrain, TerrainRenderer, bind_group_layout};
use crate::culling::IndirectDraws;
use crate::extension::PreparedExtension;
use crate::phases::{Geometry, GeometryPhase, GeometryView, Pass, PipelineBuilder, Subset};

/// One of the two sets of patches, each of which has its own pipelines.
pub(crate) trait PatchSet: Send + Sync + 'static {
    /// The phase of the main pass that draws it.
    type MainPhase: GeometryPhase;

    /// Its share of a view's draws.
    fn draws(view: &ViewDraws) -> &PatchDraws;
}

/// The patches in which no stamp makes a hole.
pub(super) struct SolidPatches;

impl PatchSet for SolidPatches {
    type MainPhase = Opaque3d;

    fn draws(view: &ViewDraws) -> &PatchDraws {
        &view.solid
    }
}

/// The patches in which stamps may make holes.
pub(super) struct PatchesWithHoles;

impl PatchSet for PatchesWithHoles {
    type MainPhase = AlphaMask3d;

    fn draws(view: &ViewDraws) -> &PatchDraws {
        &view.with_holes
    }
}

/// What tells the ground's pipelines apart, besides the pass and the view.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct TerrainPipelineKey {
    /// It is `None` in a pass that does not work out the ground's materials.
    shading: Option<ShadingKey>,
    /// The bind group data of the game's extension.
    extension: ErasedMaterialKey,
}

/// What tells apart the pipelines that work out the ground's materials.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ShadingKey {
    debug_view: DebugView,
    is_simple: bool,
    has_large_textures: bool,
}

/// Whether the ground goes into a view's G-buffer, for Bevy's deferred lighting, and so is left out of its main pass.
fn is_deferred(view: &GeometryView, extension: &PreparedExtension, debug_view: DebugView) -> bool {
    let features = view.features();
    let shaders = &extension.shaders;
    let has_deferred_shader = shaders.fragment.is_none() || shaders.deferred_fragment.is_some();
    (features.defers_materials || features.has_reflections)
        && has_deferred_shader
        && extension.is_drawn_in(Pass::Depth)
        && debug_view == DebugView::Lit
}

impl<S: PatchSet> Geometry for S {
    type Renderer = TerrainRenderer;
    type Key = TerrainPipelineKey;
    type MainPhase = S::MainPhase;

    const LABEL: &'static str = LABEL;
    const IS_ALPHA_TESTED: bool = S::MainPhase::IS_ALPHA_MASK;
    const DEPTH_ORDER: u8 = Self::IS_ALPHA_TESTED as u8;

    /// A set is queued even while it is empty, so that its pipeline is ready for the first hole.
    fn key(renderer: &TerrainRenderer, pass: Pass, view: &GeometryView) -> Option<Self::Key> {
        let extension =
            renderer.extension.as_ref().filter(|extension| extension.is_drawn_in(pass))?;
        let mut worlds = renderer.worlds.values();
        let frame = &worlds.find(|world| world.visibility.is_seen_by(&view.layers))?.frame;

        let is_deferred = is_deferred(view, extension, frame.debug_view);
        if pass == Pass::Main && is_deferred {
            return None;
        }
        let has_large = |world: &RenderTerrain| world.frame.materials.layout().large.materials > 0;
        let shading = (pass == Pass::Main || is_deferred).then(|| ShadingKey {
            debug_view: frame.debug_view,
            is_simple: frame.has_simple_shading,
            has_large_textures: renderer.worlds.values().any(has_large),
        });
        Some(TerrainPipelineKey { shading, extension: extension.key.clone() })
    }

    fn specialize(
        renderer: &TerrainRenderer,
        key: &Self::Key,
        builder: &mut PipelineBuilder,
    ) -> Result<(), SpecializedMeshPipelineError> {
        let shared = renderer.shared.as_ref().expect("there is a key only once there is a world");
        let extension = renderer.extension.as_ref().expect("the key was made from it");
        let custom = &extension.shaders;

        let is_main = builder.pass == Pass::Main;
        let custom_vertex = if is_main { &custom.vertex } else { &custom.prepass_vertex };
        let (custom_fragment, own_fragment) = match key.shading {
            Some(_) if is_main => (&custom.fragment, &shared.fragment_shader),
            Some(_) => (&custom.deferred_fragment, &shared.fragment_shader),
            None => (&custom.prepass_fragment, &shared.depth_fragment_shader),
        };
        builder.set_shaders(
            custom_vertex.as_ref().unwrap_or(&shared.vertex_shader),
            custom_fragment.as_ref().unwrap_or(own_fragment),
        );
        if let Some(shading) = key.shading {
            builder.define(shading.debug_view.shader_def());
            if shading.is_simple {
                builder.define("SIMPLE_SHADING");
            }
            if shading.has_large_textures {
                builder.define("LARGE_TEXTURES");
            }
        }

        if extension.is_drawn_in(Pass::Depth) {
            builder.emulate_early_depth();
        }

        let descriptor = &mut builder.descriptor;
        descriptor.layout[MATERIAL_BIND_GROUP_INDEX] = bind_group_layout(extension);
        descriptor.vertex.buffers = vec![PatchInstance::vertex_layout()];
        descriptor.primitive.cull_mode = Some(Face::Back);
        (extension.specialize)(builder, &key.extension)
    }

    fn draw<'w>(
        renderer: &'w TerrainRenderer,
        view: Entity,
        subset: Subset,
        pass: &mut TrackedRenderPass<'w>,
    ) {
        let Some(shared) = &renderer.shared else { return };
        for world in renderer.worlds.values() {
            let Some(draws) = world.culled.views.get(&view) else { continue };
            let Some(bind_group) = &world.bind_group else { continue };
            let Some(instances) = world.culled.instances.buffer() else { continue };
            pass.set_bind_group(MATERIAL_BIND_GROUP_INDEX, bind_group, &[]);
            pass.set_vertex_buffer(0, instances.slice(..));
            pass.set_index_buffer(shared.indices.buffer.slice(..), IndexFormat::Uint16);
            draw_patches(world, &shared.indirect, view, S::draws(draws), subset, pass);
        }
    }
}

/// Makes the draw calls for a subset of some of one world's patches, and logs them.
fn draw_patches<'w>(
    world: &'w RenderTerrain,
    indirect: &'w IndirectDraws,
    view: Entity,
    draws: &PatchDraws,
    subset: Subset,
    pass: &mut TrackedRenderPass<'w>,
) {
    let mut log = world.draw_log.lock();
    match draws {
        // With no occlusion culling, all patches are drawn early.
        PatchDraws::Direct(_) if subset == Subset::Late => {}
        PatchDraws::Direct(batches) => {
            for batch in batches {
                pass.draw_indexed(batch.indices.clone(), 0, batch.instances.clone());
                log.count.draws += 1;
                log.count.triangles += (batch.indices.len() / 3 * batch.instances.len()) as u64;
            }
        }
        PatchDraws::Indirect(patches) => {
            let occludable = &world.culled.occludable[&view];
            if let Some(commands) = occludable.commands.buffer()
                && !patches.is_empty()
            {
                let range = occludable.command_range(patches, subset);
                indirect.draw(pass, commands, range.clone());
                log.count.draws += 1;
                log.indirect.push((view, range));
            }
        }
    }
}
