//! How far the island has loaded since the game began.

use bevy::prelude::*;
use bevy_wold::prelude::*;

/// How far the island has loaded since the game began. The log says when each stage is reached.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LoadingStage {
    /// There is nothing to see yet.
    #[default]
    NoGround,
    /// Ground is drawn everywhere, however coarse.
    FirstView,
    /// All around the player is at full detail.
    FullDetail,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<LoadingStage>().add_systems(Update, advance);
}

fn advance(mut stage: ResMut<LoadingStage>, island: Single<(&WorldStatus, &TerrainStatus)>) {
    let (world, ground) = *island;
    match *stage {
        LoadingStage::NoGround if ground.covers_world && ground.draws > 0 => {
            info!("the first view is drawn");
            *stage = LoadingStage::FirstView;
        }
        LoadingStage::FirstView if world.is_ready() => {
            info!("the view is at full detail");
            *stage = LoadingStage::FullDetail;
        }
        _ => {}
    }
}
