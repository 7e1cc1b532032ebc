//! Turns the cells with a large catchment into rivers.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DVec3, Vec3Swizzles};

use super::lakes::Lakes;
use super::thinning::thinned;
use super::{Drainage, Plan};
use crate::{FREEBOARD, RiverDesign, RiverPoint};

/// A river with no tributary and no lake above it is left out if it has fewer cells than this.
const MIN_CELLS: usize = 12;
/// How many times each point is averaged with its neighbours, to take the steps of the grid out.
const SMOOTHING_PASSES: usize = 3;
/// The share of a cell by which a river may stray sideways when it is thinned.
const SIDEWAYS_TOLERANCE: f64 = 0.15;
/// The share of a cell by which it may stray up or down.
const VERTICAL_TOLERANCE: f64 = 0.03;
/// The metres across a river with a square kilometre of catchment.
const UNIT_WIDTH: f64 = 4.2;
/// Width grows by this power of the catchment, as it does in nature.
const WIDTH_EXPONENT: f64 = 0.4;
const MAX_WIDTH: f64 = 200.0;

/// The rivers whose catchments have at least `min_cells`, each after the one that it flows into.
pub(super) fn trace(
    plan: &Plan,
    drainage: &Drainage,
    lakes: &Lakes,
    min_cells: u32,
) -> Vec<RiverDesign> {
    let cells = drainage.order.iter().map(|&cell| cell as usize);
    let streams: Vec<usize> =
        cells.filter(|&cell| drainage.catchments[cell] >= min_cells).collect();
    let mut tracer = Tracer {
        plan,
        drainage,
        lakes,
        largest_donors: BTreeMap::new(),
        confluences: BTreeSet::new(),
        placed: BTreeMap::new(),
    };
    for &cell in &streams {
        tracer.add_donor(cell);
    }

    let mut rivers = Vec::new();
    for cell in streams {
        let cells = tracer.cells_ending_at(cell);
        let [first, last] =
            [cells.first(), cells.last()].map(|cell| cell.and_then(|cell| lakes.by_cell.get(cell)));
        let may_have_tributary = drainage.catchments[cell] >= 2 * min_cells;
        let is_worthwhile = cells.len() >= MIN_CELLS || may_have_tributary || first.is_some();
        let skirts_a_lake = first.is_some() && first == last && cells.len() < MIN_CELLS;
        if cells.len() >= 2 && is_worthwhile && !skirts_a_lake {
            rivers.extend(tracer.river_through(&cells));
        }
    }
    rivers
}

struct Tracer<'a> {
    plan: &'a Plan,
    drainage: &'a Drainage,
    lakes: &'a Lakes,
    /// For each cell that streams drain to, the one of those with the largest catchment.
    largest_donors: BTreeMap<usize, usize>,
    /// The cells that several streams drain to.
    confluences: BTreeSet<usize>,
    /// Where the rivers so far pass through each of those.
    placed: BTreeMap<usize, DVec3>,
}

