//! Unpacks copies of prefabs, edits a prefab where a copy stands, and converts what paths and areas place.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Ui};
use serde::{Deserialize, Serialize};
use wold_core::Result;
use wold_source::editing::{Draft, TableKind, TableRef};
use wold_source::layers::tables::ObjectTable;

use crate::Editor;
use crate::forms::clicked_once;
use crate::panes::outliner::set_membership;

/// A prefab whose contents are laid out in a layer of their own, around one of its copies.
///
/// It is open for as long as that layer exists, so undo and redo open and close it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct OpenPrefab {
    name: String,
    /// The file of the copy, which is hidden meanwhile.
    copy_file: String,
    /// The copy's id, as it is written.
    copy_id: String,
    /// The height on which the copy rests.
    copy_ground: f64,
    /// The layer that was active before.
    outer_layer: String,
    /// Whether its layer existed in the last frame.
    is_open: bool,
}

impl OpenPrefab {
    fn layer(&self) -> String {
        format!("prefab {}", self.name).chars().take(60).collect::<String>().trim_end().to_owned()
    }

    fn copy(&self) -> TableRef {
        TableRef {
            file: self.copy_file.clone(),
            kind: TableKind::Object,
            name: self.copy_id.clone(),
        }
    }
}

impl Editor<'_, '_, '_> {
    /// The one selected object and the name of its prefab, if it is a copy of one.
    pub(crate) fn selected_copy(&self) -> Option<(TableRef, String)> {
        let [item] = self.selection() else { return None };
        let entry = self.draft().entry(item).filter(|_| item.kind == TableKind::Object)?;
        Some((item.clone(), entry.read::<ObjectTable>()?.prefab?))
    }

    /// Whether a prefab is being edited.
    pub(crate) fn has_open_prefab(&self) -> bool {
        self.state.open_prefab.as_ref().is_some_and(|open| open.is_open)
    }

    /// Does what [`Self::edit`] does, for commands that also need the ground's height at an x and z.
    fn edit_on_ground<T>(
        &mut self,
        label: &str,
        commands: impl FnOnce(&mut Draft, &dyn Fn([f64; 2]) -> f64) -> Result<T>,
    ) -> Option<T> {
        let ground = |at: [f64; 2]| self.scene.on_ground(DVec2::from(at)).y;
        let outcome = self.document.session.edit(label, |draft| commands(draft, &ground));
        self.state.notice = None;
        self.ok_or_report(outcome)
    }

    /// Turns the selection into a prefab, and selects the copy that takes its place.
    pub(crate) fn make_prefab(&mut self, name: &str) -> Option<()> {
        let items = self.selection().to_vec();
        let copy = self.edit_on_ground("make a prefab", |draft, ground| {
            draft.make_prefab(name, &items, ground)
        })?;
        self.select([copy]);
        Some(())
    }

    /// The height on which an object rests. The depth that its own stamps dig does not count.
    fn ground_beneath(&self, item: &TableRef) -> Option<f64> {
        let placed = self.placed(item)?;
        let lift = placed.entry.read::<ObjectTable>()?.lift.unwrap_or(0.0);
        let spawned = self
            .scene
            .saved
            .entity(item.id())
            .and_then(|entity| self.scene.objects.get(entity).ok());
        Some(spawned.map_or(self.on_ground(placed.anchor).y, |(.., transform)| {
            f64::from(transform.translation().y) - lift
        }))
    }

    /// Replaces the selected copy by what its prefab holds.
    pub(crate) fn unpack_prefab(&mut self) -> Option<()> {
        let (item, _) = self.selected_copy()?;
        let ground = self.ground_beneath(&item)?;
        let items = self.edit("unpack a prefab", |draft| draft.unpack_prefab(&item, |_| ground))?;
        self.select(items);
        Some(())
    }

    /// Starts to edit the prefab of the selected copy.
    pub(crate) fn open_prefab(&mut self) -> Option<()> {
        let (item, name) = self.selected_copy()?;
        let open = OpenPrefab {
            name,
            copy_ground: self.ground_beneath(&item)?,
            copy_file: item.file.clone(),
            copy_id: item.name.clone(),
            outer_layer: self.state.active_layer.clone(),
            is_open: false,
        };
        let members = self.edit("open a prefab", |draft| {
            draft.open_prefab(&item, &open.layer(), |_| open.copy_ground)
        })?;
        self.state.open_prefab = Some(open);
        self.select(members);
        Some(())
    }

    /// Hides the copy and makes the prefab's layer active while that exists, and undoes both once it does not.
    pub(crate) fn follow_open_prefab(&mut self) {
        let state = &mut *self.state;
        let Some(open) = &mut state.open_prefab else { return };
        let is_open = state.listing.layers.contains(&open.layer());
        if is_open != open.is_open {
            open.is_open = is_open;
            state.active_layer = if is_open { open.layer() } else { open.outer_layer.clone() };
            set_membership(&mut state.outliner.filters.hidden, open.copy().id(), is_open);
        }
    }

    /// While a prefab is open, shows the bar that closes it.
    pub(crate) fn show_prefab_bar(&mut self, ui: &mut Ui) {
        let Some(open) = self.state.open_prefab.clone().filter(|open| open.is_open) else { return };
        ui.separator();
        ui.colored_label(ui.visuals().warn_fg_color, format!("Editing the prefab {}", open.name));
        let layer = open.layer();
        let apply = ui.add(egui::Button::new("Apply").selected(true));
        if clicked_once(&apply.on_hover_text(format!(
            "All that is in the layer `{layer}` becomes the prefab, in every copy"
        ))) {
            self.edit_on_ground("change a prefab", |draft, ground| {
                draft.close_prefab(&open.copy(), &layer, open.copy_ground, ground)
            });
        } else if clicked_once(&ui.button("Discard").on_hover_text("Leave the prefab as it was")) {
            self.edit("discard changes to a prefab", |draft| draft.remove_layer(&layer));
        }
    }

    /// The one selected path, road or area, if it places anything.
    pub(crate) fn selected_generator(&self) -> Option<TableRef> {
        let [item] = self.selection() else { return None };
        let table = self
            .draft()
            .entry(item)
            .filter(|_| matches!(item.kind, TableKind::Path | TableKind::Road | TableKind::Area))?
            .table;
        ["along", "item", "span"]
            .into_iter()
            .any(|key| table.contains_key(key))
            .then(|| item.clone())
    }

    /// Turns what the selected path, road or area places into ordinary objects and plants.
    pub(crate) fn convert(&mut self) -> Option<()> {
        let id = self.selected_generator()?.id();
        let items = self.edit("convert to objects", |draft| {
            let (objects, plants) = wold_bake::generated_by(draft.world(), id)?;
            draft.convert(id, &objects, &plants)
        })?;
        self.say(format!("Converted {} things", items.len()));
        self.select([]);
        Some(())
    }
}
