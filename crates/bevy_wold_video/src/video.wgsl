#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions,
}
#import wold::lighting::uv_axes

struct Constants {
    rect: vec4<f32>,
    // Stretch, fit or crop.
    fit: u32,
    aspect: f32,
    film_aspect: f32,
    glow: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> video: Constants;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var luma: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var planes_sampler: sampler;
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var blue: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(104) var red: texture_2d<f32>;

// The linear colour of BT.709's limited range. There are no mipmaps, so a picture that shrinks takes four samples.
fn picture(at: vec2<f32>, across: vec2<f32>, down: vec2<f32>) -> vec3<f32> {
    let size = vec2<f32>(textureDimensions(luma));
    let spread = 0.25 * saturate(max(length(across * size), length(down * size)) - 1.0);
    var sum = 0.0;
    for (var corner = 0; corner < 4; corner++) {
        let offset = across * f32(2 * (corner & 1) - 1) + down * f32((corner & 2) - 1);
        sum += textureSampleLevel(luma, planes_sampler, at + spread * offset, 0.0).r;
    }
    // With an odd size, the colour planes reach half a texel farther.
    let halved = at * size / vec2<f32>(2u * textureDimensions(blue));
    let y = (sum * 63.75 - 16.0) / 219.0;
    let u = (textureSampleLevel(blue, planes_sampler, halved, 0.0).r * 255.0 - 128.0) / 224.0;
    let v = (textureSampleLevel(red, planes_sampler, halved, 0.0).r * 255.0 - 128.0) / 224.0;
    let encoded = saturate(vec3(y + 1.5748 * v, y - 0.187324 * u - 0.468124 * v, y + 1.8556 * u));
    return select(pow((encoded + 0.055) / 1.055, vec3(2.4)), encoded / 12.92, encoded <= vec3(0.04045));
}

// With multisampling, a pixel at a mesh's edge is shaded at its centre, which may lie outside the mesh.
fn touches_square(at: vec2<f32>) -> bool {
    return all(abs(at - 0.5) <= 0.5001 + 0.45 * fwidth(at));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = pbr_input_from_standard_material(in, is_front);
#ifdef VERTEX_UVS_A
    let within = (in.uv - video.rect.xy) / (video.rect.zw - video.rect.xy);
    let axes = uv_axes(in.position, within);
    let aspect = select(length(axes[0]) / max(length(axes[1]), 1e-12), video.aspect, video.aspect > 0.0);
    let wider = max(aspect, 1e-6) / max(video.film_aspect, 1e-6);
    var scale = vec2(1.0);
    if video.fit != 0u {
        scale = select(vec2(1.0, 1.0 / wider), vec2(wider, 1.0), (wider > 1.0) == (video.fit == 1u));
    }
    let at = (within - 0.5) * scale + 0.5;
    let is_shown = touches_square(at) && video.film_aspect > 0.0;
    let color = select(vec3(0.0), picture(at, dpdx(at), dpdy(at)), is_shown);
    if touches_square(within) {
        pbr.material.base_color = vec4(color * saturate(1.0 - video.glow), pbr.material.base_color.a);
        pbr.material.emissive = vec4(color * video.glow, 0.0);
        pbr.material.metallic = 0.0;
    }
#endif
    pbr.material.base_color = pbr_functions::alpha_discard(pbr.material, pbr.material.base_color);
    return FragmentOutput(pbr_functions::main_pass_post_lighting_processing(pbr, pbr_functions::apply_pbr_lighting(pbr)));
}
