//! Vegetation, in play and in pictures.

mod pictures;
mod playing;
