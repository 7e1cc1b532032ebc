//! Recognises the files that Wold wrote in an output folder, so that no other file is ever deleted.
//!
//! A name alone proves nothing, since many tools name files by a hash of 32 hex digits. But each
//! of Wold's files is named for its own content, so the content can vouch for the name.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use wold_core::{ContentId, FileFormat};
use wold_format::{FileKind, data_path};
use wold_material::{BakedMaterial, BakedTexture, FILM_EXTENSION};

use crate::meta_files::is_meta_file;

/// The id and the extension in a file's name, if a baked file could lie at this path.
pub(crate) fn parse_data_path(file: &Path) -> Option<(ContentId, &str)> {
    let (digits, extension) = file.file_name()?.to_str()?.split_once('.')?;
    let id = ContentId::parse(digits)?;
    file.ends_with(data_path(id, extension)).then_some((id, extension))
}

/// Whether an extension ends in `PROCESS-NUMBER.part`, as [`wold_core::replace_file`] leaves it when killed.
pub(crate) fn is_partial_write(extension: &str) -> bool {
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    extension
        .strip_suffix(".part")
        .and_then(|rest| rest.rsplit('.').next()?.split_once('-'))
        .is_some_and(|(process, number)| is_number(process) && is_number(number))
}

/// Whether a file's content is what Wold would have stored under this id and extension.
pub(crate) fn is_baked_file(file: &Path, id: ContentId, extension: &str) -> io::Result<bool> {
    if !file.symlink_metadata()?.is_file() {
        return Ok(false);
    }
    if is_meta_file(file) {
        return Ok(true);
    }
    let mut opened = File::open(file)?;

    // Wold's own formats state their id in their header.
    let mut header = Vec::new();
    opened.by_ref().take(FileFormat::HEADER_BYTES as u64).read_to_end(&mut header)?;
    if is_wold_extension(extension) && stated_id(&header) == Some(id) {
        return Ok(true);
    }

    // Textures and copies of assets have no such header, and are named by the hash of all their bytes.
    opened.rewind()?;
    Ok(ContentId::of_reader(opened)? == id)
}

/// Whether files with this extension start with Wold's header.
fn is_wold_extension(extension: &str) -> bool {
    FileKind::ALL.iter().any(|kind| kind.extension() == extension)
        || [BakedMaterial::EXTENSION, BakedTexture::EXTENSION, FILM_EXTENSION].contains(&extension)
}

/// The id in the header of a Wold file of any kind and version.
fn stated_id(header: &[u8]) -> Option<ContentId> {
    let magic = *header.first_chunk::<8>().filter(|magic| magic.starts_with(b"WOLD"))?;
    let any_version = FileFormat { magic, version: u32::MAX, name: "file", help: "" };
    any_version.stated_id(header, Path::new("")).ok()
}
