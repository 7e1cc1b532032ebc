// A plant or rock as one quad that faces the view, in every pass.
//
// The quad shows the nearest of the views in an atlas, which `impostor.rs` in `wold_vegetation`
// bakes. Its columns go round the plant, and its rows rise from level.
#import bevy_pbr::mesh_view_bindings::view
#import bevy_wold::wind::wind_displacement
#import wold::vegetation::{
    placement::{batches, color_variation, find_ground, frame, is_faded_away, lod_fade, unpack_instance, TAU},
    shading::{
        coverage_mask, fragment_output, rotate_by_yaw, species, species_sampler, species_textures,
        tint_gain, to_clip_space, PlantOutput, PlantSurface,
    },
}

// The atlas's columns and rows.
const ATLAS_VIEWS: vec2<f32> = vec2(f32(#{AZIMUTHS}u), f32(#{ELEVATIONS}u));
// Radians between one row of views and the next.
const ELEVATION_STEP: f32 = 0.42;
// Each view is this many times larger than the plant, which leaves room for filtering.
const VIEW_MARGIN: f32 = 1.04;

// A chunk of instances, each of which gets four vertices. It is `InstanceRun` in `wold_vegetation`.
struct InstanceRun {
    @location(0) cell_corner: vec2<f32>,
    @location(1) first_instance: u32,
    @location(2) count: u32,
    @location(4) batch: u32,
}

struct Varyings {
    // Invariant, so that the main pass meets the prepass's depth exactly.
    @builtin(position) @invariant position: vec4<f32>,
    @location(0) world_position: vec3<f32>,
    // In the atlas's nearest view, and in the next nearest.
    @location(1) nearest_uv: vec2<f32>,
    @location(2) next_uv: vec2<f32>,
    // What a depth of 1 in the atlas adds to the position.
    @location(3) @interpolate(flat) depth_axis: vec3<f32>,
    @location(4) @interpolate(flat) yaw: f32,
    @location(5) @interpolate(flat) fade: vec2<f32>,
    // The weight of the next nearest view, from 0 to a half.
    @location(6) @interpolate(flat) next_share: f32,
    @location(7) @interpolate(flat) variant: u32,
    @location(8) @interpolate(flat) color: vec3<f32>,
}

// The two views of the atlas that are nearest to some direction, each by its column and row.
struct AtlasViews {
    nearest: vec2<f32>,
    next: vec2<f32>,
    next_share: f32,
}

// The unit vector from a point to the view. It is never quite vertical, so it always has an azimuth.
fn direction_to_view(position: vec3<f32>) -> vec3<f32> {
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let to_view = select(view.world_position - position, view.world_from_view[2].xyz, is_orthographic);
    return normalize(to_view + vec3(0.0, 0.0, 1e-5));
}

// The views of a plant with a yaw that is seen from the direction `to_view`.
fn choose_views(to_view: vec3<f32>, yaw: f32) -> AtlasViews {
    // Two whole turns are added, to keep the column positive.
    let column = (atan2(to_view.x, to_view.z) - yaw) / TAU * ATLAS_VIEWS.x + 2.0 * ATLAS_VIEWS.x;
    let row = clamp(asin(to_view.y) / ELEVATION_STEP, 0.0, ATLAS_VIEWS.y - 1.0);
    let nearest = round(vec2(column, row));

    // The next view lies along whichever axis the nearest is farther off on, and fades in near halfway.
    let miss = vec2(column, row) - nearest;
    let axis = select(vec2(0.0, 1.0), vec2(1.0, 0.0), abs(miss.x) > abs(miss.y));
    let next = nearest + sign(miss) * axis;
    let next_share = 0.5 * smoothstep(0.3, 0.5, max(abs(miss.x), abs(miss.y)));
    return AtlasViews(nearest % ATLAS_VIEWS, next % ATLAS_VIEWS, next_share);
}

@vertex
fn vertex(@builtin(vertex_index) index: u32, run: InstanceRun) -> Varyings {
    // A quad that does not show is returned as zeros, which leaves it no area.
    var out: Varyings;
    let batch = batches[run.batch];
    let quad = index / 4u;
    let instance = unpack_instance(run.first_instance + min(quad, run.count - 1u), run.cell_corner, batch.cell_metres);
    if quad >= run.count || instance.scale == 0.0 {
        return out;
    }

    // Stand it on the ground. The CPU culls whole chunks, so it may be too near or too far.
    let ground = find_ground(instance.position);
    let foot = vec3(instance.position.x, ground.height, instance.position.y);
    let fade = lod_fade(batch, distance(foot, batch.eye), instance.scale);
    if !ground.exists || is_faded_away(fade) {
        return out;
    }

    // Size the quad to hold the plant's bounding cylinder, as that is seen from the view.
    let radius = species.variants[instance.variant].radius * instance.scale;
    let half_height = species.variants[instance.variant].height * 0.5 * instance.scale;
    let centre = foot + vec3(0.0, half_height, 0.0);
    let to_view = direction_to_view(centre);
    let elevation_cosine = length(to_view.xz);
    let seen_half_height = min(half_height * elevation_cosine + radius * abs(to_view.y), length(vec2(radius, half_height)));
    let half_size = vec3(radius, seen_half_height, max(radius, half_height)) * VIEW_MARGIN;

    // Place this corner, and sway it as the trunk would at its height.
    let right = vec3(to_view.z, 0.0, -to_view.x) / elevation_cosine;
    let down = cross(right, to_view);
    let corner = vec2(f32(index & 1u), f32((index >> 1u) & 1u));
    let offset = right * half_size.x * (2.0 * corner.x - 1.0) + down * half_size.y * (2.0 * corner.y - 1.0);
    let height_share = saturate((half_height + offset.y) / (species.height * instance.scale));
    let trunk_sway = vec3(0.75 * species.sway.x * height_share * instance.scale, 0.0, 0.0);
    let sway = wind_displacement(frame.wind, instance.position, trunk_sway, vec2(0.0), 2.0 * half_height, frame.time);
    out.world_position = centre + offset + sway;
    out.position = to_clip_space(out.world_position);

    let chosen = choose_views(to_view, instance.yaw);
    out.nearest_uv = (chosen.nearest + corner) / ATLAS_VIEWS;
    out.next_uv = (chosen.next + corner) / ATLAS_VIEWS;
    out.next_share = chosen.next_share;
    out.depth_axis = to_view * half_size.z;
    out.yaw = instance.yaw;
    out.fade = fade;
    out.variant = instance.variant;

    // The atlas does not tell leaves from wood, so all of it takes the leaves' share of the tint.
    let variation = color_variation(instance, foot);
    let tinted_share = select(species.leafiness, 1.0, species.leafiness == 0.0);
    out.color = mix(vec3(1.0), tint_gain(variation.tint), tinted_share) * variation.brightness;
    return out;
}

// Samples one atlas in the nearest view, blended with the next where that has any share.
fn sample_atlas(in: Varyings, layer: u32, uv_dx: vec2<f32>, uv_dy: vec2<f32>) -> vec4<f32> {
    let nearest = textureSampleGrad(species_textures, species_sampler, in.nearest_uv, layer, uv_dx, uv_dy);
    if in.next_share == 0.0 {
        return nearest;
    }
    let next = textureSampleGrad(species_textures, species_sampler, in.next_uv, layer, uv_dx, uv_dy);
    return mix(nearest, next, in.next_share);
}

@fragment
fn fragment(in: Varyings) -> PlantOutput {
    // Each variant has an atlas of colour and cover, and then one of normal and depth.
    let color_layer = 2u * in.variant;
    // Smaller derivatives pick a sharper mip level.
    let uv_dx = 0.75 * dpdx(in.nearest_uv);
    let uv_dy = 0.75 * dpdy(in.nearest_uv);
    let texel = sample_atlas(in, color_layer, uv_dx, uv_dy);

    var surface: PlantSurface;
    surface.coverage = coverage_mask(texel.a, in.fade, in.position.xy);
    if surface.coverage == 0u {
        discard;
    }

    // The baked depth moves the pixel off the quad, so that it is lit and shadowed as the mesh would be.
    let normal_and_depth = sample_atlas(in, color_layer + 1u, uv_dx, uv_dy) * 2.0 - 1.0;
    surface.frag_coord = in.position;
    surface.world_position = in.world_position + in.depth_axis * normal_and_depth.w;
    surface.normal = normalize(rotate_by_yaw(normal_and_depth.xyz, in.yaw) + vec3(0.0, 1e-3, 0.0));
    surface.color = texel.rgb * in.color;
    surface.leafiness = species.leafiness;
    return fragment_output(surface);
}
