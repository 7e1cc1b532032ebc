//! The `[[plant]]`s and `[[clearing]]`s of a layer file: single instances, placed and erased.

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_core::ObjectId;
use wold_schema::{KeyErrors, Schema};

use super::read::{check_distance_from_zero, required_id};
use super::tables::{ClearingTable, PlantTable};

/// A plant or a clearing, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planting {
    /// What games and saves know it by.
    pub id: ObjectId,
    /// The name of its vegetation layer. A clearing with none is of every layer but details.
    pub vegetation: Option<String>,
    /// Its x and z.
    pub at: DVec2,
    /// Whether it is a plant or a clearing.
    pub kind: PlantingKind,
}

/// What a [`Planting`] does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlantingKind {
    /// It adds an instance.
    Plant {
        /// Degrees anticlockwise, seen from above.
        yaw: f32,
        /// How many times its layer's usual size the instance is.
        scale: f32,
        /// Which of its layer's individuals it is. With `None`, its id picks one.
        variant: Option<u8>,
    },
    /// Nothing is scattered within this many metres.
    Clearing(f32),
}

impl Planting {
    /// What its table is called: `plant` or `clearing`.
    pub(super) fn table(&self) -> &'static str {
        match self.kind {
            PlantingKind::Plant { .. } => "plant",
            PlantingKind::Clearing(_) => "clearing",
        }
    }
}

/// Converts a `[[plant]]`.
pub(super) fn plant(table: &PlantTable, errors: &mut KeyErrors) -> Planting {
    errors.require(table.yaw.is_finite(), "yaw", "the angle is not a number of degrees");
    table.check(errors);
    let id = required_id("plant", table.id.as_deref(), errors);
    let at = DVec2::from(table.at);
    check_distance_from_zero(at.length(), errors);
    let kind = PlantingKind::Plant { yaw: table.yaw, scale: table.scale, variant: table.variant };
    Planting { id, vegetation: Some(table.vegetation.clone()), at, kind }
}

/// Converts a `[[clearing]]`.
pub(super) fn clearing(table: &ClearingTable, errors: &mut KeyErrors) -> Planting {
    table.check(errors);
    let id = required_id("clearing", table.id.as_deref(), errors);
    let at = DVec2::from(table.at);
    check_distance_from_zero(at.length(), errors);
    let kind = PlantingKind::Clearing(table.radius);
    Planting { id, vegetation: table.vegetation.clone(), at, kind }
}
