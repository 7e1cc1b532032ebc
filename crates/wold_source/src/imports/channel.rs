//! What the names in an imported map's `as` mean.

use std::path::Path;

use wold_core::{Error, Result, closest_word};

/// What a name in `--as` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// A material's weight, by the material's index.
    Material(usize),
    /// A vegetation layer's probability, by the layer's index.
    Vegetation(usize),
    /// Red, green and blue.
    Color,
    /// White where there is no ground.
    Holes,
    /// A channel that is skipped.
    Unused,
}

impl Channel {
    /// Reads a list of names, in which each may occur once.
    ///
    /// `known` has the names of a world's materials, and those of its vegetation layers. Errors
    /// name the folder `world`.
    pub fn parse_all(names: &[String], known: [Vec<&str>; 2], world: &Path) -> Result<Vec<Self>> {
        let [materials, layers] = known;
        let mut channels = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let Some(channel) = Self::parse(name, &materials, &layers) else {
                let cause = format!("there is no material or vegetation layer `{name}`");
                return Err(Error::new(world, cause, suggestion(name, &materials, &layers)));
            };
            if channel != Self::Unused && channels.contains(&channel) {
                return Err(Error::new(
                    world,
                    format!("`{name}` is named twice"),
                    "name each once",
                ));
            }
            channels.push(channel);
        }
        if channels.iter().all(|&channel| channel == Self::Unused) {
            let help = "name a material, a vegetation layer, `color` or `holes`";
            return Err(Error::new(world, "nothing is named", help));
        }
        Ok(channels)
    }

    /// Reads one name. A world's own names come before the built-in ones.
    fn parse(name: &str, materials: &[&str], layers: &[&str]) -> Option<Self> {
        if let Some(index) = materials.iter().position(|known| *known == name) {
            return Some(Self::Material(index));
        }
        if let Some(index) = layers.iter().position(|known| *known == name) {
            return Some(Self::Vegetation(index));
        }
        match name {
            "color" | "colour" => Some(Self::Color),
            "holes" | "hole" => Some(Self::Holes),
            "-" | "_" | "" => Some(Self::Unused),
            _ => None,
        }
    }

    /// How many of an image's channels this one takes.
    pub fn width(self) -> usize {
        if self == Self::Color { 3 } else { 1 }
    }
}

/// The help for a name that means nothing.
fn suggestion(name: &str, materials: &[&str], layers: &[&str]) -> String {
    let known = [materials, layers, &["color", "holes", "-"]].concat();
    match closest_word(name, known.iter().copied()) {
        Some(word) => format!("did you mean `{word}`?"),
        None => format!("add it to world.toml, or use one of: {}", known.join(", ")),
    }
}
