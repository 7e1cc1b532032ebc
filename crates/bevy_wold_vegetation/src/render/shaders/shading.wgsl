// What meshes and impostors share from the vertex on, in every pass.
#define_import_path wold::vegetation::shading

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::bindings::world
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

struct Kind {
    gains: array<vec4<f32>, 2>,
    // A gale's reach for trunk, branch and leaf, and then the height.
    sway: vec4<f32>,
    color: vec3<f32>,
    leafiness: f32,
    is_sward: f32,
    lies_flat: f32,
    padding: vec2<f32>,
    // Each variant's radius and height.
    shapes: array<vec4<f32>, 8>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(12) var<uniform> kind: Kind;
@group(#{MATERIAL_BIND_GROUP}) @binding(13) var pictures: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(14) var picture_sampler: sampler;

struct Surface {
    pixel: vec4<f32>,
    position: vec3<f32>,
    // What the wind has moved it by since the frame before.
    motion: vec3<f32>,
    normal: vec3<f32>,
    color: vec3<f32>,
    leafiness: f32,
    samples: u32,
}

struct Output {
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
    @builtin(sample_mask) samples: u32,
}

fn turned(local: vec3<f32>, yaw: f32) -> vec3<f32> {
    let turn = vec2(cos(yaw), sin(yaw));
    return vec3(dot(turn, local.xz), local.y, turn.x * local.z - turn.y * local.x);
}

fn gain_of(tint: f32) -> vec3<f32> {
    return mix(kind.gains[0].rgb, kind.gains[1].rgb, tint);
}

fn projected(position: vec3<f32>) -> vec4<f32> {
    var clip = view.clip_from_world * vec4(position, 1.0);
#ifdef WRITES_DEPTH
    clip.z = min(clip.z, 1.0);
#endif
    return clip;
}

// A bit for each of a pixel's samples that is drawn. Each sample goes to one of two levels that
// cross-fade, so with MSAA they blend and leave no stipple.
fn samples_of(alpha: f32, fade: vec2<f32>, pixel: vec2<f32>) -> u32 {
    let cover = (alpha - 0.5) / max(fwidth(alpha), 1e-4) + 0.5;
    let dither = fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
    var samples = 0u;
    for (var index = 0u; index < #{SAMPLES}u; index++) {
        let turn = (f32((index + u32(pixel.x) + 2u * u32(pixel.y)) % #{SAMPLES}u) + dither * 0.999) / f32(#{SAMPLES}u);
        samples |= u32(turn >= fade.x && turn < fade.y && cover * f32(#{SAMPLES}u) > f32(index) + 0.5) << index;
    }
    return samples;
}

fn shaded(surface: Surface) -> Output {
    var out: Output;
    out.samples = surface.samples;
    let position = vec4(surface.position, 1.0);
#ifdef WRITES_DEPTH
    out.depth = saturate((view.clip_from_world * position).z);
#endif
#ifdef PREPASS_PIPELINE
#ifdef NORMAL_PREPASS
    out.normal = vec4(surface.normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let now = view.unjittered_clip_from_world * position;
    let before = previous_view_uniforms.clip_from_world * (position - vec4(surface.motion + vec3(world.shift.x, 0.0, world.shift.y), 0.0));
    out.motion_vector = (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
#endif
#else
    var pbr = pbr_input_new();
    pbr.material.perceptual_roughness = 0.92;
    pbr.material.reflectance = vec3(0.12);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = surface.pixel;
    pbr.world_position = position;
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    pbr.V = calculate_view(position, pbr.is_orthographic);
    // Leaves pass light on, which turning them towards the sun gives for no second shadow.
    let to_sun = select(vec3(0.0), lights.directional_lights[0].direction_to_light, lights.n_directional_lights > 0u);
    let passing = surface.leafiness * (1.0 - kind.is_sward);
    pbr.N = normalize(surface.normal + passing * (0.6 * to_sun + vec3(0.0, 0.25, 0.0)));
    // A crown scatters light within itself, so less of the sun comes straight back, and its shade is brighter.
    pbr.material.base_color = vec4(min(surface.color * mix(1.0, 0.6, passing), vec3(0.92)), 1.0);
    pbr.diffuse_occlusion = mix(vec3(mix(1.45, 1.1, kind.lies_flat)), vec3(2.1, 1.95, 1.45) * (1.0 + 0.2 * surface.normal.y), passing);
    pbr.world_normal = pbr.N;
    pbr.specular_occlusion = 0.08;
    out.color = main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
#endif
    return out;
}
