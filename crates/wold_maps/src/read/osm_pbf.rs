//! Reads the elements of an `.osm.pbf` file.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use osmpbf::{ElementReader, RelMemberType};
use wold_core::{IoContext, Result};
use wold_geography::LonLat;

use super::damaged;
use super::osm::{Element, ElementKind};
use crate::feature::Tags;

/// Gives `take` each element of one kind. A relation's outer ways come before its others.
pub(super) fn for_each(
    file: &Path,
    kind: ElementKind,
    take: &mut dyn FnMut(Element),
) -> Result<()> {
    let reader = ElementReader::new(BufReader::new(File::open(file).in_file(file)?));
    let node = |id, tags, longitude, latitude| Element {
        id,
        tags,
        place: Some(LonLat { longitude, latitude }),
        members: Vec::new(),
    };
    let outcome = reader.for_each(|element| match (kind, element) {
        (ElementKind::Node, osmpbf::Element::Node(own)) => {
            take(node(own.id(), to_tags(own.tags()), own.lon(), own.lat()))
        }
        (ElementKind::Node, osmpbf::Element::DenseNode(own)) => {
            take(node(own.id(), to_tags(own.tags()), own.lon(), own.lat()))
        }
        (ElementKind::Way, osmpbf::Element::Way(way)) => {
            take(Element {
                id: way.id(),
                tags: to_tags(way.tags()),
                place: None,
                members: way.refs().collect(),
            });
        }
        (ElementKind::Relation, osmpbf::Element::Relation(relation)) => {
            let mut ways: Vec<_> = relation
                .members()
                .filter(|member| member.member_type == RelMemberType::Way)
                .collect();
            ways.sort_by_key(|member| member.role().is_ok_and(|role| role == "inner"));
            let members = ways.iter().map(|member| member.member_id).collect();
            take(Element {
                id: relation.id(),
                tags: to_tags(relation.tags()),
                place: None,
                members,
            });
        }
        _ => {}
    });
    outcome.map_err(|error| damaged(file, error))
}

fn to_tags<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> Tags {
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}
