//! Films made by the real ffmpeg, converted and played.

mod clips;
mod converting;
mod faults;
mod playing;
