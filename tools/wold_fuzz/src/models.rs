//! The reader of glTF models.

use std::path::Path;

use wold_core::Result;
use wold_mesh::Collision;
use wold_mesh::tools::{GltfFile, authored_levels, solids};

use crate::text::to_inputs;

/// A triangle with a skin, instances, a morph target, a VRM expression and an animation pointer.
pub(crate) fn gltf_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[r#"{"asset":{"version":"2.0"},"scenes":[{"nodes":[0,1]}],
"nodes":[{"name":"a_LOD0","mesh":0,"skin":0},{"name":"UCX_a","mesh":0,"extensions":{"EXT_mesh_gpu_instancing":{"attributes":{"SCALE":0}}}}],
"skins":[{"joints":[1]}],"materials":[{"extensions":{"KHR_materials_pbrSpecularGlossiness":{"glossinessFactor":0.5}}}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0,"JOINTS_0":1,"WEIGHTS_0":1},"material":0,"targets":[{"POSITION":0}]}]}],
"animations":[{"samplers":[{"input":2,"output":0}],"channels":[{"sampler":0,"target":{"path":"pointer","extensions":{"KHR_animation_pointer":{"pointer":"/nodes/1/scale"}}}}]}],
"accessors":[{"bufferView":0,"componentType":5121,"count":3,"type":"VEC3"},{"bufferView":0,"componentType":5121,"count":3,"type":"VEC4"},{"componentType":5126,"count":3,"type":"SCALAR"}],
"bufferViews":[{"buffer":0,"byteLength":12}],"buffers":[{"byteLength":12,"uri":"data:;base64,AQAAAAEAAAABAAAA"}],
"extensions":{"VRM":{"blendShapeMaster":{"blendShapeGroups":[{"presetName":"a","binds":[{"mesh":0,"index":0,"weight":50}]}]}}}}"#])
}

/// Reads an input as a model, and makes its colliders.
pub(crate) fn read_gltf(input: &[u8]) -> Result<()> {
    let scene = GltfFile::from_bytes(input, Path::new("fuzzed.gltf"))?.read()?;
    authored_levels(&scene.model);
    solids(&scene, Collision::Authored);
    solids(&scene, Collision::Box);
    Ok(())
}
