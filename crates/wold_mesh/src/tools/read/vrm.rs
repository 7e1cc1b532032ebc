//! Reads the expressions of VRM 0.x and 1.0 avatars.
//!
//! An expression binds any morph targets, whatever their names, each at a weight. Here each one
//! becomes a morph target of its own, such as `VRM.happy`, which a face knows by that name.

use glam::Vec3;
use serde_json::Value;

use super::primitive::MAX_MORPHS;
use super::warnings::{LEAVE_OUT, Warnings};
use crate::{Geometry, Morph};

/// One expression's share of one mesh.
struct MeshExpression {
    /// The index of the mesh in the file.
    mesh: usize,
    /// The preset's name, such as `happy`.
    name: String,
    /// Each bound morph target's index, and its weight from 0 to 1.
    binds: Vec<(usize, f32)>,
}

/// The preset expressions of an avatar. Any other model has none.
#[derive(Default)]
pub(super) struct Expressions(Vec<MeshExpression>);

/// The items of a JSON array. Anything else has none.
fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

impl Expressions {
    pub(super) fn read(json: &Value, warnings: &mut Warnings) -> Self {
        let mut expressions = Self::default();
        let mut changes_materials = false;

        // VRM 1.0 binds the mesh of a node, by weights up to 1.
        let presets = json["extensions"]["VRMC_vrm"]["expressions"]["preset"].as_object();
        for (name, preset) in presets.into_iter().flatten() {
            for bind in items(&preset["morphTargetBinds"]) {
                let node = bind["node"].as_u64().map(|node| &json["nodes"][node as usize]);
                expressions.add(name, node.and_then(|node| node["mesh"].as_u64()), bind, 1.0);
            }
            changes_materials |= items(&preset["materialColorBinds"]).next().is_some();
            changes_materials |= items(&preset["textureTransformBinds"]).next().is_some();
        }

        // VRM 0.x binds a mesh, by weights up to 100. What is no preset goes by its own name.
        let groups = &json["extensions"]["VRM"]["blendShapeMaster"]["blendShapeGroups"];
        for group in items(groups).filter(|_| presets.is_none()) {
            let preset =
                group["presetName"].as_str().filter(|name| !matches!(*name, "" | "unknown"));
            let Some(name) = preset.or(group["name"].as_str()) else { continue };
            for bind in items(&group["binds"]) {
                expressions.add(name, bind["mesh"].as_u64(), bind, 100.0);
            }
            changes_materials |= items(&group["materialValues"]).next().is_some();
        }
        if changes_materials {
            warnings
                .add("some VRM expressions change materials, which Wold does not show", LEAVE_OUT);
        }
        expressions
    }

    /// Adds one bind of the expression `name`. Its weight counts up to `full_weight`.
    fn add(&mut self, name: &str, mesh: Option<u64>, bind: &Value, full_weight: f64) {
        let (Some(mesh), Some(target)) = (mesh, bind["index"].as_u64()) else { return };
        let mesh = mesh as usize;
        let weight = bind["weight"].as_f64().unwrap_or(full_weight) / full_weight;
        let bind = (target as usize, weight.clamp(0.0, 1.0) as f32);

        // An expression's binds come one after another, so only the latest entries can be its own.
        let mut own = self.0.iter_mut().rev().take_while(|known| known.name == name);
        match own.find(|known| known.mesh == mesh) {
            Some(known) => known.binds.push(bind),
            None => self.0.push(MeshExpression { mesh, name: name.to_owned(), binds: vec![bind] }),
        }
    }

    /// Appends a morph target for each expression that moves the file's `mesh`, to a geometry of it.
    pub(super) fn append_morphs(
        &self,
        mesh: usize,
        geometry: &mut Geometry,
        warnings: &mut Warnings,
    ) {
        let own_count = geometry.morphs.len();
        for expression in
            self.0.iter().filter(|expression| expression.mesh == mesh && own_count > 0)
        {
            if geometry.morphs.len() == MAX_MORPHS {
                let cause = format!(
                    "a mesh's morph targets and VRM expressions are more than {MAX_MORPHS}, so some expressions are left out"
                );
                warnings.add(cause, "remove the shape keys that it does not use");
                return;
            }
            let mut sum = Morph { name: format!("VRM.{}", expression.name), ..Morph::default() };
            for &(target, weight) in
                expression.binds.iter().filter(|(target, _)| *target < own_count)
            {
                add_weighted(&mut sum, &geometry.morphs[target], weight);
            }
            geometry.morphs.push(sum);
        }
    }
}

/// Adds `weight` times a morph target's offsets to those of `sum`.
fn add_weighted(sum: &mut Morph, morph: &Morph, weight: f32) {
    for (sums, offsets) in sum.offsets.iter_mut().zip(&morph.offsets) {
        sums.resize(sums.len().max(offsets.len()), [0.0; 3]);
        for (sum, &offset) in sums.iter_mut().zip(offsets) {
            *sum = (Vec3::from(*sum) + weight * Vec3::from(offset)).into();
        }
    }
}

/// Whether a model is a VRM 0.x humanoid, which faces −z where glTF and VRM 1.0 face +z.
pub(super) fn faces_backwards(json: &Value) -> bool {
    let extensions = &json["extensions"];
    extensions["VRM"]["humanoid"].is_object() && extensions["VRMC_vrm"].is_null()
}
