// Makes one level's two maps, from its ground, canopy and occluders, and from the next coarser level's maps.
//
// | Map | x | y | z | w |
// |---|---|---|---|---|
// | cover | the ground's height | the metres from there up to any roof | the share of open sky | the canopy's cover |
// | shadow | the height of ground, roof or canopy | the metres from there up to the shadow's top | half the penumbra's height | 0 |
//
// Heights count from the level's base height, so that half floats hold them.

const TEXELS: i32 = 384;
// A depth from 0 to 1 spans this many metres, round the base height.
const DEPTH_METRES: f32 = 8192.0;
const MAX_CANOPY_HEIGHT: f32 = 64.0;
// The radians from the middle of the sun's disc to its edge.
const SUN_RADIUS: f32 = 0.0047;
// The directions in which the horizon is looked for, as the texels to each place that is tried.
const HORIZON_OFFSETS: array<vec2<i32>, 4> = array(vec2(3, 1), vec2(-1, 3), vec2(2, -2), vec2(1, 1));

// `LevelUniform` in `passes.rs` mirrors this, and says what each field holds.
struct LevelUniform {
    to_light: vec3<f32>,
    base_height: f32,
    corner_in_coarser: vec2<f32>,
    coarser_base_height: f32,
    texel_metres: f32,
    has_coarser: u32,
    has_occluders: u32,
    fallen_leaves: f32,
}

@group(0) @binding(0) var<uniform> level: LevelUniform;
// The bits of the ground's height, and then bytes of deciduous cover, evergreen cover and the canopy's height.
@group(0) @binding(1) var land: texture_2d<u32>;
@group(0) @binding(2) var occluder_depths: texture_2d<f32>;
@group(0) @binding(3) var coarser_map: texture_2d<f32>;
@group(0) @binding(4) var coarser_sampler: sampler;
@group(0) @binding(5) var map: texture_storage_2d<rgba16float, write>;

// The land at one texel. Its heights count from the base height.
struct Column {
    ground: f32,
    // The top of the ground or of an occluder, whichever is higher.
    solid_top: f32,
    canopy_cover: f32,
    canopy_height: f32,
}

fn load_column(texel: vec2<i32>) -> Column {
    let within = clamp(texel, vec2(0), vec2(TEXELS - 1));
    let words = textureLoad(land, within, 0).xy;
    let ground = bitcast<f32>(words.x) - level.base_height;
    var solid_top = ground;
    if level.has_occluders == 1u {
        solid_top = max(ground, (textureLoad(occluder_depths, within, 0).x - 0.5) * DEPTH_METRES);
    }
    let canopy = unpack4x8unorm(words.y);
    let cover = canopy.y + canopy.x * (1.0 - 0.7 * level.fallen_leaves);
    return Column(ground, solid_top, cover, canopy.z * MAX_CANOPY_HEIGHT);
}

// The coarser level's map at a place that is given in this level's texels.
fn sample_coarser(texels: vec2<f32>) -> vec4<f32> {
    let uv = (level.corner_in_coarser + 0.5 * texels) / f32(TEXELS);
    return textureSampleLevel(coarser_map, coarser_sampler, uv, 0.0);
}

// The share of the sky that is hidden by what stands a few texels away.
fn nearby_occlusion(texel: vec2<i32>, centre: Column) -> f32 {
    // Coarse texels would spread a house's shade over its whole street.
    let counts_occluders = level.texel_metres <= 2.0;
    let height = select(centre.ground, centre.solid_top, counts_occluders);
    var offsets = HORIZON_OFFSETS;
    var occlusion = 0.0;
    for (var index = 0; index < 4; index++) {
        let ahead = load_column(texel + offsets[index]);
        let behind = load_column(texel - offsets[index]);
        let heights = select(vec2(ahead.ground, behind.ground), vec2(ahead.solid_top, behind.solid_top), counts_occluders);
        let slopes = (heights - height) / (length(vec2<f32>(offsets[index])) * level.texel_metres);
        // On an even slope the two horizons cancel. The normal tells a surface how much sky that leaves it.
        let sines = slopes * inverseSqrt(1.0 + slopes * slopes);
        occlusion += max(sines.x + sines.y, 0.0) / 8.0;
    }
    return occlusion;
}

