// What meshes and impostors share in every pass: their species, coverage and lighting.
#define_import_path wold::vegetation::shading

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::bindings::terrain
#ifdef PREPASS_PIPELINE
#import bevy_pbr::prepass_bindings::previous_view_uniforms
#else
#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::lights,
    pbr_functions::{apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing},
    pbr_types::{pbr_input_new, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT},
}
#endif

// The samples in each pixel of the view.
const SAMPLE_COUNT: u32 = #{SAMPLES}u;

struct VariantSize {
    radius: f32,
    height: f32,
    padding: vec2<f32>,
}

// `species.rs` mirrors this, and says what each field holds.
struct SpeciesUniform {
    untinted_gain: vec3<f32>,
    is_grass_tuft: f32,
    tinted_gain: vec3<f32>,
    lies_flat: f32,
    sway: vec3<f32>,
    height: f32,
    color: vec3<f32>,
    leafiness: f32,
    variants: array<VariantSize, 8>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(12) var<uniform> species: SpeciesUniform;
// A mesh's textures, or an impostor's atlases.
@group(#{MATERIAL_BIND_GROUP}) @binding(13) var species_textures: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(14) var species_sampler: sampler;

// A plant or rock at one pixel.
struct PlantSurface {
    frag_coord: vec4<f32>,
    world_position: vec3<f32>,
    // What the wind has moved it by since the frame before.
    motion: vec3<f32>,
    normal: vec3<f32>,
    color: vec3<f32>,
    // How much of it is leaf, from 0 to 1.
    leafiness: f32,
    // What `coverage_mask` gives.
    coverage: u32,
}

struct PlantOutput {
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS
    @location(0) normal: vec4<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(1) motion_vector: vec2<f32>,
#endif
#else
    @location(0) color: vec4<f32>,
#endif
#ifdef WRITES_DEPTH
    @builtin(frag_depth) depth: f32,
#endif
    @builtin(sample_mask) coverage: u32,
}

// Rotates a vector about the vertical, anticlockwise as seen from above.
fn rotate_by_yaw(local: vec3<f32>, yaw: f32) -> vec3<f32> {
    let turn = vec2(cos(yaw), sin(yaw));
    return vec3(dot(turn, local.xz), local.y, turn.x * local.z - turn.y * local.x);
}

// What multiplies the colour of an instance with a tint from 0 to 1.
fn tint_gain(tint: f32) -> vec3<f32> {
    return mix(species.untinted_gain, species.tinted_gain, tint);
}

fn to_clip_space(world_position: vec3<f32>) -> vec4<f32> {
    var clip = view.clip_from_world * vec4(world_position, 1.0);
#ifdef WRITES_DEPTH
    // What lies before a cascade's near plane still casts a shadow.
    clip.z = min(clip.z, 1.0);
#endif
    return clip;
}

// A bit for each of a pixel's samples that is drawn, given its texture's alpha and its `lod_fade`.
// Each sample goes to one of two levels that cross-fade, so with MSAA they blend and leave no stipple.
fn coverage_mask(alpha: f32, fade: vec2<f32>, pixel: vec2<f32>) -> u32 {
    // Alpha to coverage, sharpened so that an edge is one pixel wide.
    let covered_share = (alpha - 0.5) / max(fwidth(alpha), 1e-4) + 0.5;
    // Interleaved gradient noise.
    let dither = fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));

    var mask = 0u;
    for (var index = 0u; index < SAMPLE_COUNT; index++) {
        // The samples' thresholds are spread evenly from 0 to 1, in an order that differs between neighbours.
        let order = (index + u32(pixel.x) + 2u * u32(pixel.y)) % SAMPLE_COUNT;
        let threshold = (f32(order) + dither * 0.999) / f32(SAMPLE_COUNT);
        let is_in_fade = threshold >= fade.x && threshold < fade.y;
        let is_covered = covered_share * f32(SAMPLE_COUNT) > f32(index) + 0.5;
        mask |= u32(is_in_fade && is_covered) << index;
    }
    return mask;
}

#ifndef PREPASS_PIPELINE
// A surface's colour under Bevy's lights and fog.
fn lit_color(surface: PlantSurface) -> vec4<f32> {
    var pbr = pbr_input_new();
    pbr.material.perceptual_roughness = 0.92;
    pbr.material.reflectance = vec3(0.12);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = surface.frag_coord;
    pbr.world_position = vec4(surface.world_position, 1.0);
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    pbr.V = calculate_view(pbr.world_position, pbr.is_orthographic);
    pbr.specular_occlusion = 0.08;

    // Light passes through leaves. Turning their normals towards the sun gives that with no second shadow lookup.
    let translucency = surface.leafiness * (1.0 - species.is_grass_tuft);
    let to_sun = select(vec3(0.0), lights.directional_lights[0].direction_to_light, lights.n_directional_lights > 0u);
    pbr.N = normalize(surface.normal + translucency * (0.6 * to_sun + vec3(0.0, 0.25, 0.0)));
    pbr.world_normal = pbr.N;

    // A crown scatters light within itself, so less of the sun comes straight back, and its shade is brighter.
    pbr.material.base_color = vec4(min(surface.color * mix(1.0, 0.6, translucency), vec3(0.92)), 1.0);
    let solid_ambient = vec3(mix(1.45, 1.1, species.lies_flat));
    let crown_ambient = vec3(2.1, 1.95, 1.45) * (1.0 + 0.2 * surface.normal.y);
    pbr.diffuse_occlusion = mix(solid_ambient, crown_ambient, translucency);

    return main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
}
#endif

// What the current pass writes for a surface.
fn fragment_output(surface: PlantSurface) -> PlantOutput {
    var out: PlantOutput;
    out.coverage = surface.coverage;
    let position = vec4(surface.world_position, 1.0);
#ifdef WRITES_DEPTH
    out.depth = saturate((view.clip_from_world * position).z);
#endif
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS
    out.normal = vec4(surface.normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    // The last frame's view knows nothing of this frame's shift of the origin.
    let moved_by = surface.motion + vec3(terrain.origin_shift.x, 0.0, terrain.origin_shift.y);
    let clip = view.unjittered_clip_from_world * position;
    let previous_clip = previous_view_uniforms.clip_from_world * (position - vec4(moved_by, 0.0));
    out.motion_vector = (clip.xy / clip.w - previous_clip.xy / previous_clip.w) * vec2(0.5, -0.5);
#endif
#else
    out.color = lit_color(surface);
#endif
    return out;
}
