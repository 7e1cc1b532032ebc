//! Loads a world's baked stamps, and lays those of the save over them.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold_world::StreamContext;
use wold_core::ObjectId;
use wold_format::StampIndex;
use wold_runtime::stamps::StampChunk;
use wold_save::Save;
use wold_stream::{Limits, Pool};
use wold_terrain::primitives::ClipmapFocus;

use super::{StreamedTerrain, TerrainKey};
use crate::stamps::StampOwner;
use crate::{Views, loading};

/// Refused stamps beyond this many in one world are not logged.
const MAX_LOGGED_REFUSALS: usize = 100;

impl StreamedTerrain {
    /// Brings the ground into line with a save, in which the objects in `changed` have just changed.
    ///
    /// Call it in each frame, in [`TerrainSystems::Gather`](crate::TerrainSystems::Gather).
    pub fn apply_save(&mut self, save: &Save, changed: &[ObjectId]) {
        if std::mem::take(&mut self.lacks_saved_stamps) {
            self.stream.stamps.sync_save(save, None);
        }
        let mut objects = std::mem::take(&mut self.objects_to_restamp);
        objects.extend(changed);
        self.stream.stamps.sync_save(save, Some(&objects));
    }

    /// Takes the index of the baked stamps, and the chunks that replace loaded ones.
    pub(super) fn set_stamp_index(
        &mut self,
        index: StampIndex,
        chunks: Vec<(usize, StampChunk)>,
        context: &mut StreamContext<Self>,
    ) {
        self.stream.stamps.set_index(index, chunks);
        // Chunks are numbered by the index, so loads that an earlier one started mean nothing now.
        context.drop_loads(|key| matches!(key, TerrainKey::StampChunk(_)));
        self.lacks_saved_stamps = true;
    }

    /// Starts to load the baked stamps that the viewers can see.
    pub(super) fn request_stamps(
        &mut self,
        context: &mut StreamContext<Self>,
        views: &Views,
        foci: &[ClipmapFocus],
    ) {
        // The masks cannot be done without, so baked stamps get what those leave of the pool.
        let pool = context.limits(Pool::STAMPS);
        let limits = Limits {
            soft: pool.soft.saturating_sub(self.masks.bytes()),
            // What bodies collide with never depends on memory.
            hard: pool
                .hard
                .saturating_sub(self.masks.bytes())
                .max(self.stream.stamps.required_bytes()),
        };
        self.stream.stamps.streamer.set_limits(Pool::STAMPS, limits);
        self.stream.stamps.streamer.keep_unused = context.keep_unused();

        let viewer_places = views.current_and_predicted().iter().map(|view| view.position.xz());
        let looked_at_places = foci.iter().map(|focus| focus.nearest);
        let places: Vec<DVec2> = viewer_places.chain(looked_at_places).collect();
        for (number, id) in self.stream.stamps.request(context.now(), &places) {
            context.start_load(
                TerrainKey::StampChunk(number),
                loading::stamp_chunk(context.files(), id),
            );
        }
        self.log_refused_stamps();
    }

    fn log_refused_stamps(&mut self) {
        for (owner, cause) in self.stream.stamps.take_errors() {
            let owner = StampOwner::from(owner);
            if self.refused_stamps.len() >= MAX_LOGGED_REFUSALS
                || self.refused_stamps.contains(&owner)
            {
                continue;
            }
            self.refused_stamps.push(owner);
            match owner {
                StampOwner::Object(id) => warn!("object `{id}`: {cause}"),
                StampOwner::Entity(entity) => warn!("entity {entity}: {cause}"),
            }
        }
    }
}
