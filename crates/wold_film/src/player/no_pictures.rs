//! What a player has in a browser in place of its decode thread. The film's clock and sound still run.
//!
//! The AV1 decoder needs threads and a C library, and `wasm32-unknown-unknown` has neither.

use crate::{Error, Film, Result, VideoFrame};

impl Film {
    /// In a browser, one dark grey pixel stands for the first frame.
    pub fn poster(&self) -> Result<VideoFrame> {
        let [dark, colourless] = [48, 128];
        let planes = [vec![dark], vec![colourless], vec![colourless]];
        Ok(VideoFrame { index: 0, size: [1, 1], planes })
    }
}

/// It gives no frames, and an error that says why.
pub(super) struct DecodeThread(Error);

impl DecodeThread {
    pub fn start(film: &Film, _loops: bool) -> Self {
        let cause = "a film's pictures cannot be decoded in a browser, so only its sound plays";
        Self(Error::new(film.file(), cause, "give the screen a still picture there"))
    }

    pub fn take(&self, _number: u64) -> Option<VideoFrame> {
        None
    }

    pub fn wait_for(&self, _number: u64) -> Option<VideoFrame> {
        None
    }

    pub fn hide(&self) {}

    pub fn note_seek(&self) {}

    pub fn decoded_frames(&self) -> u64 {
        0
    }

    pub fn error(&self) -> Option<Error> {
        Some(self.0.clone())
    }
}
