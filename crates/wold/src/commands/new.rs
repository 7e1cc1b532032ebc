//! `wold new`.

use std::path::PathBuf;

use anyhow::Result;
use wold_source::NewWorld;

use super::info::extent;
use crate::values::{number, positive};

#[derive(clap::Args)]
pub(crate) struct New {
    /// The folder to make
    world: PathBuf,
    /// Metres along each side
    #[arg(long, value_name = "M", value_parser = positive, default_value = "4096")]
    size: f64,
    /// Metres between samples
    #[arg(long, value_name = "M", value_parser = positive, default_value = "1")]
    spacing: f64,
    /// Each seed gives another island
    #[arg(long, value_name = "N", default_value = "1")]
    seed: u32,
    /// Flat ground at this height
    #[arg(long, value_name = "HEIGHT", value_parser = number, allow_hyphen_values = true)]
    flat: Option<f64>,
    /// Ground alone, with no vegetation and no rivers
    #[arg(long)]
    bare: bool,
}

impl New {
    pub(super) fn run(&self) -> Result<()> {
        let new = NewWorld {
            size: self.size,
            spacing: self.spacing,
            seed: self.seed,
            flat: self.flat.map(|height| height as f32),
            bare: self.bare,
            ..Default::default()
        };
        let world = wold_source::create(&self.world, &new)?;
        eprintln!("made {}: {}", self.world.display(), extent(world.grid()));
        Ok(())
    }
}
