//! Vegetation, in play and in pictures.

mod extending;
mod levels_of_detail;
mod pictures;
mod playing;
mod seasons;

use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::keep;
use wold_testkit::prelude::*;

/// The key that makes a layer magenta, so that it can be told from the ground.
const MAGENTA: &str = "colors = ['#ff10ff', '#ff10ff']";

fn is_magenta([red, green, blue]: [u8; 3]) -> bool {
    red.min(blue) > green.saturating_add(12)
}

/// A `[[vegetation]]` table with one variant. Each of `keys` is a line of TOML.
fn layer_table(name: &str, keys: &[&str]) -> String {
    format!("\n[[vegetation]]\nname = '{name}'\nvariants = 1\n{}\n", keys.join("\n"))
}

/// A `[[plant]]` table, which places one plant of a layer.
fn plant_table(layer: &str, x: f32, z: f32) -> String {
    format!(
        "[[plant]]\nid = '{layer}{x}{z}'\nvegetation = '{layer}'\nat = [{x}, {z}]\nvariant = 0\n"
    )
}

/// An app with no wind and no morphing, so that pictures repeat.
fn still_app(world: &ScratchWorld, backend: Backend, size: [u32; 2]) -> HeadlessApp {
    let mut app = world.app(backend, size, DebugView::Lit);
    app.resource_mut::<Wind>().strength = 0.0;
    app.resource_mut::<TerrainSettings>().morph = false;
    app
}

/// Takes a settled picture, and keeps it under `name`.
fn kept_picture(app: &mut HeadlessApp, name: &str) -> RgbImage {
    let picture = app.settled_picture();
    keep(name, &[&picture]);
    picture
}
