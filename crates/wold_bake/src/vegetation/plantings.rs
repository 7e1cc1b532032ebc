//! The single plants that designers have placed, and the clearings that they have erased.

use std::collections::BTreeMap;

use wold_core::{Condition, Error};
use wold_source::SourceWorld;
use wold_source::layers::{Layers, Planting, PlantingKind};
use wold_terrain::{Area, Terrain};
use wold_vegetation::{CellEdits, Instance, PendingInstance, VegetationLayer};

/// Metres by which the height that a placed plant is baked with may be off.
const PLACED_HEIGHT_SLACK: f32 = 0.1;

/// A plant or clearing, for one vegetation layer.
pub(super) struct LayerPlanting {
    /// The index of the vegetation layer.
    pub(super) layer: usize,
    pub(super) planting: Planting,
    /// What must hold for it to be there.
    pub(super) condition: Option<Condition>,
}

/// The edits to one cell of one layer, by what must hold for them to count.
pub(super) type SwitchedEdits = BTreeMap<Option<Condition>, CellEdits>;

/// The edits to each cell, by the index of its layer and its place.
pub(super) type EditsByCell = BTreeMap<(usize, [i32; 2]), SwitchedEdits>;

/// The cause and the help of the error for a detail layer that is planted or cleared under a `when`.
pub(crate) fn switched_detail_error(layer: &str) -> (String, &'static str) {
    let cause = format!("`{layer}` is a detail, whose instances cannot depend on a switch");
    (cause, "hide it with a stamp's material, or move this to a layer with no `when`")
}

/// Finds the vegetation layers of every plant and clearing in the layer files, or else all their errors.
pub(super) fn gather(
    world: &SourceWorld,
    layers: &Layers,
) -> Result<Vec<LayerPlanting>, Vec<Error>> {
    let mut gathered = Vec::new();
    let mut errors = Vec::new();
    for file in layers.files() {
        for (number, planting) in file.plantings().iter().enumerate() {
            let mut add = |layer| {
                gathered.push(LayerPlanting {
                    layer,
                    planting: planting.clone(),
                    condition: file.condition().cloned(),
                });
            };
            let Some(name) = &planting.vegetation else {
                // A clearing that names no layer is for all but details.
                for (index, layer) in world.vegetation().iter().enumerate() {
                    if !layer.detail {
                        add(index);
                    }
                }
                continue;
            };
            match world.vegetation_named(name) {
                Err((cause, help)) => {
                    errors.push(file.planting_error(number, "vegetation", &cause, &help));
                }
                Ok(_) if is_plant_outside(world, planting) => errors.push(file.planting_error(
                    number,
                    "at",
                    "it is outside the world",
                    "move it onto the ground",
                )),
                Ok(index) if world.vegetation()[index].detail && file.condition().is_some() => {
                    let (cause, help) = switched_detail_error(name);
                    errors.push(file.planting_error(number, "vegetation", &cause, help));
                }
                Ok(index) => add(index),
            }
        }
    }
    if errors.is_empty() { Ok(gathered) } else { Err(errors) }
}

/// Whether a planting is a plant with no ground beneath it. A clearing may lie anywhere.
fn is_plant_outside(world: &SourceWorld, planting: &Planting) -> bool {
    let grid = world.grid();
    let [low, high] = [grid.samples.first, grid.samples.last].map(|corner| grid.position(corner));
    matches!(planting.kind, PlantingKind::Plant { .. })
        && Area::new(low.into(), high.into()).distance(planting.at) > 0.0
}

/// Sorts plantings into the cells that they touch, and gives the plants their heights.
pub(super) fn edits_by_cell(
    layers: &[VegetationLayer],
    plantings: &[LayerPlanting],
    terrain: &Terrain,
) -> EditsByCell {
    // Going cell by cell reads each tile once, and the files' order does not matter.
    let mut plantings: Vec<_> = plantings.iter().collect();
    plantings.sort_by_cached_key(|LayerPlanting { layer, planting, .. }| {
        let cell = (planting.at / VegetationLayer::CELL_METRES).floor().as_ivec2().to_array();
        (cell, *layer, planting.id)
    });

    let mut edits = EditsByCell::new();
    for &LayerPlanting { layer: index, ref planting, ref condition } in plantings {
        let layer = &layers[index];
        let position = planting.at;
        match planting.kind {
            PlantingKind::Clearing(radius) => {
                for cell in layer.cells_in(Area::around(position, radius.into())).points() {
                    edits
                        .entry((index, cell))
                        .or_default()
                        .entry(condition.clone())
                        .or_default()
                        .erased
                        .push((position, radius));
                }
            }
            PlantingKind::Plant { yaw, scale, variant } => {
                let cell = layer.cell_at(position);
                // A plant that names no variant gets one by its id.
                let variant = variant.unwrap_or(planting.id.to_bits() as u8);
                let variant = usize::from(variant) % layer.summary.variant_bounds.len();
                let place = layer.place_in(cell, position);
                let of_cell = edits.entry((index, cell)).or_default();
                of_cell.entry(condition.clone()).or_default().placed.push(PendingInstance {
                    instance: Instance::new(place, yaw / 360.0, scale, variant),
                    height: terrain.untouched_height(position).unwrap_or_default() as f32,
                    height_error: PLACED_HEIGHT_SLACK,
                    is_placed: true,
                });
            }
        }
    }
    edits
}
