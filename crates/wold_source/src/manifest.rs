//! What `world.toml` holds, and which values make sense.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{Grid, Reach, Rect, Sky, Viewpoint, closest_word};
use wold_elevation::Georeference;
use wold_generate as generator;
use wold_mesh::Collision;
use wold_stream::{Limits, Pool};
use wold_terrain::{MAX_MATERIALS, Rule};

use crate::faults::Faults;

/// The version of the TOML files that this build writes, and the newest that it reads.
pub(crate) const FORMAT: i64 = 1;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Manifest {
    pub(crate) format: i64,
    #[serde(default)]
    pub(crate) seed: u32,
    /// The version of the pattern that vegetation is scattered in. Without one it is 1.
    pub(crate) scatter: Option<u32>,
    grid: GridTable,
    pub(crate) base: Base,
    pub(crate) georeference: Option<Georeference>,
    #[serde(default)]
    pub(crate) sky: Sky,
    #[serde(default, rename = "camera")]
    pub(crate) cameras: Vec<Viewpoint>,
    #[serde(default, rename = "material")]
    pub(crate) materials: Vec<Material>,
    #[serde(default)]
    pub(crate) vegetation: Vec<crate::Vegetation>,
    #[serde(default)]
    pub(crate) zones: ZoneGrid,
    #[serde(default)]
    budgets: BTreeMap<String, Budget>,
    #[serde(default)]
    pub(crate) stamps: StampTable,
    #[serde(default)]
    pub(crate) editor: EditorTable,
    /// By a model's path, or `default`.
    #[serde(default)]
    pub(crate) colliders: BTreeMap<String, Collision>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StampTable {
    pub(crate) max_depth: Option<f32>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EditorTable {
    pub(crate) play: Option<String>,
}

/// The automatic zones, which hold every object that is in no drawn one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ZoneGrid {
    /// Metres along the side of each.
    pub cell: f32,
    load_distance: f32,
    precache_distance: Option<f32>,
    stand_in_distance: Option<f32>,
}

impl Default for ZoneGrid {
    fn default() -> Self {
        Self { cell: 256.0, load_distance: 300.0, precache_distance: None, stand_in_distance: None }
    }
}

impl ZoneGrid {
    /// From how far each matters.
    pub fn reach(&self) -> Reach {
        reach(self.load_distance, self.precache_distance, self.stand_in_distance)
    }
}

pub(crate) fn reach(load: f32, precache: Option<f32>, stand_in: Option<f32>) -> Reach {
    Reach { load, precache: precache.unwrap_or(1.5 * load), stand_in }
}

/// In mebibytes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Budget {
    soft: Option<f32>,
    hard: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct GridTable {
    spacing: f64,
    #[serde(default)]
    origin: [f64; 2],
    #[serde(default)]
    first: [i32; 2],
    last: [i32; 2],
    steps_per_metre: Option<u32>,
}

/// The ground wherever no sector file says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Base {
    pub(crate) kind: BaseKind,
    /// Metres, of flat ground.
    pub(crate) height: Option<f32>,
    /// The generator's version.
    pub(crate) generator: Option<u32>,
    /// Metres across the generated island and its sea.
    pub(crate) size: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BaseKind {
    Imported,
    Flat,
    Procedural,
}

/// A generated ground texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Look {
    /// Blades in tufts.
    Grass,
    /// Low leafy growth and moss.
    Heath,
    /// Earth with small stones.
    Soil,
    /// Loose stones.
    Gravel,
    /// Cracked, layered stone.
    Rock,
    /// Rippled sand.
    Sand,
    /// Drifted snow.
    Snow,
    /// One even colour.
    Plain,
}

/// A kind of ground, and where it lies. Paths count from the world's folder.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Material {
    /// What games and commands call it.
    pub name: String,
    /// The texture to generate where there is no `albedo`.
    pub look: Option<Look>,
    /// The mean colour to give the texture, as `#rrggbb`.
    color: Option<String>,
    /// A colour image.
    pub albedo: Option<String>,
    /// A tangent-space normal map, with green up.
    pub normal: Option<String>,
    /// A grey image whose bright parts show first where materials blend.
    pub height: Option<String>,
    /// Metres across one copy of the texture.
    pub repeat: Option<f32>,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: Option<f32>,
    /// Where it lies: wherever any one of these holds.
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
}

impl Material {
    /// The sRGB colour that the texture's mean is brought to, if one is set.
    pub fn color(&self) -> Option<[u8; 3]> {
        parse_color(self.color.as_ref()?)
    }
}

pub(crate) fn parse_color(written: &str) -> Option<[u8; 3]> {
    let digits = written.trim().trim_start_matches('#');
    let [_, rgb @ ..] =
        u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6)?.to_be_bytes();
    Some(rgb)
}

impl Manifest {
    pub(crate) fn grid(&self) -> Grid {
        let GridTable { spacing, origin, first, last, steps_per_metre } = self.grid;
        let steps_per_metre = steps_per_metre.unwrap_or(Grid::DEFAULT_STEPS_PER_METRE);
        Grid { spacing, origin, samples: Rect { first, last }, steps_per_metre }
    }

