//! The little that conversion reads of containers for itself.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem;
use std::path::Path;

use wold_core::IoContext;

use super::cut_off;
use crate::Result;

/// More than the largest Ogg page.
const TAIL_BYTES: u64 = 1 << 16;

/// Refuses what is plainly not a whole clip. ffmpeg plays a cut-off AVI, GIF or Ogg file as far
/// as it goes, and may say nothing.
pub(super) fn check_whole(source: &Path) -> Result<()> {
    let (head, tail, length) = read_ends(source).in_file(source)?;
    wold_core::refuse_lfs_pointer(&head, source)?;
    let is_whole = match head[..] {
        [] => return Err(cut_off(source, "it is empty")),
        [b'R', b'I', b'F', b'F', a, b, c, d, ..] => {
            // A file written to a pipe leaves its length unknown.
            let stated = u32::from_le_bytes([a, b, c, d]);
            stated == u32::MAX || u64::from(stated) + 8 <= length
        }
        // Some writers leave a few bytes after the trailer.
        [b'G', b'I', b'F', b'8', ..] => tail.windows(2).rev().take(16).any(|pair| pair == b"\0;"),
        [b'O', b'g', b'g', b'S', ..] => (0..tail.len())
            .rev()
            .find(|&at| tail[at..].starts_with(b"OggS\0"))
            .and_then(|at| OggPage::split_off(&mut &tail[at..]))
            .is_some_and(|page| page.is_last),
        _ => true,
    };
    if is_whole { Ok(()) } else { Err(cut_off(source, "its end is missing")) }
}

fn read_ends(source: &Path) -> io::Result<(Vec<u8>, Vec<u8>, u64)> {
    let (mut file, mut head, mut tail) = (File::open(source)?, Vec::new(), Vec::new());
    let length = file.metadata()?.len();
    (&file).take(32).read_to_end(&mut head)?;
    file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
    file.take(TAIL_BYTES).read_to_end(&mut tail)?;
    Ok((head, tail, length))
}

/// The whole packets in an IVF file.
pub(super) fn ivf_packets(ivf: &[u8]) -> Vec<&[u8]> {
    let mut rest = ivf.get(32..).unwrap_or_default();
    let next = || {
        let length = u32::from_le_bytes(*rest.split_off(..12)?.first_chunk()?);
        rest.split_off(..length as usize)
    };
    std::iter::from_fn(next).collect()
}

/// Whether decoding can start at an AV1 temporal unit: it has a sequence header, and then a
/// keyframe that is shown at once.
pub(super) fn is_keyframe(mut unit: &[u8]) -> bool {
    const SEQUENCE_HEADER: u8 = 1;
    const FRAME_HEADER: u8 = 3;
    const FRAME: u8 = 6;
    let mut has_sequence_header = false;
    while let Some((kind, payload)) = split_off_obu(&mut unit) {
        match (kind, payload) {
            (SEQUENCE_HEADER, _) => has_sequence_header = true,
            // The bits of show_existing_frame, frame_type and show_frame.
            (FRAME_HEADER | FRAME, [bits, ..]) => {
                return has_sequence_header && bits >> 4 == 0b0001;
            }
            _ => {}
        }
    }
    false
}

/// The type and payload of AV1's next "open bitstream unit".
fn split_off_obu<'a>(bytes: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let header = *bytes.split_off_first()?;
    let has_extension = header & 4 != 0;
    bytes.split_off(..usize::from(has_extension))?;
    let digits = bytes.split_off(..=bytes.iter().take(8).position(|byte| byte & 0x80 == 0)?)?;
    let length = digits.iter().rev().fold(0, |sum, digit| sum << 7 | usize::from(digit & 0x7f));
    Some((header >> 3 & 0xf, bytes.split_off(..length)?))
}

struct OggPage<'a> {
    is_last: bool,
    segment_lengths: &'a [u8],
    body: &'a [u8],
}

impl<'a> OggPage<'a> {
    fn split_off(bytes: &mut &'a [u8]) -> Option<Self> {
        let header = bytes.split_off(..27)?;
        let segment_lengths = bytes.split_off(..usize::from(header[26]))?;
        let length: usize = segment_lengths.iter().copied().map(usize::from).sum();
        Some(Self {
            is_last: header[5] & 4 != 0,
            segment_lengths,
            body: bytes.split_off(..length)?,
        })
    }
}

/// The whole packets in an Ogg file of one stream.
pub(super) fn ogg_packets(mut ogg: &[u8]) -> Vec<Vec<u8>> {
    let (mut packets, mut packet) = (Vec::new(), Vec::new());
    while let Some(mut page) = OggPage::split_off(&mut ogg) {
        for &length in page.segment_lengths {
            packet
                .extend_from_slice(page.body.split_off(..usize::from(length)).unwrap_or_default());
            if length < u8::MAX {
                packets.push(mem::take(&mut packet));
            }
        }
    }
    packets
}
