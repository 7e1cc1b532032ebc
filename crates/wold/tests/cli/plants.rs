//! `wold plant` and `wold lsystem`.

use std::collections::BTreeSet;

use image::RgbaImage;
use serde_json::Value;

use crate::support::{Desk, validate_gltf};

const LEAFY: &str = "axiom: A\nsteps: 4\nangle: 22.5\n\
                     A -> [&FL A]/////[&FL A]///////[&FL A]\nL -> [^^{-f+f+f-|-f+f+f}]";

/// The bytes before the first chunk of a GLB file.
const GLB_HEADER: usize = 12;
/// The bytes before the data of each chunk: its length and its type.
const GLB_CHUNK_HEADER: usize = 8;

/// Where a GLB file has its JSON, which is its first chunk.
fn glb_json_range(glb: &[u8]) -> std::ops::Range<usize> {
    let length = u32::from_le_bytes(glb[GLB_HEADER..][..4].try_into().unwrap());
    let start = GLB_HEADER + GLB_CHUNK_HEADER;
    start..start + length as usize
}

fn glb_json(glb: &[u8]) -> Value {
    serde_json::from_slice(&glb[glb_json_range(glb)]).unwrap()
}

/// How many pixels of a picture are more opaque than not.
fn covered(picture: &RgbaImage) -> usize {
    picture.pixels().filter(|pixel| pixel[3] > 127).count()
}

#[test]
fn every_export_passes_the_khronos_validator() {
    let desk = Desk::new();
    desk.write("leafy.lsys", LEAFY);
    desk.write("large.lsys", "axiom: A\nsteps: 9\nA -> F[+A]/(120)[+A]/(120)[+A]~|~");
    let species = desk.stdout("plant list");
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
        .map(|(index, line)| desk.path(desk.stdout(&format!("{line} -o out/{index}.glb")).trim()))
        .collect();
    let output = validate_gltf(&files);
    assert!(
        output.status.success(),
        "{}\n{}\n`./dev test` installs the validator",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    // The validator does find errors.
    let mut bytes = desk.read("out/0.glb");
    let first_position = glb_json_range(&bytes).end + GLB_CHUNK_HEADER;
    bytes[first_position..][..4].fill(0xff);
    desk.write("bad.glb", bytes);
    assert!(
        String::from_utf8_lossy(&validate_gltf(&[desk.path("bad.glb")]).stdout)
            .contains("ACCESSOR_INVALID_FLOAT")
    );
}

#[test]
fn a_model_has_a_scene_of_two_primitives_for_each_level_and_repeats_exactly() {
    let desk = Desk::new();
    for (name, seed) in [("a", 4), ("b", 4), ("c", 5)] {
        desk.ok(&format!("plant export birch --seed {seed} --triangles 6000 -o {name}.glb"));
    }
    assert!(desk.read("a.glb") == desk.read("b.glb"));
    assert!(desk.read("a.glb") != desk.read("c.glb"));
    let gltf = glb_json(&desk.read("a.glb"));
    assert_eq!(gltf["scenes"].as_array().unwrap().len(), 4);
    assert_eq!(gltf["materials"][1]["alphaMode"], "MASK");
    let mut most = 6000;
    for mesh in gltf["meshes"].as_array().unwrap() {
        let primitives = mesh["primitives"].as_array().unwrap();
        assert_eq!(primitives.len(), 2);
        let mut triangles = 0;
        for primitive in primitives {
            assert!(primitive["attributes"]["TEXCOORD_1"].is_u64());
            let indices = &gltf["accessors"][primitive["indices"].as_u64().unwrap() as usize];
            triangles += indices["count"].as_u64().unwrap() / 3;
        }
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
        let grown = picture("");
        let young = picture("--age 0.4");
        let sheet = picture("--count 6");
        assert!(grown[(0, 0)][3] == 0);
        assert!(grown.width().max(grown.height()) == 96);
        assert!(young.dimensions() == grown.dimensions());
        assert!(covered(&young) > 30);
        assert!(covered(&grown) > 3 * covered(&young));
        let is_pink = |[red, green, _, alpha]: [u8; 4]| alpha == 255 && red > green + 20;
        let pink = grown.pixels().filter(|pixel| is_pink(pixel.0)).count();
        assert!(2 * pink > covered(&grown), "it is pink");

        // The sheet has three columns and two rows of different individuals.
        let width = sheet.width() / 3;
        let height = sheet.height() / 2;
        let mut cells = Vec::new();
        for index in 0..6 {
            let left = index % 3 * width;
            let top = index / 3 * height;
            let cell = image::imageops::crop_imm(&sheet, left, top, width, height).to_image();
            assert!(covered(&cell) > 500);
            assert!(!cells.contains(&cell));
            cells.push(cell);
        }
    }
}

#[test]
fn dna_is_made_varied_and_bred_the_same_for_a_seed() {
    let desk = Desk::new();
    desk.ok("plant new oak -o oak.toml");
    let paths = desk.stdout("plant vary oak.toml --count 10 -o oaks --seed 2");
    let texts: BTreeSet<String> = paths.lines().map(|path| desk.text(path)).collect();
    assert!(texts.len() == 10);
    assert!(paths.replace('\\', "/").starts_with("oaks/oak_01.toml\n"));
    for (name, seed) in [("a", 1), ("b", 1), ("c", 2)] {
        desk.ok(&format!("plant breed oaks/oak_01.toml fern -o {name}.toml --seed {seed}"));
    }
    assert!(desk.text("a.toml") == desk.text("b.toml"));
    assert!(desk.text("a.toml") != desk.text("c.toml"));
    desk.ok("plant export oak.toml -o file.png --2d --pixels 64");
    desk.ok("plant export oak -o species.png --2d --pixels 64");
    assert_eq!(desk.read("file.png"), desk.read("species.png"));
}

#[test]
fn the_manual_lists_the_genes_as_they_are() {
    let listed = Desk::new().stdout("plant genes");
    assert!(
        listed.lines().eq(include_str!("../../../../docs/genes.md").lines()),
        "run `wold plant genes > docs/genes.md`"
    );
}

#[test]
fn a_grammar_is_printed_and_drawn() {
    let desk = Desk::new();
    desk.write("a.lsys", "axiom: F\nangle: 90\nsteps: 3\nF -> F [ + F ]");
    assert_eq!(desk.stdout("lsystem a.lsys --steps 2 --print"), "F[+F][+F[+F]]\n");
    desk.ok("lsystem a.lsys --steps 1 -o a.svg");
    assert!(desk.text("a.svg").contains("d='M0 0L0 1M0 1L-1 1'"), "{}", desk.text("a.svg"));
    desk.ok("lsystem a.lsys --steps 1 -o a.png");
    let picture = image::open(desk.path("a.png")).unwrap().into_rgba8();
    let inked = |x: std::ops::Range<u32>, y: std::ops::Range<u32>| {
        x.flat_map(|x| y.clone().map(move |y| (x, y))).any(|at| picture[at][3] > 127)
    };
    assert!(inked(500..501, 0..60));
    assert!(inked(960..1024, 500..501));
    assert!(!inked(0..950, 70..1024));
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
