// Places a patch's vertices, for every pass.
//
// A vertex that two patches share is worked out from the same integers by the same steps in
// both, so it lands on the same bits and no crack can open.

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::bindings::{world, heights, Varyings}

struct Instance {
    @location(0) place: vec4<i32>,
    @location(1) shading: vec4<i32>,
    @location(2) cell_and_parent: vec4<i32>,
    @location(3) edge_morphs: vec4<f32>,
    @location(4) morph_and_fade: vec2<f32>,
}

// Vertices past the world's edge gather on it.
fn sample_of(instance: Instance, corner: vec2<i32>) -> vec2<i32> {
    return clamp(instance.place.xy + (corner << vec2(u32(instance.place.z))), world.extent.xy, world.extent.zw);
}

fn steps_at(instance: Instance, corner: vec2<i32>) -> i32 {
    return textureLoad(heights, instance.cell_and_parent.xy + corner, instance.place.w, 0).x;
}

// How far the parent's surface lies above a vertex, in steps.
fn rise_to_parent(instance: Instance, corner: vec2<i32>, own: i32) -> f32 {
    let low = corner - (corner & vec2(1));
    let high = corner + (corner & vec2(1));
    let start = sample_of(instance, low);
    let t = vec2<f32>(sample_of(instance, corner) - start) / vec2<f32>(max(sample_of(instance, high) - start, vec2(1)));
    let east = f32(steps_at(instance, vec2(high.x, low.y)) - own);
    let south = f32(steps_at(instance, vec2(low.x, high.y)) - own);
    let is_first = t.x + t.y <= 1.0;
    let apex = f32(steps_at(instance, select(high, low, is_first)) - own);
    let shares = select(1.0 - t.yx, t, is_first);
    return apex + shares.x * (east - apex) + shares.y * (south - apex);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, instance: Instance) -> Varyings {
    let corner = vec2(i32(index % 33u), i32(index / 33u));
    let on_edge = vec4(corner.x == 0, corner.x == 32, corner.y == 0, corner.y == 32);
    let morph = select(instance.morph_and_fade.x, dot(vec4<f32>(on_edge), instance.edge_morphs), any(on_edge));
    let own = steps_at(instance, corner);
    var steps = f32(own);
    if morph > 0.0 && ((corner.x | corner.y) & 1) == 1 {
        steps += morph * rise_to_parent(instance, corner, own);
    }
    let at = sample_of(instance, corner);
    let level = vec2<f32>(at) * world.spacing + world.anchor_position;

    var out: Varyings;
    out.world_position = vec3(level.x, steps * world.height_step, level.y);
    out.position = view.clip_from_world * vec4(out.world_position, 1.0);
    out.cells = vec4(
        vec2<f32>(at - instance.shading.xy) / f32(1 << u32(instance.shading.z)),
        vec2<f32>(at - instance.place.xy) / f32(1 << u32(instance.place.z)),
    );
    out.shading = vec4(instance.shading.zw, instance.cell_and_parent.zw);
    out.fade_and_level = vec2(instance.morph_and_fade.y, f32(instance.place.z) + instance.morph_and_fade.x);
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    out.unclipped_depth = out.position.z;
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}
