//! Builds RTNL textures, whose channels are roughness, tint, reflectance and lightwarp.

use std::path::Path;

use image::imageops::{self, FilterType};
use image::{GrayImage, Luma, Rgba, RgbaImage};
use wold_core::{IoContext, Result};

use crate::texture::decode_any;

/// The red channel holds a Phong exponent of `1 + PHONG_RANGE × red`.
const PHONG_RANGE: f32 = 149.0;
/// The reflectance that a blue of 1 stands for.
const MAX_REFLECTANCE: f32 = 10.0;

/// The value of the red channel, from 0 to 1, that stands for a Beckmann roughness.
pub fn encode_roughness(roughness: f32) -> f32 {
    let blinn_exponent = 2.0 / roughness.max(1e-3).powi(2) - 2.0;
    // A Phong highlight is as wide as a Blinn highlight with four times the exponent.
    let phong_exponent = blinn_exponent / 4.0;
    ((phong_exponent - 1.0) / PHONG_RANGE).clamp(0.0, 1.0)
}

/// The value of the blue channel, from 0 to 1, that stands for a reflectance.
///
/// Any reflectance above zero gets at least one step of the channel.
pub fn encode_reflectance(reflectance: f32) -> f32 {
    if reflectance > 0.0 { (reflectance / MAX_REFLECTANCE).clamp(1.0 / 255.0, 1.0) } else { 0.0 }
}

/// The texel of a channel that is nearest to a value from 0 to 1.
fn grey(value: f32) -> Luma<u8> {
    Luma([(255.0 * value + 0.5) as u8])
}

/// A channel that has one value everywhere, from 0 to 1.
pub fn constant(value: f32) -> GrayImage {
    GrayImage::from_pixel(1, 1, grey(value))
}

/// Reads the red channel of an image file, with no colour conversion.
pub fn read_channel(file: &Path) -> Result<GrayImage> {
    let image = decode_any(&std::fs::read(file).in_file(file)?, file)?;
    Ok(GrayImage::from_fn(image.width(), image.height(), |x, y| {
        let Rgba([red, ..]) = image[(x, y)];
        Luma([red])
    }))
}

/// Joins four channels into one image, and scales each up to the largest width and height.
pub fn join(channels: [GrayImage; 4]) -> RgbaImage {
    let width = channels.iter().map(GrayImage::width).max().unwrap_or(1);
    let height = channels.iter().map(GrayImage::height).max().unwrap_or(1);
    let channels = channels.map(|channel| {
        if channel.dimensions() == (width, height) {
            channel
        } else {
            imageops::resize(&channel, width, height, FilterType::Triangle)
        }
    });
    RgbaImage::from_fn(width, height, |x, y| {
        Rgba(channels.each_ref().map(|channel| channel[(x, y)][0]))
    })
}

/// The parts of a glTF metallic-roughness material that an RTNL texture can imitate.
#[derive(Clone, Copy, Debug)]
pub struct Pbr<'a> {
    /// The metalness and perceptual roughness factors, and the bytes of any image file that has
    /// them in blue and green.
    pub metallic_roughness: ([f32; 2], Option<&'a [u8]>),
    /// The reflectance at normal incidence of what is not metal.
    pub reflectance: f32,
}

impl Pbr<'_> {
    /// The four RTNL channels that look the most like this material. Errors name `file`.
    pub fn channels(&self, file: &Path) -> Result<[GrayImage; 4]> {
        let ([metallic_factor, roughness_factor], image_bytes) = self.metallic_roughness;
        let image = match image_bytes {
            Some(bytes) => decode_any(bytes, file)?,
            None => RgbaImage::from_pixel(1, 1, Rgba([255; 4])),
        };

        let mut roughness = GrayImage::new(image.width(), image.height());
        let mut tint = roughness.clone();
        let mut reflectance = roughness.clone();
        for (x, y, Rgba(texel)) in image.enumerate_pixels() {
            let [_, texel_roughness, texel_metalness, _] =
                texel.map(|byte| f32::from(byte) / 255.0);
            let perceptual = roughness_factor * texel_roughness;
            let metalness = metallic_factor * texel_metalness;
            roughness[(x, y)] = grey(encode_roughness(perceptual * perceptual));
            tint[(x, y)] = grey(metalness);
            // A tinted highlight takes the base colour, which is a metal's reflectance.
            reflectance[(x, y)] =
                grey(encode_reflectance(self.reflectance + metalness * (1.0 - self.reflectance)));
        }
        let lightwarp = constant(0.0);
        Ok([roughness, tint, reflectance, lightwarp])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phong_exponent_keeps_its_highlight() {
        for exponent in [1.0_f32, 30.0, 150.0] {
            let beckmann_roughness = (2.0 / (4.0 * exponent + 2.0)).sqrt();
            let decoded = 1.0 + 149.0 * encode_roughness(beckmann_roughness);
            assert!((decoded - exponent).abs() < 0.01);
        }
    }
}
