//! Finds all that a chunk of the coarse graph takes from objects.

use glam::{DVec2, Vec3Swizzles};
use serde::Serialize;
use wold_baked::BakedWorld;
use wold_core::{AgentKind, Result};
use wold_terrain::Area;

use super::sampling::SPACING;
use crate::marks::Marks;
use crate::tile::may_collide_in;

/// A circle around an object's colliders, seen from above.
#[derive(Serialize)]
pub(super) struct Footprint {
    pub(super) centre: DVec2,
    pub(super) radius: f64,
}

/// What the objects in and near one chunk add to its graph. Nothing else about them changes it.
#[derive(Serialize)]
pub(super) struct ChunkObjects {
    pub(super) footprints: Vec<Footprint>,
    /// The marks for each agent, in the agents' order.
    pub(super) marks: Vec<Marks>,
}

impl ChunkObjects {
    /// Finds the objects of the chunk that covers `area`.
    pub(super) fn find(world: &BakedWorld, agents: &[AgentKind], area: Area) -> Result<Self> {
        let marks = agents.iter().map(|agent| Marks::find(world, &agent.name, area));
        Ok(Self {
            footprints: footprints_in(world, area.grown(SPACING / 2.0))?,
            marks: marks.collect::<Result<_>>()?,
        })
    }
}

/// The footprints that reach into an area, each widened by one sample.
///
/// An object that is not there counts too, so that no switch or repair makes a chunk out of date.
fn footprints_in(world: &BakedWorld, area: Area) -> Result<Vec<Footprint>> {
    let mut footprints = Vec::new();
    world.visit_objects_near(
        area,
        |object| may_collide_in(object, area),
        |object| {
            let radius = object.blueprint.radius * object.placement.max_scale();
            footprints.push(Footprint {
                centre: object.placement.position.xz(),
                radius: f64::from(radius) + SPACING,
            });
            Ok(())
        },
    )?;
    Ok(footprints)
}
