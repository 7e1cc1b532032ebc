// Unpacks an instance, and finds the ground that is drawn beneath it.
#define_import_path wold::vegetation::placing

#import bevy_wold::wind::Wind
#import wold::terrain::{
    bindings::world,
    materials::{broad_place, noise},
    surface::{drawn_heights, Instance},
}

const TAU: f32 = 6.2831853;
const FADE: f32 = 0.12;
const IS_PATCH: u32 = 0x80000000u;

struct Batch {
    eye: vec3<f32>,
    reach: f32,
    ends: vec2<f32>,
    plot_metres: f32,
    detail_radius: f32,
    hidden_by: vec4<u32>,
}

struct Frame {
    wind: Wind,
    bias: vec2<i32>,
    times: vec2<f32>,
    top_bit: u32,
    seats: u32,
    runs: u32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(7) var<storage> tree: array<u32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(8) var<storage> patches: array<Instance>;
@group(#{MATERIAL_BIND_GROUP}) @binding(9) var<storage> instances: array<u32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(10) var<storage> batches: array<Batch>;
@group(#{MATERIAL_BIND_GROUP}) @binding(11) var<uniform> frame: Frame;

struct Plant {
    at: vec2<f32>,
    // It is 0 for one that is gone.
    scale: f32,
    yaw: f32,
    variant: u32,
    // Four numbers of its own, from 0 to 1.
    lots: vec4<f32>,
}

struct Footing {
    // It is false where no ground is drawn.
    exists: bool,
    // With stamps, and without.
    heights: vec2<f32>,
    // The rise over run of the triangle.
    slope: vec2<f32>,
    number: u32,
    // In lattice cells from the anchor.
    point: vec2<f32>,
}

fn unpack_plant(index: u32, corner: vec2<f32>, plot_metres: f32) -> Plant {
    let word = index / 2u * 3u + (index & 1u);
    let words = vec2(instances[word], instances[word + 1u]);
    let halves = select(vec3(words.x, words.x >> 16u, words.y), vec3(words.x >> 16u, words.y, words.y >> 16u), (index & 1u) == 1u) & vec3(65535u);
    var bits = (halves.x * 0x85ebca6bu) ^ (halves.y * 0xc2b2ae35u + halves.z);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    let code = halves.z & 63u;
    return Plant(
        corner + vec2<f32>(halves.xy) * (plot_metres / 65536.0),
        select(exp2((f32(code) - 32.0) / 15.5), 0.0, code == 0u),
        f32(halves.z >> 9u) * (TAU / 128.0),
        (halves.z >> 6u) & 7u,
        unpack4x8unorm((bits ^ (bits >> 13u)) * 0x297a2d39u),
    );
}

fn footing_at(at: vec2<f32>) -> Footing {
    let point = (at - world.anchor_position) / world.cell;
    let from_root = vec2<u32>(clamp(vec2<i32>(floor(point)), world.extent.xy, world.extent.zw - 1) + frame.bias);
    var node = 0u;
    for (var bit = frame.top_bit; bit >= 5u; bit--) {
        node = tree[4u * node + ((from_root.x >> bit) & 1u) + 2u * ((from_root.y >> bit) & 1u)];
        if node == 0u || node >= IS_PATCH {
            break;
        }
    }
    if node < IS_PATCH {
        return Footing(false, vec2(0.0), vec2(0.0), 0u, point);
    }
    let ground = patches[node - IS_PATCH];
    let stride = f32(1 << u32(ground.place.z));
    let cells = (point - vec2<f32>(ground.place.xy)) / stride;
    let corner = clamp(vec2<i32>(cells), vec2(0), vec2(31));
    let t = saturate(cells - vec2<f32>(corner));
    let is_first = t.x + t.y <= 1.0;
    let shares = select(1.0 - t.yx, t, is_first);
    // A loop, so that the long function is compiled once.
    var corners = array<vec2<f32>, 3>();
    for (var index = 0; index < 3; index++) {
        corners[index] = drawn_heights(ground, corner + select(vec2(index & 1, index >> 1u), vec2(i32(!is_first)), index == 0));
    }
    let east = corners[1] - corners[0];
    let south = corners[2] - corners[0];
    let slope = select(-vec2(south.x, east.x), vec2(east.x, south.x), is_first) / (stride * world.cell);
    return Footing(true, corners[0] + shares.x * east + shares.y * south, slope, node - IS_PATCH, point);
}

// The part of the range from 0 to 1 that a level shows in. Those of all levels together make the whole.
fn fade_of(batch: Batch, metres: f32, scale: f32) -> vec2<f32> {
    let gone = saturate((metres / scale / max(batch.ends.yx, vec2(1e-9)) - 1.0) / FADE + 1.0);
    let far = select(smoothstep(0.7, 1.0, metres / batch.reach), 0.0, batch.detail_radius > 0.0);
    return vec2(max(gone.x, far), gone.y);
}

// How far a plant is towards its layer's second colour, by itself and with its neighbours; and its brightness.
fn hue_of(plant: Plant, foot: vec3<f32>) -> vec2<f32> {
    let blotch = noise(broad_place(foot) / 16.0, 2048);
    return vec2(0.55 * plant.lots.x * plant.lots.x * plant.lots.y + 0.4 * smoothstep(0.45, 0.95, blotch.x), 0.8 + 0.26 * plant.lots.z + 0.14 * blotch.y);
}
