// Tests a box against a camera's depth pyramid, which is bind group 1 of each culling shader.
#define_import_path wold::culling::occlusion

#import wold::culling::pyramid_layout::{cell_pixels, level_cells, level_start, PyramidView, PYRAMID_LEVELS}

// A box is tested in the finest level in which it spans at most this many cells.
const MAX_CELLS_ACROSS: f32 = 8.0;
// Temporal anti-aliasing moves the picture by up to half a pixel.
const MARGIN_PIXELS: f32 = 1.0;

// One indirect draw: wgpu's `DrawIndexedIndirectArgs`.
struct DrawCommand {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

@group(1) @binding(0) var<uniform> pyramid_view: PyramidView;
@group(1) @binding(1) var<storage> pyramid: array<f32>;

// Whether all of a box lies behind the depth in the pyramid, which was drawn with `clip_from_world`.
fn is_occluded(clip_from_world: mat4x4<f32>, centre: vec3<f32>, half_size: vec3<f32>) -> bool {
    let size = pyramid_view.size;
    if size.x == 0u {
        return false;
    }

    // Bound the box's corners in normalized device coordinates.
    let clip_centre = clip_from_world * vec4(centre, 1.0);
    var low = vec3(1e30);
    var high = vec3(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let signs = vec3<f32>((vec3(corner) >> vec3(0u, 1u, 2u)) & vec3(1u)) * 2.0 - 1.0;
        let clip = clip_centre + clip_from_world * vec4(signs * half_size, 0.0);
        if clip.w <= 0.0 {
            // The box reaches behind the camera.
            return false;
        }
        low = min(low, clip.xyz / clip.w);
        high = max(high, clip.xyz / clip.w);
    }
    let nearest_depth = high.z;

    // Find the cells that it covers.
    let last_pixel = vec2<f32>(size - 1u);
    let half_viewport = 0.5 * vec2<f32>(size);
    let top_left = clamp((vec2(low.x, -high.y) + 1.0) * half_viewport - MARGIN_PIXELS, vec2(0.0), last_pixel);
    let bottom_right = clamp((vec2(high.x, -low.y) + 1.0) * half_viewport + MARGIN_PIXELS, vec2(0.0), last_pixel);
    let pixels_across = max(bottom_right.x - top_left.x, bottom_right.y - top_left.y);
    var level = 0u;
    while level + 1u < PYRAMID_LEVELS && pixels_across > MAX_CELLS_ACROSS * f32(cell_pixels(level)) {
        level++;
    }
    let first = vec2<u32>(top_left) / cell_pixels(level);
    let last = vec2<u32>(bottom_right) / cell_pixels(level);

    // It shows if any of them has something as far away. The top row is the likeliest to.
    let start = level_start(size, level);
    let columns = level_cells(size, level).x;
    for (var y = first.y; y <= last.y; y++) {
        for (var x = first.x; x <= last.x; x++) {
            if pyramid[start + y * columns + x] <= nearest_depth {
                return false;
            }
        }
    }
    return true;
}
