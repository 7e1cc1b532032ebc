// Follows a ray into the glass, out through its back faces, and on to what the depth buffer holds.
#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    mesh_view_bindings::{view, view_transmission_texture},
    pbr_fragment::pbr_input_from_vertex_output,
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types, prepass_utils,
    view_transformations::{direction_view_to_world, direction_world_to_view, frag_coord_to_ndc, ndc_to_uv, position_ndc_to_view},
}
#import wold::lighting::{Surface, shade, surroundings}

struct Constants {
    absorption: vec3<f32>,
    scattering: f32,
    ior: f32,
    roughness: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> glass: Constants;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var back_faces: texture_2d<f32>;

// The thickness of what has no back faces.
const THIN: f32 = 0.01;

// In clip space, where it is still straight and a step needs no matrix.
struct Ray {
    start: vec4<f32>,
    metre: vec4<f32>,
}

// From a place and a direction in the view's space.
fn ray_from(start: vec3<f32>, way: vec3<f32>) -> Ray {
    return Ray(view.clip_from_view * vec4(start, 1.0), view.clip_from_view * vec4(way, 0.0));
}

// A place's uv and its depth, which is below 0 behind the camera.
fn along(ray: Ray, metres: f32) -> vec3<f32> {
    let clip = ray.start + ray.metre * metres;
    let ndc = clip.xyz * (1.0 / max(clip.w, 1e-6));
    return vec3(ndc_to_uv(ndc.xy), select(-1.0, ndc.z, clip.w > 1e-6));
}

// How far it goes before it leaves the view by a side or by the near plane.
fn metres_on_screen(ray: Ray) -> f32 {
    let room = ray.start.w - vec4(ray.start.xy, -ray.start.xy);
    let metres = room / max(vec4(ray.metre.xy, -ray.metre.xy) - ray.metre.w, vec4(1e-12));
    let to_near = (ray.start.w - ray.start.z) / max(ray.metre.z - ray.metre.w, 1e-12);
    return min(min(min(metres.x, metres.y), min(metres.z, metres.w)), to_near);
}

// The normal and distance of the back face at a uv, or zero.
fn back_face(uv: vec2<f32>) -> vec4<f32> {
    let size = min(view.viewport.zw, vec2<f32>(textureDimensions(back_faces)));
    return textureLoad(back_faces, vec2<i32>(clamp(uv * size, vec2(0.0), size - 1.0)), 0);
}

struct Exit {
    metres: f32,
    normal: vec3<f32>,
}

fn find_exit(start: vec3<f32>, way: vec3<f32>, guess: f32) -> Exit {
    let ray = ray_from(start, way);
    var inside = 0.0;
    var outside = 0.0;
    // It doubles its step until it is outside, and then halves the gap.
    var halvings = 0;
    for (var step = 0; step < 14 && halvings < 5; step++) {
        let metres = select(max(2.0 * inside, guess), 0.5 * (inside + outside), outside > 0.0);
        halvings += i32(outside > 0.0);
        let seen = along(ray, metres);
        let is_inside = seen.z > 0.0 && back_face(seen.xy).w > -(start.z + way.z * metres);
        inside = select(inside, metres, is_inside);
        outside = select(metres, outside, is_inside);
    }
    // The four texels around are blended, since a lens would show each as a block.
    let at = along(ray, inside).xy * view.viewport.zw - 0.5;
    var sum = vec3(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let offset = vec2(f32(corner & 1), f32(corner >> 1u));
        let weights = 1.0 - abs(fract(at) - offset);
        sum += back_face((floor(at) + offset + 0.5) / view.viewport.zw).xyz * weights.x * weights.y;
    }
    return Exit(0.5 * (inside + max(inside, outside)), normalize(direction_world_to_view(sum) + way * 1e-4));
}

fn pixel(uv: vec2<f32>) -> vec2<f32> {
    return view.viewport.xy + clamp(uv * view.viewport.zw, vec2(0.5), view.viewport.zw - 0.5);
}

fn scene_depth(at: vec2<f32>) -> f32 {
#ifdef DEPTH_PREPASS
    return prepass_utils::prepass_depth(vec4(at, 0.0, 0.0), 0u);
#else
    return 0.0;
#endif
}

// The uv of what a ray meets, and how far that can be trusted. If that is hidden or off the screen, it is the last that was not.
fn trace(start: vec3<f32>, way: vec3<f32>, own: vec3<f32>, first: f32) -> vec3<f32> {
    let ray = ray_from(start, way);
    let last = metres_on_screen(ray);
    var found = own.xy;
    var near = 0.0;
    var far = 0.0;
    var halvings = 0;
    for (var step = 0; halvings < 8 && (far > 0.0 || (step < 9 && near < last)); step++) {
        let metres = select(min(max(4.0 * near, first), last), 0.5 * (near + far), far > 0.0);
        halvings += i32(far > 0.0);
        let seen = along(ray, metres);
        let scene = scene_depth(pixel(seen.xy));
        // What is nearer than the glass itself stops no ray, and shows in none.
        let shows = scene <= own.z;
        let is_past = shows && max(seen.z, 0.0) < scene;
        found = select(found, seen.xy, shows && !is_past);
        near = select(metres, near, is_past);
        far = select(far, metres, is_past);
    }
    if far > 0.0 {
        let end = along(ray, far).xy;
        let edge = min(end, 1.0 - end);
        return vec3(end, smoothstep(0.0, 0.02, min(edge.x, edge.y)) * 0.5 + 0.5);
    }
    // The screen's edge stands in for what lies just beyond it.
    return vec3(found, select(0.5 * smoothstep(0.0, 0.8, -way.z), 1.0, near < last));
}

// Filtered, without the texels that are in front of the glass.
fn backdrop(uv: vec2<f32>, depth: f32) -> vec3<f32> {
    let at = uv * view.viewport.zw - 0.5;
    var sum = vec4(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let offset = vec2(f32(corner & 1), f32(corner >> 1u));
        let weights = 1.0 - abs(fract(at) - offset);
        let texel = pixel((floor(at) + offset + 0.5) / view.viewport.zw);
        let weight = select(0.0, weights.x * weights.y + 1e-4, scene_depth(texel) <= depth);
        sum += weight * vec4(textureLoad(view_transmission_texture, vec2<i32>(texel), 0).rgb, 1.0);
    }
    return sum.rgb / max(sum.a, 1e-6);
}

// Schlick's, by the cosine on the side of the air.
fn fresnel(reflectance: f32, cosine: f32) -> f32 {
    return mix(reflectance, saturate(50.0 * reflectance), pow(saturate(1.0 - cosine) + 1e-6, 5.0));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = pbr_input_from_vertex_output(in, is_front, false);
    pbr.material.flags = pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.N = normalize(in.world_normal);
    let ndc = frag_coord_to_ndc(in.position);
    let own = vec3(ndc_to_uv(ndc.xy), ndc.z);
    let entry = position_ndc_to_view(ndc);
    let normal = normalize(direction_world_to_view(pbr.N));
    let sight = -normalize(direction_world_to_view(pbr.V));
    let reflectance = pow((glass.ior - 1.0) / (glass.ior + 1.0) + 1e-6, 2.0);

    let within = refract(sight, normal, 1.0 / glass.ior);
    var exit = Exit(THIN, -normal);
    let thickness = back_face(own.xy).w + entry.z;
    if thickness > 0.0 {
        exit = find_exit(entry, within, max(thickness, -0.002 * entry.z));
    }
    var way = refract(within, -exit.normal, glass.ior);
    var metres = exit.metres;
    var passed = 1.0 - fresnel(reflectance, dot(way, exit.normal));
    let mirrored_within = reflect(within, exit.normal);
    if all(way == vec3(0.0)) {
        // It is all reflected inside, and crosses about as much again.
        way = mirrored_within;
        metres *= 2.0;
        passed = 0.0;
    }
    let seen = trace(entry + within * exit.metres, way, own, max(0.05 * exit.metres, -0.004 * entry.z));

    let reflected = fresnel(reflectance, -dot(sight, normal));
    let clear = exp(-glass.scattering * metres);
    let through = (1.0 - reflected) * exp(-glass.absorption * metres);
    let light = shade(pbr, Surface(glass.roughness, reflectance, vec3(1.0), 0.0));
    var color = light.specular + reflected * surroundings(pbr, reflect(-pbr.V, pbr.N));
    color += (1.0 - clear) * (1.0 - reflected) * exp(-0.5 * glass.absorption * metres) * light.diffuse;
    // A ray that stays inside finds the screen by its reflection.
    let of_screen = seen.z * select(passed, 0.7, passed == 0.0);
    let beyond = passed * (1.0 - seen.z);
    color += clear * through * (1.0 - of_screen - beyond) * surroundings(pbr, direction_view_to_world(mirrored_within));
    if beyond > 0.0 {
        color += clear * through * beyond * surroundings(pbr, direction_view_to_world(way));
    }

    // The backdrop has its fog and tone mapping already.
    var fog = vec3(0.0);
#ifdef DISTANCE_FOG
    fog = main_pass_post_lighting_processing(pbr, vec4(0.0, 0.0, 0.0, 1.0)).rgb;
#endif
    let surface = main_pass_post_lighting_processing(pbr, vec4(min(color * view.exposure, vec3(60000.0)), 1.0)).rgb;
    return FragmentOutput(vec4(max(surface + clear * through * of_screen * (backdrop(seen.xy, own.z) - fog), vec3(0.0)), 1.0));
}
