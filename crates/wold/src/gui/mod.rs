//! The commands that draw: `edit`, `view`, `shot`, `preview`, `fly`, `benchmark`, `demo` and `plant lab`.

mod background_bake;
mod benchmark;
mod budget;
mod controls;
mod day;
mod demo;
mod edit;
mod flight;
mod flight_report;
mod fly;
pub(crate) mod lab;
mod picture;
mod pose;
mod preview;
mod quality;
mod shot;
mod view;
mod walking;
mod window;

pub use demo::make_island;
pub use flight::Flight;
pub use flight_report::{FlightReport, fly};

use anyhow::Result;
use bevy::prelude::{App, AssetServer, Assets, Commands, Res, Startup};
use bevy_wold::objects::{Save, WorldObjects};
use bevy_wold::{BakedWorldAsset, FloatingOrigin, WoldPlugins, WoldWorld};
use clap::Subcommand;
use wold_baked::BakedWorld;
use wold_format::MANIFEST_FILE;
use wold_headless::engine;

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Generate an 8 km island and fly over it; with no display, write pictures of it
    #[command(after_help = "Example:\n  wold demo")]
    Demo(demo::Args),
    /// Open the editor
    #[command(after_help = "Examples:\n  wold edit\n  wold edit island")]
    Edit(edit::Args),
    /// Fly over a world in a window
    #[command(after_help = format!("{}\n\nExample:\n  wold view island", controls::HELP))]
    View(view::Args),
    /// Take a picture, with no window
    #[command(
        after_help = "Example:\n  wold shot island -o hills.png --from 900,400,900 --to 2000,200,2000"
    )]
    Shot(shot::Args),
    /// Show one model with material files or a living face, in a window or a picture
    #[command(
        after_help = "Examples:\n  wold preview knight.glb --material armour=armour.toml\n  wold preview guard.glb --mood angry --speak halt.tsv --time 0.4 -o guard.png"
    )]
    Preview(preview::Args),
    /// Measure a fixed flight, in real time
    #[command(after_help = "Example:\n  wold fly island --speed 100 --no-gpu --json")]
    Fly(fly::Args),
    /// Time each pass on this machine's GPU, in fixed views of the sample island
    #[command(
        after_help = "Examples:\n  wold benchmark\n  wold benchmark island --quality low --json"
    )]
    Benchmark(benchmark::Args),
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        engine::hush_driver();
        match self {
            Self::Demo(args) => demo::run(&args),
            Self::Edit(args) => edit::run(&args),
            Self::View(args) => view::run(&args),
            Self::Shot(args) => shot::run(&args),
            Self::Preview(args) => preview::run(&args),
            Self::Fly(args) => fly::run(&args),
            Self::Benchmark(args) => benchmark::run(&args),
        }
    }
}

/// Adds Wold's plugins and a floating origin, and spawns the baked world that is the app's asset folder.
pub fn show_world(app: &mut App) {
    show_world_as(app, &Save::default());
}

/// Does what [`show_world`] does with the manifest that `world` has, which need not be in a file, and with its changes.
fn show_baked_world(app: &mut App, world: &BakedWorld) {
    app.add_plugins(WoldPlugins).init_resource::<FloatingOrigin>();
    let asset = BakedWorldAsset::new(world.manifest().clone(), MANIFEST_FILE.into());
    let handle = app.world_mut().resource_mut::<Assets<BakedWorldAsset>>().add(asset);
    let save = world.save().clone();
    app.add_systems(Startup, move |mut commands: Commands| {
        commands.spawn((WoldWorld(handle.clone()), WorldObjects::from_save(&save)));
    });
}

/// Does what [`show_world`] does, and starts the world with the changes in `save`.
fn show_world_as(app: &mut App, save: &Save) {
    let save = save.clone();
    let spawn_world = move |mut commands: Commands, assets: Res<AssetServer>| {
        commands.spawn((WoldWorld(assets.load(MANIFEST_FILE)), WorldObjects::from_save(&save)));
    };
    app.add_plugins(WoldPlugins)
        .init_resource::<FloatingOrigin>()
        .add_systems(Startup, spawn_world);
}
