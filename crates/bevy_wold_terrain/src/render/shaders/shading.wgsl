// Shades the ground with Bevy's lights, or shows a debug view. A game's extension of the shader
// calls `ground_pbr`, changes what that gives, and returns `ground_color`.
#define_import_path wold::terrain::shading


#import bevy_pbr::{
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::view,
    pbr_functions::{apply_pbr_lighting, calculate_view, main_pass_post_lighting_processing},
    pbr_types::{pbr_input_new, PbrInput, STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT},
}
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
#import bevy_pbr::mesh_view_bindings::screen_space_ambient_occlusion_texture
#endif
#import wold::terrain::{
    bindings::{world, Varyings},
    maps::{is_orthographic, read_maps, Maps},
    masks::{discard_holes, stamped_normal, stamps_at},
    materials::{blend_materials, broad_place, mapped_color, mixture_at, mottled, noise, Look, Spot},
}

// The ground's colour, normal and roughness, stamps and all.
fn ground_pbr(in: Varyings) -> PbrInput {
#ifndef SHOW_LIT
    return pbr_input_new();
#else
    let stamps = stamps_at(in.world_position.xz, in.untouched);
    var maps = read_maps(in);
    maps.normal = stamped_normal(stamps, maps.normal);
    if stamps.cover > 0.0 && maps.material_share < 1.0 {
        maps.color *= 1.0 - stamps.cover;
        for (var rank = 0; rank < 4; rank++) {
            maps.color += (1.0 - maps.material_share) * stamps.mixture.shares[rank] * world.materials[stamps.mixture.ids[rank] & 31u].color;
        }
    }
    let dx = dpdx(in.world_position);
    let dy = dpdy(in.world_position);
    let turned = broad_place(in.world_position);
    let broad = noise(turned / 64.0, 512);
    var look = Look(maps.color, 0.5, vec3(0.0), 1.0, 0.92);
    if maps.material_share > 0.0 {
        let position = in.world_position + vec3(world.texture_offset.x, 0.0, world.texture_offset.y);
        let fine = noise((position.xz + position.y * vec2(0.6, -0.5)) / 4.0, 256);
        let variants = vec2(4.0 * fine.x + 3.0 * broad.y, 5.0 * broad.x + 0.3 * fine.y);
        let spot = Spot(position, dx, dy, maps.normal, variants, mapped_color(in.cells.xy, in.shading.y, stamps.cover));
        var laid = stamps.mixture;
        if stamps.cover > 0.0 && stamps.cover < 1.0 {
            // Noise frays the soft edges of stamps, where pixels are small enough to show it.
            let fray = (noise(position.xz * 2.0, 2048).x + fine.z - 1.0) * saturate(1.5 - 5.0 * length(dx));
            laid.shares *= saturate(stamps.cover * (1.0 + 2.2 * fray * (1.0 - stamps.cover))) / stamps.cover;
        }
        let near = blend_materials(mixture_at(in.cells.xy, in.shading.y, laid), spot);
        look.color += maps.material_share * near.color;
        look.tilt = maps.material_share * near.tilt;
        look.occlusion = mix(1.0, near.occlusion, maps.material_share);
        look.roughness = mix(look.roughness, near.roughness, maps.material_share);
    }

    look.color = mottled(look.color, broad);

    // Far off, textures have blurred to their mean and maps are a few pixels a texel. Grain, kept
    // to a few pixels at every distance, stands in for the detail that they lack.
    let grain_metres = 3.5 * sqrt(length(dx) * length(dy));
    if grain_metres > 0.25 {
        let level = log2(grain_metres);
        let size = exp2(floor(level));
        let period = i32(32768.0 / size);
        let grain = mix(noise(turned / size, period), noise(turned / size * 0.5, period / 2), fract(level)) - 0.5;
        // Steep ground has more of it, and snow and sand less.
        let rugged = (0.42 + 1.1 * (1.0 - maps.normal.y)) * (1.0 - 0.8 * sqrt(look.color.b)) * smoothstep(0.25, 0.8, grain_metres);
        look.color *= 1.0 + 0.8 * rugged * grain.x;
        look.tilt += rugged * grain.yzw;
    }

    var pbr = pbr_input_new();
    pbr.material.base_color = vec4(min(look.color, vec3(0.92)), 1.0);
    pbr.material.perceptual_roughness = look.roughness;
    // Rough ground shades its own sheen.
    pbr.material.reflectance = vec3(0.5 * sqrt(1.0 - look.roughness * look.roughness) * 0.6);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.flags = MESH_FLAGS_SHADOW_RECEIVER_BIT;
    pbr.frag_coord = in.position;
    pbr.world_position = vec4(in.world_position, 1.0);
    pbr.world_normal = maps.normal;
    pbr.is_orthographic = is_orthographic();
    pbr.N = normalize(maps.normal + look.tilt - maps.normal * dot(look.tilt, maps.normal));
    pbr.V = calculate_view(pbr.world_position, pbr.is_orthographic);
    pbr.diffuse_occlusion = vec3(look.occlusion);
#ifdef SCREEN_SPACE_AMBIENT_OCCLUSION
    pbr.diffuse_occlusion *= textureLoad(screen_space_ambient_occlusion_texture, vec2<i32>(in.position.xy), 0).r;
#endif
    pbr.specular_occlusion = pbr.diffuse_occlusion.g * (1.0 - look.roughness);
    return pbr;
#endif
}

