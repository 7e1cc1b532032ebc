//! The commands that add objects and stamps to layer files, and take them out.

use std::path::{Path, PathBuf};

use glam::DVec2;
use toml::Table;
use wold_core::{Error, ObjectId, Result};
use wold_terrain::stamps::{Shape, Stamp};

use super::read::name_fault;
use super::{Layers, gather};
use crate::editing::{Draft, Kind, change};
use crate::{Fingerprints, SourceWorld};

/// An object to [`place`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewObject {
    /// A glTF file anywhere, or the name of a prefab or of a vegetation layer.
    pub model: PathBuf,
    /// Its x and z.
    pub at: [f64; 2],
    /// Without one, it rests on the ground.
    pub height: Option<f64>,
    /// Degrees anticlockwise, seen from above.
    pub yaw: f64,
    /// How many times its own size it is.
    pub scale: f64,
    /// The layer, which is made if need be.
    pub layer: String,
    /// The zone, which is made if need be.
    pub zone: Option<String>,
}

impl NewObject {
    /// Resting on the ground, in the layer `objects`.
    pub fn new(model: impl Into<PathBuf>, at: [f64; 2]) -> Self {
        Self {
            model: model.into(),
            at,
            height: None,
            yaw: 0.0,
            scale: 1.0,
            layer: "objects".into(),
            zone: None,
        }
    }
}

/// A round [`stamp`] to add.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewStamp {
    /// Its x and z.
    pub at: [f64; 2],
    /// In metres.
    pub radius: f64,
    /// Metres inside its outline over which it fades in.
    pub soft: Option<f64>,
    /// Metres by which it lowers the ground.
    pub depth: Option<f64>,
    /// The height to which it pulls the ground.
    pub level: Option<f64>,
    /// Whether it takes the ground away.
    pub hole: bool,
    /// What it lays over the ground.
    pub material: Option<String>,
    /// From 0 to 1.
    pub tint: Option<f64>,
    /// The layer, which is made if need be.
    pub layer: String,
}

impl NewStamp {
    /// One that does nothing yet, in the layer `stamps`.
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
}

/// Adds a stamp to the world in `folder`.
pub fn stamp(folder: &Path, new: &NewStamp) -> Result<ObjectId> {
    change(folder, |draft| draft.stamp(new))
}

fn add_stamp(draft: &mut Draft, new: &NewStamp) -> Result<ObjectId> {
    let (world, folder) = (draft.world(), draft.world().folder());
    let mut stamp = Stamp::new(Shape::Circle { radius: new.radius as f32 });
    [stamp.soft, stamp.level] =
        [new.soft, new.level].map(|number| number.map(|number| number as f32));
    [stamp.depth, stamp.tint] = [new.depth, new.tint].map(|number| number.unwrap_or(0.0) as f32);
    stamp.material.clone_from(&new.material);
    world
        .check_stamp(&stamp)
        .map_err(|(key, cause)| Error::new(folder, cause, format!("give another --{key}")))?;
    check_inside(world, new.at, new.radius, "")?;
    let mut table = Table::from_iter([("at".into(), new.at.to_vec().into())]);
    let numbers = [
        ("radius", Some(new.radius)),
        ("soft", new.soft),
        ("depth", new.depth),
        ("level", new.level),
        ("tint", new.tint),
    ];
    table
        .extend(numbers.into_iter().filter_map(|(key, number)| Some((key.into(), number?.into()))));
    table.extend(new.hole.then(|| ("hole".into(), true.into())));
    table.extend(new.material.clone().map(|name| ("material".into(), name.into())));
    draft.split_oversized_files(&new.layer)?;
    Ok(draft.add(&new.layer, Kind::Stamp, table)?.id())
}

pub(crate) fn check_names<'a>(
    folder: &Path,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    names
        .into_iter()
        .find_map(|name| name_fault(name).or_else(|| crate::names::forbidden_on_windows(name)))
        .map_or(Ok(()), |cause| Err(Error::new(folder, cause, "give another name")))
}