    pub(crate) fn budgets(&self) -> BTreeMap<String, Limits> {
        let limits = |Budget { soft, hard }: Budget| {
            Limits::mebibytes(soft.unwrap_or(0.75 * hard).into(), hard.into())
        };
        self.budgets.iter().map(|(pool, &budget)| (pool.clone(), limits(budget))).collect()
    }

    fn check_streaming(&self, faults: &mut Faults) {
        faults.within("zones.cell", Some(self.zones.cell), 8.0, 100_000.0);
        faults.reach("zones", self.zones.reach());
        for (name, budget) in &self.budgets {
            let pools = Pool::BUILT_IN.iter().map(|pool| pool.name());
            let hint = closest_word(name, pools.clone())
                .map_or(String::new(), |word| format!("; did you mean `{word}`?"));
            faults.require(
                pools.clone().any(|pool| pool == name),
                &format!("budgets.{name}"),
                &format!("there is no pool `{name}`{hint}"),
            );
            let least = if name == Pool::TERRAIN.name() {
                (Limits::MIN_TERRAIN_BYTES >> 20) as f32
            } else {
                0.0
            };
            faults.within(&format!("budgets.{name}.hard"), Some(budget.hard), least, 1e6);
            faults.within(&format!("budgets.{name}.soft"), budget.soft, 0.0, budget.hard);
        }
    }

    pub(crate) fn faults(&self) -> Faults {
        let mut faults = Faults::default();
        self.check_streaming(&mut faults);
        faults.within("stamps.max_depth", self.stamps.max_depth, 0.01, 1000.0);
        faults.require(self.format >= 1, "format", "`format` is not a version");
        if let Err((key, cause)) = self.grid().validate() {
            faults.require(false, &format!("grid.{key}"), &cause);
        }
        faults.within("base.height", self.base.height, -Grid::MAX_HEIGHT, Grid::MAX_HEIGHT);
        if self.base.kind == BaseKind::Procedural {
            let known = self
                .base
                .generator
                .is_some_and(|version| (1..=generator::VERSION).contains(&version));
            let cause = format!(
                "procedural ground needs a `generator` that this Wold has: {}",
                generator::VERSION
            );
            faults.require(known, "base.generator", &cause);
            let cells = self.base.size.unwrap_or(0.0) / self.grid.spacing;
            let fits = (0.5..=f64::from(Grid::MAX_CELLS) + 0.5).contains(&cells);
            faults.require(
                fits,
                "base.size",
                &format!("procedural ground needs a `size` of 1 to {} cells", Grid::MAX_CELLS),
            );
        }
        if let Some(map) = &self.georeference {
            let usable = map.step.iter().all(|v| (1e-12..1e9).contains(v))
                && map.first.iter().all(|v| v.is_finite());
            faults.require(
                usable,
                "georeference.step",
                "the georeference needs finite numbers, and steps above 0",
            );
        }
        faults.within("sky.sun_azimuth", Some(self.sky.sun_azimuth), -360.0, 360.0);
        faults.within("sky.sun_elevation", Some(self.sky.sun_elevation), -90.0, 90.0);
        faults.within("sky.visibility", Some(self.sky.visibility), 1.0, 1e9);
        faults.within("sky.sea_clarity", Some(self.sky.sea_clarity), 0.01, 1000.0);
        faults.within("sky.clouds", Some(self.sky.clouds), 0.0, 1.0);
        faults.within("sky.sea_level", self.sky.sea_level, -Grid::MAX_HEIGHT, Grid::MAX_HEIGHT);
        for (index, camera) in self.cameras.iter().enumerate() {
            let looks = camera.from != camera.to
                && camera.from.iter().chain(&camera.to).all(|v| v.is_finite());
            faults.require(
                looks,
                &format!("camera.{index}.to"),
                "`from` and `to` are not two different places",
            );
            let is_first = self.cameras[..index].iter().all(|other| other.name != camera.name);
            faults.require(
                is_first,
                &format!("camera.{index}.name"),
                "an earlier camera has this name",
            );
        }
        faults.require(
            !self.materials.is_empty(),
            "material",
            "there is no [[material]], and a world needs one",
        );
        let cause = format!("a world has at most {MAX_MATERIALS} materials");
        faults.require(
            self.materials.len() <= MAX_MATERIALS,
            &format!("material.{MAX_MATERIALS}"),
            &cause,
        );
        for (index, material) in self.materials.iter().enumerate() {
            let key = |name: &str| format!("material.{index}.{name}");
            let is_first = self.materials[..index].iter().all(|other| other.name != material.name);
            faults.require(is_first, &key("name"), "an earlier material has this name");
            let is_color = material.color.is_none() || material.color().is_some();
            faults.require(
                is_color,
                &key("color"),
                "`color` is not six hexadecimal digits, like \"#6b8e3a\"",
            );
            faults.within(&key("repeat"), material.repeat, 0.05, 1024.0);
            faults.within(&key("roughness"), material.roughness, 0.0, 1.0);
            for (number, rule) in material.rules.iter().enumerate() {
                if let Err(cause) = rule.validate() {
                    faults.require(false, &key(&format!("rule.{number}")), &cause);
                }
            }
        }
        crate::vegetation::check(self, &mut faults);
        faults
    }
}
