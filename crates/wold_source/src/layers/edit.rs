//! Adds objects and stamps to layer files and takes them out, leaving all other text as it was.

use std::path::{Path, PathBuf};

use glam::DVec2;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};
use wold_core::{Error, ObjectId, Result};
use wold_terrain::stamps::{Shape, Stamp};

use super::read::{name_fault, read};
use super::{FOLDER, Layers, gather::gather};
use crate::manifest::FORMAT;
use crate::save::Save;
use crate::{Fingerprints, SourceWorld};
use wold_core::TextFile;

/// Metres along the side of the ground that each file of a split layer covers.
const SPLIT_METRES: f64 = 1024.0;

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
    let (world, save, _) = begin(folder)?;
    let mut stamp = Stamp::new(Shape::Circle { radius: new.radius as f32 });
    [stamp.soft, stamp.level] =
        [new.soft, new.level].map(|number| number.map(|number| number as f32));
    [stamp.depth, stamp.tint] = [new.depth, new.tint].map(|number| number.unwrap_or(0.0) as f32);
    stamp.material.clone_from(&new.material);
    world
        .check_stamp(&stamp)
        .map_err(|(key, cause)| Error::new(folder, cause, format!("give another --{key}")))?;
    check_names(folder, [&new.layer])?;
    check_inside(&world, new.at, new.radius, "")?;
    let (id, mut table) = (ObjectId::random(), Table::new());
    table["id"] = value(id.to_string());
    table["at"] = value(Array::from_iter(new.at));
    let numbers = [
        ("radius", Some(new.radius)),
        ("soft", new.soft),
        ("depth", new.depth),
        ("level", new.level),
        ("tint", new.tint),
    ];
    table.extend(numbers.into_iter().filter_map(|(key, number)| Some((key, number?))));
    table.extend(new.hole.then_some(("hole", true)));
    table.extend(new.material.as_ref().map(|name| ("material", name)));
    edit_layer(folder, save, (&new.layer, new.at), |document| append(document, "stamp", table))
        .map(|()| id)
}

pub(super) fn check_names<'a>(
    folder: &Path,
    names: impl IntoIterator<Item = &'a String>,
) -> Result<()> {
    names
        .into_iter()
        .find_map(|name| name_fault(name))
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
    let mend =
        format!("the ground reaches from {},{} to {},{}{hint}", first.x, first.y, last.x, last.y);
    Err(Error::new(world.folder(), format!("{x},{z} is outside the world"), mend))
}

/// Adds an object to the world in `folder`, copying its model in if need be.
pub fn place(folder: &Path, new: &NewObject) -> Result<ObjectId> {
    let (world, save, layers) = begin(folder)?;
    check_names(folder, new.zone.iter().chain([&new.layer]))?;
    if new.height.is_none() {
        check_inside(&world, new.at, 0.0, "; beyond it, give X,Y,Z")?;
    }
    let is_prefab = |name: &str| layers.prefabs().any(|(prefab, _)| prefab.name == name);
    if let Some(name) =
        new.model.to_str().filter(|name| world.vegetation_named(name).is_ok() && !is_prefab(name))
    {
        return super::plantings::place_plant(&world, save, name, new);
    }
    let [x, z] = new.at;
    let (id, mut object) = (ObjectId::random(), Table::new());
    object["id"] = value(id.to_string());
    let in_world = folder.join(&new.model);
    match layers.prefabs().find(|(prefab, _)| Path::new(&prefab.name) == new.model) {
        Some((prefab, _)) => object["prefab"] = value(&prefab.name),
        None if !new.model.exists() && in_world.exists() => {
            object["model"] = value(gather(&save, folder, &in_world)?)
        }
        None => object["model"] = value(gather(&save, folder, &new.model)?),
    }
    object["at"] = value([x].into_iter().chain(new.height).chain([z]).collect::<Array>());
    for (key, number, usual) in [("yaw", new.yaw, 0.0), ("scale", new.scale, 1.0)] {
        object.extend((number != usual).then_some((key, number)));
    }
    object.extend(new.zone.as_ref().map(|zone| ("zone", zone)));

    let edited = edit_layer(folder, save, (&new.layer, new.at), |document| {
        if let Some(name) =
            new.zone.as_ref().filter(|name| layers.zones().all(|(zone, _)| zone.name != **name))
        {
            append(document, "zone", Table::from_iter([("name", name)]));
        }
        append(document, "object", object);
    });
    edited.map(|()| id)
}

