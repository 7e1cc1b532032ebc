// Where a patch's vertices lie.
//
// A vertex that two patches share is worked out from the same integers by the same steps in
// both, so it lands on the same bits and no crack can open. Those integers count the stamps' lattice.
#define_import_path wold::terrain::surface

#import wold::terrain::{bindings::{world, heights}, masks::rise_at}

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

fn on_map(point: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(point) * world.cell + world.anchor_position;
}

// Below the grid, a vertex lies on one of its triangles.
fn untouched_at(instance: Instance, corner: vec2<i32>) -> f32 {
    let halvings = vec2(u32(max(world.refinement - instance.place.z, 0)));
    let at = instance.cell_and_parent.xy + corner;
    let cell = at >> halvings;
    let t = vec2<f32>(at - (cell << halvings)) / vec2<f32>(vec2(1) << halvings);
    let is_first = t.x + t.y <= 1.0;
    let apex = textureLoad(heights, cell + i32(!is_first), instance.place.w, 0).x;
    var steps = f32(apex);
    if any(t > vec2(0.0)) {
        let east = textureLoad(heights, min(cell + vec2(1, 0), vec2(256)), instance.place.w, 0).x;
        let south = textureLoad(heights, min(cell + vec2(0, 1), vec2(256)), instance.place.w, 0).x;
        steps += dot(select(1.0 - t.yx, t, is_first), vec2<f32>(vec2(east, south) - apex));
    }
    return steps * world.height_step;
}

// With stamps, and without.
fn heights_at(instance: Instance, corner: vec2<i32>) -> vec2<f32> {
    let untouched = untouched_at(instance, corner);
    return vec2(untouched + rise_at(on_map(sample_of(instance, corner)), untouched), untouched);
}

// How far the parent's surface lies above a vertex.
fn rise_to_parent(instance: Instance, corner: vec2<i32>, own: vec2<f32>) -> vec2<f32> {
    let low = corner - (corner & vec2(1));
    let high = corner + (corner & vec2(1));
    let start = sample_of(instance, low);
    let t = vec2<f32>(sample_of(instance, corner) - start) / vec2<f32>(max(sample_of(instance, high) - start, vec2(1)));
    let is_first = t.x + t.y <= 1.0;
    let sides = select(1.0 - t.yx, t, is_first);
    let shares = vec3(sides, 1.0 - sides.x - sides.y);
    var rise = vec2(0.0);
    for (var index = 0; index < 3; index++) {
        if shares[index] > 0.0 {
            let is_high = select(vec2(index == 0, index == 1), vec2(!is_first), index == 2);
            rise += shares[index] * (heights_at(instance, select(low, high, is_high)) - own);
        }
    }
    return rise;
}

// A vertex's height as it is drawn, with stamps and without.
fn drawn_heights(instance: Instance, corner: vec2<i32>) -> vec2<f32> {
    let on_edge = vec4(corner.x == 0, corner.x == 32, corner.y == 0, corner.y == 32);
    let morph = select(instance.morph_and_fade.x, dot(vec4<f32>(on_edge), instance.edge_morphs), any(on_edge));
    var both = heights_at(instance, corner);
    if morph > 0.0 && ((corner.x | corner.y) & 1) == 1 {
        both += morph * rise_to_parent(instance, corner, both);
    }
    return both;
}
