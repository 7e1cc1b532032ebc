//! `wold edit`: a window that the editor fills.

use std::path::{Path, PathBuf};

use anyhow::Result;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_editor::{EditorCamera, EditorPlugin};
use wold_source::NewWorld;
use wold_source::editing::Session;

use super::window;
use crate::open::source_folder;
use crate::values;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A source folder, or where to make one [default: the start page]
    world: Option<PathBuf>,
    /// The window, in pixels
    #[arg(long, value_name = "WxH", value_parser = values::picture_size, default_value = "1600x900")]
    size: [u32; 2],
}

pub(super) fn run(args: &Args) -> Result<()> {
    let mut editor = EditorPlugin::default();
    editor.world = args.world.as_deref().map(source_folder).transpose()?.map(Path::to_owned);
    // A world that is broken, or open already, is refused before there is a window.
    editor.world.as_deref().filter(|folder| folder.exists()).map(Session::open).transpose()?;
    let viewer = std::env::current_exe()?.to_string_lossy().into_owned();
    editor.play =
        [&viewer, "view", "{baked}", "--from", "{from}", "--to", "{to}"].map(String::from).into();
    editor.wold = Some(viewer.into());
    editor.bake_steps = crate::command_line::bake_steps();
    editor.props = Some(|new: &mut NewWorld| (new.files, new.more_toml) = wold_sample::props());

    let (mut app, is_software) = window::open_with(
        Path::new("."),
        args.size,
        WindowPlugin { close_when_requested: false, ..default() },
    )?;
    let msaa = if is_software { Msaa::Off } else { Msaa::Sample4 };
    app.add_plugins((WoldPlugins, editor)).add_observer(
        move |added: On<Add, EditorCamera>, mut commands: Commands| {
            commands.entity(added.entity).insert((super::camera(), msaa));
        },
    );
    if is_software {
        eprintln!(
            "warning: there is no GPU, so frames will be slow; shadows and antialiasing are off"
        );
        app.world_mut().resource_mut::<SkySettings>().shadows = false;
    }
    crate::command_line::set_up_editor(&mut app);
    window::run(app)
}
