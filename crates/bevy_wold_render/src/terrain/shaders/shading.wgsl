// Shades the ground with Bevy's lights, or shows a debug view. A game's extension of the shader
// calls `ground_pbr`, changes what that gives, and returns `ground_output`.
#define_import_path wold::terrain::shading

#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::view,
    pbr_functions::{apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing},
    pbr_types::{pbr_input_new, PbrInput, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT},
}
#ifdef PREPASS_PIPELINE
#import bevy_pbr::pbr_deferred_functions::deferred_gbuffer_from_pbr_input
#import wold::depth_output::PBR_LIGHTING_PASS
#ifdef MOTION_VECTOR_PREPASS
#import wold::depth_output::screen_motion
#endif
#else
#import bevy_pbr::decal::clustered::apply_decals
#endif
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
#import bevy_pbr::mesh_view_bindings::screen_space_ambient_occlusion_texture
#endif
#import wold::early_depth::{is_hidden, was_skipped}
#import wold::terrain::{
    bindings::{shading_tile, terrain, Varyings},
    maps::{is_orthographic_view, sample_maps},
    masks::{discard_holes, stamp_effects, stamped_normal, with_slope_rules, StampEffects},
    materials::{blend_materials, imported_color, mean_color, sector_mixture, ShadingPoint, Surface},
    noise::{broad_noise, mottled, noise_coordinates, value_noise, HEIGHT_SKEW},
    season::seasonal_far_ground,
    strata::with_strata,
}

// The roughness of ground that is too far off to show its materials.
const DISTANT_ROUGHNESS: f32 = 0.92;
// No ground reflects more of the light than this.
const MAX_ALBEDO: f32 = 0.92;

// The surface that a sector's materials and the stamps' make at a pixel.
// `dx` and `dy` are the changes in world position to the next pixels, and `broad` is `broad_noise` there.
fn textured_surface(
    in: Varyings,
    stamps: StampEffects,
    normal: vec3<f32>,
    dx: vec3<f32>,
    dy: vec3<f32>,
    broad: vec4<f32>,
) -> Surface {
    let slot = shading_tile(in).slot;
    let position = in.world_position + vec3(terrain.texture_offset.x, 0.0, terrain.texture_offset.y);
    let fine = value_noise((position.xz + position.y * HEIGHT_SKEW) / 4.0, 256);
    let near_variant = 4.0 * fine.x + 3.0 * broad.y;
    let far_variant = 5.0 * broad.x + 0.3 * fine.y;
    let imported = imported_color(in.tile_cells, slot, stamps.cover);
    let point = ShadingPoint(position, dx, dy, normal, near_variant, far_variant, imported, stamps.road_heading);

    // Noise frays the soft edges of stamps, where pixels are small enough to show it.
    var stamped = stamps.materials;
    if stamps.cover > 0.0 && stamps.cover < 1.0 {
        let fray = (value_noise(position.xz * 2.0, 2048).x + fine.z - 1.0) * saturate(1.5 - 5.0 * length(dx));
        let frayed_cover = saturate(stamps.cover * (1.0 + 2.2 * fray * (1.0 - stamps.cover)));
        stamped.shares *= frayed_cover / stamps.cover;
    }
    return blend_materials(sector_mixture(in.tile_cells, slot, stamped), point);
}

// Far off, textures have blurred to their mean and a map's texel covers a few pixels. Grain, which
// is kept a few pixels wide at every distance, stands in for the detail that they lack.
fn with_grain(plain: Surface, normal: vec3<f32>, coordinates: vec2<f32>, pixel_metres: f32) -> Surface {
    var surface = plain;
    let grain_metres = 3.5 * pixel_metres;
    if grain_metres > 0.25 {
        // Blend the two octaves on either side of that size.
        let octave = log2(grain_metres);
        let size = exp2(floor(octave));
        let period = i32(32768.0 / size);
        let finer = value_noise(coordinates / size, period);
        let coarser = value_noise(coordinates / size * 0.5, period / 2);
        let grain = mix(finer, coarser, fract(octave)) - 0.5;

        // Steep ground has more of it, and pale ground, such as snow and sand, has less.
        let by_slope = 0.42 + 1.1 * (1.0 - normal.y);
        let by_color = 1.0 - 0.8 * sqrt(surface.color.b);
        let strength = by_slope * by_color * smoothstep(0.25, 0.8, grain_metres);
        surface.color *= 1.0 + 0.8 * strength * grain.x;
        surface.normal_offset += strength * grain.yzw;
    }
    return surface;
}

