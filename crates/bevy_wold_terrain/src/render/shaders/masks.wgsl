// Reads the stamps' masks. Every answer depends on the place alone, so no crack can open.
//
// A texel has both masks. For vertices: the level; then the pull and the depth, in 16 bits each.
// For pixels: four material ids of 5 bits, 8 of tint, one for a hole and one for any stamp near;
// then a byte of cover for each of those materials.
#define_import_path wold::terrain::masks

#import wold::terrain::{
    bindings::{world, masks, Window},
    mixture::{no_mixture, with_shares, Mixture},
}

// What stamps do to a pixel.
struct Stamps {
    // From 0 to 1: how much of the ground's own slope is levelled away.
    pull: f32,
    // The rise over run that they add.
    slope: vec2<f32>,
    mixture: Mixture,
    // From 0 to 1: how much of the ground their materials cover.
    cover: f32,
    tint: f32,
}

// A window gives way to the next before its edge.
fn share_of(window: Window, at: vec2<f32>) -> f32 {
    let away = abs(at - window.centre) / (512.0 * window.texel);
    return window.strength * (1.0 - smoothstep(0.38, 0.46, max(away.x, away.y)));
}

fn texel_of(window: Window, from_corner: vec2<i32>) -> vec4<u32> {
    return textureLoad(masks, (window.first + from_corner) & vec2(511), window.layer, 0);
}

// The metres that a texel adds to ground at `height`.
fn rise_of(texel: vec4<u32>, height: f32) -> f32 {
    let pull_and_depth = unpack2x16unorm(texel.y);
    return pull_and_depth.x * (f32(bitcast<i32>(texel.x)) / 4096.0 - height) - pull_and_depth.y * world.max_depth;
}

// The metres that stamps add to ground at `height`, at x and z on a point of their lattice.
fn rise_at(at: vec2<f32>, height: f32) -> f32 {
    var rise = 0.0;
    var left = 1.0;
    for (var index = 0u; index < world.window_count && left > 0.0; index++) {
        let window = world.windows[index];
        let share = left * share_of(window, at);
        if share > 0.0 {
            let place = round((at - window.corner) / world.cell) * 2.0 / f32(1u << window.level);
            let corner = vec2<i32>(floor(place));
            let t = fract(place);
            let is_first = t.x + t.y <= 1.0;
            var own = rise_of(texel_of(window, corner + i32(!is_first)), height);
            if any(t > vec2(0.0)) {
                let sides = vec2(rise_of(texel_of(window, corner + vec2(1, 0)), height), rise_of(texel_of(window, corner + vec2(0, 1)), height));
                own += dot(select(1.0 - t.yx, t, is_first), sides - own);
            }
            rise += share * own;
            left -= share;
        }
    }
    return rise;
}

fn is_hole(at: vec2<f32>) -> bool {
    for (var index = 0u; index < world.window_count; index++) {
        let window = world.windows[index];
        if share_of(window, at) >= 0.5 {
            return (texel_of(window, vec2<i32>(floor((at - window.corner) / window.texel))).z & (1u << 28u)) != 0u;
        }
    }
    return false;
}

// Ends the pixel if it is in a hole. Only patches that may have one pay for that.
fn discard_holes(at: vec2<f32>) {
#ifdef MAY_DISCARD
    if is_hole(at) {
        discard;
    }
#endif
}

// What stamps do at x and z, where the ground would otherwise be at `height`.
fn stamps_at(at: vec2<f32>, height: f32) -> Stamps {
    var stamps = Stamps(0.0, vec2(0.0), no_mixture(), 0.0, 0.0);
    var left = 1.0;
    for (var index = 0u; index < world.window_count && left > 0.0; index++) {
        let window = world.windows[index];
        let share = left * share_of(window, at);
        left -= share;
        if share <= 0.0 {
            continue;
        }
        let place = (at - window.corner) / window.texel;
        let nearest = round(place);
        if (texel_of(window, vec2<i32>(nearest)).z & (1u << 29u)) == 0u {
            continue;
        }
        // Slopes come from a quadratic B-spline, whose gradient has no steps. Materials are
        // bilinear, which is sharper.
        for (var tap = 0; tap < 9; tap++) {
            let offset = vec2(tap % 3, tap / 3) - 1;
            let texel = texel_of(window, vec2<i32>(nearest) + offset);
            let away = place - nearest - vec2<f32>(offset);
            let outer = 1.5 - abs(away);
            let spline = select(0.5 * outer * outer, 0.75 - away * away, offset == vec2(0));
            let gradient = select(outer * vec2<f32>(offset), -2.0 * away, offset == vec2(0));
            stamps.pull += share * spline.x * spline.y * unpack2x16unorm(texel.y).x;
            stamps.slope += share * gradient * spline.yx * rise_of(texel, height) / window.texel;
            let tent = saturate(1.0 - abs(away));
            let nearness = share * tent.x * tent.y;
            stamps.tint += nearness * f32((texel.z >> 20u) & 255u) / 255.0;
            if nearness > 0.0 && texel.w != 0u {
                let covers = nearness * unpack4x8unorm(texel.w);
                stamps.mixture = with_shares(stamps.mixture, (vec4(texel.z) >> vec4(0u, 5u, 10u, 15u)) & vec4(31u), covers);
            }
        }
    }
    stamps.cover = min(dot(stamps.mixture.shares, vec4(1.0)), 1.0);
    return stamps;
}

fn stamped_normal(stamps: Stamps, untouched: vec3<f32>) -> vec3<f32> {
    let level = (1.0 - stamps.pull) * untouched.xz - stamps.slope * untouched.y;
    return select(normalize(vec3(level.x, untouched.y, level.y)), untouched, stamps.pull == 0.0 && all(stamps.slope == vec2(0.0)));
}
