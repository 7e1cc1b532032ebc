//! Each camera's depth pyramid, or hierarchical Z-buffer. `pyramid_layout.wgsl` says what it holds.
//!
//! Bevy's own pyramid exists only under its `OcclusionCulling`, and needs 12 storage textures to build.

use bevy::camera::MainPassResolutionOverride;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderContext, RenderDevice, ViewQuery};
use bevy::render::view::{ExtractedView, ViewDepthTexture};

use super::volumes::clip_from_world;
use crate::Renderer;
use crate::gpu_data::uniform_bytes;
use crate::phases::GeometryViews;

const LABEL: &str = "wold depth pyramid";
const SHADER: &str = "embedded://bevy_wold_render/culling/depth_pyramid.wgsl";
/// Pixels along the side of each level's cells.
const CELL_PIXELS: [u32; 3] = [8, 32, 128];
/// Invocations along the side of a workgroup.
const WORKGROUP_SIDE: u32 = 8;

/// `pyramid_layout.wgsl` mirrors this, and says what each field holds.
#[derive(ShaderType)]
struct PyramidView {
    clip_from_world: Mat4,
    previous_clip_from_world: Mat4,
    origin: UVec2,
    size: UVec2,
}

/// The layout of bind group 1 in a shader that imports `occlusion.wgsl`.
pub(crate) fn occlusion_layout() -> BindGroupLayoutDescriptor {
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::COMPUTE,
        (uniform_buffer::<PyramidView>(false), storage_buffer_read_only_sized(false, None)),
    );
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// The layout of the bind group with which a pyramid is built.
fn reduction_layout(is_multisampled: bool) -> BindGroupLayoutDescriptor {
    let depth = if is_multisampled { texture_depth_2d_multisampled() } else { texture_depth_2d() };
    let entries = BindGroupLayoutEntries::sequential(
        ShaderStages::COMPUTE,
        (uniform_buffer::<PyramidView>(false), storage_buffer_sized(false, None), depth),
    );
    BindGroupLayoutDescriptor::new(LABEL, &entries)
}

/// The depth pyramids of all cameras that have depth passes.
#[derive(Resource)]
pub(crate) struct DepthPyramids {
    /// By the camera's entity in the render world.
    cameras: EntityHashMap<DepthPyramid>,
    /// A pyramid of no pixels, which hides nothing.
    empty: PyramidBuffers,
    /// Each pair is queued when a camera first needs it.
    single_sampled_pipelines: Option<ReductionPipelines>,
    multisampled_pipelines: Option<ReductionPipelines>,
}

impl FromWorld for DepthPyramids {
    fn from_world(world: &mut World) -> Self {
        Self {
            cameras: default(),
            empty: PyramidBuffers::new(UVec2::ZERO, world.resource(), world.resource()),
            single_sampled_pipelines: None,
            multisampled_pipelines: None,
        }
    }
}

impl DepthPyramids {
    /// The bind group of [`occlusion_layout`] for a camera. With `None`, it is one that hides nothing.
    pub(crate) fn bind_group(&self, camera: Option<Entity>) -> &BindGroup {
        let pyramid = camera.and_then(|camera| self.cameras.get(&camera));
        &pyramid.map_or(&self.empty, |pyramid| &pyramid.buffers).occlusion_bind_group
    }
}

/// The pipelines of the two entry points of `depth_pyramid.wgsl`.
#[derive(Clone, Copy)]
struct ReductionPipelines {
    pixels: CachedComputePipelineId,
    cells: CachedComputePipelineId,
}

impl ReductionPipelines {
    fn queue(is_multisampled: bool, cache: &PipelineCache, assets: &AssetServer) -> Self {
        let queue = |entry_point: &'static str| {
            cache.queue_compute_pipeline(ComputePipelineDescriptor {
                label: Some(LABEL.into()),
                layout: vec![reduction_layout(is_multisampled)],
                shader: assets.load(SHADER),
                shader_defs: Vec::from_iter(is_multisampled.then(|| "MULTISAMPLED".into())),
                entry_point: Some(entry_point.into()),
                ..default()
            })
        };
        Self { pixels: queue("reduce_pixels"), cells: queue("reduce_cells") }
    }
}

/// The buffers of one pyramid. They start as zeros, which hide nothing.
struct PyramidBuffers {
    uniform: Buffer,
    cells: Buffer,
    occlusion_bind_group: BindGroup,
}

