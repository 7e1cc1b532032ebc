//! Lets the game accept or refuse each request.

use bevy::ecs::system::SystemId;
use bevy::prelude::*;
use bevy_wold_objects::{Change, WorldObjects, update_stamps};
use wold_online::{Refusal, Request};

use super::{WorldServer, client_of};
use crate::SharedWorld;
use crate::client::apply_received;

/// What a player asks for. It keeps to the server's `Rules`, and its components fit their types.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlayerRequest {
    /// The entity that Replicon has for the player's client.
    pub client: Entity,
    /// The changes, of which all are made or none.
    pub changes: Vec<Change>,
}

/// What a game says to a [`PlayerRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The changes are made.
    Accept,
    /// They are taken back, and the player's game gets this reason.
    Refuse(String),
}

/// Lets a game decide on its players' requests.
pub trait ServerAppExt {
    /// Has a system accept or refuse each request, in place of any that was given before. With none, all that keep to the rules are accepted.
    ///
    /// The save and the ground have every earlier request by then, and one that is accepted cannot fail. So this is the place to take a player's wood or gold.
    ///
    /// ```no_run
    /// # use bevy::prelude::*;
    /// # use bevy_wold_objects::Change;
    /// # use bevy_wold_online::{PlayerRequest, ServerAppExt, Verdict};
    /// #[derive(Component)]
    /// struct Builder;
    ///
    /// fn only_builders_build(In(request): In<PlayerRequest>, builders: Query<(), With<Builder>>) -> Verdict {
    ///     let builds = request.changes.iter().any(|change| matches!(change, Change::Place { .. }));
    ///     if builds && !builders.contains(request.client) {
    ///         return Verdict::Refuse("You are no builder".into());
    ///     }
    ///     Verdict::Accept
    /// }
    ///
    /// App::new().decide_requests(only_builders_build);
    /// ```
    fn decide_requests<M>(
        &mut self,
        system: impl IntoSystem<In<PlayerRequest>, Verdict, M> + 'static,
    ) -> &mut Self;
}

impl ServerAppExt for App {
    fn decide_requests<M>(
        &mut self,
        system: impl IntoSystem<In<PlayerRequest>, Verdict, M> + 'static,
    ) -> &mut Self {
        let hook = self.register_system(system);
        self.insert_resource(Hooks { decide: Some(hook) })
    }
}

/// The game's own systems that the server calls.
#[derive(Resource, Default)]
pub(super) struct Hooks {
    decide: Option<SystemId<In<PlayerRequest>, Verdict>>,
}

type Servers =
    QueryState<(&'static mut WorldServer, &'static mut SharedWorld, &'static WorldObjects)>;

/// Takes each request in turn, and carries it out in the server's own world before the next is looked at.
pub(super) fn decide(world: &mut World, servers: &mut Servers) {
    let registry = world.resource::<AppTypeRegistry>().clone();
    while let Ok((mut server, _, objects)) = servers.single_mut(world)
        && let Some(request) = server.server.get().next_request()
    {
        let fits = check_components(&request, objects, &registry);
        let verdict = fits.and_then(|()| ask_game(&request, world));
        let Ok((mut server, mut shared, _)) = servers.single_mut(world) else { return };
        server.server.get().answer(request, verdict);
        server.talk_to_host(&mut shared);
        // It is skipped only if the game's system has despawned the world.
        world.run_system_cached(apply_received).ok();
    }
}

/// Checks that each component in a request fits its type.
fn check_components(
    request: &Request,
    objects: &WorldObjects,
    registry: &AppTypeRegistry,
) -> Result<(), Refusal> {
    for change in request.changes() {
        if let Change::Component { name, value: Some(json), .. } = change {
            let outcome = objects.check_component(name, json, &registry.read());
            outcome
                .map_err(|cause| Refusal::Invalid(format!("`{name}` is wrong: {cause:.200}")))?;
        }
    }
    Ok(())
}

fn ask_game(request: &Request, world: &mut World) -> Result<(), Refusal> {
    let Some(hook) = world.resource::<Hooks>().decide else { return Ok(()) };
    // An earlier request of this frame may have built where this one would.
    world.run_system_cached(update_stamps).map_err(|_| Refusal::ServerError)?;
    let request =
        PlayerRequest { client: client_of(request.player()), changes: request.changes().to_vec() };
    match world.run_system_with(hook, request) {
        Ok(Verdict::Accept) => Ok(()),
        Ok(Verdict::Refuse(reason)) => Err(Refusal::ByGame(reason)),
        Err(error) => {
            error!("a request is refused, since the game's system could not run: {error}");
            Err(Refusal::ServerError)
        }
    }
}
