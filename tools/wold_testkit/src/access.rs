//! Short ways to read and change an app's ECS world.

use std::time::Duration;

use bevy::ecs::component::Mutable;
use bevy::ecs::query::QueryFilter;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::prelude::*;
use bevy_wold::vegetation::Standing;
use wold_headless::HeadlessApp;

use crate::apps::{self, run_with};

/// Reads and changes an app between its frames. A method panics if what it names is missing.
pub trait WorldAccess {
    /// The app's main ECS world.
    fn world(&self) -> &World;

    /// The app's main ECS world, to change.
    fn world_mut(&mut self) -> &mut World;

    /// Spawns an entity.
    fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    /// Despawns an entity and its descendants.
    fn despawn(&mut self, entity: Entity) {
        self.world_mut().despawn(entity);
    }

    /// Adds components to an entity, or replaces them.
    fn insert(&mut self, entity: Entity, bundle: impl Bundle) {
        self.world_mut().entity_mut(entity).insert(bundle);
    }

    /// Takes components from an entity.
    fn remove<B: Bundle>(&mut self, entity: Entity) {
        self.world_mut().entity_mut(entity).remove::<B>();
    }

    /// Whether an entity has a component.
    fn has<C: Component>(&self, entity: Entity) -> bool {
        self.world().get::<C>(entity).is_some()
    }

    /// One of an entity's components.
    #[track_caller]
    fn get<C: Component>(&self, entity: Entity) -> &C {
        self.world().get(entity).expect("the entity has the component")
    }

    /// One of an entity's components, to change.
    #[track_caller]
    fn get_mut<C: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.world_mut().get_mut(entity).expect("the entity has the component")
    }

    /// A resource.
    #[track_caller]
    fn resource<R: Resource>(&self) -> &R {
        self.world().resource()
    }

    /// A resource, to change.
    #[track_caller]
    fn resource_mut<R: Resource<Mutability = Mutable>>(&mut self) -> Mut<'_, R> {
        self.world_mut().resource_mut()
    }

    /// Adds an asset.
    fn add_asset<A: Asset>(&mut self, asset: A) -> Handle<A> {
        self.resource_mut::<Assets<A>>().add(asset)
    }

    /// An asset that has loaded.
    #[track_caller]
    fn asset<A: Asset>(&self, handle: &Handle<A>) -> &A {
        self.resource::<Assets<A>>().get(handle).expect("the asset has loaded")
    }

    /// Starts to load an asset.
    fn load<A: Asset>(&self, path: &str) -> Handle<A> {
        self.resource::<AssetServer>().load(path.to_owned())
    }

    /// All entities that have a component.
    fn entities_with<C: Component>(&mut self) -> Vec<Entity> {
        let mut query = self.world_mut().query_filtered::<Entity, With<C>>();
        query.iter(self.world()).collect()
    }

    /// The one entity that has a component.
    #[track_caller]
    fn entity_with<C: Component>(&mut self) -> Entity {
        let mut query = self.world_mut().query_filtered::<Entity, With<C>>();
        query.single(self.world()).expect("exactly one entity has the component")
    }

    /// An entity, then its parent, and so on up to its root.
    fn lineage(&self, entity: Entity) -> Vec<Entity> {
        let parent = |&child: &Entity| self.world().get::<ChildOf>(child).map(ChildOf::parent);
        std::iter::successors(Some(entity), parent).collect()
    }

    /// How many entities pass a filter.
    fn count<F: QueryFilter>(&mut self) -> usize {
        apps::count::<F>(self.world_mut())
    }

    /// Takes the messages of one type that have been sent lately.
    fn drain<M: Message>(&mut self) -> Vec<M> {
        apps::drain(self.world_mut())
    }

    /// The translation of an entity's `GlobalTransform`.
    #[track_caller]
    fn position(&self, entity: Entity) -> Vec3 {
        self.get::<GlobalTransform>(entity).translation()
    }

    /// Makes each frame last `duration`, however long it really takes.
    fn set_frame_time(&mut self, duration: Duration) {
        self.world_mut().insert_resource(TimeUpdateStrategy::ManualDuration(duration));
    }

    /// Stops the game's clock, and with it wind, clouds, films and faces.
    fn pause(&mut self) {
        self.resource_mut::<Time<Virtual>>().pause();
    }

    /// Sets the limits of a memory pool.
    #[track_caller]
    fn set_budget(&mut self, pool: Pool, limits: Limits) {
        self.resource_mut::<Budgets>().set(pool, limits).expect("the limits are valid");
    }

    /// Spawns a stamp at a place.
    fn stamp(&mut self, stamp: Stamp, at: Vec3) -> Entity {
        self.spawn((stamp, Transform::from_translation(at)))
    }

    /// Runs `work` with [`Ground`], as a game's system would.
    fn with_ground<T>(&mut self, work: impl FnOnce(&Ground) -> T) -> T {
        run_with::<Ground, _>(self.world_mut(), |ground| work(&ground))
    }

    /// The ground's height at a place, unless there is no ground there.
    fn ground_height(&mut self, x: f32, z: f32) -> Option<f32> {
        self.with_ground(|ground| ground.height(vec2(x, z)))
    }

    /// Runs `work` with [`Objects`], as a game's system would.
    fn with_objects<T>(&mut self, work: impl FnOnce(&mut Objects) -> T) -> T {
        run_with::<Objects, _>(self.world_mut(), |mut objects| work(&mut objects))
    }

    /// The entity of the object that has `id` in its layer, if it is spawned.
    fn object(&mut self, id: &str) -> Option<Entity> {
        self.with_objects(|objects| objects.entity(ObjectId::new(id)))
    }

    /// A copy of the game's changes to the world.
    fn save(&mut self) -> Save {
        self.with_objects(|objects| objects.save().clone())
    }

    /// The trees, bushes and rocks within `radius` metres of a place, the nearest first.
    fn plants_near(&mut self, at: Vec2, radius: f32) -> Vec<Standing> {
        run_with::<Vegetation, _>(self.world_mut(), |vegetation| vegetation.near(at, radius))
    }
}

impl WorldAccess for App {
    fn world(&self) -> &World {
        App::world(self)
    }

    fn world_mut(&mut self) -> &mut World {
        App::world_mut(self)
    }
}

impl WorldAccess for HeadlessApp {
    fn world(&self) -> &World {
        self.app.world()
    }

    fn world_mut(&mut self) -> &mut World {
        self.app.world_mut()
    }
}
