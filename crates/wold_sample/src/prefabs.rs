//! The sample's prefabs: buildings that bring their own ground.

use crate::houses::KINDS;

/// Metres of flat ground around a building, and of bank around that.
const APRON: f32 = 0.8;
const BANK: f32 = 2.6;

const OTHERS: &str = r#"
[[prefab]]
name = "market_stall"
model = "assets/stall.glb"
part = [
    { model = "assets/barrel.glb", at = [2.1, 0, 0.4] },
    { model = "assets/crate.glb", at = [-2.1, 0, 0.7], yaw = 20 },
]

[[prefab]]
name = "pool"
model = "assets/pool.glb"
stamp = [
    { size = [12.6, 10.6], soft = 2.5, level = true },
    { size = [8.8, 6.8], soft = 0.7, material = "cobbles" },
    { size = [5.7, 3.7], hole = true },
]
"#;

/// A level pad, with trodden ground along the walls.
fn building(name: &str, [length, width]: [f32; 2], more: &str) -> String {
    let grown =
        |metres: f32| format!("[{:.1}, {:.1}]", length + 2.0 * metres, width + 2.0 * metres);
    format!(
        "\n[[prefab]]\nname = \"{name}\"\nmodel = \"assets/{name}.glb\"\n{more}stamp = [\n    {{ size = {}, soft = {BANK}, level = true }},\n    {{ size = {}, soft = 1.8, material = \"track\", opacity = 0.7, tint = 0.5 }},\n]\n",
        grown(APRON + BANK),
        grown(2.0),
    )
}

/// The text of their layer file.
pub(crate) fn layer() -> String {
    let houses = KINDS.map(|(name, house)| {
        building(
            name,
            [house.length, house.width],
            if name == "cottage" { "properties.Home = { beds = 3 }\n" } else { "" },
        )
    });
    format!("format = 1\n{}{}{OTHERS}", houses.concat(), building("chapel", [7.6, 18.0], ""))
}

pub(crate) fn has(name: &str) -> bool {
    layer().contains(&format!("name = \"{name}\""))
}
