//! Makes indirect draw calls.

use std::ops::Range;

use bevy::render::render_phase::TrackedRenderPass;
use bevy::render::render_resource::{Buffer, BufferInitDescriptor, BufferUsages, WgpuFeatures};

use super::DRAW_COMMAND_BYTES;
use crate::Renderer;
use crate::filtering::is_software;

/// Makes indirect draw calls in a way that suits the adapter.
pub(crate) struct IndirectDraws {
    /// A draw count that limits nothing, for Mesa's software driver alone.
    ///
    /// That driver keeps the count buffer of one indirect draw, such as that of Bevy's meshes, for
    /// each later one that names none. It would then leave out most of the ground.
    unlimited_count: Option<Buffer>,
}

impl IndirectDraws {
    pub(crate) fn new(Renderer { device, adapter, .. }: &Renderer) -> Self {
        let has_count_buffers = device.features().contains(WgpuFeatures::MULTI_DRAW_INDIRECT_COUNT);
        let unlimited_count = (is_software(adapter) && has_count_buffers).then(|| {
            device.create_buffer_with_data(&BufferInitDescriptor {
                label: Some("wold unlimited draw count"),
                contents: &i32::MAX.to_le_bytes(),
                usage: BufferUsages::INDIRECT,
            })
        });
        Self { unlimited_count }
    }

    /// Makes the indexed draws that `commands` has at some indices.
    pub(crate) fn draw<'w>(
        &'w self,
        pass: &mut TrackedRenderPass<'w>,
        commands: &'w Buffer,
        indices: Range<u32>,
    ) {
        let offset = u64::from(indices.start) * DRAW_COMMAND_BYTES;
        let count = indices.len() as u32;
        match &self.unlimited_count {
            Some(limit) => {
                pass.multi_draw_indexed_indirect_count(commands, offset, limit, 0, count)
            }
            None => pass.multi_draw_indexed_indirect(commands, offset, count),
        }
    }
}
