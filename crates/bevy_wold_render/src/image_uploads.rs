//! Replaces an image's pixels on the GPU without replacing its texture.
//!
//! Changing an `Image` asset makes a new texture, and every material that shows it must then be
//! prepared again. That is too slow for pixels that change in every frame, as a film's do.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_resource::TexelCopyBufferLayout;
use bevy::render::renderer::RenderQueue;
use bevy::render::texture::GpuImage;
use bevy::render::{MainWorld, Render, RenderApp, RenderSystems};

/// Adds [`ImageUploads`]. It needs a renderer, and may be added any number of times.
#[derive(Clone, Copy, Debug, Default)]
pub struct ImageUploadsPlugin;

impl Plugin for ImageUploadsPlugin {
    fn build(&self, app: &mut App) {
        if app.world().contains_resource::<ImageUploads>() {
            return;
        }
        app.init_resource::<ImageUploads>();
        app.sub_app_mut(RenderApp)
            .init_resource::<ImageUploads>()
            .add_systems(ExtractSchedule, extract_uploads)
            .add_systems(Render, write_textures.in_set(RenderSystems::PrepareResources));
    }

    fn is_unique(&self) -> bool {
        false
    }
}

/// Pixels that are waiting to be written into the textures of images.
#[derive(Resource, Default)]
pub struct ImageUploads(HashMap<Handle<Image>, Upload>);

struct Upload {
    size: UVec2,
    pixels: Vec<u8>,
}

impl ImageUploads {
    /// Has `image` show `pixels` from this frame on, or as soon as it is on the GPU.
    ///
    /// `pixels` are in the image's format, in rows from the top with no padding, layer after layer. They are ignored
    /// if `size` is not the image's.
    pub fn write(&mut self, image: &Handle<Image>, size: UVec2, pixels: Vec<u8>) {
        self.0.insert(image.clone(), Upload { size, pixels });
    }
}

/// Moves the main world's uploads to the render world, where they replace any that still wait.
fn extract_uploads(mut main_world: ResMut<MainWorld>, mut uploads: ResMut<ImageUploads>) {
    uploads.0.extend(main_world.resource_mut::<ImageUploads>().0.drain());
}

fn write_textures(
    mut uploads: ResMut<ImageUploads>,
    images: Res<RenderAssets<GpuImage>>,
    queue: Res<RenderQueue>,
) {
    for (handle, upload) in uploads.0.extract_if(|handle, _| images.get(handle).is_some()) {
        if let Some(GpuImage { texture, .. }) = images.get(&handle)
            && upload.size == uvec2(texture.width(), texture.height())
        {
            let rows = upload.size.y * texture.depth_or_array_layers();
            let layout = TexelCopyBufferLayout {
                offset: 0,
                bytes_per_row: Some(upload.pixels.len() as u32 / rows),
                rows_per_image: Some(upload.size.y),
            };
            queue.write_texture(texture.as_image_copy(), &upload.pixels, layout, texture.size());
        }
    }
}
