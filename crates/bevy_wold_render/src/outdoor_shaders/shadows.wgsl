// The shadows that Bevy's cascades lack: those of far mountains and woods, and those of clouds.
#define_import_path wold::outdoors::shadows

#import wold::outdoors::{
    bindings::{outdoors, sample_land, FIRST_SHADOW_LAYER},
    clouds::cloud_transmittance,
}

// The far shadows take over from the cascades from this share of their reach. `passes.rs` has it too.
const FADE_START: f32 = 0.75;

// The share of the direct light that the land lets through to a position.
fn far_shadow(position: vec3<f32>) -> f32 {
    let land = sample_land(FIRST_SHADOW_LAYER, position.xz, vec2(0.0));
    if land.texel_metres == 0.0 {
        return 1.0;
    }
    // What lies beneath the land's coarse surface counts as on it, or each hollow would be dark.
    let above_surface = max(position.y - land.texel.x, 0.0);
    let shadow_height = land.texel.y;
    let penumbra = max(land.texel.z, 1e-3);
    return smoothstep(-penumbra, penumbra, above_surface - shadow_height);
}

// The share of a directional light that reaches a position, given what Bevy's cascades let through.
// `view_distance` is along the view's axis.
fn outdoor_shadow(in_cascades: f32, to_light: vec3<f32>, position: vec3<f32>, view_distance: f32) -> f32 {
    let air = outdoors();
    if !air.is_lit || dot(to_light, air.to_light) < 0.9999 {
        return in_cascades;
    }
    var light = in_cascades;
    let far_share = smoothstep(FADE_START * air.cascades_end, air.cascades_end, view_distance);
    if far_share > 0.0 {
        light = mix(light, far_shadow(position), far_share);
    }
    if light > 0.0 {
        light *= cloud_transmittance(position);
    }
    return light;
}
