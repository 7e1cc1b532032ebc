// Places a patch's vertices, for every pass.
#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::{bindings::{world, Varyings}, surface::{drawn_heights, on_map, sample_of, Instance}}

@vertex
fn vertex(@builtin(vertex_index) index: u32, instance: Instance) -> Varyings {
    let corner = vec2(i32(index % 33u), i32(index / 33u));
    let both = drawn_heights(instance, corner);
    let at = sample_of(instance, corner);
    let level = on_map(at);

    var out: Varyings;
    out.world_position = vec3(level.x, both.x, level.y);
    out.untouched = both.y;
    out.position = view.clip_from_world * vec4(out.world_position, 1.0);
    out.cells = vec4(
        vec2<f32>(at - instance.shading.xy) / f32(1 << u32(instance.shading.z + world.refinement)),
        vec2<f32>(at - instance.place.xy) / f32(1 << u32(instance.place.z)),
    );
    out.shading = vec4(instance.shading.zw, instance.cell_and_parent.zw);
    out.fade_and_level = vec2(instance.morph_and_fade.y, f32(instance.place.z - world.refinement) + instance.morph_and_fade.x);
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}
