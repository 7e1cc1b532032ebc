//! An imported colour map, in pictures.

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::{Rgb, RgbImage};
use wold_source::imports::MapImport;
use wold_testkit::prelude::*;
use wold_testkit::{crop, keep, level, mean_color};

const SIDE: u32 = 120;
const WEST_COLUMN: u32 = 5;
const EAST_COLUMN: u32 = 115;

/// Colours the world's west half blue and its east half red, and bakes.
fn import_color_map(world: &ScratchWorld) {
    let color_at = |x: u32, _| if x < 32 { Rgb([40, 60, 200]) } else { Rgb([200, 50, 40]) };
    let file = world.path("c.png");
    RgbImage::from_fn(64, 64, color_at).save(&file).unwrap();
    let import = MapImport { files: vec![file], names: vec!["color".into()], ..default() };
    wold_import::import_map(&|_| Ok(()), &world.source(), &import, &|_, _, _| ()).unwrap();
    world.bake();
}

fn column_color(picture: &RgbImage, x: u32) -> Vec3 {
    mean_color(&crop(picture, x..x + 1, 0..SIDE))
}

#[test]
fn a_colour_map_shows_near_and_far_alike_and_beneath_stamps() {
    let snow = "stamp = [{ id = 'a', at = [12, 0], radius = 5, material = 'snow' }]";
    let world = ScratchWorld::from_heights(1.0, 600, snow, level);
    import_color_map(&world);
    let mut app = world.app(Backend::Gpu, [SIDE; 2], DebugView::Lit);
    app.add_sun_with_shadows(Vec3::NEG_Y);
    let [near, far] = [60.0, 1000.0].map(|metres| {
        app.look_down(Vec3::ZERO, metres);
        app.picture().unwrap()
    });
    keep("colour_map", &[&near]);

    let west = column_color(&near, WEST_COLUMN);
    assert!(west.z > 2.5 * west.x, "the west is not blue: {west}");
    let east = column_color(&near, EAST_COLUMN);
    assert!(east.x > 2.5 * east.z, "the east is not red: {east}");
    for column in [WEST_COLUMN, EAST_COLUMN] {
        let from_near = column_color(&near, column);
        let from_far = column_color(&far, column);
        assert!(
            (from_near - from_far).abs().max_element() < 22.0,
            "{from_near} against {from_far}"
        );
    }
    let on_snow = near.get_pixel(84, 60).0;
    assert!(on_snow.iter().all(|&channel| channel > 150), "{on_snow:?}");
}
