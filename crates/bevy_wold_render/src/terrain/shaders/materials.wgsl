// Blends a sector's materials: by the heights in their textures, with triplanar projection on
// cliffs, and with no visible tiling.
#define_import_path wold::terrain::materials

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::{
    bindings::{
        decode_normal, ground_sampler, large_colors, large_details, small_colors, small_details,
        surface_maps, terrain, MAP_SIZE,
    },
    masks::road_direction,
    mixture::{add_materials, total_share, Mixture},
}

// A material's layer has this added if its textures are in the large set.
const FIRST_LARGE_LAYER: u32 = 32u;
// Textures repeat exactly over this many metres. `uniform.rs` has it too.
const TEXTURE_PERIOD: f32 = 1024.0;

// A pixel's place on the ground, and what is known there before its materials are sampled.
struct ShadingPoint {
    // It stays put when the origin shifts, so it serves as texture coordinates.
    position: vec3<f32>,
    // The change in position from one pixel to the next.
    position_dx: vec3<f32>,
    position_dy: vec3<f32>,
    normal: vec3<f32>,
    // Noise that picks which copy of a texture shows, at its near size and at its far one.
    near_variant: f32,
    far_variant: f32,
    // What `imported_color` gives.
    imported: vec4<f32>,
    // What `road_direction` takes.
    road_heading: u32,
}

// What lighting needs to know of the ground at a pixel.
struct Surface {
    color: vec3<f32>,
    // The height of the texture's relief, from 0 to 1.
    height: f32,
    // What is added to the ground's normal.
    normal_offset: vec3<f32>,
    occlusion: f32,
    roughness: f32,
}

// A material's textures at one place.
struct MaterialTexel {
    // The square root of the colour, and the height.
    color_and_height: vec4<f32>,
    // The normal's two components, the occlusion, and a half plus half of what is added to the roughness.
    details: vec4<f32>,
}

// Where a layer is sampled, and how that changes from one pixel to the next.
struct Lookup {
    uv: vec2<f32>,
    uv_dx: vec2<f32>,
    uv_dy: vec2<f32>,
}

// The packed material weights of one of a sector's samples.
fn load_weights(index: vec2<i32>, slot: i32) -> u32 {
    return pack4x8unorm(textureLoad(surface_maps, index, slot, 0));
}

// The materials at a place in a sector, given in its cells: those of `stamped`, and the sector's own
// in whatever share those leave bare.
//
// A sample's weights are four ids of 5 bits, the heaviest first, and then the shares of the last
// three in 4 bits each, in 31sts. The first material has what is left.
fn sector_mixture(cells: vec2<f32>, slot: i32, stamped: Mixture) -> Mixture {
    // Each vector here has a component for each of the four samples around the place.
    let corner = clamp(vec2<i32>(cells), vec2(0), vec2(255));
    let t = saturate(cells - vec2<f32>(corner));
    let bilinear = vec4((1.0 - t.x) * (1.0 - t.y), t.x * (1.0 - t.y), (1.0 - t.x) * t.y, t.x * t.y);
    let bits = vec4(
        load_weights(corner, slot),
        load_weights(corner + vec2(1, 0), slot),
        load_weights(corner + vec2(0, 1), slot),
        load_weights(corner + vec2(1, 1), slot),
    );
    let lesser_shares = ((bits >> vec4(20u)) & vec4(15u)) + ((bits >> vec4(24u)) & vec4(15u)) + (bits >> vec4(28u));
    let bare = saturate(1.0 - total_share(stamped));

    // Heavier materials go in first, so that those which do not fit are the lightest.
    var mixture = stamped;
    for (var rank = 0u; rank < 4u; rank++) {
        let stored_shares = (bits >> vec4(16u + 4u * rank)) & vec4(15u);
        let shares = select(stored_shares, 31u - lesser_shares, rank == 0u);
        if all(shares == vec4(0u)) {
            break;
        }
        let ids = (bits >> vec4(5u * rank)) & vec4(31u);
        mixture = add_materials(mixture, ids, bare * bilinear * vec4<f32>(shares) / 31.0);
    }
    return mixture;
}

// The colour of a mixture from so far away that each material's texture has blurred to its mean.
fn mean_color(mixture: Mixture) -> vec3<f32> {
    var color = vec3(0.0);
    for (var entry = 0; entry < 4; entry++) {
        color += mixture.shares[entry] * terrain.materials[mixture.ids[entry] & 31u].color;
    }
    return color;
}

