//! Elevation files in `.zip` and `.gz` archives, as SRTM is published.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::read::MultiGzDecoder;
use wold_core::{Error, IoContext, Result};
use zip::ZipArchive;

use super::{RasterFile, corrupt, extension_of};

/// The most that an archive may unpack to.
const MAX_UNPACKED_BYTES: u64 = 4 << 30;
/// The extensions of the files in an archive that may hold heights.
const RASTER_EXTENSIONS: [&str; 13] =
    ["hgt", "tif", "tiff", "asc", "bil", "bip", "bsq", "flt", "xyz", "exr", "raw", "r16", "r32"];
/// The extensions of the files that describe those, but for world files, which end in `w`.
const SIDECAR_EXTENSIONS: [&str; 5] = ["prj", "hdr", "xml", "wld", "msk"];

pub(super) fn is_archive(path: &Path) -> bool {
    matches!(extension_of(path).as_str(), "zip" | "gz")
}

/// Unpacks an archive into a temporary folder, and opens each of its rasters with `open_raster`.
/// Their paths, in errors too, count from the archive as if that were a folder.
pub(super) fn open(
    archive: &Path,
    open_raster: impl Fn(&Path) -> Result<RasterFile>,
) -> Result<Vec<RasterFile>> {
    let folder = Arc::new(tempfile::tempdir().in_file(std::env::temp_dir())?);
    let mut unpacker = Unpacker { archive, folder: folder.path(), allowance: MAX_UNPACKED_BYTES };
    let rasters = if extension_of(archive) == "gz" {
        unpacker.unpack_gzip()?
    } else {
        unpacker.unpack_zip()?
    };

    let mut files = Vec::new();
    for raster in rasters {
        let folder = Arc::clone(&folder);
        let archive = archive.to_owned();
        let shown = move |path: &Path| match path.strip_prefix(folder.path()) {
            Ok(member) => archive.join(member),
            Err(_) => path.to_owned(),
        };
        let path = shown(&raster);
        let rename = move |mut error: Error| {
            error.file = shown(&error.file);
            error
        };
        let mut file = open_raster(&raster).map_err(&rename)?;
        file.path = path;
        files.push(file.read_through(move |read, sink| read(sink).map_err(&rename)));
    }
    Ok(files)
}

/// Unpacks one archive.
struct Unpacker<'a> {
    archive: &'a Path,
    /// Where its files go.
    folder: &'a Path,
    /// How many more bytes it may unpack to.
    allowance: u64,
}

impl Unpacker<'_> {
    fn open_archive(&self) -> Result<BufReader<File>> {
        Ok(BufReader::new(File::open(self.archive).in_file(self.archive)?))
    }

    /// Unpacks the one file of a `.gz`, and returns its path.
    fn unpack_gzip(&mut self) -> Result<Vec<PathBuf>> {
        let name = PathBuf::from(self.archive.file_stem().unwrap_or_default());
        let raster = self.write(&name, MultiGzDecoder::new(self.open_archive()?))?;
        // A projection is too small to be packed, and lies beside the archive.
        if let Some(prj) = super::sidecar::path_beside(&self.archive.with_extension(""), "prj") {
            fs::copy(&prj, raster.with_extension("prj")).in_file(&prj)?;
        }
        Ok(vec![raster])
    }

    /// Unpacks the rasters of a `.zip` with their sidecars, and returns the rasters' paths.
    fn unpack_zip(&mut self) -> Result<Vec<PathBuf>> {
        let archive = self.archive;
        let mut zip =
            ZipArchive::new(self.open_archive()?).map_err(|error| corrupt(archive, error))?;
        let mut rasters = Vec::new();
        for index in 0..zip.len() {
            let member = zip.by_index(index).map_err(|error| {
                Error::new(archive, error, "unpack it, and import the files inside")
            })?;
            let Some(name) = member.enclosed_name() else { continue };
            let extension = extension_of(&name);
            let is_raster = RASTER_EXTENSIONS.contains(&extension.as_str());
            let is_sidecar =
                SIDECAR_EXTENSIONS.contains(&extension.as_str()) || extension.ends_with('w');
            // macOS keeps a file's attributes in a second file of the same name.
            if !member.is_file() || name.starts_with("__MACOSX") || !(is_raster || is_sidecar) {
                continue;
            }
            let path = self.write(&name, member)?;
            if is_raster {
                rasters.push(path);
            }
        }
        rasters.sort();
        self.check_rasters(&rasters)?;
        Ok(rasters)
    }

    /// Refuses an archive unless it has one raster, or only SRTM tiles. Other archives with several
    /// often have maps of quality beside the heights.
    fn check_rasters(&self, rasters: &[PathBuf]) -> Result<()> {
        let is_all_srtm = rasters.iter().all(|raster| extension_of(raster) == "hgt");
        let cause = match rasters {
            [] => "this archive has no elevation file".to_owned(),
            [first, second, ..] if !is_all_srtm => {
                let [first, second] =
                    [first, second].map(|path| path.file_name().unwrap_or_default().display());
                format!("this archive has {} rasters, such as {first} and {second}", rasters.len())
            }
            _ => return Ok(()),
        };
        Err(Error::new(self.archive, cause, "unpack it, and import the files that hold heights"))
    }

    /// Writes one of the archive's files, and returns its path.
    fn write(&mut self, name: &Path, content: impl Read) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.with_file_name("")).in_file(&path)?;
        let mut file = File::create(&path).in_file(&path)?;
        let copied = io::copy(&mut content.take(self.allowance + 1), &mut file);
        let written = copied.map_err(|error| match error.kind() {
            io::ErrorKind::StorageFull => Error::from_io(&path, &error),
            _ => corrupt(self.archive, error),
        })?;
        self.allowance = self.allowance.checked_sub(written).ok_or_else(|| {
            let cause = "an archive may unpack to at most 4 GiB";
            Error::new(self.archive, cause, "unpack it, and import the files inside")
        })?;
        Ok(path)
    }
}
