//! What menus, buttons and shortcuts do.

use bevy::math::{DVec2, Vec3Swizzles};
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};
use bevy_wold::vegetation::Standing;
use wold_source::editing::{TableKind, to_table};
use wold_source::layers::tables::{ClearingTable, PlantTable};

use crate::Editor;
use crate::shapes::{Placed, rounded_pair};
use crate::shell::{NamePurpose, Prompt};

/// The radius in metres of the clearing that takes one scattered plant out.
const ONE_PLANT_RADIUS: f32 = 0.1;

/// Something that a menu, a button or a shortcut does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Save,
    Redo,
    Undo,
    Duplicate,
    Delete,
    MakePrefab,
    Frame,
    Bake,
    Play,
    Sync,
    Copy,
    Paste,
    PasteInPlace,
    DuplicateInPlace,
    Mirror,
    EditPrefab,
    Unpack,
    Convert,
    Walk,
}

impl Action {
    /// Every action. One whose shortcut includes another's comes before it.
    pub(crate) const ALL: [Self; 19] = [
        Self::PasteInPlace,
        Self::DuplicateInPlace,
        Self::Unpack,
        Self::Copy,
        Self::Paste,
        Self::Mirror,
        Self::EditPrefab,
        Self::Convert,
        Self::Walk,
        Self::Sync,
        Self::Save,
        Self::Redo,
        Self::Undo,
        Self::Duplicate,
        Self::Delete,
        Self::MakePrefab,
        Self::Frame,
        Self::Bake,
        Self::Play,
    ];

    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Save => "Save",
            Self::Undo => "Undo",
            Self::Redo => "Redo",
            Self::Duplicate => "Duplicate",
            Self::Delete => "Delete",
            Self::MakePrefab => "Make prefab…",
            Self::Frame => "Go to selection",
            Self::Bake => "Bake",
            Self::Sync => "Sync",
            Self::Play => "Play",
            Self::Copy => "Copy",
            Self::Paste => "Paste",
            Self::PasteInPlace => "Paste in place",
            Self::DuplicateInPlace => "Duplicate in place",
            Self::Mirror => "Mirror",
            Self::EditPrefab => "Edit prefab",
            Self::Unpack => "Unpack",
            Self::Convert => "Convert to objects",
            Self::Walk => "Walk",
        }
    }

    pub(crate) fn shortcut(self) -> KeyboardShortcut {
        let (modifiers, key) = match self {
            Self::Save => (Modifiers::COMMAND, Key::S),
            Self::Undo => (Modifiers::COMMAND, Key::Z),
            Self::Redo => (Modifiers::COMMAND | Modifiers::SHIFT, Key::Z),
            Self::Duplicate => (Modifiers::COMMAND, Key::D),
            Self::Delete => (Modifiers::NONE, Key::Delete),
            Self::MakePrefab => (Modifiers::COMMAND, Key::G),
            Self::Frame => (Modifiers::NONE, Key::F),
            Self::Bake => (Modifiers::COMMAND, Key::B),
            Self::Sync => (Modifiers::COMMAND | Modifiers::SHIFT, Key::S),
            Self::Play => (Modifiers::NONE, Key::F5),
            Self::Copy => (Modifiers::COMMAND, Key::C),
            Self::Paste => (Modifiers::COMMAND, Key::V),
            Self::PasteInPlace => (Modifiers::COMMAND | Modifiers::SHIFT, Key::V),
            Self::DuplicateInPlace => (Modifiers::COMMAND | Modifiers::SHIFT, Key::D),
            Self::Mirror => (Modifiers::COMMAND, Key::M),
            Self::EditPrefab => (Modifiers::COMMAND, Key::E),
            Self::Unpack => (Modifiers::COMMAND | Modifiers::SHIFT, Key::G),
            Self::Convert => (Modifiers::COMMAND, Key::K),
            Self::Walk => (Modifiers::NONE, Key::F6),
        };
        KeyboardShortcut::new(modifiers, key)
    }

    pub(crate) fn tooltip(self) -> &'static str {
        match self {
            Self::Save => "Write every change to the world's files, or none",
            Self::Undo => "Take back the latest stroke or change",
            Self::Redo => "Do again what was undone",
            Self::Duplicate => "Add another instance of each selected thing",
            Self::Delete => "Remove what is selected",
            Self::MakePrefab => {
                "Turn the selected objects, stamps, plants and paths into one thing to place"
            }
            Self::Frame => "Move the camera to what is selected",
            Self::Bake => "Save, and bake the world for a game",
            Self::Sync => "Save, share your work, bring in the team's, and release your locks",
            Self::Play => "Save, bake, and start the game at the camera",
            Self::Copy => "Keep the selection for pasting",
            Self::Paste => "Add what was copied under the pointer, in the active layer",
            Self::PasteInPlace => "Add what was copied where it was, in the active layer",
            Self::DuplicateInPlace => "Add a copy of each selected thing, just where that is",
            Self::Mirror => "Swap the left and the right of the selection",
            Self::EditPrefab => "Change the prefab, where this copy stands",
            Self::Unpack => "Replace this copy by what its prefab holds",
            Self::Convert => "Give each thing that it places a table of its own",
            Self::Walk => "Save, bake, and walk from the middle of the view",
        }
    }
}

