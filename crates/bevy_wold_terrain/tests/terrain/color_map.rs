//! An imported colour map, in pictures.

use wold_testkit::land::*;

#[test]
fn a_colour_map_shows_near_and_far_alike_and_beneath_stamps() {
    let land = Land::new(
        600,
        "stamp = [{ id = 'a', at = [12, 0], radius = 5, material = 'snow' }]",
        |_, _| 0.0,
    );
    image::RgbImage::from_fn(64, 64, |x, _| {
        if x < 32 { [40, 60, 200] } else { [200, 50, 40] }.into()
    })
    .save(land.path("c.png"))
    .unwrap();
    let import = wold_source::imports::MapImport {
        files: vec![land.path("c.png")],
        names: vec!["color".into()],
        ..default()
    };
    wold_import::import_map(&|_| Ok(()), &land.path("w"), &import, &|_, _, _| ()).unwrap();
    bake(&land.path("w"));
    let mut stage = land.stage(Backend::Gpu, [120, 120], DebugView::Lit);
    add_sun(&mut stage, Vec3::NEG_Y);
    let [near, far] = [60.0, 1000.0].map(|metres| {
        look_down(&mut stage, Vec3::ZERO, metres);
        stage.picture().unwrap()
    });
    keep("colour_map", &near);
    let mean = |picture: &RgbImage, x: u32| {
        (0..120).map(|y| Vec3::from(picture[(x, y)].0.map(f32::from))).sum::<Vec3>() / 120.0
    };
    for (x, strong, weak) in [(5, 2, 0), (115, 0, 2)] {
        assert!(mean(&near, x)[strong] > 2.5 * mean(&near, x)[weak], "{}", mean(&near, x));
        assert!(
            (mean(&near, x) - mean(&far, x)).abs().max_element() < 22.0,
            "{} against {}",
            mean(&near, x),
            mean(&far, x)
        );
    }
    assert!(near[(84, 60)].0.iter().all(|&value| value > 150), "{:?}", near[(84, 60)]);
}
