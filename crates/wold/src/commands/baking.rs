//! `wold bake` and `wold pack`.

use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use indicatif::HumanBytes;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::json;
use wold_bake::{BakeOptions, PackReport};
use wold_core::Error;
use wold_source::{SourceWorld, Watcher};

use super::{print_json, print_path, team};
use crate::command_line::bake_steps;
use crate::progress::with_bar;
use crate::{open, target};

/// How often `--watch` asks whether a file has changed.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub(crate) struct Bake {
    /// A source folder
    world: PathBuf,
    /// Where to bake to [default: WORLD/baked]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Threads [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Reuse nothing from the last bake
    #[arg(long)]
    force: bool,
    /// Leave out materials, normals and colour, for a server
    #[arg(long)]
    heights_only: bool,
    /// Give placeholders to objects whose models have errors, instead of failing
    #[arg(long)]
    keep_going: bool,
    /// Bake again whenever a file changes, until stopped
    #[arg(long)]
    watch: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl Bake {
    pub(super) fn run(&self) -> Result<()> {
        team::warn_if_not_set_up(open::folder(&self.world));
        let folder = open::source_folder(&self.world)?;
        let output = self.output.clone().unwrap_or_else(|| open::bake_folder(folder));
        // Rayon takes 0 for one thread on each core.
        let pool =
            ThreadPoolBuilder::new().num_threads(self.jobs.map_or(0, usize::from)).build()?;
        // A folder that is no world is not watched, so that its error ends the command.
        if self.watch && SourceWorld::exists(folder) {
            self.bake_on_every_change(&pool, folder, &output)
        } else {
            pool.install(|| self.bake_once(folder, &output, self.force))
        }
    }

    /// Bakes until the program is stopped. An error in the world is printed, and ends nothing.
    fn bake_on_every_change(&self, pool: &ThreadPool, folder: &Path, output: &Path) -> Result<()> {
        target::check(folder, output)?;
        let watcher = Watcher::new(folder);
        if let Some(error) = &watcher.error {
            return Err(Error::new(&error.file, &error.cause, "bake without --watch").into());
        }
        eprintln!("watching {}; Ctrl+C stops", folder.display());
        let mut force = self.force;
        loop {
            match pool.install(|| self.bake_once(folder, output, force)) {
                Ok(()) => {}
                // Nobody reads the output any more.
                Err(error) if error.is::<io::Error>() => return Err(error),
                Err(error) => {
                    eprintln!("error: {error:#}\nthe last good bake stays in {}", output.display());
                }
            }
            force = false;
            wait_for_change(&watcher, folder, output);
        }
    }

    fn bake_once(&self, folder: &Path, output: &Path, force: bool) -> Result<()> {
        let world = SourceWorld::open(folder)?;
        let options = BakeOptions {
            force,
            heights_only: self.heights_only,
            keep_going: self.keep_going,
            steps: bake_steps(),
        };
        target::check(folder, output)?;
        let report = with_bar(|progress| wold_bake::bake(&world, output, options, progress))?;
        target::note(folder, output);
        open::warn(&report.errors);

        if !self.json {
            eprintln!("{} into {}", open::summary(&report), output.display());
            return Ok(());
        }
        let document = json!({
            "sectors_baked": report.sectors_baked,
            "sectors_reused": report.sectors_reused,
            "zones_baked": report.zones_baked,
            "zones_reused": report.zones_reused,
        });
        // While watching, each bake is one line.
        if self.watch { Ok(writeln!(stdout(), "{document}")?) } else { print_json(&document) }
    }
}

/// Returns once a source file has changed, and all have been quiet for a moment.
fn wait_for_change(watcher: &Watcher, folder: &Path, output: &Path) {
    // The output may lie inside the world, and must not set off the next bake.
    let is_source = |path: &String| {
        let is_output = target::real_path(folder).join(path).starts_with(target::real_path(output));
        !path.starts_with("baked/") && !is_output
    };
    let mut has_changed = false;
    while !has_changed || watcher.is_settling() {
        std::thread::sleep(POLL_INTERVAL);
        has_changed |= watcher.take_changed(false).iter().any(is_source);
    }
    watcher.take_changed(false);
}

/// Writes a world's bake into `output` in bundles, and says how large they are.
pub(super) fn pack(world: &Path, output: &Path, as_json: bool) -> Result<()> {
    let folder = open::folder(world);
    let world = open::baked_without_errors(folder)?;
    target::check(folder, output)?;
    let PackReport { files, bytes, new_bytes, .. } =
        with_bar(|progress| wold_bake::pack(&world, output, progress))?;
    target::note(folder, output);
    if as_json {
        return print_json(&json!({"files": files, "bytes": bytes, "new_bytes": new_bytes}));
    }
    eprintln!(
        "packed {} in {files} files, of which {} are new",
        HumanBytes(bytes),
        HumanBytes(new_bytes)
    );
    print_path(output)
}
