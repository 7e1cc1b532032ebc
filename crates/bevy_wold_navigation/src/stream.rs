//! A world's navigation as a content stream: it hands the navigator to a worker, one batch at a time.

use std::sync::Arc;
use std::time::Duration;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_wold_objects::{WorldObject, WorldObjects};
use bevy_wold_terrain::stamps::Stamp;
use bevy_wold_world::{
    ContentStream, IS_IN_BROWSER, InWorld, LoadOutcome, Pool, ResourceRow, StreamContext,
    StreamProgress, WoldWorld, WorldOrder, WorldOrigin,
};
use wold_format::Manifest;
use wold_navigation::{Route, RouteError};

use crate::changes::PendingChanges;
use crate::questions::{Question, Reply};
use crate::worker::{Batch, ChangeEffects, FinishedBatch, Worker, WorkerSetup};
use crate::{
    AgentState, AgentStatus, FoundMesh, FoundRoute, MeshQuery, NavigationInSteps, RouteQuery, Spot,
};

/// An agent's route is exact for at least this many metres.
const EXACT_METRES: f64 = 100.0;
/// An agent asks for a route at most this often, or four times less often while it has found none.
const ASKING_INTERVAL: Duration = Duration::from_millis(250);
/// After the world's navigation has failed to open, it is tried again after this long.
const REOPENING_INTERVAL: Duration = Duration::from_secs(2);

/// One world's navigator, and what waits for it.
#[derive(Component)]
pub(crate) struct StreamedNavigation {
    manifest: Arc<Manifest>,
    /// It is `None` until something asks a question, and while a job has it.
    worker: Option<Box<Worker>>,
    /// It is `None` until something asks a question.
    changes: Option<PendingChanges>,
    /// The entities whose route or mesh queries have been answered, or are being answered, as the world is now.
    settled_queries: EntityHashSet,
    may_open_at: Duration,
    held_bytes: u64,
}

type OwnStamp<'a> = (Entity, Ref<'a, Stamp>, Ref<'a, GlobalTransform>);