// The colour that an imported map gives a sector's materials in place of their own, and in alpha how
// far it does. It lies in the first mip level of the sector's surface map, and stamps paint over it.
fn imported_color(cells: vec2<f32>, slot: i32, stamp_cover: f32) -> vec4<f32> {
    let root = textureSampleLevel(surface_maps, ground_sampler, (cells + 1.0) / MAP_SIZE, slot, 1.0);
    return vec4(root.rgb * root.rgb, root.a * saturate(1.0 - stamp_cover));
}

// Samples a layer of one set of textures. Without `has_finish`, the occlusion and roughness are left neutral.
fn sample_set(colors: texture_2d_array<f32>, details: texture_2d_array<f32>, layer: u32, at: Lookup, has_finish: bool) -> MaterialTexel {
    // Anisotropic filtering is costly, so all but the colour takes the mean of the mip levels for the two axes.
    let texture_size = f32(textureDimensions(colors).x);
    let mip = 0.25 * log2(dot(at.uv_dx, at.uv_dx) * dot(at.uv_dy, at.uv_dy) + 1e-30) + log2(texture_size);
#ifdef SIMPLE_SHADING
    let color = textureSampleLevel(colors, ground_sampler, at.uv, layer, mip);
    return MaterialTexel(color, vec4(vec2(128.0 / 255.0), 1.0, 0.5));
#else
    let color = textureSampleGrad(colors, ground_sampler, at.uv, layer, at.uv_dx, at.uv_dy);
    let normal = textureSampleLevel(details, ground_sampler, at.uv, 2u * layer, mip).xy;
    var finish = vec2(1.0, 0.5);
    if has_finish {
        finish = textureSampleLevel(details, ground_sampler, at.uv, 2u * layer + 1u, mip).xy;
    }
    return MaterialTexel(color, vec4(normal, finish));
#endif
}

// Samples a material's layer, in whichever set it lies.
fn sample_layer(layer: u32, at: Lookup, has_finish: bool) -> MaterialTexel {
#ifdef LARGE_TEXTURES
    if layer >= FIRST_LARGE_LAYER {
        return sample_set(large_colors, large_details, layer - FIRST_LARGE_LAYER, at, has_finish);
    }
#endif
    return sample_set(small_colors, small_details, layer, at, has_finish);
}

// Samples a material so that it does not tile visibly. The noise in `variant` divides the ground
// into regions that each show the texture at another offset (after Quilez, "Texture repetition").
fn sample_detiled(layer: u32, at: Lookup, variant: f32, has_finish: bool) -> MaterialTexel {
#ifdef SIMPLE_SHADING
    return sample_layer(layer, at, has_finish);
#else
    // Near a region's border, the next region's copy fades in.
    let region = floor(variant);
    let next_share = smoothstep(0.78, 1.0, variant - region);
    let copies = select(1.0, 2.0, next_share > 0.0);

    var sum = MaterialTexel(vec4(0.0), vec4(0.0));
    for (var copy = 0.0; copy < copies; copy += 1.0) {
        let shifted = at.uv + fract((region + copy) * vec2(0.7549, 0.5698));
        let texel = sample_layer(layer, Lookup(shifted, at.uv_dx, at.uv_dy), has_finish);
        let share = mix(1.0 - next_share, next_share, copy);
        sum.color_and_height += share * texel.color_and_height;
        sum.details += share * texel.details;
    }
    return sum;
#endif
}

