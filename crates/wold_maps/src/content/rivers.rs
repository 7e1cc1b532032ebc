//! Rivers, whose heights are made to fall all the way down their network.
//!
//! A mapped river seldom lies in the very bottom of a coarse valley, so the ground along it rises
//! and falls. The river cuts through each rise.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use wold_core::{Result, TileKey};
use wold_source::SourceWorld;
use wold_source::editing::TableKind;
use wold_terrain::primitives::SpatialIndex;
use wold_terrain::{Area, Terrain, Tile, TileSource};
use wold_water::{FREEBOARD, LakeDesign, Problem, RiverDesign, RiverPoint};

use super::network::{Network, Smoothing};
use super::roads::Bridge;
use super::{Line, Output, at_heights};
use crate::geometry::{densified, rounded};
use crate::ground::{heights_at, heights_of_groups};

/// The most metres from one point of a river to the next.
const MAX_STEP: f64 = 24.0;
/// A river may round the corners of its line by this many metres.
const TOLERANCE: f64 = 1.5;
/// The metres over which a river evens out the ground, unless its rule says.
const USUAL_SMOOTHING: f64 = 30.0;
/// A river that joins no other at its mouth was drawn backwards if that lies this many metres above its source.
const BACKWARDS_RISE: f64 = 1.0;
/// Any river was drawn backwards if it rises by this many metres, and by this share of its length.
const SURELY_BACKWARDS: [f64; 2] = [25.0, 0.05];
/// A river passes this many metres beneath a bridge's road.
const BRIDGE_CLEARANCE: f64 = 3.0;
/// How many times the rivers are laid out as a bake would, to find those that meet higher water.
const MAX_REPAIRS: usize = 24;

/// Ground of which nothing is known. A river that has heights of its own needs none.
struct NoTiles;

impl TileSource for NoTiles {
    fn tile(&self, _: TileKey) -> Option<Arc<Tile>> {
        None
    }
}

/// Writes a `[[river]]` for each line that is above the ground.
pub(super) fn make(
    world: &SourceWorld,
    mut rivers: Vec<Line>,
    lakes: &[LakeDesign],
    bridges: &[Bridge],
    output: &mut Output,
) -> Result<()> {
    turn_downhill(world, &mut rivers, output)?;
    let mut network = Network::default();
    let mut smoothing = Vec::new();
    for Line { matched, points, .. } in &mut rivers {
        *points = densified(points, MAX_STEP, TOLERANCE);
        network.add_line(points);
        let length = matched.rule.smoothing.unwrap_or(USUAL_SMOOTHING).max(0.1);
        smoothing.push(Smoothing { length, follows_ground: !matched.feature.has("tunnel") });
    }
    let ground = heights_at(world, &network.positions)?;
    let mut heights = network.smooth_heights(&ground, &smoothing);
    for (height, ground) in heights.iter_mut().zip(&ground) {
        *height = height.min(*ground) - FREEBOARD;
    }
    pass_beneath(bridges, &network, &mut heights);
    cut_downstream(&network, lakes, &mut heights);

    let mut designs = Vec::new();
    let mut open_rivers = Vec::new();
    for (index, river) in rivers.into_iter().enumerate() {
        // A culvert leads the heights on, and has no surface.
        if river.matched.feature.has("tunnel") {
            continue;
        }
        let stated =
            river.matched.feature.number("width").filter(|width| (0.5..=256.0).contains(width));
        let width = rounded(stated.or(river.matched.number("width")).unwrap_or(4.0));
        let point = |(at, height): (&DVec2, f64)| RiverPoint {
            position: DVec3::new(at.x, height, at.y).map(rounded),
            width: width as f32,
            depth: RiverPoint::usual_depth(width as f32),
            speed: None,
        };
        designs.push(RiverDesign {
            points: river.points.iter().zip(network.along(index, &heights)).map(point).collect(),
            rests: false,
            banks: None,
        });
        open_rivers.push((river, width, network.along(index, &ground)));
    }
    let unrepaired = raise_to_meet(world, &mut designs, lakes);

    for (index, ((Line { id, matched, points }, width, ground), design)) in
        open_rivers.into_iter().zip(designs).enumerate()
    {
        if unrepaired.contains(&index) {
            output
                .remarks
                .add("some rivers cannot be made to run downhill, and were left out", &id);
            continue;
        }
        let heights: Vec<f64> = design.points.iter().map(|point| point.position.y).collect();
        let mean_cut = ground
            .iter()
            .zip(&heights)
            .map(|(ground, height)| (ground - height).abs())
            .sum::<f64>()
            / heights.len() as f64;
        let mut table = matched.keys();
        table.insert("points".into(), at_heights(&points, &heights));
        table.insert("width".into(), width.into());
        table
            .entry("banks")
            .or_insert((width.min(12.0) + 2.0 * mean_cut).clamp(5.0, 24.0).round().into());
        output.add(id, TableKind::River, matched.feature, table);
    }
    Ok(())
}

