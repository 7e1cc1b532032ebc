//! Well-known text (WKT) as a tree, in which OGC's versions 1 and 2 and Esri's dialect look alike.

use std::fmt::{self, Display};
use std::io;

use proj4wkt::parser::{self, Attribute, Processor};

/// Real definitions nest about eight deep.
const MAX_DEPTH: usize = 32;

const PROJECTED: [&str; 3] = ["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const GEOGRAPHIC: [&str; 5] = ["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS", "GEODCRS", "GEODETICCRS"];
const LOCAL: [&str; 3] = ["LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: [&str; 4] = ["VERT_CS", "VERTCS", "VERTCRS", "VERTICALCRS"];
const UNITS: [&str; 3] = ["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// A keyword with what is in its brackets, such as `UNIT["metre",1]`.
#[derive(Debug)]
pub(super) struct WktNode {
    /// In upper case.
    keyword: String,
    /// Its strings, with their quotes, and its numbers and labels.
    values: Vec<String>,
    children: Vec<WktNode>,
}

impl WktNode {
    /// Parses text into a root whose children are the text's systems. Esri lists a vertical system
    /// after the horizontal one.
    pub(super) fn parse(text: &str) -> Option<Self> {
        // The parser recurses for each bracket before it tells how deep it is.
        if bracket_depth(text) > MAX_DEPTH {
            return None;
        }
        parser::parse(&format!("ROOT[{}]", text.trim()), &TreeBuilder).ok()
    }

    /// The first projected, geographic or local system at any depth.
    pub(super) fn horizontal_system(&self) -> Option<&Self> {
        self.find(&[&PROJECTED[..], &GEOGRAPHIC, &LOCAL].concat())
    }

    /// The first vertical system at any depth.
    pub(super) fn vertical_system(&self) -> Option<&Self> {
        self.find(&VERTICAL)
    }

    pub(super) fn is_geographic_system(&self) -> bool {
        self.is(&GEOGRAPHIC)
    }

    pub(super) fn is_local_system(&self) -> bool {
        self.is(&LOCAL)
    }

    /// The first node at any depth, this one included, that has one of `keywords`.
    pub(super) fn find(&self, keywords: &[&str]) -> Option<&Self> {
        if self.is(keywords) {
            return Some(self);
        }
        self.children.iter().find_map(|child| child.find(keywords))
    }

    /// The nodes directly within this one that have one of `keywords`.
    pub(super) fn children<'a>(&'a self, keywords: &'a [&str]) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(|child| child.is(keywords))
    }

    fn is(&self, keywords: &[&str]) -> bool {
        keywords.contains(&self.keyword.as_str())
    }

    /// One of the node's strings, numbers or labels, without quotes.
    pub(super) fn value(&self, index: usize) -> Option<&str> {
        Some(self.values.get(index)?.trim_matches('"'))
    }

    pub(super) fn number(&self, index: usize) -> Option<f64> {
        self.value(index)?.parse().ok()
    }

    pub(super) fn name(&self) -> &str {
        self.value(0).unwrap_or_default()
    }

    /// The metres or radians in a system's unit. Version 2 may give it on each axis.
    pub(super) fn unit(&self) -> Option<f64> {
        let on_axis = || self.children(&["AXIS"]).find_map(|axis| axis.children(&UNITS).next());
        let unit = self.children(&UNITS).next().or_else(on_axis)?;
        unit.number(1).filter(|size| size.is_normal() && *size > 0.0)
    }

    pub(super) fn epsg_code(&self) -> Option<u32> {
        let mut ids = self.children(&["AUTHORITY", "ID"]);
        ids.find(|id| id.name().eq_ignore_ascii_case("EPSG"))?.value(1)?.parse().ok()
    }
}

impl Display for WktNode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut parts = self.values.clone();
        parts.extend(self.children.iter().map(Self::to_string));
        write!(formatter, "{}[{}]", self.keyword, parts.join(","))
    }
}

/// How deeply the brackets outside a text's quotes nest.
fn bracket_depth(text: &str) -> usize {
    let mut depth: usize = 0;
    let mut deepest = 0;
    for letter in text.split('"').step_by(2).flat_map(str::chars) {
        match letter {
            '[' => depth += 1,
            ']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Has `proj4wkt`'s parser build [`WktNode`]s.
struct TreeBuilder;

impl<'a> Processor<'a> for TreeBuilder {
    type Err = io::Error;
    type Output = WktNode;

    fn process<I>(&self, keyword: &'a str, _depth: usize, attributes: I) -> io::Result<WktNode>
    where
        I: Iterator<Item = Attribute<'a, WktNode>>,
    {
        let mut node =
            WktNode { keyword: keyword.to_uppercase(), values: Vec::new(), children: Vec::new() };
        for attribute in attributes {
            match attribute {
                Attribute::Quoted(text) => node.values.push(format!("\"{text}\"")),
                Attribute::Number(text) | Attribute::Label(text) => node.values.push(text.into()),
                Attribute::Keyword(_, child) => node.children.push(child),
            }
        }
        Ok(node)
    }
}
