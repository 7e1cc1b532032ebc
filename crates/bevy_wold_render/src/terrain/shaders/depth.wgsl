// The ground's fragment shader in depth passes and shadow maps: its holes, normals and motion vectors.

#import wold::depth_output::{FORWARD_GBUFFER, NO_LIGHTING_PASS}
#ifdef MOTION_VECTOR_PREPASS
#import wold::depth_output::screen_motion
#endif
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
    let previous_position = in.world_position - vec3(0.0, in.morph_rise, 0.0);
    out.motion_vector = screen_motion(in.world_position, previous_position, terrain.origin_shift);
#endif
#ifdef DEFERRED_PREPASS
    out.deferred = FORWARD_GBUFFER;
    out.deferred_lighting_pass_id = NO_LIGHTING_PASS;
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
