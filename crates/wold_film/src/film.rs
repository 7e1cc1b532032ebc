//! The film file, and a film in memory.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wold_core::FileFormat;

use crate::ratio::Ratio;
use crate::soundtrack::Soundtrack;
use crate::{MAX_SIDE, Result, SAMPLE_RATE};

/// The fewest frames in a second that a film may have.
pub(crate) const MIN_FRAME_RATE: u32 = 1;
/// The most frames in a second that a film may have.
pub(crate) const MAX_FRAME_RATE: u32 = 60;

/// The contents of a film file, after its header.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FilmFile<'a> {
    /// The width and height that are shown, from the top left of the coded picture.
    pub size: [u32; 2],
    /// The display aspect ratio: width over height.
    pub aspect: f32,
    /// Frames in a second.
    pub rate: Ratio,
    /// The rising indices of the pictures where decoding can start.
    pub keyframes: Vec<u32>,
    /// An AV1 temporal unit for each frame.
    #[serde(borrow)]
    pub pictures: Vec<&'a [u8]>,
    /// Vorbis's three headers and then its packets, or nothing.
    #[serde(borrow)]
    pub sound: Vec<&'a [u8]>,
}

impl FilmFile<'_> {
    /// The length of the picture, in samples of sound.
    pub fn samples(&self) -> u64 {
        let Ratio { numerator, denominator } = self.rate;
        let seconds = self.pictures.len() as f64 * f64::from(denominator) / f64::from(numerator);
        (seconds * f64::from(SAMPLE_RATE)).round() as u64
    }

    /// Describes the first value that no valid film has, if there is one.
    fn find_problem(&self) -> Option<&'static str> {
        let frame_rates = f64::from(MIN_FRAME_RATE)..=f64::from(MAX_FRAME_RATE);
        if self.size.iter().any(|side| !(1..=MAX_SIDE).contains(side)) {
            Some("its size is out of range")
        } else if !(self.aspect.is_finite() && self.aspect > 0.0) {
            Some("its aspect is out of range")
        } else if !frame_rates.contains(&self.rate.to_f64()) {
            Some("its frame rate is out of range")
        } else if self.pictures.iter().any(|packet| packet.is_empty()) {
            Some("a frame is empty")
        } else if self.keyframes.first() != Some(&0)
            || !self.keyframes.is_sorted()
            || self.keyframes.iter().any(|&index| index as usize >= self.pictures.len())
        {
            Some("its keyframes do not match its frames")
        } else {
            None
        }
    }
}

/// The size that a picture is padded to, since some encoders take nothing odd or small.
pub(crate) fn coded_size(size: [u32; 2]) -> [u32; 2] {
    const MIN_CODED_SIDE: u32 = 64;

    size.map(|side| side.next_multiple_of(2).max(MIN_CODED_SIDE))
}

/// A film in memory, still compressed. Clones share it.
#[derive(Clone)]
pub struct Film(Arc<FilmData>);

/// What the clones of a [`Film`] share. Most fields are those of a [`FilmFile`].
struct FilmData {
    /// The path that errors name.
    file: PathBuf,
    size: [u32; 2],
    aspect: f32,
    rate: Ratio,
    /// The length of the picture, in samples of sound.
    samples: u64,
    keyframes: Vec<u32>,
    pictures: Vec<Arc<[u8]>>,
    soundtrack: Option<Arc<Soundtrack>>,
    /// Each decode thread holds a clone, so that its count tells how many are running.
    worker_token: Arc<()>,
}

impl Film {
    /// The header of a film file.
    pub const FORMAT: FileFormat =
        FileFormat { magic: *b"WOLDFILM", version: 1, name: "film", help: "bake the world again" };

    /// Checks and reads the bytes of a film file. Errors name `file`.
    pub fn decode(bytes: &[u8], file: &Path) -> Result<Self> {
        let stored: FilmFile = Self::FORMAT.decode(bytes, file)?;
        if let Some(problem) = stored.find_problem() {
            return Err(Self::FORMAT.damaged(file, problem));
        }
        let soundtrack = if stored.sound.is_empty() {
            None
        } else {
            let unreadable = || Self::FORMAT.damaged(file, "its sound cannot be read");
            Some(Arc::new(Soundtrack::new(&stored.sound).ok_or_else(unreadable)?))
        };
        Ok(Self(Arc::new(FilmData {
            file: file.to_owned(),
            size: stored.size,
            aspect: stored.aspect,
            rate: stored.rate,
            samples: stored.samples(),
            keyframes: stored.keyframes,
            pictures: stored.pictures.into_iter().map(Arc::from).collect(),
            soundtrack,
            worker_token: Arc::default(),
        })))
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.size
    }

    /// Width over height as it should be shown, which allows for pixels that are not square.
    pub fn aspect(&self) -> f32 {
        self.0.aspect
    }

    /// Frames in a second.
    pub fn frame_rate(&self) -> f64 {
        self.0.rate.to_f64()
    }

