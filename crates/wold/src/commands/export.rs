//! `wold export`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use wold_bake::Focus;
use wold_baked::{Area, BakedWorld};
use wold_core::{Error, Grid, Raster, Rect};
use wold_elevation::Georeference;
use wold_source::SourceWorld;

use super::{has_extension, print_path};
use crate::on_demand::{OnError, WorldToRead};
use crate::open;
use crate::output::Output;
use crate::switches::SwitchArgs;
use crate::values::{self, numbers};

/// A sample that lies less than this many cells outside a region counts as inside it.
const EDGE_TOLERANCE: f64 = 1e-6;

#[derive(clap::Args)]
pub(crate) struct Export {
    /// A source or baked folder
    world: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Two opposite corners of the part to write
    #[arg(long, value_name = "X,Z,X,Z", value_parser = numbers::<4>, allow_hyphen_values = true)]
    region: Option<[f64; 4]>,
    /// The metres that 0 and 65535 mean in 16 bits [default: the lowest and highest ground]
    #[arg(long, value_name = "LOW,HIGH", value_parser = values::range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// Write a map with these channels: materials, vegetation layers, `holes` or `color`
    #[arg(
        long = "as",
        value_name = "NAMES",
        value_delimiter = ',',
        allow_hyphen_values = true,
        num_args = 1,
        conflicts_with = "range"
    )]
    names: Vec<String>,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Replace the file even if it is of another kind, or the source of an import
    #[arg(long)]
    force: bool,
}

impl Export {
    pub(super) fn run(&self) -> Result<()> {
        let folder = open::folder(&self.world);
        let output = Output::new(&self.output, self.force).reading_world(folder).check()?;
        if !self.names.is_empty() {
            let (world, _source) = self.baked_region(folder)?;
            let samples = self.samples(&world.manifest().grid)?;
            wold_bake::export_map(&world, samples, &self.names, &output)?;
        } else if has_extension(&self.output, "glb") {
            let (world, _source) = self.baked_region(folder)?;
            wold_bake::export_glb(&world, self.samples(&world.manifest().grid)?, &output)?;
        } else if !self.switches.is_empty() {
            anyhow::bail!(
                "a heightmap has the ground without its stamps, so no switch changes it; leave out --set"
            );
        } else if open::is_baked(folder) {
            let world = BakedWorld::open(folder)?;
            self.write_heights(&output, world.manifest().grid, None, &|rect| world.heights(rect))?;
        } else {
            // Heights need no bake.
            let world = SourceWorld::open(folder)?;
            let _no_saves = world.lock_for_reading();
            let heights = |rect| world.heights(rect);
            self.write_heights(&output, *world.grid(), world.georeference(), &heights)?;
        }
        print_path(&self.output)
    }

    /// A bake that has all of the region, and what keeps its files.
    fn baked_region<'a>(&self, folder: &'a Path) -> Result<(BakedWorld, WorldToRead<'a>)> {
        let (mut source, area) = match self.region {
            Some([x, z, other_x, other_z]) => (
                WorldToRead::open(folder, OnError::Fail)?,
                Some(Area::new([x, z].into(), [other_x, other_z].into())),
            ),
            None => (WorldToRead::Whole(folder, OnError::Fail), None),
        };
        let world = source.read(&Focus { has_vegetation: true, ..Focus::on(area) })?;
        Ok((self.switches.apply(world)?, source))
    }

    /// Writes the region's heights. If the file does not state its scale, it says how to import it.
    fn write_heights(
        &self,
        file: &Path,
        mut grid: Grid,
        georeference: Option<&Georeference>,
        heights: &dyn Fn(Rect) -> wold_core::Result<Raster<i32>>,
    ) -> Result<()> {
        grid.samples = self.samples(&grid)?;
        let export =
            wold_elevation::HeightExport { grid, georeference, range: self.range, heights };
        if let Some([low, high]) = wold_elevation::export(file, &export)? {
            let size = format!("{}x{}", grid.samples.width(), grid.samples.height());
            let spacing = grid.spacing;
            eprintln!("to import it again: --size {size} --spacing {spacing} --range {low},{high}");
        }
        Ok(())
    }

    /// The samples of a world that lie within `--region`, or all of them if there is none.
    fn samples(&self, grid: &Grid) -> wold_core::Result<Rect> {
        let Some([x, z, other_x, other_z]) = self.region else { return Ok(grid.samples) };
        let low = grid.to_samples([x.min(other_x), z.min(other_z)]);
        let high = grid.to_samples([x.max(other_x), z.max(other_z)]);
        let region = Rect {
            first: low.map(|index| (index - EDGE_TOLERANCE).ceil() as i32),
            last: high.map(|index| (index + EDGE_TOLERANCE).floor() as i32),
        };
        region.intersection(&grid.samples).ok_or_else(|| {
            let cause = "the region holds none of the world's samples";
            Error::new(open::folder(&self.world), cause, "`wold info` says where it lies")
        })
    }
}