impl Tracer<'_> {
    fn add_donor(&mut self, cell: usize) {
        let Some(receiver) = self.drainage.receiver(cell) else { return };
        let largest = self.largest_donors.entry(receiver).or_insert(cell);
        if *largest != cell {
            self.confluences.insert(receiver);
        }
        if self.drainage.catchments[cell] > self.drainage.catchments[*largest] {
            *largest = cell;
        }
    }

    /// The level of the lake or the sea that a cell lies in, if any.
    fn still_level(&self, cell: usize) -> Option<f64> {
        let of_lake = self.lakes.by_cell.get(&cell).map(|&lake| self.lakes.designs[lake].level);
        of_lake.or(self
            .drainage
            .sea_level
            .filter(|_| self.drainage.is_sea(self.plan, cell))
            .map(f64::from))
    }

    /// The cells of the river whose last own cell is this one, from its source on. It is empty if no river ends there.
    ///
    /// They include the cell of the lake that it leaves, and that of whatever it flows into.
    fn cells_ending_at(&self, cell: usize) -> Vec<usize> {
        let receiver = self.drainage.receiver(cell);
        let runs_on = receiver.is_some_and(|receiver| {
            self.still_level(receiver).is_none() && self.largest_donors[&receiver] == cell
        });
        if runs_on || self.still_level(cell).is_some() {
            return Vec::new();
        }
        let upstream = std::iter::successors(Some(cell), |cell| {
            self.largest_donors.get(cell).copied().filter(|_| self.still_level(*cell).is_none())
        });
        let mut cells: Vec<usize> = receiver.into_iter().chain(upstream).collect();
        cells.reverse();
        cells
    }

    /// The river through some cells, unless they are too close together to have a direction.
    fn river_through(&mut self, cells: &[usize]) -> Option<RiverDesign> {
        let places = self.places_of(cells);
        let cell_size = self.plan.cell_size();
        let stray = |index: usize, [from, to]: [usize; 2]| {
            let along = places[to] - places[from];
            let offset = places[index] - places[from];
            let share = offset.xz().dot(along.xz()) / along.xz().length_squared().max(1e-9);
            let miss = offset - along * share.clamp(0.0, 1.0);
            (miss.xz().length() / SIDEWAYS_TOLERANCE).max(miss.y.abs() / VERTICAL_TOLERANCE)
                / cell_size
        };
        let is_confluence = |index: usize| self.confluences.contains(&cells[index]);
        let kept = thinned(cells.len(), is_confluence, stray);

        let last = cells.len() - 1;
        let mut points: Vec<RiverPoint> = Vec::new();
        for index in kept {
            // Its last cell's catchment is that of whatever it flows into.
            let catchment = f64::from(self.drainage.catchments[cells[index.min(last - 1)]])
                * cell_size
                * cell_size;
            let width =
                (UNIT_WIDTH * libm::pow(catchment / 1e6, WIDTH_EXPONENT)).clamp(0.5, MAX_WIDTH);
            let width = (width * 10.0).round() as f32 / 10.0;
            let position = (places[index] * 100.0).round() / 100.0;
            let point =
                RiverPoint { position, width, depth: RiverPoint::usual_depth(width), speed: None };
            let is_apart = |before: &RiverPoint| {
                before.position.xz().distance(position.xz()) >= 0.1 * cell_size
            };
            // The mouth must stay where it is, so the point before it gives way.
            while index == last && points.last().is_some_and(|before| !is_apart(before)) {
                points.pop();
            }
            if points.last().is_none_or(is_apart) {
                points.push(point);
            }
            if self.confluences.contains(&cells[index]) {
                self.placed.entry(cells[index]).or_insert(position);
            }
        }
        (points.len() >= 2).then_some(RiverDesign { points, rests: false, banks: None })
    }

    /// Where a river's surface is in each of its cells. It never rises, and ends level with what it flows into.
    fn places_of(&self, cells: &[usize]) -> Vec<DVec3> {
        let in_cell = |&cell: &usize| {
            let at = self.plan.lowest_place(cell);
            let height =
                self.still_level(cell).unwrap_or(f64::from(self.plan.height(cell)) - FREEBOARD);
            DVec3::new(at.x, height, at.y)
        };
        let mut places: Vec<DVec3> = cells.iter().map(in_cell).collect();
        let last = cells.len() - 1;
        let mut floor = self.drainage.sea_level.map_or(f64::MIN, f64::from);
        if let Some(level) = self.still_level(cells[last]) {
            floor = level;
        } else if let Some(&junction) = self.placed.get(&cells[last]) {
            places[last] = junction;
            floor = junction.y;
        } else if self.plan.is_on_edge(cells[last]) {
            let edge = self.plan.nearest_edge(places[last].xz());
            places[last] = DVec3::new(edge.x, places[last].y, edge.y);
        }

        for _ in 0..SMOOTHING_PASSES {
            let old = places.clone();
            for (place, &[before, own, after]) in places[1..].iter_mut().zip(old.array_windows()) {
                *place = own.midpoint(before.midpoint(after));
            }
        }
        let mut ceiling = f64::MAX;
        for place in &mut places {
            ceiling = ceiling.min(place.y);
            place.y = ceiling.max(floor);
        }
        places
    }
}
