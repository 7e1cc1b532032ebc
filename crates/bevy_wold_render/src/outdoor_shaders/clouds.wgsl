// One layer of cloud, as the sky shows it and as it shadows the land.
#define_import_path wold::outdoors::clouds

#import wold::outdoors::bindings::{outdoors, sample_map, CLOUD_LAYER}

// The clouds repeat over this many metres. `uniform.rs` has it too.
const CLOUD_PERIOD: f32 = 12288.0;
// The share of the direct light that a thick cloud stops.
const SHADOW_STRENGTH: f32 = 0.66;

// How deep within a cloud a place in the layer lies. It is below 0 in the gaps.
fn cloud_depth(position: vec2<f32>) -> f32 {
    let air = outdoors();
    let noise = sample_map((position + air.cloud_offset) / CLOUD_PERIOD, CLOUD_LAYER);
    // The last term shrinks the clouds to nothing as the cover nears 0.
    return air.cloud_cover - noise.x + 0.22 * (noise.y - 0.4) - 0.15 * saturate(1.0 - 12.0 * air.cloud_cover);
}

// The share of the direct light that gets through the clouds to a position.
fn cloud_transmittance(position: vec3<f32>) -> f32 {
    let air = outdoors();
    // The shadows of a low sun are drawn out until they are no more than an even dimming.
    let strength = SHADOW_STRENGTH * smoothstep(0.06, 0.25, air.to_light.y);
    if strength * air.cloud_cover == 0.0 {
        return 1.0;
    }
    let in_layer = position.xz + air.to_light.xz * (air.cloud_height - position.y) / air.to_light.y;
    return 1.0 - strength * smoothstep(0.02, 0.15, cloud_depth(in_layer));
}
