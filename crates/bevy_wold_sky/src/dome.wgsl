// The sky, the sun's disc and a layer of cloud, on one fullscreen triangle behind everything else.

#import bevy_pbr::mesh_view_bindings::{globals, view}
#import wold::sky::{clear_sky_color, post_process, sky, value_noise}

// The cosines of the angles from the sun's centre at which its disc starts and is whole.
const SUN_DISC_OUTER: f32 = 0.99992;
const SUN_DISC_INNER: f32 = 0.99997;
const CLOUD_OCTAVES: i32 = 6;

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    // The view ray in world space, not normalised.
    @location(0) direction: vec3<f32>,
}

@vertex
fn vertex(@location(0) clip_corner: vec3<f32>) -> VertexOutput {
    // A perspective ray goes through the corner on the near plane. Orthographic rays all go straight ahead.
    let on_near_plane = view.view_from_clip * vec4(clip_corner.xy, 1.0, 1.0);
    let is_orthographic = view.clip_from_view[3].w == 1.0;
    let view_direction = select(on_near_plane.xyz / on_near_plane.w, vec3(0.0, 0.0, -1.0), is_orthographic);
    let world_direction = (view.world_from_view * vec4(view_direction, 0.0)).xyz;
    // With reversed depth, 0 is infinitely far.
    return VertexOutput(vec4(clip_corner.xy, 0.0, 1.0), world_direction);
}

// The colour (rgb) and opacity (a) of the cloud layer, in a direction above the horizon.
fn cloud(direction: vec3<f32>) -> vec4<f32> {
    // Project the ray onto a slightly domed layer, which drifts with time.
    var position = direction.xz / (direction.y + 0.1) * 1.5 + vec2(7.3 + 0.004 * globals.time, 2.1);

    // Sum octaves of noise (fBm) into a density, and into that density's slope towards the sun.
    // Each octave is rotated, to hide the lattice.
    let rotation = mat2x2(0.8, 0.6, -0.6, 0.8);
    var sunward = normalize(sky.to_sun.xz + 1e-4);
    var density = 0.0;
    var sunward_slope = 0.0;
    var amplitude = 0.5;
    for (var octave = 0; octave < CLOUD_OCTAVES; octave++) {
        let noise = value_noise(position, 256);
        density += amplitude * noise.value;
        sunward_slope += amplitude * dot(noise.gradient, sunward);
        position = rotation * position * 2.15 + 3.7;
        sunward = rotation * sunward;
        amplitude *= 0.52;
    }

    // Cloud forms where the density passes a threshold, which more cover lowers.
    let thickness = density - mix(0.78, 0.22, sky.cloud_cover);
    // It shades itself where it is thick, and where it thickens towards the sun.
    let sunlit = saturate(0.85 - 0.55 * sunward_slope - 2.2 * max(thickness - 0.05, 0.0));
    let color = sky.horizon_color * 0.72 + sky.sun_color * (0.015 + 0.17 * sunlit);
    // It fades at its own edges, towards the horizon, and as the cover nears 0.
    let opacity = smoothstep(0.0, 0.16, thickness) * smoothstep(0.015, 0.2, direction.y) * saturate(sky.cloud_cover * 10.0);
    return vec4(color, opacity);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
#ifdef ATMOSPHERE
    // Bevy draws the sky for this camera, over whatever is there.
    return vec4(0.0, 0.0, 0.0, 1.0);
#else
    let direction = normalize(in.direction);
    var color = clear_sky_color(direction);
    if direction.y > 0.0 {
        // Add the sun's disc, and lay the clouds over it.
        color += sky.sun_color * 8.0 * smoothstep(SUN_DISC_OUTER, SUN_DISC_INNER, dot(direction, sky.to_sun));
        let clouds = cloud(direction);
        color = mix(color, clouds.rgb, clouds.a);
    }
    return vec4(post_process(color * view.exposure, in.position), 1.0);
#endif
}
