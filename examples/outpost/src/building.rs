//! Does what the player asks: builds, moves, demolishes, plants, travels, undoes, saves and loads.

use std::path::PathBuf;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold::objects::Placement;
use bevy_wold::prelude::*;

use crate::history::History;
use crate::{Design, PLACES, Player, Site, garden};

/// Something that the player does to the world.
#[derive(Message, Clone, Debug, PartialEq)]
pub enum Action {
    /// Adds a building or a road.
    Build(Design, Site),
    /// Puts one elsewhere, be it the player's or the world's.
    Move(ObjectId, Site),
    /// Takes one away.
    Demolish(ObjectId),
    /// Cuts a tree down.
    Fell(ObjectId),
    /// Plants a child of two species, relative to the origin.
    Sow([&'static str; 2], Vec2),
    /// Takes the last of those back.
    Undo,
    /// Does it again.
    Redo,
    /// Takes off, or lands.
    Fly,
    /// Goes at once to one of the [`PLACES`], by its index.
    Travel(usize),
    /// Hits whoever is near.
    Strike,
    /// Hands them a gift.
    Give,
    /// Writes the save file.
    Save,
    /// Reads it.
    Load,
}

/// How the latest [`Action`] went.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct Notice(pub String);

#[derive(Resource)]
pub(crate) struct SaveFile(pub(crate) PathBuf);

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Action>()
        .init_resource::<Notice>()
        .init_resource::<History>()
        .add_systems(Update, act.after(crate::tools::click));
}

#[derive(SystemParam)]
struct Builder<'w, 's> {
    objects: Objects<'w>,
    ground: Ground<'w, 's>,
    history: ResMut<'w, History>,
    stamps: Query<'w, 's, &'static Stamp>,
    player: Single<'w, 's, (&'static mut Player, &'static mut Transform)>,
    origin: Res<'w, WorldOrigin>,
    file: Res<'w, SaveFile>,
}

fn act(mut actions: MessageReader<Action>, mut builder: Builder, mut notice: ResMut<Notice>) {
    // Villagers answer those themselves.
    for action in actions.read().filter(|action| !matches!(action, Action::Strike | Action::Give)) {
        notice.0 = builder.act(action).map_or_else(|why| why, String::from);
    }
}

impl Builder<'_, '_> {
    fn act(&mut self, action: &Action) -> Result<&'static str, String> {
        match *action {
            Action::Build(ref design, site) => {
                let plan = design.plan(site, None, &self.objects, &self.ground)?;
                let id = match (design, plan.road) {
                    (Design::Prefab(name), _) => self.objects.place(name, plan.transform),
                    (_, road) => {
                        self.objects.place_stamp(&road.ok_or("That is no road")?, plan.transform)
                    }
                };
                self.history.remember_new(id);
                Ok("Built")
            }
            Action::Move(id, site) => {
                let plan = self.design(id)?.plan(site, Some(id), &self.objects, &self.ground)?;
                self.history.remember(id, &self.objects);
                self.objects.move_to(id, plan.transform);
                plan.road.iter().for_each(|road| self.objects.insert(id, road));
                Ok("Moved")
            }
            Action::Demolish(id) => {
                self.design(id)?;
                self.history.remember(id, &self.objects);
                self.objects.destroy(id);
                Ok("Demolished")
            }
            Action::Fell(id) => {
                self.history.remember(id, &self.objects);
                self.objects.destroy(id);
                Ok("Felled")
            }
            Action::Sow(parents, at) => {
                let seedling =
                    garden::seedling(parents, at.x.to_bits() ^ at.y.to_bits().rotate_left(16))
                        .ok_or("There is no such species")?;
                let height = self.ground.height(at).ok_or("There is no ground there")?;
                let id = self.objects.plant(&seedling, Transform::from_xyz(at.x, height, at.y));
                self.history.remember_new(id);
                Ok("Sown")
            }
            Action::Fly => {
                self.player.0.is_flying ^= true;
                Ok(if self.player.0.is_flying { "Flying" } else { "On foot" })
            }
            Action::Travel(index) => {
                let (name, at) = PLACES[index % PLACES.len()];
                self.player.1.translation = self.origin.to_local(at.extend(0.0).xzy());
                *self.player.0 = Player::default();
                Ok(name)
            }
            Action::Strike | Action::Give => Ok(""),
            Action::Undo => Ok(self
                .history
                .undo(&mut self.objects)
                .map_or("There is nothing to undo", |()| "Undone")),
            Action::Redo => Ok(self
                .history
                .redo(&mut self.objects)
                .map_or("There is nothing to redo", |()| "Redone")),
            Action::Save => self.save().map(|()| "Saved").map_err(|error| error.to_string()),
            Action::Load => self.load().map(|()| "Loaded").map_err(|error| error.to_string()),
        }
    }

    fn design(&self, id: ObjectId) -> Result<Design, &'static str> {
        let stamp = self.objects.entity(id).and_then(|entity| self.stamps.get(entity).ok());
        Design::of(id, stamp, &self.objects, &self.ground).ok_or("That is not a building or a road")
    }

    /// The player's place goes into the save as an object with no model, so one file holds all.
    fn save(&self) -> Result<(), Box<dyn std::error::Error>> {
        let mut save = self.objects.save().clone();
        save.apply(&Change::Place {
            id: bookmark(),
            prefab: String::new(),
            placement: Placement::at(self.origin.to_world(self.player.1.translation)),
        });
        Ok(save.write(&self.file.0)?)
    }

    fn load(&mut self) -> Result<(), Box<dyn std::error::Error>> {
        let mut save = Save::read(&self.file.0)?;
        for change in save.restoring(bookmark()) {
            if let Change::Place { placement, .. } = change {
                self.player.1.translation = self.origin.to_local(placement.position);
            }
        }
        save.apply(&Change::Reset { id: bookmark() });
        self.objects.load(&save);
        *self.history = History::default();
        Ok(())
    }
}

fn bookmark() -> ObjectId {
    ObjectId::new("outpost_player")
}
