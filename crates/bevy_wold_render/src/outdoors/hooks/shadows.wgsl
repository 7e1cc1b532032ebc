// Appended to `bevy_pbr::shadows`, whose own function of this name gets the prefix `bevy_`.
#import wold::outdoors::shadows::outdoor_shadow

fn fetch_directional_shadow(light_id: u32, position: vec4<f32>, normal: vec3<f32>, view_z: f32, pixel: vec2<f32>) -> f32 {
    let in_cascades = bevy_fetch_directional_shadow(light_id, position, normal, view_z, pixel);
    let to_light = view_bindings::lights.directional_lights[light_id].direction_to_light;
    return outdoor_shadow(in_cascades, to_light, position.xyz, -view_z);
}
