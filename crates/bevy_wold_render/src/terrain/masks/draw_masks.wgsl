// Draws blocks of the stamps' clipmap: a workgroup for each block, and an invocation for each texel.
//
// `wold_terrain::primitives` does the same sums on the CPU, so change both together. They are in
// fixed point, so their order does not matter. `masks.wgsl` says what a texel holds, and reads it.

// 1 in the sums' fixed point.
const FIXED_ONE: u32 = 65535u;
// A hard edge still fades over this many metres, so that rounding cannot flip a point on it.
const MIN_FALLOFF: f32 = 0.002;
// Metres over which one segment of a road gives way to the next.
const JOINT_WIDTH: f32 = 0.5;
// A primitive affects the filtering of texels up to this many texels outside its outline.
const FILTER_REACH: f32 = 2.5;
const CLIPMAP_TEXELS: i32 = 512;
const PI: f32 = 3.14159265;
// A road's heading is stored as one of this many steps in half a turn. `masks.wgsl` has it too.
const HEADINGS: f32 = 60.0;

const SHAPE_BOX: u32 = 0u;
const SHAPE_POLYGON: u32 = 1u;
const SHAPE_SEGMENT: u32 = 2u;
const SHAPE_PAINTED: u32 = 3u;

const FLAG_LEVELS: u32 = 1u;
const FLAG_HOLE: u32 = 2u;
const CHANNEL_SHIFT: u32 = 2u;
const NO_MATERIAL: u32 = 255u;

// `work.rs` mirrors this, and says what each field holds.
struct Block {
    first_texel: vec2<i32>,
    level: u32,
    layer: u32,
    list_start: u32,
    list_end: u32,
    lowest_height: i32,
    finest_texel_metres: f32,
}

// `work.rs` mirrors this, and says what each field holds.
struct Primitive {
    centre_texel: vec2<i32>,
    centre_offset: vec2<f32>,
    axis: vec2<f32>,
    half_size: vec2<f32>,
    start_joint: vec2<f32>,
    end_joint: vec2<f32>,
    start_height: i32,
    end_height: i32,
    data_size: vec2<u32>,
    material_inset: f32,
    material_falloff: f32,
    radius: f32,
    falloff: f32,
    thickness: f32,
    depth: f32,
    tint: f32,
    opacity: f32,
    data_start: u32,
    shape: u32,
    flags: u32,
    material: u32,
}

// How strongly a primitive acts at one place inside it.
struct Influence {
    // What its effects are multiplied by, from 0 to 1. A segment's is down to -1 inside a tight bend.
    weight: f32,
    // How far along a segment the place is, from 0 to 1. It runs on past a joint, and is 0 in other shapes.
    along: f32,
}

// What the primitives at one texel add up to, in fixed point.
struct Sums {
    levelling: i32,
    depth: u32,
    tint: u32,
    hole: u32,
    is_near_stamp: bool,
    // The sum of each levelling weight times its height over the block's lowest. It needs more than
    // 64 bits, so x sums the heights' upper bits and y their lower 15, and each counts its overflows.
    weighted_heights: vec2<u32>,
    overflows: vec2<i32>,
    // The four heaviest materials, each as `cover << 5 | material`, the heaviest first.
    ranked_materials: vec4<u32>,
    // The direction of the road segment that lays the most material, and how much that is. It is 0 with none.
    road_direction: vec2<f32>,
    road_cover: f32,
}

@group(0) @binding(0) var<storage> blocks: array<Block>;
@group(0) @binding(1) var<storage> primitives: array<Primitive>;
// Blocks' lists of primitives, polygons' corners and paintings' texels.
@group(0) @binding(2) var<storage> words: array<u32>;
@group(0) @binding(3) var masks: texture_storage_2d_array<rgba32uint, write>;

fn ease(t: f32) -> f32 {
    return smoothstep(0.0, 1.0, t);
}

fn to_fixed(share: f32) -> u32 {
    return u32(min(share, 1.0) * f32(FIXED_ONE) + 0.5);
}

fn saturating_add(sum: u32, added: u32) -> u32 {
    return min(sum + added, FIXED_ONE);
}

// The distance to a line segment that runs from the origin to `end`.
fn distance_to_segment(at: vec2<f32>, end: vec2<f32>) -> f32 {
    return length(at - end * saturate(dot(at, end) / max(dot(end, end), 1e-12)));
}

