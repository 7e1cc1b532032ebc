//! `world.toml` as people write it.

use crate::support::Desk;

/// A small island `w`, and the text of its `world.toml`.
fn desk_and_text() -> (Desk, String) {
    let desk = Desk::new();
    desk.ok("new w --bare --size 64");
    let text = desk.text("w/world.toml");
    (desk, text)
}

#[test]
fn it_reads_the_same_however_it_was_saved() {
    let (desk, clean) = desk_and_text();
    desk.ok("bake w");
    let baked = desk.files("w/baked");
    let variants: [Vec<u8>; 4] = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace(" = ", "\t=   ").replace('\n', "  \n\n\t").into(),
        clean.replace("spacing = 1.0", "spacing = 1").trim_end().into(),
    ];
    for variant in variants {
        desk.write("w/world.toml", variant);
        assert_eq!(desk.json("bake w --json")["sectors_baked"], 0);
        assert!(desk.files("w/baked") == baked);
    }
}

#[test]
fn a_mistake_gets_its_line_and_a_suggestion() {
    let (desk, clean) = desk_and_text();
    let mistakes = [
        ("spacing =", "spaceing =", "did you mean `spacing`"),
        ("[sky]", "[skye]", "did you mean `sky`"),
        ("slope = { from", "slope = { form", "did you mean `from`"),
        ("look = \"rock\"", "look = \"rocks\"", "did you mean `rock`"),
        ("spacing = 1.0", "spacing = -1.0", "spacing"),
        ("clouds = 0.4", "clouds = 0,4", "clouds = 0,4"),
        ("clouds = 0.4", "clouds = nan", "`clouds` is not from 0 to 1"),
        ("color = \"#5a683b\"", "color = \"green\"", "hexadecimal"),
        ("name = \"snow\"", "name = \"rock\"", "has this name"),
        ("format = 1", "format = 99\nnovelty = true", "update Wold"),
        ("generator = 1", "generator = 99", "generator"),
        ("[base]", "<<<<<<< HEAD\n[base]", "conflict"),
        ("look = \"soil\"", "albedo = \"../outside.png\"", "outside the world's folder"),
        ("look = \"soil\"", "albedo = \"assets/lost.png\"", "does not exist"),
    ];
    desk.write("outside.png", "");
    for (right, wrong, words) in mistakes {
        let line = clean[..clean.find(right).unwrap()].matches('\n').count() + 1;
        desk.write("w/world.toml", clean.replacen(right, wrong, 1));
        for command in ["bake w", "check w"] {
            desk.refuses(command, &[&format!("world.toml:{line}:"), words]);
        }
        assert!(!desk.path("w/baked").exists());
    }
}

#[test]
fn a_users_texture_is_baked_and_followed() {
    let (desk, clean) = desk_and_text();
    desk.write(
        "w/world.toml",
        clean + "[[material]]\nname = 'mine'\nalbedo = 'assets\\mine.png'\n[[material.rule]]\n",
    );
    desk.write("w/assets/mine.png", "not a picture");
    desk.refuses("bake w", &["mine.png", "PNG or JPEG"]);
    for color in [[255, 0, 0], [0, 0, 255]] {
        image::RgbImage::from_pixel(30, 20, color.into())
            .save(desk.path("w/assets/mine.png"))
            .unwrap();
        let world = desk.bake();
        let material =
            &world.manifest().materials[world.terrain().material([9.0, 9.0].into()).unwrap()];
        assert_eq!(material.name.as_str(), "mine");
        assert_eq!(material.color, color.map(|byte| f32::from(byte) / 255.0));
    }
}
