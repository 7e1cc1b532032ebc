// Bevy's lights on a Cook-Torrance surface. Bevy's own loops have no hook for another BRDF.
//
// As in Bevy's shaders, P is the position and N the normal, V points to the eye and L to the
// light, and H is halfway between those two.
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

// The brightest colour to write. A target of half floats holds little more.
const MAX_OUTPUT: f32 = 60000.0;

#ifdef LIGHTWARP
@group(#{MATERIAL_BIND_GROUP}) @binding(103) var ramp_texture: texture_2d<f32>;
#endif

struct Surface {
    // Beckmann's m: the RMS slope of the microfacets.
    roughness: f32,
    // The reflectance at normal incidence.
    reflectance: f32,
    // Multiplies all specular light.
    specular_color: vec3<f32>,
    // How far the ramp replaces Lambert's falloff, from 0 to 1.
    lightwarp: f32,
}

// The light that leaves a surface for the eye, before the camera's exposure.
struct ReflectedLight {
    // That of a white surface.
    diffuse: vec3<f32>,
    specular: vec3<f32>,
    // The light that a rim picks up, which wraps a little past the terminator.
    rim: vec3<f32>,
}

// The specular BRDF times N·L.
fn specular_term(reflectance: f32, roughness: f32, N: vec3<f32>, V: vec3<f32>, L: vec3<f32>) -> f32 {
    let NdotL = saturate(dot(N, L));
    let m_squared = roughness * roughness;
#ifdef NO_HIGHLIGHT
    return 0.0;
#else ifdef PHONG
    // A Phong lobe with the width and the peak of the Beckmann one.
    let exponent = max(0.5 / m_squared - 0.5, 0.01);
    return reflectance / (4.0 * PI * m_squared) * pow(max(dot(reflect(-L, N), V), 1e-6), exponent) * NdotL;
#else
    let H = (L + V) * inverseSqrt(max(dot(L + V, L + V), 1e-12));
    let NdotH = clamp(dot(N, H), 1e-3, 1.0);
    let NdotV = max(dot(N, V), 1e-4);
    let VdotH = clamp(dot(V, H), 1e-4, 1.0);
    // Beckmann's distribution of microfacet normals.
    let secant_squared = 1.0 / (NdotH * NdotH);
    let D = exp((1.0 - secant_squared) / m_squared) * secant_squared * secant_squared / (PI * m_squared);
    // Cook and Torrance's masking and shadowing, by V-shaped grooves.
    let G = min(1.0, 2.0 * NdotH * min(NdotV, NdotL) / VdotH);
    // Schlick's approximation of the Fresnel term.
    let grazing = 1.0 - VdotH;
    let F = mix(reflectance, 1.0, grazing * grazing * grazing * grazing * grazing);
    // The N·L of the BRDF's denominator cancels.
    return D * G * F / (4.0 * NdotV);
#endif
}

// How much diffuse light a surface gets at an unclamped N·L: Lambert's falloff, blended with the ramp.
fn diffuse_falloff(NdotL: f32, lightwarp: f32) -> vec3<f32> {
    let lambert = vec3(saturate(NdotL));
#ifdef LIGHTWARP
    // The ramp has no sampler, so its two nearest texels are blended here. A half stands for 1.
    let last_texel = f32(textureDimensions(ramp_texture).x - 1u);
    let x = saturate(0.5 * NdotL + 0.5) * last_texel;
    let left = textureLoad(ramp_texture, vec2(u32(x), 0u), 0).rgb;
    let right = textureLoad(ramp_texture, vec2(u32(min(x + 1.0, last_texel)), 0u), 0).rgb;
    return mix(lambert, 2.0 * mix(left, right, fract(x)), lightwarp);
#else
    return lambert;
#endif
}

// Adds one light to `sum`. `extra_roughness` widens the highlight of a light that has a size.
fn add_light(sum: ptr<function, ReflectedLight>, surface: Surface, N: vec3<f32>, V: vec3<f32>, L: vec3<f32>, color: vec3<f32>, extra_roughness: f32) {
    let NdotL = dot(N, L);
    let roughness = clamp(surface.roughness + extra_roughness, 0.01, 1.0);
    (*sum).diffuse += color * diffuse_falloff(NdotL, surface.lightwarp) / PI;
    (*sum).specular += color * specular_term(surface.reflectance, roughness, N, V, L);
#ifdef RIM
    (*sum).rim += color * saturate(NdotL + 0.25) / PI;
#endif
}

// The input that Bevy's own lighting functions take, for a white surface with no reflectance.
fn white_lighting_input(P: vec3<f32>, N: vec3<f32>, V: vec3<f32>, roughness: f32) -> lighting::LightingInput {
    var input: lighting::LightingInput;
    // The dot product of two unit vectors can round above 1, and Bevy raises 1 − N·V to a power.
    let NdotV = clamp(dot(N, V), 1e-4, 0.9999);
    let perceptual_roughness = sqrt(roughness);
    input.layers[0] = lighting::LayerLightingInput(N, reflect(-V, N), NdotV, perceptual_roughness, roughness);
    input.P = P;
    input.V = V;
    input.diffuse_color = vec3(1.0);
    input.F0_dielectric = vec3(0.0);
    input.F_ab = lighting::F_AB(perceptual_roughness, NdotV);
    return input;
}

// The lights and probes of the cluster in which a fragment lies.
fn cluster_ranges(in: PbrInput, view_z: f32) -> clustered_forward::ClusterableObjectIndexRanges {
    let cluster_index = clustered_forward::view_fragment_cluster_index(in.frag_coord.xy, view_z, in.is_orthographic);
    return clustered_forward::unpack_clusterable_object_index_ranges(cluster_index);
}

// What a perfect mirror would show in a world-space direction: the ambient light and the environment map.
fn environment_radiance(in: PbrInput, direction: vec3<f32>) -> vec3<f32> {
    var radiance = lights.ambient_color.rgb;
#ifdef ENVIRONMENT_MAP
    var ranges = cluster_ranges(in, (view.view_from_world * in.world_position).z);
    let mirror = lighting::LayerLightingInput(direction, direction, 1.0, 0.0, 0.0);
    radiance += environment_map::compute_radiances(mirror, &ranges, in.world_position.xyz, true).radiance;
#endif
    return radiance;
}

// Adds the point or spot light of that id, with its falloff, its cone and its shadow.
fn add_clustered_light(sum: ptr<function, ReflectedLight>, in: PbrInput, surface: Surface, id: u32, is_spot: bool) {
    let light = &clustered_lights.data[id];
    let P = in.world_position;
    let to_light = (*light).position_radius.xyz - P.xyz;
    let distance_squared = dot(to_light, to_light);
    let inverse_distance = inverseSqrt(max(distance_squared, 1e-8));
    var attenuation = lighting::getDistanceAttenuation(distance_squared, (*light).color_inverse_square_range.w);

    let has_shadow = (in.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u
        && ((*light).flags & mesh_view_types::POINT_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
    if is_spot {
        // Bevy packs the x and z of a spot's direction, then the scale and the offset of its cone.
        let direction_xz = (*light).light_custom_data.xy;
        let cone_scale = (*light).light_custom_data.z;
        let cone_offset = (*light).light_custom_data.w;
        let points_down = ((*light).flags & mesh_view_types::POINT_LIGHT_FLAGS_SPOT_LIGHT_Y_NEGATIVE) != 0u;
        let direction_y = select(1.0, -1.0, points_down) * sqrt(saturate(1.0 - dot(direction_xz, direction_xz)));
        let direction = vec3(direction_xz.x, direction_y, direction_xz.y);
        let cone_falloff = saturate(cone_offset - cone_scale * dot(direction, to_light) * inverse_distance);
        attenuation *= cone_falloff * cone_falloff;
        if has_shadow {
            attenuation *= shadows::fetch_spot_shadow(id, P, in.world_normal, (*light).shadow_map_near_z, in.frag_coord.xy);
        }
    } else if has_shadow {
        attenuation *= shadows::fetch_point_shadow(id, P, in.world_normal, in.frag_coord.xy);
    }

    let color = (*light).color_inverse_square_range.rgb * attenuation;
    let half_angular_radius = 0.5 * (*light).position_radius.w * inverse_distance;
    add_light(sum, surface, in.N, in.V, to_light * inverse_distance, color, half_angular_radius);
}

// Adds the directional light of that index, with its shadow.
fn add_directional_light(sum: ptr<function, ReflectedLight>, in: PbrInput, surface: Surface, index: u32, view_z: f32) {
    let light = &lights.directional_lights[index];
    let P = in.world_position;
    let L = (*light).direction_to_light;
#ifdef ATMOSPHERE
    // A white matte surface that faces the light gives back just what the atmosphere lets through.
    var facing_light = white_lighting_input(P.xyz, L, L, 1.0);
    var color = PI * lighting::directional_light(index, &facing_light, true);
#else
    var color = (*light).color.rgb;
#endif
    let has_shadow = (in.flags & MESH_FLAGS_SHADOW_RECEIVER_BIT) != 0u
        && ((*light).flags & mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
    if has_shadow {
        color *= shadows::fetch_directional_shadow(index, P, in.world_normal, view_z, in.frag_coord.xy);
    }
    add_light(sum, surface, in.N, in.V, L, color, 0.0);
}

// Sums all the light that a fragment reflects.
fn shade(in: PbrInput, surface: Surface) -> ReflectedLight {
    var sum: ReflectedLight;
    let view_z = (view.view_from_world * in.world_position).z;
    var ranges = cluster_ranges(in, view_z);

    // A cluster lists its point lights, then its spot lights, and then its probes.
    for (var index = ranges.first_point_light_index_offset; index < ranges.first_reflection_probe_index_offset; index++) {
        let id = clustered_forward::get_clusterable_object_id(index);
        add_clustered_light(&sum, in, surface, id, index >= ranges.first_spot_light_index_offset);
    }
    for (var index = 0u; index < lights.n_directional_lights; index++) {
        add_directional_light(&sum, in, surface, index, view_z);
    }

    // Add the indirect light, from the ambient colour and the environment map.
    let input = white_lighting_input(in.world_position.xyz, in.N, in.V, clamp(surface.roughness, 0.01, 1.0));
    var irradiance = lights.ambient_color.rgb;
    var radiance = lights.ambient_color.rgb;
#ifdef ENVIRONMENT_MAP
    let environment = environment_map::compute_radiances(input.layers[0], &ranges, in.world_position.xyz, false);
    irradiance += environment.irradiance;
    radiance += environment.radiance;
#endif
    sum.diffuse += irradiance * in.diffuse_occlusion;
    sum.rim += irradiance * in.diffuse_occlusion;
#ifndef NO_HIGHLIGHT
#ifndef PHONG
#ifndef NO_ENVIRONMENT_SPECULAR
    // The split-sum approximation. A reflectance above 1 is for highlights only: here it would
    // make the whole surface glow.
    sum.specular += radiance * (min(surface.reflectance, 1.0) * input.F_ab.x + input.F_ab.y) * in.specular_occlusion;
#endif
#endif
#endif

    sum.specular *= surface.specular_color;
    return sum;
}

// The world-space offsets that a step of 1 in u (column 0) and in v (column 1) make on a surface.
fn uv_axes(frag_coord: vec4<f32>, uv: vec2<f32>) -> mat2x3<f32> {
    // The derivatives are taken in view space, since world positions are too coarse far from the origin.
    let view_position = position_ndc_to_view(frag_coord_to_ndc(frag_coord));
    let position_dx = (view.world_from_view * vec4(dpdx(view_position), 0.0)).xyz;
    let position_dy = (view.world_from_view * vec4(dpdy(view_position), 0.0)).xyz;

    // Invert the Jacobian of the UVs, to go from steps in pixels to steps in u and v.
    let uv_dx = dpdx(uv);
    let uv_dy = dpdy(uv);
    let uv_area = uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x;
    let adjugate = mat2x2(uv_dy.y, -uv_dx.y, -uv_dy.x, uv_dx.x);
    return mat2x3(position_dx, position_dy) * adjugate * select(1.0 / uv_area, 0.0, abs(uv_area) < 1e-20);
}
