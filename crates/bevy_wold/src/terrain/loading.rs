//! Reads, decodes and uploads files, all off the main thread.

use std::sync::Arc;

use wold_core::{ContentId, Grid};
use wold_format::{GroundTexture, Kind, TileFile};
use wold_runtime::terrain::{Renewal, TileLoad};
use wold_terrain::Tile;

use super::render::{TerrainGpu, Texels};
use crate::files::{Files, Job};

pub(super) type TileJob = Job<(Tile, [Option<ContentId>; 4])>;

/// With the texels of each tile that was read, if there is a GPU.
pub(super) type RenewalJob = Job<(Renewal, Vec<Texels>)>;

/// What a background load needs to know of its world.
pub(crate) struct Loader {
    pub(crate) files: Files,
    pub(super) grid: Grid,
    pub(super) gpu: Option<Arc<TerrainGpu>>,
}

impl Loader {
    pub(super) fn tile(&self, load: TileLoad) -> TileJob {
        let (grid, gpu) = (self.grid, self.gpu.clone());
        Job::spawn(self.files.reading(Kind::Tile.path(load.id)), move |(file, bytes)| {
            let (mut tile, children) = TileFile::decode(&bytes, &file, load.id, load.key.level)?;
            // No frame that is yet to be submitted reads this slot, so it can be written now.
            if let Some(gpu) = gpu {
                gpu.write_tile(load.slot, &Texels::of(&grid, load.key, &tile));
            }
            tile.drop_maps();
            tile.set_colors(None);
            Ok((tile, children))
        })
    }

    /// These tiles' slots are being drawn from, so the main thread writes them.
    pub(super) fn renewal(&self, mut renewal: Renewal) -> RenewalJob {
        let (files, grid, draws) = (self.files.clone(), self.grid, self.gpu.is_some());
        let read = async move {
            let mut texels = Vec::new();
            while let Some((key, id)) = renewal.next_tile() {
                let (file, bytes) = files.read(&Kind::Tile.path(id)).await?;
                let (mut tile, children) = TileFile::decode(&bytes, &file, id, key.level)?;
                texels.extend(draws.then(|| Texels::of(&grid, key, &tile)));
                tile.drop_maps();
                tile.set_colors(None);
                renewal.add((key, id), tile, children);
            }
            Ok((renewal, texels))
        };
        Job::spawn(read, Ok)
    }

    pub(super) fn texture(&self, gpu: Arc<TerrainGpu>, material: usize, id: ContentId) -> Job<()> {
        let read = self.files.insistent().reading(Kind::Texture.path(id));
        Job::spawn(read, move |(file, bytes)| {
            gpu.write_material(
                material,
                &GroundTexture::decode(&bytes, &file, id, gpu.texture_size())?,
            );
            Ok(())
        })
    }
}
