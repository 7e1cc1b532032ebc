// Haze, the mist of valleys and the weather's fog: three layers that each thin exponentially with height.
#define_import_path wold::outdoors::haze

#import wold::outdoors::{
    bindings::outdoors,
    sky::{light_glow, sky_table},
}

// How much haze scatters red and blue, compared with green.
const HAZE_TINT: vec3<f32> = vec3(0.72, 1.0, 1.5);

// The optical depth of each layer along a ray of some length between two heights.
fn optical_depths(from_height: f32, to_height: f32, metres: f32) -> vec3<f32> {
    let air = outdoors();
    let lower = max(min(from_height, to_height) - air.lowland, 0.0) / air.haze_heights;
    let span = max(max(max(from_height, to_height) - air.lowland, 0.0) / air.haze_heights - lower, vec3(1e-3));
    let mean_density = exp(-lower) * (1.0 - exp(-span)) / span;
    return air.haze_densities * mean_density * metres;
}

// The radiance of thick mist or fog in a direction in which the sky has some radiance.
fn mist_radiance(direction: vec3<f32>, sky: vec3<f32>) -> vec3<f32> {
    let air = outdoors();
    let sunlit = 0.6 * air.ambient + 0.4 * sky + 0.05 * air.direct + 2.0 * light_glow(direction);
    return mix(sunlit, sky, air.overcast);
}

// An exposed colour as an eye sees it through the air.
fn through_haze(color: vec3<f32>, position: vec3<f32>, eye: vec3<f32>, exposure: f32) -> vec3<f32> {
    let metres = max(distance(position, eye), 1e-3);
    let direction = (position - eye) / metres;
    let depths = optical_depths(eye.y, position.y, metres);
    let mist_depth = depths.y + depths.z;
    let total_depth = depths.x * HAZE_TINT + mist_depth;

    // Endless haze has the sky's own colour, so that far ground melts into it.
    let sky = sky_table(direction);
    let mist_share = mist_depth / max(depths.x + mist_depth, 1e-9);
    let scattered = mix(sky + light_glow(direction), mist_radiance(direction, sky), mist_share);
    return mix(scattered * exposure, color, exp(-total_depth));
}

// The radiance of something in the sky, as an eye sees it through mist and fog. The sky has its haze already.
fn sky_through_mist(radiance: vec3<f32>, direction: vec3<f32>, eye: vec3<f32>) -> vec3<f32> {
    let far = 60000.0;
    let depths = optical_depths(eye.y, eye.y + max(direction.y, 0.0) * far, far);
    let mist_depth = depths.y + depths.z;
    // At the horizon this is what `through_haze` gives for the farthest ground.
    let mist_share = mist_depth / max(depths.x + mist_depth, 1e-9);
    let hidden = (1.0 - exp(-depths.x - mist_depth)) * mist_share;
    return mix(radiance, mist_radiance(direction, sky_table(direction)), hidden);
}
