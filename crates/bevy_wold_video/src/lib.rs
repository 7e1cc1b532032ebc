//! Films on any model, with their sound from its place.
//!
//! [`VideoPlugin`] needs only `ShadingPlugin`, for a shader that they share. A film plays while some mesh shows it.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_video::{Films, Video, VideoMaterial};
//!
//! // `wold material film news.mp4 -o assets/news.wfilm` makes the file.
//! fn setup(mut commands: Commands, assets: Res<AssetServer>, mut materials: ResMut<Assets<VideoMaterial>>, mut films: ResMut<Films>) {
//!     let film = assets.load("news.wfilm");
//!     films.seek(&film, 12.0);
//!     let material = materials.add(Video::new(film).over(Color::BLACK.into()));
//!     commands.spawn((Mesh3d(assets.add(Rectangle::new(3.2, 1.8).into())), MeshMaterial3d(material)));
//! }
//! ```

mod film;
mod material;
mod playback;
mod screens;
mod sound;

pub use film::Film;
pub use material::{Video, VideoMaterial};
pub use playback::Films;
pub use sound::{FilmSound, FilmSoundDecoder};
pub use wold_film::Film as EncodedFilm;
pub use wold_material::{Fit, Video as VideoSettings};

use bevy::asset::{AssetEventSystems, embedded_asset};
use bevy::audio::{AddAudioSource, AudioPlugin};
use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;
use bevy_wold_render::image_uploads::ImageUploadsPlugin;

/// Adds [`VideoMaterial`] and [`Films`].
#[derive(Clone, Copy, Debug, Default)]
pub struct VideoPlugin;

impl Plugin for VideoPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<Films>();
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        embedded_asset!(app, "video.wgsl");
        if app.is_plugin_added::<AudioPlugin>() {
            app.add_audio_source::<FilmSound>();
        }
        let systems = (
            material::bind_planes.before(AssetEventSystems),
            // A film that no camera sees is not decoded, so this needs the frame's visibility.
            playback::play_films.after(VisibilitySystems::MarkNewlyHiddenEntitiesInvisible),
        );
        app.add_plugins((MaterialPlugin::<VideoMaterial>::default(), ImageUploadsPlugin))
            .init_asset::<Film>()
            .register_asset_loader(film::FilmLoader)
            .add_systems(PostUpdate, systems);
    }
}
