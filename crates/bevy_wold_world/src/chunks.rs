//! A ready-made stream for a game's own content that lies in places, and is wanted as entities near viewers.

use std::marker::PhantomData;
use std::time::Duration;

use bevy::ecs::system::SystemParam;
use bevy::math::DVec2;
use bevy::prelude::*;
use serde::de::DeserializeOwned;
use wold_core::{ContentId, ObjectId, Placement};
use wold_format::{ChunkFile, ChunkIndex};
use wold_stream::{Backend, Cost, Pool, QuickMap, Request, Residency, Streamer};
use wold_terrain::Area;
use wold_terrain::primitives::SpatialIndex;

use crate::{
    ContentStream, ContentStreamAppExt, InWorld, Job, LoadOutcome, ResourceRow, StreamContext,
    StreamProgress, Viewer, WoldSystems, WorldAnchor, WorldOrigin,
};

/// A chunk that has spawned stays until viewers are this many times the load distance away.
const UNLOAD_MARGIN: f64 = 1.15;
/// Chunks are chosen again once a viewer has moved by this share of its load distance.
const RECHOOSE_SHARE: f64 = 0.002;

/// A component that a game's bake step has written into chunks, and that [`ChunkedContentPlugin`] streams.
pub trait ChunkedContent: Component + Clone + DeserializeOwned {
    /// The name of its section in the manifest, and of the pool that it counts in.
    const SECTION: &'static str;
    /// Metres from a viewer within which a chunk's items have entities.
    const LOAD_DISTANCE: f64;
    /// The same metres from a viewer that is no camera, such as a player on a server. They may be fewer.
    const LOAD_DISTANCE_WITHOUT_CAMERA: f64 = Self::LOAD_DISTANCE;

    /// Where an item's entity is put, in world metres.
    fn placement(&self) -> Placement;
}

/// Gives each baked `T` near a [`Viewer`] an entity, with the `T`, a [`ContentItem`], a `Transform` and an [`InWorld`].
///
/// The nearest chunks get the room in the pool. After a new bake, only the chunks that differ respawn.
pub struct ChunkedContentPlugin<T>(PhantomData<T>);

impl<T> Default for ChunkedContentPlugin<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: ChunkedContent> Plugin for ChunkedContentPlugin<T> {
    fn build(&self, app: &mut App) {
        // Spawning in this schedule lets transforms propagate before the entities are first seen.
        app.add_content_stream::<ChunkStream<T>>(SpawnScene, WoldSystems::Objects);
    }
}

/// Marks the entity of one item of [`ChunkedContent`], with the `id` that its table has in the source world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct ContentItem(pub ObjectId);

/// The chunks of one kind of content in one world. Chunks are named by their content, so unchanged ones outlast a bake.
#[derive(Component)]
struct ChunkStream<T: ChunkedContent> {
    index: ChunkIndex,
    /// The number of each chunk in `index`, over all the ground from which it can be wanted.
    reaches: SpatialIndex<usize>,
    streamer: Streamer<ContentId>,
    loaded: QuickMap<ContentId, Vec<(ObjectId, T)>>,
    spawned: QuickMap<ContentId, Vec<Entity>>,
    /// Whether a new bake's chunks are loading. The old ones stay until all can swap at once.
    is_reloading: bool,
    /// The viewers for which chunks were last chosen from this index.
    chosen_for: Option<Vec<ViewerReach>>,
}

/// Where a viewer is, and how far from it chunks are wanted. Both are in world metres.
#[derive(Clone, Copy)]
struct ViewerReach {
    place: DVec2,
    distance: f64,
}

impl ViewerReach {
    /// Whether this and another would want about the same chunks.
    fn is_like(&self, other: &Self) -> bool {
        self.distance == other.distance
            && self.place.distance(other.place) <= RECHOOSE_SHARE * self.distance
    }
}

#[derive(Clone, Copy, PartialEq)]
enum ChunkKey {
    Index,
    Chunk(ContentId),
}

enum ChunkLoaded<T> {
    Index(ChunkIndex),
    Chunk(Vec<(ObjectId, T)>),
}

#[derive(SystemParam)]
struct ChunkParam<'w, 's> {
    commands: Commands<'w, 's>,
    viewers: Query<'w, 's, (Entity, Has<Camera>), With<Viewer>>,
    transforms: TransformHelper<'w, 's>,
    origin: Res<'w, WorldOrigin>,
}

