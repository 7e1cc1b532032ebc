//! The bake that follows unsaved edits.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use glam::DVec2;
use toml::toml;
use wold_bake::{BakeOptions, Preview, bake};
use wold_baked::BakedWorld;
use wold_format::{Manifest, ZoneFile, sections};
use wold_source::editing::{Brush, Draft, Item, Kind, Session, Tool};
use wold_source::{NewWorld, SourceWorld};

struct Editor {
    session: Session,
    preview: Preview,
    folder: tempfile::TempDir,
}

const STONES: &str =
    "[[vegetation]]\nname = \"stones\"\nspecies = \"rock\"\ndensity = 0.002\nvariants = 1\n";

fn real_bake(source: &Path, into: &Path) -> Manifest {
    bake(&SourceWorld::open(source).unwrap(), into, BakeOptions::default(), &|_, _, _| ()).unwrap();
    BakedWorld::open(into).unwrap().manifest().clone()
}

impl Editor {
    fn new() -> Self {
        let (folder, mut new) = (tempfile::tempdir().unwrap(), NewWorld::default());
        (new.size, new.flat, new.bare, new.more_toml) = (1500.0, Some(10.0), true, STONES.into());
        wold_source::create(folder.path(), &new).unwrap();
        real_bake(folder.path(), &folder.path().join("baked"));
        let mut editor = Self {
            session: Session::open(folder.path()).unwrap(),
            preview: Preview::open(&folder.path().join("baked")).unwrap(),
            folder,
        };
        assert_eq!(editor.catch_up(), 0);
        editor
    }

    fn edit<T>(&mut self, commands: impl FnOnce(&mut Draft) -> wold_core::Result<T>) -> u64 {
        self.session.edit("test", commands).unwrap();
        self.session.end_step().unwrap();
        self.catch_up()
    }

    /// Returns how many sectors were baked.
    fn catch_up(&mut self) -> u64 {
        let (world, samples) =
            self.session.take_changes().unwrap_or((self.session.world().clone(), Vec::new()));
        samples.into_iter().for_each(|rect| self.preview.notice(&world, rect));
        let mut baked = 0;
        loop {
            baked += self
                .preview
                .update(&world, DVec2::ZERO, &|_, _, _| ())
                .unwrap()
                .report
                .sectors_baked;
            if self.preview.waiting() == 0 {
                return baked;
            }
        }
    }

    fn shown(&self) -> BakedWorld {
        BakedWorld::new(&self.folder.path().join("baked"), self.preview.manifest().unwrap().clone())
    }

    fn object_heights(&self) -> Vec<f64> {
        let (world, catalogue) = (self.shown(), self.shown().catalogue().unwrap());
        catalogue
            .zones
            .iter()
            .flat_map(|zone| world.read::<ZoneFile>(zone.file.0).unwrap().objects)
            .map(|object| object.placement.position.y)
            .collect()
    }

    fn data_files(&self) -> usize {
        let folders = std::fs::read_dir(self.folder.path().join("baked/data")).unwrap();
        folders.map(|folder| std::fs::read_dir(folder.unwrap().path()).unwrap().count()).sum()
    }
}

