//! Bevy ignores the weights of a still mesh that spawned out of view, until the mesh is touched.

use bevy::mesh::morph::MeshMorphWeights;
use bevy::prelude::*;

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
    meshes
        .iter_mut()
        .filter(|(_, visibility)| visibility.get())
        .for_each(|(mut mesh, _)| mesh.set_changed());
}
