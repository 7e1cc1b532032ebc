//! Scatters the stored layers, and adds what designers have placed and erased.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Grid, Progress, Result, TileKey};
use wold_format::{Kind, PlotFile};
use wold_source::SourceWorld;
use wold_source::layers::{Layers, Planting, PlantingKind};
use wold_terrain::Area;
use wold_vegetation::{Edits, Field, Instance, Layer, Scatter, Sprout};

use crate::RECIPE;
use crate::index::TileEntry;
use crate::store::{Store, Stored};

/// The plots of one size at one place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PlotsEntry {
    input: ContentId,
    /// The part of that which all plots share.
    pub(super) settings: ContentId,
    /// Each layer's index, its file and its instances.
    pub(super) files: Vec<(usize, Stored, u32)>,
}

/// Each planting, with the index of a layer that it is for.
pub(super) type AllEdits = Vec<(usize, Planting)>;
type Entries = BTreeMap<(u32, [i32; 2]), PlotsEntry>;

pub(super) fn gather(
    world: &SourceWorld,
    layers: &Layers,
) -> std::result::Result<AllEdits, Vec<Error>> {
    let (mut all, mut faults, grid) = (AllEdits::new(), Vec::new(), world.grid());
    let ground = Area::new(
        grid.position(grid.samples.first).into(),
        grid.position(grid.samples.last).into(),
    );
    for file in layers.files() {
        for (number, planting) in file.plantings().iter().enumerate() {
            let mut fault = |key: &str, cause: &str, help: &str| {
                faults.push(file.planting_fault(number, key, cause, help));
            };
            match planting.vegetation.as_ref().map(|name| world.vegetation_named(name)) {
                None => all.extend(
                    world
                        .vegetation()
                        .iter()
                        .enumerate()
                        .filter(|(_, layer)| !layer.detail)
                        .map(|(index, _)| (index, planting.clone())),
                ),
                Some(Err((cause, help))) => fault("vegetation", &cause, &help),
                Some(Ok(_))
                    if matches!(planting.kind, PlantingKind::Plant { .. })
                        && ground.distance(planting.at) > 0.0 =>
                {
                    fault("at", "it is outside the world", "move it onto the ground")
                }
                Some(Ok(index)) => all.push((index, planting.clone())),
            }
        }
    }
    if faults.is_empty() { Ok(all) } else { Err(faults) }
}

fn by_plot(
    layers: &[Layer],
    all: &AllEdits,
    ground: &BakedWorld,
) -> BTreeMap<(usize, [i32; 2]), Edits> {
    let mut edits: BTreeMap<_, Edits> = BTreeMap::new();
    let mut all: Vec<_> = all.iter().collect();
    // Going plot by plot reads each tile once, and the files' order does not matter.
    all.sort_by_cached_key(|(layer, planting)| {
        ((planting.at / Layer::PLOT_METRES).floor().as_ivec2().to_array(), *layer, planting.id)
    });
    for (index, Planting { id, at, kind, .. }) in all {
        let layer = &layers[*index];
        match *kind {
            PlantingKind::Clearing(radius) => {
                layer.plots(Area::around(*at, radius.into())).points().for_each(|plot| {
                    edits.entry((*index, plot)).or_default().erased.push((*at, radius))
                })
            }
            PlantingKind::Plant { yaw, scale, variant } => {
                let plot = layer.plot_at(*at);
                let variant =
                    usize::from(variant.unwrap_or(id.to_bits() as u8)) % layer.summary.shapes.len();
                let instance =
                    Instance::new(layer.place_in(plot, *at), yaw / 360.0, scale, variant);
                let height = ground.terrain().untouched_height(*at).unwrap_or_default() as f32;
                edits.entry((*index, plot)).or_default().placed.push(Sprout {
                    instance,
                    height,
                    slack: 0.1,
                    is_placed: true,
                });
            }
        }
    }
    edits
}

