//! Makes a film file from whatever ffmpeg reads.

mod containers;
mod ffmpeg;
mod probe;
mod recipe;

use std::path::Path;
use std::{env, fs};

use wold_core::IoContext;

use self::ffmpeg::Ffmpeg;
use self::probe::Clip;
use crate::film::Stored;
use crate::soundtrack::Soundtrack;
use crate::{Error, Film, MAX_BYTES, Result};

/// The bytes of a film file with the first picture and the first sound in `source`.
///
/// It runs `ffmpeg` and `ffprobe` from the path, or the ffmpeg that `WOLD_FFMPEG` names and the
/// ffprobe beside it. A clip that does not state its colour matrix is taken for BT.709 if it is
/// larger than standard definition, and otherwise for BT.601.
pub fn convert(source: &Path) -> Result<Vec<u8>> {
    let named = env::var_os("WOLD_FFMPEG").filter(|name| !name.is_empty());
    convert_with(source, Path::new(&named.unwrap_or("ffmpeg".into())))
}

/// [`convert`], with a given ffmpeg program.
pub fn convert_with(source: &Path, ffmpeg: &Path) -> Result<Vec<u8>> {
    containers::check_whole(source)?;
    let ffmpeg = Ffmpeg { program: ffmpeg, source };
    let encoders = ffmpeg.encoders()?;
    let clip = Clip::from_report(&ffmpeg.probe()?, source)?;

    let folder = tempfile::tempdir().in_file(env::temp_dir())?;
    let [ivf_file, ogg_file] = ["picture.ivf", "sound.ogg"].map(|name| folder.path().join(name));
    let mut outputs = vec![(recipe::picture(&clip, &encoders, source)?, &*ivf_file)];
    if let Some(stream) = clip.sound_stream {
        outputs.push((recipe::sound(&clip, stream, &encoders, source)?, &*ogg_file));
    }
    ffmpeg.transcode(&outputs)?;

    let ivf = fs::read(&ivf_file).in_file(&ivf_file)?;
    let ogg = clip.sound_stream.map(|_| fs::read(&ogg_file).in_file(&ogg_file)).transpose()?;
    let ogg = ogg.unwrap_or_default();
    // The film file is smaller than these two, whose packets it holds with less wrapping.
    if ivf.len() + ogg.len() >= MAX_BYTES {
        let cause = format!("the converted film is larger than {} GiB", MAX_BYTES >> 30);
        return Err(Error::new(source, cause, "shorten the clip, or scale it down"));
    }
    pack(&clip, &ivf, &ogg, source)
}

fn pack(clip: &Clip, ivf: &[u8], ogg: &[u8], source: &Path) -> Result<Vec<u8>> {
    let pictures = containers::ivf_packets(ivf);
    if pictures.is_empty() {
        return Err(cut_off(source, "it has no whole frame"));
    }
    let keyframes = (0..).zip(&pictures).filter(|(_, packet)| containers::is_keyframe(packet));
    let sound = containers::ogg_packets(ogg);
    let mut stored = Stored {
        size: clip.size,
        aspect: clip.aspect,
        rate: clip.rate,
        keyframes: keyframes.map(|(index, _)| index).collect(),
        pictures,
        sound: sound.iter().map(Vec::as_slice).collect(),
    };
    // The player cuts or pads the sound to the very sample; packets after that are dead weight.
    const HEADERS: usize = 3;
    if stored.sound.len() <= HEADERS {
        stored.sound.clear();
    } else if let Some(track) = Soundtrack::new(&stored.sound)
        && let Some(last) = track.packet_for(stored.samples())
    {
        stored.sound.truncate(HEADERS + last + 1);
    }

    let (bytes, _) = Film::FORMAT.encode(&stored);
    Film::decode(&bytes, source).and_then(|film| film.poster()).map_err(|error| {
        let cause = format!("ffmpeg made a film that Wold cannot play ({})", error.cause);
        Error::new(source, cause, ffmpeg::INSTALL_FULL_BUILD)
    })?;
    Ok(bytes)
}

fn cut_off(source: &Path, evidence: &str) -> Error {
    let cause = format!("this clip is cut off or damaged: {evidence}");
    Error::new(source, cause, "copy, download or export it again")
}
