//! The plant on the bench, really drawn, in the wind, on a render layer of its own.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{RenderTarget, ScalingMode};
use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy::render::render_resource::TextureFormat;
use bevy_egui::{EguiTextureHandle, EguiUserTextures, egui};
use wold_flora::Space;

use crate::PlantLab;
use bevy_wold_flora::{Plant, Plant2d, PlantDna, PlantStatus};
use bevy_wold_world::IgnoreOrigin;

pub(crate) const BACKDROP: [u8; 3] = [196, 214, 226];
const LAYER: RenderLayers = RenderLayers::layer(31);
const PIXELS: u32 = 640;
/// A 3D plant is scaled to this size, so that one camera and one shadow map suit them all.
const SHOWN_SIZE: f32 = 2.0;

#[derive(Default)]
pub(crate) struct Preview {
    scene: Option<Scene>,
    /// Whether the panel has drawn it since the last frame. Otherwise its cameras rest.
    is_seen: bool,
    /// In radians.
    turn: f32,
    fault: Option<String>,
}

struct Scene {
    texture: egui::TextureId,
    dna: Handle<PlantDna>,
    /// In 2D and in 3D, as are `plants`.
    cameras: [Entity; 2],
    plants: [Entity; 2],
}

impl Preview {
    pub(crate) fn ui(&mut self, ui: &mut egui::Ui) {
        self.is_seen = true;
        if let Some(fault) = &self.fault {
            ui.colored_label(ui.visuals().error_fg_color, fault);
        }
        if let Some(scene) = &self.scene {
            let size = egui::Vec2::splat(ui.available_size().min_elem().max(64.0));
            let response =
                ui.add(egui::Image::new((scene.texture, size)).sense(egui::Sense::drag()));
            self.turn += response.drag_delta().x * 0.01;
        }
    }
}

/// It waits for the panel, or `bevy_egui` might take one of these cameras for its own.
pub(crate) fn build(
    mut commands: Commands,
    mut lab: ResMut<PlantLab>,
    mut textures: ResMut<EguiUserTextures>,
    mut images: ResMut<Assets<Image>>,
    mut genomes: ResMut<Assets<PlantDna>>,
) {
    if !lab.preview.is_seen || lab.preview.scene.is_some() {
        return;
    }
    let image =
        images.add(Image::new_target_texture(PIXELS, PIXELS, TextureFormat::Rgba8UnormSrgb, None));
    let (dna, own) = (genomes.add(lab.dna.clone()), (LAYER, IgnoreOrigin));
    let clear_color = Color::srgb_u8(BACKDROP[0], BACKDROP[1], BACKDROP[2]).into();
    let camera = (
        Camera { order: -31, is_active: false, clear_color, ..default() },
        RenderTarget::from(image.clone()),
        own.clone(),
    );
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: SHOWN_SIZE * 1.15 };
    let flat = Projection::Orthographic(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_2d()
    });
    let eye = Transform::from_xyz(0.0, 1.5, 5.4).looking_at(Vec3::Y * 0.95, Vec3::Y);
    let lens = Projection::Perspective(PerspectiveProjection { fov: 0.44, ..default() });
    let cameras = [
        commands
            .spawn((
                Camera2d,
                camera.clone(),
                flat,
                Transform::from_xyz(0.0, SHOWN_SIZE / 2.0, 0.0),
            ))
            .id(),
        commands
            .spawn((
                Camera3d::default(),
                camera,
                lens,
                eye,
                AmbientLight { brightness: 1100.0, ..default() },
            ))
            .id(),
    ];
    commands.spawn((
        DirectionalLight { illuminance: 7000.0, shadow_maps_enabled: true, ..default() },
        CascadeShadowConfigBuilder {
            num_cascades: 1,
            minimum_distance: 3.5,
            maximum_distance: 7.5,
            ..default()
        }
        .build(),
        Transform::default().looking_to(vec3(0.55, -0.66, -0.5), Vec3::Y),
        own.clone(),
    ));
    let plants = [
        commands.spawn((Plant2d::new(dna.clone()), own.clone())).id(),
        commands.spawn((Plant::new(dna.clone()), own)).id(),
    ];
    lab.preview.scene = Some(Scene {
        texture: textures.add_image(EguiTextureHandle::Strong(image)),
        dna,
        cameras,
        plants,
    });
}

type Specimen<'a> = (AnyOf<(&'a mut Plant2d, &'a mut Plant)>, &'a PlantStatus, &'a mut Transform);

pub(crate) fn follow(
    mut lab: ResMut<PlantLab>,
    mut genomes: ResMut<Assets<PlantDna>>,
    mut cameras: Query<&mut Camera>,
    mut plants: Query<Specimen>,
) {
    let PlantLab { dna, seed, age, space, preview, .. } = &mut *lab;
    let (is_seen, shown) =
        (std::mem::take(&mut preview.is_seen), usize::from(*space == Space::Solid));
    let Some(scene) = &preview.scene else { return };
    for (index, &camera) in scene.cameras.iter().enumerate() {
        if let Ok(camera) = cameras.get_mut(camera) {
            camera
                .map_unchanged(|camera| &mut camera.is_active)
                .set_if_neq(is_seen && index == shown);
        }
    }
    if let Some(mut asset) = genomes.get_mut(&scene.dna).filter(|asset| asset.0 != *dna) {
        asset.0 = dna.clone();
    }
    let Ok(((flat, solid), status, mut transform)) = plants.get_mut(scene.plants[shown]) else {
        return;
    };
    if let Some(mut plant) = flat {
        plant.set_if_neq(Plant2d::new(scene.dna.clone()).seed(*seed).age(*age));
    }
    if let Some(mut plant) = solid {
        plant.set_if_neq(Plant::new(scene.dna.clone()).seed(*seed).age(*age));
        transform.rotation = Quat::from_rotation_y(preview.turn);
    }
    match status {
        PlantStatus::Grown { bounds: [low, high] } => {
            let size =
                (low.abs().max(*high) * vec3(2.0, 1.0, 2.0)).max_element().max(dna.height * 1.05);
            (transform.scale, preview.fault) = (Vec3::splat(SHOWN_SIZE / size), None);
        }
        PlantStatus::Failed(fault) => preview.fault = Some(fault.clone()),
        _ => {}
    }
}
