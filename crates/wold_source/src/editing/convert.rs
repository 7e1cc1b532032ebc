//! Turns what a path, a road or an area places into ordinary objects and plants.

use glam::{DVec3, EulerRot};
use toml::Table;
use wold_core::{Error, ObjectId, Placement, Result};

use super::prefabs::rounded;
use super::{Draft, TableKind, TableRef, to_table};
use crate::layers::tables::{ObjectTable, PlantTable, Scale};
use crate::layers::{Object, ObjectSource, Planting, PlantingKind, layer_of};

/// The keys with which a path, a road or an area places things.
const PLACING_KEYS: [&str; 9] = [
    "along",
    "gate",
    "item",
    "spacing",
    "row_spacing",
    "row_yaw",
    "slope",
    "road_distance",
    "object_distance",
];
/// The keys with which a span has a bridge.
const BRIDGE_KEYS: [&str; 5] = ["model", "prefab", "scale", "lift", "yaw"];
/// The keys that a path or an area can have without doing anything.
const IDLE_KEYS: [&str; 8] =
    ["id", "points", "polygon", "smooth", "width", "widths", "soft", "opacity"];

impl Draft {
    /// Gives a table to each of the `objects` and `plants` that the path, road or area `id` places, and
    /// has that place nothing. `wold_bake::generated_by` lists them.
    ///
    /// They keep their ids, so saves still hold. A path or an area that is left with no purpose is removed.
    pub fn convert(
        &mut self,
        id: ObjectId,
        objects: &[Object],
        plants: &[Planting],
    ) -> Result<Vec<TableRef>> {
        let refuse = |cause: &str| {
            Error::new(
                self.world.folder(),
                cause,
                "choose a path, a road or an area that places things",
            )
        };
        let item = self
            .find(&self.layers()?, id)
            .ok_or_else(|| refuse("there is nothing with this id"))?;
        if objects.is_empty() && plants.is_empty() {
            return Err(refuse(&format!("{} `{}` places nothing", item.kind.key(), item.name)));
        }

        let mut entry = self.existing(&item)?;
        entry.table.retain(|key, _| !PLACING_KEYS.contains(&key));
        let spans = entry.table.get_mut("span").and_then(|spans| spans.as_array_mut());
        for span in spans.into_iter().flatten().filter_map(|span| span.as_table_mut()) {
            span.retain(|key, _| !BRIDGE_KEYS.contains(&key));
        }
        let is_idle = item.kind != TableKind::Road
            && entry.table.keys().all(|key| IDLE_KEYS.contains(&key.as_str()));
        if is_idle {
            self.remove(std::slice::from_ref(&item))?;
        } else {
            self.replace(&[entry])?;
        }

        let of_objects = objects.iter().map(|object| (TableKind::Object, object_table(object)));
        let of_plants =
            plants.iter().filter_map(|plant| Some((TableKind::Plant, plant_table(plant)?)));
        self.insert_all(layer_of(&item.file), of_objects.chain(of_plants))
    }
}

/// An object's table with the keys that give it a `placement`. If it `rests`, the height is its `lift`.
fn placed(mut table: ObjectTable, placement: &Placement, rests: bool) -> ObjectTable {
    let [x, y, z] = placement.position.to_array().map(rounded);
    table.at = if rests { vec![x, z] } else { vec![x, y, z] };
    table.lift = (rests && y != 0.0).then_some(y);

    let (yaw, pitch, roll) = placement.rotation.as_dquat().normalize().to_euler(EulerRot::YXZ);
    [table.yaw, table.pitch, table.roll] =
        [yaw, pitch, roll].map(|radians| rounded(radians.to_degrees()));
    let factors = (placement.scale.as_dvec3() * 1e5).round() / 1e5;
    table.scale = if factors == DVec3::splat(factors.x) {
        Scale::Even(factors.x)
    } else {
        Scale::PerAxis(factors.into())
    };
    table
}

fn object_table(object: &Object) -> Table {
    let mut table = ObjectTable { id: Some(object.id.to_string()), ..ObjectTable::default() };
    match &object.source {
        ObjectSource::Model(path) => table.model = Some(path.clone()),
        ObjectSource::Prefab(name) => table.prefab = Some(name.clone()),
        ObjectSource::Nothing => {}
    }
    to_table(&placed(table, &object.placement, object.rests))
}

fn plant_table(plant: &Planting) -> Option<Table> {
    let PlantingKind::Plant { yaw, scale, variant } = plant.kind else { return None };
    Some(to_table(&PlantTable {
        id: Some(plant.id.to_string()),
        vegetation: plant.vegetation.clone()?,
        at: plant.at.to_array().map(rounded),
        yaw: rounded(yaw.into()) as f32,
        scale: rounded(scale.into()) as f32,
        variant,
    }))
}
