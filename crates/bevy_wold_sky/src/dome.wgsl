// The sky, the sun, the moon, the stars and the clouds, on one fullscreen triangle behind everything else.

#import bevy_pbr::{
    mesh_view_bindings::view,
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types::pbr_input_new,
}
#import wold::outdoors::{
    bindings::{outdoors, sample_map, CLOUD_LAYER},
    clouds::{cloud_depth, CLOUD_PERIOD},
    haze::sky_through_mist,
    sky::{light_glow, sky_table},
}

// The radians from the middle of each disc to its edge. Both are larger than life, as they seem to be.
const SUN_RADIUS: f32 = 0.009;
const MOON_RADIUS: f32 = 0.015;
// The metres from the base of the clouds to their highest tops.
const CLOUD_THICKNESS: f32 = 420.0;
// The layer of cloud curves down to the horizon as it would over a planet of this many metres' radius.
const CLOUD_CURVATURE: f32 = 400000.0;
// The brightest colour to write. A target of half floats holds little more.
const MAX_OUTPUT: f32 = 60000.0;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    // The view ray in world space, not normalised.
    @location(0) direction: vec3<f32>,
}

@vertex
fn vertex(@location(0) clip_corner: vec3<f32>) -> VertexOutput {
    // A perspective ray goes through the corner on the near plane. Orthographic rays all go straight ahead.
    let on_near_plane = view.view_from_clip * vec4(clip_corner.xy, 1.0, 1.0);
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let view_direction = select(on_near_plane.xyz / on_near_plane.w, vec3(0.0, 0.0, -1.0), is_orthographic);
    let world_direction = (view.world_from_view * vec4(view_direction, 0.0)).xyz;
    // With reversed depth, 0 is infinitely far.
    return VertexOutput(vec4(clip_corner.xy, 0.0, 1.0), world_direction);
}

// Four random numbers from 0 to 1 for a cell of a lattice.
fn hash_cell(cell: vec3<i32>) -> vec4<f32> {
    var bits = dot(vec3<u32>(cell), vec3(0x27d4eb2fu, 0x165667b1u, 0x61c88647u));
    bits = (bits ^ (bits >> 15u)) * 0x85ebca77u;
    return unpack4x8unorm((bits ^ (bits >> 13u)) * 0xc2b2ae3du);
}

// The radiance of the stars and the Milky Way, as a share of a bright star's. `pixel` is the radians across one.
fn stars(direction: vec3<f32>, pixel: f32) -> vec3<f32> {
    let turn = outdoors().stars_from_world;
    let among_stars = direction + 2.0 * cross(turn.xyz, cross(turn.xyz, direction) + turn.w * direction);

    // Each cell of a lattice round the sphere has one star. Few are bright, and more lie in the galaxy's plane.
    let cells = 70.0;
    let cell = floor(among_stars * cells);
    let random = hash_cell(vec3<i32>(cell));
    let star = normalize(cell + 0.25 + 0.5 * random.xyz);
    let galactic_latitude = dot(among_stars, vec3(-0.2, 0.46, -0.87));
    let in_galaxy = exp(-22.0 * galactic_latitude * galactic_latitude);
    let brightness = pow(random.w, 110.0) + (0.025 + 0.05 * in_galaxy) * pow(random.w, 5.0);
    let radius = max(0.65 * pixel, 0.0004);
    let miss = distance(among_stars, star) / radius;
    let color = mix(vec3(1.0, 0.85, 0.7), vec3(0.75, 0.88, 1.2), random.x);

    let dust = sample_map(vec2(atan2(among_stars.y, among_stars.x) / 6.2831853 * 2.0, 0.35 * galactic_latitude), CLOUD_LAYER);
    return color * brightness * exp(-miss * miss) + vec3(0.007, 0.008, 0.011) * in_galaxy * dust.z * dust.y * 3.0;
}

// The moon's radiance, and in alpha how much of the stars it hides.
fn moon(direction: vec3<f32>, pixel: f32) -> vec4<f32> {
    let air = outdoors();
    let across = (direction - air.to_moon) / MOON_RADIUS;
    let cover = saturate((1.0 - length(across)) * MOON_RADIUS / pixel);
    if cover == 0.0 {
        return vec4(0.0);
    }
    let normal = across - air.to_moon * sqrt(saturate(1.0 - dot(across, across)));
    let sunlit = smoothstep(-0.05, 0.15, dot(normal, air.to_sun));
    let seas = smoothstep(0.35, 0.6, sample_map(0.09 * vec2(across.x + across.z, across.y), CLOUD_LAYER).z);
    return vec4(vec3(1.0, 0.97, 0.9) * air.moon_radiance * sunlit * mix(0.35, 1.0, seas) * cover, cover);
}

// The metres along a ray to a layer that is some metres above its start.
fn metres_to_layer(direction: vec3<f32>, height: f32) -> f32 {
    return 2.0 * height / (direction.y + sqrt(direction.y * direction.y + 2.0 * height / CLOUD_CURVATURE));
}

