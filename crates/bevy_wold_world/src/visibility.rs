//! Passes a world's `Visibility` and `RenderLayers` on to its members.
//!
//! Members have no parent, so Bevy's own propagation does not reach them.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use crate::{InWorld, WorldMembers};

/// Hides the members of each hidden world as a parent would, and shows them again with it.
///
/// It writes only `InheritedVisibility`, so a member's own `Visibility` remains the game's.
pub(crate) fn propagate_visibility(
    worlds: Query<(Entity, &WorldMembers)>,
    mut entities: Query<(&Visibility, &mut InheritedVisibility)>,
    children: Query<&Children>,
    mut hidden_worlds: Local<EntityHashSet>,
) {
    hidden_worlds.retain(|&world| worlds.contains(world));
    for (world, members) in &worlds {
        let is_visible = entities.get(world).is_ok_and(|(_, inherited)| inherited.get());
        let was_hidden = hidden_worlds.remove(&world);
        if !is_visible {
            hidden_worlds.insert(world);
        }
        // A hidden world is visited in every frame, since members keep spawning.
        if was_hidden || !is_visible {
            for member in members.iter() {
                inherit_visibility(member, is_visible, &mut entities, &children);
            }
        }
    }
}

/// Sets the `InheritedVisibility` of an entity and its descendants, by Bevy's rules.
fn inherit_visibility(
    entity: Entity,
    is_parent_visible: bool,
    entities: &mut Query<(&Visibility, &mut InheritedVisibility)>,
    children: &Query<&Children>,
) {
    let Ok((visibility, mut inherited)) = entities.get_mut(entity) else { return };
    let is_visible = match visibility {
        Visibility::Visible => true,
        Visibility::Hidden => false,
        Visibility::Inherited => is_parent_visible,
    };
    let wanted =
        if is_visible { InheritedVisibility::VISIBLE } else { InheritedVisibility::HIDDEN };
    if inherited.set_if_neq(wanted) {
        for &child in children.get(entity).into_iter().flatten() {
            inherit_visibility(child, is_visible, entities, children);
        }
    }
}

/// The layers that an entity was given by its world. If its own differ, the game has set those.
#[derive(Component)]
pub(crate) struct LayersFromWorld(RenderLayers);

/// An entity's current layers, and those that its world gave it.
type LayerState<'a> = (Option<&'a RenderLayers>, Option<&'a LayersFromWorld>);

/// Copies each world's `RenderLayers` to its members and their descendants.
///
/// An entity that the game has given layers of its own keeps them.
pub(crate) fn propagate_render_layers(
    mut commands: Commands,
    worlds: Query<(Entity, &WorldMembers, Option<Ref<RenderLayers>>)>,
    mut removed_layers: RemovedComponents<RenderLayers>,
    new_entities: Query<Entity, Added<InheritedVisibility>>,
    hierarchy: Hierarchy,
    layer_states: Query<LayerState>,
) {
    let mut set_layers = |entity: Entity, wanted: Option<&RenderLayers>| {
        let Ok((current, from_world)) = layer_states.get(entity) else { return };
        let is_games_own = current.is_some() && current != from_world.map(|given| &given.0);
        if is_games_own || current == wanted {
            return;
        }
        let mut entity = commands.entity(entity);
        match wanted {
            Some(layers) => entity.try_insert((layers.clone(), LayersFromWorld(layers.clone()))),
            None => entity.try_remove::<(RenderLayers, LayersFromWorld)>(),
        };
    };

    // When a world's layers change, all that it has must follow.
    let lost_layers: EntityHashSet = removed_layers.read().collect();
    for (world, members, layers) in &worlds {
        if lost_layers.contains(&world) || layers.as_ref().is_some_and(Ref::is_changed) {
            for member in members.iter() {
                for entity in hierarchy.children.iter_descendants(member).chain([member]) {
                    set_layers(entity, layers.as_deref());
                }
            }
        }
    }

    // Otherwise only what has just spawned needs them.
    if worlds.iter().all(|(_, _, layers)| layers.is_none()) {
        return;
    }
    for entity in &new_entities {
        let root = hierarchy.parents.root_ancestor(entity);
        if let Ok(&InWorld(world)) = hierarchy.memberships.get(root)
            && let Ok((_, _, Some(layers))) = worlds.get(world)
        {
            set_layers(entity, Some(&layers));
        }
    }
}

/// The links from an entity to its children, its parent and its world.
#[derive(bevy::ecs::system::SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    parents: Query<'w, 's, &'static ChildOf>,
    memberships: Query<'w, 's, &'static InWorld>,
}
