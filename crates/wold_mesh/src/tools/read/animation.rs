//! Reads a glTF animation.

use std::collections::BTreeMap;

use gltf::Document;
use gltf::animation::Property;
use gltf::json::validation::Checked;

use super::ReadResult;
use super::accessor::read_floats;
use super::buffers::Buffers;
use crate::{Animation, Channel, Interpolation, Node, Track};

/// Reads the channels of a clip that move `nodes`, and leaves out the rest.
///
/// `node_indices` leads from a node's index in the file to its index in `nodes`.
pub(super) fn read_animation(
    document: &Document,
    clip: &gltf::Animation,
    nodes: &[Node],
    node_indices: &BTreeMap<usize, usize>,
    buffers: &Buffers,
) -> ReadResult<Animation> {
    let json_channels = &document.as_json().animations[clip.index()].channels;
    let mut channels = Vec::new();
    for (channel, json) in clip.channels().zip(json_channels) {
        // The `gltf` crate does not validate targets, and its getters panic on a bad one.
        let Some(&node) = node_indices.get(&json.target.node.value()) else { continue };
        let Checked::Valid(property) = json.target.path else { continue };

        let (track, numbers_per_value) = match property {
            Property::Translation => (Track::Translation, 3),
            Property::Rotation => (Track::Rotation, 4),
            Property::Scale => (Track::Scale, 3),
            Property::MorphTargetWeights => {
                (Track::Weights, target_count(&channel.target().node()))
            }
        };
        let sampler = channel.sampler();
        let (interpolation, values_per_key) = match sampler.interpolation() {
            gltf::animation::Interpolation::Step => (Interpolation::Step, 1),
            gltf::animation::Interpolation::Linear => (Interpolation::Linear, 1),
            gltf::animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
        };
        let times = read_floats(&sampler.input(), buffers)?;
        let mut values = read_floats(&sampler.output(), buffers)?;
        if numbers_per_value == 0 || times.is_empty() {
            continue;
        }
        if values.len() != times.len() * numbers_per_value * values_per_key {
            let index = clip.index();
            return Err(format!("animation {index} has more or fewer values than keyframes"));
        }
        if track == Track::Weights {
            // A VRM expression is a target that the file's animations do not know of.
            let weight_count = nodes[node].morph_weights.len();
            if weight_count == 0 {
                continue;
            }
            values = resized_rows(&values, numbers_per_value, weight_count);
        }
        channels.push(Channel { node, track, interpolation, times, values });
    }
    let name = match clip.name() {
        None | Some("") => format!("Animation{}", clip.index()),
        Some(name) => name.to_owned(),
    };
    Ok(Animation { name, channels })
}

/// The number of morph targets that the file gives a node's mesh.
fn target_count(node: &gltf::Node) -> usize {
    let primitives = node.mesh().into_iter().flat_map(|mesh| mesh.primitives());
    primitives.map(|primitive| primitive.morph_targets().len()).max().unwrap_or(0)
}

/// Rows of `old_width` numbers, each cut or padded with zeros to `new_width`.
fn resized_rows(values: &[f32], old_width: usize, new_width: usize) -> Vec<f32> {
    let resized = |row: &[f32]| {
        let mut row = row.to_vec();
        row.resize(new_width, 0.0);
        row
    };
    values.chunks(old_width).flat_map(resized).collect()
}
