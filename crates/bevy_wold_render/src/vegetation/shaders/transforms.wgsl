// The third culling step: works out, once for each candidate that shows, what all its vertices need.
// Finding the ground and reading the stamps' masks is slow, and a vertex shader would do it
// thousands of times for one tree.
#import wold::terrain::{
    bindings::{decode_normal, ground_sampler, map_uv, normal_maps, surface_maps, terrain},
    masks::{is_hole, stamp_effects, stamped_normal, with_slope_rules, StampEffects},
    materials::{imported_color, mean_color, sector_mixture},
    noise::{broad_noise, mottled, noise_coordinates, value_noise},
    patches::shading_cell_size,
}
#import wold::vegetation::{
    batches::{batches, dispatch, visibility, Batch},
    placement::{ground_patches, place_candidate, Candidate, GroundPoint, Instance, MAX_SLOPE},
    types::{unpack_individual, ImpostorTransform, InstanceTransform},
}

// No detail grows on ground that is steeper than this rise over run, such as the wall of a pit.
const MAX_DETAIL_SLOPE: f32 = 2.5;

// A place in the maps of the tile that shades the ground there.
struct MapPoint {
    cells: vec2<f32>,
    slot: i32,
    is_sector: bool,
}

// How an instance's colour differs from its species'.
struct ColorVariation {
    // How far it is towards its layer's tinted colour, from 0 to 1.
    tint: f32,
    brightness: f32,
}

@group(0) @binding(16) var<storage, read_write> mesh_transforms: array<InstanceTransform>;
@group(0) @binding(17) var<storage, read_write> impostor_transforms: array<ImpostorTransform>;

// Varies an instance's colour, both by itself and in blotches with its neighbours.
fn color_variation(instance: Instance, foot: vec3<f32>) -> ColorVariation {
    let blotch = value_noise(noise_coordinates(foot) / 16.0, 2048);
    let own_tint = 0.55 * instance.random.x * instance.random.x * instance.random.y;
    let tint = own_tint + 0.4 * smoothstep(0.45, 0.95, blotch.x);
    let brightness = 0.8 + 0.26 * instance.random.z + 0.14 * blotch.y;
    return ColorVariation(tint, brightness);
}

fn map_point(ground: GroundPoint) -> MapPoint {
    let beneath = ground_patches[ground.patch_index];
    let cells = (ground.lattice_position - vec2<f32>(beneath.shading_first_point)) / shading_cell_size(beneath);
    return MapPoint(cells, beneath.shading_slot, beneath.shading_level == 0);
}

// The ground's normal without stamps, from its normal map.
fn map_normal(point: MapPoint) -> vec3<f32> {
    let texel = textureSampleLevel(normal_maps, ground_sampler, map_uv(point.cells, point.is_sector), point.slot, 0.0);
    let normal_xz = decode_normal(texel.xy);
    return vec3(normal_xz.x, sqrt(max(1.0 - dot(normal_xz, normal_xz), 0.1)), normal_xz.y);
}

// The ground's rise over run. The normal map is smoother than the triangles, but knows nothing of
// stamps, so the triangle's slope takes over where stamps have moved the ground.
fn smooth_slope(ground: GroundPoint, untouched_normal: vec3<f32>) -> vec2<f32> {
    let map_slope = -untouched_normal.xz / untouched_normal.y;
    return mix(map_slope, ground.slope, saturate(20.0 * abs(ground.height - ground.untouched_height)));
}

// The colour that the ground has from afar, before it is mottled.
fn mean_ground_color(point: MapPoint, stamps: StampEffects) -> vec3<f32> {
    if point.is_sector {
        let color = mean_color(sector_mixture(point.cells, point.slot, stamps.materials));
        let imported = imported_color(point.cells, point.slot, stamps.cover);
        return mix(color, imported.rgb, imported.a);
    }
    let root = textureSampleLevel(surface_maps, ground_sampler, map_uv(point.cells, false), point.slot, 0.0).rgb;
    return root * root;
}

// A detail's size under the stamps' materials that hide its layer, from 0 to 1. `random` frays their edge.
fn paving_scale(batch: Batch, stamps: StampEffects, random: f32) -> f32 {
    let hides = ((vec4(batch.hidden_by) >> (stamps.materials.ids & vec4(31u))) & vec4(1u)) == vec4(1u);
    let paved = dot(select(vec4(0.0), stamps.materials.shares, hides), vec4(1.0));
    return saturate((0.2 + 0.3 * random - paved) / 0.2);
}

