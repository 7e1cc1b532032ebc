//! Packs, scenes for other tools, and names that other systems refuse.

use std::process::Command;

use wold_baked::{Area, BakedWorld};
use wold_mesh::tools::GltfFile;

use crate::support::Desk;

fn village(size: u32) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("new w --bare --size {size} --spacing 2"));
    desk.write(
        "w/world.toml",
        desk.text("w/world.toml")
            + "\n[[vegetation]]\nname = 'stones'\nspecies = 'rock'\ndensity = 0.003\nvariants = 2\n",
    );
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/assets/bell.ogg", "ding");
    desk.write("w/assets/unused.glb", wold_sample::hut(1));
    desk.write("w/layers/a.toml", "object = [{ id = 'a', model = 'assets/hut.glb', at = [500, 500], properties.Bell = { sound = 'assets/bell.ogg' } }, { id = 'b', model = 'assets/hut.glb', at = [520, 500], yaw = 90 }, { id = 'c', model = 'assets/hut.glb', at = [700, 500] }]\nstamp = [{ id = 'pit', at = [510, 520], radius = 4, hole = true }]");
    desk
}

#[test]
fn a_pack_answers_as_its_source_did_in_fewer_files_and_an_edit_changes_few() {
    let desk = village(4096);
    let report = desk.json("pack w -o pack --json");
    let (pack, baked) = (desk.files("pack"), desk.files("w/baked"));
    let bytes = |files: &std::collections::BTreeMap<_, Vec<u8>>| {
        files.values().map(Vec::len).sum::<usize>()
    };
    assert!(
        report["files"] == pack.len()
            && report["bytes"] == bytes(&pack)
            && 3 * pack.len() < baked.len(),
        "{report} {}",
        baked.len()
    );
    assert!(
        pack.keys().all(|path| ["wold", "wpak", "ogg"]
            .iter()
            .any(|kind| path.extension().is_some_and(|own| own == *kind))),
        "{:?}",
        pack.keys()
    );
    let questions = [
        "height {} 510,520 300.5,3000 9000,0",
        "deps {} --json",
        "near {} --at 2000,2000 --radius 60",
    ];
    let ask = |world: &str| questions.map(|line| desk.ok(&line.replace("{}", world)).0);
    let answers = ask("w");

    desk.ok("pack pack -o again");
    assert!(desk.files("again") == pack);
    desk.ok("sculpt w raise --at 1300,1800 --radius 10 --amount 2");
    let patch = desk.json("pack w -o again --json");
    let changed: std::collections::BTreeMap<_, _> = desk
        .files("again")
        .into_iter()
        .filter(|(path, bytes)| pack.get(path) != Some(bytes))
        .collect();
    assert!(
        patch["new_bytes"] == bytes(&changed)
            && changed.len() <= 11
            && patch["files"] == desk.files("again").len(),
        "{patch} {:?}",
        changed.keys()
    );
    desk.ok("check again");

    std::fs::remove_dir_all(desk.path("w")).unwrap();
    assert_eq!(ask("pack"), answers);
    desk.ok("check pack");
    assert_eq!(
        BakedWorld::open(desk.path("pack"))
            .unwrap()
            .colliders(Area::around([500.0; 2].into(), 50.0))
            .unwrap()
            .len(),
        2
    );
    // Each file is needed.
    for (path, bytes) in &pack {
        let path = format!("pack/{}", path.display());
        desk.write(&path, &bytes[..bytes.len() - 1]);
        desk.refuses("check pack", &[path.rsplit(['/', '\\']).next().unwrap()]);
        desk.write(&path, bytes);
    }
}

#[test]
fn packing_harms_no_world_and_a_failure_leaves_the_last_pack() {
    let desk = village(1024);
    desk.write("pack/notes.txt", "mine");
    desk.ok("pack w -o pack");
    let (pack, source) = (desk.files("pack"), desk.files("w/baked"));
    desk.refuses("pack w -o w", &["source world"]);
    desk.refuses("pack w -o w/baked", &["baked world"]);
    desk.write("w/assets/hut.glb", "half");
    desk.refuses("pack w -o pack", &["hut.glb"]);
    assert!(
        desk.files("pack") == pack
            && desk.text("pack/notes.txt") == "mine"
            && desk.files("w/baked") == source
    );
}

