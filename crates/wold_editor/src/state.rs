//! What the panels share.

use std::collections::BTreeSet;

use bevy::camera::primitives::Aabb;
use bevy::ecs::system::SystemParam;
use bevy::gizmos::transform_gizmo::{TransformGizmoSettings, TransformGizmoState};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_wold::lab::PlantLab;
use bevy_wold::panels::ResourcePanel;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Standing;
use wold_core::{Error, Result};
use wold_source::editing::{Draft, Entry, Item};

use crate::EditorPlugin;
use crate::camera::{Pivot, Rig};
use crate::document::Document;
use crate::panels::{self, Pane};
use crate::playing::Approvals;
use crate::shell::Prompt;
use crate::viewport::{self, Tools};

/// All that is not in the world's files.
#[derive(Default)]
pub(crate) struct State {
    pub(crate) rig: Rig,
    /// The rig that this frame's picture is taken from.
    pub(crate) shown: Rig,
    /// The viewport, if it was drawn in this frame.
    pub(crate) pixels: Option<egui::Rect>,
    /// Whether the camera has been put somewhere in this world.
    pub(crate) has_arrived: bool,
    pub(crate) tools: Tools,
    pub(crate) viewport: viewport::Memory,
    pub(crate) panels: panels::Memory,
    pub(crate) selection: Vec<Item>,
    /// The one instance that was clicked, when its vegetation layer is selected.
    pub(crate) plant: Option<Standing>,
    /// Where new things go.
    pub(crate) layer: String,
    pub(crate) listing: Listing,
    /// The latest news, good or bad.
    pub(crate) notice: Option<Result<String>>,
    pub(crate) prompt: Option<Prompt>,
    /// A pane to bring to the front.
    pub(crate) reveal: Option<Pane>,
    pub(crate) plays_after_bake: bool,
    pub(crate) play_approvals: Approvals,
    /// The lab's plant, as it was last put by.
    pub(crate) kept_plant: Option<wold_flora::Dna>,
}

/// What the world's folders held at a revision.
#[derive(Default)]
pub(crate) struct Listing {
    pub(crate) revision: Option<u64>,
    pub(crate) layers: BTreeSet<String>,
    pub(crate) assets: Vec<String>,
}

#[derive(SystemParam)]
pub(crate) struct Scene<'w, 's> {
    pub(crate) commands: Commands<'w, 's>,
    pub(crate) ground: Ground<'w, 's>,
    pub(crate) vegetation: Vegetation<'w, 's>,
    pub(crate) origin: Res<'w, WorldOrigin>,
    pub(crate) objects: Query<'w, 's, (Entity, &'static WorldObject, &'static GlobalTransform)>,
    pub(crate) object_status: Res<'w, ObjectStatus>,
    pub(crate) children: Query<'w, 's, &'static Children>,
    pub(crate) boxes: Query<'w, 's, (&'static Aabb, &'static GlobalTransform)>,
    pub(crate) pivot: Single<'w, 's, (Entity, &'static mut Transform), With<Pivot>>,
    pub(crate) gizmo: (ResMut<'w, TransformGizmoSettings>, Res<'w, TransformGizmoState>),
    pub(crate) sky: ResMut<'w, SkySettings>,
    pub(crate) greenery: ResMut<'w, VegetationSettings>,
    pub(crate) lab: ResMut<'w, PlantLab>,
    pub(crate) resources: ResMut<'w, ResourcePanel>,
    pub(crate) registry: Res<'w, AppTypeRegistry>,
    pub(crate) plugin: Res<'w, EditorPlugin>,
    pub(crate) time: Res<'w, Time<Real>>,
}

impl Scene<'_, '_> {
    /// The ground's height, in a hole too.
    pub(crate) fn height(&self, at: DVec2) -> Option<f64> {
        self.ground
            .height_f64(at)
            .or_else(|| self.ground.untouched_height((at - self.origin.0).as_vec2()).map(f64::from))
    }

    pub(crate) fn on_ground(&self, at: DVec2) -> DVec3 {
        DVec3::new(at.x, self.height(at).unwrap_or_default(), at.y)
    }

    /// Where a ray meets the ground. Holes stop it too, so that they can be filled.
    pub(crate) fn hit(&self, from: DVec3, way: DVec3) -> Option<DVec3> {
        let clearance = |distance: f64| {
            let at = from + way * distance;
            self.height(at.xz()).map(|height| at.y - height)
        };
        let (mut near, mut far) = (0.0, 0.0);
        while clearance(far).is_none_or(|metres| metres > 0.0) {
            (near, far) = (far, far + (0.3 * clearance(far).unwrap_or(0.0)).max(0.1 + 0.01 * far));
            if far > 3e5 {
                return None;
            }
        }
        for _ in 0..16 {
            let middle = near.midpoint(far);
            *(if clearance(middle).is_none_or(|metres| metres > 0.0) {
                &mut near
            } else {
                &mut far
            }) = middle;
        }
        Some(self.on_ground((from + way * far).xz()))
    }
}

/// What a panel works with.
pub(crate) struct Work<'a, 'w, 's> {
    pub(crate) document: &'a mut Document,
    pub(crate) state: &'a mut State,
    pub(crate) scene: &'a mut Scene<'w, 's>,
}

impl Work<'_, '_, '_> {
    pub(crate) fn draft(&self) -> &Draft {
        &self.document.session
    }

    /// Shows a fault, if there is one.
    pub(crate) fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|fault| self.state.notice = Some(Err(fault))).ok()
    }

    pub(crate) fn say(&mut self, news: impl Into<String>) {
        self.state.notice = Some(Ok(news.into()));
    }

    pub(crate) fn refuse(&mut self, cause: &str, help: &str) {
        self.state.notice = Some(Err(Error::new("", cause, help)));
    }

    /// Runs commands. All that happens until the pointer is let go is one step to undo.
    pub(crate) fn edit<T>(
        &mut self,
        label: &str,
        commands: impl FnOnce(&mut Draft) -> Result<T>,
    ) -> Option<T> {
        if self.document.is_syncing() {
            self.refuse("the world is being synced", "try again when that is done");
            return None;
        }
        let outcome = self.document.session.edit(label, commands);
        self.state.notice = None;
        self.check(outcome)
    }

    pub(crate) fn select(&mut self, items: impl IntoIterator<Item = Item>) {
        (self.state.selection, self.state.plant) = (items.into_iter().collect(), None);
    }

    pub(crate) fn selected(&self) -> Vec<Entry> {
        self.state.selection.iter().filter_map(|item| self.draft().entry(item)).collect()
    }

    /// The active layer, which is shown again if it was hidden, since something is about to go there.
    pub(crate) fn layer(&mut self) -> String {
        if self.document.session.hidden().contains(&self.state.layer) {
            self.document.session.set_hidden(&self.state.layer, false);
        }
        self.state.layer.clone()
    }

    /// The place in the middle of the view.
    pub(crate) fn looked_at(&self) -> DVec3 {
        let rig = self.state.rig;
        self.scene.hit(rig.eye, rig.forward()).unwrap_or(rig.eye + 100.0 * rig.forward())
    }
}