pub(super) fn placing(layers: &[Layer]) -> ContentId {
    let each = layers.iter().map(|layer| {
        (
            layer.seed,
            layer.pattern,
            layer.density,
            layer.spacing,
            layer.scale,
            layer.is_detail,
            layer.is_stored,
            layer.companions,
            layer.summary.shapes.len(),
        )
    });
    ContentId::of_value(&each.collect::<Vec<_>>())
}

pub(super) fn settings(layers: &[Layer], grid: &Grid) -> ContentId {
    ContentId::of_value(&(RECIPE, grid, placing(layers)))
}

pub(super) fn bake(
    layers: &[Layer],
    edits: &AllEdits,
    (ground, tiles, waiting): (&BakedWorld, &BTreeMap<TileKey, TileEntry>, &BTreeSet<[i32; 2]>),
    store: &Store,
    old: &Entries,
    progress: Progress,
) -> Result<Entries> {
    let (edits, grid) = (by_plot(layers, edits, ground), &ground.manifest().grid);
    let stored = layers.iter().find(|layer| layer.is_stored).into_iter().flat_map(|layer| {
        layer.plots(ground.terrain().area()).points().map(|at| (layer.plot_metres() as u32, at))
    });
    let places: BTreeSet<(u32, [i32; 2])> = stored
        .chain(edits.keys().map(|&(layer, at)| (layers[layer].plot_metres() as u32, at)))
        .collect();
    let (settings, done) = (settings(layers, grid), AtomicU64::new(0));
    let maps_of =
        |[x, z]: [i32; 2]| tiles.get(&TileKey { level: 0, x, z })?.maps.map(|(file, _)| file.id);
    let bake_place = |&(metres, at): &(u32, [i32; 2])| {
        let own: Vec<usize> = (0..layers.len())
            .filter(|&index| layers[index].plot_metres() as u32 == metres)
            .collect();
        let area = Scatter::area(layers, own[0], at);
        let maps: Vec<_> = Field::sectors(grid, area).points().map(maps_of).collect();
        let input = ContentId::of_value(&(
            settings,
            &maps,
            own.iter().map(|&index| edits.get(&(index, at))).collect::<Vec<_>>(),
        ));
        progress("planting", done.fetch_add(1, Relaxed) + 1, places.len() as u64);
        if let Some(old) = old.get(&(metres, at)).filter(|old| {
            old.input == input && old.files.iter().all(|file| store.has(Kind::Plot, file.1))
        }) {
            return Ok(((metres, at), old.clone()));
        }
        if Field::sectors(grid, area).points().any(|sector| waiting.contains(&sector)) {
            let kept = old.get(&(metres, at)).filter(|old| old.settings == settings).cloned();
            return Ok((
                (metres, at),
                kept.unwrap_or(PlotsEntry { input: settings, settings, files: Vec::new() }),
            ));
        }
        let maps = maps.into_iter().map(|id| {
            id.filter(|_| layers[own[0]].is_stored).map(|id| ground.maps(id)).transpose()
        });
        let mut maps = maps.collect::<Result<Vec<_>>>()?.into_iter();
        let field = Field::new(grid, area, |_| maps.next().flatten());
        let (scatter, mut files) = (Scatter::new(layers, &field, at), Vec::new());
        for index in own {
            let edits = edits.get(&(index, at));
            if layers[index].is_stored {
                let plot = scatter.plot(index, edits.unwrap_or(&Edits::default()), usize::MAX);
                if let count @ 1.. = plot.instances.len() as u32 {
                    files.push((index, store.pack(&PlotFile::Stored(plot))?, count));
                }
            } else if let Some(edits) = edits {
                files.push((
                    index,
                    store.pack(&PlotFile::Edits(edits.clone()))?,
                    edits.placed.len() as u32,
                ));
            }
        }
        Ok(((metres, at), PlotsEntry { input, settings, files }))
    };
    places.par_iter().map(bake_place).collect()
}
