//! Runs a command, and reports how it went.

mod baking;
pub(crate) mod drivers;
pub(crate) mod importing;
pub(crate) mod lsystem;
mod make;
pub(crate) mod material;
mod objects;
pub(crate) mod plants;
mod read;
pub(crate) mod rename;
pub(crate) mod sculpt;
pub(crate) mod team;
pub(crate) mod vegetation;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::args::{Cli, Command};

/// Parses the arguments, runs their command, and prints any error.
pub(crate) fn main() -> ExitCode {
    let arguments = Cli::command().get_matches();
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    recover_world(&arguments);
    let outcome = match cli.command {
        Command::New(args) => make::new(&args),
        Command::Import(args) => importing::import(&args),
        Command::ImportMap(args) => args.run(),
        Command::Reimport(args) => args.run(),
        Command::Place(args) => objects::place(&args),
        Command::Stamp(args) => objects::stamp(&args),
        Command::Sculpt(args) => args.run(),
        Command::Paint(args) => args.run(),
        Command::Erase(args) => args.run(),
        Command::Near(args) => args.run(),
        Command::Remove { world, id } => objects::remove(&world, &id),
        Command::Rename(args) => args.run(),
        Command::Unpaint { world, name } => rename::unpaint(&world, &name),
        Command::Regrid { world, stretch } => sculpt::regrid(&world, stretch),
        Command::Deps { world, zone, json } => objects::deps(&world, zone.as_deref(), json),
        Command::Bake(args) => baking::bake(&args),
        Command::Pack { world, output, json } => baking::pack(&world, &output, json),
        Command::Completions { shell } => complete(shell),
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

/// Rolls back an interrupted save of the command's `WORLD`, if it takes one, and says so.
fn recover_world(arguments: &ArgMatches) {
    let Some((_, arguments)) = arguments.subcommand() else { return };
    let Ok(Some(world)) = arguments.try_get_one::<PathBuf>("world") else { return };
    if let Some(warning) = wold_source::recover(crate::open::folder(world)) {
        eprintln!("warning: {warning}");
    }
}

fn complete(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // It would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wold", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