// The clouds' radiance, premultiplied by their opacity, and then that opacity. `sky` is the radiance behind them.
fn clouds(direction: vec3<f32>, sky: vec3<f32>) -> vec4<f32> {
    let air = outdoors();
    let base = max(air.cloud_height - view.world_position.y, 600.0);
    let metres = metres_to_layer(direction, base);
    let at_base = view.world_position.xz + direction.xz * metres;
    // Slices are kept near one another, or those towards the horizon would show as separate clouds.
    let to_top = direction.xz * min(metres_to_layer(direction, base + CLOUD_THICKNESS) - metres, 85.0 * air.cloud_steps);
    let sunward = air.to_light.xz * 260.0;
    let forward_scattering = 1.0 + 0.22 / (0.06 + 1.0 - dot(direction, air.to_light));
    // A low sun only grazes the layer.
    let sunlight = air.light_on_clouds * mix(0.085, 0.19, smoothstep(0.0, 0.5, air.to_light.y));

    // Go up through slices of the layer. A cloud is widest near its base, and only its middle reaches the top.
    var sum = vec4(0.0);
    for (var slice = 0.5; slice < air.cloud_steps && sum.a < 0.98; slice += 1.0) {
        let rise = slice / air.cloud_steps;
        let position = at_base + to_top * rise;
        var depth = cloud_depth(position) - 0.2 * rise * rise;
        if depth < -0.09 {
            continue;
        }
        let wisps = sample_map(4.0 * (position + air.cloud_offset) / CLOUD_PERIOD + 0.02 * rise, CLOUD_LAYER);
        depth += 0.13 * (wisps.y - 0.4) * saturate(1.4 - metres / 22000.0);
        let opacity = 1.0 - exp(-max(depth, 0.0) * 55.0 / air.cloud_steps * smoothstep(0.0, 0.14, depth));

        // Light comes through whatever cloud lies above the place and towards the sun.
        let overhead = max(cloud_depth(position + sunward) + 0.5 * depth - 0.25 * rise, 0.0);
        let sunlit = exp(-8.0 * overhead - 1.2 * wisps.z + 0.6) * mix(0.6, 1.0, rise) * forward_scattering + 0.14;
        let radiance = sunlight * sunlit + air.ambient * mix(0.55, 0.8, rise);
        sum += vec4(radiance, 1.0) * opacity * (1.0 - sum.a);
    }

    // A sheet has the sky's own radiance, with darker rolls where it is thick.
    let rolls = sample_map((at_base + air.cloud_offset) / CLOUD_PERIOD, CLOUD_LAYER);
    let sheet = sky * mix(0.42, 1.25, smoothstep(0.0, 1.3, 0.6 * rolls.x + 0.5 * rolls.y + 0.9 * (rolls.z - 0.3)));
    sum = mix(sum, vec4(sheet, 1.0), air.overcast);
    // Far clouds sink into the haze.
    let clearness = exp(-metres / 30000.0) * smoothstep(0.0, 0.05, direction.y);
    return vec4(mix(sky * sum.a, sum.rgb, clearness), sum.a);
}

// The radiance from a direction above the horizon.
fn above_horizon(direction: vec3<f32>, pixel: f32) -> vec3<f32> {
    let air = outdoors();
    let sky = sky_table(direction) + light_glow(direction);
    let risen = smoothstep(0.0, 0.12, direction.y);
    let moon_disc = moon(direction, pixel);
    var radiance = sky + moon_disc.rgb * risen;
    if air.star_radiance > 0.3 * sky.g {
        radiance += stars(direction, pixel) * air.star_radiance * risen * (1.0 - moon_disc.a);
    }
    if air.to_sun.y > -0.03 {
        let disc = saturate((SUN_RADIUS - distance(direction, air.to_sun)) / max(pixel, 0.002));
        radiance += air.direct * 30.0 * disc;
    }
    if air.cloud_cover > 0.0 {
        let cloud = clouds(direction, sky);
        radiance = radiance * (1.0 - cloud.a) + cloud.rgb;
    }
    return radiance;
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let direction = normalize(in.direction);
    let pixel = max(length(dpdx(direction)), 1e-5);
    let air = outdoors();
    if !air.has_sky {
        // Bevy draws the sky for this camera over whatever is there.
        return vec4(0.0, 0.0, 0.0, 1.0);
    }
    var radiance = sky_table(direction) + light_glow(direction);
    if direction.y > 0.0 {
        radiance = above_horizon(direction, pixel);
    }
    if air.has_haze {
        radiance = sky_through_mist(radiance, direction, view.world_position);
    }

    // Apply Bevy's tone mapping, and no fog.
    var pbr = pbr_input_new();
    pbr.frag_coord = in.position;
    pbr.material.flags = 0u;
    return main_pass_post_lighting_processing(pbr, vec4(min(radiance * view.exposure, vec3(MAX_OUTPUT)), 1.0));
}
