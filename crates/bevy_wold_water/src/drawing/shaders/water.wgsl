// Rivers, lakes and ponds (INLAND), the sea (SEA), and the view from under any of them (UNDERWATER).
//
// A surface is wider than its water, and the opaque scene's depth says where it ends. It is drawn a
// little above its true height, so that the pixels just beyond its edge can be darkened as wet ground.

#import bevy_pbr::{
    mesh_functions::get_world_from_local,
    mesh_view_bindings::view,
    view_transformations::{frag_coord_to_ndc, position_ndc_to_world, position_world_to_view},
}
#import wold::water::{
    bindings::water,
    optics::{clearness_in_water, finish_color, glow_in_water, inland_medium, sea_medium},
    scene::{NOTHING_THERE, scene_color, scene_distance},
    surface::{SurfacePoint, sample_ripples, shade_from_above, shade_from_beneath, steepness},
    waves::{has_sea, sum_waves, wave_share},
}

// Ground is wet up to this many metres above the water.
const WET_HEIGHT: f32 = 0.09;
// Wet ground has this share of its dry brightness.
const WET_BRIGHTNESS: f32 = 0.66;
// No wave's crest is this many metres above the sea's level. `uniform.rs` has the same number.
const MAX_WAVE_HEIGHT: f32 = 1.5;
// Between these distances the ground gets too coarse to show a river's bed, and the river's own depths take over.
const COARSE_FROM: f32 = 120.0;
const COARSE_TO: f32 = 350.0;
// There a river is drawn nearer by this share of its distance, so that coarse ground does not cover it.
const COARSE_DEPTH_BIAS: f32 = 0.035;
// It shows through ground that lies above it by up to this share of its distance.
const COARSE_TOLERANCE: f32 = 0.003;
// It looks this many times as deep as it is.
const COARSE_DEEPENING: f32 = 5.0;

struct Vertex {
    @builtin(instance_index) instance_index: u32,
    @location(0) position: vec3<f32>,
#ifdef INLAND
    @location(1) motion: vec4<f32>,
    @location(2) channel: vec2<f32>,
#endif
}

struct VertexOutput {
    @builtin(position) position: vec4<f32>,
    // Where it is drawn, and then the metres by which that is above the true surface.
    @location(0) lifted: vec4<f32>,
    // The x and z of the flow, and then those of the normal.
    @location(1) motion: vec4<f32>,
    // The metres of water in a river's channel, the share of white water, and how far coarse ground is allowed for.
    @location(2) channel: vec3<f32>,
}

@vertex
fn vertex(in: Vertex) -> VertexOutput {
    var out: VertexOutput;
#ifdef UNDERWATER
    out.position = vec4(in.position.xy, 1.0, 1.0);
#else
#ifdef INLAND
    let position = (get_world_from_local(in.instance_index) * vec4(in.position, 1.0)).xyz;
    let is_river = in.channel.x != 0.0;
    let coarseness = f32(is_river) * smoothstep(COARSE_FROM, COARSE_TO, distance(position, view.world_position));
    out.motion = in.motion;
    out.channel = vec3(in.channel, coarseness);
#else
    // The disc is centred under the camera.
    let place = view.world_position.xz + in.position.xz;
    let waves = wave_share(place) * sum_waves(place, length(in.position.xz));
    let position = vec3(place.x, water.sea_level + waves.x, place.y);
    out.motion = vec4(0.0, 0.0, -waves.yz);
#endif
    // The lifted surface must stay beneath a camera that is just above the water.
    let lift = clamp(0.5 * (view.world_position.y - position.y), 0.0, WET_HEIGHT);
    out.lifted = vec4(position.x, position.y + lift, position.z, lift);
    out.position = view.clip_from_world * vec4(out.lifted.xyz, 1.0);
    if !is_orthographic() {
        out.position.z *= 1.0 + COARSE_DEPTH_BIAS * out.channel.z;
    }
#endif
    return out;
}

fn is_orthographic() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

// The unit vector from a point to the camera.
fn direction_to_eye(position: vec3<f32>) -> vec3<f32> {
    return normalize(select(view.world_position - position, view.world_from_view[2].xyz, is_orthographic()));
}

// The height of the water that the camera is in or just above. For any other camera it is far below.
fn surface_at_camera() -> f32 {
    var height = -1e9;
    for (var index = 0u; index < water.diver_count; index++) {
        if distance(water.divers[index].xyz, view.world_position) < 0.01 {
            height = water.divers[index].w;
        }
    }
    return height;
}

// How many times murkier the sea is over a point of its bed. It hides the bed towards the world's
// edge, which would show as a line.
fn edge_murkiness(bed_position: vec2<f32>) -> f32 {
    let past_edges = abs(bed_position - water.world_center) - water.world_half_size;
    let edge_distance = abs(max(past_edges.x, past_edges.y));
    let margin = clamp(0.3 * min(water.world_half_size.x, water.world_half_size.y), 1.0, 200.0);
    return 1.0 / max(smoothstep(0.0, margin, edge_distance), 1e-3);
}

