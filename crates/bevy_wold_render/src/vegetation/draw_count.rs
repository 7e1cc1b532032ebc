//! Tells the main world how much vegetation each frame has drawn.

use std::sync::Arc;

use bevy::prelude::*;
use bevy::render::render_resource::DrawIndexedIndirectArgs;
use bevy::render::renderer::RenderContext;
use wold_vegetation::LodRanges;

use super::renderer::VegetationRenderer;
use crate::culling::triangles_of;
use crate::phases::GeometryViews;

/// How much of a world's vegetation was drawn in one frame, in all passes together.
#[derive(Clone, Copy, Debug, Default)]
pub struct VegetationDrawCount {
    /// Instances at each level of detail, of which the last is the impostor.
    pub instances: [u64; LodRanges::IMPOSTOR + 1],
    /// Draw calls.
    pub draws: u32,
    /// Triangles.
    pub triangles: u64,
}

/// One draw call that a frame has made.
pub(super) struct LoggedDraw {
    /// An index into the frame's indirect draws.
    pub(super) command: u32,
    pub(super) level: usize,
}

impl VegetationDrawCount {
    /// The sum of some draws, given the commands as the GPU has left them.
    fn of(draws: &[LoggedDraw], commands: &[DrawIndexedIndirectArgs]) -> Self {
        let mut count = Self { draws: draws.len() as u32, ..default() };
        for draw in draws {
            let command = &commands[draw.command as usize];
            let triangles = triangles_of(command);
            let is_impostor = draw.level == LodRanges::IMPOSTOR;
            count.triangles += triangles;
            count.instances[draw.level] +=
                if is_impostor { triangles / 2 } else { command.instance_count.into() };
        }
        count
    }
}

/// Reads each world's draws back, and publishes their sum. A frame with no view leaves the last count as it is.
pub(super) fn publish(
    renderer: Res<VegetationRenderer>,
    views: Res<GeometryViews>,
    mut context: RenderContext,
) {
    for world in renderer.worlds.values() {
        let draws = std::mem::take(&mut *world.draw_log.lock());
        let Some(frame) = world.frame.as_ref().filter(|_| !views.views.is_empty()) else {
            continue;
        };
        let published = Arc::clone(&frame.last_draw_count);
        let commands = &world.buffers.batches.commands;
        match commands.buffer() {
            Some(buffer) if !draws.is_empty() => {
                renderer.readback.read(&mut context, buffer, commands.len(), move |commands| {
                    *published.lock() = VegetationDrawCount::of(&draws, commands);
                });
            }
            _ => *published.lock() = default(),
        }
    }
}
