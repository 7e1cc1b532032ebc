//! Converts films with ffmpeg, and decodes them in-process.
