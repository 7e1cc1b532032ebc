//! The one driver that streams every kind of content.
//!
//! A kind of content says what to load and what to do with it, as a [`ContentStream`]. The driver
//! gives each world its own copy, runs its loads, logs each error once, tells it of new bakes, and
//! counts it in the world's readiness, pools and resource viewer.

mod context;
mod driver;

use std::time::Duration;

use bevy::ecs::component::Mutable;
use bevy::ecs::schedule::ScheduleLabel;
use bevy::ecs::system::{SystemParam, SystemParamItem};
use bevy::prelude::*;

pub use self::context::StreamContext;
use crate::{LoadOutcome, ResourceRow, StreamProgress, WoldSystems, WorldPlugin};

/// The streaming state of one kind of content in one world. It is a component of the world's entity.
///
/// Register it with [`ContentStreamAppExt::add_content_stream`]. For content that only needs to
/// spawn near viewers, [`ChunkedContent`](crate::ChunkedContent) is shorter.
pub trait ContentStream: Component<Mutability = Mutable> + Sized {
    /// A name that no other stream has. It labels the stream's [`StreamSystems`].
    const NAME: &'static str;
    /// Whether it spawns root entities. If so, it starts afresh after a game has despawned all of those.
    const SPAWNS_ENTITIES: bool = false;

    /// What tells one of its loads from another.
    type Key: Copy + PartialEq + Send + Sync + 'static;
    /// What a load gives.
    type Loaded: Send + 'static;
    /// What else it needs from the ECS. This must not include `Self` or `WorldStatus`.
    type Param: SystemParam + 'static;

    /// Starts to stream for a world. With `None`, it is asked again in the next frame.
    fn open(
        context: &mut StreamContext<Self>,
        param: &mut SystemParamItem<Self::Param>,
    ) -> Option<Self>;

    /// Whether to close the stream and open a new one, as after a change that it cannot hot reload.
    fn must_restart(
        &self,
        _context: &StreamContext<Self>,
        _param: &SystemParamItem<Self::Param>,
    ) -> bool {
        false
    }

    /// Despawns the entities that it has spawned, before it restarts or its world is replaced.
    ///
    /// This is not called when the world's entity is despawned: all that is `InWorld` it goes by itself.
    fn close(&mut self, _world: Entity, _param: &mut SystemParamItem<Self::Param>) {}

    /// Takes the outcome of a load that [`StreamContext::start_load`] began.
    fn finish_load(
        &mut self,
        _key: Self::Key,
        _outcome: LoadOutcome<Self::Loaded>,
        _context: &mut StreamContext<Self>,
        _param: &mut SystemParamItem<Self::Param>,
    ) {
    }

    /// Does one frame's work: decides what is wanted, starts loads, and shows what has arrived.
    fn update(
        &mut self,
        context: &mut StreamContext<Self>,
        param: &mut SystemParamItem<Self::Param>,
    ) -> StreamProgress;

    /// A row in the resource viewer for each thing that it holds or wants in `world`.
    fn resource_rows(
        &self,
        world: Entity,
        now: Duration,
        param: &SystemParamItem<Self::Param>,
    ) -> Vec<ResourceRow>;
}

/// The two systems that drive a [`ContentStream`], each labelled with its [name](ContentStream::NAME).
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StreamSystems {
    /// Opens, restarts and closes the stream, in `PreUpdate` after [`WoldSystems::OpenWorlds`].
    Open(&'static str),
    /// Finishes its loads and updates it, in the schedule that it was added to.
    Update(&'static str),
}

/// Adds kinds of streamed content to an app.
pub trait ContentStreamAppExt {
    /// Gives every world an `S`, and updates it in `set` of `schedule`.
    ///
    /// Most content belongs in `PostUpdate` and [`WoldSystems::Stream`], where viewers' transforms are final.
    fn add_content_stream<S: ContentStream>(
        &mut self,
        schedule: impl ScheduleLabel,
        set: impl SystemSet,
    ) -> &mut Self;
}

impl ContentStreamAppExt for App {
    fn add_content_stream<S: ContentStream>(
        &mut self,
        schedule: impl ScheduleLabel,
        set: impl SystemSet,
    ) -> &mut Self {
        let open = driver::open_streams::<S>.in_set(StreamSystems::Open(S::NAME));
        let update = driver::update_streams::<S>.in_set(StreamSystems::Update(S::NAME));
        self.add_plugins(WorldPlugin)
            .add_systems(PreUpdate, open.after(WoldSystems::OpenWorlds))
            .add_systems(schedule, update.in_set(set))
    }
}
