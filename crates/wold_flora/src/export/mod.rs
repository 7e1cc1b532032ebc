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
use crate::sprite::{Viewport, bounds_of};
use crate::{Dna, Space};

/// What to write of a species.
#[derive(Clone, Debug, PartialEq)]
pub struct Export {
    /// Whether the plants are grown in 2D or in 3D.
    pub space: Space,
    /// The first individual's seed. The others' count up from it.
    pub seed: u32,
    /// The age, from 0 to 1. A picture is framed for the grown plant, so that all its ages line up.
    pub age: f32,
    /// How many individuals to write. Those after the first are varied.
    pub count: u32,
    /// The most triangles that the finest level of a 3D plant has.
    pub triangles: usize,
    /// The pixels along the longer side of each plant's picture.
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

/// The longest side of a sprite sheet, in pixels. GPUs take no more.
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

    /// The DNA and seed of each plant to write.
    fn individuals(&self, species: &Dna) -> impl Iterator<Item = (Dna, u32)> {
        (0..self.count.max(1)).map(|index| {
            let seed = self.seed.wrapping_add(index);
            let dna = if index == 0 { species.clone() } else { species.varied(seed) };
            (dna, seed)
        })
    }

    /// How many plants stand in each row of a sprite sheet.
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
            .flat_map(|limb| skeleton.joints_of(limb).array_windows())
            .map(|[from, to]| from.position.distance_squared(to.position))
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

    /// Renders a sprite sheet. Its cells have one size and scale, with every foot in the middle, at the same height.
    fn sheet(&self, species: &Dna) -> Result<Bitmap> {
        self.check_overdraw(species)?;
        let viewport = self.cell_viewport(species)?;
        let [width, height] = viewport.size;
        let columns = self.columns();
        let rows = (self.count.max(1) as usize).div_ceil(columns);
        let mut sheet = Bitmap::new([width * columns, height * rows]);
        for (index, (dna, seed)) in self.individuals(species).enumerate() {
            let sprite = match self.space {
                Space::Flat => dna.grow_flat(seed, self.age)?.render(viewport),
                Space::Solid => {
                    dna.grow(seed, self.age)?.mesh(self.triangles).render(&dna.textures(), viewport)
                }
            };
            sheet.paste(&sprite.bitmap, [index % columns * width, index / columns * height]);
        }
        Ok(sheet)
    }

    /// A viewport, symmetric about the foot, that holds every individual both when grown and at the exported age.
    fn cell_viewport(&self, species: &Dna) -> Result<Viewport> {
        let mut corners = Vec::new();
        for (dna, seed) in self.individuals(species) {
            for age in [1.0, self.age] {
                let bounds = match self.space {
                    Space::Flat => dna.grow_flat(seed, age)?.bounds(),
                    Space::Solid => dna.grow(seed, age)?.mesh(self.triangles).sprite_bounds(),
                };
                for corner in bounds {
                    corners.push(corner);
                    corners.push(Vec2::new(-corner.x, corner.y));
                }
            }
        }
        Ok(Viewport::fit(bounds_of(corners), self.pixels))
    }
}

/// A file's extension, in lower case.
fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Writes a file atomically, and makes its folder if need be.
fn write_file(file: &Path, bytes: &[u8]) -> Result<()> {
    let folder = file.with_file_name("");
    fs::create_dir_all(&folder).in_file(&folder)?;
    replace_file(file, bytes)
}
