//! Packed worlds from a folder and from a web server, and a running game that follows new bakes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use wold_testkit::land::*;
use wold_testkit::server::{Reply, Server};

const LAYER: &str = "object = [{ id = 'near', model = 'assets/hut.glb', at = [4, -10], materials.'*' = 'assets/red.toml' }, { id = 'far', model = 'assets/other.glb', at = [-6, -14] }, { id = 'own', model = 'assets/hut.glb', at = [-2, -30], zone = 'apart' }]
zone = [{ name = 'apart' }]
stamp = [{ id = 'pit', at = [0, -4], radius = 3, depth = 1, material = 'gravel' }]";

fn land() -> Land {
    let land = Land::new(300, "", hills).with_first_scatter();
    land.write("assets/other.glb", wold_sample::hut(1));
    land.write("assets/red.toml", "kind = 'cook-torrance'\ncolor = '#ff2010'");
    land.write("layers/a.toml", LAYER);
    land.with("\n[[vegetation]]\nname = 'oaks'\nspecies = 'oak'\ndensity = 0.004\nvariants = 1\n")
}

fn pack(land: &Land) -> PathBuf {
    wold_bake::pack(
        &wold_baked::BakedWorld::open(land.path("w/baked")).unwrap(),
        &land.path("pack"),
        &|_, _, _| (),
    )
    .unwrap();
    land.path("pack")
}

/// Time stands still, so that the wind does.
fn open(folder: &Path, manifest: &str) -> HeadlessApp {
    let mut stage = HeadlessApp::new(folder, [240, 160], Backend::Gpu, |app| {
        app.add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
            .insert_resource(ClearColor(Color::BLACK));
    })
    .unwrap();
    add_sun(&mut stage, vec3(-0.4, -0.7, -0.6));
    let world = stage.app.world_mut();
    world.resource_mut::<Time<Virtual>>().set_relative_speed(0.0);
    world.resource_mut::<TerrainSettings>().morph = false;
    world.entity_mut(stage.camera).insert((Msaa::Off, DebandDither::Disabled));
    let asset = world.resource::<AssetServer>().load(manifest.to_owned());
    world.spawn(WoldWorld(asset));
    settle_at(
        &mut stage,
        vec3(0.0, hills(0.0, 8.0) + 7.0, 8.0),
        vec3(0.0, hills(0.0, -12.0) + 1.0, -12.0),
    );
    stage
}

fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    a.iter().zip(b.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / a.len() as f64
}

/// Loads that have failed are tried again later, and the picture mends as they come in.
#[track_caller]
fn assert_comes_to_show(stage: &mut HeadlessApp, expected: &RgbImage) {
    let start = std::time::Instant::now();
    loop {
        stage.settle().unwrap();
        let picture = stage.picture().unwrap();
        if difference(&picture, expected) < 0.02 {
            return;
        }
        keep("shipping_wrong", &picture);
        assert!(start.elapsed().as_secs() < 240, "off by {}", difference(&picture, expected));
    }
}

#[test]
fn a_pack_gives_the_same_picture_with_no_source_from_disk_and_from_a_bad_server() {
    let land = land();
    let expected = open(&land.path("w/baked"), "world.wold").picture().unwrap();
    keep("shipping", &expected);
    assert!(
        expected.pixels().filter(|pixel| pixel[0] > 60 && pixel[0] / 3 > pixel[1]).count() > 100
    );
    let folder = pack(&land);
    fs::remove_dir_all(land.path("w")).unwrap();
    assert!(difference(&open(&folder, "world.wold").picture().unwrap(), &expected) < 0.02);

    // Every file goes wrong in one way before it comes, and every fourth in every way for longer than a read waits.
    let asked = Arc::new(Mutex::new(BTreeMap::<String, (usize, usize)>::new()));
    let heard = Arc::clone(&asked);
    let server = Server::start(&folder, move |path| {
        let mut asked = heard.lock().unwrap();
        let next = asked.len();
        let (number, tries) = asked.entry(path.into()).or_insert((next, 0));
        *tries += 1;
        let faults = if *number % 4 == 0 && path.ends_with(".wpak") { 6 } else { 1 };
        if *tries > faults {
            [Reply::Slow, Reply::Whole][*number % 2]
        } else {
            [Reply::Failing, Reply::Missing, Reply::CutOff][(*number + *tries) % 3]
        }
    })
    .unwrap();
    assert_comes_to_show(
        &mut open(&land.path("nowhere"), &format!("{}/world.wold", server.address)),
        &expected,
    );
    assert!(
        asked.lock().unwrap().values().filter(|(_, tries)| *tries == 7).count() >= 3
            && server.bytes_sent() > 1 << 20
    );
}

#[test]
fn a_bundle_that_never_comes_leaves_coarser_ground_and_no_gap() {
    let land = Land::new(300, "", hills);
    let (folder, world) = (pack(&land), wold_baked::BakedWorld::open(land.path("pack")).unwrap());
    let coarsest: Vec<String> =
        world.manifest().links.iter().flatten().map(|(bundle, _)| bundle.to_string()).collect();
    let server = Server::start(&folder, move |path| {
        if path.ends_with(".wold") || coarsest.iter().any(|id| path.contains(id)) {
            Reply::Whole
        } else {
            Reply::Missing
        }
    })
    .unwrap();
    let mut stage = open(&folder, &format!("{}/world.wold", server.address));
    assert!(stage.status().covers_world && stage.status().errors > 0);
    assert!(
        height(&mut stage, 5.0, 5.0).is_some_and(|height| (height - hills(5.0, 5.0)).abs() < 1.0)
    );
}

#[test]
fn a_running_game_follows_new_bakes_and_loads_only_what_changed() {
    let land = land();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let heard = Arc::clone(&asked);
    let server = Server::start(&land.path("w/baked"), move |path| {
        heard.lock().unwrap().push(path.rsplit('.').next().unwrap().to_owned());
        Reply::Whole
    })
    .unwrap();
    let mut stage = open(&land.path("nowhere"), &format!("{}/world.wold", server.address));
    stage.app.init_resource::<LiveReload>();
    let untouched = |stage: &mut HeadlessApp| {
        with_objects(stage, |objects| objects.entity(ObjectId::new("own"))).unwrap()
    };
    let (before, mut last) = (untouched(&mut stage), stage.picture().unwrap());
    let mut follow = |stage: &mut HeadlessApp| {
        asked.lock().unwrap().clear();
        bake(&land.path("w"));
        let expected = open(&land.path("w/baked"), "world.wold").picture().unwrap();
        assert!(difference(&expected, &last) > 0.1);
        assert_comes_to_show(stage, &expected);
        last = expected;
        let asked = asked.lock().unwrap();
        ["wtile", "wtex", "wgeo", "wspecies"]
            .map(|kind| asked.iter().filter(|other| *other == kind).count())
    };
    land.write("assets/other.glb", wold_sample::hut(5));
    assert_eq!(follow(&mut stage), [0, 0, 1, 0]);
    let manifest = fs::read_to_string(land.path("w/world.toml")).unwrap();
    land.write("world.toml", manifest.replace("look = \"grass\"", "look = \"gravel\""));
    let [_, textures, meshes, species] = follow(&mut stage);
    assert!((1..=2).contains(&textures) && meshes + species == 0, "{textures} {meshes} {species}");
    assert_eq!(untouched(&mut stage), before);
}
