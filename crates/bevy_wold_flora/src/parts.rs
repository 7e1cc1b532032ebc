//! The child entities that draw a plant.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

/// Marks a child that holds one of its parent plant's meshes or sprites.
#[derive(Component)]
struct PlantPart;

/// Spawns and despawns the children that draw a plant, and leaves the game's own children alone.
#[derive(SystemParam)]
pub(crate) struct PlantParts<'w, 's> {
    commands: Commands<'w, 's>,
    children: Query<'w, 's, &'static Children>,
    render_layers: Query<'w, 's, &'static RenderLayers>,
    parts: Query<'w, 's, (), With<PlantPart>>,
}

impl PlantParts<'_, '_> {
    /// Despawns every child that draws `plant`.
    pub(crate) fn despawn_all(&mut self, plant: Entity) {
        let Ok(children) = self.children.get(plant) else { return };
        for &child in children {
            if self.parts.contains(child) {
                self.commands.entity(child).try_despawn();
            }
        }
    }

    /// Spawns `part` as a child of `plant`, on the plant's render layers.
    pub(crate) fn spawn(&mut self, plant: Entity, part: impl Bundle) {
        let mut child = self.commands.spawn((part, PlantPart, ChildOf(plant)));
        if let Ok(layers) = self.render_layers.get(plant) {
            child.insert(layers.clone());
        }
    }
}

/// Despawns a plant's meshes when its component `T` is removed.
pub(crate) fn despawn_on_remove<T: Component>(removed: On<Remove, T>, mut parts: PlantParts) {
    parts.despawn_all(removed.entity);
}
