//! A game's own kind of content, through bake, rebake, clean-up, preview, pack and check.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use glam::DVec2;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;
use wold_bake::{
    BakeContext, BakeOptions, BakeReport, BakeStep, BakeSteps, ChunkStep, Preview, bake,
    bake_for_reading, check, pack,
};
use wold_baked::{Area, BakedWorld, ObjectId};
use wold_core::{ContentId, Result};
use wold_format::{ChunkFile, ChunkIndex, CustomFile, CustomReference, Section};
use wold_source::editing::{self, Brush, SculptTool};
use wold_source::{CustomContent, NewWorld, SourceWorld};

use crate::no_progress;

wold_schema::schema! {
    /// An area in which a sound loops.
    pub struct Ambience {
        /// The x and z of its middle.
        #[key(position)]
        pub at: [f64; 2],
        /// How far from the middle it is heard.
        #[key(range(1.0..=500.0))]
        pub radius: f64 = 20.0,
    }
}

impl CustomContent for Ambience {
    const TABLE: &'static str = "ambience";

    fn area(&self) -> Area {
        Area::around(self.at.into(), self.radius)
    }

    fn move_to(&mut self, centre: DVec2) {
        self.at = centre.into();
    }
}

/// What a game loads of an [`Ambience`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Emitter {
    height: f64,
    radius: f64,
}

/// The conversion refuses this radius, though the schema allows it.
const UNLUCKY_RADIUS: f64 = 13.0;

/// Two tables in one chunk, and one in another.
const SOUNDS: &str = "[[ambience]]\nid = 'brook'\nat = [100, 100]\n\n\
                      [[ambience]]\nid = 'owl'\nat = [120, 90]\nradius = 5\n\n\
                      [[ambience]]\nid = 'surf'\nat = [900, 900]\nradius = 50\n";

/// A flat world that declares `ambience`, and the game's step for it.
struct Game {
    folder: tempfile::TempDir,
    steps: BakeSteps,
    conversions: Arc<AtomicUsize>,
}

/// The game's step, which counts how many tables it converts.
fn ambience_steps(version: u32, conversions: &Arc<AtomicUsize>) -> BakeSteps {
    let conversions = Arc::clone(conversions);
    BakeSteps::default().with(ChunkStep::new(version, move |ambience: &Ambience, item| {
        conversions.fetch_add(1, Relaxed);
        if ambience.radius == UNLUCKY_RADIUS {
            return Err(item.error("radius", "that is unlucky", "choose another"));
        }
        Ok(Emitter { height: item.ground_height(ambience.at.into()), radius: ambience.radius })
    }))
}

impl Game {
    fn new() -> Self {
        let conversions = Arc::default();
        let steps = ambience_steps(1, &conversions);
        let game = Self { folder: tempfile::tempdir().unwrap(), steps, conversions };
        let new = NewWorld {
            size: 1024.0,
            spacing: 2.0,
            flat: Some(10.0),
            bare: true,
            ..Default::default()
        };
        wold_source::create(&game.path("w"), &new).unwrap();
        let manifest = fs::read_to_string(game.path("w/world.toml")).unwrap();
        game.write("w/world.toml", &format!("content = ['ambience']\n{manifest}"));
        game.write("w/layers/sounds.toml", SOUNDS);
        game
    }

    fn path(&self, within: &str) -> PathBuf {
        self.folder.path().join(within)
    }

    fn write(&self, within: &str, text: &str) {
        fs::create_dir_all(self.path(within).parent().unwrap()).unwrap();
        fs::write(self.path(within), text).unwrap();
    }

    fn source(&self) -> SourceWorld {
        SourceWorld::open(self.path("w")).unwrap()
    }

    /// Bakes heights alone, since ground textures are slow to make.
    fn try_bake(&self, into: &str, steps: &BakeSteps, keep_going: bool) -> Result<BakeReport> {
        let options = BakeOptions {
            heights_only: true,
            keep_going,
            steps: steps.clone(),
            ..Default::default()
        };
        bake(&self.source(), &self.path(into), options, &no_progress)
    }

    /// Bakes with the game's step, and returns how many tables were converted.
    fn bake(&self, into: &str) -> usize {
        self.try_bake(into, &self.steps, false).unwrap();
        self.conversions.swap(0, Relaxed)
    }

    fn open(&self, within: &str) -> BakedWorld {
        BakedWorld::open(self.path(within)).unwrap()
    }

    /// The bytes of every file in a folder, by its path from there.
    fn files(&self, within: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let folder = self.path(within);
        let paths = WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
        let read = |path: PathBuf| {
            (path.strip_prefix(&folder).unwrap().to_owned(), fs::read(&path).unwrap())
        };
        paths.filter(|path| path.is_file()).map(read).collect()
    }

