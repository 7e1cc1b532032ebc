//! Switches what is [`LitAtNight`] on at dusk, and off at dawn.

use bevy::asset::AssetEventSystems;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_wold_world::LitAtNight;

use crate::Daylight;

/// Lamps come on in this many steps, since each step prepares their materials again.
const STEPS: f32 = 64.0;

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Switchboard>()
        .add_observer(note::<LitAtNight>)
        .add_observer(note::<PointLight>)
        .add_observer(note::<SpotLight>)
        .add_observer(note::<MeshMaterial3d<StandardMaterial>>)
        .add_systems(
            PostUpdate,
            (connect, switch).chain().before(AssetEventSystems).before(TransformSystems::Propagate),
        );
}

/// What is switched.
#[derive(Resource, Default)]
struct Switchboard {
    /// The entities that may have become part of something that is lit at night.
    unchecked: Vec<Entity>,
    /// Each glowing material, with its emission when it is fully on.
    materials: HashMap<AssetId<StandardMaterial>, LinearRgba>,
    /// How far all that is connected is on. It is `None` if something has been connected since.
    level: Option<f32>,
}

/// On a lamp: its intensity and range when it is fully on.
#[derive(Component)]
struct FullyOn {
    intensity: f32,
    range: f32,
}

fn note<C: Component>(inserted: On<Insert, C>, mut switchboard: ResMut<Switchboard>) {
    switchboard.unchecked.push(inserted.entity);
}

/// Finds the new lamps and glowing materials that are lit at night.
fn connect(
    mut commands: Commands,
    mut switchboard: ResMut<Switchboard>,
    marked: Query<(), With<LitAtNight>>,
    (parents, children): (Query<&ChildOf>, Query<&Children>),
    lamps: Query<AnyOf<(&PointLight, &SpotLight)>, Without<FullyOn>>,
    meshes: Query<&MeshMaterial3d<StandardMaterial>>,
    materials: Res<Assets<StandardMaterial>>,
) {
    let mut entities = std::mem::take(&mut switchboard.unchecked);
    if marked.is_empty() {
        return;
    }
    let roots: Vec<Entity> =
        entities.iter().copied().filter(|&entity| marked.contains(entity)).collect();
    entities.retain(|&entity| {
        marked.contains(entity)
            || parents.iter_ancestors(entity).any(|parent| marked.contains(parent))
    });
    entities.extend(roots.into_iter().flat_map(|root| children.iter_descendants(root)));

    for entity in entities {
        if let Ok((point, spot)) = lamps.get(entity) {
            let point = point.map(|lamp| FullyOn { intensity: lamp.intensity, range: lamp.range });
            let spot = spot.map(|lamp| FullyOn { intensity: lamp.intensity, range: lamp.range });
            if let Some(fully_on) = point.or(spot) {
                commands.entity(entity).try_insert(fully_on);
                switchboard.level = None;
            }
        }
        if let Ok(handle) = meshes.get(entity)
            && !switchboard.materials.contains_key(&handle.id())
            && let Some(material) = materials.get(handle)
            && material.emissive.to_vec3() != Vec3::ZERO
        {
            switchboard.materials.insert(handle.id(), material.emissive);
            switchboard.level = None;
        }
    }
}

/// Sets every connected lamp and material, if the time of day or the connections have changed.
fn switch(
    mut switchboard: ResMut<Switchboard>,
    mut lamps: Query<(&FullyOn, Option<&mut PointLight>, Option<&mut SpotLight>)>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    daylight: Res<Daylight>,
) {
    let level = (daylight.lamps() * STEPS).round() / STEPS;
    if switchboard.level.replace(level) == Some(level) {
        return;
    }
    for (fully_on, point, spot) in &mut lamps {
        let intensity = fully_on.intensity * level;
        // A lamp with no range is in no cluster, and so costs no pixel anything.
        let range = if level > 0.0 { fully_on.range } else { 1e-3 };
        if let Some(mut lamp) = point {
            lamp.intensity = intensity;
            lamp.range = range;
        }
        if let Some(mut lamp) = spot {
            lamp.intensity = intensity;
            lamp.range = range;
        }
    }
    switchboard.materials.retain(|&id, fully_on| {
        let Some(mut material) = materials.get_mut(id) else { return false };
        let emissive = (*fully_on * level).with_alpha(fully_on.alpha);
        if material.emissive != emissive {
            material.emissive = emissive;
        }
        true
    });
}
