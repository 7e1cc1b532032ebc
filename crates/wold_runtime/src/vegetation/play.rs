//! Vegetation as a game meets it: instances to find and fell, and plants of its players' own.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Quat, Vec3, Vec3Swizzles};
use wold_core::{ContentId, ObjectId, Placement, Result};
use wold_mesh::Solid;
use wold_save::Planted;
use wold_terrain::{Area, Terrain};
use wold_vegetation::species::Growing;
use wold_vegetation::{Address, Cuts, Instance, Layer, Plot, Sprout};

/// Each DNA has textures of its own, so they are smaller than a layer's.
const PLANTED_TEXELS: usize = 256;

/// A tree, bush or rock that stands in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Destroying this fells it. It lasts for as long as bakes leave the instance in its place.
    pub id: ObjectId,
    /// The name of its vegetation layer, which is empty for what a game has planted.
    pub layer: String,
    /// Where its foot is, on the ground as stamps have left it.
    pub placement: Placement,
    /// Metres from its foot to its top.
    pub height: f32,
    /// Metres from its foot to its farthest side.
    pub radius: f32,
    /// What it collides with, before its placement is applied.
    pub solid: Option<Solid>,
    /// Which of its layer's shapes it has.
    pub variant: usize,
}

/// How a [`Planted`] in JSON grows, and a layer for all that are just like it.
pub fn planted_layer(json: &str) -> Result<(Growing, Layer)> {
    let planted: Planted = serde_json::from_str(json)
        .map_err(|error| wold_core::Error::new("a planted DNA", error, "plant it again"))?;
    let growing = Growing {
        individuals: vec![(planted.dna()?, planted.seed, planted.age)],
        is_detail: false,
        texels: PLANTED_TEXELS,
    };
    let summary = growing.form()?.summary(None, growing.all_texels());
    Ok((growing, Layer::new("", summary, ContentId::of(json.as_bytes()))))
}

/// The instance that a placement gives in its plot.
pub(super) fn planted_instance(layer: &Layer, placement: &Placement) -> Instance {
    let (at, right) = (placement.position.xz(), placement.rotation * Vec3::X);
    Instance::new(
        layer.place_in(layer.plot_at(at), at),
        (-right.z).atan2(right.x) / std::f32::consts::TAU,
        placement.scale.y.abs(),
        0,
    )
}

/// A plot of planted instances. Ground that has not loaded is taken to be anywhere in `heights`.
pub fn planted_plot(
    layer: &Layer,
    plants: &BTreeMap<ObjectId, Placement>,
    terrain: &Terrain,
    heights: [f32; 2],
) -> Plot {
    let sprouts = plants.values().map(|placement| {
        let at = placement.position.xz();
        let known = terrain.untouched_height(at).filter(|_| terrain.untouched().is_exact(at));
        let (height, slack) = known
            .map_or((heights[0].midpoint(heights[1]), (heights[1] - heights[0]) / 2.0), |height| {
                (height as f32, 0.1)
            });
        Sprout { instance: planted_instance(layer, placement), height, slack, is_placed: true }
    });
    Plot::new(layer, sprouts.collect(), usize::MAX)
}

/// Those of a plot's instances that stand in `area`. `plants` names them, if a game planted them.
pub fn standing(
    layer: &Layer,
    (at, plot, cuts): ([i32; 2], &Plot, &Cuts),
    plants: Option<&BTreeMap<ObjectId, Placement>>,
    area: Area,
    terrain: &Terrain,
) -> Vec<Standing> {
    let (corner, mut found) = (layer.area(at).low, Vec::new());
    let mut unnamed: Vec<(ObjectId, Instance)> = plants
        .into_iter()
        .flatten()
        .map(|(&id, placement)| (id, planted_instance(layer, placement)))
        .collect();
    for (number, chunk) in plot.chunks.iter().enumerate() {
        let [low, high] =
            chunk.offsets(layer.plot_metres() as f32).map(|offset| corner + offset.as_dvec2());
        let indices =
            chunk.indices().enumerate().take_while(|_| area.overlaps(&Area { low, high }));
        for (_, index) in indices.filter(|(bit, _)| cuts.gone(number) >> bit & 1 == 0) {
            let instance = plot.instances[index];
            let position: DVec2 = instance.position(layer, at);
            if !area.overlaps(&Area::around(position, 0.0)) {
                continue;
            }
            let own = unnamed
                .iter()
                .position(|(_, other)| *other == instance)
                .map(|index| unnamed.swap_remove(index).0);
            let (shape, scale) = (&layer.summary.shapes[instance.variant()], instance.scale());
            let Some(height) = terrain.height(position).or(terrain.untouched_height(position))
            else {
                continue;
            };
            found.push(Standing {
                id: own.unwrap_or_else(|| Address::new(layer, at, instance.place).id()),
                layer: layer.name.clone(),
                placement: Placement {
                    position: DVec3::new(position.x, height, position.y),
                    rotation: Quat::from_rotation_y(instance.yaw()),
                    scale: Vec3::splat(scale),
                },
                height: shape.heights[1] * scale,
                radius: shape.radius * scale,
                solid: shape.solid.clone(),
                variant: instance.variant(),
            });
        }
    }
    found
}
