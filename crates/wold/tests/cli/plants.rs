//! `wold plant` and `wold lsystem`.

use std::process::Command;

use serde_json::Value;

use crate::support::Desk;

const LEAFY: &str = "axiom: A\nsteps: 4\nangle: 22.5\nA -> [&FL A]/////[&FL A]///////[&FL A]\nL -> [^^{-f+f+f-|-f+f+f}]";

fn glb_json(bytes: &[u8]) -> Value {
    serde_json::from_slice(
        &bytes[20..20 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize],
    )
    .unwrap()
}

#[test]
fn every_export_passes_the_khronos_validator() {
    let desk = Desk::new();
    desk.write("leafy.lsys", LEAFY);
    desk.write("large.lsys", "axiom: A\nsteps: 9\nA -> F[+A]/(120)[+A]/(120)[+A]~|~");
    let species = desk.ok("plant list").0;
    assert!(species.lines().count() >= 12);
    let others = [
        "plant export oak --age 0",
        "plant export cherry --age 0.7 --count 3 --triangles 500",
        "plant export fantasy --2d --count 2",
        "lsystem leafy.lsys",
        "lsystem large.lsys",
    ];
    let lines =
        species.lines().map(|name| format!("plant export {name}")).chain(others.map(String::from));
    let files: Vec<_> = lines
        .enumerate()
        .map(|(index, line)| desk.path(desk.ok(&format!("{line} -o out/{index}.glb")).0.trim()))
        .collect();
    let validate = |files: &[_]| {
        Command::new("node")
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/validate-gltf.js"))
            .args(files)
            .output()
            .expect("this test needs node")
    };
    let output = validate(&files);
    assert!(
        output.status.success(),
        "{}\n{}\n`./dev test` installs the validator",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    // It does find faults.
    let mut bytes = desk.read("out/0.glb");
    let first_position = 28 + u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    bytes[first_position..][..4].fill(0xff);
    desk.write("bad.glb", bytes);
    assert!(
        String::from_utf8_lossy(&validate(&[desk.path("bad.glb")]).stdout)
            .contains("ACCESSOR_INVALID_FLOAT")
    );
}

#[test]
fn a_model_has_a_scene_of_two_primitives_for_each_level_and_repeats_exactly() {
    let desk = Desk::new();
    for (name, seed) in [("a", 4), ("b", 4), ("c", 5)] {
        desk.ok(&format!("plant export birch --seed {seed} --triangles 6000 -o {name}.glb"));
    }
    assert!(desk.read("a.glb") == desk.read("b.glb") && desk.read("a.glb") != desk.read("c.glb"));
    let gltf = glb_json(&desk.read("a.glb"));
    assert_eq!(
        (gltf["scenes"].as_array().unwrap().len(), &gltf["materials"][1]["alphaMode"]),
        (4, &"MASK".into())
    );
    let mut most = 6000;
    for mesh in gltf["meshes"].as_array().unwrap() {
        let primitives = mesh["primitives"].as_array().unwrap();
        assert!(
            primitives.len() == 2
                && primitives
                    .iter()
                    .all(|primitive| primitive["attributes"]["TEXCOORD_1"].is_u64())
        );
        let triangles = primitives
            .iter()
            .map(|primitive| {
                gltf["accessors"][primitive["indices"].as_u64().unwrap() as usize]["count"]
                    .as_u64()
                    .unwrap()
                    / 3
            })
            .sum::<u64>();
        assert!(triangles <= most);
        most = triangles / 3;
    }
    // It is a model like any other.
    desk.ok("new w --bare --size 256 --flat 0");
    desk.ok("place w a.glb --at 100,100");
    desk.ok("check w");
}

#[test]
fn sprites_are_transparent_and_ages_and_sheets_share_their_frame() {
    let desk = Desk::new();
    for space in ["", "--2d"] {
        let picture = |flags: &str| {
            desk.ok(&format!("plant export cherry -o a.png --pixels 96 {space} {flags}"));
            image::open(desk.path("a.png")).unwrap().into_rgba8()
        };
        let covered =
            |picture: &image::RgbaImage| picture.pixels().filter(|pixel| pixel[3] > 127).count();
        let (grown, young, sheet) = (picture(""), picture("--age 0.4"), picture("--count 6"));
        assert!(
            grown[(0, 0)][3] == 0
                && grown.width().max(grown.height()) == 96
                && young.dimensions() == grown.dimensions()
        );
        assert!(covered(&young) > 30 && covered(&grown) > 3 * covered(&young));
        assert!(
            grown.pixels().filter(|pixel| pixel[3] == 255 && pixel[0] > pixel[1] + 20).count() * 2
                > covered(&grown),
            "it is pink"
        );
        let (width, height) = (sheet.width() / 3, sheet.height() / 2);
        let cells: Vec<_> = (0..6)
            .map(|cell| {
                image::imageops::crop_imm(
                    &sheet,
                    cell % 3 * width,
                    cell / 3 * height,
                    width,
                    height,
                )
                .to_image()
            })
            .collect();
        assert!(
            cells.iter().all(|cell| covered(cell) > 500
                && cells.iter().filter(|other| *other == cell).count() == 1)
        );
    }
}

#[test]
fn dna_is_made_varied_and_bred_the_same_for_a_seed() {
    let desk = Desk::new();
    desk.ok("plant new oak -o oak.toml");
    let paths = desk.ok("plant vary oak.toml --count 10 -o oaks --seed 2").0;
    let texts: std::collections::BTreeSet<String> =
        paths.lines().map(|path| desk.text(path)).collect();
    assert!(texts.len() == 10 && paths.starts_with("oaks/oak_01.toml\n"));
    for (name, seed) in [("a", 1), ("b", 1), ("c", 2)] {
        desk.ok(&format!("plant breed oaks/oak_01.toml fern -o {name}.toml --seed {seed}"));
    }
    assert!(
        desk.text("a.toml") == desk.text("b.toml") && desk.text("a.toml") != desk.text("c.toml")
    );
    desk.ok("plant export oak.toml -o file.png --2d --pixels 64");
    desk.ok("plant export oak -o species.png --2d --pixels 64");
    assert_eq!(desk.read("file.png"), desk.read("species.png"));
}

#[test]
fn the_manual_lists_the_genes_as_they_are() {
    let listed = Desk::new().ok("plant genes").0;
    assert!(
        listed.lines().eq(include_str!("../../../../docs/genes.md").lines()),
        "run `wold plant genes > docs/genes.md`"
    );
}

#[test]
fn a_grammar_is_printed_and_drawn() {
    let desk = Desk::new();
    desk.write("a.lsys", "axiom: F\nangle: 90\nsteps: 3\nF -> F [ + F ]");
    assert_eq!(desk.ok("lsystem a.lsys --steps 2 --print").0, "F[+F][+F[+F]]\n");
    desk.ok("lsystem a.lsys --steps 1 -o a.svg");
    assert!(desk.text("a.svg").contains("d='M0 0L0 1M0 1L-1 1'"), "{}", desk.text("a.svg"));
    desk.ok("lsystem a.lsys --steps 1 -o a.png");
    let picture = image::open(desk.path("a.png")).unwrap().into_rgba8();
    let inked = |x: std::ops::Range<u32>, y: std::ops::Range<u32>| {
        x.flat_map(|x| y.clone().map(move |y| (x, y))).any(|at| picture[at][3] > 127)
    };
    assert!(inked(500..501, 0..60) && inked(960..1024, 500..501) && !inked(0..950, 70..1024));
}

#[test]
fn bad_input_is_explained_and_nothing_is_written() {
    let desk = Desk::new();
    desk.write("range.toml", "format = 1\nsag = 7");
    desk.write("names.toml", "grammar = 'open.lsys'");
    desk.write("open.lsys", "axiom: F\nF -> F[+F");
    desk.write("bomb.lsys", "axiom: F\nF -> FF");
    desk.write("idle.lsys", "axiom: A");
    desk.refuses("plant new oka -o out/a.toml", &["did you mean `oak`", "willow"]);
    desk.refuses("plant export gone.toml -o out/a.glb", &["gone.toml"]);
    desk.refuses("plant breed oak range.toml -o out/a.toml", &["range.toml:2", "from 0 to 1"]);
    desk.refuses("plant vary names.toml -o out", &["open.lsys:2", "never closed"]);
    desk.refuses("plant export oak -o out/a.fbx", &["a.fbx", ".glb or .png"]);
    desk.refuses("plant export oak -o out/a.png --count 200 --pixels 4000", &["16384"]);
    desk.refuses("lsystem bomb.lsys --steps 64 -o out/a.png", &["bomb.lsys", "5000000"]);
    desk.refuses("lsystem idle.lsys -o out/a.glb", &["idle.lsys:1", "draws nothing"]);
    assert_eq!(desk.run("plant export oak -o out/a.png --age 2").status.code(), Some(2));
    assert!(!desk.path("out").exists());
}
