// A plant or rock as a mesh.
#define_import_path wold::vegetation::mesh

#ifndef IMPOSTOR
#import bevy_pbr::mesh_view_bindings::view
#import bevy_wold::wind::wind_displacement
#import wold::terrain::season::{luminance, seasonal_grass}
#import wold::vegetation::{
    bindings::{
        frame, rotate_by_yaw, sample_nearest_mip, species, species_sampler, species_textures, tint_gain, PlantSurface,
        PlantVertex, Varyings,
    },
    seasons::{has_fallen, leaf_state, seasonal_leaf, BARE_FOLIAGE_TEXTURE, FOLIAGE_TEXTURE},
    types::{InstanceTransform, VertexInput},
}

// A flower that grew as wide as a tuft of grass does would stand out.
const MAX_FLOWER_WIDENING: f32 = 1.15;
// The texture index that stands for no normal map.
const NO_NORMAL_MAP: u32 = 0u;
// About how many leaves lie across the foliage's texture.
const LEAVES_ACROSS: f32 = 14.0;
// A rock takes on the ground's colour in this lowest share of its height.
const BURIED_SHARE: f32 = 0.55;
// This lowest share of an upright plant follows the slope. `batches.rs` has it too.
const ROOT_SHARE: f32 = 0.12;

fn unpack_transform(in: VertexInput) -> InstanceTransform {
    var transform: InstanceTransform;
    transform.foot = in.first.xyz;
    transform.scale = in.first.w;
    transform.yaw = in.second.x;
    transform.widening = in.second.y;
    transform.ground_slope = in.second.zw;
    transform.ground_color = in.third.xyz;
    transform.ground_blend = in.third.w;
    transform.fade = in.fourth.xy;
    transform.tint = in.fourth.z;
    transform.brightness = in.fourth.w;
    return transform;
}

// How far the wind moves a vertex at a time. It matches how `bevy_wold_flora` moves a single plant.
fn wind_offset(in: VertexInput, transform: InstanceTransform, time: f32) -> vec3<f32> {
    // The trunk bends more towards its top, and branches and leaves near the foot hardly move.
    let height_share = clamp(in.position.y / species.height, 0.0, 1.2);
    let freedom = min(length(in.position) * 4.0 / species.height, 1.0);
    let weights = vec3(height_share * height_share, vec2<f32>(in.wind_and_textures.xy) / 255.0 * freedom);
    let sway = species.sway * weights * transform.scale;

    // Phases vary across the plant, slowly for branches and quickly for leaves, and between plants by their yaw.
    let across = dot(in.position, vec3(0.9, 0.6, 1.1));
    let phases = vec2(across / species.height, across * 0.055 / max(species.sway.z, 1e-4)) + transform.yaw;
    return wind_displacement(frame.wind, transform.foot.xz, sway, phases, in.position.y * transform.scale, time);
}

// What multiplies a vertex's texture. `ground_blend` is how far it has blended into the ground, from 0 to 1.
fn vertex_color(in: VertexInput, transform: InstanceTransform, ground_blend: f32) -> vec3<f32> {
    // The gain that tints a leaf, and for a detail turns the species' mean colour into the ground's.
    let own_gain = tint_gain(transform.tint);
    let ground_gain = transform.ground_color / species.color * own_gain / species.untinted_gain;
    let has_ground_color = any(transform.ground_color > vec3(0.0));
    let is_buried = species.lies_flat * (1.0 - smoothstep(0.0, BURIED_SHARE, in.position.y / species.height));
    let near_share = max(0.5 * species.is_grass_tuft, 0.85 * is_buried);
    let ground_share = mix(near_share, 1.0, ground_blend) * f32(has_ground_color);
    let gain = mix(own_gain, ground_gain, ground_share);

    // Blades cast no shadows, so a darker colour stands for the shade that they give one another.
    let blade_shade = mix(vec3(1.0), vec3(0.64, 0.73, 0.66), species.is_grass_tuft);
    let painted = 2.0 * in.color.rgb * in.color.rgb * blade_shade;
    let own_color = mix(painted, vec3(0.86), 0.8 * ground_blend * species.is_grass_tuft);

    // Wood keeps its colour. A species with no leaves, such as a rock, is tinted all over.
    let is_tinted = max(in.normal.w, f32(species.leafiness == 0.0));
    let summer = own_color * mix(vec3(1.0), gain, is_tinted) * transform.brightness;
    // Grass dries as the ground does, and so does what has taken on the ground's colour.
    let seasonal = seasonal_grass(frame.season, summer * species.color) / species.color;
    return mix(summer, seasonal, max(species.is_grass_tuft, ground_share * species.lies_flat));
}

// A vector after the shortest rotation that takes the y axis to the unit vector `up`.
fn lean(vector: vec3<f32>, up: vec3<f32>) -> vec3<f32> {
    let axis = vec3(up.z, 0.0, -up.x);
    return vector * up.y + cross(axis, vector) + axis * dot(axis, vector) / (1.0 + up.y);
}

