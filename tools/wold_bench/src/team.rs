//! What 100 strokes add to a git repository, as Wold's files and as one picture of the heights.

use std::path::Path;

use anyhow::{Context, Result};

use crate::process::execute;
use crate::table::{compare, megabytes};

const STROKES: usize = 100;
/// The x and z of a square kilometre of land, in metres.
const SQUARE: std::ops::Range<u32> = 1500..2500;
/// These 1,024 m hold all of the world's heights.
const HEIGHT_RANGE: &str = "-200,824";
const TOOLS: [&str; 5] = ["raise", "noise", "lower", "smooth", "erode"];

/// Commits the world to the repository `world`, and a PNG of its heights to the repository `picture`.
fn commit_both(scratch: &Path) -> Result<()> {
    execute(scratch, &format!("wold export world -o picture/heights.png --range {HEIGHT_RANGE}"))?;
    let git = "git -c user.name=Bench -c user.email=bench@example.invalid -c gc.auto=0";
    for repository in ["world", "picture"] {
        execute(&scratch.join(repository), "git add --all")?;
        execute(&scratch.join(repository), &format!("{git} commit -qm Stroke"))?;
    }
    Ok(())
}

/// The megabytes on disk of a repository's objects, as they are committed.
fn repository_size(scratch: &Path, repository: &str) -> Result<f64> {
    let line = "git cat-file --batch-all-objects --batch-check=%(objectsize:disk)";
    let mut bytes = 0.0;
    for size in execute(&scratch.join(repository), line)?.output.lines() {
        bytes += size.parse::<f64>().context("no size")?;
    }
    Ok(megabytes(bytes))
}

pub(crate) fn run(scratch: &Path) -> Result<()> {
    execute(scratch, "wold new world --bare --size 4096")?;
    execute(scratch, "git init -q world")?;
    execute(scratch, "git init -q picture")?;
    execute(scratch, "wold git-setup world")?;
    commit_both(scratch)?;
    let world_before = repository_size(scratch, "world")?;
    let picture_before = repository_size(scratch, "picture")?;

    // The strokes pile up in that square, where each commit stores its sectors' earlier strokes again.
    let mut random = fastrand::Rng::with_seed(1);
    for stroke in 1..=STROKES {
        let tool = TOOLS[stroke % TOOLS.len()];
        let x = random.u32(SQUARE);
        let z = random.u32(SQUARE);
        execute(scratch, &format!("wold sculpt world {tool} --at {x},{z} --radius 64 --amount 4"))?;
        commit_both(scratch)?;
    }

    let ours = repository_size(scratch, "world")? - world_before;
    let theirs = repository_size(scratch, "picture")? - picture_before;
    compare("Repository growth for 100 strokes, against a 16-bit PNG", "MB", [ours, theirs], 0.05);
    Ok(())
}
