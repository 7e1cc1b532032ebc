// The light on water and in it.
#define_import_path wold::water::optics

#import bevy_pbr::{
    mesh_view_bindings::{lights, view},
    mesh_view_types::DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT,
    pbr_functions::main_pass_post_lighting_processing,
    pbr_types::{STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT, pbr_input_new},
    shadows::fetch_directional_shadow,
}
#import bevy_render::maths::PI
#import wold::outdoors::{bindings::outdoors, sky::clear_sky}
#import wold::water::bindings::water
#ifdef ENVIRONMENT_MAP
#import bevy_pbr::{clustered_forward, environment_map, lighting}
#endif

// The brightest colour to write. A target of half floats holds little more.
const MAX_OUTPUT: f32 = 60000.0;

// How a kind of water looks.
struct Medium {
    // The share of each colour that a metre of it takes away, by the Beer-Lambert law.
    extinction: vec3<f32>,
    // The share of the light on it that deep water sends back.
    albedo: vec3<f32>,
}

// Sea water is clearest in blue.
fn sea_medium() -> Medium {
    return Medium(vec3(2.9, 0.85, 0.72) / water.sea_clarity, vec3(0.004, 0.036, 0.066));
}

// Fresh water has peat and algae in it, and is clearest in green.
fn inland_medium() -> Medium {
    return Medium(vec3(1.35, 0.8, 0.95) / water.inland_clarity, vec3(0.009, 0.036, 0.046));
}

// The first directional light, or no light if there is none.
struct Sun {
    direction: vec3<f32>,
    // Its illuminance.
    color: vec3<f32>,
}

fn sun() -> Sun {
    let light = &lights.directional_lights[0];
    if lights.n_directional_lights == 0u {
        return Sun(vec3(0.0, 1.0, 0.0), vec3(0.0));
    }
    return Sun((*light).direction_to_light, (*light).color.rgb);
}

// The share of sunlight that no shadow blocks at a point, which is `distance` along the view's axis.
fn sun_visibility(position: vec3<f32>, distance: f32, pixel: vec2<f32>) -> f32 {
    let has_shadows = (lights.directional_lights[0].flags & DIRECTIONAL_LIGHT_FLAGS_SHADOWS_ENABLED_BIT) != 0u;
    if lights.n_directional_lights == 0u || !has_shadows {
        return 1.0;
    }
    return fetch_directional_shadow(0u, vec4(position, 1.0), vec3(0.0, 1.0, 0.0), -distance, pixel);
}

// The radiance of the clear sky in a direction, or else that of the camera's environment.
fn sky_radiance(direction: vec3<f32>) -> vec3<f32> {
    if outdoors().has_sky {
        return clear_sky(direction);
    }
#ifndef ATMOSPHERE
    if water.has_sky_colors != 0u {
        // The horizon's colour fades upwards, in a thin band and a wide one.
        let height = max(direction.y, 0.0);
        return mix(water.zenith_color, water.horizon_color, 0.55 * exp(-height * 11.0) + 0.45 * exp(-height * 3.2));
    }
#endif
    var radiance = lights.ambient_color.rgb;
#ifdef ENVIRONMENT_MAP
    // With no ranges, no reflection probe counts, and the camera's own map does.
    var no_probes: clustered_forward::ClusterableObjectIndexRanges;
    let mirror = lighting::LayerLightingInput(direction, direction, 1.0, 0.1, 0.01);
    radiance += environment_map::compute_radiances(mirror, &no_probes, view.world_position, true).radiance;
#endif
    return radiance;
}

// The radiance of a white, level surface that gets a share of the sunlight.
fn diffuse_light(sun_share: f32) -> vec3<f32> {
    let light = sun();
    var ambient = outdoors().ambient;
    if !outdoors().has_sky {
        ambient = sky_radiance(vec3(0.0, 0.25, 0.968));
    }
    return light.color * sun_share * max(light.direction.y, 0.0) / PI + ambient;
}

// The colour of a pixel that has some `radiance` of its own, and `scene_share` of the finished
// colours that add up to `scene_light`. Only its own part gets fog and tone mapping.
fn finish_color(radiance: vec3<f32>, scene_light: vec3<f32>, scene_share: vec3<f32>, pixel: vec4<f32>, position: vec3<f32>) -> vec4<f32> {
    var pbr = pbr_input_new();
    pbr.frag_coord = pixel;
    pbr.world_position = vec4(position, 1.0);
    pbr.material.flags = STANDARD_MATERIAL_FLAGS_FOG_ENABLED_BIT;
    let own_share = max(1.0 - scene_share, vec3(0.02));
    let exposed = min(radiance * view.exposure / own_share, vec3(MAX_OUTPUT));
    return vec4(main_pass_post_lighting_processing(pbr, vec4(exposed, 1.0)).rgb * (1.0 - scene_share) + scene_light, 1.0);
}

// The radiance of a `medium` all around a camera that is some metres under water.
fn glow_in_water(medium: Medium, depth: f32) -> vec3<f32> {
    return 2.2 * medium.albedo * diffuse_light(1.0) * exp(-0.25 * medium.extinction.g * max(depth, 0.0));
}

// The share of each colour that is left after some metres through a `medium`, for a camera in it.
// An eye under water adapts, and sees farther than one above it.
fn clearness_in_water(medium: Medium, metres: f32) -> vec3<f32> {
    return exp(-0.5 * medium.extinction * (metres + 0.5));
}
