// What ground and plants write in a camera's depth passes, besides depth.
#define_import_path wold::depth_output

#ifdef MOTION_VECTOR_PREPASS
#import bevy_pbr::{mesh_view_bindings::view, prepass_bindings::previous_view_uniforms}

// The motion vector of a surface that was at `previous_position` a frame ago.
//
// Both positions count from this frame's origin. `origin_shift` is what this frame's shift of the
// origin has added to x and z, which the view of the frame before knows nothing of.
fn screen_motion(position: vec3<f32>, previous_position: vec3<f32>, origin_shift: vec2<f32>) -> vec2<f32> {
    let unshifted = previous_position - vec3(origin_shift.x, 0.0, origin_shift.y);
    let clip = view.unjittered_clip_from_world * vec4(position, 1.0);
    let previous_clip = previous_view_uniforms.clip_from_world * vec4(unshifted, 1.0);
    return (clip.xy / clip.w - previous_clip.xy / previous_clip.w) * vec2(0.5, -0.5);
}
#endif

// The G-buffer's texel for a surface that only the main pass shades: black, and too rough to reflect.
const FORWARD_GBUFFER: vec4<u32> = vec4(0xff000000u, 0u, 0u, 0u);
// The lighting pass id of such a surface, which Bevy's deferred lighting skips.
const NO_LIGHTING_PASS: u32 = 0u;
// The lighting pass id of Bevy's deferred lighting.
const PBR_LIGHTING_PASS: u32 = 1u;
