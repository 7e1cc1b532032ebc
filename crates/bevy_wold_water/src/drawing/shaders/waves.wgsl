// The sea's waves, and the map that says where it is. `wold_water/src/sea.rs` has the same formulas.
#define_import_path wold::water::waves

#import bevy_pbr::mesh_view_bindings::globals
#import wold::water::bindings::{WAVE_COUNT, sea_bed, water}

const TAU: f32 = 6.2831853;
// The sea's disc has this many spokes. `meshes.rs` has the same number.
const SEA_SPOKES: f32 = 96.0;
// Waves are gone in the first of these depths, and have their full height in the second.
const SHALLOW: f32 = 0.3;
const DEEP: f32 = 5.0;

// The metres of sea over the lowest ground in a square of its map. Beyond the map it is deep.
fn depth_in_square(square: vec2<i32>) -> f32 {
    let size = vec2<i32>(textureDimensions(sea_bed));
    let inside = clamp(square, vec2(0), size - 1);
    return select(1e4, water.sea_level - 0.25 * f32(textureLoad(sea_bed, inside, 0).x), all(square == inside));
}

// Whether the sea may reach an x and z. With no map, it lies under all the land.
fn has_sea(position: vec2<f32>) -> bool {
    let square = floor((position - water.sea_bed_corner) / max(water.sea_bed_square, 1e-3));
    return water.sea_bed_square == 0.0 || depth_in_square(vec2<i32>(square)) > 0.0;
}

// The share of their height that waves have at an x and z. With no map, the sea is flat.
fn wave_share(position: vec2<f32>) -> f32 {
    let in_squares = (position - water.sea_bed_corner) / max(water.sea_bed_square, 1e-3) - 0.5;
    let first = vec2<i32>(floor(in_squares));
    let depths = vec4(
        depth_in_square(first),
        depth_in_square(first + vec2(1, 0)),
        depth_in_square(first + vec2(0, 1)),
        depth_in_square(first + vec2(1, 1)),
    );
    let shares = smoothstep(vec4(SHALLOW), vec4(DEEP), depths);
    let rows = mix(shares.xz, shares.yw, fract(in_squares.x));
    return select(mix(rows.x, rows.y, fract(in_squares.y)), 0.0, water.sea_bed_square == 0.0);
}

// The height of deep water over its mean, and then its slope along x and z, at some metres from the camera.
// A wave fades out where the cells of the sea's disc grow too large for it.
fn sum_waves(position: vec2<f32>, metres: f32) -> vec3<f32> {
    let cell_size = metres * TAU / SEA_SPOKES;
    var sum = vec3(0.0);
    for (var index = 0; index < WAVE_COUNT; index++) {
        let wave = water.waves[index];
        let angle = TAU * fract(fract(dot(wave.xy, position)) + wave.w - fract(wave.z * globals.time));
        let amplitude = water.amplitudes[index / 4][index % 4] * (1.0 - smoothstep(0.2, 0.4, cell_size * length(wave.xy)));
        sum += amplitude * vec3(sin(angle), TAU * cos(angle) * wave.xy);
    }
    return sum;
}
