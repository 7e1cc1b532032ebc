//! Wold's own files. The seeds are the stored world that every release must open.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use wold_baked::glam::DVec2;
use wold_baked::{Area, BakedWorld, Save};
use wold_core::{Error, IoContext, Result};
use wold_format::{
    Catalogue, ChunkIndex, ColliderFile, CustomFile, Directory, GeometryFile, GroundTexture,
    Manifest, MaterialFile, ModelFile, Packed, PlotFile, SheetFile, StampIndex, StandInFile,
    TileFile, VegetationIndex, Whereabouts, ZoneFile,
};
use wold_material::{BakedMaterial, BakedTexture};
use wold_mesh::{Level, Sketch};
use wold_runtime::stamps::Sheet;
use wold_source::SourceWorld;
use wold_vegetation::PackedMaps;
use wold_vegetation::species::Species;

use crate::sealing::{files, seal, unseal};

fn stored_versions() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../crates/wold/tests/stored")
}

/// A part of the first version's stored world.
fn stored(part: &str) -> PathBuf {
    stored_versions().join("1").join(part)
}

/// An input for each file in a part of every version's stored world.
fn inputs(part: &str) -> impl Iterator<Item = Vec<u8>> {
    let is_in_part = move |path: &Path| path.iter().skip(1).collect::<PathBuf>().starts_with(part);
    let files = files(&stored_versions()).into_iter().filter(move |(path, _)| is_in_part(path));
    files.filter_map(|(_, bytes)| unseal(&bytes))
}

pub(crate) fn sectors() -> Vec<Vec<u8>> {
    inputs("source/terrain").collect()
}

pub(crate) fn baked() -> Vec<Vec<u8>> {
    // No game reads the bake's own index.
    inputs("baked").chain(inputs("packed")).filter(|input| &input[4..8] != b"INDX").collect()
}

pub(crate) fn saves() -> Vec<Vec<u8>> {
    inputs("saves").collect()
}

pub(crate) fn read_sector(input: &[u8]) -> Result<()> {
    let (kind, bytes, _) = seal(input);
    let paths: &[&str] = match kind {
        b"SECT" => &["base/0_0.wsec"],
        b"SCUL" => &["sculpt/0_0.wsculpt"],
        _ => &["paint/0_0.wpaint", "holes/0_0.wpaint", "maps/0_0.wpaint"],
    };
    let folder = tempfile::tempdir().expect("there is a scratch folder");
    let kept = ["world.toml", "terrain/base/0_0.wsec"].map(|path| {
        (path.to_owned(), fs::read(stored("source").join(path)).expect("it is stored"))
    });
    for (path, bytes) in
        kept.into_iter().chain(paths.iter().map(|path| (format!("terrain/{path}"), bytes.clone())))
    {
        let file = folder.path().join(path);
        fs::create_dir_all(file.with_file_name(""))
            .and_then(|()| fs::write(&file, bytes))
            .in_file(&file)?;
    }
    let world = SourceWorld::open(folder.path())?;
    world.heights(world.grid().samples)?;
    world.paint(world.grid().samples)?;
    world.holes().map(drop)
}

pub(crate) fn read_baked(input: &[u8]) -> Result<()> {
    let ((kind, bytes, id), file) = (seal(input), Path::new("fuzzed"));
    match kind {
        b"MANI" | b"PACK" => _ = Whereabouts::new(&Manifest::decode(&bytes, file)?),
        b"BNDL" => _ = Whereabouts::default().open(bytes, file, id)?,
        b"TILE" => {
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
        b"SHET" => _ = Sheet::from(SheetFile::decode(&bytes, file, id)?),
        b"VEGE" => _ = VegetationIndex::decode(&bytes, file, id)?,
        b"VDIR" => _ = Directory::decode(&bytes, file, id)?,
        b"MAPS" => _ = PackedMaps::decode(&bytes, file, id)?.unpack().in_file(file)?,
        b"PLOT" => _ = PlotFile::decode(&bytes, file, id)?,
        b"SPEC" => _ = Species::decode(&bytes, file, id)?,
        b"SKCH" => _ = Vec::<Level<Sketch>>::decode(&bytes, file, id)?,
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

pub(crate) fn read_save(input: &[u8]) -> Result<()> {
    let save = Save::from_bytes(&seal(input).1, "fuzzed")?;
    let mut world = BakedWorld::open(stored("baked"))?;
    save.changes().for_each(|change| world.apply(&change));
    let area = Area::around(DVec2::splat(32.0), 32.0);
    for step in 0..16 {
        world.terrain().height(DVec2::splat(4.0 * f64::from(step)));
    }
    world.colliders(area)?;
    world.vegetation(area).map(drop)
}
