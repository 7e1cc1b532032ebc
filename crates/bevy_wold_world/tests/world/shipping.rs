//! Packed worlds from a folder and from a web server, and a running game that follows new bakes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bevy::core_pipeline::tonemapping::DebandDither;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_baked::BakedWorld;
use wold_testkit::prelude::*;
use wold_testkit::web_server::{Reply, WebServer};
use wold_testkit::{add_plugins_without_sky, count_pixels, difference, hills, keep, spawn_world};

const LAYER: &str = "
object = [
    { id = 'near', model = 'assets/hut.glb', at = [4, -10], materials.'*' = 'assets/red.toml' },
    { id = 'far', model = 'assets/other.glb', at = [-6, -14] },
    { id = 'own', model = 'assets/hut.glb', at = [-2, -30], zone = 'apart' },
]
zone = [{ name = 'apart' }]
clearing = [{ id = 'glade', at = [4, -4], radius = 22 }]
stamp = [{ id = 'pit', at = [0, -4], radius = 3, depth = 1, material = 'gravel' }]
";
const OAKS: &str =
    "\n[[vegetation]]\nname = 'oaks'\nspecies = 'oak'\ndensity = 0.004\nvariants = 1\n";

/// Two pictures of the same scene differ by less than this.
const SAME: f64 = 0.02;

/// Hills with every kind of content: huts, a material file, a stamp and trees.
fn hamlet() -> ScratchWorld {
    let world = ScratchWorld::from_heights(1.0, 300, "", hills).with_first_scatter();
    world.write("assets/other.glb", wold_sample::hut(1));
    world.write("assets/red.toml", "kind = 'cook-torrance'\ncolor = '#ff2010'");
    world.write("layers/a.toml", LAYER);
    world.with_tables(OAKS)
}

/// Packs a world's bake, and returns the pack's folder.
fn pack(world: &ScratchWorld) -> PathBuf {
    let folder = world.path("pack");
    wold_bake::pack(&world.open_baked(), &folder, &|_, _, _| ()).unwrap();
    folder
}

/// A game that has settled on a view of the huts. Its own clock stands still, so that the wind does.
fn open(asset_folder: &Path, manifest: &str) -> HeadlessApp {
    let mut app =
        HeadlessApp::new(asset_folder, [240, 160], Backend::Gpu, add_plugins_without_sky).unwrap();
    // Retries and live reload go by real time.
    app.world_mut().insert_resource(TimeUpdateStrategy::Automatic);
    app.resource_mut::<Time<Virtual>>().set_relative_speed(0.0);
    app.resource_mut::<TerrainSettings>().morph = false;
    app.add_sun_with_shadows(vec3(-0.4, -0.7, -0.6));
    app.set_on_camera((Msaa::Off, DebandDither::Disabled));
    spawn_world(app.world_mut(), manifest);
    let eye = vec3(0.0, hills(0.0, 8.0) + 7.0, 8.0);
    let target = vec3(0.0, hills(0.0, -12.0) + 1.0, -12.0);
    app.settle_at(pose(eye, target));
    app
}

/// The picture of a new game that reads a baked or packed world from `folder`.
fn picture_of(folder: &Path) -> RgbImage {
    open(folder, "world.wold").picture().unwrap()
}

/// Waits for the picture to become `expected`, as failed loads are retried and new bakes come in.
#[track_caller]
fn assert_comes_to_show(app: &mut HeadlessApp, expected: &RgbImage) {
    let deadline = Instant::now() + Duration::from_secs(240);
    loop {
        let picture = app.settled_picture();
        let apart = difference(&picture, expected);
        if apart < SAME {
            return;
        }
        keep("shipping_wrong", &[&picture]);
        assert!(Instant::now() < deadline, "off by {apart}");
    }
}

/// How often one file has been asked for.
struct Requests {
    /// How many other files had been asked for before it.
    order: usize,
    count: usize,
}

/// Fails every file once before it comes. Every fourth, if it is a bundle, fails six times, which
/// is longer than one read waits.
fn unreliable_reply(path: &str, requests: &Requests) -> Reply {
    const FAILURES: [Reply; 3] = [Reply::Failing, Reply::Missing, Reply::CutOff];
    let is_stubborn = requests.order.is_multiple_of(4) && path.ends_with(".wpak");
    let failure_count = if is_stubborn { 6 } else { 1 };
    if requests.count <= failure_count {
        FAILURES[(requests.order + requests.count) % FAILURES.len()]
    } else if requests.order.is_multiple_of(2) {
        Reply::Slow
    } else {
        Reply::Whole
    }
}

