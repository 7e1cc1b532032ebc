// A level sea that follows the camera. The depth prepass says how much water lies behind it.

#import bevy_pbr::{
    mesh_view_bindings::{globals, lights, view},
    mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT,
    prepass_utils,
    shadows::fetch_directional_shadow,
    view_transformations::{depth_ndc_to_view_z, position_world_to_view},
}
#import wold::sky::{billow, clear_sky, finish, sky}

const DEEP: vec3<f32> = vec3(0.004, 0.028, 0.062);
const SHALLOW: vec3<f32> = vec3(0.03, 0.24, 0.23);
const FAR: f32 = 1e4;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) world_position: vec3<f32>,
}

@vertex
fn vertex(@location(0) offset: vec3<f32>) -> Varyings {
    let position = vec3(view.world_position.x + offset.x, sky.sea_level, view.world_position.z + offset.z);
    return Varyings(view.clip_from_world * vec4(position, 1.0), position);
}

// The waves' slope, and the variance of the slope of those too small to see.
fn waves(at: vec2<f32>, footprint: f32) -> vec3<f32> {
    var total = vec3(0.0, 0.0, 0.0015);
    var size = 64.0;
    // Whole-number turns keep the pattern's period.
    var across = vec2(1.0, 1.0);
    for (var octave = 0; octave < 7; octave++) {
        let strength = select(0.07, 0.03, octave < 2);
        let shown = 1.0 - smoothstep(0.08, 0.3, footprint / size);
        total.z += (1.0 - shown) * strength * strength;
        if shown > 0.0 {
            let axes = mat2x2(across * 2.0, vec2(-across.y, across.x));
            let wave = billow(at * axes / size + globals.time * 1.1 / sqrt(size) * vec2(1.0, 0.2), i32(4096.0 / size));
            total += vec3(shown * strength * (axes * wave.yz) / length(across), 0.0);
        }
        size *= 0.5;
        across = select(vec2(1.0, 1.0), vec2(2.0, -1.0), (octave & 1) == 0);
    }
    return total;
}

// Metres of water between the surface and whatever is behind it.
fn water_behind(in: Varyings, view_z: f32) -> f32 {
#ifdef DEPTH_PREPASS
    let depth = prepass_utils::prepass_depth(in.position, 0u);
    let behind = (depth_ndc_to_view_z(depth) / view_z - 1.0) * distance(in.world_position, view.world_position);
    // With MSAA, the sample may have hit a ridge far in front.
    return select(FAR, clamp(behind, 0.0, FAR), depth > 0.0 && behind > 0.02 * view_z);
#else
    return FAR;
#endif
}

// How many times murkier the water is over a point of its bed. The bed fades out towards the world's edge, which would show as a line.
fn edge_murk(bed: vec2<f32>) -> f32 {
    let past = abs(bed - sky.world_middle) - sky.world_half_size;
    let margin = clamp(0.3 * min(sky.world_half_size.x, sky.world_half_size.y), 1.0, 200.0);
    return 1.0 / max(smoothstep(0.0, margin, abs(max(past.x, past.y))), 1e-3);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let at = in.world_position.xz + sky.wave_offset;
    let footprint = sqrt(length(dpdx(in.world_position)) * length(dpdy(in.world_position)));
    let wave = waves(at, footprint);
    let normal = normalize(vec3(-wave.x, 1.0, -wave.y));
    var to_eye = normalize(view.world_position - in.world_position);
    to_eye.y = abs(to_eye.y);

    let view_z = position_world_to_view(in.world_position).z;
    let water = water_behind(in, view_z);
    let depth = water * to_eye.y / sky.sea_clarity * edge_murk(in.world_position.xz - water * to_eye.xz);
    var sun = sky.sun;
    if (lights.directional_lights[0].flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u {
        sun *= fetch_directional_shadow(0u, vec4(in.world_position, 1.0), vec3(0.0, 1.0, 0.0), view_z, in.position.xy);
    }
    let light = mix(sun, sky.sun, 0.3) * max(sky.to_sun.y, 0.0) / 3.1416 + 0.5 * (sky.zenith + sky.horizon);
    let body = mix(DEEP, SHALLOW, exp(-0.75 * depth)) * light;
    let murk = 1.0 - exp(-depth * (2.2 + 0.6 / (to_eye.y + 0.1)));

    // Unseen waves tilt towards the eye, so a far sea mirrors higher sky, and less of it.
    let unseen = sqrt(wave.z);
    let mirror = 0.02 + 0.98 * pow(1.0 - saturate(dot(normal, to_eye) + 1.1 * unseen), 5.0);
    let bounce = reflect(-to_eye, normal);
    let halfway = normalize(to_eye + sky.to_sun);
    let off_peak = halfway.xz / max(halfway.y, 0.01) + wave.xy;
    let glitter = exp(-dot(off_peak, off_peak) / wave.z) / wave.z * 0.003 / (to_eye.y + 0.15);
    let reflected = mirror * clear_sky(normalize(vec3(bounce.x, abs(bounce.y) + unseen, bounce.z))) + sun * glitter;

    let churn = billow(at / 2.0 + 0.1 * globals.time, 2048).x * 0.5 + billow(at * 2.0, 8192).x * 0.25 + billow(at / 16.0, 256).x;
    let surge = 0.5 + 0.5 * sin(depth * 70.0 + globals.time * 1.3 + 5.0 * churn);
    let foam = 0.8 * smoothstep(0.75, 1.25, smoothstep(0.11, 0.0, depth) * (0.35 + 0.5 * surge) + 0.45 * churn * smoothstep(0.2, 0.1, depth));

    let opacity = mix(1.0 - (1.0 - murk) * (1.0 - mirror), 1.0, foam);
    let color = mix(body * murk * (1.0 - mirror) + reflected, 0.75 * light, foam) / opacity;
    let shore = smoothstep(0.0, 0.006, depth);
    return vec4(finish(color * view.exposure, in.position, in.world_position, true), 1.0) * opacity * shore;
}
