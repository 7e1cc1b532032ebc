// A plant or rock as a mesh, in every pass.
#import bevy_wold::wind::blown
#import wold::vegetation::{
    placing::frame,
    shading::{gain_of, kind, picture_sampler, pictures, projected, samples_of, shaded, turned, Output, Surface},
}

struct Vertex {
    // Its instance's seat. The foot, and the scale; the yaw, a detail's widening, and the ground's slope;
    // the ground's colour, and how far a detail has blended into it; the fade, the tint and the brightness.
    @location(0) foot: vec4<f32>,
    @location(1) pose: vec4<f32>,
    @location(2) ground: vec4<f32>,
    @location(3) look: vec4<f32>,
    @location(4) position: vec3<f32>,
    @location(5) uv: vec2<f32>,
    @location(6) normal: vec4<f32>,
    @location(7) color: vec4<f32>,
    @location(8) wind_and_textures: vec4<u32>,
}

struct Varyings {
    // Invariant, so that the main pass meets the prepass's depth exactly.
    @builtin(position) @invariant pixel: vec4<f32>,
    @location(0) position: vec3<f32>,
    // Centroids, since a thin blade's values would run wild at a pixel's middle outside it.
    @location(1) @interpolate(perspective, centroid) normal: vec4<f32>,
    @location(2) @interpolate(perspective, centroid) color: vec3<f32>,
    @location(3) uv: vec2<f32>,
    @location(4) @interpolate(flat) fade: vec2<f32>,
    @location(5) @interpolate(flat) textures: vec2<u32>,
#ifdef MOTION_VECTOR_PREPASS
    @location(6) motion: vec3<f32>,
#endif
}

// As `solid.wgsl` moves a single plant.
fn swayed(in: Vertex, time: f32) -> vec3<f32> {
    let rise = clamp(in.position.y / kind.sway.w, 0.0, 1.2);
    let youth = min(length(in.position) * 4.0 / kind.sway.w, 1.0);
    let reach = kind.sway.xyz * vec3(rise * rise, vec2<f32>(in.wind_and_textures.xy) / 255.0 * youth) * in.foot.w;
    let span = dot(in.position, vec3(0.9, 0.6, 1.1));
    let phases = vec2(span / kind.sway.w, span * 0.055 / max(kind.sway.z, 1e-4)) + in.pose.x;
    return blown(frame.wind, in.foot.xz, reach, phases, in.position.y * in.foot.w, time);
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    // A flower that grew as wide as a tuft does would stand out.
    let widening = mix(min(in.pose.y, 1.15), in.pose.y, kind.is_sward);
    var offset = turned(in.position * vec3(widening, 1.0, widening), in.pose.x) * in.foot.w;
    // A trunk stays upright, and its roots follow the slope.
    let following = max(kind.lies_flat, 1.0 - smoothstep(0.0, 0.12, in.position.y / kind.sway.w));
    offset.y += following * dot(in.pose.zw, offset.xz);
    let sway = swayed(in, frame.times.x);

    var out: Varyings;
    out.position = in.foot.xyz + offset + sway;
    out.pixel = projected(out.position);
    let is_leaf = in.normal.w;
    let blend = in.ground.w * max(kind.is_sward, 0.5);
    var normal = mix(turned(in.normal.xyz, in.pose.x), vec3(0.0, 1.0, 0.0), blend);
    normal -= following * normal.y * vec3(in.pose.z, 0.0, in.pose.w);
    // Gusts bend a meadow's blades over, and their sides catch the light.
    normal += kind.is_sward * (1.0 - 0.5 * blend) * 0.7 * vec3(sway.x, 0.0, sway.z) / (kind.sway.w * max(in.foot.w, 1e-3));
    out.normal = vec4(normal, is_leaf);
    let of_ground = in.ground.rgb / kind.color * gain_of(in.look.z) / kind.gains[0].rgb;
    let gain = mix(gain_of(in.look.z), of_ground, mix(0.5 * kind.is_sward, 1.0, blend) * f32(any(in.ground.rgb > vec3(0.0))));
    // Blades cast no shadows, so this stands for the shade that they give one another.
    let shade = mix(vec3(1.0), vec3(0.64, 0.73, 0.66), kind.is_sward);
    let own = mix(2.0 * in.color.rgb * in.color.rgb * shade, vec3(0.86), 0.8 * blend * kind.is_sward);
    out.color = own * mix(vec3(1.0), gain, max(is_leaf, f32(kind.leafiness == 0.0))) * in.look.w;
    out.uv = in.uv;
    out.fade = in.look.xy;
    out.textures = in.wind_and_textures.zw;
#ifdef MOTION_VECTOR_PREPASS
    out.motion = sway - swayed(in, frame.times.y);
#endif
    return out;
}

@fragment
fn fragment(in: Varyings) -> Output {
    let uv = mat2x2(dpdx(in.uv), dpdy(in.uv));
    let along = mat2x3(dpdx(in.position), dpdy(in.position));
    let texel = textureSample(pictures, picture_sampler, in.uv, in.textures.x);
    var surface = Surface(in.pixel, in.position, vec3(0.0), normalize(in.normal.xyz), texel.rgb * in.color, in.normal.w, samples_of(texel.a, in.fade, in.pixel.xy));
    if surface.samples == 0u {
        discard;
    }
#ifdef MOTION_VECTOR_PREPASS
    surface.motion = in.motion;
#endif
#ifndef PREPASS_PIPELINE
    if in.textures.y != 0u {
        // The ways in which u and v grow follow from their change across the pixel.
        let handed = sign(determinant(uv));
        let right = normalize((along[0] * uv[1].y - along[1] * uv[0].y) * handed + 1e-12);
        let down = normalize((along[1] * uv[0].x - along[0] * uv[1].x) * handed + 1e-12);
        let bump = textureSampleGrad(pictures, picture_sampler, in.uv, in.textures.y, uv[0], uv[1]).xyz * 2.0 - 1.0;
        surface.normal = normalize(bump.x * right - bump.y * down + max(bump.z, 0.2) * surface.normal);
    }
#endif
    return shaded(surface);
}