    /// How many frames there are: at least one.
    pub fn frames(&self) -> u32 {
        self.0.pictures.len() as u32
    }

    /// The length in seconds, of both picture and sound.
    pub fn duration(&self) -> f64 {
        self.samples() as f64 / f64::from(SAMPLE_RATE)
    }

    /// Whether there is a soundtrack.
    pub fn has_sound(&self) -> bool {
        self.0.soundtrack.is_some()
    }

    /// How many players' threads are still running for this film and its clones.
    pub fn live_workers(&self) -> usize {
        Arc::strong_count(&self.0.worker_token) - 1
    }

    /// The bare AV1 stream as an IVF file, which other decoders can read.
    pub fn to_ivf(&self) -> Vec<u8> {
        let [width, height] = coded_size(self.size());
        let Ratio { numerator, denominator } = self.0.rate;
        // The file's header: signature, version, header length and codec, and then five words.
        let mut ivf = b"DKIF\0\0\x20\0AV01".to_vec();
        for word in [width | height << 16, numerator, denominator, self.frames(), 0] {
            ivf.extend(word.to_le_bytes());
        }
        // Each packet follows its length and its timestamp.
        for (index, packet) in (0u64..).zip(&self.0.pictures) {
            ivf.extend((packet.len() as u32).to_le_bytes());
            ivf.extend(index.to_le_bytes());
            ivf.extend_from_slice(packet);
        }
        ivf
    }

    /// The length of the film, in samples of sound.
    pub(crate) fn samples(&self) -> u64 {
        self.0.samples
    }

    pub(crate) fn soundtrack(&self) -> Option<Arc<Soundtrack>> {
        self.0.soundtrack.clone()
    }

    /// The compressed data of one frame.
    pub(crate) fn packet(&self, index: u32) -> Arc<[u8]> {
        self.0.pictures[index as usize].clone()
    }

    /// The last keyframe at or before a frame.
    pub(crate) fn keyframe_for(&self, index: u32) -> u32 {
        let keyframes = &self.0.keyframes;
        keyframes[keyframes.partition_point(|&keyframe| keyframe <= index) - 1]
    }

    /// A token that counts in [`Self::live_workers`] until it is dropped.
    pub(crate) fn worker_token(&self) -> Arc<()> {
        self.0.worker_token.clone()
    }

    /// The path that errors name.
    pub(crate) fn file(&self) -> &Path {
        &self.0.file
    }
}

impl fmt::Debug for Film {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [width, height] = self.size();
        write!(f, "Film({:?}, {width}x{height}, {} frames)", self.0.file, self.frames())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Player;

    /// A whole file, whose one packet is a temporal delimiter with no picture after it.
    fn hollow() -> FilmFile<'static> {
        FilmFile {
            size: [8, 8],
            aspect: 1.0,
            rate: Ratio { numerator: 25, denominator: 1 },
            keyframes: vec![0],
            pictures: vec![&[0x12, 0]],
            sound: vec![],
        }
    }

    fn decode(stored: &FilmFile) -> Result<Film> {
        Film::decode(&Film::FORMAT.encode(stored).0, Path::new("a.film"))
    }

    #[test]
    fn the_frame_rate_is_stored_as_two_numbers() {
        let rate = Ratio { numerator: 30_000, denominator: 1001 };
        assert_eq!(Film::FORMAT.encode(&rate), Film::FORMAT.encode(&[30_000_u32, 1001]));
    }

    #[test]
    fn impossible_values_are_refused_even_with_a_right_checksum() {
        for (stored, problem) in [
            (FilmFile { size: [0, 8], ..hollow() }, "size"),
            (FilmFile { size: [8, MAX_SIDE + 1], ..hollow() }, "size"),
            (FilmFile { aspect: f32::NAN, ..hollow() }, "aspect"),
            (FilmFile { rate: Ratio { numerator: 0, denominator: 0 }, ..hollow() }, "frame rate"),
            (FilmFile { pictures: vec![&[]], ..hollow() }, "empty"),
            (FilmFile { pictures: vec![], ..hollow() }, "keyframes"),
            (FilmFile { keyframes: vec![], ..hollow() }, "keyframes"),
            (FilmFile { sound: vec![b"not", b"Vorbis", b"at all"], ..hollow() }, "sound"),
        ] {
            assert!(decode(&stored).unwrap_err().cause.contains(problem), "{problem}");
        }
    }

    #[test]
    fn a_frame_that_cannot_be_decoded_is_an_error_and_not_a_hang() {
        let film = decode(&hollow()).unwrap();
        let error = film.poster().unwrap_err();
        assert!(error.to_string().starts_with("a.film: this film is damaged: frame 0"), "{error}");
        let mut player = Player::new(film, true);
        assert_eq!(player.wait_for_frame(), None);
        assert_eq!(player.error(), Some(error));
    }
}
