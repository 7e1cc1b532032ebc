// Where a patch's vertices lie. A vertex is named by its x and z in the patch, each from 0 to 32.
//
// A vertex that two patches share is worked out from the same integers by the same steps in both,
// so it lands on the same bits and no crack can open. Those integers count lattice points.
#define_import_path wold::terrain::patches

#import wold::terrain::{bindings::{height_maps, terrain}, masks::stamp_rise}

// Cells along the side of a patch.
const PATCH_CELLS: i32 = 32;
// The index of a tile's last sample along each side.
const LAST_SAMPLE: i32 = 256;

// `patches.rs` mirrors this, and says what each field holds.
struct PatchInstance {
    @location(0) first_point: vec2<i32>,
    @location(1) level: i32,
    @location(2) heights_slot: i32,
    @location(3) first_cell_in_tile: vec2<i32>,
    @location(4) shading_first_point: vec2<i32>,
    @location(5) shading_level: i32,
    @location(6) shading_slot: i32,
    @location(7) shading_parent_slot: i32,
    @location(8) shading_quadrant: i32,
    @location(9) edge_morphs: vec4<f32>,
    @location(10) morph: f32,
    @location(11) shading_fade: f32,
    @location(12) morph_change: f32,
    @location(13) edge_morph_changes: u32,
}

// The lattice point of a vertex. Vertices past the world's edge gather on that edge.
fn vertex_point(instance: PatchInstance, vertex: vec2<i32>) -> vec2<i32> {
    let point = instance.first_point + (vertex << vec2(u32(instance.level)));
    return clamp(point, terrain.first_point, terrain.last_point);
}

// The x and z of a lattice point, relative to the floating origin.
fn point_position(point: vec2<i32>) -> vec2<f32> {
    return vec2<f32>(point) * terrain.lattice_spacing + terrain.anchor_position;
}

// Lattice cells along the side of a cell of the tile that shades a patch.
fn shading_cell_size(instance: PatchInstance) -> f32 {
    return f32(1 << u32(instance.shading_level + terrain.refinement));
}

// A sample of the tile that holds a patch's heights, in height steps.
fn load_height(instance: PatchInstance, index: vec2<i32>) -> i32 {
    return textureLoad(height_maps, index, instance.heights_slot, 0).x;
}

// A vertex's height without stamps.
fn untouched_height(instance: PatchInstance, vertex: vec2<i32>) -> f32 {
    // A patch that is finer than the grid has vertices between the samples. `t` is 0 in any other.
    let halvings = vec2(u32(max(terrain.refinement - instance.level, 0)));
    let in_tile = instance.first_cell_in_tile + vertex;
    let cell = in_tile >> halvings;
    let t = vec2<f32>(in_tile - (cell << halvings)) / vec2<f32>(vec2(1) << halvings);

    // Interpolate across one of the cell's two triangles, starting from the right angle's corner.
    let is_north_west_triangle = t.x + t.y <= 1.0;
    let right_angle = load_height(instance, cell + i32(!is_north_west_triangle));
    var steps = f32(right_angle);
    if any(t > vec2(0.0)) {
        let north_east = load_height(instance, min(cell + vec2(1, 0), vec2(LAST_SAMPLE)));
        let south_west = load_height(instance, min(cell + vec2(0, 1), vec2(LAST_SAMPLE)));
        let weights = select(1.0 - t.yx, t, is_north_west_triangle);
        steps += dot(weights, vec2<f32>(vec2(north_east, south_west) - right_angle));
    }
    return steps * terrain.height_step;
}

// A vertex's height before morphing: in x with stamps, and in y without.
fn unmorphed_heights(instance: PatchInstance, vertex: vec2<i32>) -> vec2<f32> {
    let untouched = untouched_height(instance, vertex);
    let position = point_position(vertex_point(instance, vertex));
    return vec2(untouched + stamp_rise(position, untouched), untouched);
}

// How far the surface of the patch's parent lies above a vertex whose `unmorphed_heights` are `own`.
fn rise_to_parent(instance: PatchInstance, vertex: vec2<i32>, own: vec2<f32>) -> vec2<f32> {
    // The parent has only the even vertices. Find its cell, which the world's edge may cut short.
    let low = vertex - (vertex & vec2(1));
    let high = vertex + (vertex & vec2(1));
    let cell_start = vertex_point(instance, low);
    let cell_size = max(vertex_point(instance, high) - cell_start, vec2(1));
    let t = vec2<f32>(vertex_point(instance, vertex) - cell_start) / vec2<f32>(cell_size);

    // The barycentric weights of the north-east corner, the south-west one, and the right angle's.
    let is_north_west_triangle = t.x + t.y <= 1.0;
    let side_weights = select(1.0 - t.yx, t, is_north_west_triangle);
    let weights = vec3(side_weights, 1.0 - side_weights.x - side_weights.y);

    var rise = vec2(0.0);
    for (var corner = 0; corner < 3; corner++) {
        if weights[corner] > 0.0 {
            let is_high = select(vec2(corner == 0, corner == 1), vec2(!is_north_west_triangle), corner == 2);
            rise += weights[corner] * (unmorphed_heights(instance, select(low, high, is_high)) - own);
        }
    }
    return rise;
}

// The one of a patch's five morphs that moves a vertex. An edge has its own, which it has agreed
// with the neighbour that shares it. An even vertex is one of the parent's too, so it does not move.
fn vertex_morph(vertex: vec2<i32>, inner: f32, edges: vec4<f32>) -> f32 {
    let is_on_edge = vec4(vertex.x == 0, vertex.x == PATCH_CELLS, vertex.y == 0, vertex.y == PATCH_CELLS);
    let is_odd = ((vertex.x | vertex.y) & 1) == 1;
    return f32(is_odd) * select(inner, dot(vec4<f32>(is_on_edge), edges), any(is_on_edge));
}

// A vertex's height as it is drawn: in x with stamps, and in y without.
fn drawn_heights(instance: PatchInstance, vertex: vec2<i32>) -> vec2<f32> {
    let morph = vertex_morph(vertex, instance.morph, instance.edge_morphs);
    var heights = unmorphed_heights(instance, vertex);
    if morph > 0.0 {
        heights += morph * rise_to_parent(instance, vertex, heights);
    }
    return heights;
}

// The metres by which morphing has raised a vertex since the frame before.
fn morph_rise(instance: PatchInstance, vertex: vec2<i32>) -> f32 {
    let change = vertex_morph(vertex, instance.morph_change, unpack4x8snorm(instance.edge_morph_changes));
    if change == 0.0 {
        return 0.0;
    }
    return change * rise_to_parent(instance, vertex, unmorphed_heights(instance, vertex)).x;
}
