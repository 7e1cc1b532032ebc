// The uniform and the images of the water's material.
#define_import_path wold::water::bindings

const WAVE_COUNT: i32 = 9;
const MAX_DIVERS: u32 = 4u;

// Mirrors `WaterUniform` in `uniform.rs`. Positions are relative to the floating origin, and
// colours are linear and before the camera's exposure.
struct Water {
    // Each of the sea's waves: its cycles for a metre along x and z, for a second, and at the origin.
    waves: array<vec4<f32>, WAVE_COUNT>,
    // The metres from the mean to the crest of each wave, four to an element.
    amplitudes: array<vec4<f32>, 3>,
    // The position of each camera that is in or just above water, and the height of the surface there.
    divers: array<vec4<f32>, MAX_DIVERS>,
    zenith_color: vec3<f32>,
    // With 0, the two colours of the sky are not known.
    has_sky_colors: u32,
    horizon_color: vec3<f32>,
    // The steps that a mirrored ray takes across the screen.
    reflection_steps: u32,
    // The x and z of the wind. Its length is 1 in a gale.
    wind: vec2<f32>,
    // The floating origin's x and z, wrapped to the period of the ripples.
    ripple_offset: vec2<f32>,
    world_center: vec2<f32>,
    world_half_size: vec2<f32>,
    // The north-west corner of the sea's map.
    sea_bed_corner: vec2<f32>,
    // The metres along a square of that map, or 0 if there is none.
    sea_bed_square: f32,
    sea_level: f32,
    // The metres of sea through which its bed shows well.
    sea_clarity: f32,
    // The metres of a river or a lake through which its bed shows well.
    inland_clarity: f32,
    diver_count: u32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> water: Water;
// Red and green are a slope around one half, blue is a web of foam, and alpha is broad noise.
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var ripples: texture_2d<f32>;
@group(#{MATERIAL_BIND_GROUP}) @binding(2) var ripple_sampler: sampler;
// The lowest ground in each square of the sea's map, in quarters of a metre.
@group(#{MATERIAL_BIND_GROUP}) @binding(3) var sea_bed: texture_2d<i32>;
