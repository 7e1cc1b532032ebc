//! `wold init`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use wold_bake::BakeOptions;
use wold_core::{Error, IoContext};
use wold_source::{NewWorld, SourceWorld};

use crate::command_line::bake_steps;
use crate::progress::with_bar;
use crate::{open, target};

const PROGRAM: &str = include_str!("../../examples/new_game.rs");
/// Where the program looks for its world.
const BAKE_FOLDER: &str = "assets/world";
/// Metres along each side of the island that a game gets unless it has a world.
const ISLAND_SIZE: f64 = 2048.0;

#[derive(clap::Args)]
pub(crate) struct Init {
    /// The folder to make, which gives the game its name
    game: PathBuf,
    /// A source world to use, which stays where it is [default: a new island in GAME/world]
    #[arg(long, value_name = "WORLD")]
    world: Option<PathBuf>,
    /// Where the game gets `bevy_wold`: a checkout of Wold, or the URL of its git repository [default: where this program came from]
    #[arg(long, value_name = "PATH|URL")]
    wold: Option<String>,
}

impl Init {
    /// Makes the game in a scratch folder first, so that a failure leaves nothing behind.
    pub(super) fn run(&self) -> Result<()> {
        let game = target::real_path(&self.game);
        if game.exists() && fs::read_dir(&game).in_file(&self.game)?.next().is_some() {
            return Err(Error::new(&self.game, "this folder is not empty", "name a new one").into());
        }
        let manifest = cargo_manifest(&package_name(&game), &self.dependency()?);
        let parent = game.parent().unwrap_or(&game);
        fs::create_dir_all(parent).in_file(parent)?;
        let scratch = tempfile::tempdir_in(parent).in_file(parent)?;
        let draft = scratch.path().join("game");

        let ignored = format!("/target/\n/{BAKE_FOLDER}/\n");
        for (name, text) in
            [("Cargo.toml", manifest.as_str()), ("src/main.rs", PROGRAM), (".gitignore", &ignored)]
        {
            let file = draft.join(name);
            fs::create_dir_all(file.with_file_name("")).in_file(&file)?;
            fs::write(&file, text).in_file(&file)?;
        }
        self.bake_world_into(&draft)?;
        if game.exists() {
            // It may be the shell's own folder, so it is filled and not replaced.
            for entry in fs::read_dir(&draft).in_file(&draft)? {
                let name = entry.in_file(&draft)?.file_name();
                fs::rename(draft.join(&name), game.join(&name)).in_file(&self.game)?;
            }
        } else {
            fs::rename(&draft, &game).in_file(&self.game)?;
        }

        let world = self.world.clone().unwrap_or_else(|| self.game.join("world"));
        let output = self.game.join(BAKE_FOLDER);
        target::note(open::folder(&world), &output);
        eprintln!("made {}. Start it with `cargo run` in that folder.", self.game.display());
        eprintln!("After editing, run: wold bake {} -o {}", world.display(), output.display());
        Ok(())
    }

    fn bake_world_into(&self, game: &Path) -> Result<()> {
        let world = match &self.world {
            Some(world) => SourceWorld::open(open::source_folder(world)?)?,
            None => {
                let island = NewWorld { size: ISLAND_SIZE, ..NewWorld::default() };
                wold_source::create(&game.join("world"), &island)?
            }
        };
        let options = BakeOptions { steps: bake_steps(), ..BakeOptions::default() };
        with_bar(|progress| wold_bake::bake(&world, &game.join(BAKE_FOLDER), options, progress))?;
        Ok(())
    }

    /// The value of `bevy_wold` in the game's `Cargo.toml`.
    fn dependency(&self) -> Result<String> {
        // A JSON string is also a TOML one.
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let own_checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        if self.wold.is_none()
            && let Some(url) = option_env!("WOLD_RELEASE_URL")
        {
            let tag = concat!("v", env!("CARGO_PKG_VERSION"));
            return Ok(format!("{{ git = {}, tag = {} }}", quoted(url), quoted(tag)));
        }
        let checkout = match &self.wold {
            Some(url) if url.contains("://") => return Ok(format!("{{ git = {} }}", quoted(url))),
            Some(path) => Path::new(path),
            None => &own_checkout,
        };
        let library = target::real_path(&checkout.join("crates/bevy_wold"));
        if library.join("Cargo.toml").is_file() {
            Ok(format!("{{ path = {} }}", quoted(&library.to_string_lossy())))
        } else if self.wold.is_none() {
            Ok(quoted(env!("CARGO_PKG_VERSION")))
        } else {
            let help = "name the folder that has crates/bevy_wold, or a URL such as https://...";
            Err(Error::new(checkout, "this is not a checkout of Wold", help).into())
        }
    }
}

/// A name that Cargo takes, from that of the game's folder.
fn package_name(game: &Path) -> String {
    let folder = game.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> = folder
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("_");
    // Cargo keeps a few names for its own folders, and a package cannot share that of a dependency.
    let is_taken = ["bevy", "bevy_wold", "build", "deps", "examples", "incremental", "test"]
        .contains(&name.as_str());
    if name.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !is_taken {
        name
    } else {
        format!("game_{name}").trim_end_matches('_').to_owned()
    }
}

fn cargo_manifest(name: &str, dependency: &str) -> String {
    format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"

[dependencies]
bevy = "0.19"
bevy_wold = {dependency}

# Bevy and Wold are too slow to play unless they are optimised.
[profile.dev]
opt-level = 1

[profile.dev.package."*"]
opt-level = 3
debug = false

# The film decoder's own assertions make it crawl.
[profile.dev.package.re_rav1d]
debug-assertions = false

# This keeps the game out of any workspace that it lies in.
[workspace]
"#
    )
}
