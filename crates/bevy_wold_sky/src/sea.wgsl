// A level sea that follows the camera. Waves only bend its normal, and the depth prepass says how
// much water lies behind each pixel. The output has premultiplied alpha.

#import bevy_pbr::{
    mesh_view_bindings::{globals, lights, view},
    mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT,
    prepass_utils,
    shadows::fetch_directional_shadow,
    view_transformations::{depth_ndc_to_view_z, position_world_to_view},
}
#import wold::sky::{clear_sky_color, post_process, sky, value_noise}

const DEEP_COLOR: vec3<f32> = vec3(0.004, 0.028, 0.062);
const SHALLOW_COLOR: vec3<f32> = vec3(0.03, 0.24, 0.23);
// The metres of water along a ray that meets no sea bed.
const OPEN_WATER: f32 = 1e4;
// Waves and foam repeat over this many metres. `materials.rs` has the same number.
const WAVE_PERIOD: f32 = 4096.0;
const WAVE_OCTAVES: i32 = 7;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    @location(0) world_position: vec3<f32>,
}

// Centres the disc under the camera, at sea level.
@vertex
fn vertex(@location(0) offset: vec3<f32>) -> VertexOutput {
    let position = vec3(view.world_position.x + offset.x, sky.sea_level, view.world_position.z + offset.z);
    return VertexOutput(view.clip_from_world * vec4(position, 1.0), position);
}

struct Waves {
    // The slope along x and z of the waves that are large enough to see.
    slope: vec2<f32>,
    // The variance of the slope of those that are too small, which act as roughness.
    slope_variance: f32,
}

// Sums octaves of drifting noise, from 64 metres down to 1. `pixel_size` is in metres.
fn sample_waves(position: vec2<f32>, pixel_size: f32) -> Waves {
    var waves = Waves(vec2(0.0), 0.0015);
    var wavelength = 64.0;
    // Octaves alternate between two headings. Whole-number axes keep the pattern's period.
    var heading = vec2(1.0, 1.0);
    for (var octave = 0; octave < WAVE_OCTAVES; octave++) {
        let steepness = select(0.07, 0.03, octave < 2);
        // An octave that nears the size of a pixel would alias, so it fades into roughness.
        let visibility = 1.0 - smoothstep(0.08, 0.3, pixel_size / wavelength);
        waves.slope_variance += (1.0 - visibility) * steepness * steepness;
        if visibility > 0.0 {
            // Crests are twice as long as they are wide, and longer waves travel faster.
            let axes = mat2x2(heading * 2.0, vec2(-heading.y, heading.x));
            let drift = globals.time * 1.1 / sqrt(wavelength) * vec2(1.0, 0.2);
            let noise = value_noise(position * axes / wavelength + drift, i32(WAVE_PERIOD / wavelength));
            waves.slope += visibility * steepness * (axes * noise.gradient) / length(heading);
        }
        wavelength *= 0.5;
        heading = select(vec2(1.0, 1.0), vec2(2.0, -1.0), (octave & 1) == 0);
    }
    return waves;
}

// The metres along the view ray from the surface to whatever is behind it.
fn water_along_ray(in: VertexOutput, view_z: f32) -> f32 {
#ifdef DEPTH_PREPASS
    let scene_depth = prepass_utils::prepass_depth(in.position, 0u);
    let metres = (depth_ndc_to_view_z(scene_depth) / view_z - 1.0) * distance(in.world_position, view.world_position);
    // With MSAA, the sample may have hit a ridge far in front, which says nothing about the water.
    let is_sea_bed = scene_depth > 0.0 && metres > 0.02 * view_z;
    return select(OPEN_WATER, clamp(metres, 0.0, OPEN_WATER), is_sea_bed);
#else
    return OPEN_WATER;
#endif
}

// How many times murkier the water is over a point of its bed. It hides the bed towards the
// world's edge, which would show as a line.
fn edge_murkiness(bed_position: vec2<f32>) -> f32 {
    let past_edges = abs(bed_position - sky.world_center) - sky.world_half_size;
    let edge_distance = abs(max(past_edges.x, past_edges.y));
    let margin = clamp(0.3 * min(sky.world_half_size.x, sky.world_half_size.y), 1.0, 200.0);
    return 1.0 / max(smoothstep(0.0, margin, edge_distance), 1e-3);
}

// The share of sunlight that no shadow blocks at a fragment.
fn sun_visibility(in: VertexOutput, view_z: f32) -> f32 {
    if (lights.directional_lights[0].flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) == 0u {
        return 1.0;
    }
    return fetch_directional_shadow(0u, vec4(in.world_position, 1.0), vec3(0.0, 1.0, 0.0), view_z, in.position.xy);
}

