// Works out, once for each instance that is drawn as a mesh, what all its vertices need: where it
// stands on the ground as that is drawn, what the stamps do to it, and how far it has faded.
#import wold::terrain::{
    bindings::{decode_normal, ground_sampler, map_uv, normal_maps, surface_maps, terrain},
    masks::{is_hole, stamp_effects, StampEffects},
    materials::{imported_color, mean_color, sector_mixture},
    noise::{broad_noise, mottled, noise_coordinates, value_noise},
    patches::shading_cell_size,
}
#import wold::vegetation::{
    placement::{
        batches, color_variation, find_ground, frame, ground_patches, is_faded_away, lod_fade,
        unpack_instance, Batch, GroundPoint,
    },
    transform_types::InstanceTransform,
}

// The steepest rise over run that an instance's foot follows.
const MAX_SLOPE: f32 = 1.2;
// No detail grows on ground that is steeper than this rise over run, such as the wall of a pit.
const MAX_DETAIL_SLOPE: f32 = 2.5;
// As details thin out, those that are left grow up to this many times wider.
const MAX_WIDENING: f32 = 2.6;
// A detail layer starts to thin, and then to fade out, at these shares of its draw distance.
const THINNING_START: f32 = 0.18;
const FADE_OUT_START: f32 = 0.55;

// Instances that follow one another in the buffer. `InstanceRun` in `wold_vegetation` mirrors this.
struct InstanceRun {
    cell_corner: vec2<f32>,
    first_instance: u32,
    count: u32,
    // How many instances the run's chunk has.
    chunk_size: u32,
    batch: u32,
    first_transform: u32,
    padding: u32,
}

// A place in the maps of the tile that shades the ground there.
struct MapPoint {
    cells: vec2<f32>,
    slot: i32,
    is_sector: bool,
}

@group(0) @binding(12) var<storage> runs: array<InstanceRun>;
@group(0) @binding(13) var<storage, read_write> transforms: array<InstanceTransform>;

// The run that the transform with an index belongs to, by binary search.
fn find_run(transform_index: u32) -> InstanceRun {
    var low = 0u;
    var high = frame.mesh_run_count;
    while low + 1u < high {
        let middle = (low + high) / 2u;
        if runs[middle].first_transform <= transform_index {
            low = middle;
        } else {
            high = middle;
        }
    }
    return runs[low];
}

fn map_point(ground: GroundPoint) -> MapPoint {
    let beneath = ground_patches[ground.patch_index];
    let cells = (ground.lattice_position - vec2<f32>(beneath.shading_first_point)) / shading_cell_size(beneath);
    return MapPoint(cells, beneath.shading_slot, beneath.shading_level == 0);
}

// The ground's rise over run. The normal map is smoother than the triangles, but knows nothing of
// stamps, so the triangle's slope takes over where stamps have moved the ground.
fn smooth_slope(ground: GroundPoint, point: MapPoint) -> vec2<f32> {
    let texel = textureSampleLevel(normal_maps, ground_sampler, map_uv(point.cells, point.is_sector), point.slot, 0.0);
    let normal_xz = decode_normal(texel.xy);
    let map_slope = -normal_xz / sqrt(max(1.0 - dot(normal_xz, normal_xz), 0.1));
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

// The share of a detail layer's instances that thinning leaves, at a share of its draw distance.
fn thinned_share(distance_share: f32) -> f32 {
    let thinning = min(THINNING_START / max(distance_share, 1e-6), 1.0);
    return thinning * sqrt(thinning);
}

// A detail's size as it thins out, from 0 to 1: one that is about to go sinks into the ground.
// Those with a lower `rank` in their chunk, from 0 to 1, last longer. `LodRanges::kept_share` culls alike.
fn thinning_scale(distance_share: f32, rank: f32) -> f32 {
    let kept = thinned_share(distance_share) * (1.0 - smoothstep(FADE_OUT_START, 1.0, distance_share));
    return saturate(5.0 * (kept - rank) / max(kept, 1e-6) + saturate(8.0 * kept - 7.0));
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

fn instance_transform(transform_index: u32) -> InstanceTransform {
    // Find the instance, and stand it on the ground.
    let run = find_run(transform_index);
    let batch = batches[run.batch];
    let index_in_run = transform_index - run.first_transform;
    let instance = unpack_instance(run.first_instance + index_in_run, run.cell_corner, batch.cell_metres);
    let ground = find_ground(instance.position);
    let foot = vec3(instance.position.x, ground.height, instance.position.y);

    // The CPU culls by estimated heights, so the true distance may leave nothing of this level.
    let metres = distance(foot, batch.eye);
    let is_detail = batch.detail_radius > 0.0;
    let fade = lod_fade(batch, metres, select(instance.scale, 1.0, is_detail));
    var transform: InstanceTransform;
    if !ground.exists || is_faded_away(fade) {
        return transform;
    }

    let point = map_point(ground);
    let slope = smooth_slope(ground, point);
    let steepness = length(slope);
    let stamps = stamp_effects(instance.position, ground.untouched_height);
    let variation = color_variation(instance, foot);
    transform.foot = foot;
    transform.scale = instance.scale;
    transform.yaw = instance.yaw;
    transform.widening = 1.0;
    transform.ground_slope = slope * min(MAX_SLOPE / max(steepness, 1e-6), 1.0);
    transform.fade = fade;
    transform.tint = variation.tint;
    transform.brightness = variation.brightness;

    if is_detail {
        // A detail shrinks away as its layer thins, under paving, on walls and over holes.
        let distance_share = metres / batch.draw_distance;
        let rank = (f32(index_in_run) + 0.5) / f32(run.chunk_size);
        transform.widening = min(pow(thinned_share(distance_share), -0.4), MAX_WIDENING);
        var growth = thinning_scale(distance_share, rank);
        growth *= paving_scale(batch, stamps, instance.random.w) * f32(steepness < MAX_DETAIL_SLOPE);
        if growth > 0.0 {
            let radius = batch.detail_radius * instance.scale * transform.widening * 0.8;
            growth *= f32(!is_near_hole(instance.position, radius));
        }

        // It grows in clumps.
        let coordinates = noise_coordinates(foot);
        let clumping = value_noise(coordinates / 2.0, 1024).x;
        transform.scale *= growth * (0.6 + 0.4 * clumping);

        // With distance it takes on the ground's colour, so that its layer ends unseen.
        let blend = smoothstep(0.1, 0.65, distance_share);
        transform.ground_color = mottled(mean_ground_color(point, stamps), broad_noise(coordinates));
        transform.ground_blend = blend;
        transform.tint *= 1.0 - blend;
        transform.brightness = mix(transform.brightness, 1.0, 0.7 * blend);
    }

    transform.tint = mix(transform.tint, 1.0, saturate(stamps.tint));
    return transform;
}

@compute @workgroup_size(64)
fn write_transforms(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < frame.mesh_instance_count {
        transforms[id.x] = instance_transform(id.x);
    }
}
