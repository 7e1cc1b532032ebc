//! Small worlds in temporary folders.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use wold_core::Rect;
use wold_elevation::ReadOptions;
use wold_source::{NewWorld, SourceWorld};

/// A source world and its bake, which are deleted when this is dropped.
///
/// It has no vegetation layers, and has the model `assets/hut.glb`.
pub struct ScratchWorld {
    folder: TempDir,
}

impl ScratchWorld {
    /// Bakes a level world of `size` metres a side at `height`, with samples 4 m apart and one layer file.
    pub fn flat(size: f64, height: f32, layer: &str) -> Self {
        let world = Self::create(size, 4.0, height);
        world.finish(layer)
    }

    /// Bakes a world that reaches `reach` cells each way from 0,0, with the heights that `height` gives for x and z.
    pub fn from_heights(
        spacing: f64,
        reach: i32,
        layer: &str,
        height: impl Fn(f32, f32) -> f32,
    ) -> Self {
        // Importing into a world of one cell keeps sample 0,0 at 0,0, so that there are negative sectors.
        let world = Self::create(spacing, spacing, 0.0);
        let side = 2 * reach as usize + 1;
        let metres = |index: i32| index as f32 * spacing as f32;
        let samples = Rect::sized([-reach; 2], side, side).points();
        let bytes: Vec<u8> =
            samples.flat_map(|[x, z]| height(metres(x), metres(z)).to_le_bytes()).collect();
        let file = world.path("a.r32");
        fs::write(&file, bytes).expect("the scratch folder can be written");

        let mut options = ReadOptions::default();
        options.size = Some([side; 2]);
        options.origin = Some([-f64::from(reach) * spacing; 2]);
        options.spacing = Some(spacing);
        wold_import::import(&world.source(), &[file], &options, &|_, _, _| ())
            .expect("the heights import");
        world.finish(layer)
    }

    /// A path in the scratch folder, which holds the source world as `w`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The source world's folder.
    pub fn source(&self) -> PathBuf {
        self.path("w")
    }

    /// The folder that holds `world.wold`.
    pub fn baked(&self) -> PathBuf {
        self.source().join("baked")
    }

    /// Writes one of the source world's files, and any folder that it needs.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = self.source().join(name);
        let folder = file.parent().expect("a file lies in a folder");
        fs::create_dir_all(folder).expect("the scratch folder can be written");
        fs::write(file, bytes).expect("the scratch folder can be written");
    }

    /// Replaces the text of `world.toml` with what `edit` makes of it. It does not bake.
    pub fn edit_manifest(&self, edit: impl FnOnce(String) -> String) {
        let text = fs::read_to_string(self.source().join("world.toml")).expect("it has a manifest");
        self.write("world.toml", edit(text));
    }

    /// Adds tables to `world.toml`, and bakes again.
    #[must_use]
    pub fn with_tables(self, tables: &str) -> Self {
        self.edit_manifest(|text| text + tables);
        self.bake();
        self
    }

    /// Brings the bake up to date.
    pub fn bake(&self) {
        self.bake_into(&self.baked());
    }

    /// Bakes into another folder, such as one that holds several worlds.
    pub fn bake_into(&self, folder: &Path) {
        let source = SourceWorld::open(&self.source()).expect("the source world opens");
        wold_bake::bake(&source, folder, Default::default(), &|_, _, _| ()).expect("it bakes");
    }

    fn create(size: f64, spacing: f64, height: f32) -> Self {
        let world = Self { folder: tempfile::tempdir().expect("there is a temporary folder") };
        let mut settings = NewWorld::default();
        settings.size = size;
        settings.spacing = spacing;
        settings.flat = Some(height);
        settings.bare = true;
        wold_source::create(&world.source(), &settings).expect("a flat world can be made");
        world
    }

    fn finish(self, layer: &str) -> Self {
        self.write("assets/hut.glb", wold_sample::hut(0));
        self.write("layers/a.toml", layer);
        self.bake();
        self
    }
}
