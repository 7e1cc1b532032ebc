// What every material can know of the outdoors. `outdoors/mod.rs` says how it gets into Bevy's view bindings.
#define_import_path wold::outdoors::bindings

#import bevy_pbr::mesh_view_bindings as view_bindings

// Texels along the side of each layer of the maps.
const MAP_TEXELS: f32 = 384.0;
const SKY_LAYER: i32 = 2;
const CLOUD_LAYER: i32 = 3;
// Each level of the land's clipmap has a layer of cover, and then one of shadow.
const FIRST_COVER_LAYER: i32 = 4;
const FIRST_SHADOW_LAYER: i32 = 5;
// Metres across a texel of level 0, and the metres from the focus within which that level is used.
const FINEST_TEXEL: f32 = 0.5;
const FINEST_REACH: f32 = 80.0;
// The slots among the directional lights that hold the levels' places, and the parameters.
const LEVELS_SLOT: u32 = 8u;
const PARAMETERS_SLOT: u32 = 9u;

// From `focus` on, `OutdoorUniform` in `outdoors/uniform.rs` mirrors this, and says what each field holds.
struct Outdoors {
    cloud_steps: f32,
    is_lit: bool,
    has_haze: bool,
    has_sky: bool,
    focus: vec2<f32>,
    finest_level: f32,
    level_count: f32,
    to_light: vec3<f32>,
    cascades_end: f32,
    direct: vec3<f32>,
    overcast: f32,
    light_on_clouds: vec3<f32>,
    sky_scale: f32,
    ambient: vec3<f32>,
    lowland: f32,
    to_sun: vec3<f32>,
    star_radiance: f32,
    to_moon: vec3<f32>,
    moon_radiance: f32,
    stars_from_world: vec4<f32>,
    cloud_offset: vec2<f32>,
    cloud_height: f32,
    cloud_cover: f32,
    haze_densities: vec3<f32>,
    rain: f32,
    haze_heights: vec3<f32>,
    wetness: f32,
    noise_offset: vec2<f32>,
    snow_cover: f32,
    snow_line: f32,
    ground_color: vec3<f32>,
    sea_level: f32,
    light_at_eye: f32,
}

// One of the 16 vectors that a light's slot has room for.
fn slot_vector(slot: u32, index: u32) -> vec4<f32> {
    return view_bindings::lights.directional_lights[slot].cascades[index / 4u].clip_from_world[index % 4u];
}

// This view's parameters. A slot that Bevy has left empty holds identity matrices, in which the three switches are off.
fn outdoors() -> Outdoors {
    let cascades = &view_bindings::lights.directional_lights[PARAMETERS_SLOT].cascades;
    let a = (*cascades)[0].clip_from_world;
    let b = (*cascades)[1].clip_from_world;
    let c = (*cascades)[2].clip_from_world;
    let d = (*cascades)[3].clip_from_world;
    let is_free = view_bindings::lights.n_directional_lights <= LEVELS_SLOT;
    return Outdoors(
        a[0].x, is_free && a[0].y > 0.0, is_free && a[0].z > 0.0, is_free && a[0].w > 0.0,
        a[1].xy, a[1].z, a[1].w,
        a[2].xyz, a[2].w,
        a[3].xyz, a[3].w,
        b[0].xyz, b[0].w,
        b[1].xyz, b[1].w,
        b[2].xyz, b[2].w,
        b[3].xyz, b[3].w,
        c[0],
        c[1].xy, c[1].z, c[1].w,
        c[2].xyz, c[2].w,
        c[3].xyz, c[3].w,
        d[0].xy, d[0].z, d[0].w,
        d[1].xyz, d[1].w,
        d[2].x,
    );
}

// Samples a layer of the maps, which repeats.
fn sample_map(uv: vec2<f32>, layer: i32) -> vec4<f32> {
#ifdef AREA_LIGHT_LUTS
    return textureSampleLevel(view_bindings::area_light_luts, view_bindings::area_light_luts_sampler, uv, layer, 0.0);
#else
    return vec4(0.0);
#endif
}

