//! The commands that add objects, stamps, plants and clearings to layer files, and take them out.

use std::path::{Path, PathBuf};

use glam::DVec2;
use toml::Table;
use wold_core::{Error, ObjectId, Result};
use wold_terrain::stamps::{Shape, Stamp};
use wold_vegetation::Instance;

use super::tables::CLEARING_RADII;
use super::{Layers, gather, why_not_a_name};
use crate::editing::{Draft, TableKind, change};
use crate::names::forbidden_on_windows;
use crate::{Fingerprints, SourceWorld, diagnostics};

/// An object to [`place`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewObject {
    /// A glTF file anywhere, or the name of a prefab or of a vegetation layer.
    pub model: PathBuf,
    /// The object's x and z.
    pub at: [f64; 2],
    /// The object's y. Without one, it rests on the ground.
    pub height: Option<f64>,
    /// Degrees anticlockwise, seen from above.
    pub yaw: f64,
    /// How many times its own size the object is.
    pub scale: f64,
    /// Whether the object is mirrored along its own x.
    pub mirror: bool,
    /// The layer that the object goes into, which is made if need be.
    pub layer: String,
    /// The zone that the object joins, which is made if need be.
    pub zone: Option<String>,
}

impl NewObject {
    /// An object that rests on the ground, in the layer `objects`.
    pub fn new(model: impl Into<PathBuf>, at: [f64; 2]) -> Self {
        Self {
            model: model.into(),
            at,
            height: None,
            yaw: 0.0,
            scale: 1.0,
            mirror: false,
            layer: "objects".into(),
            zone: None,
        }
    }
}

/// A round [`stamp`] to add.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewStamp {
    /// The x and z of the stamp's middle.
    pub at: [f64; 2],
    /// The stamp's radius, in metres.
    pub radius: f64,
    /// Metres inside its outline over which the stamp fades in.
    pub soft: Option<f64>,
    /// Metres by which the stamp lowers the ground.
    pub depth: Option<f64>,
    /// The height to which the stamp pulls the ground.
    pub level: Option<f64>,
    /// Whether the stamp takes the ground away.
    pub hole: bool,
    /// The material that the stamp lays over the ground.
    pub material: Option<String>,
    /// How far the stamp shifts the colour of what grows there, from 0 to 1.
    pub tint: Option<f64>,
    /// The layer that the stamp goes into, which is made if need be.
    pub layer: String,
}

impl NewStamp {
    /// A stamp that does nothing yet, in the layer `stamps`.
    pub fn new(at: [f64; 2], radius: f64) -> Self {
        Self {
            at,
            radius,
            soft: None,
            depth: None,
            level: None,
            hole: false,
            material: None,
            tint: None,
            layer: "stamps".into(),
        }
    }

    /// What the stamp does, in the form that a world can check.
    fn to_stamp(&self) -> Stamp {
        let mut stamp = Stamp::new(Shape::Circle { radius: self.radius as f32 });
        stamp.soft = self.soft.map(|metres| metres as f32);
        stamp.level = self.level.map(|metres| metres as f32);
        stamp.depth = self.depth.unwrap_or(0.0) as f32;
        stamp.tint = self.tint.unwrap_or(0.0) as f32;
        stamp.material.clone_from(&self.material);
        stamp
    }

    /// The keys that were asked for, with every digit that was given.
    fn to_table(&self) -> Table {
        let mut table = table_at(&self.at);
        table.insert("radius".into(), self.radius.into());
        let optional = [
            ("soft", self.soft),
            ("depth", self.depth),
            ("level", self.level),
            ("tint", self.tint),
        ];
        for (key, number) in optional {
            if let Some(number) = number {
                table.insert(key.into(), number.into());
            }
        }
        if self.hole {
            table.insert("hole".into(), true.into());
        }
        if let Some(name) = &self.material {
            table.insert("material".into(), name.as_str().into());
        }
        table
    }
}

/// A disc to [`erase`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewClearing {
    /// The x and z of the disc's middle.
    pub at: [f64; 2],
    /// The disc's radius, in metres.
    pub radius: f64,
    /// The vegetation layer to clear. With `None`, it is every layer but details.
    pub vegetation: Option<String>,
    /// The layer file that the clearing goes into, which is made if need be.
    pub layer: String,
}

