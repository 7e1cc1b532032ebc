//! What 100 strokes add to a git repository, as Wold's files and as one picture of the heights.

use std::path::Path;

use anyhow::{Context, Result};

use crate::island::Setting;
use crate::run::{compare, run as execute};

const STROKES: usize = 100;

fn commit(repository: &Path) -> Result<()> {
    execute(repository, "git add --all")?;
    execute(
        repository,
        "git -c user.name=Bench -c user.email=bench@example.invalid -c gc.auto=0 commit -qm Stroke",
    )
    .map(drop)
}

/// Its objects, as they are committed.
fn megabytes(repository: &Path) -> Result<f64> {
    let sizes =
        execute(repository, "git cat-file --batch-all-objects --batch-check=%(objectsize:disk)")?
            .output;
    Ok(sizes.lines().map(|line| line.parse::<f64>().context("no size")).sum::<Result<f64>>()? / 1e6)
}

pub(crate) fn run(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "world", "--bare --size 4096")?;
    // A square kilometre of land, and 1,024 m that hold all of the world's heights.
    let (square, range) = match setting {
        Setting::Own => (1500..2500, "-200,824"),
        Setting::Island => (4000..5000, "-80,944"),
    };
    for line in ["git init -q world", "git init -q picture", "wold git-setup world"] {
        execute(scratch, line)?;
    }
    let repositories = ["world", "picture"].map(|name| scratch.join(name));
    let (mut dice, mut before) = (fastrand::Rng::with_seed(1), [0.0; 2]);
    for stroke in 0..=STROKES {
        // They pile up in one square kilometre, where each commit stores its sectors' earlier strokes again.
        if stroke > 0 {
            let (tool, [x, z]) = (
                ["raise", "noise", "lower", "smooth", "erode"][stroke % 5],
                [(); 2].map(|()| dice.u32(square.clone())),
            );
            execute(
                scratch,
                &format!("wold sculpt world {tool} --at {x},{z} --radius 64 --amount 4"),
            )?;
        }
        execute(scratch, &format!("wold export world -o picture/heights.png --range {range}"))?;
        repositories.iter().try_for_each(|repository| commit(repository))?;
        if stroke == 0 {
            before = [megabytes(&repositories[0])?, megabytes(&repositories[1])?];
        }
    }
    let growth =
        [megabytes(&repositories[0])? - before[0], megabytes(&repositories[1])? - before[1]];
    compare("Repository growth for 100 strokes, against a 16-bit PNG", "MB", growth, 0.05);
    Ok(())
}
