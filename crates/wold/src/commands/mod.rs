//! Runs a command, and reports how it went.

pub(crate) mod drivers;
pub(crate) mod lsystem;
pub(crate) mod make;
pub(crate) mod material;
mod objects;
pub(crate) mod plants;
mod read;
pub(crate) mod sculpt;
pub(crate) mod team;
pub(crate) mod vegetation;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command};

/// The whole program.
pub fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::New(args) => make::new(&args),
        Command::Import(args) => make::import(&args),
        Command::Place(args) => objects::place(&args),
        Command::Stamp(args) => objects::stamp(&args),
        Command::Sculpt(args) => args.run(),
        Command::Paint(args) => args.run(),
        Command::Erase(args) => args.run(),
        Command::Near(args) => args.run(),
        Command::Remove { world, id } => objects::remove(&world, &id),
        Command::Deps { world, zone, json } => objects::deps(&world, zone.as_deref(), json),
        Command::Bake(args) => make::bake(&args),
        Command::Export(args) => read::export(&args),
        Command::Check { world } => read::check(&world),
        Command::Info { world, json } => read::info(&world, json),
        Command::Height { world, positions } => read::height(&world, &positions),
        Command::Team(command) => command.run(),
        Command::Driver(command) => command.run(),
        Command::Material(command) => command.run(),
        Command::Plant(command) => command.run(),
        Command::Lsystem(args) => lsystem::run(&args),
        #[cfg(feature = "gui")]
        Command::Gui(command) => command.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
