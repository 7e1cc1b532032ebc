//! A film on two meshes, which share one decoder. Its sound comes from where they are.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example video demo_island/assets
//! ```
//!
//! The argument is a folder with a `sunset.wfilm`, which `wold material film` makes of any clip.
//! Space pauses and resumes, and Home rewinds.

mod helpers;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use bevy_wold::video::{Film, Fit};

use crate::helpers::bevy_plugins;

#[derive(Resource)]
struct Showing {
    film: Handle<Film>,
    is_paused: bool,
}

fn main() -> AppExit {
    App::new()
        .add_plugins((bevy_plugins("demo_island/assets"), ShadingPlugin, VideoPlugin))
        .add_systems(Startup, setup)
        .add_systems(Update, control)
        .run()
}

/// A film plays while some mesh shows it.
fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    let film = assets.load("sunset.wfilm");

    // By default the picture is stretched over the mesh's UVs.
    let screen = Video::new(film.clone());
    commands.spawn((
        Mesh3d(assets.add(Rectangle::new(3.2, 1.8).into())),
        MeshMaterial3d(assets.add(screen.over(Color::BLACK.into()))),
        Transform::from_xyz(-0.9, 0.0, 0.0),
    ));

    // Here it keeps its shape, and is cropped to a disc.
    let cropped = Video { fit: Fit::Crop, aspect: Some(1.0), ..Video::new(film.clone()) };
    commands.spawn((
        Mesh3d(assets.add(Circle::new(0.8).into())),
        MeshMaterial3d(assets.add(cropped.over(Color::BLACK.into()))),
        Transform::from_xyz(1.8, 0.0, 0.0),
    ));

    let view = Transform::from_xyz(0.0, 0.0, 4.5);
    commands.spawn((Camera3d::default(), SpatialListener::default(), view));
    commands.insert_resource(Showing { film, is_paused: false });
}

fn control(
    keys: Res<ButtonInput<KeyCode>>,
    mut showing: ResMut<Showing>,
    mut films: ResMut<Films>,
) {
    if keys.just_pressed(KeyCode::Space) {
        showing.is_paused = !showing.is_paused;
        films.set_paused(&showing.film, showing.is_paused);
    }
    if keys.just_pressed(KeyCode::Home) {
        films.seek(&showing.film, 0.0);
    }
}
