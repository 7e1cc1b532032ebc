//! Films on meshes, and their sound.

mod screens;
