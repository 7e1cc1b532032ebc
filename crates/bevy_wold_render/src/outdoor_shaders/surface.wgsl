// What the outdoors does to a surface before it is lit: it hides some of the sky, wets it, and lays snow on it.
#define_import_path wold::outdoors::surface

#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::globals,
    pbr_types::PbrInput,
}
#import wold::outdoors::bindings::{cover_at, outdoors, sample_map, Cover, CLOUD_LAYER}

// What multiplies the sky's light under a full canopy, and under a roof.
const UNDER_LEAVES: vec3<f32> = vec3(1.25, 0.95, 0.4);
const UNDER_ROOF: vec3<f32> = vec3(0.62, 0.48, 0.34);
const SNOW_COLOR: vec3<f32> = vec3(0.84, 0.86, 0.9);
// The metres over which the noise of puddles and drifts repeats, and that of the snow line.
// Both divide the period of `noise_offset`.
const FINE_PERIOD: f32 = 48.0;
const BROAD_PERIOD: f32 = 1536.0;

// What multiplies the sky's light on a surface.
fn sky_visibility(cover: Cover) -> vec3<f32> {
    // A wall is darkest at its foot. What hides the sky bounces some light in its place.
    let open = mix(cover.visibility, 1.0, 0.6 * smoothstep(0.0, 4.0, cover.above_top));
    var visibility = mix(0.12 + outdoors().ground_color, vec3(1.0), open);
    // Far ground has the colour of its canopy, and is lit as the top of that.
    let under_crowns = (1.0 - smoothstep(7.0, 18.0, cover.above_ground)) * (1.0 - smoothstep(2.0, 12.0, cover.texel_metres));
    visibility *= mix(vec3(1.0), 0.62 * UNDER_LEAVES, cover.canopy * under_crowns);
    return mix(visibility, UNDER_ROOF, cover.shelter);
}

// Two smooth noises from 0 to 1, with features a sixteenth of their period wide.
fn ground_noise(position: vec3<f32>, period: f32) -> vec2<f32> {
    return sample_map((position.xz + outdoors().noise_offset) / period, CLOUD_LAYER).zw;
}

// The slope of the rings that raindrops make in a puddle.
fn ripple_slope(position: vec2<f32>) -> vec2<f32> {
    let cell = floor(position * 3.0);
    let random = fract(sin(vec2(dot(cell, vec2(12.9898, 78.233)), dot(cell, vec2(39.346, 11.135)))) * 437.585);
    let from_drop = fract(position * 3.0) - 0.35 - 0.3 * random;
    let age = fract(1.5 * globals.time + 7.0 * random.x);
    let from_ring = (length(from_drop) - 0.35 * age) * 12.0;
    return normalize(from_drop + 1e-5) * sin(3.0 * from_ring) * saturate(1.0 - abs(from_ring)) * (1.0 - age);
}

// Darkens a surface and makes it shine, and on bare, level ground fills puddles.
fn with_wetness(surface: PbrInput, cover: Cover) -> PbrInput {
    let air = outdoors();
    var pbr = surface;
    let wetness = air.wetness * (1.0 - cover.shelter) * (0.7 + 0.3 * saturate(pbr.world_normal.y));
    let color = pbr.material.base_color.rgb;

    // Grass drinks the rain, so puddles form only where the ground is not green.
    let is_bare = 1.0 - smoothstep(0.85, 1.0, color.g / max(color.r, 1e-3));
    let is_level = smoothstep(0.985, 0.996, pbr.world_normal.y);
    let is_ground = 1.0 - smoothstep(0.1, 0.25, cover.above_ground / cover.texel_metres);
    let may_pool = is_bare * is_level * is_ground * (1.0 - smoothstep(1.0, 2.0, cover.texel_metres));
    var puddle = 0.0;
    if may_pool > 0.0 {
        // The ground's own bumps stand out of the water.
        let hollow = ground_noise(pbr.world_position.xyz, FINE_PERIOD).x + 1.5 * (1.0 - pbr.N.y) + 0.3 * (color.g - 0.1);
        puddle = smoothstep(0.0, 0.11, 0.52 * wetness * may_pool - hollow);
        let ripples = 0.3 * air.rain * ripple_slope(pbr.world_position.xz);
        pbr.N = normalize(mix(pbr.N, vec3(ripples.x, 1.0, ripples.y), puddle));
    }

    // Rough things are porous, and darken most (Lagarde, "Water drop 3").
    let porosity = pbr.material.perceptual_roughness * (1.0 - pbr.material.metallic);
    pbr.material.base_color = vec4(color * (1.0 - 0.42 * wetness * porosity - 0.2 * puddle), pbr.material.base_color.a);
    let wet_roughness = pbr.material.perceptual_roughness * (1.0 - 0.45 * wetness);
    pbr.material.perceptual_roughness = mix(wet_roughness, 0.08, puddle);
    pbr.material.reflectance = mix(pbr.material.reflectance, vec3(0.5), puddle);
    pbr.specular_occlusion = mix(pbr.specular_occlusion, 1.0, max(0.75 * puddle, 0.4 * wetness * is_bare));
    return pbr;
}

