// Unpacks an instance, finds the ground that is drawn beneath it, and fades its level of detail.
#define_import_path wold::vegetation::placement

#import bevy_wold::wind::Wind
#import wold::terrain::{
    bindings::terrain,
    noise::{noise_coordinates, value_noise},
    patches::{drawn_heights, PatchInstance, PATCH_CELLS},
}

const TAU: f32 = 6.2831853;
// A level of detail cross-fades into the next over this last share of its distance.
const LOD_FADE: f32 = 0.12;
// Set in a child of the patch tree that is the index of a patch, and not that of a node.
const IS_PATCH: u32 = 0x80000000u;
const NO_CHILD: u32 = 0u;
// The bit of a lattice point that tells the finest patches apart, which are 32 cells wide.
const FINEST_PATCH_BIT: u32 = 5u;

// What the instances of one level of one layer share in one view. `batches.rs` mirrors this, and
// says what each field holds.
struct Batch {
    eye: vec3<f32>,
    draw_distance: f32,
    lod_start: f32,
    lod_end: f32,
    cell_metres: f32,
    detail_radius: f32,
    hidden_by: u32,
}

// `bindings.rs` mirrors this.
struct FrameUniform {
    wind: Wind,
    anchor_in_root: vec2<i32>,
    time: f32,
    previous_time: f32,
    root_bit: u32,
    mesh_instance_count: u32,
    mesh_run_count: u32,
}

