//! Finds the hollows that are worth a lake, and traces their outlines.

use std::collections::BTreeMap;

use glam::{DVec2, IVec2};
use wold_core::Outline;

use super::thinning::thinned;
use super::{Drainage, Plan};
use crate::{FREEBOARD, LakeDesign};

/// A lake is at least this many metres deep somewhere.
const MIN_DEPTH: f32 = 1.5;
/// A lake has at least this many square metres.
const MIN_AREA: f64 = 5000.0;
/// A lake has at least this many cells. Smaller hollows are mostly errors of the data.
const MIN_CELLS: usize = 40;
/// The metres over which a lake's bank returns to the ground.
const BANKS: f32 = 4.0;
/// The cells by which an outline may stray when it is thinned. The first that leaves few enough corners counts.
const TOLERANCES: [f64; 3] = [0.25, 0.08, 0.4];

/// The lakes of a plan.
#[derive(Default)]
pub(super) struct Lakes {
    pub(super) designs: Vec<LakeDesign>,
    /// The index of the lake that each flooded cell lies in.
    pub(super) by_cell: BTreeMap<usize, usize>,
}

/// Finds the lakes that a stream with a catchment of at least `min_cells` runs through.
pub(super) fn find(plan: &Plan, drainage: &Drainage, min_cells: u32) -> Lakes {
    let mut lakes = Lakes::default();
    let mut is_seen = vec![false; drainage.filled.len()];
    for cell in drainage.order.iter().map(|&cell| cell as usize) {
        // The level is rounded down to centimetres, as its layer file has it.
        let level = ((f64::from(drainage.filled[cell]) - FREEBOARD) * 100.0).floor() / 100.0;
        let is_deep = level as f32 - plan.height(cell) >= MIN_DEPTH;
        if is_seen[cell] || !is_deep || drainage.catchments[cell] < min_cells {
            continue;
        }
        let cells = flooded_cells(plan, cell, level as f32, &mut is_seen);
        let is_large =
            cells.len() >= MIN_CELLS && cells.len() as f64 * plan.cell_size().powi(2) >= MIN_AREA;
        let is_closed = cells.iter().all(|&cell| drainage.receiver(cell).is_some());
        if is_large
            && is_closed
            && let Some(outline) = outline(plan, &cells)
        {
            lakes.by_cell.extend(cells.iter().map(|&cell| (cell, lakes.designs.len())));
            // Between the plan's cells, the ground on its outline may be lower than the plan knows.
            lakes.designs.push(LakeDesign {
                outline,
                level,
                depth: None,
                banks: BANKS,
                is_dammed: true,
            });
        }
    }
    lakes
}

/// The cells below a `level` that are connected to the one to `start` from, in order. It marks them as seen.
fn flooded_cells(plan: &Plan, start: usize, level: f32, is_seen: &mut [bool]) -> Vec<usize> {
    let mut cells = vec![start];
    is_seen[start] = true;
    let mut next = 0;
    while let Some(&cell) = cells.get(next) {
        next += 1;
        for (other, _) in plan.neighbours(cell) {
            if !is_seen[other] && plan.height(other) < level {
                is_seen[other] = true;
                cells.push(other);
            }
        }
    }
    cells.sort_unstable();
    cells
}

/// A polygon through the dry cells around some flooded `cells`, which are in order, unless it cannot be made simple enough.
fn outline(plan: &Plan, cells: &[usize]) -> Option<Outline> {
    let is_flooded =
        |at: IVec2| plan.cell_at(at.into()).is_some_and(|cell| cells.binary_search(&cell).is_ok());
    let mut corners = Vec::new();
    let mut add =
        |cell: IVec2, offset: DVec2| corners.push(plan.place_of(cell.as_dvec2() + offset));

    // Walk clockwise along the cells' outer edges, from the north edge of the first.
    let start = (IVec2::from(plan.coordinates(cells[0])), IVec2::NEG_Y);
    let (mut cell, mut outwards) = start;
    loop {
        // Stopping short of the dry cell's middle keeps this apart from an edge on that cell's other side.
        add(cell, 0.9 * outwards.as_dvec2());
        let forwards = outwards.perp();
        if is_flooded(cell + forwards + outwards) {
            cell += forwards + outwards;
            outwards = -forwards;
        } else if is_flooded(cell + forwards) {
            cell += forwards;
        } else {
            add(cell, 0.8 * (outwards + forwards).as_dvec2());
            outwards = forwards;
        }
        if (cell, outwards) == start {
            break;
        }
    }

    TOLERANCES.into_iter().find_map(|tolerance| {
        let metres = tolerance * plan.cell_size();
        let stray = |index: usize, [from, to]: [usize; 2]| {
            let along = (corners[to] - corners[from]).normalize_or(DVec2::X);
            along.perp_dot(corners[index] - corners[from]).abs() / metres
        };
        let kept = thinned(corners.len(), |index| index == corners.len() / 2, stray);
        let outline =
            Outline(kept.into_iter().map(|index| (corners[index] * 10.0).round() / 10.0).collect());
        (outline.0.len() <= LakeDesign::MAX_CORNERS && outline.first_crossing().is_none())
            .then_some(outline)
    })
}
