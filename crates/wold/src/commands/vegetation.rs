//! The commands about vegetation: `paint`, `erase` and `near`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use wold_bake::Focus;
use wold_baked::glam::{DVec2, Vec3Swizzles};
use wold_baked::{Area, Standing};
use wold_source::Stroke;
use wold_source::layers::NewClearing;

use super::objects::add_to_layer;
use super::{print_json, team};
use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;
use crate::values::{number, numbers, positive};

#[derive(clap::Args)]
pub(crate) struct Paint {
    /// A source folder
    world: PathBuf,
    /// A material or a vegetation layer
    name: String,
    /// Its middle
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// It fades out over the last fifth of this
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true)]
    radius: f64,
    /// From 0 to 1: a layer's probability, or how much of the ground a material covers
    #[arg(long, value_name = "SHARE", value_parser = number, allow_hyphen_values = true, default_value = "1")]
    strength: f64,
    /// Take this name's paint off, and leave the place to the rules
    #[arg(long, conflicts_with = "strength")]
    unpaint: bool,
}

impl Paint {
    pub(super) fn run(&self) -> Result<()> {
        let mut stroke = Stroke::new(&self.name, self.at, self.radius);
        stroke.strength = self.strength as f32;
        stroke.unpaints = self.unpaint;
        Ok(team::change(&self.world, |draft| draft.stroke(&stroke))?)
    }
}

#[derive(clap::Args)]
pub(crate) struct Erase {
    /// A source folder
    world: PathBuf,
    /// Its middle
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// Whatever has its foot within this goes
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true, default_value = "0.5")]
    radius: f64,
    /// One vegetation layer [default: all but details]
    #[arg(long, value_name = "NAME")]
    only: Option<String>,
    /// The layer file, which is made if need be
    #[arg(long, value_name = "NAME", default_value = "clearings")]
    layer: String,
}

impl Erase {
    pub(super) fn run(&self) -> Result<()> {
        let mut new = NewClearing::new(self.at, self.radius);
        new.vegetation = self.only.clone();
        new.layer = self.layer.clone();
        add_to_layer(&self.world, &self.layer, |draft| draft.erase(&new))
    }
}

#[derive(clap::Args)]
pub(crate) struct Near {
    /// A source or baked folder
    world: PathBuf,
    /// The place
    #[arg(long, value_name = "X,Z", value_parser = numbers::<2>, allow_hyphen_values = true)]
    at: [f64; 2],
    /// How far to look
    #[arg(long, value_name = "M", value_parser = positive, allow_hyphen_values = true, default_value = "20")]
    radius: f64,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl Near {
    pub(super) fn run(&self) -> Result<()> {
        let centre = DVec2::from(self.at);
        let distance = |instance: &Standing| instance.placement.position.xz().distance(centre);
        let focus =
            Focus { has_vegetation: true, ..Focus::on([Area::around(centre, self.radius)]) };
        let mut source = WorldToRead::open(&self.world, OnError::Warn)?;
        let world = self.switches.apply(source.read(&focus)?)?;
        let mut instances = world.vegetation(Area::around(centre, self.radius))?;
        instances.retain(|instance| distance(instance) <= self.radius);
        instances.sort_by(|one, other| distance(one).total_cmp(&distance(other)));
        if self.json {
            let instances: Value = instances.iter().map(to_json).collect();
            return print_json(&json!({"instances": instances}));
        }
        let mut out = stdout().lock();
        for Standing { id, layer, placement, height, .. } in &instances {
            let [x, _, z] = placement.position.to_array();
            writeln!(out, "{id}  {x:.2},{z:.2}  {height:4.1} m  {layer}")?;
        }
        Ok(())
    }
}

fn to_json(instance: &Standing) -> Value {
    json!({
        "id": instance.id,
        "layer": instance.layer,
        "at": instance.placement.position.to_array(),
        "height_m": instance.height,
    })
}
