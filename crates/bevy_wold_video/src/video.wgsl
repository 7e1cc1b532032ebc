// The fragment shader of `Video`: Bevy's standard material, with a film's frame in place of its
// colour within one rectangle of the UVs.
#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    pbr_fragment::pbr_input_from_standard_material,
    pbr_functions,
}
#import wold::lighting::uv_axes

// The values of the enum `Fit`. The third, 2, crops.
const FIT_STRETCH: u32 = 0u;
const FIT_WHOLE: u32 = 1u;

// Mirrors `VideoUniform` in `material.rs`.
struct VideoUniform {
    // The UVs of the screen's corners.
    top_left: vec2<f32>,
    bottom_right: vec2<f32>,
    fit: u32,
    // The screen's width over its height, or 0 to measure that from the mesh.
    screen_aspect: f32,
    // The film's width over its height, or 0 until it has loaded.
    film_aspect: f32,
    glow: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> video: VideoUniform;
@group(#{MATERIAL_BIND_GROUP}) @binding(101) var luma_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(102) var plane_sampler: sampler;
#ifndef NO_CHROMA
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var chroma_blue_texture: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(104) var chroma_red_texture: texture_2d<f32>;
#endif

// The frame's linear colour at `uv`, whose screen-space derivatives are `uv_dx` and `uv_dy`.
fn sample_frame(uv: vec2<f32>, uv_dx: vec2<f32>, uv_dy: vec2<f32>) -> vec3<f32> {
    // There are no mipmaps, so luma takes four samples, which spread over the pixel as the picture shrinks.
    let size = vec2<f32>(textureDimensions(luma_texture));
    let texels_per_pixel = max(length(uv_dx * size), length(uv_dy * size));
    let spread = 0.25 * saturate(texels_per_pixel - 1.0);
    var luma = 0.0;
    for (var corner = 0; corner < 4; corner++) {
        let x_sign = f32(2 * (corner & 1) - 1);
        let y_sign = f32((corner & 2) - 1);
        let offset = spread * (uv_dx * x_sign + uv_dy * y_sign);
        luma += 0.25 * textureSampleLevel(luma_texture, plane_sampler, uv + offset, 0.0).r;
    }

#ifdef NO_CHROMA
    let chroma_blue = 128.0 / 255.0;
    let chroma_red = 128.0 / 255.0;
#else
    // The chroma planes have half the size, rounded up, so with an odd size they reach a little farther.
    let chroma_uv = uv * size / vec2<f32>(2u * textureDimensions(chroma_blue_texture));
    let chroma_blue = textureSampleLevel(chroma_blue_texture, plane_sampler, chroma_uv, 0.0).r;
    let chroma_red = textureSampleLevel(chroma_red_texture, plane_sampler, chroma_uv, 0.0).r;
#endif

    // Expand the limited range, convert to RGB by BT.709's matrix, and decode that as sRGB.
    let y = (luma * 255.0 - 16.0) / 219.0;
    let cb = (chroma_blue * 255.0 - 128.0) / 224.0;
    let cr = (chroma_red * 255.0 - 128.0) / 224.0;
    let srgb = saturate(vec3(y + 1.5748 * cr, y - 0.187324 * cb - 0.468124 * cr, y + 1.8556 * cb));
    return select(pow((srgb + 0.055) / 1.055, vec3(2.4)), srgb / 12.92, srgb <= vec3(0.04045));
}

// Maps a point of the screen to one of the film. Both run from 0 to 1, and their centres meet.
fn screen_to_film(screen_uv: vec2<f32>, screen_aspect: f32) -> vec2<f32> {
    var scale = vec2(1.0);
    if video.fit != FIT_STRETCH {
        // To show the whole film on a wider screen, or to crop it to a narrower one, match their heights.
        let aspect_ratio = max(screen_aspect, 1e-6) / max(video.film_aspect, 1e-6);
        let matches_height = (aspect_ratio > 1.0) == (video.fit == FIT_WHOLE);
        scale = select(vec2(1.0, 1.0 / aspect_ratio), vec2(aspect_ratio, 1.0), matches_height);
    }
    return (screen_uv - 0.5) * scale + 0.5;
}

// Whether any of this pixel lies in the unit square. With multisampling, a pixel at a mesh's edge
// is shaded at its centre, which may lie outside the mesh.
fn touches_unit_square(uv: vec2<f32>) -> bool {
    return all(abs(uv - 0.5) <= 0.5001 + 0.45 * fwidth(uv));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = pbr_input_from_standard_material(in, is_front);
#ifdef VERTEX_UVS_A
    // Find this pixel's place on the screen, and the screen's shape.
    let screen_uv = (in.uv - video.top_left) / (video.bottom_right - video.top_left);
    let screen_axes = uv_axes(in.position, screen_uv);
    let measured_aspect = length(screen_axes[0]) / max(length(screen_axes[1]), 1e-12);
    let screen_aspect = select(measured_aspect, video.screen_aspect, video.screen_aspect > 0.0);

    // The screen is black around the film, and all over until the film has loaded.
    let film_uv = screen_to_film(screen_uv, screen_aspect);
    let shows_film = touches_unit_square(film_uv) && video.film_aspect > 0.0;
    let color = select(vec3(0.0), sample_frame(film_uv, dpdx(film_uv), dpdy(film_uv)), shows_film);

    // Glow moves the picture from the base colour to emission, which ignores the camera's exposure.
    if touches_unit_square(screen_uv) {
        pbr.material.base_color = vec4(color * saturate(1.0 - video.glow), pbr.material.base_color.a);
        pbr.material.emissive = vec4(color * video.glow, 0.0);
        pbr.material.metallic = 0.0;
    }
#endif
    pbr.material.base_color = pbr_functions::alpha_discard(pbr.material, pbr.material.base_color);
    let lit = pbr_functions::apply_pbr_lighting(pbr);
    return FragmentOutput(pbr_functions::main_pass_post_lighting_processing(pbr, lit));
}
