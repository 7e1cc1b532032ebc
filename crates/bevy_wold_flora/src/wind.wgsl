// How the wind moves a vertex, in 2D and 3D. Every frequency fits a whole number of times into
// the hour after which Bevy's clock starts again.
#define_import_path bevy_wold::wind

struct Wind {
    // The direction, and then the strength and the gusts.
    flow: vec4<f32>,
    origin: vec4<f32>,
}

fn wave(turns: f32) -> f32 {
    return sin(fract(turns) * 6.2831853);
}

// `place` is where the plant stands. `reach` is how far a gale moves the vertex with its trunk,
// branch and leaf, `phases` is where its branch and leaf are in their swing, and `rise` is its
// height over the foot.
fn blown(wind: Wind, place: vec2<f32>, reach: vec3<f32>, phases: vec2<f32>, rise: f32, time: f32) -> vec3<f32> {
    let along = dot(place, wind.flow.xy) + wind.origin.x;
    let downwind = vec3(wind.flow.x, 0.0, wind.flow.y);
    let across = vec3(-wind.flow.y, 0.0, wind.flow.x);
    // Gusts roll downwind, at about 8 metres a second.
    let gust = 0.6 * wave(along / 80.0 - time * 0.1) + 0.4 * wave(along / 30.0 - time * 0.27);
    let force = wind.flow.z * (1.0 + 0.9 * wind.flow.w * gust);

    let own = along / 16.0;
    var trunk = downwind * (0.65 + 0.35 * wave(time * 0.33 - own)) + across * 0.2 * wave(time * 0.21 + own * 2.0);
    trunk *= reach.x * force;
    // A trunk bends without growing longer.
    trunk.y = -min(dot(trunk, trunk) / (2.0 * max(rise, 1e-4)), 0.3 * length(trunk));

    let swing = phases.x + own;
    let branch = downwind * (0.45 + 0.55 * wave(time * 0.61 - swing)) + vec3(0.0, 0.5, 0.0) * wave(time * 0.79 + swing * 1.5);
    let leaf = downwind * (0.4 + 0.45 * wave(time * 1.7 - phases.y)) + (across * wave(time * 2.3 + phases.y) + vec3(0.0, wave(time * 1.9 + phases.y * 1.3), 0.0)) * 0.45;
    return trunk + (branch * reach.y + leaf * reach.z) * force;
}
