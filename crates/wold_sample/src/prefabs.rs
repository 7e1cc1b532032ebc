//! The sample's prefabs: buildings that bring their own ground.

use crate::houses::KINDS;

/// Metres of flat ground around a building.
const APRON: f32 = 0.8;
/// Metres of bank around the flat ground.
const BANK: f32 = 2.6;

/// The TOML of the prefabs that are not buildings.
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

[[prefab]]
name = "pond"
properties.Pond = { radius = 4.6, height = -0.25 }
stamp = [
    { size = [15, 15], soft = 2.5, level = true },
    { radius = 4.6, soft = 2.8, depth = 1.9 },
    { radius = 4.8, soft = 0.8, material = "gravel" },
]
"#;

/// The TOML of a building's prefab: a level pad, with trodden ground along the walls. `extra_keys` is more TOML.
fn building(name: &str, length: f32, width: f32, extra_keys: &str) -> String {
    let grown =
        |metres: f32| format!("[{:.1}, {:.1}]", length + 2.0 * metres, width + 2.0 * metres);
    let pad = grown(APRON + BANK);
    let trodden = grown(2.0);
    format!(
        r#"
[[prefab]]
name = "{name}"
model = "assets/{name}.glb"
properties.LitAtNight = {{}}
{extra_keys}stamp = [
    {{ size = {pad}, soft = {BANK}, level = true }},
    {{ size = {trodden}, soft = 1.8, material = "track", opacity = 0.7, tint = 0.5 }},
]
"#
    )
}

/// The text of the layer file that holds every prefab.
pub(crate) fn layer() -> String {
    let mut text = "format = 1\n".to_owned();
    for (name, house) in KINDS {
        let properties = if name == "cottage" { "properties.Home = { beds = 3 }\n" } else { "" };
        text += &building(name, house.length, house.width, properties);
    }
    text += &building("chapel", 7.6, 18.0, "");
    text + OTHERS
}

/// Whether there is a prefab with this name.
pub(crate) fn exists(name: &str) -> bool {
    layer().contains(&format!("name = \"{name}\""))
}
