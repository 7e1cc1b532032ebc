// Bevy's lights on a Cook-Torrance surface. Bevy's own loops have no hook for another BRDF.
#define_import_path wold::lighting

#import bevy_pbr::{
    clustered_forward, lighting, mesh_view_types, shadows,
    mesh_types::MESH_FLAGS_SHADOW_RECEIVER_BIT,
    mesh_view_bindings::{clustered_lights, lights, view},
    pbr_types::PbrInput,
    view_transformations::{frag_coord_to_ndc, position_ndc_to_view},
}
#import bevy_render::maths::PI
#ifdef ENVIRONMENT_MAP
#import bevy_pbr::environment_map
#endif

#ifdef LIGHTWARP
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var ramp: texture_2d<f32>;
#endif

struct Surface {
    roughness: f32,
    reflectance: f32,
    // What multiplies the highlight.
    tint: vec3<f32>,
    lightwarp: f32,
}

// Before the exposure. The diffuse light is that of a white surface.
struct Light {
    diffuse: vec3<f32>,
    specular: vec3<f32>,
    // What a rim picks up.
    grazing: vec3<f32>,
}

// The specular term times N·L.
fn highlight(surface: Surface, roughness: f32, N: vec3<f32>, V: vec3<f32>, L: vec3<f32>) -> f32 {
    let NdotL = saturate(dot(N, L));
    let m2 = roughness * roughness;
#ifdef NO_HIGHLIGHT
    return 0.0;
#else ifdef PHONG
    let exponent = max(0.5 / m2 - 0.5, 0.01);
    return surface.reflectance / (4.0 * PI * m2) * pow(max(dot(reflect(-L, N), V), 1e-6), exponent) * NdotL;
#else
    let H = (L + V) * inverseSqrt(max(dot(L + V, L + V), 1e-12));
    let NdotH = clamp(dot(N, H), 1e-3, 1.0);
    let NdotV = max(dot(N, V), 1e-4);
    let VdotH = clamp(dot(V, H), 1e-4, 1.0);
    let secant2 = 1.0 / (NdotH * NdotH);
    let D = exp((1.0 - secant2) / m2) * secant2 * secant2 / (PI * m2);
    let G = min(1.0, 2.0 * NdotH * min(NdotV, NdotL) / VdotH);
    let away = 1.0 - VdotH;
    let F = mix(surface.reflectance, 1.0, away * away * away * away * away);
    return D * G * F / (4.0 * NdotV);
#endif
}

fn add_light(sum: ptr<function, Light>, surface: Surface, N: vec3<f32>, V: vec3<f32>, L: vec3<f32>, color: vec3<f32>, spread: f32) {
    let facing = dot(N, L);
    var diffuse = vec3(saturate(facing));
#ifdef LIGHTWARP
    let last = f32(textureDimensions(ramp).x - 1u);
    let at = saturate(0.5 * facing + 0.5) * last;
    let warped = mix(textureLoad(ramp, vec2(u32(at), 0u), 0).rgb, textureLoad(ramp, vec2(u32(min(at + 1.0, last)), 0u), 0).rgb, fract(at));
    diffuse = mix(diffuse, 2.0 * warped, surface.lightwarp);
#endif
    (*sum).diffuse += color * diffuse / PI;
    (*sum).specular += color * highlight(surface, clamp(surface.roughness + spread, 0.01, 1.0), N, V, L);
#ifdef RIM
    (*sum).grazing += color * saturate(facing + 0.25) / PI;
#endif
}

// What Bevy's own functions take, for a white surface.
fn lighting_input(P: vec3<f32>, N: vec3<f32>, V: vec3<f32>, roughness: f32, reflectance: vec3<f32>) -> lighting::LightingInput {
    var input: lighting::LightingInput;
    let NdotV = max(dot(N, V), 1e-4);
    input.layers[0] = lighting::LayerLightingInput(N, reflect(-V, N), NdotV, sqrt(roughness), roughness);
    input.P = P;
    input.V = V;
    input.diffuse_color = vec3(1.0);
    input.F0_dielectric = reflectance;
    input.F_ab = lighting::F_AB(sqrt(roughness), NdotV);
    return input;
}

fn cluster(in: PbrInput, view_z: f32) -> clustered_forward::ClusterableObjectIndexRanges {
    return clustered_forward::unpack_clusterable_object_index_ranges(clustered_forward::view_fragment_cluster_index(in.frag_coord.xy, view_z, in.is_orthographic));
}

