#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    mesh_view_bindings::view,
    pbr_bindings, pbr_functions, pbr_types,
    pbr_fragment::pbr_input_from_standard_material,
}
#import wold::lighting::{Surface, shade, uv_axes}

struct Constants {
    rtnl: vec4<f32>,
    diffuse: f32,
    rim: f32,
    rim_power: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> constants: Constants;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var rtnl_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var rtnl_sampler: sampler;

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
#ifdef VISIBILITY_RANGE_DITHER
    pbr_functions::visibility_range_dither(in.position, in.visibility_range_dither);
#endif
    var pbr = pbr_input_from_standard_material(in, is_front);
    var rtnl = constants.rtnl;
#ifdef VERTEX_UVS_A
    let uv = (pbr_bindings::material.uv_transform * vec3(in.uv, 1.0)).xy;
#ifdef RTNL
    let texel = textureSampleBias(rtnl_texture, rtnl_sampler, uv, view.mip_bias);
    // Phong's exponent n is as wide as Blinn's 4n, which is Beckmann's sqrt(2 / (4n + 2)).
    rtnl = vec4(inverseSqrt(3.0 + 298.0 * texel.r), texel.g, 10.0 * texel.b, texel.a);
#endif
#ifdef STANDARD_MATERIAL_NORMAL_MAP
#ifndef VERTEX_TANGENTS
    let axes = uv_axes(in.position, uv);
    let flat = normalize(in.world_normal);
    let right = axes[0] - flat * dot(flat, axes[0]);
    let up = flat * dot(flat, axes[1]) - axes[1];
    let frame = mat3x3(right / max(length(right), 1e-12), up / max(length(up), 1e-12), flat);
    let bump = textureSampleBias(pbr_bindings::normal_map_texture, pbr_bindings::normal_map_sampler, uv, view.mip_bias).rgb;
    let is_two_sided = (pbr.material.flags & pbr_types::STANDARD_MATERIAL_FLAGS_DOUBLE_SIDED_BIT) != 0u;
    pbr.N = pbr_functions::apply_normal_mapping(pbr.material.flags, frame, is_two_sided, is_front, bump);
#endif
#endif
#endif
    let base = pbr_functions::alpha_discard(pbr.material, pbr.material.base_color);
    let light = shade(pbr, Surface(rtnl.x, rtnl.z, mix(vec3(1.0), base.rgb, rtnl.y), rtnl.w));
    var color = light.diffuse * base.rgb * constants.diffuse + light.specular;
#ifdef RIM
    let rim = pow(max(1.0 - saturate(dot(pbr.N, pbr.V)), 1e-6), constants.rim_power);
    color += light.grazing * constants.rim * rim * mix(vec3(1.0), base.rgb, 0.5);
#endif
    let glow = pbr.material.emissive.rgb * base.a * mix(1.0, view.exposure, pbr.material.emissive.a);
    // A half float holds no more.
    color = min(color * view.exposure + glow, vec3(60000.0));
    return FragmentOutput(pbr_functions::main_pass_post_lighting_processing(pbr, vec4(color, base.a)));
}
