//! What the main world tells the renderer of a world's vegetation in each frame.

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::render_resource::Buffer;
use parking_lot::Mutex;
use wold_vegetation::cull::{DrawableCell, LayerCuller};

use super::{SpeciesGpu, VegetationDrawCount};
use crate::wind::WindUniform;

/// On a world's entity: its vegetation as it is to be drawn in this frame.
///
/// The entity's visibility and `RenderLayers` say which views see it.
#[derive(Component, Default)]
#[require(Visibility)]
pub struct DrawnVegetation {
    /// Whether the world has any vegetation layer. No pipeline is compiled for a world that has none.
    pub has_layers: bool,
    /// What to draw, if anything.
    pub frame: Option<Arc<VegetationFrame>>,
}

/// How vegetation is seen in one frame.
pub struct VegetationScene {
    /// The floating origin, as `x, z` in world metres.
    pub origin: DVec2,
    /// Every 3D camera, the viewers first.
    pub cameras: Vec<LodCamera>,
    /// The finest level of detail that is drawn.
    pub finest_level: usize,
    /// The coarsest level of detail that is drawn.
    pub coarsest_level: usize,
    /// The share of the wanted draw distance that fits the memory budget, from 0 to 1.
    pub distance_share: f32,
    /// What multiplies a plant's size in a shadow map's texels, when its level of detail is chosen.
    pub shadow_detail: f32,
    /// The wind that sways the plants.
    pub wind: WindUniform,
    /// The wind's clock, in seconds.
    pub time: f32,
    /// The wind's clock a frame ago, for motion vectors.
    pub previous_time: f32,
}

/// A camera, as far as it decides which levels of detail show in its view and its shadows.
#[derive(Clone, Copy, Debug)]
pub struct LodCamera {
    /// The camera's entity.
    pub entity: Entity,
    /// The point that distances count from, relative to the origin.
    pub eye: Vec3,
    /// The pixels that one metre covers at a distance of one metre.
    pub focal_pixels: f32,
}

/// All that the renderer needs to draw one world's vegetation in one frame.
///
/// [`InstanceStore::frame`](super::InstanceStore::frame) makes it.
pub struct VegetationFrame {
    pub(super) scene: VegetationScene,
    pub(super) layers: Vec<DrawableLayer>,
    /// Holds the packed instances of every resident cell.
    pub(super) instance_buffer: Buffer,
    /// The cells to write into that buffer. They wait for this frame, since an earlier one may still draw what they replace.
    pub(super) cells_to_upload: Vec<DrawableCell>,
    /// Where the render world leaves what it has drawn.
    pub(super) last_draw_count: Arc<Mutex<VegetationDrawCount>>,
}

/// A layer that has instances and whose species is on the GPU.
pub(super) struct DrawableLayer {
    pub(super) culler: Arc<LayerCuller>,
    pub(super) species: Arc<SpeciesGpu>,
}