fn label_color(index: f32) -> vec3<f32> {
    let wave = 0.55 + 0.42 * cos(6.2832 * (0.382 * index + vec3(0.0, 0.33, 0.67)));
    return wave * wave;
}

fn relief(normal: vec3<f32>) -> f32 {
    return 0.3 + 0.7 * saturate(dot(normal, vec3(-0.5, 0.7, 0.5)));
}

// 1 on the lines where any of `at` is whole, fading where they crowd together.
fn lines(at: vec3<f32>) -> f32 {
    let width = max(fwidth(at), vec3(1e-6));
    let on_line = saturate(1.0 - abs(fract(at + 0.5) - 0.5) / width) * saturate(1.3 - width);
    return max(on_line.x, max(on_line.y, on_line.z));
}

#ifndef SHOW_LIT
fn debug_color(in: Varyings) -> vec4<f32> {
    let stamps = stamps_at(in.world_position.xz, in.untouched);
    let normal = stamped_normal(stamps, read_maps(in).normal);
#ifdef SHOW_NORMALS
    let srgb = normal * 0.5 + 0.5;
    return vec4(select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb < vec3(0.04045)), 1.0);
#else ifdef SHOW_LOD
    let level = in.fade_and_level.y;
    let color = mix(label_color(floor(level)), label_color(floor(level) + 1.0), fract(level));
    return vec4(color * relief(normal) * (1.0 - 0.7 * lines(in.cells.zww / 32.0)), 1.0);
#else ifdef SHOW_WIREFRAME
    let edges = lines(vec3(in.cells.zw, in.cells.z + in.cells.w));
    return vec4(vec3(mix(0.6 * relief(normal), 0.01, edges)), 1.0);
#else ifdef SHOW_MASKS
    var mixture = stamps.mixture;
    if in.shading.x == 0 {
        mixture = mixture_at(in.cells.xy, in.shading.y, mixture);
    }
    var color = vec3(select(0.2 * (1.0 - stamps.cover), 0.0, in.shading.x == 0));
    for (var rank = 0; rank < 4; rank++) {
        color += mixture.shares[rank] * label_color(f32(mixture.ids[rank]));
    }
    return vec4(mix(color, vec3(1.0), 0.6 * stamps.tint) * relief(normal), 1.0);
#else
    return vec4(1.0);
#endif
}
#endif

// The pixel, lit; or what the debug view shows there.
fn ground_color(in: Varyings, pbr: PbrInput) -> vec4<f32> {
#ifdef SHOW_LIT
    let color = main_pass_post_lighting_processing(pbr, apply_pbr_lighting(pbr));
#else
    let color = debug_color(in);
#endif
    discard_holes(in.world_position.xz);
    return color;
}
