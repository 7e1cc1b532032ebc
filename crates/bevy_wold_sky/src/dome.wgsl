// The sky, the sun and a layer of cloud, behind everything else.

#import bevy_pbr::mesh_view_bindings::{globals, view}
#import wold::sky::{billow, clear_sky, finish, sky}

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) direction: vec3<f32>,
}

@vertex
fn vertex(@location(0) corner: vec3<f32>) -> Varyings {
    let in_view = view.view_from_clip * vec4(corner.xy, 1.0, 1.0);
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let direction = select(in_view.xyz / in_view.w, vec3(0.0, 0.0, -1.0), is_orthographic);
    return Varyings(vec4(corner.xy, 0.0, 1.0), (view.world_from_view * vec4(direction, 0.0)).xyz);
}

// The cloud's colour and opacity.
fn cloud(direction: vec3<f32>) -> vec4<f32> {
    var at = direction.xz / (direction.y + 0.1) * 1.5 + vec2(7.3 + 0.004 * globals.time, 2.1);
    var sunward = normalize(sky.to_sun.xz + 1e-4);
    var density = 0.0;
    var towards_sun = 0.0;
    var strength = 0.5;
    let turn = mat2x2(0.8, 0.6, -0.6, 0.8);
    for (var octave = 0; octave < 6; octave++) {
        let wave = billow(at, 256);
        density += strength * wave.x;
        towards_sun += strength * dot(wave.yz, sunward);
        at = turn * at * 2.15 + 3.7;
        sunward = turn * sunward;
        strength *= 0.52;
    }
    let depth = density - mix(0.78, 0.22, sky.clouds);
    let lit = saturate(0.85 - 0.55 * towards_sun - 2.2 * max(depth - 0.05, 0.0));
    let color = sky.horizon * 0.72 + sky.sun * (0.015 + 0.17 * lit);
    return vec4(color, smoothstep(0.0, 0.16, depth) * smoothstep(0.015, 0.2, direction.y) * saturate(sky.clouds * 10.0));
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let direction = normalize(in.direction);
    var color = clear_sky(direction);
    if direction.y > 0.0 {
        color += sky.sun * 8.0 * smoothstep(0.99992, 0.99997, dot(direction, sky.to_sun));
        let cover = cloud(direction);
        color = mix(color, cover.rgb, cover.a);
    }
    return vec4(finish(color * view.exposure, in.position, vec3(0.0), false), 1.0);
}
