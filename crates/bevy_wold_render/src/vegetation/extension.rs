//! Lets a game extend vegetation with shaders and bindings of its own.

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::pbr::MaterialExtension;
use bevy::prelude::*;
use bevy::render::RenderApp;

use super::renderer::VegetationRenderer;
use crate::extension::add_extension;

/// Gives all vegetation a vertex or a fragment shader of the game's, with the bindings of a [`VegetationExtension`].
///
/// `E` names either shader or both. The vertex shader serves every pass, and meshes and impostors alike:
///
/// ```wgsl
/// #import wold::vegetation::{
///     bindings::Varyings,
///     output::PlantOutput,
///     plant::{plant_output, plant_pbr, plant_vertex, project},
///     types::VertexInput,
/// }
///
/// @vertex
/// fn vertex(in: VertexInput) -> Varyings {
///     var plant = plant_vertex(in);
///     // Move `plant.position`, and `plant.previous_position` for motion vectors.
///     return project(plant);
/// }
///
/// @fragment
/// fn fragment(in: Varyings) -> PlantOutput {
///     var pbr = plant_pbr(in);
///     // Change `pbr` as for a `StandardMaterial`.
///     return plant_output(in, pbr);
/// }
/// ```
///
/// Positions are relative to the origin. An app has at most one extension of vegetation.
#[derive(Debug)]
pub struct VegetationExtensionPlugin<E> {
    max_displacement: f32,
    extension: PhantomData<E>,
}

impl<E> Default for VegetationExtensionPlugin<E> {
    fn default() -> Self {
        Self::moving_vertices_by(0.0)
    }
}

impl<E> VegetationExtensionPlugin<E> {
    /// For a vertex shader that moves a vertex by up to so many metres, which culling then allows for.
    pub fn moving_vertices_by(metres: f32) -> Self {
        Self { max_displacement: metres, extension: PhantomData }
    }
}

/// The values that a [`VegetationExtensionPlugin`]'s shaders get. Changes apply at once.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct VegetationExtension<E: MaterialExtension>(pub E);

/// The most metres by which the game's vertex shader moves a vertex. It is in the render world.
#[derive(Resource)]
pub(super) struct MaxDisplacement(pub(super) f32);

impl<E: MaterialExtension + Default> Plugin for VegetationExtensionPlugin<E>
where
    E::Data: Copy + Eq + Hash,
{
    fn build(&self, app: &mut App) {
        app.init_resource::<VegetationExtension<E>>();
        if crate::has_renderer(app) {
            add_extension::<VegetationRenderer, VegetationExtension<E>, E>(app, "vegetation");
            app.sub_app_mut(RenderApp).insert_resource(MaxDisplacement(self.max_displacement));
        }
    }
}
