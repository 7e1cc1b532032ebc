//! Compares pictures, and keeps them for people to look at.

use std::ops::Range;
use std::path::Path;

use bevy::math::Vec3;
use image::RgbImage;

/// The mean difference between two pictures' channels, from 0 to 255.
pub fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let sum: f64 = a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum();
    sum / a.len() as f64
}

/// How many of a picture's pixels are pure black.
pub fn black_pixels(picture: &RgbImage) -> usize {
    picture.pixels().filter(|pixel| pixel.0 == [0; 3]).count()
}

/// Writes pictures of one size side by side as `name.png`, if `WOLD_PICTURES` names a folder.
pub fn keep(name: &str, pictures: &[&RgbImage]) {
    let Some(folder) = std::env::var_os("WOLD_PICTURES") else { return };
    let (width, height) = pictures[0].dimensions();
    let sheet = RgbImage::from_fn(width * pictures.len() as u32, height, |x, y| {
        pictures[(x / width) as usize][(x % width, y)]
    });
    let file = Path::new(&folder).join(name).with_extension("png");
    sheet.save(file).expect("`WOLD_PICTURES` names a folder that can be written");
}

/// How many of a picture's pixels pass a test of their red, green and blue.
pub fn count_pixels(picture: &RgbImage, is_counted: impl Fn([u8; 3]) -> bool) -> usize {
    picture.pixels().filter(|pixel| is_counted(pixel.0)).count()
}

/// The share of a picture's pixels that pass a test of their red, green and blue, from 0 to 1.
pub fn pixel_share(picture: &RgbImage, is_counted: impl Fn([u8; 3]) -> bool) -> f32 {
    count_pixels(picture, is_counted) as f32 / picture.pixels().len() as f32
}

/// The part of a picture that lies in some columns and rows.
pub fn crop(picture: &RgbImage, columns: Range<u32>, rows: Range<u32>) -> RgbImage {
    let width = columns.end - columns.start;
    let height = rows.end - rows.start;
    image::imageops::crop_imm(picture, columns.start, rows.start, width, height).to_image()
}

/// The left half of a picture.
pub fn left_half(picture: &RgbImage) -> RgbImage {
    crop(picture, 0..picture.width() / 2, 0..picture.height())
}

/// The right half of a picture.
pub fn right_half(picture: &RgbImage) -> RgbImage {
    crop(picture, picture.width() / 2..picture.width(), 0..picture.height())
}

/// A picture's mean red, green and blue, each from 0 to 255.
pub fn mean_color(picture: &RgbImage) -> Vec3 {
    let sum: Vec3 = picture.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))).sum();
    sum / picture.pixels().len() as f32
}
