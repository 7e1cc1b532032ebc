// Draws 2D plants: unlit, coloured by their vertices, and moved by the wind.
#import bevy_sprite::{mesh2d_functions, mesh2d_view_bindings::{globals, view}}
#import bevy_wold::wind::{Wind, wind_displacement}
#ifdef TONEMAP_IN_SHADER
#import bevy_core_pipeline::tonemapping
#endif
#import bevy_render::color_operations::{linear_rgb_to_oklab, linear_to_srgb, srgb_to_linear}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> wind: Wind;

struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @location(0) position: vec3<f32>,
    // The sRGB colours at the plant's foot and at its tips.
    @location(1) foot_color: vec4<f32>,
    @location(2) tip_color: vec4<f32>,
    // How far along the wood the vertex is, from 0 at the foot to 1 at the tips.
    @location(3) distance_along_wood: f32,
    // The metres that a gale moves the vertex with its trunk (x), branch (y) and leaf (z).
    @location(4) sway: vec3<f32>,
    // Where in their swing its branch (x) and leaf (y) are, in turns.
    @location(5) phases: vec2<f32>,
}

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    // Without centroid sampling, multisampling would extrapolate colours past the edges of tiny leaves.
    @location(0) @interpolate(perspective, centroid) srgb: vec3<f32>,
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    let world_from_local = mesh2d_functions::get_world_from_local(in.instance_index);

    // Find the vertex's place in the gusts. It is measured in the plants' own metres, however the
    // game scales or mirrors them.
    let x_axis = world_from_local[0].xy;
    let mirror = select(1.0, -1.0, x_axis.x < 0.0);
    let entity_x = world_from_local[3].x / max(length(x_axis), 1e-6);
    let gust_position = vec2(entity_x + in.position.x * mirror, 0.0);

    // Move it, so that a mirrored plant leans the same way on screen as any other.
    let offset = wind_displacement(wind, gust_position, in.sway, in.phases, in.position.y, globals.time);
    let local = vec4(in.position.x + offset.x * mirror, in.position.y + offset.y, 0.0, 1.0);

    let srgb = mix(in.foot_color.rgb, in.tip_color.rgb, in.distance_along_wood);
    return VertexOutput(mesh2d_functions::mesh2d_position_local_to_clip(world_from_local, local), srgb);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    var color = vec4(srgb_to_linear(in.srgb), 1.0);
    // Tone mapping and the target's colour space follow Bevy's own 2D materials.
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
