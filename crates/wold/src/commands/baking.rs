//! `wold bake` and `wold pack`.

use std::io::{Write, stdout};
use std::path::{Component, Path};
use std::time::Duration;

use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;
use wold_bake::{BakeOptions, BakeReport, PackReport};
use wold_source::{SourceWorld, Watcher};

use crate::progress::with_bar;
use crate::{args, open, target};

const GLANCE: Duration = Duration::from_millis(20);

pub(super) fn bake(args: &args::Bake) -> Result<()> {
    super::team::remind(open::folder(&args.world));
    let folder = open::source_folder(&args.world)?;
    let output = args.output.clone().unwrap_or_else(|| open::bake_folder(folder));
    let pool =
        rayon::ThreadPoolBuilder::new().num_threads(args.jobs.map_or(0, usize::from)).build()?;
    let bake = |force: bool| pool.install(|| bake_once(args, folder, &output, force));
    if !args.watch || !SourceWorld::exists(folder) {
        return bake(args.force);
    }
    target::check(folder, &output)?;
    let watcher = Watcher::new(folder);
    watcher.fault.clone().map_or(Ok(()), |fault| {
        Err(wold_core::Error::new(&fault.file, fault.cause, "bake without --watch"))
    })?;
    eprintln!("watching {}; Ctrl+C stops", folder.display());
    let mut force = args.force;
    loop {
        match bake(std::mem::take(&mut force)) {
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => {
                eprintln!("error: {error:#}\nthe last good bake stays in {}", output.display())
            }
            Ok(()) => {}
        }
        wait_for_change(&watcher, folder, &output);
    }
}

/// Returns once a source file has changed, and all have been quiet for a moment.
fn wait_for_change(watcher: &Watcher, folder: &Path, output: &Path) {
    let is_source = |path: &String| {
        let real = |folder: &Path| {
            folder.canonicalize().unwrap_or_else(|_| {
                folder.components().filter(|part| *part != Component::CurDir).collect()
            })
        };
        !path.starts_with("baked/") && !real(folder).join(path).starts_with(real(output))
    };
    let mut has_changed = false;
    while !has_changed || watcher.is_restless() {
        std::thread::sleep(GLANCE);
        has_changed |= watcher.take_changed(false).iter().any(is_source);
    }
    watcher.take_changed(false);
}

fn bake_once(args: &args::Bake, folder: &Path, output: &Path, force: bool) -> Result<()> {
    let (world, mut options) = (SourceWorld::open(folder)?, BakeOptions::default());
    (options.force, options.heights_only, options.keep_going) =
        (force, args.heights_only, args.keep_going);
    options.steps = crate::command_line::bake_steps();
    target::check(folder, output)?;
    let report = with_bar(|progress| wold_bake::bake(&world, output, options, progress))?;
    target::note(folder, output);
    open::warn(&report.faults);
    let BakeReport { sectors_baked, sectors_reused, zones_baked, zones_reused, .. } = report;
    let document = json!({"sectors_baked": sectors_baked, "sectors_reused": sectors_reused, "zones_baked": zones_baked, "zones_reused": zones_reused});
    match (args.json, args.watch) {
        (true, true) => writeln!(stdout(), "{document}")?,
        (true, false) => writeln!(stdout(), "{document:#}")?,
        (false, _) => eprintln!("{} into {}", open::summary(&report), output.display()),
    }
    Ok(())
}

pub(super) fn pack(world: &Path, output: &Path, as_json: bool) -> Result<()> {
    let folder = open::folder(world);
    let world = open::faultless(folder)?;
    target::check(folder, output)?;
    let PackReport { files, bytes, new_bytes, .. } =
        with_bar(|progress| wold_bake::pack(&world, output, progress))?;
    target::note(folder, output);
    if as_json {
        return Ok(writeln!(
            stdout(),
            "{:#}",
            json!({"files": files, "bytes": bytes, "new_bytes": new_bytes})
        )?);
    }
    eprintln!(
        "packed {} in {files} files, of which {} are new",
        HumanBytes(bytes),
        HumanBytes(new_bytes)
    );
    Ok(writeln!(stdout(), "{}", output.display())?)
}
