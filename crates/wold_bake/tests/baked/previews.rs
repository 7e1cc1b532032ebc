//! The bake that follows unsaved edits.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use glam::DVec2;
use toml::toml;
use wold_bake::{BakeContext, BakeOptions, BakeStep, BakeSteps, Preview, bake};
use wold_baked::BakedWorld;
use wold_format::{Manifest, Section, ZoneFile, sections};
use wold_source::editing::{Brush, Draft, SculptTool, Session, TableKind, TableRef};
use wold_source::{NewWorld, SourceWorld};

use crate::no_progress;

/// An editing session on a flat world of stones, with its preview.
struct Editor {
    session: Session,
    preview: Preview,
    folder: tempfile::TempDir,
}

const STONES_LAYER: &str =
    "[[vegetation]]\nname = \"stones\"\nspecies = \"rock\"\ndensity = 0.002\nvariants = 1\n";

/// Bakes a saved world from scratch or over an earlier bake, and returns its manifest.
fn real_bake(source: &Path, into: &Path) -> Manifest {
    bake(&SourceWorld::open(source).unwrap(), into, BakeOptions::default(), &no_progress).unwrap();
    BakedWorld::open(into).unwrap().manifest().clone()
}

fn open_preview(baked: &Path) -> Preview {
    Preview::open(baked, BakeSteps::default()).unwrap()
}

impl Editor {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let new = NewWorld {
            size: 1500.0,
            flat: Some(10.0),
            bare: true,
            more_toml: STONES_LAYER.into(),
            ..Default::default()
        };
        wold_source::create(folder.path(), &new).unwrap();
        real_bake(folder.path(), &folder.path().join("baked"));
        let mut editor = Self {
            session: Session::open(folder.path()).unwrap(),
            preview: open_preview(&folder.path().join("baked")),
            folder,
        };
        assert_eq!(editor.catch_up(), 0);
        editor
    }

    /// Makes one undoable edit, and returns how many sectors the preview baked for it.
    fn edit<T>(&mut self, commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>) -> u64 {
        self.session.edit("test", commands).unwrap();
        self.session.end_step().unwrap();
        self.catch_up()
    }

    /// Updates the preview until no sector waits. Returns how many were baked.
    fn catch_up(&mut self) -> u64 {
        let (world, samples) =
            self.session.take_changes().unwrap_or((self.session.world().clone(), Vec::new()));
        for rect in samples {
            self.preview.mark_dirty(&world, rect);
        }
        let mut baked = 0;
        loop {
            let update = self.preview.update(&world, DVec2::ZERO, &no_progress).unwrap();
            baked += update.report.sectors_baked;
            if self.preview.waiting_sectors() == 0 {
                return baked;
            }
        }
    }

    /// The world that the preview shows.
    fn shown(&self) -> BakedWorld {
        BakedWorld::new(&self.folder.path().join("baked"), self.preview.manifest().unwrap().clone())
    }

    fn object_heights(&self) -> Vec<f64> {
        let world = self.shown();
        let catalogue = world.catalogue().unwrap();
        catalogue
            .zones
            .iter()
            .flat_map(|zone| world.read::<ZoneFile>(zone.file.0).unwrap().objects)
            .map(|object| object.placement.position.y)
            .collect()
    }

    /// How many files the bake's data folder has.
    fn data_files(&self) -> usize {
        let folders = std::fs::read_dir(self.folder.path().join("baked/data")).unwrap();
        folders.map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap().count()).sum()
    }
}

#[test]
fn a_preview_is_the_very_bake_that_a_game_gets() {
    let mut editor = Editor::new();
    for dab in 0..5 {
        let brush = Brush::new([480.0 + 9.0 * f64::from(dab), 500.0], 30.0);
        editor.session.edit("test", |draft| draft.sculpt(SculptTool::Raise(9.0), &brush)).unwrap();
        let (world, samples) = editor.session.take_changes().unwrap();
        for rect in samples {
            editor.preview.mark_dirty(&world, rect);
        }
        assert!(editor.preview.update_ground(&world).unwrap());
        assert_eq!(
            editor.shown().terrain().height(DVec2::new(512.0, 500.0)).unwrap() as f32,
            world.height_near([512.0, 500.0]).unwrap()
        );
    }
    assert!(
        editor.edit(|draft| draft.paint("stones", &Brush::new([1100.0; 2], 50.0), Some(0.0))) <= 4
    );
    editor.edit(|draft| draft.sculpt(SculptTool::Hole(true), &Brush::new([256.0; 2], 5.0)));
    editor.edit(|draft| {
        draft.add("a", TableKind::Road, toml! { points = [[10, 10], [600, 520]] width = 4 })
    });
    editor.edit(|draft| draft.add("a", TableKind::Object, toml! { at = [500, 500] }));
    editor.edit(|draft| {
        draft.add("a", TableKind::Plant, toml! { vegetation = "stones" at = [9, 90] })
    });
    let mut stones =
        editor.session.entry(&TableRef::of_world(TableKind::Vegetation, "stones")).unwrap();
    stones.table.extend(toml! { density = 0.001 slope = { to = 5 } });
    assert_eq!(editor.edit(|draft| draft.replace(&[stones])), 36);

    let mut shown = editor.shown().manifest().clone();
    let fresh = tempfile::tempdir().unwrap();
    editor.session.save().unwrap();
    let real = real_bake(editor.folder.path(), fresh.path());
    // A preview writes no index, and does not count its bytes.
    shown.index = real.index;
    shown.data_bytes = real.data_bytes;
    assert_eq!(shown, real);
    let report = editor.preview.publish(editor.session.world(), &no_progress).unwrap();
    assert_eq!((report.sectors_baked, report.zones_baked), (0, 0));
    let published = BakedWorld::open(editor.folder.path().join("baked")).unwrap();
    assert_eq!(published.manifest(), &real);
    assert_eq!(published.check(), []);
}

