// Reads the stamps' masks, which `draw_masks.wgsl` writes. Every answer depends on the place
// alone, and not on the patch that asks, so no crack can open between patches.
//
// The masks are a clipmap whose levels wrap around. A texel has four words:
//
//   x  the height that stamps level the ground to, in 4096ths of a metre
//   y  how far they level it, and how far they lower it, in 16 bits each
//   z  four material ids of 5 bits, 8 bits of tint, a bit for a hole, a bit for any stamp nearby,
//      and the lower 2 bits of a road's heading
//   w  7 bits of cover for each of those four materials, and the upper 4 bits of that heading
#define_import_path wold::terrain::masks

#import wold::terrain::{
    bindings::{stamp_masks, terrain, ClipmapLevel},
    mixture::{add_material, add_materials, empty_mixture, total_share, Mixture},
}

const CLIPMAP_TEXELS: i32 = 512;
const HEIGHT_STEPS_PER_METRE: f32 = 4096.0;
const TINT_SHIFT: u32 = 20u;
const HOLE_BIT: u32 = 1u << 28u;
const NEAR_STAMP_BIT: u32 = 1u << 29u;
// A road's heading is stored as one of this many steps in half a turn. `draw_masks.wgsl` has it too.
const HEADINGS: f32 = 60.0;

// What stamps do to the ground at one place.
struct StampEffects {
    // How much of the ground's own slope is levelled away, from 0 to 1.
    levelling: f32,
    // The rise over run that they add, along x and z.
    slope: vec2<f32>,
    // The materials that they lay.
    materials: Mixture,
    // How much of the ground those materials cover, from 0 to 1.
    cover: f32,
    tint: f32,
    // What `road_direction` takes. It is 0 where no road lays a material.
    road_heading: u32,
}

// A level's weight against the coarser ones at x and z. It gives way to them before its edge.
fn level_weight(level: ClipmapLevel, at: vec2<f32>) -> f32 {
    let from_centre = abs(at - level.centre) / (f32(CLIPMAP_TEXELS) * level.texel_metres);
    return level.strength * (1.0 - smoothstep(0.38, 0.46, max(from_centre.x, from_centre.y)));
}

// The texel that lies `offset` texels from a level's north-west corner.
fn load_texel(level: ClipmapLevel, offset: vec2<i32>) -> vec4<u32> {
    let wrapped = (level.first_texel + offset) & vec2(CLIPMAP_TEXELS - 1);
    return textureLoad(stamp_masks, wrapped, level.layer, 0);
}

// How far a texel levels the ground, from 0 to 1.
fn texel_levelling(texel: vec4<u32>) -> f32 {
    return unpack2x16unorm(texel.y).x;
}

// The metres that a texel adds to ground at `height`.
fn texel_rise(texel: vec4<u32>, height: f32) -> f32 {
    let levelled_height = f32(bitcast<i32>(texel.x)) / HEIGHT_STEPS_PER_METRE;
    let depth = unpack2x16unorm(texel.y).y * terrain.max_depth;
    return texel_levelling(texel) * (levelled_height - height) - depth;
}

// The metres that one level adds to ground at `height`, at the x and z of a lattice point.
fn level_rise(level: ClipmapLevel, at: vec2<f32>, height: f32) -> f32 {
    // Snapping to the lattice removes rounding errors. The finest level has two texels to a cell.
    let texels = round((at - level.corner) / terrain.lattice_spacing) * 2.0 / f32(1u << level.number);
    let north_west = vec2<i32>(floor(texels));
    let t = fract(texels);

    // Interpolate across the same triangles as the ground has, starting from the right angle's corner.
    let is_north_west_triangle = t.x + t.y <= 1.0;
    var rise = texel_rise(load_texel(level, north_west + i32(!is_north_west_triangle)), height);
    if any(t > vec2(0.0)) {
        let north_east = texel_rise(load_texel(level, north_west + vec2(1, 0)), height);
        let south_west = texel_rise(load_texel(level, north_west + vec2(0, 1)), height);
        let weights = select(1.0 - t.yx, t, is_north_west_triangle);
        rise += dot(weights, vec2(north_east, south_west) - rise);
    }
    return rise;
}

// The metres that stamps add to ground at `height`, at the x and z of a lattice point.
fn stamp_rise(at: vec2<f32>, height: f32) -> f32 {
    var rise = 0.0;
    // From the finest on, each level takes its weight of what the finer ones have left.
    var share_left = 1.0;
    for (var index = 0u; index < terrain.clipmap_level_count && share_left > 0.0; index++) {
        let level = terrain.clipmap_levels[index];
        let share = share_left * level_weight(level, at);
        if share > 0.0 {
            rise += share * level_rise(level, at, height);
            share_left -= share;
        }
    }
    return rise;
}

// Whether stamps make a hole at x and z. The finest level that has most of the weight decides.
fn is_hole(at: vec2<f32>) -> bool {
    for (var index = 0u; index < terrain.clipmap_level_count; index++) {
        let level = terrain.clipmap_levels[index];
        if level_weight(level, at) >= 0.5 {
            let texel = load_texel(level, vec2<i32>(floor((at - level.corner) / level.texel_metres)));
            return (texel.z & HOLE_BIT) != 0u;
        }
    }
    return false;
}

