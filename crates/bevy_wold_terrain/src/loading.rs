//! The jobs that read, decode and upload the ground's files, all off the main thread.

use std::path::Path;
use std::sync::Arc;

use bevy_wold_render::terrain::{MaterialTextures, TerrainGpu, TileTexels};
use bevy_wold_world::{Job, WorldFiles};
use wold_core::{ContentId, Error, Grid, Result, TileKey};
use wold_format::{
    FileKind, GroundTexture, REBAKE, StampChunkFile, StampIndex, TexelEncoding, TileFile,
};
use wold_runtime::stamps::{StampChunk, StampStream};
use wold_runtime::terrain::{TileLoad, TileReload};
use wold_terrain::Tile;

use crate::streaming::TerrainLoaded;

/// What one of the ground's jobs gives.
pub(crate) enum Loaded {
    /// A tile, and the files of its children.
    Tile(Tile, [Option<ContentId>; 4]),
    /// Nothing, since the worker has uploaded the material's texture itself.
    Texture,
    /// The tiles that a new bake has changed, and their texels if there is a GPU.
    ReloadedTiles(TileReload, Vec<TileTexels>),
    /// The index of the baked stamps, and the chunks that replace some that are loaded.
    StampIndex(StampIndex, Vec<(usize, StampChunk)>),
    /// The baked stamps of one part of the world.
    StampChunk(StampChunk),
}

/// A tile as queries need it, the files of its children, and its maps as the GPU needs them.
struct DecodedTile {
    tile: Tile,
    children: [Option<ContentId>; 4],
    texels: Option<TileTexels>,
}

/// Decodes a tile's file. With a `grid`, its maps are converted for the GPU before they are dropped.
fn decode_tile(
    bytes: &[u8],
    file: &Path,
    id: ContentId,
    key: TileKey,
    grid: Option<&Grid>,
) -> Result<DecodedTile> {
    let (mut tile, children) = TileFile::decode(bytes, file, id, key.level)?;
    let texels = grid.map(|grid| TileTexels::new(grid, key, &tile));
    // The sky reads the colours of the whole world from its roots.
    if grid.is_none_or(|grid| key.level < grid.top_level()) {
        tile.drop_maps();
    }
    tile.set_colors(None);
    Ok(DecodedTile { tile, children, texels })
}

/// Loads a tile, and uploads it into its slot.
pub(crate) fn tile(
    files: &WorldFiles,
    grid: Grid,
    gpu: Option<Arc<TerrainGpu>>,
    load: TileLoad,
) -> Job<TerrainLoaded> {
    Job::spawn(files.read(FileKind::Tile.path(load.id)), move |(file, bytes)| {
        let decoded =
            decode_tile(&bytes, &file, load.id, load.key, gpu.is_some().then_some(&grid))?;
        // No frame that is yet to be submitted reads this slot, so it can be written now.
        if let Some((gpu, texels)) = gpu.zip(decoded.texels) {
            gpu.write_tile(load.slot, &texels);
        }
        Ok(TerrainLoaded(Loaded::Tile(decoded.tile, decoded.children)))
    })
}

/// Loads the tiles that a new bake has changed. Their slots are being drawn from, so the main thread uploads them.
pub(crate) fn reloaded_tiles(
    files: &WorldFiles,
    grid: Grid,
    has_gpu: bool,
    mut reload: TileReload,
) -> Job<TerrainLoaded> {
    let files = files.clone();
    Job::from_future(async move {
        let mut texels = Vec::new();
        while let Some((key, id)) = reload.next_tile() {
            let (file, bytes) = files.read(FileKind::Tile.path(id)).await?;
            let decoded = decode_tile(&bytes, &file, id, key, has_gpu.then_some(&grid))?;
            texels.extend(decoded.texels);
            reload.add((key, id), decoded.tile, decoded.children);
        }
        Ok(TerrainLoaded(Loaded::ReloadedTiles(reload, texels)))
    })
}

/// Loads the texture of the material with an index, and uploads it.
pub(crate) fn texture(
    files: &WorldFiles,
    gpu: Arc<MaterialTextures>,
    material: usize,
    id: ContentId,
) -> Job<TerrainLoaded> {
    let read = files.retrying_forever().read(FileKind::Texture.path(id));
    Job::spawn(read, move |(file, bytes)| {
        let layout = gpu.layout();
        let mut texture = GroundTexture::decode(&bytes, &file, id, layout.places[material].size)?;
        if layout.encoding == TexelEncoding::Plain {
            texture = texture.into_plain();
        }
        if texture.encoding != layout.encoding {
            return Err(Error::new(
                &file,
                "this texture is older than its world's manifest",
                REBAKE,
            ));
        }
        gpu.write(material, &texture);
        Ok(TerrainLoaded(Loaded::Texture))
    })
}

/// Loads the index of the baked stamps, with the chunks that replace loaded ones, so that all swap at once.
pub(crate) fn stamp_index(
    files: &WorldFiles,
    stamps: &StampStream,
    id: Option<ContentId>,
) -> Job<TerrainLoaded> {
    let files = files.retrying_forever();
    let loaded_chunks = stamps.loaded_chunks();
    Job::from_future(async move {
        let index: StampIndex = files.decode_or_default(id).await?;
        let mut chunks = Vec::new();
        for (number, id) in index.successors(&loaded_chunks) {
            let file: StampChunkFile = files.decode_or_default(Some(id)).await?;
            chunks.push((number, file.into()));
        }
        Ok(TerrainLoaded(Loaded::StampIndex(index, chunks)))
    })
}

/// Loads one chunk of baked stamps.
pub(crate) fn stamp_chunk(files: &WorldFiles, id: ContentId) -> Job<TerrainLoaded> {
    files.load(id, |file: StampChunkFile| TerrainLoaded(Loaded::StampChunk(file.into())))
}
