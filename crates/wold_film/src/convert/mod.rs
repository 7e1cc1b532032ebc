//! Makes a film file from whatever ffmpeg reads.
//!
//! ffprobe describes the clip, ffmpeg encodes it as AV1 and Vorbis, and their packets are stored.

mod av1;
mod demux;
mod ffmpeg;
mod options;
mod packets;
mod probe;
mod tone_mapping;
mod truncation;

use std::io::Read;
use std::path::Path;
use std::{env, fs};

use wold_core::{ErrorKind, IoContext};

use self::ffmpeg::{Ffmpeg, INSTALL_FULL_BUILD, OutputFile};
use self::probe::Clip;
use crate::film::FilmFile;
use crate::soundtrack::Soundtrack;
use crate::{Error, Film, MAX_BYTES, Result};

/// Converts the default video and audio streams in `source` to the bytes of a film file.
///
/// It runs `ffmpeg` and `ffprobe` from the path, or the ffmpeg that `WOLD_FFMPEG` names and the
/// ffprobe beside it. A clip that does not state its colour matrix is taken for BT.709 if it is
/// larger than standard definition, and otherwise for BT.601. HDR is tone-mapped.
pub fn convert(source: &Path) -> Result<Vec<u8>> {
    let named = env::var_os("WOLD_FFMPEG").filter(|name| !name.is_empty());
    convert_with(source, Path::new(&named.unwrap_or("ffmpeg".into())))
}

/// Converts a clip as [`convert`] does, with the given ffmpeg program and the ffprobe beside it.
pub fn convert_with(source: &Path, ffmpeg: &Path) -> Result<Vec<u8>> {
    refuse_placeholder(source)?;
    let mut ffmpeg = Ffmpeg { program: ffmpeg, source, input: source };
    let encoders = ffmpeg.encoders()?;
    let mut clip = Clip::probe(&ffmpeg)?;
    let folder = tempfile::tempdir().in_file(env::temp_dir())?;

    // Pictures before the first keyframe would fail to decode, as those of a damaged clip do.
    let trimmed_file = folder.path().join("trimmed.nut");
    if !clip.starts_with_keyframe {
        let trimmed = OutputFile { options: options::copy(&clip), path: &trimmed_file };
        ffmpeg.transcode(&[trimmed], folder.path())?;
        ffmpeg.input = &trimmed_file;
        let Clip { video_stream, audio_stream, lead_in, .. } = Clip::probe(&ffmpeg)?;
        clip = Clip { video_stream, audio_stream, lead_in, ..clip };
    }
    if let Some(hdr) = clip.hdr {
        let table_file = folder.path().join(options::TONE_MAP_FILE);
        fs::write(&table_file, hdr.lookup_table()).in_file(&table_file)?;
    }

    let ivf_file = folder.path().join("picture.ivf");
    let ogg_file = folder.path().join("sound.ogg");
    let video_options = options::video(&clip, &encoders, source)?;
    let mut outputs = vec![OutputFile { options: video_options, path: &ivf_file }];
    if let Some(stream) = clip.audio_stream {
        let audio_options = options::audio(&clip, stream, &encoders, source)?;
        outputs.push(OutputFile { options: audio_options, path: &ogg_file });
    }
    ffmpeg.transcode(&outputs, folder.path())?;

    let ivf = fs::read(&ivf_file).in_file(&ivf_file)?;
    let has_audio = clip.audio_stream.is_some();
    let ogg = if has_audio { fs::read(&ogg_file).in_file(&ogg_file)? } else { Vec::new() };
    // The film file is smaller than these two, whose packets it holds with less wrapping.
    if ivf.len() + ogg.len() >= MAX_BYTES {
        let cause = format!("the converted film is larger than {} GiB", MAX_BYTES >> 30);
        return Err(Error::new(source, cause, "shorten the clip, or scale it down"));
    }
    encode_film(&clip, &ivf, &ogg, source)
}

/// Fails if `source` is missing, empty or a Git LFS pointer. ffmpeg calls the last two only "invalid data".
fn refuse_placeholder(source: &Path) -> Result<()> {
    const START_BYTES: u64 = 32;

    let file = fs::File::open(source).in_file(source)?;
    let mut start = Vec::new();
    file.take(START_BYTES).read_to_end(&mut start).in_file(source)?;
    if start.is_empty() {
        return Err(cut_off(source, "it is empty"));
    }
    wold_core::refuse_lfs_pointer(&start, source)
}

/// Makes a film file of the packets in ffmpeg's IVF and Ogg output, and checks that it plays.
fn encode_film(clip: &Clip, ivf: &[u8], ogg: &[u8], source: &Path) -> Result<Vec<u8>> {
    let pictures = demux::ivf_packets(ivf);
    if pictures.is_empty() {
        return Err(cut_off(source, "it has no whole frame"));
    }
    let keyframes = (0..).zip(&pictures).filter(|(_, packet)| av1::is_keyframe(packet));
    let sound = demux::ogg_packets(ogg);
    let mut file = FilmFile {
        size: clip.size,
        aspect: clip.aspect,
        rate: clip.rate,
        keyframes: keyframes.map(|(index, _)| index).collect(),
        pictures,
        sound: sound.iter().map(Vec::as_slice).collect(),
    };
    trim_sound(&mut file);

    let (bytes, _) = Film::FORMAT.encode(&file);
    if let Err(error) = Film::decode(&bytes, source).and_then(|film| film.poster()) {
        let cause = format!("ffmpeg made a film that Wold cannot play ({})", error.cause);
        return Err(Error::new(source, cause, INSTALL_FULL_BUILD));
    }
    Ok(bytes)
}

/// Drops the sound packets that come after the last picture, which are never played.
fn trim_sound(file: &mut FilmFile) {
    const VORBIS_HEADERS: usize = 3;

    if file.sound.len() <= VORBIS_HEADERS {
        file.sound.clear();
    } else if let Some(track) = Soundtrack::new(&file.sound)
        && let Some(last_packet) = track.packet_for(file.samples())
    {
        file.sound.truncate(VORBIS_HEADERS + last_packet + 1);
    }
}

/// The error for a clip that is not all there.
fn cut_off(source: &Path, evidence: &str) -> Error {
    let cause = format!("this clip is cut off or damaged: {evidence}");
    Error::new(source, cause, "copy, download or export it again").with_kind(ErrorKind::Corrupt)
}
