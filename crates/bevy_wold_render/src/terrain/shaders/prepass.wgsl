// The ground's fragment shader in the prepass and in shadow maps: its holes, normals and motion vectors.

#import bevy_pbr::{mesh_view_bindings::view, prepass_bindings::previous_view_uniforms}
#import wold::terrain::{
    bindings::{terrain, Varyings},
    maps::sample_maps,
    masks::{discard_holes, stamp_effects, stamped_normal},
}

#ifdef PREPASS_FRAGMENT
#import bevy_pbr::prepass_io::FragmentOutput

@fragment
fn fragment(in: Varyings) -> FragmentOutput {
    var out: FragmentOutput;
#ifdef NORMAL_PREPASS
    let stamps = stamp_effects(in.world_position.xz, in.untouched_height);
    let normal = stamped_normal(stamps, sample_maps(in).normal);
    out.normal = vec4(normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    // The ground is still, but the last frame's view knows nothing of this frame's shift of the origin.
    let previous_position = in.world_position - vec3(terrain.origin_shift.x, 0.0, terrain.origin_shift.y);
    let clip = view.unjittered_clip_from_world * vec4(in.world_position, 1.0);
    let previous_clip = previous_view_uniforms.clip_from_world * vec4(previous_position, 1.0);
    out.motion_vector = (clip.xy / clip.w - previous_clip.xy / previous_clip.w) * vec2(0.5, -0.5);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.frag_depth = in.unclipped_depth;
#endif
    discard_holes(in.world_position.xz);
    return out;
}
#else
// The pass has only depth, so there is nothing to write.
@fragment
fn fragment(in: Varyings) {
    discard_holes(in.world_position.xz);
}
#endif