// Whether there is a hole at x and z, or `radius` from there along either axis.
fn is_near_hole(position: vec2<f32>, radius: f32) -> bool {
    for (var probe = 0; probe < 5 && terrain.clipmap_level_count > 0u; probe++) {
        let direction = vec2(f32(probe == 1) - f32(probe == 2), f32(probe == 3) - f32(probe == 4));
        if is_hole(position + direction * radius) {
            return true;
        }
    }
    return false;
}

fn mesh_transform(candidate: Candidate, batch: Batch) -> InstanceTransform {
    let instance = candidate.instance;
    let ground = candidate.ground;
    let point = map_point(ground);
    let untouched_normal = map_normal(point);
    let slope = smooth_slope(ground, untouched_normal);
    let steepness = length(slope);
    var stamps = stamp_effects(instance.position, ground.untouched_height);
    let variation = color_variation(instance, candidate.foot);

    var transform: InstanceTransform;
    transform.foot = candidate.foot;
    transform.scale = instance.scale;
    transform.yaw = unpack_individual(instance.individual_bits).yaw;
    transform.widening = candidate.widening;
    // A shear would stretch an instance out of shape on a cliff, and a turn does not.
    transform.ground_slope = select(slope * min(MAX_SLOPE / max(steepness, 1e-6), 1.0), slope, batch.alignment > 0.0);
    transform.fade = candidate.fade;
    transform.tint = variation.tint;
    transform.brightness = variation.brightness;

    if batch.detail_radius > 0.0 {
        // A detail shrinks away as its layer thins, under paving, on walls and over holes.
        stamps = with_slope_rules(stamps, stamped_normal(stamps, untouched_normal), untouched_normal, ground.height);
        var growth = candidate.growth;
        growth *= paving_scale(batch, stamps, instance.random.w) * f32(steepness < MAX_DETAIL_SLOPE);
        if growth > 0.0 {
            let radius = batch.detail_radius * instance.scale * transform.widening * 0.8;
            growth *= f32(!is_near_hole(instance.position, radius));
        }

        // It grows in clumps, and in swathes that are lush or cropped. Winter flattens it, and snow buries it.
        let coordinates = noise_coordinates(candidate.foot);
        let clumping = value_noise(coordinates / 2.0, 1024).x;
        let swathes = value_noise(coordinates / 16.0, 2048).z + 0.3 * (clumping - 0.5);
        let is_plant = f32(batch.sloping_share < 1.0);
        let lushness = mix(0.62, 1.25, smoothstep(0.2, 0.8, swathes)) * (1.0 - 0.25 * terrain.season.dryness);
        let snow = max(terrain.season.snow_depth, smoothstep(-120.0, 40.0, ground.height - terrain.season.snow_line));
        let unburied = saturate(2.0 - 2.6 * snow * (0.74 + 0.6 * instance.random.w));
        transform.scale *= growth * (0.6 + 0.4 * clumping) * mix(1.0, min(lushness, 1.0 / (0.6 + 0.4 * clumping)) * unburied, is_plant);

        // With distance it takes on the ground's colour, so that its layer ends unseen.
        let blend = smoothstep(0.1, 0.65, candidate.distance_share);
        transform.ground_color = mottled(mean_ground_color(point, stamps), broad_noise(coordinates));
        transform.ground_blend = blend;
        transform.tint *= 1.0 - blend;
        transform.brightness = mix(transform.brightness, 1.0, 0.7 * blend);
    } else if batch.sloping_share == 1.0 {
        // A rock's foot blends into the ground.
        transform.ground_color = mottled(mean_ground_color(point, stamps), broad_noise(noise_coordinates(candidate.foot)));
    }

    transform.tint = mix(transform.tint, 1.0, saturate(stamps.tint));
    return transform;
}

fn impostor_transform(candidate: Candidate) -> ImpostorTransform {
    let foot = candidate.foot;
    let variation = color_variation(candidate.instance, foot);
    let look = candidate.instance.individual_bits | pack4x8unorm(vec4(0.0, 0.0, variation.tint, 0.5 * variation.brightness));
    return ImpostorTransform(array(foot.x, foot.y, foot.z), look, pack2x16unorm(candidate.fade));
}

@compute @workgroup_size(64)
fn write_transforms(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = dispatch.first_candidate + id.x;
    let bits = atomicLoad(&visibility[index / 32u].bits);
    let own_bit = 1u << (index % 32u);
    if (bits & own_bit) == 0u {
        return;
    }
    let candidate = place_candidate(index);
    let batch = batches[candidate.batch_index];
    let slot = batch.first_output + visibility[index / 32u].visible_before + countOneBits(bits & (own_bit - 1u));
    if batch.is_impostor == 1u {
        impostor_transforms[slot] = impostor_transform(candidate);
    } else {
        mesh_transforms[slot] = mesh_transform(candidate, batch);
    }
}
