// What the terrain's shaders share. `frame.rs` mirrors these layouts.
#define_import_path wold::terrain::bindings

const MAP_SIZE: f32 = 264.0;

struct GroundMaterial {
    color: vec3<f32>,
    roughness: f32,
    // Copies of the texture in a metre, near and far.
    scales: vec2<f32>,
}

struct Window {
    // Where its texel `first` lies.
    corner: vec2<f32>,
    first: vec2<i32>,
    centre: vec2<f32>,
    texel: f32,
    strength: f32,
    layer: u32,
    level: u32,
    padding: vec2<u32>,
}

struct World {
    extent: vec4<i32>,
    anchor_position: vec2<f32>,
    spacing: f32,
    height_step: f32,
    texture_offset: vec2<f32>,
    noise_offset: vec2<f32>,
    shift: vec2<f32>,
    texel_pixels: f32,
    textured: u32,
    // Metres across a cell of the stamps' lattice, and how often the grid is halved to give it.
    cell: f32,
    refinement: i32,
    max_depth: f32,
    window_count: u32,
    materials: array<GroundMaterial, 32>,
    windows: array<Window, 40>,
}

struct Varyings {
    // Invariant, so that the main pass meets the prepass's depth exactly.
    @builtin(position) @invariant position: vec4<f32>,
    @location(0) world_position: vec3<f32>,
    // In the cells of the tile that shades the patch, and in the patch's own.
    @location(1) cells: vec4<f32>,
    // That tile's level and slot, and its parent's slot and its quadrant there.
    @location(2) @interpolate(flat) shading: vec4<i32>,
    // How far that tile has faded in, and the patch's level with its morph added.
    @location(3) @interpolate(flat) fade_and_level: vec2<f32>,
// The height without stamps.
    @location(4) untouched: f32,
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    @location(5) unclipped_depth: f32,
#endif
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> world: World;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var heights: texture_2d_array<i32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var normals: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(3) var surfaces: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(4) var material_textures: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(5) var ground_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(6) var masks: texture_2d_array<u32>;
