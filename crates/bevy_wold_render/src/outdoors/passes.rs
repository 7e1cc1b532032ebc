//! Keeps the land's maps up to date on the GPU. `land.wgsl` says what they hold.
//!
//! A level's cover is made again when its land or its occluders change, and its shadows also when
//! the light moves. Each level starts from the next coarser one, so a change runs down to the finest.

use std::sync::Arc;

use bevy::asset::load_embedded_asset;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice, RenderQueue};
use wold_sky::land::{LEVEL_REACH, LandLevel, MAX_LEVELS};

use super::maps::{FIRST_LAND_LAYER, MAP_FORMAT, MAP_TEXELS, OutdoorMaps, layer_view, write_layer};
use super::occluders::{
    DEPTH_FORMAT, OCCLUDER_LEVELS, OccluderDraw, OccluderPlanner, draw_occluders,
};
use super::{Occluder, OutdoorFrame};
use crate::gpu_data::{create_sampler, uniform_bytes};
use crate::mesh_drawer::MeshDrawer;

const LABEL: &str = "wold land maps";
/// The far shadows show from this share of the cascades' reach. `shadows.wgsl` has it too.
const FADE_START: f32 = 0.75;
/// While the light is within this many radians of where a level has it, that level waits for its turn.
const MAX_LIGHT_LAG: f32 = 0.002;
/// The canopy is made again once this share of the leaves has fallen or grown.
const MAX_LEAF_LAG: f32 = 0.02;

/// One level, as its passes know it. `land.wgsl` mirrors this.
#[derive(ShaderType)]
struct LevelUniform {
    /// The unit vector towards the light.
    to_light: Vec3,
    /// The height that its maps count from.
    base_height: f32,
    /// Its north-west corner, in the texels of the next coarser level.
    corner_in_coarser: Vec2,
    coarser_base_height: f32,
    texel_metres: f32,
    has_coarser: u32,
    has_occluders: u32,
    /// The share of the leaves that have fallen.
    fallen_leaves: f32,
}

/// What a level's maps were last made from.
#[derive(Default)]
struct MadeFrom {
    land: Option<LandLevel>,
    /// It is `None` if some of them could not be drawn yet.
    occluders: Option<Arc<[Occluder]>>,
    /// The occluders that were drawn.
    drawn: Vec<Occluder>,
    fallen_leaves: f32,
    /// It is `None` if the shadows are of other land.
    to_light: Option<Vec3>,
}

/// What must be done to one level in this frame.
struct LevelWork {
    number: usize,
    uniform: LevelUniform,
    occluders: Option<Vec<OccluderDraw>>,
    writes_cover: bool,
    sweeps_shadows: bool,
}

/// The inputs and pipelines of the passes.
#[derive(Resource)]
pub(super) struct LandPasses {
    land: Texture,
    occluder_depths: Texture,
    sampler: Sampler,
    cover_pipeline: CachedComputePipelineId,
    shadow_pipeline: CachedComputePipelineId,
    /// The texture that the maps were made in.
    target: Option<TextureId>,
    made_from: [MadeFrom; MAX_LEVELS],
    /// Counts the frames, to give the levels turns while the light moves slowly.
    turn: usize,
    /// From the coarsest level.
    work: Vec<LevelWork>,
}

impl FromWorld for LandPasses {
    fn from_world(world: &mut World) -> Self {
        let device = world.resource::<RenderDevice>();
        let texture = |format: TextureFormat, layers: usize, usage: TextureUsages| {
            device.create_texture(&TextureDescriptor {
                label: Some(LABEL),
                size: Extent3d {
                    width: MAP_TEXELS,
                    height: MAP_TEXELS,
                    depth_or_array_layers: layers as u32,
                },
                mip_level_count: 1,
                sample_count: 1,
                dimension: TextureDimension::D2,
                format,
                usage: usage | TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
            })
        };
        let pipeline = |entry_point: &'static str| {
            world.resource::<PipelineCache>().queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some(LABEL.into()),
                layout: vec![layout()],
                shader: load_embedded_asset!(&*world, "land.wgsl"),
                entry_point: Some(entry_point.into()),
                ..default()
            })
        };
        Self {
            land: texture(TextureFormat::Rg32Uint, MAX_LEVELS, TextureUsages::COPY_DST),
            occluder_depths: texture(
                DEPTH_FORMAT,
                OCCLUDER_LEVELS,
                TextureUsages::RENDER_ATTACHMENT,
            ),
            sampler: create_sampler(device, LABEL, AddressMode::ClampToEdge, 1),
            cover_pipeline: pipeline("write_cover"),
            shadow_pipeline: pipeline("sweep_shadows"),
            target: None,
            made_from: default(),
            turn: 0,
            work: Vec::new(),
        }
    }
}

