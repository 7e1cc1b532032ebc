//! The trees and rocks around physics bodies, in full, while the budget thins those that are drawn.

use bevy_wold_terrain::{StreamedTerrain, Views};
use bevy_wold_world::{LoadOutcome, StreamContext};
use wold_runtime::vegetation::{VegetationKey, VegetationStream};
use wold_vegetation::VegetationViewer;

use crate::loading::{self, Arrival, VegetationLoaded};
use crate::streaming::{SaveFollower, StreamedVegetation, VegetationFileKey};

/// A second stream of a world's vegetation, with no budget, since what collides never depends on memory.
pub(crate) struct Unthinned {
    pub(crate) stream: VegetationStream,
    pub(crate) follower: SaveFollower,
}

impl Unthinned {
    pub(crate) fn new(
        thinned: &VegetationStream,
        context: &StreamContext<StreamedVegetation>,
    ) -> Self {
        Self {
            stream: thinned.without_budget(context.manifest()),
            follower: SaveFollower::default(),
        }
    }

    /// Starts to load the cells around the bodies. Returns whether any has come, gone or changed since the last call.
    pub(crate) fn update(
        &mut self,
        context: &mut StreamContext<StreamedVegetation>,
        ground: &StreamedTerrain,
        views: &Views,
    ) -> bool {
        // An eye that sees nothing loads only what is close.
        let eye_at = |&position| VegetationViewer { position, focal_pixels: 1.0 };
        let eyes: Vec<VegetationViewer> = views.bodies.iter().map(eye_at).collect();
        for (key, load) in self.stream.request(context.now(), &eyes, &ground.stream().terrain()) {
            let job = loading::resource(context.files(), None, &self.stream.layers, key, load);
            context.start_load(VegetationFileKey::Unthinned(key), job);
        }
        // The other stream logs the same errors.
        self.stream.take_errors();
        !std::mem::take(&mut self.stream.changed_cells).is_empty()
    }

    pub(crate) fn finish_load(
        &mut self,
        key: VegetationKey,
        outcome: LoadOutcome<VegetationLoaded>,
        context: &mut StreamContext<StreamedVegetation>,
    ) {
        match outcome {
            LoadOutcome::Loaded(VegetationLoaded(Arrival::Resource(loaded, _))) => {
                self.stream.loaded(key, loaded)
            }
            LoadOutcome::Failed(error) => {
                self.stream.streamer.failed(key, context.now());
                context.report_failed_load(&error);
            }
            LoadOutcome::Cancelled | LoadOutcome::Loaded(_) => self.stream.streamer.cancelled(key),
        }
    }
}
