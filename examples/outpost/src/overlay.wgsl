// The ground, with a grid around the pointer and the outline of what would be built.
#import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}

struct Overlay {
    grid: vec4<f32>,
    site: vec4<f32>,
    color: vec4<f32>,
    half_size: vec2<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> overlay: Overlay;

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    var pbr = ground_pbr(in);
    let at = in.world_position.xz;
    let pixel = max(fwidth(at), vec2(1e-5));

    let spacing = max(overlay.grid.w, 1e-3);
    let to_line = abs(fract(at / spacing + 0.5) - 0.5) * spacing / pixel;
    let lines = saturate(1.0 - to_line) * saturate(1.5 - 4.0 * pixel / spacing);
    let nearness = saturate((overlay.grid.z - distance(at, overlay.grid.xy)) / 8.0);
    pbr.material.base_color = mix(pbr.material.base_color, vec4(0.8, 0.8, 0.7, 1.0), 0.4 * nearness * max(lines.x, lines.y));

    let offset = at - overlay.site.xy;
    let axis = overlay.site.zw;
    let past = abs(vec2(dot(offset, axis), axis.x * offset.y - axis.y * offset.x)) - overlay.half_size;
    let inside = -max(past.x, past.y) / max(pixel.x, pixel.y);
    let share = overlay.color.a * saturate(inside + 0.5) * mix(0.3, 1.0, saturate(3.0 - inside));
    pbr.material.base_color = mix(pbr.material.base_color, overlay.color, share);
    // A glow keeps it clear in the shade.
    pbr.material.emissive = vec4(0.25 * share * overlay.color.rgb, 0.0);
    return ground_color(in, pbr);
}
