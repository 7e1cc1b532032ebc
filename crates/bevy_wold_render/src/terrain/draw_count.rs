//! Tells the main world how much ground each frame has drawn.

use std::ops::Range;
use std::sync::Arc;

use bevy::prelude::*;
use bevy::render::render_resource::DrawIndexedIndirectArgs;
use bevy::render::renderer::RenderContext;
use parking_lot::Mutex;

use super::gpu::RenderFeedback;
use super::renderer::TerrainRenderer;
use crate::culling::triangles_of;

/// How much of a world's ground was drawn in one frame, in all passes together.
#[derive(Clone, Copy, Debug, Default)]
pub struct TerrainDrawCount {
    /// Draw calls. A list of indirect draws counts as one.
    pub draws: u32,
    /// Triangles.
    pub triangles: u64,
}

/// What a frame has drawn so far of one world's ground.
#[derive(Default)]
pub(super) struct DrawLog {
    /// All draws, and the triangles of the direct ones.
    pub(super) count: TerrainDrawCount,
    /// The indirect draws: each a camera, and a range of its commands.
    pub(super) indirect: Vec<(Entity, Range<u32>)>,
}

/// A frame's count, which is published when the last readback that adds to it lets go of it.
struct PendingCount {
    count: Mutex<TerrainDrawCount>,
    feedback: Arc<RenderFeedback>,
}

impl Drop for PendingCount {
    fn drop(&mut self) {
        *self.feedback.last_draw_count.lock() = *self.count.get_mut();
    }
}

/// Reads each camera's indirect draws back, and publishes their sum with the direct ones.
pub(super) fn publish(renderer: Res<TerrainRenderer>, mut context: RenderContext) {
    for world in renderer.worlds.values() {
        let log = std::mem::take(&mut *world.draw_log.lock());
        let feedback = Arc::clone(&world.frame.gpu.feedback);
        let pending = Arc::new(PendingCount { count: Mutex::new(log.count), feedback });

        for (&camera, patches) in &world.culled.occludable {
            let of_camera = log.indirect.iter().filter(|(drawn_by, _)| *drawn_by == camera);
            let ranges: Vec<Range<u32>> = of_camera.map(|(_, range)| range.clone()).collect();
            let Some(buffer) = patches.commands.buffer().filter(|_| !ranges.is_empty()) else {
                continue;
            };
            let pending = Arc::clone(&pending);
            let add_triangles = move |commands: &[DrawIndexedIndirectArgs]| {
                let drawn = ranges.into_iter().flatten().map(|index| &commands[index as usize]);
                pending.count.lock().triangles += drawn.map(triangles_of).sum::<u64>();
            };
            renderer.readback.read(&mut context, buffer, patches.commands.len(), add_triangles);
        }
    }
}
