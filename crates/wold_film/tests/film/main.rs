//! Films made by the real ffmpeg, converted and played.

mod clips;
mod converting;
mod errors;
mod playing;