    fn custom_file_count(&self, within: &str) -> usize {
        let is_custom = |path: &&PathBuf| path.extension().is_some_and(|ending| ending == "wdata");
        self.files(within).keys().filter(is_custom).count()
    }
}

fn read<T: serde::de::DeserializeOwned>(world: &BakedWorld, id: ContentId) -> T {
    let (file, bytes) = world.bytes(&CustomFile::path(id)).unwrap();
    CustomFile::decode(&bytes, &file, id).unwrap()
}

fn chunk_index(world: &BakedWorld) -> ChunkIndex {
    let id = world.manifest().section("ambience").unwrap();
    let (file, bytes) = world.bytes(&ChunkIndex::path(id)).unwrap();
    ChunkIndex::decode(&bytes, &file, id).unwrap()
}

/// Every emitter of a world, read as a game would.
fn emitters(world: &BakedWorld) -> BTreeMap<ObjectId, Emitter> {
    let mut all = BTreeMap::new();
    for chunk in chunk_index(world).chunks {
        let (file, bytes) = world.bytes(&ChunkFile::<Emitter>::path(chunk.id)).unwrap();
        let ChunkFile(items) = ChunkFile::<Emitter>::decode(&bytes, &file, chunk.id).unwrap();
        all.extend(items);
    }
    all
}

fn emitter(world: &BakedWorld, id: &str) -> Emitter {
    emitters(world)[&ObjectId::new(id)]
}

#[test]
fn tables_are_baked_into_chunks_by_place_with_the_height_of_the_ground() {
    let game = Game::new();
    assert_eq!(game.bake("baked"), 3);
    let world = game.open("baked");
    let areas: Vec<Area> = chunk_index(&world).chunks.iter().map(|chunk| chunk.area).collect();
    let around_brook_and_owl = Area::new(DVec2::splat(80.0), DVec2::new(125.0, 120.0));
    assert_eq!(areas, [around_brook_and_owl, Area::around(DVec2::splat(900.0), 50.0)]);
    assert_eq!(emitter(&world, "owl"), Emitter { height: 10.0, radius: 5.0 });
    assert_eq!(world.manifest().count("ambience", "items"), 3);
    assert_eq!(world.check(), []);
}

#[test]
fn a_rebake_converts_only_the_chunks_whose_tables_or_ground_changed_and_leaves_no_stale_file() {
    let mut game = Game::new();
    game.bake("baked");
    assert_eq!(game.bake("baked"), 0);

    game.write("w/layers/sounds.toml", &SOUNDS.replace("radius = 50", "radius = 160"));
    assert_eq!(game.bake("baked"), 1);
    assert_eq!(emitter(&game.open("baked"), "surf").radius, 160.0);

    let raise = |draft: &mut editing::Draft| {
        draft.sculpt(SculptTool::Raise(4.0), &Brush::new([900.0; 2], 30.0))
    };
    editing::change(&game.path("w"), raise).unwrap();
    assert_eq!(game.bake("baked"), 1);
    assert_eq!(emitter(&game.open("baked"), "surf").height, 14.0);

    game.write(
        "w/layers/pit.toml",
        "[[stamp]]\nid = 'pit'\nat = [100, 100]\nradius = 8\ndepth = 2",
    );
    assert_eq!(game.bake("baked"), 2);
    assert!((emitter(&game.open("baked"), "brook").height - 8.0).abs() < 0.01);

    game.steps = ambience_steps(2, &game.conversions);
    assert_eq!(game.bake("baked"), 3);

    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| game.bake("fresh"));
    assert!(game.files("baked") == game.files("fresh"));
    assert_eq!(game.custom_file_count("baked"), 3);

    game.write("w/layers/sounds.toml", "");
    game.bake("baked");
    assert_eq!(game.open("baked").manifest().section("ambience"), None);
    assert_eq!(game.custom_file_count("baked"), 0);
}

#[test]
fn a_lost_or_damaged_chunk_is_found_by_a_check_and_baked_again() {
    let game = Game::new();
    game.bake("baked");
    let whole = game.files("baked");
    let chunks = chunk_index(&game.open("baked")).chunks;
    let [lost, damaged] = [0, 1].map(|n| game.path("baked").join(CustomFile::path(chunks[n].id)));
    fs::remove_file(&lost).unwrap();
    fs::write(&damaged, "half").unwrap();

    let errors = game.open("baked").check();
    let blamed: Vec<&Path> = errors.iter().map(|error| &*error.file).collect();
    assert_eq!(blamed, [&lost, &damaged]);
    assert!(pack(&game.open("baked"), &game.path("pack"), &no_progress).is_err());
    assert_eq!(game.bake("baked"), 3);
    assert!(game.files("baked") == whole);
}