/// What navigation needs from the ECS.
#[derive(SystemParam)]
pub(crate) struct NavigationParam<'w, 's> {
    commands: Commands<'w, 's>,
    worlds: Query<'w, 's, (Entity, &'static WorldOrder, &'static WorldObjects), With<WoldWorld>>,
    members: Query<'w, 's, &'static InWorld>,
    agents: Query<'w, 's, (Entity, &'static mut AgentStatus)>,
    route_queries: Query<'w, 's, (Entity, Ref<'static, RouteQuery>, Option<&'static FoundRoute>)>,
    mesh_queries: Query<'w, 's, (Entity, Ref<'static, MeshQuery>)>,
    stamps: Query<'w, 's, OwnStamp<'static>, Without<WorldObject>>,
    origin: Res<'w, WorldOrigin>,
    in_steps: Option<Res<'w, NavigationInSteps>>,
}

impl NavigationParam<'_, '_> {
    /// Whether an entity is `InWorld` a world, or is in none and that world is the oldest.
    fn belongs_to(&self, entity: Entity, world: Entity) -> bool {
        let oldest =
            || self.worlds.iter().min_by_key(|&(_, order, _)| *order).map(|(oldest, ..)| oldest);
        self.members.get(entity).ok().map(|&InWorld(own)| own).or_else(oldest) == Some(world)
    }

    fn agents_of(&self, world: Entity) -> Vec<Entity> {
        self.agents
            .iter()
            .map(|(agent, _)| agent)
            .filter(|&agent| self.belongs_to(agent, world))
            .collect()
    }

    /// Has each agent of a world ask again that is stuck, or whose route `is_outdated`.
    fn replan_agents(&mut self, world: Entity, is_outdated: impl Fn(&Route) -> bool) {
        for agent in self.agents_of(world) {
            if let Ok((_, mut status)) = self.agents.get_mut(agent) {
                let is_under_way = !matches!(status.state, AgentState::Idle | AgentState::Arrived);
                status.needs_route |= is_under_way && status.route().is_none_or(&is_outdated);
            }
        }
    }
}

/// The question of an agent that wants a route and may ask now.
fn question_of(status: &AgentStatus, now: Duration) -> Option<Question> {
    let (kind, to) = status.errand.clone().filter(|_| status.needs_route)?;
    let interval = if matches!(status.state, AgentState::Stuck(_)) {
        4 * ASKING_INTERVAL
    } else {
        ASKING_INTERVAL
    };
    let may_ask = status.asked_at.is_none_or(|asked_at| now >= asked_at + interval);
    // Halfway up a ladder there is no floor to start from.
    let has_floor = !matches!(status.state, AgentState::OnLink(_));
    (may_ask && has_floor).then_some(Question::Route {
        kind,
        from: Spot::Floor(status.position),
        to,
        metres: EXACT_METRES,
    })
}

impl StreamedNavigation {
    /// The questions that wait for an answer: those of agents, the longest waiting first, and then the queries.
    fn questions(
        &mut self,
        world: Entity,
        now: Duration,
        param: &NavigationParam,
    ) -> Vec<(Entity, Question)> {
        let mut agents: Vec<(Entity, &AgentStatus)> =
            param.agents.iter().filter(|(_, status)| status.needs_route).collect();
        agents.sort_by_key(|(_, status)| status.asked_at);
        let mut questions: Vec<(Entity, Question)> = agents
            .into_iter()
            .filter_map(|(agent, status)| Some((agent, question_of(status, now)?)))
            .collect();

        let routes = param.route_queries.iter().map(|(entity, query, _)| {
            let RouteQuery { kind, from, to } = RouteQuery::clone(&query);
            (entity, query.is_changed(), Question::Route { kind, from, to, metres: f64::INFINITY })
        });
        let meshes = param.mesh_queries.iter().map(|(entity, query)| {
            (entity, query.is_changed(), Question::Mesh(MeshQuery::clone(&query)))
        });
        let was_settled = std::mem::take(&mut self.settled_queries);
        for (entity, has_changed, question) in meshes.chain(routes) {
            if was_settled.contains(&entity) && !has_changed {
                self.settled_queries.insert(entity);
            } else {
                questions.push((entity, question));
            }
        }
        questions.retain(|&(entity, _)| param.belongs_to(entity, world));
        questions
    }

    /// Starts a batch, or first opens the navigator.
    fn start_work(
        &mut self,
        questions: Vec<(Entity, Question)>,
        context: &mut StreamContext<Self>,
        param: &mut NavigationParam,
    ) {
        let Some(worker) = self.worker.take() else {
            let works_in_steps = IS_IN_BROWSER || param.in_steps.is_some();
            let manifest = Manifest::clone(&self.manifest);
            let setup = WorkerSetup::new(context.files().clone(), manifest, works_in_steps);
            return context.start_load((), Worker::open(setup));
        };
        for &(entity, _) in &questions {
            if let Ok((_, mut status)) = param.agents.get_mut(entity) {
                status.needs_route = false;
                status.awaits_route = true;
            } else {
                self.settled_queries.insert(entity);
            }
        }
        let records = self.changes.as_mut().map(|changes| std::mem::take(&mut changes.records));
        let batch = Batch {
            records: records.unwrap_or_default(),
            questions,
            budget: context.limits(Pool::NAVIGATION).soft,
        };
        context.start_load((), worker.start(batch));
    }

    /// Has all ask again whose answers some changes have outdated.
    fn react_to(&mut self, effects: &ChangeEffects, world: Entity, param: &mut NavigationParam) {
        let is_outdated = |route: &Route| {
            effects.outdates_all
                || effects.disturbances.iter().any(|disturbance| disturbance.affects(route))
        };
        param.replan_agents(world, is_outdated);
        self.settled_queries.retain(|&entity| {
            matches!(param.route_queries.get(entity), Ok((_, _, Some(FoundRoute(Ok(route))))) if !is_outdated(route))
        });
    }

    fn deliver(
        &mut self,
        entity: Entity,
        reply: Reply,
        now: Duration,
        param: &mut NavigationParam,
    ) {
        match (reply, param.agents.get_mut(entity)) {
            (Reply::Postponed, Ok((_, mut status))) => status.needs_route = true,
            (Reply::Postponed, Err(_)) => {
                self.settled_queries.remove(&entity);
            }
            (Reply::Route(route, radius), Ok((_, mut status))) => {
                status.asked_at = Some(now);
                status.radius = radius;
                status.take_route(route);
            }
            (Reply::Route(route, _), Err(_)) => {
                param.commands.entity(entity).try_insert(FoundRoute(route));
            }
            (Reply::Mesh(polygons), _) => {
                param.commands.entity(entity).try_insert(FoundMesh(polygons));
            }
        }
    }
}

impl ContentStream for StreamedNavigation {
    const NAME: &'static str = "navigation";

    type Key = ();
    type Loaded = FinishedBatch;
    type Param = NavigationParam<'static, 'static>;

    fn open(context: &mut StreamContext<Self>, param: &mut NavigationParam) -> Option<Self> {
        param.replan_agents(context.entity(), |_| true);
        Some(Self {
            manifest: Arc::clone(context.manifest()),
            worker: None,
            changes: None,
            settled_queries: EntityHashSet::default(),
            may_open_at: Duration::ZERO,
            held_bytes: 0,
        })
    }

    fn must_restart(&self, context: &StreamContext<Self>, _param: &NavigationParam) -> bool {
        !Arc::ptr_eq(&self.manifest, context.manifest())
    }

    fn finish_load(
        &mut self,
        (): (),
        outcome: LoadOutcome<FinishedBatch>,
        context: &mut StreamContext<Self>,
        param: &mut NavigationParam,
    ) {
        let batch = match outcome {
            LoadOutcome::Loaded(batch) => batch,
            LoadOutcome::Cancelled => return,
            LoadOutcome::Failed(error) => {
                self.may_open_at = context.now() + REOPENING_INTERVAL;
                return context.report_failed_load(&error);
            }
        };
        self.held_bytes = batch.worker.held_bytes();
        self.worker = Some(batch.worker);
        for error in batch.effects.errors.iter().filter(|error| context.count_error(error)) {
            warn!("navigation: {error}");
        }
        if batch.effects.outdates_all || !batch.effects.disturbances.is_empty() {
            self.react_to(&batch.effects, context.entity(), param);
        }
        for (entity, reply) in batch.replies {
            if let Reply::Route(Err(RouteError::World(error)), _)
            | Reply::Mesh(Err(RouteError::World(error))) = &reply
            {
                context.report_failed_load(error);
            }
            self.deliver(entity, reply, context.now(), param);
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut NavigationParam,
    ) -> StreamProgress {
        let world = context.entity();
        let questions = self.questions(world, context.now(), param);
        let Ok((_, _, objects)) = param.worlds.get(world) else { return default() };
        if self.changes.is_none() && questions.is_empty() {
            return default();
        }
        let changes =
            self.changes.get_or_insert_with(|| PendingChanges::new(&self.manifest, objects.save()));
        changes.follow_objects(objects);
        // A stamp that is in no one world shapes them all.
        let stamps = param.stamps.iter().filter(|(entity, ..)| {
            param.members.get(*entity).ok().is_none_or(|own| own.0 == world)
        });
        changes.follow_stamps(stamps.map(|(entity, stamp, transform)| {
            let has_changed = stamp.is_changed() || transform.is_changed();
            (
                entity,
                stamp.into_inner(),
                param.origin.to_placement(transform.compute_transform()),
                has_changed,
            )
        }));

        let has_work = !questions.is_empty() || !changes.records.is_empty();
        if has_work && !context.is_loading(()) && context.now() >= self.may_open_at {
            self.start_work(questions, context, param);
        }
        // Agents ask for routes for as long as they walk, so a world's readiness does not wait for those.
        StreamProgress { held_bytes: vec![(Pool::NAVIGATION, self.held_bytes)], ..default() }
    }

    fn resource_rows(
        &self,
        _world: Entity,
        _now: Duration,
        _: &NavigationParam,
    ) -> Vec<ResourceRow> {
        let row = ResourceRow::resident(
            "navigation",
            "tiles and graph".to_owned(),
            self.held_bytes,
            "agents",
        );
        self.changes.iter().map(|_| row.clone()).collect()
    }
}