#[test]
fn a_preview_is_the_very_bake_that_a_game_gets() {
    let mut editor = Editor::new();
    for dab in 0..5 {
        editor
            .session
            .edit("test", |draft| {
                draft.sculpt(
                    Tool::Raise(9.0),
                    &Brush::new([480.0 + 9.0 * f64::from(dab), 500.0], 30.0),
                )
            })
            .unwrap();
        let (world, samples) = editor.session.take_changes().unwrap();
        samples.into_iter().for_each(|rect| editor.preview.notice(&world, rect));
        assert!(editor.preview.update_ground(&world).unwrap());
        assert_eq!(
            editor.shown().terrain().height(DVec2::new(512.0, 500.0)).unwrap() as f32,
            world.height_near([512.0, 500.0]).unwrap()
        );
    }
    assert!(
        editor.edit(|draft| draft.paint("stones", &Brush::new([1100.0; 2], 50.0), Some(0.0))) <= 4
    );
    editor.edit(|draft| draft.sculpt(Tool::Hole(true), &Brush::new([256.0; 2], 5.0)));
    editor.edit(|draft| {
        draft.add("a", Kind::Road, toml! { points = [[10, 10], [600, 520]] width = 4 })
    });
    editor.edit(|draft| draft.add("a", Kind::Object, toml! { at = [500, 500] }));
    editor.edit(|draft| draft.add("a", Kind::Plant, toml! { vegetation = "stones" at = [9, 90] }));
    let mut stones = editor.session.entry(&Item::of_world(Kind::Vegetation, "stones")).unwrap();
    stones.table.extend(toml! { density = 0.001 slope = { to = 5 } });
    assert_eq!(editor.edit(|draft| draft.replace(&[stones])), 36);

    let (mut shown, fresh) = (editor.shown().manifest().clone(), tempfile::tempdir().unwrap());
    editor.session.save().unwrap();
    let real = real_bake(editor.folder.path(), fresh.path());
    (shown.index, shown.data_bytes) = (real.index, real.data_bytes);
    assert_eq!(shown, real);
    let report = editor.preview.publish(editor.session.world(), &|_, _, _| ()).unwrap();
    assert_eq!((report.sectors_baked, report.zones_baked), (0, 0));
    let published = BakedWorld::open(editor.folder.path().join("baked")).unwrap();
    assert_eq!((published.manifest(), published.check()), (&real, vec![]));
}

#[test]
fn undoing_a_sculpt_puts_resting_objects_back_and_hiding_leaves_them_out() {
    let mut editor = Editor::new();
    editor.edit(|draft| draft.add("a", Kind::Object, toml! { at = [100, 100] lift = 0.5 }));
    editor.edit(|draft| draft.sculpt(Tool::Raise(4.0), &Brush::new([100.0; 2], 30.0)));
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
    let (baked, files) = (editor.folder.path().join("baked"), editor.data_files());
    editor.edit(|draft| draft.sculpt(Tool::Raise(4.0), &Brush::new([100.0; 2], 30.0)));
    assert!(
        editor.data_files() > files
            && BakedWorld::open(&baked).unwrap().manifest().height_range == [10.0; 2]
    );
    real_bake(editor.folder.path(), &baked);
    editor.catch_up();
    assert_eq!(editor.shown().terrain().height(DVec2::splat(100.0)), Some(14.0));

    editor.preview.is_cancelled.store(true, Relaxed);
    assert!(
        editor
            .preview
            .publish(editor.session.world(), &|_, _, _| ())
            .unwrap_err()
            .cause
            .contains("cancelled")
    );
    editor.preview = Preview::open(&baked).unwrap();
    assert_eq!((editor.data_files(), BakedWorld::open(&baked).unwrap().check()), (files, vec![]));
}

#[test]
fn opening_finds_what_changed_or_was_lost_since_the_bake() {
    let mut editor = Editor::new();
    let (baked, fresh) = (editor.folder.path().join("baked"), tempfile::tempdir().unwrap());
    let (raise, brush) = (Tool::Raise(4.0), Brush::new([1150.0; 2], 30.0));
    editor.session.edit("test", |draft| draft.sculpt(raise, &brush)).unwrap();
    editor.session.save().unwrap();
    editor.session.take_changes();
    editor.preview = Preview::open(&baked).unwrap();
    assert!((1..=9).contains(&editor.catch_up()));
    let real = real_bake(editor.folder.path(), fresh.path());
    assert_eq!(
        (&editor.shown().manifest().roots, editor.shown().manifest().section(sections::VEGETATION)),
        (&real.roots, real.section(sections::VEGETATION))
    );

    real_bake(editor.folder.path(), &baked);
    let root = baked.join(wold_format::Kind::Tile.path(real.roots[0]));
    std::fs::remove_file(&root).unwrap();
    editor.preview = Preview::open(&baked).unwrap();
    assert_eq!((editor.catch_up(), root.exists()), (0, true));
}
