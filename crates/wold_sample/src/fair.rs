//! The fair on Eastmere's green: a villager, armour, an ice statue, bottles and a screen.

use glam::Vec2;

use crate::layout::in_eastmere;

/// Each material file's name and text.
const MATERIALS: [(&str, &str); 10] = [
    ("armour", "kind = \"cook-torrance\"\nrtnl = \"armour_rtnl.png\"\ndiffuse = 0.3\nrim = 0.15\n"),
    (
        "feathers",
        "kind = \"cook-torrance\"\nramp = \"feathers\"\nroughness = 0.4\nreflectance = 0.12\ntint = 0.8\nrim = 0.9\nrim_power = 3\n",
    ),
    (
        "skin",
        "kind = \"cook-torrance\"\nramp = \"skin\"\nroughness = 0.32\nreflectance = 0.03\nrim = 0.25\n",
    ),
    ("eyes", "kind = \"cook-torrance\"\nramp = \"skin\"\nroughness = 0.07\nreflectance = 0.03\n"),
    (
        "gold",
        "kind = \"cook-torrance\"\ncolor = \"#ffc356\"\nroughness = 0.2\nreflectance = 1\ntint = 1\ndiffuse = 0.15\n",
    ),
    (
        "ice",
        "kind = \"glass\"\nior = 1.31\ncolor = \"#d2ecf8\"\ndepth = 0.3\ncloudiness = 0.3\nroughness = 0.08\n",
    ),
    ("green_glass", "kind = \"glass\"\ncolor = \"#63bd6a\"\ndepth = 0.08\n"),
    ("amber_glass", "kind = \"glass\"\ncolor = \"#e8a040\"\ndepth = 0.1\n"),
    ("clear_glass", "kind = \"glass\"\ncolor = \"#f2fafa\"\n"),
    ("screen", "kind = \"video\"\nfilm = \"sunset.wfilm\"\nfit = \"crop\"\nreach = 30\n"),
];

/// Each thing's name, its place and yaw on the green, and its prefab's other keys.
const THINGS: [(&str, [f32; 2], f32, &str); 5] = [
    (
        "villager",
        [-1.6, -6.4],
        5.0,
        "materials = { skin = \"assets/skin.toml\", eyes = \"assets/eyes.toml\", brass = \"assets/gold.toml\" }\nproperties.Face = { seed = 1 }\n",
    ),
    (
        "armour",
        [-3.1, -6.9],
        15.0,
        "materials = { armour = \"assets/armour.toml\", plume = \"assets/feathers.toml\" }\n",
    ),
    ("ice_statue", [3.3, -6.6], -70.0, "materials.ice = \"assets/ice.toml\"\n"),
    (
        "bottles",
        [-0.5, -5.9],
        0.0,
        "materials = { \"green glass\" = \"assets/green_glass.toml\", \"amber glass\" = \"assets/amber_glass.toml\", \"clear glass\" = \"assets/clear_glass.toml\" }\n",
    ),
    ("screen", [-1.6, -11.5], 8.0, "materials.screen = \"assets/screen.toml\"\n"),
];

/// By their paths within the world. Without a converted [film](crate::film), the screen stays dark.
pub fn files(film: Option<Vec<u8>>) -> Vec<(String, Vec<u8>)> {
    let mut layer = "format = 1\n".to_owned();
    for (name, at, yaw, keys) in THINGS {
        let (keys, (Vec2 { x, y: z }, yaw)) = (
            if name == "screen" && film.is_none() { "" } else { keys },
            in_eastmere(at.into(), yaw),
        );
        layer += &format!(
            "\n[[prefab]]\nname = \"{name}\"\nmodel = \"assets/{name}.glb\"\n{keys}\n[[object]]\nid = \"fair_{name}\"\nprefab = \"{name}\"\nat = [{x:.2}, {z:.2}]\nyaw = {yaw:.1}\n"
        );
    }
    let assets = [
        ("villager.glb", crate::character()),
        ("armour.glb", crate::armour()),
        ("armour_rtnl.png", crate::armour_rtnl()),
        ("ice_statue.glb", crate::ice_statue()),
        ("bottles.glb", crate::bottles()),
        ("screen.glb", crate::screen()),
    ];
    let assets = assets
        .into_iter()
        .chain(film.map(|film| ("sunset.wfilm", film)))
        .map(|(name, bytes)| (format!("assets/{name}"), bytes));
    let materials = MATERIALS.map(|(name, text)| (format!("assets/{name}.toml"), text.into()));
    assets.chain(materials).chain([("layers/fair.toml".into(), layer.into_bytes())]).collect()
}
