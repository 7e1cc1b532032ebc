// A plant or rock as one quad that faces the view.
//
// The quad shows the nearest of the views in an atlas, which `impostor.rs` in `wold_vegetation`
// bakes. Its columns go round the plant, and its rows rise from level.
#define_import_path wold::vegetation::impostor

#ifdef IMPOSTOR
#import bevy_pbr::mesh_view_bindings::view
#import bevy_wold::wind::wind_displacement
#import wold::terrain::season::luminance
#import wold::vegetation::{
    bindings::{
        frame, impostor_transforms, rotate_by_yaw, sample_nearest_mip, species, species_sampler, species_textures,
        tint_gain, PlantSurface, PlantVertex, Varyings,
    },
    seasons::{has_fallen, leaf_share, leaf_state, seasonal_leaf},
    types::{unpack_individual, VertexInput, TAU},
}

// The atlas's columns and rows.
const ATLAS_VIEWS: vec2<f32> = vec2(f32(#{AZIMUTHS}u), f32(#{ELEVATIONS}u));
// Radians between one row of views and the next.
const ELEVATION_STEP: f32 = 0.42;
// Each view is this many times larger than the plant, which leaves room for filtering.
const VIEW_MARGIN: f32 = 1.04;

// Leaves fall from about this many clumps across each view.
const CLUMPS_ACROSS: f32 = 14.0;
// Bare wood is lit with the normals of the leafy crown, more of which face the light than its own do.
const BARE_SHADE: f32 = 0.85;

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

fn impostor_vertex(in: VertexInput) -> PlantVertex {
    let transform = impostor_transforms[in.index / 4u];
    let foot = vec3(transform.foot[0], transform.foot[1], transform.foot[2]);
    let individual = unpack_individual(transform.look);

    // Size the quad to hold the plant's bounding cylinder, as that is seen from the view.
    let radius = species.variants[individual.variant].radius * individual.scale;
    let half_height = species.variants[individual.variant].height * 0.5 * individual.scale;
    let centre = foot + vec3(0.0, half_height, 0.0);
    let to_view = direction_to_view(centre);
    let elevation_cosine = length(to_view.xz);
    let seen_half_height = min(half_height * elevation_cosine + radius * abs(to_view.y), length(vec2(radius, half_height)));
    let half_size = vec3(radius, seen_half_height, max(radius, half_height)) * VIEW_MARGIN;

    // Place this corner, and sway it as the trunk would at its height.
    let right = vec3(to_view.z, 0.0, -to_view.x) / elevation_cosine;
    let down = cross(right, to_view);
    let corner = vec2(f32(in.index & 1u), f32((in.index >> 1u) & 1u));
    let offset = right * half_size.x * (2.0 * corner.x - 1.0) + down * half_size.y * (2.0 * corner.y - 1.0);
    let height_share = saturate((half_height + offset.y) / (species.height * individual.scale));
    let trunk_sway = vec3(0.75 * species.sway.x * height_share * individual.scale, 0.0, 0.0);
    // Quads on level ground may lie in one plane, where the main pass could not tell them apart by depth.
    let nudge = to_view * 0.02 * radius * fract(dot(foot.xz, vec2(0.754, 0.569)) + individual.yaw);
    let at_rest = centre + offset + nudge;

    var plant: PlantVertex;
    plant.position = at_rest + wind_displacement(frame.wind, foot.xz, trunk_sway, vec2(0.0), 2.0 * half_height, frame.time);
    plant.previous_position = plant.position;
#ifdef MOTION_VECTOR_PREPASS
    plant.previous_position = at_rest + wind_displacement(frame.wind, foot.xz, trunk_sway, vec2(0.0), 2.0 * half_height, frame.previous_time);
#endif
    plant.foot = foot;
    plant.height = 2.0 * half_height;

    let chosen = choose_views(to_view, individual.yaw);
    plant.varyings.uv = (chosen.nearest + corner) / ATLAS_VIEWS;
    plant.varyings.next_uv = (chosen.next + corner) / ATLAS_VIEWS;
    plant.varyings.next_share = chosen.next_share;
    plant.varyings.depth_axis = to_view * half_size.z;
    plant.varyings.yaw = individual.yaw;
    plant.varyings.fade = unpack2x16unorm(transform.fade);
    plant.varyings.variant = individual.variant;
    plant.varyings.leaf_state = leaf_state(individual.yaw);

    // The atlas does not tell leaves from wood, so all of it takes the leaves' share of the tint.
    let variation = unpack4x8unorm(transform.look).zw;
    let tinted_share = select(species.leafiness, 1.0, species.leafiness == 0.0);
    plant.varyings.color = mix(vec3(1.0), tint_gain(variation.x), tinted_share) * 2.0 * variation.y;
    return plant;
}

// Samples one atlas in the nearest view, blended with the next where that has any share.
fn sample_atlas(in: Varyings, layer: u32) -> vec4<f32> {
#ifdef SHADOW_MAP
    return sample_nearest_mip(in.uv, layer);
#else
    // Smaller derivatives pick a sharper mip level.
    let uv_dx = 0.75 * exp2(view.mip_bias) * dpdx(in.uv);
    let uv_dy = 0.75 * exp2(view.mip_bias) * dpdy(in.uv);
    var texel = textureSampleGrad(species_textures, species_sampler, in.uv, layer, uv_dx, uv_dy);
    if in.next_share > 0.0 {
        let next = textureSampleGrad(species_textures, species_sampler, in.next_uv, layer, uv_dx, uv_dy);
        texel = mix(texel, next, in.next_share);
    }
    return texel;
#endif
}

// Whether the leaves at a pixel have fallen.
fn is_bare(in: Varyings) -> bool {
    return has_fallen(in.leaf_state, in.uv * ATLAS_VIEWS * CLUMPS_ACROSS);
}

// How much of a pixel is leaf, from 0 to 1.
fn impostor_leafiness(in: Varyings) -> f32 {
    return select(species.leafiness, 0.0, is_bare(in));
}

// The colour and cover at a pixel. Each variant has an atlas of those, and then one of normal and depth.
fn impostor_texel(in: Varyings) -> vec4<f32> {
    return sample_atlas(in, select(2u * in.variant, species.first_bare_atlas + in.variant, is_bare(in)));
}

// The surface at a pixel whose `impostor_texel` has some colour.
fn impostor_surface(in: Varyings, texel_color: vec3<f32>) -> PlantSurface {
    // The baked depth moves the pixel off the quad, so that it is lit and shadowed as the mesh would be.
    let normal_and_depth = sample_atlas(in, 2u * in.variant + 1u) * 2.0 - 1.0;
    let position = in.world_position + in.depth_axis * normal_and_depth.w;
    let normal = normalize(rotate_by_yaw(normal_and_depth.xyz, in.yaw) + vec3(0.0, 1e-3, 0.0));
    let summer = texel_color * in.color;
    if is_bare(in) {
        return PlantSurface(position, normal, texel_color * luminance(in.color) * BARE_SHADE, 0.0);
    }
    let seasonal = seasonal_leaf(summer, in.leaf_state, vec2(0.0), 1.0);
    return PlantSurface(position, normal, mix(summer, seasonal, leaf_share(texel_color)), species.leafiness);
}
#endif