impl Editor<'_, '_, '_> {
    /// Whether an action can be run now.
    pub(crate) fn can(&self, action: Action) -> bool {
        if self.document.is_syncing() {
            return false;
        }
        let has_selection = self.state.selection.iter().any(|item| item.kind.is_in_layers());
        match action {
            Action::Sync => self.document.team.is_some() && !self.document.is_baking,
            Action::Save | Action::Bake | Action::Play => !self.document.is_baking,
            Action::Undo | Action::Redo => self.step_label(action).is_some(),
            Action::Delete => has_selection || self.state.selected_plant.is_some(),
            Action::Duplicate | Action::DuplicateInPlace | Action::Copy => {
                self.state.selection.iter().any(|item| item.kind.has_id())
            }
            Action::Paste | Action::PasteInPlace => !self.state.clipboard.is_empty(),
            Action::MakePrefab | Action::Frame | Action::Mirror => has_selection,
            Action::EditPrefab => self.selected_copy().is_some() && !self.has_open_prefab(),
            Action::Unpack => self.selected_copy().is_some(),
            Action::Convert => self.selected_generator().is_some(),
            Action::Walk => self.scene.plugin.wold.is_some() && !self.document.is_baking,
        }
    }

    /// The label of the step that an action would undo or redo, if it would.
    pub(crate) fn step_label(&self, action: Action) -> Option<&str> {
        let [undo, redo] = self.document.session.next_steps();
        match action {
            Action::Undo => undo,
            Action::Redo => redo,
            _ => None,
        }
    }

    /// Runs an action, if it [can](Self::can) be run.
    pub(crate) fn run(&mut self, action: Action) {
        if action == Action::Save && self.document.is_baking {
            self.refuse("nothing can be saved during a bake", "save again when that is done");
        }
        if !self.can(action) {
            return;
        }
        match action {
            Action::Save => {
                self.save();
            }
            Action::Undo | Action::Redo => self.undo_or_redo(action),
            Action::Duplicate | Action::DuplicateInPlace => {
                self.duplicate(action == Action::DuplicateInPlace)
            }
            Action::Copy => self.copy(),
            Action::Paste | Action::PasteInPlace => self.paste(action == Action::PasteInPlace),
            Action::Mirror => self.mirror(),
            Action::EditPrefab => _ = self.open_prefab(),
            Action::Unpack => _ = self.unpack_prefab(),
            Action::Convert => _ = self.convert(),
            Action::Delete => self.delete(),
            Action::MakePrefab => self.state.prompt = Some(Prompt::name(NamePurpose::Prefab, "")),
            Action::Frame => self.frame_selection(),
            Action::Bake | Action::Play | Action::Walk | Action::Sync if self.has_open_prefab() => {
                self.refuse(
                    "a prefab is open, and would be there twice",
                    "apply or discard its changes first",
                );
            }
            Action::Sync => self.sync(),
            Action::Bake | Action::Play | Action::Walk => {
                let outcome = self.document.bake();
                let has_started = self.ok_or_report(outcome).is_some();
                self.state.after_bake = has_started.then_some(action);
            }
        }
    }

    /// Saves the world, and returns whether all is saved.
    pub(crate) fn save(&mut self) -> bool {
        let outcome = self.document.session.save();
        self.state.notice = Some(outcome.map(|()| "Saved".into()));
        self.document.recovery_warning = wold_source::recover(self.draft().world().folder());
        self.document.session.unsaved().is_empty()
    }

    fn undo_or_redo(&mut self, action: Action) {
        let news = format!("{}: {}", action.label(), self.step_label(action).unwrap_or_default());
        let session = &mut self.document.session;
        let outcome = if action == Action::Undo { session.undo() } else { session.redo() };
        self.state.notice = Some(outcome.map(|()| news));
        self.state.viewport.drag = None;
    }

    fn sync(&mut self) {
        if self.save() {
            let message = std::mem::take(&mut self.state.panes.commit_message);
            self.ask_team(wold_team::Job::Sync(message));
            self.say("Syncing…");
        }
    }

    /// Erases the one plant that was clicked, or else removes the selected tables.
    fn delete(&mut self) {
        if let Some(plant) = self.state.selected_plant.take() {
            self.erase_plant(&plant);
            // Its whole vegetation layer would else be what is selected next.
            self.select([]);
        } else {
            self.remove(self.state.selection.clone());
        }
    }

    /// Takes one instance out of the world.
    pub(crate) fn erase_plant(&mut self, plant: &Standing) {
        let foot = self.scene.origin.to_world(plant.transform.translation);
        self.clear_disc(&plant.layer, foot.xz(), ONE_PLANT_RADIUS);
    }

    /// Removes the placed plant of a `vegetation` layer that stands in a disc, or else clears the disc of that layer.
    pub(crate) fn clear_disc(&mut self, vegetation: &str, centre: DVec2, radius: f32) {
        let is_in_disc = |placed: &&Placed| {
            placed.kind() == TableKind::Plant
                && placed.anchor.distance(centre) <= radius.into()
                && placed
                    .entry
                    .read::<PlantTable>()
                    .is_some_and(|plant| plant.vegetation == vegetation)
        };
        let nearby = &self.state.viewport.nearby;
        let placed_plant = nearby.iter().find(is_in_disc).map(|placed| placed.item().clone());
        let layer = self.target_layer();
        self.edit("erase a plant", |draft| {
            if let Some(item) = placed_plant {
                return draft.remove(&[item]);
            }
            let vegetation = Some(vegetation.into());
            let clearing = ClearingTable { id: None, vegetation, at: rounded_pair(centre), radius };
            draft.add(&layer, TableKind::Clearing, to_table(&clearing))?;
            Ok(())
        });
    }
}
