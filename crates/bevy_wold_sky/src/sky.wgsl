// The colour of the clear sky, and what the dome and the sea share.
#define_import_path wold::sky

#import bevy_pbr::{
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types::{pbr_input_new, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT},
}

struct Sky {
    to_sun: vec3<f32>,
    clouds: f32,
    sun: vec3<f32>,
    sea_level: f32,
    zenith: vec3<f32>,
    sea_clarity: f32,
    horizon: vec3<f32>,
    wave_offset: vec2<f32>,
    world_middle: vec2<f32>,
    world_half_size: vec2<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> sky: Sky;

// At the horizon it is exactly the colour of the haze, so that far ground melts into it.
fn clear_sky(direction: vec3<f32>) -> vec3<f32> {
    let up = max(direction.y, 0.0);
    let towards_sun = max(dot(direction, sky.to_sun), 0.0);
    let glow = 0.03 * pow(towards_sun, 6.0) + 0.09 * pow(towards_sun, 90.0);
    let low = 0.55 * exp(-up * 11.0) + 0.45 * exp(-up * 3.2);
    return mix(sky.zenith, sky.horizon, low) + sky.sun * glow * smoothstep(0.0, 0.15, up);
}

fn corner(at: vec2<i32>, period: i32) -> f32 {
    let wrapped = vec2<u32>(at & vec2(period - 1));
    var bits = wrapped.x * 0x27d4eb2fu + wrapped.y * 0x165667b1u + 0x61c88647u;
    bits = (bits ^ (bits >> 15u)) * 0x85ebca77u;
    return f32(((bits ^ (bits >> 13u)) * 0xc2b2ae3du) >> 8u) / 16777216.0;
}

// Value noise from 0 to 1, and its gradient. It repeats after `period`, a power of two.
fn billow(at: vec2<f32>, period: i32) -> vec3<f32> {
    let cell = vec2<i32>(floor(at));
    let f = fract(at);
    let t = f * f * (3.0 - 2.0 * f);
    let a = corner(cell, period);
    let east = corner(cell + vec2(1, 0), period) - a;
    let south = corner(cell + vec2(0, 1), period) - a;
    let twist = corner(cell + vec2(1, 1), period) - a - east - south;
    return vec3(a + east * t.x + south * t.y + twist * t.x * t.y, 6.0 * f * (1.0 - f) * (vec2(east, south) + twist * t.yx));
}

// Bevy's tone mapping, and its fog if asked, for a colour that has been exposed.
fn finish(color: vec3<f32>, pixel: vec4<f32>, position: vec3<f32>, fog: bool) -> vec3<f32> {
    var pbr = pbr_input_new();
    pbr.frag_coord = pixel;
    pbr.world_position = vec4(position, 1.0);
    pbr.material.flags = select(0u, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT, fog);
    return main_pass_post_lighting_processing(pbr, vec4(color, 1.0)).rgb;
}
