//! How a level names and marks its objects, and how one refers to another.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{Label, NavigationMark};

use crate::ObjectId;

/// The `name` and the `tags` of an object or a part. One with a name gets Bevy's [`Name`] too.
///
/// [`WorldObjects::named`](crate::WorldObjects::named) and [`tagged`](crate::WorldObjects::tagged)
/// find objects by these, whether they are spawned or not.
#[derive(
    Component, Clone, Debug, Default, PartialEq, Eq, Deref, Reflect, Serialize, Deserialize,
)]
#[component(on_insert = add_name)]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_wold"]
pub struct ObjectLabel(pub Label);

impl ObjectLabel {
    /// Whether `tag` is among the tags.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

fn add_name(mut world: DeferredWorld, context: HookContext) {
    let label = world.get::<ObjectLabel>(context.entity);
    if let Some(name) = label.map(|label| label.name.clone()).filter(|name| !name.is_empty()) {
        world.commands().entity(context.entity).try_insert(Name::new(name));
    }
}

/// The `navigation` of an object or a part: a cost or a ban for routes through its volume, or a link.
///
/// Give one to an object with [`Objects::insert`](crate::Objects::insert), and routes follow it.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect, Serialize, Deserialize)]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Serialize, Deserialize)]
#[serde(transparent)]
#[type_path = "bevy_wold"]
pub struct NavigationMarker(pub NavigationMark);

/// A field of a game's component that refers to an object, a path or a road.
///
/// A layer file writes it as `{ object_id = "gate" }`, and `wold check` verifies that.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_wold_objects::{ObjectReader, ObjectRef};
/// #[derive(Component, Reflect, Default)]
/// #[reflect(Component, Default)]
/// struct Lever {
///     opens: ObjectRef,
/// }
///
/// fn gate_of(lever: &Lever, objects: &ObjectReader) -> Option<Entity> {
///     objects.entity(lever.opens.id()?)
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Default, Clone)]
#[type_path = "bevy_wold"]
pub struct ObjectRef {
    /// The `id` as it is written, which is empty while the reference is not set.
    pub object_id: String,
}

impl ObjectRef {
    /// The id that it refers to, if it is set.
    pub fn id(&self) -> Option<ObjectId> {
        (!self.object_id.is_empty()).then(|| ObjectId::new(&self.object_id))
    }
}
