//! The `[[plant]]`s and `[[clearing]]`s of a layer file: single instances, placed and erased.

use std::path::Path;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use toml::Table;
use wold_core::{Error, ObjectId, Result};
use wold_vegetation::Instance;

use super::edit::check_inside;
use super::read::{MAX_METRES, identity};
use super::{NewObject, written};
use crate::editing::{Draft, Kind, change};
use crate::faults::Faults;

const MOST_RADIUS: f32 = 200.0;

/// A plant or a clearing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Planting {
    /// Its identity.
    pub id: ObjectId,
    /// The name of its vegetation layer. A clearing with none is of every layer but details.
    pub vegetation: Option<String>,
    /// Its x and z.
    pub at: DVec2,
    /// Which it is.
    pub kind: PlantingKind,
}

/// What a [`Planting`] does.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum PlantingKind {
    /// It adds an instance.
    Plant {
        /// In degrees.
        yaw: f32,
        /// Beside its layer's usual size.
        scale: f32,
        /// With none, its id picks one.
        variant: Option<u8>,
    },
    /// Nothing is scattered within this many metres.
    Clearing(f32),
}

impl Planting {
    /// What its table is called.
    pub(super) fn table(&self) -> &'static str {
        if matches!(self.kind, PlantingKind::Plant { .. }) { "plant" } else { "clearing" }
    }
}

fn place(at: [f64; 2], faults: &mut Faults) -> DVec2 {
    faults.require(
        DVec2::from(at).length() < MAX_METRES,
        "at",
        "the place is not within 100,000 km of zero",
    );
    at.into()
}

pub(super) fn plant(
    written::Plant { id, vegetation, at, yaw, scale, variant }: written::Plant,
    faults: &mut Faults,
) -> Planting {
    faults.require(yaw.is_finite(), "yaw", "the angle is not a number of degrees");
    faults.within("scale", scale, Instance::SCALES[0], Instance::SCALES[1]);
    Planting {
        id: identity("plant", id.as_deref(), faults),
        vegetation: Some(vegetation),
        at: place(at, faults),
        kind: PlantingKind::Plant { yaw, scale: scale.unwrap_or(1.0), variant },
    }
}

pub(super) fn clearing(
    written::Clearing { id, vegetation, at, radius }: written::Clearing,
    faults: &mut Faults,
) -> Planting {
    faults.within("radius", Some(radius), 0.01, MOST_RADIUS);
    Planting {
        id: identity("clearing", id.as_deref(), faults),
        vegetation,
        at: place(at, faults),
        kind: PlantingKind::Clearing(radius),
    }
}

fn add(
    draft: &mut Draft,
    (kind, layer): (Kind, &str),
    vegetation: Option<&str>,
    at: [f64; 2],
    numbers: &[(&str, f64)],
) -> Result<ObjectId> {
    let mut table = Table::from_iter([("at".into(), at.to_vec().into())]);
    table.extend(vegetation.map(|name| ("vegetation".into(), name.into())));
    table.extend(numbers.iter().map(|&(key, number)| (key.into(), number.into())));
    draft.split_oversized_files(layer)?;
    Ok(draft.add(layer, kind, table)?.id())
}

/// Adds one instance of the vegetation layer `name`.
pub(super) fn place_plant(draft: &mut Draft, name: &str, new: &NewObject) -> Result<ObjectId> {
    let world = draft.world();
    let [least, most] = Instance::SCALES.map(f64::from);
    if new.height.is_some() || new.zone.is_some() {
        return Err(Error::new(
            world.folder(),
            "a plant stands on the ground, in no zone",
            "give --at X,Z, and no --zone",
        ));
    } else if !(least..=most).contains(&new.scale) {
        return Err(Error::new(
            world.folder(),
            format!("a plant's scale is from {least} to {most}"),
            "give another --scale",
        ));
    }
    add(
        draft,
        (Kind::Plant, &new.layer),
        Some(name),
        new.at,
        &[("yaw", new.yaw), ("scale", new.scale)],
    )
}

/// A disc to [`erase`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewClearing {
    /// Its x and z.
    pub at: [f64; 2],
    /// In metres.
    pub radius: f64,
    /// The vegetation layer. With none, it is every layer but details.
    pub vegetation: Option<String>,
    /// The layer file, which is made if need be.
    pub layer: String,
}

impl NewClearing {
    /// Of every layer but details, in the layer file `clearings`.
    pub fn new(at: [f64; 2], radius: f64) -> Self {
        Self { at, radius, vegetation: None, layer: "clearings".into() }
    }
}

/// Takes the scattered instances in a disc out of the world in `folder`. Those placed by hand stay.
pub fn erase(folder: &Path, new: &NewClearing) -> Result<ObjectId> {
    change(folder, |draft| draft.erase(new))
}

impl Draft {
    /// What [`erase`] does.
    pub fn erase(&mut self, new: &NewClearing) -> Result<ObjectId> {
        self.layers()?;
        add_clearing(self, new)
    }
}

fn add_clearing(draft: &mut Draft, new: &NewClearing) -> Result<ObjectId> {
    let (world, folder) = (draft.world(), draft.world().folder());
    check_inside(world, new.at, new.radius, "")?;
    if let Some(Err((cause, help))) =
        new.vegetation.as_ref().map(|name| world.vegetation_named(name))
    {
        return Err(Error::new(folder, cause, help));
    } else if !(0.01..=f64::from(MOST_RADIUS)).contains(&new.radius) {
        return Err(Error::new(
            folder,
            format!("a clearing's radius is from 0.01 to {MOST_RADIUS} m"),
            "for more, use `wold paint --strength 0`",
        ));
    }
    add(
        draft,
        (Kind::Clearing, &new.layer),
        new.vegetation.as_deref(),
        new.at,
        &[("radius", new.radius)],
    )
}
