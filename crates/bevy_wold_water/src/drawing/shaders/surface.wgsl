// Shades a point on the surface of water, from above or from beneath.
#define_import_path wold::water::surface

#import bevy_pbr::mesh_view_bindings::{globals, view}
#import wold::water::{
    bindings::{ripple_sampler, ripples, water},
    optics::{Medium, clearness_in_water, diffuse_light, finish_color, glow_in_water, sky_radiance, sun, sun_visibility},
    scene::{inside_viewport, scene_distance, smooth_scene_color, trace_reflection},
}

// The seconds for which the flow carries ripples, before they fade and start again.
const FLOW_PERIOD: f32 = 0.9;
// The metres across the image of ripples, for the ripples themselves, for chop and for swell.
const RIPPLE_SIZE: f32 = 4.0;
const CHOP_SIZE: f32 = 32.0;
const SWELL_SIZE: f32 = 256.0;
const REFRACTIVE_INDEX: f32 = 1.333;

// What is known of a point on the surface before its ripples.
struct SurfacePoint {
    pixel: vec4<f32>,
    position: vec3<f32>,
    // The unit normal, with the sea's waves.
    normal: vec3<f32>,
    to_eye: vec3<f32>,
    // The metres along the view's axis.
    distance: f32,
    // The x and z of the water's velocity.
    flow: vec2<f32>,
    // The share of it that is white water.
    white_water: f32,
    // How open it is to the wind: 1 at sea.
    exposure: f32,
}

struct Ripples {
    normal: vec3<f32>,
    // The variance of the slope of ripples that are too small to see, which act as roughness.
    slope_variance: f32,
    // The web that foam has, from 0 to 1.
    foam_web: f32,
    // Broad noise, from 0 to 1.
    patches: f32,
}

// How much of a fall the surface is at a point, from 0 to 1.
fn steepness(point: SurfacePoint) -> f32 {
    return 1.0 - smoothstep(0.72, 0.9, point.normal.y);
}

// The web of foam on white water: fine bubbles in rapids, and streaks that pour down a fall.
// The flow has carried the two copies of the bubbles by `first` and `second`.
fn white_water_web(point: SurfacePoint, place: vec2<f32>, first: vec2<f32>, second: vec2<f32>, weights: vec2<f32>, pixel_size: f32) -> f32 {
    let level = log2(max(pixel_size * 128.0, 1.0));
    let bubbles = vec2(
        textureSampleLevel(ripples, ripple_sampler, place - first, level).b,
        textureSampleLevel(ripples, ripple_sampler, place - second + 0.37, level).b,
    ) - 0.5;
    let fallen = point.position.y / 50.0 + 0.12 * globals.time;
    let streaks = vec2(
        textureSampleLevel(ripples, ripple_sampler, vec2(place.x / 4.0, fallen), level - 2.0).b,
        textureSampleLevel(ripples, ripple_sampler, vec2(place.y / 4.0, fallen), level - 2.0).b,
    ) - 0.5;
    let facing = abs(point.normal.zx) + 1e-3;
    return 0.5 + mix(0.7 * dot(bubbles, normalize(weights)), 1.1 * dot(streaks, normalize(facing)), steepness(point));
}

