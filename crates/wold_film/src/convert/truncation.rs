//! Detects the cut-off clips that ffmpeg does not.
//!
//! ffmpeg reports an MP4, MOV, WebM or MKV file that ends early. It converts a cut-off Ogg or GIF
//! file, or an AVI that ends between two packets, as far as it goes, with no warning at any log
//! level. ffprobe does not tell either, so these three are checked by their own end markers.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use super::demux::OggPage;

/// Whether `source` lacks the end that its container calls for. `format` is ffprobe's name for that.
pub(super) fn is_cut_off(source: &Path, format: &str) -> io::Result<bool> {
    let is_whole = match format {
        "avi" => has_stated_riff_length(source)?,
        "gif" | "gif_pipe" => has_gif_trailer(source)?,
        "ogg" => has_last_ogg_page(source)?,
        _ => true,
    };
    Ok(!is_whole)
}

/// Whether a file is as long as its RIFF header says.
fn has_stated_riff_length(source: &Path) -> io::Result<bool> {
    /// What a file that was written to a pipe states.
    const UNKNOWN_LENGTH: u32 = u32::MAX;

    let mut file = File::open(source)?;
    let mut header = [0; 8];
    file.read_exact(&mut header)?;
    let [_, _, _, _, length @ ..] = header;
    let stated = u32::from_le_bytes(length);
    let actual = file.metadata()?.len().saturating_sub(header.len() as u64);
    Ok(stated == UNKNOWN_LENGTH || u64::from(stated) <= actual)
}

/// Whether a GIF file ends with a block terminator and the trailer.
fn has_gif_trailer(source: &Path) -> io::Result<bool> {
    const END: &[u8] = b"\0;";
    /// Some writers leave a few bytes after the trailer.
    const MAX_PADDING: u64 = 15;

    let tail = read_tail(source, END.len() as u64 + MAX_PADDING)?;
    Ok(tail.windows(END.len()).any(|bytes| bytes == END))
}

/// Whether the last page of an Ogg file is whole, and has the end-of-stream flag.
fn has_last_ogg_page(source: &Path) -> io::Result<bool> {
    let tail = read_tail(source, OggPage::MAX_BYTES)?;
    let page_start = OggPage::START;
    let Some(start) = tail.windows(page_start.len()).rposition(|bytes| bytes == page_start) else {
        return Ok(false);
    };
    let page = OggPage::split_off(&mut &tail[start..]);
    Ok(page.is_some_and(|page| page.is_end_of_stream))
}

/// The last `count` bytes of a file, or all of a shorter one.
fn read_tail(source: &Path, count: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(source)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(count)))?;
    let mut tail = Vec::new();
    file.take(count).read_to_end(&mut tail)?;
    Ok(tail)
}
