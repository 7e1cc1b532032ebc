// How a camera's depth pyramid lies in its buffer. `depth_pyramid.rs` allocates it.
//
// It has three levels, whose cells are 8, 32 and 128 pixels wide. Each cell holds the farthest
// depth of its pixels, which with reversed depth is the least. Levels follow one another, row by row.
#define_import_path wold::culling::pyramid_layout

const PYRAMID_LEVELS: u32 = 3u;

// `depth_pyramid.rs` mirrors this.
struct PyramidView {
    clip_from_world: mat4x4<f32>,
    previous_clip_from_world: mat4x4<f32>,
    // The viewport's top left pixel in the depth texture.
    origin: vec2<u32>,
    // The viewport's size in pixels. It is zero for a view that has no pyramid.
    size: vec2<u32>,
}

// Pixels along the side of a level's cells.
fn cell_pixels(level: u32) -> u32 {
    return 8u << (2u * level);
}

// A level's columns and rows, for a viewport of `size` pixels.
fn level_cells(size: vec2<u32>, level: u32) -> vec2<u32> {
    return (size + cell_pixels(level) - 1u) / cell_pixels(level);
}

// The index of a level's first cell in the buffer.
fn level_start(size: vec2<u32>, level: u32) -> u32 {
    var start = 0u;
    for (var finer = 0u; finer < level; finer++) {
        let cells = level_cells(size, finer);
        start += cells.x * cells.y;
    }
    return start;
}
