// The ground's holes, normals and motion, for Bevy's prepasses and shadows.

#import bevy_pbr::{mesh_view_bindings::view, prepass_bindings::previous_view_uniforms}
#import wold::terrain::{bindings::{world, Varyings}, maps::read_maps, masks::{discard_holes, stamped_normal, stamps_at}}

#ifdef PREPASS_FRAGMENT
#import bevy_pbr::prepass_io::FragmentOutput

@fragment
fn fragment(in: Varyings) -> FragmentOutput {
    var out: FragmentOutput;
#ifdef NORMAL_PREPASS
    let stamps = stamps_at(in.world_position.xz, in.untouched);
    out.normal = vec4(stamped_normal(stamps, read_maps(in).normal) * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let now = view.unjittered_clip_from_world * vec4(in.world_position, 1.0);
    let unshifted = in.world_position - vec3(world.shift.x, 0.0, world.shift.y);
    let before = previous_view_uniforms.clip_from_world * vec4(unshifted, 1.0);
    out.motion_vector = (now.xy / now.w - before.xy / before.w) * vec2(0.5, -0.5);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.frag_depth = in.unclipped_depth;
#endif
    discard_holes(in.world_position.xz);
    return out;
}
#else
@fragment
fn fragment(in: Varyings) {
    discard_holes(in.world_position.xz);
}
#endif
