//! Whoever has a face: the game says what happens to them, and the face does the rest.

use bevy::asset::{embedded_asset, load_embedded_asset};
use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::{Action, Notice, Player};

/// In metres.
const EARSHOT: f32 = 6.0;
const ARMS_REACH: f32 = 3.0;
const SECONDS_TO_HEAL: f32 = 40.0;

#[derive(Component)]
struct Villager {
    health: f32,
    has_greeted: bool,
}

impl Default for Villager {
    fn default() -> Self {
        Self { health: 1.0, has_greeted: false }
    }
}

/// What villagers look at.
#[derive(Component)]
pub(crate) struct Head;

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "lines/hello.cues.tsv");
    embedded_asset!(app, "lines/stop.cues.tsv");
    embedded_asset!(app, "lines/thanks.cues.tsv");
    app.register_required_components::<Face, Villager>()
        .add_systems(Update, meet.after(crate::tools::click));
}

fn meet(
    mut commands: Commands,
    mut villagers: Query<(Entity, &GlobalTransform, &mut Villager, &mut Face)>,
    player: Single<&GlobalTransform, With<Player>>,
    head: Single<Entity, With<Head>>,
    (mut actions, mut notice): (MessageReader<Action>, ResMut<Notice>),
    (assets, time): (Res<AssetServer>, Res<Time>),
) {
    let deed =
        actions.read().filter(|action| matches!(action, Action::Strike | Action::Give)).last();
    if deed.is_some() {
        notice.0 = "Nobody is near enough".into();
    }
    for (entity, place, mut villager, mut face) in &mut villagers {
        let away = place.translation().distance(player.translation());
        let line = match deed.filter(|_| away < ARMS_REACH) {
            Some(Action::Strike) => {
                villager.health = (villager.health - 0.2).max(0.1);
                face.hit();
                Some(("Ow! Stop that!", load_embedded_asset!(&*assets, "lines/stop.cues.tsv")))
            }
            Some(_) => {
                villager.health = 1.0;
                face.react("pleased");
                Some((
                    "For me? Thank you!",
                    load_embedded_asset!(&*assets, "lines/thanks.cues.tsv"),
                ))
            }
            None if away < EARSHOT && !villager.has_greeted => Some((
                "Welcome to the fair!",
                load_embedded_asset!(&*assets, "lines/hello.cues.tsv"),
            )),
            None => None,
        };
        if let Some((words, cues)) = line {
            notice.0 = format!("\"{words}\"");
            commands.entity(entity).insert(Speak::cues(cues));
        }
        villager.has_greeted = away < if villager.has_greeted { 2.0 * EARSHOT } else { EARSHOT };
        villager.health = (villager.health + time.delta_secs() / SECONDS_TO_HEAL).min(1.0);
        face.set_health(villager.health);
        face.target = villager.has_greeted.then_some(*head);
    }
}
