//! Packs, scenes for other tools, and names that other systems refuse.

use image::RgbImage;
use wold_baked::glam::DVec3;
use wold_baked::{Area, BakedWorld};
use wold_core::ObjectId;
use wold_mesh::tools::{GltfFile, Scene};

use crate::support::{Desk, FileMap, validate_gltf};

const STONES: &str = "
[[vegetation]]
name = 'stones'
species = 'rock'
density = 0.003
variants = 2
";

/// A layer of trees that grow only where they are placed.
const PLACED_OAKS: &str = "
[[vegetation]]
name = 'oaks'
species = 'birch'
probability = 0
density = 0.01
variants = 1
";

const HUTS_AND_PIT: &str = "
[[object]]
id = 'a'
model = 'assets/hut.glb'
at = [500, 500]
properties.Bell = { sound = 'assets/bell.ogg' }
[[object]]
id = 'b'
model = 'assets/hut.glb'
at = [520, 500]
yaw = 90
[[object]]
id = 'c'
model = 'assets/hut.glb'
at = [700, 500]
[[stamp]]
id = 'pit'
at = [510, 520]
radius = 4
hole = true
";

/// An island `w` of `size` metres, with stones, three huts, a pit, and a model that nothing uses.
fn village(size: u32) -> Desk {
    let desk = Desk::new();
    desk.ok(&format!("new w --bare --size {size} --spacing 2"));
    desk.append("w/world.toml", STONES);
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/assets/bell.ogg", "ding");
    desk.write("w/assets/unused.glb", wold_sample::hut(1));
    desk.write("w/layers/a.toml", HUTS_AND_PIT);
    desk
}

fn total_bytes(files: &FileMap) -> usize {
    files.values().map(Vec::len).sum()
}

#[test]
fn a_pack_answers_as_its_source_did_in_fewer_files_and_an_edit_changes_few() {
    let desk = village(4096);
    let report = desk.json("pack w -o pack --json");
    let pack = desk.files("pack");
    let baked = desk.files("w/baked");
    assert_eq!(report["files"], pack.len());
    assert_eq!(report["bytes"], total_bytes(&pack));
    assert!(3 * pack.len() < baked.len(), "{report} {}", baked.len());
    for path in pack.keys() {
        let extension = path.extension().unwrap().to_str().unwrap();
        assert!(["wold", "meta", "wpak", "ogg"].contains(&extension), "{}", path.display());
    }
    let questions = [
        "height {} 510,520 300.5,3000 9000,0",
        "deps {} --json",
        "near {} --at 2000,2000 --radius 60",
    ];
    let ask = |world: &str| questions.map(|line| desk.stdout(&line.replace("{}", world)));
    let answers = ask("w");

    desk.ok("pack pack -o again");
    assert!(desk.files("again") == pack);
    desk.ok("sculpt w raise --at 1300,1800 --radius 10 --amount 2");
    let patch = desk.json("pack w -o again --json");
    let mut changed = desk.files("again");
    assert_eq!(patch["files"], changed.len());
    changed.retain(|path, bytes| pack.get(path) != Some(bytes));
    assert_eq!(patch["new_bytes"], total_bytes(&changed));
    assert!(changed.len() <= 11, "{:?}", changed.keys());
    desk.ok("check again");

    std::fs::remove_dir_all(desk.path("w")).unwrap();
    assert_eq!(ask("pack"), answers);
    desk.ok("check pack");
    let colliders = desk.open_baked("pack").colliders(Area::around([500.0; 2].into(), 50.0));
    assert_eq!(colliders.unwrap().len(), 2);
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
    let pack = desk.files("pack");
    let source = desk.files("w/baked");
    desk.refuses("pack w -o w", &["source world"]);
    desk.refuses("pack w -o w/baked", &["baked world"]);
    desk.write("w/assets/hut.glb", "half");
    desk.refuses("pack w -o pack", &["hut.glb"]);
    assert!(desk.files("pack") == pack);
    assert!(desk.text("pack/notes.txt") == "mine");
    assert!(desk.files("w/baked") == source);
}

fn read_scene(desk: &Desk, file: &str) -> Scene {
    GltfFile::open(&desk.path(file), &desk.path("")).unwrap().read().unwrap()
}

fn find_node(scene: &Scene, name: &str) -> Option<usize> {
    scene.model.nodes.iter().position(|node| node.name == name)
}

