// Blends a sector's materials: by texture height, projected sideways on cliffs, with no tiling.
#define_import_path wold::terrain::materials

#import wold::terrain::{
    bindings::{world, surfaces, material_textures, ground_sampler, MAP_SIZE},
    mixture::{with_shares, Mixture},
}

// A pixel's place on the ground, and what is known there.
struct Spot {
    position: vec3<f32>,
    dx: vec3<f32>,
    dy: vec3<f32>,
    normal: vec3<f32>,
    // Noise that picks which copy of a texture shows, near and far.
    variants: vec2<f32>,
    // See `mapped_color`.
    mapped: vec4<f32>,
}

struct Look {
    color: vec3<f32>,
    height: f32,
    // What is added to the normal.
    tilt: vec3<f32>,
    occlusion: f32,
    roughness: f32,
}

fn lattice(at: vec2<i32>, period: i32) -> vec4<f32> {
    let wrapped = vec2<u32>(at & vec2(period - 1));
    var bits = (wrapped.x * 0x85ebca6bu) ^ (wrapped.y * 0xc2b2ae35u + 0x9e3779b9u);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    return unpack4x8unorm((bits ^ (bits >> 13u)) * 0x297a2d39u);
}

// Four value noises from 0 to 1, which repeat after `period`, a power of two.
fn noise(at: vec2<f32>, period: i32) -> vec4<f32> {
    let cell = vec2<i32>(floor(at));
    let t = smoothstep(vec2(0.0), vec2(1.0), fract(at));
    let north = mix(lattice(cell, period), lattice(cell + vec2(1, 0), period), t.x);
    let south = mix(lattice(cell + vec2(0, 1), period), lattice(cell + vec2(1, 1), period), t.x);
    return mix(north, south, t.y);
}

// Where broad noise is read. Height is mixed in so that it does not streak down cliffs.
fn broad_place(position: vec3<f32>) -> vec2<f32> {
    let at = position.xz + world.noise_offset + position.y * vec2(0.6, -0.5);
    return vec2(at.x + at.y * 0.5, at.y - at.x * 0.5);
}

// The ground's colour, varied by that noise.
fn mottled(color: vec3<f32>, broad: vec4<f32>) -> vec3<f32> {
    return color * (1.0 + (vec3(0.34, 0.2, 0.16) * (broad.z - 0.5) + 0.14 * (broad.w - 0.5)) * saturate(1.0 - 3.0 * color.b));
}

// Fills what `over` leaves bare with the materials of the four samples around a place, in a
// sector's cells. See `Weights`.
fn mixture_at(cells: vec2<f32>, slot: i32, over: Mixture) -> Mixture {
    let corner = clamp(vec2<i32>(cells), vec2(0), vec2(255));
    let t = saturate(cells - vec2<f32>(corner));
    let nearness = vec4((1.0 - t.x) * (1.0 - t.y), t.x * (1.0 - t.y), (1.0 - t.x) * t.y, t.x * t.y);
    let bits = vec4(
        pack4x8unorm(textureLoad(surfaces, corner, slot, 0)),
        pack4x8unorm(textureLoad(surfaces, corner + vec2(1, 0), slot, 0)),
        pack4x8unorm(textureLoad(surfaces, corner + vec2(0, 1), slot, 0)),
        pack4x8unorm(textureLoad(surfaces, corner + vec2(1, 1), slot, 0)),
    );
    let lesser = ((bits >> vec4(20u)) & vec4(15u)) + ((bits >> vec4(24u)) & vec4(15u)) + (bits >> vec4(28u));
    let bare = saturate(1.0 - dot(over.shares, vec4(1.0)));
    var mixture = over;
    for (var rank = 0u; rank < 4u; rank++) {
        let parts = select((bits >> vec4(16u + 4u * rank)) & vec4(15u), 31u - lesser, rank == 0u);
        if all(parts == vec4(0u)) {
            break;
        }
        let ids = (bits >> vec4(5u * rank)) & vec4(31u);
        mixture = with_shares(mixture, ids, bare * nearness * vec4<f32>(parts) / 31.0);
    }
    return mixture;
}

// The colour that an imported map gives a sector's materials in place of their own, and how far it does.
fn mapped_color(cells: vec2<f32>, slot: i32, stamp_cover: f32) -> vec4<f32> {
    let root = textureSampleLevel(surfaces, ground_sampler, (cells + 1.0) / MAP_SIZE, slot, 1.0);
    return vec4(root.rgb * root.rgb, root.a * saturate(1.0 - stamp_cover));
}