/// The layout of `land.wgsl`.
fn layout() -> BindGroupLayoutDescriptor {
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::COMPUTE,
        (
            uniform_buffer::<LevelUniform>(false),
            texture_2d(TextureSampleType::Uint),
            texture_2d(TextureSampleType::Float { filterable: false }),
            texture_2d(TextureSampleType::Float { filterable: true }),
            sampler(SamplerBindingType::Filtering),
            texture_storage_2d(MAP_FORMAT, StorageTextureAccess::WriteOnly),
        ),
    );
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// Uploads the levels that have changed, and lists this frame's work.
pub(super) fn plan_passes(
    mut passes: ResMut<LandPasses>,
    mut maps: ResMut<OutdoorMaps>,
    frame: Res<OutdoorFrame>,
    mut planner: OccluderPlanner,
    pipeline_cache: Res<PipelineCache>,
    queue: Res<RenderQueue>,
) {
    let passes = &mut *passes;
    passes.work.clear();
    let target = maps.texture.as_ref().map(Texture::id);
    if passes.target != target {
        passes.target = target;
        passes.made_from = default();
    }
    let is_compiled = |pipeline| pipeline_cache.get_compute_pipeline(pipeline).is_some();
    maps.has_land = target.is_some()
        && !frame.cameras.is_empty()
        && is_compiled(passes.cover_pipeline)
        && is_compiled(passes.shadow_pipeline);
    if !maps.has_land {
        return;
    }

    passes.turn += 1;
    let mut has_coarser_changed = false;
    for (index, level) in frame.levels.iter().enumerate().rev() {
        let number = frame.finest_level + index;
        let made_from = &mut passes.made_from[number];
        let is_new_land = made_from.upload_land(level, &passes.land, number, &queue);
        let occluders = (number < OCCLUDER_LEVELS)
            .then(|| made_from.plan_occluders(&frame, level, is_new_land, &mut planner))
            .flatten();
        let has_leaves_changed =
            (made_from.fallen_leaves - frame.fallen_leaves).abs() > MAX_LEAF_LAG;
        let writes_cover =
            has_coarser_changed || is_new_land || occluders.is_some() || has_leaves_changed;
        if writes_cover {
            has_coarser_changed = true;
            made_from.fallen_leaves = frame.fallen_leaves;
            made_from.to_light = None;
        }

        // A level that lies within the cascades needs no shadows.
        let reach = (level.texel_metres * LEVEL_REACH) as f32 * std::f32::consts::SQRT_2;
        let shows_shadows = frame.has_shadows && reach > FADE_START * frame.uniform.cascades_end;
        let has_turn = passes.turn % frame.levels.len() == index;
        let max_lag = if has_turn { 0.0 } else { MAX_LIGHT_LAG };
        let lags =
            made_from.to_light.is_none_or(|old| old.distance(frame.uniform.to_light) > max_lag);
        let sweeps_shadows = shows_shadows && lags;
        if sweeps_shadows {
            made_from.to_light = Some(frame.uniform.to_light);
        }
        if writes_cover || sweeps_shadows {
            let uniform = LevelUniform::new(&frame, index);
            passes.work.push(LevelWork {
                number,
                uniform,
                occluders,
                writes_cover,
                sweeps_shadows,
            });
        }
    }
    // A level that is out of use misses the changes of those above it.
    for made_from in &mut passes.made_from[..frame.finest_level] {
        *made_from = default();
    }
}

impl MadeFrom {
    /// Uploads a level into the layer with its `number`, and returns true, unless it is there already.
    fn upload_land(
        &mut self,
        level: &LandLevel,
        texture: &Texture,
        number: usize,
        queue: &RenderQueue,
    ) -> bool {
        if self.land.as_ref().is_some_and(|old| Arc::ptr_eq(&old.texels, &level.texels)) {
            return false;
        }
        let words: Vec<[u32; 2]> =
            level.texels.values().iter().map(|texel| texel.to_words()).collect();
        write_layer(queue, texture, number as u32, MAP_TEXELS, bytemuck::cast_slice(&words));
        self.land = Some(level.clone());
        true
    }

