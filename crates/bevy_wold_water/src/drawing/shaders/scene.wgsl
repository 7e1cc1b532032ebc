// Reads the opaque scene, which was drawn before the water: what lies beneath it, and what it mirrors.
// Depth is reversed: 1 on the near plane, and 0 infinitely far.
#define_import_path wold::water::scene

#import bevy_pbr::{
    mesh_view_bindings::{view, view_transmission_sampler, view_transmission_texture},
    prepass_utils,
    view_transformations::{depth_ndc_to_view_z, ndc_to_uv},
}
#import wold::water::bindings::water

// The metres to whatever lies behind a pixel that shows the sky.
const NOTHING_THERE: f32 = 1e7;
// How many times a mirrored ray's last step is halved, to find where it hit.
const BISECTIONS: u32 = 4u;

// The depth of the opaque scene at a pixel of the render target.
fn scene_depth(pixel: vec2<f32>) -> f32 {
#ifdef DEPTH_PREPASS
    return prepass_utils::prepass_depth(vec4(pixel, 0.0, 0.0), 0u);
#else
    return 0.0;
#endif
}

// The metres along the view's axis to the opaque scene at a pixel.
fn scene_distance(pixel: vec2<f32>) -> f32 {
    let depth = scene_depth(pixel);
    return select(NOTHING_THERE, -depth_ndc_to_view_z(max(depth, 1e-12)), depth > 0.0);
}

// The colour of the opaque scene at a pixel. It has its exposure, fog and tone mapping already.
fn scene_color(pixel: vec2<f32>) -> vec3<f32> {
    return textureLoad(view_transmission_texture, vec2<i32>(pixel), 0).rgb;
}

// The colour of the opaque scene, filtered between pixels.
fn smooth_scene_color(pixel: vec2<f32>) -> vec3<f32> {
    let uv = pixel / vec2<f32>(textureDimensions(view_transmission_texture));
    return textureSampleLevel(view_transmission_texture, view_transmission_sampler, uv, 0.0).rgb;
}

// Keeps a pixel of the render target within the viewport.
fn inside_viewport(pixel: vec2<f32>) -> vec2<f32> {
    return clamp(pixel, view.viewport.xy + 0.5, view.viewport.xy + view.viewport.zw - 0.5);
}

// The pixel and the depth of a point in clip space.
fn to_screen(clip: vec4<f32>) -> vec3<f32> {
    let ndc = clip.xyz / clip.w;
    return vec3(view.viewport.xy + ndc_to_uv(ndc.xy) * view.viewport.zw, ndc.z);
}

// The colour (rgb) that a ray from `origin` finds on the screen, and how far that can be trusted (a).
fn trace_reflection(origin: vec3<f32>, direction: vec3<f32>, jitter: f32) -> vec4<f32> {
    if water.reflection_steps == 0u {
        return vec4(0.0);
    }
    // Follow the ray to the top or the bottom of the view frustum, which are y = w and -y = w.
    // Past a side, the screen's last column stands in for what is there.
    let start = view.clip_from_world * vec4(origin, 1.0);
    let per_metre = view.clip_from_world * vec4(direction, 0.0);
    let to_ends = (start.w - vec2(start.y, -start.y)) / max(vec2(per_metre.y, -per_metre.y) - per_metre.w, vec2(1e-9));
    let to_near_plane = (start.w - start.z) / max(per_metre.z - per_metre.w, 1e-9);
    let metres = min(min(to_ends.x, to_ends.y), min(to_near_plane, NOTHING_THERE));
    // Pixels and depth both change evenly along the ray's line on the screen.
    let first = to_screen(start);
    let span = to_screen(start + per_metre * metres) - first;

    // Step along that line until the ray is behind the scene, and then bisect.
    var before = 0.0;
    var behind = -1.0;
    for (var step = 1u; step <= water.reflection_steps; step++) {
        let even_share = (f32(step) - jitter * f32(step < water.reflection_steps)) / f32(water.reflection_steps);
        let share = even_share * sqrt(even_share);
        let point = first + span * share;
        if is_behind_scene(point, first.z) {
            behind = share;
            break;
        }
        before = share;
    }
    let is_hit = behind > 0.0;
    for (var bisection = 0u; is_hit && bisection < BISECTIONS; bisection++) {
        let share = 0.5 * (before + behind);
        let is_behind = is_behind_scene(first + span * share, first.z);
        before = select(share, before, is_behind);
        behind = select(behind, share, is_behind);
    }

    // A ray that hits nothing may still end in sky that is on the screen.
    let end = inside_viewport(first.xy + span.xy * select(1.0, behind, is_hit));
#ifdef ATMOSPHERE
    // Bevy may not have drawn its sky yet.
    let is_found = is_hit;
#else
    let is_found = is_hit || (metres == NOTHING_THERE && scene_depth(end) == 0.0);
#endif
    let trust = smoothstep(0.0, 0.15, (end.y - view.viewport.y) / view.viewport.w);
    return vec4(smooth_scene_color(end), f32(is_found) * trust);
}

// Whether a ray's point, as a pixel and a depth, is behind the scene. What is well before the
// ray's start, which has `start_depth`, only hides the ray and does not stop it.
fn is_behind_scene(point: vec3<f32>, start_depth: f32) -> bool {
    let depth = scene_depth(inside_viewport(point.xy));
    return point.z < depth && depth < 1.1 * start_depth;
}
