// Appended to `bevy_pbr::pbr_functions`, whose own functions of these names get the prefix `bevy_`.
#import wold::outdoors::{bindings::outdoors, haze::through_haze, surface::outdoor_surface}

#ifndef PREPASS_FRAGMENT
fn apply_pbr_lighting(in: pbr_types::PbrInput) -> vec4<f32> {
    return bevy_apply_pbr_lighting(outdoor_surface(in));
}
#endif

#ifdef DISTANCE_FOG
fn apply_fog(
    fog_params: mesh_view_types::Fog,
    input_color: vec4<f32>,
    position: vec3<f32>,
    eye: vec3<f32>,
    pixel: vec2<f32>,
) -> vec4<f32> {
    if outdoors().has_haze {
        return vec4(through_haze(input_color.rgb, position, eye, view_bindings::view.exposure), input_color.a);
    }
    return bevy_apply_fog(fog_params, input_color, position, eye, pixel);
}
#endif
