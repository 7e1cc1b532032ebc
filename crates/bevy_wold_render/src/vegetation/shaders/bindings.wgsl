// The bindings and varyings with which meshes and impostors are drawn, in every pass.
#define_import_path wold::vegetation::bindings

#import wold::vegetation::types::{FrameUniform, ImpostorTransform}

struct VariantSize {
    radius: f32,
    height: f32,
    padding: vec2<f32>,
}

// `species.rs` mirrors this, and says what each field holds.
struct SpeciesUniform {
    untinted_gain: vec3<f32>,
    is_grass_tuft: f32,
    tinted_gain: vec3<f32>,
    lies_flat: f32,
    sway: vec3<f32>,
    height: f32,
    color: vec3<f32>,
    leafiness: f32,
    variants: array<VariantSize, 8>,
    alignment: f32,
    leaf_fall: f32,
    spring_blossom: f32,
    first_bare_atlas: u32,
    summer_color: vec3<f32>,
    autumn_color: vec3<f32>,
    blossom_color: vec3<f32>,
    twig_color: vec3<f32>,
}

@group(2) @binding(0) var<uniform> frame: FrameUniform;
@group(2) @binding(1) var<uniform> species: SpeciesUniform;
// A mesh's textures, or an impostor's atlases.
@group(2) @binding(2) var species_textures: texture_2d_array<f32>;
@group(2) @binding(3) var species_sampler: sampler;
@group(2) @binding(4) var<storage> impostor_transforms: array<ImpostorTransform>;

struct Varyings {
    // Invariant, so that the main pass meets the depth pass's depth exactly.
    @builtin(position) @invariant position: vec4<f32>,
    // Relative to the floating origin.
    @location(0) world_position: vec3<f32>,
    // In a mesh's texture, or in the nearest view of an impostor's atlas.
    @location(1) uv: vec2<f32>,
    // The part of the dither's range, from 0 to 1, in which this level of detail shows.
    @location(2) @interpolate(flat) fade: vec2<f32>,
#ifdef MOTION_VECTOR_PREPASS
    @location(3) previous_world_position: vec3<f32>,
#endif
#ifdef IMPOSTOR
    // In the next nearest view of the atlas.
    @location(4) next_uv: vec2<f32>,
    // The weight of that view, from 0 to a half.
    @location(5) @interpolate(flat) next_share: f32,
    // What a depth of 1 in the atlas adds to the position.
    @location(6) @interpolate(flat) depth_axis: vec3<f32>,
    @location(7) @interpolate(flat) yaw: f32,
    @location(8) @interpolate(flat) variant: u32,
    @location(9) @interpolate(flat) color: vec3<f32>,
#else
    // The indices of its colour texture and its normal map.
    @location(4) @interpolate(flat) textures: vec2<u32>,
    // Centroids, since a thin blade's values would run wild at a pixel's middle outside it.
    @location(5) @interpolate(perspective, centroid) normal_and_leafiness: vec4<f32>,
    @location(6) @interpolate(perspective, centroid) color: vec3<f32>,
#endif
    // What `leaf_state` gives.
    @location(10) @interpolate(flat) leaf_state: vec3<f32>,
#ifdef SHADOW_MAP
    // The x and z at which the light that passes here reaches the level of the plant's foot.
    @location(11) fleck_position: vec2<f32>,
#endif
}

// A vertex of a plant or rock, before it is projected. Places are relative to the floating origin.
struct PlantVertex {
    position: vec3<f32>,
    // Where it was a frame ago. It is `position` in a pass that has no motion vectors.
    previous_position: vec3<f32>,
    // Where the plant stands.
    foot: vec3<f32>,
    // The plant's height, in metres.
    height: f32,
    // Whether the wind moves the plant, as it does not a rock.
    sways: bool,
    // All else that the fragment shader gets.
    varyings: Varyings,
}

// A plant or rock at one pixel.
struct PlantSurface {
    // An impostor's lies off its quad, where its mesh's would.
    world_position: vec3<f32>,
    normal: vec3<f32>,
    color: vec3<f32>,
    // How much of it is leaf, from 0 to 1.
    leafiness: f32,
}

// Rotates a vector about the vertical, anticlockwise as seen from above.
fn rotate_by_yaw(local: vec3<f32>, yaw: f32) -> vec3<f32> {
    let turn = vec2(cos(yaw), sin(yaw));
    return vec3(dot(turn, local.xz), local.y, turn.x * local.z - turn.y * local.x);
}

// What multiplies the colour of an instance with a tint from 0 to 1.
fn tint_gain(tint: f32) -> vec3<f32> {
    return mix(species.untinted_gain, species.tinted_gain, tint);
}

// Samples the one mip level that suits the pixel best, which is all that a shadow needs.
fn sample_nearest_mip(uv: vec2<f32>, layer: u32) -> vec4<f32> {
    let texels = uv * vec2<f32>(textureDimensions(species_textures));
    let dx = dpdx(texels);
    let dy = dpdy(texels);
    let mip = round(0.25 * log2(dot(dx, dx) * dot(dy, dy) + 1e-20));
    return textureSampleLevel(species_textures, species_sampler, uv, layer, mip);
}
