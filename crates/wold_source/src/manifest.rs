//! The tables of `world.toml`, and which values make sense in them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{AgentKind, Grid, Reach, Rect, Sky, Viewpoint, closest_word};
use wold_elevation::Georeference;
use wold_mesh::Collision;
use wold_schema::{KeyErrors, Opaque, choice, schema};
use wold_stream::{Limits, Pool};
use wold_terrain::MAX_MATERIALS;
use wold_terrain::stamps::Stamp;

use crate::layers::check_content_kinds;
use crate::material::Material;
use crate::vegetation::{self, Vegetation};

/// The version of the TOML files that this build writes, and the newest that it reads.
pub(crate) const FORMAT: i64 = 1;

/// The most metres that a height may be from zero.
pub(crate) const MAX_HEIGHT: f64 = Grid::MAX_HEIGHT as f64;
/// The most metres that a zone's load or stand-in distance may be.
pub(crate) const MAX_LOAD_DISTANCE: f64 = 1e6;
/// The most metres that a zone's precache distance may be.
pub(crate) const MAX_PRECACHE_DISTANCE: f64 = 2e6;
const MAX_AGENTS: usize = 16;
/// The most mebibytes that a pool's limit may be.
const MAX_BUDGET: f32 = 1e6;

schema! {
    /// All of `world.toml`.
    #[non_exhaustive]
    pub struct Manifest {
        /// The file's version: 1.
        pub(crate) format: i64,
        /// The seed of generated ground, and of the rules' noise.
        pub(crate) seed: u32 = 0,
        /// The version of the pattern that trees stand in. New worlds have 2.
        pub(crate) scatter: u32 = 1,
        /// Whether scattered trees, bushes and rocks keep out of objects. New worlds have `true`.
        pub(crate) avoid_objects: bool = false,
        /// The names of the game's own kinds of table, which layer files may then have.
        pub(crate) content: Vec<String> = Vec::new(),
        /// The lines of attribution that the world's data asks for. The bake keeps them, for a game to show.
        pub credits: Vec<String> = Vec::new(),
        /// Where the samples lie.
        grid: GridTable,
        /// The ground wherever no sector file says otherwise.
        pub(crate) base: Base,
        /// Where the world lies on a map. Import writes it, so that later imports land beside it.
        pub(crate) georeference: Opaque<Option<Georeference>>,
        /// The sun, haze, clouds and sea.
        pub sky: Sky = Sky::default(),
        /// The named views. Each has a `name`, `from` and `to`.
        pub(crate) cameras as "camera": Vec<Viewpoint>,
        /// The kinds of ground, from the bottom up.
        pub(crate) materials as "material": Vec<Material>,
        /// The vegetation layers.
        pub(crate) vegetation: Vec<Vegetation>,
        /// The kinds of character that routes are found for. With any, the bake has a coarse graph for long routes.
        pub(crate) agents as "agent": Vec<AgentKind>,
        /// The automatic zones.
        pub(crate) zones: ZoneGrid = ZoneGrid::default(),
        /// Each pool's limits in MiB, like `meshes = { soft = 96, hard = 128 }`. `soft` is ¾ of
        /// `hard` if it is left out. Each name in `content` is a pool too.
        budgets: BTreeMap<String, Budget>,
        /// What goes for all stamps.
        pub(crate) stamps: StampSettings = StampSettings::default(),
        /// What the editor needs to know about the game.
        pub editor: EditorSettings = EditorSettings::default(),
        /// Each model's collider by the model's path, and a `default` for the others.
        pub(crate) colliders: BTreeMap<String, Collision>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        errors.require(self.format >= 1, "format", "`format` is not a version");
        check_content_kinds(&self.content, errors);
        self.check_budgets(errors);
        self.check_ground(errors);
        self.check_camera_names(errors);
        self.check_agents(errors);
        self.check_materials(errors);
        vegetation::check_layers(self, errors);
    }
}

schema! {
    /// The `[grid]` table.
    #[derive(Copy)]
    struct GridTable {
        /// Metres between samples.
        spacing: f64,
        /// The x and z of sample 0,0.
        origin: [f64; 2] = [0.0; 2],
        /// The north-west sample.
        first: [i32; 2] = [0; 2],
        /// The south-east sample.
        last: [i32; 2],
        /// Heights are whole steps, with this many to a metre.
        steps_per_metre: u32 = Grid::DEFAULT_STEPS_PER_METRE,
    }
}

