// The dome's uniform, the colour of the clear sky, and noise.
#define_import_path wold::sky

#import bevy_pbr::{
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types::pbr_input_new,
}

// Mirrors `SkyUniform` in `materials.rs`. Colours are linear, and before the camera's exposure.
struct SkyUniform {
    // The unit vector towards the sun.
    to_sun: vec3<f32>,
    // The share of the sky that has cloud, from 0 to 1.
    cloud_cover: f32,
    sun_color: vec3<f32>,
    zenith_color: vec3<f32>,
    horizon_color: vec3<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> sky: SkyUniform;

// The cloudless sky's colour in a direction, without the sun's disc. At the horizon it is exactly
// the colour of the haze, so that far ground melts into it.
fn clear_sky_color(direction: vec3<f32>) -> vec3<f32> {
    let height = max(direction.y, 0.0);
    // The horizon's colour fades upwards, in a thin band and a wide one.
    let horizon_share = 0.55 * exp(-height * 11.0) + 0.45 * exp(-height * 3.2);
    // The sun has a wide glow and a narrow one, which fade out towards the horizon.
    let cos_sun = max(dot(direction, sky.to_sun), 0.0);
    let glow = 0.03 * pow(cos_sun, 6.0) + 0.09 * pow(cos_sun, 90.0);
    return mix(sky.zenith_color, sky.horizon_color, horizon_share) + sky.sun_color * glow * smoothstep(0.0, 0.15, height);
}

// A random number from 0 to 1 for each lattice point. It repeats after `period`, a power of two.
fn lattice_hash(cell: vec2<i32>, period: i32) -> f32 {
    let wrapped = vec2<u32>(cell & vec2(period - 1));
    var bits = wrapped.x * 0x27d4eb2fu + wrapped.y * 0x165667b1u + 0x61c88647u;
    bits = (bits ^ (bits >> 15u)) * 0x85ebca77u;
    bits = (bits ^ (bits >> 13u)) * 0xc2b2ae3du;
    // A float holds the top 24 bits exactly.
    return f32(bits >> 8u) / 16777216.0;
}

struct NoiseSample {
    // From 0 to 1.
    value: f32,
    gradient: vec2<f32>,
}

// Value noise and its analytic gradient. It repeats after `period`, a power of two.
fn value_noise(position: vec2<f32>, period: i32) -> NoiseSample {
    let cell = vec2<i32>(floor(position));
    let in_cell = fract(position);
    let weight = in_cell * in_cell * (3.0 - 2.0 * in_cell);
    let weight_derivative = 6.0 * in_cell * (1.0 - in_cell);

    // The cell's four corners, as the coefficients of a bilinear polynomial.
    let base = lattice_hash(cell, period);
    let along_x = lattice_hash(cell + vec2(1, 0), period) - base;
    let along_y = lattice_hash(cell + vec2(0, 1), period) - base;
    let twist = lattice_hash(cell + vec2(1, 1), period) - base - along_x - along_y;

    let value = base + along_x * weight.x + along_y * weight.y + twist * weight.x * weight.y;
    let gradient = weight_derivative * (vec2(along_x, along_y) + twist * weight.yx);
    return NoiseSample(value, gradient);
}

// Applies Bevy's tone mapping, and no fog, to a colour that has been exposed.
fn post_process(color: vec3<f32>, frag_coord: vec4<f32>) -> vec3<f32> {
    var pbr = pbr_input_new();
    pbr.frag_coord = frag_coord;
    pbr.material.flags = 0u;
    return main_pass_post_lighting_processing(pbr, vec4(color, 1.0)).rgb;
}
