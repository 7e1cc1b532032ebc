//! `wold bake` and `wold pack`.

use std::io::{self, Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use indicatif::HumanBytes;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde_json::json;
use wold_bake::{BakeOptions, PackReport, Shard, SharedCache};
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
    /// Share results with others through file://FOLDER or s3://BUCKET/PREFIX. A bucket takes the AWS_ variables
    #[arg(long, value_name = "URL")]
    cache: Option<String>,
    /// Bake only the Ith of N shares, into the cache. A plain bake with that cache then gathers them
    #[arg(long, value_name = "I/N", requires = "cache", conflicts_with_all = ["output", "watch"])]
    shard: Option<Shard>,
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
        // A cache that has failed is given up, so each bake opens it afresh.
        let cache = self.cache.as_deref().map(SharedCache::open).transpose()?.map(Arc::new);
        let report = if let Some((shard, cache)) = self.shard.zip(cache.clone()) {
            with_bar(|progress| wold_bake::bake_shard(&world, shard, options, cache, progress))?
        } else {
            target::check(folder, output)?;
            let report = with_bar(|progress| {
                wold_bake::bake_with_cache(&world, output, options, cache.clone(), progress)
            })?;
            target::note(folder, output);
            report
        };
        open::warn(&report.errors);
        open::warn(&cache.as_deref().map(SharedCache::warnings).unwrap_or_default());

        if !self.json {
            match self.shard {
                Some(shard) => eprintln!("{} of share {shard}", open::summary(&report)),
                None => eprintln!("{} into {}", open::summary(&report), output.display()),
            }
            if cache.is_some() {
                eprintln!(
                    "took {} results from the cache, and gave it {}",
                    report.results_fetched, report.results_shared
                );
            }
            return Ok(());
        }
        let mut document = json!({
            "sectors_baked": report.sectors_baked,
            "sectors_reused": report.sectors_reused,
            "zones_baked": report.zones_baked,
            "zones_reused": report.zones_reused,
        });
        if cache.is_some() {
            document["cache"] =
                json!({"fetched": report.results_fetched, "shared": report.results_shared});
        }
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