// The light that comes from a direction, of all but lamps and suns.
fn surroundings(in: PbrInput, direction: vec3<f32>) -> vec3<f32> {
    var light = lights.ambient_color.rgb;
#ifdef ENVIRONMENT_MAP
    var ranges = cluster(in, (view.view_from_world * in.world_position).z);
    light += environment_map::compute_radiances(lighting::LayerLightingInput(direction, direction, 1.0, 0.0, 0.0), &ranges, in.world_position.xyz, true).radiance;
#endif
    return light;
}

fn shade(in: PbrInput, surface: Surface) -> Light {
    var sum: Light;
    let P = in.world_position;
    let view_z = (view.view_from_world * P).z;
    var ranges = cluster(in, view_z);
    let takes_shadows = (in.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u;

    for (var index = ranges.first_point_light_index_offset; index < ranges.first_reflection_probe_index_offset; index++) {
        let id = clustered_forward::get_clusterable_object_id(index);
        let lamp = &clustered_lights.data[id];
        let to_lamp = (*lamp).position_radius.xyz - P.xyz;
        let nearness = inverseSqrt(max(dot(to_lamp, to_lamp), 1e-8));
        var strength = lighting::getDistanceAttenuation(dot(to_lamp, to_lamp), (*lamp).color_inverse_square_range.w);
        let casts = takes_shadows && ((*lamp).flags & mesh_view_types::POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
        if index >= ranges.first_spot_light_index_offset {
            // Its direction's x and z, and the scale and offset of its cone.
            let cone = (*lamp).light_custom_data;
            let is_down = ((*lamp).flags & mesh_view_types::POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE) != 0u;
            let aim = vec3(cone.x, select(1.0, -1.0, is_down) * sqrt(saturate(1.0 - dot(cone.xy, cone.xy))), cone.y);
            let inside = saturate(cone.w - cone.z * dot(aim, to_lamp) * nearness);
            strength *= inside * inside;
            if casts {
                strength *= shadows::fetch_spot_shadow(id, P, in.world_normal, (*lamp).shadow_map_near_z, in.frag_coord.xy);
            }
        } else if casts {
            strength *= shadows::fetch_point_shadow(id, P, in.world_normal, in.frag_coord.xy);
        }
        add_light(&sum, surface, in.N, in.V, to_lamp * nearness, (*lamp).color_inverse_square_range.rgb * strength, 0.5 * (*lamp).position_radius.w * nearness);
    }

    for (var index = 0u; index < lights.n_directional_lights; index++) {
        let sun = &lights.directional_lights[index];
        let L = (*sun).direction_to_light;
#ifdef ATMOSPHERE
        // A white matt surface that faces the sun gives back what the air lets through.
        var facing = lighting_input(P.xyz, L, L, 1.0, vec3(0.0));
        var color = PI * lighting::directional_light(index, &facing, true);
#else
        var color = (*sun).color.rgb;
#endif
        if takes_shadows && ((*sun).flags & mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u {
            color *= shadows::fetch_directional_shadow(index, P, in.world_normal, view_z, in.frag_coord.xy);
        }
        add_light(&sum, surface, in.N, in.V, L, color, 0.0);
    }

    let input = lighting_input(P.xyz, in.N, in.V, clamp(surface.roughness, 0.01, 1.0), vec3(0.0));
    var around = lights.ambient_color.rgb;
    var mirrored = lights.ambient_color.rgb;
#ifdef ENVIRONMENT_MAP
    let radiances = environment_map::compute_radiances(input.layers[0], &ranges, P.xyz, false);
    around += radiances.irradiance;
    mirrored += radiances.radiance;
#endif
    sum.diffuse += around * in.diffuse_occlusion;
    sum.grazing += around * in.diffuse_occlusion;
#ifndef NO_HIGHLIGHT
#ifndef PHONG
#ifndef MIRRORS_ITSELF
    // A reflectance above 1 is for highlights. It would make the whole surface glow.
    sum.specular += mirrored * (min(surface.reflectance, 1.0) * input.F_ab.x + input.F_ab.y) * in.specular_occlusion;
#endif
#endif
#endif
    sum.specular *= surface.tint;
    return sum;
}

// Where a step of 1 in u, and in v, leads. It goes by the view, since world positions are too coarse far from the origin.
fn uv_axes(frag_coord: vec4<f32>, uv: vec2<f32>) -> mat2x3<f32> {
    let place = position_ndc_to_view(frag_coord_to_ndc(frag_coord));
    let steps = mat2x3((view.world_from_view * vec4(dpdx(place), 0.0)).xyz, (view.world_from_view * vec4(dpdy(place), 0.0)).xyz);
    let across = dpdx(uv);
    let down = dpdy(uv);
    let area = across.x * down.y - across.y * down.x;
    return steps * mat2x2(down.y, -across.y, -down.x, across.x) * select(1.0 / area, 0.0, abs(area) < 1e-20);
}
