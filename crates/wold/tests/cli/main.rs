//! The command line, run as users run it. None of this needs Bevy.

mod bad_input;
mod baking;
mod colliders;
mod formats;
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
mod reported_faults;
mod samples;
mod saving;
mod sculpting;
mod shipping;
mod stamps;
mod stored;
mod support;
mod vegetation;
mod watching;
