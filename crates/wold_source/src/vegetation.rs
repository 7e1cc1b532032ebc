//! The `[[vegetation]]` layers of `world.toml`.

use serde::{Deserialize, Serialize};
use wold_core::Error;
use wold_flora::Dna;
use wold_terrain::{Band, Rule};
use wold_vegetation::species::Collider;
use wold_vegetation::{Companions, Habitat, Instance, MAX_LAYERS, Pattern, most_density};

use crate::faults::{Faults, suggestion};
use crate::manifest::{Manifest, parse_color};
use crate::{SourceWorld, assets};

/// The most instances on a square metre, of a layer that is stored and of a detail.
const MOST_DENSITY: [f32; 2] = [1.0, 100.0];
const ROCK: &str = "rock";
/// The version of `scatter` that has a progressive pattern. Version 1 has a scaled one.
const PROGRESSIVE_SCATTER: u32 = 2;
/// A scaled pattern has room for this many times the density that it was laid out for.
const PATTERN_ROOM: f32 = 1.9;

/// A kind of plant or rock, and where it stands. `docs/vegetation.md` explains each key.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "the manual has them")]
pub struct Vegetation {
    pub name: String,
    id: Option<String>,
    species: Option<String>,
    model: Option<String>,
    pub density: f32,
    pattern_density: Option<f32>,
    spacing: Option<f32>,
    #[serde(default)]
    pub detail: bool,
    pub distance: Option<f32>,
    scale: Option<[f32; 2]>,
    age: Option<[f32; 2]>,
    variants: Option<u32>,
    pub blades: Option<u32>,
    colors: Option<[String; 2]>,
    pub collider: Option<Collider>,
    pub sway: Option<f32>,
    #[serde(default)]
    pub wind_weights: bool,
    slope: Option<Band>,
    height: Option<Band>,
    noise_size: Option<f32>,
    materials: Option<Vec<String>>,
    hidden_by: Option<Vec<String>>,
    floor: Option<String>,
    companions: Option<Ring>,
    probability: Option<f32>,
    #[serde(default, rename = "stand")]
    stands: Vec<Rule>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Ring {
    layer: String,
    count: f32,
    radius: f32,
}

/// What a layer's meshes are made from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum Origin {
    /// Generated rocks.
    Rock,
    /// A built-in species, by its name.
    Species(String),
    /// A DNA file, by its path within the world.
    Dna(String),
    /// A glTF file, likewise.
    Model(String),
}

impl Vegetation {
    /// What its meshes are made from.
    pub fn origin(&self) -> Origin {
        let written =
            assets::tidy(self.species.as_ref().or(self.model.as_ref()).map_or("", String::as_str));
        let lower = written.to_ascii_lowercase();
        match () {
            () if self.model.is_some() || lower.ends_with(".glb") || lower.ends_with(".gltf") => {
                Origin::Model(written)
            }
            () if lower == ROCK => Origin::Rock,
            () if written.contains(['/', '.']) => Origin::Dna(written),
            () => Origin::Species(lower),
        }
    }

