// Sums the marks of one block of a window. `wold_terrain`'s `Mark` does the same sums on the
// processor, and `masks.wgsl` reads what this writes.

const FULL: f32 = 65535.0;
const HARDEST_EDGE: f32 = 0.002;
const JOINT: f32 = 0.5;
const BOX: u32 = 0u;
const POLYGON: u32 = 1u;
const SEGMENT: u32 = 2u;
const PAINTED: u32 = 3u;
const NO_MATERIAL: u32 = 255u;

struct Block {
    first: vec2<i32>,
    level: u32,
    layer: u32,
    list: vec2<u32>,
    lowest: i32,
    finest_texel: f32,
}

struct Mark {
    texel: vec2<i32>,
    offset: vec2<f32>,
    axis: vec2<f32>,
    half: vec2<f32>,
    joints: vec4<f32>,
    level: vec2<i32>,
    counts: vec2<u32>,
    paint_edge: vec2<f32>,
    round: f32,
    soft: f32,
    thickness: f32,
    depth: f32,
    tint: f32,
    opacity: f32,
    data: u32,
    form: u32,
    flags: u32,
    material: u32,
}

@group(0) @binding(0) var<storage> blocks: array<Block>;
@group(0) @binding(1) var<storage> marks: array<Mark>;
@group(0) @binding(2) var<storage> words: array<u32>;
@group(0) @binding(3) var masks: texture_storage_2d_array<rgba32uint, write>;

fn ease(t: f32) -> f32 {
    return smoothstep(0.0, 1.0, t);
}

fn to_fixed(share: f32) -> u32 {
    return u32(min(share, 1.0) * FULL + 0.5);
}

fn to_segment(from_start: vec2<f32>, along: vec2<f32>) -> f32 {
    return length(from_start - along * saturate(dot(from_start, along) / max(dot(along, along), 1e-12)));
}

fn along_axes(mark: Mark, at: vec2<f32>) -> vec2<f32> {
    return vec2(dot(at, mark.axis), mark.axis.x * at.y - mark.axis.y * at.x);
}

fn corner(mark: Mark, index: u32) -> vec2<f32> {
    return bitcast<vec2<f32>>(vec2(words[mark.data + 2u * index], words[mark.data + 2u * index + 1u]));
}

// Metres to the outline, negative inside.
fn outside(mark: Mark, at: vec2<f32>, rounding: f32) -> f32 {
    if mark.form == SEGMENT {
        return to_segment(at + mark.axis, 2.0 * mark.axis) - mark.round;
    }
    if mark.form == POLYGON {
        var is_inside = false;
        var nearest = 1e9;
        var start = corner(mark, mark.counts.x - 1u);
        for (var index = 0u; index < mark.counts.x; index++) {
            let end = corner(mark, index);
            let edge = end - start;
            let offset = at - start;
            is_inside = is_inside != ((start.y > at.y) != (end.y > at.y) && offset.x < edge.x * offset.y / edge.y);
            nearest = min(nearest, to_segment(offset, edge));
            start = end;
        }
        return select(nearest, -nearest, is_inside);
    }
    let radius = max(mark.round, rounding);
    let past = abs(along_axes(mark, at)) - abs(mark.half) + radius;
    return length(max(past, vec2(0.0))) + min(max(past.x, past.y), 0.0) - radius;
}

fn painted_texel(mark: Mark, at: vec2<f32>) -> f32 {
    let texel = min(vec2<u32>(at), mark.counts - 1u);
    return f32((words[mark.data + texel.y * mark.counts.x + texel.x] >> (8u * (mark.flags >> 2u))) & 255u);
}

// What multiplies the mark's effects, and how far along a segment the place is.
fn share_of(mark: Mark, at: vec2<f32>) -> vec2<f32> {
    if mark.form == PAINTED {
        let size = vec2<f32>(mark.counts);
        let place = clamp((along_axes(mark, at) / mark.half * 0.5 + 0.5) * size - 0.5, vec2(0.0), size - 1.0);
        let first = floor(place);
        let t = place - first;
        let north = mix(painted_texel(mark, first), painted_texel(mark, first + vec2(1.0, 0.0)), t.x);
        let south = mix(painted_texel(mark, first + vec2(0.0, 1.0)), painted_texel(mark, first + 1.0), t.x);
        return vec2(mix(north, south, t.y) / 255.0, 0.0);
    }
    if mark.form == SEGMENT {
        let is_joined = vec2(any(mark.joints.xy != vec2(0.0)), any(mark.joints.zw != vec2(0.0)));
        let forward = mark.axis / max(length(mark.axis), 1e-9);
        let past = vec2(
            dot(at + mark.axis, select(forward, mark.joints.xy, is_joined.x)),
            dot(at - mark.axis, select(forward, mark.joints.zw, is_joined.y)),
        );
        let ramps = select(vec2(1.0, 0.0), saturate(past / JOINT + 0.5), is_joined);
        let slack = 0.5 * vec2<f32>(is_joined);
        return vec2(max(ramps.x - ramps.y, 0.0), clamp(past.x / max(past.x - past.y, 0.01), -slack.x, 1.0 + slack.y));
    }
    return vec2(1.0, 0.0);
}

