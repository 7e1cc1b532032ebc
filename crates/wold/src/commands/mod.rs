//! Runs a command, and reports how it went.

pub(crate) mod baking;
mod check;
pub(crate) mod convert_save;
mod deps;
pub(crate) mod drivers;
pub(crate) mod export;
pub(crate) mod features;
pub(crate) mod importing;
mod info;
pub(crate) mod init;
pub(crate) mod list_objects;
pub(crate) mod locate;
pub(crate) mod lsystem;
pub(crate) mod material;
pub(crate) mod new;
pub(crate) mod objects;
pub(crate) mod plants;
pub(crate) mod queries;
pub(crate) mod rename;
pub(crate) mod rivers;
pub(crate) mod route;
pub(crate) mod sculpt;
pub(crate) mod team;
pub(crate) mod vegetation;

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{ArgMatches, CommandFactory, FromArgMatches};

use crate::args::{Cli, Command};
use crate::values;

/// Parses the command line, runs the command, and prints its error if it fails.
pub(crate) fn main() -> ExitCode {
    let arguments = Cli::command().get_matches_from(values::shield_positions(std::env::args_os()));
    let cli = Cli::from_arg_matches(&arguments).unwrap_or_else(|error| error.exit());
    recover_world(&arguments);
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Init(args) => args.run(),
        Command::New(args) => args.run(),
        Command::Import(args) => args.run(),
        Command::ImportMap(args) => args.run(),
        Command::ImportFeatures(args) => args.run(),
        Command::Locate(args) => args.run(),
        Command::Reimport(args) => args.run(),
        Command::Place(args) => args.run(),
        Command::Stamp(args) => args.run(),
        Command::Sculpt(args) => args.run(),
        Command::Paint(args) => args.run(),
        Command::Erase(args) => args.run(),
        Command::Near(args) => args.run(),
        Command::Remove { world, id } => objects::remove(&world, &id),
        Command::Rename(args) => args.run(),
        Command::Unpaint { world, name } => rename::unpaint(&world, &name),
        Command::Regrid { world, stretch } => sculpt::regrid(&world, stretch),
        Command::Deps { world, zone, json } => deps::run(&world, zone.as_deref(), json),
        Command::Bake(args) => args.run(),
        Command::Pack { world, output, json } => baking::pack(&world, &output, json),
        Command::Completions { shell } => print_completions(shell),
        Command::Export(args) => args.run(),
        Command::Check { world } => check::run(&world),
        Command::Info { world, json, switches } => info::run(&world, json, &switches),
        Command::Height(args) => queries::run(&args, queries::height),
        Command::Water(args) => queries::run(&args, queries::water),
        Command::Rivers(args) => args.run(),
        Command::Route(args) => args.run(),
        Command::ConvertSave(args) => args.run(),
        Command::Objects(args) => args.run(),
        Command::Convert { world, id } => objects::convert(&world, &id),
        Command::Team(command) => command.run(),
        Command::Driver(command) => command.run(),
        Command::Material(command) => command.run(),
        Command::Plant(command) => command.run(),
        Command::Lsystem(args) => args.run(),
        #[cfg(feature = "gui")]
        Command::Gui(command) => command.run(),
    }
}

/// Whether the reader of standard output has stopped, as `head` does. That is no failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}

/// Prints one JSON document on standard output, indented.
fn print_json(document: &serde_json::Value) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{document:#}")?)
}

/// Prints on standard output the path of what a command has written.
fn print_path(path: &Path) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{}", path.display())?)
}

/// Whether a file's name ends in `.EXTENSION`, in either case.
pub(crate) fn has_extension(file: &Path, extension: &str) -> bool {
    file.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Rolls back an interrupted save of the command's `WORLD`, if it takes one, and says so.
fn recover_world(arguments: &ArgMatches) {
    let Some((_, arguments)) = arguments.subcommand() else { return };
    let Ok(Some(world)) = arguments.try_get_one::<PathBuf>("world") else { return };
    if let Some(warning) = wold_source::recover(crate::open::folder(world)) {
        eprintln!("warning: {warning}");
    }
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // Writing straight to standard output would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "wold", &mut script);
    Ok(io::stdout().write_all(&script)?)
}
