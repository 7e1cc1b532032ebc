// Works out, once for each mesh that is drawn, what all its vertices need: where it stands on the
// ground as that is drawn, what the stamps' masks do to it, and how far it has faded.
#import wold::terrain::{
    bindings::{world, normals, surfaces, ground_sampler, MAP_SIZE},
    masks::{is_hole, stamps_at},
    materials::{broad_place, mapped_color, mixture_at, mottled, noise},
}
#import wold::vegetation::placing::{batches, fade_of, footing_at, frame, hue_of, patches, unpack_plant}

struct Run {
    corner: vec2<f32>,
    first: u32,
    count: u32,
    total: u32,
    batch: u32,
    seat: u32,
    padding: u32,
}

// `mesh.wgsl` says what these hold.
struct Seat {
    foot: vec4<f32>,
    pose: vec4<f32>,
    ground: vec4<f32>,
    look: vec4<f32>,
}

@group(0) @binding(12) var<storage> runs: array<Run>;
@group(0) @binding(13) var<storage, read_write> seats: array<Seat>;

fn run_of(seat: u32) -> Run {
    var range = vec2(0u, frame.runs);
    while range.x + 1u < range.y {
        let middle = (range.x + range.y) / 2u;
        range = select(vec2(range.x, middle), vec2(middle, range.y), runs[middle].seat <= seat);
    }
    return runs[range.x];
}

// As `Ranges::kept`, without the fade at its reach.
fn thinning_at(share_of_reach: f32) -> f32 {
    let thinning = min(0.18 / max(share_of_reach, 1e-6), 1.0);
    return thinning * sqrt(thinning);
}

fn seat_of(number: u32) -> Seat {
    let run = run_of(number);
    let batch = batches[run.batch];
    let plant = unpack_plant(run.first + number - run.seat, run.corner, batch.plot_metres);
    let footing = footing_at(plant.at);
    let foot = vec3(plant.at.x, footing.heights.x, plant.at.y);
    let metres = distance(foot, batch.eye);
    let is_detail = batch.detail_radius > 0.0;
    let fade = fade_of(batch, metres, select(plant.scale, 1.0, is_detail));
    if !footing.exists || fade.x >= fade.y {
        return Seat();
    }

    let shading = patches[footing.number].shading;
    let cells = (footing.point - vec2<f32>(shading.xy)) / f32(1 << u32(shading.z + world.refinement));
    let uv = (cells + select(0.0, 0.5, shading.z == 0)) / MAP_SIZE;
    let tilt = (textureSampleLevel(normals, ground_sampler, uv, shading.w, 0.0).xy * 255.0 - 128.0) / 127.0;
    // The map is smoother than the triangles, but knows nothing of stamps.
    var slope = mix(-tilt / sqrt(max(1.0 - dot(tilt, tilt), 0.1)), footing.slope, saturate(20.0 * abs(footing.heights.x - footing.heights.y)));
    let steepness = length(slope);
    slope *= min(1.2 / max(steepness, 1e-6), 1.0);

    let stamps = stamps_at(plant.at, footing.heights.y);
    let hue = hue_of(plant, foot);
    var seat = Seat(vec4(foot, plant.scale), vec4(plant.yaw, 1.0, slope), vec4(0.0), vec4(fade, mix(hue.x, 1.0, saturate(stamps.tint)), hue.y));
    if !is_detail {
        return seat;
    }

    let far = metres / batch.reach;
    let kept = thinning_at(far) * (1.0 - smoothstep(0.55, 1.0, far));
    let rank = (f32(number - run.seat) + 0.5) / f32(run.total);
    let is_hiding = ((batch.hidden_by >> (stamps.mixture.ids & vec4(31u))) & vec4(1u)) == vec4(1u);
    let paved = dot(select(vec4(0.0), stamps.mixture.shares, is_hiding), vec4(1.0));
    // One that is about to go sinks into the ground, and none hangs from the wall of a pit.
    var growth = saturate(5.0 * (kept - rank) / max(kept, 1e-6) + saturate(8.0 * kept - 7.0));
    growth *= saturate((0.2 + 0.3 * plant.lots.w - paved) / 0.2) * f32(steepness < 2.5);
    let widening = min(pow(thinning_at(far), -0.4), 2.6);
    for (var probe = 0; probe < 5 && growth > 0.0 && world.window_count > 0u; probe++) {
        let offset = vec2(f32(probe == 1) - f32(probe == 2), f32(probe == 3) - f32(probe == 4));
        growth *= f32(!is_hole(plant.at + offset * batch.detail_radius * plant.scale * widening * 0.8));
    }
    var color = textureSampleLevel(surfaces, ground_sampler, uv, shading.w, 0.0).rgb;
    color *= color;
    if shading.z == 0 {
        let mixture = mixture_at(cells, shading.w, stamps.mixture);
        color = vec3(0.0);
        for (var rank = 0; rank < 4; rank++) {
            color += mixture.shares[rank] * world.materials[mixture.ids[rank] & 31u].color;
        }
        let mapped = mapped_color(cells, shading.w, stamps.cover);
        color = mix(color, mapped.rgb, mapped.a);
    }
    let blend = smoothstep(0.1, 0.65, far);
    let broad = noise(broad_place(foot) / 64.0, 512);
    let clumping = noise(broad_place(foot) / 2.0, 1024).x;
    seat.foot.w *= growth * (0.6 + 0.4 * clumping);
    seat.pose.y = widening;
    seat.ground = vec4(mottled(color, broad), blend);
    seat.look = vec4(fade, mix(hue.x * (1.0 - blend), 1.0, saturate(stamps.tint)), mix(hue.y, 1.0, 0.7 * blend));
    return seat;
}

@compute @workgroup_size(64)
fn seat_meshes(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < frame.seats {
        seats[id.x] = seat_of(id.x);
    }
}
