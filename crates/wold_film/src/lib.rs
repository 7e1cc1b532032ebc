//! Converts films with ffmpeg, and decodes them in-process, with no engine.
//!
//! ```no_run
//! use wold_film::{Film, Player};
//!
//! # let bytes = Vec::new();
//! # let is_seen = true;
//! let loops = true;
//! let mut player = Player::new(Film::decode(&bytes, "news.wfilm".as_ref())?, loops);
//! let samples = player.sound(); // For the audio thread.
//! if let Some(frame) = player.update(1.0 / 60.0, is_seen) {
//!     let [y, u, v] = frame.planes;
//! }
//! # Ok::<(), wold_film::Error>(())
//! ```
//!
//! A film file, which `convert` makes, holds 8-bit 4:2:0 AV1 in BT.709's limited range, at a
//! constant frame rate and with a keyframe each second, and mono Vorbis at 48 kHz. Picture and
//! sound are timed by one count of samples, so no number of loops can put them out of sync.
//!
//! | Limit | |
//! |---|---|
//! | Picture | 4096 pixels a side |
//! | Frame rate | 1 to 60 a second; others are resampled |
//! | Film file | 1 GiB, held in memory while it plays |
//!
//! For 720p and above, turn on the `asm` feature: decoding is about four times as fast, but
//! building for x86 then needs nasm. Without it, give `re_rav1d` `codegen-units = 1` in the game's
//! release profile, so that its inner loops are inlined.
//!
//! Conversion drops alpha, and neither tone-maps HDR nor deinterlaces. A checksum keeps damaged
//! files from the decoders, but is no defence against a file forged to crash them.

#![cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a browser decodes no pictures"))]

#[cfg(feature = "convert")]
mod convert;
#[cfg(not(target_arch = "wasm32"))]
mod decoder;
mod film;
mod frame;
mod player;
mod ratio;
mod soundtrack;

#[cfg(feature = "convert")]
pub use convert::{convert, convert_with};
#[cfg(not(target_arch = "wasm32"))]
pub use decoder::FrameDecoder;
pub use film::Film;
pub use frame::VideoFrame;
pub use player::{Player, Sound};
pub use wold_core::{Error, Result};

/// The most pixels that a film may have in width or in height.
pub const MAX_SIDE: u32 = 4096;

/// The most bytes that a film file may have.
pub const MAX_BYTES: usize = 1 << 30;

/// Samples of sound in a second, which are also the ticks of a player's clock.
const SAMPLE_RATE: u32 = 48_000;