// Hands a surface to Bevy's lighting. `normal` is the ground's, without the surface's offset.
fn pbr_input_of(in: Varyings, surface: Surface, normal: vec3<f32>) -> PbrInput {
    var pbr = pbr_input_new();
    pbr.material.base_color = vec4(min(surface.color, vec3(MAX_ALBEDO)), 1.0);
    pbr.material.perceptual_roughness = surface.roughness;
    // Rough ground shades its own sheen.
    pbr.material.reflectance = vec3(0.5 * sqrt(1.0 - surface.roughness * surface.roughness) * 0.6);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = in.position;
    pbr.world_position = vec4(in.world_position, 1.0);
    pbr.world_normal = normal;
    pbr.is_orthographic = is_orthographic_view();
    // Only the part of the offset that lies along the ground tilts the normal.
    pbr.N = normalize(normal + surface.normal_offset - normal * dot(surface.normal_offset, normal));
    pbr.V = calculate_view(pbr.world_position, pbr.is_orthographic);
    pbr.diffuse_occlusion = vec3(surface.occlusion);
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
    pbr.diffuse_occlusion *= textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(in.position.xy), 0).r;
#endif
    pbr.specular_occlusion = pbr.diffuse_occlusion.g * (1.0 - surface.roughness);
    return pbr;
}

// The ground's colour, normal and roughness at a pixel, stamps included.
fn ground_pbr(in: Varyings) -> PbrInput {
#ifndef SHOW_LIT
    return pbr_input_new();
#else
    if is_hidden(in.position) {
        return pbr_input_new();
    }
    let baked = sample_maps(in);
    var stamps = stamp_effects(in.world_position.xz, in.untouched_height);
    let normal = stamped_normal(stamps, baked.normal);
    stamps = with_slope_rules(stamps, normal, baked.normal, in.world_position.y);
    let dx = dpdx(in.world_position);
    let dy = dpdy(in.world_position);
    let coordinates = noise_coordinates(in.world_position);
    let broad = broad_noise(coordinates);

    // Start with the distant ground: the baked colour, and the stamps' materials as plain colours.
    var surface = Surface(baked.color, 0.5, vec3(0.0), 1.0, DISTANT_ROUGHNESS);
    if stamps.cover > 0.0 && baked.material_share < 1.0 {
        surface.color *= 1.0 - stamps.cover;
        surface.color += (1.0 - baked.material_share) * mean_color(stamps.materials);
    }

    // Up close, textured materials take over.
    if baked.material_share > 0.0 {
        let near = textured_surface(in, stamps, normal, dx, dy, broad);
        surface.color += baked.material_share * near.color;
        surface.normal_offset = baked.material_share * near.normal_offset;
        surface.occlusion = mix(1.0, near.occlusion, baked.material_share);
        surface.roughness = mix(surface.roughness, near.roughness, baked.material_share);
    }

    // Noise breaks up both.
    surface.color = mottled(surface.color, broad);
    surface.color = seasonal_far_ground(terrain.season, surface.color, baked.woods, broad.y);
    surface = with_grain(surface, normal, coordinates, sqrt(length(dx) * length(dy)));
    surface = with_strata(surface, normal, in.world_position.y, coordinates, broad, abs(dx.y) + abs(dy.y));
    return pbr_input_of(in, surface, normal);
#endif
}

// A colour for each whole number, far in hue from those of its neighbours.
fn label_color(index: f32) -> vec3<f32> {
    let wave = 0.55 + 0.42 * cos(6.2832 * (0.382 * index + vec3(0.0, 0.33, 0.67)));
    return wave * wave;
}

// Brightness under a fixed light, which shows the ground's shape.
fn hill_shade(normal: vec3<f32>) -> f32 {
    return 0.3 + 0.7 * saturate(dot(normal, vec3(-0.5, 0.7, 0.5)));
}

