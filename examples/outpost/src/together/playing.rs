//! The part of a game that has a player, be that the host or a guest.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::online::{ClientStatus, RequestAnswered, SharedWorld, udp};
use bevy_wold::prelude::*;
use bevy_wold::sky::Clock;

use super::{PlayerMoved, TimeOfDay};
use crate::role::OwnToken;
use crate::{Notice, Player, Role};

/// The server hears where the player is this often.
const REPORT_INTERVAL: Duration = Duration::from_millis(33);
/// A guest that has no connection tries for one this often.
const RETRY_INTERVAL: Duration = Duration::from_secs(2);
/// A guest's clock is set once it is this many hours out, so that the sun does not twitch.
const MAX_CLOCK_ERROR: f64 = 0.02;

pub(super) fn plugin(app: &mut App) {
    let is_disconnected =
        in_state(ClientState::Disconnected).and_then(on_real_timer(RETRY_INTERVAL));
    app.insert_resource(OwnToken(ObjectId::random().to_bits()))
        .register_required_components::<WoldWorld, SharedWorld>()
        .add_systems(PostStartup, join)
        .add_systems(
            Update,
            (join.run_if(is_disconnected), report_place.run_if(on_real_timer(REPORT_INTERVAL))),
        )
        .add_systems(Update, (follow_clock, show_status, show_refusals))
        .add_systems(OnExit(ClientState::Connected), forget_figures);
}

fn join(world: &mut World) {
    if let &Role::Guest(address) = world.resource::<Role>()
        && let Err(error) = udp::connect(world, address)
    {
        world.resource_mut::<Notice>().0 = format!("{address}: {error}");
    }
}

fn report_place(
    player: Single<&Transform, With<Player>>,
    origin: Res<WorldOrigin>,
    token: Res<OwnToken>,
    mut moves: MessageWriter<PlayerMoved>,
) {
    let feet = origin.to_world(player.translation - Vec3::Y * Player::HEIGHT / 2.0);
    moves.write(PlayerMoved { feet, token: token.0 });
}

fn follow_clock(mut times: MessageReader<TimeOfDay>, mut clock: ResMut<Clock>) {
    for &TimeOfDay { day, hour } in times.read() {
        let servers = Clock { day, hour, ..*clock };
        if (servers.hours() - clock.hours()).abs() > MAX_CLOCK_ERROR {
            *clock = servers;
        }
    }
}

/// Tells a guest whenever the connection comes or goes.
fn show_status(
    world: Single<&SharedWorld>,
    role: Res<Role>,
    mut notice: ResMut<Notice>,
    mut shown: Local<Option<ClientStatus>>,
) {
    let Role::Guest(address) = *role else { return };
    if shown.replace(world.status()) == Some(world.status()) {
        return;
    }
    notice.0 = match world.status() {
        ClientStatus::CatchingUp => "Catching up".into(),
        ClientStatus::Joined => format!("Joined {address}"),
        ClientStatus::OtherBake => "The server has another bake of the island".into(),
        ClientStatus::OtherVersion => "The server has another release of Outpost".into(),
        _ => format!("Looking for a server at {address}"),
    };
}

fn show_refusals(mut answers: MessageReader<RequestAnswered>, mut notice: ResMut<Notice>) {
    for refusal in answers.read().filter_map(|answer| answer.refusal.as_ref()) {
        notice.0 = format!("Taken back: {refusal}");
    }
}

/// Despawns the others once the connection has gone. The server sends them again with the next.
fn forget_figures(mut commands: Commands, figures: Query<Entity, With<Remote>>) {
    for figure in &figures {
        commands.entity(figure).despawn();
    }
}