impl PyramidBuffers {
    /// Allocates a pyramid for a viewport of `size` pixels.
    fn new(size: UVec2, device: &RenderDevice, cache: &PipelineCache) -> Self {
        let create = |size: u64, usage: BufferUsages| {
            let label = Some(LABEL);
            device.create_buffer(&BufferDescriptor {
                label,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let cell_count: u32 =
            CELL_PIXELS.iter().map(|&pixels| tiles_across(size, pixels).element_product()).sum();
        let cell_bytes = u64::from(cell_count.max(1)) * size_of::<f32>() as u64;
        let cells = create(cell_bytes, BufferUsages::STORAGE);
        let uniform =
            create(PyramidView::SHADER_SIZE.get(), BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let occlusion_bind_group = device.create_bind_group(
            LABEL,
            &cache.get_bind_group_layout(&occlusion_layout()),
            &BindGroupEntries::sequential((uniform.as_entire_binding(), cells.as_entire_binding())),
        );
        Self { uniform, cells, occlusion_bind_group }
    }
}

/// The columns and rows of squares of `side` that it takes to cover `size`.
fn tiles_across(size: UVec2, side: u32) -> UVec2 {
    size.map(|length| length.div_ceil(side))
}

/// One camera's pyramid.
struct DepthPyramid {
    /// The size of the viewport, in pixels.
    size: UVec2,
    buffers: PyramidBuffers,
    /// The projection of the latest frame.
    clip_from_world: Mat4,
    pipelines: ReductionPipelines,
    /// The depth texture that `reduction_bind_group` holds.
    depth_texture: TextureId,
    reduction_bind_group: BindGroup,
}

impl DepthPyramid {
    fn new(
        size: UVec2,
        depth: &ViewDepthTexture,
        pipelines: ReductionPipelines,
        device: &RenderDevice,
        cache: &PipelineCache,
    ) -> Self {
        let buffers = PyramidBuffers::new(size, device, cache);
        let reduction_bind_group = device.create_bind_group(
            LABEL,
            &cache.get_bind_group_layout(&reduction_layout(depth.texture.sample_count() > 1)),
            &BindGroupEntries::sequential((
                buffers.uniform.as_entire_binding(),
                buffers.cells.as_entire_binding(),
                depth.view(),
            )),
        );
        Self {
            size,
            buffers,
            clip_from_world: Mat4::IDENTITY,
            pipelines,
            depth_texture: depth.texture.id(),
            reduction_bind_group,
        }
    }
}

/// Lets shaders read each camera's depth texture.
pub(super) fn make_depth_readable(mut cameras: Query<&mut Camera3d>) {
    for mut camera in &mut cameras {
        let usages = TextureUsages::from(camera.depth_texture_usages);
        camera.depth_texture_usages = (usages | TextureUsages::TEXTURE_BINDING).into();
    }
}

/// Gives each camera that has depth passes a pyramid of its size, and uploads this frame's view.
pub(super) fn prepare(
    mut pyramids: ResMut<DepthPyramids>,
    views: Res<GeometryViews>,
    cameras: Query<(&ExtractedView, &ViewDepthTexture, Option<&MainPassResolutionOverride>)>,
    gpu: Renderer,
    cache: Res<PipelineCache>,
    assets: Res<AssetServer>,
) {
    let mut previous = std::mem::take(&mut pyramids.cameras);
    for view in views.views.iter().filter(|view| view.features().has_depth_passes) {
        let Ok((extracted, depth, size_override)) = cameras.get(view.entity) else { continue };
        let size = size_override.map_or(extracted.viewport.zw(), |size| size.0);
        let is_multisampled = depth.texture.sample_count() > 1;
        let pipelines = if is_multisampled {
            &mut pyramids.multisampled_pipelines
        } else {
            &mut pyramids.single_sampled_pipelines
        };
        let pipelines = *pipelines
            .get_or_insert_with(|| ReductionPipelines::queue(is_multisampled, &cache, &assets));

        let still_fits =
            |old: &DepthPyramid| old.size == size && old.depth_texture == depth.texture.id();
        let mut pyramid = previous
            .remove(&view.entity)
            .filter(still_fits)
            .unwrap_or_else(|| DepthPyramid::new(size, depth, pipelines, &gpu.device, &cache));

        let uniform = PyramidView {
            clip_from_world: clip_from_world(extracted),
            previous_clip_from_world: pyramid.clip_from_world,
            origin: extracted.viewport.xy(),
            size,
        };
        gpu.queue.write_buffer(&pyramid.buffers.uniform, 0, &uniform_bytes(&uniform));
        pyramid.clip_from_world = uniform.clip_from_world;
        pyramids.cameras.insert(view.entity, pyramid);
    }
}

/// Fills the current camera's pyramid from the depth that it has drawn so far.
pub(super) fn build(
    view: ViewQuery<()>,
    pyramids: Res<DepthPyramids>,
    cache: Res<PipelineCache>,
    mut context: RenderContext,
) {
    let Some(pyramid) = pyramids.cameras.get(&view.entity()) else { return };
    let Some(reduce_pixels) = cache.get_compute_pipeline(pyramid.pipelines.pixels) else { return };
    let Some(reduce_cells) = cache.get_compute_pipeline(pyramid.pipelines.cells) else { return };
    let workgroups = |level: usize| tiles_across(pyramid.size, CELL_PIXELS[level] * WORKGROUP_SIDE);

    let descriptor = ComputePassDescriptor { label: Some(LABEL), timestamp_writes: None };
    let mut pass = context.command_encoder().begin_compute_pass(&descriptor);
    pass.set_bind_group(0, &pyramid.reduction_bind_group, &[]);
    pass.set_pipeline(reduce_pixels);
    pass.dispatch_workgroups(workgroups(0).x, workgroups(0).y, 1);
    pass.set_pipeline(reduce_cells);
    pass.dispatch_workgroups(workgroups(1).x, workgroups(1).y, CELL_PIXELS.len() as u32 - 1);
}
