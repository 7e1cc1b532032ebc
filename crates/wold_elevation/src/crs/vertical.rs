//! Vertical coordinate systems, which say what unit heights are in and which way they count.

use super::epsg_wkt;
use super::wkt::WktNode;

/// What a vertical coordinate system says of a file's values.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct VerticalAxis {
    /// What messages call the system, or its unit.
    pub(crate) title: String,
    /// It is `None` if Wold does not know the system or its unit.
    pub(crate) metres_per_unit: Option<f64>,
    /// Whether values grow downwards.
    pub(crate) is_depth: bool,
}

impl VerticalAxis {
    /// The vertical system with an EPSG code, or the vertical part of such a compound system. It is
    /// `None` if the database has no such system.
    pub(crate) fn from_epsg(code: u32) -> Option<Self> {
        Self::from_text(epsg_wkt(code)?)
    }

    /// The vertical system in well-known text or in ArcInfo's list of keys, if there is one.
    pub(crate) fn from_text(text: &str) -> Option<Self> {
        let Some(root) = WktNode::parse(text) else { return super::arcinfo::vertical_axis(text) };
        let node = root.vertical_system()?;
        let points_down =
            |axis: &WktNode| axis.value(1).is_some_and(|label| label.eq_ignore_ascii_case("down"));
        // Esri gives the direction as a parameter.
        let is_negative_direction = |parameter: &WktNode| {
            parameter.name().eq_ignore_ascii_case("direction") && parameter.number(1) == Some(-1.0)
        };
        Some(Self {
            title: node.name().to_owned(),
            metres_per_unit: node.unit(),
            is_depth: node.children(&["AXIS"]).any(points_down)
                || node.children(&["PARAMETER"]).any(is_negative_direction),
        })
    }
}
