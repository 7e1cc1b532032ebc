//! `wold sculpt` and `wold regrid`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use wold_source::SourceWorld;
use wold_source::editing::{Brush, Regrid, SculptTool};

use super::team;
use crate::values::{number, numbers, positive};

/// Erosion is repeated, since water must find the beds that it has cut before they grow into gullies.
const EROSION_DABS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum ToolName {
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
    tool: ToolName,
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
        let brush = self.brush();
        let dabs = if self.tool == ToolName::Erode { EROSION_DABS } else { 1 };
        team::change(&self.world, |draft| {
            brush.check(draft.world())?;
            let tool = self.tool(draft.world())?;
            for _ in 0..dabs {
                draft.sculpt(tool, &brush)?;
            }
            Ok(())
        })?;
        Ok(())
    }

    fn brush(&self) -> Brush {
        let default_falloff = match self.tool {
            ToolName::Raise | ToolName::Lower | ToolName::Noise => 1.0,
            _ => 0.5,
        };
        let mut brush = Brush::new(self.at, self.radius);
        brush.from = self.from;
        brush.falloff = self.falloff.unwrap_or(default_falloff) as f32;
        brush
    }

    fn tool(&self, world: &SourceWorld) -> wold_core::Result<SculptTool> {
        let metres = self.amount as f32;
        Ok(match self.tool {
            ToolName::Raise => SculptTool::Raise(metres),
            ToolName::Lower => SculptTool::Raise(-metres),
            ToolName::Smooth => SculptTool::Smooth,
            ToolName::Flatten => SculptTool::Flatten(self.target_height(world)?),
            ToolName::Ramp => {
                let start_height = world.height_near(self.from.unwrap_or(self.at))?;
                SculptTool::Ramp([start_height, self.target_height(world)?])
            }
            ToolName::Noise => SculptTool::Noise { metres, origin: self.at },
            ToolName::Erode => SculptTool::Erode { metres: metres.abs(), origin: self.at },
            ToolName::Hole => SculptTool::Hole(true),
            ToolName::Fill => SculptTool::Hole(false),
        })
    }

    /// The height that `--height` gives, or else that of the ground at `--at`.
    fn target_height(&self, world: &SourceWorld) -> wold_core::Result<f32> {
        match self.height {
            Some(metres) => Ok(metres as f32),
            None => world.height_near(self.at),
        }
    }
}

/// Brings a world's edits onto the grid that its `world.toml` has.
pub(super) fn regrid(world: &Path, stretches: bool) -> Result<()> {
    let how = if stretches { Regrid::Stretch } else { Regrid::Resample };
    match team::change(world, |draft| draft.regrid(how))? {
        0 => eprintln!("all edits are for this grid, and their files now say so"),
        count => eprintln!("brought the edits in {count} files onto this grid"),
    }
    Ok(())
}