// Each level looks for the horizon at its own scale, and so all together look as far as the coarsest.
@compute @workgroup_size(8, 8)
fn write_cover(@builtin(global_invocation_id) id: vec3<u32>) {
    let texel = vec2<i32>(id.xy);
    let column = load_column(texel);
    var occlusion = 1.5 * nearby_occlusion(texel, column);
    if level.has_coarser == 1u {
        // A roof stands above the walls that shade the ground round it.
        let is_roof = smoothstep(0.5, 3.0, column.solid_top - column.ground);
        let farther = (1.0 - sample_coarser(vec2<f32>(texel) + 0.5).z) * (1.0 - 0.7 * is_roof);
        occlusion = length(vec2(occlusion, 0.93 * farther));
    }
    let roof = column.solid_top - column.ground;
    textureStore(map, texel, vec4(column.ground, roof, max(1.0 - occlusion, 0.1), column.canopy_cover));
}

// The height of all that casts a shadow at a texel. A thin canopy counts as a low one.
fn surface_height(texel: vec2<i32>) -> f32 {
    let column = load_column(texel);
    let canopy = 0.8 * column.canopy_height * smoothstep(0.0, 0.45, column.canopy_cover);
    return max(column.solid_top, column.ground + canopy);
}

// Each thread follows one line across the map, away from the light, and carries the shadow's top along it.
// That top falls by the light's slope, and is lifted by whatever stands higher (after Ogre-Next's terrain).
@compute @workgroup_size(32)
fn sweep_shadows(@builtin(global_invocation_id) id: vec3<u32>) {
    // Steps go along whichever axis is nearer to the light's bearing. `swizzle` puts that axis first.
    let away = -normalize(level.to_light.xz + 1e-7);
    let swizzle = abs(away.y) > abs(away.x);
    let heading = select(away, away.yx, swizzle);
    let sideways = heading.y / abs(heading.x);
    let step_metres = level.texel_metres / abs(heading.x);
    let fall = step_metres * max(level.to_light.y, 0.0) / max(length(level.to_light.xz), 0.05);
    let least_penumbra = 0.3 * fall + 0.004 * step_metres;

    var shadow_top = 0.0;
    var penumbra = 0.0;
    var last_row = -9;
    for (var step = 0; step < TEXELS; step++) {
        // A line that leaves by one side comes in at the other, so the lines cover each texel once.
        let column = select(TEXELS - 1 - step, step, heading.x > 0.0);
        let drift = sideways * f32(step);
        let row = (i32(id.x) + i32(round(drift)) + TEXELS) % TEXELS;
        let miss = drift - round(drift);
        let texel = select(vec2(column, row), vec2(row, column), swizzle);

        // A line starts in the shadow that the coarser level has there.
        if abs(row - last_row) > 1 {
            shadow_top = -1e5;
            let coarser = sample_coarser(vec2<f32>(texel) + 0.5);
            if level.has_coarser == 1u && coarser.y > -coarser.z {
                shadow_top = coarser.x + coarser.y + level.coarser_base_height - level.base_height;
                penumbra = max(coarser.z - 2.0 * least_penumbra, 0.0);
            }
        }
        last_row = row;

        // The line passes between two texels. Taking the nearer alone would streak every side slope.
        let beside = select(vec2(0, 1), vec2(1, 0), swizzle) * select(-1, 1, miss > 0.0);
        let own_height = surface_height(texel);
        let height = mix(own_height, surface_height(texel + beside), abs(miss));
        let softness = least_penumbra + penumbra;
        // The limit keeps filtering from moving the shadow's edge, next to ground that is far above it.
        let depth = max(shadow_top - height, -2.0 * (fall + softness));
        textureStore(map, texel, vec4(own_height, depth, softness, 0.0));

        penumbra = select(penumbra, 0.0, height > shadow_top) + SUN_RADIUS * step_metres;
        shadow_top = max(shadow_top, height) - fall;
    }
}
