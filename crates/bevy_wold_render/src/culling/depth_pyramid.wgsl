// Builds a camera's depth pyramid from its depth texture.
#import wold::culling::pyramid_layout::{cell_pixels, level_cells, level_start, PyramidView}

@group(0) @binding(0) var<uniform> view: PyramidView;
@group(0) @binding(1) var<storage, read_write> pyramid: array<f32>;
#ifdef MULTISAMPLED
@group(0) @binding(2) var depth_texture: texture_depth_multisampled_2d;
#else
@group(0) @binding(2) var depth_texture: texture_depth_2d;
#endif

// The farthest depth of a pixel's samples.
fn pixel_depth(pixel: vec2<u32>) -> f32 {
    var farthest = textureLoad(depth_texture, view.origin + pixel, 0);
#ifdef MULTISAMPLED
    for (var index = 1; index < i32(textureNumSamples(depth_texture)); index++) {
        farthest = min(farthest, textureLoad(depth_texture, view.origin + pixel, index));
    }
#endif
    return farthest;
}

// Fills the finest level from the depth texture. There is an invocation for each cell.
@compute @workgroup_size(8, 8)
fn reduce_pixels(@builtin(global_invocation_id) id: vec3<u32>) {
    let cells = level_cells(view.size, 0u);
    if any(id.xy >= cells) {
        return;
    }
    let first = id.xy * cell_pixels(0u);
    let end = min(first + cell_pixels(0u), view.size);
    var farthest = 1.0;
    // Nothing is farther than the sky, whose depth is 0.
    for (var y = first.y; y < end.y && farthest > 0.0; y++) {
        for (var x = first.x; x < end.x; x++) {
            farthest = min(farthest, pixel_depth(vec2(x, y)));
        }
    }
    pyramid[id.y * cells.x + id.x] = farthest;
}

// Fills the coarser levels from the finest. An invocation's z counts those levels from 0.
@compute @workgroup_size(8, 8)
fn reduce_cells(@builtin(global_invocation_id) id: vec3<u32>) {
    let level = id.z + 1u;
    let cells = level_cells(view.size, level);
    if any(id.xy >= cells) {
        return;
    }
    let finest_cells = level_cells(view.size, 0u);
    let span = cell_pixels(level) / cell_pixels(0u);
    let first = id.xy * span;
    let end = min(first + span, finest_cells);
    var farthest = 1.0;
    for (var y = first.y; y < end.y; y++) {
        for (var x = first.x; x < end.x; x++) {
            farthest = min(farthest, pyramid[y * finest_cells.x + x]);
        }
    }
    pyramid[level_start(view.size, level) + id.y * cells.x + id.x] = farthest;
}