    /// The key that says so.
    pub fn origin_key(&self) -> &'static str {
        if self.model.is_some() { "model" } else { "species" }
    }

    /// What its instances' places and ids follow from: its `id`, or else its name.
    pub fn id(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }

    /// The density that its default spacing, and the scale of a scaled pattern, follow from.
    fn pattern_density(&self) -> f32 {
        self.pattern_density.map_or(self.density, |kept| kept.max(self.density / PATTERN_ROOM))
    }

    /// The least metres between two instances.
    pub fn spacing(&self) -> f32 {
        let density = self.pattern_density();
        let default = if density > 0.0 { (0.55 / density.sqrt()).min(30.0) } else { 1.0 };
        self.spacing.unwrap_or(default)
    }

    /// What multiplies its meshes' size, and the least and greatest size of an instance beside that.
    pub fn sizes(&self) -> (f32, [f32; 2]) {
        let [low, high] = self.scale.unwrap_or([0.8, 1.25]);
        let middle = (low * high).sqrt();
        (middle, [low / middle, high / middle])
    }

    /// The age of its youngest and oldest variant.
    pub fn ages(&self) -> [f32; 2] {
        self.age.unwrap_or(if self.detail { [1.0; 2] } else { [0.8, 1.0] })
    }

    /// How many shapes its instances share.
    pub fn variants(&self) -> usize {
        self.variants.unwrap_or(if self.detail { 1 } else { 3 }) as usize
    }

    /// In sRGB, its colour with no tint and with full tint, if it names them.
    pub fn colors(&self) -> Option<[[u8; 3]; 2]> {
        let [plain, tinted] = self.colors.as_ref()?;
        Some([parse_color(plain)?, parse_color(tinted)?])
    }

    fn limits(&self) -> Rule {
        let mut rule = Rule::default();
        (rule.slope, rule.height, rule.noise_size) =
            (self.slope, self.height, self.noise_size.unwrap_or(rule.noise_size));
        rule
    }

    fn check(&self, world: &Manifest, table: &str, faults: &mut Faults) {
        let key = |name: &str| format!("{table}.{name}");
        faults.require(
            self.species.is_some() != self.model.is_some(),
            &key("model"),
            "a layer has either a `species` or a `model`",
        );
        if let Origin::Species(name) = self.origin()
            && self.species.is_some()
            && Dna::species(&name).is_none()
        {
            let known: Vec<&str> = Dna::species_names().chain([ROCK]).collect();
            faults.require(
                false,
                &key("species"),
                &format!("there is no species `{name}`; {}", suggestion(&name, known.into_iter())),
            );
        }
        let most = MOST_DENSITY[usize::from(self.detail)];
        let hint = if self.detail { "" } else { "; grass and flowers take `detail = true`" };
        faults.require(
            (0.0..=most).contains(&self.density),
            &key("density"),
            &format!(
                "`density` counts instances on a square metre, and is not from 0 to {most}{hint}"
            ),
        );
        faults.within(&key("pattern_density"), self.pattern_density, 0.0, most);
        faults.within(&key("spacing"), self.spacing, 0.02, 100.0);
        let fitting = most_density(self.spacing());
        faults.require(
            self.density > most || self.density.is_nan() || self.density <= fitting * 1.001,
            &key("density"),
            &format!(
                "at a `spacing` of {} m, `density` can be at most {fitting:.4}",
                self.spacing()
            ),
        );
        faults.within(&key("distance"), self.distance, 1.0, 100_000.0);
        let is_sound =
            |[low, high]: [f32; 2]| low >= 1e-4 && (low..=(8.0 * low).min(1e3)).contains(&high);
        faults.require(self.scale.is_none_or(is_sound), &key("scale"), "`scale` is [least, most], from 0.0001 to 1000, and its most is up to 8 times its least");
        faults.require(
            self.age.is_none_or(|[low, high]| 0.0 <= low && low <= high && high <= 1.0),
            &key("age"),
            "`age` is [youngest, oldest], from 0 to 1",
        );
        faults.within(
            &key("variants"),
            self.variants.map(|count| count as f32),
            1.0,
            Instance::MAX_VARIANTS as f32,
        );
        faults.within(&key("blades"), self.blades.map(|count| count as f32), 1.0, 200.0);
        let is_grown = matches!(self.origin(), Origin::Species(_) | Origin::Dna(_));
        faults.require(
            self.blades.is_none() || self.detail && is_grown,
            &key("blades"),
            "`blades` is for a plant's `species`, with `detail = true`",
        );
        faults.require(
            self.colors.is_none() || self.colors().is_some(),
            &key("colors"),
            "`colors` is two colours, like [\"#5a7a34\", \"#9a8f4e\"]",
        );
        faults.within(&key("sway"), self.sway, 0.0, 10.0);
        faults.within(&key("probability"), self.probability, 0.0, 1.0);
        let stands = self
            .stands
            .iter()
            .enumerate()
            .map(|(number, rule)| (key(&format!("stand.{number}")), *rule));
        for (keys, rule) in stands.chain([(table.to_owned(), self.limits())]) {
            faults.0.extend(rule.validate().err().map(|cause| (keys, cause)));
        }
        let materials = world.materials.iter().map(|material| material.name.as_str());
        for (list, names) in [
            ("materials", self.materials.as_deref()),
            ("hidden_by", self.hidden_by.as_deref()),
            ("floor", Some(self.floor.as_slice())),
        ] {
            for name in names
                .unwrap_or_default()
                .iter()
                .filter(|name| materials.clone().all(|known| known != *name))
            {
                faults.require(
                    false,
                    &key(list),
                    &format!(
                        "there is no material `{name}`; {}",
                        suggestion(name, materials.clone())
                    ),
                );
            }
        }
        if let Some(Ring { layer, count, radius }) = &self.companions {
            let solid = world
                .vegetation
                .iter()
                .filter(|other| !other.detail)
                .map(|other| other.name.as_str());
            faults.require(!self.detail, &key("companions"), "a detail has no companions");
            faults.require(
                solid.clone().any(|name| name == layer),
                &key("companions"),
                &format!(
                    "there is no layer `{layer}` that is not a detail; {}",
                    suggestion(layer, solid.clone())
                ),
            );
            faults.within(&key("companions.count"), Some(*count), 0.0, 16.0);
            faults.within(&key("companions.radius"), Some(*radius), 0.1, 50.0);
        }
    }
}

