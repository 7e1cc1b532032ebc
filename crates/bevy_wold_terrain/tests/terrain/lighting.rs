//! Ground among Bevy's lights, shadows, fog and prepasses.

use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_core::{Raster, Rect};

use wold_testkit::desk::Desk;
use wold_testkit::desk::{difference, pose, settled_picture, stage};

/// The mean red of the columns from `west` to `east`.
fn brightness(picture: &RgbImage, [west, east]: [u32; 2]) -> f64 {
    let strip = image::imageops::crop_imm(picture, west, 40, east - west, 20).to_image();
    strip.pixels().map(|pixel| f64::from(pixel[0])).sum::<f64>()
        / f64::from(strip.width() * strip.height())
}

#[test]
fn ground_takes_lights_shadows_fog_and_prepasses() {
    let desk = Desk::new();
    let wall = Raster::from_fn(Rect::sized([0, 0], 200, 200), |[x, _]| {
        if (78..82).contains(&x) { 25.0 } else { 0.0 }
    });
    desk.import("w", &wall, None, None);
    let mut stage = stage(&desk, "w/baked", [100, 100], DebugView::Lit);
    // About a metre a pixel, with the wall near column 30 and its shadow to the east.
    let above = pose([100.0, 120.0, 100.0], [100.0, 0.0, 100.0]);
    let (behind_wall, open) = ([40, 52], [75, 87]);
    let light = DirectionalLight { illuminance: 5000.0, ..default() };
    let sun = stage
        .app
        .world_mut()
        .spawn((light, Transform::default().looking_to(vec3(1.0, -1.0, 0.0), Vec3::Y)))
        .id();
    let unshadowed = settled_picture(&mut stage, above);

    stage.app.world_mut().get_mut::<DirectionalLight>(sun).unwrap().shadow_maps_enabled = true;
    let shadowed = settled_picture(&mut stage, above);
    assert!(brightness(&shadowed, behind_wall) < 0.5 * brightness(&unshadowed, behind_wall));
    assert!(brightness(&shadowed, open) > 0.97 * brightness(&unshadowed, open));

    stage.app.world_mut().entity_mut(stage.camera).insert((
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
    ));
    assert!(difference(&settled_picture(&mut stage, above), &shadowed) < 0.1);
    stage.app.world_mut().entity_mut(stage.camera).insert(DeferredPrepass);
    assert!(difference(&settled_picture(&mut stage, above), &shadowed) < 0.1);

    let lamp = PointLight { intensity: 3e7, range: 60.0, shadow_maps_enabled: true, ..default() };
    stage.app.world_mut().spawn((lamp, Transform::from_xyz(96.0, 12.0, 100.0)));
    assert!(
        brightness(&settled_picture(&mut stage, above), behind_wall)
            > 2.0 * brightness(&shadowed, behind_wall)
    );

    let fog = DistanceFog {
        color: Color::srgb(1.0, 0.0, 0.0),
        falloff: FogFalloff::Linear { start: 0.0, end: 50.0 },
        ..default()
    };
    stage.app.world_mut().entity_mut(stage.camera).insert(fog);
    assert!(settled_picture(&mut stage, above).pixels().all(|pixel| pixel.0 == [255, 0, 0]));
}
