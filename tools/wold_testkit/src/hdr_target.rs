//! A camera's picture as floats, with nothing clamped or rounded.

use std::sync::mpsc;

use bevy::camera::{Hdr, RenderTarget};
use bevy::prelude::*;
use bevy::render::gpu_readback::{Readback, ReadbackComplete};
use bevy::render::render_resource::{TextureFormat, TextureUsages};
use image::{Rgb, Rgb32FImage};
use wold_headless::HeadlessApp;

use crate::{Viewing, WorldAccess, plain_camera};

/// An image of floats that an app's camera draws to.
pub struct HdrTarget {
    image: Handle<Image>,
    size: UVec2,
}

impl HdrTarget {
    /// Has the app's camera draw to a new target of `size` pixels, in HDR and as a [plain camera](plain_camera).
    pub fn attach(app: &mut HeadlessApp, size: UVec2) -> Self {
        let mut image = Image::new_target_texture(size.x, size.y, TextureFormat::Rgba32Float, None);
        image.texture_descriptor.usage |= TextureUsages::COPY_SRC;
        let image = app.add_asset(image);
        app.set_on_camera((RenderTarget::from(image.clone()), Hdr, plain_camera()));
        Self { image, size }
    }

    /// Runs frames until the picture of the next one has come back from the GPU.
    pub fn read(&self, app: &mut HeadlessApp) -> Rgb32FImage {
        let (sender, receiver) = mpsc::channel();
        let reader = app.spawn(Readback::texture(self.image.clone()));
        app.world_mut().entity_mut(reader).observe(move |done: On<ReadbackComplete>| {
            sender.send(done.data.clone()).ok();
        });
        let mut bytes = None;
        app.wait_until(|_| {
            bytes = receiver.try_recv().ok();
            bytes.is_some()
        });
        app.despawn(reader);
        let bytes = bytes.expect("the wait ends when they have come");

        // The GPU pads each row.
        let row_bytes = bytes.len() / self.size.y as usize;
        Rgb32FImage::from_fn(self.size.x, self.size.y, |x, y| {
            let start = y as usize * row_bytes + x as usize * size_of::<[f32; 4]>();
            let (channels, _) = bytes[start..].as_chunks();
            Rgb(std::array::from_fn(|channel| f32::from_le_bytes(channels[channel])))
        })
    }
}
