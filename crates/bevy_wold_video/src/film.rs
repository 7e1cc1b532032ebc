//! A converted film as an asset.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext, RenderAssetUsages};
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

/// A `.wfilm` file. All screens that show one share its decoder, its pictures and its clock.
#[derive(Asset, TypePath, Clone)]
pub struct Film {
    #[doc(hidden)]
    pub contents: wold_film::Film,
    /// Y, U and V.
    pub(crate) planes: [Handle<Image>; 3],
}

impl Film {
    /// Its first picture shows until it plays. `add` keeps each plane.
    #[doc(hidden)]
    pub fn new(
        contents: wold_film::Film,
        mut add: impl FnMut(usize, Image) -> Handle<Image>,
    ) -> wold_core::Result<Self> {
        let poster = contents.poster()?;
        let planes = [0, 1, 2].map(|plane| {
            let [width, height] = poster.plane_sizes()[plane];
            let image = Image::new(
                Extent3d { width, height, depth_or_array_layers: 1 },
                TextureDimension::D2,
                poster.planes[plane].clone(),
                TextureFormat::R8Unorm,
                RenderAssetUsages::RENDER_WORLD,
            );
            add(plane, Image { sampler: ImageSampler::linear(), ..image })
        });
        Ok(Self { contents, planes })
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.contents.duration()
    }
}

#[derive(TypePath)]
pub(crate) struct FilmLoader;

impl AssetLoader for FilmLoader {
    type Asset = Film;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        context: &mut LoadContext<'_>,
    ) -> Result<Film> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let contents = wold_film::Film::decode(&bytes, context.path().path())?;
        Ok(Film::new(contents, |plane, image| {
            context.add_labeled_asset(format!("plane{plane}"), image)
        })?)
    }

    fn extensions(&self) -> &[&str] {
        &[wold_material::FILM_EXTENSION]
    }
}
