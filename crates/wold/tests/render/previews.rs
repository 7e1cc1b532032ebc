//! `wold preview`, and `wold shot` of a world that lacks a model.

use bevy::prelude::*;
use bevy_wold::objects::Placeholder;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::desk::{count, stage};

use crate::support::Desk;
use crate::{difference, pose, settled_picture};

fn furnish(desk: &Desk) {
    desk.write("w/assets/screen.glb", wold_sample::screen());
    desk.write("w/assets/film.toml", "kind = 'video'\nfilm = 'a.mov'");
    desk.write("w/assets/glass.toml", "kind = 'glass'");
    desk.write(
        "w/assets/red.toml",
        "kind = 'cook-torrance'\nalbedo = 'red.png'\nrtnl = 'rtnl.png'",
    );
    image::RgbImage::from_pixel(6, 6, [255, 0, 0].into())
        .save(desk.path("w/assets/red.png"))
        .unwrap();
    desk.ok("material pack -o w/assets/rtnl.png");
    let clips = wold_testkit::desk::Desk::new();
    wold_testkit::desk::clip(&clips, "a.mov");
    desk.write("w/assets/a.mov", clips.read("a.mov"));
}

fn share(picture: &image::RgbImage, is_it: impl Fn([i32; 3]) -> bool) -> f32 {
    picture.pixels().filter(|pixel| is_it(pixel.0.map(i32::from))).count() as f32
        / picture.pixels().len() as f32
}

fn is_red([red, green, blue]: [i32; 3]) -> bool {
    red > 60 && red > 3 * green.max(blue)
}

#[test]
fn a_preview_shows_moods_and_speech_on_any_known_rig() {
    let desk = Desk::new();
    desk.write("a.glb", wold_sample::character());
    desk.write("a.tsv", "0.0\tX\n1.0\tD\n2.0\tX\n");
    let real = std::env::var_os("WOLD_SAMPLES")
        .map(|folder| std::path::Path::new(&folder).join("faces/makehuman_head.glb"));
    real.iter().for_each(|file| desk.write("b.glb", std::fs::read(file).unwrap()));
    for model in ["a.glb"].into_iter().chain(real.map(|_| "b.glb")) {
        let [calm, angry, speaking] = ["--mood calm", "--mood angry", "--speak a.tsv --time 1.5"]
            .map(|flags| {
                desk.ok(&format!("preview {model} {flags} --size 96x96 -o a.png"));
                image::open(desk.path("a.png")).unwrap().into_rgb8()
            });
        assert!(difference(&calm, &angry) > 0.4 && difference(&calm, &speaking) > 0.4, "{model}");
    }
    desk.refuses("preview a.glb --mood angyr -o a.png", &["did you mean `angry`"]);
}

#[test]
fn a_preview_shows_each_material_in_its_slot_at_its_moment() {
    let desk = Desk::new();
    furnish(&desk);
    let line = "preview w/assets/screen.glb --size 160x120 --material w/assets/red.toml --material screen=w/assets/film.toml -o a.png --time";
    let [early, late] = ["0.5", "1.5"].map(|time| {
        desk.ok(&format!("{line} {time}"));
        image::open(desk.path("a.png")).unwrap().into_rgb8()
    });
    assert!(share(&early, is_red) > 0.03 && difference(&early, &late) > 8.0);
    assert!(share(&late, |[red, _, blue]| blue > 2 * red + 40) > 0.1);
    desk.refuses(
        "preview w/assets/screen.glb --material scren=w/assets/red.toml -o a.png",
        &["did you mean `screen`"],
    );
    desk.refuses("preview w/assets/screen.glb --mood angry -o a.png", &["screen.glb"]);
}

#[test]
fn a_missing_model_gets_a_placeholder_and_the_rest_of_the_zone_loads() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 4000 --spacing 20 --flat 0");
    (0..3).for_each(|seed| desk.write(&format!("w/assets/{seed}.glb"), wold_sample::hut(seed)));
    desk.write("w/layers/a.toml",
        "object = [{ id = 'a', model = 'assets/0.glb', at = [94, 100] }, { id = 'b', model = 'assets/1.glb', at = [106, 100] }]",
    );
    let shot = || {
        let log = desk.ok("shot w -o a.png --size 160x90 --from 100,5,120 --to 100,2,100").1;
        (image::open(desk.path("a.png")).unwrap().into_rgb8(), log)
    };
    let whole = shot().0;
    let catalogue =
        wold_baked::BakedWorld::open(desk.path("w/baked")).unwrap().catalogue().unwrap();
    let (&id, geometry) =
        catalogue.resources.iter().find(|(_, resource)| resource.name == "assets/1.glb#0").unwrap();
    std::fs::remove_file(desk.path("w/baked").join(geometry.file(id).unwrap().1)).unwrap();
    let other = wold_testkit::desk::Desk::new();
    let mut stage = stage(&other, desk.path("w/baked").to_str().unwrap(), [64, 64], DebugView::Lit);
    settled_picture(&mut stage, pose([100.0, 5.0, 120.0], [100.0, 2.0, 100.0]));
    assert_eq!(
        (
            count::<With<Placeholder>>(&mut stage),
            count::<(With<WorldObject>, With<Mesh3d>)>(&mut stage)
        ),
        (1, 1)
    );

    std::fs::remove_file(desk.path("w/assets/1.glb")).unwrap();
    let (broken, log) = shot();
    let half =
        |picture: &RgbImage, x: u32| image::imageops::crop_imm(picture, x, 0, 80, 90).to_image();
    assert!(log.contains("a.toml:1: object `b`: `assets/1.glb` does not exist"), "{log}");
    assert!(difference(&half(&broken, 0), &half(&whole, 0)) < 0.1);
    assert!(half(&broken, 80).pixels().any(|pixel| pixel[0].min(pixel[2]) / 2 > pixel[1]));
}
