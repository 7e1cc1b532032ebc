//! Reads the elements of an `.osm` file, which is XML.

use std::path::Path;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use wold_core::{Error, Result};
use wold_geography::LonLat;

use super::osm::{Element, ElementKind};
use super::{damaged, open_text};

/// A value, or why the XML does not have it.
type Parsed<T> = std::result::Result<T, String>;

/// Gives `take` each element of one kind. A relation's outer ways come before its others.
pub(super) fn for_each(
    file: &Path,
    kind: ElementKind,
    take: &mut dyn FnMut(Element),
) -> Result<()> {
    let mut reader = Reader::from_reader(open_text(file)?);
    reader.config_mut().expand_empty_elements = true;
    let wanted = match kind {
        ElementKind::Node => "node",
        ElementKind::Way => "way",
        ElementKind::Relation => "relation",
    };

    let mut buffer = Vec::new();
    let mut depth = 0;
    let mut has_root = false;
    let mut open: Option<Element> = None;
    let mut inner_ways = Vec::new();
    loop {
        buffer.clear();
        let event = reader.read_event_into(&mut buffer);
        let at_byte =
            |why: String| damaged(file, format!("{why}, near byte {}", reader.buffer_position()));
        match event.map_err(|error| at_byte(error.to_string()))? {
            Event::Start(tag) => {
                depth += 1;
                match (depth, &mut open) {
                    (1, _) if tag.name().0 != "osm" => {
                        let help =
                            "give a whole map; a file of changes must be applied to one first";
                        return Err(Error::new(
                            file,
                            "this XML is not an OpenStreetMap file",
                            help,
                        ));
                    }
                    (1, _) => has_root = true,
                    (2, _) if tag.name().0 == wanted => {
                        open = start_element(&tag, kind).map_err(at_byte)?
                    }
                    (3, Some(element)) => {
                        add_child(&tag, element, &mut inner_ways).map_err(at_byte)?
                    }
                    _ => {}
                }
            }
            Event::End(_) => {
                depth -= 1;
                if let Some(mut element) = open.take_if(|_| depth == 1) {
                    element.members.append(&mut inner_ways);
                    take(element);
                }
            }
            Event::Eof if depth == 0 && has_root => return Ok(()),
            Event::Eof => return Err(damaged(file, "it is cut off")),
            _ => {}
        }
    }
}

/// An element with no tags yet, unless an editor has marked it as deleted.
fn start_element(tag: &BytesStart, kind: ElementKind) -> Parsed<Option<Element>> {
    let has = |name: &str, value: &str| {
        Ok::<_, String>(attribute(tag, name)?.is_some_and(|own| own == value))
    };
    if has("action", "delete")? || has("visible", "false")? {
        return Ok(None);
    }
    let mut element = Element { id: required(tag, "id")?, ..Element::default() };
    if kind == ElementKind::Node {
        element.place =
            Some(LonLat { longitude: required(tag, "lon")?, latitude: required(tag, "lat")? });
    }
    Ok(Some(element))
}

/// Adds a tag, a node or a member to an element. A relation's holes go to `inner_ways`.
fn add_child(tag: &BytesStart, element: &mut Element, inner_ways: &mut Vec<i64>) -> Parsed<()> {
    match tag.name().0 {
        "tag" => {
            element.tags.insert(required(tag, "k")?, required(tag, "v")?);
        }
        "nd" => element.members.push(required(tag, "ref")?),
        "member" if required::<String>(tag, "type")? == "way" => {
            let is_inner = attribute(tag, "role")?.is_some_and(|role| role == "inner");
            let ways = if is_inner { inner_ways } else { &mut element.members };
            ways.push(required(tag, "ref")?);
        }
        _ => {}
    }
    Ok(())
}

fn attribute(tag: &BytesStart, name: &str) -> Parsed<Option<String>> {
    let Some(found) = tag.try_get_attribute(name).map_err(|error| error.to_string())? else {
        return Ok(None);
    };
    let value =
        found.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
    Ok(Some(value.into_owned()))
}

fn required<T: FromStr>(tag: &BytesStart, name: &str) -> Parsed<T> {
    let value = attribute(tag, name)?.and_then(|value| value.parse().ok());
    value.ok_or_else(|| format!("a <{}> has no valid `{name}`", tag.name().0))
}
