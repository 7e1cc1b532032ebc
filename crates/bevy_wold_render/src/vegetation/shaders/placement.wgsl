// Finds a candidate's instance, stands it on the ground as that is drawn, and fades its level of detail.
#define_import_path wold::vegetation::placement

#import wold::terrain::{
    bindings::terrain,
    patches::{drawn_heights, PatchInstance, PATCH_CELLS},
}
#import wold::vegetation::{
    batches::{batches, Batch},
    types::{unpack_individual, FrameUniform},
}

// The steepest rise over run that an instance's foot follows.
const MAX_SLOPE: f32 = 1.2;
// As details thin out, those that are left grow up to this many times wider.
const MAX_WIDENING: f32 = 2.6;
// A detail layer starts to thin, and then to fade out, at these shares of its draw distance.
const THINNING_START: f32 = 0.18;
const FADE_OUT_START: f32 = 0.55;
// A level of detail cross-fades into the next over this last share of its distance.
const LOD_FADE: f32 = 0.12;
// Set in a child of the patch tree that is the index of a patch, and not that of a node.
const IS_PATCH: u32 = 0x80000000u;
const NO_CHILD: u32 = 0u;
// The bit of a lattice point that tells the finest patches apart, which are 32 cells wide.
const FINEST_PATCH_BIT: u32 = 5u;

// Instances that follow one another in the buffer. `InstanceRun` in `wold_vegetation` mirrors this.
struct InstanceRun {
    cell_corner: vec2<f32>,
    first_instance: u32,
    count: u32,
    // How many instances the run's chunk has.
    chunk_size: u32,
    batch: u32,
    first_candidate: u32,
    padding: u32,
}

@group(0) @binding(6) var<uniform> frame: FrameUniform;
// A quadtree over the ground's patches, with four children for each node. See `patch_tree.rs`.
@group(0) @binding(8) var<storage> patch_tree: array<u32>;
@group(0) @binding(9) var<storage> ground_patches: array<PatchInstance>;
// Six bytes for each instance, so three words for each pair.
@group(0) @binding(10) var<storage> packed_instances: array<u32>;
@group(0) @binding(12) var<storage> runs: array<InstanceRun>;

// A plant or rock.
struct Instance {
    // Its x and z, relative to the floating origin.
    position: vec2<f32>,
    // What `unpack_individual` takes.
    individual_bits: u32,
    // It is 0 for one that has been felled or hidden.
    scale: f32,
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

// An instance at one level of detail in one view.
struct Candidate {
    // It is false if there is nothing to draw, whichever way the view looks. The rest may then be unset.
    shows: bool,
    batch_index: u32,
    instance: Instance,
    ground: GroundPoint,
    foot: vec3<f32>,
    // What `lod_fade` gives.
    fade: vec2<f32>,
    // Its distance over its layer's draw distance.
    distance_share: f32,
    // A detail's size as its layer thins out, from 0 to 1.
    growth: f32,
    // How many times wider a detail has grown, to fill in for those that have thinned out.
    widening: f32,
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

    var instance: Instance;
    instance.position = cell_corner + vec2<f32>(fields.xy) * (cell_metres / 65536.0);
    instance.individual_bits = fields.z;
    instance.scale = unpack_individual(fields.z).scale;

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

// The share of a detail layer's instances that thinning leaves, at a share of its draw distance.
fn thinned_share(distance_share: f32) -> f32 {
    let thinning = min(THINNING_START / max(distance_share, 1e-6), 1.0);
    return thinning * sqrt(thinning);
}

// A detail's size as it thins out, from 0 to 1: one that is about to go sinks into the ground.
// Those with a lower `rank` in their chunk, from 0 to 1, last longer. `LodRanges::kept_share` culls alike.
fn thinning_scale(distance_share: f32, rank: f32) -> f32 {
    let kept = thinned_share(distance_share) * (1.0 - smoothstep(FADE_OUT_START, 1.0, distance_share));
    return saturate(5.0 * (kept - rank) / max(kept, 1e-6) + saturate(8.0 * kept - 7.0));
}

// The last run that starts at or before a candidate, by binary search.
fn find_run(candidate_index: u32) -> InstanceRun {
    var low = 0u;
    var high = frame.run_count;
    while low + 1u < high {
        let middle = (low + high) / 2u;
        if runs[middle].first_candidate <= candidate_index {
            low = middle;
        } else {
            high = middle;
        }
    }
    return runs[low];
}

// The candidate with an index, standing on the ground.
fn place_candidate(candidate_index: u32) -> Candidate {
    var candidate: Candidate;
    let run = find_run(candidate_index);
    let index_in_run = candidate_index - run.first_candidate;
    if index_in_run >= run.count {
        // It is padding between two batches.
        return candidate;
    }
    let batch = batches[run.batch];
    let instance = unpack_instance(run.first_instance + index_in_run, run.cell_corner, batch.cell_metres);
    candidate.batch_index = run.batch;
    candidate.instance = instance;
    candidate.ground = find_ground(instance.position);
    candidate.foot = vec3(instance.position.x, candidate.ground.height, instance.position.y);

    // The CPU culls by estimated heights, so the true distance may leave nothing of this level.
    let metres = distance(candidate.foot, batch.eye);
    let is_detail = batch.detail_radius > 0.0;
    candidate.fade = lod_fade(batch, metres, select(instance.scale, 1.0, is_detail));
    candidate.distance_share = metres / batch.draw_distance;
    candidate.growth = 1.0;
    candidate.widening = 1.0;
    if is_detail {
        let rank = (f32(index_in_run) + 0.5) / f32(run.chunk_size);
        candidate.growth = thinning_scale(candidate.distance_share, rank);
        candidate.widening = min(pow(thinned_share(candidate.distance_share), -0.4), MAX_WIDENING);
    }

    let is_faded_away = candidate.fade.x >= candidate.fade.y;
    candidate.shows = candidate.ground.exists && !is_faded_away && instance.scale * candidate.growth > 0.0;
    return candidate;
}