impl ChunkParam<'_, '_> {
    /// Each viewer's reach for a kind of content.
    fn viewers<T: ChunkedContent>(&self) -> Vec<ViewerReach> {
        let reaches = self.viewers.iter().filter_map(|(viewer, is_camera)| {
            let transform = self.transforms.compute_global_transform(viewer).ok()?;
            let distance =
                if is_camera { T::LOAD_DISTANCE } else { T::LOAD_DISTANCE_WITHOUT_CAMERA };
            Some(ViewerReach {
                place: self.origin.to_world(transform.translation()).xz(),
                distance,
            })
        });
        reaches.filter(|reach| reach.place.is_finite()).collect()
    }
}

impl<T: ChunkedContent> ChunkStream<T> {
    const POOL: Pool = Pool::new(T::SECTION);

    fn set_index(&mut self, index: ChunkIndex) {
        self.reaches = SpatialIndex::default();
        for (number, chunk) in index.chunks.iter().enumerate() {
            let reach = chunk.area.grown(T::LOAD_DISTANCE * UNLOAD_MARGIN);
            self.reaches.insert(reach, reach.size().max_element() as f32, number);
        }
        self.index = index;
        self.chosen_for = None;
        self.is_reloading = !self.spawned.is_empty();
    }

    /// Tells the streamer which chunks are near some `viewers`, the nearest first.
    fn want_chunks_near(&mut self, viewers: Vec<ViewerReach>) {
        let is_unchanged = self.chosen_for.as_ref().is_some_and(|old| {
            old.len() == viewers.len()
                && old.iter().zip(&viewers).all(|(old, new)| old.is_like(new))
        });
        if is_unchanged {
            return;
        }

        let mut near: Vec<(f64, ContentId, u64)> = Vec::new();
        for &ViewerReach { place, distance: load_distance } in &viewers {
            self.reaches.visit(Area::around(place, 0.0), 0.0, |&number| {
                let chunk = &self.index.chunks[number];
                let margin = if self.spawned.contains_key(&chunk.id) { UNLOAD_MARGIN } else { 1.0 };
                let distance = chunk.area.distance(place);
                if distance <= load_distance * margin {
                    near.push((distance, chunk.id, chunk.bytes));
                }
            });
        }
        near.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut bytes_by_chunk: QuickMap<ContentId, u64> = QuickMap::default();
        let mut requests = Vec::new();
        for (_, id, bytes) in near {
            if bytes_by_chunk.insert(id, bytes).is_none() {
                requests.push(Request { key: id, is_optional: false });
            }
        }
        self.streamer.want(requests, |id| Cost {
            pool: Self::POOL,
            bytes: bytes_by_chunk[&id],
            needs: Vec::new(),
        });
        self.chosen_for = Some(viewers);
    }

    /// Despawns the items of chunks that are no longer wanted, and spawns those of chunks that have arrived.
    fn sync_entities(&mut self, world: Entity, param: &mut ChunkParam) {
        self.spawned.retain(|&id, entities| {
            let is_wanted = self.streamer.residency(id) == Residency::Ready;
            if !is_wanted {
                despawn_all(entities, &mut param.commands);
            }
            is_wanted
        });
        for (&id, items) in &self.loaded {
            if self.streamer.residency(id) != Residency::Ready || self.spawned.contains_key(&id) {
                continue;
            }
            let entities = items.iter().map(|(id, item)| {
                let place = WorldAnchor::with_transform(item.placement(), *param.origin);
                param.commands.spawn((item.clone(), ContentItem(*id), place, InWorld(world))).id()
            });
            self.spawned.insert(id, entities.collect());
        }
    }
}

fn despawn_all(entities: &[Entity], commands: &mut Commands) {
    for &entity in entities {
        commands.entity(entity).try_despawn();
    }
}

/// Does the loading and unloading that a chunk stream's `Streamer` decides on.
struct ChunkBackend<'a, 'c, T: ChunkedContent> {
    context: &'a mut StreamContext<'c, ChunkStream<T>>,
    loaded: &'a mut QuickMap<ContentId, Vec<(ObjectId, T)>>,
}

