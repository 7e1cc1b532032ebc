//! What menus, buttons and shortcuts do.

use bevy::math::DVec2;
use bevy_egui::egui::{Key, KeyboardShortcut, Modifiers};
use toml::Table;
use wold_core::Result;
use wold_source::editing::{Entry, Kind};

use crate::shapes::{self, Motion};
use crate::shell::{Prompt, Purpose};
use crate::state::Work;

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
    /// One whose shortcut includes another's comes before it.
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

    /// Its label, shortcut and tooltip.
    pub(crate) fn describe(self) -> (&'static str, KeyboardShortcut, &'static str) {
        let (label, modifiers, key, hint) = match self {
            Self::Save => (
                "Save",
                Modifiers::COMMAND,
                Key::S,
                "Write every change to the world's files, or none",
            ),
            Self::Undo => {
                ("Undo", Modifiers::COMMAND, Key::Z, "Take back the latest stroke or change")
            }
            Self::Redo => {
                ("Redo", Modifiers::COMMAND | Modifiers::SHIFT, Key::Z, "Do again what was undone")
            }
            Self::Duplicate => (
                "Duplicate",
                Modifiers::COMMAND,
                Key::D,
                "Add another instance of each selected thing",
            ),
            Self::Delete => ("Delete", Modifiers::NONE, Key::Delete, "Remove what is selected"),
            Self::MakePrefab => (
                "Make prefab…",
                Modifiers::COMMAND,
                Key::G,
                "Turn the selected objects and stamps into one thing to place",
            ),
            Self::Frame => {
                ("Go to selection", Modifiers::NONE, Key::F, "Move the camera to what is selected")
            }
            Self::Bake => {
                ("Bake", Modifiers::COMMAND, Key::B, "Save, and bake the world for a game")
            }
            Self::Sync => (
                "Sync",
                Modifiers::COMMAND | Modifiers::SHIFT,
                Key::S,
                "Save, share your work, bring in the team's, and release your locks",
            ),
            Self::Play => {
                ("Play", Modifiers::NONE, Key::F5, "Save, bake, and start the game at the camera")
            }
        };
        (label, KeyboardShortcut::new(modifiers, key), hint)
    }
}

impl Work<'_, '_, '_> {
    /// The selected things that lie somewhere in the world.
    pub(crate) fn placed(&self) -> Vec<Entry> {
        self.selected()
            .into_iter()
            .filter(|entry| {
                entry.item.kind.is_in_layers() && shapes::anchor(&entry.table).is_some()
            })
            .collect()
    }

    pub(crate) fn can(&self, action: Action) -> bool {
        let has_selection = self.state.selection.iter().any(|item| item.kind.is_in_layers());
        match action {
            _ if self.document.is_syncing() => false,
            Action::Sync => self.document.team.is_some() && !self.document.is_baking,
            Action::Save | Action::Bake | Action::Play => !self.document.is_baking,
            Action::Undo => self.document.session.next_steps()[0].is_some(),
            Action::Redo => self.document.session.next_steps()[1].is_some(),
            Action::Delete => has_selection || self.state.plant.is_some(),
            Action::Duplicate => self.state.selection.iter().any(|item| item.kind >= Kind::Object),
            Action::MakePrefab | Action::Frame => has_selection,
        }
    }

    /// Returns whether all is saved.
    pub(crate) fn save(&mut self) -> bool {
        let outcome = self.document.session.save();
        self.state.notice = Some(outcome.map(|()| "Saved".into()));
        self.document.recovery_warning = wold_source::recover(self.draft().world().folder());
        self.document.session.unsaved().is_empty()
    }

    pub(crate) fn run(&mut self, action: Action) {
        match action {
            Action::Save if self.document.is_baking => {
                self.refuse("nothing can be saved during a bake", "save again when that is done")
            }
            _ if !self.can(action) => {}
            Action::Save => _ = self.save(),
            Action::Undo | Action::Redo => {
                let session = &mut self.document.session;
                let label = session.next_steps()[usize::from(action == Action::Redo)]
                    .unwrap_or_default()
                    .to_owned();
                let outcome = if action == Action::Undo { session.undo() } else { session.redo() };
                self.state.notice =
                    Some(outcome.map(|()| format!("{}: {label}", action.describe().0)));
                self.state.viewport.drag = None;
            }
            Action::Sync => {
                if self.save() {
                    let message = std::mem::take(&mut self.state.panels.message);
                    self.ask_team(wold_team::Job::Sync(message));
                    self.say("Syncing…");
                }
            }
            Action::Duplicate => self.duplicate(),
            Action::Delete => match self.state.plant.take() {
                Some(plant) => {
                    self.erase(&plant.layer, plant.transform.translation);
                    // Its whole vegetation layer would else be what is selected next.
                    self.select([]);
                }
                None => self.remove(self.state.selection.clone()),
            },
            Action::MakePrefab => self.state.prompt = Some(Prompt::name(Purpose::Prefab, "")),
            Action::Frame => self.frame_selection(),
            Action::Bake | Action::Play => {
                let outcome = self.document.bake();
                self.state.plays_after_bake =
                    self.check(outcome).is_some() && action == Action::Play;
            }
        }
    }

    fn duplicate(&mut self) {
        let aside = (self.state.rig.rotation() * bevy::math::Vec3::X).as_dvec3().with_y(0.0)
            * 0.08
            * self.state.rig.eye.distance(self.looked_at());
        let copies: Vec<Entry> = self
            .placed()
            .iter()
            .filter(|entry| entry.item.kind != Kind::Zone)
            .map(|entry| Motion::shift(aside).apply(entry))
            .collect();
        let added = self.edit("duplicate", |draft| {
            copies
                .into_iter()
                .map(|Entry { item, table }| {
                    draft.add(wold_source::layers::layer_of(&item.file), item.kind, table)
                })
                .collect::<Result<Vec<_>>>()
        });
        added.into_iter().for_each(|items| self.select(items));
    }

    /// Takes out the one instance whose foot is at a translation.
    pub(crate) fn erase(&mut self, vegetation: &str, foot: bevy::math::Vec3) {
        let at = self.scene.origin.to_world(foot);
        self.clear(vegetation, DVec2::new(at.x, at.z), 0.1);
    }

    /// Removes the placed plant of a layer that stands in a disc, or else clears the disc of that layer.
    pub(crate) fn clear(&mut self, vegetation: &str, at: DVec2, radius: f64) {
        let is_it = |entry: &&Entry| {
            entry.item.kind == Kind::Plant
                && entry.table.get("vegetation").and_then(toml::Value::as_str) == Some(vegetation)
                && shapes::anchor(&entry.table).is_some_and(|own| own.distance(at) <= radius)
        };
        let (placed, layer) = (
            self.state.viewport.nearby.iter().find(is_it).map(|entry| entry.item.clone()),
            self.layer(),
        );
        let clearing = Table::from_iter([
            ("vegetation".into(), vegetation.into()),
            ("at".into(), shapes::list(at.to_array())),
            ("radius".into(), radius.into()),
        ]);
        self.edit("erase a plant", |draft| match placed {
            Some(item) => draft.remove(&[item]),
            None => draft.add(&layer, Kind::Clearing, clearing).map(drop),
        });
    }
}