#[test]
fn a_region_is_a_valid_glb_with_its_ground_objects_and_rocks_in_place() {
    let desk = village(1024);
    desk.write("w/layers/b.toml", "[[plant]]\nid = 'tree'\nvegetation = 'oaks'\nat = [490, 490]");
    desk.write(
        "w/world.toml",
        desk.text("w/world.toml")
            + "\n[[vegetation]]\nname = 'oaks'\nspecies = 'birch'\nprobability = 0\ndensity = 0.01\nvariants = 1\n",
    );
    desk.ok("export w -o a.glb --region 460,460,560,560");
    let validated = Command::new("node")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/validate-gltf.js"))
        .arg(desk.path("a.glb"))
        .output()
        .unwrap();
    assert!(validated.status.success(), "{}", String::from_utf8_lossy(&validated.stdout));
    let scene = GltfFile::open(&desk.path("a.glb"), &desk.path("")).unwrap().read().unwrap();
    let (world, places) =
        (BakedWorld::open(desk.path("w/baked")).unwrap(), scene.model.model_from_nodes());
    let named = |name: &str| scene.model.nodes.iter().position(|node| node.name == name);
    let hut = |id: &str| format!("hut.{}", wold_core::ObjectId::new(id));
    let standing = world.vegetation(Area::new([460.0; 2].into(), [560.0; 2].into())).unwrap();
    assert!(
        named(&hut("c")).is_none()
            && standing.len() > 5
            && standing.iter().any(|one| one.layer == "oaks")
    );
    let ground = |x: f64, z: f64| [x, world.terrain().height([x, z].into()).unwrap(), z].into();
    for (name, at) in standing
        .iter()
        .map(|one| (one.id.to_string(), one.placement.position))
        .chain([(hut("a"), ground(500.0, 500.0)), (hut("b"), ground(520.0, 500.0))])
    {
        assert!(
            places[named(&name).unwrap()].w_axis.truncate().as_dvec3().distance(at) < 0.01,
            "{name}"
        );
    }
    let mesh = &scene.geometries[scene.model.nodes[named("ground").unwrap()].parts[0].geometry];
    for at in mesh
        .positions
        .iter()
        .map(|&at| places[named("ground").unwrap()].transform_point3(at.into()).as_dvec3())
    {
        assert!(
            (world.terrain().untouched_height([at.x, at.z].into()).unwrap() - at.y).abs() < 0.01
                && (at.x - 510.0).hypot(at.z - 520.0) > 2.0,
            "{at}"
        );
    }
    let original = GltfFile::open(&desk.path("w/assets/hut.glb"), &desk.path(""))
        .unwrap()
        .read()
        .unwrap()
        .images
        .remove(0);
    let decode = |bytes: &[u8]| image::load_from_memory(bytes).unwrap().into_rgb8();
    let (wall, original) = (
        decode(&scene.images.iter().find(|image| image.name.contains("hut")).unwrap().bytes),
        decode(&original.bytes),
    );
    assert!(
        wall.iter().zip(original.iter()).all(|(a, b)| a.abs_diff(*b) < 12)
            && wall.len() == original.len()
    );
    desk.ok("new big --bare --flat 0 --size 2100");
    desk.refuses("export big -o a.glb", &["--region of up to 2048 m"]);
}

#[test]
#[cfg(target_os = "linux")]
fn check_finds_the_names_that_windows_and_macos_cannot_keep() {
    let desk = Desk::new();
    desk.ok("new w --bare --flat 0 --size 64");
    [
        "assets/Wall.png",
        "assets/wall.png",
        "assets/Props/a.png",
        "assets/props/b.png",
        "assets/aux.png",
        "assets/a:b.png",
        "assets/fine.png",
    ]
    .iter()
    .for_each(|path| desk.write(&format!("w/{path}"), path));
    desk.refuses(
        "check w",
        &[
            "wall.png: this name differs only by case from `Wall.png`",
            "from `Props`",
            "`AUX`",
            "':'",
            "4 faults",
        ],
    );
    desk.refuses("stamp w --at 5,5 --radius 2 --depth 1 --layer con", &["`CON`"]);
}

#[test]
fn a_save_that_cannot_replace_one_file_replaces_none() {
    let desk = Desk::new();
    desk.write("a.r32", vec![0; 4 * 300 * 300]);
    desk.ok("import w --bare a.r32");
    std::fs::remove_file(desk.path("w/terrain/base/1_1.wsec")).unwrap();
    desk.write("w/terrain/base/1_1.wsec/in the way", "");
    let before = desk.files("w");
    desk.write("a.r32", [1.0_f32.to_le_bytes(); 300 * 300].as_flattened());
    desk.refuses("import w a.r32", &["1_1.wsec"]);
    assert!(desk.files("w") == before);
}

#[test]
#[cfg(windows)]
fn a_file_that_another_program_holds_is_waited_for_or_else_named() {
    use std::os::windows::fs::OpenOptionsExt;
    let desk = Desk::new();
    desk.ok("new w --bare --flat 0 --size 64");
    let stamp = "stamp w --at 5,5 --radius 2 --depth 1";
    desk.ok(stamp);
    let (before, held) = (
        desk.read("w/layers/stamps.toml"),
        std::fs::File::options()
            .read(true)
            .share_mode(1)
            .open(desk.path("w/layers/stamps.toml"))
            .unwrap(),
    );
    desk.refuses(stamp, &["stamps.toml", "close the program"]);
    assert_eq!(desk.read("w/layers/stamps.toml"), before);
    let mut child = desk.command(stamp).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    drop(held);
    assert!(child.wait().unwrap().success());
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Desk::new().ok(&format!("completions {shell}")).0.contains("import-map"));
    }
}
