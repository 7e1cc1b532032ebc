//! The things that a game can do to an object.

use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement, Properties};
use wold_terrain::stamps::Stamp;

use crate::ComponentNames;

/// The names under which a save may hold a stamp's component.
pub(crate) const STAMP_NAMES: ComponentNames =
    ComponentNames { short: "Stamp", qualified: "bevy_wold::Stamp" };

/// One thing that a game did to an object. Applying one twice does no more than once.
///
/// Changes name objects by id, prefabs by name and components by type, so they outlast a patch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Change {
    /// A new object is there.
    Place {
        /// The object's identity.
        id: ObjectId,
        /// A prefab's name, or the path of a model that the world uses.
        prefab: String,
        /// Where the object stands.
        placement: Placement,
    },
    /// A baked object has moved for the first time. From now on it streams by where it is.
    Adopt {
        /// The object's identity.
        id: ObjectId,
        /// The name of the object's prefab, or the path of its model.
        prefab: String,
        /// The name of the zone that the object is baked into, from which its properties still come.
        zone: Option<String>,
        /// The fields in which the object differs from its prefab. They count only if its zone lacks it.
        properties: Properties,
        /// Where the object stands now.
        placement: Placement,
    },
    /// An object has moved.
    Move {
        /// The object's identity.
        id: ObjectId,
        /// Where the object stands now.
        placement: Placement,
    },
    /// An object is gone.
    Destroy {
        /// The object's identity.
        id: ObjectId,
    },
    /// An object has gained, changed or lost a component.
    Component {
        /// The object's identity.
        id: ObjectId,
        /// The name of the component's type.
        name: String,
        /// The component as JSON, or `None` if it is gone. Fields that are left out are as baked.
        value: Option<String>,
    },
    /// All that the game did to an object is forgotten: a baked one is as it was baked, and a
    /// placed one is gone.
    Reset {
        /// The object's identity.
        id: ObjectId,
    },
    /// A switch is on or off, so that the layers which depend on it have come or gone.
    Switch {
        /// The switch's name.
        name: String,
        /// Whether it is on.
        is_on: bool,
    },
}

/// The id under which a save records a switch.
pub(crate) fn switch_id(name: &str) -> ObjectId {
    ObjectId::new(&format!("wold switch {name}"))
}

impl Change {
    /// The changes that add a stamp or road that is no part of any prefab.
    pub fn stamp(id: ObjectId, stamp: &Stamp, placement: Placement) -> [Self; 2] {
        let value = serde_json::to_string(stamp).ok();
        [
            Self::Place { id, prefab: String::new(), placement },
            Self::Component { id, name: STAMP_NAMES.short.into(), value },
        ]
    }

    /// The object that the change is about. A switch has an id too, so [`Save::restoring`](crate::Save::restoring) can undo it.
    pub fn id(&self) -> ObjectId {
        match self {
            Self::Place { id, .. }
            | Self::Adopt { id, .. }
            | Self::Move { id, .. }
            | Self::Destroy { id }
            | Self::Reset { id }
            | Self::Component { id, .. } => *id,
            Self::Switch { name, .. } => switch_id(name),
        }
    }
}
