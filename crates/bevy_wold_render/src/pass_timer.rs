//! Measures the GPU time of each pass, with timestamp queries.
//!
//! Bevy's own diagnostics leave shadow maps out. So this writes a timestamp between one step of the
//! frame and the next, and gives the steps one fixed order.

use std::sync::Arc;

use bevy::core_pipeline::core_3d::{main_opaque_pass_3d, main_transparent_pass_3d};
use bevy::core_pipeline::prepass::node::early_prepass;
use bevy::core_pipeline::schedule::camera_driver;
use bevy::core_pipeline::{Core3d, Core3dSystems};
use bevy::pbr::{EARLY_SHADOW_PASS, per_view_shadow_pass, shared_shadow_pass};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::*;
use bevy::render::renderer::{
    RenderContext, RenderDevice, RenderGraph, RenderGraphSystems, RenderQueue,
};
use parking_lot::Mutex;

use crate::phases::CameraSystems;
use crate::readback::Readback;
use crate::terrain::MaskPass;
use crate::vegetation::ShadowCasterCulling;

/// The most timestamps in a frame. Each camera, and each face of a lamp's shadow map, takes nine.
const MAX_TIMESTAMPS: u32 = 1024;

/// A step of the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimedPass {
    /// Drawing the stamps' masks.
    StampMasks,
    /// Culling ground, plants and meshes, and building depth pyramids.
    Culling,
    /// All shadow maps.
    ShadowMaps,
    /// The ground's early depth pass.
    GroundDepth,
    /// Bevy's prepass.
    ObjectDepth,
    /// The late depth pass, which has the plants and any ground that has just come into view.
    PlantDepth,
    /// Shading ground, plants, objects and sky.
    Opaque,
    /// The sea, glass and all else that is blended.
    Transparent,
    /// Tone mapping, other post-processing, and all the rest.
    Other,
}

impl TimedPass {
    /// Every step.
    pub const ALL: [Self; 9] = [
        Self::StampMasks,
        Self::Culling,
        Self::ShadowMaps,
        Self::GroundDepth,
        Self::ObjectDepth,
        Self::PlantDepth,
        Self::Opaque,
        Self::Transparent,
        Self::Other,
    ];

    /// What a report calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::StampMasks => "stamp masks",
            Self::Culling => "culling",
            Self::ShadowMaps => "shadow maps",
            Self::GroundDepth => "ground depth",
            Self::ObjectDepth => "object depth",
            Self::PlantDepth => "plant depth",
            Self::Opaque => "opaque",
            Self::Transparent => "transparent",
            Self::Other => "other",
        }
    }
}

/// The milliseconds of each of [`TimedPass::ALL`] in one frame, summed over all views.
pub type PassTimes = [f64; TimedPass::ALL.len()];

/// Hands each frame's [`PassTimes`] from the render world to whoever installed it.
#[derive(Resource, Clone, Default)]
pub struct PassTimer {
    latest: Arc<Mutex<Option<PassTimes>>>,
}

impl PassTimer {
    /// Starts to time an app that has Wold's terrain and vegetation plugins, and returns its timer.
    pub fn install(app: &mut App) -> Self {
        let timer = Self::default();
        let render_app = app.sub_app_mut(RenderApp);
        render_app.insert_resource(timer.clone()).init_resource::<Timestamps>();
        add_frame_marks(render_app);
        add_view_marks(render_app);
        timer
    }

    /// The times of the latest frame that the GPU has finished, once. A GPU with no timestamp queries gives none.
    pub fn take(&self) -> Option<PassTimes> {
        self.latest.lock().take()
    }
}

fn add_frame_marks(render_app: &mut SubApp) {
    render_app.add_systems(
        RenderGraph,
        (
            (begin_frame, mark(TimedPass::Other)).chain().before(MaskPass),
            mark(TimedPass::StampMasks).after(MaskPass).before(ShadowCasterCulling),
            mark(TimedPass::Culling).after(ShadowCasterCulling).before(camera_driver),
            (mark(TimedPass::Other), end_frame).chain().after(camera_driver),
        )
            .in_set(RenderGraphSystems::Render),
    );
}

