//! `wold edit`: a window that the editor fills.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_editor::{EditorCamera, EditorPlugin};
use wold_source::NewWorld;
use wold_source::editing::Session;

use super::window::{self, WindowedApp};
use crate::open::source_folder;
use crate::{command_line, values};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source folder, or where to make one [default: the start page]
    world: Option<PathBuf>,
    /// The window, in pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1600x900")]
    size: [u32; 2],
}

/// Runs the editor until its window closes.
pub(super) fn run(args: &Args) -> Result<()> {
    let world = args.world.as_deref().map(source_folder).transpose()?;
    // A world that is broken, or open already, is refused before there is a window.
    if let Some(folder) = world
        && folder.exists()
    {
        Session::open(folder)?;
    }
    let this_program = std::env::current_exe()?.to_string_lossy().into_owned();
    let play = [&this_program, "view", "{baked}", "--from", "{from}", "--to", "{to}", "{switches}"];
    let editor = EditorPlugin {
        world: world.map(Path::to_owned),
        play: play.map(String::from).into(),
        wold: Some(this_program.into()),
        props: Some(add_sample_props),
        bake_steps: command_line::bake_steps(),
    };

    // The editor closes its window itself, once it has asked about unsaved changes.
    let settings = WindowPlugin { close_when_requested: false, ..default() };
    let WindowedApp { mut app, is_software } = window::open(Path::new("."), args.size, settings)?;
    app.add_plugins((WoldPlugins, editor));
    let msaa = window::choose_quality(&mut app, is_software);
    app.add_observer(move |added: On<Add, EditorCamera>, mut commands: Commands| {
        commands.entity(added.entity).insert((wold_headless::camera(), msaa));
    });
    command_line::set_up_editor(&mut app);
    window::run(app)
}

/// Gives a new world the sample models, and the prefabs that use them.
fn add_sample_props(world: &mut NewWorld) {
    let (files, prefabs) = wold_sample::props();
    world.files = files;
    world.more_toml = prefabs;
}
