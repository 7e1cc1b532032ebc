// Beds of rock on cliffs: ledges, and bands of colour that follow the contours.
#define_import_path wold::terrain::strata

#import wold::terrain::{materials::Surface, noise::{hash_point, value_noise}}

// The metres from one thick bed to the next. Each has thinner ones within it.
const BED_METRES: f32 = 17.0;

// One size of bed at a place that is `beds` of them up the cliff.
// Its x is what it adds to the brightness, its y to the warmth, and its z to the upward tilt of the normal.
fn bed_pattern(beds: f32, beds_per_pixel: f32, seed: i32) -> vec3<f32> {
    let own = hash_point(vec2(i32(floor(beds)), seed), 65536) - 0.5;
    let within = fract(beds);
    // A bed has a ledge on top, and is undercut and dark at its foot.
    let ledge = smoothstep(0.68, 0.85, within) * (1.0 - smoothstep(0.93, 1.0, within));
    let undercut = smoothstep(0.0, 0.05, within) * (1.0 - smoothstep(0.08, 0.3, within));
    let hardness = 0.75 + own.z;
    let pattern = vec3(0.3 * own.x + hardness * (0.12 * ledge - 0.34 * undercut) + 0.04, 0.16 * own.y, hardness * (ledge - 0.6 * undercut - 0.12));
    // It fades out before it is too fine to draw.
    return pattern * (1.0 - smoothstep(0.12, 0.35, beds_per_pixel));
}

// Lays strata over a surface, where it is steep and bare.
// `coordinates` are its `noise_coordinates`, `broad` its `broad_noise`, and `pixel_rise` the metres of height across a pixel.
fn with_strata(plain: Surface, normal: vec3<f32>, height: f32, coordinates: vec2<f32>, broad: vec4<f32>, pixel_rise: f32) -> Surface {
    var surface = plain;
    let color = surface.color;
    let is_bare = smoothstep(0.5, 0.7, color.b / max(color.g, 1e-4)) * (1.0 - smoothstep(0.3, 0.5, color.b));
    let strength = (1.0 - smoothstep(0.62, 0.8, normal.y)) * is_bare;
    if strength <= 0.0 {
        return surface;
    }

    // The beds are folded over hundreds of metres, and broken over a few.
    let folds = value_noise(coordinates / 512.0, 64);
    let breaks = value_noise(coordinates / 8.0, 4096);
    let level = (height + 150.0 * folds.x + 12.0 * broad.x + 1.5 * breaks.x) / BED_METRES;
    // Some are thick and some thin, and each shows only here and there.
    let beds = level + 0.42 * sin(1.3 * level) + 0.3 * sin(0.47 * level + 1.0);
    let beds_per_pixel = pixel_rise / BED_METRES;
    let exposure = value_noise(coordinates / 64.0 + 7.0 * floor(beds), 512).x;
    var pattern = bed_pattern(beds, beds_per_pixel, 1) * smoothstep(0.3, 0.7, exposure + 0.4 * breaks.z - 0.2);
    pattern += bed_pattern(beds * 6.3 + 0.5 * breaks.y, beds_per_pixel * 6.3, 2) * (0.2 + 0.8 * breaks.w);
    pattern *= strength;

    surface.color *= 1.0 + pattern.x + pattern.y * vec3(1.0, 0.0, -1.0);
    surface.normal_offset.y += 0.9 * pattern.z;
    return surface;
}
