//! `wold objects`.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use wold_bake::Focus;
use wold_baked::glam::{DVec2, EulerRot, Vec3Swizzles};
use wold_baked::{Area, ListedObject};

use super::print_json;
use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;

#[derive(clap::Args)]
pub(crate) struct ListObjects {
    /// A source or baked folder
    world: PathBuf,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl ListObjects {
    /// Prints every baked object, in the order of their ids.
    pub(super) fn run(&self) -> Result<()> {
        let mut source = WorldToRead::open(&self.world, OnError::Warn)?;
        let mut focus = Focus { has_whole_level: true, ..Focus::default() };
        let mut objects = self.list(&mut source, &focus)?;
        if source.is_on_demand() {
            // Only now is it known which ground they rest on.
            focus.areas = squares_beneath(&objects);
            objects = self.list(&mut source, &focus)?;
        }
        objects.sort_by_key(|object| object.id);
        if self.json {
            let objects: Value = objects.iter().map(to_json).collect();
            return print_json(&json!({"objects": objects}));
        }
        let mut out = BufWriter::new(stdout().lock());
        for object in &objects {
            let [x, y, z] = object.placement.position.to_array();
            let layer = object.origin.as_ref().map_or("-", |origin| &origin.layer);
            writeln!(
                out,
                "{}  {x:.2},{y:.2},{z:.2}  {:.0}°  {layer}  {}",
                object.id,
                yaw(object),
                object.blueprint
            )?;
        }
        Ok(out.flush()?)
    }

    fn list(&self, source: &mut WorldToRead, focus: &Focus) -> Result<Vec<ListedObject>> {
        let world = self.switches.apply(source.read(focus)?)?;
        let everywhere = Area::around(DVec2::ZERO, f64::INFINITY);
        Ok(world.listed_objects(&world.catalogue()?, everywhere)?)
    }
}

/// The squares of a lattice in which some objects stand.
fn squares_beneath(objects: &[ListedObject]) -> Vec<Area> {
    const SIDE: f64 = 64.0;
    let square_of = |object: &ListedObject| {
        (object.placement.position.xz() / SIDE).floor().as_ivec2().to_array()
    };
    let squares: BTreeSet<[i32; 2]> = objects.iter().map(square_of).collect();
    let corners = squares.into_iter().map(|square| DVec2::from(square.map(f64::from)) * SIDE);
    corners.map(|corner| Area::new(corner, corner + SIDE)).collect()
}

/// The degrees by which an object is turned anticlockwise, from −180 to 180, to a thousandth.
fn yaw(object: &ListedObject) -> f64 {
    let (radians, ..) = object.placement.rotation.as_dquat().normalize().to_euler(EulerRot::YXZ);
    // Adding zero turns −0 into 0.
    (radians.to_degrees() * 1e3).round() / 1e3 + 0.0
}

fn to_json(object: &ListedObject) -> Value {
    let origin = object.origin.as_ref();
    json!({
        "id": object.id,
        "at": object.placement.position.to_array(),
        "yaw": yaw(object),
        "scale": object.placement.scale.to_array(),
        "layer": origin.map(|origin| &origin.layer),
        "source": object.blueprint,
        "generator": origin.and_then(|origin| origin.generator),
    })
}