// Discards the pixel if it is in a hole. Only the patches that may have one pay for that.
fn discard_holes(at: vec2<f32>) {
#ifdef MAY_DISCARD
    if is_hole(at) {
        discard;
    }
#endif
}

// What stamps do at x and z, where the ground would otherwise be at `height`.
fn stamp_effects(at: vec2<f32>, height: f32) -> StampEffects {
    var effects = StampEffects(0.0, vec2(0.0), empty_mixture(), 0.0, 0.0, 0u);
    // From the finest on, each level takes its weight of what the finer ones have left.
    var share_left = 1.0;
    for (var index = 0u; index < terrain.clipmap_level_count && share_left > 0.0; index++) {
        let level = terrain.clipmap_levels[index];
        let share = share_left * level_weight(level, at);
        share_left -= share;
        if share <= 0.0 {
            continue;
        }

        // Most ground has no stamp nearby, and one fetch tells.
        let texels = (at - level.corner) / level.texel_metres;
        let nearest = round(texels);
        let nearest_texel = load_texel(level, vec2<i32>(nearest));
        if (nearest_texel.z & NEAR_STAMP_BIT) == 0u {
            continue;
        }
        if effects.road_heading == 0u {
            effects.road_heading = (nearest_texel.z >> 30u) | ((nearest_texel.w >> 28u) << 2u);
        }

        // Filter the 3 by 3 texels around the place.
        for (var tap = 0; tap < 9; tap++) {
            let offset = vec2(tap % 3, tap / 3) - 1;
            let texel = load_texel(level, vec2<i32>(nearest) + offset);
            let from_texel = texels - nearest - vec2<f32>(offset);

            // Relief takes a quadratic B-spline, whose gradient has no steps.
            let is_middle = offset == vec2(0);
            let to_spline_end = 1.5 - abs(from_texel);
            let spline = select(0.5 * to_spline_end * to_spline_end, 0.75 - from_texel * from_texel, is_middle);
            let gradient = select(to_spline_end * vec2<f32>(offset), -2.0 * from_texel, is_middle);
            effects.levelling += share * spline.x * spline.y * texel_levelling(texel);
            effects.slope += share * gradient * spline.yx * texel_rise(texel, height) / level.texel_metres;

            // Tint and materials are bilinear, which is sharper.
            let tent = saturate(1.0 - abs(from_texel));
            let weight = share * tent.x * tent.y;
            effects.tint += weight * f32((texel.z >> TINT_SHIFT) & 255u) / 255.0;
            if weight > 0.0 && texel.w != 0u {
                let ids = (vec4(texel.z) >> vec4(0u, 5u, 10u, 15u)) & vec4(31u);
                let covers = vec4<f32>((vec4(texel.w) >> vec4(0u, 7u, 14u, 21u)) & vec4(127u)) / 127.0;
                effects.materials = add_materials(effects.materials, ids, weight * covers);
            }
        }
    }
    effects.cover = min(total_share(effects.materials), 1.0);
    return effects;
}

// The x and z of the unit direction in which a road with a heading runs. For no road, that is along z.
fn road_direction(heading: u32) -> vec2<f32> {
    let angle = radians(180.0) * f32(max(heading, 1u) - 1u) / HEADINGS;
    return vec2(sin(angle), cos(angle));
}

// The ground's normal with the stamps' relief, given its normal without.
fn stamped_normal(effects: StampEffects, untouched: vec3<f32>) -> vec3<f32> {
    let normal_xz = (1.0 - effects.levelling) * untouched.xz - effects.slope * untouched.y;
    let has_no_relief = effects.levelling == 0.0 && all(effects.slope == vec2(0.0));
    return select(normalize(vec3(normal_xz.x, untouched.y, normal_xz.y)), untouched, has_no_relief);
}

// How far a value is inside a range, from 0 to 1. The range is its start, its end and the width of its soft ends.
fn range_share(range: vec3<f32>, value: f32) -> f32 {
    return smoothstep(0.0, 1.0, min(value - range.x, range.y - value) / range.z + 0.5);
}

// Adds the materials that the world's rules give to a slope that stamps have made, beneath the stamps' own.
// `normal` is the ground's with stamps, and `untouched_normal` without. `SlopeRule` in `wold_terrain` does the same sums.
fn with_slope_rules(stamps: StampEffects, normal: vec3<f32>, untouched_normal: vec3<f32>, height: f32) -> StampEffects {
    var effects = stamps;
    if normal.y < untouched_normal.y - 1e-3 {
        let slope = degrees(acos(normal.y));
        let untouched_slope = degrees(acos(min(untouched_normal.y, 1.0)));
        for (var index = 0u; index < terrain.slope_rule_count; index++) {
            let rule = terrain.slope_rules[index];
            let gained = saturate(range_share(rule.degrees, slope) - range_share(rule.degrees, untouched_slope));
            let share = (1.0 - effects.cover) * gained * range_share(rule.height, height) * rule.strength;
            effects.materials = add_material(effects.materials, rule.material, share);
            effects.cover += share;
        }
    }
    return effects;
}
