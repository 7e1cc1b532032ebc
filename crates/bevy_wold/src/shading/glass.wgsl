// Follows a ray into the glass, out through its back faces, and on to what the depth buffer holds.
#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    mesh_view_bindings::{view, view_transmission_texture},
    pbr_fragment::pbr_input_from_vertex_output,
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types, prepass_utils,
    view_transformations::{direction_view_to_world, direction_world_to_view, frag_coord_to_ndc, ndc_to_uv, position_ndc_to_view, position_view_to_clip},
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

// All rays are in the view's space. This gives a place's uv and its depth, which is below 0 behind the camera.
fn project(place: vec3<f32>) -> vec3<f32> {
    let clip = position_view_to_clip(place);
    return vec3(ndc_to_uv(clip.xy / max(clip.w, 1e-6)), select(-1.0, clip.z / clip.w, clip.w > 1e-6));
}

// The normal and distance of the back face at a uv, or zero.
fn back_face(uv: vec2<f32>) -> vec4<f32> {
    let size = min(view.viewport.zw, vec2<f32>(textureDimensions(back_faces)));
    return textureLoad(back_faces, vec2<i32>(clamp(uv * size, vec2(0.0), size - 1.0)), 0);
}

fn is_inside(place: vec3<f32>) -> bool {
    let seen = project(place);
    return seen.z > 0.0 && back_face(seen.xy).w > -place.z;
}

struct Exit {
    metres: f32,
    normal: vec3<f32>,
}

fn find_exit(start: vec3<f32>, way: vec3<f32>, guess: f32) -> Exit {
    var inside = 0.0;
    var outside = guess;
    for (var step = 0; step < 7 && is_inside(start + way * outside); step++) {
        inside = outside;
        outside *= 2.0;
    }
    for (var step = 0; step < 6; step++) {
        let middle = 0.5 * (inside + outside);
        if is_inside(start + way * middle) {
            inside = middle;
        } else {
            outside = middle;
        }
    }
    // The four texels around are blended, since a lens would show each as a block.
    let at = project(start + way * inside).xy * view.viewport.zw - 0.5;
    var sum = vec3(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let offset = vec2(f32(corner & 1), f32(corner >> 1u));
        let weights = 1.0 - abs(fract(at) - offset);
        sum += back_face((floor(at) + offset + 0.5) / view.viewport.zw).xyz * weights.x * weights.y;
    }
    return Exit(0.5 * (inside + outside), normalize(direction_world_to_view(sum) + way * 1e-4));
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

fn is_on_screen(seen: vec3<f32>) -> bool {
    return seen.z > 0.0 && all(seen.xy == saturate(seen.xy));
}

// What is nearer than the glass's own `depth` stops no ray, and shows in none.
fn is_past_scene(seen: vec3<f32>, depth: f32) -> bool {
    let scene = scene_depth(pixel(seen.xy));
    return seen.z < scene && scene <= depth;
}

// The uv of what a ray meets, and how far that can be trusted. If that is hidden or off the screen, it is the last that was not.
fn trace(start: vec3<f32>, way: vec3<f32>, own: vec3<f32>, first: f32) -> vec3<f32> {
    var found = own.xy;
    var near = 0.0;
    var far = first;
    var is_hit = false;
    for (var step = 0; step < 16; step++) {
        let seen = project(start + way * far);
        if !is_on_screen(seen) || is_past_scene(seen, own.z) {
            is_hit = true;
            break;
        }
        found = select(found, seen.xy, scene_depth(pixel(seen.xy)) <= own.z);
        near = far;
        far *= 2.0;
    }
    if !is_hit {
        return vec3(found, 1.0);
    }
    for (var step = 0; step < 8; step++) {
        let middle = 0.5 * (near + far);
        let seen = project(start + way * middle);
        if !is_on_screen(seen) || is_past_scene(seen, own.z) {
            far = middle;
        } else {
            near = middle;
            found = select(found, seen.xy, scene_depth(pixel(seen.xy)) <= own.z);
        }
    }
    let end = project(start + way * far);
    if is_on_screen(end) {
        let edge = min(end.xy, 1.0 - end.xy);
        return vec3(end.xy, smoothstep(0.0, 0.02, min(edge.x, edge.y)) * 0.5 + 0.5);
    }
    // The screen's edge stands in for what lies just beyond it.
    return vec3(found, 0.5 * smoothstep(0.0, 0.8, -way.z));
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
    color += clear * through * (passed * (1.0 - seen.z) * surroundings(pbr, direction_view_to_world(way)) + (1.0 - of_screen - passed * (1.0 - seen.z)) * surroundings(pbr, direction_view_to_world(mirrored_within)));

    // The backdrop has its fog and tone mapping already.
    let fog = main_pass_post_lighting_processing(pbr, vec4(0.0, 0.0, 0.0, 1.0)).rgb;
    let surface = main_pass_post_lighting_processing(pbr, vec4(min(color * view.exposure, vec3(60000.0)), 1.0)).rgb;
    return FragmentOutput(vec4(max(surface + clear * through * of_screen * (backdrop(seen.xy, own.z) - fog), vec3(0.0)), 1.0));
}