impl<T: ChunkedContent> Backend<ContentId> for ChunkBackend<'_, '_, T> {
    fn start(&mut self, id: ContentId) {
        let read = self.context.files().read(ChunkFile::<T>::path(id));
        let job = Job::spawn(read, move |(file, bytes)| {
            ChunkFile::decode(&bytes, &file, id).map(|chunk| ChunkLoaded::Chunk(chunk.0))
        });
        self.context.start_load(ChunkKey::Chunk(id), job);
    }

    fn cancel(&mut self, id: ContentId) {
        self.context.cancel_loads(|key| key == ChunkKey::Chunk(id));
    }

    fn create(&mut self, _id: ContentId, _bytes: u64) -> bool {
        true
    }

    fn unload(&mut self, id: ContentId) {
        self.loaded.remove(&id);
    }
}

impl<T: ChunkedContent> ContentStream for ChunkStream<T> {
    const NAME: &'static str = T::SECTION;
    const SPAWNS_ENTITIES: bool = true;

    type Key = ChunkKey;
    type Loaded = ChunkLoaded<T>;
    type Param = ChunkParam<'static, 'static>;

    fn open(_context: &mut StreamContext<Self>, _param: &mut ChunkParam) -> Option<Self> {
        Some(Self {
            index: ChunkIndex::default(),
            reaches: SpatialIndex::default(),
            streamer: Streamer::default(),
            loaded: QuickMap::default(),
            spawned: QuickMap::default(),
            is_reloading: false,
            chosen_for: None,
        })
    }

    fn close(&mut self, _world: Entity, param: &mut ChunkParam) {
        for entities in self.spawned.values() {
            despawn_all(entities, &mut param.commands);
        }
    }

    fn finish_load(
        &mut self,
        key: ChunkKey,
        outcome: LoadOutcome<ChunkLoaded<T>>,
        context: &mut StreamContext<Self>,
        _param: &mut ChunkParam,
    ) {
        match (key, outcome) {
            (_, LoadOutcome::Loaded(ChunkLoaded::Index(index))) => self.set_index(index),
            (ChunkKey::Chunk(id), LoadOutcome::Loaded(ChunkLoaded::Chunk(items))) => {
                self.loaded.insert(id, items);
                self.streamer.loaded(id);
            }
            (ChunkKey::Chunk(id), LoadOutcome::Failed(error)) => {
                self.streamer.failed(id, context.now());
                context.report_failed_load(&error);
            }
            (ChunkKey::Chunk(id), LoadOutcome::Cancelled) => self.streamer.cancelled(id),
            (ChunkKey::Index, LoadOutcome::Failed(error)) => context.report_failed_load(&error),
            (ChunkKey::Index, _) => {
                unreachable!("an index's job gives an index, and is never cancelled")
            }
        }
    }

    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut ChunkParam,
    ) -> StreamProgress {
        if context.has_new_section(T::SECTION) && !context.is_loading(ChunkKey::Index) {
            let root = context.take_section(T::SECTION);
            let files = context.files().retrying_forever();
            let job = Job::from_future(async move {
                let Some(id) = root else { return Ok(ChunkLoaded::Index(ChunkIndex::default())) };
                let (file, bytes) = files.read(ChunkIndex::path(id)).await?;
                ChunkIndex::decode(&bytes, &file, id).map(ChunkLoaded::Index)
            });
            context.start_load(ChunkKey::Index, job);
        }

        self.streamer.set_limits(Self::POOL, context.limits(Self::POOL));
        self.streamer.keep_unused = context.keep_unused();
        self.want_chunks_near(param.viewers::<T>());
        self.streamer
            .update(context.now(), &mut ChunkBackend { context, loaded: &mut self.loaded });

        self.is_reloading &= self.streamer.missing() > 0;
        if !self.is_reloading {
            self.sync_entities(context.entity(), param);
        }
        StreamProgress {
            missing: self.streamer.missing() + usize::from(context.is_loading(ChunkKey::Index)),
            is_blending: false,
            held_bytes: vec![(Self::POOL, self.streamer.held_bytes(Self::POOL))],
        }
    }

    fn resource_rows(&self, _world: Entity, now: Duration, _: &ChunkParam) -> Vec<ResourceRow> {
        let rows = self.streamer.usage().map(|usage| {
            ResourceRow::of_usage(&usage, now, T::SECTION, format!("chunk {}", usage.key))
        });
        rows.collect()
    }
}
