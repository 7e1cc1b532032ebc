//! What the names in an imported map's `as` mean.

use std::path::Path;

use wold_core::{Error, Result, closest_word};

/// What a name in `--as` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// A material's weight, by its index.
    Material(usize),
    /// A vegetation layer's probability, by its index.
    Vegetation(usize),
    /// Red, green and blue.
    Color,
    /// White where there is no ground.
    Holes,
    /// Nothing.
    Unused,
}

impl Channel {
    /// Reads names, given those of a world's materials and vegetation layers.
    pub fn parse_all(
        names: &[String],
        [materials, layers]: [Vec<&str>; 2],
        world: &Path,
    ) -> Result<Vec<Self>> {
        let mut channels = Vec::new();
        for name in names.iter().map(|name| name.trim()) {
            let own = materials
                .iter()
                .position(|known| *known == name)
                .map(Self::Material)
                .or(layers.iter().position(|known| *known == name).map(Self::Vegetation));
            let channel = match (own, name) {
                (Some(own), _) => own,
                (_, "color" | "colour") => Self::Color,
                (_, "holes" | "hole") => Self::Holes,
                (_, "-" | "_" | "") => Self::Unused,
                _ => {
                    let known = [&materials[..], &layers, &["color", "holes", "-"]].concat();
                    let help = closest_word(name, known.iter().copied()).map_or_else(
                        || format!("add it to world.toml, or use one of: {}", known.join(", ")),
                        |word| format!("did you mean `{word}`?"),
                    );
                    return Err(Error::new(
                        world,
                        format!("there is no material or vegetation layer `{name}`"),
                        help,
                    ));
                }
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
        match channels.iter().all(|&channel| channel == Self::Unused) {
            true => Err(Error::new(
                world,
                "nothing is named",
                "name a material, a vegetation layer, `color` or `holes`",
            )),
            false => Ok(channels),
        }
    }

    /// How many of an image's channels it takes.
    pub fn width(self) -> usize {
        if self == Self::Color { 3 } else { 1 }
    }
}
