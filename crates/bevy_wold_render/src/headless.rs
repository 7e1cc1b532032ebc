//! What an app with no window needs of the renderer: a device that draws nothing, and word of when shaders are ready.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::platform::future::block_on;
use bevy::prelude::*;
use bevy::render::render_resource::PipelineCache;
use bevy::render::renderer::{
    RenderAdapter, RenderAdapterInfo, RenderInstance, RenderQueue, WgpuWrapper,
};
use bevy::render::settings::RenderCreation;
use bevy::render::{Render, RenderApp, RenderSystems};

pub use crate::mesh_triangles::mesh_triangles;

/// Tells the main world whether the render world is still compiling pipelines.
pub struct PipelineWatch {
    are_all_compiled: Arc<AtomicBool>,
}

impl PipelineWatch {
    /// Starts to watch. The app must have Bevy's `RenderPlugin` already.
    pub fn install(app: &mut App) -> Self {
        let are_all_compiled = Arc::new(AtomicBool::new(true));
        let flag = Arc::clone(&are_all_compiled);
        let report = move |pipelines: Res<PipelineCache>| {
            flag.store(pipelines.waiting_pipelines().next().is_none(), Ordering::Relaxed);
        };
        app.sub_app_mut(RenderApp).add_systems(Render, report.in_set(RenderSystems::Cleanup));
        Self { are_all_compiled }
    }

    /// Whether no pipeline was waiting to compile when the latest frame was rendered.
    pub fn are_all_compiled(&self) -> bool {
        self.are_all_compiled.load(Ordering::Relaxed)
    }
}

/// A device for Bevy's `RenderPlugin` that accepts all work and does none.
pub fn no_op_renderer() -> Result<RenderCreation, Box<dyn Error + Send + Sync>> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::NOOP;
    descriptor.backend_options.noop = wgpu::NoopBackendOptions { enable: true };
    let instance = wgpu::Instance::new(descriptor);
    let adapter = block_on(instance.request_adapter(&default()))?;
    // Its own limits are so large that Bevy would allocate to match, so these are a desktop GPU's.
    let required_limits = wgpu::Limits {
        max_texture_array_layers: 2048,
        max_sampled_textures_per_shader_stage: 31,
        max_buffer_size: 1 << 30,
        max_storage_buffer_binding_size: 1 << 30,
        ..default()
    };
    let required_features = wgpu::Features::DEPTH_CLIP_CONTROL
        | wgpu::Features::INDIRECT_FIRST_INSTANCE
        | wgpu::Features::TEXTURE_COMPRESSION_BC;
    let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_limits,
        required_features,
        ..default()
    }))?;
    Ok(RenderCreation::manual(
        device.into(),
        RenderQueue(Arc::new(WgpuWrapper::new(queue))),
        RenderAdapterInfo(WgpuWrapper::new(adapter.get_info())),
        RenderAdapter(Arc::new(WgpuWrapper::new(adapter))),
        RenderInstance(Arc::new(WgpuWrapper::new(instance))),
    ))
}