// From here on, `at` is in metres from a primitive's centre. This turns it into a rectangle's own axes.
fn along_axes(primitive: Primitive, at: vec2<f32>) -> vec2<f32> {
    return vec2(dot(at, primitive.axis), primitive.axis.x * at.y - primitive.axis.y * at.x);
}

fn polygon_corner(primitive: Primitive, index: u32) -> vec2<f32> {
    let word = primitive.data_start + 2u * index;
    return bitcast<vec2<f32>>(vec2(words[word], words[word + 1u]));
}

// Metres to a polygon's outline. It is negative inside, by the even-odd rule.
fn polygon_distance(primitive: Primitive, at: vec2<f32>) -> f32 {
    let corners = primitive.data_size.x;
    var is_inside = false;
    var nearest = 1e9;
    var start = polygon_corner(primitive, corners - 1u);
    for (var index = 0u; index < corners; index++) {
        let end = polygon_corner(primitive, index);
        let edge = end - start;
        let offset = at - start;
        let crosses_ray = (start.y > at.y) != (end.y > at.y) && offset.x < edge.x * offset.y / edge.y;
        is_inside = is_inside != crosses_ray;
        nearest = min(nearest, distance_to_segment(offset, edge));
        start = end;
    }
    return select(nearest, -nearest, is_inside);
}

// Metres to a primitive's outline, negative inside. A rectangle's corners are rounded by at least `min_radius`.
fn signed_distance(primitive: Primitive, at: vec2<f32>, min_radius: f32) -> f32 {
    if primitive.shape == SHAPE_SEGMENT {
        return distance_to_segment(at + primitive.axis, 2.0 * primitive.axis) - primitive.radius;
    }
    if primitive.shape == SHAPE_POLYGON {
        return polygon_distance(primitive, at);
    }
    let radius = max(primitive.radius, min_radius);
    let outside = abs(along_axes(primitive, at)) - abs(primitive.half_size) + radius;
    return length(max(outside, vec2(0.0))) + min(max(outside.x, outside.y), 0.0) - radius;
}

// The primitive's channel of one texel of its painting, from 0 to 255.
fn painting_texel(primitive: Primitive, index: vec2<f32>) -> f32 {
    let clamped = min(vec2<u32>(index), primitive.data_size - 1u);
    let rgba = words[primitive.data_start + clamped.y * primitive.data_size.x + clamped.x];
    let channel = primitive.flags >> CHANNEL_SHIFT;
    return f32((rgba >> (8u * channel)) & 255u);
}

// Samples a primitive's painting bilinearly, from 0 to 1.
fn sample_painting(primitive: Primitive, at: vec2<f32>) -> f32 {
    let size = vec2<f32>(primitive.data_size);
    let uv = along_axes(primitive, at) / primitive.half_size * 0.5 + 0.5;
    let texels = clamp(uv * size - 0.5, vec2(0.0), size - 1.0);
    let first = floor(texels);
    let t = texels - first;
    let north = mix(painting_texel(primitive, first), painting_texel(primitive, first + vec2(1.0, 0.0)), t.x);
    let south = mix(painting_texel(primitive, first + vec2(0.0, 1.0)), painting_texel(primitive, first + 1.0), t.x);
    return mix(north, south, t.y) / 255.0;
}

// A segment fades in across the joint at its start and out across that at its end, so that the
// weights of a road's segments add up to 1. Inside a tight bend, that makes some of them negative.
fn segment_influence(primitive: Primitive, at: vec2<f32>) -> Influence {
    let has_start_joint = any(primitive.start_joint != vec2(0.0));
    let has_end_joint = any(primitive.end_joint != vec2(0.0));
    let forward = primitive.axis / max(length(primitive.axis), 1e-9);
    let past_start = dot(at + primitive.axis, select(forward, primitive.start_joint, has_start_joint));
    let past_end = dot(at - primitive.axis, select(forward, primitive.end_joint, has_end_joint));

    let faded_in = select(1.0, saturate(past_start / JOINT_WIDTH + 0.5), has_start_joint);
    let faded_out = select(0.0, saturate(past_end / JOINT_WIDTH + 0.5), has_end_joint);
    let weight = faded_in - faded_out;
    let between = past_start - past_end;
    let along = past_start / select(max(between, 0.01), min(between, -0.01), weight < 0.0);
    return Influence(
        weight,
        clamp(along, -0.5 * f32(has_start_joint), 1.0 + 0.5 * f32(has_end_joint)),
    );
}

