//! Writes an uncompressed AVI file.

/// A film with one channel of sound.
pub(crate) struct Clip {
    /// Pixels across, a multiple of four, and down.
    pub(crate) size: [u32; 2],
    pub(crate) frames_per_second: u32,
    /// A multiple of `frames_per_second`.
    pub(crate) samples_per_second: u32,
    /// Each holds sRGB pixels, in rows from the top.
    pub(crate) frames: Vec<Vec<[u8; 3]>>,
    /// As long as the frames last.
    pub(crate) samples: Vec<i16>,
}

/// The little-endian bytes of some 32-bit fields.
fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Two 16-bit fields in one word.
fn halves(first: u32, second: u32) -> u32 {
    first | second << 16
}

/// A RIFF chunk. Every body here has an even length, so none needs padding.
fn chunk(tag: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [tag, &(body.len() as u32).to_le_bytes(), body].concat()
}

/// A RIFF list of chunks.
fn list(kind: &[u8; 4], chunks: &[Vec<u8>]) -> Vec<u8> {
    chunk(b"LIST", &[kind, &chunks.concat()[..]].concat())
}

/// A stream's `AVISTREAMHEADER` and format. It has `length` samples, at `rate` a second.
///
/// `sample_bytes` is 0 where each chunk is one sample.
fn stream(kind: &[u8; 4], rate: u32, length: u32, sample_bytes: u32, format: &[u32]) -> Vec<u8> {
    let header = words(&[0, 0, 0, 0, 1, rate, 0, length, 0, u32::MAX, sample_bytes, 0, 0]);
    list(b"strl", &[chunk(b"strh", &[kind, &header[..]].concat()), chunk(b"strf", &words(format))])
}

impl Clip {
    /// The bytes of an AVI file, in which each frame's picture is followed by its sound.
    pub(crate) fn to_avi(&self) -> Vec<u8> {
        const KEYFRAME: u32 = 0x10;
        let [width, _] = self.size;
        let samples_per_frame = (self.samples_per_second / self.frames_per_second) as usize;

        let mut chunks = Vec::new();
        let mut index = Vec::new();
        // The index's offsets count from the `movi` tag.
        let mut offset = 4;
        for (frame, sound) in self.frames.iter().zip(self.samples.chunks(samples_per_frame)) {
            // A bitmap is in rows from the bottom, with blue first.
            let rows = frame.chunks(width as usize).rev();
            let picture = Vec::from_iter(rows.flatten().flat_map(|&[r, g, b]| [b, g, r]));
            let sound = Vec::from_iter(sound.iter().flat_map(|sample| sample.to_le_bytes()));
            for (tag, body) in [(b"00db", picture), (b"01wb", sound)] {
                index.extend(tag);
                index.extend(words(&[KEYFRAME, offset, body.len() as u32]));
                let chunk = chunk(tag, &body);
                offset += chunk.len() as u32;
                chunks.push(chunk);
            }
        }
        let parts =
            [b"AVI ".to_vec(), self.headers(), list(b"movi", &chunks), chunk(b"idx1", &index)];
        chunk(b"RIFF", &parts.concat())
    }

    /// The `hdrl` list: the main header, and then the video stream's and the audio stream's.
    fn headers(&self) -> Vec<u8> {
        const INDEXED_AND_INTERLEAVED: u32 = 0x110;
        let [width, height] = self.size;
        let frame_count = self.frames.len() as u32;
        let fps = self.frames_per_second;
        let hertz = self.samples_per_second;
        let main = [
            1_000_000 / fps, // Microseconds a frame.
            0,               // Most bytes a second.
            0,               // Padding.
            INDEXED_AND_INTERLEAVED,
            frame_count,
            0, // Initial frames.
            2, // Streams.
            0, // Suggested buffer size.
            width,
            height,
            0, // Four reserved words.
            0,
            0,
            0,
        ];
        // Windows' BITMAPINFOHEADER and PCMWAVEFORMAT.
        let bitmap = [40, width, height, halves(1, 24), 0, 3 * width * height, 0, 0, 0, 0];
        let wave = [halves(1, 1), hertz, 2 * hertz, halves(2, 16)];
        let video = stream(b"vids", fps, frame_count, 0, &bitmap);
        let audio = stream(b"auds", hertz, self.samples.len() as u32, 2, &wave);
        list(b"hdrl", &[chunk(b"avih", &words(&main)), video, audio])
    }
}
