//! What a server lets players do, and the checks of each change against that.

use std::collections::BTreeSet;

use glam::Vec3Swizzles;
use serde_json::Value;
use wold_baked::{BakedWorld, Planted, Stamp};
use wold_core::Placement;
use wold_save::Record;

use super::cells::stamp_radius;
use crate::{MAX_REQUEST_BYTES, Refusal};

/// What a server lets players do, before the game has its say. The server's own changes need not keep to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Rules {
    /// A player gets the changes within this many metres, and can make them there. Farther off, the world looks as it was baked.
    pub view_distance: f64,
    /// The names of the components that players may give to objects, as changes have them.
    pub components: BTreeSet<String>,
    /// The names of the switches that players may set.
    pub switches: BTreeSet<String>,
    /// The most metres from a player's stamp or road to the farthest place that it affects. It also bounds their depth and level.
    pub max_stamp_radius: f32,
    /// The most that a player may enlarge an object by, or shrink it by.
    pub max_scale: f32,
    /// Whether a player's plant may bring a grammar of its own, which every other player then has to run.
    pub allows_grammars: bool,
    /// How many requests a player may send in a second. Four seconds' worth may come at once.
    pub requests_per_second: f64,
    /// The most bytes that the changes of one request may take.
    pub max_request_bytes: usize,
    /// Players can add nothing to a square of 256 m that has this many changed objects.
    pub max_objects_in_cell: u32,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            view_distance: 1024.0,
            components: ["Stamp", "Planted", "RestOnGround"].map(str::to_owned).into(),
            switches: BTreeSet::new(),
            max_stamp_radius: 256.0,
            max_scale: 8.0,
            allows_grammars: false,
            requests_per_second: 60.0,
            max_request_bytes: MAX_REQUEST_BYTES,
            max_objects_in_cell: 8192,
        }
    }
}

/// Refuses as invalid, for some cause, unless a condition holds.
fn require(holds: bool, cause: impl FnOnce() -> String) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(Refusal::Invalid(cause())) }
}

impl Rules {
    pub(super) fn check_placement(
        &self,
        placement: Placement,
        world: &BakedWorld,
    ) -> Result<(), Refusal> {
        /// A player may put things this many metres above the highest ground, or beneath the lowest.
        const HEADROOM: f32 = 1000.0;

        require(placement.is_finite(), || "a place has a number that is not finite".into())?;
        require(placement.rotation.is_normalized(), || "a rotation is not of unit length".into())?;
        let sizes = placement.scale.abs();
        let is_sized =
            sizes.max_element() <= self.max_scale && sizes.min_element() * self.max_scale >= 1.0;
        require(is_sized, || format!("a scale is not from 1/{0} to {0}", self.max_scale))?;
        let is_inside = world.terrain().area().distance(placement.position.xz()) == 0.0
            && is_near_ground(placement.position.y as f32, HEADROOM, world);
        require(is_inside, || "a place is outside the world".into())
    }

    /// Checks that players may set a component, and that its `value` has nothing that would become a NaN or an infinity.
    pub(super) fn check_component(&self, name: &str, value: Option<&str>) -> Result<(), Refusal> {
        if !self.components.contains(name.strip_prefix("bevy_wold::").unwrap_or(name)) {
            return Err(Refusal::NotAllowed(name.chars().take(64).collect()));
        }
        let Some(json) = value else { return Ok(()) };
        let value: Value = serde_json::from_str(json).map_err(|_| Refusal::Malformed)?;
        require(has_only_small_numbers(&value), || {
            format!("`{name}` has a number that is too large")
        })
    }

    /// Checks the stamp and the plant that a request leaves an object with. `home` is its place in the bake.
    pub(super) fn check_outcome(
        &self,
        record: &Record,
        home: Option<Placement>,
        world: &BakedWorld,
    ) -> Result<(), Refusal> {
        let Some(placement) = record.placement.or(home) else { return Ok(()) };
        if let Some(json) = record.stamp_json() {
            let stamp: Stamp = serde_json::from_str(json).map_err(|_| Refusal::Malformed)?;
            self.check_stamp(&stamp, placement, world)?;
        }
        if let Some((json, _)) = record.planted() {
            let plant: Planted = serde_json::from_str(json).map_err(|_| Refusal::Malformed)?;
            if !plant.grammar.is_empty() && !self.allows_grammars {
                return Err(Refusal::NotAllowed("grammar".into()));
            }
            plant.dna().map_err(|error| Refusal::Invalid(error.cause))?;
            require((0.0..=1.0).contains(&plant.age), || {
                "a plant's age is not from 0 to 1".into()
            })?;
        }
        Ok(())
    }

    fn check_stamp(
        &self,
        stamp: &Stamp,
        placement: Placement,
        world: &BakedWorld,
    ) -> Result<(), Refusal> {
        stamp.check().map_err(|error| Refusal::Invalid(error.cause))?;
        // A bake with heights only does not know its materials' names.
        let materials: Vec<String> =
            world.manifest().materials.iter().map(|material| material.name.clone()).collect();
        if !materials.is_empty() {
            stamp.check_materials(&materials).map_err(|error| Refusal::Invalid(error.cause))?;
        }
        let limit = self.max_stamp_radius;
        let reach = stamp_radius(stamp).max(stamp.depth).max(stamp.level.unwrap_or(0.0).abs());
        let is_small = reach * placement.max_scale() <= limit
            && is_near_ground(placement.position.y as f32, limit, world);
        require(is_small, || format!("a stamp may reach {limit} m at most"))
    }
}

/// Whether a height is within some `metres` of those that the world's ground has.
fn is_near_ground(height: f32, metres: f32, world: &BakedWorld) -> bool {
    let [lowest, highest] = world.manifest().height_range;
    (lowest - metres..=highest + metres).contains(&height)
}

/// Whether every number in a JSON value is finite as an `f32`.
fn has_only_small_numbers(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.as_f64().is_some_and(|number| (number as f32).is_finite()),
        Value::Array(items) => items.iter().all(has_only_small_numbers),
        Value::Object(fields) => fields.values().all(has_only_small_numbers),
        Value::Null | Value::Bool(_) | Value::String(_) => true,
    }
}
