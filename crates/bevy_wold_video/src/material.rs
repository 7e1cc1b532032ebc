//! The material of a screen.

use bevy::material::OpaqueRendererMethod;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, ShaderType};
use bevy::shader::ShaderRef;

use crate::{Film, Fit};

/// Make one with [`Video::over`].
pub type VideoMaterial = ExtendedMaterial<StandardMaterial, Video>;

/// A film over some of a mesh's texture coordinates.
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(100, Constants)]
pub struct Video {
    /// What it shows.
    pub film: Handle<Film>,
    /// How that fills the rectangle.
    pub fit: Fit,
    /// The texture coordinates of its left, top, right and bottom.
    pub rect: Vec4,
    /// The rectangle's width over its height. Without one it is measured, which suits only flat screens.
    pub aspect: Option<f32>,
    /// At 0 it is lit like paint, and at 1 and above it gives its own light alone.
    pub glow: f32,
    /// The first screen to show a film decides.
    pub loops: bool,
    /// Multiplies its sound.
    pub volume: f32,
    /// The metres at which that has faded out.
    pub reach: f32,
    /// Zero until the film has loaded.
    film_aspect: f32,
    #[texture(101)]
    #[sampler(102)]
    luma: Option<Handle<Image>>,
    #[texture(103)]
    blue: Option<Handle<Image>>,
    #[texture(104)]
    red: Option<Handle<Image>>,
}

impl Video {
    /// Stretched over the whole texture, glowing and looping.
    pub fn new(film: Handle<Film>) -> Self {
        Self::of(film, default())
    }

    /// The video that a material file describes, playing `film`.
    pub fn of(
        film: Handle<Film>,
        wold_material::Video { fit, rect, aspect, glow, loops, volume, reach }: wold_material::Video,
    ) -> Self {
        Self {
            film,
            fit,
            rect: rect.into(),
            aspect,
            glow,
            loops,
            volume,
            reach,
            film_aspect: 0.0,
            luma: None,
            blue: None,
            red: None,
        }
    }

    /// The base shows outside the rectangle, and gives the screen its gloss.
    pub fn over(self, base: StandardMaterial) -> VideoMaterial {
        ExtendedMaterial {
            base: StandardMaterial { opaque_render_method: OpaqueRendererMethod::Forward, ..base },
            extension: self,
        }
    }
}

#[derive(ShaderType)]
struct Constants {
    rect: Vec4,
    fit: u32,
    aspect: f32,
    film_aspect: f32,
    glow: f32,
}

impl From<&Video> for Constants {
    fn from(video: &Video) -> Self {
        Self {
            rect: video.rect,
            fit: video.fit as u32,
            aspect: video.aspect.unwrap_or(0.0),
            film_aspect: video.film_aspect,
            glow: video.glow,
        }
    }
}

impl MaterialExtension for Video {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_video/video.wgsl".into()
    }
}

/// Gives each material its film's planes, once that has loaded.
pub(crate) fn connect(mut materials: ResMut<Assets<VideoMaterial>>, films: Res<Assets<Film>>) {
    let stale = materials.iter().filter_map(|(id, material)| {
        let film = films.get(&material.extension.film)?;
        (material.extension.luma.as_ref() != Some(&film.planes[0])
            || material.extension.film_aspect != film.contents.aspect())
        .then_some((id, film))
    });
    for (id, film) in stale.collect::<Vec<_>>() {
        if let Some(mut material) = materials.get_mut(id) {
            let video = &mut material.extension;
            ([video.luma, video.blue, video.red], video.film_aspect) =
                (film.planes.clone().map(Some), film.contents.aspect());
        }
    }
}
