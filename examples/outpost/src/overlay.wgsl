// The ground, with a grid around the pointer and the outline of what would be built.
#import wold::terrain::{bindings::Varyings, shading::{ground_output, ground_pbr, GroundOutput}}

// `Overlay` in overlay.rs describes these.
struct Overlay {
    grid_centre: vec2<f32>,
    grid_radius: f32,
    grid_spacing: f32,
    outline_centre: vec2<f32>,
    outline_axis: vec2<f32>,
    outline_color: vec4<f32>,
    outline_half_size: vec2<f32>,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> overlay: Overlay;

const GRID_COLOR = vec4(0.8, 0.8, 0.7, 1.0);
// The metres over which the grid fades out at its rim.
const GRID_FADE = 8.0;

// How much of the grid's colour a place takes. `pixel` is the metres that a pixel spans in x and z.
fn grid_share(at: vec2<f32>, pixel: vec2<f32>) -> f32 {
    let spacing = max(overlay.grid_spacing, 1e-3);
    // A line is a pixel wide at any distance, and fades out before its neighbours crowd it.
    let pixels_to_line = abs(fract(at / spacing + 0.5) - 0.5) * spacing / pixel;
    let lines = saturate(1.0 - pixels_to_line) * saturate(1.5 - 4.0 * pixel / spacing);
    let nearness = saturate((overlay.grid_radius - distance(at, overlay.grid_centre)) / GRID_FADE);
    return 0.4 * nearness * max(lines.x, lines.y);
}

// How much of the outline's colour a place takes: all on a border of two pixels, and a little within it.
fn outline_share(at: vec2<f32>, pixel: vec2<f32>) -> f32 {
    // Turn the place into the outline's own axes.
    let offset = at - overlay.outline_centre;
    let axis = overlay.outline_axis;
    let local = vec2(dot(offset, axis), axis.x * offset.y - axis.y * offset.x);

    let metres_outside = abs(local) - overlay.outline_half_size;
    let pixels_inside = -max(metres_outside.x, metres_outside.y) / max(pixel.x, pixel.y);
    let coverage = saturate(pixels_inside + 0.5);
    return overlay.outline_color.a * coverage * mix(0.3, 1.0, saturate(3.0 - pixels_inside));
}

@fragment
fn fragment(in: Varyings) -> GroundOutput {
    var pbr = ground_pbr(in);
    let at = in.world_position.xz;
    let pixel = max(fwidth(at), vec2(1e-5));

    pbr.material.base_color = mix(pbr.material.base_color, GRID_COLOR, grid_share(at, pixel));

    let outline = outline_share(at, pixel);
    pbr.material.base_color = mix(pbr.material.base_color, overlay.outline_color, outline);
    // A glow keeps the outline clear in the shade.
    pbr.material.emissive = vec4(0.25 * outline * overlay.outline_color.rgb, 0.0);
    return ground_output(in, pbr);
}
