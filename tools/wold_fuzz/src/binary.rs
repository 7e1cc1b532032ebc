//! The parsers of Wold's binary files. Their seeds are the stored worlds that every release must open.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use wold_baked::glam::DVec2;
use wold_baked::{Area, BakedWorld, Save};
use wold_core::{Error, IoContext, Result};
use wold_format::{
    BakedFile, BundleIndex, Catalogue, ChunkIndex, ColliderFile, CustomFile, GeometryFile,
    GroundTexture, Manifest, MaterialFile, ModelFile, StampChunkFile, StampIndex, StandInFile,
    TileFile, VegetationCellFile, VegetationDirectory, VegetationIndex, ZoneFile,
};
use wold_material::{BakedMaterial, BakedTexture};
use wold_mesh::{LodLevel, ProxyMesh};
use wold_runtime::stamps::StampChunk;
use wold_source::SourceWorld;
use wold_vegetation::PackedMaps;
use wold_vegetation::species::Species;

use crate::files::read_tree;
use crate::input::{from_file, kind_of, to_file};

/// The folder that has a stored world for each format version.
fn stored_versions() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/wold/tests/stored")
}

/// A path within the first version's stored world.
pub(crate) fn stored(path: &str) -> PathBuf {
    stored_versions().join("1").join(path)
}

/// An input for each binary file in one `folder` of every version's stored world.
fn stored_inputs(folder: &str) -> Vec<Vec<u8>> {
    let mut inputs = Vec::new();
    for (path, bytes) in read_tree(&stored_versions()) {
        let within_version: PathBuf = path.iter().skip(1).collect();
        if within_version.starts_with(folder)
            && let Some(input) = from_file(&bytes)
        {
            inputs.push(input);
        }
    }
    inputs
}

pub(crate) fn sector_seeds() -> Vec<Vec<u8>> {
    stored_inputs("source/terrain")
}

pub(crate) fn baked_seeds() -> Vec<Vec<u8>> {
    let mut seeds = [stored_inputs("baked"), stored_inputs("packed")].concat();
    // No game reads the bake's own index.
    seeds.retain(|input| kind_of(input) != b"INDX");
    seeds
}

pub(crate) fn save_seeds() -> Vec<Vec<u8>> {
    stored_inputs("saves")
}

/// Puts an input into a scratch source world as a sector's file, and reads all of that world's terrain.
pub(crate) fn read_sector(input: &[u8]) -> Result<()> {
    let folder = tempfile::tempdir().expect("there is a scratch folder");
    let write = |path: &Path, bytes: &[u8]| {
        let file = folder.path().join(path);
        fs::create_dir_all(file.with_file_name("")).in_file(&file)?;
        fs::write(&file, bytes).in_file(&file)
    };
    for path in ["world.toml", "terrain/base/0_0.wsec"] {
        let bytes = fs::read(stored("source").join(path)).expect("it is stored");
        write(Path::new(path), &bytes)?;
    }

    let paths: &[&str] = match kind_of(input) {
        b"SECT" => &["base/0_0.wsec"],
        b"SCUL" => &["sculpt/0_0.wsculpt"],
        _ => &["paint/0_0.wpaint", "holes/0_0.wpaint", "maps/0_0.wpaint"],
    };
    let (bytes, _) = to_file(input);
    for path in paths {
        write(&Path::new("terrain").join(path), &bytes)?;
    }

    let world = SourceWorld::open(folder.path())?;
    world.heights(world.grid().samples)?;
    world.paint(world.grid().samples)?;
    world.holes()?;
    Ok(())
}

/// Decodes an input as whichever baked file its magic names, and does what a game first does with that.
pub(crate) fn read_baked(input: &[u8]) -> Result<()> {
    let kind = kind_of(input);
    let (bytes, id) = to_file(input);
    let file = Path::new("fuzzed");
    match kind {
        b"MANI" | b"PACK" => _ = BundleIndex::new(&Manifest::decode(&bytes, file)?),
        b"BNDL" => _ = BundleIndex::default().open(bytes, file, id)?,
        b"TILE" => {
            // A tile's level decides what it holds, and an input may be a sector's or a coarser one's.
            let (tile, _) = TileFile::decode(&bytes, file, id, 0)
                .or_else(|_| TileFile::decode(&bytes, file, id, 1))?;
            tile.bounds();
        }
        b"TEXT" => _ = GroundTexture::decode(&bytes, file, id, 4)?,
        b"CATA" => {
            let catalogue = Catalogue::decode(&bytes, file, id)?;
            catalogue.references();
            catalogue.closure(catalogue.resources.keys().copied());
            for zone in &catalogue.zones {
                zone.distance([3.0; 3].into());
            }
        }
        b"FARZ" => _ = StandInFile::decode(&bytes, file, id)?.merge(&BTreeSet::new()),
        b"ZONE" => _ = ZoneFile::decode(&bytes, file, id)?.bytes(),
        b"MODL" => _ = ModelFile::decode(&bytes, file, id)?.model.model_from_nodes(),
        b"GEOM" => _ = GeometryFile::decode(&bytes, file, id)?,
        b"MATL" => _ = MaterialFile::decode(&bytes, file, id)?,
        b"COLL" => _ = ColliderFile::decode(&bytes, file, id)?,
        b"STMP" => _ = StampIndex::decode(&bytes, file, id)?,
        b"SHET" => _ = StampChunk::from(StampChunkFile::decode(&bytes, file, id)?),
        b"VEGE" => _ = VegetationIndex::decode(&bytes, file, id)?,
        b"VDIR" => _ = VegetationDirectory::decode(&bytes, file, id)?,
        b"MAPS" => _ = PackedMaps::decode(&bytes, file, id)?.unpack().in_file(file)?,
        b"PLOT" => _ = VegetationCellFile::decode(&bytes, file, id)?,
        b"SPEC" => _ = Species::decode(&bytes, file, id)?,
        b"SKCH" => _ = Vec::<LodLevel<ProxyMesh>>::decode(&bytes, file, id)?,
        b"DATA" => {
            CustomFile::references(&bytes, file, id)?;
            ChunkIndex::decode(&bytes, file, id)?;
        }
        b"SLOT" => _ = BakedMaterial::FORMAT.decode::<BakedMaterial>(&bytes, file)?,
        b"TEXL" => _ = BakedTexture::FORMAT.decode::<BakedTexture>(&bytes, file)?,
        _ => return Err(Error::new(file, "no baked file starts so", "")),
    }
    Ok(())
}

/// Reads an input as a save, and queries the stored world with it.
pub(crate) fn read_save(input: &[u8]) -> Result<()> {
    let (bytes, _) = to_file(input);
    query_changed_world(&Save::from_bytes(&bytes, "fuzzed")?)
}

/// Applies a save to the stored world, and queries its heights, colliders and vegetation.
pub(crate) fn query_changed_world(save: &Save) -> Result<()> {
    let mut world = BakedWorld::open(stored("baked"))?;
    for change in save.changes() {
        world.apply(&change);
    }
    let area = Area::around(DVec2::splat(32.0), 32.0);
    for step in 0..16 {
        world.terrain().height(DVec2::splat(4.0 * f64::from(step)));
    }
    world.colliders(area)?;
    world.vegetation(area)?;
    Ok(())
}