// Samples ripples that the flow and the wind carry. Two copies take turns, so neither stretches far.
fn sample_ripples(point: SurfacePoint) -> Ripples {
    let place = point.position.xz + water.ripple_offset;
    let wind = length(water.wind);
    // The broad layers drift by whole images in an hour, which is when the clock wraps.
    let swell = textureSample(ripples, ripple_sampler, mat2x2(1.0, 1.0, -1.0, 1.0) * place / SWELL_SIZE + globals.time * vec2(0.01, 0.0025));
    let chop = textureSample(ripples, ripple_sampler, mat2x2(2.0, -1.0, 1.0, 2.0) * place / CHOP_SIZE + globals.time * vec2(-0.02, 0.03));

    let phase = fract(globals.time / FLOW_PERIOD + 6.0 * swell.a + vec2(0.0, 0.5));
    let carried = (point.flow + 0.7 * water.wind) * FLOW_PERIOD;
    let first = textureSample(ripples, ripple_sampler, (place - carried * (phase.x - 0.5)) / RIPPLE_SIZE) - 0.5;
    let second = textureSample(ripples, ripple_sampler, (place - carried * (phase.y - 0.5)) / RIPPLE_SIZE + 0.37) - 0.5;
    let weights = 1.0 - abs(2.0 * phase - 1.0);
    // Dividing by the weights' length keeps the contrast steady while the two cross-fade.
    let fine = (first * weights.x + second * weights.y) * inverseSqrt(dot(weights, weights));

    // Gusts ruffle sheltered water in patches.
    let breeze = wind * mix(0.08 + 0.6 * smoothstep(0.5, 0.75, swell.a), 1.0, point.exposure);
    let turbulence = 0.13 * min(length(point.flow), 2.5) + 0.5 * point.white_water;
    let fine_steepness = 0.02 + 0.6 * breeze + 0.2 * point.exposure + turbulence;
    let chop_steepness = 0.012 + 0.75 * wind * point.exposure + 0.08 * breeze + 0.5 * turbulence;
    let swell_steepness = point.exposure * (0.03 + 0.4 * wind);
    let slope = fine.xy * fine_steepness + (chop.xy - 0.5) * chop_steepness + (swell.xy - 0.5) * swell_steepness;

    // The mips average small ripples away, and their slopes become roughness.
    let pixel_size = max(length(dpdx(place)), length(dpdy(place)));
    let unseen = smoothstep(vec3(0.02), vec3(0.3), pixel_size / vec3(RIPPLE_SIZE, CHOP_SIZE / 2.2, SWELL_SIZE / 1.4));
    let steepnesses = vec3(fine_steepness, chop_steepness, swell_steepness);
    let variance = 0.0004 + 0.045 * dot(unseen, steepnesses * steepnesses);
    var web = 0.5 + 0.75 * fine.b + 0.5 * (chop.b - 0.5);
    if point.white_water > 0.01 {
        let churn = white_water_web(point, place, carried * (phase.x - 0.5), carried * (phase.y - 0.5), weights, pixel_size);
        web = mix(web, churn + 0.3 * fine.b, smoothstep(0.01, 0.15, point.white_water));
    }
    return Ripples(normalize(point.normal - vec3(slope.x, 0.0, slope.y)), variance, web, chop.a);
}

// The share of a pixel that foam covers: white water, the lace where moving water meets a bank or a
// rock, and the surf that surges up a beach. `depth` is the metres of water over whatever is there.
fn foam_coverage(point: SurfacePoint, rippled: Ripples, depth: f32) -> f32 {
    let speed = min(length(point.flow), 2.0);
    let at_edge = (1.0 - smoothstep(0.0, 0.05 + 0.09 * speed, depth)) * 0.36 * smoothstep(0.1, 1.2, speed);
    let surf_depth = 0.25 + 1.5 * length(water.wind);
    let surge = 1.0 - fract(2.0 * depth / surf_depth + globals.time / 5.0 + 1.5 * rippled.patches);
    let surf = point.exposure * (1.0 - smoothstep(0.0, surf_depth, depth)) * (0.2 + 0.6 * surge * surge * (1.0 - smoothstep(0.93, 1.0, surge)));
    let amount = max(point.white_water * mix(0.2 + 1.5 * rippled.patches, 1.0, steepness(point)), max(at_edge, surf)) + 0.03 * speed;
    return 0.92 * smoothstep(0.0, 0.45 + 0.5 * point.white_water, amount + rippled.foam_web - 0.85) * smoothstep(0.0, 0.1, amount);
}

// The share of sunlight that unseen ripples glint towards the eye. Their slopes are taken to be Gaussian.
fn sun_glitter(rippled: Ripples, to_eye: vec3<f32>, to_sun: vec3<f32>) -> f32 {
    let cosine = max(dot(normalize(to_eye + to_sun), rippled.normal), 0.01);
    let slope_error = 1.0 / (cosine * cosine) - 1.0;
    return exp(-slope_error / rippled.slope_variance) / rippled.slope_variance * 0.003 / (abs(to_eye.y) + 0.15);
}

// The pixel that a ripple's `tilt` bends a ray to, over some metres. It stays put if what is there is in front of the water.
fn refracted_pixel(point: SurfacePoint, tilt: vec3<f32>, metres: f32) -> vec2<f32> {
    let shift = (view.clip_from_world * vec4(tilt.x, tilt.z * 0.5, tilt.z, 0.0)).xy * min(metres, 1.2) * 0.22 / max(point.distance, 1.0);
    let bent = inside_viewport(point.pixel.xy + shift * view.viewport.zw);
    return select(point.pixel.xy, bent, scene_distance(bent) > point.distance);
}