#[test]
fn a_pack_gives_the_same_picture_with_no_source_from_disk_and_from_a_bad_server() {
    let world = hamlet();
    let expected = picture_of(&world.baked());
    keep("shipping", &[&expected]);
    let red_pixels = count_pixels(&expected, |[red, green, _]| red > 60 && red / 3 > green);
    assert!(red_pixels > 100, "the material file shows");

    let folder = pack(&world);
    std::fs::remove_dir_all(world.source()).unwrap();
    assert!(difference(&picture_of(&folder), &expected) < SAME);

    let log = Arc::new(Mutex::new(BTreeMap::<String, Requests>::new()));
    let servers_log = Arc::clone(&log);
    let server = WebServer::start(&folder, move |path| {
        let mut log = servers_log.lock().unwrap();
        let order = log.len();
        let requests = log.entry(path.into()).or_insert(Requests { order, count: 0 });
        requests.count += 1;
        unreliable_reply(path, requests)
    })
    .unwrap();
    let mut app = open(&world.path("nowhere"), &server.manifest_url());
    assert_comes_to_show(&mut app, &expected);
    let stubborn_files = log.lock().unwrap().values().filter(|file| file.count == 7).count();
    assert!(stubborn_files >= 3);
    assert!(server.bytes_sent() > 1 << 20);
}

#[test]
fn a_bundle_that_never_comes_leaves_coarser_ground_and_no_gap() {
    let world = ScratchWorld::from_heights(1.0, 300, "", hills);
    let folder = pack(&world);
    let packed = BakedWorld::open(&folder).unwrap();
    let root_bundles: Vec<String> =
        packed.manifest().links.iter().flatten().map(|(bundle, _)| bundle.to_string()).collect();
    let server = WebServer::start(&folder, move |path| {
        let is_served = path.ends_with(".wold") || root_bundles.iter().any(|id| path.contains(id));
        if is_served { Reply::Whole } else { Reply::Missing }
    })
    .unwrap();

    let mut app = open(&folder, &server.manifest_url());
    assert!(app.status().covers_world);
    assert!(app.status().errors > 0);
    assert!((app.ground_height(5.0, 5.0).unwrap() - hills(5.0, 5.0)).abs() < 1.0);
}

/// How many files of each kind a game has fetched.
#[derive(Debug, PartialEq)]
struct Fetched {
    tiles: usize,
    textures: usize,
    meshes: usize,
    species: usize,
}

impl Fetched {
    fn among(paths: &[String]) -> Self {
        let count = |extension: &str| paths.iter().filter(|path| path.ends_with(extension)).count();
        Self {
            tiles: count(".wtile"),
            textures: count(".wtex"),
            meshes: count(".wgeo"),
            species: count(".wspecies"),
        }
    }
}

#[test]
fn a_running_game_follows_new_bakes_and_loads_only_what_changed() {
    let world = hamlet();
    let paths = Arc::new(Mutex::new(Vec::new()));
    let servers_paths = Arc::clone(&paths);
    let server = WebServer::start(&world.baked(), move |path| {
        servers_paths.lock().unwrap().push(path.to_owned());
        Reply::Whole
    })
    .unwrap();
    let mut app = open(&world.path("nowhere"), &server.manifest_url());
    app.world_mut().init_resource::<LiveReload>();
    let untouched_hut = app.object("own").unwrap();

    let mut shown = app.picture().unwrap();
    let mut bake_and_follow = || {
        paths.lock().unwrap().clear();
        world.bake();
        let expected = picture_of(&world.baked());
        assert!(difference(&expected, &shown) > 0.1);
        assert_comes_to_show(&mut app, &expected);
        shown = expected;
        Fetched::among(&paths.lock().unwrap())
    };

    world.write("assets/other.glb", wold_sample::hut(5));
    assert_eq!(bake_and_follow(), Fetched { tiles: 0, textures: 0, meshes: 1, species: 0 });

    world.edit_manifest(|text| text.replace("look = \"grass\"", "look = \"gravel\""));
    let fetched = bake_and_follow();
    // Three of the default materials look like grass.
    assert!((1..=3).contains(&fetched.textures), "{fetched:?}");
    assert_eq!(fetched.meshes + fetched.species, 0, "{fetched:?}");
    assert_eq!(app.object("own"), Some(untouched_hut));
}