#[test]
fn a_pack_holds_the_chunks_without_knowing_their_type() {
    let game = Game::new();
    game.bake("baked");
    pack(&game.open("baked"), &game.path("pack"), &no_progress).unwrap();
    assert_eq!(game.custom_file_count("pack"), 0, "all are in bundles");
    assert_eq!(emitters(&game.open("pack")), emitters(&game.open("baked")));
    assert_eq!(game.open("pack").check(), []);
    pack(&game.open("pack"), &game.path("again"), &no_progress).unwrap();
    assert!(game.files("again") == game.files("pack"));
}

#[test]
fn without_the_step_a_check_passes_and_a_bake_says_to_use_the_games_own_build() {
    let game = Game::new();
    let stock = BakeSteps::default();
    game.bake("baked");
    let good = game.files("baked");
    assert_eq!(check(&game.path("w"), &stock), []);

    let error = game.try_bake("baked", &stock, false).unwrap_err();
    assert!(error.cause.contains("`ambience`"), "{error}");
    assert!(error.help.contains("the game's own build"), "{error}");
    assert!(game.files("baked") == good);

    // A command that only reads warns, and what it bakes can never be shipped.
    let (folder, report) =
        bake_for_reading(&game.source(), &game.path("baked"), &stock, &no_progress).unwrap();
    assert_eq!(report.errors, [error]);
    assert!(pack(&BakedWorld::open(folder).unwrap(), &game.path("pack"), &no_progress).is_err());
    assert!(game.files("baked") == good);
}

#[test]
fn an_error_in_a_table_names_its_line() {
    let game = Game::new();
    game.write("w/layers/sounds.toml", &SOUNDS.replace("radius = 50", "radius = 5000"));
    let lines: Vec<_> =
        check(&game.path("w"), &game.steps).iter().map(|error| error.line).collect();
    assert_eq!(lines, [Some(13)]);
    assert_eq!(game.try_bake("baked", &game.steps, false).unwrap_err().line, Some(13));

    game.write("w/layers/sounds.toml", &SOUNDS.replace("radius = 50", "radius = 13"));
    let error = game.try_bake("baked", &game.steps, false).unwrap_err();
    assert_eq!(error.line, Some(13));
    assert!(error.cause.contains("unlucky"), "{error}");
    assert_eq!(game.try_bake("baked", &game.steps, true).unwrap().errors, [error]);
    assert_eq!(game.open("baked").manifest().error_count, 1);
}

#[test]
fn a_type_that_cannot_be_read_back_fails_the_bake() {
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Volume {
        Level(f64),
    }
    let step = ChunkStep::new(1, |ambience: &Ambience, _| Ok(Volume::Level(ambience.radius)));
    let error = Game::new().try_bake("baked", &BakeSteps::default().with(step), false).unwrap_err();
    assert!(error.help.contains("untagged"), "{error}");
}

#[test]
fn a_preview_follows_the_tables_and_removes_its_own_old_chunks() {
    let game = Game::new();
    let mut preview = Preview::open(&game.path("baked"), game.steps.clone()).unwrap();
    for radius in [6.0, 70.0, 170.0] {
        let sounds = SOUNDS.replace("radius = 50", &format!("radius = {radius}"));
        game.write("w/layers/sounds.toml", &sounds);
        let update = preview.update(&game.source(), DVec2::ZERO, &no_progress).unwrap();
        assert_eq!(update.report.errors, []);
        let shown = BakedWorld::new(&game.path("baked"), preview.manifest().unwrap().clone());
        assert_eq!(emitter(&shown, "surf").radius, radius);
        assert_eq!(game.custom_file_count("baked"), 3);
    }
    assert_eq!(game.conversions.load(Relaxed), 3 + 1 + 1);
}

/// A step with a layout of its own: a chain of files, each of which also refers to the last.
struct Chain;

impl BakeStep for Chain {
    fn section(&self) -> &str {
        "chain"
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let root = context.job(&1, |job| {
            let last = job.write(&CustomFile::new(&None::<ContentId>, Vec::new())?)?;
            let mut next = last;
            for _ in 0..3 {
                let references = [last, next].map(|id| CustomReference { id, position: None });
                next = job.write(&CustomFile::new(&Some(next), references.into())?)?;
            }
            Ok(next)
        })?;
        Ok(Some(Section::new(root)))
    }
}

#[test]
fn files_that_refer_to_one_another_at_any_depth_are_kept_and_packed() {
    let game = Game::new();
    game.try_bake("baked", &game.steps.clone().with(Chain), false).unwrap();
    pack(&game.open("baked"), &game.path("pack"), &no_progress).unwrap();
    for world in [game.open("baked"), game.open("pack")] {
        let root = world.manifest().section("chain");
        let chain = std::iter::successors(root, |&id| read::<Option<ContentId>>(&world, id));
        assert_eq!(chain.count(), 4);
        assert_eq!(world.check(), []);
    }
}

#[test]
#[should_panic = "another step bakes the section `chain`"]
fn two_steps_cannot_share_a_section() {
    let _steps = BakeSteps::default().with(Chain).with(Chain);
}
