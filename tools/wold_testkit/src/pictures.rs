//! Compares pictures, and keeps them for people to look at.

use std::path::Path;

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
