// The radiance of the clear sky.
#define_import_path wold::outdoors::sky

#import wold::outdoors::bindings::{outdoors, sample_map, MAP_TEXELS, SKY_LAYER}

// The sky's table is a square of this many texels, in the corner of its layer.
const TABLE_TEXELS: f32 = 16.0;

// The square root of an angle over a half turn, from its cosine, to within 2%.
fn root_of_angle(cosine: f32) -> f32 {
    let magnitude = min(abs(cosine), 1.0);
    let acute = sqrt(1.0 - magnitude) * (0.5 - 0.05 * magnitude);
    return sqrt(select(acute, 1.0 - acute, cosine < 0.0));
}

// The radiance of the sky in a direction, without the sun's glow. Below the horizon it is the horizon's.
fn sky_table(direction: vec3<f32>) -> vec3<f32> {
    let air = outdoors();
    let bearing = dot(normalize(direction.xz + 1e-6), normalize(air.to_sun.xz + 1e-6));
    let height = saturate(direction.y);
    // The elevation is near this curve of its sine.
    let elevation = height * (0.637 + 0.363 * height * height * height);
    let texel = 0.5 + (TABLE_TEXELS - 1.0) * vec2(root_of_angle(bearing), sqrt(elevation));
    return sample_map(texel / MAP_TEXELS, SKY_LAYER).rgb * air.sky_scale;
}

// The radiance that haze scatters forwards from the sun or the moon, in a narrow glow round it.
fn light_glow(direction: vec3<f32>) -> vec3<f32> {
    let air = outdoors();
    let spread = 1.0 - dot(direction, air.to_light);
    return air.direct * air.light_at_eye * (0.0012 / (0.012 + spread) + 0.00012 / (0.0006 + spread));
}

// The radiance of the sky in a direction, without clouds, stars or discs.
fn clear_sky(direction: vec3<f32>) -> vec3<f32> {
    return sky_table(direction) + light_glow(direction);
}