fn add_view_marks(render_app: &mut SubApp) {
    use CameraSystems::*;

    let cascades = per_view_shadow_pass::<EARLY_SHADOW_PASS>;
    let lamps = shared_shadow_pass::<EARLY_SHADOW_PASS>;
    render_app.add_systems(
        Core3d,
        (
            mark(TimedPass::Other).before(cascades).before(lamps),
            mark(TimedPass::ShadowMaps).after(cascades).after(lamps).before(EarlyCulling),
            mark(TimedPass::Culling).after(EarlyCulling).before(EarlyDepth),
            mark(TimedPass::GroundDepth).after(EarlyDepth).before(early_prepass),
            mark(TimedPass::ObjectDepth).after(early_prepass).before(DepthPyramid),
            mark(TimedPass::Culling).after(LateCulling).before(LateDepth),
            mark(TimedPass::PlantDepth).after(LateDepth).in_set(Core3dSystems::Prepass),
            mark(TimedPass::Opaque).after(main_opaque_pass_3d).before(main_transparent_pass_3d),
            mark(TimedPass::Transparent)
                .after(Core3dSystems::MainPass)
                .before(Core3dSystems::EarlyPostProcess),
        ),
    );
}

/// One frame's timestamps.
#[derive(Resource, Default)]
struct Timestamps {
    /// The queries, and the buffer that they are resolved into. It is `None` if the GPU has no timestamps.
    queries: Option<(wgpu::QuerySet, Buffer)>,
    /// The step that ends at each timestamp.
    passes: Vec<TimedPass>,
    readback: Readback,
}

fn begin_frame(mut timestamps: ResMut<Timestamps>, device: Res<RenderDevice>) {
    timestamps.passes.clear();
    if timestamps.queries.is_none() && device.features().contains(WgpuFeatures::TIMESTAMP_QUERY) {
        let label = Some("wold timestamps");
        let descriptor = wgpu::QuerySetDescriptor {
            label,
            ty: wgpu::QueryType::Timestamp,
            count: MAX_TIMESTAMPS,
        };
        let buffer = device.create_buffer(&BufferDescriptor {
            label,
            size: u64::from(MAX_TIMESTAMPS * wgpu::QUERY_SIZE),
            usage: BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            mapped_at_creation: false,
        });
        timestamps.queries = Some((device.wgpu_device().create_query_set(&descriptor), buffer));
    }
}

/// A system that ends a step: the time since the timestamp before counts for `pass`.
fn mark(pass: TimedPass) -> impl FnMut(ResMut<Timestamps>, RenderContext) {
    move |mut timestamps, mut context| {
        let Timestamps { queries: Some((query_set, _)), passes, .. } = &mut *timestamps else {
            return;
        };
        let index = passes.len() as u32;
        if index == MAX_TIMESTAMPS {
            return;
        }
        passes.push(pass);
        // An empty pass can take a timestamp on every GPU that has them, and an encoder cannot.
        context.command_encoder().begin_compute_pass(&ComputePassDescriptor {
            label: Some(pass.name()),
            timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: None,
                end_of_pass_write_index: Some(index),
            }),
        });
    }
}

/// Reads the frame's timestamps back, and sums the time between them by step.
fn end_frame(
    timestamps: Res<Timestamps>,
    timer: Res<PassTimer>,
    queue: Res<RenderQueue>,
    mut context: RenderContext,
) {
    let Some((query_set, buffer)) = &timestamps.queries else { return };
    let passes = timestamps.passes.clone();
    context.command_encoder().resolve_query_set(query_set, 0..passes.len() as u32, buffer, 0);

    let milliseconds_per_tick = f64::from(queue.get_timestamp_period()) / 1e6;
    let latest = Arc::clone(&timer.latest);
    timestamps.readback.read(&mut context, buffer, passes.len(), move |ticks: &[u64]| {
        let mut times = PassTimes::default();
        for (&[start, end], &pass) in ticks.array_windows().zip(&passes[1..]) {
            times[pass as usize] += end.saturating_sub(start) as f64 * milliseconds_per_tick;
        }
        *latest.lock() = Some(times);
    });
}
