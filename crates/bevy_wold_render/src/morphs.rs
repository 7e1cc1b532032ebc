//! Works around Bevy ignoring the morph weights of a still mesh that was spawned out of view.

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;

/// Marks each morphed mesh as changed when it comes into view, so that Bevy extracts its weights.
///
/// Several plugins add it, and the first counts.
#[derive(Resource)]
pub struct WakeMorphs;

impl Plugin for WakeMorphs {
    fn build(&self, app: &mut App) {
        if !app.world().contains_resource::<Self>() {
            app.insert_resource(Self).add_systems(Update, wake);
        }
    }

    fn is_unique(&self) -> bool {
        false
    }
}

type ComingIntoView = (With<MeshMorphWeights>, Changed<ViewVisibility>);

fn wake(mut meshes: Query<(&mut Mesh3d, &ViewVisibility), ComingIntoView>) {
    for (mut mesh, visibility) in &mut meshes {
        if visibility.get() {
            mesh.set_changed();
        }
    }
}