// A texture's colour and height, and its normal and occlusion. Noise divides the ground into
// regions that each show it at another offset (after Quilez, "Texture repetition").
fn detiled(id: u32, uv: vec2<f32>, dx: vec2<f32>, dy: vec2<f32>, variant: f32) -> mat2x4<f32> {
    let region = floor(variant);
    let next_share = smoothstep(0.78, 1.0, variant - region);
    // Anisotropic filtering is costly, so bumps take the mean of its two levels instead.
    let bump_level = 0.25 * log2(dot(dx, dx) * dot(dy, dy) + 1e-30) + log2(f32(textureDimensions(material_textures).x));
    var both = mat2x4<f32>();
    for (var copy = 0.0; copy < select(1.0, 2.0, next_share > 0.0); copy += 1.0) {
        let shifted = uv + fract((region + copy) * vec2(0.7549, 0.5698));
        let share = mix(1.0 - next_share, next_share, copy);
        both[0] += share * textureSampleGrad(material_textures, ground_sampler, shifted, 2u * id, dx, dy);
        both[1] += share * textureSampleLevel(material_textures, ground_sampler, shifted, 2u * id + 1u, bump_level);
    }
    return both;
}

// One material: its texture at its own size, over the same again much larger.
fn look_of(id: u32, spot: Spot, projections: vec3<f32>) -> Look {
    let material = world.materials[id];
    var look = Look(mix(material.color, spot.mapped.rgb, spot.mapped.a), 0.5, vec3(0.0), 1.0, material.roughness);
    // Each size fades out where a whole copy is a few pixels wide, and so has become its mean.
    let spans = vec2(length(spot.dx), length(spot.dy));
    let footprint = sqrt(spans.x * spans.y);
    let strengths = (1.0 - smoothstep(vec2(0.008, 0.012), vec2(0.022, 0.035), footprint * material.scales)) * f32((world.textured >> id) & 1u);
    for (var size = select(1, 0, strengths.x > 0.0); size < 2 && strengths.y > 0.0; size++) {
        let scale = select(material.scales.y, material.scales.x, size == 0);
        let variant = select(spot.variants.y, spot.variants.x, size == 0);
        // Up close the large copy only mottles the ground, so it is blurred and weakened.
        let blur = max(vec2(1.0), f32(size) * 0.0045 / (spans * scale));
        let strength = select(strengths.y * mix(0.9, 0.55, strengths.x), strengths.x, size == 0);
        var gain = vec3(0.0);
        var left = projections;
        while any(left > vec3(0.0)) {
            // The plane that faces up, east or south, in that order.
            let is_top = left.y > 0.0;
            let is_east = !is_top && left.x > 0.0;
            let facing = vec3(f32(is_east), f32(is_top), f32(!is_top && !is_east));
            let share = dot(left, facing);
            left *= 1.0 - facing;
            let right = select(vec3(1.0, 0.0, 0.0), vec3(0.0, 0.0, 1.0), is_east);
            let down = select(vec3(0.0, -1.0, 0.0), vec3(0.0, 0.0, 1.0), is_top);
            let plane = mat2x3(right * scale, down * scale);
            let both = detiled(id, spot.position * plane, spot.dx * plane * blur.x, spot.dy * plane * blur.y, variant);
            let slant = (both[1].xy * 255.0 - 128.0) / 127.0;
            gain += share * both[0].rgb * both[0].rgb;
            look.height += share * strength * (both[0].a - 0.5);
            look.tilt += share * strength * (slant.x * right + slant.y * down);
            look.occlusion -= share * strength * 0.5 * (1.0 - both[1].z);
        }
        look.color *= mix(vec3(1.0), gain / max(material.color, vec3(0.002)), strength);
    }
    return look;
}

fn blend_materials(mixture: Mixture, spot: Spot) -> Look {
    let facing = abs(spot.normal) * vec3(1.0, 1.1, 1.0);
    var projections = max(facing - 0.8 * max(facing.x, max(facing.y, facing.z)), vec3(0.0));
    projections /= projections.x + projections.y + projections.z;

    var total = Look(vec3(0.0), 0.0, vec3(0.0), 0.0, 0.0);
    var sum = 1e-9;
    var shares = mixture.shares;
    var ids = mixture.ids;
    while any(shares > vec4(0.0)) {
        // A trace of a material is not worth its fetches.
        let share = shares.x - 0.1;
        if share > 0.0 {
            let look = look_of(ids.x, spot, projections);
            // Whatever stands higher wins, so stones poke through grass instead of fading in.
            let weight = share * sqrt(share) * exp2(7.0 * (look.height - 0.5));
            total.color += weight * look.color;
            total.tilt += weight * look.tilt;
            total.occlusion += weight * look.occlusion;
            total.roughness += weight * look.roughness;
            sum += weight;
        }
        shares = vec4(shares.yzw, 0.0);
        ids = ids.yzwx;
    }
    return Look(total.color / sum, 0.5, total.tilt / sum, total.occlusion / sum, total.roughness / sum);
}
