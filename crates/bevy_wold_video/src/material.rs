//! The material of a screen.

use bevy::material::OpaqueRendererMethod;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{
    ExtendedMaterial, MaterialExtension, MaterialExtensionKey, MaterialExtensionPipeline,
};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;
use bevy_wold_world::IS_IN_BROWSER;

use crate::{Film, Fit, VideoSettings};

/// A standard material that shows a film, as its [`Video`] extension says. Make one with [`Video::over`].
pub type VideoMaterial = ExtendedMaterial<StandardMaterial, Video>;

/// A film over a rectangle of a mesh's texture coordinates.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_wold_video::{Film, Fit, Video, VideoMaterial};
/// fn silent_screen(film: Handle<Film>) -> VideoMaterial {
///     Video { film, fit: Fit::Crop, volume: 0.0, ..default() }.over(Color::BLACK.into())
/// }
/// ```
#[derive(Asset, AsBindGroup, TypePath, Clone, Debug)]
#[uniform(100, VideoUniform)]
pub struct Video {
    /// The film that is shown.
    pub film: Handle<Film>,
    /// How the film fills a rectangle of another shape.
    pub fit: Fit,
    /// The texture coordinates of the rectangle's left, top, right and bottom.
    pub rect: Vec4,
    /// The rectangle's width over its height. With `None` it is measured from the mesh, which
    /// suits only flat screens.
    pub aspect: Option<f32>,
    /// How brightly the picture shines. At 0 it is lit like paint, and at 1 and above it gives
    /// its own light alone.
    pub glow: f32,
    /// Whether the film starts again at its end. The first screen to show a film decides for all.
    pub loops: bool,
    /// Multiplies the film's sound.
    pub volume: f32,
    /// The metres from the screen at which the sound has faded out.
    pub reach: f32,
    /// The film's width over its height, or 0 until it has loaded. The plugin sets it.
    pub film_aspect: f32,
    /// The film's Y plane. The plugin sets it.
    #[texture(101)]
    #[sampler(102)]
    pub luma: Option<Handle<Image>>,
    /// The film's Cb plane. The plugin sets it.
    // A browser decodes no pictures, and may allow too few textures in a shader for these two.
    #[cfg_attr(not(target_arch = "wasm32"), texture(103))]
    pub chroma_blue: Option<Handle<Image>>,
    /// The film's Cr plane. The plugin sets it.
    #[cfg_attr(not(target_arch = "wasm32"), texture(104))]
    pub chroma_red: Option<Handle<Image>>,
}

impl Default for Video {
    fn default() -> Self {
        Self::new(Handle::default())
    }
}

impl Video {
    /// Shows `film` stretched over the whole texture, glowing and looping.
    pub fn new(film: Handle<Film>) -> Self {
        Self::from_settings(film, VideoSettings::default())
    }

    /// Shows `film` as a material file's `settings` say.
    pub fn from_settings(film: Handle<Film>, settings: VideoSettings) -> Self {
        Self {
            film,
            fit: settings.fit,
            rect: settings.rect.into(),
            aspect: settings.aspect,
            glow: settings.glow,
            loops: settings.loops,
            volume: settings.volume,
            reach: settings.reach,
            film_aspect: 0.0,
            luma: None,
            chroma_blue: None,
            chroma_red: None,
        }
    }

    /// A material that shows this video. `base` shows outside the rectangle, and gives the screen its gloss.
    pub fn over(self, base: StandardMaterial) -> VideoMaterial {
        ExtendedMaterial {
            base: StandardMaterial { opaque_render_method: OpaqueRendererMethod::Forward, ..base },
            extension: self,
        }
    }

    /// Whether this video has the planes and the shape of `film`.
    fn is_bound_to(&self, film: &Film) -> bool {
        let [luma, ..] = &film.planes;
        self.luma.as_ref() == Some(luma) && self.film_aspect == film.contents.aspect()
    }

    /// Takes the planes and the shape of `film`.
    fn bind_to(&mut self, film: &Film) {
        let [luma, chroma_blue, chroma_red] = film.planes.clone();
        self.luma = Some(luma);
        self.chroma_blue = Some(chroma_blue);
        self.chroma_red = Some(chroma_red);
        self.film_aspect = film.contents.aspect();
    }
}

/// The numbers of a [`Video`], as its shader reads them. `video.wgsl` mirrors it, and describes each field.
#[derive(ShaderType)]
struct VideoUniform {
    top_left: Vec2,
    bottom_right: Vec2,
    fit: u32,
    screen_aspect: f32,
    film_aspect: f32,
    glow: f32,
}

impl From<&Video> for VideoUniform {
    fn from(video: &Video) -> Self {
        Self {
            top_left: video.rect.xy(),
            bottom_right: video.rect.zw(),
            fit: video.fit as u32,
            screen_aspect: video.aspect.unwrap_or(0.0),
            film_aspect: video.film_aspect,
            glow: video.glow,
        }
    }
}

impl MaterialExtension for Video {
    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_video/video.wgsl".into()
    }

    fn specialize(
        _pipeline: &MaterialExtensionPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _layout: &MeshVertexBufferLayoutRef,
        _key: MaterialExtensionKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        if IS_IN_BROWSER && let Some(fragment) = &mut descriptor.fragment {
            fragment.shader_defs.push("NO_CHROMA".into());
        }
        Ok(())
    }
}

/// Gives each material its film's planes, once that film has loaded or been replaced.
pub(crate) fn bind_planes(mut materials: ResMut<Assets<VideoMaterial>>, films: Res<Assets<Film>>) {
    // Only the materials that need it are written, since writing one makes Bevy upload it again.
    let mut unbound = Vec::new();
    for (id, material) in materials.iter() {
        if let Some(film) = films.get(&material.extension.film)
            && !material.extension.is_bound_to(film)
        {
            unbound.push((id, film));
        }
    }
    for (id, film) in unbound {
        if let Some(mut material) = materials.get_mut(id) {
            material.extension.bind_to(film);
        }
    }
}
