//! Writes plants and drawings for any engine.

mod drawing;
mod fill;
mod model;

use std::fs;
use std::path::Path;

use glam::Vec2;
use wold_core::{Error, IoContext, Result, replace_file};
use wold_mesh::Bitmap;

use crate::skeleton::Skeleton;
use crate::sprite::{Frame, bounds_of};
use crate::{Dna, Space};

/// What to write of a species.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Export {
    /// 2D or 3D.
    pub space: Space,
    /// The first individual's.
    pub seed: u32,
    /// From 0 to 1. A picture is framed for the grown plant, so that all its ages line up.
    pub age: f32,
    /// How many individuals. Those after the first are varied.
    pub count: u32,
    /// The most that the finest level of a 3D plant has.
    pub triangles: usize,
    /// Along the longer side of each plant's picture.
    pub pixels: usize,
}

impl Default for Export {
    fn default() -> Self {
        Self {
            space: Space::Solid,
            seed: 1,
            age: 1.0,
            count: 1,
            triangles: usize::MAX,
            pixels: 512,
        }
    }
}

/// The longest side of a sheet. Graphics cards take no more.
const MAX_SHEET: usize = 16_384;

/// Drawing a triangle visits its whole bounding box. So a plant's picture is refused if squares on
/// its straight pieces of wood would cover it more than this many times.
const MAX_OVERDRAW: f32 = 1000.0;

impl Export {
    /// Writes a `.glb`, or a `.png` that is a sheet if there are several plants.
    pub fn write(&self, dna: &Dna, file: &Path) -> Result<()> {
        let bytes = match extension(file).as_str() {
            "glb" => model::glb(self, dna, file)?,
            "png" if self.columns() * self.pixels > MAX_SHEET => {
                return Err(Error::new(
                    file,
                    format!("the sheet could be over {MAX_SHEET} pixels wide"),
                    "ask for fewer plants, or fewer pixels",
                ));
            }
            "png" => self.sheet(dna)?.to_png(),
            _ => {
                return Err(Error::new(
                    file,
                    "a plant cannot be written as this kind of file",
                    "end the name in .glb or .png",
                ));
            }
        };
        write_file(file, &bytes)
    }

    fn individuals(&self, dna: &Dna) -> impl Iterator<Item = (Dna, u32)> {
        (0..self.count.max(1)).map(|index| {
            let seed = self.seed.wrapping_add(index);
            (if index == 0 { dna.clone() } else { dna.varied(seed) }, seed)
        })
    }

    fn columns(&self) -> usize {
        (self.count.max(1) as f32).sqrt().ceil() as usize
    }

    /// Refuses a grammar whose wood crosses the picture so often that drawing it would take minutes.
    fn check_overdraw(&self, species: &Dna) -> Result<()> {
        let Some(grammar) = &species.grammar else { return Ok(()) };
        let skeleton = Skeleton::grow(species, self.seed, 1.0, self.space)?;
        let covered: f32 = skeleton
            .limbs
            .iter()
            .flat_map(|limb| skeleton.joints[limb.joints.clone()].windows(2))
            .map(|ends| ends[0].position.distance_squared(ends[1].position))
            .sum();
        if covered <= MAX_OVERDRAW * skeleton.size * skeleton.size {
            return Ok(());
        }
        Err(Error::new(
            grammar.file(),
            format!(
                "the wood passes the limit for a sprite: it would cross the picture over {MAX_OVERDRAW} times"
            ),
            "take fewer steps, or draw it with `wold lsystem`",
        ))
    }

    /// Cells of one size and scale, with every foot in the middle, at the same height.
    fn sheet(&self, species: &Dna) -> Result<Bitmap> {
        self.check_overdraw(species)?;
        let mut corners: Vec<Vec2> = Vec::new();
        for ((dna, seed), age) in self
            .individuals(species)
            .flat_map(|individual| [(individual.clone(), 1.0), (individual, self.age)])
        {
            corners.extend(match self.space {
                Space::Flat => dna.grow_flat(seed, age)?.bounds(),
                Space::Solid => dna.grow(seed, age)?.mesh(self.triangles).outline(),
            });
        }
        let frame = Frame::round(
            bounds_of(corners.into_iter().flat_map(|at| [at, at.with_x(-at.x)])),
            self.pixels,
        );
        let (columns, [width, height]) = (self.columns(), frame.size());
        let mut sheet =
            Bitmap::new([width * columns, height * (self.count.max(1) as usize).div_ceil(columns)]);
        for (index, (dna, seed)) in self.individuals(species).enumerate() {
            let sprite = match self.space {
                Space::Flat => dna.grow_flat(seed, self.age)?.sprite_in(frame),
                Space::Solid => {
                    dna.grow(seed, self.age)?.mesh(self.triangles).sprite_in(&dna.textures(), frame)
                }
            };
            sheet.paste(&sprite.bitmap, [index % columns * width, index / columns * height]);
        }
        Ok(sheet)
    }
}

fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn write_file(file: &Path, bytes: &[u8]) -> Result<()> {
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder).in_file(&folder)?;
    replace_file(file, bytes)
}