// Shades a pixel of a surface.
fn shade_surface(in: VertexOutput) -> vec4<f32> {
    // Follow the ray from the lifted surface on to the true one.
    let normal = vec3(in.motion.z, sqrt(max(1.0 - dot(in.motion.zw, in.motion.zw), 0.01)), in.motion.w);
    let to_eye = direction_to_eye(in.lifted.xyz);
    let facing = dot(normal, to_eye);
    let slant = max(abs(facing), 0.02);
    let position = in.lifted.xyz - to_eye * in.lifted.w * normal.y / slant;
    let view_distance = -position_world_to_view(position).z;
#ifdef SEA
    let exposure = 1.0;
    var medium = sea_medium();
#else
    let exposure = 0.0;
    var medium = inland_medium();
#endif
    let point = SurfacePoint(in.position, position, normal, to_eye, view_distance, in.motion.xy, in.channel.y, exposure);
    let rippled = sample_ripples(point);

#ifdef SEA
    if !has_sea(position.xz) {
        discard;
    }
#endif
    if view.world_position.y < surface_at_camera() {
        return shade_from_beneath(point, rippled, medium);
    }

    // Find how much water lies behind the pixel. Both numbers are below 0 on the bank.
    var metres = (scene_distance(in.position.xy) - view_distance) / max(dot(to_eye, view.world_from_view[2].xyz), 0.01);
    let coarseness = in.channel.z;
    // With MSAA, the depth's one sample may be of something far in front, which says nothing about the water.
    if metres < -(WET_HEIGHT + 0.05) / slant - 1.5 * COARSE_DEPTH_BIAS * coarseness * view_distance {
        metres = select(NOTHING_THERE, 1.0 / slant, exposure == 0.0);
    }
    var depth = metres * slant;
    if depth < -WET_HEIGHT - COARSE_TOLERANCE * coarseness * view_distance {
        discard;
    }
    // A river that is only a few pixels wide must look deeper than it is, or it would pass for a road.
    depth = mix(depth, COARSE_DEEPENING * in.channel.x, coarseness);
    metres = mix(metres, depth / slant, coarseness);
    // A fall is a thin veil that frays at its sides, whether or not there is rock behind it.
    let veil = 0.25 * smoothstep(0.25, 1.6, point.white_water + 1.6 * (rippled.foam_web - 0.5) * min(4.0 * point.white_water, 1.0));
    depth = mix(depth, min(depth, veil), steepness(point) * (1.0 - coarseness));

    let wetness = smoothstep(-in.lifted.w - 1e-4, -0.3 * in.lifted.w, depth) * (1.0 - coarseness) * (1.0 - steepness(point));
    let wet_share = mix(1.0, WET_BRIGHTNESS, wetness * (1.0 - smoothstep(100.0, 400.0, view_distance)));
    if depth <= 0.0 {
        if wetness == 0.0 {
            discard;
        }
        return vec4(scene_color(in.position.xy) * wet_share, 1.0);
    }
#ifdef SEA
    medium.extinction *= edge_murkiness(position.xz - min(metres, 1e4) * to_eye.xz);
#else
    // A river takes on the sea's colour as it comes down to it.
    let saltiness = 1.0 - smoothstep(0.01, 0.35, position.y - water.sea_level);
    let sea = sea_medium();
    medium.extinction = mix(medium.extinction, sea.extinction, saltiness);
    medium.albedo = mix(medium.albedo, sea.albedo, saltiness) * (1.0 + coarseness);
#endif
    return shade_from_above(point, rippled, medium, metres, depth, wet_share);
}

// Dims and tints a pixel of the opaque scene, for a camera that is under water.
fn shade_underwater(pixel: vec4<f32>) -> vec4<f32> {
    let surface_height = surface_at_camera();
    // The waterline may cross the near plane.
    let start = position_ndc_to_world(vec3(frag_coord_to_ndc(pixel).xy, 1.0));
    let camera_depth = surface_height - start.y;
    if camera_depth < 0.0 {
        discard;
    }

    var medium = inland_medium();
    if surface_height < water.sea_level + MAX_WAVE_HEIGHT && has_sea(start.xz) {
        medium = sea_medium();
    }
    let to_eye = direction_to_eye(start);
    let to_scene = scene_distance(pixel.xy) / max(dot(to_eye, view.world_from_view[2].xyz), 0.01);
    // The light on what is there has come down through the water too.
    let scene_depth = max(camera_depth + min(to_scene, 100.0) * to_eye.y, 0.0);
    let clearness = clearness_in_water(medium, to_scene + 0.7 * scene_depth);
    let own = glow_in_water(medium, camera_depth) * (1.0 - clearness);
    return finish_color(own, clearness * scene_color(pixel.xy), clearness, pixel, view.world_position);
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4<f32> {
#ifdef UNDERWATER
    return shade_underwater(in.position);
#else
    return shade_surface(in);
#endif
}
