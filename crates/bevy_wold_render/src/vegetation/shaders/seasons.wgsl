// What the season does to one plant. Meshes and impostors share all of it, so they match.
#define_import_path wold::vegetation::seasons

#import wold::terrain::season::{in_one_tree, luminance, FRESH}
#import wold::vegetation::bindings::{frame, species}

// The index of the foliage's texture, and that of the same sprays with no leaves.
const FOLIAGE_TEXTURE: u32 = 1u;
const BARE_FOLIAGE_TEXTURE: u32 = 3u;

// How far the leaves of the plant with some yaw have turned, and have fallen, and from -1 to 1 how red they turn.
fn leaf_state(yaw: f32) -> vec3<f32> {
    // An instance has one of 128 yaws, which serves as its random number.
    let random = fract(round(yaw * 20.3718) * vec2(0.618034, 0.754878));
    let turned = in_one_tree(frame.season.turned, random.x);
    let fallen = in_one_tree(frame.season.fallen, random.x);
    return vec3(vec2(turned, fallen) * species.leaf_fall, 2.0 * random.y - 1.0);
}

// Smooth noise from 0 to 1, which is about evenly spread, with features one unit wide.
fn leaf_noise(at: vec2<f32>) -> f32 {
    let waves = sin(at * 3.1 + 1.7 * sin(at.yx * 2.3));
    return abs(2.0 * fract(0.6 * (waves.x + waves.y)) - 1.0);
}

// Whether the leaf at a place has fallen. `at` counts about one for each leaf.
fn has_fallen(state: vec3<f32>, at: vec2<f32>) -> bool {
    if state.y <= 0.0 || state.y >= 1.0 {
        return state.y >= 1.0;
    }
    return leaf_noise(at) < state.y;
}

// The colour of a leaf that has some colour in summer. `at` counts about one for each leaf, and `blur` is its change across a pixel.
fn seasonal_leaf(summer: vec3<f32>, state: vec3<f32>, at: vec2<f32>, blur: f32) -> vec3<f32> {
    let blossom = frame.season.blossom * species.spring_blossom;
    let freshness = frame.season.freshness * species.leaf_fall;
    if state.x + blossom + freshness == 0.0 {
        return summer;
    }
    // Leaves that are too small to tell apart all have the mean.
    let sharpness = 1.0 - smoothstep(0.15, 0.6, blur);
    let noise = leaf_noise(at + 7.0);
    let own = (noise - 0.5) * sharpness;

    var color = summer * mix(vec3(1.0), FRESH, freshness);
    let redness = 0.36 * state.z + 0.3 * own;
    let autumn = species.autumn_color * (1.0 + redness * vec3(0.1, -1.0, -0.4));
    color = mix(color, autumn * luminance(summer), saturate(state.x * (1.0 + own * (1.0 - state.x))));
    let petals = mix(0.55 * blossom, f32(noise < 0.55 * blossom), sharpness);
    return mix(color, species.blossom_color * luminance(summer), petals);
}

// How much of an impostor's texel is leaf and not wood, from its colour.
fn leaf_share(texel: vec3<f32>) -> f32 {
    let wood = normalize(species.twig_color + 1e-6);
    let to_leaf = normalize(species.summer_color + 1e-6) - wood;
    return smoothstep(0.25, 0.6, length(normalize(texel + 1e-6) - wood) / max(length(to_leaf), 1e-4));
}
