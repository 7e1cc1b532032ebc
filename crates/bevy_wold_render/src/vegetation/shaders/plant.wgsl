// The steps of vegetation's shaders, for meshes and impostors alike. A game's extension calls these:
// see `VegetationExtensionPlugin`.
#define_import_path wold::vegetation::plant

#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{lights, view},
    pbr_functions::{apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing},
    pbr_types::{pbr_input_new, PbrInput, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT},
}
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
#import bevy_pbr::mesh_view_bindings::screen_space_ambient_occlusion_texture
#endif
#import wold::early_depth::{is_hidden, was_skipped}
#import wold::vegetation::{
    bindings::{frame, species, PlantSurface, PlantVertex, Varyings},
    seasons::leaf_noise,
    types::VertexInput,
}
#ifdef IMPOSTOR
#import wold::vegetation::impostor::{impostor_leafiness, impostor_surface, impostor_texel, impostor_vertex}
#else
#import wold::vegetation::mesh::{mesh_leafiness, mesh_surface, mesh_texel, mesh_vertex}
#endif
#ifdef WRITES_GBUFFER
#import bevy_pbr::pbr_deferred_functions::deferred_gbuffer_from_pbr_input
#import wold::depth_output::PBR_LIGHTING_PASS
#endif
#ifdef PREPASS_PIPELINE
#import wold::vegetation::output::{coverage_mask, depth_pass_output, PlantOutput}
#else
#import bevy_pbr::decal::clustered::apply_decals
#import wold::vegetation::output::PlantOutput
#endif

// The sun flecks of a wood are about this many metres apart.
const FLECK_METRES: f32 = 3.2;

// A vertex in the world, with the wind applied.
fn plant_vertex(in: VertexInput) -> PlantVertex {
#ifdef IMPOSTOR
    var plant = impostor_vertex(in);
#else
    var plant = mesh_vertex(in);
#endif
    plant.sways = any(species.sway > vec3(0.0));
    return plant;
}

// Projects a vertex into the current view.
fn project(plant: PlantVertex) -> Varyings {
    var out = plant.varyings;
    out.world_position = plant.position;
    out.position = view.clip_from_world * vec4(plant.position, 1.0);
#ifdef MOTION_VECTOR_PREPASS
    out.previous_world_position = plant.previous_position;
#endif
#ifdef SHADOW_MAP
    let to_light = view.world_from_view[2].xyz;
    let to_foot = (plant.position.y - plant.foot.y) / max(to_light.y, 0.2);
    out.fleck_position = plant.position.xz - to_light.xz * to_foot + frame.noise_offset % 1024.0;
#endif
#ifdef WRITES_DEPTH
    // What lies before a cascade's near plane still casts a shadow.
    out.position.z = min(out.position.z, 1.0);
#endif
    return out;
}

// The colour and alpha of a plant's texture at a pixel.
fn plant_texel(in: Varyings) -> vec4<f32> {
#ifdef IMPOSTOR
    var texel = impostor_texel(in);
    let leafiness = impostor_leafiness(in);
#else
    var texel = mesh_texel(in);
    let leafiness = mesh_leafiness(in);
#endif
#ifdef SHADOW_MAP
    // Real crowns have gaps that sprays on cards lack. These go right through a wood, towards the sun.
    let is_sun = view.clip_from_view[3].w == 1.0;
    if is_sun && leafiness > 0.5 {
        let at = in.fleck_position / FLECK_METRES;
        let gap = sin(1.3 * at.x + 2.0 * sin(0.9 * at.y)) * sin(1.1 * at.y + 2.0 * sin(0.7 * at.x));
        texel.a *= f32(gap + 0.9 * leaf_noise(1.6 * at) < 1.02);
    }
#endif
    return texel;
}

// The surface at a pixel whose `plant_texel` has some colour.
fn plant_surface(in: Varyings, texel_color: vec3<f32>) -> PlantSurface {
#ifdef IMPOSTOR
    return impostor_surface(in, texel_color);
#else
    return mesh_surface(in, texel_color);
#endif
}

// A plant's colour, normal and roughness at a pixel. The colour's alpha is that of its texture.
fn plant_pbr(in: Varyings) -> PbrInput {
    if is_hidden(in.position) {
        return pbr_input_new();
    }
    let texel = plant_texel(in);
    let surface = plant_surface(in, texel.rgb);

    var pbr = pbr_input_new();
    pbr.material.perceptual_roughness = 0.92;
    pbr.material.reflectance = vec3(0.12);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = in.position;
    pbr.world_position = vec4(surface.world_position, 1.0);
    pbr.is_orthographic = view.clip_from_view[3].w == 1.0;
    pbr.V = calculate_view(pbr.world_position, pbr.is_orthographic);
    pbr.specular_occlusion = 0.08;

    // Light passes through leaves. Turning their normals towards the sun gives that with no second shadow lookup.
    let translucency = surface.leafiness * (1.0 - species.is_grass_tuft);
    var to_sun = vec3(0.0);
#ifndef PREPASS_PIPELINE
    to_sun = select(vec3(0.0), lights.directional_lights[0].direction_to_light, lights.n_directional_lights > 0u);
#endif
    pbr.N = normalize(surface.normal + translucency * (0.6 * to_sun + vec3(0.0, 0.25, 0.0)));
    pbr.world_normal = pbr.N;

    // A crown scatters light within itself, so less of the sun comes straight back, and its shade is brighter.
    pbr.material.base_color = vec4(min(surface.color * mix(1.0, 0.6, translucency), vec3(0.92)), texel.a);
    let solid_ambient = vec3(mix(1.45, 1.1, species.lies_flat));
    let crown_ambient = vec3(2.1, 1.95, 1.45) * (1.0 + 0.2 * surface.normal.y);
    pbr.diffuse_occlusion = mix(solid_ambient, crown_ambient, translucency);
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
    pbr.diffuse_occlusion *= textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(in.position.xy), 0).r;
#endif
    return pbr;
}

#ifndef PREPASS_PIPELINE
// A pixel's final colour: `surface` with decals, lit and fogged. The depth pass has cut the leaves out already.
fn plant_output(in: Varyings, surface: PbrInput) -> PlantOutput {
    if was_skipped(surface) {
        return PlantOutput(vec4(0.0));
    }
    var pbr = surface;
    pbr.material.base_color.a = 1.0;
    apply_decals(&pbr);
    return PlantOutput(main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr)));
}
#else
// Packs `pbr` into the G-buffer, if the pass has one. It discards the pixels between leaves.
fn plant_output(in: Varyings, pbr: PbrInput) -> PlantOutput {
    let coverage = coverage_mask(pbr.material.base_color.a, in.fade, in.position.xy);
    if coverage == 0u {
        discard;
    }
    var surface: PlantSurface;
    surface.normal = pbr.N;
    var out = depth_pass_output(in, surface, coverage);
#ifdef WRITES_GBUFFER
    out.gbuffer = deferred_gbuffer_from_pbr_input(pbr);
    out.lighting_pass_id = PBR_LIGHTING_PASS;
#endif
    return out;
}
#endif
