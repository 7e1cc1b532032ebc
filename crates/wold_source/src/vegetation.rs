//! The `[[vegetation]]` layers of `world.toml`.

use serde::{Deserialize, Serialize};
use wold_core::Error;
use wold_flora::Dna;
use wold_schema::{KeyErrors, Target, choice, schema};
use wold_terrain::{Band, Rule};
use wold_vegetation::species::ColliderKind;
use wold_vegetation::{Companions, Habitat, Instance, MAX_LAYERS, Pattern, max_density};

use crate::diagnostics::suggestion;
use crate::manifest::Manifest;
use crate::material::parse_color;
use crate::{SourceWorld, assets, layers};

/// The most instances on a square metre, of a layer that is stored.
const MAX_DENSITY: f32 = 1.0;
/// The most instances on a square metre, of a detail.
const MAX_DETAIL_DENSITY: f32 = 100.0;
/// The `species` of generated rocks.
const ROCK: &str = "rock";
/// The `species` of generated outcrops.
const CRAG: &str = "crag";
/// The `species` of generated fallen trunks.
const LOG: &str = "log";
/// The version of `scatter` that has a progressive pattern. Version 1 has a scaled one.
const PROGRESSIVE_SCATTER: u32 = 2;
/// A scaled pattern has room for this many times the density that it was laid out for.
const PATTERN_ROOM: f32 = 1.9;

schema! {
    /// A `[[vegetation]]`: a kind of plant or rock, and where it stands.
    #[non_exhaustive]
    pub struct Vegetation {
        /// What games and commands call the layer.
        #[key(hidden)]
        pub name: String,
        /// What its trees' places and ids follow from: its `name` by default. `wold rename` sets it
        /// to the old name.
        #[key(hidden)]
        id: Option<String>,
        /// A built-in species, `rock`, `crag`, `log`, or a DNA file.
        #[key(refers_to(Target::Species), only_if_set)]
        pub species: Option<String>,
        /// A glTF file, in place of `species`.
        #[key(refers_to(Target::MODEL), only_if_set)]
        pub model: Option<String>,
        /// Instances on a square metre at full probability: at most 0.6 / `spacing`², and at most 1
        /// unless the layer is a detail.
        #[key(range(0.0..=MAX_DETAIL_DENSITY as f64), form_range(1e-5..=MAX_DETAIL_DENSITY as f64), unit(" / m²"))]
        pub density: f32,
        /// The density that the pattern was laid out for, which keeps trees in place when `density`
        /// changes.
        #[key(hidden)]
        pattern_density: Option<f32>,
        /// The least metres between two instances: 0.55 / √`density` by default.
        #[key(range(0.02..=100.0), unit(" m"), initial(&[1.0]))]
        pub spacing: Option<f32>,
        /// Multiplies what the stands give. With 0 the layer grows only where it is painted.
        #[key(range(0.0..=1.0))]
        pub probability: f32 = 1.0,
        /// For grass and flowers, which are placed near the camera as the game runs. They cast no
        /// shadow and cannot be felled.
        pub detail: bool = false,
        /// The least and the greatest size of an instance. The greatest is up to 8 times the least.
        #[key(range(1e-4..=1e3))]
        scale: [f32; 2] = [0.8, 1.25],
        /// The age of the youngest and the oldest variant: 0.8 and 1 by default, or 1 for a detail.
        #[key(range(0.0..=1.0), initial(&[0.8, 1.0]))]
        age: Option<[f32; 2]>,
        /// How many individuals are grown: 3 by default, or 1 for a detail.
        #[key(range(1.0..=Instance::MAX_VARIANTS as f64), initial(&[3.0]))]
        variants: Option<u32>,
        /// The layer's mean colour, and that where a stamp gives it full tint.
        #[key(color)]
        colors: Option<[String; 2]>,
        /// The most metres from which the layer shows. By default that follows from its size.
        #[key(range(1.0..=100_000.0), unit(" m"), initial(&[500.0]))]
        pub distance: Option<f32>,
        /// How much the wind moves it. 0 holds it still.
        #[key(range(0.0..=10.0), implied(1.0))]
        pub sway: Option<f32>,
        /// How far each instance leans with the ground: 0 stays upright, and 1 stands at right angles
        /// to the slope. A layer that leans has no impostors.
        #[key(range(0.0..=1.0))]
        pub align: f32 = 0.0,
        /// The share of each instance's height that lies beneath the ground.
        #[key(range(0.0..=0.9))]
        pub sink: f32 = 0.0,
        /// What bodies meet. By default that follows from its shape.
        pub collider: Option<ColliderChoice>,
        /// The materials that it grows on: all by default.
        #[key(refers_to(Target::Material))]
        materials: Option<Vec<String>>,
        /// The materials that hide it where a stamp lays them: by default, all that it does not
        /// grow on, and none if it has no `materials`.
        #[key(refers_to(Target::Material))]
        hidden_by: Option<Vec<String>>,
        /// A material that is laid beneath it.
        #[key(refers_to(Target::Material))]
        floor: Option<String>,
        /// The band of degrees within which it grows.
        #[key(form_range(0.0..=90.0))]
        slope: Option<Band>,
        /// The band of heights within which it grows.
        #[key(form_range(-1e4..=1e4))]
        height: Option<Band>,
        /// The band of metres from the waterline of a river or a lake within which it grows.
        #[key(form_range(-200.0..=200.0))]
        water: Option<Band>,
        /// Lets it stand in lakes and the sea, and a detail in rivers too.
        in_water: bool = false,
        /// Metres across the blotches of the noise that jitters `slope`, `height` and `water`.
        #[key(range(Rule::NOISE_SIZES), unit(" m"))]
        noise_size: f32 = Rule::DEFAULT_NOISE_SIZE,
        /// Makes grass a tuft of this many plain blades, which is the cheapest to draw.
        #[key(range(1.0..=200.0), only_if_set)]
        pub blades: Option<u32>,
        /// Reads a model's wind weights from `TEXCOORD_1`, in place of deriving them from its shape.
        #[key(only_if_set)]
        pub wind_weights: bool = false,
        /// `{ layer, count, radius }`: each instance is ringed by up to 16 of another layer, within
        /// up to 50 m.
        #[key(only_if_set)]
        companions: Option<CompanionRing>,
        /// Rules, of which the strongest gives the layer's probability. With none it grows everywhere.
        stands as "stand": Vec<Rule>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        self.check_species(errors);
        self.check_density(errors);
        self.check_appearance(errors);
        Band::check_ends(self.slope, "slope", errors);
        Band::check_ends(self.height, "height", errors);
        Band::check_water(self.water, errors);
    }
}

