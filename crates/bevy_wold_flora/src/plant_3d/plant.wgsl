// The vertex shader of 3D plants: Bevy's own, with the wind added. The main pass, the prepass
// and shadows all use it, so they agree.
#import bevy_pbr::{mesh_functions, view_transformations::position_world_to_clip}
#import bevy_wold::wind::{Wind, wind_displacement}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::Vertex
#import bevy_render::globals::Globals
@group(0) @binding(1) var<uniform> globals: Globals;
#else
#import bevy_pbr::{forward_io::Vertex, mesh_view_bindings::globals}
#endif

// Bevy's `VertexOutput` for each pass, with an invariant position. Without that, a compiler may round
// the sway differently in the prepass and the main pass, and the plant would fail its own depth test.
struct VertexOutput {
    @builtin(position) @invariant position: vec4<f32>,
#ifdef PREPASS_PIPELINE
    @location(0) uv: vec2<f32>,
    @location(1) uv_b: vec2<f32>,
#ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    @location(2) world_normal: vec3<f32>,
#ifdef VERTEX_TANGENTS
    @location(3) world_tangent: vec4<f32>,
#endif
#endif
    @location(4) world_position: vec4<f32>,
#ifdef MOTION_VECTOR_PREPASS
    @location(5) previous_world_position: vec4<f32>,
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    @location(6) unclipped_depth: f32,
#endif
    @location(7) instance_index: u32,
    @location(8) color: vec4<f32>,
#ifdef VISIBILITY_RANGE_DITHER
    @location(9) @interpolate(flat) visibility_range_dither: i32,
#endif
#else
    @location(0) world_position: vec4<f32>,
    @location(1) world_normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) uv_b: vec2<f32>,
#ifdef VERTEX_TANGENTS
    @location(4) world_tangent: vec4<f32>,
#endif
    @location(5) color: vec4<f32>,
    @location(6) @interpolate(flat) instance_index: u32,
#ifdef VISIBILITY_RANGE_DITHER
    @location(7) @interpolate(flat) visibility_range_dither: i32,
#endif
#endif
}

// Mirrors `PlantUniform` in `material.rs`.
struct PlantUniform {
    wind: Wind,
    // The metres that a gale moves the top of the trunk (x), the tip of a branch (y) and a leaf (z).
    sway: vec3<f32>,
    grown_height: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> plant: PlantUniform;

// A vertex's world position, with the wind applied. `sway_weights` say how much it moves with
// its branch (x) and its leaf (y).
fn swayed_position(local: vec3<f32>, sway_weights: vec2<f32>, world_from_local: mat4x4<f32>, time: f32) -> vec4<f32> {
    let scale = length(world_from_local[1].xyz);
    let foot = world_from_local[3].xz;

    // The trunk bends as the square of the height. Branches and leaves move less near the foot,
    // so those of a young plant move as little as it is small.
    let height_share = clamp(local.y / plant.grown_height, 0.0, 1.2);
    let size_share = min(length(local) * 4.0 / plant.grown_height, 1.0);
    let sway = plant.sway * vec3(height_share * height_share, sway_weights * size_share) * scale;

    // Phases vary smoothly along a slanted axis, so that neighbouring vertices move together.
    let phase_metres = dot(local, vec3(0.9, 0.6, 1.1));
    let phases = vec2(phase_metres / plant.grown_height, phase_metres * 0.055 / plant.sway.z);

    let offset = wind_displacement(plant.wind, foot, sway, phases, local.y * scale, time);
    return world_from_local * vec4(local, 1.0) + vec4(offset, 0.0);
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);
    out.world_position = swayed_position(in.position, in.uv_b, world_from_local, globals.time);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.uv = in.uv;
    out.uv_b = in.uv_b;
    out.color = in.color;
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    // A shadow caster in front of the light's near plane is flattened onto it.
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif

    // The wind does not turn normals. A prepass has them only if the camera asks.
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
#ifdef VERTEX_TANGENTS
    out.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, in.tangent, in.instance_index);
#endif
#endif
#ifdef MOTION_VECTOR_PREPASS
    // Motion vectors include the sway, so the vertex is placed again for the frame before.
    let previous_world_from_local = mesh_functions::get_previous_world_from_local(in.instance_index);
    out.previous_world_position = swayed_position(in.position, in.uv_b, previous_world_from_local, globals.time - globals.delta_time);
#endif
#else
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
#ifdef VERTEX_TANGENTS
    out.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, in.tangent, in.instance_index);
#endif
#endif

    out.instance_index = in.instance_index;
#ifdef VISIBILITY_RANGE_DITHER
    // Levels of detail crossfade by dithering.
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance_index, world_from_local[3]);
#endif
    return out;
}
