// The ground's vertex shader, for every pass.
#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::{
    bindings::{terrain, Varyings},
    patches::{drawn_heights, morph_rise, point_position, shading_cell_size, vertex_point, PatchInstance, PATCH_CELLS},
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, instance: PatchInstance) -> Varyings {
    // There is no vertex buffer. The index counts the patch's vertices in rows.
    let row_length = u32(PATCH_CELLS + 1);
    let in_patch = vec2(i32(index % row_length), i32(index / row_length));
    let point = vertex_point(instance, in_patch);
    let xz = point_position(point);
    let heights = drawn_heights(instance, in_patch);

    var out: Varyings;
    out.world_position = vec3(xz.x, heights.x, xz.y);
    out.untouched_height = heights.y;
    out.position = view.clip_from_world * vec4(out.world_position, 1.0);
    out.tile_cells = vec2<f32>(point - instance.shading_first_point) / shading_cell_size(instance);
    out.patch_cells = vec2<f32>(point - instance.first_point) / f32(1 << u32(instance.level));
    out.packed_tile = vec4(
        instance.shading_level,
        instance.shading_slot,
        instance.shading_parent_slot,
        instance.shading_quadrant,
    );
    out.tile_fade = instance.shading_fade;
    out.lod = f32(instance.level - terrain.refinement) + instance.morph;
#ifdef MOTION_VECTOR_PREPASS
    out.morph_rise = morph_rise(instance, in_patch);
#endif
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    // Ground before a cascade's near plane still casts a shadow.
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}
