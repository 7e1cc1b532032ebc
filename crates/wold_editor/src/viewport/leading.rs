//! Shows objects where they are being dragged to, some frames before their bake arrives.
//!
//! Only their `GlobalTransform`s change, since a changed `Transform` would count as a player's move.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashSet;
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_core::Placement;
use wold_source::editing::Kind;

use super::Drag;
use crate::shapes;
use crate::shell::Shell;
use crate::state::Work;

pub(super) type Leads = BTreeMap<ObjectId, Placement>;

/// The selection leads from when it is dragged until the picture has caught up.
pub(super) fn update(work: &mut Work) {
    let is_dragged = matches!(
        work.state.viewport.drag,
        Some(Drag::Slide { has_moved: true, .. } | Drag::Gizmo(..) | Drag::Turn(..))
    );
    let has_caught_up = work.document.shows_all() && work.scene.object_status.is_settled;
    let is_behind = !work.state.viewport.leads.is_empty() && !has_caught_up;
    let entries = if is_dragged || is_behind { work.placed() } else { Vec::new() };
    let leads =
        entries.iter().filter(|entry| entry.item.kind == Kind::Object).filter_map(|entry| {
            // What an object's own stamps dig does not carry it down.
            let beneath = |at: DVec2| {
                let untouched =
                    work.scene.ground.untouched_height((at - work.scene.origin.0).as_vec2());
                work.scene.on_ground(at).max(DVec3::new(
                    at.x,
                    untouched.unwrap_or(f32::MIN).into(),
                    at.y,
                ))
            };
            let (position, rotation) =
                (shapes::place(&entry.table, beneath)?, shapes::rotation(&entry.table).as_quat());
            Some((
                entry.item.id(),
                Placement { position, rotation, scale: shapes::scale(&entry.table).as_vec3() },
            ))
        });
    work.state.viewport.leads = leads.collect();
}

pub(crate) fn lead(
    (shell, origin): (Res<Shell>, Res<WorldOrigin>),
    objects: Query<(Entity, &WorldObject, &Transform)>,
    (children, mut globals): (Query<&Children>, Query<&mut GlobalTransform>),
    mut led: Local<EntityHashSet>,
) {
    let (leads, before) = (&shell.state.viewport.leads, std::mem::take(&mut *led));
    for (entity, object, own) in
        objects.iter().take_while(|_| !leads.is_empty() || !before.is_empty())
    {
        let lead = leads.get(&object.id()).map(|lead| Transform {
            translation: origin.to_local(lead.position),
            rotation: lead.rotation,
            scale: lead.scale,
        });
        led.extend(lead.map(|_| entity));
        let Some((wanted, now)) =
            lead.or(before.contains(&entity).then_some(*own)).zip(globals.get(entity).ok())
        else {
            continue;
        };
        let change = GlobalTransform::from(wanted.compute_affine() * now.affine().inverse());
        for member in children.iter_descendants(entity).chain([entity]) {
            globals.get_mut(member).into_iter().for_each(|mut global| *global = change * *global);
        }
    }
}