// A layer of the land's clipmap at one place.
struct LandSample {
    // Its x is a height, and the rest are as `land.wgsl` writes them.
    texel: vec4<f32>,
    // Metres across the texels that it came from. It is 0 where there is no clipmap.
    texel_metres: f32,
}

// Samples the land's clipmap at the level that suits a position, which fades into the next with distance.
// The place is moved by `offset` texels.
fn sample_land(first_layer: i32, position: vec2<f32>, offset: vec2<f32>) -> LandSample {
    let air = outdoors();
    let from_focus = abs(position - air.focus);
    let doublings = log2(max(max(from_focus.x, from_focus.y), 1.0) / FINEST_REACH);
    let level = max(ceil(doublings), air.finest_level);
    var land = LandSample(vec4(0.0), 0.0);
    if level >= air.level_count {
        return land;
    }
    let coarser_share = smoothstep(level - 0.2, level, doublings) * f32(level + 1.0 < air.level_count);
    // It is a loop so that the sampling is compiled once.
    for (var step = 0.0; step < select(1.0, 2.0, coarser_share > 0.0); step += 1.0) {
        // The level's north-west corner, the height that its own count from, and its texels' metres.
        let place = slot_vector(LEVELS_SLOT, u32(level + step));
        let uv = ((position - place.xy) / place.w + offset) / MAP_TEXELS;
        let share = mix(1.0 - coarser_share, coarser_share, step);
        land.texel += share * (sample_map(uv, first_layer + 2 * i32(level + step)) + vec4(place.z, 0.0, 0.0, 0.0));
        land.texel_metres += share * place.w;
    }
    return land;
}

// What stands over a place.
struct Cover {
    // Whether the clipmap reaches the place. If not, it is taken to be in the open.
    is_known: bool,
    // The metres from the ground up to the place.
    above_ground: f32,
    // The metres from the ground, or from any roof over it, up to the place.
    above_top: f32,
    // The share of the sky that hills and walls leave open.
    visibility: f32,
    // The share of the sky that crowns hide from the ground.
    canopy: f32,
    // 1 under a roof or in a cave, and 0 in the open.
    shelter: f32,
    texel_metres: f32,
}

// A wall gets the light of the open under eaves that are at least this many metres above it, and at most this wide.
const MIN_EAVES_HEIGHT: f32 = 0.5;
const MAX_EAVES_WIDTH: f32 = 2.0;

// What stands over a surface with some normal. A wall gets the cover of the ground before it.
fn cover_at(position: vec3<f32>, normal: vec3<f32>) -> Cover {
    let outwards = normal.xz * (1.0 - smoothstep(0.3, 0.6, normal.y));
    var land: LandSample;
    var metres_out = 0.0;
    // Eaves that are high above a wall hide little of its sky, so under a roof it looks again from farther out.
    // It is a loop so that the sampling is compiled once.
    for (var look = 0; look < 2; look++) {
        land = sample_land(FIRST_COVER_LAYER, position.xz + metres_out * outwards, 1.2 * outwards);
        let below_top = land.texel.x + land.texel.y - position.y;
        if below_top < MIN_EAVES_HEIGHT || dot(outwards, outwards) < 0.25 {
            break;
        }
        metres_out = min(0.8 * (below_top - MIN_EAVES_HEIGHT), MAX_EAVES_WIDTH);
    }
    if land.texel_metres == 0.0 {
        return Cover(false, 1e3, 1e3, 1.0, 0.0, 0.0, 1e3);
    }
    let above_ground = position.y - land.texel.x;
    let above_top = above_ground - land.texel.y;
    // Coarse texels cannot tell a hollow from a cave.
    let tolerance = 0.3 + 0.9 * land.texel_metres;
    let shelter = smoothstep(tolerance, 1.6 * tolerance, -above_top) * (1.0 - smoothstep(1.0, 2.0, land.texel_metres));
    return Cover(true, above_ground, above_top, land.texel.z, land.texel.w, shelter, land.texel_metres);
}