schema! {
    /// The instances of another layer that stand around each instance of one.
    struct CompanionRing {
        /// The layer that they belong to, which is not a detail.
        #[key(refers_to(Target::Vegetation))]
        layer: String,
        /// How many there are.
        #[key(range(0.0..=16.0))]
        count: f32,
        /// The metres within which they stand.
        #[key(range(0.1..=50.0), unit(" m"))]
        radius: f32,
    }
}

/// The `collider` key of a vegetation layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ColliderChoice(pub ColliderKind);
choice!(ColliderChoice);

/// What a vegetation layer's meshes are made from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub enum MeshSource {
    /// Generated rocks.
    Rock,
    /// A built-in species, by its name.
    Species(String),
    /// A DNA file, by its path within the world.
    Dna(String),
    /// A glTF file, by its path within the world.
    Model(String),
    /// Generated fallen trunks.
    Log,
    /// Generated outcrops.
    Crag,
}

impl Vegetation {
    /// What the layer's meshes are made from.
    pub fn mesh_source(&self) -> MeshSource {
        let written = self.species.as_deref().or(self.model.as_deref()).unwrap_or_default();
        let name = assets::baked_name(written);
        let lower = name.to_ascii_lowercase();
        if self.model.is_some() || assets::is_model(&name) {
            MeshSource::Model(name)
        } else if lower == ROCK {
            MeshSource::Rock
        } else if lower == CRAG {
            MeshSource::Crag
        } else if lower == LOG {
            MeshSource::Log
        } else if name.contains(['/', '.']) {
            MeshSource::Dna(name)
        } else {
            MeshSource::Species(lower)
        }
    }

