//! One thing on a map, whatever file it came from.

use std::collections::BTreeMap;

use geo::MultiPolygon;
use glam::DVec2;

/// A feature's keys and values, such as `highway = primary`.
pub(crate) type Tags = BTreeMap<String, String>;

/// Metres in a foot.
const FOOT: f64 = 0.3048;

/// One thing on a map.
#[derive(Debug)]
pub(crate) struct Feature {
    /// What the ids of its tables start with. It stays the same from one version of the map to the next.
    pub(crate) id: String,
    pub(crate) tags: Tags,
    pub(crate) shape: Shape,
}

/// Where a feature lies, as x and z in world metres.
#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Points(Vec<DVec2>),
    /// Each line has at least two points.
    Lines(Vec<Vec<DVec2>>),
    /// A line whose last point is its first. It may be a loop of road, or the outline of a wood.
    Ring(Vec<DVec2>),
    Polygons(MultiPolygon),
}

/// The kinds of shape that a rule can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ShapeKind {
    Point,
    Line,
    Polygon,
}

impl Shape {
    /// The kinds of shape that it can stand for.
    pub(crate) fn kinds(&self) -> &'static [ShapeKind] {
        match self {
            Self::Points(_) => &[ShapeKind::Point],
            Self::Lines(_) => &[ShapeKind::Line],
            Self::Ring(_) => &[ShapeKind::Line, ShapeKind::Polygon],
            Self::Polygons(_) => &[ShapeKind::Polygon],
        }
    }

    pub(crate) fn lines(&self) -> &[Vec<DVec2>] {
        match self {
            Self::Lines(lines) => lines,
            Self::Ring(ring) => std::slice::from_ref(ring),
            Self::Points(_) | Self::Polygons(_) => &[],
        }
    }

    pub(crate) fn polygons(&self) -> MultiPolygon {
        match self {
            Self::Polygons(polygons) => polygons.clone(),
            Self::Ring(ring) => crate::geometry::enclosed_by(std::slice::from_ref(ring)),
            Self::Points(_) | Self::Lines(_) => MultiPolygon::new(Vec::new()),
        }
    }

    /// Its points, or those of its lines or outer outlines.
    pub(crate) fn points(&self) -> Vec<DVec2> {
        match self {
            Self::Points(points) | Self::Ring(points) => points.clone(),
            Self::Lines(lines) => lines.concat(),
            Self::Polygons(polygons) => {
                polygons.iter().flat_map(crate::geometry::corners_of).collect()
            }
        }
    }
}

impl Feature {
    /// Whether a tag is there, with any value but `no`.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.tags.get(key).is_some_and(|value| is_yes(value))
    }

    /// The number above 0 that a tag holds. A length may be in `m`, `ft` or feet and inches, and comes in metres.
    pub(crate) fn number(&self, key: &str) -> Option<f64> {
        parse_length(self.tags.get(key)?).filter(|number| number.is_finite() && *number > 0.0)
    }

    /// The id of one of the `count` tables that it becomes.
    pub(crate) fn id_of_part(&self, index: usize, count: usize) -> String {
        if count == 1 { self.id.clone() } else { format!("{}_{}", self.id, index + 1) }
    }
}

/// Whether a tag's value says that the feature is such a thing at all.
pub(crate) fn is_yes(value: &str) -> bool {
    !["", "no", "false", "0"].contains(&value)
}

fn parse_length(text: &str) -> Option<f64> {
    let number = |digits: &str| digits.trim().replace(',', ".").parse::<f64>().ok();
    let text = text.trim();
    if let Some((feet, inches)) = text.split_once('\'') {
        let inches = inches.trim_end_matches('"');
        let inches = if inches.trim().is_empty() { 0.0 } else { number(inches)? };
        return Some((number(feet)? + inches / 12.0) * FOOT);
    }
    match text.strip_suffix("ft") {
        Some(feet) => Some(number(feet)? * FOOT),
        None => number(text.strip_suffix('m').unwrap_or(text)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengths_are_read_as_mappers_write_them() {
        for (text, metres) in
            [("7", 7.0), ("3,5", 3.5), ("4.5 m", 4.5), ("10 ft", 3.048), ("8'6\"", 2.5908)]
        {
            assert!((parse_length(text).unwrap() - metres).abs() < 1e-9, "{text}");
        }
        assert_eq!(parse_length("narrow"), None);
    }
}
