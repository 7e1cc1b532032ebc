// A 3D plant's vertices. The main pass, the prepass and shadows all use it, so they agree.
#import bevy_pbr::{mesh_functions, view_transformations::position_world_to_clip}
#import bevy_wold::wind::{Wind, blown}

#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_io::{Vertex, VertexOutput}
#import bevy_render::globals::Globals
@group(0) @binding(1) var<uniform> globals: Globals;
#else
#import bevy_pbr::{forward_io::{Vertex, VertexOutput}, mesh_view_bindings::globals}
#endif

struct Swaying {
    wind: Wind,
    // A gale's reach for trunk, branch and leaf, and then the grown plant's height.
    sway: vec4<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> plant: Swaying;

fn placed(local: vec3<f32>, weights: vec2<f32>, world_from_local: mat4x4<f32>, time: f32) -> vec4<f32> {
    let scale = length(world_from_local[1].xyz);
    let rise = clamp(local.y / plant.sway.w, 0.0, 1.2);
    // A young plant is small, and its leaves move as little.
    let youth = min(length(local) * 4.0 / plant.sway.w, 1.0);
    let reach = plant.sway.xyz * vec3(rise * rise, weights * youth) * scale;
    let span = dot(local, vec3(0.9, 0.6, 1.1));
    let phases = vec2(span / plant.sway.w, span * 0.055 / plant.sway.z);
    let moved = blown(plant.wind, world_from_local[3].xz, reach, phases, local.y * scale, time);
    return world_from_local * vec4(local, 1.0) + vec4(moved, 0.0);
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
    let world_from_local = mesh_functions::get_world_from_local(in.instance_index);
    out.world_position = placed(in.position, in.uv_b, world_from_local, globals.time);
    out.position = position_world_to_clip(out.world_position.xyz);
    out.uv = in.uv;
    out.uv_b = in.uv_b;
    out.color = in.color;
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif

#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS_OR_DEFERRED_PREPASS
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
#ifdef VERTEX_TANGENTS
    out.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, in.tangent, in.instance_index);
#endif
#endif
#ifdef MOTION_VECTOR_PREPASS
    let previous = mesh_functions::get_previous_world_from_local(in.instance_index);
    out.previous_world_position = placed(in.position, in.uv_b, previous, globals.time - globals.delta_time);
#endif
#else
    out.world_normal = mesh_functions::mesh_normal_local_to_world(in.normal, in.instance_index);
#ifdef VERTEX_TANGENTS
    out.world_tangent = mesh_functions::mesh_tangent_local_to_world(world_from_local, in.tangent, in.instance_index);
#endif
#endif

#ifdef VERTEX_OUTPUT_INSTANCE_INDEX
    out.instance_index = in.instance_index;
#endif
#ifdef VISIBILITY_RANGE_DITHER
    out.visibility_range_dither = mesh_functions::get_visibility_range_dither_level(in.instance_index, world_from_local[3]);
#endif
    return out;
}