// One material's surface: its texture at its own size, over the same texture much larger.
// `plane_shares` weighs the projections along x, y and z.
fn material_surface(id: u32, point: ShadingPoint, plane_shares: vec3<f32>) -> Surface {
    let material = terrain.materials[id];
    let base_color = mix(material.color, point.imported.rgb, point.imported.a);
    var surface = Surface(base_color, 0.5, vec3(0.0), 1.0, material.roughness);

    // Each size fades out where a whole copy is a few pixels wide, and so has blurred to its mean.
    let pixel_spans = vec2(length(point.position_dx), length(point.position_dy));
    let pixel_metres = sqrt(pixel_spans.x * pixel_spans.y);
    let is_textured = f32((terrain.textured_materials >> id) & 1u);
    let near_strength = (1.0 - smoothstep(0.008, 0.022, pixel_metres * material.near_scale)) * is_textured;
    let far_strength = (1.0 - smoothstep(0.012, 0.035, pixel_metres * material.far_scale)) * is_textured;

    // A texture that turns with a road still repeats over the period, so that it stays put when the origin shifts.
    // It has no far size, in which paving or planks would show as a giant copy.
    var along = vec2(0.0, 1.0);
    var size_count = 2;
    if ((terrain.road_materials >> id) & 1u) == 1u {
        let copies = material.near_scale * TEXTURE_PERIOD;
        along = round(road_direction(point.road_heading) * copies) / copies;
        size_count = 1;
    }

    // Size 0 is the near one and size 1 the far. These are loops so that the sampling is compiled once.
    for (var size = select(1, 0, near_strength > 0.0); size < size_count && far_strength > 0.0; size++) {
        let is_near = size == 0;
        let scale = select(material.far_scale, material.near_scale, is_near);
        let variant = select(point.far_variant, point.near_variant, is_near);
        // Up close the large copy only mottles the ground, so it is blurred and weakened.
        let blur = max(vec2(1.0), f32(size) * 0.0045 / (pixel_spans * scale)) * exp2(view.mip_bias);
        let strength = select(far_strength * mix(0.9, 0.55, near_strength), near_strength, is_near);

        var texture_color = vec3(0.0);
        var shares_left = plane_shares;
        while any(shares_left > vec3(0.0)) {
            // Take the plane that faces up, east or south, in that order.
            let is_top = shares_left.y > 0.0;
            let is_east = !is_top && shares_left.x > 0.0;
            let facing = vec3(f32(is_east), f32(is_top), f32(!is_top && !is_east));
            let share = dot(shares_left, facing);
            shares_left *= 1.0 - facing;

            // Project the point onto it, and sample there.
            let forward = select(vec2(0.0, 1.0), along, is_top);
            let right = select(vec3(forward.y, 0.0, -forward.x), vec3(0.0, 0.0, 1.0), is_east);
            let down = select(vec3(0.0, -1.0, 0.0), vec3(forward.x, 0.0, forward.y), is_top);
            let to_uv = mat2x3(right, down) * (scale * material.layer_share);
            let uv_dx = point.position_dx * to_uv * blur.x;
            let uv_dy = point.position_dy * to_uv * blur.y;
            let texel = sample_detiled(material.layer, Lookup(point.position * to_uv, uv_dx, uv_dy), variant, is_near);

            let bump = decode_normal(texel.details.xy);
            texture_color += share * texel.color_and_height.rgb * texel.color_and_height.rgb;
            surface.height += share * strength * (texel.color_and_height.a - 0.5);
            surface.normal_offset += share * strength * (bump.x * right + bump.y * down);
            surface.occlusion -= share * strength * 0.5 * (1.0 - texel.details.z);
            surface.roughness += share * strength * (2.0 * texel.details.w - 1.0);
        }
        // The texture varies the colour about its own mean, so an imported colour keeps the detail.
        surface.color *= mix(vec3(1.0), texture_color / max(material.color, vec3(0.002)), strength);
    }
    return surface;
}

// The surface of a mixture of materials.
fn blend_materials(mixture: Mixture, point: ShadingPoint) -> Surface {
    // Only the planes that face nearly as well as the best one are sampled, which is one on most ground.
    let facing = abs(point.normal) * vec3(1.0, 1.1, 1.0);
    var plane_shares = max(facing - 0.8 * max(facing.x, max(facing.y, facing.z)), vec3(0.0));
    plane_shares /= plane_shares.x + plane_shares.y + plane_shares.z;

    var sum = Surface(vec3(0.0), 0.0, vec3(0.0), 0.0, 0.0);
    var total_weight = 1e-9;
    // Each turn takes the first entry and shifts the rest up, which needs no dynamic index.
    var shares = mixture.shares;
    var ids = mixture.ids;
    while any(shares > vec4(0.0)) {
        // A trace of a material is not worth its fetches.
        let share = shares.x - 0.1;
        if share > 0.0 {
            let surface = material_surface(ids.x, point, plane_shares);
            // Whatever stands higher wins, so stones poke through grass instead of fading in.
            let weight = share * sqrt(share) * exp2(7.0 * (surface.height - 0.5));
            sum.color += weight * surface.color;
            sum.normal_offset += weight * surface.normal_offset;
            sum.occlusion += weight * surface.occlusion;
            sum.roughness += weight * surface.roughness;
            total_weight += weight;
        }
        shares = vec4(shares.yzw, 0.0);
        ids = ids.yzwx;
    }
    return Surface(
        sum.color / total_weight,
        0.5,
        sum.normal_offset / total_weight,
        sum.occlusion / total_weight,
        saturate(sum.roughness / total_weight),
    );
}