// 1 on the lines where any component of `at` is whole, fading where they crowd together.
fn grid_lines(at: vec3<f32>) -> f32 {
    let width = max(fwidth(at), vec3(1e-6));
    let on_line = saturate(1.0 - abs(fract(at + 0.5) - 0.5) / width) * saturate(1.3 - width);
    return max(on_line.x, max(on_line.y, on_line.z));
}

#ifndef SHOW_LIT
// What the chosen `DebugView` shows at a pixel.
fn debug_color(in: Varyings) -> vec4<f32> {
    let untouched_normal = sample_maps(in).normal;
    var stamps = stamp_effects(in.world_position.xz, in.untouched_height);
    let normal = stamped_normal(stamps, untouched_normal);
    stamps = with_slope_rules(stamps, normal, untouched_normal, in.world_position.y);
#ifdef SHOW_NORMALS
    // Decoded from sRGB, so that the picture's bytes are the normal's components.
    let srgb = normal * 0.5 + 0.5;
    return vec4(select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045)), 1.0);
#else ifdef SHOW_LOD
    let color = mix(label_color(floor(in.lod)), label_color(floor(in.lod) + 1.0), fract(in.lod));
    let outline = grid_lines(in.patch_cells.xyy / 32.0);
    return vec4(color * hill_shade(normal) * (1.0 - 0.7 * outline), 1.0);
#else ifdef SHOW_WIREFRAME
    // The third set of lines is the cells' diagonals.
    let edges = grid_lines(vec3(in.patch_cells, in.patch_cells.x + in.patch_cells.y));
    return vec4(vec3(mix(0.6 * hill_shade(normal), 0.01, edges)), 1.0);
#else ifdef SHOW_MASKS
    // Only a sector knows its materials. Coarser ground is grey, but for the stamps' materials.
    let tile = shading_tile(in);
    var laid = stamps.materials;
    var color = vec3(0.2 * (1.0 - stamps.cover));
    if tile.level == 0 {
        laid = sector_mixture(in.tile_cells, tile.slot, laid);
        color = vec3(0.0);
    }
    for (var entry = 0; entry < 4; entry++) {
        color += laid.shares[entry] * label_color(f32(laid.ids[entry]));
    }
    return vec4(mix(color, vec3(1.0), 0.6 * stamps.tint) * hill_shade(normal), 1.0);
#else
    return vec4(1.0);
#endif
}
#endif

#ifdef PREPASS_PIPELINE
// What the ground writes under deferred lighting.
struct GroundOutput {
#ifdef NORMAL_PREPASS
    @location(0) normal: vec4<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(1) motion_vector: vec2<f32>,
#endif
    @location(2) gbuffer: vec4<u32>,
    @location(3) lighting_pass_id: u32,
}

// Packs `pbr` into the G-buffer. It discards pixels in holes.
fn ground_output(in: Varyings, pbr: PbrInput) -> GroundOutput {
    var out: GroundOutput;
#ifdef NORMAL_PREPASS
    out.normal = vec4(pbr.N * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    let previous_position = in.world_position - vec3(0.0, in.morph_rise, 0.0);
    out.motion_vector = screen_motion(in.world_position, previous_position, terrain.origin_shift);
#endif
    out.gbuffer = deferred_gbuffer_from_pbr_input(pbr);
    out.lighting_pass_id = PBR_LIGHTING_PASS;
    discard_holes(in.world_position.xz);
    return out;
}
#else
// What the ground writes in the main pass.
struct GroundOutput {
    @location(0) color: vec4<f32>,
}

// A pixel's final colour: `surface` with decals, lit and fogged, or what the debug view shows. It discards pixels in holes.
fn ground_color(in: Varyings, surface: PbrInput) -> vec4<f32> {
#ifdef SHOW_LIT
    if was_skipped(surface) {
        // A hole is missing from the depth passes too, and so was skipped.
        discard_holes(in.world_position.xz);
        return vec4(0.0);
    }
    var pbr = surface;
    apply_decals(&pbr);
    let color = main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
#else
    let color = debug_color(in);
#endif
    discard_holes(in.world_position.xz);
    return color;
}

fn ground_output(in: Varyings, pbr: PbrInput) -> GroundOutput {
    return GroundOutput(ground_color(in, pbr));
}
#endif
