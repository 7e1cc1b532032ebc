//! A converted film as an asset.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, RenderAssetUsages};
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

use crate::EncodedFilm;

/// A `.wfilm` file. All screens that show one share its decoder, its textures and its clock.
#[derive(Asset, TypePath, Clone)]
pub struct Film {
    /// The film's compressed frames and sound.
    pub contents: EncodedFilm,
    /// The textures that hold the Y, Cb and Cr planes of the current frame.
    pub(crate) planes: [Handle<Image>; 3],
}

impl Film {
    /// A film that shows its first frame until it plays. It fails if that frame cannot be decoded.
    ///
    /// A film has three images, for its Y, Cb and Cr planes. `add_image` is given the index and
    /// the image of each, and adds it to the assets.
    pub fn new(
        contents: EncodedFilm,
        mut add_image: impl FnMut(usize, Image) -> Handle<Image>,
    ) -> wold_core::Result<Self> {
        let first_frame = contents.poster()?;
        let sizes = first_frame.plane_sizes();
        let planes = std::array::from_fn(|plane| {
            add_image(plane, plane_image(sizes[plane], first_frame.planes[plane].clone()))
        });
        Ok(Self { contents, planes })
    }

    /// The film's length, in seconds.
    pub fn duration(&self) -> f64 {
        self.contents.duration()
    }
}

/// An image of one plane of a frame, with a byte for each texel.
fn plane_image(size: [u32; 2], texels: Vec<u8>) -> Image {
    let [width, height] = size;
    let mut image = Image::new(
        Extent3d { width, height, depth_or_array_layers: 1 },
        TextureDimension::D2,
        texels,
        TextureFormat::R8Unorm,
        RenderAssetUsages::RENDER_WORLD,
    );
    image.sampler = ImageSampler::linear();
    image
}

/// Loads a [`Film`], with its planes as labelled images.
#[derive(TypePath)]
// The `.meta` files of packs name it.
#[type_path = "bevy_wold"]
pub(crate) struct FilmLoader;

impl AssetLoader for FilmLoader {
    type Asset = Film;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _settings: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Film> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let contents = EncodedFilm::decode(&bytes, context.path().path())?;
        let add_image = |plane, image| context.add_labeled_asset(format!("plane{plane}"), image);
        Ok(Film::new(contents, add_image)?)
    }

    fn extensions(&self) -> &[&str] {
        &[wold_material::FILM_EXTENSION]
    }
}