    /// The key that says what the layer's meshes are made from: `model` or `species`.
    pub fn mesh_source_key(&self) -> &'static str {
        if self.model.is_some() { "model" } else { "species" }
    }

    /// What its instances' places and ids follow from: its `id`, or else its name.
    pub fn id(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }

    /// The collider that the layer asks for, if it names one.
    pub fn collider(&self) -> Option<ColliderKind> {
        self.collider.map(|choice| choice.0)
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
        let [low, high] = self.scale;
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

    /// The layer's `slope`, `height` and `water`, as a rule.
    fn limits(&self) -> Rule {
        let mut rule = Rule::default();
        rule.slope = self.slope;
        rule.height = self.height;
        rule.water = self.water;
        rule.noise_size = self.noise_size;
        rule
    }

    fn check_species(&self, errors: &mut KeyErrors) {
        if self.species.is_some() == self.model.is_some() {
            errors.add("model", "a layer has either a `species` or a `model`");
        }
        if let MeshSource::Species(name) = self.mesh_source()
            && self.species.is_some()
            && Dna::species(&name).is_none()
        {
            let known: Vec<&str> = Dna::species_names().chain([ROCK, CRAG, LOG]).collect();
            let help = suggestion(&name, known.into_iter());
            errors.add("species", format!("there is no species `{name}`; {help}"));
        }
    }

    fn check_density(&self, errors: &mut KeyErrors) {
        let most = if self.detail { MAX_DETAIL_DENSITY } else { MAX_DENSITY };
        let spacing = self.spacing();
        let fitting = max_density(spacing);
        if !(0.0..=most).contains(&self.density) {
            let hint = if self.detail { "" } else { "; grass and flowers take `detail = true`" };
            let cause = format!(
                "`density` counts instances on a square metre, and is not from 0 to {most}{hint}"
            );
            errors.add("density", cause);
        } else if self.density > fitting * 1.001 {
            let cause =
                format!("at a `spacing` of {spacing} m, `density` can be at most {fitting:.4}");
            errors.add("density", cause);
        }
        if let Some(density) = self.pattern_density {
            errors.require_within("pattern_density", density, 0.0..=most);
        }
    }

    /// Checks `scale`, `age`, `blades` and `colors`.
    fn check_appearance(&self, errors: &mut KeyErrors) {
        let [least, most] = self.scale;
        errors.require(
            least >= 1e-4 && (least..=(8.0 * least).min(1e3)).contains(&most),
            "scale",
            "`scale` is [least, most], from 0.0001 to 1000, and its most is up to 8 times its least",
        );
        if let Some([youngest, oldest]) = self.age {
            let is_in_order = 0.0 <= youngest && youngest <= oldest && oldest <= 1.0;
            errors.require(is_in_order, "age", "`age` is [youngest, oldest], from 0 to 1");
        }
        let is_grown = matches!(self.mesh_source(), MeshSource::Species(_) | MeshSource::Dna(_));
        if self.blades.is_some() && !(self.detail && is_grown) {
            errors.add("blades", "`blades` is for a plant's `species`, with `detail = true`");
        }
        if self.colors.is_some() && self.colors().is_none() {
            errors.add("colors", "`colors` is two colours, like [\"#5a7a34\", \"#9a8f4e\"]");
        }
    }

    /// Checks the layer's name and id against the world's materials and the `earlier` layers.
    fn check_identity(&self, world: &Manifest, earlier: &[Self], errors: &mut KeyErrors) {
        let is_taken = earlier.iter().any(|layer| layer.name == self.name)
            || world.materials.iter().any(|material| material.name == self.name);
        if is_taken {
            errors.add("name", "a material or an earlier layer has this name");
        }
        if let Some(cause) = layers::why_not_a_name(&self.name) {
            errors.add("name", cause);
        }
        let shares_id = |other: &&Self| other.name != self.name && other.id() == self.id();
        if let Some(other) = earlier.iter().find(shares_id) {
            let cause = format!(
                "`{}` and `{}` both have the id `{}`, which is the name of a layer with no `id`; \
                 give the newer one another `id`",
                other.name,
                self.name,
                self.id()
            );
            errors.add("id", cause);
        }
    }

    /// Checks that the world has each material that the layer names.
    fn check_material_names(&self, world: &Manifest, errors: &mut KeyErrors) {
        let known = world.materials.iter().map(|material| material.name.as_str());
        let lists = [
            ("materials", self.materials.as_deref().unwrap_or_default()),
            ("hidden_by", self.hidden_by.as_deref().unwrap_or_default()),
            ("floor", self.floor.as_slice()),
        ];
        for (key, names) in lists {
            for name in names {
                if known.clone().all(|known| known != name) {
                    let help = suggestion(name, known.clone());
                    errors.add(key, format!("there is no material `{name}`; {help}"));
                }
            }
        }
    }

    /// Checks that the layer and its companions are both stored, and not details.
    fn check_companions(&self, world: &Manifest, errors: &mut KeyErrors) {
        let Some(CompanionRing { layer, .. }) = &self.companions else { return };
        errors.require(!self.detail, "companions", "a detail has no companions");
        let stored = world.vegetation.iter().filter(|other| !other.detail);
        let names = stored.map(|other| other.name.as_str());
        if names.clone().all(|name| name != layer) {
            let help = suggestion(layer, names);
            let cause = format!("there is no layer `{layer}` that is not a detail; {help}");
            errors.add("companions", cause);
        }
    }
}

