//! The commands that add to and remove from layers: `place`, `stamp`, `convert` and `remove`.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use wold_core::ObjectId;
use wold_source::editing::Draft;
use wold_source::layers::{NewObject, NewStamp, layer_of};

use super::team;
use crate::values::{self, Position, number, numbers, positive};

#[derive(clap::Args)]
pub(crate) struct Place {
    /// A source folder
    world: PathBuf,
    /// A .glb, .gltf or .vrm file, or the name of a prefab or of a vegetation layer
    model: PathBuf,
    /// X,Z to rest on the ground, or X,Y,Z
    #[arg(long, value_name = "X,Z", value_parser = values::position, allow_hyphen_values = true)]
    at: Position,
    /// Degrees anticlockwise, seen from above
    #[arg(long, value_name = "DEGREES", value_parser = number, allow_hyphen_values = true, default_value = "0")]
    yaw: f64,
    /// How many times its own size it is
    #[arg(long, value_name = "FACTOR", value_parser = positive, default_value = "1")]
    scale: f64,
    /// Mirror it along its own x
    #[arg(long)]
    mirror: bool,
    /// The layer, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "objects")]
    layer: String,
    /// The zone, which is made if need be [default: whichever holds the place]
    #[arg(long, value_name = "NAME")]
    zone: Option<String>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("effect").required(true).multiple(true))]
pub(crate) struct Stamp {
    /// A source folder
    world: PathBuf,
    /// Its middle
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// It does nothing beyond this
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true)]
    radius: f64,
    /// The metres inside its outline over which it fades in [default: a quarter of the radius]
    #[arg(long, value_name = "M", value_parser = number, allow_hyphen_values = true)]
    soft: Option<f64>,
    /// Lower the ground by this much
    #[arg(long, value_name = "M", value_parser = number, allow_hyphen_values = true, group = "effect")]
    depth: Option<f64>,
    /// Pull the ground up or down to this height
    #[arg(long, value_name = "Y", value_parser = number, allow_hyphen_values = true, group = "effect")]
    level: Option<f64>,
    /// Take the ground away
    #[arg(long, group = "effect")]
    hole: bool,
    /// Lay one of the world's materials
    #[arg(long, value_name = "NAME", group = "effect")]
    material: Option<String>,
    /// Shift the colour of what grows and lies there, from 0 to 1
    #[arg(long, value_name = "SHARE", value_parser = number, allow_hyphen_values = true, group = "effect")]
    tint: Option<f64>,
    /// The layer, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "stamps")]
    layer: String,
}

impl Place {
    pub(super) fn run(&self) -> Result<()> {
        let mut new = NewObject::new(&self.model, self.at.ground);
        new.height = self.at.height;
        new.yaw = self.yaw;
        new.scale = self.scale;
        new.layer = self.layer.clone();
        new.zone = self.zone.clone();
        new.mirror = self.mirror;
        add_to_layer(&self.world, &self.layer, |draft| {
            let (id, warnings) = draft.place_with_warnings(&new)?;
            for warning in warnings {
                eprintln!("warning: {warning}");
            }
            Ok(id)
        })
    }
}

impl Stamp {
    pub(super) fn run(&self) -> Result<()> {
        let mut new = NewStamp::new(self.at, self.radius);
        new.soft = self.soft;
        new.depth = self.depth;
        new.level = self.level;
        new.tint = self.tint;
        new.hole = self.hole;
        new.material = self.material.clone();
        new.layer = self.layer.clone();
        add_to_layer(&self.world, &self.layer, |draft| draft.stamp(&new))
    }
}

/// Runs a command that adds to a layer, prints the new id, and says which files were split for it.
pub(super) fn add_to_layer(
    world: &Path,
    layer: &str,
    add: impl FnOnce(&mut Draft) -> wold_core::Result<ObjectId>,
) -> Result<()> {
    let (split_files, id) = team::change(world, |draft| {
        let oversized = draft.oversized_files(layer)?;
        Ok((oversized, add(draft)?))
    })?;
    for path in split_files {
        let layer = layer_of(&path);
        eprintln!("{path} had grown too large, and is now several files in layers/{layer}/");
    }
    Ok(writeln!(stdout(), "{id}")?)
}

/// Gives each thing that a path, road or area places a table of its own.
pub(super) fn convert(world: &Path, id: &str) -> Result<()> {
    let (objects, plants) = team::change(world, |draft| {
        let id = ObjectId::new(id);
        let (objects, plants) = wold_bake::generated_by(draft.world(), id)?;
        draft.convert(id, &objects, &plants)?;
        Ok((objects.len(), plants.len()))
    })?;
    eprintln!("converted {objects} objects and {plants} plants");
    Ok(())
}

/// Removes the thing with an id from whichever layer has it.
pub(super) fn remove(world: &Path, id: &str) -> Result<()> {
    Ok(team::change(world, |draft| draft.remove_id(id))?)
}
