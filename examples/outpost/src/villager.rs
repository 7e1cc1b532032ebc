//! Whoever has a face: the game says what happens to them, and the face does the rest.

use bevy::asset::{embedded_asset, load_embedded_asset};
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::tools::InputSystems;
use crate::{Action, Notice, Player};

/// A villager greets a player who comes within this many metres, and forgets one who is twice as far.
const EARSHOT: f32 = 6.0;
/// Within this many metres, the player can strike a villager or hand over a gift.
const ARMS_REACH: f32 = 3.0;
const SECONDS_TO_HEAL: f32 = 40.0;

#[derive(Component)]
struct Villager {
    /// From 0.1 to 1.
    health: f32,
    has_greeted: bool,
}

impl Default for Villager {
    fn default() -> Self {
        Self { health: 1.0, has_greeted: false }
    }
}

/// Marks the player's head, which villagers look at.
#[derive(Component)]
pub(crate) struct Head;

/// Something that a villager says.
#[derive(Clone, Copy)]
enum Line {
    Hello,
    Thanks,
    Stop,
}

impl Line {
    fn notice(self) -> Notice {
        let words = match self {
            Self::Hello => "Welcome to the fair!",
            Self::Thanks => "For me? Thank you!",
            Self::Stop => "Ow! Stop that!",
        };
        Notice(format!("\"{words}\""))
    }

    /// The component that moves a face's mouth to the line.
    fn speech(self, assets: &AssetServer) -> Speak {
        Speak::cues(match self {
            Self::Hello => load_embedded_asset!(assets, "lines/hello.cues.tsv"),
            Self::Thanks => load_embedded_asset!(assets, "lines/thanks.cues.tsv"),
            Self::Stop => load_embedded_asset!(assets, "lines/stop.cues.tsv"),
        })
    }
}

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "lines/hello.cues.tsv");
    embedded_asset!(app, "lines/stop.cues.tsv");
    embedded_asset!(app, "lines/thanks.cues.tsv");
    app.register_required_components::<Face, Villager>()
        .add_systems(Update, (respond_to_player, update_faces).chain().after(InputSystems));
}

/// Has villagers greet the player, and answer a blow or a gift.
fn respond_to_player(
    mut commands: Commands,
    mut villagers: Query<(Entity, &GlobalTransform, &mut Villager, &mut Face)>,
    player: Single<&GlobalTransform, With<Player>>,
    mut actions: MessageReader<Action>,
    mut notice: ResMut<Notice>,
    assets: Res<AssetServer>,
) {
    let action =
        actions.read().filter(|action| matches!(action, Action::Strike | Action::Give)).last();
    if action.is_some() {
        notice.0 = "Nobody is near enough".into();
    }

    for (entity, transform, mut villager, mut face) in &mut villagers {
        let distance = transform.translation().distance(player.translation());
        let line = match action {
            Some(Action::Strike) if distance < ARMS_REACH => {
                villager.health = (villager.health - 0.2).max(0.1);
                face.hit();
                Some(Line::Stop)
            }
            Some(Action::Give) if distance < ARMS_REACH => {
                villager.health = 1.0;
                face.react("pleased");
                Some(Line::Thanks)
            }
            _ if distance < EARSHOT && !villager.has_greeted => Some(Line::Hello),
            _ => None,
        };
        if let Some(line) = line {
            *notice = line.notice();
            commands.entity(entity).insert(line.speech(&assets));
        }

        if distance < EARSHOT {
            villager.has_greeted = true;
        } else if distance >= 2.0 * EARSHOT {
            villager.has_greeted = false;
        }
    }
}

/// Heals villagers, and tells their faces how they are and whom to look at.
fn update_faces(
    mut villagers: Query<(&mut Villager, &mut Face)>,
    head: Single<Entity, With<Head>>,
    time: Res<Time>,
) {
    for (mut villager, mut face) in &mut villagers {
        villager.health = (villager.health + time.delta_secs() / SECONDS_TO_HEAL).min(1.0);
        face.set_health(villager.health);
        face.target = villager.has_greeted.then_some(*head);
    }
}