impl NewClearing {
    /// A clearing of every vegetation layer but details, in the layer file `clearings`.
    pub fn new(at: [f64; 2], radius: f64) -> Self {
        Self { at, radius, vegetation: None, layer: "clearings".into() }
    }
}

/// Adds an object to the world in `folder`, copying its model in if need be.
pub fn place(folder: &Path, new: &NewObject) -> Result<ObjectId> {
    change(folder, |draft| draft.place(new))
}

/// Adds a stamp to the world in `folder`.
pub fn stamp(folder: &Path, new: &NewStamp) -> Result<ObjectId> {
    change(folder, |draft| draft.stamp(new))
}

/// Takes the scattered instances in a disc out of the world in `folder`. Those placed by hand stay.
pub fn erase(folder: &Path, new: &NewClearing) -> Result<ObjectId> {
    change(folder, |draft| draft.erase(new))
}

/// Takes the table with this `id` out of the world in `folder`. An object's model stays in `assets/`.
pub fn remove(folder: &Path, id: &str) -> Result<()> {
    change(folder, |draft| draft.remove_id(id))
}

impl Draft {
    /// Adds an object, copying its model in if need be. For a vegetation layer's name, it adds a plant.
    pub fn place(&mut self, new: &NewObject) -> Result<ObjectId> {
        self.place_with_warnings(new).map(|(id, _)| id)
    }

    /// Does what [`Self::place`] does, and also returns what the model has that Wold does not show.
    pub fn place_with_warnings(&mut self, new: &NewObject) -> Result<(ObjectId, Vec<Error>)> {
        let name = new.model.to_str().unwrap_or_default();
        let layers = self.layers()?;
        let is_prefab = layers.prefabs().any(|(prefab, _)| prefab.name == name);
        let is_new_zone = layers.zones().all(|(zone, _)| Some(&zone.name) != new.zone.as_ref());
        // It may hold all the objects of a large file, and editing needs that memory.
        drop(layers);

        if let Some(zone) = &new.zone {
            check_name(self.world().folder(), zone)?;
        }
        if new.height.is_none() {
            check_inside(self.world(), new.at, 0.0, "; beyond it, give X,Y,Z")?;
        }
        if !is_prefab && self.world().vegetation_named(name).is_ok() {
            return Ok((self.place_plant(name, new)?, Vec::new()));
        }

        let [x, z] = new.at;
        let mut object = match new.height {
            Some(y) => table_at(&[x, y, z]),
            None => table_at(&new.at),
        };
        let mut warnings = Vec::new();
        if is_prefab {
            object.insert("prefab".into(), name.into());
        } else {
            let path = self.copy_model_in(&new.model, &mut warnings)?;
            object.insert("model".into(), path.into());
        }
        if new.yaw != 0.0 {
            object.insert("yaw".into(), new.yaw.into());
        }
        if new.mirror {
            object.insert("scale".into(), vec![-new.scale, new.scale, new.scale].into());
        } else if new.scale != 1.0 {
            object.insert("scale".into(), new.scale.into());
        }

        self.split_oversized_files(&new.layer)?;
        if let Some(zone) = &new.zone {
            if is_new_zone {
                let table = Table::from_iter([("name".into(), zone.as_str().into())]);
                self.add(&new.layer, TableKind::Zone, table)?;
            }
            object.insert("zone".into(), zone.as_str().into());
        }
        Ok((self.add(&new.layer, TableKind::Object, object)?.id(), warnings))
    }

    /// Copies a model and all that it needs into `assets/` unless it is in the world, and returns its path there.
    fn copy_model_in(&mut self, model: &Path, warnings: &mut Vec<Error>) -> Result<String> {
        let folder = self.world().folder();
        let in_world = folder.join(model);
        let file = if !model.exists() && in_world.exists() { &in_world } else { model };
        let gathered = gather(folder, file, true)?;
        for (path, bytes) in gathered.files {
            self.write(&path, Some(bytes));
        }
        warnings.extend(gathered.warnings);
        Ok(gathered.path)
    }