#[test]
fn publishing_reuses_the_jobs_that_previews_have_left_out() {
    static IS_WANTED: AtomicBool = AtomicBool::new(true);
    static RUNS: AtomicU32 = AtomicU32::new(0);
    struct Costly;
    impl BakeStep for Costly {
        fn section(&self) -> &str {
            "costly"
        }

        fn bake(&self, context: &mut BakeContext) -> wold_core::Result<Option<Section>> {
            if IS_WANTED.load(Relaxed) {
                context.job(&1, |_| Ok(RUNS.fetch_add(1, Relaxed)))?;
            }
            Ok(None)
        }
    }

    let mut editor = Editor::new();
    let baked = editor.folder.path().join("baked");
    editor.preview = Preview::open(&baked, BakeSteps::default().with(Costly)).unwrap();
    editor.preview.publish(editor.session.world(), &no_progress).unwrap();
    IS_WANTED.store(false, Relaxed);
    editor.preview.update(editor.session.world(), DVec2::ZERO, &no_progress).unwrap();
    IS_WANTED.store(true, Relaxed);
    editor.preview.publish(editor.session.world(), &no_progress).unwrap();
    assert_eq!(RUNS.load(Relaxed), 1);
}

#[test]
fn undoing_a_sculpt_puts_resting_objects_back_and_hiding_leaves_them_out() {
    let mut editor = Editor::new();
    editor.edit(|draft| draft.add("a", TableKind::Object, toml! { at = [100, 100] lift = 0.5 }));
    editor.edit(|draft| draft.sculpt(SculptTool::Raise(4.0), &Brush::new([100.0; 2], 30.0)));
    assert_eq!(editor.object_heights(), [14.5]);
    editor.session.undo().unwrap();
    editor.catch_up();
    assert_eq!(editor.object_heights(), [10.5]);
    editor.session.set_hidden("a", true);
    editor.catch_up();
    assert_eq!(editor.object_heights(), [0.0; 0]);
}

#[test]
fn a_preview_outlives_other_bakes_and_leaves_nothing_behind() {
    let mut editor = Editor::new();
    let baked = editor.folder.path().join("baked");
    let files = editor.data_files();
    editor.edit(|draft| draft.sculpt(SculptTool::Raise(4.0), &Brush::new([100.0; 2], 30.0)));
    assert!(editor.data_files() > files);
    assert_eq!(BakedWorld::open(&baked).unwrap().manifest().height_range, [10.0; 2]);
    real_bake(editor.folder.path(), &baked);
    editor.catch_up();
    assert_eq!(editor.shown().terrain().height(DVec2::splat(100.0)), Some(14.0));

    editor.preview.is_cancelled.store(true, Relaxed);
    let error = editor.preview.publish(editor.session.world(), &no_progress).unwrap_err();
    assert!(error.cause.contains("cancelled"), "{error}");
    editor.preview = open_preview(&baked);
    assert_eq!(editor.data_files(), files);
    assert_eq!(BakedWorld::open(&baked).unwrap().check(), []);
}

#[test]
fn opening_finds_what_changed_or_was_lost_since_the_bake() {
    let mut editor = Editor::new();
    let baked = editor.folder.path().join("baked");
    let fresh = tempfile::tempdir().unwrap();
    let brush = Brush::new([1150.0; 2], 30.0);
    editor.session.edit("test", |draft| draft.sculpt(SculptTool::Raise(4.0), &brush)).unwrap();
    editor.session.save().unwrap();
    editor.session.take_changes();
    editor.preview = open_preview(&baked);
    assert!((1..=9).contains(&editor.catch_up()));
    let real = real_bake(editor.folder.path(), fresh.path());
    let shown = editor.shown().manifest().clone();
    assert_eq!(shown.roots, real.roots);
    assert_eq!(shown.section(sections::VEGETATION), real.section(sections::VEGETATION));

    real_bake(editor.folder.path(), &baked);
    let root = baked.join(wold_format::FileKind::Tile.path(real.roots[0]));
    std::fs::remove_file(&root).unwrap();
    editor.preview = open_preview(&baked);
    assert_eq!(editor.catch_up(), 0);
    assert!(root.exists());
}
