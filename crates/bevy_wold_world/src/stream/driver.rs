//! The two systems that drive a kind of content in every world.

use bevy::ecs::system::StaticSystemParam;
use bevy::prelude::*;

use super::context::DriverState;
use crate::{
    Budgets, ContentStream, OpenWorld, ResourceListing, StreamContext, StreamProgress, WorldStatus,
};

/// A world's entity, and its stream `S` if that has been opened.
type StreamSlot<'a, S> = (
    Entity,
    Option<&'a OpenWorld>,
    Option<(&'a mut S, &'a mut DriverState<S>)>,
    &'a mut WorldStatus,
);

/// Opens an `S` for each open world that has none, and replaces or closes one that is out of date.
pub(super) fn open_streams<S: ContentStream>(
    mut commands: Commands,
    mut worlds: Query<StreamSlot<S>>,
    budgets: Res<Budgets>,
    time: Res<Time<Real>>,
    param: StaticSystemParam<S::Param>,
) {
    let mut param = param.into_inner();
    let budgets = &*budgets;
    let now = time.elapsed();
    for (entity, world, stream, mut status) in &mut worlds {
        if let Some((mut stream, mut state)) = stream {
            if let Some(world) = world
                && state.is_current(world)
            {
                let context = StreamContext { entity, world, budgets, now, state: &mut state };
                if !stream.must_restart(&context, &param) {
                    continue;
                }
            }
            stream.close(entity, &mut param);
            status.remove_stream(S::NAME);
            commands.entity(entity).try_remove::<(S, DriverState<S>)>();
        }

        let Some(world) = world else { continue };
        let mut state = DriverState::<S>::new(world);
        let mut context = StreamContext { entity, world, budgets, now, state: &mut state };
        if let Some(stream) = S::open(&mut context, &mut param) {
            status.set_stream(S::NAME, StreamProgress { missing: 1, ..default() }, 0);
            commands.entity(entity).try_insert((stream, state));
        }
    }
}

/// Hands each world's `S` its finished loads, updates it, and publishes its progress.
pub(super) fn update_streams<S: ContentStream>(
    mut worlds: Query<(Entity, &OpenWorld, &mut S, &mut DriverState<S>, &mut WorldStatus)>,
    budgets: Res<Budgets>,
    time: Res<Time<Real>>,
    mut listing: ResMut<ResourceListing>,
    param: StaticSystemParam<S::Param>,
) {
    let mut param = param.into_inner();
    let budgets = &*budgets;
    let now = time.elapsed();
    for (entity, world, mut stream, mut state, mut status) in &mut worlds {
        // A stream that has gone out of date since `PreUpdate` rests until it is reopened.
        if !state.is_current(world) {
            status.set_stream(S::NAME, StreamProgress { missing: 1, ..default() }, 0);
            continue;
        }
        let mut context = StreamContext { entity, world, budgets, now, state: &mut state };
        let mut next_load = 0;
        while let Some((key, outcome)) = context.state.take_finished(&mut next_load) {
            stream.finish_load(key, outcome, &mut context, &mut param);
        }
        let progress = stream.update(&mut context, &mut param);
        status.set_stream(S::NAME, progress, context.errors());
        if let Some(rows) = &mut listing.rows {
            rows.extend(stream.resource_rows(entity, now, &param));
        }
    }
}
