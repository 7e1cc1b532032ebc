// 2D plants: unlit, and coloured by distance from the foot.
#import bevy_sprite::{mesh2d_functions, mesh2d_view_bindings::{globals, view}}
#import bevy_wold::wind::{Wind, blown}
#ifdef TONEMAP_IN_SHADER
#import bevy_core_pipeline::tonemapping
#endif
#import bevy_render::color_operations::{linear_rgb_to_oklab, linear_to_srgb, srgb_to_linear}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> wind: Wind;

struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @location(0) position: vec3<f32>,
    @location(1) near_color: vec4<f32>,
    @location(2) far_color: vec4<f32>,
    // A gale's reach for trunk, branch and leaf, and then the distance.
    @location(3) sway: vec4<f32>,
    @location(4) phases: vec2<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    // Multisampling would otherwise run colours on past the edges of tiny leaves.
    @location(0) @interpolate(perspective, centroid) srgb: vec3<f32>,
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    let world_from_local = mesh2d_functions::get_world_from_local(in.instance_index);
    // Gusts are measured in the plants' own metres, however the game scales them.
    let axis = world_from_local[0].xy;
    let mirror = select(1.0, -1.0, axis.x < 0.0);
    let place = vec2(world_from_local[3].x / max(length(axis), 1e-6) + in.position.x * mirror, 0.0);
    let moved = blown(wind, place, in.sway.xyz, in.phases, in.position.y, globals.time);
    let local = vec4(in.position.x + moved.x * mirror, in.position.y + moved.y, 0.0, 1.0);
    let srgb = mix(in.near_color.rgb, in.far_color.rgb, in.sway.w);
    return Fragment(mesh2d_functions::mesh2d_position_local_to_clip(world_from_local, local), srgb);
}

@fragment
fn fragment(in: Fragment) -> @location(0) vec4<f32> {
    var color = vec4(srgb_to_linear(in.srgb), 1.0);
#ifdef TONEMAP_IN_SHADER
    color = tonemapping::tone_mapping(color, view.color_grading);
#endif
#ifdef SRGB_OUTPUT
    color = vec4(linear_to_srgb(color.rgb), 1.0);
#endif
#ifdef OKLAB_OUTPUT
    color = vec4(linear_rgb_to_oklab(color.rgb), 1.0);
#endif
    return color;
}