// The share of sunlight that the unresolved waves glint towards the eye. Their slopes are taken
// to be Gaussian around that of the visible waves.
fn sun_glitter(waves: Waves, to_eye: vec3<f32>) -> f32 {
    let halfway = normalize(to_eye + sky.to_sun);
    let slope_error = halfway.xz / max(halfway.y, 0.01) + waves.slope;
    let density = exp(-dot(slope_error, slope_error) / waves.slope_variance) / waves.slope_variance;
    return density * 0.003 / (to_eye.y + 0.15);
}

// The share of a pixel that foam covers: noisy bands that surge towards the shore, in shallow
// water only. `depth` is in units of the sea's clarity.
fn foam_coverage(position: vec2<f32>, depth: f32) -> f32 {
    let churn = value_noise(position / 2.0 + 0.1 * globals.time, 2048).value * 0.5
        + value_noise(position * 2.0, 8192).value * 0.25
        + value_noise(position / 16.0, 256).value;
    let surge = 0.5 + 0.5 * sin(depth * 70.0 + globals.time * 1.3 + 5.0 * churn);
    let bands = (1.0 - smoothstep(0.0, 0.11, depth)) * (0.35 + 0.5 * surge);
    let patches = 0.45 * churn * (1.0 - smoothstep(0.1, 0.2, depth));
    return 0.8 * smoothstep(0.75, 1.25, bands + patches);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    // Find the surface's normal. From beneath, the sea is shaded as if it were seen from above.
    let wave_position = in.world_position.xz + sky.wave_offset;
    let pixel_size = sqrt(length(dpdx(in.world_position)) * length(dpdy(in.world_position)));
    let waves = sample_waves(wave_position, pixel_size);
    let normal = normalize(vec3(-waves.slope.x, 1.0, -waves.slope.y));
    var to_eye = normalize(view.world_position - in.world_position);
    to_eye.y = abs(to_eye.y);

    // Find the vertical depth of the bed that this pixel sees, in units of the sea's clarity.
    let view_z = position_world_to_view(in.world_position).z;
    let water_metres = water_along_ray(in, view_z);
    let bed_position = in.world_position.xz - water_metres * to_eye.xz;
    let depth = water_metres * to_eye.y / sky.sea_clarity * edge_murkiness(bed_position);

    // Light the body of the water. Some sunlight scatters into its shadows.
    let sunlight = sky.sun_color * sun_visibility(in, view_z);
    let skylight = 0.5 * (sky.zenith_color + sky.horizon_color);
    let diffuse_light = mix(sunlight, sky.sun_color, 0.3) * max(sky.to_sun.y, 0.0) / 3.1416 + skylight;
    let body_color = mix(DEEP_COLOR, SHALLOW_COLOR, exp(-0.75 * depth)) * diffuse_light;
    // It hides the bed by the Beer-Lambert law, along the way down and the slanted way up.
    let body_opacity = 1.0 - exp(-depth * (2.2 + 0.6 / (to_eye.y + 0.1)));

    // Reflect the sky by Schlick's Fresnel term, and add the sun's glitter. Unresolved waves tilt
    // towards the eye, so a far sea mirrors higher sky, and less of it.
    let roughness = sqrt(waves.slope_variance);
    let fresnel = 0.02 + 0.98 * pow(1.0 - saturate(dot(normal, to_eye) + 1.1 * roughness), 5.0);
    let mirrored = reflect(-to_eye, normal);
    let sky_direction = normalize(vec3(mirrored.x, abs(mirrored.y) + roughness, mirrored.z));
    let reflection = fresnel * clear_sky_color(sky_direction) + sunlight * sun_glitter(waves, to_eye);

    // Lay the reflection over the body, and foam over both.
    let foam = foam_coverage(wave_position, depth);
    let opacity = mix(1.0 - (1.0 - body_opacity) * (1.0 - fresnel), 1.0, foam);
    let premultiplied = mix(body_color * body_opacity * (1.0 - fresnel) + reflection, 0.75 * diffuse_light, foam);

    // Fog and tone mapping need straight alpha. The very shore fades out, to hide the line of contact.
    let color = post_process(premultiplied / opacity * view.exposure, in.position, in.world_position, true);
    let shore_fade = smoothstep(0.0, 0.006, depth);
    return vec4(color, 1.0) * opacity * shore_fade;
}
