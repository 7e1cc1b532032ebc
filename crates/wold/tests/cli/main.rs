//! The command line, run as users run it. None of this needs Bevy.

mod bad_input;
mod baking;
mod colliders;
mod formats;
mod layers;
mod manifest;
mod materials;
mod mosaics;
mod objects;
mod plants;
mod reported_faults;
mod samples;
mod sculpting;
mod stamps;
mod support;
mod vegetation;
