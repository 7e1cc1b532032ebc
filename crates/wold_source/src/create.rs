//! Makes new worlds.

use std::path::Path;

use wold_core::{Error, Grid, Rect, Result, TextFile};
use wold_elevation::Georeference;

use crate::detail::refined_grid;
use crate::save::Save;
use crate::template::{self, Climate};
use crate::{MANIFEST_FILE, RIVERS_FILE, SourceWorld, rivers};

/// More cells than any grid may have, and few enough that checking the grid cannot overflow.
const MAX_CELLS_TO_CHECK: f64 = 2e9;

/// What a new world is like.
#[derive(Clone, Debug)]
pub struct NewWorld {
    /// Metres along each side, rounded to whole cells.
    pub size: f64,
    /// Metres between samples.
    pub spacing: f64,
    /// The seed of the island, and of the noise in the rules.
    pub seed: u32,
    /// The height of flat ground, in place of an island.
    pub flat: Option<f32>,
    /// Whether the world starts with no vegetation and no rivers.
    pub bare: bool,
    /// Tables to add at the end of `world.toml`, such as cameras.
    pub more_toml: String,
    /// Layers and assets to start with, by their paths within the world.
    pub files: Vec<(String, Vec<u8>)>,
}

impl Default for NewWorld {
    fn default() -> Self {
        Self {
            size: 4096.0,
            spacing: 1.0,
            seed: 1,
            flat: None,
            bare: false,
            more_toml: String::new(),
            files: Vec::new(),
        }
    }
}

/// Makes a procedural or flat world in `folder`, which must not hold one.
pub fn create(folder: &Path, new: &NewWorld) -> Result<SourceWorld> {
    let cells = (new.size / new.spacing).round().clamp(0.0, MAX_CELLS_TO_CHECK) as i32;
    let grid = Grid {
        spacing: new.spacing,
        origin: [0.0; 2],
        samples: Rect { first: [0; 2], last: [cells; 2] },
        steps_per_metre: Grid::DEFAULT_STEPS_PER_METRE,
    };
    grid.validate()
        .map_err(|(_, cause)| Error::new(folder, cause, "give another --size or --spacing"))?;
    let [size, _] = grid.size();
    let (base, climate) = match new.flat {
        Some(height) if height.abs() <= Grid::MAX_HEIGHT => {
            (format!("kind = \"flat\"\nheight = {height:?}"), Climate::flat(height, size))
        }
        Some(height) => {
            let cause =
                format!("a height of {height} m is not within {} m of zero", Grid::MAX_HEIGHT);
            return Err(Error::new(folder, cause, "give another --flat"));
        }
        None => (
            format!(
                "kind = \"procedural\"\ngenerator = {}\nsize = {size:?}",
                wold_generate::VERSION
            ),
            Climate::island(wold_generate::peak(size), size),
        ),
    };

    let save = Save::begin(folder)?;
    let file = folder.join(MANIFEST_FILE);
    if file.exists() {
        return Err(Error::new(folder, "there is a world here already", "choose another folder"));
    }
    let text =
        template::manifest(new.seed, &grid, &base, None, &climate, new.bare) + &new.more_toml;
    let world = SourceWorld::from_text(folder, TextFile { file, text })
        .map_err(|mut errors| errors.swap_remove(0))?;
    let mut rivers = None;
    if !new.bare && new.flat.is_none() {
        let (text, report) = rivers::derive(&world, None)?;
        rivers = (report.rivers > 0).then(|| (RIVERS_FILE.to_owned(), text.into_bytes()));
    }

    template::stage(&save, folder, &world.toml.text)?;
    for (path, bytes) in new.files.iter().chain(&rivers) {
        let file = folder.join(path);
        if std::fs::read(&file).is_ok_and(|existing| existing != *bytes) {
            let cause = "a new world would write its own file over this one";
            return Err(Error::new(file, cause, "move it, or choose another folder"));
        }
        save.write(Path::new(path), bytes)?;
    }
    save.commit()?;
    Ok(world)
}

/// What a new world of imported ground is like.
#[derive(Clone, Copy, Debug)]
pub struct NewImportedWorld<'a> {
    /// The grid of the heights that are stored.
    pub grid: &'a Grid,
    /// Where that grid lies on a map.
    pub georeference: Option<&'a Georeference>,
    /// The lowest and highest ground, in metres.
    pub height_range: [f32; 2],
    /// The metres between samples to which the ground is refined, if it gets detail.
    pub detail: Option<f64>,
    /// Whether the world starts with no vegetation.
    pub is_bare: bool,
}

/// Stages the `world.toml` of a new world of imported ground, with a sky and materials that suit it.
pub fn stage_imported_world(save: &Save, folder: &Path, new: NewImportedWorld) -> Result<()> {
    const SEED: u32 = 1;
    let mut grid = *new.grid;
    let mut base = "kind = \"imported\"".to_owned();
    if let Some(spacing) = new.detail {
        let coarse_spacing = grid.spacing;
        if spacing >= coarse_spacing {
            let cause = format!(
                "the files have a sample every {coarse_spacing} m, so --detail {spacing} adds none"
            );
            return Err(Error::new(folder, cause, "leave out --detail, or give --resample"));
        }
        grid = refined_grid(&grid, spacing);
        grid.validate().map_err(|(_, cause)| {
            Error::new(folder, cause, "give a larger --detail, or a --region")
        })?;
        base += &format!(
            "\nspacing = {coarse_spacing:?} # metres between the stored samples\ngenerator = {} # the version of the detail",
            wold_generate::Detail::VERSION
        );
    }
    let georeference = new.georeference.map(|map| map.scaled(grid.spacing / new.grid.spacing));
    let [width, depth] = grid.size();
    let climate = Climate::imported(new.height_range, width.max(depth), georeference.as_ref());
    let text = template::manifest(SEED, &grid, &base, georeference.as_ref(), &climate, new.is_bare);
    template::stage(save, folder, &text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_is_there_already_is_never_written_over() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("hut.glb");
        let files = vec![("hut.glb".into(), b"ours".to_vec())];
        let new = NewWorld { size: 8.0, flat: Some(0.0), files, ..NewWorld::default() };
        std::fs::write(&file, "theirs").unwrap();
        assert_eq!(create(folder.path(), &new).err().unwrap().file, file);
        assert_eq!(std::fs::read(&file).unwrap(), b"theirs");
        std::fs::write(&file, "ours").unwrap();
        create(folder.path(), &new).unwrap();
    }
}