    /// The draws of a level's occluders, unless the level and they are as they were.
    fn plan_occluders(
        &mut self,
        frame: &OutdoorFrame,
        level: &LandLevel,
        is_new_land: bool,
        planner: &mut OccluderPlanner,
    ) -> Option<Vec<OccluderDraw>> {
        let was_drawn = !is_new_land && self.occluders.is_some();
        if was_drawn
            && self.occluders.as_ref().is_some_and(|old| Arc::ptr_eq(old, &frame.occluders))
        {
            return None;
        }
        self.occluders = Some(Arc::clone(&frame.occluders));
        let shows = |occluder: &&Occluder| {
            occluder.shows_in(level.area(), level.texel_metres) && planner.can_draw(occluder)
        };
        let shown: Vec<Occluder> = frame.occluders.iter().filter(shows).copied().collect();
        if was_drawn && shown == self.drawn {
            return None;
        }
        let (draws, are_compiled) = planner.plan(&shown, level);
        self.drawn = shown;
        if !are_compiled {
            self.occluders = None;
        }
        Some(draws)
    }
}

impl LevelUniform {
    /// The uniform of the level with an index among a frame's.
    fn new(frame: &OutdoorFrame, index: usize) -> Self {
        let level = &frame.levels[index];
        let coarser = frame.levels.get(index + 1).unwrap_or(level);
        Self {
            to_light: frame.uniform.to_light,
            base_height: level.middle().height,
            corner_in_coarser: ((level.area().low - coarser.area().low) / coarser.texel_metres)
                .as_vec2(),
            coarser_base_height: coarser.middle().height,
            texel_metres: level.texel_metres as f32,
            has_coarser: (index + 1 < frame.levels.len()).into(),
            has_occluders: (frame.finest_level + index < OCCLUDER_LEVELS).into(),
            fallen_leaves: frame.fallen_leaves,
        }
    }
}

/// Does this frame's work, from the coarsest level down.
pub(super) fn run_passes(
    passes: Res<LandPasses>,
    maps: Res<OutdoorMaps>,
    pipeline_cache: Res<PipelineCache>,
    drawer: MeshDrawer,
    mut context: RenderContext,
) {
    let Some(target) = &maps.texture else { return };
    for work in &passes.work {
        let depths =
            layer_view(&passes.occluder_depths, work.number.min(OCCLUDER_LEVELS - 1) as u32);
        if let Some(draws) = &work.occluders {
            draw_occluders(&mut context, &drawer, &depths, draws);
        }
        let land = layer_view(&passes.land, work.number as u32);
        let uniform = context.render_device().create_buffer_with_data(&BufferInitDescriptor {
            label: Some(LABEL),
            contents: &uniform_bytes(&work.uniform),
            usage: BufferUsages::UNIFORM,
        });

        let mut dispatch = |pipeline: CachedComputePipelineId, layer: u32, [x, y]: [u32; 2]| {
            let Some(pipeline) = pipeline_cache.get_compute_pipeline(pipeline) else { return };
            // The coarsest level ignores the layer that it is given here.
            let coarser = layer_view(target, (layer + 2) % target.depth_or_array_layers());
            let map = layer_view(target, layer);
            let resources =
                (uniform.as_entire_binding(), &land, &depths, &coarser, &passes.sampler, &map);
            let layout = pipeline_cache.get_bind_group_layout(&layout());
            let entries = BindGroupEntries::sequential(resources);
            let bind_group = context.render_device().create_bind_group(LABEL, &layout, &entries);

            let descriptor = ComputePassDescriptor { label: Some(LABEL), timestamp_writes: None };
            let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &bind_group, &[]);
            pass.dispatch_workgroups(x, y, 1);
        };
        let cover_layer = FIRST_LAND_LAYER + 2 * work.number as u32;
        if work.writes_cover {
            dispatch(passes.cover_pipeline, cover_layer, [MAP_TEXELS / 8; 2]);
        }
        if work.sweeps_shadows {
            dispatch(passes.shadow_pipeline, cover_layer + 1, [MAP_TEXELS / 32, 1]);
        }
    }
}