/// Edits the file in which a layer keeps a place, and commits the save if it is still sound.
pub(super) fn edit_layer(
    folder: &Path,
    save: Save,
    (layer, [x, z]): (&str, [f64; 2]),
    edit: impl FnOnce(&mut DocumentMut),
) -> Result<()> {
    let layer = Path::new(FOLDER).join(layer);
    let path = match folder.join(&layer).is_dir() {
        true => layer.join(format!(
            "{}_{}.toml",
            (x / SPLIT_METRES).floor() as i64,
            (z / SPLIT_METRES).floor() as i64
        )),
        false => layer.with_extension("toml"),
    };
    let file = folder.join(&path);
    let old = if file.exists() {
        TextFile::read(&file)?
    } else {
        TextFile { file, text: format!("format = {FORMAT}\n") }
    };
    let text = old.edited(edit)?;
    let edited = TextFile { text, ..old };
    read(&edited).map_err(|mut faults| faults.swap_remove(0))?;
    save.write(&path, edited.text.as_bytes())?;
    save.commit()
}

/// Takes an object, stamp, road, plant or clearing out of the world in `folder`. Its model stays in `assets/`.
pub fn remove(folder: &Path, id: &str) -> Result<()> {
    let (_, save, layers) = begin(folder)?;
    let missing = || {
        Error::new(
            folder,
            format!("there is no object `{id}`, and no such stamp, road, plant or clearing"),
            "its id is in its file in layers/",
        )
    };
    let (file, index) = layers.find(ObjectId::new(id)).ok_or_else(missing)?;
    let text = TextFile::read(&folder.join(file.path()))?
        .edited(|document| take_out(document, file.table(index)))?;
    save.write(Path::new(file.path()), text.as_bytes())?;
    save.commit()
}

pub(super) fn begin(folder: &Path) -> Result<(SourceWorld, Save, Layers)> {
    let world = SourceWorld::open(folder)?;
    let save = Save::begin(folder)?;
    let layers = Layers::open(&world, &Fingerprints::recall(folder))
        .map_err(|mut faults| faults.swap_remove(0))?;
    Ok((world, save, layers))
}

/// Adds a table at the end of the file.
pub(super) fn append(document: &mut DocumentMut, key: &str, mut table: Table) {
    if let Some(inline) = document.get_mut(key).and_then(Item::as_array_mut) {
        return inline.push(table.into_inline_table());
    }
    table.set_position(isize::MAX);
    table.decor_mut().set_prefix(format!("{}\n", document.trailing().as_str().unwrap_or_default()));
    document.set_trailing("");
    if let Some(tables) =
        document.entry(key).or_insert(ArrayOfTables::new().into()).as_array_of_tables_mut()
    {
        tables.push(table);
    }
}

/// Removes a table. Comments above it may be about the whole file or group, so they stay.
fn take_out(document: &mut DocumentMut, (kind, index): (&str, usize)) {
    let Some(objects) = document[kind].as_array_of_tables_mut() else {
        return drop(document[kind].as_array_mut().map(|inline| inline.remove(index)));
    };
    let text = |table: &Table| {
        table.decor().prefix().and_then(|above| above.as_str()).unwrap_or_default().to_owned()
    };
    let Some((above, position)) =
        objects.get(index).map(|object| (text(object), object.position()))
    else {
        return;
    };
    objects.remove(index);
    if above.contains('#') {
        let lists = document.iter_mut().filter_map(|(_, item)| item.as_array_of_tables_mut());
        let later =
            lists.flat_map(ArrayOfTables::iter_mut).filter(|table| table.position() > position);
        match later.min_by_key(|table| table.position()).map(|next| (text(next), next)) {
            Some((own, next)) => next.decor_mut().set_prefix(above + &own),
            None => document.set_trailing(above + document.trailing().as_str().unwrap_or_default()),
        }
    }
}
