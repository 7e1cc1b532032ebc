//! Does what the player asks: builds, moves, demolishes, plants, travels, undoes, saves and loads.

use std::error::Error;
use std::path::PathBuf;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold::objects::Placement;
use bevy_wold::prelude::*;

use crate::history::History;
use crate::tools::InputSystems;
use crate::{Design, Place, Player, Role, Site, garden};

/// Something that the player does to the world.
#[derive(Message, Clone, Debug, PartialEq)]
pub enum Action {
    /// Adds a building or a road.
    Build(Design, Site),
    /// Moves a building or a road, be it the player's or the world's.
    Move(ObjectId, Site),
    /// Takes a building or a road away.
    Demolish(ObjectId),
    /// Cuts a tree down.
    Fell(ObjectId),
    /// Plants a child of two species, at a place relative to the floating origin.
    Sow([&'static str; 2], Vec2),
    /// Takes back the latest change to the world.
    Undo,
    /// Makes again the latest change that was undone.
    Redo,
    /// Takes off, or lands.
    Fly,
    /// Goes at once to one of the [`PLACES`](crate::PLACES), by an index that wraps around.
    Travel(usize),
    /// Hits whoever is near.
    Strike,
    /// Hands a gift to whoever is near.
    Give,
    /// Throws a barrel the way that the camera looks.
    Throw,
    /// Writes the save file.
    Save,
    /// Reads the save file.
    Load,
}

/// What the game says of the latest [`Action`].
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct Notice(pub String);

/// The file that the game is saved in.
#[derive(Resource)]
pub(crate) struct SaveFile(pub(crate) PathBuf);

pub(crate) fn plugin(app: &mut App) {
    app.add_message::<Action>()
        .init_resource::<Notice>()
        .init_resource::<History>()
        .add_systems(Update, perform_actions.after(InputSystems));
}

/// The notice of an action that was done, or the reason why it was not.
type Outcome = Result<&'static str, Box<dyn Error>>;

fn perform_actions(mut actions: MessageReader<Action>, mut game: Game, mut notice: ResMut<Notice>) {
    for action in actions.read() {
        let outcome = match *action {
            Action::Build(ref design, site) => game.build(design, site),
            Action::Move(id, site) => game.move_to(id, site),
            Action::Demolish(id) => game.demolish(id),
            Action::Fell(id) => game.fell(id),
            Action::Sow(parents, at) => game.sow(parents, at),
            Action::Undo => game.undo(),
            Action::Redo => game.redo(),
            Action::Fly => game.toggle_flight(),
            Action::Travel(index) => game.travel(Place::nth(index)),
            Action::Save | Action::Load if game.role.is_some() => {
                Err("The server keeps all that is done".into())
            }
            Action::Save => game.save(),
            Action::Load => game.load(),
            // Villagers and barrels answer these themselves.
            Action::Strike | Action::Give | Action::Throw => continue,
        };
        notice.0 = match outcome {
            Ok(done) => done.into(),
            Err(reason) => reason.to_string(),
        };
    }
}

/// All that an action reads or changes.
#[derive(SystemParam)]
struct Game<'w, 's> {
    objects: Objects<'w>,
    ground: Ground<'w, 's>,
    history: ResMut<'w, History>,
    stamps: Query<'w, 's, &'static Stamp>,
    player: Single<'w, 's, &'static mut Player>,
    player_transform: Single<'w, 's, &'static mut Transform, With<Player>>,
    origin: Res<'w, WorldOrigin>,
    save_file: Res<'w, SaveFile>,
    role: Option<Res<'w, Role>>,
}

impl Game<'_, '_> {
    fn build(&mut self, design: &Design, site: Site) -> Outcome {
        let plan = design.plan(site, None, &self.objects, &self.ground)?;
        let id = match design {
            Design::Prefab(name) => self.objects.place(name, plan.transform),
            Design::Road(_) => {
                let road = plan.road.ok_or("That is no road")?;
                self.objects.place_stamp(&road, plan.transform)
            }
        };
        self.history.record_new(id);
        Ok("Built")
    }

    fn move_to(&mut self, id: ObjectId, site: Site) -> Outcome {
        let plan = self.design_of(id)?.plan(site, Some(id), &self.objects, &self.ground)?;
        self.history.record(id, &self.objects);
        self.objects.move_to(id, plan.transform);
        // A road takes the shape of its new ground.
        if let Some(road) = &plan.road {
            self.objects.insert(id, road);
        }
        Ok("Moved")
    }

    fn demolish(&mut self, id: ObjectId) -> Outcome {
        self.design_of(id)?;
        self.history.record(id, &self.objects);
        self.objects.destroy(id);
        Ok("Demolished")
    }

    fn fell(&mut self, tree: ObjectId) -> Outcome {
        self.history.record(tree, &self.objects);
        self.objects.destroy(tree);
        Ok("Felled")
    }

    fn sow(&mut self, parents: [&str; 2], at: Vec2) -> Outcome {
        // Each place gives another child.
        let seed = at.x.to_bits() ^ at.y.to_bits().rotate_left(16);
        let seedling = garden::seedling(parents, seed).ok_or("There is no such species")?;
        let height = self.ground.height(at).ok_or("There is no ground there")?;
        let id = self.objects.plant(&seedling, Transform::from_xyz(at.x, height, at.y));
        self.history.record_new(id);
        Ok("Sown")
    }

    fn undo(&mut self) -> Outcome {
        self.history.undo(&mut self.objects).ok_or("There is nothing to undo")?;
        Ok("Undone")
    }

    fn redo(&mut self) -> Outcome {
        self.history.redo(&mut self.objects).ok_or("There is nothing to redo")?;
        Ok("Redone")
    }

    fn toggle_flight(&mut self) -> Outcome {
        self.player.is_flying = !self.player.is_flying;
        Ok(if self.player.is_flying { "Flying" } else { "On foot" })
    }

    fn travel(&mut self, place: Place) -> Outcome {
        self.player_transform.translation = self.origin.to_local(place.at_zero_height());
        // A new player is put on the ground as soon as that has loaded.
        **self.player = Player::default();
        Ok(place.name)
    }

    /// Writes the save file. The player's place goes into it as an object with no model, so one file holds all.
    fn save(&self) -> Outcome {
        let mut save = self.objects.save().clone();
        save.apply(&Change::Place {
            id: player_marker(),
            prefab: String::new(),
            placement: Placement::at(self.origin.to_world(self.player_transform.translation)),
        });
        save.write(&self.save_file.0)?;
        Ok("Saved")
    }

    /// Reads the save file, and takes the player's place out of it again.
    fn load(&mut self) -> Outcome {
        let mut save = Save::read(&self.save_file.0)?;
        for change in save.restoring(player_marker()) {
            if let Change::Place { placement, .. } = change {
                self.player_transform.translation = self.origin.to_local(placement.position);
            }
        }
        save.apply(&Change::Reset { id: player_marker() });
        self.objects.load(&save);
        *self.history = History::default();
        Ok("Loaded")
    }

    /// The design of an object, if the player may move and demolish it.
    fn design_of(&self, id: ObjectId) -> Result<Design, &'static str> {
        let stamp = self.objects.entity(id).and_then(|entity| self.stamps.get(entity).ok());
        Design::of(id, stamp, &self.objects, &self.ground).ok_or("That is not a building or a road")
    }
}

/// The id of the object that stands for the player in a save file.
fn player_marker() -> ObjectId {
    ObjectId::new("outpost_player")
}