// A primitive's influence, without the falloff at its outline.
fn interior_influence(primitive: Primitive, at: vec2<f32>) -> Influence {
    if primitive.shape == SHAPE_PAINTED {
        return Influence(sample_painting(primitive, at), 0.0);
    }
    if primitive.shape == SHAPE_SEGMENT {
        return segment_influence(primitive, at);
    }
    return Influence(1.0, 0.0);
}

// How much of a hole a primitive makes, in fixed point. A road's hole leaves its shoulders.
fn hole_weight(primitive: Primitive, at: vec2<f32>) -> u32 {
    let outside = signed_distance(primitive, at, 0.0);
    if primitive.shape == SHAPE_SEGMENT {
        return to_fixed(f32(outside + primitive.falloff <= 0.0));
    }
    return select(0u, to_fixed(interior_influence(primitive, at).weight), outside <= 0.0);
}

// How much of a texel a primitive's material covers, `outside` metres from its outline.
// The material's edge is at least a texel wide, and what is thinner than that fades instead.
fn material_cover(primitive: Primitive, outside: f32, texel_metres: f32) -> f32 {
    let inside = -outside - primitive.material_inset;
    let edge_width = max(primitive.material_falloff, texel_metres);
    let across = primitive.thickness - select(primitive.falloff, 0.0, primitive.shape == SHAPE_SEGMENT);
    let past_near_edge = ease(inside / edge_width + 0.5);
    let past_far_edge = ease((inside - across) / edge_width + 0.5);
    return primitive.opacity * (past_near_edge - past_far_edge);
}

// Inserts a material into the four heaviest, which stay in order.
fn rank_material(ranked: vec4<u32>, material: u32, cover: u32) -> vec4<u32> {
    let entry = select(0u, (min(cover, FIXED_ONE) << 5u) | material, cover > 0u);
    return max(ranked, min(vec4(0xffffffffu, ranked.xyz), vec4(entry)));
}

// Sums a block's primitives at one of its texels.
fn sum_primitives(block: Block, texel: vec2<i32>) -> Sums {
    let finest_per_texel = 1 << block.level;
    let texel_metres = f32(finest_per_texel) * block.finest_texel_metres;
    // A hole is made of whole lattice cells, each two of the finest texels wide, and is tested in their middles.
    let to_middle = select(vec2(finest_per_texel / 2), 1 - (texel & vec2(1)), block.level == 0u);

    var sums = Sums();
    // The list is sorted by material, so only one material's cover is being summed at a time.
    var material = NO_MATERIAL;
    var cover = 0u;
    for (var entry = block.list_start; entry < block.list_end; entry++) {
        let primitive = primitives[words[entry]];
        let from_centre = texel * finest_per_texel - primitive.centre_texel;
        let at = vec2<f32>(from_centre) * block.finest_texel_metres - primitive.centre_offset;
        let outside = signed_distance(primitive, at, primitive.falloff);

        // Holes.
        if (primitive.flags & FLAG_HOLE) != 0u {
            let middle = at + vec2<f32>(to_middle) * block.finest_texel_metres;
            sums.hole = saturating_add(sums.hole, hole_weight(primitive, middle));
        }
        if outside > FILTER_REACH * texel_metres {
            continue;
        }
        sums.is_near_stamp = true;

        // Depth and tint, which fade in from the outline.
        let interior = interior_influence(primitive, at);
        let hard_edge_margin = max(MIN_FALLOFF - primitive.falloff, 0.0);
        let weight = interior.weight * ease((hard_edge_margin - outside) / max(primitive.falloff, MIN_FALLOFF));
        sums.depth = saturating_add(sums.depth, to_fixed(max(weight, 0.0) * primitive.depth));
        sums.tint = saturating_add(sums.tint, to_fixed(max(weight, 0.0) * primitive.tint));

        // Levelling, towards the weighted mean of all primitives' heights.
        if (primitive.flags & FLAG_LEVELS) != 0u {
            let fixed_weight = to_fixed(abs(weight));
            let climb = i32(interior.along * f32(primitive.end_height - primitive.start_height));
            let height = u32(primitive.start_height + climb - block.lowest_height);
            let added = fixed_weight * vec2(height >> 15u, height & 32767u);
            if weight < 0.0 {
                sums.levelling -= i32(fixed_weight);
                sums.overflows -= vec2<i32>(sums.weighted_heights < added);
                sums.weighted_heights -= added;
            } else {
                sums.levelling += i32(fixed_weight);
                sums.weighted_heights += added;
                sums.overflows += vec2<i32>(sums.weighted_heights < added);
            }
        }

        // Materials.
        if primitive.material != NO_MATERIAL {
            if primitive.material != material {
                sums.ranked_materials = rank_material(sums.ranked_materials, material, cover);
                material = primitive.material;
                cover = 0u;
            }
            let own_cover = max(interior.weight, 0.0) * material_cover(primitive, outside, texel_metres);
            cover = saturating_add(cover, to_fixed(own_cover));
            if primitive.shape == SHAPE_SEGMENT && own_cover > sums.road_cover {
                sums.road_direction = primitive.axis;
                sums.road_cover = own_cover;
            }
        }
    }
    sums.ranked_materials = rank_material(sums.ranked_materials, material, cover);
    return sums;
}

