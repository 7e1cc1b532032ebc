//! Cuts the corners that a way has only because of the polygons that its search happened to pick.
//!
//! A way that is taut within its corridor can still bend in an open field. Like Detour's
//! `optimizePathVisibility`, this casts a ray over the mesh from each corner to the next few.

use std::collections::BTreeSet;

use glam::{DVec2, DVec3, Vec3Swizzles};
use wold_core::Result;

use crate::mesh_search::{Entrance, Mesh, PolygonId, best_crossing};

/// One shortcut replaces at most this many straight lines, which keeps the cost linear.
const MAX_LINES_REPLACED: usize = 4;
/// A shortcut is at most this many metres long.
const MAX_LENGTH: f64 = 160.0;
/// Places that are this many metres apart count as the same.
const TOLERANCE: f64 = 1e-4;
/// Floors at one place that differ by more than this many metres are different storeys.
const STOREY_GAP: f64 = 1.0;

/// A place on a way, seen from above, and the polygon that the way goes on in from there.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) place: DVec2,
    pub(crate) polygon: PolygonId,
}

/// A straight line over the mesh: its start, and each place where it enters another polygon.
pub(crate) type Line = Vec<Crossing>;

/// The way along `lines` to `end`, with each shortcut that is open and cheaper. It includes `end`.
pub(crate) fn cut_corners(mesh: &mut Mesh, lines: &[Line], end: Crossing) -> Result<Vec<Crossing>> {
    let corner = |index: usize| lines.get(index).map_or(end, |line| line[0]);
    let mut way = Vec::new();
    let mut first = 0;
    while first < lines.len() {
        let mut best = lines[first].clone();
        let mut next = first + 1;
        for last in (first + 2..=lines.len().min(first + MAX_LINES_REPLACED)).rev() {
            let goal = corner(last);
            if let Some(shortcut) = cast_ray(mesh, corner(first), goal)?
                && cost(mesh, &shortcut, goal)? < cost(mesh, &lines[first..last].concat(), goal)?
            {
                best = shortcut;
                next = last;
                break;
            }
        }
        way.extend(best);
        first = next;
    }
    way.push(end);
    Ok(way)
}

/// What it costs to follow `way` and then go on to `end`.
fn cost(mesh: &mut Mesh, way: &[Crossing], end: Crossing) -> Result<f64> {
    let mut cost = 0.0;
    for (index, from) in way.iter().enumerate() {
        let to = way.get(index + 1).unwrap_or(&end);
        let tile = mesh.tile(from.polygon.tile)?;
        let per_metre = tile.polygons[usize::from(from.polygon.index)].cost;
        cost += from.place.distance(to.place) * f64::from(per_metre);
    }
    Ok(cost)
}

/// The straight line `from` one place `to` another, unless a wall is in its way or it ends on another storey.
fn cast_ray(mesh: &mut Mesh, from: Crossing, to: Crossing) -> Result<Option<Line>> {
    let (direction, length) = (to.place - from.place).normalize_and_length();
    if !(TOLERANCE..MAX_LENGTH).contains(&length) {
        return Ok(None);
    }
    let goal_height = mesh.tile(to.polygon.tile)?.floor(to.polygon.index, to.place).y;
    let leaves_through = |portal: [DVec3; 2]| {
        let [first, second] = portal.map(|end| direction.perp_dot(end.xz() - from.place));
        first <= TOLERANCE && second >= -TOLERANCE && second - first > TOLERANCE
    };

    let mut line = vec![from];
    let mut visited = BTreeSet::new();
    let mut polygon = from.polygon;
    while visited.insert(polygon) {
        let tile = mesh.tile(polygon.tile)?;
        let mut floors = tile.floors_near(to.place, TOLERANCE);
        if let Some((_, floor)) = floors.find(|&(index, _)| index == polygon.index) {
            return Ok(((floor.y - goal_height).abs() < STOREY_GAP).then_some(line));
        }
        let neighbours = mesh.neighbours(polygon)?;
        let exit = neighbours.into_iter().find_map(|(next, entrance)| match entrance {
            Entrance::Portal(portal) if leaves_through(portal) => Some((next, portal)),
            _ => None,
        });
        let Some((next, portal)) = exit else { break };
        polygon = next;
        line.push(Crossing { place: best_crossing(portal, from.place, to.place), polygon });
    }
    Ok(None)
}
