//! `wold preview`.

use image::{Rgb, RgbImage};
use wold_testkit::{difference, pixel_share, samples_folder, write_clip};

use crate::read_picture;
use crate::support::Desk;

/// Checks that a mood and a line of speech each change the picture of a character, given its `.glb`.
fn assert_shows_moods_and_speech(desk: &Desk, glb: &[u8]) {
    desk.write("a.glb", glb);
    desk.write("a.tsv", "0.0\tX\n1.0\tD\n2.0\tX\n");
    let preview = |flags: &str| {
        desk.ok(&format!("preview a.glb {flags} --size 96x96 -o a.png"));
        read_picture(desk, "a.png")
    };
    let calm = preview("--mood calm");
    assert!(difference(&calm, &preview("--mood angry")) > 0.4);
    assert!(difference(&calm, &preview("--speak a.tsv --time 1.5")) > 0.4);
}

#[test]
fn a_preview_shows_moods_and_speech_on_any_known_rig() {
    let desk = Desk::new();
    assert_shows_moods_and_speech(&desk, &wold_sample::character());
    desk.refuses("preview a.glb --mood angyr -o a.png", &["did you mean `angry`"]);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn a_preview_shows_moods_and_speech_on_the_makehuman_head_in_the_sample_files() {
    let head = std::fs::read(samples_folder().join("faces/makehuman_head.glb")).unwrap();
    assert_shows_moods_and_speech(&Desk::new(), &head);
}

#[test]
fn a_preview_shows_each_material_in_its_slot_at_its_moment() {
    let desk = Desk::new();
    desk.write("screen.glb", wold_sample::screen());
    desk.write("film.toml", "kind = 'video'\nfilm = 'a.mov'");
    write_clip(&desk.path("a.mov"));
    desk.write("red.toml", "kind = 'cook-torrance'\nalbedo = 'red.png'\nrtnl = 'rtnl.png'");
    RgbImage::from_pixel(6, 6, Rgb([255, 0, 0])).save(desk.path("red.png")).unwrap();
    desk.ok("material pack -o rtnl.png");

    // The clip is orange for a second, and then blue.
    let line = "preview screen.glb --size 160x120 --material red.toml --material screen=film.toml";
    let [early, late] = [0.5, 1.5].map(|seconds| {
        desk.ok(&format!("{line} --time {seconds} -o a.png"));
        read_picture(&desk, "a.png")
    });
    let is_red = |[red, green, blue]: [u32; 3]| red > 60 && red > 3 * green.max(blue);
    let is_blue = |[red, _, blue]: [u32; 3]| blue > 2 * red + 40;
    assert!(pixel_share(&early, |pixel| is_red(pixel.map(u32::from))) > 0.03);
    assert!(pixel_share(&late, |pixel| is_blue(pixel.map(u32::from))) > 0.1);
    assert!(difference(&early, &late) > 8.0);

    desk.refuses(
        "preview screen.glb --material scren=red.toml -o a.png",
        &["did you mean `screen`"],
    );
    desk.refuses("preview screen.glb --mood angry -o a.png", &["screen.glb"]);
}
