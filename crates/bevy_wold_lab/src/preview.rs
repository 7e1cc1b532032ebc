//! The live preview: the plant that is being edited, drawn to a texture on a render layer of its own.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{RenderTarget, ScalingMode};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy_egui::{EguiTextureHandle, EguiUserTextures, egui};
use bevy_wold_flora::{Plant, Plant2d, PlantDna, PlantStatus};
use bevy_wold_world::IgnoreOrigin;
use wold_flora::Space;

use crate::{BACKGROUND, PlantLab};

const RENDER_LAYER: RenderLayers = RenderLayers::layer(31);
/// The side of the square texture that the cameras draw to.
const TEXTURE_PIXELS: u32 = 640;
/// Every plant is scaled to this size, so that one camera and one shadow map suit them all.
const SHOWN_SIZE: f32 = 2.0;
/// How far dragging the picture by one point turns a 3D plant.
const RADIANS_PER_POINT: f32 = 0.01;

/// The state of the preview.
#[derive(Default)]
pub(crate) struct Preview {
    /// `None` until the lab is first drawn.
    scene: Option<PreviewScene>,
    /// Whether the lab has been drawn since the last frame. Otherwise the cameras are off.
    was_shown: bool,
    /// How far the 3D plant is turned, in radians.
    yaw: f32,
    /// Why the plant failed to grow.
    error: Option<String>,
}

/// The entities and assets that draw the preview.
struct PreviewScene {
    texture: egui::TextureId,
    /// A copy of the lab's DNA, which both plants use.
    dna: Handle<PlantDna>,
    camera_2d: Entity,
    camera_3d: Entity,
    plant_2d: Entity,
    plant_3d: Entity,
}

impl Preview {
    /// Draws the picture, which can be dragged to turn the plant, under any error.
    pub(crate) fn show(&mut self, ui: &mut egui::Ui) {
        self.was_shown = true;
        if let Some(error) = &self.error {
            ui.colored_label(ui.visuals().error_fg_color, error);
        }
        if let Some(scene) = &self.scene {
            let size = egui::Vec2::splat(ui.available_size().min_elem().max(64.0));
            let picture = egui::Image::new((scene.texture, size)).sense(egui::Sense::drag());
            self.yaw += ui.add(picture).drag_delta().x * RADIANS_PER_POINT;
        }
    }
}

/// Spawns the preview's cameras, light and plants once the lab has been drawn.
///
/// If they were there from the start, `bevy_egui` might take one of the cameras for its own.
pub(crate) fn spawn_scene(
    mut commands: Commands,
    mut lab: ResMut<PlantLab>,
    mut egui_textures: ResMut<EguiUserTextures>,
    mut images: ResMut<Assets<Image>>,
    mut dna_assets: ResMut<Assets<PlantDna>>,
) {
    let preview = &lab.state.preview;
    if !preview.was_shown || preview.scene.is_some() {
        return;
    }
    let format = TextureFormat::Rgba8UnormSrgb;
    let target =
        images.add(Image::new_target_texture(TEXTURE_PIXELS, TEXTURE_PIXELS, format, None));
    let dna = dna_assets.add(lab.dna.clone());
    commands.spawn((sunlight(), isolated()));
    lab.state.preview.scene = Some(PreviewScene {
        camera_2d: commands.spawn((camera_2d(), drawing_to(target.clone()), isolated())).id(),
        camera_3d: commands.spawn((camera_3d(), drawing_to(target.clone()), isolated())).id(),
        plant_2d: commands.spawn((Plant2d::new(dna.clone()), isolated())).id(),
        plant_3d: commands.spawn((Plant::new(dna.clone()), isolated())).id(),
        texture: egui_textures.add_image(EguiTextureHandle::Strong(target)),
        dna,
    });
}

/// Keeps an entity apart from the game: on the preview's render layer, and unmoved by the floating origin.
fn isolated() -> impl Bundle {
    (RENDER_LAYER, IgnoreOrigin)
}

