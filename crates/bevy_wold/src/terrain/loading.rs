//! Reads, decodes and uploads files, all off the main thread.

use std::path::PathBuf;
use std::sync::Arc;

use bevy::asset::AssetPath;
use bevy::asset::io::AssetReaderError;
use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_baked::format::{Kind, TileFile};
use wold_baked::{GroundTexture, TileLoad};
use wold_core::{ContentId, Error, Grid};
use wold_terrain::Tile;

use super::render::TerrainGpu;

pub(super) type TileTask = Task<wold_core::Result<(Tile, [Option<ContentId>; 4])>>;

/// What a background load needs to know of its world.
#[derive(Clone)]
pub(super) struct Loader {
    pub(super) assets: AssetServer,
    pub(super) manifest_path: AssetPath<'static>,
    pub(super) grid: Grid,
    pub(super) gpu: Option<Arc<TerrainGpu>>,
}

impl Loader {
    pub(super) fn tile(&self, load: TileLoad) -> TileTask {
        let loader = self.clone();
        AsyncComputeTaskPool::get().spawn(async move {
            let (file, bytes) = loader.read(Kind::Tile, load.id).await?;
            let (mut tile, children) = TileFile::decode(&bytes, &file, load.id, load.key.level)?;
            // No frame that is yet to be submitted reads this slot, so it can be written now.
            if let Some(gpu) = &loader.gpu {
                gpu.write_tile(&loader.grid, load, &tile);
            }
            tile.drop_maps();
            Ok((tile, children))
        })
    }

    pub(super) fn texture(
        &self,
        gpu: Arc<TerrainGpu>,
        material: usize,
        id: ContentId,
    ) -> Task<wold_core::Result<()>> {
        let loader = self.clone();
        AsyncComputeTaskPool::get().spawn(async move {
            let (file, bytes) = loader.read(Kind::Texture, id).await?;
            gpu.write_material(
                material,
                &GroundTexture::decode(&bytes, &file, id, gpu.texture_size())?,
            );
            Ok(())
        })
    }

    async fn read(&self, kind: Kind, id: ContentId) -> wold_core::Result<(PathBuf, Vec<u8>)> {
        let file = self.manifest_path.path().with_file_name("").join(kind.path(id));
        let fault = |cause: String| {
            Error::new(&file, cause, "bake the world again, and copy all of its folder")
        };
        let source = self
            .assets
            .get_source(self.manifest_path.source())
            .map_err(|error| fault(error.to_string()))?;
        let mut reader = source.reader().read(&file).await.map_err(|error| match error {
            AssetReaderError::NotFound(_) => fault("this baked file is missing".into()),
            _ => fault(error.to_string()),
        })?;
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await.map_err(|error| fault(error.to_string()))?;
        drop(reader);
        Ok((file, bytes))
    }
}
