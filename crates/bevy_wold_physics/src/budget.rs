//! How colliders count in their pool.
//!
//! What collides never depends on memory, so no collider that is needed is ever refused. Above the
//! soft limit, those that nothing needs go at once, and passing the hard limit is logged.

use bevy::prelude::*;
use bevy_wold_world::{ContentStream, StreamContext, StreamProgress};
use wold_core::Error;
use wold_stream::Pool;

/// Frames for which colliders outlive the last need of them, while their pool has room.
const LINGER_FRAMES: u32 = 120;

/// For how many frames a stream that holds `bytes` may keep a collider that nothing needs.
pub(crate) fn linger_frames<S: ContentStream>(context: &StreamContext<S>, bytes: u64) -> u32 {
    if bytes > context.limits(Pool::COLLIDERS).soft { 0 } else { LINGER_FRAMES }
}

/// The progress of a stream that holds `bytes` of colliders. It warns, once, if that passes the hard limit.
pub(crate) fn report<S: ContentStream>(
    context: &mut StreamContext<S>,
    missing: usize,
    bytes: u64,
) -> StreamProgress {
    if bytes > context.limits(Pool::COLLIDERS).hard {
        let error = Error::new(
            context.files().manifest_path().path(),
            format!("the {} that bodies need pass the hard limit of the `colliders` pool", S::NAME),
            "raise that limit, or lower `ColliderSettings::reach`",
        );
        if context.count_error(&error) {
            warn!("{error}");
        }
    }
    StreamProgress { missing, is_blending: false, held_bytes: vec![(Pool::COLLIDERS, bytes)] }
}

/// About what Parry keeps for a convex hull of this many points, with its edges and faces.
#[cfg(any(feature = "objects", feature = "vegetation"))]
pub(crate) fn hull_bytes(points: usize) -> u64 {
    const BYTES_PER_POINT: u64 = 200;
    points as u64 * BYTES_PER_POINT
}