/// Checks that a scene has a node with a name, within a centimetre of `expected`.
#[track_caller]
fn assert_node_at(scene: &Scene, name: &str, expected: DVec3) {
    let model_from_node = scene.model.model_from_nodes()[find_node(scene, name).unwrap()];
    assert!(model_from_node.w_axis.truncate().as_dvec3().distance(expected) < 0.01, "{name}");
}

/// Checks that each vertex of a scene's ground lies on the world's, and none in the village's pit.
fn assert_ground_matches(scene: &Scene, world: &BakedWorld) {
    let node = find_node(scene, "ground").unwrap();
    let model_from_node = scene.model.model_from_nodes()[node];
    let mesh = &scene.geometries[scene.model.nodes[node].parts[0].geometry];
    for &position in &mesh.positions {
        let at = model_from_node.transform_point3(position.into()).as_dvec3();
        let height = world.terrain().untouched_height([at.x, at.z].into()).unwrap();
        assert!((height - at.y).abs() < 0.01, "{at}");
        assert!((at.x - 510.0).hypot(at.z - 520.0) > 2.0, "{at}");
    }
}

fn decode_image(bytes: &[u8]) -> RgbImage {
    image::load_from_memory(bytes).unwrap().into_rgb8()
}

#[test]
fn a_region_is_a_valid_glb_with_its_ground_objects_and_rocks_in_place() {
    let desk = village(1024);
    desk.write("w/layers/b.toml", "[[plant]]\nid = 'tree'\nvegetation = 'oaks'\nat = [490, 490]");
    desk.append("w/world.toml", PLACED_OAKS);
    desk.ok("export w -o a.glb --region 460,460,560,560");
    let validated = validate_gltf(&[desk.path("a.glb")]);
    assert!(validated.status.success(), "{}", String::from_utf8_lossy(&validated.stdout));
    let scene = read_scene(&desk, "a.glb");
    let world = desk.open_baked("w/baked");
    assert_ground_matches(&scene, &world);

    // The third hut lies outside the region.
    let hut = |id: &str| format!("hut.{}", ObjectId::new(id));
    let on_ground =
        |x: f64, z: f64| DVec3::new(x, world.terrain().height([x, z].into()).unwrap(), z);
    assert_node_at(&scene, &hut("a"), on_ground(500.0, 500.0));
    assert_node_at(&scene, &hut("b"), on_ground(520.0, 500.0));
    assert_eq!(find_node(&scene, &hut("c")), None);

    let instances = world.vegetation(Area::new([460.0; 2].into(), [560.0; 2].into())).unwrap();
    assert!(instances.len() > 5);
    assert!(instances.iter().any(|instance| instance.layer == "oaks"));
    for instance in instances {
        assert_node_at(&scene, &instance.id.to_string(), instance.placement.position);
    }

    // The hut's texture has been through the bake's compression.
    let wall = scene.images.iter().find(|image| image.name.contains("hut")).unwrap();
    let wall = decode_image(&wall.bytes);
    let original = decode_image(&read_scene(&desk, "w/assets/hut.glb").images[0].bytes);
    assert_eq!(wall.len(), original.len());
    assert!(wall.iter().zip(original.iter()).all(|(one, other)| one.abs_diff(*other) < 12));

    desk.ok("new big --bare --flat 0 --size 2100");
    desk.refuses("export big -o a.glb", &["--region of up to 2048 m"]);
}

#[test]
#[cfg(target_os = "linux")]
fn check_finds_the_names_that_windows_and_macos_cannot_keep() {
    let desk = Desk::new();
    desk.ok("new w --bare --flat 0 --size 64");
    for path in [
        "assets/Wall.png",
        "assets/wall.png",
        "assets/Props/a.png",
        "assets/props/b.png",
        "assets/aux.png",
        "assets/a:b.png",
        "assets/fine.png",
    ] {
        desk.write(&format!("w/{path}"), path);
    }
    desk.refuses(
        "check w",
        &[
            "wall.png: this name differs only by case from `Wall.png`",
            "from `Props`",
            "`AUX`",
            "':'",
            "4 errors",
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
    let before = desk.read("w/layers/stamps.toml");
    let held = std::fs::File::options()
        .read(true)
        .share_mode(1)
        .open(desk.path("w/layers/stamps.toml"))
        .unwrap();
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
        assert!(Desk::new().stdout(&format!("completions {shell}")).contains("import-map"));
    }
}