pub(crate) fn check(world: &Manifest, faults: &mut Faults) {
    faults.require(
        world.scatter.is_none_or(|version| (1..=PROGRESSIVE_SCATTER).contains(&version)),
        "scatter",
        &format!("`scatter` is not a version that this Wold has: 1 to {PROGRESSIVE_SCATTER}"),
    );
    faults.require(
        world.vegetation.len() <= MAX_LAYERS,
        &format!("vegetation.{MAX_LAYERS}"),
        &format!("a world has at most {MAX_LAYERS} vegetation layers"),
    );
    for (index, layer) in world.vegetation.iter().enumerate() {
        let table = format!("vegetation.{index}");
        let mut others = world.vegetation[..index]
            .iter()
            .map(|other| &other.name)
            .chain(world.materials.iter().map(|material| &material.name));
        faults.require(
            others.all(|other| *other != layer.name),
            &format!("{table}.name"),
            "a material or an earlier layer has this name",
        );
        faults.0.extend(
            crate::layers::name_fault(&layer.name).map(|cause| (format!("{table}.name"), cause)),
        );
        let mut earlier = world.vegetation[..index].iter().filter(|other| other.name != layer.name);
        if let Some(other) = earlier.find(|other| other.id() == layer.id()) {
            let cause = format!(
                "`{}` and `{}` both have the id `{}`, which is the name of a layer with no `id`; \
                 give the newer one another `id`",
                other.name,
                layer.name,
                layer.id()
            );
            faults.require(false, &format!("{table}.id"), &cause);
        }
        layer.check(world, &table, faults);
    }
}

#[doc(hidden)]
impl SourceWorld {
    /// Its vegetation layers.
    pub fn vegetation(&self) -> &[Vegetation] {
        &self.manifest.vegetation
    }

    /// The index of a vegetation layer, or else the cause and mend of a fault.
    pub fn vegetation_named(&self, name: &str) -> Result<usize, (String, String)> {
        let names = self.vegetation().iter().map(|layer| layer.name.as_str());
        names.clone().position(|known| known == name).ok_or_else(|| {
            let help = if self.vegetation().is_empty() {
                "add a [[vegetation]] to world.toml".into()
            } else {
                suggestion(name, names)
            };
            (format!("there is no vegetation layer `{name}`"), help)
        })
    }

    /// A fault at the line of a key of a vegetation layer.
    pub fn vegetation_fault(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.toml
            .at_keys(&format!("vegetation.{index}.{key}"), Error::new(&self.toml.file, cause, help))
    }

    fn material_bits(&self, names: &[String]) -> u32 {
        self.materials()
            .iter()
            .enumerate()
            .map(|(index, material)| u32::from(names.contains(&material.name)) << index)
            .sum()
    }

    /// The points that a layer's instances are picked from.
    pub fn pattern(&self, layer: &Vegetation) -> Pattern {
        // Details have no ids to keep, and need a finer pattern than the progressive one.
        if self.manifest.scatter == Some(PROGRESSIVE_SCATTER) && !layer.detail {
            Pattern::Progressive
        } else {
            Pattern::Scaled { density: layer.pattern_density() }
        }
    }

    /// Where a layer grows.
    pub fn habitat(&self, layer: &Vegetation) -> Habitat {
        Habitat {
            limits: layer.limits(),
            materials: layer.materials.as_ref().map_or(u32::MAX, |names| self.material_bits(names)),
            stands: layer.stands.clone(),
            probability: layer.probability.unwrap_or(1.0),
            floor: self
                .materials()
                .iter()
                .position(|material| Some(&material.name) == layer.floor.as_ref()),
            is_detail: layer.detail,
        }
    }

    /// A bit for each material that takes a layer away: those that it names, or else all that it does not grow on.
    pub fn hidden_by(&self, layer: &Vegetation) -> u32 {
        layer.hidden_by.as_ref().map_or_else(
            || !self.material_bits(layer.materials.as_deref().unwrap_or_default()),
            |names| self.material_bits(names),
        )
    }

    /// What stands around each of a layer's instances.
    pub fn companions(&self, layer: &Vegetation) -> Option<Companions> {
        let Ring { layer, count, radius } = layer.companions.as_ref()?;
        Some(Companions {
            layer: self.vegetation_named(layer).ok()?,
            count: *count,
            radius: *radius,
        })
    }
}
