// A plant or rock as one quad that faces the view, in every pass. `impostor.rs` draws its atlas.
#import bevy_pbr::mesh_view_bindings::view
#import bevy_wold::wind::blown
#import wold::vegetation::{
    placing::{batches, fade_of, footing_at, frame, hue_of, unpack_plant, TAU},
    shading::{gain_of, kind, picture_sampler, pictures, projected, samples_of, shaded, turned, Output, Surface},
}

const VIEWS: vec2<f32> = vec2(f32(#{AZIMUTHS}u), f32(#{ELEVATIONS}u));
const ELEVATION_STEP: f32 = 0.42;

// A chunk of instances, with a quad for each.
struct Run {
    @location(0) corner: vec2<f32>,
    @location(1) first_and_count: vec2<u32>,
    // The second is its batch.
    @location(2) slots: vec4<u32>,
}

struct Varyings {
    @builtin(position) @invariant pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    // In the nearest view, and in the next nearest.
    @location(1) uvs: vec4<f32>,
    // What a depth of 1 adds to the position; and the yaw.
    @location(2) @interpolate(flat) depth: vec4<f32>,
    // The fade, the next view's share, and the variant.
    @location(3) @interpolate(flat) fade: vec4<f32>,
    @location(4) @interpolate(flat) color: vec3<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, run: Run) -> Varyings {
    var out: Varyings;
    let batch = batches[run.slots.y];
    let plant = unpack_plant(run.first_and_count.x + min(index / 4u, run.first_and_count.y - 1u), run.corner, batch.plot_metres);
    if index / 4u >= run.first_and_count.y || plant.scale == 0.0 {
        return out;
    }
    let footing = footing_at(plant.at);
    let foot = vec3(plant.at.x, footing.heights.x, plant.at.y);
    let fade = fade_of(batch, distance(foot, batch.eye), plant.scale);
    if !footing.exists || fade.x >= fade.y {
        return out;
    }

    let size = kind.shapes[plant.variant].xy * vec2(1.0, 0.5) * plant.scale;
    let centre = foot + vec3(0.0, size.y, 0.0);
    let toward = normalize(select(view.world_position - centre, view.world_from_view[2].xyz, view.clip_from_view[3].w == 1.0) + vec3(0.0, 0.0, 1e-5));
    let level = length(toward.xz);
    let right = vec3(toward.z, 0.0, -toward.x) / level;
    let half = vec3(size.x, min(size.y * level + size.x * abs(toward.y), length(size)), max(size.x, size.y)) * 1.04;
    let corner = vec2(f32(index & 1u), f32((index >> 1u) & 1u));
    let offset = right * half.x * (2.0 * corner.x - 1.0) + cross(right, toward) * half.y * (2.0 * corner.y - 1.0);
    let rise = saturate((size.y + offset.y) / (kind.sway.w * plant.scale));
    out.position = centre + offset + blown(frame.wind, plant.at, vec3(0.75 * kind.sway.x * rise * plant.scale, 0.0, 0.0), vec2(0.0), 2.0 * size.y, frame.times.x);
    out.pixel = projected(out.position);

    let among = vec2((atan2(toward.x, toward.z) - plant.yaw) / TAU * VIEWS.x + 2.0 * VIEWS.x, clamp(asin(toward.y) / ELEVATION_STEP, 0.0, VIEWS.y - 1.0));
    let nearest = round(among);
    let off = among - nearest;
    let next = nearest + sign(off) * select(vec2(0.0, 1.0), vec2(1.0, 0.0), abs(off.x) > abs(off.y));
    out.uvs = vec4(nearest % VIEWS + corner, next % VIEWS + corner) / VIEWS.xyxy;
    out.depth = vec4(toward * half.z, plant.yaw);
    out.fade = vec4(fade, 0.5 * smoothstep(0.3, 0.5, max(abs(off.x), abs(off.y))), f32(plant.variant));
    let hue = hue_of(plant, foot);
    out.color = mix(vec3(1.0), gain_of(hue.x), select(kind.leafiness, 1.0, kind.leafiness == 0.0)) * hue.y;
    return out;
}

fn read(in: Varyings, layer: u32, dx: vec2<f32>, dy: vec2<f32>) -> vec4<f32> {
    let nearest = textureSampleGrad(pictures, picture_sampler, in.uvs.xy, layer, dx, dy);
    if in.fade.z == 0.0 {
        return nearest;
    }
    return mix(nearest, textureSampleGrad(pictures, picture_sampler, in.uvs.zw, layer, dx, dy), in.fade.z);
}

@fragment
fn fragment(in: Varyings) -> Output {
    let layer = 2u * u32(in.fade.w);
    let dx = 0.75 * dpdx(in.uvs.xy);
    let dy = 0.75 * dpdy(in.uvs.xy);
    let texel = read(in, layer, dx, dy);
    let samples = samples_of(texel.a, in.fade.xy, in.pixel.xy);
    if samples == 0u {
        discard;
    }
    let relief = read(in, layer + 1u, dx, dy) * 2.0 - 1.0;
    let normal = normalize(turned(relief.xyz, in.depth.w) + vec3(0.0, 1e-3, 0.0));
    return shaded(Surface(in.pixel, in.position + in.depth.xyz * relief.w, vec3(0.0), normal, texel.rgb * in.color, kind.leafiness, samples));
}
