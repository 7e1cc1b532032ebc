//! The entity that draws the sky, the sun, the moon, the stars and the clouds, behind everything else.

use bevy::asset::{RenderAssetUsages, embedded_asset};
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use bevy_wold_world::IgnoreOrigin;

use crate::{SkyDome, SkySettings};

/// The component by which the dome's entity is known.
type Dome = MeshMaterial3d<DomeMaterial>;

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "dome.wgsl");
    app.add_plugins(MaterialPlugin::<DomeMaterial>::default());
}

/// The dome's shader finds all that it needs among the view's bindings.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct DomeMaterial {}

impl Material for DomeMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_sky/dome.wgsl".into()
    }

    /// Masked meshes are drawn after opaque ones, so only the sky that shows is shaded.
    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Mask(0.5)
    }

    fn enable_prepass() -> bool {
        false
    }
}

/// Spawns the dome, unless it is there.
pub(crate) fn spawn_if_missing(
    mut commands: Commands,
    domes: Query<(), With<Dome>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<DomeMaterial>>,
) {
    if domes.is_empty() {
        let mesh = Mesh3d(meshes.add(fullscreen_triangle()));
        let material = MeshMaterial3d(materials.add(DomeMaterial {}));
        commands.spawn((mesh, material, NoFrustumCulling, NotShadowCaster, IgnoreOrigin));
    }
}

pub(crate) fn show_or_hide(
    settings: Res<SkySettings>,
    dome: Res<SkyDome>,
    mut domes: Query<&mut Visibility, With<Dome>>,
) {
    let is_shown = settings.visible && dome.draws_sky;
    for mut visibility in &mut domes {
        visibility.set_if_neq(if is_shown { Visibility::Visible } else { Visibility::Hidden });
    }
}

/// One triangle that covers clip space.
fn fullscreen_triangle() -> Mesh {
    let positions = vec![vec3(-1.0, -1.0, 0.0), vec3(3.0, -1.0, 0.0), vec3(-1.0, 3.0, 0.0)];
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
}