/// A camera that is off for now, and draws to `target` before the game's cameras draw.
fn drawing_to(target: Handle<Image>) -> impl Bundle {
    let clear_color = Color::srgb_u8(BACKGROUND.r(), BACKGROUND.g(), BACKGROUND.b()).into();
    (Camera { order: -31, is_active: false, clear_color, ..default() }, RenderTarget::from(target))
}

/// Frames a 2D plant of [`SHOWN_SIZE`].
fn camera_2d() -> impl Bundle {
    let projection = OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: SHOWN_SIZE * 1.15 },
        ..OrthographicProjection::default_2d()
    };
    (Camera2d, Projection::from(projection), Transform::from_xyz(0.0, SHOWN_SIZE / 2.0, 0.0))
}

/// Frames a 3D plant of [`SHOWN_SIZE`].
fn camera_3d() -> impl Bundle {
    (
        Camera3d::default(),
        Projection::from(PerspectiveProjection { fov: 0.44, ..default() }),
        Transform::from_xyz(0.0, 1.5, 5.4).looking_at(Vec3::Y * 0.95, Vec3::Y),
        AmbientLight { brightness: 1100.0, ..default() },
    )
}

/// A directional light whose one shadow cascade just holds the 3D plant.
fn sunlight() -> impl Bundle {
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 1,
        minimum_distance: 3.5,
        maximum_distance: 7.5,
        ..default()
    };
    (
        DirectionalLight { illuminance: 7000.0, shadow_maps_enabled: true, ..default() },
        cascades.build(),
        Transform::default().looking_to(vec3(0.55, -0.66, -0.5), Vec3::Y),
    )
}

/// Turns on the 2D or the 3D camera while the lab is being drawn, and turns off the other.
pub(crate) fn activate_cameras(mut lab: ResMut<PlantLab>, mut cameras: Query<&mut Camera>) {
    let state = &mut lab.state;
    let was_shown = std::mem::take(&mut state.preview.was_shown);
    let Some(scene) = &state.preview.scene else { return };
    for (entity, space) in [(scene.camera_2d, Space::Flat), (scene.camera_3d, Space::Solid)] {
        let is_active = was_shown && space == state.space;
        if let Ok(mut camera) = cameras.get_mut(entity)
            && camera.is_active != is_active
        {
            camera.is_active = is_active;
        }
    }
}

/// Gives the plant that is shown the lab's DNA, seed and age, and scales it to fit the picture.
pub(crate) fn update_plant(
    mut lab: ResMut<PlantLab>,
    mut dna_assets: ResMut<Assets<PlantDna>>,
    mut plants_2d: Query<&mut Plant2d>,
    mut plants_3d: Query<&mut Plant>,
    mut placements: Query<(&PlantStatus, &mut Transform)>,
) {
    let PlantLab { dna, seed, age, state, .. } = &mut *lab;
    let preview = &mut state.preview;
    let Some(scene) = &preview.scene else { return };
    if let Some(mut asset) = dna_assets.get_mut(&scene.dna)
        && asset.0 != *dna
    {
        asset.0 = dna.clone();
    }

    let shown_plant = match state.space {
        Space::Flat => scene.plant_2d,
        Space::Solid => scene.plant_3d,
    };
    let Ok((status, mut transform)) = placements.get_mut(shown_plant) else { return };
    if let Ok(mut plant) = plants_2d.get_mut(shown_plant) {
        plant.set_if_neq(Plant2d::new(scene.dna.clone()).seed(*seed).age(*age));
    }
    if let Ok(mut plant) = plants_3d.get_mut(shown_plant) {
        plant.set_if_neq(Plant::new(scene.dna.clone()).seed(*seed).age(*age));
        transform.rotation = Quat::from_rotation_y(preview.yaw);
    }

    match status {
        PlantStatus::Grown { bounds: [min, max] } => {
            // The foot stays at the picture's middle, so the plant needs its reach on both sides.
            let extent = min.abs().max(*max) * vec3(2.0, 1.0, 2.0);
            // A young plant is scaled as a grown one is, so that it shows small.
            let size = extent.max_element().max(dna.height * 1.05);
            transform.scale = Vec3::splat(SHOWN_SIZE / size);
            preview.error = None;
        }
        PlantStatus::Failed(error) => preview.error = Some(error.clone()),
        _ => {}
    }
}