    /// Adds one instance of the vegetation layer `name`.
    fn place_plant(&mut self, name: &str, new: &NewObject) -> Result<ObjectId> {
        let folder = self.world().folder();
        if new.height.is_some() || new.zone.is_some() {
            let cause = "a plant stands on the ground, in no zone";
            return Err(Error::new(folder, cause, "give --at X,Z, and no --zone"));
        }
        if new.mirror {
            return Err(Error::new(folder, "a plant cannot be mirrored", "leave out --mirror"));
        }
        let [least, most] = Instance::SCALES.map(f64::from);
        if !(least..=most).contains(&new.scale) {
            let cause = format!("a plant's scale is from {least} to {most}");
            return Err(Error::new(folder, cause, "give another --scale"));
        }
        let mut table = table_at(&new.at);
        table.insert("vegetation".into(), name.into());
        table.insert("yaw".into(), new.yaw.into());
        table.insert("scale".into(), new.scale.into());
        self.split_and_add(&new.layer, TableKind::Plant, table)
    }

    /// Adds a round stamp.
    pub fn stamp(&mut self, new: &NewStamp) -> Result<ObjectId> {
        self.layers()?;
        let world = self.world();
        if let Err((key, cause)) = world.check_stamp(&new.to_stamp()) {
            return Err(Error::new(world.folder(), cause, format!("give another --{key}")));
        }
        check_inside(world, new.at, new.radius, "")?;
        self.split_and_add(&new.layer, TableKind::Stamp, new.to_table())
    }

    /// Adds a clearing, which takes the scattered instances in a disc out. Those placed by hand stay.
    pub fn erase(&mut self, new: &NewClearing) -> Result<ObjectId> {
        self.layers()?;
        let world = self.world();
        check_inside(world, new.at, new.radius, "")?;
        let mut table = table_at(&new.at);
        if let Some(name) = &new.vegetation {
            if let Err((cause, help)) = world.vegetation_named(name) {
                return Err(Error::new(world.folder(), cause, help));
            }
            table.insert("vegetation".into(), name.as_str().into());
        }
        if !CLEARING_RADII.contains(&new.radius) {
            let (least, most) = CLEARING_RADII.into_inner();
            let cause = format!("a clearing's radius is from {least} to {most} m");
            return Err(Error::new(
                world.folder(),
                cause,
                "for more, use `wold paint --strength 0`",
            ));
        }
        table.insert("radius".into(), new.radius.into());
        self.split_and_add(&new.layer, TableKind::Clearing, table)
    }

    /// Adds a table to a layer, after splitting any of the layer's files that has grown too large.
    fn split_and_add(&mut self, layer: &str, kind: TableKind, table: Table) -> Result<ObjectId> {
        self.split_oversized_files(layer)?;
        Ok(self.add(layer, kind, table)?.id())
    }

    /// Removes the table with this `id`, of whatever kind it is.
    pub fn remove_id(&mut self, id: &str) -> Result<()> {
        let Some(item) = self.find(&self.layers()?, ObjectId::new(id)) else {
            let cause = format!(
                "there is no object `{id}`, and no such stamp, road, path, area, plant or clearing"
            );
            return Err(Error::new(
                self.world().folder(),
                cause,
                "its id is in its file in layers/",
            ));
        };
        self.remove(&[item])
    }

    /// Surveys the draft's layer files. It fails with their first error, if they have any.
    pub fn layers(&self) -> Result<Layers> {
        let world = self.world();
        let fingerprints = Fingerprints::load(world.folder()).with_unsaved(world);
        Layers::open(world, &fingerprints).map_err(diagnostics::first)
    }
}

/// A table with only an `at`.
fn table_at(at: &[f64]) -> Table {
    Table::from_iter([("at".into(), at.to_vec().into())])
}

/// Refuses a `name` that a layer, zone or prefab of the world in `folder` cannot have.
pub(crate) fn check_name(folder: &Path, name: &str) -> Result<()> {
    match why_not_a_name(name).or_else(|| forbidden_on_windows(name)) {
        Some(cause) => Err(Error::new(folder, cause, "give another name")),
        None => Ok(()),
    }
}

/// Refuses a place that is more than `reach` metres beyond the world's edge. `hint` ends the help.
pub(crate) fn check_inside(
    world: &SourceWorld,
    at: [f64; 2],
    reach: f64,
    hint: &str,
) -> Result<()> {
    let grid = world.grid();
    let at = DVec2::from(at);
    let first = DVec2::from(grid.position(grid.samples.first));
    let last = DVec2::from(grid.position(grid.samples.last));
    if at.clamp(first, last).distance(at) <= reach {
        return Ok(());
    }
    let help =
        format!("the ground reaches from {},{} to {},{}{hint}", first.x, first.y, last.x, last.y);
    Err(Error::new(world.folder(), format!("{},{} is outside the world", at.x, at.y), help))
}
