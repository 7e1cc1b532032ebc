//! Shows objects where they are being dragged to, some frames before their bake arrives.
//!
//! Only their `GlobalTransform`s change, since a changed `Transform` would count as a player's move.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashSet;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_core::Placement;
use wold_source::editing::TableKind;
use wold_source::layers::tables::ObjectTable;

use super::{Drag, Slide};
use crate::Editor;
use crate::shapes::{Shape, object_rotation};
use crate::shell::Shell;

/// Where each object that is ahead of the bake is to show.
pub(super) type Previews = BTreeMap<ObjectId, Placement>;

/// Previews the selected objects from when they are dragged until the picture has caught up.
pub(super) fn update(editor: &mut Editor) {
    let is_dragged = matches!(
        editor.state.viewport.drag,
        Some(Drag::Slide(Slide { has_moved: true, .. }) | Drag::Gizmo { .. } | Drag::Turn { .. })
    );
    let has_caught_up = editor.document.shows_all() && editor.scene.object_status.is_settled;
    let is_behind = !editor.state.viewport.previews.is_empty() && !has_caught_up;

    let mut previews = Previews::new();
    if is_dragged || is_behind {
        for entry in editor.selected_entries() {
            if entry.item.kind == TableKind::Object
                && let Some(placement) =
                    entry.read().and_then(|object| placement_of(editor, &object))
            {
                previews.insert(entry.item.id(), placement);
            }
        }
    }
    editor.state.viewport.previews = previews;
}

/// About where the bake is going to put an `object`.
fn placement_of(editor: &Editor, object: &ObjectTable) -> Option<Placement> {
    // What an object's own stamps dig does not carry it down.
    let undug_ground = |at: DVec2| -> DVec3 {
        let ground = editor.on_ground(at);
        ground.with_y(ground.y.max(editor.scene.untouched_height(at).unwrap_or(f64::MIN)))
    };
    Some(Placement {
        position: object.position(&undug_ground)?,
        rotation: object_rotation(object).as_quat(),
        scale: object.scale.factors().as_vec3(),
    })
}

/// Moves each previewed object and its descendants, and moves back those whose preview has ended.
pub(crate) fn move_objects(
    shell: Res<Shell>,
    origin: Res<WorldOrigin>,
    objects: Query<(Entity, &WorldObject, &Transform)>,
    children: Query<&Children>,
    mut global_transforms: Query<&mut GlobalTransform>,
    mut previewed: Local<EntityHashSet>,
) {
    let previews = &shell.state.viewport.previews;
    let previewed_before = std::mem::take(&mut *previewed);
    if previews.is_empty() && previewed_before.is_empty() {
        return;
    }
    for (entity, object, own_transform) in &objects {
        let wanted = if let Some(preview) = previews.get(&object.id()) {
            previewed.insert(entity);
            let translation = origin.to_local(preview.position);
            Transform { translation, rotation: preview.rotation, scale: preview.scale }
        } else if previewed_before.contains(&entity) {
            *own_transform
        } else {
            continue;
        };
        let Ok(current) = global_transforms.get(entity) else { continue };
        let change = GlobalTransform::from(wanted.compute_affine() * current.affine().inverse());
        for member in children.iter_descendants(entity).chain([entity]) {
            if let Ok(mut global) = global_transforms.get_mut(member) {
                *global = change * *global;
            }
        }
    }
}
