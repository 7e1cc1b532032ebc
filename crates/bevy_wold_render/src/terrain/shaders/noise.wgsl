// The value noise that varies the ground and what grows on it.
#define_import_path wold::terrain::noise

#import wold::terrain::bindings::terrain

// Height is mixed into noise coordinates by this much, so that noise does not streak down cliffs.
const HEIGHT_SKEW: vec2<f32> = vec2(0.6, -0.5);

// Four random numbers from 0 to 1 for a point of the noise's grid.
fn hash_point(point: vec2<i32>, period: i32) -> vec4<f32> {
    let wrapped = vec2<u32>(point & vec2(period - 1));
    var bits = (wrapped.x * 0x85ebca6bu) ^ (wrapped.y * 0xc2b2ae35u + 0x9e3779b9u);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return unpack4x8unorm((bits ^ (bits >> 13u)) * 0x297a2d39u);
}

// Four independent noises from 0 to 1. They repeat after `period`, which is a power of two.
fn value_noise(at: vec2<f32>, period: i32) -> vec4<f32> {
    let cell = vec2<i32>(floor(at));
    let t = smoothstep(vec2(0.0), vec2(1.0), fract(at));
    let north = mix(hash_point(cell, period), hash_point(cell + vec2(1, 0), period), t.x);
    let south = mix(hash_point(cell + vec2(0, 1), period), hash_point(cell + vec2(1, 1), period), t.x);
    return mix(north, south, t.y);
}

// Noise coordinates in metres that stay put when the origin shifts. They are rotated, so that the
// noise's grid does not line up with the world's.
fn noise_coordinates(world_position: vec3<f32>) -> vec2<f32> {
    let at = world_position.xz + terrain.noise_offset + world_position.y * HEIGHT_SKEW;
    return vec2(at.x + at.y * 0.5, at.y - at.x * 0.5);
}

// Noise with features about 64 m wide, at `noise_coordinates`.
fn broad_noise(coordinates: vec2<f32>) -> vec4<f32> {
    return value_noise(coordinates / 64.0, 512);
}

// Varies a colour's warmth and brightness by `broad_noise`. Pale ground, such as snow, varies less.
fn mottled(color: vec3<f32>, broad: vec4<f32>) -> vec3<f32> {
    let variation = vec3(0.34, 0.2, 0.16) * (broad.z - 0.5) + 0.14 * (broad.w - 0.5);
    return color * (1.0 + variation * saturate(1.0 - 3.0 * color.b));
}