/// Refuses a place that is more than `reach` metres from the ground.
pub(crate) fn check_inside(
    world: &SourceWorld,
    [x, z]: [f64; 2],
    reach: f64,
    hint: &str,
) -> Result<()> {
    let (grid, at) = (world.grid(), DVec2::new(x, z));
    let [first, last] =
        [grid.samples.first, grid.samples.last].map(|corner| DVec2::from(grid.position(corner)));
    if at.clamp(first, last).distance(at) <= reach {
        return Ok(());
    }
    let help =
        format!("the ground reaches from {},{} to {},{}{hint}", first.x, first.y, last.x, last.y);
    Err(Error::new(world.folder(), format!("{x},{z} is outside the world"), help))
}

/// Adds an object to the world in `folder`, copying its model in if need be.
pub fn place(folder: &Path, new: &NewObject) -> Result<ObjectId> {
    change(folder, |draft| draft.place(new))
}

fn add_object(draft: &mut Draft, new: &NewObject) -> Result<ObjectId> {
    let world = draft.world();
    let [x, z] = new.at;
    let name = new.model.to_str().unwrap_or_default();
    let layers = draft.layers()?;
    let is_prefab = layers.prefabs().any(|(prefab, _)| prefab.name == name);
    let is_new_zone = layers.zones().all(|(zone, _)| Some(&zone.name) != new.zone.as_ref());
    // It may hold all the objects of a large file, and editing needs that memory.
    drop(layers);

    let folder = &world.folder().to_owned();
    check_names(folder, new.zone.as_deref())?;
    if new.height.is_none() {
        check_inside(world, new.at, 0.0, "; beyond it, give X,Y,Z")?;
    }
    let mut object = Table::new();
    if is_prefab {
        object.insert("prefab".into(), name.into());
    } else if world.vegetation_named(name).is_ok() {
        return super::plantings::place_plant(draft, name, new);
    } else {
        let in_world = folder.join(&new.model);
        let (path, files) = gather(
            folder,
            if !new.model.exists() && in_world.exists() { &in_world } else { &new.model },
            true,
        )?;
        files.into_iter().for_each(|(path, bytes)| draft.write(&path, Some(bytes)));
        object.insert("model".into(), path.into());
    }
    object.insert("at".into(), Vec::from_iter([x].into_iter().chain(new.height).chain([z])).into());
    for (key, number, usual) in [("yaw", new.yaw, 0.0), ("scale", new.scale, 1.0)] {
        object.extend((number != usual).then(|| (key.into(), number.into())));
    }
    draft.split_oversized_files(&new.layer)?;
    if let Some(name) = &new.zone {
        if is_new_zone {
            draft.add(
                &new.layer,
                Kind::Zone,
                Table::from_iter([("name".into(), name.clone().into())]),
            )?;
        }
        object.insert("zone".into(), name.clone().into());
    }
    Ok(draft.add(&new.layer, Kind::Object, object)?.id())
}

/// Takes an object, stamp, road, plant or clearing out of the world in `folder`. Its model stays in `assets/`.
pub fn remove(folder: &Path, id: &str) -> Result<()> {
    change(folder, |draft| draft.remove_id(id))
}

impl Draft {
    /// What [`place`] does.
    pub fn place(&mut self, new: &NewObject) -> Result<ObjectId> {
        add_object(self, new)
    }

    /// What [`stamp`] does.
    pub fn stamp(&mut self, new: &NewStamp) -> Result<ObjectId> {
        self.layers()?;
        add_stamp(self, new)
    }

    /// What [`remove`] does.
    pub fn remove_id(&mut self, id: &str) -> Result<()> {
        let missing = || {
            Error::new(
                self.world().folder(),
                format!("there is no object `{id}`, and no such stamp, road, plant or clearing"),
                "its id is in its file in layers/",
            )
        };
        let item = self.find(&self.layers()?, ObjectId::new(id)).ok_or_else(missing)?;
        self.remove(&[item])
    }

    /// Surveys its layers, which fails if they do not agree.
    pub fn layers(&self) -> Result<Layers> {
        let world: &SourceWorld = self.world();
        Layers::open(world, &Fingerprints::recall(world.folder()).with_unsaved(world))
            .map_err(|mut faults| faults.swap_remove(0))
    }
}
