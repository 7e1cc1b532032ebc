//! `wold sculpt` and `wold regrid`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use wold_source::editing::{Brush, Regrid, Tool};

use super::team;
use crate::values::{number, numbers, positive};

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    Raise,
    Lower,
    Smooth,
    Flatten,
    Ramp,
    Noise,
    Erode,
    Hole,
    /// Closes holes
    Fill,
}

#[derive(clap::Args)]
pub(crate) struct Sculpt {
    /// A source folder
    world: PathBuf,
    tool: Name,
    /// Its middle, or a ramp's end
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// Nothing beyond this changes
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true)]
    radius: f64,
    /// The metres by which raise and lower move the middle, or about the most that noise and erode do
    #[arg(long, value_name = "M", value_parser = number, allow_hyphen_values = true, default_value = "1")]
    amount: f64,
    /// What flatten brings the ground to [default: its height at the middle]
    #[arg(long, value_name = "Y", value_parser = number, allow_hyphen_values = true)]
    height: Option<f64>,
    /// A ramp's other end
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true, required_if_eq("tool", "ramp"))]
    from: Option<[f64; 2]>,
    /// From 0 to 1: the share of the radius over which it fades out [default: 1, or 0.5 to flatten, ramp, smooth and erode]
    #[arg(long, value_name = "SHARE", value_parser = number, allow_hyphen_values = true)]
    falloff: Option<f64>,
}

impl Sculpt {
    pub(super) fn run(&self) -> Result<()> {
        let (metres, origin) = (self.amount as f32, self.at);
        Ok(team::change(&self.world, |draft| {
            let (world, mut brush) = (draft.world(), Brush::new(self.at, self.radius));
            let usual = if matches!(self.tool, Name::Raise | Name::Lower | Name::Noise) {
                1.0
            } else {
                0.5
            };
            (brush.from, brush.falloff) = (self.from, self.falloff.unwrap_or(usual) as f32);
            brush.check(world)?;
            let height = || {
                self.height.map_or_else(|| world.height_near(self.at), |metres| Ok(metres as f32))
            };
            let tool = match self.tool {
                Name::Raise => Tool::Raise(metres),
                Name::Lower => Tool::Raise(-metres),
                Name::Smooth => Tool::Smooth,
                Name::Flatten => Tool::Flatten(height()?),
                Name::Ramp => {
                    Tool::Ramp([world.height_near(self.from.unwrap_or(self.at))?, height()?])
                }
                Name::Noise => Tool::Noise { metres, origin },
                Name::Erode => Tool::Erode { metres: metres.abs(), origin },
                Name::Hole => Tool::Hole(true),
                Name::Fill => Tool::Hole(false),
            };
            // Water must find the beds that it has cut before they grow into gullies.
            let dabs = if matches!(self.tool, Name::Erode) { 4 } else { 1 };
            (0..dabs).try_for_each(|_| draft.sculpt(tool, &brush))
        })?)
    }
}

pub(super) fn regrid(world: &Path, stretches: bool) -> Result<()> {
    let how = if stretches { Regrid::Stretch } else { Regrid::Resample };
    match team::change(world, |draft| draft.regrid(how))? {
        0 => eprintln!("all edits are for this grid, and their files now say so"),
        count => eprintln!("brought the edits in {count} files onto this grid"),
    }
    Ok(())
}