/// Reverses each river that was drawn from its mouth to its source.
fn turn_downhill(world: &SourceWorld, rivers: &mut [Line], output: &mut Output) -> Result<()> {
    let mut network = Network::default();
    for river in &*rivers {
        network.add_line(&river.points);
    }
    // A river that ends where another starts, or on its way, flows on in that.
    let mut flows_on = vec![false; network.positions.len()];
    for &node in network.lines.iter().flat_map(|line| &line[..line.len() - 1]) {
        flows_on[node] = true;
    }
    let ends: Vec<Vec<DVec2>> = rivers
        .iter()
        .map(|river| vec![river.points[0], river.points[river.points.len() - 1]])
        .collect();
    for ((river, line), heights) in
        rivers.iter_mut().zip(&network.lines).zip(heights_of_groups(world, &ends)?)
    {
        let rise = heights[1] - heights[0];
        let length: f64 = river.points.array_windows().map(|[from, to]| from.distance(*to)).sum();
        let [sure_rise, sure_grade] = SURELY_BACKWARDS;
        let is_backwards = if flows_on[line[line.len() - 1]] {
            rise > sure_rise.max(sure_grade * length)
        } else {
            rise > BACKWARDS_RISE
        };
        if is_backwards {
            river.points.reverse();
            output.remarks.add("some rivers are drawn uphill, and were reversed", &river.id);
        }
    }
    Ok(())
}

/// Lowers both ends of each segment of a river that passes under a bridge.
fn pass_beneath(bridges: &[Bridge], network: &Network, heights: &mut [f64]) {
    let mut decks = SpatialIndex::default();
    for bridge in bridges {
        for (&ends, &[from, to]) in
            bridge.points.array_windows::<2>().zip(bridge.heights.array_windows())
        {
            let area = Area::new(ends[0], ends[1]);
            decks.insert(area, area.size().max_element() as f32, (ends, from.min(to)));
        }
    }
    let straddles = |[start, end]: [DVec2; 2], points: [DVec2; 2]| {
        let [first, second] = points.map(|point| (end - start).perp_dot(point - start));
        first * second <= 0.0
    };
    for &nodes in network.lines.iter().flat_map(|line| line.array_windows::<2>()) {
        let ends = nodes.map(|node| network.positions[node]);
        decks.visit(Area::new(ends[0], ends[1]), 0.0, |&(deck, height)| {
            if straddles(deck, ends) && straddles(ends, deck) {
                for node in nodes {
                    heights[node] = heights[node].min(height - BRIDGE_CLEARANCE);
                }
            }
        });
    }
}

/// Lowers each node to the lowest of all that flow to it. A river leaves a lake no higher than that lake.
fn cut_downstream(network: &Network, lakes: &[LakeDesign], heights: &mut [f64]) {
    let mut index = SpatialIndex::default();
    for lake in lakes {
        index.insert(lake.area(), lake.area().size().max_element() as f32, lake);
    }
    for (height, &position) in heights.iter_mut().zip(&network.positions) {
        index.visit(Area::around(position, 0.0), 0.0, |lake| {
            if lake.outline.contains(position) {
                *height = lake.level;
            }
        });
    }

    let mut downstream = vec![Vec::new(); heights.len()];
    for &[from, to] in network.lines.iter().flat_map(|line| line.array_windows()) {
        downstream[from].push(to);
    }
    // Going from the lowest node up settles each node the first time that it is reached.
    let mut order: Vec<usize> = (0..heights.len()).collect();
    order.sort_by(|&a, &b| heights[a].total_cmp(&heights[b]));
    let mut is_settled = vec![false; heights.len()];
    for start in order {
        let height = heights[start];
        let mut reached = vec![start];
        while let Some(node) = reached.pop() {
            if !std::mem::replace(&mut is_settled[node], true) {
                heights[node] = height;
                reached.extend(&downstream[node]);
            }
        }
    }
}

/// Raises each river that runs into a lake or a river above its own source. Returns the indices of any that still do.
fn raise_to_meet(
    world: &SourceWorld,
    designs: &mut [RiverDesign],
    lakes: &[LakeDesign],
) -> Vec<usize> {
    let terrain = Terrain::new(world.grid(), &NoTiles);
    let lakes: Vec<&LakeDesign> = lakes.iter().collect();
    let mut uphill = Vec::new();
    for _ in 0..MAX_REPAIRS {
        let laid_out = wold_water::Network::lay_out(
            &Vec::from_iter(&*designs),
            &lakes,
            world.sky().sea_level.map(f64::from),
            &terrain,
        );
        uphill.clear();
        for &problem in laid_out.problems() {
            let Problem::Uphill(river, rise) = problem else { continue };
            uphill.push(river);
            let least = rounded(designs[river].points[0].position.y + rise);
            for point in &mut designs[river].points {
                point.position.y = point.position.y.max(least);
            }
        }
        if uphill.is_empty() {
            break;
        }
    }
    uphill
}
