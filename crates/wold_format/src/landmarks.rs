//! The things that a game can find by name or by tag, whether they are loaded or not.

use serde::{Deserialize, Serialize};
use wold_core::{Label, ObjectId, Placement};
use wold_terrain::{Curve, CurvePoint};

/// An object, a path or a road that has a name or a tag, or a path with nothing along it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Landmark {
    /// Its id in its layer file.
    pub id: ObjectId,
    /// Its name and tags.
    pub label: Label,
    /// Where it stands in the world. For a path or a road, that is its first point.
    pub placement: Placement,
    /// What a path or a road runs through. An object has none.
    pub points: Vec<CurvePoint>,
    /// Whether it curves through those points.
    pub is_smooth: bool,
}

impl Landmark {
    /// The line of a path or a road, in world metres. It is worked out on each call, so keep it.
    ///
    /// A path that lies on the ground has that ground's height only at its own points.
    pub fn curve(&self) -> Option<Curve> {
        (!self.points.is_empty()).then(|| Curve::through(&self.points, self.is_smooth))
    }
}