// 0 where no road lays a material, and else 1 more than the steps by which that road is turned from running along z.
fn road_heading(sums: Sums) -> u32 {
    if sums.road_cover <= 0.0 {
        return 0u;
    }
    let steps = round(atan2(sums.road_direction.x, sums.road_direction.y) / PI * HEADINGS);
    return 1u + u32(steps + 2.0 * HEADINGS) % u32(HEADINGS);
}

// Packs sums into the four words of a texel.
fn pack_texel(sums: Sums, lowest_height: i32) -> vec4<u32> {
    // The low words count as signed, so that a small negative sum keeps its precision.
    let low_words = bitcast<vec2<i32>>(sums.weighted_heights);
    let high_words = sums.overflows + vec2<i32>(low_words < vec2(0));
    let height_sums = vec2<f32>(high_words) * 4294967296.0 + vec2<f32>(low_words);
    let height_means = height_sums / f32(max(sums.levelling, 1));
    let mean_height = lowest_height + i32(height_means.x * 32768.0 + height_means.y + 0.5);
    let height = select(0, mean_height, sums.levelling > 0);

    let relief = min(u32(max(sums.levelling, 0)), FIXED_ONE) | (sums.depth << 16u);

    let ids = (sums.ranked_materials & vec4(31u)) << vec4(0u, 5u, 10u, 15u);
    let tint = (sums.tint >> 8u) << 20u;
    let hole_bit = u32(sums.hole > FIXED_ONE / 2u) << 28u;
    let near_stamp_bit = u32(sums.is_near_stamp) << 29u;
    let heading = road_heading(sums);
    let ids_and_flags = ids.x | ids.y | ids.z | ids.w | tint | hole_bit | near_stamp_bit | (heading << 30u);

    // Materials that together cover more than the whole texel are scaled down to fit.
    let covers = vec4<f32>(sums.ranked_materials >> vec4(5u));
    let shares = covers / max(dot(covers, vec4(1.0)), f32(FIXED_ONE));
    let packed_covers = vec4<u32>(shares * 127.0 + 0.5) << vec4(0u, 7u, 14u, 21u);
    let covers_and_heading = packed_covers.x | packed_covers.y | packed_covers.z | packed_covers.w | ((heading >> 2u) << 28u);

    return vec4(bitcast<u32>(height), relief, ids_and_flags, covers_and_heading);
}

@compute @workgroup_size(16, 16)
fn draw_block(@builtin(workgroup_id) workgroup_index: vec3<u32>, @builtin(local_invocation_id) in_block: vec3<u32>) {
    let block = blocks[workgroup_index.x];
    let texel = block.first_texel + vec2<i32>(in_block.xy);
    let packed_texel = pack_texel(sum_primitives(block, texel), block.lowest_height);
    textureStore(masks, texel & vec2(CLIPMAP_TEXELS - 1), block.layer, packed_texel);
}