// Lays snow on a surface, if it faces up and has no roof over it.
fn with_snow(surface: PbrInput, cover: Cover) -> PbrInput {
    let air = outdoors();
    var pbr = surface;
    let position = pbr.world_position.xyz;
    let broad = ground_noise(position, BROAD_PERIOD).x;
    let above_line = smoothstep(-90.0, 90.0, position.y + 220.0 * (broad - 0.5) - air.snow_line);
    let above_sea = smoothstep(0.2, 0.8, position.y - air.sea_level);
    let depth = max(air.snow_cover, above_line) * above_sea * (1.0 - cover.shelter);

    // Thin snow lies in patches, and only on what is nearly level.
    let is_near = 1.0 - smoothstep(1.0, 4.0, cover.texel_metres);
    let drifts = (ground_noise(position + position.y * vec3(0.7, 0.0, 0.4), FINE_PERIOD) - 0.5) * is_near;
    let upness = mix(pbr.world_normal.y, pbr.N.y, 0.5) + 0.3 * drifts.y;
    // It holds on steeper roofs than it does on rock, which the wind scours, and only the tops of boughs keep any.
    let is_raised = smoothstep(1.0, 2.5, cover.above_ground - 0.5 * cover.texel_metres);
    let is_roof = smoothstep(0.02, 0.3, cover.above_ground - cover.above_top);
    let on_raised = mix(0.84 + 0.2 * drifts.x, 0.42, is_roof);
    let least_upness = mix(1.25, mix(0.66, on_raised, is_raised), depth);
    var snow = smoothstep(least_upness - 0.06, least_upness + 0.12, upness) * saturate(5.0 * depth);
    // Crowns keep some off the ground, and from afar they hide it.
    let is_low = 1.0 - smoothstep(1.0, 3.0, cover.above_ground / max(cover.texel_metres, 1.0));
    snow *= 1.0 - cover.canopy * is_low * mix(0.9, smoothstep(0.0, 0.2, drifts.x), is_near);

    pbr.material.base_color = vec4(mix(pbr.material.base_color.rgb, SNOW_COLOR * (0.94 + vec3(0.3, 0.26, 0.18) * drifts.x), snow), pbr.material.base_color.a);
    pbr.material.perceptual_roughness = mix(pbr.material.perceptual_roughness, 0.75, snow);
    pbr.material.metallic *= 1.0 - snow;
    pbr.diffuse_occlusion = mix(pbr.diffuse_occlusion, vec3(1.0), snow);
    pbr.N = normalize(mix(pbr.N, pbr.world_normal + 0.7 * vec3(drifts.x, 0.0, drifts.y), 0.6 * snow));
    return pbr;
}

// A surface as the weather and its surroundings leave it. One that receives no shadows stays as it is.
fn outdoor_surface(surface: PbrInput) -> PbrInput {
    let air = outdoors();
    if !air.is_lit || (surface.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) == 0u {
        return surface;
    }
    var pbr = surface;
    let cover = cover_at(pbr.world_position.xyz, pbr.world_normal);
    if air.wetness > 0.0 {
        pbr = with_wetness(pbr, cover);
    }
    // Snow would slide over a character that moves.
#ifndef SKINNED
    if air.snow_cover > 0.0 || pbr.world_position.y > air.snow_line - 200.0 {
        pbr = with_snow(pbr, cover);
    }
#endif
    let visibility = sky_visibility(cover);
    pbr.diffuse_occlusion *= visibility;
    pbr.specular_occlusion *= visibility.b;
    return pbr;
}
