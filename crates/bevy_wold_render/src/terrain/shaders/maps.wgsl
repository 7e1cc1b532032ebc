// Reads the tiles' normal and colour maps, fading each into its parent's with distance.
#define_import_path wold::terrain::maps

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::bindings::{
    decode_normal, ground_sampler, map_uv, normal_maps, shading_tile, surface_maps, terrain, Varyings, MAP_SIZE,
}

// Cells along the side of a tile.
const TILE_CELLS: f32 = 256.0;

// What the tiles' maps say of a pixel.
struct MapSample {
    normal: vec3<f32>,
    // The baked colour, multiplied by its share.
    color: vec3<f32>,
    // The share of the colour that is left for a sector's materials to give.
    material_share: f32,
    // What `seasonal_far_ground` takes: 1 under deciduous trees, and -1 under evergreens.
    woods: f32,
}

fn decode_woods(alpha: f32) -> f32 {
    return (alpha * 255.0 - 128.0) / 127.0;
}

fn is_orthographic_view() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

// The weight of the shading tile's own maps against its parent's. It is 0 where the parent's
// texels are small enough on screen, and 1 where they are too large.
fn own_map_share(in: Varyings) -> f32 {
    let tile = shading_tile(in);
    let metres_away = select(distance(in.world_position, view.world_position), 1.0, is_orthographic_view());
    let pixels_per_metre = abs(view.clip_from_view[1].y) * min(view.viewport.w, terrain.max_rows) * 0.5 / metres_away;
    let parent_texel_metres = terrain.sample_spacing * f32(2 << u32(tile.level));
    let oversize = parent_texel_metres * pixels_per_metre / terrain.texel_pixels;
    let has_no_parent = tile.parent_slot < 0;
    return select(smoothstep(1.0, 1.3, oversize) * in.tile_fade, 1.0, has_no_parent);
}

fn sample_maps(in: Varyings) -> MapSample {
    let tile = shading_tile(in);
    let is_sector = tile.level == 0;
    let uv_dx = dpdx(in.tile_cells) / MAP_SIZE * exp2(view.mip_bias);
    let uv_dy = dpdy(in.tile_cells) / MAP_SIZE * exp2(view.mip_bias);
    let own_share = own_map_share(in);
    var normal_texel = vec2(0.0);
    var color = vec3(0.0);
    var woods = 0.0;

    // The tile's own maps. Colours are stored as their square roots.
    if own_share > 0.0 {
        let uv = map_uv(in.tile_cells, is_sector);
        normal_texel = own_share * textureSampleGrad(normal_maps, ground_sampler, uv, tile.slot, uv_dx, uv_dy).xy;
        if !is_sector {
            let root = textureSampleGrad(surface_maps, ground_sampler, uv, tile.slot, uv_dx, uv_dy);
            color = own_share * root.rgb * root.rgb;
            woods = own_share * decode_woods(root.a);
        }
    }

    // The quarter of the parent's maps that covers the tile.
    if own_share < 1.0 {
        let parent_share = 1.0 - own_share;
        let quadrant = vec2(f32(tile.quadrant & 1), f32(tile.quadrant >> 1u));
        let uv = (0.5 * in.tile_cells + 0.5 * TILE_CELLS * quadrant) / MAP_SIZE;
        let parent_dx = 0.5 * uv_dx;
        let parent_dy = 0.5 * uv_dy;
        normal_texel += parent_share * textureSampleGrad(normal_maps, ground_sampler, uv, tile.parent_slot, parent_dx, parent_dy).xy;
        let root = textureSampleGrad(surface_maps, ground_sampler, uv, tile.parent_slot, parent_dx, parent_dy);
        color += parent_share * root.rgb * root.rgb;
        woods += parent_share * decode_woods(root.a);
    }

    // The maps hold a normal's x and z, and its y is always positive.
    let normal_xz = decode_normal(normal_texel);
    let normal_y = sqrt(max(1.0 - dot(normal_xz, normal_xz), 0.004));
    let normal = normalize(vec3(normal_xz.x, normal_y, normal_xz.y));
    return MapSample(normal, color, select(0.0, own_share, is_sector), woods);
}
