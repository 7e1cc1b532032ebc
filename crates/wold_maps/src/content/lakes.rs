//! Lakes, whose level is taken from the ground and whose bed is dug.

use geo::Polygon;
use glam::DVec2;
use toml::Table;
use wold_core::{Outline, Result};
use wold_source::SourceWorld;
use wold_source::editing::TableKind;
use wold_terrain::stamps::Stamp;
use wold_water::{FREEBOARD, LakeDesign};

use super::{Matched, Output, all_on_ground, area_of, on_ground};
use crate::geometry::{
    bounds_of, clipped, corners_of, densified, rounded, simple_outline, stamp_outlines,
};
use crate::ground::heights_of_groups;

/// The ground is looked at every this many metres around a lake.
const RIM_STEP: f64 = 12.0;
/// A lake's level is that which this share of its rim is below. Elevation models draw small lakes with a slope.
const LOW_RIM_SHARE: f64 = 0.25;
/// An outline is simplified by each of these metres in turn, until it has few enough corners.
const TOLERANCES: [f64; 5] = [0.3, 1.0, 2.5, 6.0, 15.0];
/// The first so many of those are fine enough for a lake that is dug as one stamp.
const FINE_TOLERANCES: usize = 3;
/// An island lies at least this many metres above its lake.
const ISLAND_HEIGHT: f64 = 0.8;

/// Writes a `[[lake]]` for each polygon in the world, and returns their designs.
pub(super) fn make(
    world: &SourceWorld,
    lakes: &[Matched],
    output: &mut Output,
) -> Result<Vec<LakeDesign>> {
    let mut parts = Vec::new();
    for &lake in lakes {
        let polygons = clipped(&lake.feature.shape.polygons(), area_of(world.grid()));
        let count = polygons.len();
        parts.extend(
            polygons
                .into_iter()
                .enumerate()
                .map(|(index, polygon)| (lake.feature.id_of_part(index, count), lake, polygon)),
        );
    }
    let rim_of = |polygon: &Polygon| {
        let mut ring = corners_of(polygon);
        ring.push(ring[0]);
        densified(&ring, RIM_STEP, f64::MAX)
    };
    let rims: Vec<Vec<DVec2>> = parts.iter().map(|(.., polygon)| rim_of(polygon)).collect();

    let mut designs = Vec::new();
    for ((id, lake, polygon), mut rim) in parts.into_iter().zip(heights_of_groups(world, &rims)?) {
        rim.sort_by(f64::total_cmp);
        let level = rounded(rim[(rim.len() as f64 * LOW_RIM_SHARE) as usize] - FREEBOARD);
        let depth =
            lake.number("depth").unwrap_or(3.0).min(f64::from(world.max_depth()) - FREEBOARD);
        let outline_within = |tolerances: &[f64], corners: usize| {
            tolerances.iter().find_map(|&metres| simple_outline(&polygon, corners, metres))
        };
        let is_one_stamp = polygon.interiors().is_empty()
            && bounds_of(&corners_of(&polygon)).size().max_element()
                < f64::from(Stamp::MAX_SIZE) - 1.0;
        let dug_outline = outline_within(&TOLERANCES[..FINE_TOLERANCES], Stamp::MAX_CORNERS)
            .filter(|_| is_one_stamp);
        let Some(outline) =
            dug_outline.clone().or_else(|| outline_within(&TOLERANCES, LakeDesign::MAX_CORNERS))
        else {
            output
                .remarks
                .add("some lakes have an outline that is too intricate, and were left out", &id);
            continue;
        };

        let mut table = lake.keys();
        let relief = (rim[rim.len() - 1] - level).max(level - rim[0]);
        table.entry("banks").or_insert((2.0 * relief).clamp(4.0, 40.0).round().into());
        table.insert("polygon".into(), all_on_ground(&outline));
        table.insert("level".into(), level.into());
        table.entry("dam").or_insert(true.into());
        if dug_outline.is_some() {
            table.insert("depth".into(), rounded(depth).into());
        } else {
            // Stamps dig the bed in pieces, around its islands.
            table.remove("depth");
            table.remove("material");
            add_stamps(
                &format!("{id}_bed"),
                lake,
                std::slice::from_ref(&polygon),
                level - depth,
                output,
            );
            let islands: Vec<Polygon> = polygon
                .interiors()
                .iter()
                .map(|ring| Polygon::new(ring.clone(), Vec::new()))
                .collect();
            let middles: Vec<Vec<DVec2>> = islands
                .iter()
                .map(|island| vec![bounds_of(&corners_of(island)).centre()])
                .collect();
            let heights = heights_of_groups(world, &middles)?;
            let sunken = islands
                .into_iter()
                .zip(heights)
                .filter(|(_, height)| height[0] < level + ISLAND_HEIGHT);
            add_stamps(
                &format!("{id}_island"),
                lake,
                &Vec::from_iter(sunken.map(|(island, _)| island)),
                level + ISLAND_HEIGHT,
                output,
            );
        }
        let design_depth = dug_outline.is_some().then_some(depth as f32);
        designs.push(LakeDesign {
            outline: Outline(outline),
            level,
            depth: design_depth,
            banks: 4.0,
            is_dammed: true,
        });
        output.add(id, TableKind::Lake, lake.feature, table);
    }
    Ok(designs)
}

/// Writes the `[[stamp]]`s that level some polygons to a height.
fn add_stamps(id: &str, lake: Matched, polygons: &[Polygon], height: f64, output: &mut Output) {
    for (number, outline) in (1..).zip(polygons.iter().flat_map(stamp_outlines)) {
        let middle = bounds_of(&outline).centre().map(rounded);
        let corners: Vec<DVec2> = outline.iter().map(|corner| corner - middle).collect();
        let keys = [
            ("at", on_ground(middle)),
            ("polygon", all_on_ground(&corners)),
            ("level", rounded(height).into()),
            ("soft", 0.into()),
        ];
        let table = Table::from_iter(keys.map(|(key, value)| (key.to_owned(), value)));
        output.add(format!("{id}_{number}"), TableKind::Stamp, lake.feature, table);
    }
}
