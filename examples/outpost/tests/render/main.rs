//! Outpost, and the manual. The tests that draw need a graphics adapter.

mod game;
mod manual;
mod playing;
mod shaders;
mod soak;
mod together;
