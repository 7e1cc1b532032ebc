//! The handles that a model is spawned from.

use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::camera::primitives::Aabb;
use bevy::math::bounding::BoundingSphere;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use wold_mesh::{LodLevel, Model};

use crate::{MaterialSlot, ModelAnimations};

/// The meshes of one primitive, which several models may share.
#[derive(Clone)]
pub(crate) struct GeometryAssets {
    /// Its LODs, from the finest.
    pub(crate) levels: Arc<[LodLevel<Handle<Mesh>>]>,
    pub(crate) bounds: Aabb,
    pub(crate) is_skinned: bool,
    pub(crate) is_morphed: bool,
}

/// All that is needed to spawn a model. The lists are in the order that its nodes index them.
pub(crate) struct ModelAssets {
    pub(crate) model: Model,
    pub(crate) geometries: Vec<GeometryAssets>,
    /// For each geometry that the world mirrors, a copy with reversed winding.
    pub(crate) mirrored_geometries: Vec<Option<GeometryAssets>>,
    /// Whether each node's mesh is mirrored within the model.
    pub(crate) is_mesh_mirrored: Vec<bool>,
    pub(crate) materials: Vec<Handle<StandardMaterial>>,
    /// The name of each material.
    pub(crate) slots: Vec<MaterialSlot>,
    /// The inverse bind poses of each skin.
    pub(crate) bind_poses: Vec<Handle<SkinnedMeshInverseBindposes>>,
    pub(crate) animations: Option<AnimationAssets>,
    pub(crate) levels: Option<AuthoredLevels>,
}

impl ModelAssets {
    /// The geometry with an index, wound so that its front faces stay in front if it `is_mirrored`.
    pub(crate) fn geometry(&self, index: usize, is_mirrored: bool) -> &GeometryAssets {
        match &self.mirrored_geometries[index] {
            Some(mirrored) if is_mirrored => mirrored,
            _ => &self.geometries[index],
        }
    }
}

/// What an animated model needs in order to play its clips.
pub(crate) struct AnimationAssets {
    pub(crate) graph: AnimationGraphHandle,
    pub(crate) clips: ModelAnimations,
    /// The animation target of each node.
    pub(crate) targets: Vec<AnimationTargetId>,
}

/// The levels of detail that an artist has put in a model.
pub(crate) struct AuthoredLevels {
    /// The level of each node's mesh, or `None` for one that is in every level.
    pub(crate) of_nodes: Vec<Option<u8>>,
    pub(crate) count: usize,
    /// The bounds of the whole model.
    pub(crate) bounds: BoundingSphere,
}

impl AuthoredLevels {
    /// Measures a model whose nodes have the given levels. It is `None` if none has one.
    pub(crate) fn new(
        of_nodes: Vec<Option<u8>>,
        model: &Model,
        geometries: &[GeometryAssets],
    ) -> Option<Self> {
        let coarsest = of_nodes.iter().flatten().max()?;
        let mut min = Vec3A::INFINITY;
        let mut max = Vec3A::NEG_INFINITY;
        for (node, model_from_mesh) in model.nodes.iter().zip(model.model_from_meshes()) {
            for part in &node.parts {
                let Aabb { center, half_extents } = geometries[part.geometry].bounds;
                let center = model_from_mesh.transform_point3a(center);
                let half_extents = model_from_mesh.abs().transform_vector3a(half_extents);
                min = min.min(center - half_extents);
                max = max.max(center + half_extents);
            }
        }
        let bounds = BoundingSphere::new(min.midpoint(max), min.distance(max) / 2.0);
        Some(Self { count: usize::from(*coarsest) + 1, of_nodes, bounds })
    }
}
