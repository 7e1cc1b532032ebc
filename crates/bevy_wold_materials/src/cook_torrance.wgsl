// The fragment shader of `CookTorrance`: Bevy's standard material inputs, lit by `lighting.wgsl`.
#import bevy_pbr::{
    decal::clustered::apply_decals,
    forward_io::{FragmentOutput, VertexOutput},
    mesh_view_bindings::view,
    pbr_bindings, pbr_functions, pbr_types,
    pbr_fragment::pbr_input_from_standard_material,
}
#import wold::lighting::{MAX_OUTPUT, Surface, shade, uv_axes}
#import wold::outdoors::surface::outdoor_surface

// Mirrors `CookTorranceUniform` in `cook_torrance.rs`.
struct CookTorranceUniform {
    roughness: f32,
    tint: f32,
    reflectance: f32,
    lightwarp: f32,
    diffuse: f32,
    rim: f32,
    rim_power: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> settings: CookTorranceUniform;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var rtnl_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var rtnl_sampler: sampler;

// A tangent frame for a mesh that has no tangents, from the screen-space derivatives of its UVs.
fn derived_tangent_frame(frag_coord: vec4<f32>, world_normal: vec3<f32>, uv: vec2<f32>) -> mat3x3<f32> {
    let axes = uv_axes(frag_coord, uv);
    let normal = normalize(world_normal);
    // Both axes are made perpendicular to the normal. A normal map's green points against v.
    let tangent = axes[0] - normal * dot(normal, axes[0]);
    let bitangent = normal * dot(normal, axes[1]) - axes[1];
    return mat3x3(tangent / max(length(tangent), 1e-12), bitangent / max(length(bitangent), 1e-12), normal);
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
#ifdef VISIBILITY_RANGE_DITHER
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
#endif
    var pbr = pbr_input_from_standard_material(in, is_front);

    // These four come from the uniform, unless there is an RTNL texture.
    var roughness = settings.roughness;
    var tint = settings.tint;
    var reflectance = settings.reflectance;
    var lightwarp = settings.lightwarp;
#ifdef VERTEX_UVS_A
    let uv = (pbr_bindings::material.uv_transform * vec3(in.uv, 1.0)).xy;
#ifdef RTNL
    let texel = textureSampleBias(rtnl_texture, rtnl_sampler, uv, view.mip_bias);
    // Red holds Phong's exponent n. That is as wide as Blinn's 4n, which is Beckmann's sqrt(2 / (4n + 2)).
    roughness = inverseSqrt(3.0 + 298.0 * texel.r);
    tint = texel.g;
    reflectance = 10.0 * texel.b;
    lightwarp = texel.a;
#endif
#ifdef STANDARD_MATERIAL_NORMAL_MAP
#ifndef VERTEX_TANGENTS
    // Bevy applies a normal map only to a mesh that has tangents.
    let tangent_frame = derived_tangent_frame(in.position, in.world_normal, uv);
    let mapped_normal = textureSampleBias(pbr_bindings::normal_map_texture, pbr_bindings::normal_map_sampler, uv, view.mip_bias).rgb;
    let is_two_sided = (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_DOUBLE_SIDED_BIT) != 0u;
    pbr.N = pbr_functions::apply_normal_mapping(pbr.material.flags, tangent_frame, is_two_sided, is_front, mapped_normal);
#endif
#endif
#endif

    // Light the surface.
    pbr.material.base_color = pbr_functions::alpha_discard(pbr.material, pbr.material.base_color);
    apply_decals(&pbr);
    pbr = outdoor_surface(pbr);
    let base_color = pbr.material.base_color;
    let specular_color = mix(vec3(1.0), base_color.rgb, tint);
    let light = shade(pbr, Surface(roughness, reflectance, specular_color, lightwarp));
    var color = light.diffuse * base_color.rgb * settings.diffuse + light.specular;
#ifdef RIM
    // The rim grows as the surface turns from the eye, and takes half of the base colour.
    let rim_falloff = pow(max(1.0 - saturate(dot(pbr.N, pbr.V)), 1e-6), settings.rim_power);
    color += light.rim * settings.rim * rim_falloff * mix(vec3(1.0), base_color.rgb, 0.5);
#endif

    // Expose it and add its glow as Bevy does, and then fog and tone mapping.
    let emissive = pbr.material.emissive.rgb * base_color.a * mix(1.0, view.exposure, pbr.material.emissive.a);
    color = min(color * view.exposure + emissive, vec3(MAX_OUTPUT));
    return FragmentOutput(pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color, base_color.a)));
}
