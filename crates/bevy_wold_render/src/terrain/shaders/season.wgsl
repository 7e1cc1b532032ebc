// What the season does to the colours of grass and leaves, near and far alike.
#define_import_path wold::terrain::season

// `SeasonUniform` in `season.rs` mirrors this. `SeasonState` in `wold_sky` says what its shares mean.
struct Season {
    canopy_autumn: vec3<f32>,
    turned: f32,
    canopy_twigs: vec3<f32>,
    fallen: f32,
    blossom: f32,
    freshness: f32,
    dryness: f32,
    snow_depth: f32,
    snow_line: f32,
}

// Straw, for each unit of the luminance that it had as grass.
const STRAW: vec3<f32> = vec3(1.5, 1.06, 0.44);
// What multiplies young leaves and grass.
const FRESH: vec3<f32> = vec3(1.16, 1.24, 0.85);

fn luminance(color: vec3<f32>) -> f32 {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// The colour that ground or grass has in a season. Only what is green changes.
fn seasonal_grass(season: Season, color: vec3<f32>) -> vec3<f32> {
    let greenness = smoothstep(0.85, 1.1, color.g / max(color.r, 1e-4)) * (1.0 - smoothstep(0.65, 0.85, color.b / max(color.g, 1e-4)));
    let fresh = color * mix(vec3(1.0), FRESH, season.freshness * greenness);
    return mix(fresh, STRAW * luminance(color), 0.85 * season.dryness * greenness);
}

// How far a change that the season has taken some way has got in one tree, whose `lateness` is from 0 to 1.
fn in_one_tree(progress: f32, lateness: f32) -> f32 {
    return saturate(2.0 * progress - lateness);
}

// The colour of far ground, whose `woods` runs from -1 under evergreens, through 0 in the open, to 1 under deciduous trees.
// `lateness` varies from wood to wood.
fn seasonal_far_ground(season: Season, color: vec3<f32>, woods: f32, lateness: f32) -> vec3<f32> {
    var leaves = color * mix(vec3(1.0), FRESH, season.freshness);
    leaves = mix(leaves, season.canopy_autumn * luminance(color), in_one_tree(season.turned, lateness));
    // The ground shows through bare crowns.
    let bare = mix(season.canopy_twigs, 1.3 * STRAW, 0.4) * luminance(color);
    leaves = mix(leaves, bare, in_one_tree(season.fallen, lateness));
    return mix(seasonal_grass(season, color), select(color, leaves, woods > 0.0), abs(woods));
}
