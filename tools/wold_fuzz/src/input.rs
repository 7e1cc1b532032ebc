//! Turns Wold's binary files into fuzzer inputs, and back.
//!
//! An input is a file's eight bytes of magic and its uncompressed payload, so that a fuzzer's changes
//! get past the checksum and the compression. The magic is `WOLD` and four letters for the kind of
//! file. For a format version after the first, that version's digit stands in place of the `D`.

use wold_core::{ContentId, FileFormat};
use wold_terrain::codec::{compress, decompress};

const MAGIC_BYTES: usize = 8;
/// Where the four letters of the kind start, in the magic.
const KIND_OFFSET: usize = 4;
/// Where an input has its version's digit.
const VERSION_DIGIT_OFFSET: usize = 3;

/// The kinds of file whose payload is not compressed as a whole.
const UNCOMPRESSED_KINDS: [&[u8]; 11] = [
    b"SECT", b"SCUL", b"PANT", b"SAVE", b"MANI", b"PACK", b"TILE", b"TEXT", b"BNDL", b"SLOT",
    b"TEXL",
];

/// The payload of every other kind: its file extension, its uncompressed length, and zstd data.
type CompressedPayload<'a> = (&'a str, u32, &'a [u8]);

/// The four letters that tell what kind of file an input stands for. A short input has fewer.
pub(crate) fn kind_of(input: &[u8]) -> &[u8] {
    input.get(KIND_OFFSET..input.len().min(MAGIC_BYTES)).unwrap_or_default()
}

/// The input that stands for a file, or `None` if that is not one of Wold's binary files.
pub(crate) fn from_file(file: &[u8]) -> Option<Vec<u8>> {
    if !file.starts_with(b"WOLD") {
        return None;
    }
    let (header, payload) = file.split_at_checked(FileFormat::HEADER_BYTES)?;
    let mut input = header[..MAGIC_BYTES].to_vec();
    // The version follows the magic, with its lowest byte first.
    let version = header[MAGIC_BYTES];
    if version > 1 {
        input[VERSION_DIGIT_OFFSET] = b'0' + version;
    }
    if UNCOMPRESSED_KINDS.contains(&kind_of(header)) {
        input.extend_from_slice(payload);
    } else {
        let (_extension, length, packed): CompressedPayload = postcard::from_bytes(payload).ok()?;
        input.extend(decompress(packed, length as usize).ok()?);
    }
    Some(input)
}

/// The file that an input stands for, with a correct checksum, and that file's id.
pub(crate) fn to_file(input: &[u8]) -> (Vec<u8>, ContentId) {
    let kind = kind_of(input);
    let uncompressed = input.get(MAGIC_BYTES..).unwrap_or_default();
    let payload = if UNCOMPRESSED_KINDS.contains(&kind) {
        uncompressed.to_vec()
    } else {
        let compressed: CompressedPayload =
            ("", uncompressed.len() as u32, &compress(uncompressed));
        postcard::to_stdvec(&compressed).expect("bytes serialise")
    };
    let version_digit = input.get(VERSION_DIGIT_OFFSET).copied().map(char::from);
    let version = version_digit.and_then(|digit| digit.to_digit(10)).unwrap_or(1);
    let id = ContentId::of(&payload);
    let checksum = postcard::to_stdvec(&id).expect("an id serialises");
    ([b"WOLD", kind, &version.to_le_bytes(), &checksum, &payload].concat(), id)
}
