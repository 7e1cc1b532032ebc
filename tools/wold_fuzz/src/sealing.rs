//! Turns binary files into inputs and back. An input is a file's magic and its plain payload, so
//! that a fuzzer's changes get past the checksum and the compression.
//!
//! For a format version after the first, that version's digit stands in place of the magic's `D`.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{ContentId, FileFormat};
use wold_terrain::codec::{compress, decompress};

/// The kinds of file whose payload is not compressed as a whole.
const PLAIN: [&[u8]; 11] = [
    b"SECT", b"SCUL", b"PANT", b"SAVE", b"MANI", b"PACK", b"TILE", b"TEXT", b"BNDL", b"SLOT",
    b"TEXL",
];

/// Each file beneath a folder, by its path from there.
pub(crate) fn files(root: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let (mut unread, mut files) = (vec![PathBuf::new()], Vec::new());
    while let Some(path) = unread.pop() {
        match fs::read_dir(root.join(&path)) {
            Ok(folder) => unread.extend(folder.flatten().map(|entry| path.join(entry.file_name()))),
            Err(_) => files.push((path.clone(), fs::read(root.join(path)).expect("it is a file"))),
        }
    }
    files.sort();
    files
}

pub(crate) fn unseal(file: &[u8]) -> Option<Vec<u8>> {
    let (kind, payload) =
        (file.strip_prefix(b"WOLD")?.get(..4)?, file.get(FileFormat::HEADER_BYTES..)?);
    let mut magic = file[..8].to_vec();
    if let version @ 2.. = file[8] {
        magic[3] = b'0' + version;
    }
    if PLAIN.contains(&kind) {
        return Some([&magic, payload].concat());
    }
    let (_, length, packed): (&str, u32, &[u8]) = postcard::from_bytes(payload).ok()?;
    Some([magic, decompress(packed, length as usize).ok()?].concat())
}

/// The four letters of its kind, the file, and its id.
pub(crate) fn seal(input: &[u8]) -> (&[u8], Vec<u8>, ContentId) {
    let (magic, plain) = input.split_at(input.len().min(8));
    let kind = magic.get(4..).unwrap_or_default();
    let payload = match PLAIN.contains(&kind) {
        true => plain.to_vec(),
        false => postcard::to_stdvec(&("", plain.len() as u32, compress(plain)))
            .expect("bytes serialise"),
    };
    let id = ContentId::of(&payload);
    let checksum = postcard::to_stdvec(&id).expect("an id serialises");
    let version = magic.get(3).and_then(|&digit| char::from(digit).to_digit(10)).unwrap_or(1);
    (kind, [b"WOLD", kind, &version.to_le_bytes(), &checksum, &payload].concat(), id)
}
