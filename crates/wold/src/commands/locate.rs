//! `wold locate`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use wold_baked::{BakedWorld, LonLat};
use wold_core::Error;
use wold_source::SourceWorld;

use super::queries::{for_each_position, three_decimals};
use crate::{open, values};

#[derive(clap::Args)]
pub(crate) struct Locate {
    /// A source or baked folder
    world: PathBuf,
    /// With none, each line of standard input is one
    #[arg(value_name = "X,Z", value_parser = values::numbers::<2>)]
    positions: Vec<[f64; 2]>,
    /// Each position is LONGITUDE,LATITUDE in degrees, and its X,Z is printed
    #[arg(long)]
    lon_lat: bool,
}

impl Locate {
    /// Prints each position's longitude and latitude, or the reverse. It bakes nothing.
    pub(super) fn run(&self) -> Result<()> {
        let folder = open::folder(&self.world);
        let projection = if open::is_baked(folder) {
            BakedWorld::open(folder)?.manifest().projection.clone()
        } else {
            SourceWorld::open(folder)?.projection()
        };
        let Some(converter) = projection.and_then(|projection| projection.converter()) else {
            let help =
                "import it from files that have a coordinate system, or give them one with --crs";
            return Err(Error::new(
                folder,
                "this world does not say where on the Earth it lies",
                help,
            )
            .into());
        };

        let convert = |[first, second]: [f64; 2]| {
            if self.lon_lat {
                let position = converter.to_world(LonLat { longitude: first, latitude: second })?;
                Some(position.to_array().map(three_decimals).join(","))
            } else {
                let LonLat { longitude, latitude } =
                    converter.to_lon_lat([first, second].into())?;
                Some(format!("{longitude:.8},{latitude:.8}"))
            }
        };
        let form = if self.lon_lat { "LONGITUDE,LATITUDE" } else { "X,Z" };
        for_each_position(&self.positions, form, &mut |position| {
            Ok(writeln!(stdout(), "{}", convert(position).as_deref().unwrap_or("outside"))?)
        })
    }
}
