// Raindrops and snowflakes. They fall through a box that repeats in every direction, so they stay put as the camera moves.

#import bevy_pbr::{
    mesh_view_bindings::{globals, view},
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types::pbr_input_new,
}
#import wold::outdoors::bindings::{cover_at, outdoors}

// Metres along the side of the box.
const BOX_METRES: f32 = 18.0;
// Metres a second. Each falls through a whole number of boxes in the hour after which Bevy's clock wraps.
const RAIN_SPEED: f32 = 9.0;
const SNOW_SPEED: f32 = 1.2;
const TAU: f32 = 6.2831853;

// `precipitation.rs` mirrors this, and says what each field holds.
struct Precipitation {
    wind: vec2<f32>,
    rain: f32,
    snowfall: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> falling: Precipitation;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    @location(0) world_position: vec3<f32>,
    // From -1 to 1 across the quad and along it.
    @location(1) corner: vec2<f32>,
    @location(2) @interpolate(flat) opacity: f32,
    // 1 for a snowflake, and 0 for a raindrop.
    @location(3) @interpolate(flat) is_snow: f32,
}

@vertex
fn vertex(@location(0) random: vec3<f32>, @location(2) corner: vec2<f32>) -> VertexOutput {
    var out: VertexOutput;
    let rank = fract(dot(random, vec3(91.7, 57.3, 33.1)));
    let is_snow = rank >= falling.rain;
    if rank >= falling.rain + falling.snowfall {
        return out;
    }

    // Fall, slant with the wind, and for a snowflake tumble. Then wrap round the camera.
    let fallen = select(RAIN_SPEED, SNOW_SPEED, is_snow) * globals.time / BOX_METRES;
    let slant = falling.wind * select(0.35, 1.2, is_snow);
    let height = (fract(random.y - fract(fallen) - view.world_position.y / BOX_METRES) - 0.5) * BOX_METRES;
    let tumble = f32(is_snow) * 0.2 * sin(TAU * fract(globals.time * vec2(0.25, 0.35) + 13.0 * random.zx));
    let drift = tumble - slant * (height + view.world_position.y) - view.world_position.xz;
    let across = (fract(random.xz + drift / BOX_METRES) - 0.5) * BOX_METRES;
    let from_eye = vec3(across.x, height, across.y);
    let metres = length(from_eye);

    // A drop is a streak, as long as it falls while a shutter is open. Nothing is thinner than a pixel, but fainter.
    let size = 0.6 + 0.8 * fract(rank * 37.0);
    let true_width = select(0.0018, 0.013, is_snow) * size;
    let width = max(true_width, 1.6 * metres / (view.clip_from_view[1].y * view.viewport.w));
    let up = select(normalize(vec3(-slant.x, 1.0, -slant.y)), view.world_from_view[1].xyz, is_snow);
    let right = normalize(cross(from_eye, up));
    let half_length = select(0.13 * size, width, is_snow);

    out.world_position = view.world_position + from_eye + right * width * corner.x + up * half_length * corner.y;
    out.position = view.clip_from_world * vec4(out.world_position, 1.0);
    out.corner = corner;
    out.opacity = sqrt(true_width / width) * smoothstep(0.8, 2.5, metres) * (1.0 - smoothstep(0.38, 0.5, metres / BOX_METRES));
    out.is_snow = f32(is_snow);
    return out;
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
    let air = outdoors();
    let cover = cover_at(in.world_position, vec3(0.0));
    if !air.is_lit || cover.above_top < 0.0 {
        discard;
    }
    let shape = saturate(1.3 * (1.0 - dot(in.corner, in.corner)));
    let alpha = in.opacity * shape * mix(0.26, 0.95, in.is_snow) * (1.0 - 0.5 * cover.canopy);
    let radiance = (air.ambient + 0.1 * air.direct) * mix(1.1, 1.5, in.is_snow);

    var pbr = pbr_input_new();
    pbr.frag_coord = in.position;
    pbr.material.flags = 0u;
    return main_pass_post_lighting_processing(pbr, vec4(radiance * view.exposure, alpha));
}
