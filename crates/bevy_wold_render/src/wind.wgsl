// How the wind moves a plant's vertex, in 2D and 3D: a sum of sine waves for the trunk, the branch
// and the leaf. Every frequency fits a whole number of times into the hour after which Bevy's
// clock wraps, so nothing jumps then.
#define_import_path bevy_wold::wind

// Mirrors `WindUniform` in `wind.rs`.
struct Wind {
    direction: vec3<f32>,
    strength: f32,
    gusts: f32,
    origin_downwind: f32,
}

// The sine of an angle given in whole turns. Wrapping first keeps it precise for large angles.
fn sin_turns(turns: f32) -> f32 {
    return sin(fract(turns) * 6.2831853);
}

// The world-space offset by which the wind moves one vertex.
//
// - `foot`: the x and z at which the plant stands.
// - `sway`: the metres that a gale moves the vertex with its trunk (x), branch (y) and leaf (z).
// - `phases`: where in their swing its branch (x) and leaf (y) are, in turns.
// - `height`: the vertex's metres above the foot.
fn wind_displacement(wind: Wind, foot: vec2<f32>, sway: vec3<f32>, phases: vec2<f32>, height: f32, time: f32) -> vec3<f32> {
    let downwind = wind.direction;
    let across = vec3(-downwind.z, 0.0, downwind.x);
    let metres_downwind = dot(foot, downwind.xz) + wind.origin_downwind;

    // Gusts are two waves that roll downwind, at about 8 metres a second.
    let gust = 0.6 * sin_turns(metres_downwind / 80.0 - time * 0.1)
        + 0.4 * sin_turns(metres_downwind / 30.0 - time * 0.27);
    let force = wind.strength * (1.0 + 0.9 * wind.gusts * gust);

    // The trunk leans downwind and rocks a little across. Neighbouring plants are out of phase.
    let plant_phase = metres_downwind / 16.0;
    var trunk = downwind * (0.65 + 0.35 * sin_turns(time * 0.33 - plant_phase))
        + across * 0.2 * sin_turns(time * 0.21 + plant_phase * 2.0);
    trunk *= sway.x * force;
    // The vertex sinks as it leans, so that the trunk bends without growing longer.
    trunk.y = -min(dot(trunk, trunk) / (2.0 * max(height, 1e-4)), 0.3 * length(trunk));

    // A branch swings downwind and bobs.
    let branch_phase = phases.x + plant_phase;
    let branch = downwind * (0.45 + 0.55 * sin_turns(time * 0.61 - branch_phase))
        + vec3(0.0, 0.5, 0.0) * sin_turns(time * 0.79 + branch_phase * 1.5);

    // A leaf flutters quickly along all three axes.
    let leaf_phase = phases.y;
    let flutter = across * sin_turns(time * 2.3 + leaf_phase)
        + vec3(0.0, sin_turns(time * 1.9 + leaf_phase * 1.3), 0.0);
    let leaf = downwind * (0.4 + 0.45 * sin_turns(time * 1.7 - leaf_phase)) + flutter * 0.45;

    return trunk + (branch * sway.y + leaf * sway.z) * force;
}
