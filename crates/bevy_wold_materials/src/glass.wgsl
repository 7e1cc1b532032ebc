// Screen-space refraction through a solid. Each pixel follows one ray:
//
// 1. It refracts into the glass, and marches to where it meets the image of the back faces.
// 2. It refracts out again, and marches through the depth prepass to the opaque scene.
// 3. The scene's colour there is dimmed by the way through the solid, and the surface's own
//    reflection and highlights are added.
//
// Positions and directions are in view space, where z is negative ahead, unless their names say
// otherwise. Depth is reversed: 1 on the near plane, and 0 infinitely far.
#import bevy_pbr::{
    forward_io::{FragmentOutput, VertexOutput},
    mesh_view_bindings::{view, view_transmission_texture},
    pbr_fragment::pbr_input_from_vertex_output,
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types, prepass_utils,
    view_transformations::{direction_view_to_world, direction_world_to_view, frag_coord_to_ndc, ndc_to_uv, position_ndc_to_view},
}
#import wold::lighting::{MAX_OUTPUT, Surface, environment_radiance, shade}

// Mirrors `GlassUniform` in `glass.rs`.
struct GlassUniform {
    // The coefficients of the Beer-Lambert law, per metre.
    absorption: vec3<f32>,
    scattering: f32,
    ior: f32,
    roughness: f32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(0) var<uniform> glass: GlassUniform;
@group(#{MATERIAL_BIND_GROUP}) @binding(1) var back_faces: texture_2d<f32>;

// The thickness in metres of glass that has no back face, such as a single pane.
const THIN_GLASS_METRES: f32 = 0.01;
// The most samples that the search for a ray's exit takes, and the most of those that bisect.
const EXIT_SAMPLES: i32 = 14;
const EXIT_BISECTIONS: i32 = 5;
// The most steps that a ray takes through the scene, and the bisections that refine a hit.
const SCENE_STEPS: i32 = 9;
const SCENE_BISECTIONS: i32 = 8;

// A ray in clip space, where it is still straight and a step along it needs no matrix.
struct ClipRay {
    origin: vec4<f32>,
    per_metre: vec4<f32>,
}

fn to_clip_ray(origin: vec3<f32>, direction: vec3<f32>) -> ClipRay {
    return ClipRay(view.clip_from_view * vec4(origin, 1.0), view.clip_from_view * vec4(direction, 0.0));
}

struct ScreenPoint {
    // From 0 to 1 across the viewport.
    uv: vec2<f32>,
    // Below 0 for a point behind the camera.
    depth: f32,
}

// Where on the screen a ray is after so many metres.
fn project(ray: ClipRay, metres: f32) -> ScreenPoint {
    let clip = ray.origin + ray.per_metre * metres;
    let ndc = clip.xyz * (1.0 / max(clip.w, 1e-6));
    return ScreenPoint(ndc_to_uv(ndc.xy), select(-1.0, ndc.z, clip.w > 1e-6));
}

// How far a ray goes before it leaves the view frustum, by a side or by the near plane.
fn metres_on_screen(ray: ClipRay) -> f32 {
    // The four sides are the planes x = w, y = w, -x = w and -y = w.
    let side_gaps = ray.origin.w - vec4(ray.origin.xy, -ray.origin.xy);
    let closing_rates = vec4(ray.per_metre.xy, -ray.per_metre.xy) - ray.per_metre.w;
    let to_sides = side_gaps / max(closing_rates, vec4(1e-12));
    let to_near_plane = (ray.origin.w - ray.origin.z) / max(ray.per_metre.z - ray.per_metre.w, 1e-12);
    return min(min(min(to_sides.x, to_sides.y), min(to_sides.z, to_sides.w)), to_near_plane);
}

// One of the four texels that bilinear filtering blends.
struct BilinearTap {
    uv: vec2<f32>,
    weight: f32,
}

// The tap at `corner`, from 0 to 3, for a sample at `uv` of an image the size of the viewport.
fn bilinear_tap(uv: vec2<f32>, corner: i32) -> BilinearTap {
    let in_texels = uv * view.viewport.zw - 0.5;
    let offset = vec2(f32(corner & 1), f32(corner >> 1u));
    let weights = 1.0 - abs(fract(in_texels) - offset);
    return BilinearTap((floor(in_texels) + offset + 0.5) / view.viewport.zw, weights.x * weights.y);
}

// Both fields are zero where there is no back face.
struct BackFace {
    world_normal: vec3<f32>,
    // Metres from the camera, along the view's axis.
    view_depth: f32,
}

fn load_back_face(uv: vec2<f32>) -> BackFace {
    let size = min(view.viewport.zw, vec2<f32>(textureDimensions(back_faces)));
    let texel = textureLoad(back_faces, vec2<i32>(clamp(uv * size, vec2(0.0), size - 1.0)), 0);
    return BackFace(texel.xyz, texel.w);
}

// Where a ray leaves the solid.
struct Exit {
    // From where it entered.
    metres: f32,
    // The back face's outward normal.
    normal: vec3<f32>,
}

// Finds where a ray inside the solid passes behind the back faces.
fn find_exit(origin: vec3<f32>, direction: vec3<f32>, first_step: f32) -> Exit {
    let ray = to_clip_ray(origin, direction);

    // Double the distance until the ray is outside, and then bisect.
    var metres_inside = 0.0;
    var metres_outside = 0.0;
    var bisections = 0;
    for (var samples = 0; samples < EXIT_SAMPLES && bisections < EXIT_BISECTIONS; samples++) {
        let is_bracketed = metres_outside > 0.0;
        let metres = select(max(2.0 * metres_inside, first_step), 0.5 * (metres_inside + metres_outside), is_bracketed);
        bisections += i32(is_bracketed);
        let on_screen = project(ray, metres);
        let ray_view_depth = -(origin.z + direction.z * metres);
        let is_inside = on_screen.depth > 0.0 && load_back_face(on_screen.uv).view_depth > ray_view_depth;
        metres_inside = select(metres_inside, metres, is_inside);
        metres_outside = select(metres, metres_outside, is_inside);
    }

    // Filter the normal there, since a lens would show each texel as a block.
    let exit_uv = project(ray, metres_inside).uv;
    var world_normal = vec3(0.0);
    for (var corner = 0; corner < 4; corner++) {
        let tap = bilinear_tap(exit_uv, corner);
        world_normal += load_back_face(tap.uv).world_normal * tap.weight;
    }
    // A little of the ray's direction keeps the normal defined where all four texels are empty.
    let normal = normalize(direction_world_to_view(world_normal) + direction * 1e-4);
    return Exit(0.5 * (metres_inside + max(metres_inside, metres_outside)), normal);
}

// The render target's pixel coordinates at `uv`, kept within the viewport.
fn uv_to_pixel(uv: vec2<f32>) -> vec2<f32> {
    return view.viewport.xy + clamp(uv * view.viewport.zw, vec2(0.5), view.viewport.zw - 0.5);
}

// The depth of the opaque scene at a pixel.
fn scene_depth(pixel: vec2<f32>) -> f32 {
#ifdef DEPTH_PREPASS
    return prepass_utils::prepass_depth(vec4(pixel, 0.0, 0.0), 0u);
#else
    return 0.0;
#endif
}

// What a ray meets in the opaque scene.
struct SceneHit {
    // If what it meets is hidden or off the screen, this is the last point on its way that was not.
    uv: vec2<f32>,
    // How far the screen's colour at `uv` can be trusted, from 0 to 1. The environment gives the rest.
    confidence: f32,
}

// Marches a ray through the depth prepass. `fragment_point` is the glass's own place on the screen.
fn trace_scene(origin: vec3<f32>, direction: vec3<f32>, fragment_point: ScreenPoint, first_step: f32) -> SceneHit {
    let ray = to_clip_ray(origin, direction);
    let max_metres = metres_on_screen(ray);

    // Quadruple the distance until the ray is behind the scene, and then bisect.
    var last_visible_uv = fragment_point.uv;
    var metres_before = 0.0;
    var metres_behind = 0.0;
    var bisections = 0;
    for (var steps = 0; bisections < SCENE_BISECTIONS; steps++) {
        let is_bracketed = metres_behind > 0.0;
        let can_step = steps < SCENE_STEPS && metres_before < max_metres;
        if !is_bracketed && !can_step {
            break;
        }
        let stepped = min(max(4.0 * metres_before, first_step), max_metres);
        let metres = select(stepped, 0.5 * (metres_before + metres_behind), is_bracketed);
        bisections += i32(is_bracketed);
        let on_screen = project(ray, metres);
        let depth = scene_depth(uv_to_pixel(on_screen.uv));
        // What is nearer than the glass itself stops no ray, and shows in none.
        let is_beyond_glass = depth <= fragment_point.depth;
        let is_behind_scene = is_beyond_glass && max(on_screen.depth, 0.0) < depth;
        last_visible_uv = select(last_visible_uv, on_screen.uv, is_beyond_glass && !is_behind_scene);
        metres_before = select(metres, metres_before, is_behind_scene);
        metres_behind = select(metres_behind, metres, is_behind_scene);
    }

    if metres_behind > 0.0 {
        // The ray hit. Its confidence falls to a half at the screen's edge, to match a near miss.
        let uv = project(ray, metres_behind).uv;
        let to_edges = min(uv, 1.0 - uv);
        return SceneHit(uv, smoothstep(0.0, 0.02, min(to_edges.x, to_edges.y)) * 0.5 + 0.5);
    }
    // A ray that is still on the screen sees the far background. For one that left it, the
    // screen's edge stands in for what lies just beyond, the more so the more the ray points ahead.
    let off_screen_confidence = 0.5 * smoothstep(0.0, 0.8, -direction.z);
    return SceneHit(last_visible_uv, select(off_screen_confidence, 1.0, metres_before < max_metres));
}

// The opaque scene's colour at `uv`, filtered without the texels that are in front of the glass.
fn sample_background(uv: vec2<f32>, glass_depth: f32) -> vec3<f32> {
    var color = vec3(0.0);
    var total_weight = 0.0;
    for (var corner = 0; corner < 4; corner++) {
        let tap = bilinear_tap(uv, corner);
        let pixel = uv_to_pixel(tap.uv);
        let weight = select(0.0, tap.weight + 1e-4, scene_depth(pixel) <= glass_depth);
        color += weight * textureLoad(view_transmission_texture, vec2<i32>(pixel), 0).rgb;
        total_weight += weight;
    }
    return color / max(total_weight, 1e-6);
}

// Schlick's approximation of the Fresnel term. `cosine` is that of the angle on the side of the air.
fn fresnel(reflectance: f32, cosine: f32) -> f32 {
    // As the index of refraction nears 1, even the reflection at grazing angles goes.
    let grazing_reflectance = saturate(50.0 * reflectance);
    return mix(reflectance, grazing_reflectance, pow(saturate(1.0 - cosine) + 1e-6, 5.0));
}

@fragment
fn fragment(in: VertexOutput, @builtin(front_facing) is_front: bool) -> FragmentOutput {
    var pbr = pbr_input_from_vertex_output(in, is_front, false);
    pbr.material.flags = pbr_types::STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    pbr.N = normalize(in.world_normal);
    let ndc = frag_coord_to_ndc(in.position);
    let fragment_point = ScreenPoint(ndc_to_uv(ndc.xy), ndc.z);
    let entry = position_ndc_to_view(ndc);
    let entry_normal = normalize(direction_world_to_view(pbr.N));
    let incident = -normalize(direction_world_to_view(pbr.V));
    let reflectance = pow((glass.ior - 1.0) / (glass.ior + 1.0) + 1e-6, 2.0);

    // Refract into the solid, and find where the ray leaves it.
    let inner_direction = refract(incident, entry_normal, 1.0 / glass.ior);
    let thickness = load_back_face(fragment_point.uv).view_depth + entry.z;
    var exit = Exit(THIN_GLASS_METRES, -entry_normal);
    if thickness > 0.0 {
        exit = find_exit(entry, inner_direction, max(thickness, -0.002 * entry.z));
    }

    // Refract out of it, and find what the ray meets.
    let inner_reflection = reflect(inner_direction, exit.normal);
    var outer_direction = refract(inner_direction, -exit.normal, glass.ior);
    var exit_transmittance = 1.0 - fresnel(reflectance, dot(outer_direction, exit.normal));
    var metres_inside = exit.metres;
    if all(outer_direction == vec3(0.0)) {
        // Total internal reflection: the ray stays inside, and crosses about as much again.
        outer_direction = inner_reflection;
        exit_transmittance = 0.0;
        metres_inside *= 2.0;
    }
    let exit_position = entry + inner_direction * exit.metres;
    let hit = trace_scene(exit_position, outer_direction, fragment_point, max(0.05 * exit.metres, -0.004 * entry.z));

    // The front face has highlights, and mirrors the environment.
    let entry_reflectance = fresnel(reflectance, -dot(incident, entry_normal));
    let light = shade(pbr, Surface(glass.roughness, reflectance, vec3(1.0), 0.0));
    var color = light.specular + entry_reflectance * environment_radiance(pbr, reflect(-pbr.V, pbr.N));

    // The share that the solid scatters shows as diffuse light, which has come half the way.
    let unscattered = exp(-glass.scattering * metres_inside);
    color += (1.0 - unscattered) * (1.0 - entry_reflectance) * exp(-0.5 * glass.absorption * metres_inside) * light.diffuse;

    // The rest is transmitted. It is shared among the screen, the environment beyond the screen,
    // and the environment that the back face mirrors. A ray that stays inside mostly finds the
    // screen by its reflection.
    let transmittance = unscattered * (1.0 - entry_reflectance) * exp(-glass.absorption * metres_inside);
    let screen_share = hit.confidence * select(exit_transmittance, 0.7, exit_transmittance == 0.0);
    let off_screen_share = exit_transmittance * (1.0 - hit.confidence);
    let mirrored_share = 1.0 - screen_share - off_screen_share;
    color += transmittance * mirrored_share * environment_radiance(pbr, direction_view_to_world(inner_reflection));
    if off_screen_share > 0.0 {
        color += transmittance * off_screen_share * environment_radiance(pbr, direction_view_to_world(outer_direction));
    }

    // The background has its fog and tone mapping already, so it is added after the surface gets
    // its own. The fog in front of the glass is taken out of it, or it would count twice.
    let exposed = min(color * view.exposure, vec3(MAX_OUTPUT));
    let surface_color = main_pass_post_lighting_processing(pbr, vec4(exposed, 1.0)).rgb;
    var fog_color = vec3(0.0);
#ifdef DISTANCE_FOG
    fog_color = main_pass_post_lighting_processing(pbr, vec4(0.0, 0.0, 0.0, 1.0)).rgb;
#endif
    let background = sample_background(hit.uv, fragment_point.depth) - fog_color;
    return FragmentOutput(vec4(max(surface_color + transmittance * screen_share * background, vec3(0.0)), 1.0));
}
