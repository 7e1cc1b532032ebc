//! Ground among Bevy's lights, shadows, fog and prepasses.

use std::ops::Range;

use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_core::{Raster, Rect};
use wold_testkit::prelude::*;
use wold_testkit::{crop, difference, mean_color};

// A pixel is about a metre. The wall is near column 30, and its shadow falls to the east.
const BEHIND_WALL: Range<u32> = 40..52;
const IN_THE_OPEN: Range<u32> = 75..87;

/// The mean red of some columns, in the picture's middle rows.
fn brightness(picture: &RgbImage, columns: Range<u32>) -> f32 {
    mean_color(&crop(picture, columns, 40..60)).x
}

#[test]
fn ground_takes_lights_shadows_fog_and_prepasses() {
    let wall = Raster::from_fn(Rect::sized([0, 0], 200, 200), |[x, _]| {
        if (78..82).contains(&x) { 25.0 } else { 0.0 }
    });
    let world = ScratchWorld::imported(&wall, [0.0; 2], 1.0);
    let mut app = world.app(Backend::Gpu, [100, 100], DebugView::Lit);
    let sun = app.spawn((
        DirectionalLight { illuminance: 5000.0, ..default() },
        Transform::default().looking_to(vec3(1.0, -1.0, 0.0), Vec3::Y),
    ));
    let unshadowed = app.picture_from(pose([100.0, 120.0, 100.0], [100.0, 0.0, 100.0]));

    app.get_mut::<DirectionalLight>(sun).shadow_maps_enabled = true;
    let shadowed = app.settled_picture();
    assert!(brightness(&shadowed, BEHIND_WALL) < 0.5 * brightness(&unshadowed, BEHIND_WALL));
    assert!(brightness(&shadowed, IN_THE_OPEN) > 0.97 * brightness(&unshadowed, IN_THE_OPEN));

    app.set_on_camera((DepthPrepass, NormalPrepass, MotionVectorPrepass));
    assert!(difference(&app.settled_picture(), &shadowed) < 0.1);
    app.set_on_camera(DeferredPrepass);
    assert!(difference(&app.settled_picture(), &shadowed) < 0.1);

    let lamp = PointLight { intensity: 3e7, range: 60.0, shadow_maps_enabled: true, ..default() };
    app.spawn((lamp, Transform::from_xyz(96.0, 12.0, 100.0)));
    let lamplit = app.settled_picture();
    assert!(brightness(&lamplit, BEHIND_WALL) > 2.0 * brightness(&shadowed, BEHIND_WALL));

    app.set_on_camera(DistanceFog {
        color: Color::srgb(1.0, 0.0, 0.0),
        falloff: FogFalloff::Linear { start: 0.0, end: 50.0 },
        ..default()
    });
    assert!(app.settled_picture().pixels().all(|pixel| pixel.0 == [255, 0, 0]));
}
