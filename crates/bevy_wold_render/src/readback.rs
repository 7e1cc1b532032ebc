//! Copies a buffer back from the GPU without waiting for it.

use std::sync::Arc;

use bevy::render::render_resource::*;
use bevy::render::renderer::RenderContext;
use bytemuck::Pod;
use parking_lot::Mutex;

/// Reads a little from the GPU in every frame, and reuses its staging buffers.
#[derive(Default)]
pub(crate) struct Readback {
    idle_buffers: Arc<Mutex<Vec<Buffer>>>,
}

impl Readback {
    /// Calls `on_read` with the first `count` elements of `source`, once the GPU has run this frame.
    ///
    /// The no-op GPU runs no shader, so there it gets what the CPU wrote.
    pub(crate) fn read<T: Pod>(
        &self,
        context: &mut RenderContext,
        source: &Buffer,
        count: usize,
        on_read: impl FnOnce(&[T]) + Send + 'static,
    ) {
        let bytes = (count * size_of::<T>()) as u64;
        let idle = self.idle_buffers.lock().pop().filter(|buffer| buffer.size() >= bytes);
        let staging = idle.unwrap_or_else(|| {
            context.render_device().create_buffer(&BufferDescriptor {
                label: Some("wold readback"),
                size: bytes.next_power_of_two(),
                usage: BufferUsages::MAP_READ | BufferUsages::COPY_DST,
                mapped_at_creation: false,
            })
        });

        let encoder = context.command_encoder();
        encoder.copy_buffer_to_buffer(source, 0, &staging, 0, bytes);
        let idle_buffers = Arc::clone(&self.idle_buffers);
        let mapped = staging.clone();
        encoder.map_buffer_on_submit(&staging, MapMode::Read, ..bytes, move |result| {
            // Mapping fails only if the device is lost, which Bevy reports.
            if result.is_ok() {
                on_read(bytemuck::cast_slice(&mapped.get_mapped_range(..bytes)));
                mapped.unmap();
                idle_buffers.lock().push(mapped);
            }
        });
    }
}
