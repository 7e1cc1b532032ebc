// The first culling step: sets a bit for each candidate that its view can see.
#import wold::culling::occlusion::{is_occluded, pyramid_view}
#import wold::vegetation::{
    batches::{batches, dispatch, visibility},
    placement::{place_candidate, MAX_SLOPE},
}

// The planes of all views. The inside is where `plane · (x, y, z, 1)` is not negative.
@group(0) @binding(13) var<storage> planes: array<vec4<f32>>;

@compute @workgroup_size(64)
fn cull(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = dispatch.first_candidate + id.x;
    let candidate = place_candidate(index);
    if !candidate.shows {
        return;
    }

    // Bound it by an upright cylinder. A mesh's foot follows the slope, by up to its radius each way.
    let batch = batches[candidate.batch_index];
    let scale = candidate.instance.scale;
    let still_radius = batch.radius * candidate.widening * scale;
    let slope_rise = select(still_radius * MAX_SLOPE, 0.0, batch.is_impostor == 1u);
    let movement = batch.sway * scale + batch.margin;
    let radius = still_radius + movement;
    let bottom = batch.bottom * scale - slope_rise - movement;
    let top = max(batch.top * scale, batch.top * scale * batch.sloping_share + slope_rise) + movement;
    let centre = candidate.foot + vec3(0.0, 0.5 * (bottom + top), 0.0);
    let half_height = 0.5 * (top - bottom);

    for (var number = 0u; number < batch.plane_count; number++) {
        let plane = planes[batch.first_plane + number];
        let extent = length(plane.xz) * radius + abs(plane.y) * half_height;
        if dot(plane, vec4(centre, 1.0)) < -extent {
            return;
        }
    }
    if !is_occluded(pyramid_view.clip_from_world, centre, vec3(radius, half_height, radius)) {
        atomicOr(&visibility[index / 32u].bits, 1u << (index % 32u));
    }
}
