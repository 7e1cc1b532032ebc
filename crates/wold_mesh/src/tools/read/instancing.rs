//! Reads `EXT_mesh_gpu_instancing`, which draws a node's mesh many times.

use glam::{Quat, Vec3, Vec4};
use gltf::{Accessor, Document};

use super::ReadResult;
use super::accessor::read_vectors;
use super::buffers::Buffers;

/// The most instances in one model. Each becomes a node.
const MAX_INSTANCES: usize = 100_000;

/// The scale, rotation and translation of each instance, relative to the node, if that is instanced.
///
/// `earlier_count` is how many instances the model's other nodes have.
pub(super) fn read_instances(
    node: &gltf::Node,
    earlier_count: usize,
    document: &Document,
    buffers: &Buffers,
) -> ReadResult<Option<Vec<(Vec3, Quat, Vec3)>>> {
    let Some(extension) = node.extension_value("EXT_mesh_gpu_instancing") else { return Ok(None) };
    let invalid = || format!("the instances of node {} are invalid", node.index());
    let accessor = |name: &str| -> ReadResult<Option<Accessor>> {
        let Some(index) = extension["attributes"].get(name) else { return Ok(None) };
        let found = index.as_u64().and_then(|index| document.accessors().nth(index as usize));
        found.map(Some).ok_or_else(invalid)
    };
    let scales = accessor("SCALE")?;
    let rotations = accessor("ROTATION")?;
    let translations = accessor("TRANSLATION")?;

    let accessors = [&scales, &rotations, &translations].into_iter().flatten();
    let counts: Vec<usize> = accessors.map(Accessor::count).collect();
    let Some(&count) = counts.first() else { return Ok(None) };
    if counts.iter().any(|&other| other != count) {
        return Err(invalid());
    }
    if count > MAX_INSTANCES - earlier_count {
        return Err(format!("it is past the limit of {MAX_INSTANCES} instances"));
    }

    let scales = read_or(scales, [1.0; 3], count, buffers)?;
    let rotations = read_or(rotations, Quat::IDENTITY.to_array(), count, buffers)?;
    let translations = read_or(translations, [0.0; 3], count, buffers)?;
    let instances = (0..count).map(|index| {
        (scales[index].into(), unit_rotation(rotations[index]), translations[index].into())
    });
    Ok(Some(instances.collect()))
}

/// A quaternion as a file has it, brought to unit length.
pub(super) fn unit_rotation(stored: [f32; 4]) -> Quat {
    Vec4::from(stored).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4)
}

/// An accessor's elements, or `count` copies of `default` if there is no accessor.
fn read_or<const N: usize>(
    accessor: Option<Accessor>,
    default: [f32; N],
    count: usize,
    buffers: &Buffers,
) -> ReadResult<Vec<[f32; N]>> {
    match accessor {
        Some(accessor) => read_vectors(&accessor, buffers),
        None => Ok(vec![default; count]),
    }
}
