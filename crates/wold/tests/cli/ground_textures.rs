//! The images of ground materials, in the bake and in `wold check`.

use image::{Rgb, RgbImage};

use crate::support::{Desk, assert_says};

/// A world `w` whose last material has these `keys`.
fn world(keys: &str) -> Desk {
    let desk = Desk::new();
    desk.ok("new w --size 64 --flat 0 --bare");
    desk.append("w/world.toml", &format!("\n[[material]]\nname = 'own'\n{keys}\n"));
    desk.write("w/assets/.keep", "");
    desk
}

fn write_image(desk: &Desk, name: &str, [width, height]: [u32; 2]) {
    let image = RgbImage::from_fn(width, height, |x, y| Rgb([x as u8, y as u8, 230]));
    image.save(desk.path(&format!("w/assets/{name}"))).unwrap();
}

#[test]
fn a_photo_is_baked_whole_and_makes_no_other_texture_larger() {
    let desk = world("albedo = 'assets/photo.png'");
    write_image(&desk, "photo.png", [700, 600]);
    let baked = desk.bake();
    let (own, generated) = baked.manifest().materials.split_last().unwrap();
    assert_eq!(own.texture_size, 1024);
    assert!(generated.iter().all(|material| material.texture_size == 512));
    assert!(!desk.stderr("check w").contains("warning"));

    desk.append("w/world.toml", "[budgets]\nground_textures = { hard = 10 }\n");
    assert_says(&desk.stderr("check w"), &["world.toml", "`own` from 1024 to 512", "raise it to"]);
}

#[test]
fn check_warns_of_an_image_that_is_shrunk_and_of_a_normal_map_named_as_directx() {
    let desk = world("height = 'assets/long.png'\nnormal = 'assets/rock_nor_dx.png'");
    write_image(&desk, "long.png", [4100, 2]);
    write_image(&desk, "rock_nor_dx.png", [4, 4]);
    let warnings = ["long.png", "baked at 4096", "rock_nor_dx.png", "normal_directx = true"];
    assert_says(&desk.stderr("check w"), &warnings);

    desk.append("w/world.toml", "normal_directx = true\n");
    assert!(!desk.stderr("check w").contains("DirectX"));
}

#[test]
fn a_packed_map_beside_a_separate_one_is_refused() {
    let desk = world("arm = 'assets/a.png'\nocclusion = 'assets/a.png'");
    write_image(&desk, "a.png", [4, 4]);
    desk.refuses("bake w", &["world.toml:", "`arm` takes the place of"]);
}
