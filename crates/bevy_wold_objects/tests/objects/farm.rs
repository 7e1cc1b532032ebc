//! A farm whose objects have a game's own components, and apps that show it.

use std::time::Duration;

use bevy::prelude::*;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{OVER_THE_SHOULDER, Pose};

#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default)]
pub struct Door {
    pub locked: bool,
    pub key: u32,
    pub sign: Handle<Image>,
}

#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
pub struct Health(pub f32);

/// Three buildings in the zone `farm`, and one more 4 km away. No game has the type `Unheard`.
pub const FARM: &str = r#"
zone = [{ name = "farm", box = [0, 0, 200, 200] }]
prefab = [{ name = "house", model = "assets/0.glb", properties.Door = { key = 7, locked = true }, part = [{ at = [0, 3, 0], properties.Health = 2 }] }]
object = [
    { id = "home", prefab = "house", at = [90, 100], properties.Door = { locked = false, sign = "assets/sign.png" } },
    { id = "shed", model = "assets/1.glb", at = [100, 100], properties = { Health = 5, Unheard = {} } },
    { id = "ruin", model = "assets/2.glb", at = [110, 100] },
    { id = "far", model = "assets/2.glb", at = [3000, 3000] },
]"#;

/// Bakes the [`FARM`], whose door has a sign that is 3 pixels wide.
pub fn farm() -> ScratchWorld {
    let world = ScratchWorld::wide_plain();
    write_sign(&world, 3);
    world.with_layer(FARM)
}

/// Writes the image that the home's door names, with `side` pixels each way.
pub fn write_sign(world: &ScratchWorld, side: u32) {
    RgbImage::new(side, side).save(world.source().join("assets/sign.png")).unwrap();
}

/// A view of the farm's three buildings.
pub fn farm_view() -> Pose {
    pose([100.0, 8.0, 130.0], [100.0, 2.0, 100.0])
}

/// A view of the far building, from where the farm is out of reach.
pub fn far_view() -> Pose {
    pose([3000.0, 8.0, 3030.0], [3000.0, 2.0, 3000.0])
}

/// Gives an app a sun and a floating origin, and runs it at 30 frames a second.
pub fn set_up_as_game(app: &mut HeadlessApp) {
    app.world_mut().init_resource::<FloatingOrigin>();
    app.set_frame_time(Duration::from_millis(33));
    app.add_sun(OVER_THE_SHOULDER);
}

/// A sunlit game that saves [`Door`] and [`Health`], with pictures of 160 by 90 pixels.
pub fn farm_game(world: &ScratchWorld, backend: Backend) -> HeadlessApp {
    let mut app = world.app(backend, [160, 90], DebugView::Lit);
    app.app.save_component::<Door>().save_component::<Health>();
    set_up_as_game(&mut app);
    app
}