fn mesh_vertex(in: VertexInput) -> PlantVertex {
    let transform = unpack_transform(in);

    // Scale and turn the vertex about the foot.
    let widening = mix(min(transform.widening, MAX_FLOWER_WIDENING), transform.widening, species.is_grass_tuft);
    var offset = rotate_by_yaw(in.position * vec3(widening, 1.0, widening), transform.yaw) * transform.scale;

    // A trunk stays upright, and its roots are sheared to follow the slope.
    let is_aligned = species.alignment > 0.0;
    let is_root = 1.0 - smoothstep(0.0, ROOT_SHARE, in.position.y / species.height);
    let follows_slope = select(max(species.lies_flat, is_root), 0.0, is_aligned);
    offset.y += follows_slope * dot(transform.ground_slope, offset.xz);
    let sway = wind_offset(in, transform, frame.time);

    // A distant detail is lit as the ground is, so its normal turns upwards and then with the slope.
    let ground_blend = transform.ground_blend * max(species.is_grass_tuft, 0.5);
    var normal = mix(rotate_by_yaw(in.normal.xyz, transform.yaw), vec3(0.0, 1.0, 0.0), ground_blend);
    normal -= follows_slope * normal.y * vec3(transform.ground_slope.x, 0.0, transform.ground_slope.y);
    if is_aligned {
        let ground_normal = normalize(vec3(-transform.ground_slope.x, 1.0, -transform.ground_slope.y));
        let up = normalize(mix(vec3(0.0, 1.0, 0.0), ground_normal, species.alignment));
        offset = lean(offset, up);
        normal = lean(normal, up);
    }
    // Gusts bend a meadow's blades over, and their sides catch the light.
    let bend = species.is_grass_tuft * (1.0 - 0.5 * ground_blend) * 0.7;
    normal += bend * vec3(sway.x, 0.0, sway.z) / (species.height * max(transform.scale, 1e-3));

    var plant: PlantVertex;
    plant.position = transform.foot + offset + sway;
    plant.previous_position = plant.position;
#ifdef MOTION_VECTOR_PREPASS
    plant.previous_position = transform.foot + offset + wind_offset(in, transform, frame.previous_time);
#endif
    plant.foot = transform.foot;
    plant.height = species.height * transform.scale;
    plant.varyings.normal_and_leafiness = vec4(normal, in.normal.w);
    plant.varyings.color = vertex_color(in, transform, ground_blend);
    plant.varyings.uv = in.uv;
    plant.varyings.fade = transform.fade;
    plant.varyings.leaf_state = leaf_state(transform.yaw);
    plant.varyings.textures = in.wind_and_textures.zw;
    return plant;
}

// Whether a pixel is of a spray whose leaf there has fallen.
fn is_bare(in: Varyings) -> bool {
    return in.textures.x == FOLIAGE_TEXTURE && has_fallen(in.leaf_state, in.uv * LEAVES_ACROSS);
}

// How much of a pixel is leaf, from 0 to 1.
fn mesh_leafiness(in: Varyings) -> f32 {
    return select(in.normal_and_leafiness.w, 0.0, is_bare(in));
}

// The colour texture at a pixel.
fn mesh_texel(in: Varyings) -> vec4<f32> {
    let layer = select(in.textures.x, BARE_FOLIAGE_TEXTURE, is_bare(in));
#ifdef SHADOW_MAP
    return sample_nearest_mip(in.uv, layer);
#else
    return textureSampleBias(species_textures, species_sampler, in.uv, layer, view.mip_bias);
#endif
}

// The surface at a pixel whose `mesh_texel` has some colour.
fn mesh_surface(in: Varyings, texel_color: vec3<f32>) -> PlantSurface {
    var normal = normalize(in.normal_and_leafiness.xyz);
#ifndef PREPASS_PIPELINE
    let uv_dx = dpdx(in.uv) * exp2(view.mip_bias);
    let uv_dy = dpdy(in.uv) * exp2(view.mip_bias);
    let position_dx = dpdx(in.world_position);
    let position_dy = dpdy(in.world_position);
    let normal_map = in.textures.y;
    if normal_map != NO_NORMAL_MAP {
        // Vertices have no tangents. The directions in which u and v grow follow from the derivatives.
        let handedness = sign(determinant(mat2x2(uv_dx, uv_dy)));
        let right = normalize((position_dx * uv_dy.y - position_dy * uv_dx.y) * handedness + 1e-12);
        let down = normalize((position_dy * uv_dx.x - position_dx * uv_dy.x) * handedness + 1e-12);
        let bump = textureSampleGrad(species_textures, species_sampler, in.uv, normal_map, uv_dx, uv_dy).xyz * 2.0 - 1.0;
        normal = normalize(bump.x * right - bump.y * down + max(bump.z, 0.2) * normal);
    }
#endif
    let leafiness = mesh_leafiness(in);
    // Twigs do not take their leaves' tint.
    let summer = texel_color * select(in.color, vec3(luminance(in.color)), is_bare(in));
    let leaves = in.uv * LEAVES_ACROSS;
    let seasonal = seasonal_leaf(summer, in.leaf_state, leaves, length(fwidth(leaves)));
    return PlantSurface(in.world_position, normal, mix(summer, seasonal, leafiness), leafiness);
}
#endif
