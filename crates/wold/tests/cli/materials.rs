//! Material files in a bake, and `wold material`.

use image::{GrayImage, RgbaImage};
use wold_material::BakedTexture;

use crate::support::{Desk, assert_says};

/// A world `w` with one screen, whose material file holds `material`.
fn world(material: &str) -> Desk {
    let desk = Desk::new();
    desk.ok("new w --size 64 --flat 0 --bare");
    desk.write("w/assets/screen.glb", wold_sample::screen());
    desk.write("w/assets/m.toml", material);
    let screen = "[[object]]\nid = 'a'\nmodel = 'assets/screen.glb'\nat = [9, 9]\n";
    desk.write("w/layers/a.toml", format!("{screen}materials.screen = 'assets/m.toml'\n"));
    desk
}

#[test]
fn the_bake_keeps_a_reflectance_of_one_255th_at_every_level() {
    let desk = world("kind = 'cook-torrance'\nrtnl = 'rtnl.png'");
    let image = RgbaImage::from_fn(30, 22, |x, y| {
        [(x * 37 + y * 91) as u8, (x * y) as u8, 1, 255 * (x % 2) as u8].into()
    });
    image.save(desk.path("w/assets/rtnl.png")).unwrap();
    desk.ok("bake w");
    let (file, bytes) = desk.files_of_kind("w/baked", BakedTexture::EXTENSION).pop_first().unwrap();
    let BakedTexture::Exact { packed, levels: 5, .. } =
        BakedTexture::FORMAT.decode(&bytes, &file).unwrap()
    else {
        panic!("it is compressed")
    };
    let texels =
        wold_terrain::codec::decompress(packed, 4 * (30 * 22 + 15 * 11 + 7 * 5 + 3 * 2 + 1))
            .unwrap();
    assert!(texels.starts_with(&image));
    assert!(texels.chunks(4).all(|texel| texel[2] == 1));
    let listed = desk.stdout("deps w");
    assert!(
        listed.find("assets/rtnl.png").unwrap() < listed.find("assets/m.toml").unwrap(),
        "{listed}"
    );
    desk.ok("check w");
}

#[test]
fn a_wrong_slot_texture_or_key_names_its_file_and_what_to_do() {
    let desk = world("kind = 'cook-torrance'\nrtnl = 'a.png'");
    desk.refuses("bake w", &["a.toml:1", "m.toml:2", "`assets/a.png` does not exist"]);
    GrayImage::from_pixel(4, 4, [200].into()).save(desk.path("w/assets/a.png")).unwrap();
    desk.refuses("bake w", &["a.png", "one grey map", "wold material pack"]);
    desk.write("w/assets/m.toml", "kind = 'cook-torrance'\nnormal = 'a.png'");
    desk.refuses("check w", &["a.png", "no tangent-space normal map"]);
    desk.write("w/assets/m.toml", "kind = 'cook-torrance'\nalbedo = '../../a.png'");
    desk.refuses("bake w", &["outside the world"]);
    desk.write("w/assets/m.toml", "kind = 'glass'\niro = 1.3");
    desk.refuses("bake w", &["m.toml:2", "did you mean `ior`"]);
    desk.write("w/assets/m.toml", "kind = 'glass'");
    desk.replace("w/layers/a.toml", "materials.screen", "materials.scren");
    desk.refuses("bake w", &["a.toml:1", "no material slot `scren`", "did you mean `screen`"]);
}

#[test]
fn a_film_is_converted_once_and_its_errors_are_named() {
    let desk = world("kind = 'video'\nfilm = 'a.mp4'");
    desk.ffmpeg(&[
        "-f",
        "lavfi",
        "-i",
        "testsrc=s=64x48:r=10:d=2",
        "-movflags",
        "faststart",
        "w/assets/a.mp4",
    ]);
    let without_ffmpeg =
        || desk.command("bake w").env("WOLD_FFMPEG", desk.path("nowhere/ffmpeg")).output().unwrap();
    let log = String::from_utf8(without_ffmpeg().stderr).unwrap();
    assert_says(&log, &["error: ", "a.mp4", "ffmpeg", "help: "]);
    desk.ok("bake w");
    desk.write("w/assets/m.toml", "kind = 'video'\nfilm = 'a.mp4'\nglow = 0");
    assert!(without_ffmpeg().status.success());
    let clip = desk.read("w/assets/a.mp4");
    desk.write("w/assets/a.mp4", &clip[..clip.len() * 3 / 4]);
    desk.refuses("bake w", &["a.mp4", "cut off"]);
    desk.ok("check w/baked");
}

#[test]
fn pack_takes_images_numbers_and_a_models_own_material() {
    let desk = Desk::new();
    GrayImage::from_fn(4, 2, |x, _| [60 * x as u8].into()).save(desk.path("r.png")).unwrap();
    GrayImage::from_pixel(2, 1, [77].into()).save(desk.path("a.png")).unwrap();
    let packed = |flags: &str| {
        desk.ok(&format!("material pack {flags} -o out.png"));
        image::open(desk.path("out.png")).unwrap().into_rgba8()
    };
    assert_eq!(
        packed("--roughness r.png --tint 1 --reflectance 0.02 --lightwarp a.png"),
        RgbaImage::from_fn(4, 2, |x, _| [60 * x as u8, 255, 1, 77].into())
    );

    desk.write("m.glb", wold_sample::screen());
    let mut scene = wold_mesh::tools::GltfFile::open(&desk.path("m.glb"), &desk.path(""))
        .unwrap()
        .read()
        .unwrap();
    for (name, material) in &mut scene.materials {
        material.metallic = f32::from(name == "screen");
        material.roughness = 0.1_f32.sqrt();
    }
    desk.write("m.glb", wold_mesh::tools::write_glb(&scene));
    // Beckmann's 0.1 is a Phong exponent of 49.5.
    assert_eq!(
        ["screen", "wood"].map(|slot| packed(&format!("m.glb --slot {slot}"))[(0, 0)].0),
        [[83, 255, 26, 0], [83, 0, 1, 0]]
    );
    desk.refuses("material pack m.glb -o out.png", &["--slot", "screen, wood"]);
    desk.refuses("material pack --tint gone.png -o out.png", &["gone.png"]);
    desk.refuses("material pack -o out.jpg", &[".png"]);
}

#[test]
fn a_packs_meta_files_come_and_go_with_its_material_files_and_one_that_is_cut_short_is_mended() {
    let desk = world("kind = 'glass'");
    desk.ok("pack w -o pack");
    desk.write("w/assets/m.toml", "kind = 'cook-torrance'");
    desk.ok("pack w -o pack");
    desk.ok("pack w -o fresh");
    assert!(desk.files("pack") == desk.files("fresh"));

    let (material, _) = desk.files_of_kind("pack", "wslot").pop_first().unwrap();
    let meta_file = format!("pack/{}.meta", material.display());
    desk.write(&meta_file, &desk.read(&meta_file)[..20]);
    desk.refuses("check pack", &["wslot.meta", "cut short"]);
    desk.ok("pack w -o pack");
    assert!(desk.files("pack") == desk.files("fresh"));
}
