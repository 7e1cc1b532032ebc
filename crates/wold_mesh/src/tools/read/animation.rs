//! Reads a glTF animation.

use std::collections::BTreeMap;

use gltf::Document;
use gltf::animation::Property;
use gltf::json::validation::Checked;

use super::ReadResult;
use super::accessor::read_floats;
use crate::{Animation, Channel, Interpolation, Node, Track};

/// Reads the channels of a clip that move `nodes`, and leaves out the rest.
///
/// `node_indices` leads from a node's index in the file to its index in `nodes`.
pub(super) fn read_animation(
    document: &Document,
    clip: &gltf::Animation,
    nodes: &[Node],
    node_indices: &BTreeMap<usize, usize>,
    buffers: &[Vec<u8>],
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
            Property::MorphTargetWeights => (Track::Weights, nodes[node].morph_weights.len()),
        };
        let sampler = channel.sampler();
        let (interpolation, values_per_key) = match sampler.interpolation() {
            gltf::animation::Interpolation::Step => (Interpolation::Step, 1),
            gltf::animation::Interpolation::Linear => (Interpolation::Linear, 1),
            gltf::animation::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
        };
        let times = read_floats(&sampler.input(), buffers)?;
        let values = read_floats(&sampler.output(), buffers)?;
        if numbers_per_value == 0 || times.is_empty() {
            continue;
        }
        if values.len() != times.len() * numbers_per_value * values_per_key {
            let index = clip.index();
            return Err(format!("animation {index} has more or fewer values than keyframes"));
        }
        channels.push(Channel { node, track, interpolation, times, values });
    }
    let name = match clip.name() {
        None | Some("") => format!("Animation{}", clip.index()),
        Some(name) => name.to_owned(),
    };
    Ok(Animation { name, channels })
}