/// Checks what a world's vegetation layers say about one another, and about its materials.
pub(crate) fn check_layers(world: &Manifest, errors: &mut KeyErrors) {
    if !(1..=PROGRESSIVE_SCATTER).contains(&world.scatter) {
        let cause =
            format!("`scatter` is not a version that this Wold has: 1 to {PROGRESSIVE_SCATTER}");
        errors.add("scatter", cause);
    }
    if world.vegetation.len() > MAX_LAYERS {
        let cause = format!("a world has at most {MAX_LAYERS} vegetation layers");
        errors.add(&format!("vegetation.{MAX_LAYERS}"), cause);
    }
    for (index, layer) in world.vegetation.iter().enumerate() {
        errors.nested(format_args!("vegetation.{index}"), |errors| {
            layer.check_identity(world, &world.vegetation[..index], errors);
            layer.check_material_names(world, errors);
            layer.check_companions(world, errors);
        });
    }
}

impl SourceWorld {
    /// The world's vegetation layers.
    pub fn vegetation(&self) -> &[Vegetation] {
        &self.manifest.vegetation
    }

    /// The index of the vegetation layer `name`, or else the cause and the help of an error.
    pub fn vegetation_named(&self, name: &str) -> Result<usize, (String, String)> {
        let names = self.vegetation().iter().map(|layer| layer.name.as_str());
        if let Some(index) = names.clone().position(|known| known == name) {
            return Ok(index);
        }
        let help = if self.vegetation().is_empty() {
            "add a [[vegetation]] to world.toml".into()
        } else {
            suggestion(name, names)
        };
        Err((format!("there is no vegetation layer `{name}`"), help))
    }

    /// An error at the line of a `key` of the vegetation layer at `index`.
    pub fn vegetation_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        let error = Error::new(&self.toml.file, cause, help);
        self.toml.at_keys(&format!("vegetation.{index}.{key}"), error)
    }

    /// A mask with the bit of each material that is among `names`.
    fn material_bits(&self, names: &[String]) -> u32 {
        let mut bits = 0;
        for (index, material) in self.materials().iter().enumerate() {
            if names.contains(&material.name) {
                bits |= 1 << index;
            }
        }
        bits
    }

    /// The points that a layer's instances are picked from.
    pub fn pattern(&self, layer: &Vegetation) -> Pattern {
        // Details have no ids to keep, and need a finer pattern than the progressive one.
        if self.manifest.scatter == PROGRESSIVE_SCATTER && !layer.detail {
            Pattern::Progressive
        } else {
            Pattern::Scaled { density: layer.pattern_density() }
        }
    }

    /// Where a layer grows.
    pub fn habitat(&self, layer: &Vegetation) -> Habitat {
        let index_of =
            |name: &String| self.materials().iter().position(|known| known.name == *name);
        Habitat {
            limits: layer.limits(),
            materials: layer.materials.as_ref().map_or(u32::MAX, |names| self.material_bits(names)),
            stands: layer.stands.clone(),
            probability: layer.probability,
            floor: layer.floor.as_ref().and_then(index_of),
            is_detail: layer.detail,
            in_water: layer.in_water,
        }
    }

    /// A mask of the materials that hide a layer where a stamp lays them.
    ///
    /// Those are the ones in its `hidden_by`, or else all that are not in its `materials`.
    pub fn hidden_by(&self, layer: &Vegetation) -> u32 {
        match &layer.hidden_by {
            Some(names) => self.material_bits(names),
            None => layer.materials.as_ref().map_or(0, |names| !self.material_bits(names)),
        }
    }

    /// What stands around each of a layer's instances.
    pub fn companions(&self, layer: &Vegetation) -> Option<Companions> {
        let ring = layer.companions.as_ref()?;
        let layer = self.vegetation_named(&ring.layer).ok()?;
        Some(Companions { layer, count: ring.count, radius: ring.radius })
    }
}
