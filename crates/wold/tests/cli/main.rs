//! The command line, run as users run it. None of this needs Bevy.

mod bad_input;
mod baking;
mod colliders;
mod formats;
mod import_pitfalls;
mod layers;
mod limits;
mod manifest;
mod maps;
mod materials;
mod mosaics;
mod objects;
mod outputs;
mod plants;
mod reimporting;
mod renaming;
mod sample_files;
mod saving;
mod sculpting;
mod shipping;
mod stamps;
mod stored;
mod support;
mod vegetation;
mod watching;
