//! Water in a game, on a server and in pictures.

mod pictures;
mod playing;

use wold_testkit::prelude::*;

/// A river that runs east through a lake at 0,0 and on to the sea, which starts at about x = 120.
const LAYER: &str = "
river = [
    { id = 'upper', points = [[-190, -20], [-120, 10], [-70, 0], [-10, 0]], width = 7, depth = 1.5 },
    { id = 'lower', points = [[10, 0], [70, -15], [130, 0]], width = 7, depth = 1.5 },
]
lake = [{ id = 'mere', polygon = [[-25, -20], [25, -25], [22, 20], [-20, 25]], level = 5.2, depth = 3 }]
";

/// Falls to the east, and steeply once it is under the sea.
fn coast(x: f32, z: f32) -> f32 {
    6.0 - x / 20.0 - (x - 125.0).max(0.0) / 3.0 + 0.4 * (z / 9.0).sin() * (x / 13.0).cos()
}

/// A [`coast`] of 400 m with the water of [`LAYER`], and a sea at 0.
fn coast_world() -> ScratchWorld {
    let world = ScratchWorld::from_heights(1.0, 200, "", coast);
    world.edit_manifest(|text| text.replace("# sea_level = 0.0", "sea_level = 0.0"));
    world.with_layer(LAYER)
}
