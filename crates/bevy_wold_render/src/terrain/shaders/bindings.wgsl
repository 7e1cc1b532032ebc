// The bindings and varyings that the ground's shaders share. `uniform.rs` mirrors the uniform's
// structs, and says what each field holds.
#define_import_path wold::terrain::bindings

#import wold::terrain::season::Season

// Texels along the side of a tile's normal and surface maps, padding included.
const MAP_SIZE: f32 = 264.0;

struct GroundMaterial {
    color: vec3<f32>,
    roughness: f32,
    // Copies of the texture in a metre, up close and in the distance.
    near_scale: f32,
    far_scale: f32,
    layer: u32,
    layer_share: f32,
}

struct SlopeRule {
    degrees: vec3<f32>,
    material: u32,
    height: vec3<f32>,
    strength: f32,
}

struct ClipmapLevel {
    // The x and z of `first_texel`, which is its north-west one.
    corner: vec2<f32>,
    first_texel: vec2<i32>,
    centre: vec2<f32>,
    texel_metres: f32,
    strength: f32,
    layer: u32,
    // 0 is the finest.
    number: u32,
    padding: vec2<u32>,
}

// Vertices lie on the lattice, which is the world's grid halved `refinement` times. Its points are
// counted from the anchor, which is the world's sample nearest to the floating origin.
struct TerrainUniform {
    first_point: vec2<i32>,
    last_point: vec2<i32>,
    anchor_position: vec2<f32>,
    sample_spacing: f32,
    height_step: f32,
    texture_offset: vec2<f32>,
    noise_offset: vec2<f32>,
    origin_shift: vec2<f32>,
    texel_pixels: f32,
    textured_materials: u32,
    lattice_spacing: f32,
    refinement: i32,
    max_depth: f32,
    clipmap_level_count: u32,
    max_rows: f32,
    slope_rule_count: u32,
    road_materials: u32,
    season: Season,
    materials: array<GroundMaterial, 32>,
    slope_rules: array<SlopeRule, 32>,
    clipmap_levels: array<ClipmapLevel, 40>,
}

struct Varyings {
    // Invariant, so that the main pass meets the prepass's depth exactly.
    @builtin(position) @invariant position: vec4<f32>,
    // Relative to the floating origin.
    @location(0) world_position: vec3<f32>,
    // The height that the ground would have without stamps.
    @location(1) untouched_height: f32,
    // The place within the tile whose maps shade the patch, in that tile's cells.
    @location(2) tile_cells: vec2<f32>,
    // The place within the patch, in its own cells.
    @location(3) patch_cells: vec2<f32>,
    // The shading tile, packed. Read it through `shading_tile`.
    @location(4) @interpolate(flat) packed_tile: vec4<i32>,
    // How far the shading tile's maps have replaced its parent's, from 0 to 1.
    @location(5) @interpolate(flat) tile_fade: f32,
    // The patch's level of detail, with its morph added. 0 has the cells of the world's grid.
    @location(6) @interpolate(flat) lod: f32,
#ifdef UNCLIPPED_DEPTH_ORTHO_EMULATION
    @location(7) unclipped_depth: f32,
#endif
#ifdef MOTION_VECTOR_PREPASS
    // The metres by which morphing has raised the ground since the frame before.
    @location(8) morph_rise: f32,
#endif
}

// The tile whose normal and surface maps shade a patch.
struct ShadingTile {
    // 0 is a sector: a tile of the finest level, which has material weights in place of colours.
    level: i32,
    // Its layer in the texture arrays.
    slot: i32,
    // It is -1 if the parent is not resident.
    parent_slot: i32,
    // Which quarter of its parent it is: 1 is added for the east, and 2 for the south.
    quadrant: i32,
}

fn shading_tile(in: Varyings) -> ShadingTile {
    return ShadingTile(in.packed_tile.x, in.packed_tile.y, in.packed_tile.z, in.packed_tile.w);
}

// Turns the two bytes of a normal map's texel into components from -1 to 1.
fn decode_normal(texel: vec2<f32>) -> vec2<f32> {
    return (texel * 255.0 - 128.0) / 127.0;
}

// Where a tile's maps hold a place, given in the tile's cells.
// A sector's texels lie on its samples, and a coarser tile's on its cells.
fn map_uv(cells: vec2<f32>, is_sector: bool) -> vec2<f32> {
    return (cells + select(0.0, 0.5, is_sector)) / MAP_SIZE;
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> terrain: TerrainUniform;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var height_maps: texture_2d_array<i32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var normal_maps: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(3) var surface_maps: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(4) var ground_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(5) var stamp_masks: texture_2d_array<u32>;
// The materials' textures, in two sets of different sizes. See `material_textures.rs`.
@group(#{MATERIAL_BIND_GROUP}) @binding(20) var small_colors: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(21) var small_details: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(22) var large_colors: texture_2d_array<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(23) var large_details: texture_2d_array<f32>;