// A quadtree over the ground's patches, with four children for each node. See `patch_tree.rs`.
@group(#{MATERIAL_BIND_GROUP}) @binding(7) var<storage> patch_tree: array<u32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(8) var<storage> ground_patches: array<PatchInstance>;
// Six bytes for each instance, so three words for each pair.
@group(#{MATERIAL_BIND_GROUP}) @binding(9) var<storage> packed_instances: array<u32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(10) var<storage> batches: array<Batch>;
@group(#{MATERIAL_BIND_GROUP}) @binding(11) var<uniform> frame: FrameUniform;

// A plant or rock.
struct Instance {
    // Its x and z, relative to the floating origin.
    position: vec2<f32>,
    // It is 0 for one that has been felled or hidden.
    scale: f32,
    yaw: f32,
    variant: u32,
    // Four random numbers of its own, from 0 to 1.
    random: vec4<f32>,
}

// The ground that is drawn at some x and z.
struct GroundPoint {
    // It is false where no ground is drawn.
    exists: bool,
    height: f32,
    // The height without stamps.
    untouched_height: f32,
    // The triangle's rise over run along x and z.
    slope: vec2<f32>,
    // An index into `ground_patches`.
    patch_index: u32,
    // The place in lattice cells from the anchor.
    lattice_position: vec2<f32>,
}

// How an instance's colour differs from its species'.
struct ColorVariation {
    // How far it is towards its layer's tinted colour, from 0 to 1.
    tint: f32,
    brightness: f32,
}

// The instance with an index, in a cell whose north-west corner is `cell_corner`.
// `Instance` in `wold_vegetation` packs it.
fn unpack_instance(index: u32, cell_corner: vec2<f32>, cell_metres: f32) -> Instance {
    // Its three 16-bit fields start at a word if the index is even, and halfway through one if it is odd.
    let first_word = index / 2u * 3u + (index & 1u);
    let low = packed_instances[first_word];
    let high = packed_instances[first_word + 1u];
    let is_odd = (index & 1u) == 1u;
    let fields = select(vec3(low, low >> 16u, high), vec3(low >> 16u, high, high >> 16u), is_odd) & vec3(65535u);

    // The first two are its place in the cell. The third has 6 bits of scale, 3 of variant and 7 of yaw.
    var instance: Instance;
    instance.position = cell_corner + vec2<f32>(fields.xy) * (cell_metres / 65536.0);
    let scale_code = fields.z & 63u;
    instance.scale = select(exp2((f32(scale_code) - 32.0) / 15.5), 0.0, scale_code == 0u);
    instance.variant = (fields.z >> 6u) & 7u;
    instance.yaw = f32(fields.z >> 9u) * (TAU / 128.0);

    var hash = (fields.x * 0x85ebca6bu) ^ (fields.y * 0xc2b2ae35u + fields.z);
    hash = (hash ^ (hash >> 15u)) * 0x2c1b3c6du;
    instance.random = unpack4x8unorm((hash ^ (hash >> 13u)) * 0x297a2d39u);
    return instance;
}

// Walks the patch tree down to a place in lattice cells, and returns the child at which it ends.
fn find_leaf(lattice_position: vec2<f32>) -> u32 {
    let cell = clamp(vec2<i32>(floor(lattice_position)), terrain.first_point, terrain.last_point - 1);
    let in_root = vec2<u32>(cell + frame.anchor_in_root);
    var node = 0u;
    for (var bit = frame.root_bit; bit >= FINEST_PATCH_BIT; bit--) {
        let quadrant = ((in_root.x >> bit) & 1u) + 2u * ((in_root.y >> bit) & 1u);
        node = patch_tree[4u * node + quadrant];
        if node == NO_CHILD || node >= IS_PATCH {
            break;
        }
    }
    return node;
}

// The ground at x and z, exactly as its triangles are drawn in this frame.
fn find_ground(position: vec2<f32>) -> GroundPoint {
    var ground: GroundPoint;
    ground.lattice_position = (position - terrain.anchor_position) / terrain.lattice_spacing;
    let leaf = find_leaf(ground.lattice_position);
    if leaf < IS_PATCH {
        return ground;
    }
    ground.exists = true;
    ground.patch_index = leaf - IS_PATCH;

    // Find the patch's cell, and which of its two triangles the place is in.
    let beneath = ground_patches[ground.patch_index];
    let cell_size = f32(1 << u32(beneath.level));
    let cells = (ground.lattice_position - vec2<f32>(beneath.first_point)) / cell_size;
    let cell = clamp(vec2<i32>(cells), vec2(0), vec2(PATCH_CELLS - 1));
    let t = saturate(cells - vec2<f32>(cell));
    let is_north_west_triangle = t.x + t.y <= 1.0;

    // The heights of the right angle's corner, the north-east one and the south-west one.
    // It is a loop so that the long function is compiled once.
    var corners = array<vec2<f32>, 3>();
    for (var index = 0; index < 3; index++) {
        let offset = select(vec2(index & 1, index >> 1u), vec2(i32(!is_north_west_triangle)), index == 0);
        corners[index] = drawn_heights(beneath, cell + offset);
    }
    let to_north_east = corners[1] - corners[0];
    let to_south_west = corners[2] - corners[0];

    // Interpolate between them.
    let weights = select(1.0 - t.yx, t, is_north_west_triangle);
    let heights = corners[0] + weights.x * to_north_east + weights.y * to_south_west;
    ground.height = heights.x;
    ground.untouched_height = heights.y;
    let rises = vec2(to_north_east.x, to_south_west.x);
    ground.slope = select(-rises.yx, rises, is_north_west_triangle) / (cell_size * terrain.lattice_spacing);
    return ground;
}

// How far a level that ends at `end` has faded out at a distance, from 0 to 1.
fn faded_out(metres: f32, end: f32) -> f32 {
    return saturate((metres / max(end, 1e-9) - 1.0) / LOD_FADE + 1.0);
}

// The start and end of the part of the dither's range, from 0 to 1, in which a batch's level shows.
// The parts of two levels that cross-fade make up the whole, so no pixel gets both or neither.
fn lod_fade(batch: Batch, metres: f32, scale: f32) -> vec2<f32> {
    let this_level_gone = faded_out(metres / scale, batch.lod_end);
    let level_before_gone = faded_out(metres / scale, batch.lod_start);
    // Details thin out towards the draw distance instead.
    let is_detail = batch.detail_radius > 0.0;
    let distance_fade = select(smoothstep(0.7, 1.0, metres / batch.draw_distance), 0.0, is_detail);
    return vec2(max(this_level_gone, distance_fade), level_before_gone);
}

fn is_faded_away(fade: vec2<f32>) -> bool {
    return fade.x >= fade.y;
}

// Varies an instance's colour, both by itself and in blotches with its neighbours.
fn color_variation(instance: Instance, foot: vec3<f32>) -> ColorVariation {
    let blotch = value_noise(noise_coordinates(foot) / 16.0, 2048);
    let own_tint = 0.55 * instance.random.x * instance.random.x * instance.random.y;
    let tint = own_tint + 0.4 * smoothstep(0.45, 0.95, blotch.x);
    let brightness = 0.8 + 0.26 * instance.random.z + 0.14 * blotch.y;
    return ColorVariation(tint, brightness);
}