// Shades the surface from above. The ray then runs `metres` through a `medium`, to a bed at some `depth`.
fn shade_from_above(point: SurfacePoint, rippled: Ripples, medium: Medium, metres: f32, depth: f32, wet_share: f32) -> vec4<f32> {
    let light = sun();
    let sun_share = sun_visibility(point.position, point.distance, point.pixel.xy);
    // The very edge fades out, to hide the line of contact.
    let presence = smoothstep(0.0, 0.035, depth);

    // Light goes down to the bed and back. The ray bends downwards, so it is shorter than it looks.
    let transmittance = exp(-medium.extinction * (depth + min(metres, 1.6 * depth)));
    let bed = smooth_scene_color(refracted_pixel(point, rippled.normal - point.normal, metres)) * wet_share;
    // Some sunlight scatters into the water's shadows.
    let body = medium.albedo * diffuse_light(mix(sun_share, 1.0, 0.35)) * (1.0 - transmittance);

    // Schlick's Fresnel term. Unseen ripples tilt towards the eye, so far water mirrors higher sky, and less of it.
    let roughness = sqrt(rippled.slope_variance);
    let fresnel = presence * (0.025 + 0.975 * pow(1.0 - saturate(dot(rippled.normal, point.to_eye) + 0.9 * roughness), 4.5));
    var mirrored = reflect(-point.to_eye, rippled.normal);
    mirrored = normalize(vec3(mirrored.x, abs(mirrored.y) + 0.6 * (roughness - 0.02), mirrored.z));
    var on_screen = vec4(0.0);
    if fresnel > 0.03 {
        on_screen = trace_reflection(point.position, mirrored, rippled.foam_web * 0.5);
        // The sea is too rough to be a sharp mirror.
        on_screen.a *= smoothstep(0.03, 0.09, fresnel) * (1.0 - 0.4 * point.exposure);
    }
    // What shades the water from the sun mostly hides the sky too.
    let sky = sky_radiance(mirrored) * mix(0.55, 1.0, sun_share);
    let glitter = presence * light.color * sun_share * sun_glitter(rippled, point.to_eye, light.direction);

    // Lay the reflection over the body, and foam over both.
    let foam = foam_coverage(point, rippled, depth) * smoothstep(0.0, 0.012, depth);
    // Light scatters about within foam, which keeps it white in the shade.
    let on_foam = diffuse_light(mix(0.12, 0.75 + 0.5 * rippled.foam_web, sun_share));
    let foam_light = 0.75 * mix(on_foam, on_foam.ggg, 0.6);
    let own = mix((1.0 - fresnel) * body + fresnel * (1.0 - on_screen.a) * sky + glitter, foam_light, foam);
    // A bright glint outshines what is behind it.
    let uncovered = (1.0 - foam) * (1.0 - saturate(glitter.g * view.exposure));
    let bed_share = uncovered * (1.0 - fresnel) * transmittance;
    let mirror_share = uncovered * fresnel * on_screen.a;
    return finish_color(own, bed_share * bed + mirror_share * on_screen.rgb, bed_share + mirror_share, point.pixel, point.position);
}

// Shades the surface from beneath. Steep rays see the world above it, and the rest are mirrored back into the water.
fn shade_from_beneath(point: SurfacePoint, rippled: Ripples, medium: Medium) -> vec4<f32> {
    let cosine = saturate(-dot(rippled.normal, point.to_eye));
    let critical_cosine = sqrt(1.0 - 1.0 / (REFRACTIVE_INDEX * REFRACTIVE_INDEX));
    // Real water has a sharp window. A wider and softer one lets a diver see the shore.
    let window = 0.9 * smoothstep(0.45 * critical_cosine, critical_cosine, cosine);
    let above = smooth_scene_color(refracted_pixel(point, 3.0 * (rippled.normal - point.normal), 1.0));

    let camera_depth = point.position.y - view.world_position.y;
    let clearness = clearness_in_water(medium, distance(point.position, view.world_position));
    let sparkle = 1.0 + clearness * (2.0 * cosine + 3.0 * point.white_water * rippled.foam_web);
    let scene_share = window * clearness;
    let own = glow_in_water(medium, camera_depth) * sparkle * (1.0 - scene_share);
    return finish_color(own, scene_share * above, scene_share, point.pixel, view.world_position);
}
