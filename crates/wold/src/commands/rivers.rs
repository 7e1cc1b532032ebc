//! `wold rivers`.

use std::path::PathBuf;

use anyhow::Result;
use wold_source::{NewRivers, RIVERS_FILE};

use super::team;
use crate::values::positive;

#[derive(clap::Args)]
pub(crate) struct Rivers {
    /// A source folder
    world: PathBuf,
    /// The square kilometres that drain to a river's source. Less gives more streams
    #[arg(long, value_name = "KM2", value_parser = positive)]
    catchment: Option<f64>,
    /// Replace the layer even if it has been edited
    #[arg(long)]
    force: bool,
}

impl Rivers {
    pub(super) fn run(&self) -> Result<()> {
        let new = NewRivers {
            catchment: self.catchment.map(|square_kilometres| square_kilometres * 1e6),
            force: self.force,
        };
        let report = team::change(&self.world, |draft| draft.derive_rivers(new))?;
        eprintln!(
            "wrote {RIVERS_FILE}: rivers {} ({:.1} km), lakes {}, from a --catchment of {:.2}",
            report.rivers,
            report.length / 1e3,
            report.lakes,
            report.catchment / 1e6
        );
        Ok(())
    }
}
