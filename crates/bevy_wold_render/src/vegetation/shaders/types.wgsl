// The structs that vegetation's compute shaders hand to its vertex shaders.
#define_import_path wold::vegetation::types

#import bevy_wold::wind::Wind
#import wold::terrain::season::Season

const TAU: f32 = 6.2831853;

// `buffers.rs` mirrors this, and says what each field holds.
struct FrameUniform {
    wind: Wind,
    season: Season,
    noise_offset: vec2<f32>,
    anchor_in_root: vec2<i32>,
    origin_shift: vec2<f32>,
    time: f32,
    previous_time: f32,
    root_bit: u32,
    run_count: u32,
}

// How a plant or rock differs from the others of its layer.
struct Individual {
    // It is 0 for one that has been felled or hidden.
    scale: f32,
    variant: u32,
    // Radians anticlockwise, as seen from above.
    yaw: f32,
}

// Unpacks 6 bits of scale, 3 of variant and 7 of yaw. `Instance` in `wold_vegetation` packs them.
fn unpack_individual(bits: u32) -> Individual {
    let scale_code = bits & 63u;
    let scale = select(exp2((f32(scale_code) - 32.0) / 15.5), 0.0, scale_code == 0u);
    return Individual(scale, (bits >> 6u) & 7u, f32((bits >> 9u) & 127u) * (TAU / 128.0));
}

// All that the four vertices of one impostor share.
struct ImpostorTransform {
    // Where it stands, relative to the floating origin. An array, since a vector would pad the struct.
    foot: array<f32, 3>,
    // 16 bits for `unpack_individual`, then a byte of tint and a byte of half its brightness.
    look: u32,
    // What `lod_fade` gives, in 16 bits each.
    fade: u32,
}

// All that the vertices of one mesh instance share.
struct InstanceTransform {
    // Where it stands, relative to the floating origin.
    foot: vec3<f32>,
    scale: f32,
    // Radians anticlockwise, as seen from above.
    yaw: f32,
    // How many times wider a detail has grown, to fill in for those that have thinned out.
    widening: f32,
    // The ground's rise over run along x and z.
    ground_slope: vec2<f32>,
    // The colour of the ground beneath a detail or a rock, and black for any other instance.
    ground_color: vec3<f32>,
    // How far a detail has blended into the ground, from 0 to 1.
    ground_blend: f32,
    // What `lod_fade` gives.
    fade: vec2<f32>,
    // How far its colour is towards its layer's tinted one, from 0 to 1.
    tint: f32,
    brightness: f32,
}

// What a vertex shader of vegetation takes.
struct VertexInput {
#ifdef IMPOSTOR
    // Each impostor has four vertices.
    @builtin(vertex_index) index: u32,
#else
    // The bytes of an `InstanceTransform`.
    @location(0) first: vec4<f32>,
    @location(1) second: vec4<f32>,
    @location(2) third: vec4<f32>,
    @location(3) fourth: vec4<f32>,
    // The rest is `SpeciesVertex` in `wold_vegetation`.
    @location(4) position: vec3<f32>,
    @location(5) uv: vec2<f32>,
    // Its w is 1 for a leaf, and else 0.
    @location(6) normal: vec4<f32>,
    // The square root of half the colour that multiplies the texture.
    @location(7) color: vec4<f32>,
    // The weights of branch sway and leaf flutter out of 255, and the indices of its colour and normal textures.
    @location(8) wind_and_textures: vec4<u32>,
#endif
}
