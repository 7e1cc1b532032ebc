//! Lets a game extend the ground with a fragment shader and bindings of its own.

use std::hash::Hash;
use std::marker::PhantomData;

use bevy::pbr::MaterialExtension;
use bevy::prelude::*;

use super::renderer::TerrainRenderer;
use crate::extension::add_extension;

/// Gives the ground a fragment shader of the game's, with the bindings of a [`TerrainExtension`].
///
/// `E` numbers its bindings from 100, and names only a fragment shader. That starts like this, and
/// changes `pbr` as it would a `StandardMaterial`'s:
///
/// ```wgsl
/// #import wold::terrain::{bindings::Varyings, shading::{ground_output, ground_pbr, GroundOutput}}
///
/// @fragment
/// fn fragment(in: Varyings) -> GroundOutput {
///     var pbr = ground_pbr(in);
///     return ground_output(in, pbr);
/// }
/// ```
///
/// Name it as the deferred fragment shader too, or screen-space reflections will miss the ground.
/// `in.world_position` is relative to the origin. An app has at most one extension of the ground.
#[derive(Debug)]
pub struct TerrainExtensionPlugin<E>(PhantomData<E>);

impl<E> Default for TerrainExtensionPlugin<E> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

/// The values that a [`TerrainExtensionPlugin`]'s shader gets. Changes apply at once.
#[derive(Resource, Clone, Debug, Default, Deref, DerefMut)]
pub struct TerrainExtension<E: MaterialExtension>(pub E);

impl<E: MaterialExtension + Default> Plugin for TerrainExtensionPlugin<E>
where
    E::Data: Copy + Eq + Hash,
{
    fn build(&self, app: &mut App) {
        app.init_resource::<TerrainExtension<E>>();
        if crate::has_renderer(app) {
            add_extension::<TerrainRenderer, TerrainExtension<E>, E>(app, "the ground");
        }
    }
}