schema! {
    /// The `[base]` table: the ground wherever no sector file says otherwise.
    #[derive(Copy)]
    pub(crate) struct Base {
        /// Where the ground beneath all sculpting comes from.
        pub(crate) kind: BaseKind,
        /// The height of flat ground.
        #[key(range(-MAX_HEIGHT..=MAX_HEIGHT), unit(" m"), implied(0.0))]
        pub(crate) height: Option<f32>,
        /// The version of the generator. Procedural ground needs it, and so does imported ground that gets detail.
        pub(crate) generator: Option<u32>,
        /// Metres across the generated island and its sea. Procedural ground needs it.
        pub(crate) size: Option<f64>,
        /// Metres between the stored samples of imported ground that gets detail. They are refined to the grid's spacing.
        #[key(range(0.01..=100_000.0), unit(" m"))]
        pub(crate) spacing: Option<f64>,
    }
}

/// Where the ground beneath all sculpting comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BaseKind {
    Imported,
    Flat,
    Procedural,
}
choice!(BaseKind);

schema! {
    /// The `[stamps]` table.
    #[derive(Copy)]
    pub(crate) struct StampSettings {
        /// The most metres that stamps can dig together.
        #[key(range(0.01..=1000.0), unit(" m"))]
        pub(crate) max_depth: f32 = Stamp::DEFAULT_MAX_DEPTH,
    }
}

schema! {
    /// The `[editor]` table.
    #[non_exhaustive]
    pub struct EditorSettings {
        /// The command that starts the game, from the world's folder. `{baked}`, `{from}`, `{to}` and
        /// `{switches}` are filled in. Without one, Play opens the viewer.
        pub play: Option<String>,
        /// The `scale` that the editor gives to each new copy of a model, by the path of that model or of a folder above it.
        pub scales: BTreeMap<String, f64>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        let is_in_range = |scale: &f64| (1e-3..=1e3).contains(scale);
        errors.require(self.scales.values().all(is_in_range), "scales", "each scale is from 0.001 to 1000");
    }
}

impl EditorSettings {
    /// The scale of a new copy of the model at `path`: its own, or that of its nearest folder that has one, or 1.
    pub fn scale_of(&self, path: &str) -> f64 {
        let mut paths = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        paths.find_map(|path| self.scales.get(path).copied()).unwrap_or(1.0)
    }
}

schema! {
    /// The `[zones]` table: the automatic zones, which hold every object that is in no drawn one.
    #[derive(Copy)]
    #[non_exhaustive]
    pub struct ZoneGrid {
        /// Metres along the side of each automatic zone.
        #[key(range(8.0..=100_000.0), unit(" m"))]
        pub cell: f32 = 256.0,
        /// Metres from an automatic zone at which its objects spawn.
        #[key(range(0.0..=MAX_LOAD_DISTANCE), unit(" m"))]
        load_distance: f32 = 300.0,
        /// Metres at which their resources load: 1.5 times the load distance by default.
        #[key(range(0.0..=MAX_PRECACHE_DISTANCE), unit(" m"))]
        precache_distance: Option<f32>,
        /// Metres at which its stand-in shows: 300 times its largest object's radius by default.
        #[key(range(0.0..=MAX_LOAD_DISTANCE), unit(" m"))]
        stand_in_distance: Option<f32>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        check_precache_distance(self.reach(), errors);
    }
}

impl ZoneGrid {
    /// The distances at which each automatic zone streams in.
    pub fn reach(&self) -> Reach {
        reach(self.load_distance, self.precache_distance, self.stand_in_distance)
    }
}

/// A zone's distances, with the default for a `precache` distance that is left out.
pub(crate) fn reach(load: f32, precache: Option<f32>, stand_in: Option<f32>) -> Reach {
    Reach { load, precache: precache.unwrap_or(1.5 * load), stand_in }
}

/// Checks that a zone's resources load no later than its objects spawn.
pub(crate) fn check_precache_distance(reach: Reach, errors: &mut KeyErrors) {
    if (0.0..=MAX_LOAD_DISTANCE as f32).contains(&reach.load) {
        let range = reach.load..=MAX_PRECACHE_DISTANCE as f32;
        errors.require_within("precache_distance", reach.precache, range);
    }
}

/// The limits of one pool, in mebibytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Budget {
    soft: Option<f32>,
    hard: f32,
}

impl Budget {
    fn limits(self) -> Limits {
        let soft = self.soft.unwrap_or(0.75 * self.hard);
        Limits::mebibytes(soft.into(), self.hard.into())
    }

    fn check(self, pool: &str, errors: &mut KeyErrors) {
        let least_bytes = if pool == Pool::TERRAIN.name() { Limits::MIN_TERRAIN_BYTES } else { 0 };
        errors.require_within("hard", self.hard, (least_bytes >> 20) as f32..=MAX_BUDGET);
        if let Some(soft) = self.soft {
            errors.require_within("soft", soft, 0.0..=self.hard);
        }
    }
}

impl Manifest {
    /// Where the world's samples lie.
    pub(crate) fn grid(&self) -> Grid {
        let GridTable { spacing, origin, first, last, steps_per_metre } = self.grid;
        Grid { spacing, origin, samples: Rect { first, last }, steps_per_metre }
    }

