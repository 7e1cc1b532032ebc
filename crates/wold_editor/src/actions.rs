//! What menus, buttons and shortcuts do.

use bevy::math::{DVec2, Vec3Swizzles};
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};
use bevy_wold::vegetation::Standing;
use wold_core::Result;
use wold_source::editing::{TableEntry, TableKind, to_table};
use wold_source::layers::layer_of;
use wold_source::layers::tables::{ClearingTable, PlantTable};

use crate::Editor;
use crate::shapes::{Motion, Placed, rounded_pair};
use crate::shell::{NamePurpose, Prompt};

/// A duplicate lands to the right of its original, by this share of the distance to what is in view.
const DUPLICATE_OFFSET: f64 = 0.08;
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
}

impl Action {
    /// Every action. One whose shortcut includes another's comes before it.
    pub(crate) const ALL: [Self; 10] = [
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
            Self::MakePrefab => "Turn the selected objects and stamps into one thing to place",
            Self::Frame => "Move the camera to what is selected",
            Self::Bake => "Save, and bake the world for a game",
            Self::Sync => "Save, share your work, bring in the team's, and release your locks",
            Self::Play => "Save, bake, and start the game at the camera",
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
            Action::Duplicate => self.state.selection.iter().any(|item| item.kind.has_id()),
            Action::MakePrefab | Action::Frame => has_selection,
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
            Action::Sync => self.sync(),
            Action::Duplicate => self.duplicate(),
            Action::Delete => self.delete(),
            Action::MakePrefab => self.state.prompt = Some(Prompt::name(NamePurpose::Prefab, "")),
            Action::Frame => self.frame_selection(),
            Action::Bake | Action::Play => {
                let outcome = self.document.bake();
                let has_started = self.ok_or_report(outcome).is_some();
                self.state.plays_after_bake = has_started && action == Action::Play;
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

    /// Adds a copy of each selected thing beside it, and selects the copies.
    fn duplicate(&mut self) {
        let camera = self.state.camera;
        let distance = camera.eye.distance(self.looked_at());
        let aside =
            Motion::from_translation(camera.right().with_y(0.0) * DUPLICATE_OFFSET * distance);
        let mut originals = self.selected_shapes();
        originals.retain(|placed| placed.kind().has_id());

        let added = self.edit("duplicate", |draft| {
            let add_copy = |original: &Placed| {
                let TableEntry { item, table } = original.moved(&aside);
                draft.add(layer_of(&item.file), item.kind, table)
            };
            originals.iter().map(add_copy).collect::<Result<Vec<_>>>()
        });
        if let Some(copies) = added {
            self.select(copies);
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
