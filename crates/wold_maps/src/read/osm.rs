//! Builds features from OpenStreetMap's nodes, ways and relations.
//!
//! The files are read three times: for relations, for ways and for nodes. Only what a rule may
//! match is kept, so the order of a file's elements does not matter, and the rest costs no memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use glam::DVec2;
use wold_core::Result;
use wold_geography::LonLat;

use super::{FileKind, MapData, Reading, osm_pbf, osm_xml};
use crate::feature::{Feature, Shape, ShapeKind, Tags};
use crate::geometry::enclosed_by;
use crate::report::Remarks;

/// What OpenStreetMap's licence asks a work that uses its data to show.
const CREDIT: &str = "© OpenStreetMap contributors, under the ODbL: openstreetmap.org/copyright";
/// The remark on a polygon that an extract has only a part of.
const CLOSED_AT_EDGE: &str =
    "some outlines are cut by the extract's edge, and were closed with a straight line";

/// The kinds of element that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ElementKind {
    Node,
    Way,
    Relation,
}

/// A node, a way or a relation.
#[derive(Debug, Default)]
pub(super) struct Element {
    pub(super) id: i64,
    pub(super) tags: Tags,
    /// Where a node lies.
    pub(super) place: Option<LonLat>,
    /// The ids of a way's nodes, or of a relation's ways.
    pub(super) members: Vec<i64>,
}

/// Reads some files as one map. An element that several have is taken from the last.
pub(super) fn read(
    files: &[(&Path, FileKind)],
    reading: Reading,
    data: &mut MapData,
    remarks: &mut Remarks,
) -> Result<()> {
    let for_each = |kind: ElementKind, take: &mut dyn FnMut(Element)| {
        files.iter().try_for_each(|&(file, format)| match format {
            FileKind::OsmPbf => osm_pbf::for_each(file, kind, take),
            _ => osm_xml::for_each(file, kind, take),
        })
    };
    let mut is_wanted = |element: &Element, shapes: &[ShapeKind]| {
        let is_wanted = reading.rules.may_match(&element.tags, shapes);
        data.unmatched += usize::from(!is_wanted && !element.tags.is_empty());
        is_wanted
    };

    let mut relations: BTreeMap<i64, Element> = BTreeMap::new();
    for_each(ElementKind::Relation, &mut |relation| {
        if relation.tags.get("type").is_some_and(|kind| kind == "multipolygon") {
            relations.insert(relation.id, relation);
        }
    })?;
    let members: BTreeSet<i64> =
        relations.values().flat_map(|relation| &relation.members).copied().collect();

    let mut ways: BTreeMap<i64, Element> = BTreeMap::new();
    let mut wanted_ways = BTreeSet::new();
    for_each(ElementKind::Way, &mut |way| {
        if is_wanted(&way, &[ShapeKind::Line, ShapeKind::Polygon]) {
            wanted_ways.insert(way.id);
        }
        if wanted_ways.contains(&way.id) || members.contains(&way.id) {
            ways.insert(way.id, way);
        }
    })?;
    for relation in relations.values_mut() {
        adopt_tags_of_outer_way(relation, &ways, &mut wanted_ways, reading);
    }
    relations.retain(|_, relation| is_wanted(relation, &[ShapeKind::Polygon]));

    let node_ids = ways.values().flat_map(|way| &way.members);
    let mut positions: HashMap<i64, Option<DVec2>> = node_ids.map(|&id| (id, None)).collect();
    let mut points: BTreeMap<i64, Feature> = BTreeMap::new();
    for_each(ElementKind::Node, &mut |node| {
        let locate = || reading.converter.to_world(node.place?);
        if let Some(position) = positions.get_mut(&node.id) {
            *position = locate();
        }
        if is_wanted(&node, &[ShapeKind::Point]) {
            let shape = Shape::Points(locate().into_iter().collect());
            points.insert(
                node.id,
                Feature { id: id_of("n", node.id, reading), tags: node.tags, shape },
            );
        }
    })?;

    data.features.extend(points.into_values());
    for way in wanted_ways.iter().map(|id| &ways[id]) {
        data.features.push(way_feature(way, &positions, reading, remarks));
    }
    for relation in relations.into_values() {
        let id = id_of("r", relation.id, reading);
        let (rings, is_whole) = rings_of(&relation, &ways, &positions);
        if !is_whole {
            remarks.add(CLOSED_AT_EDGE, &id);
        }
        data.features.push(Feature {
            id,
            tags: relation.tags,
            shape: Shape::Polygons(enclosed_by(&rings)),
        });
    }
    data.credits.insert(CREDIT.to_owned());
    Ok(())
}