    /// The limits that the world sets, by the name of their pool.
    pub(crate) fn budgets(&self) -> BTreeMap<String, Limits> {
        self.budgets.iter().map(|(pool, budget)| (pool.clone(), budget.limits())).collect()
    }

    fn check_budgets(&self, errors: &mut KeyErrors) {
        let mut pools: Vec<&str> = Pool::BUILT_IN.iter().map(|pool| pool.name()).collect();
        pools.extend(self.content.iter().map(String::as_str));
        for (name, budget) in &self.budgets {
            errors.nested(format_args!("budgets.{name}"), |errors| {
                if !pools.contains(&name.as_str()) {
                    let closest = closest_word(name, pools.iter().copied());
                    let hint = closest.map(|word| format!("; did you mean `{word}`?"));
                    errors
                        .add("", format!("there is no pool `{name}`{}", hint.unwrap_or_default()));
                }
                budget.check(name, errors);
            });
        }
    }

    /// Checks `[grid]`, `[base]` and `[georeference]`.
    fn check_ground(&self, errors: &mut KeyErrors) {
        if let Err((key, cause)) = self.grid().validate() {
            errors.add(&format!("grid.{key}"), cause);
        }
        if self.base.kind == BaseKind::Procedural {
            self.check_generator(errors);
        }
        if let Some(coarse_spacing) = self.base.spacing {
            self.check_detail(coarse_spacing, errors);
        }
        if let Some(map) = &self.georeference.0 {
            let has_steps = map.step.iter().all(|step| (1e-12..1e9).contains(step));
            let has_place = map.first.iter().all(|coordinate| coordinate.is_finite());
            let cause = "the georeference needs finite numbers, and steps above 0";
            errors.require(has_steps && has_place, "georeference.step", cause);
        }
    }

    fn check_detail(&self, coarse_spacing: f64, errors: &mut KeyErrors) {
        let newest = wold_generate::Detail::VERSION;
        let is_imported = self.base.kind == BaseKind::Imported;
        errors.require(
            is_imported,
            "base.spacing",
            "only imported ground has a `spacing` of its own",
        );
        let cause = "the base's `spacing` must be wider than the grid's";
        errors.require(coarse_spacing > self.grid.spacing, "base.spacing", cause);
        if !self.base.generator.is_some_and(|version| (1..=newest).contains(&version)) {
            errors.add(
                "base.generator",
                format!("detail needs a `generator` that this Wold has: {newest}"),
            );
        }
    }

    fn check_generator(&self, errors: &mut KeyErrors) {
        let newest = wold_generate::VERSION;
        if !self.base.generator.is_some_and(|version| (1..=newest).contains(&version)) {
            let cause =
                format!("procedural ground needs a `generator` that this Wold has: {newest}");
            errors.add("base.generator", cause);
        }
        let cells = self.base.size.unwrap_or(0.0) / self.grid.spacing;
        if !(0.5..=f64::from(Grid::MAX_CELLS) + 0.5).contains(&cells) {
            let cause =
                format!("procedural ground needs a `size` of 1 to {} cells", Grid::MAX_CELLS);
            errors.add("base.size", cause);
        }
    }

    fn check_camera_names(&self, errors: &mut KeyErrors) {
        for (index, camera) in self.cameras.iter().enumerate() {
            if self.cameras[..index].iter().any(|earlier| earlier.name == camera.name) {
                errors.add(&format!("camera.{index}.name"), "an earlier camera has this name");
            }
        }
    }

    /// Checks how many agents there are, and that their names differ.
    fn check_agents(&self, errors: &mut KeyErrors) {
        if self.agents.len() > MAX_AGENTS {
            let cause = format!("a world has at most {MAX_AGENTS} agents");
            return errors.add(&format!("agent.{MAX_AGENTS}"), cause);
        }
        for (index, agent) in self.agents.iter().enumerate() {
            if self.agents[..index].iter().any(|earlier| earlier.name == agent.name) {
                errors.add(&format!("agent.{index}.name"), "an earlier agent has this name");
            }
        }
    }

    /// Checks how many materials there are, and that their names differ.
    fn check_materials(&self, errors: &mut KeyErrors) {
        if self.materials.is_empty() {
            errors.add("material", "there is no [[material]], and a world needs one");
        }
        if self.materials.len() > MAX_MATERIALS {
            let cause = format!("a world has at most {MAX_MATERIALS} materials");
            errors.add(&format!("material.{MAX_MATERIALS}"), cause);
        }
        for (index, material) in self.materials.iter().enumerate() {
            if self.materials[..index].iter().any(|earlier| earlier.name == material.name) {
                errors.add(&format!("material.{index}.name"), "an earlier material has this name");
            }
        }
    }
}
