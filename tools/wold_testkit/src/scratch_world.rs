//! Small worlds in temporary folders.

use std::fs;
use std::path::{Path, PathBuf};

use wold_baked::BakedWorld;
use wold_core::{Raster, Rect};
use wold_elevation::ReadOptions;
use wold_source::{NewWorld, SourceWorld};

use crate::ScratchFolder;

/// A source world and its bake, which are deleted when this is dropped.
///
/// It starts with no vegetation layers.
pub struct ScratchWorld {
    folder: ScratchFolder,
}

impl ScratchWorld {
    /// Bakes a level world of `size` metres a side at `height`, with samples 4 m apart.
    ///
    /// It has the model `assets/hut.glb`, and `layer` as its one layer file.
    pub fn flat(size: f64, height: f32, layer: &str) -> Self {
        Self::unbaked(size, 4.0, height).with_hut().with_layer(layer)
    }

    /// Bakes a world that reaches `reach` cells each way from 0,0, with the heights that `height` gives for x and z.
    ///
    /// It has the model `assets/hut.glb`, and `layer` as its one layer file.
    pub fn from_heights(
        spacing: f64,
        reach: i32,
        layer: &str,
        height: impl Fn(f32, f32) -> f32,
    ) -> Self {
        // Importing into a world of one cell keeps sample 0,0 at 0,0, so that there are negative sectors.
        let world = Self::unbaked(spacing, spacing, 0.0);
        let side = 2 * reach as usize + 1;
        let metres = |index: i32| index as f32 * spacing as f32;
        let samples = Rect::sized([-reach; 2], side, side);
        let heights = Raster::from_fn(samples, |[x, z]| height(metres(x), metres(z)));
        world.import(&heights, [-f64::from(reach) * spacing; 2], spacing);
        world.with_hut().with_layer(layer)
    }

    /// Bakes a world of just these heights, `spacing` metres apart, whose north-west corner is at `origin`.
    pub fn imported(heights: &Raster<f32>, origin: [f64; 2], spacing: f64) -> Self {
        let world = Self { folder: ScratchFolder::default() };
        world.import(heights, origin, spacing);
        world.bake();
        world
    }

    /// Makes a level world of 4 km a side, which is wide enough for a zone to go out of reach.
    ///
    /// It has three different huts, `assets/0.glb` to `assets/2.glb`. [`Self::with_layer`] bakes it.
    pub fn wide_plain() -> Self {
        let world = Self::unbaked(4000.0, 20.0, 0.0);
        for seed in 0..3 {
            world.write(&format!("assets/{seed}.glb"), wold_sample::hut(seed));
        }
        world
    }

    /// Makes a level world of `size` metres a side at `height`, with no models, no layer and no bake.
    pub fn unbaked(size: f64, spacing: f64, height: f32) -> Self {
        let world = Self { folder: ScratchFolder::default() };
        let settings =
            NewWorld { size, spacing, flat: Some(height), bare: true, ..Default::default() };
        wold_source::create(&world.source(), &settings).expect("a flat world can be made");
        world
    }

    /// A path in the scratch folder, which holds the source world as `w`.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path(name)
    }

    /// The source world's folder.
    pub fn source(&self) -> PathBuf {
        self.path("w")
    }

    /// The folder that holds `world.wold`.
    pub fn baked(&self) -> PathBuf {
        self.source().join("baked")
    }

    /// Opens the bake with no engine, as a server would.
    pub fn open_baked(&self) -> BakedWorld {
        BakedWorld::open(self.baked()).expect("the bake opens")
    }

    /// Writes one of the source world's files, and any folder that it needs.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.folder.write(&format!("w/{name}"), bytes);
    }

    /// Replaces the text of `world.toml` with what `edit` makes of it. It does not bake.
    pub fn edit_manifest(&self, edit: impl FnOnce(String) -> String) {
        let text = fs::read_to_string(self.source().join("world.toml")).expect("it has a manifest");
        self.write("world.toml", edit(text));
    }

    /// Imports heights that lie `spacing` metres apart, with their north-west corner at `origin`. It does not bake.
    pub fn import(&self, heights: &Raster<f32>, origin: [f64; 2], spacing: f64) {
        let bytes: Vec<u8> =
            heights.values().iter().flat_map(|height| height.to_le_bytes()).collect();
        self.folder.write("a.r32", bytes);
        let options = ReadOptions {
            size: Some([heights.rect().width(), heights.rect().height()]),
            origin: Some(origin),
            spacing: Some(spacing),
            ..Default::default()
        };
        wold_import::import_bare(&self.source(), &[self.path("a.r32")], &options, &|_, _, _| ())
            .expect("the heights import");
    }

    /// Adds tables to `world.toml`, and bakes.
    #[must_use]
    pub fn with_tables(self, tables: &str) -> Self {
        self.edit_manifest(|text| text + tables);
        self.bake();
        self
    }

    /// Makes `layer` the text of its one layer file, `layers/a.toml`, and bakes.
    #[must_use]
    pub fn with_layer(self, layer: &str) -> Self {
        self.write("layers/a.toml", layer);
        self.bake();
        self
    }

    /// Takes version 1 of `scatter`, for a view that is composed around where its trees stand. It does not bake.
    #[must_use]
    pub fn with_first_scatter(self) -> Self {
        self.edit_manifest(|text| text.replace("scatter = 2", "scatter = 1"));
        self
    }

    /// Brings the bake up to date.
    pub fn bake(&self) {
        self.bake_into(&self.baked());
    }

    /// Bakes into another folder, such as one that holds several worlds.
    pub fn bake_into(&self, folder: &Path) {
        bake(&self.source(), folder);
    }

    fn with_hut(self) -> Self {
        self.write("assets/hut.glb", wold_sample::hut(0));
        self
    }
}

/// Bakes the source world in the folder `source` into the folder `output`.
pub fn bake(source: &Path, output: &Path) {
    let source = SourceWorld::open(source).expect("the source world opens");
    wold_bake::bake(&source, output, Default::default(), &|_, _, _| ()).expect("it bakes");
}
