//! Finds the trees, bushes and rocks that stand in an area.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Quat, Vec3};
use wold_core::{ObjectId, Placement};
use wold_mesh::Solid;
use wold_terrain::{Area, Terrain};
use wold_vegetation::{CellChanges, Instance, InstanceAddress, VegetationCell, VegetationLayer};

use super::planted::planted_instance;

/// A tree, bush or rock that stands in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Destroying this id fells the instance. It lasts for as long as bakes leave the instance in its place.
    pub id: ObjectId,
    /// The name of the instance's vegetation layer, which is empty for what a game has planted.
    pub layer: String,
    /// Where the instance's foot is, on the ground as stamps have left it.
    pub placement: Placement,
    /// Metres from the instance's foot to its top.
    pub height: f32,
    /// Metres from the instance's foot to its farthest side.
    pub radius: f32,
    /// What the instance collides with, before its placement is applied.
    pub solid: Option<Solid>,
    /// Which of its layer's shapes the instance has.
    pub variant: usize,
}

/// A vegetation cell, with what stamps and players have done to it.
#[derive(Clone, Copy, Debug)]
pub struct CellView<'a> {
    /// The cell's layer.
    pub layer: &'a VegetationLayer,
    /// The place of the cell.
    pub at: [i32; 2],
    /// The cell's instances.
    pub cell: &'a VegetationCell,
    /// Which of the instances are gone.
    pub changes: &'a CellChanges,
    /// If a game planted the instances, their ids and places.
    pub plants: Option<&'a BTreeMap<ObjectId, Placement>>,
}

impl CellView<'_> {
    /// The instances that are left, and whose feet are in `area`.
    pub fn instances_in(&self, area: Area, terrain: &Terrain) -> Vec<Standing> {
        let layer = self.layer;
        let corner = layer.area(self.at).low;
        // An instance does not store its id, so each plant is matched to one that equals it.
        let mut unmatched_plants: Vec<(ObjectId, Instance)> = Vec::new();
        for (&id, placement) in self.plants.into_iter().flatten() {
            unmatched_plants.push((id, planted_instance(layer, placement)));
        }

        let mut found = Vec::new();
        for (number, chunk) in self.cell.chunks.iter().enumerate() {
            let [low, high] =
                chunk.offsets(layer.cell_metres() as f32).map(|offset| corner + offset.as_dvec2());
            if !area.overlaps(&Area { low, high }) {
                continue;
            }
            let gone_bits = self.changes.removed_mask(number);
            for (bit, index) in chunk.indices().enumerate() {
                if gone_bits >> bit & 1 != 0 {
                    continue;
                }
                let instance = self.cell.instances[index];
                let position = instance.position(layer, self.at);
                if !area.overlaps(&Area::around(position, 0.0)) {
                    continue;
                }
                let id = take_plant_id(&mut unmatched_plants, instance)
                    .unwrap_or_else(|| InstanceAddress::new(layer, self.at, instance.place).id());
                found.extend(self.describe(id, instance, position, terrain));
            }
        }
        found
    }

    /// The rotation by which an instance at `position` leans with the ground. `mesh.wgsl` does the same.
    fn lean(&self, position: DVec2, terrain: &Terrain) -> Quat {
        if self.layer.alignment == 0.0 {
            return Quat::IDENTITY;
        }
        let normal = terrain.normal(position).unwrap_or(Vec3::Y);
        Quat::from_rotation_arc(Vec3::Y, Vec3::Y.lerp(normal, self.layer.alignment).normalize())
    }

    /// An instance in full, unless there is no ground beneath it.
    fn describe(
        &self,
        id: ObjectId,
        instance: Instance,
        position: DVec2,
        terrain: &Terrain,
    ) -> Option<Standing> {
        let ground = terrain.height(position).or_else(|| terrain.untouched_height(position))?;
        let shape = &self.layer.summary.variant_bounds[instance.variant()];
        let scale = instance.scale();
        let [_, top] = shape.heights;
        Some(Standing {
            id,
            layer: self.layer.name.clone(),
            placement: Placement {
                position: DVec3::new(position.x, ground, position.y),
                rotation: self.lean(position, terrain) * Quat::from_rotation_y(instance.yaw()),
                scale: Vec3::splat(scale),
            },
            height: top * scale,
            radius: shape.radius * scale,
            solid: shape.solid.clone(),
            variant: instance.variant(),
        })
    }
}

/// Removes the first of `plants` that equals `instance`, and returns its id.
fn take_plant_id(plants: &mut Vec<(ObjectId, Instance)>, instance: Instance) -> Option<ObjectId> {
    let index = plants.iter().position(|(_, plant)| *plant == instance)?;
    let (id, _) = plants.swap_remove(index);
    Some(id)
}
