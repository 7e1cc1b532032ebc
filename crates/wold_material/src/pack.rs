//! Builds RTNL textures.

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{GrayImage, RgbaImage};
use wold_core::{IoContext, Result};

use crate::texture::read;

/// The red that stands for a Beckmann roughness. Red holds a Phong exponent of `1 + 149 × red`, as wide as Blinn's at four times that.
pub fn red(roughness: f32) -> f32 {
    (((2.0 / roughness.max(1e-3).powi(2) - 2.0) / 4.0 - 1.0) / 149.0).clamp(0.0, 1.0)
}

/// The blue that stands for a reflectance. None above zero is lost.
pub fn blue(reflectance: f32) -> f32 {
    if reflectance > 0.0 { (reflectance / 10.0).clamp(1.0 / 255.0, 1.0) } else { 0.0 }
}

fn byte(share: f32) -> u8 {
    (255.0 * share + 0.5) as u8
}

/// A channel of one value, from 0 to 1.
pub fn constant(share: f32) -> GrayImage {
    GrayImage::from_pixel(1, 1, [byte(share)].into())
}

/// The red of an image file, as it is stored.
pub fn channel(file: &Path) -> Result<GrayImage> {
    let image = read(&std::fs::read(file).in_file(file)?, file)?;
    Ok(GrayImage::from_fn(image.width(), image.height(), |x, y| [image[(x, y)][0]].into()))
}

/// It is as large as the largest channel.
pub fn join(channels: [GrayImage; 4]) -> RgbaImage {
    let [width, height] = [GrayImage::width, GrayImage::height]
        .map(|side| channels.iter().map(side).max().unwrap_or(1));
    let channels = channels.map(|channel| {
        if channel.dimensions() == (width, height) {
            channel
        } else {
            imageops::resize(&channel, width, height, FilterType::Triangle)
        }
    });
    RgbaImage::from_fn(width, height, |x, y| {
        channels.each_ref().map(|channel| channel[(x, y)][0]).into()
    })
}

/// A glTF material: its factors, and the bytes of its image if it has one.
#[derive(Clone, Copy, Debug)]
pub struct Pbr<'a> {
    /// Metalness and perceptual roughness, which the image has in blue and green.
    pub metallic_roughness: ([f32; 2], Option<&'a [u8]>),
    /// Of what is not metal.
    pub reflectance: f32,
}

impl Pbr<'_> {
    /// The channels that look the most like it. `file` is for messages.
    pub fn channels(&self, file: &Path) -> Result<[GrayImage; 4]> {
        let white = || RgbaImage::from_pixel(1, 1, [255; 4].into());
        let image =
            self.metallic_roughness.1.map_or_else(|| Ok(white()), |bytes| read(bytes, file))?;
        let [metallic, roughness] = self.metallic_roughness.0;
        let each = |value: &dyn Fn(f32, f32) -> f32| {
            GrayImage::from_fn(image.width(), image.height(), |x, y| {
                let [_, green, blue, _] = image[(x, y)].0.map(|byte| f32::from(byte) / 255.0);
                [byte(value(metallic * blue, roughness * green))].into()
            })
        };
        Ok([
            each(&|_, roughness| red(roughness * roughness)),
            each(&|metal, _| metal),
            // A tinted highlight takes the base colour, which is a metal's reflectance.
            each(&|metal, _| blue(self.reflectance + metal * (1.0 - self.reflectance))),
            constant(0.0),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phong_exponent_keeps_its_highlight() {
        for exponent in [1.0_f32, 30.0, 150.0] {
            assert!(
                (1.0 + 149.0 * red((2.0 / (4.0 * exponent + 2.0)).sqrt()) - exponent).abs() < 0.01
            );
        }
    }
}