fn hole_at(mark: Mark, at: vec2<f32>) -> u32 {
    let past = outside(mark, at, 0.0);
    if mark.form == SEGMENT {
        return to_fixed(f32(past + mark.soft <= 0.0));
    }
    return select(0u, to_fixed(share_of(mark, at).x), past <= 0.0);
}

// A material's edge is at least a texel wide, and what is thinner than that fades instead.
fn cover_of(mark: Mark, past: f32, texel: f32) -> f32 {
    let inside = -past - mark.paint_edge.x;
    let fade = max(mark.paint_edge.y, texel);
    let across = mark.thickness - select(mark.soft, 0.0, mark.form == SEGMENT);
    return mark.opacity * (ease(inside / fade + 0.5) - ease((inside - across) / fade + 0.5));
}

// Keeps the four heaviest `weight << 5 | material`, in order.
fn ranked(best: vec4<u32>, material: u32, weight: u32) -> vec4<u32> {
    let entry = select(0u, (min(weight, u32(FULL)) << 5u) | material, weight > 0u);
    return max(best, min(vec4(0xffffffffu, best.xyz), vec4(entry)));
}

@compute @workgroup_size(16, 16)
fn draw(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) within: vec3<u32>) {
    let block = blocks[group.x];
    let texel = block.first + vec2<i32>(within.xy);
    let stride = 1 << block.level;
    let metres = f32(stride) * block.finest_texel;
    // A hole is made of whole lattice cells, each of which is two of the finest texels wide.
    let to_middle = select(vec2(stride / 2), 1 - (texel & vec2(1)), block.level == 0u);

    var pull = 0u;
    var depth = 0u;
    var tint = 0u;
    var hole = 0u;
    var is_near = false;
    // The sum of pull times level needs 64 bits and more, so it is in halves, each with its carries.
    var levels = vec2(0u);
    var carries = vec2(0u);
    var best = vec4(0u);
    var material = NO_MATERIAL;
    var cover = 0u;
    for (var entry = block.list.x; entry < block.list.y; entry++) {
        let mark = marks[words[entry]];
        let at = vec2<f32>(texel * stride - mark.texel) * block.finest_texel - mark.offset;
        let past = outside(mark, at, mark.soft);
        if (mark.flags & 2u) != 0u {
            hole = min(hole + hole_at(mark, at + vec2<f32>(to_middle) * block.finest_texel), u32(FULL));
        }
        if past > 2.5 * metres {
            continue;
        }
        is_near = true;
        let share = share_of(mark, at);
        let weight = share.x * ease((max(HARDEST_EDGE - mark.soft, 0.0) - past) / max(mark.soft, HARDEST_EDGE));
        depth = min(depth + to_fixed(weight * mark.depth), u32(FULL));
        tint = min(tint + to_fixed(weight * mark.tint), u32(FULL));
        if (mark.flags & 1u) != 0u {
            let own = to_fixed(weight);
            let level = u32(mark.level.x + i32(share.y * f32(mark.level.y - mark.level.x)) - block.lowest);
            let added = own * vec2(level >> 15u, level & 32767u);
            pull += own;
            levels += added;
            carries += vec2<u32>(levels < added);
        }
        if mark.material != NO_MATERIAL {
            if mark.material != material {
                best = ranked(best, material, cover);
                material = mark.material;
                cover = 0u;
            }
            cover = min(cover + to_fixed(share.x * cover_of(mark, past, metres)), u32(FULL));
        }
    }
    best = ranked(best, material, cover);

    let halves = (vec2<f32>(carries) * 4294967296.0 + vec2<f32>(levels)) / f32(max(pull, 1u));
    let level = select(0, block.lowest + i32(halves.x * 32768.0 + halves.y + 0.5), pull > 0u);
    let covers = vec4<f32>(best >> vec4(5u));
    let ids = (best & vec4(31u)) << vec4(0u, 5u, 10u, 15u);
    textureStore(masks, texel & vec2(511), block.layer, vec4(
        bitcast<u32>(level),
        min(pull, u32(FULL)) | (depth << 16u),
        ids.x | ids.y | ids.z | ids.w | ((tint >> 8u) << 20u) | (u32(hole > 32767u) << 28u) | (u32(is_near) << 29u),
        pack4x8unorm(covers / max(dot(covers, vec4(1.0)), FULL)),
    ));
}
