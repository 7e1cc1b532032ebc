//! Keeps a world's stamp masks up to date around its cameras.
//!
//! The masks are a clipmap. Each level wraps around, so a moving camera redraws only the blocks that
//! come into view, and a stamp only those that it touches.

use std::sync::Arc;

use bevy_wold_render::terrain::{MaskTexture, MaskWork, TerrainGpu};
use wold_runtime::stamps::StampStream;
use wold_terrain::primitives::{CLIPMAP_LEVELS, ClipmapFocus, Clipmaps};

/// The clipmap of a world's stamps, and what the GPU must draw of it.
#[derive(Default)]
pub(crate) struct StampMasks {
    pub(crate) clipmap: Clipmaps,
    /// The texture, which is allocated when there first is a stamp.
    pub(crate) gpu: Option<Arc<MaskTexture>>,
    /// The blocks that the GPU is to draw in this frame.
    pub(crate) work: Option<MaskWork>,
    /// Whether there are stamps to draw, and the pipeline that does so is still being compiled.
    pub(crate) is_waiting: bool,
}

impl StampMasks {
    /// The graphics memory that the masks take.
    pub(crate) fn bytes(&self) -> u64 {
        self.gpu.as_ref().map_or(0, |gpu| gpu.bytes())
    }

    /// Moves the clipmap to `foci`, one for each camera, and lists the blocks that must be redrawn.
    pub(crate) fn update(&mut self, stamps: &StampStream, gpu: &TerrainGpu, foci: &[ClipmapFocus]) {
        // A block is drawn only once, so none is listed before the GPU can draw it.
        self.is_waiting = !stamps.is_empty() && !gpu.can_draw_masks();
        let foci = if stamps.is_empty() || self.is_waiting { &[] } else { foci };
        let layers = foci.len() as u32 * u32::from(CLIPMAP_LEVELS);
        let allocated_layers = self.gpu.as_ref().map_or(0, |masks| masks.layers());
        if layers > allocated_layers {
            self.gpu = Some(Arc::new(MaskTexture::new(gpu, layers)));
            // The new texture is empty, so every block must be drawn again.
            self.clipmap = Clipmaps::default();
        }
        let mut work = MaskWork::new(stamps);
        self.clipmap.update(
            foci,
            stamps.dirty_regions(),
            stamps,
            |block, primitive| match primitive {
                Some(primitive) => work.add_primitive(primitive),
                None => work.finish_block(block),
            },
        );
        self.work = (!work.is_empty()).then_some(work);
    }
}
