//! Prepares the previewed model as a bake would, but for compressing its textures.

use std::path::Path;

use bevy_wold::objects::StandaloneModel;
use wold_core::Result;
use wold_mesh::Bitmap;
use wold_mesh::tools::{AlphaUse, Scene, authored_levels, decode_image, texture_mipmaps};

/// Decodes the images of the `scene` in `file`, and makes their mip levels.
pub(super) fn prepare(scene: Scene, file: &Path) -> Result<StandaloneModel> {
    let Scene { model, geometries, mut materials, images: encoded, .. } = scene;
    let mut images = Vec::new();
    // An image's mip levels depend on its use, so each use of it gets its own.
    let mut uses = Vec::new();
    for (_, material) in &mut materials {
        for index in 0..material.maps.len() {
            let alpha = AlphaUse::of(material, material.maps[index].slot);
            let map = &mut material.maps[index];
            let image_use = (map.image, map.slot.is_color(), alpha);
            if let Some(known) = uses.iter().position(|known| *known == image_use) {
                map.image = known;
                continue;
            }
            let image = &encoded[map.image];
            let image_file =
                image.uri.as_ref().map_or(file.to_owned(), |uri| file.with_file_name(uri));
            let bitmap = Bitmap::from(&decode_image(&image.bytes, &image_file)?);
            map.image = images.len();
            images.push(texture_mipmaps(bitmap, map.slot.is_color(), alpha));
            uses.push(image_use);
        }
    }
    Ok(StandaloneModel { levels: authored_levels(&model), model, geometries, materials, images })
}
