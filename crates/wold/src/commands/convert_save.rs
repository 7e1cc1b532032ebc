//! `wold convert-save`.

use std::path::PathBuf;

use anyhow::Result;
use wold_baked::Save;
use wold_core::{Error, IoContext};
use wold_online::ChangeStore;

use super::{has_extension, print_path};
use crate::open;

#[derive(clap::Args)]
pub(crate) struct ConvertSave {
    /// A source or baked folder
    world: PathBuf,
    /// A single-player save, or a server's database
    input: PathBuf,
    /// The file to make. One of the two names ends in .sqlite, and that is the database
    #[arg(short, long)]
    output: PathBuf,
}

impl ConvertSave {
    /// Turns a save into a database, or a database into a save. It replaces no file.
    pub(super) fn run(&self) -> Result<()> {
        let is_to_database = has_extension(&self.output, "sqlite");
        if is_to_database == has_extension(&self.input, "sqlite") {
            let cause = "just one of the two files must be a server's database";
            return Err(Error::new(&self.output, cause, "end that one's name in .sqlite").into());
        }
        if self.output.exists() {
            return Err(Error::new(
                &self.output,
                "it exists already",
                "move it away, or give another name",
            )
            .into());
        }
        // Opening a database that is missing would make an empty one.
        self.input.metadata().in_file(&self.input)?;

        let world = open::baked(&self.world)?;
        if is_to_database {
            let save = Save::read(&self.input)?;
            ChangeStore::open(&self.output, world)?.import(&save)?;
        } else {
            ChangeStore::open(&self.input, world)?.export()?.write(&self.output)?;
        }
        print_path(&self.output)
    }
}