/// The id of a feature. An element that has not been uploaded has a negative number, which only its own file knows it by.
fn id_of(letter: &str, number: i64, reading: Reading) -> String {
    let source = if number < 0 { reading.name } else { "osm" };
    format!("{source}_{letter}{number}")
}

/// Gives a multipolygon the tags of its outer way, where older maps have them. That way is then no feature of its own.
fn adopt_tags_of_outer_way(
    relation: &mut Element,
    ways: &BTreeMap<i64, Element>,
    wanted_ways: &mut BTreeSet<i64>,
    reading: Reading,
) {
    let Some(outer) = relation.members.first().and_then(|id| ways.get(id)) else { return };
    let may_match = |tags: &Tags, shape: ShapeKind| reading.rules.may_match(tags, &[shape]);
    let has_own_tags = relation
        .tags
        .keys()
        .any(|key| !["type", "name", "source", "created_by"].contains(&key.as_str()));
    if !has_own_tags && may_match(&outer.tags, ShapeKind::Polygon) {
        relation.tags.extend(outer.tags.clone());
    }
    // A way that repeats the relation's tags would fill its holes.
    for way in relation.members.iter().filter_map(|id| ways.get(id)) {
        let repeats = way.tags.iter().all(|(key, value)| relation.tags.get(key) == Some(value));
        if repeats && may_match(&relation.tags, ShapeKind::Polygon) {
            wanted_ways.remove(&way.id);
        }
    }
}

/// A way as a feature. Where the extract lacks some of its nodes, a line has gaps, and an outline is closed across them.
fn way_feature(
    way: &Element,
    positions: &HashMap<i64, Option<DVec2>>,
    reading: Reading,
    remarks: &mut Remarks,
) -> Feature {
    let id = id_of("w", way.id, reading);
    let points: Vec<Option<DVec2>> = way.members.iter().map(|node| positions[node]).collect();
    let present = || points.iter().flatten().copied().collect::<Vec<_>>();
    let is_closed = way.members.len() > 3 && way.members.first() == way.members.last();
    let shape = if is_closed && points.iter().all(Option::is_some) {
        Shape::Ring(present())
    } else if is_closed && !reading.rules.may_match(&way.tags, &[ShapeKind::Line]) {
        remarks.add(CLOSED_AT_EDGE, &id);
        Shape::Polygons(enclosed_by(&[present()]))
    } else {
        let runs = points.split(Option::is_none).filter(|run| run.len() >= 2);
        Shape::Lines(runs.map(|run| run.iter().flatten().copied().collect()).collect())
    };
    Feature { id, tags: way.tags.clone(), shape }
}

/// The rings that a multipolygon's ways join into, and whether the extract has all of them.
fn rings_of(
    relation: &Element,
    ways: &BTreeMap<i64, Element>,
    positions: &HashMap<i64, Option<DVec2>>,
) -> (Vec<Vec<DVec2>>, bool) {
    let ids: BTreeSet<i64> = relation.members.iter().copied().collect();
    let parts: Vec<&[i64]> = ids
        .iter()
        .filter_map(|id| ways.get(id))
        .map(|way| &way.members[..])
        .filter(|nodes| nodes.len() >= 2)
        .collect();
    let mut is_whole = parts.len() == ids.len();
    let mut parts_by_end: HashMap<i64, Vec<usize>> = HashMap::new();
    for (index, nodes) in parts.iter().enumerate() {
        for end in [nodes[0], nodes[nodes.len() - 1]] {
            parts_by_end.entry(end).or_default().push(index);
        }
    }

    let mut is_used = vec![false; parts.len()];
    let mut rings = Vec::new();
    for start in 0..parts.len() {
        if std::mem::replace(&mut is_used[start], true) {
            continue;
        }
        // Grow the chain from one end, and then from the other.
        let mut chain = parts[start].to_vec();
        for _ in 0..2 {
            while let [first, .., last] = chain[..]
                && first != last
                && let Some(&next) = parts_by_end[&last].iter().find(|&&index| !is_used[index])
            {
                is_used[next] = true;
                if parts[next][0] == last {
                    chain.extend(&parts[next][1..]);
                } else {
                    chain.extend(parts[next].iter().rev().skip(1));
                }
            }
            chain.reverse();
        }
        let ring: Vec<DVec2> = chain.iter().filter_map(|node| positions[node]).collect();
        is_whole &= chain.first() == chain.last() && ring.len() == chain.len();
        rings.push(ring);
    }
    (rings, is_whole)
}
